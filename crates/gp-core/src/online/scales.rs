use serde::{Deserialize, Serialize};
use wherenext_traits::InvalidInput;
use wherenext_traits::check;

/// The values that an amplitude or a lengthscale might have, each with a prior weight. A plain
/// number converts to a grid of one. A grid is checked when it is used.
///
/// ```
/// let doubling = wherenext_gp_core::ScaleGrid::log_spaced(1.0, 4.0, 3);
/// assert_eq!(doubling.values(), [1.0, 2.0, 4.0]);
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct ScaleGrid {
    values: Vec<f64>,
    pub(super) weights: Vec<f64>,
}

impl From<f64> for ScaleGrid {
    fn from(value: f64) -> Self {
        Self::new(&[value], &[1.0])
    }
}

impl ScaleGrid {
    const MOST_VALUES: usize = 1000;

    /// Up to 1,000 `values`, with relative `weights`.
    pub fn new(values: &[f64], weights: &[f64]) -> Self {
        Self {
            values: values.to_vec(),
            weights: weights.to_vec(),
        }
    }

    /// `count` equally likely values from `low` to `high`, in equal ratios. One value is their geometric mean.
    pub fn log_spaced(low: f64, high: f64, count: usize) -> Self {
        let count = count.min(Self::MOST_VALUES + 1);
        let share = |step: usize| {
            if count == 1 {
                0.5
            } else {
                step as f64 / (count - 1) as f64
            }
        };
        Self {
            values: (0..count)
                .map(|step| low * (high / low).powf(share(step)))
                .collect(),
            weights: vec![1.0; count],
        }
    }

    /// Reweights the values by a normal density on their logarithms.
    pub fn log_normal(self, median: f64, log_sd: f64) -> Self {
        let weight = |value: &f64| (-0.5 * ((value / median).ln() / log_sd).powi(2)).exp();
        Self {
            weights: self
                .values
                .iter()
                .zip(&self.weights)
                .map(|(value, old)| old * weight(value))
                .collect(),
            ..self
        }
    }

    /// The values.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub(super) fn check(&self, argument: &'static str) -> Result<(), InvalidInput> {
        check::not_empty(argument, &self.values)?;
        check::count(
            "the number of values in a grid",
            self.values.len(),
            1..=Self::MOST_VALUES,
        )?;
        check::SCALE.all(argument, &self.values)?;
        check::length("a grid's weights", self.weights.len(), self.values.len())?;
        check::NON_NEGATIVE.all("a grid's weights", &self.weights)?;
        check::POSITIVE
            .one("the sum of a grid's weights", self.weights.iter().sum())
            .map(drop)
    }
}
