//! The field at a later time, of a quantity that partly renews itself.

use std::sync::Arc;

use wherenext_numerics::linalg::{column, product};
use wherenext_traits::check;

use super::{GpField, GpFit};
use crate::data::Targets;
use crate::kernel::Evaluator;
use crate::solver::Joint;
use crate::{Error, Places, Prediction};

impl GpFit {
    /// The field at `places` in a period to come, when the readings are of one period alone.
    ///
    /// `persistence`, from 0 to 1, is the correlation between the two periods' departures from the trend.
    /// The rest is drawn afresh, from the fitted kernel. With 1 this is [`field`](Self::field), and with
    /// 0 the readings tell only the trend and the kernel. Plan on it to see what a network's stations are
    /// worth keeping for. If the readings have [times](crate::MarginalGp::times), give the places a time
    /// to come instead.
    ///
    /// Any [proportional effect](crate::MarginalGp::fit) goes by the later period's means.
    pub fn later_field(&self, places: &Places, persistence: f64) -> Result<GpField, Error> {
        check::PROBABILITY.one("persistence", persistence)?;
        let targets = Arc::new(self.targets(places)?);
        let mut members: Vec<Arc<dyn Joint>> = Vec::new();
        for (member, now) in self.members.iter().zip(self.joints(&targets)?) {
            let kernel = self.problem.kernel(&member.parameters);
            let coefficients = member.conditioned.coefficients();
            let trend = product(targets.design.as_ref(), column(&coefficients));

            let mut marginals = now.marginals().clone();
            let kept = persistence * persistence;
            for (place, fresh) in kernel.variances(&targets.points).into_iter().enumerate() {
                let mean = &mut marginals.means[place];
                *mean = trend[(place, 0)] + persistence * (*mean - trend[(place, 0)]);
                let variance = &mut marginals.latent_variances[place];
                *variance = kept * *variance + (1.0 - kept) * fresh;
            }
            members.push(Arc::new(Later {
                now,
                kept,
                kernel,
                targets: targets.clone(),
                marginals,
            }));
        }
        Ok(self.field_of(members, places))
    }
}

struct Later {
    now: Arc<dyn Joint>,
    /// The share of a covariance that is today's.
    kept: f64,
    kernel: Evaluator,
    targets: Arc<Targets>,
    marginals: Prediction,
}

impl Joint for Later {
    fn marginals(&self) -> &Prediction {
        &self.marginals
    }

    fn covariances(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.now.covariances(rows, columns, out);
        let points = self.targets.points.select(columns);
        let mut pairs = self.kernel.pairs();
        let mut fresh = vec![0.0; columns.len()];
        for (out, &row) in out.chunks_exact_mut(columns.len()).zip(rows) {
            pairs.set_fan(&self.targets.points, row, &points, 0..columns.len());
            self.kernel.covariances(&mut pairs, &mut fresh);
            for (covariance, fresh) in out.iter_mut().zip(&fresh) {
                *covariance = self.kept * *covariance + (1.0 - self.kept) * fresh;
            }
        }
    }
}
