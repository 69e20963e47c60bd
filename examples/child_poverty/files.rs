//! The result files, apart from the report.

use anyhow::Result;
use serde_json::{Map, Value};
use wherenext::io::{Cell, Columns};
use wherenext::numerics::stats::{quantile_of_sorted, sorted};
use wherenext::survey_models::{Posterior, Survey};
use wherenext_examples::Results;

use crate::country::Country;
use crate::findings::Findings;
use crate::fits::Fits;
use crate::models::Model;

const FITS: &str = "fits.json";
const QUANTILE_DOTS: &str = "quantile_dots.csv";
/// The study's own files, under any options.
pub const NAMES: [&str; 4] = ["areas.csv", "areas.geojson", FITS, QUANTILE_DOTS];

/// Each dot stands for a chance of one in twenty, which is few enough to count.
const DOTS: u32 = 20;

/// Adds `fits.json`, and each model's columns of `areas.csv`.
pub fn add_fits(fits: &Fits, results: &mut Results) -> Result<()> {
    let mut records = Map::new();
    for fit in fits.iter() {
        let name = fit.model.name();
        results.area_column(format!("{name}_median"), fit.medians());
        results.area_column(format!("{name}_sd"), fit.column(|county| county.sd));
        records.insert(name.into(), serde_json::to_value(&fit.record)?);
    }
    results.files.json(FITS, &records)?;
    Ok(())
}

/// Adds the fits, and all that the surveys and the findings put in the files.
pub fn add_everything(
    country: &Country,
    fits: &Fits,
    findings: &Findings,
    results: &mut Results,
) -> Result<()> {
    results.area_column("children", country.children());
    add_survey("recent", &country.recent, results);
    add_survey("earlier", &country.earlier, results);
    add_survey("official", &country.official, results);
    results.area_column("disagreement", findings.disagreement.test.scores());

    add_fits(fits, results)?;

    let best = &fits[Model::TwoSurveys];
    results.area_column("two_surveys_low", best.column(|county| county.interval[0]));
    results.area_column("two_surveys_high", best.column(|county| county.interval[1]));
    results.area_column("expected", best.column(|county| county.expected));
    results.area_column("p_top_50", findings.ranks.top_50_probabilities.clone());
    results.area_column("surprise", findings.surprise.scores.clone());

    if let Value::Object(sections) = serde_json::to_value(findings)? {
        for (name, numbers) in sections {
            results.section(&name, numbers);
        }
    }
    add_quantile_dots(country, &findings.posterior, results)
}

fn add_survey(name: &str, survey: &Survey, results: &mut Results) {
    let mut estimates = Vec::new();
    let mut standard_errors = Vec::new();
    for reading in survey.readings() {
        estimates.push(reading.map(|reading| reading.estimate));
        standard_errors.push(reading.map(|reading| reading.standard_error));
    }
    results.area_column(name, estimates);
    results.area_column(format!("{name}_se"), standard_errors);
}

/// Adds equally likely rates for each county.
fn add_quantile_dots(
    country: &Country,
    posterior: &Posterior,
    results: &mut Results,
) -> Result<()> {
    let mut header = vec!["fips".to_owned()];
    header.extend((1..=DOTS).map(|dot| format!("dot_{dot}")));

    let mut rows = Vec::new();
    for (index, county) in country.counties.iter().enumerate() {
        let rates = sorted(&posterior.values(index)?);
        let mut row = vec![Cell::from(county.fips.as_str())];
        for dot in 0..DOTS {
            let probability = (f64::from(dot) + 0.5) / f64::from(DOTS);
            row.push(quantile_of_sorted(&rates, probability).into());
        }
        rows.push(row);
    }
    results
        .files
        .add(QUANTILE_DOTS, Columns::from_rows(&header, rows)?.to_csv()?);
    Ok(())
}
