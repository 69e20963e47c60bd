//! Real data, against R's sae and a long run of BYM2.

use approx::assert_relative_eq;
use serde_json::Value;
use wherenext_survey_models::{FayHerriot, FayHerriotFit, Scale, Survey, VarianceMethod};

fn read(path: &str) -> String {
    let folder = std::env::var("WHERENEXT_REFERENCE").expect("WHERENEXT_REFERENCE must be set");
    std::fs::read_to_string(format!("{folder}/{path}")).unwrap()
}

fn column(path: &str, at: usize) -> Vec<f64> {
    let field = |line: &str| {
        line.split(',')
            .nth(at)
            .unwrap()
            .trim_matches('"')
            .parse()
            .unwrap()
    };
    read(path).lines().skip(1).map(field).collect()
}

fn pairs(path: &str, position: impl Fn(f64) -> usize) -> Vec<(usize, usize)> {
    let each = column(path, 0).into_iter().zip(column(path, 1));
    each.map(|(one, other)| (position(one), position(other)))
        .collect()
}

/// Compares a fit with sae's, and prints the worst relative gap in each quantity.
fn assert_matches(fit: &FayHerriotFit, expected: &Value, tolerance: f64) {
    let compare = |name: &str, found: Vec<f64>| {
        let listed = expected[name]
            .as_array()
            .cloned()
            .unwrap_or(vec![expected[name].clone()]);
        assert_eq!(found.len(), listed.len());
        let gap = |(found, listed): (&f64, &Value)| (found / listed.as_f64().unwrap() - 1.0).abs();
        let worst = found
            .iter()
            .zip(&listed)
            .map(gap)
            .max_by(f64::total_cmp)
            .unwrap();
        println!("{name}: {worst:.1e}");
        assert!(worst < tolerance, "{name}: {worst}");
    };
    compare("sigma2_v", vec![fit.area_variance()]);
    if let Some(rho) = fit.spatial_correlation() {
        compare("rho", vec![rho]);
    }
    compare(
        "beta",
        fit.coefficients()
            .iter()
            .map(|own| own.estimate.value)
            .collect(),
    );
    compare(
        "eblup",
        fit.areas().iter().map(|own| own.estimate).collect(),
    );
    compare("mse", fit.areas().iter().map(|own| own.mse).collect());
}

#[test]
#[ignore = "needs the data in the folder that WHERENEXT_REFERENCE names"]
fn grapes_match_sae() {
    let data = |at| column("reference/fay-herriot/grapes.csv", at);
    let errors: Vec<f64> = data(3).into_iter().map(f64::sqrt).collect();
    let model = FayHerriot::new(Scale::Identity, &Survey::new(&data(0), &errors).unwrap())
        .covariate("area", &data(1))
        .covariate("workdays", &data(2))
        .without_intercept()
        .classic();
    let expected: Value = serde_json::from_str(&read("reference/fay-herriot/grapes.json")).unwrap();

    for (name, method) in [
        ("REML", VarianceMethod::Reml),
        ("ML", VarianceMethod::MaximumLikelihood),
        ("FH", VarianceMethod::Moments),
    ] {
        let fit = model.clone().method(method).fit().unwrap();
        assert_matches(&fit, &expected[name], 1e-6);
        let log_likelihood = expected[name]["loglik"].as_f64().unwrap();
        assert_relative_eq!(fit.log_likelihood(), log_likelihood, epsilon = 1e-6);
    }
    let pairs = pairs("reference/fay-herriot/grapes_neighbours.csv", |own| {
        own as usize
    });
    let fit = model.neighbours(&pairs).fit().unwrap();
    assert_matches(&fit, &expected["spatial_REML"], 1e-4);
}

/// The two models' priors differ, so the risks agree only to a fraction of their uncertainty.
#[test]
#[ignore = "needs the data in the folder that WHERENEXT_REFERENCE names"]
fn infant_deaths_are_near_bym2() {
    let [codes, births, deaths] = [0, 2, 3].map(|at| column("data/areas/infant_deaths.csv", at));
    let rate = deaths.iter().sum::<f64>() / births.iter().sum::<f64>();
    let expected: Vec<f64> = births.iter().map(|own| own * rate).collect();
    let position = |code: f64| codes.iter().position(|&own| own == code).unwrap();
    let pairs = pairs(
        "reference/small-areas/infant_deaths_neighbours.csv",
        position,
    );
    let survey = Survey::from_events(&deaths, &expected).unwrap();
    let fit = FayHerriot::new(Scale::Log, &survey)
        .neighbours(&pairs)
        .fit()
        .unwrap();

    let [listed, risks, sds, chances] =
        [0, 1, 2, 3].map(|at| column("reference/small-areas/infant_deaths_bym2.csv", at));
    assert_eq!(listed, codes);
    let found = fit.probabilities_above(1.0).unwrap();
    let mut squares = [0.0; 3];
    for (at, area) in fit.areas().iter().enumerate() {
        squares[0] += ((area.estimate - risks[at]) / sds[at]).powi(2);
        squares[1] += (area.mse.sqrt() / sds[at] - 1.0).powi(2);
        squares[2] += (found[at] - chances[at]).powi(2);
    }
    let gaps = squares.map(|total| (total / codes.len() as f64).sqrt());
    println!("gaps {gaps:.3?}, rho {:?}", fit.spatial_correlation());
    assert!(
        gaps[0] < 0.25 && gaps[1] < 0.15 && gaps[2] < 0.07,
        "{gaps:?}"
    );
}
