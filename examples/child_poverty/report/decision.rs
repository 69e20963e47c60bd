//! The top of the report: the answer, and the counties that stand out.

use anyhow::Result;
use wherenext::io::{Section, percent};

use super::page::{Page, earlier_rate};

/// More names than this would crowd the map.
const MAX_LABELS: usize = 8;

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    let words = &page.findings.plain_words;
    section.point("What we found.", &words.found);
    section.point("How sure we are.", &words.how_sure);
    surprise_map(page, section)?;
    standouts_table(page, section);
    Ok(())
}

fn surprise_map(page: &Page, section: &mut Section) -> Result<()> {
    let atlas = page.atlas;
    let surprise = &page.findings.surprise;
    let mut map = atlas
        .basemap
        .surprise(&atlas.arrange(&surprise.scores))
        .title("Counties that are far from every simple expectation");
    let centres = atlas.centres(&surprise.standouts);
    let names = page.country.names(&surprise.standouts);
    for (centre, name) in centres.into_iter().zip(&names).take(MAX_LABELS) {
        map = map.label(centre, name);
    }

    let layout = if atlas.outlined {
        "Any counties of Alaska and Hawaii are at the lower left."
    } else {
        "Without outlines, each block of dots is a state, and positions mean nothing."
    };
    let caption = format!(
        "Red is poorer than the nation, the state and similar counties suggest, and blue less \
         poor. {layout}"
    );
    section.wide_figure(map.render(), &caption)?;
    Ok(())
}

fn standouts_table(page: &Page, section: &mut Section) {
    let header = [
        "Stands out",
        "Estimate",
        "89% interval",
        "Expected",
        "Recent survey",
        "Earlier survey",
    ];
    let mut rows = Vec::new();
    for &index in &page.findings.surprise.standouts {
        let county = &page.country.counties[index];
        let estimate = &page.best.counties[index];
        let [low, high] = estimate.interval.map(percent);
        rows.push([
            county.name.clone(),
            percent(estimate.median),
            format!("{low} to {high}"),
            percent(estimate.expected),
            percent(county.recent.estimate),
            earlier_rate(county),
        ]);
    }
    section.table(header, rows);
}
