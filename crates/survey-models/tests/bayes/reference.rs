//! Real data, against other software's answers and against a known truth.

use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;

use wherenext_mcmc::{Draws, Nuts, Summary, Variable};
use wherenext_numerics::stats::mean;
use wherenext_survey_models::*;

use crate::common::{covers, quick_fit};

type Row = HashMap<String, String>;

fn table(path: &str) -> Vec<Row> {
    let folder = std::env::var_os("WHERENEXT_REFERENCE").expect("WHERENEXT_REFERENCE must be set");
    let file = std::fs::File::open(PathBuf::from(folder).join(path)).unwrap();
    let reader: Box<dyn Read> = match path.ends_with(".gz") {
        true => Box::new(flate2::read::GzDecoder::new(file)),
        false => Box::new(file),
    };
    csv::Reader::from_reader(reader)
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

/// An empty cell is 0.
fn column(rows: &[Row], name: &str) -> Vec<f64> {
    let number = |cell: &str| {
        if cell.is_empty() {
            0.0
        } else {
            cell.parse().unwrap()
        }
    };
    rows.iter().map(|row| number(&row[name])).collect()
}

#[test]
#[ignore = "needs the reference folder, in WHERENEXT_REFERENCE"]
fn infant_deaths_match_the_reference_bym2() {
    let counties = table("data/areas/infant_deaths.csv");
    let number = |fips: &str| counties.iter().position(|row| row["fips"] == fips).unwrap();
    let pairs = table("reference/small-areas/infant_deaths_neighbours.csv");
    let pairs: Vec<_> = pairs
        .iter()
        .map(|row| (number(&row["a"]), number(&row["b"])))
        .collect();
    let [deaths, births] = ["deaths", "births"].map(|name| column(&counties, name));
    let rate = mean(&deaths) / mean(&births);
    let expected: Vec<f64> = births.iter().map(|births| births * rate).collect();

    let model = SmallAreaModel::new(
        Scale::Log,
        &Survey::from_events(&deaths, &expected).unwrap(),
    )
    .neighbours(&pairs)
    .priors(Priors {
        intercept: [0.0, 1.0],
        ..Priors::weak(0.0, 1.0)
    })
    .build()
    .unwrap();
    let fit = Nuts::new().sample(&model).unwrap();
    assert!(fit.summary().warnings.is_empty(), "{}", fit.summary());
    let posterior = model.posterior(fit.draws()).unwrap();
    let above = posterior.probabilities_above(1.0).unwrap();

    // The reference has ten times the draws. Its error is taken as half of this fit's.
    let allowed = 4.0 * 1.0_f64.hypot(0.5);
    for row in table("reference/small-areas/infant_deaths_bym2.csv") {
        let area = number(&row["fips"]);
        let theirs = |name: &str| row[name].parse::<f64>().unwrap();
        let values = posterior.values(area).unwrap();
        let chains = values
            .chunks(values.len() / 4)
            .map(<[f64]>::to_vec)
            .collect();
        let summary = Summary::of(&Draws::new(vec![Variable::scalar("risk")], chains).unwrap());
        let risk = &summary.columns[0];
        assert!(
            (risk.mean - theirs("risk_mean")).abs() < allowed * risk.mcse_mean.unwrap(),
            "{row:?} {risk:?}"
        );
        assert!(
            (risk.sd - theirs("risk_sd")).abs() < allowed * risk.mcse_sd.unwrap(),
            "{row:?} {risk:?}"
        );

        let chance = theirs("p_above_1");
        let variance = (chance * (1.0 - chance)).max(1.0 / values.len() as f64);
        let error = (variance / risk.ess_tail.unwrap()).sqrt();
        assert!(
            (above[area] - chance).abs() < allowed * error,
            "{row:?} {}",
            above[area]
        );
    }
}

#[test]
#[ignore = "needs the reference folder, in WHERENEXT_REFERENCE"]
fn repeated_samples_of_schools_are_estimated_well_and_covered() {
    let counties = table("data/areas/school_counties.csv");
    let samples = table("data/areas/school_direct.csv.gz");
    for (name, scale, most_error) in [
        ("score", Scale::Identity, 28.5),
        ("low", Scale::Logit, 0.14),
    ] {
        let truths = column(&counties, name);
        let mut squares = Vec::new();
        // For counties with 0, 1, 2 and more sampled schools.
        let mut covered = [const { Vec::new() }; 4];
        for rows in samples.chunks(counties.len()) {
            let sizes = column(rows, "sampled");
            let estimates: Vec<Option<f64>> =
                rows.iter().map(|row| row[name].parse().ok()).collect();
            let survey = Survey::new(&estimates, &column(rows, &format!("{name}_se"))).unwrap();
            let survey = survey
                .sizes(&sizes)
                .unwrap()
                .populations(&column(rows, "schools"))
                .unwrap();
            let model = SmallAreaModel::new(scale, &survey)
                .trend(Term::covariate("meals", &column(rows, "meals")));
            for (county, found) in quick_fit(&model.unwrap())
                .summaries(0.9)
                .unwrap()
                .iter()
                .enumerate()
            {
                assert_eq!(rows[county]["county"], counties[county]["county"]);
                squares.push((found.mean - truths[county]).powi(2));
                covered[(sizes[county] as usize).min(3)].push(covers(found, truths[county]));
            }
        }
        let error = mean(&squares).sqrt();
        let overall = mean(&covered.concat());
        let by_size = covered.map(|own| mean(&own));
        println!("{name}: RMSE {error:.4}, coverage {overall:.3}, by size {by_size:.3?}");
        assert!(error <= most_error && (0.85..=0.95).contains(&overall));
        assert!(by_size.iter().all(|&share| share >= 0.8));
    }
}
