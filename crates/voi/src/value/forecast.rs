//! What a reading at one site might be: a mixture of normal distributions, one for each member.

use wherenext_numerics::elementary::ln;
use wherenext_numerics::slice::{self, dot, softmax};
use wherenext_numerics::{map_over, normal, optimize, vectorized};

/// A narrow member is sampled at these steps of its own standard deviation, to either side.
const GAP_STEP: f64 = 0.5;
const GAP_STEPS: i32 = 8;

pub(crate) struct Forecast {
    pub weights: Vec<f64>,
    means: Vec<f64>,
    sds: Vec<f64>,
    /// The log of each member's weight over its standard deviation.
    log_heights: Vec<f64>,
}

impl Forecast {
    pub fn new(weights: &[f64], means: Vec<f64>, sds: Vec<f64>) -> Self {
        let mut log_heights: Vec<f64> = weights.iter().zip(&sds).map(|(w, sd)| w / sd).collect();
        slice::ln(&mut log_heights);
        Self {
            weights: weights.to_vec(),
            means,
            sds,
            log_heights,
        }
    }

    pub fn members(&self) -> usize {
        self.weights.len()
    }

    /// Writes how many standard deviations above each member's mean `value` is.
    pub fn surprises(&self, value: f64, out: &mut [f64]) {
        let surprise = move |[mean, sd]: [f64; 2], _| [((value - mean) / sd).clamp(-1e15, 1e15)];
        vectorized(
            #[inline(always)]
            || map_over([&self.means, &self.sds], [out], surprise),
        );
    }

    /// Writes each member's probability once a reading with these `surprises` is seen, and returns
    /// the log density of that reading.
    pub fn posterior(&self, surprises: &[f64], out: &mut [f64]) -> f64 {
        let log_density = |[height, surprise]: [f64; 2], _| [height - 0.5 * surprise * surprise];
        map_over([&self.log_heights, surprises], [&mut *out], log_density);
        softmax(out) - normal::LN_SQRT_TAU
    }

    /// The smallest standard deviation of any member, which sets how finely readings must be located.
    pub fn finest_scale(&self) -> f64 {
        self.sds.iter().copied().fold(f64::INFINITY, f64::min)
    }

    /// Adds to some increasing `values` wherever they step over a member that is narrower than the rest.
    pub fn fill_gaps(&self, values: &mut Vec<f64>) {
        for member in (0..self.members()).filter(|&member| self.weights[member] > 0.0) {
            let step = GAP_STEP * self.sds[member];
            for value in
                (-GAP_STEPS..=GAP_STEPS).map(|at| self.means[member] + f64::from(at) * step)
            {
                let at = values.partition_point(|&other| other < value);
                let neighbours = &values[at.saturating_sub(1)..values.len().min(at + 1)];
                if neighbours
                    .iter()
                    .all(|other| (other - value).abs() > 0.9 * step)
                {
                    values.insert(at, value);
                }
            }
        }
    }

    /// The readings that are as far into the mixture's tails as these normal `scores`.
    pub fn at_scores(&self, scores: &[f64]) -> Vec<f64> {
        let mut scratch = vec![0.0; self.members()];
        scores
            .iter()
            .map(|&score| self.at_score(score, &mut scratch))
            .collect()
    }

    fn at_score(&self, score: f64, scratch: &mut [f64]) -> f64 {
        // Every member's own quantile is known, and the mixture's lies among them.
        let own = self
            .means
            .iter()
            .zip(&self.sds)
            .map(|(mean, sd)| mean + score * sd);
        let low = own.clone().fold(f64::INFINITY, f64::min);
        let high = own.fold(f64::NEG_INFINITY, f64::max);
        let tolerance = 1e-4 * self.finest_scale();
        if high - low <= tolerance {
            return low;
        }

        // The nearer tail keeps its precision.
        let side = if score > 0.0 { -1.0 } else { 1.0 };
        let target = normal::log_cdf(side * score);
        let mut excess = |value: f64| {
            self.surprises(value, scratch);
            slice::map(
                scratch,
                #[inline(always)]
                move |surprise| normal::cdf(side * surprise),
            );
            ln(dot(scratch, &self.weights).max(f64::MIN_POSITIVE)) - target
        };
        let ends = [low, high].map(|end| (end, excess(end)));
        optimize::root(excess, ends[0], ends[1], tolerance)
    }
}
