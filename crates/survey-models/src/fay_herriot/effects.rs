//! How areas vary about their regression.
//!
//! Whatever the effects are, the rest of the map gives each area a normal distribution, and the
//! area's own survey is blended with that. So each kind of effects has only to make a [`Node`].

use std::sync::Arc;

use wherenext_numerics::slice::dot;
use wherenext_numerics::stream::{Stream, standard_normal};

use super::classic::Normals;
use super::spatial::{Conditional, Sar};
use crate::Error;
use crate::basis::{Basis, Regression};
use crate::beliefs::{Component, Moments};

#[derive(Debug, Clone)]
pub(super) enum Effects {
    Independent,
    Spatial(Arc<Sar>),
}

/// The parameters of the area effects.
#[derive(Debug, Clone, Copy)]
pub(super) struct Variation {
    pub variance: f64,
    /// It is 0 for independent effects.
    pub correlation: f64,
}

impl Variation {
    pub fn independent(variance: f64) -> Self {
        Self {
            variance,
            correlation: 0.0,
        }
    }
}

/// The coefficients' prior, as a reading of the regression in each area: one value, and their precisions.
pub(super) struct CoefficientPrior {
    pub value: f64,
    pub precisions: Vec<f64>,
}

impl CoefficientPrior {
    pub fn flat(areas: usize) -> Self {
        Self {
            value: 0.0,
            precisions: vec![0.0; areas],
        }
    }

    /// What integrating out the coefficients adds to the log likelihood at their estimates.
    pub fn restriction(&self, regression: &Regression) -> f64 {
        let fitted = regression.fitted.iter();
        let squares: Vec<f64> = fitted.map(|own| (own - self.value).powi(2)).collect();
        -0.5 * (regression.precision.log_determinant() + dot(&squares, &self.precisions))
    }
}

/// The posterior at one value of the effects' parameters.
pub(super) struct Node {
    pub weight: f64,
    pub variation: Variation,
    /// The readings, or their stand-ins.
    pub normals: Normals,
    pub regression: Regression,
    /// Each area's distribution given the coefficients and the other areas' surveys.
    pub synthetic: Vec<Moments>,
    /// The variance of that distribution's mean, from not knowing the coefficients.
    pub of_regression: Vec<f64>,
    /// The normal readings' log likelihood at the coefficients' estimates.
    pub log_likelihood: f64,
    /// The log of the data's probability, with the coefficients integrated out.
    pub log_evidence: f64,
}

impl Node {
    /// The variance of an area's reading about its synthetic estimate.
    fn spread(&self, area: usize) -> f64 {
        self.synthetic[area].variance + self.normals.variances[area]
    }

    /// The weight on an area's own survey.
    pub fn survey_weight(&self, area: usize) -> f64 {
        self.synthetic[area].variance / self.spread(area)
    }

    /// An area's distribution if the coefficients were known.
    pub fn conditional(&self, area: usize) -> Moments {
        let own = self.survey_weight(area);
        let rest = 1.0 - own;
        Moments {
            mean: own * self.normals.values[area] + rest * self.synthetic[area].mean,
            variance: rest * self.synthetic[area].variance,
        }
    }

    pub fn posterior(&self, area: usize) -> Moments {
        let rest = 1.0 - self.survey_weight(area);
        let mut posterior = self.conditional(area);
        posterior.variance += rest * rest * self.of_regression[area];
        posterior
    }

    /// What all the other areas say about one.
    pub fn without(&self, area: usize) -> Moments {
        let leverage = self.of_regression[area] / self.spread(area);
        let rest = (1.0 - leverage).max(1e-12);
        Moments {
            mean: (self.synthetic[area].mean - leverage * self.normals.values[area]) / rest,
            variance: self.synthetic[area].variance + self.of_regression[area] / rest,
        }
    }

    pub fn component(&self) -> Component {
        let each = (0..self.of_regression.len()).map(|area| self.posterior(area));
        let (means, variances) = each.map(|own| (own.mean, own.variance)).unzip();
        Component {
            weight: self.weight,
            means,
            variances,
        }
    }
}

impl Effects {
    /// The posterior given normal readings. Its weight is left at 0.
    pub fn condition(
        &self,
        basis: &Basis,
        prior: &CoefficientPrior,
        variation: Variation,
        normals: Normals,
    ) -> Result<Node, Error> {
        match self {
            Self::Independent => independent(basis, prior, variation, normals),
            Self::Spatial(sar) => {
                Ok(Conditional::new(sar, basis, prior, variation, &normals)?.into_node())
            }
        }
    }

    /// Simulates the effects of all the `areas`.
    pub fn draw(
        &self,
        variation: Variation,
        areas: usize,
        rng: &mut Stream,
    ) -> Result<Vec<f64>, Error> {
        let standard = match self {
            Self::Independent => (0..areas).map(|_| standard_normal(rng)).collect(),
            Self::Spatial(sar) => sar.draw(variation.correlation, rng)?,
        };
        let sd = variation.variance.sqrt();
        Ok(standard.iter().map(|effect| sd * effect).collect())
    }
}

/// The synthetic distributions of independent areas: the regression, with the `variance` between areas.
pub(super) fn about_regression(regression: &Regression, variance: f64) -> Vec<Moments> {
    let fitted = regression.fitted.iter();
    fitted.map(|&mean| Moments { mean, variance }).collect()
}

fn independent(
    basis: &Basis,
    prior: &CoefficientPrior,
    variation: Variation,
    normals: Normals,
) -> Result<Node, Error> {
    let own_weights = normals.weights(variation.variance);
    let mut weights = own_weights.clone();
    let mut values = normals.values.clone();
    for (area, &precision) in prior.precisions.iter().enumerate() {
        if precision > 0.0 {
            weights[area] += precision;
            values[area] += (prior.value - values[area]) * precision / weights[area];
        }
    }
    let regression = basis.regress(&values, &weights)?;
    let log_likelihood = normals.log_likelihood(&own_weights, &regression.fitted);
    Ok(Node {
        weight: 0.0,
        variation,
        log_likelihood,
        log_evidence: log_likelihood + prior.restriction(&regression),
        synthetic: about_regression(&regression, variation.variance),
        of_regression: regression.variances(&basis.columns),
        normals,
        regression,
    })
}
