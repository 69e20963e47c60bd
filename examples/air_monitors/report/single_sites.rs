//! Why the most uncertain county is not the best place for a monitor.

use anyhow::Result;
use wherenext::io::{Section, percent};
use wherenext::plot::Chart;

use super::page::{Page, with_gaps};
use crate::analysis::single_sites::{Leaders, SingleSites, Strip};
use crate::words::people;

const UNCERTAINTY: &str = "Standard deviation (µg/m³)";
const VALUE: &str = "People put right by one monitor";

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    let Some(single) = &page.findings.single_sites else {
        return Ok(());
    };
    let leaders = single.most_valuable.counties.len();
    section.heading("Uncertainty is not value");
    section.text(format!(
        "A monitor is worth something only if its reading could change a call. The {leaders} \
         candidates whose air is most uncertain include {} of the {leaders} where a monitor is \
         worth most.",
        single.in_common
    ));
    maps(page, single, section)?;
    scatter(page, single, section)?;

    let strips = &single.reading_strips;
    for (title, strip) in [
        ("The most valuable", &strips.best),
        ("The most uncertain", &strips.most_uncertain),
        ("The most populous", &strips.most_populous),
    ] {
        reading_strip(page, title, &strips.readings, strip, section)?;
    }
    Ok(())
}

fn centres(page: &Page, leaders: &Leaders) -> Vec<[f64; 2]> {
    let counties: Vec<usize> = leaders.counties.iter().map(|county| county.index).collect();
    page.atlas.centres(&counties)
}

fn maps(page: &Page, single: &SingleSites, section: &mut Section) -> Result<()> {
    let uncertainty = page
        .atlas
        .choropleth(&page.findings.calls.sds_in_ug_m3, UNCERTAINTY)
        .rings("Most uncertain", &centres(page, &single.most_uncertain))
        .title("What we do not know");
    section.figure(
        uncertainty.render(),
        "Uncertainty is highest far from any monitor.",
    )?;

    let value = page
        .atlas
        .choropleth(&with_gaps(&single.evsi), VALUE)
        .rings("Most valuable", &centres(page, &single.most_valuable))
        .title("What is worth knowing");
    section.figure(value.render(), "Hatched counties are not candidates.")?;
    Ok(())
}

fn scatter(page: &Page, single: &SingleSites, section: &mut Section) -> Result<()> {
    let study = page.study;
    let sds = study.of_candidates(&page.findings.calls.sds_in_ug_m3);
    let values = study.of_candidates(&with_gaps(&single.evsi));
    let mut chart = Chart::scatter(&sds, &values).tips(&study.region.names(study.candidates));

    let strips = &single.reading_strips;
    for Strip { site, .. } in [&strips.best, &strips.most_uncertain, &strips.most_populous] {
        chart = chart.label([site.sd, site.evsi], &site.county);
    }
    let chart = chart
        .title("Value against uncertainty")
        .x(UNCERTAINTY)
        .y(VALUE);
    section.figure(chart.render(), "Each dot is a candidate county.")?;
    Ok(())
}

fn reading_strip(
    page: &Page,
    title: &str,
    readings: &[f64],
    strip: &Strip,
    section: &mut Section,
) -> Result<()> {
    let legend = "People whose call it would flip";
    let chart = Chart::reading_strip(readings, &strip.densities, &strip.people_flipped, legend)
        .title(&format!("{title}: {}", strip.site.county))
        .x("A new reading (µg/m³)")
        .at_x(page.study.options.line);
    let caption = format!(
        "The curve shows which readings are likely. The chance that the reading changes some \
         county's call is {}, and it is expected to put the call right for {} people.",
        percent(strip.flip_chance),
        people(strip.site.evsi)
    );
    section.figure(chart.render(), &caption)?;
    Ok(())
}
