//! The expected losses of several actions at Gaussian places.

use wherenext_numerics::{map_over, normal, vectorized};

use super::action::{Action, shared_breaks};

/// An edge this many standard deviations off has no probability beyond it.
const FURTHEST: f64 = 60.0;

/// Several actions on their shared breaks, between which every loss is a straight line.
#[derive(Debug, Clone)]
pub(super) struct Menu {
    /// Each band's upper edge. The last is infinite.
    edges: Vec<f64>,
    /// For each action, its piece in each band.
    pieces: Vec<Vec<[f64; 2]>>,
}

impl Menu {
    pub fn of(actions: &[Action]) -> Self {
        let breaks = shared_breaks(actions);
        let pieces = |action: &Action| {
            let starts = [f64::NEG_INFINITY].iter().chain(&breaks);
            starts.map(|&start| action.piece_above(start)).collect()
        };
        Self {
            pieces: actions.iter().map(pieces).collect(),
            edges: [&breaks[..], &[f64::INFINITY]].concat(),
        }
    }

    pub fn actions(&self) -> usize {
        self.pieces.len()
    }

    pub fn bands(&self) -> usize {
        self.edges.len()
    }

    /// Each action's expected loss, a row for each, at Gaussians with these moments.
    pub fn expected_losses(&self, means: &[f64], sds: &[f64]) -> Vec<f64> {
        let count = means.len();
        let mut losses = vec![0.0; self.actions() * count];
        let mut tails = vec![-0.0_f64; count];
        let [mut densities, mut chances, mut moments] = [(); 3].map(|()| vec![0.0; count]);
        vectorized(
            #[inline(always)]
            || {
                for (band, &edge) in self.edges.iter().enumerate() {
                    map_over(
                        [means, sds],
                        [&mut tails, &mut densities, &mut chances, &mut moments],
                        #[inline(always)]
                        move |gaussian, [tail, density, ..]| up_to(edge, gaussian, [tail, density]),
                    );
                    for (row, pieces) in losses.chunks_mut(count.max(1)).zip(&self.pieces) {
                        let [intercept, slope] = pieces[band];
                        map_over(
                            [&chances, &moments],
                            [row],
                            move |[chance, moment], [loss]| {
                                [loss + intercept * chance + slope * moment]
                            },
                        );
                    }
                }
            },
        );
        losses
    }
}

/// The tail and density at a band's upper `edge`, given those at its lower one, and then the band's
/// probability and first moment.
///
/// A tail is the smaller of the two, and negative if that is the one below. Small tails are never
/// taken from 1 and back, or a huge loss in a remote band would swamp the rest.
#[inline(always)]
fn up_to(edge: f64, [mean, sd]: [f64; 2], [lower_tail, lower_density]: [f64; 2]) -> [f64; 4] {
    let score = ((edge - mean + 1e-190) / sd.max(1e-200)).clamp(-FURTHEST, FURTHEST);
    let tail = normal::cdf(-score.abs()).copysign(score);
    let density = normal::density(score);

    let holds_mean = 0.5 * (1.0_f64.copysign(tail) - 1.0_f64.copysign(lower_tail));
    let chance = lower_tail - tail + holds_mean;
    [
        tail,
        density,
        chance,
        mean * chance + sd * (lower_density - density),
    ]
}
