//! The posterior with the variance between areas integrated out.
//!
//! At one value of that variance the rest has a closed form, once any counts have normal stand-ins.
//! The values are evenly spaced in the logarithm, where the trapezium rule converges fast.

use rayon::prelude::*;
use wherenext_numerics::slice::softmax;
use wherenext_numerics::stats::{median, standard_deviation};

use super::classic::Normals;
use super::effects::{CoefficientPrior, Effects, Node, Variation};
use super::spatial;
use crate::Error;
use crate::basis::Basis;
use crate::beliefs::Moments;
use crate::survey::Observation;

/// The scan of the log standard deviation starts this far above its prior's scale, and takes at most this
/// many steps of 1 down.
const START: f64 = 2.5;
const MOST_STEPS: usize = 40;

/// A value whose log density is this far below the peak's is negligible.
pub(super) const DEPTH: f64 = 7.0;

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

/// The data and the priors, from which a node is made at any value of the effects' parameters.
pub(super) struct Integrator<'a> {
    pub basis: &'a Basis,
    effects: &'a Effects,
    observations: &'a [Option<Observation>],
    pub has_counts: bool,
    pub prior: CoefficientPrior,
    prior_scale: f64,
}

/// The nodes that count.
pub(super) fn integrate(
    basis: &Basis,
    effects: &Effects,
    observations: &[Option<Observation>],
) -> Result<Vec<Node>, Error> {
    let independent = over_variance(basis, observations)?;
    match effects {
        Effects::Independent => Ok(independent),
        Effects::Spatial(sar) => {
            let integrator = Integrator::new(basis, effects, observations);
            spatial::integrate(&integrator, sar, most_probable(&independent))
        }
    }
}

pub(super) fn most_probable(nodes: &[Node]) -> &Node {
    let heavier = |best: usize, at: usize| {
        if nodes[at].weight > nodes[best].weight {
            at
        } else {
            best
        }
    };
    &nodes[(0..nodes.len()).fold(0, heavier)]
}

/// The nodes of independent effects, in increasing order of the variance.
fn over_variance(basis: &Basis, observations: &[Option<Observation>]) -> Result<Vec<Node>, Error> {
    let integrator = Integrator::new(basis, &Effects::Independent, observations);
    let node_at =
        |variance, start| integrator.node(Variation::independent(variance), start, f64::MIN);
    let top = integrator.prior_scale.ln() + START;
    let mut nodes: Vec<Node> = Vec::new();
    for step in 0..MOST_STEPS {
        let start = nodes
            .first()
            .map_or_else(|| Normals::like(observations), |own| own.normals.clone());
        nodes.insert(0, node_at((2.0 * (top - step as f64)).exp(), start)?);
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
            node_at(
                pair[0].variation.variance.sqrt() * pair[1].variation.variance.sqrt(),
                pair[0].normals.clone(),
            )
        };
        let middles = nodes
            .windows(2)
            .map(between)
            .collect::<Result<Vec<_>, _>>()?;
        nodes.extend(middles);
        nodes.sort_by(|one, other| one.variation.variance.total_cmp(&other.variation.variance));
        step *= 0.5;
    }
    normalised(nodes)
}

/// Turns the nodes' log densities into weights that add up to 1.
pub(super) fn normalised(mut nodes: Vec<Node>) -> Result<Vec<Node>, Error> {
    let mut weights: Vec<f64> = nodes.iter().map(|own| own.weight).collect();
    if nodes.is_empty() || !softmax(&mut weights).is_finite() {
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
    fn new(
        basis: &'a Basis,
        effects: &'a Effects,
        observations: &'a [Option<Observation>],
    ) -> Self {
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
            effects,
            observations,
            has_counts,
            prior: CoefficientPrior {
                value: Observation::merged(observations).map_or(0.0, |all| all.rough().mean),
                precisions: observations.iter().enumerate().map(precision).collect(),
            },
            prior_scale: match has_counts {
                true => SCALE_FOR_COUNTS,
                false => standard_deviation(&values).max(median(&errors)).max(1e-50),
            },
        }
    }

    /// The least log standard deviation that is looked at.
    pub fn least_log_sd(&self) -> f64 {
        self.prior_scale.ln() + START - MOST_STEPS as f64
    }

    /// The log prior density of the log standard deviation.
    pub fn log_prior(&self, Variation { variance, .. }: Variation) -> f64 {
        0.5 * variance.ln() - 0.5 * variance / self.prior_scale.powi(2)
    }

    /// The node at one `variation`, with the log of its density for a weight. Stand-ins are left
    /// unsettled if that is below `least_weight`.
    pub fn node(
        &self,
        variation: Variation,
        start: Normals,
        least_weight: f64,
    ) -> Result<Node, Error> {
        let condition = |normals| {
            self.effects
                .condition(self.basis, &self.prior, variation, normals)
        };
        let log_prior = self.log_prior(variation);
        let mut node = condition(start)?;
        for _ in 0..if self.has_counts { MOST_SWEEPS } else { 0 } {
            let revise = |(area, own): (usize, &Option<Observation>)| {
                own.map(|count| count.stand_in(node.without(area)))
            };
            let each = self.observations.par_iter().enumerate().with_min_len(512);
            let revised: Vec<Option<(Moments, f64)>> = each.map(revise).collect();

            let mut next = condition(Normals::of(revised.iter().map(|own| Some((*own)?.0))))?;
            next.log_evidence += revised.iter().flatten().map(|own| own.1).sum::<f64>();
            let has_settled = (0..revised.len()).all(|area| {
                let after = next.posterior(area);
                (after.mean - node.posterior(area).mean).powi(2)
                    <= SETTLED * SETTLED * after.variance
            });
            node = next;
            if has_settled || node.log_evidence + log_prior < least_weight {
                break;
            }
        }
        node.weight = node.log_evidence + log_prior;
        Ok(node)
    }
}
