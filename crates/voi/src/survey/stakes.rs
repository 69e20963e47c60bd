//! The places that a reading might change the answer about, and what it is worth to them.

use wherenext_numerics::{map_over, normal, vectorized};

use super::policy::best;
use crate::{Outlook, Threshold};

/// A place this many standard deviations from the line, or below the leader, is not in doubt.
const SURE_SDS: f64 = 3.5;
/// Stands in for a standard deviation of zero, so that a quotient is huge and not NaN.
const LEAST_SD: f64 = 1e-200;

/// The leader, which has the peak's mean; then the places whose call is in doubt; then any others that
/// might overtake the leader.
pub(super) struct Stakes<'a> {
    outlook: &'a Outlook,
    threshold: &'a Threshold,
    pub places: Vec<usize>,
    /// For each doubtful place, the normal score of its chance of being beyond the line.
    scores: Vec<f64>,
    /// For each doubtful place, the least move of its mean that could change its call.
    least_moves: Vec<f64>,
    /// For each doubtful place, how many it stands for.
    multiplicities: Vec<f64>,
    /// For each place, how far its mean is behind the leader's.
    gaps: Vec<f64>,
}

pub(super) fn leader(outlook: &Outlook, threshold: &Threshold) -> usize {
    let places = 0..outlook.means.len();
    best(places, |place| threshold.side() * outlook.means[place]).unwrap_or(0)
}

pub(super) fn is_doubtful(outlook: &Outlook, place: usize) -> bool {
    let score = normal::quantile(outlook.probabilities[place]);
    outlook.sds[place] > 0.0 && score.abs() < SURE_SDS
}

/// The expected excess over `gap` of a centred normal variable with this `sd`.
#[inline(always)]
pub(super) fn expected_improvement(gap: f64, sd: f64) -> f64 {
    let sd = sd.max(LEAST_SD);
    sd * normal::density(gap / sd) - gap * normal::cdf(-gap / sd)
}

impl<'a> Stakes<'a> {
    /// Every place that is in doubt.
    pub fn all(outlook: &'a Outlook, threshold: &'a Threshold) -> Self {
        let leader = leader(outlook, threshold);
        let mut doubtful = Vec::new();
        let mut rivals = Vec::new();
        for place in 0..outlook.means.len() {
            let gap = (outlook.means[place] - outlook.means[leader]).abs();
            if is_doubtful(outlook, place) {
                doubtful.push((place, 1.0));
            } else if gap < SURE_SDS * outlook.sds[place].hypot(outlook.sds[leader]) {
                rivals.push(place);
            }
        }
        Self::new(outlook, threshold, &doubtful, &rivals)
    }

    /// These `doubtful` places, each with how many it stands for, and these `rivals` to the leader.
    pub fn new(
        outlook: &'a Outlook,
        threshold: &'a Threshold,
        doubtful: &[(usize, f64)],
        rivals: &[usize],
    ) -> Self {
        let leader = leader(outlook, threshold);
        let mut places = vec![leader];
        let mut scores = Vec::with_capacity(doubtful.len());
        let mut multiplicities = Vec::with_capacity(doubtful.len());
        for &(place, multiplicity) in doubtful {
            places.push(place);
            scores.push(normal::quantile(outlook.probabilities[place]));
            multiplicities.push(multiplicity);
        }
        let cutoff_score = normal::quantile(threshold.rule().cutoff);
        let least_move = |(&(place, _), score): (&(usize, f64), &f64)| {
            // A reading also narrows the place's distribution, which brings the cutoff nearer.
            outlook.sds[place] * (score - cutoff_score).abs()
                / (SURE_SDS + 0.5 * cutoff_score.abs())
        };
        let least_moves = doubtful.iter().zip(&scores).map(least_move).collect();
        places.extend(rivals);
        let gap = |&place: &usize| (outlook.means[place] - outlook.means[leader]).abs();
        Self {
            outlook,
            threshold,
            gaps: places.iter().map(gap).collect(),
            places,
            scores,
            least_moves,
            multiplicities,
        }
    }

    /// What a reading is expected to save on the calls, if a surprise of one standard deviation
    /// `moves` each of the places so far.
    pub fn saving(&self, moves: &[f64]) -> f64 {
        let doubtful = &self.places[1..][..self.scores.len()];
        // Most places are too far off for the reading to change their call, and need no integral.
        let mut movable = vec![0; doubtful.len()];
        let mut count = 0;
        for (at, (step, least)) in moves[1..].iter().zip(&self.least_moves).enumerate() {
            movable[count] = at;
            count += usize::from(step.abs() > *least);
        }
        movable.truncate(count);

        let share_explained =
            |&at: &usize| (moves[1 + at] / self.outlook.sds[doubtful[at]]).powi(2);
        let explained: Vec<f64> = movable.iter().map(share_explained).collect();
        let scores: Vec<f64> = movable.iter().map(|&at| self.scores[at]).collect();
        let losses = self.threshold.rule().losses_after(&scores, &explained);

        let mut saving = 0.0;
        for (at, loss) in movable.into_iter().zip(losses) {
            let place = doubtful[at];
            let risk_after = self.threshold.weight(place) * loss;
            saving += self.multiplicities[at] * (self.outlook.risks[place] - risk_after);
        }
        saving.max(0.0)
    }

    /// What that reading is expected to add to the declared peak, against the strongest single rival.
    pub fn knowledge_gradient(&self, moves: &[f64]) -> f64 {
        let of_leader = moves[0];
        let mut gains = vec![0.0; moves.len()];
        vectorized(
            #[inline(always)]
            || {
                map_over(
                    [moves, &self.gaps],
                    [&mut gains],
                    #[inline(always)]
                    move |[own, gap], _| [expected_improvement(gap, (own - of_leader).abs())],
                )
            },
        );
        gains.into_iter().fold(0.0, f64::max)
    }
}
