//! Student-t EM against the likelihood's gradient, and at its limits.

use approx::assert_abs_diff_eq;
use rand::RngExt;
use wherenext_numerics::stats::population_standard_deviation;
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_numerics::{normal, student};
use wherenext_survey_models::{Outcome, StudentEm, StudentFit};
use wherenext_traits::NoiseModel;

/// A log likelihood may fall by this much through rounding alone.
const ROUNDING: f64 = 1e-9;

/// The step of a central difference, whose error is about its square.
const STEP: f64 = 1e-4;

#[track_caller]
fn assert_never_falls(fit: &StudentFit) {
    for pair in fit.log_likelihoods.windows(2) {
        assert!(pair[1] >= pair[0] - ROUNDING, "it fell: {pair:?}");
    }
}

fn mean_log_density(x: &[f64], y: &[f64], parameters: [f64; 4]) -> f64 {
    let [intercept, slope, scale, degrees_of_freedom] = parameters;
    let mut total = 0.0;
    for (x, y) in x.iter().zip(y) {
        let standardised = (y - intercept - slope * x) / scale;
        total += student::log_density(standardised, degrees_of_freedom) - scale.ln();
    }
    total / x.len() as f64
}

#[test]
fn a_regression_ends_where_the_likelihood_is_flat() {
    let mut rng = stream(1, 0);
    let errors = rand_distr::StudentT::new(3.0).unwrap();
    let x: Vec<f64> = (0..5000).map(|_| standard_normal(&mut rng)).collect();
    let y: Vec<f64> = x
        .iter()
        .map(|x| 2.0 - x + 0.5 * rng.sample(errors))
        .collect();

    let fit = StudentEm::new(&y).covariate("x", &x).fit().unwrap();
    assert_eq!(fit.outcome, Outcome::Converged);
    assert_never_falls(&fit);
    assert!((fit.freedom - 3.0).abs() < 0.6);

    let intercept = fit.coefficients[0];
    let slope = fit.coefficients[1];
    for which in 0..4 {
        let moved_by = |step: f64| {
            let mut parameters = [intercept, slope, fit.scale, fit.freedom];
            parameters[which] += step;
            mean_log_density(&x, &y, parameters)
        };
        let gradient = (moved_by(STEP) - moved_by(-STEP)) / (2.0 * STEP);
        assert_abs_diff_eq!(gradient, 0.0, epsilon = 1e-5);
    }

    let residual = y[0] - intercept - slope * x[0];
    let variance = fit.noise().unwrap().variance(residual.powi(2));
    assert_abs_diff_eq!(variance, fit.scale.powi(2) / fit.weights[0], epsilon = 1e-9);
}

#[test]
fn light_tails_reach_the_gaussian_limit() {
    let quantile = |rank: i32| normal::quantile((f64::from(rank) + 0.5) / 200.0);
    let values: Vec<f64> = (0..200).map(quantile).collect();
    let fit = StudentEm::new(&values).fit().unwrap();
    assert_eq!(fit.outcome, Outcome::GaussianLimit);
    assert_never_falls(&fit);
    assert_abs_diff_eq!(
        fit.scale,
        population_standard_deviation(&values),
        epsilon = 1e-5
    );
}

#[test]
fn tied_values_collapse() {
    for values in [
        vec![3.0; 10],
        [vec![3.0; 30], vec![1.0, 7.0, 4.0]].concat(),
        [vec![0.0; 30], vec![1.0, 7.0, 4.0]].concat(),
    ] {
        let fit = StudentEm::new(&values).fit().unwrap();
        assert_eq!(fit.outcome, Outcome::Collapsed);
        assert_never_falls(&fit);
        assert!(fit.noise().is_err());
        assert_abs_diff_eq!(fit.coefficients[0], values[0], epsilon = 1e-9);
    }
}
