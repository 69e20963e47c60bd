//! The library's default search, and how far it is ahead of the published study's better one.

use anyhow::Result;
use serde::Serialize;
use wherenext::io::Columns;
use wherenext::voi::{Placement, Plan, Worth};
use wherenext_examples::Results;

use super::listing::{FIRST_FEW, Listing, prefixes, sizes_up_to};
use super::searches::{SearchRecord, ValuedPlan};
use crate::context::Study;
use crate::words::{people, people_with_errors};

/// The lead can be under 1%, and this many simulations measure it to about a tenth of a point.
const SIMULATIONS: usize = 4000;

#[derive(Serialize)]
pub struct Recommended {
    pub list: Listing,
    pub worth: Worth,
    ahead_of_moving_means: Worth,
    /// The moving-means list's worth, on the same simulations.
    pub moving_means: Worth,
    /// The value of perfect information.
    ceiling: f64,
    #[serde(skip)]
    pub record: SearchRecord,
}

pub fn choose(
    study: &Study,
    problem: &Placement<'_>,
    moving: &ValuedPlan,
    results: &mut Results,
) -> Result<Recommended> {
    let choose = || anyhow::Ok(problem.choose(study.options.monitors)?);
    let recommendation = study.console.stage("recommended plan", choose)?;
    let plan = recommendation.plan();

    // The first set is the one to beat, and the last is the whole plan.
    let sizes = sizes_up_to(&[FIRST_FEW], plan.sites());
    let mut sets = vec![moving.picks()];
    sets.extend(prefixes(plan.sites(), &sizes));
    let whole_plan = sets.len() - 1;
    let compare = || {
        anyhow::Ok(
            problem
                .clone()
                .simulations(SIMULATIONS)?
                .joint_values(&sets)?,
        )
    };
    let joint = study.console.stage("its lead over moving means", compare)?;
    let worths = joint.values();

    let recommended = Recommended {
        list: Listing::new(study.region, plan.sites(), &moving.plan),
        worth: worths[whole_plan],
        ahead_of_moving_means: joint.difference(whole_plan, 0)?,
        moving_means: worths[0],
        ceiling: recommendation.ceiling(),
        record: SearchRecord::new(study.region, plan, &sizes, &worths[1..]),
    };
    say(study, plan, &recommended);
    write_plan(study, problem, plan, results)?;
    Ok(recommended)
}

fn say(study: &Study, plan: &Plan, recommended: &Recommended) {
    if plan.sites().is_empty() {
        study.say(format!("\nThe recommended plan is empty: {}.", plan.stop()));
        return;
    }
    study.say(format!(
        "\nThe recommended plan is {}.",
        study.region.names(plan.sites()).join(", ")
    ));
    study.say(format!(
        "It is worth {}. Knowing every county's air exactly would be worth {} people.",
        people_with_errors(recommended.worth),
        people(recommended.ceiling)
    ));

    let lead = recommended.ahead_of_moving_means;
    let as_percentage = |people: f64| 100.0 * people / recommended.moving_means.value.max(1.0);
    study.say(format!(
        "When both are valued on the same simulations, the plan is worth {:.1}% {} than the \
         moving-means list below (standard error: {:.1} percentage points).",
        as_percentage(lead.value.abs()),
        if lead.value < 0.0 { "less" } else { "more" },
        as_percentage(lead.simulation_error)
    ));
}

fn write_plan(
    study: &Study,
    problem: &Placement<'_>,
    plan: &Plan,
    results: &mut Results,
) -> Result<()> {
    let header = ["order", "fips", "county", "people", "p_above", "gain"];
    let counties = study.region.listed();
    let mut rows = Vec::new();
    for (position, &pick) in plan.sites().iter().enumerate() {
        let county = &counties[pick];
        rows.push(vec![
            (position + 1).into(),
            county.fips.as_str().into(),
            county.name.as_str().into(),
            study.people[pick].into(),
            problem.outlook().probabilities[pick].into(),
            plan.gains()[position].into(),
        ]);
    }
    let table = Columns::from_rows(&header, rows)?.identified_by("fips");
    let geometries = plan.sites().iter().map(|&pick| counties[pick].geometry());
    Ok(results.files.places("plan", &table, geometries)?)
}
