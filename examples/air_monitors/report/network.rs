//! The monitors there are, and what their raw files show.

use anyhow::Result;
use wherenext::io::Section;
use wherenext::plot::{Axis, Chart};

use super::page::{AIR, Page, with_gaps};
use crate::analysis::network::SupersededSeries;
use crate::input::background::{SmokeByYear, SmokyDays};

/// A year's last day or two make a 53rd week.
const WEEKS: usize = 53;
const WEEKS_PER_LABEL: usize = 10;

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    section.heading("The monitors there are");
    map_of_sites(page, section)?;

    let Some(raw_files) = &page.findings.network.raw_files else {
        return Ok(());
    };
    if let Some(series) = &raw_files.superseded_series {
        correction(series, section)?;
    }
    if let Some(smoke) = &raw_files.smoke_ribbon
        && !smoke.is_empty()
    {
        smoke_by_week(smoke, section)?;
    }
    Ok(())
}

fn map_of_sites(page: &Page, section: &mut Section) -> Result<()> {
    let coverage = &page.findings.network.region;
    let legend = format!("Highest site's mean {AIR}");
    let map = page
        .atlas
        .choropleth(
            &with_gaps(&page.findings.calls.highest_site),
            legend.as_str(),
        )
        .title("What is measured today");
    let caption = format!(
        "{} of {} counties have no monitor, and are hatched.",
        coverage.empty_counties, coverage.counties
    );
    section.figure(map.render(), &caption)?;
    Ok(())
}

fn correction(series: &SupersededSeries, section: &mut Section) -> Result<()> {
    let chart = Chart::scatter(&series.original, &series.corrected)
        .diagonal()
        .title("One instrument read high")
        .x("As first reported (µg/m³)")
        .y("As corrected (µg/m³)");
    section.figure(
        chart.render(),
        "Each dot is the mean of one T640 instrument, before and after EPA corrected its readings. \
         Only the corrected ones are used.",
    )?;
    Ok(())
}

fn smoke_by_week(smoke: &SmokeByYear, section: &mut Section) -> Result<()> {
    let years: Vec<&String> = smoke.keys().collect();
    let shares: Vec<f64> = smoke.values().flat_map(worst_of_each_week).collect();
    let mut week_labels = vec![String::new(); WEEKS];
    for week in (0..WEEKS).step_by(WEEKS_PER_LABEL) {
        week_labels[week] = (week + 1).to_string();
    }

    let scale = Axis::new("Share of sites above 35 µg/m³").percent();
    let chart = Chart::heatmap(&years, &week_labels, &shares, scale)
        .height(90.0)
        .title("Smoke comes in episodes")
        .x("Week of the year");
    section.figure(
        chart.render(),
        "Each tile is one week. It shows that week's worst day, at the latitude that was hit \
         hardest.",
    )?;
    Ok(())
}

fn worst_of_each_week(year: &SmokyDays) -> [f64; WEEKS] {
    let mut worst = [0.0; WEEKS];
    for (&day, &share) in year.day.iter().zip(&year.share) {
        let week = day as usize / 7;
        worst[week] = share.max(worst[week]);
    }
    worst
}
