//! From draws of the model's value for an area to draws of the mean of its actual units.

use rand::RngExt;
use wherenext_numerics::stream::{standard_normal, stream, subseed};

use super::law::Law;
use super::specification::Specification;
use crate::Variances;
use crate::survey::Unit;

/// Draws on the natural scale.
pub(super) struct Actual {
    pub values: Vec<f64>,
    /// If they count cases: the same, with each count spread over half a case to either side.
    pub continuous: Option<Vec<f64>>,
}

impl Specification {
    /// An area's mean at the time of a survey, given draws of its `truths` on the model's scale.
    pub fn actual(&self, survey: usize, area: usize, truths: &[f64]) -> Actual {
        let scale = self.model.scale;
        let sampling = &self.surveys[survey].sampling;
        let is_share = matches!(sampling.units.as_deref(), Some([Unit::DesignEffect(_), ..]));
        let is_bounded = is_share && self.model.variances == Variances::Pooled;
        let natural = |&truth: &f64| match is_bounded {
            true => scale.back(truth).clamp(0.0, 1.0),
            false => scale.back(truth),
        };
        let Some(unsampled) = sampling.unsampled.as_ref().map(|all| all[area]) else {
            return Actual {
                values: truths.iter().map(natural).collect(),
                continuous: None,
            };
        };

        let rng = &mut stream(subseed(survey as u64, "unsampled units"), area);
        let count = unsampled.count.max(1.0);
        if let Unit::Variance(variance) = unsampled.unit {
            let sd = (variance / count).sqrt();
            let value =
                |truth: &f64| unsampled.whole(scale.back(truth + sd * standard_normal(rng)));
            return Actual {
                values: truths.iter().map(value).collect(),
                continuous: None,
            };
        }

        let mut values = Vec::with_capacity(truths.len());
        let mut continuous = Vec::with_capacity(truths.len());
        for truth in truths {
            let share = Law::Binomial.draw_rate(natural(truth).clamp(0.0, 1.0), count, rng);
            let spread_out = share + (rng.random::<f64>() - 0.5) / count;
            values.push(unsampled.whole(share));
            continuous.push(unsampled.whole(spread_out.clamp(0.0, 1.0)));
        }
        Actual {
            values,
            continuous: Some(continuous),
        }
    }
}
