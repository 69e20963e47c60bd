//! Normal stand-ins for counts, by expectation propagation
//! ([Minka 2001](https://arxiv.org/abs/1301.2294)).
//!
//! A stand-in is the normal reading that moves what the other areas say to the same mean and variance
//! as the count itself does.

use std::sync::LazyLock;

use wherenext_numerics::elementary::{exp, logistic, softplus};
use wherenext_numerics::quadrature::Rule;
use wherenext_numerics::slice::{dot, map, softmax};

use crate::beliefs::Moments;
use crate::survey::Observation;

const NODES: usize = 16;
static LOG_WEIGHTS_AND_NODES: LazyLock<[[f64; NODES]; 2]> = LazyLock::new(|| {
    let rule = Rule::gauss_hermite(NODES);
    let nodes: [f64; NODES] = std::array::from_fn(|at| rule.nodes()[at]);
    // With the rule's own normal density taken out.
    [
        std::array::from_fn(|at| rule.weights()[at].ln() + 0.5 * nodes[at] * nodes[at]),
        nodes,
    ]
});

/// Newton's method takes at most this many steps, of at most this length, and ends within this share of
/// a standard deviation.
const MOST_STEPS: usize = 60;
const LONGEST_STEP: f64 = 2.0;
const TOLERANCE: f64 = 0.01;

/// A count that tells next to nothing still gets this share of the precision that the others give.
const LEAST_PRECISION: f64 = 1e-7;

impl Observation {
    /// A normal reading like it, from its own figures alone. Half a case is added, to keep it finite.
    pub(crate) fn rough(self) -> Moments {
        let (mean, variance) = match self {
            Self::Normal { value, variance } => (value, variance),
            Self::Binomial { share, size } => {
                let [cases, others] = [share * size + 0.5, (1.0 - share) * size + 0.5];
                ((cases / others).ln(), 1.0 / cases + 1.0 / others)
            }
            Self::Poisson { count, exposure } => {
                (((count + 0.5) / exposure).ln(), 1.0 / (count + 0.5))
            }
        };
        Moments { mean, variance }
    }

    /// The log likelihood at a `value`, but for a constant.
    #[inline(always)]
    fn log_likelihood(self, value: f64) -> f64 {
        match self {
            Self::Normal {
                value: read,
                variance,
            } => -0.5 * (value - read).powi(2) / variance,
            Self::Binomial { share, size } => size * (share * value - softplus(value)),
            Self::Poisson { count, exposure } => count * value - exposure * exp(value),
        }
    }

    /// Its gradient, and its curvature downwards.
    fn derivatives(self, value: f64) -> [f64; 2] {
        match self {
            Self::Normal {
                value: read,
                variance,
            } => [(read - value) / variance, 1.0 / variance],
            Self::Binomial { share, size } => {
                let rate = logistic(value);
                [size * (share - rate), size * rate * (1.0 - rate)]
            }
            Self::Poisson { count, exposure } => {
                let expected = exposure * exp(value.min(200.0));
                [count - expected, expected]
            }
        }
    }

    /// The peak of the likelihood times a normal `prior`, and the variance that its curvature gives.
    fn peak(self, prior: Moments) -> Moments {
        let rough = self.rough();
        let gain = prior.variance / (prior.variance + rough.variance);
        let mut peak = Moments {
            mean: prior.mean + gain * (rough.mean - prior.mean),
            ..prior
        };
        for _ in 0..MOST_STEPS {
            let [gradient, curvature] = self.derivatives(peak.mean);
            peak.variance = 1.0 / (curvature + 1.0 / prior.variance);
            let step = (gradient - (peak.mean - prior.mean) / prior.variance) * peak.variance;
            peak.mean += step.clamp(-LONGEST_STEP, LONGEST_STEP);
            if step * step < TOLERANCE * TOLERANCE * peak.variance {
                break;
            }
        }
        peak
    }

    /// Its stand-in, where the `others` give this distribution of the area's value. With it comes the
    /// log of its own probability over the stand-in's density, but for a constant.
    pub(super) fn stand_in(self, others: Moments) -> (Moments, f64) {
        let peak = self.peak(others);
        let [log_weights, nodes] = &*LOG_WEIGHTS_AND_NODES;
        let sd = peak.variance.sqrt();
        let mut weights = nodes.map(|node| peak.mean + sd * node);
        let inverse = others.variance.recip();
        map(
            &mut weights,
            #[inline(always)]
            move |value| self.log_likelihood(value) - 0.5 * inverse * (value - others.mean).powi(2),
        );
        for (weight, of_rule) in weights.iter_mut().zip(log_weights) {
            *weight += of_rule;
        }
        let log_probability = softmax(&mut weights) + 0.5 * (peak.variance * inverse).ln();

        let shift = dot(&weights, nodes);
        let mean = peak.mean + sd * shift;
        let variance = peak.variance * dot(&weights, &nodes.map(|node| (node - shift).powi(2)));
        let precision = (1.0 / variance - inverse).max(LEAST_PRECISION * inverse);
        let stand_in = Moments {
            mean: mean + (mean - others.mean) * inverse / precision,
            variance: 1.0 / precision,
        };

        let spread = others.variance + stand_in.variance;
        let log_density = -0.5 * (spread.ln() + (stand_in.mean - others.mean).powi(2) / spread);
        (stand_in, log_probability - log_density)
    }
}
