//! Finding a fit's proportional effect, and applying it.

use std::sync::Arc;

use super::{GpFit, Member};
use crate::data::{Data, Scale, spread_sample};
use crate::estimate::{LeftOut, ProportionalEffect};
use crate::solver::Joint;
use crate::{Error, Prediction};

/// This many leave-one-out errors give each factor to within about 5%.
const MOST_LEFT_OUT: usize = 5000;

/// Whether these data can have an effect. A transform or a link already ties the spread to the level, and
/// under one a change of variance would move the means. A censored reading has no error to measure.
pub(super) fn suits(data: &Data) -> bool {
    data.scale == Scale::Identity && data.is_normal()
}

impl GpFit {
    /// The same fit, with any effect that its leave-one-out errors show at the most probable setting.
    pub(crate) fn with_proportional_effect(mut self) -> Result<Self, Error> {
        if suits(&self.problem.data) {
            let at_mode = Member::at(
                self.parameters(),
                &self.members,
                &self.problem,
                &self.engine,
            )?;
            self.estimates.proportional_effect = ProportionalEffect::estimate(at_mode.left_out());
        }
        Ok(self)
    }

    pub(super) fn effect(&self) -> Option<&ProportionalEffect> {
        self.estimates.proportional_effect.as_ref()
    }

    /// One member's field, with each covariance multiplied by both places' factors.
    pub(super) fn scaled(&self, stationary: Arc<dyn Joint>) -> Arc<dyn Joint> {
        let Some(effect) = self.effect() else {
            return stationary;
        };
        let mut marginals = stationary.marginals().clone();
        let factors = effect.scale_variances(&mut marginals);
        Arc::new(Scaled {
            stationary,
            factors,
            marginals,
        })
    }
}

impl Member {
    /// A sample of the main quantity's readings, each against its prediction from the others.
    ///
    /// It omits any that the trend cannot do without. It also omits those whose error is mostly their own
    /// known one, which includes every reading that was set aside.
    fn left_out(&self) -> Vec<LeftOut> {
        let problem = &self.problem;
        let precision = self.conditioned.precision();
        let left_out = |row: usize| {
            let (mean, variance) = self.predict_in_closed_form(&*precision, &[row]).ok()?[0];
            let known = problem.known_variances[row];
            (known < variance && mean.is_finite()).then(|| LeftOut {
                mean,
                error: problem.values[row] - mean,
                sd: (variance + known).sqrt(),
            })
        };
        let rows = spread_sample(problem.data.quantities[0].len(), MOST_LEFT_OUT);
        rows.into_iter().filter_map(left_out).collect()
    }
}

impl ProportionalEffect {
    /// Multiplies each sd of a `map` by its place's factor, and returns the factors.
    pub(super) fn scale_variances(&self, map: &mut Prediction) -> Vec<f64> {
        let factors = self.factors(&map.means);
        for (variance, factor) in map.latent_variances.iter_mut().zip(&factors) {
            *variance *= factor * factor;
        }
        factors
    }

    /// Multiplies each drawn field's departures from the `means` by their places' factors.
    pub(super) fn scale_draws(&self, means: &[f64], fields: &mut [Vec<f64>]) {
        let factors = self.factors(means);
        for field in fields {
            for ((value, mean), factor) in field.iter_mut().zip(means).zip(&factors) {
                *value = mean + factor * (*value - mean);
            }
        }
    }
}

struct Scaled {
    stationary: Arc<dyn Joint>,
    factors: Vec<f64>,
    marginals: Prediction,
}

impl Joint for Scaled {
    fn marginals(&self) -> &Prediction {
        &self.marginals
    }

    fn covariances(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.stationary.covariances(rows, columns, out);
        for (out, &row) in out.chunks_exact_mut(columns.len()).zip(rows) {
            for (covariance, &column) in out.iter_mut().zip(columns) {
                *covariance *= self.factors[row] * self.factors[column];
            }
        }
    }
}
