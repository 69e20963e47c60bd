//! The estimated air, and who is at risk of a wrong call.

use anyhow::Result;
use wherenext::io::{Section, percent};
use wherenext::numerics::stats::quantile;
use wherenext::plot::Axis;

use super::page::{AIR, Page};
use crate::analysis::calls::Call;
use crate::words::people;

/// Keeps the two limits between the classes of uncertainty apart, where all counties are alike.
const MIN_CLASS_WIDTH: f64 = 1e-6;

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    section.heading("What is at stake");
    map_of_air(page, section)?;
    map_of_risk(page, section)?;

    let header = [
        "Most at risk",
        "People",
        "Chance above the line",
        "People at risk",
        "Has a monitor",
    ];
    section.table(header, page.findings.calls.most_at_risk.iter().map(row));
    Ok(())
}

fn map_of_air(page: &Page, section: &mut Section) -> Result<()> {
    let calls = &page.findings.calls;
    let air: Vec<f64> = calls.outlook.means.iter().map(|log| log.exp()).collect();
    let sds = &calls.sds_in_ug_m3;

    // Each of the three classes of uncertainty has a third of the counties.
    let lower_limit = quantile(sds, 0.33);
    let upper_limit = quantile(sds, 0.67).max(lower_limit + MIN_CLASS_WIDTH);
    let map = page.atlas.basemap.value_suppressing(
        &page.atlas.arrange(&air),
        AIR,
        &page.atlas.arrange(sds),
        "sd",
        [lower_limit, upper_limit],
    );
    section.figure(
        map.title("The estimated air").render(),
        "Colours fade where the estimate is less sure: sd is its standard deviation, in µg/m³.",
    )?;
    Ok(())
}

fn map_of_risk(page: &Page, section: &mut Section) -> Result<()> {
    // A log scale cannot show zero.
    let risks = &page.findings.calls.outlook.risks;
    let at_least_one: Vec<f64> = risks.iter().map(|risk| risk.max(1.0)).collect();
    let scale = Axis::new("People times the chance of a wrong call")
        .log()
        .range(100.0, 1e6);
    let map = page.atlas.choropleth(&at_least_one, scale);
    section.figure(
        map.title("People at risk of a wrong call").render(),
        "Risk is highest where many people breathe air that is close to the line.",
    )?;
    Ok(())
}

fn row(call: &Call) -> [String; 5] {
    let has_monitor = if call.monitored { "yes" } else { "no" };
    [
        call.county.clone(),
        people(call.people),
        percent(call.p_above),
        people(call.people_at_risk),
        has_monitor.into(),
    ]
}
