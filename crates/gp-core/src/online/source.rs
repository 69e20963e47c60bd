//! What a belief needs of its prior, wherever that came from.

use std::fmt::Debug;

use faer::Mat;
use wherenext_numerics::stream::Stream;
use wherenext_traits::InvalidInput;

use super::prepared::Prepared;

/// A mixture of Gaussian fields, before any reading.
pub(super) trait Source: Debug + Send + Sync {
    fn places(&self) -> usize;

    /// The log of each member's prior weight, up to a constant.
    fn log_weights(&self) -> &[f64];

    /// No reading's variance can be below this, or a factorisation would lose it in the prior's.
    fn least_noise(&self) -> f64;

    fn mean(&self, member: usize, place: usize) -> f64;

    fn variance(&self, member: usize, place: usize) -> f64;

    /// Writes the mean and variance at every place.
    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]);

    /// Writes the covariances between `rows` and `columns`, row by row. Neither is empty.
    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]);

    /// Appends the covariances of each of `rows` with every place.
    fn append_rows(&self, member: usize, rows: &[usize], out: &mut Vec<f64>) {
        let everywhere: Vec<usize> = (0..self.places()).collect();
        let start = out.len();
        out.resize(start + rows.len() * everywhere.len(), 0.0);
        self.covariances(member, rows, &everywhere, &mut out[start..]);
    }

    /// Draws `count` fields less their mean, a column each.
    fn draw(&self, member: usize, count: usize, rng: &mut Stream)
    -> Result<Mat<f64>, InvalidInput>;

    /// The grid of amplitudes and lengthscales, if the members come from one.
    fn grid(&self) -> Option<&Prepared> {
        None
    }

    /// A place's coordinates, if they are known.
    fn coordinates(&self, _place: usize) -> Option<&[f64]> {
        None
    }

    /// Where a reading falls on the scale of the fields.
    fn latent_value(&self, value: f64) -> f64 {
        value
    }
}
