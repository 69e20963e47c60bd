use serde::{Deserialize, Serialize};
use wherenext_numerics::quadrature::Rule;
use wherenext_numerics::slice::{add_scaled, dot};
use wherenext_numerics::{map_over, normal, vectorized};
use wherenext_traits::{Rng, check};

use super::policy::best;
use super::{Policy, Situation};
use crate::network::LEAST_LEFT;
use crate::outlook::Marginals;
use crate::update::LANES;
use crate::{Error, Placement};

/// Stops at the nearby site where one reading is expected to cut the loss of the calls the most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lookahead {
    nodes: Option<usize>,
}

/// The shortcut leaves out members lighter than this.
const LEAST_WEIGHT: f64 = 0.01;

impl Lookahead {
    /// Values a reading as [`Placement::site_values`] does, over the whole mixture.
    pub fn exact() -> Self {
        Self::default()
    }

    /// A published shortcut. It makes the best calls within each member, as if it were known which
    /// is right, leaves out those with under 1% of the weight, and averages over a Gauss-Hermite
    /// rule with this many `nodes`.
    pub fn within_members(nodes: usize) -> Self {
        Self { nodes: Some(nodes) }
    }
}

/// The loss expected after a reading at each nearby site, less what no reading could change.
fn losses_within_members(now: &Situation<'_>, nodes: &Rule) -> Result<Vec<f64>, Error> {
    let (marginals, threshold) = (Marginals::of(now.belief)?, &now.rules.threshold);
    let (rule, noise) = (threshold.rule(), check::NON_NEGATIVE.one("noise", now.belief.noise_variance())?);
    let dearest = rule.miss.max(rule.false_alarm);
    let [miss, false_alarm, cutoff] = [rule.miss / dearest, rule.false_alarm / dearest, rule.cutoff].map(|x| x as f32);
    let heaviest = (0..marginals.places()).map(|place| threshold.weight(place)).fold(f64::MIN_POSITIVE, f64::max);
    let least_weight = marginals.weights.iter().copied().fold(0.0, f64::max).min(LEAST_WEIGHT);
    let (settled, mut totals, mut block) =
        (-normal::quantile(rule.negligible()), vec![0.0; now.nearby.len()], Vec::new());

    for (member, &weight) in marginals.weights.iter().enumerate().filter(|&(_, &weight)| weight >= least_weight) {
        let (means, variances) = (&marginals.means[member], &marginals.variances[member]);
        let score = |place: usize| threshold.score(means[place], variances[place]);
        let areas: Vec<usize> = (0..means.len()).filter(|&place| score(place).abs() < settled).collect();
        let table = |entry: &dyn Fn(usize) -> f64| {
            let mut table: Vec<f32> = areas.iter().map(|&area| entry(area) as f32).collect();
            table.resize(areas.len().next_multiple_of(LANES), 0.0);
            table
        };
        let (scores, importance) = (table(&score), table(&|area| threshold.weight(area) / heaviest));
        let inverse_sds: Vec<f64> = areas.iter().map(|&area| variances[area].sqrt().recip()).collect();
        let [mut intercepts, mut slopes, mut losses] = [(); 3].map(|()| vec![0.0_f32; scores.len()]);
        block.resize(now.nearby.len() * areas.len(), 0.0);
        now.belief.covariances(member, now.nearby, &areas, &mut block);
        let loss = |(covariances, &site): (&[f64], &usize)| {
            let scale = (variances[site] + noise).max(1e-200).sqrt().recip();
            losses.fill(0.0);
            vectorized(
                #[inline(always)]
                || {
                    for (slope, (covariance, inverse_sd)) in slopes.iter_mut().zip(covariances.iter().zip(&inverse_sds))
                    {
                        *slope = (covariance * scale * inverse_sd) as f32;
                    }
                    map_over([&scores], [&mut intercepts, &mut slopes], |[score], [_, slope]| {
                        let sharpness = slope.mul_add(-slope, 1.0).max(LEAST_LEFT).sqrt().recip();
                        [score * sharpness, slope * sharpness]
                    });
                    for (node, mass) in nodes.points() {
                        let (node, mass) = (node as f32, mass as f32);
                        map_over(
                            [&intercepts, &slopes],
                            [&mut losses],
                            #[inline(always)]
                            move |[intercept, slope], [total]| {
                                let beyond = normal::cdf(slope.mul_add(node, intercept));
                                [total
                                    + mass
                                        * if beyond >= cutoff { false_alarm * (1.0 - beyond) } else { miss * beyond }]
                            },
                        );
                    }
                },
            );
            f64::from(dot(&losses, &importance))
        };
        add_scaled(
            &mut totals,
            weight,
            &block.chunks(areas.len().max(1)).zip(now.nearby).map(loss).collect::<Vec<_>>(),
        );
    }
    Ok(check::FINITE.all("the expected losses", &totals).map(|()| totals)?)
}

impl Policy for Lookahead {
    fn goal(&self, now: &Situation<'_>, _: &mut dyn Rng) -> Result<Option<usize>, Error> {
        let values = match self.nodes {
            Some(nodes) => {
                let nodes = Rule::gauss_hermite(check::count("nodes", nodes, 1..=300)?);
                losses_within_members(now, &nodes)?.into_iter().map(|loss| -loss).collect()
            }
            None => Placement::new(now.belief, now.rules.threshold.clone(), now.belief.noise_variance())?
                .candidates(now.nearby)?
                .site_values()?,
        };
        Ok(best(0..values.len(), |at| values[at]).map(|at| now.nearby[at]))
    }
}
