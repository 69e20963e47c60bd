use faer::{Mat, MatRef};
use wherenext_numerics::linalg::Cholesky;
use wherenext_traits::{FieldEnsemble, check};

use super::{Field, ScaleTable};
use crate::Error;

/// Pooled covariances are fetched this many rows at a time.
const ROWS_AT_ONCE: usize = 256;

/// One Gaussian field with its whole covariance matrix: the simplest [`FieldEnsemble`].
#[derive(Debug, Clone, PartialEq)]
pub struct GaussianField {
    means: Vec<f64>,
    /// Only the lower triangle is used.
    covariance: Mat<f64>,
    scale: Option<ScaleTable>,
}

impl GaussianField {
    /// `covariance(a, b)` is asked for each pair of places with a ≥ b.
    ///
    /// Fails on a number that is not finite, or a matrix that is not positive semi-definite.
    pub fn new(means: &[f64], covariance: impl Fn(usize, usize) -> f64) -> Result<Self, Error> {
        let count = checked_size(means.len())?;
        check::FINITE.all("means", means)?;
        let entry = |a: usize, b: usize| if a >= b { covariance(a, b) } else { 0.0 };
        let lower = Mat::from_fn(count, count, entry);
        for column in 0..count {
            check::FINITE.all("a column of the covariance", lower.col_as_slice(column))?;
        }
        Cholesky::with_jitter(lower.as_ref())
            .map_err(|failure| Error::not_definite(0, failure.pivot))?;

        Ok(Self {
            means: means.to_vec(),
            covariance: lower,
            scale: None,
        })
    }

    /// The one Gaussian with the means and covariances of any field, within and between its members.
    /// It keeps that field's scale, so lines stay on the readings' own.
    pub fn pooled(field: &dyn FieldEnsemble) -> Result<Self, Error> {
        let count = checked_size(field.places())?;
        let field = Field::new(field, 0.0.into())?;
        let pooled = field.pooled(usize::MAX);

        let places: Vec<usize> = (0..count).collect();
        let mut covariance = Mat::zeros(count, count);
        for rows in places.chunks(ROWS_AT_ONCE) {
            let columns = &places[rows[0]..];
            let block = pooled.covariances(rows, columns)?;
            check::FINITE.all("the field's covariances", &block)?;
            for (row, &place) in block.chunks(columns.len()).zip(rows) {
                covariance.col_as_slice_mut(place)[rows[0]..].copy_from_slice(row);
            }
        }
        Ok(Self {
            means: pooled.means.to_vec(),
            covariance,
            scale: field.scale(),
        })
    }

    pub(crate) fn lower_triangle(&self) -> MatRef<'_, f64> {
        self.covariance.as_ref()
    }
}

/// Requires some places, and room for the matrix and its factor.
fn checked_size(places: usize) -> Result<usize, Error> {
    check::memory(
        format_args!("a covariance matrix of {places} places"),
        &[24, places, places],
        "implement `FieldEnsemble`, which gives covariances on demand",
    )?;
    Ok(check::count(
        "the number of places",
        places,
        1..=usize::MAX,
    )?)
}

impl FieldEnsemble for GaussianField {
    fn members(&self) -> usize {
        1
    }

    fn places(&self) -> usize {
        self.means.len()
    }

    fn marginals(&self, _: usize, means: &mut [f64], variances: &mut [f64]) {
        means.copy_from_slice(&self.means);
        for (place, variance) in variances.iter_mut().enumerate() {
            *variance = self.covariance[(place, place)];
        }
    }

    fn covariances(&self, _: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        for (out, &a) in out.chunks_mut(columns.len().max(1)).zip(rows) {
            for (out, &b) in out.iter_mut().zip(columns) {
                *out = self.covariance[(a.max(b), a.min(b))];
            }
        }
    }

    fn latent_value(&self, value: f64) -> f64 {
        match &self.scale {
            Some(scale) => scale.latent(value),
            None => value,
        }
    }
}
