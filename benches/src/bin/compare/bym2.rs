//! BYM2 for Poisson counts, against PyMC with nutpie.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use rand::RngExt;
use serde::Deserialize;
use serde_json::json;
use wherenext::geo::{Area, shared_borders};
use wherenext::mcmc::{Draws, Nuts, Summary, Variable};
use wherenext::model::Icar;
use wherenext::numerics::stats::{mean, median};
use wherenext::numerics::stream::{standard_normal, stream};
use wherenext::survey_models::{Priors, Scale, SmallAreaModel, Survey};

use crate::{output_of, own_script, print_rates, python, reference};

const SCALARS: [&str; 3] = ["intercept", "area_spread", "spatial_share"];
const SEEDS: u64 = 3;

struct Counts {
    events: Vec<f64>,
    expected: Vec<f64>,
    pairs: Vec<(usize, usize)>,
}

#[derive(Deserialize)]
struct Reply {
    seconds: f64,
    chains: Vec<Vec<f64>>,
}

fn rows(path: &Path) -> Result<Vec<HashMap<String, String>>> {
    let mut reader = csv::Reader::from_reader(File::open(path)?);
    Ok(reader.deserialize().collect::<Result<_, _>>()?)
}

fn infant_deaths(reference: &Path) -> Result<Counts> {
    let counties = rows(&reference.join("data/areas/infant_deaths.csv"))?;
    let column = |name: &str| -> Result<Vec<f64>> {
        counties.iter().map(|row| Ok(row[name].parse()?)).collect()
    };
    let events = column("deaths")?;
    let births = column("births")?;
    let rate = mean(&events) / mean(&births);

    let number = |fips: &str| {
        counties
            .iter()
            .position(|row| row["fips"] == fips)
            .context("a neighbour is unknown")
    };
    let mut pairs = Vec::new();
    for row in rows(&reference.join("reference/small-areas/infant_deaths_neighbours.csv"))? {
        pairs.push((number(&row["a"])?, number(&row["b"])?));
    }
    Ok(Counts {
        events,
        expected: births.iter().map(|births| rate * births).collect(),
        pairs,
    })
}

/// Simulated counts, about ten in a typical county, with risks that vary both smoothly and locally.
fn us_counties(reference: &Path) -> Result<Counts> {
    let counties = Area::from_geojson(&std::fs::read_to_string(
        reference.join("data/us_counties.geojson"),
    )?)?;
    let borders = shared_borders(&counties, 0.0)?;
    let rng = &mut stream(1, 0);
    let mut counts = Counts {
        events: Vec::new(),
        expected: Vec::new(),
        pairs: borders.iter().map(|border| border.areas.into()).collect(),
    };
    for county in &counties {
        let [east, north] = county.centroid().unwrap_or_default();
        let smooth = 0.3 * (0.25 * east).sin() + 0.3 * (0.9 * north + 0.6 * east).sin();
        let risk = (smooth + 0.15 * standard_normal(rng)).exp();
        let expected = 10.0 * (1.3 * standard_normal(rng)).exp();
        counts
            .events
            .push(rng.sample(rand_distr::Poisson::new(expected * risk)?));
        counts.expected.push(expected);
    }
    Ok(counts)
}

/// The least bulk ESS for each second. Diagnostics go to the standard error, so that a fast wrong answer shows.
fn rate(side: &str, draws: &Draws, seconds: f64) -> Result<f64> {
    let summary = Summary::of(draws);
    let ess = summary.min_ess_bulk().unwrap_or(0.0);
    eprintln!(
        "BYM2, {side}: {seconds:.3} s, ESS {ess:.0}, R-hat {:.3}, spread {:.3}, share {:.3}",
        summary.max_r_hat().unwrap_or(f64::INFINITY),
        summary.column("area_spread")?.mean,
        summary.column("spatial_share")?.mean,
    );
    Ok(ess / seconds)
}

/// Our time includes building the model. Theirs leaves out compiling it.
fn compare_on(
    job: &str,
    Counts {
        events,
        expected,
        pairs,
    }: &Counts,
) -> Result<()> {
    let mut variables = SCALARS.map(Variable::scalar).to_vec();
    variables.push(Variable::vector("area", events.len()));

    let model = SmallAreaModel::new(Scale::Log, &Survey::from_events(events, expected)?)
        .neighbours(pairs)
        .priors(Priors {
            intercept: [0.0, 1.0],
            ..Priors::weak(0.0, 1.0)
        });
    let mut ours = Vec::new();
    for seed in 1..=SEEDS {
        let began = Instant::now();
        let fit = Nuts::new().seed(seed).sample(&model.build()?)?;
        let seconds = began.elapsed().as_secs_f64();
        ours.push(rate(
            "wherenext",
            &fit.draws().project(&variables)?,
            seconds,
        )?);
    }

    let folder = tempfile::tempdir()?;
    let file = folder.path().join("counts.json");
    let scaling = Icar::new(events.len(), pairs)?.scaling();
    let data =
        json!({ "events": events, "expected": expected, "pairs": pairs, "scaling": scaling });
    std::fs::write(&file, data.to_string())?;
    let mut theirs = Vec::new();
    for line in output_of(
        python(&own_script("bym2.py"))
            .arg(&file)
            .arg(SEEDS.to_string()),
    )?
    .lines()
    {
        let reply: Reply = serde_json::from_str(line)?;
        theirs.push(rate(
            "nutpie",
            &Draws::new(variables.clone(), reply.chains)?,
            reply.seconds,
        )?);
    }
    print_rates(job, "PyMC with nutpie", median(&theirs), median(&ours));
    Ok(())
}

pub fn compare() -> Result<()> {
    let reference = reference()?;
    compare_on(
        "BYM2, infant deaths in 100 counties",
        &infant_deaths(&reference)?,
    )?;
    compare_on(
        "BYM2, simulated counts in all US counties",
        &us_counties(&reference)?,
    )
}
