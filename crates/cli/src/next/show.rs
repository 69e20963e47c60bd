//! Saying and drawing the next stop.

use anyhow::Result;
use serde_json::json;
use wherenext::io::Columns;
use wherenext::plot::Map;
use wherenext::voi::survey::{End, Next};

use super::NEXT_FILES;
use super::advice::{Advice, Progress};
use super::ground::Ground;
use crate::field::{Figures, Readings};
use crate::run::Run;
use crate::words::{counted, exact, number};

pub fn advice(
    run: &mut Run,
    readings: &Readings,
    ground: &Ground,
    progress: &Progress,
    advice: &Advice,
) -> Result<()> {
    let frame = &readings.frame;
    let unit = frame.distance_unit();
    run.report.title = format!("The next stop of the survey of {}", readings.name);
    run.summary["stops"] = json!(progress.stops.len());
    run.summary["is_over"] = json!(matches!(advice.next, Next::Done(_)));

    let (names, coordinates) = ground.targets.as_given(readings)?;
    let mut legs = Vec::new();
    match advice.next {
        Next::Go { site, cost, goal } => {
            let [x, y] = coordinates[site].map(exact);
            let way = if ground.is_by_road {
                "by road"
            } else {
                "in a straight line"
            };
            let mut text = format!("It is {} {unit} away {way}. ", number(cost));
            if goal != site {
                let [x, y] = coordinates[goal].map(exact);
                text += &format!("It is on the way to {x}, {y}. ");
            }
            run.answer(
                &format!("Next stop: {} {x}, {} {y}.", names[0], names[1]),
                &(text + advice.reason),
            );
            legs.push((site, cost));
        }
        Next::Done(End::BudgetSpent) => run.answer(
            "The survey is over.",
            "Its --stops or its --budget allow no more.",
        ),
        Next::Done(end) => run.answer("The survey is over.", &format!("That is because {end}.")),
    }
    run.answer(
        "So far:",
        &format!(
            "{} and {} {unit}, which have used {} of a budget of {}.",
            counted(progress.stops.len(), "stop"),
            number(advice.travelled),
            exact(advice.spent),
            exact(advice.budget)
        ),
    );

    let mut table = Columns::new();
    for (axis, name) in names.iter().enumerate() {
        table = table.with(name, legs.iter().map(|&(site, _)| coordinates[site][axis]));
    }
    table = table.with("distance", legs.iter().map(|&(_, cost)| cost));
    let points = Vec::from_iter(
        legs.iter()
            .map(|&(site, _)| ground.targets.sites.points[site]),
    );
    let [csv, geojson] = NEXT_FILES;
    run.output.add(csv, table.to_csv()?);
    run.output
        .add(geojson, frame.geojson_of_points(&table, &points)?);
    Ok(())
}

/// Adds the stops so far and the next one to a `map`, and that to the report.
pub fn route(
    run: &mut Run,
    map: Map<'_>,
    figures: &Figures<'_>,
    ground: &Ground,
    progress: &Progress,
    advice: &Advice,
) -> Result<()> {
    let stops = figures.screen.place_all(&progress.stops)?;
    let mut map = map.route("Order of stops", &stops).points("Stops", &stops);
    if let Next::Go { site, .. } = advice.next {
        let next = figures.screen.place(ground.targets.sites.points[site])?;
        map = map.rings("Next stop", &[next]).label(next, "Next");
    }
    if let Some(&last) = stops.last() {
        map = map.label(last, "You are here");
    }
    let caption = "The stops are joined by straight lines, in order. North is up.";
    Ok(run.report.decision.figure(map.render(), caption)?)
}
