//! One Gaussian field, with the means, variances and tapered correlations of some draws.

use faer::Mat;
use wherenext_numerics::linalg::product;
use wherenext_numerics::slice::dot;
use wherenext_numerics::stats::mean;

use super::columns_of;
use super::taper::Taper;

/// The places whose draws are gathered at once: few enough to stay in the cache.
const BLOCK: usize = 256;
/// A place with a smaller standard deviation is constant: its variance could underflow.
const LEAST_SD: f64 = 1e-140;

#[derive(Clone)]
pub(super) struct Member {
    pub means: Vec<f64>,
    pub sds: Vec<f64>,
    /// Each place's draws, centred and of length 1, so that inner products are correlations.
    directions: Mat<f64>,
    taper: Taper,
}

impl Member {
    /// `table` has a column of draws for each place.
    pub fn new(mut table: Mat<f64>) -> Self {
        let (means, sds) = (0..table.ncols())
            .map(|place| normalise(table.col_as_slice_mut(place)))
            .unzip();
        Self {
            means,
            sds,
            taper: Taper::fit(&table),
            directions: table,
        }
    }

    pub fn covariances(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        let row_directions = columns_of(&self.directions, rows);
        for (block, places) in columns.chunks(BLOCK).enumerate() {
            let directions = columns_of(&self.directions, places);
            let mut correlations = product(directions.transpose(), row_directions.as_ref());
            self.taper.apply(places, rows, &mut correlations);

            for (at, &row) in rows.iter().enumerate() {
                let out = &mut out[at * columns.len() + block * BLOCK..];
                let entries = places.iter().zip(correlations.col_as_slice(at));
                for (out, (&place, &correlation)) in out.iter_mut().zip(entries) {
                    let correlation = if place == row { 1.0 } else { correlation };
                    *out = correlation * (self.sds[row] * self.sds[place]);
                }
            }
        }
    }
}

/// Centres `draws` and gives them length 1, or 0 if they are constant. Returns the mean and
/// standard deviation that they had.
pub(super) fn normalise(draws: &mut [f64]) -> (f64, f64) {
    // Taking off one draw first leaves constant draws at exactly 0.
    let first = draws[0];
    draws.iter_mut().for_each(|draw| *draw -= first);
    let offset = mean(draws);
    draws.iter_mut().for_each(|draw| *draw -= offset);

    let length = dot(draws, draws).sqrt();
    let sd = length / (draws.len() as f64 - 1.0).sqrt();
    if sd < LEAST_SD {
        draws.fill(0.0);
        return (first + offset, 0.0);
    }
    draws.iter_mut().for_each(|draw| *draw /= length);
    (first + offset, sd)
}

/// The draws at some `places`, each [normalised](normalise).
pub(super) fn directions_at(table: &Mat<f64>, places: &[usize]) -> Mat<f64> {
    let mut directions = columns_of(table, places);
    for at in 0..places.len() {
        normalise(directions.col_as_slice_mut(at));
    }
    directions
}
