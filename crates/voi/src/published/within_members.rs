//! The shortcut of [`Lookahead::within_members`](crate::survey::Lookahead::within_members).

use wherenext_numerics::slice::{self, dot};
use wherenext_numerics::{map_over, normal, quadrature, vectorized};
use wherenext_traits::{FieldEnsemble, check};

use crate::field::{Field, Pick};
use crate::loss::sharpening;
use crate::value::LANES;
use crate::{Error, Threshold};

/// Members lighter than this are left out.
const LEAST_WEIGHT: f64 = 0.01;

/// If no node flips a call and its score moves by less than this for each unit of surprise, this many
/// nodes or more give back today's loss to single precision. So that sum is not taken.
const GENTLE_SLOPE: f32 = 0.5;
const ENOUGH_NODES: usize = 7;

/// A loss in single precision, with the rule that averages it over a reading.
struct Averager {
    miss: f32,
    false_alarm: f32,
    cutoff: f32,
    cutoff_score: f32,
    /// Each node with its weight, and the furthest from 0.
    nodes: Vec<(f32, f32)>,
    reach: f32,
}

impl Averager {
    /// The expected loss of the better call at a place with this score.
    #[inline(always)]
    fn risk(&self, score: f32) -> f32 {
        let beyond = normal::rough_cdf(score);
        if beyond >= self.cutoff {
            self.false_alarm * (1.0 - beyond)
        } else {
            self.miss * beyond
        }
    }

    /// The losses expected after a reading, at places with these `scores` and `loadings` on it.
    #[inline(always)]
    fn after(&self, scores: &[f32], loadings: &[f32], today: [f32; LANES]) -> [f32; LANES] {
        let [mut intercepts, mut slopes] = [[0.0; LANES]; 2];
        map_over(
            [scores, loadings],
            [&mut intercepts, &mut slopes],
            |[score, loading], _| {
                let factor = sharpening(loading * loading);
                [score * factor, loading * factor]
            },
        );

        let mut may_change = false;
        for (intercept, slope) in intercepts.iter().zip(&slopes) {
            may_change |= (slope.abs() > GENTLE_SLOPE)
                | (slope.abs() * self.reach > (intercept - self.cutoff_score).abs());
        }
        if !may_change {
            return today;
        }

        let mut losses = [0.0; LANES];
        for &(node, weight) in &self.nodes {
            map_over(
                [&intercepts, &slopes],
                [&mut losses],
                #[inline(always)]
                |[intercept, slope], [loss]| {
                    [weight.mul_add(self.risk(slope.mul_add(node, intercept)), loss)]
                },
            );
        }
        losses
    }
}

/// The loss expected after a reading at each of `sites`, in some unit, less what no reading could change.
pub(crate) fn losses_within_members(
    belief: &dyn FieldEnsemble,
    threshold: &Threshold,
    noise: f64,
    sites: &[usize],
    nodes: usize,
) -> Result<Vec<f64>, Error> {
    let field = Field::new(belief, noise.into())?;
    let threshold = threshold.on_scale_of(belief)?;
    let rule = threshold.rule();
    let dearest = rule.miss.max(rule.false_alarm);
    let nodes = quadrature::Rule::gauss_hermite(check::count("nodes", nodes, 1..=300)?);
    let furthest = nodes
        .nodes()
        .iter()
        .fold(0.0, |most, node| node.abs().max(most));
    let averager = Averager {
        miss: (rule.miss / dearest) as f32,
        false_alarm: (rule.false_alarm / dearest) as f32,
        cutoff: rule.cutoff as f32,
        cutoff_score: normal::quantile(rule.cutoff) as f32,
        nodes: nodes
            .points()
            .map(|(node, weight)| (node as f32, weight as f32))
            .collect(),
        reach: if nodes.nodes().len() < ENOUGH_NODES {
            f32::MAX
        } else {
            furthest as f32
        },
    };

    let places = 0..field.places();
    let heaviest = places
        .clone()
        .fold(f64::MIN_POSITIVE, |most, at| threshold.weight(at).max(most));
    let weights = &field.marginals.weights;
    let least_weight = weights
        .iter()
        .copied()
        .fold(0.0, f64::max)
        .min(LEAST_WEIGHT);
    let settled = -normal::quantile(rule.negligible());

    let mut totals = vec![0.0; sites.len()];
    for member in (0..weights.len()).filter(|&member| weights[member] >= least_weight) {
        let gaussian = field.member(member);
        let score = |at: usize| threshold.score(gaussian.means[at], gaussian.variances[at]);
        let areas: Vec<usize> = places
            .clone()
            .filter(|&at| score(at).abs() < settled)
            .collect();
        let padded = |entry: &dyn Fn(usize) -> f64| {
            let mut row: Vec<f32> = areas.iter().map(|&area| entry(area) as f32).collect();
            row.resize(areas.len().next_multiple_of(LANES), 0.0);
            row
        };
        let scores = padded(&score);
        let importance = padded(&|area| threshold.weight(area) / heaviest);
        let mut today = scores.clone();
        slice::map(
            &mut today,
            #[inline(always)]
            |score| averager.risk(score),
        );

        let [mut loadings, mut losses] = [(); 2].map(|()| vec![0.0_f32; scores.len()]);
        let correlations = gaussian.correlations(sites, &areas)?;
        for (at, row) in correlations.chunks(areas.len().max(1)).enumerate() {
            let signal = gaussian.signal(Pick::at(sites[at]));
            vectorized(
                #[inline(always)]
                || {
                    for (loading, correlation) in loadings.iter_mut().zip(row) {
                        *loading = (signal * correlation) as f32;
                    }
                    let [scores, loadings, today] =
                        [&scores, &loadings, &today].map(|row| row.as_chunks::<LANES>().0);
                    for (at, losses) in losses.as_chunks_mut().0.iter_mut().enumerate() {
                        *losses = averager.after(&scores[at], &loadings[at], today[at]);
                    }
                },
            );
            totals[at] += weights[member] * f64::from(dot(&losses, &importance));
        }
    }
    Ok(totals)
}
