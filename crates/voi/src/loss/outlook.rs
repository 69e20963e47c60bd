use serde::{Deserialize, Serialize};
use wherenext_numerics::slice::{add_scaled, normal_cdf, sum};
use wherenext_traits::FieldEnsemble;

use crate::field::Marginals;
use crate::{Error, Noise, Threshold};

/// What is known now, place by place, before any new reading.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outlook {
    /// The field's mean, on its latent scale.
    pub means: Vec<f64>,
    /// Its standard deviation, within and between members.
    pub sds: Vec<f64>,
    /// The probability of being beyond the line, mixed over members.
    pub probabilities: Vec<f64>,
    /// Whether the place is flagged.
    pub flagged: Vec<bool>,
    /// The weighted expected loss of that call.
    pub risks: Vec<f64>,
}

impl Outlook {
    /// The outlook for the field itself. Pass its [`RealValues`](crate::RealValues) to count a nugget.
    pub fn of(field: &dyn FieldEnsemble, threshold: &Threshold) -> Result<Self, Error> {
        Self::with_scatter(field, threshold, 0.0)
    }

    /// The outlook if the truth at each place is the field plus independent scatter of this variance.
    pub fn with_scatter(
        field: &dyn FieldEnsemble,
        threshold: &Threshold,
        scatter: impl Into<Noise>,
    ) -> Result<Self, Error> {
        let threshold = threshold.on_scale_of(field)?;
        Self::new(&Marginals::of(field)?, &threshold, &scatter.into())
    }

    pub(crate) fn new(
        marginals: &Marginals,
        threshold: &Threshold,
        scatter: &Noise,
    ) -> Result<Self, Error> {
        threshold.check(marginals.places())?;
        scatter.check(marginals.members(), marginals.places())?;

        let mut probabilities = vec![0.0; marginals.places()];
        let mut variances = marginals.pooled_variances.clone();
        let mut chances = vec![0.0; marginals.places()];
        for (member, &weight) in marginals.weights.iter().enumerate() {
            let means = &marginals.means[member];
            for (place, variance) in marginals.variances[member].iter().enumerate() {
                let scatter = scatter.at(member, place);
                chances[place] = threshold.score(means[place], variance + scatter);
                variances[place] += weight * scatter;
            }
            normal_cdf(&mut chances);
            add_scaled(&mut probabilities, weight, &chances);
        }
        for probability in &mut probabilities {
            *probability = probability.min(1.0);
        }

        let rule = threshold.rule();
        Ok(Self {
            means: marginals.pooled_means.clone(),
            sds: variances.into_iter().map(f64::sqrt).collect(),
            flagged: probabilities.iter().map(|&p| rule.flags(p)).collect(),
            risks: threshold.risks(&probabilities)?,
            probabilities,
        })
    }

    /// The expected loss over all places. Under a Bayes rule this is the value of perfect
    /// information, which no set of readings can exceed.
    pub fn total_risk(&self) -> f64 {
        sum(&self.risks)
    }

    /// The places whose probability is further than `margin` from both 0 and 1.
    pub fn undecided(&self, margin: f64) -> Vec<usize> {
        let is_undecided = |probability: f64| probability > margin && probability < 1.0 - margin;
        (0..self.probabilities.len())
            .filter(|&place| is_undecided(self.probabilities[place]))
            .collect()
    }
}
