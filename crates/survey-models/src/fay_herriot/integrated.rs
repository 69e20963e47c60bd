//! The posterior with the variance between areas integrated out.
//!
//! At one value of that variance the rest has a closed form, once any counts have normal stand-ins.
//! The values are evenly spaced in the logarithm, where the trapezium rule converges fast.

use rayon::prelude::*;
use wherenext_numerics::slice::{dot, softmax};
use wherenext_numerics::stats::{median, standard_deviation};

use super::classic::Normals;
use crate::Error;
use crate::basis::{Basis, Regression};
use crate::beliefs::{Component, Moments};
use crate::survey::Observation;

/// The scan of the log standard deviation starts this far above its prior's scale, and takes at most this
/// many steps of 1 down.
const START: f64 = 2.5;
const MOST_STEPS: usize = 40;

/// A value whose log density is this far below the peak's is negligible.
const DEPTH: f64 = 7.0;

/// The step is halved until it is this short, and this many values count.
const LONGEST_STEP: f64 = 0.5;
const FEWEST_NODES: usize = 6;
const MOST_HALVINGS: usize = 14;

/// On the log or logit scale, the prior's scale for the areas' standard deviation.
pub(crate) const SCALE_FOR_COUNTS: f64 = 1.0;

/// With counts, each coefficient gets a weak prior, as if it had been read once with this standard
/// deviation. A category without a case would otherwise run off to minus infinity.
const COEFFICIENT_SD: f64 = 2.5;

/// Stand-ins have settled once no mean moves by this share of its standard deviation.
const SETTLED: f64 = 0.01;
const MOST_SWEEPS: usize = 50;

/// The posterior at one value of the variance between areas.
pub(super) struct Node {
    pub weight: f64,
    pub variance: f64,
    /// The readings, or their stand-ins.
    pub normals: Normals,
    pub regression: Regression,
    /// The variance of the regression in each area.
    pub of_regression: Vec<f64>,
    /// The log of the data's probability at this variance, with the coefficients integrated out.
    pub log_evidence: f64,
}

impl Node {
    /// The weight on an area's own survey.
    pub fn survey_weight(&self, area: usize) -> f64 {
        self.variance / (self.variance + self.normals.variances[area])
    }

    fn posterior(&self, area: usize) -> Moments {
        let own = self.survey_weight(area);
        let rest = 1.0 - own;
        Moments {
            mean: own * self.normals.values[area] + rest * self.regression.fitted[area],
            variance: rest * (self.variance + rest * self.of_regression[area]),
        }
    }

