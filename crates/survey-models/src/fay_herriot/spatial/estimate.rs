//! Estimating σ and ρ by maximising a likelihood.

use wherenext_numerics::stats::median;

use super::peak::Search;
use super::{Conditional, Point, Sar, variation_at};
use crate::basis::Basis;
use crate::fay_herriot::classic::Normals;
use crate::fay_herriot::effects::{CoefficientPrior, Variation};
use crate::{Error, VarianceMethod};

/// The search starts from a variance of at least this share of a typical sampling variance. Nearer
/// to 0 the likelihood is too flat to show the way.
const START_SHARE: f64 = 0.1;

/// It ends this far below its start in ln σ, where the effects are as good as 0.
const LOG_SD_RANGE: f64 = 12.0;

/// A gain in log likelihood below this is taken for none.
const TOLERANCE: f64 = 1e-6;

/// Keeps the start's logarithm finite where exact readings lie on their regression.
const LEAST_START: f64 = 1e-100;

pub(in crate::fay_herriot) struct Estimator<'a> {
    pub sar: &'a Sar,
    pub basis: &'a Basis,
    pub normals: &'a Normals,
    pub method: VarianceMethod,
}

impl Estimator<'_> {
    pub fn at(&self, variation: Variation) -> Result<Conditional<'_>, Error> {
        let prior = CoefficientPrior::flat(self.normals.values.len());
        Conditional::new(self.sar, self.basis, &prior, variation, self.normals)
    }

    /// What the method's objective adds to the restricted log likelihood.
    pub(super) fn adjustment(&self, given: &Conditional<'_>, variation: Variation) -> f64 {
        match self.method {
            VarianceMethod::MaximumLikelihood => given.log_likelihood - given.log_evidence,
            VarianceMethod::AdjustedReml => variation.variance.ln(),
            _ => 0.0,
        }
    }

    /// The estimates, from the variance that was estimated for `independent` effects. They are `None`
    /// if that is 0, and no correlation makes a case for more.
    pub fn solve(&self, independent: f64) -> Option<Variation> {
        let variances = self.normals.variances.iter().copied();
        let typical = median(&variances.filter(|own| own.is_finite()).collect::<Vec<_>>());
        let guess = 0.5 * independent.max(START_SHARE * typical).max(LEAST_START).ln();

        let objective = |point: Point| {
            let variation = variation_at(point);
            let given = self.at(variation).ok()?;
            Some(given.log_evidence + self.adjustment(&given, variation))
        };
        let search = Search {
            objective: &objective,
            least_log_sd: guess - LOG_SD_RANGE,
            tolerance: TOLERANCE,
        };
        let peak = search.climb(search.start_near(guess));
        let without_effects = search.value([search.least_log_sd, 0.0]);
        let has_effects = independent > 0.0 || peak.value > without_effects + TOLERANCE;
        has_effects.then(|| variation_at(peak.point))
    }
}
