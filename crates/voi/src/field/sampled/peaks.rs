//! Parts the draws into groups where they have clearly separate peaks.

use faer::Mat;
use wherenext_numerics::linalg::{column, product};
use wherenext_numerics::stats::{descending_order, mean, standard_deviation};

use super::member::{directions_at, normalise};
use super::{SampledField, columns_of, rows_of, some_places};

/// Each group multiplies the time that a plan takes.
pub(super) const MOST_GROUPS: usize = 4;
/// The places that are examined.
const PROBES: usize = 256;
/// Separate peaks dominate the variance, so the power method finds their direction quickly.
const ITERATIONS: usize = 20;
/// The least gap between two groups' means, over the sum of their standard deviations. The halves
/// of a normal distribution reach 1.3, and those of a uniform one 1.7.
const LEAST_SEPARATION: f64 = 2.0;

/// The draws in each group, in order. `table` has a column of draws for each place.
pub(super) fn groups(table: &Mat<f64>) -> Vec<Vec<usize>> {
    let probes = columns_of(table, &some_places(table.ncols(), PROBES, "peaks"));
    let mut groups: Vec<Vec<usize>> = vec![(0..table.nrows()).collect()];
    let mut next = 0;
    while next < groups.len() && groups.len() < MOST_GROUPS {
        let scores = leading_component(&rows_of(&probes, &groups[next]));
        let Some(cut) = cut_between_peaks(&scores) else {
            next += 1;
            continue;
        };
        let side = |upper: bool| -> Vec<usize> {
            let scored = groups[next].iter().zip(&scores);
            scored
                .filter(|&(_, &score)| (score >= cut) == upper)
                .map(|(&draw, _)| draw)
                .collect()
        };
        let [lower, upper] = [false, true].map(side);
        groups[next] = lower;
        groups.push(upper);
    }
    groups
}

/// Each draw's score on the first principal component of the places' correlations.
fn leading_component(table: &Mat<f64>) -> Vec<f64> {
    let places: Vec<usize> = (0..table.ncols()).collect();
    let directions = directions_at(table, &places);
    let mut scores: Vec<f64> = (0..table.nrows()).map(|draw| (draw as f64).sin()).collect();
    for _ in 0..ITERATIONS {
        let loadings = product(directions.transpose(), column(&scores));
        scores.copy_from_slice(product(directions.as_ref(), loadings.as_ref()).col_as_slice(0));
        normalise(&mut scores);
    }
    scores
}

/// The least score of the upper group, if the centred `scores` part into two clear groups.
fn cut_between_peaks(scores: &[f64]) -> Option<f64> {
    let ordered: Vec<f64> = descending_order(scores)
        .iter()
        .map(|&draw| scores[draw])
        .collect();
    let mut sum = 0.0;
    let mut best_size = 0;
    let mut most_explained = 0.0;
    for size in 1..ordered.len() {
        sum += ordered[size - 1];
        let explained = sum * sum / (size as f64 * (ordered.len() - size) as f64);
        if explained > most_explained && ordered[size] < ordered[size - 1] {
            most_explained = explained;
            best_size = size;
        }
    }

    let (upper, lower) = ordered.split_at(best_size);
    if upper.len().min(lower.len()) < SampledField::LEAST_DRAWS {
        return None;
    }
    let spread = standard_deviation(upper) + standard_deviation(lower);
    (mean(upper) - mean(lower) > LEAST_SEPARATION * spread).then_some(ordered[best_size - 1])
}
