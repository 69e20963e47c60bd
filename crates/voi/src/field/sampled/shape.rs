//! Whether normal distributions give the draws' own chances of being over a line.

use faer::Mat;
use wherenext_numerics::normal;
use wherenext_numerics::slice::dot;
use wherenext_numerics::stats::{mean, quantile_of_sorted, sorted};

use super::member::{directions_at, normalise};
use super::{Scale, some_places};
use crate::Error;

/// The places that are examined.
const PROBES: usize = 256;
/// The lines that are tried at each, as quantiles of its draws.
const LEVELS: [f64; 7] = [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98];
/// The tolerated error in a chance p, as a multiple of √(p (1 − p)): 2.5 points at an even chance.
const TOLERANCE: f64 = 0.05;
/// The multiple of a binomial variance that is put down to chance. Normal draws average half of
/// one, but places that move together do not average out.
const CHANCE_ALLOWANCE: f64 = 2.5;
/// Autocorrelations are summed until they fall below this, or for this share of the draws.
const LEAST_AUTOCORRELATION: f64 = 0.03;
const LAGS_PER_DRAW: f64 = 0.1;

/// Requires that a mixture of one normal for each of the `groups` of draws fits, on average over
/// the places. Errors are weighted as in the Anderson–Darling test, so that the tails count.
pub(super) fn check_normal(
    table: &Mat<f64>,
    groups: &[Vec<usize>],
    scale: Scale,
) -> Result<(), Error> {
    let probes = some_places(table.ncols(), PROBES, "shape");
    let draws = table.nrows() as f64;
    let mut weighted_squares = Vec::new();
    let mut worst_place = 0;
    let mut worst_error = 0.0;
    for &place in &probes {
        let values = table.col_as_slice(place);
        let in_order = sorted(values);
        if in_order[0] == in_order[in_order.len() - 1] {
            continue;
        }
        let normals: Vec<_> = groups
            .iter()
            .map(|group| Component::of(values, group))
            .collect();
        for level in LEVELS {
            let line = quantile_of_sorted(&in_order, level);
            let observed = in_order.partition_point(|&value| value <= line) as f64 / draws;
            let fitted: f64 = normals.iter().map(|normal| normal.chance_up_to(line)).sum();
            let error = (fitted - observed).abs();
            let chance = 0.5 * (fitted + observed);
            weighted_squares.push(error * error / (chance * (1.0 - chance)).max(1.0 / draws));
            if error > worst_error {
                worst_error = error;
                worst_place = place;
            }
        }
    }

    let from_chance = CHANCE_ALLOWANCE / effective_draws(&directions_at(table, &probes));
    if !weighted_squares.is_empty() && mean(&weighted_squares) > TOLERANCE.powi(2) + from_chance {
        return Err(Error::NotNormal {
            scale,
            place: worst_place,
            error: worst_error,
        });
    }
    Ok(())
}

/// One group's part of the mixture at one place.
struct Component {
    weight: f64,
    mean: f64,
    sd: f64,
}

impl Component {
    fn of(values: &[f64], group: &[usize]) -> Self {
        let mut own: Vec<f64> = group.iter().map(|&draw| values[draw]).collect();
        let (mean, sd) = normalise(&mut own);
        Self {
            weight: group.len() as f64 / values.len() as f64,
            mean,
            sd,
        }
    }

    fn chance_up_to(&self, line: f64) -> f64 {
        if self.sd == 0.0 {
            return self.weight * f64::from(self.mean <= line);
        }
        self.weight * normal::cdf((line - self.mean) / self.sd)
    }
}

/// The number of independent draws that would give a correlation the same standard error, from the
/// autocorrelation of two places' product. `directions` has each place's centred draws in a column.
pub(super) fn effective_draws(directions: &Mat<f64>) -> f64 {
    let draws = directions.nrows();
    let probes = some_places(directions.ncols(), PROBES, "autocorrelation");
    let partners = probes.iter().cycle().skip(probes.len() / 2);
    let mut series = Vec::new();
    for (&probe, &partner) in probes.iter().zip(partners) {
        let pairs = directions
            .col_as_slice(probe)
            .iter()
            .zip(directions.col_as_slice(partner));
        let mut products: Vec<f64> = pairs.map(|(a, b)| a * b).collect();
        normalise(&mut products);
        series.push(products);
    }
    let lagged_sum = |lag: usize| -> f64 { series.iter().map(|one| dot(&one[lag..], one)).sum() };
    let varying_series = lagged_sum(0).max(1.0);

    let mut inflation = 1.0;
    for lag in 1..=(LAGS_PER_DRAW * draws as f64) as usize {
        let autocorrelation = lagged_sum(lag) / varying_series;
        if autocorrelation < LEAST_AUTOCORRELATION {
            break;
        }
        inflation += 2.0 * autocorrelation;
    }
    draws as f64 / inflation
}
