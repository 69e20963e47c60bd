//! The integrated posterior, against a grid over the intercept, the areas' sd and each area's value.

use approx::assert_abs_diff_eq;
use wherenext_numerics::normal::density;
use wherenext_numerics::stats::standard_deviation;
use wherenext_survey_models::*;

use crate::Outcome;

const STEP: f64 = 0.1;

/// The first area's posterior over `values`, given each area's likelihood there.
fn by_grid(values: &[f64], likelihoods: &[Vec<f64>], prior: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let mut posterior = vec![0.0; values.len()];
    for &intercept in values {
        for sd in (0..50).map(|step| STEP * (f64::from(step) + 0.5)) {
            let mut effects: Vec<f64> = values
                .iter()
                .map(|value| density((value - intercept) / sd))
                .collect();
            let total: f64 = effects.iter().sum();
            effects.iter_mut().for_each(|own| *own /= total);

            let evidence =
                |own: &Vec<f64>| own.iter().zip(&effects).map(|(a, b)| a * b).sum::<f64>();
            let of_others =
                prior(intercept, sd) * likelihoods[1..].iter().map(evidence).product::<f64>();
            for (at, mass) in posterior.iter_mut().enumerate() {
                *mass += of_others * effects[at] * likelihoods[0][at];
            }
        }
    }
    let total: f64 = posterior.iter().sum();
    posterior.iter().map(|mass| mass / total).collect()
}

/// Holds a fit's first area against a `posterior`, to this share of its sd, and in a chance.
fn assert_matches(
    fit: &FayHerriotFit,
    scale: Scale,
    values: &[f64],
    posterior: &[f64],
    tolerance: f64,
) -> Outcome {
    let expected = |of: &dyn Fn(f64) -> f64| -> f64 {
        values
            .iter()
            .zip(posterior)
            .map(|(&value, mass)| mass * of(scale.back(value)))
            .sum()
    };
    let mean = expected(&|value| value);
    let sd = expected(&|value| (value - mean).powi(2)).sqrt();
    assert_abs_diff_eq!(fit.areas()[0].estimate, mean, epsilon = tolerance * sd);
    assert_abs_diff_eq!(
        fit.areas()[0].mse.sqrt(),
        sd,
        epsilon = 4.0 * tolerance * sd
    );

    let line = scale.back(STEP * ((scale.forward(mean + sd) / STEP).round() + 0.5));
    assert_abs_diff_eq!(
        fit.probabilities_above(line)?[0],
        expected(&|value| f64::from(value > line)),
        epsilon = tolerance
    );
    for (end, above) in fit.intervals(0.8)?[0].into_iter().zip([0.9, 0.1]) {
        assert_abs_diff_eq!(fit.probabilities_above(end)?[0], above, epsilon = 1e-7);
    }
    Ok(())
}

fn grid() -> Vec<f64> {
    (-90..=70).map(|step| STEP * f64::from(step)).collect()
}

#[test]
fn normal_readings_have_the_exact_posterior() -> Outcome {
    let estimates = [1.2, -0.3, 0.4, -1.1, 0.0, 0.6, -0.7];
    let errors = [0.9, 0.4, 0.5, 0.7, 0.3, 0.6, 0.5];
    let likelihood = |(estimate, error): (&f64, &f64)| {
        grid()
            .iter()
            .map(|x| density((x - estimate) / error))
            .collect()
    };
    let likelihoods: Vec<Vec<f64>> = estimates.iter().zip(&errors).map(likelihood).collect();
    let posterior = by_grid(&grid(), &likelihoods, |_, sd| {
        density(sd / standard_deviation(&estimates))
    });

    let fit = FayHerriot::new(Scale::Identity, &Survey::new(&estimates, &errors)?).fit()?;
    assert_matches(&fit, Scale::Identity, &grid(), &posterior, 0.003)
}

#[test]
fn counts_have_nearly_the_exact_posterior() -> Outcome {
    let cases = [0, 3, 1, 6, 2, 0, 4, 9];
    let likelihood = |&found: &i32| {
        let rates = grid().into_iter().map(|value| Scale::Logit.back(value));
        rates
            .map(|rate| rate.powi(found) * (1.0 - rate).powi(25 - found))
            .collect()
    };
    let likelihoods: Vec<Vec<f64>> = cases.iter().map(likelihood).collect();
    let overall = (25.5_f64 / 175.5).ln();
    let posterior = by_grid(&grid(), &likelihoods, |level, sd| {
        density((level - overall) / 2.5) * density(sd)
    });

    // The first area has no case, which skews its log odds most. They are taken as normal, so its sd
    // comes out a seventh too large.
    let fit = FayHerriot::new(Scale::Logit, &Survey::from_counts(&cases, &[25; 8])?).fit()?;
    assert_matches(&fit, Scale::Logit, &grid(), &posterior, 0.04)
}
