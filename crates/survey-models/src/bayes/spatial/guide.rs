//! A Gaussian approximation to the spatial field, with the pilot's stand-ins for the surveys.
//!
//! Like the pilot, it only chooses the coordinates that the sampler moves in.

use rand::RngExt;
use wherenext_numerics::slice::dot;
use wherenext_numerics::stream::{stream, subseed};

use super::Map;
use crate::bayes::pilot::{Pilot, updated_spread};
use crate::bayes::specification::Specification;

/// The spreads are updated this many times.
const ROUNDS: usize = 12;

/// Traces are estimated from random signs (Hutchinson 1990), about this many in all.
const PROBE_ENTRIES: usize = 2000;

/// The field's mean follows at most this many coefficients, since each costs a dense column.
const MOST_FOLLOWED: usize = 64;

pub(super) struct Guide {
    /// The guesses at the spreads of the spatial and the independent parts.
    pub spatial_spread: f64,
    pub local_spread: f64,
    /// That of the standardised field.
    pub mean: Vec<f64>,
    /// For each area, the mean's gradient in the logs of those spreads and then in the coefficients.
    pub mean_gradients: Vec<Vec<f64>>,
    /// The gradient of the log of the field's typical standard deviation, in the logs of the spreads.
    pub log_width_gradient: [f64; 2],
}

/// The field's distribution at one pair of spreads.
struct Conditional<'a> {
    map: &'a Map,
    /// The precision with which each area's surveys read its spatial effect.
    weights: Vec<f64>,
    /// The same for the standardised field.
    field_weights: Vec<f64>,
    mean: Vec<f64>,
    /// Each area's weight times what the regression and the field leave of its surveys.
    scores: Vec<f64>,
}

fn products(one: &[f64], other: &[f64]) -> Vec<f64> {
    one.iter()
        .zip(other)
        .map(|(one, other)| one * other)
        .collect()
}

fn scaled(factor: f64, values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| factor * value).collect()
}

impl<'a> Conditional<'a> {
    fn new(map: &'a Map, pilot: &Pilot, spatial_spread: f64, local_spread: f64) -> Self {
        let mut weights = Vec::new();
        let mut scores = Vec::new();
        for (area, fitted) in pilot.fitted.iter().enumerate() {
            let (precision, weighted_value) = pilot.evidence(area, None);
            let share = 1.0 / (1.0 + local_spread.powi(2) * precision);
            weights.push(share * precision);
            scores.push(share * (weighted_value - precision * fitted));
        }
        let field_weights = scaled(spatial_spread.powi(2), &weights);
        let mean = map.solve(&field_weights, &scaled(spatial_spread, &scores));
        for (area, score) in scores.iter_mut().enumerate() {
            *score -= weights[area] * spatial_spread * mean[area];
        }
        Self {
            map,
            weights,
            field_weights,
            mean,
            scores,
        }
    }

    /// The field's covariance times `right`, times a `factor`.
    fn covariance_times(&self, factor: f64, right: &[f64]) -> Vec<f64> {
        self.map.solve(&self.field_weights, &scaled(factor, right))
    }

    /// The sum of the areas' leverages on the field, and that sum with each times its area's weight.
    fn leverages(&self) -> [f64; 2] {
        let probes = PROBE_ENTRIES.div_ceil(self.weights.len());
        let rng = &mut stream(subseed(0, "spatial probes"), 0);
        let mut totals = [0.0; 2];
        for _ in 0..probes {
            let signed = |weight: &f64| {
                if rng.random() {
                    weight.sqrt()
                } else {
                    -weight.sqrt()
                }
            };
            let probe: Vec<f64> = self.field_weights.iter().map(signed).collect();
            let each = products(&probe, &self.covariance_times(1.0, &probe));
            totals[0] += each.iter().sum::<f64>();
            totals[1] += dot(&each, &self.weights);
        }
        totals.map(|total| total / probes as f64)
    }
}

impl Guide {
    pub fn new(map: &Map, specification: &Specification, pilot: &Pilot) -> Self {
        let prior = specification.priors.area_spread;
        let mut spatial_spread = pilot.area_spread * 0.5_f64.sqrt();
        let mut local_spread = spatial_spread;
        for _ in 0..ROUNDS {
            let field = Conditional::new(map, pilot, spatial_spread, local_spread);
            let [leverage, weighted_leverage] = field.leverages();
            let roughness = dot(&field.mean, &map.precision_times(&field.mean));
            spatial_spread =
                updated_spread(spatial_spread.powi(2) * roughness, leverage, 0.5 * prior);

            let variance = local_spread.powi(2);
            let squares = variance * variance * dot(&field.scores, &field.scores);
            let information = field.weights.iter().sum::<f64>() - weighted_leverage;
            local_spread = updated_spread(squares, variance * information, 0.5 * prior);
        }

        let field = Conditional::new(map, pilot, spatial_spread, local_spread);
        let variance = local_spread.powi(2);
        let mut by_spatial =
            field.covariance_times(-2.0, &products(&field.field_weights, &field.mean));
        wherenext_numerics::slice::add_scaled(&mut by_spatial, 1.0, &field.mean);
        let weighted_scores = products(&field.weights, &field.scores);
        let by_local = field.covariance_times(-2.0 * variance * spatial_spread, &weighted_scores);
        let mut columns = vec![by_spatial, by_local];
        let design = specification.regression.design(map.areas());
        for at in 0..design.ncols().min(MOST_FOLLOWED) {
            let weighted = products(&field.weights, design.col_as_slice(at));
            columns.push(field.covariance_times(-spatial_spread, &weighted));
        }

        let [leverage, weighted_leverage] = field.leverages().map(|own| own / map.dimension());
        let row = |area: usize| columns.iter().map(|column| column[area]).collect();
        Self {
            spatial_spread,
            local_spread,
            mean_gradients: (0..map.areas()).map(row).collect(),
            mean: field.mean,
            log_width_gradient: [-leverage, variance * weighted_leverage],
        }
    }

    /// The number of coefficients that the mean follows.
    pub fn coefficients(&self) -> usize {
        self.mean_gradients[0].len() - 2
    }
}