    /// What all the other areas say about one.
    fn without(&self, area: usize) -> Moments {
        let leverage = self.of_regression[area] / (self.variance + self.normals.variances[area]);
        let rest = (1.0 - leverage).max(1e-12);
        Moments {
            mean: (self.regression.fitted[area] - leverage * self.normals.values[area]) / rest,
            variance: self.variance + self.of_regression[area] / rest,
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

struct Integrator<'a> {
    basis: &'a Basis,
    observations: &'a [Option<Observation>],
    has_counts: bool,
    /// The coefficients' prior, as a reading of the regression in each area: one value, and their precisions.
    prior_value: f64,
    prior_precisions: Vec<f64>,
    prior_scale: f64,
}

/// The nodes that count, in increasing order of the variance.
pub(super) fn integrate(
    basis: &Basis,
    observations: &[Option<Observation>],
) -> Result<Vec<Node>, Error> {
    let integrator = Integrator::new(basis, observations);
    let top = integrator.prior_scale.ln() + START;
    let mut nodes: Vec<Node> = Vec::new();
    for step in 0..MOST_STEPS {
        let start = nodes
            .first()
            .map_or_else(|| Normals::like(observations), |own| own.normals.clone());
        nodes.insert(
            0,
            integrator.node((2.0 * (top - step as f64)).exp(), start)?,
        );
        let peak = nodes.iter().map(|own| own.weight).fold(f64::MIN, f64::max);
        if nodes[0].weight < peak - DEPTH {
            break;
        }
    }

    let mut step = 1.0;
    for _ in 0..MOST_HALVINGS {
        let counted = keep_what_counts(&mut nodes);
        if step <= LONGEST_STEP && counted >= FEWEST_NODES {
            break;
        }
        let between = |pair: &[Node]| {
            integrator.node(
                pair[0].variance.sqrt() * pair[1].variance.sqrt(),
                pair[0].normals.clone(),
            )
        };
        let middles = nodes
            .windows(2)
            .map(between)
            .collect::<Result<Vec<_>, _>>()?;
        nodes.extend(middles);
        nodes.sort_by(|one, other| one.variance.total_cmp(&other.variance));
        step *= 0.5;
    }

    let mut weights: Vec<f64> = nodes.iter().map(|own| own.weight).collect();
    if !softmax(&mut weights).is_finite() {
        return Err(Error::Model(
            "the variance between areas has no finite estimate".into(),
        ));
    }
    for (node, weight) in nodes.iter_mut().zip(weights) {
        node.weight = weight;
    }
    Ok(nodes)
}

/// Drops the negligible nodes at either end but one, and returns the number between those.
fn keep_what_counts(nodes: &mut Vec<Node>) -> usize {
    let peak = nodes.iter().map(|own| own.weight).fold(f64::MIN, f64::max);
    let counts = |node: &Node| node.weight >= peak - DEPTH;
    let first = nodes.iter().position(counts).unwrap_or(0);
    let last = nodes.iter().rposition(counts).unwrap_or(0);
    nodes.truncate(last + 2);
    nodes.drain(..first.saturating_sub(1));
    last + 1 - first
}

impl<'a> Integrator<'a> {
    fn new(basis: &'a Basis, observations: &'a [Option<Observation>]) -> Self {
        let is_count = |own: &Observation| !matches!(own, Observation::Normal { .. });
        let has_counts = observations.iter().flatten().any(is_count);
        let rough = observations.iter().flatten().map(|own| own.rough());
        let (values, errors): (Vec<f64>, Vec<f64>) =
            rough.map(|own| (own.mean, own.variance.sqrt())).unzip();

        // An area's leverage is its share of the say in the coefficients.
        let precision = |(area, own): (usize, &Option<Observation>)| match own {
            Some(_) if has_counts => {
                basis.columns.row(area).squared_norm_l2() / COEFFICIENT_SD.powi(2)
            }
            _ => 0.0,
        };
        Self {
            basis,
            observations,
            has_counts,
            prior_value: Observation::merged(observations).map_or(0.0, |all| all.rough().mean),
            prior_precisions: observations.iter().enumerate().map(precision).collect(),
            prior_scale: match has_counts {
                true => SCALE_FOR_COUNTS,
                false => standard_deviation(&values).max(median(&errors)).max(1e-50),
            },
        }
    }

    /// The node at one `variance`, with the log of its density for a weight.
    fn node(&self, variance: f64, start: Normals) -> Result<Node, Error> {
        let mut node = self.regress(variance, start)?;
        for _ in 0..if self.has_counts { MOST_SWEEPS } else { 0 } {
            let revise = |(area, own): (usize, &Option<Observation>)| {
                own.map(|count| count.stand_in(node.without(area)))
            };
            let each = self.observations.par_iter().enumerate().with_min_len(512);
            let revised: Vec<Option<(Moments, f64)>> = each.map(revise).collect();

            let mut next = self.regress(
                variance,
                Normals::of(revised.iter().map(|own| Some((*own)?.0))),
            )?;
            next.log_evidence += revised.iter().flatten().map(|own| own.1).sum::<f64>();
            let has_settled = (0..revised.len()).all(|area| {
                let after = next.posterior(area);
                (after.mean - node.posterior(area).mean).powi(2)
                    <= SETTLED * SETTLED * after.variance
            });
            node = next;
            if has_settled {
                break;
            }
        }
        let log_prior = 0.5 * variance.ln() - 0.5 * variance / self.prior_scale.powi(2);
        node.weight = node.log_evidence + log_prior;
        Ok(node)
    }

    fn regress(&self, variance: f64, normals: Normals) -> Result<Node, Error> {
        let own_weights = normals.weights(variance);
        let mut weights = own_weights.clone();
        let mut values = normals.values.clone();
        for (area, &prior) in self
            .prior_precisions
            .iter()
            .enumerate()
            .filter(|own| *own.1 > 0.0)
        {
            weights[area] += prior;
            values[area] += (self.prior_value - values[area]) * prior / weights[area];
        }
        let regression = self.basis.regress(&values, &weights)?;

        let fitted = regression.fitted.iter();
        let from_prior: Vec<f64> = fitted.map(|own| (own - self.prior_value).powi(2)).collect();
        let restriction =
            regression.precision.log_determinant() + dot(&from_prior, &self.prior_precisions);
        Ok(Node {
            weight: 0.0,
            variance,
            log_evidence: normals.log_likelihood(&own_weights, &regression.fitted)
                - 0.5 * restriction,
            of_regression: regression.variances(&self.basis.columns),
            normals,
            regression,
        })
    }
}
