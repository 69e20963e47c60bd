//! The report's comparison of the policies.

use anyhow::Result;
use wherenext::io::{Section, fixed, percent};
use wherenext::plot::{Axis, Chart};
use wherenext::voi::survey::Replayed;

use crate::comparison::{Measure, Outcomes};
use crate::curves::CurvePoint;
use crate::strategies::{MISS_COST, Strategy};

/// The best at each job, the study's choice, and the grid. More lines could not be told apart.
const CURVES_SHOWN: [Strategy; 5] = [
    Strategy::Recommended,
    Strategy::Lookahead,
    Strategy::UcbNearby,
    Strategy::ClimbThenBound,
    Strategy::Grid,
];

/// Adds the policies' scores at the end of the day.
pub fn compare(outcomes: &Outcomes, section: &mut Section) -> Result<()> {
    section.heading("Which way of surveying is best?");
    section.text(
        "A policy is a rule for choosing the next stop. Each was replayed from the same starts, \
         on the logged readings. Lines reach two standard errors to either side.",
    );

    let loss_label = format!("Loss ({MISS_COST} per hot cell left open, 1 per safe cell closed)");
    let loss = means_chart(outcomes, Measure::Loss)
        .title("Closing the right roads: lower is better")
        .x(Axis::new(&loss_label));
    section.figure(loss.render(), "")?;

    let hotspot = means_chart(outcomes, Measure::ShareOfMax)
        .title("Finding the hotspot: higher is better")
        .x(Axis::new("Declared cell's share of the highest dose rate").percent());
    section.figure(hotspot.render(), "")?;

    let header = [
        "Policy",
        "Days hotspot found",
        "Share of the highest dose rate",
        "Hot cells left open",
        "Safe cells closed",
        "Loss",
        "Cells inside their 90% interval",
    ];
    let rows = outcomes.iter();
    section.table(header, rows.map(|(&policy, days)| table_row(policy, days)));

    for strategy in outcomes.keys() {
        let lead = format!("Where \"{}\" stops:", strategy.label());
        section.point(&lead, format!("{}.", strategy.meaning()));
    }
    Ok(())
}

fn means_chart(outcomes: &Outcomes, measure: Measure) -> Chart {
    let mut names = Vec::new();
    let mut means = Vec::new();
    let mut intervals = Vec::new();
    for (strategy, replayed) in outcomes {
        let mean = measure.mean(replayed);
        let margin = 2.0 * mean.standard_error;
        names.push(strategy.label());
        means.push(mean.value);
        intervals.push([mean.value - margin, mean.value + margin]);
    }
    Chart::point_range(&names, &means, &intervals)
}

fn table_row(strategy: Strategy, replayed: &Replayed) -> [String; 7] {
    let mean = |measure: Measure| measure.mean(replayed).value;
    [
        strategy.label().into(),
        percent(mean(Measure::Found)),
        percent(mean(Measure::ShareOfMax)),
        fixed(mean(Measure::Missed), 1),
        fixed(mean(Measure::ClosedSafe), 1),
        fixed(mean(Measure::Loss), 1),
        percent(mean(Measure::Coverage)),
    ]
}

/// Adds a few policies' scores, stop by stop.
pub fn curves(points: &[CurvePoint], section: &mut Section) -> Result<()> {
    let caption = "The other policies are in curves.csv.";
    let loss = curves_chart(points, |point| point.loss.value)
        .title("The loss, stop by stop")
        .y(Axis::new("Loss (1 per safe cell closed)").log());
    section.figure(loss.render(), caption)?;

    let found = curves_chart(points, |point| point.found.value)
        .title("The hotspot, stop by stop")
        .y(Axis::new("Share of days on which it is found").percent());
    section.figure(found.render(), caption)?;
    Ok(())
}

fn curves_chart(points: &[CurvePoint], score: fn(&CurvePoint) -> f64) -> Chart {
    let mut chart = Chart::new();
    for strategy in CURVES_SHOWN {
        let curve = points.iter().filter(|point| point.strategy == strategy);
        let stops: Vec<f64> = curve.clone().map(|point| point.stops as f64).collect();
        let scores: Vec<f64> = curve.map(score).collect();
        chart = chart.line(&stops, &scores).named(strategy.label());
    }
    chart.x("Stops so far")
}
