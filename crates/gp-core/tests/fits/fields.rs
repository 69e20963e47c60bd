//! A fit's field for planning: on very many places, at a later time, and its scatter.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use wherenext_gp_core::*;
use wherenext_numerics::elementary::logistic;
use wherenext_numerics::quadrature::Rule;
use wherenext_traits::FieldEnsemble;

use crate::Outcome;
use crate::outcomes::Kind;
use crate::world::{USUAL, scattered};

/// One member's means and variances.
pub fn marginals(field: &GpField, member: usize) -> (Vec<f64>, Vec<f64>) {
    let mut means = vec![0.0; field.places()];
    let mut variances = means.clone();
    field.marginals(member, &mut means, &mut variances);
    (means, variances)
}

pub fn covariances(field: &GpField, member: usize, rows: &[usize], columns: &[usize]) -> Vec<f64> {
    let mut out = vec![f64::NAN; rows.len() * columns.len()];
    field.covariances(member, rows, columns, &mut out);
    out
}

fn heights(points: &[[f64; 2]]) -> Vec<f64> {
    points.iter().map(|[x, y]| (9.0 * x).sin() + y).collect()
}

fn with_heights(points: &[[f64; 2]]) -> Places {
    Places::new(points).covariate("height", &heights(points))
}

#[test]
fn a_field_too_large_for_loadings_has_a_small_ones_covariances() -> Outcome {
    let mut world = USUAL.world(0);
    let height = Term::covariate("height", &heights(&world.sites));
    for has_covariate in [false, true] {
        let mut gp = world.kriging();
        let mut places: fn(&[[f64; 2]]) -> Places = |points| Places::new(points);
        if has_covariate {
            gp = gp.trend(height.clone())?;
            places = with_heights;
        }
        let fit = gp.fit()?;
        let bytes_per_place = 4 * world.sites.len() * fit.settings().len();
        let many = scattered((256 << 20) / bytes_per_place + 1, &mut world.rng);
        let large = fit.field(&places(&many))?;

        // More columns than one batch holds, and rows out of order.
        let chosen: Vec<usize> = (0..250).map(|index| 101 * index).collect();
        let few: Vec<[f64; 2]> = chosen.iter().map(|&place| many[place]).collect();
        let small = fit.field(&places(&few))?;
        let rows = [249, 0, 17];
        let columns: Vec<usize> = (0..few.len()).collect();
        for member in 0..small.members() {
            let lean = covariances(&large, member, &rows.map(|row| chosen[row]), &chosen);
            let stored = covariances(&small, member, &rows, &columns);
            assert_abs_diff_eq!(lean[..], stored[..], epsilon = 1e-4);

            // Stored loadings have single precision, so only lean ones agree this closely.
            let (means, variances) = marginals(&large, member);
            assert_relative_eq!(lean[few.len()], variances[0], max_relative = 1e-9);
            assert_abs_diff_eq!(
                means[chosen[17]],
                marginals(&small, member).0[17],
                epsilon = 1e-9
            );
        }
    }
    Ok(())
}

#[test]
fn a_later_field_runs_from_todays_to_the_kernels_own() -> Outcome {
    const AMPLITUDE: f64 = 1.3;
    const LENGTHSCALE: f64 = 0.4;
    let world = USUAL.world(1);
    let fit = world
        .with_kernel(Kernel::Matern12)
        .trend(Term::covariate("height", &heights(&world.sites)))?
        .given(&Parameters::new(AMPLITUDE, LENGTHSCALE, 0.3))?;
    let places = with_heights(&world.places);
    let all: Vec<usize> = (0..world.places.len()).collect();

    let today = fit.field(&places)?;
    let todays_means = marginals(&today, 0).0;
    let todays = covariances(&today, 0, &all, &all);
    let coefficients = fit.coefficients();
    let heights = heights(&world.places);

    for persistence in [1.0, 0.6, 0.0] {
        let later = fit.later_field(&places, persistence)?;
        let (means, variances) = marginals(&later, 0);
        let matrix = covariances(&later, 0, &all, &all);
        let kept = persistence * persistence;
        for (row, [x, y]) in world.places.iter().enumerate() {
            let trend = coefficients[0] + coefficients[1] * heights[row];
            let mean = trend + persistence * (todays_means[row] - trend);
            assert_abs_diff_eq!(means[row], mean, epsilon = 1e-9);
            assert_abs_diff_eq!(
                variances[row],
                matrix[row * all.len() + row],
                epsilon = 1e-4
            );
            for (column, [east, north]) in world.places.iter().enumerate() {
                let distance = (x - east).hypot(y - north);
                let fresh = AMPLITUDE.powi(2) * (-distance / LENGTHSCALE).exp();
                let at = row * all.len() + column;
                let expected = kept * todays[at] + (1.0 - kept) * fresh;
                assert_abs_diff_eq!(matrix[at], expected, epsilon = 1e-9);
            }
        }
    }
    for persistence in [-0.1, 1.1, f64::NAN] {
        assert!(fit.later_field(&places, persistence).is_err());
    }
    Ok(())
}

/// Requires each sampling variance to be the inverse of the expected `information` in a unit of exposure,
/// times the place's exposure, or else times the readings' `usual` one.
fn assert_sampling(
    gp: &MarginalGp,
    usual: f64,
    information: fn(f64) -> f64,
    tolerance: f64,
) -> Outcome {
    const NUGGET: f64 = 0.4;
    let fit = gp.given(&Parameters::new(1.0, 0.25, NUGGET))?;
    let places = USUAL.world(2).places();
    let own: Vec<f64> = (1..=USUAL.places).map(|count| count as f64).collect();
    let rule = Rule::gauss_hermite(32);
    for (places, exposures) in [
        (places.clone(), vec![usual; own.len()]),
        (places.exposures(&own), own),
    ] {
        let field = fit.field(&places)?;
        let (means, variances) = marginals(&field, 0);
        for (place, exposure) in exposures.iter().enumerate() {
            let sd = (variances[place] + NUGGET * NUGGET).sqrt();
            let term = |(node, weight): (f64, f64)| weight * information(means[place] + sd * node);
            let expected = exposure * rule.points().map(term).sum::<f64>();
            let scatter = field.scatter(0, place).ok_or("no scatter")?;
            assert_relative_eq!(scatter.nugget, NUGGET * NUGGET, max_relative = 1e-12);
            assert_relative_eq!(scatter.sampling, expected.recip(), max_relative = tolerance);
        }
    }
    Ok(())
}

#[test]
fn the_scatter_of_counts_agrees_with_quadrature() -> Outcome {
    let mut world = USUAL.world(2);
    Kind::Poisson(3.0).observe(&mut world);
    let gp = world.kriging().counts(&[3.0; USUAL.sites])?;
    assert_sampling(&gp, 3.0, f64::exp, 1e-9)
}

#[test]
fn the_scatter_of_presences_agrees_with_quadrature() -> Outcome {
    let mut world = USUAL.world(2);
    for value in &mut world.values {
        *value = f64::from(*value > 0.0);
    }
    let information = |log_odds: f64| logistic(log_odds) * logistic(-log_odds);
    assert_sampling(&world.kriging().presences()?, 1.0, information, 0.05)
}
