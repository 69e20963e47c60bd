//! A search through the sets of inputs for one whose interaction shows in the residuals.
//!
//! Each input splits the draws in half in two ways: high against low, and outer against central.
//! An interaction makes the residuals' signs follow the parity of some of those splits, even if no
//! smaller set of its inputs has any effect. With one bit for each draw, a set takes a moment.

use wherenext_numerics::stats::median;

/// The upper quartile of the standard normal distribution.
const QUARTILE: f64 = 0.674_489_750_196_081_7;
/// The most sets to try: every order for up to 11 inputs, and up to the fourth order for 30.
const MOST_SETS: f64 = 500_000.0;
/// More draws than this would only show interactions that are too weak to matter.
const MOST_DRAWS: usize = 32_768;

/// One way to halve the draws by one input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Split {
    pub input: usize,
    outer: bool,
}

impl Split {
    /// High against low.
    pub fn at_median(input: usize) -> Self {
        Self {
            input,
            outer: false,
        }
    }

    /// Which half a draw is in, from its normal score.
    pub fn holds(self, score: f64) -> bool {
        if self.outer {
            score.abs() > QUARTILE
        } else {
            score > 0.0
        }
    }
}

pub(super) struct Screen {
    /// Two for each input, with a bit for each draw.
    splits: Vec<(Split, Vec<u64>)>,
    draws: usize,
    /// The number of sets of each order, from 0 to the highest that is tried.
    set_counts: Vec<f64>,
}

/// The set of one order that agrees best with the residuals.
#[derive(Clone, Default)]
struct Leader {
    splits: Vec<Split>,
    /// How far its agreements outnumber its disagreements, or the reverse.
    imbalance: usize,
}

impl Screen {
    /// Takes each input's normal scores.
    pub fn new(scores: &[Vec<f64>]) -> Self {
        let draws = scores[0].len().min(MOST_DRAWS);
        let mut splits = Vec::new();
        for (input, scores) in scores.iter().enumerate() {
            for outer in [false, true] {
                let split = Split { input, outer };
                splits.push((split, bits(scores, |score| split.holds(score))));
            }
        }

        let mut set_counts = vec![1.0];
        for order in 1..=scores.len() {
            let choices = 2.0 * (scores.len() + 1 - order) as f64 / order as f64;
            let count = set_counts[order - 1] * choices;
            if set_counts.iter().sum::<f64>() + count > MOST_SETS {
                break;
            }
            set_counts.push(count);
        }
        Self {
            splits,
            draws,
            set_counts,
        }
    }

    /// The best set of each order that does better than the best would by chance, strongest first.
    pub fn candidates(&self, residuals: &[f64]) -> Vec<Vec<Split>> {
        let middle = median(residuals);
        let signs = bits(residuals, |residual| residual > middle);
        let mut leaders = vec![Leader::default(); self.set_counts.len()];
        self.extend(&mut Vec::new(), &signs, &mut leaders);

        let mut candidates = Vec::new();
        for (leader, count) in leaders.into_iter().zip(&self.set_counts).skip(1) {
            let z_score = leader.imbalance as f64 / (self.draws as f64).sqrt();
            let margin = z_score - (2.0 * (2.0 * count).ln()).sqrt();
            if margin > 0.0 {
                candidates.push((margin, leader.splits));
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidates.into_iter().map(|(_, splits)| splits).collect()
    }

    /// Tries every way to add later inputs to `set`. `parity` is that of the set and the signs.
    fn extend(&self, set: &mut Vec<Split>, parity: &[u64], leaders: &mut [Leader]) {
        let next_input = set.last().map_or(0, |split| split.input + 1);
        let mut extended = parity.to_vec();
        for (split, bits) in &self.splits[2 * next_input..] {
            let mut odd = 0_u64;
            for ((out, parity), bits) in extended.iter_mut().zip(parity).zip(bits) {
                *out = parity ^ bits;
                odd = odd.wrapping_add(out.count_ones().into());
            }
            set.push(*split);
            let imbalance = self.draws.abs_diff(2 * odd as usize);
            if imbalance > leaders[set.len()].imbalance {
                leaders[set.len()] = Leader {
                    splits: set.clone(),
                    imbalance,
                };
            }
            if set.len() + 1 < leaders.len() {
                self.extend(set, &extended, leaders);
            }
            set.pop();
        }
    }
}

/// A bit for each of up to [`MOST_DRAWS`] values, spread evenly in case the table is sorted.
fn bits(values: &[f64], test: impl Fn(f64) -> bool) -> Vec<u64> {
    let draws = values.len().min(MOST_DRAWS);
    let mut words = vec![0; draws.div_ceil(64)];
    for at in 0..draws {
        words[at / 64] |= u64::from(test(values[at * values.len() / draws])) << (at % 64);
    }
    words
}
