//! Samples of California's schools, whose counties' true means are known.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use wherenext_survey_models::{DirectEstimates, SampleDesign, Term, UnitLevelModel};

use crate::assert_close;

type Row = HashMap<String, String>;

fn read(name: &str) -> Vec<Row> {
    let folder = std::env::var("WHERENEXT_REFERENCE").expect("WHERENEXT_REFERENCE must be set");
    let file = std::fs::File::open(Path::new(&folder).join(name)).unwrap();
    let text: Box<dyn Read> = if name.ends_with(".gz") {
        Box::new(flate2::read::GzDecoder::new(file))
    } else {
        Box::new(file)
    };
    csv::Reader::from_reader(text)
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn samples(rows: &[Row]) -> Vec<&[Row]> {
    let samples = Vec::from_iter(rows.chunk_by(|a, b| a["sample"] == b["sample"]));
    assert_eq!(samples.len(), 100);
    samples
}

fn labels<'a>(rows: &'a [Row], column: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[column].as_str()).collect()
}

fn numbers(rows: &[Row], column: &str) -> Vec<f64> {
    rows.iter()
        .map(|row| row[column].parse().unwrap())
        .collect()
}

fn assert_matches(direct: &DirectEstimates, counties: &[Row], variable: &str) {
    let survey = direct.survey(&labels(counties, "county")).unwrap();
    for (reading, row) in survey.readings().iter().zip(counties) {
        let Some(reading) = reading else {
            assert_eq!(row["sampled"], "0");
            continue;
        };
        let columns = [variable, &format!("{variable}_se"), "sampled"];
        let expected = columns.map(|column| row[column].parse::<f64>().unwrap());
        let found = [
            reading.estimate,
            reading.standard_error,
            reading.size.unwrap(),
        ];
        assert_close(
            [0, 1, 2].map(|at| found[at] - expected[at]),
            &[0.0; 3],
            1e-8,
        );
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn stratified_samples_match_r_survey() {
    let schools = read("data/areas/school_samples.csv.gz");
    let answers = read("data/areas/school_direct.csv.gz");
    for (sample, counties) in samples(&schools).into_iter().zip(samples(&answers)) {
        let design = SampleDesign::new(&labels(sample, "county"))
            .weights(&numbers(sample, "weight"))
            .strata(&labels(sample, "type"))
            .stratum_populations(&numbers(sample, "schools_of_type"));
        for variable in ["score", "low"] {
            assert_matches(
                &design.means(&numbers(sample, variable)).unwrap(),
                counties,
                variable,
            );
        }
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn a_cluster_sample_matches_r_survey() {
    let sample = read("data/areas/school_clusters.csv");
    let counties = read("reference/small-areas/school_clusters_direct.csv");
    let design = SampleDesign::new(&labels(&sample, "county"))
        .weights(&numbers(&sample, "weight"))
        .clusters(&labels(&sample, "district"));
    for variable in ["score", "low"] {
        assert_matches(
            &design.means(&numbers(&sample, variable)).unwrap(),
            &counties,
            variable,
        );
    }
}

fn on_meals(sample: &[Row], counties: &[Row]) -> UnitLevelModel {
    let scores = numbers(sample, "score");
    UnitLevelModel::new(
        &labels(counties, "county"),
        &labels(sample, "county"),
        &scores,
    )
    .trend(Term::covariate("meals", &numbers(sample, "meals")))
    .unwrap()
    .population_means("meals", &numbers(counties, "meals"))
}

#[test]
#[ignore = "needs the reference folder"]
fn the_unit_level_model_matches_lme4() {
    let schools = read("data/areas/school_samples.csv.gz");
    let counties = read("data/areas/school_counties.csv");
    let fit = on_meals(samples(&schools)[0], &counties).fit().unwrap();

    let predicted = numbers(
        &read("reference/small-areas/school_unit_level.csv"),
        "predicted",
    );
    assert_close(fit.areas().iter().map(|own| own.estimate), &predicted, 1e-5);
    let [intercept, meals] = [0, 1].map(|at| fit.coefficients()[at].estimate.value);
    let found = [intercept, meals, fit.area_variance(), fit.unit_variance()];
    let parameters = read("reference/small-areas/school_unit_level_parameters.csv");
    assert_close(found, &numbers(&parameters, "value"), 1e-5);
}

/// Adds the strata. The counties' own shares of them are not given, so each gets the state's.
fn with_strata(model: UnitLevelModel, sample: &[Row], counties: usize) -> UnitLevelModel {
    let types = labels(sample, "type");
    let weights = numbers(sample, "weight");
    let mut model = model.trend(Term::categories("type", &types)).unwrap();
    for level in ["E", "H", "M"] {
        let of_level = types.iter().zip(&weights).filter(|(own, _)| **own == level);
        let share = of_level.map(|(_, weight)| weight).sum::<f64>() / weights.iter().sum::<f64>();
        model = model.population_means(&format!("type[{level}]"), &vec![share; counties]);
    }
    model
}

#[test]
#[ignore = "needs the reference folder"]
fn unit_level_intervals_cover_the_counties() {
    let schools = read("data/areas/school_samples.csv.gz");
    let counties = read("data/areas/school_counties.csv");
    let truths = numbers(&counties, "score");
    // The strata were sampled at different rates, which either remedy allows for.
    for remedy in ["strata", "weights"] {
        let [mut covered, mut bias, mut squares] = [0.0; 3];
        let share = 1.0 / (100 * counties.len()) as f64;
        for sample in samples(&schools) {
            let mut model = on_meals(sample, &counties).populations(&numbers(&counties, "schools"));
            model = match remedy {
                "strata" => with_strata(model, sample, counties.len()),
                _ => model.weights(&numbers(sample, "weight")),
            };
            let fit = model.fit().unwrap();
            for (area, [low, high]) in fit.intervals(0.9).unwrap().into_iter().enumerate() {
                let error = fit.areas()[area].estimate - truths[area];
                covered += share * f64::from((low..=high).contains(&truths[area]));
                bias += share * error;
                squares += share * error * error;
            }
        }
        let rmse = squares.sqrt();
        println!("{remedy}: coverage {covered:.3}, bias {bias:.1}, RMSE {rmse:.1}");
        assert!((0.85..=0.95).contains(&covered));
    }
}
