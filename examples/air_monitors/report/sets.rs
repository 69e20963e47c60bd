//! What a set of monitors is worth.

use anyhow::Result;
use wherenext::io::Section;
use wherenext::plot::{Axis, Chart};
use wherenext::voi::Worth;

use super::page::{Page, interval};
use crate::analysis::sets::{CurvePoint, FixedMeans, Sets};
use crate::words::TWO_SEARCHES;

pub fn write(page: &Page, section: &mut Section) -> Result<()> {
    let Some(sets) = &page.findings.sets else {
        return Ok(());
    };
    section.heading("What a set of monitors is worth");
    section.text(format!(
        "{TWO_SEARCHES} The recommended plan comes from a third, fuller search."
    ));
    diminishing_returns(&sets.fixed_means.curve, section)?;
    comparison(page, sets, section)?;
    reach(page, &sets.fixed_means, section)
}

fn values(worths: &[Worth]) -> Vec<f64> {
    worths.iter().map(|worth| worth.value).collect()
}

fn intervals(worths: &[Worth]) -> Vec<[f64; 2]> {
    worths.iter().copied().map(interval).collect()
}

fn diminishing_returns(curve: &[CurvePoint], section: &mut Section) -> Result<()> {
    let sizes: Vec<f64> = curve.iter().map(|point| point.monitors as f64).collect();
    let size_axis = Axis::new("New monitors").range(0.0, 5.0);

    let worths: Vec<Worth> = curve.iter().map(|point| point.worth).collect();
    let sums: Vec<f64> = curve.iter().map(|point| point.sum_of_gains).collect();
    let total = Chart::curve(&sizes, &values(&worths))
        .band(&intervals(&worths))
        .named("Joint value")
        .line(&sizes, &sums)
        .named("Sum of each one's gain")
        .title("Monitors overlap")
        .x(size_axis.clone())
        .y("People put right");
    section.figure(
        total.render(),
        "The joint value is what the first monitors of the fixed-means list are worth together. \
         Adding up each one's own gain counts some calls twice. The shading spans two standard \
         errors either way.",
    )?;

    let extras: Vec<Worth> = curve.iter().map(|point| point.per_extra_monitor).collect();
    let marginal = Chart::scatter(&sizes, &values(&extras))
        .band(&intervals(&extras))
        .at_y(0.0)
        .title("What one more monitor adds")
        .x(size_axis)
        .y("People put right per extra monitor");
    section.figure(
        marginal.render(),
        "Stop adding monitors when one puts too few people right to justify its cost.",
    )?;
    Ok(())
}

fn comparison(page: &Page, sets: &Sets, section: &mut Section) -> Result<()> {
    let mut lists = Vec::new();
    if let Some(recommended) = &page.findings.recommended {
        lists.push(("recommended", recommended.worth));
        lists.push(("moving means", recommended.moving_means));
    }
    if let Some(whole_list) = sets.fixed_means.curve.last() {
        lists.push(("fixed means", whole_list.worth));
    }
    for rule in &sets.rules_of_thumb {
        lists.push((rule.rule, rule.all));
    }

    let (names, worths): (Vec<&str>, Vec<Worth>) = lists.into_iter().unzip();
    let chart = Chart::point_range(&names, &values(&worths), &intervals(&worths))
        .title("Three searches and three rules of thumb")
        .x("People put right")
        .height(170.0);
    section.figure(
        chart.render(),
        "Each places the same number of monitors. Lines span two standard errors either way.",
    )?;
    Ok(())
}

fn reach(page: &Page, fixed_means: &FixedMeans, section: &mut Section) -> Result<()> {
    let scale = Axis::new("Share of the variance removed").percent();
    let map = page
        .atlas
        .choropleth(&fixed_means.variance_removed, scale)
        .rings(
            "Fixed-means list",
            &page.atlas.centres(&fixed_means.list.picks),
        )
        .title("How far the new readings reach");
    section.figure(
        map.render(),
        "A monitor informs its neighbours as well as its own county.",
    )?;
    Ok(())
}
