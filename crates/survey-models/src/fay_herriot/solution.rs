//! What each method finds, on the model's scale.

use wherenext_numerics::slice::add_scaled;
use wherenext_traits::Estimate;

use super::classic::{Classic, Normals};
use super::effects::{Effects, Node, Variation, about_regression};
use super::integrated::{integrate, most_probable};
use super::spatial::Estimator;
use super::{Coefficient, VarianceMethod};
use crate::Error;
use crate::basis::{Basis, Regression};
use crate::beliefs::{Beliefs, Component, Moments};
use crate::survey::Observation;

/// What a method finds, on the model's scale.
#[derive(Debug, Clone)]
pub(super) struct Solution {
    /// The readings, or stand-ins for counts.
    pub normals: Normals,
    pub variation: Variation,
    pub regression: Vec<f64>,
    /// Each area's distribution without its own survey.
    pub synthetic: Vec<Moments>,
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

impl Solution {
    /// The solution, and each area's distribution under it.
    pub fn new(
        basis: &Basis,
        effects: &Effects,
        observations: &[Option<Observation>],
        method: VarianceMethod,
    ) -> Result<(Self, Vec<Component>), Error> {
        if method == VarianceMethod::Integrated {
            let nodes = integrate(basis, effects, observations)?;
            return Ok((
                Self::averaged(basis, &nodes),
                nodes.iter().map(Node::component).collect(),
            ));
        }
        let normals = match Observation::merged(observations) {
            Some(_) => most_probable(&integrate(basis, effects, observations)?)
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
        if let Effects::Spatial(sar) = effects {
            let estimator = Estimator {
                sar,
                basis,
                normals: &normals,
                method,
            };
            if let Some(variation) = estimator.solve(trial.variance) {
                return Self::spatial(&estimator, variation);
            }
        }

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
            variation: Variation::independent(trial.variance),
            synthetic: about_regression(&trial.regression, trial.variance),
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

    /// The spatial EBLUP at the estimated `variation`.
    fn spatial(
        estimator: &Estimator<'_>,
        variation: Variation,
    ) -> Result<(Self, Vec<Component>), Error> {
        let node = Node {
            weight: 1.0,
            ..estimator.at(variation)?.into_node()
        };
        let component = Component {
            variances: estimator.mean_squared_errors(&node)?,
            ..node.component()
        };
        let areas = 0..component.means.len();
        let conditional_variances = areas.map(|area| node.conditional(area).variance).collect();
        let solution = Self {
            conditional_variances: Some(conditional_variances),
            ..Self::averaged(estimator.basis, &[node])
        };
        Ok((solution, vec![component]))
    }

    fn averaged(basis: &Basis, nodes: &[Node]) -> Self {
        let areas = basis.columns.nrows();
        let mut regression = vec![0.0; areas];
        let mut survey_weights = vec![0.0; areas];
        let mut synthetic = vec![
            Moments {
                mean: 0.0,
                variance: 0.0
            };
            areas
        ];
        for node in nodes {
            for (total, own) in synthetic.iter_mut().zip(&node.synthetic) {
                total.mean += node.weight * own.mean;
                total.variance += node.weight * own.variance;
            }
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
        let mean = |part: fn(Variation) -> f64| {
            nodes
                .iter()
                .map(|own| own.weight * part(own.variation))
                .sum()
        };
        Self {
            normals: best.normals.clone(),
            variation: Variation {
                variance: mean(|own| own.variance),
                correlation: mean(|own| own.correlation),
            },
            synthetic,
            regression,
            survey_weights,
            coefficients: coefficients(basis, &regressions),
            log_likelihood: best.log_likelihood,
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
