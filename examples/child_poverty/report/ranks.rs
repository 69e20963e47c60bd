//! The section on how uncertain the ranks are.

use anyhow::Result;
use wherenext::io::Section;
use wherenext::numerics::stats::descending_order;
use wherenext::plot::{Axis, Chart};

use super::page::{Page, poverty_axis};

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    section.heading("Ranks are less sure than they look");
    ladder(page, section)?;
    all_intervals(page, section)
}

fn ladder(page: &Page, section: &mut Section) -> Result<()> {
    let poorest_first = descending_order(&page.best.medians());
    let mut rank_of = vec![0.0; poorest_first.len()];
    for (position, index) in poorest_first.into_iter().enumerate() {
        rank_of[index] = (position + 1) as f64;
    }

    let rungs = &page.findings.ranks.ladder;
    let names: Vec<&str> = rungs.iter().map(|rung| rung.county.as_str()).collect();
    let ranks: Vec<f64> = rungs.iter().map(|rung| rank_of[rung.index]).collect();
    let intervals: Vec<[f64; 2]> = rungs.iter().map(|rung| rung.rank_interval).collect();
    let chart = Chart::rank_ladder(&names, &ranks, &intervals)
        .x(Axis::new("Rank (1 is the poorest)").log())
        .title("The counties most likely to be among the poorest");

    let mut caption = "Lines are 89% intervals.".to_owned();
    if let Some(sentence) = page.findings.ranks.sentence() {
        caption = format!("{caption} {sentence}");
    }
    section.figure(chart.render(), &caption)?;
    Ok(())
}

fn all_intervals(page: &Page, section: &mut Section) -> Result<()> {
    let intervals = page.best.column(|county| county.interval);
    let chart = Chart::caterpillar(&page.best.medians(), &intervals)
        .title("Every county's 89% interval")
        .y(poverty_axis())
        .x("Counties, in order of their estimates");
    section.figure(
        chart.render(),
        "Neighbours in the order cannot be told apart.",
    )?;
    Ok(())
}
