//! Any ensemble as a belief's prior.

use std::sync::OnceLock;

use faer::{Mat, MatRef};
use wherenext_numerics::linalg::{Cholesky, add_product};
use wherenext_numerics::slice::dot;
use wherenext_numerics::stream::{Stream, fill_standard_normal};
use wherenext_traits::{FieldEnsemble, InvalidInput, check};

use super::once::get_or_make;
use super::prepared::LEAST_NOISE_SHARE;
use super::source::Source;
use super::update::check_memory;
use crate::data::spread_sample;

/// Draws come from the covariances of every place with some *knots*, of which there are at most this
/// many pairs. So up to 2,000 places are all knots, and a member's loadings fit in 32 MB.
const MOST_PAIRS: usize = 4_000_000;
const FEWEST_KNOTS: usize = 64;
/// The shares of the knots' variances that are tried as jitter. The last allows for a field that
/// keeps its covariances in single precision.
const JITTERS: [f64; 4] = [1e-9, 1e-6, 1e-4, 1e-2];

/// An ensemble, checked.
pub(super) struct Earlier<F> {
    field: F,
    log_weights: Vec<f64>,
    means: Vec<Vec<f64>>,
    variances: Vec<Vec<f64>>,
    least_noise: f64,
    /// For each member, each place's loadings on the knots, a column each.
    loadings: Vec<OnceLock<Option<Mat<f64>>>>,
}

impl<F> std::fmt::Debug for Earlier<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Earlier")
            .field("members", &self.means.len())
            .finish_non_exhaustive()
    }
}

impl<F: FieldEnsemble> Earlier<F> {
    pub fn new(field: F) -> Result<Self, InvalidInput> {
        let members = check::count("the field's members", field.members(), 1..=usize::MAX)?;
        let places = check::count("the field's places", field.places(), 1..=u32::MAX as usize)?;
        check_memory(members, places, 0)?;
        let weights = field.weights().map_or(vec![1.0; members], <[f64]>::to_vec);
        check::length("the field's weights", weights.len(), members)?;
        check::NON_NEGATIVE.all("the field's weights", &weights)?;
        check::POSITIVE.one("the sum of the field's weights", weights.iter().sum())?;

        let mut means = vec![vec![f64::NAN; places]; members];
        let mut variances = means.clone();
        for member in 0..members {
            field.marginals(member, &mut means[member], &mut variances[member]);
            check::MODERATE.all("the field's means", &means[member])?;
            check::NON_NEGATIVE.all("the field's variances", &variances[member])?;
        }
        let widest = variances.iter().flatten().copied().fold(0.0, f64::max);
        Ok(Self {
            field,
            log_weights: weights.into_iter().map(f64::ln).collect(),
            means,
            variances,
            least_noise: LEAST_NOISE_SHARE * check::POSITIVE.one("the field's variance", widest)?,
            loadings: vec![OnceLock::new(); members],
        })
    }

    /// `None` if the member's covariances are not positive definite.
    fn work_out_loadings(&self, member: usize) -> Option<Mat<f64>> {
        let variances = &self.variances[member];
        let places = variances.len();
        let mut knots = spread_sample(places, (MOST_PAIRS / places).max(FEWEST_KNOTS));
        knots.retain(|&knot| variances[knot] > 0.0);
        if knots.is_empty() {
            return Some(Mat::zeros(0, places));
        }
        let everywhere: Vec<usize> = (0..places).collect();
        let mut covariances = vec![0.0; knots.len() * places];
        self.field
            .covariances(member, &knots, &everywhere, &mut covariances);
        let across = MatRef::from_row_major_slice(&covariances, knots.len(), places);

        let factor = JITTERS.iter().find_map(|jitter| {
            let among = Mat::from_fn(knots.len(), knots.len(), |row, column| {
                let inflation = if row == column { 1.0 + jitter } else { 1.0 };
                inflation * across[(row, knots[column])]
            });
            Cholesky::of(among.as_ref()).ok()
        })?;
        let mut loadings = across.to_owned();
        factor.whiten(loadings.as_mut());
        loadings.is_all_finite().then_some(loadings)
    }
}

impl<F: FieldEnsemble + Send> Source for Earlier<F> {
    fn places(&self) -> usize {
        self.means[0].len()
    }

    fn log_weights(&self) -> &[f64] {
        &self.log_weights
    }

    fn least_noise(&self) -> f64 {
        self.least_noise
    }

    fn mean(&self, member: usize, place: usize) -> f64 {
        self.means[member][place]
    }

    fn variance(&self, member: usize, place: usize) -> f64 {
        self.variances[member][place]
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        means.copy_from_slice(&self.means[member]);
        variances.copy_from_slice(&self.variances[member]);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.field.covariances(member, rows, columns, out);
    }

    /// What the knots leave of each place's variance is drawn independently.
    fn draw(
        &self,
        member: usize,
        count: usize,
        rng: &mut Stream,
    ) -> Result<Mat<f64>, InvalidInput> {
        let loadings = get_or_make(&self.loadings[member], || self.work_out_loadings(member));
        let loadings = loadings.as_ref().ok_or_else(|| InvalidInput::Value {
            argument: "the field's member numbered",
            index: None,
            value: member as f64,
            expected: "one whose covariances are positive definite".into(),
        })?;
        let mut residual_sds = self.variances[member].clone();
        for (place, residual) in residual_sds.iter_mut().enumerate() {
            let own = loadings.col_as_slice(place);
            *residual = (*residual - dot(own, own)).max(0.0).sqrt();
        }

        let mut fields = Mat::zeros(self.places(), count);
        let mut white = Mat::zeros(loadings.nrows(), count);
        for draw in 0..count {
            fill_standard_normal(rng, white.col_as_slice_mut(draw));
            let field = fields.col_as_slice_mut(draw);
            fill_standard_normal(rng, field);
            for (value, sd) in field.iter_mut().zip(&residual_sds) {
                *value *= sd;
            }
        }
        add_product(fields.as_mut(), 1.0, loadings.transpose(), white.as_ref());
        Ok(fields)
    }

    fn latent_value(&self, value: f64) -> f64 {
        self.field.latent_value(value)
    }
}
