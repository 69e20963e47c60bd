//! The band: a shortlist of every county that the search picks under any of the assumptions.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use wherenext::geo::nearest;
use wherenext::io::{Cell, Columns};
use wherenext::voi::{Band, Outlook, Worth};
use wherenext_examples::Results;

use crate::context::Study;
use crate::model::CountyField;
use crate::words::{self, people};

// A few sets, roughly valued, show whether the exact choice within the band matters.
const RANDOM_SETS: usize = 6;
const SIMULATIONS: usize = 400;

#[derive(Serialize)]
pub struct Shortlist {
    /// One count for each list: the first is the whole band's, and the last of those on every list.
    pub counties_on_at_least_1_2_and_so_on: Vec<usize>,
    counties_by_state: BTreeMap<String, usize>,
    picks_by_state: BTreeMap<String, usize>,
    random_sets: Vec<Worth>,
    /// For each of the region's counties, how many lists have it.
    #[serde(skip)]
    pub lists_with: Vec<usize>,
}

/// `lists` has the picks under each assumption, the main one first.
pub fn describe(
    study: &Study,
    air: &CountyField,
    lists: &[Vec<usize>],
    results: &mut Results,
) -> Result<Shortlist> {
    let region = study.region;
    let problem = study
        .exact_problem(&air.field, &air.noise())?
        .simulations(SIMULATIONS)?;
    let band = Band::of(lists);

    let mut members = band.on_at_least(1);
    members.sort_by_key(|&index| (&region.counties[index].state, &region.counties[index].name));
    write_members(study, &band, &members, problem.outlook(), results)?;
    let lists_with: Vec<usize> = (0..region.counties.len())
        .map(|county| band.lists_with(county))
        .collect();
    results.area_column("lists", lists_with.iter().map(|&count| count as f64));

    let plan_size = lists[0].len();
    let sets = band.random_sets(RANDOM_SETS, plan_size, study.options.seed)?;
    let random_sets = problem.joint_values(&sets)?.values();
    say_members(study, &band, lists.len());
    say_random_sets(study, &random_sets, plan_size);

    let counts = (1..=lists.len()).map(|count| band.on_at_least(count).len());
    Ok(Shortlist {
        counties_on_at_least_1_2_and_so_on: counts.collect(),
        counties_by_state: region.by_state(&members),
        picks_by_state: region.by_state(&lists.concat()),
        random_sets,
        lists_with,
    })
}

fn write_members(
    study: &Study,
    band: &Band,
    members: &[usize],
    outlook: &Outlook,
    results: &mut Results,
) -> Result<()> {
    let region = study.region;
    let header = [
        "fips",
        "county",
        "state",
        "lists",
        "people",
        "p_above",
        "km_to_nearest_monitor",
    ];
    let monitors = nearest(&region.points(members), &region.of_sites(|site| site.km))?;

    let mut rows = Vec::new();
    for (&index, monitor) in members.iter().zip(monitors) {
        let county = &region.counties[index];
        rows.push(vec![
            Cell::from(county.fips.as_str()),
            county.name.as_str().into(),
            county.state.as_str().into(),
            band.lists_with(index).into(),
            county.population.into(),
            outlook.probabilities[index].into(),
            monitor.distance.into(),
        ]);
    }
    results
        .files
        .add("band.csv", Columns::from_rows(&header, rows)?.to_csv()?);
    Ok(())
}

fn say_members(study: &Study, band: &Band, lists: usize) {
    study.say(format!(
        "\nThe moving-means search was run under each of these assumptions too. Its {lists} lists \
         together make a shortlist of {} (band.csv).",
        words::counties(band.on_at_least(1).len())
    ));
    let on_every_list = study.region.names(&band.on_at_least(lists));
    if on_every_list.is_empty() {
        study.say("No county is on every list.");
    } else {
        study.say(format!("Every list has {}.", on_every_list.join(", ")));
    }
}

fn say_random_sets(study: &Study, worths: &[Worth], plan_size: usize) {
    let values = || worths.iter().map(|worth| worth.value);
    study.say(format!(
        "Picking {} from the shortlist at random was worth {} to {} people, in {RANDOM_SETS} \
         tries.",
        words::counties(plan_size),
        people(values().fold(f64::INFINITY, f64::min)),
        people(values().fold(f64::NEG_INFINITY, f64::max))
    ));
}
