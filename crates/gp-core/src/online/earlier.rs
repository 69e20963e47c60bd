//! Any ensemble as a belief's prior.

use std::sync::OnceLock;

use faer::{Mat, MatRef};
use wherenext_numerics::stream::Stream;
use wherenext_traits::{FieldEnsemble, InvalidInput, check};

use super::knot_root::KnotRoot;
use super::once::get_or_make;
use super::prepared::LEAST_NOISE_SHARE;
use super::source::Source;
use super::update::check_memory;

/// An ensemble, checked.
pub(super) struct Earlier<F> {
    field: F,
    log_weights: Vec<f64>,
    means: Vec<Vec<f64>>,
    variances: Vec<Vec<f64>>,
    least_noise: f64,
    /// For each member, once it has been drawn from.
    roots: Vec<OnceLock<Option<KnotRoot>>>,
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
            roots: vec![OnceLock::new(); members],
        })
    }

    /// `None` if the member's covariances are not positive definite.
    fn work_out_root(&self, member: usize) -> Option<KnotRoot> {
        KnotRoot::of(&self.variances[member], |rows, columns| {
            let mut covariances = vec![0.0; rows.len() * columns.len()];
            self.field
                .covariances(member, rows, columns, &mut covariances);
            MatRef::from_row_major_slice(&covariances, rows.len(), columns.len()).to_owned()
        })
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

    fn draw(
        &self,
        member: usize,
        count: usize,
        rng: &mut Stream,
    ) -> Result<Mat<f64>, InvalidInput> {
        let root = get_or_make(&self.roots[member], || self.work_out_root(member));
        let root = root.as_ref().ok_or_else(|| InvalidInput::Value {
            argument: "the field's member numbered",
            index: None,
            value: member as f64,
            expected: "one whose covariances are positive definite".into(),
        })?;
        Ok(root.draw(count, rng))
    }

    fn latent_value(&self, value: f64) -> f64 {
        self.field.latent_value(value)
    }
}
