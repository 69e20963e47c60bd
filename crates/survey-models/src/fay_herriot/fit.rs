use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_numerics::slice::add_scaled;
use wherenext_traits::Estimate;

use super::VarianceMethod;
use super::classic::{Classic, Normals};
use super::integrated::{Node, integrate};
use crate::basis::{Basis, Regression};
use crate::beliefs::{Beliefs, Component, Moments};
use crate::survey::{Observation, Sampling};
use crate::{Error, Scale};

/// One area's result, on the natural scale.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct AreaEstimate {
    /// The best predictor of its true value: the mean given the data. On a curved scale that is not the
    /// mean of that scale taken back.
    pub estimate: f64,
    /// Its mean squared error.
    pub mse: f64,
    /// The weight on the area's own survey, from 0 to 1. The rest is on the regression.
    pub survey_weight: f64,
    /// What the area would get without a survey.
    pub synthetic: f64,
    /// The predictor of the model's value, on the model's scale. It takes no account of a finite population.
    pub scaled_estimate: f64,
    /// Its mean squared error there.
    pub scaled_mse: f64,
}

/// A regression coefficient, on the model's scale.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Coefficient {
    /// `intercept`, or the covariate's name.
    pub name: String,
    /// Its value and standard error.
    pub estimate: Estimate,
}

/// A fitted [`FayHerriot`](crate::FayHerriot) model.
#[derive(Debug, Clone)]
pub struct FayHerriotFit {
    pub(super) basis: Basis,
    pub(super) method: VarianceMethod,
    pub(super) solution: Solution,
    pub(crate) beliefs: Beliefs,
    areas: Vec<AreaEstimate>,
}

/// What a method finds, on the model's scale.
#[derive(Debug, Clone)]
pub(super) struct Solution {
    /// The readings, or stand-ins for counts.
    pub normals: Normals,
    pub area_variance: f64,
    pub regression: Vec<f64>,
    pub survey_weights: Vec<f64>,
    pub coefficients: Vec<Coefficient>,
    pub log_likelihood: f64,
    /// For a method that takes its estimates as known: each area's variance if they were.
    pub conditional_variances: Option<Vec<f64>>,
}

/// The coefficients of a mixture of regressions.
fn coefficients(basis: &Basis, regressions: &[(f64, &Regression)]) -> Vec<Coefficient> {
    let moments = |&(weight, regression): &(f64, &Regression)| {
        (
            weight,
            basis.coefficients(regression),
            regression.variances(&basis.to_coefficients),
        )
    };
    let each: Vec<_> = regressions.iter().map(moments).collect();
    let coefficient = |(at, name): (usize, &String)| {
        let parts = each.iter().map(|own| {
            (
                own.0,
                Moments {
                    mean: own.1[at],
                    variance: own.2[at],
                },
            )
        });
        let Moments { mean, variance } = Moments::of_mixture(parts);
        Coefficient {
            name: name.clone(),
            estimate: Estimate {
                value: mean,
                standard_error: variance.sqrt(),
            },
        }
    };
    basis.names.iter().enumerate().map(coefficient).collect()
}

fn most_probable(nodes: &[Node]) -> &Node {
    let heavier = |best: usize, at: usize| {
        if nodes[at].weight > nodes[best].weight {
            at
        } else {
            best
        }
    };
    &nodes[(0..nodes.len()).fold(0, heavier)]
}

impl Solution {
    /// The solution, and each area's distribution under it.
    pub fn new(
        basis: &Basis,
        observations: &[Option<Observation>],
        method: VarianceMethod,
    ) -> Result<(Self, Vec<Component>), Error> {
        if method == VarianceMethod::Integrated {
            let nodes = integrate(basis, observations)?;
            return Ok((
                Self::integrated(basis, &nodes),
                nodes.iter().map(Node::component).collect(),
            ));
        }
        let normals = match Observation::merged(observations) {
            Some(_) => most_probable(&integrate(basis, observations)?)
                .normals
                .clone(),
            None => Normals::like(observations),
        };
        let classic = Classic {
            basis,
            normals: &normals,
            method,
        };
        let trial = classic.solve()?;

        let areas = 0..observations.len();
        let conditional = areas.clone().map(|area| classic.conditional(&trial, area));
        let (means, conditional_variances) =
            conditional.map(|own| (own.mean, own.variance)).unzip();
        let component = Component {
            weight: 1.0,
            means,
            variances: classic.mean_squared_errors(&trial),
        };
        let solution = Self {
            area_variance: trial.variance,
            survey_weights: areas
                .map(|area| classic.survey_weight(&trial, area))
                .collect(),
            coefficients: coefficients(basis, &[(1.0, &trial.regression)]),
            log_likelihood: normals.log_likelihood(&trial.weights, &trial.regression.fitted),
            conditional_variances: Some(conditional_variances),
            regression: trial.regression.fitted,
            normals,
        };
        Ok((solution, vec![component]))
    }

