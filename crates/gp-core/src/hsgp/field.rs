//! A posterior at some places with all its covariances, for planning.

use faer::{Mat, MatMut};
use rayon::prelude::*;
use wherenext_numerics::linalg::multiply;
use wherenext_traits::{FieldEnsemble, Scatter, check};

use super::waves::{Wave, Waves};
use super::{BATCH, HsgpPosterior};
use crate::data::Points;
use crate::{Error, Prediction};

/// Beside its loadings, a place has a position, a mean, a variance and an entry in a table of repeats.
const OTHER_NUMBERS_PER_PLACE: usize = 16;

/// The level plus the field at some places, from [`HsgpPosterior::field`]: one Gaussian.
///
/// No covariance matrix is stored. It keeps each place's loadings on the basis, in
/// 8 · functions · places bytes, and a block of covariances is a matrix product. The left-out waves
/// add to each variance, and are taken as independent between distinct places.
#[derive(Debug, Clone)]
pub struct HsgpField {
    marginals: Prediction,
    /// Each place's loadings on independent standard normal variables, one place after another.
    loadings: Vec<f64>,
    /// The number of those variables.
    rank: usize,
    /// The variance that all places share, through the level.
    shared_variance: f64,
    left_out_variance: f64,
    nugget: f64,
    first_occurrences: Vec<usize>,
}

impl<const D: usize> HsgpPosterior<D> {
    /// The field at `points` with all its covariances, for planning measurements whose noise is
    /// [`noise_variance`](Self::noise_variance). Each point costs time quadratic in the basis functions.
    ///
    /// Refuses a field past the [memory limit](check::memory).
    pub fn field(&self, points: &[[f64; D]]) -> Result<HsgpField, Error> {
        check::not_empty("points", points)?;
        let rank = self.sums.hsgp.functions();
        check::memory(
            format_args!(
                "a field of {} places on {rank} basis functions",
                points.len()
            ),
            &[
                size_of::<f64>(),
                points.len(),
                rank + OTHER_NUMBERS_PER_PLACE,
            ],
            "use fewer places or fewer waves",
        )?;
        let positions = self.sums.hsgp.positions(points)?;

        let mut loadings = vec![0.0; rank * points.len()];
        let batches = loadings
            .par_chunks_mut(rank * BATCH)
            .zip(positions.par_chunks(BATCH));
        batches.for_each(|(loadings, positions)| self.write_loadings(positions, loadings));
        Ok(HsgpField {
            marginals: self.predict(points)?,
            loadings,
            rank,
            shared_variance: self.mean_reading_variance(),
            left_out_variance: self.left_out_variance(),
            nugget: self.noise_variance(),
            first_occurrences: Points::new(&positions).first_alike(),
        })
    }

    fn write_loadings(&self, positions: &[[f64; D]], loadings: &mut [f64]) {
        let rank = self.white_means.len();
        let waves = Waves::new(Wave::Sine, self.sums.hsgp.basis, positions);
        for (point, own) in loadings.chunks_mut(rank).enumerate() {
            for (function, value) in waves.at(point).enumerate() {
                let centred = value - self.sums.function_means[function];
                own[function] = self.prior.sds[function] * centred;
            }
        }
        let columns = MatMut::from_column_major_slice_mut(loadings, rank, positions.len());
        self.precision.whiten(columns);
    }
}

impl HsgpField {
    /// A column of loadings for each of `places`.
    fn gather(&self, places: &[usize]) -> Mat<f64> {
        let mut columns = Mat::zeros(self.rank, places.len());
        for (column, &place) in places.iter().enumerate() {
            let own = &self.loadings[place * self.rank..][..self.rank];
            columns.col_as_slice_mut(column).copy_from_slice(own);
        }
        columns
    }

    /// The part of two places' covariance that is not in their loadings.
    fn other_covariance(&self, one: usize, other: usize) -> f64 {
        if self.first_occurrences[one] == self.first_occurrences[other] {
            self.shared_variance + self.left_out_variance
        } else {
            self.shared_variance
        }
    }
}

impl FieldEnsemble for HsgpField {
    fn members(&self) -> usize {
        1
    }

    fn places(&self) -> usize {
        self.marginals.means.len()
    }

    fn marginals(&self, _member: usize, means: &mut [f64], variances: &mut [f64]) {
        means.copy_from_slice(&self.marginals.means);
        variances.copy_from_slice(&self.marginals.latent_variances);
    }

    fn scatter(&self, _member: usize, _place: usize) -> Option<Scatter> {
        Some(Scatter {
            nugget: self.nugget,
            sampling: 0.0,
        })
    }

    fn covariances(&self, _member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        let mut out = MatMut::from_row_major_slice_mut(out, rows.len(), columns.len());
        // Batches keep the gathered copies small, however many places are asked for.
        for (row_batch, rows) in rows.chunks(BATCH).enumerate() {
            let left = self.gather(rows);
            for (column_batch, columns) in columns.chunks(BATCH).enumerate() {
                let mut block = out.as_mut().submatrix_mut(
                    row_batch * BATCH,
                    column_batch * BATCH,
                    rows.len(),
                    columns.len(),
                );
                multiply(
                    block.as_mut(),
                    left.transpose(),
                    self.gather(columns).as_ref(),
                );
                for (i, &row) in rows.iter().enumerate() {
                    for (j, &column) in columns.iter().enumerate() {
                        block[(i, j)] += self.other_covariance(row, column);
                    }
                }
            }
        }
    }
}
