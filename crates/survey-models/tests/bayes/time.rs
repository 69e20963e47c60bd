//! Change over several surveys, against plain models and simulated truth.

use wherenext_model::{Ar1, HalfNormal, Model, Normal, Uniform};
use wherenext_numerics::stats::mean;
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_survey_models::*;

use crate::common::{assert_same_posterior, coverage, quick_fit};
use crate::world::sample;

const ERROR: f64 = 0.7;

/// Each year's true values, which walk from the first year's, and its estimates.
fn walks(areas: usize, years: usize, seed: u64) -> [Vec<Vec<f64>>; 2] {
    let rng = &mut stream(seed, 0);
    let mut blurred = |values: &[f64], sd: f64| -> Vec<f64> {
        values
            .iter()
            .map(|value| value + sd * standard_normal(rng))
            .collect()
    };
    let mut truths = vec![blurred(&vec![0.0; areas], 1.0)];
    for year in 1..years {
        truths.push(blurred(&truths[year - 1], 0.3));
    }
    let estimates = truths.iter().map(|year| blurred(year, ERROR)).collect();
    [truths, estimates]
}

/// A model of the surveys of these `years`, each named by its year.
fn model(estimates: &[Vec<f64>], years: &[usize]) -> SmallAreaModel {
    let survey =
        |year: usize| Survey::new(&estimates[year], &vec![ERROR; estimates[0].len()]).unwrap();
    let mut model = SmallAreaModel::new(Scale::Identity, &survey(years[0]));
    for &year in &years[1..] {
        model = model.other_survey(&year.to_string(), &survey(year));
    }
    model.priors(Priors::weak(0.0, 1.0))
}

#[test]
fn a_random_walk_is_that_of_the_plain_model() {
    let [_, estimates] = walks(8, 7, 1);
    let m = Model::new();
    let normals = |name: &str| m.vector(name, 8, Normal::new(0.0, 1.0));
    let spread = m.param("area_spread", HalfNormal::new(1.0));
    let before = m.param("intercept", Normal::new(0.0, 5.0)) + spread * normals("z");
    // The mean gap is 2.
    let step = m.param("change_spread", HalfNormal::new(0.5_f64.sqrt()));
    let first = m.derived("area", before + step * 2.0_f64.sqrt() * normals("z_step"));
    let after = first + step * normals("change_3");
    let last = after + step * 3.0_f64.sqrt() * normals("change_6");
    m.observe("y", &estimates[2], Normal::new(first, ERROR));
    for (year, truths) in [(0, before), (3, after), (6, last)] {
        let shift = m.param(&format!("shift_{year}"), Normal::new(0.0, 2.0));
        m.observe(
            &format!("y_{year}"),
            &estimates[year],
            Normal::new(truths + shift, ERROR),
        );
    }

    let times = vec![2.0, 6.0, 0.0, 3.0];
    assert_same_posterior(
        &model(&estimates, &[2, 6, 0, 3]).change(Change::RandomWalk { times }),
        &m,
    );
}

#[test]
fn an_autoregression_is_that_of_the_plain_model() {
    let [_, estimates] = walks(8, 3, 2);
    let m = Model::new();
    let intercept = m.param("intercept", Normal::new(0.0, 5.0));
    let spread = m.param("area_spread", HalfNormal::new(1.0));
    let persistence = m.param("persistence", Uniform::new(0.0, 1.0));
    let shift = |name: &str| m.param(name, Normal::new(0.0, 2.0));
    let levels = intercept + m.concat(&[shift("shift_0"), m.constant(0.0), shift("shift_2")]);
    let innovation = spread * (1.0 - persistence.square()).sqrt();
    let mut firsts = Vec::new();
    for area in 0..8 {
        let series = m.vector(
            &format!("z_{area}"),
            3,
            Ar1::new(levels, persistence, innovation),
        );
        let seen: Vec<f64> = estimates.iter().map(|year| year[area]).collect();
        m.observe(&format!("y_{area}"), &seen, Normal::new(series, ERROR));
        firsts.push(series.at(1));
    }
    m.derived("area", m.concat(&firsts));

    let times = vec![10.0, 5.0, 15.0];
    assert_same_posterior(
        &model(&estimates, &[1, 0, 2]).change(Change::Ar1 { times }),
        &m,
    );
}

#[test]
fn eight_years_of_a_walk_are_covered_with_or_without_times() {
    const AREAS: usize = 600;
    let [truths, estimates] = walks(AREAS, 8, 3);
    let plain = model(&estimates, &[7, 6, 5, 4, 3, 2, 1, 0]);
    let times: Vec<f64> = (0..8).rev().map(f64::from).collect();
    let error = (0.09 / AREAS as f64).sqrt();
    for model in [
        plain.clone(),
        plain.clone().change(Change::RandomWalk { times }),
    ] {
        let posterior = quick_fit(&model);
        let latest = coverage(&posterior.summaries(0.9).unwrap(), &truths[7]);
        let earlier = posterior.summaries_at("2", 0.9).unwrap();
        assert!((latest - 0.9).abs() < 4.0 * error, "{latest}");
        assert!((coverage(&earlier, &truths[2]) - 0.9).abs() < 4.0 * error);
        assert!((mean(&posterior.values_at("2", 5).unwrap()) - earlier[5].mean).abs() < 1e-9);
    }
}

#[test]
fn a_walks_marginal_likelihood_is_the_kalman_filters() {
    let [_, estimates] = walks(6, 3, 5);
    let times = vec![1.0, 2.0, 0.0];
    let (density, draws) = sample(
        &model(&estimates, &[1, 2, 0]).change(Change::RandomWalk { times }),
        2,
    );
    let get = |name: &str| draws.column(name).unwrap()[0];

    let mut mean = get("intercept");
    let mut variance = get("area_spread").powi(2);
    let mut exact = 0.0;
    for (year, shift) in [get("shift_0"), 0.0, get("shift_2")]
        .into_iter()
        .enumerate()
    {
        let gap = estimates[year][4] - shift - mean;
        let total = variance + ERROR * ERROR;
        exact -= 0.5 * (gap * gap / total + (std::f64::consts::TAU * total).ln());
        mean += gap * variance / total;
        variance = variance * ERROR * ERROR / total + get("change_spread").powi(2);
    }
    let table = density
        .posterior(&draws)
        .unwrap()
        .marginal_log_likelihood(&[4])
        .unwrap();
    assert!((table.row(0).unwrap()[0] - exact).abs() < 1e-4);
}

#[test]
fn a_saved_model_that_names_no_change_has_independent_ones() {
    let model = model(&walks(4, 3, 4)[1], &[0, 1, 2]);
    let mut saved = serde_json::to_value(&model).unwrap();
    saved.as_object_mut().unwrap().remove("change");
    let opened: SmallAreaModel = serde_json::from_value(saved).unwrap();
    assert_eq!(opened, model.change(Change::Independent));
}

#[test]
fn bad_times_are_named() {
    let model = model(&walks(4, 3, 4)[1], &[0, 1, 2]);
    for (times, expected) in [
        (vec![1.0, 2.0], "times has 2 entries"),
        (vec![1.0, 2.0, f64::NAN], "times[2] is NaN"),
        (vec![1.0, 2.0, 2.0], "surveys 1 and 2 are both at time 2"),
    ] {
        let error = model
            .clone()
            .change(Change::Ar1 { times })
            .build()
            .unwrap_err()
            .to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}