    fn integrated(basis: &Basis, nodes: &[Node]) -> Self {
        let areas = basis.columns.nrows();
        let mut regression = vec![0.0; areas];
        let mut survey_weights = vec![0.0; areas];
        for node in nodes {
            add_scaled(&mut regression, node.weight, &node.regression.fitted);
            for (area, total) in survey_weights.iter_mut().enumerate() {
                *total = (*total + node.weight * node.survey_weight(area)).min(1.0);
            }
        }

        let regressions: Vec<_> = nodes
            .iter()
            .map(|own| (own.weight, &own.regression))
            .collect();
        let best = most_probable(nodes);
        let weights = best.normals.weights(best.variance);
        Self {
            normals: best.normals.clone(),
            area_variance: nodes.iter().map(|own| own.weight * own.variance).sum(),
            regression,
            survey_weights,
            coefficients: coefficients(basis, &regressions),
            log_likelihood: best
                .normals
                .log_likelihood(&weights, &best.regression.fitted),
            conditional_variances: None,
        }
    }

    /// The predictor of the model's value on the natural scale, with its mean squared error.
    pub fn predict(&self, beliefs: &Beliefs, area: usize) -> Moments {
        let natural = beliefs.natural(area);
        let Some(variances) = &self.conditional_variances else {
            return natural;
        };
        let conditional = Moments {
            variance: variances[area],
            ..beliefs.scaled(area)
        };
        let mean = conditional.back_from(beliefs.scale).mean;
        Moments {
            mean,
            variance: natural.squared_error(mean),
        }
    }
}

impl FayHerriotFit {
    pub(super) fn new(
        basis: Basis,
        sampling: Sampling,
        scale: Scale,
        method: VarianceMethod,
    ) -> Result<Self, Error> {
        let (solution, components) = Solution::new(&basis, &sampling.observations, method)?;
        let beliefs = Beliefs {
            scale,
            sampling,
            components,
        };
        let estimate = |area: usize| {
            let scaled = beliefs.scaled(area);
            let actual = beliefs.actual(area, solution.predict(&beliefs, area));
            let unsurveyed = Moments {
                mean: solution.regression[area],
                variance: solution.area_variance,
            };
            let [least, greatest] = beliefs.range();
            AreaEstimate {
                estimate: actual.mean,
                mse: actual.variance,
                survey_weight: solution.survey_weights[area],
                synthetic: unsurveyed.back_from(scale).mean.clamp(least, greatest),
                scaled_estimate: scaled.mean,
                scaled_mse: scaled.variance,
            }
        };
        let areas: Vec<AreaEstimate> = (0..beliefs.areas()).into_par_iter().map(estimate).collect();
        if let Some(area) = areas
            .iter()
            .position(|own| !(own.estimate + own.mse).is_finite())
        {
            return Err(Error::Area {
                area,
                problem: "its estimate overflows".into(),
            });
        }
        Ok(Self {
            basis,
            method,
            solution,
            beliefs,
            areas,
        })
    }

    /// The scale that the model worked on. For proportions that is the [logit](crate::Variances::Pooled).
    pub fn scale(&self) -> Scale {
        self.beliefs.scale
    }

    /// Each area's result, surveyed or not.
    pub fn areas(&self) -> &[AreaEstimate] {
        &self.areas
    }

    /// Each area's central interval that holds this `probability`, such as 0.9.
    pub fn intervals(&self, probability: f64) -> Result<Vec<[f64; 2]>, Error> {
        self.beliefs.intervals(probability)
    }

    /// Each area's chance of being above `line`, which is on the natural scale.
    #[doc(alias = "exceedance")]
    pub fn probabilities_above(&self, line: f64) -> Result<Vec<f64>, Error> {
        self.beliefs.probabilities_above(line)
    }

    /// The variance between areas about the regression, on the model's scale: its estimate, or its
    /// posterior mean.
    pub fn area_variance(&self) -> f64 {
        self.solution.area_variance
    }

    /// Whether that variance was estimated as 0, so that the surveys get no weight of their own. The
    /// default method never does that.
    pub fn is_at_boundary(&self) -> bool {
        self.area_variance() == 0.0
    }

    /// Any intercept, and then the covariates' coefficients.
    pub fn coefficients(&self) -> &[Coefficient] {
        &self.solution.coefficients
    }

    /// The log likelihood at the most probable parameters, on the model's scale. For counts it is that of
    /// their normal stand-ins, and cannot be compared between models.
    pub fn log_likelihood(&self) -> f64 {
        self.solution.log_likelihood
    }
}
