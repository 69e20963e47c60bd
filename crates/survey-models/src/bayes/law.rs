//! How a survey reads an area: the kinds of likelihood, and what each expects of a true value.

use std::f64::consts::FRAC_PI_2;

use rand::RngExt;
use wherenext_numerics::elementary::{atan, exp, logistic, softplus};
use wherenext_numerics::gamma::ln_gamma;
use wherenext_numerics::stream::{Stream, standard_normal};

use crate::Scale;

/// Log rates are taken as no further from 0 than this, so that a rate's square stays finite.
const MOST_LOG_RATE: f64 = 200.0;

/// The likelihood of a survey's values. All but the two for counts have normal or Student-t errors.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Law {
    /// Values on the model's scale.
    Linear,
    /// Shares of a binomial sample, given the log odds.
    Binomial,
    /// Poisson counts over their exposure, given the log of the rate.
    Poisson,
    /// Arcsines of the roots of shares, given the log odds.
    Arcsine,
    /// The same, with a variance function that is fitted too.
    SmoothedArcsine,
    /// Roots of rates, given the log of the rate.
    Root,
}

impl Law {
    pub fn is_of_counts(self) -> bool {
        matches!(self, Self::Binomial | Self::Poisson)
    }

    pub fn has_variance_function(self) -> bool {
        self == Self::SmoothedArcsine
    }

    /// What a survey without error would read, given the truth on the model's scale, and its
    /// derivative. For counts, the derivative is also one unit's variance.
    #[inline(always)]
    pub fn expected(self, truth: f64) -> (f64, f64) {
        self.expected_from(truth, self.exponential(truth))
    }

    /// The first half of [`expected`](Self::expected). Two short loops over the halves take less time
    /// than one over both, because the processor overlaps more of their steps.
    #[inline(always)]
    pub fn exponential(self, truth: f64) -> f64 {
        match self {
            Self::Linear => truth,
            Self::Binomial => logistic(-truth.abs()),
            Self::Poisson => exp(truth.clamp(-MOST_LOG_RATE, MOST_LOG_RATE)),
            Self::Arcsine | Self::SmoothedArcsine => exp(-0.5 * truth.abs()),
            Self::Root => exp(0.5 * truth.clamp(-MOST_LOG_RATE, MOST_LOG_RATE)),
        }
    }

    /// The second half.
    #[inline(always)]
    pub fn expected_from(self, truth: f64, exponential: f64) -> (f64, f64) {
        match self {
            Self::Linear => (truth, 1.0),
            Self::Binomial => {
                let smaller = exponential;
                let rate = if truth > 0.0 { 1.0 - smaller } else { smaller };
                (rate, smaller * (1.0 - smaller))
            }
            Self::Poisson => (exponential, exponential),
            Self::Arcsine | Self::SmoothedArcsine => {
                let root_odds = exponential;
                let smaller = atan(root_odds);
                let angle = if truth > 0.0 {
                    FRAC_PI_2 - smaller
                } else {
                    smaller
                };
                (angle, 0.5 * root_odds / root_odds.mul_add(root_odds, 1.0))
            }
            Self::Root => (exponential, 0.5 * exponential),
        }
    }

    /// The truth at which a survey without error would read `value`; infinite past either end.
    pub fn truth_at(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Binomial => Scale::Logit.forward(value.clamp(0.0, 1.0)),
            Self::Poisson => value.max(0.0).ln(),
            Self::Arcsine | Self::SmoothedArcsine => 2.0 * value.clamp(0.0, FRAC_PI_2).tan().ln(),
            Self::Root => 2.0 * value.max(0.0).ln(),
        }
    }

    /// A Newton step in the truth, cut short where the exponential would make it overshoot.
    pub fn bounded_step(self, step: f64) -> f64 {
        const LONGEST_RISE: f64 = 2.0;
        match self {
            Self::Poisson | Self::Root => step.min(LONGEST_RISE),
            _ => step,
        }
    }

    /// A value on the natural scale, in a model on `scale`.
    pub fn natural(self, value: f64, scale: Scale) -> f64 {
        match self {
            Self::Linear => scale.back(value),
            Self::Binomial | Self::Poisson => value,
            Self::Arcsine | Self::SmoothedArcsine => Scale::Arcsine.back(value),
            Self::Root => value.max(0.0).powi(2),
        }
    }

    /// For counts: the log likelihood of a `rate` in a `sample`, without [`Self::log_constant`].
    #[inline(always)]
    pub fn log_kernel(self, rate: f64, sample: f64, truth: f64) -> f64 {
        match self {
            Self::Poisson => sample * (rate * truth - exp(truth)),
            _ => sample * (rate * truth - softplus(truth)),
        }
    }

    /// For counts: the part of the log likelihood that the truth has no say in.
    pub fn log_constant(self, rate: f64, sample: f64) -> f64 {
        let cases = rate * sample;
        match self {
            Self::Poisson => cases * sample.ln() - ln_gamma(cases + 1.0),
            _ => {
                ln_gamma(sample + 1.0)
                    - ln_gamma(cases + 1.0)
                    - ln_gamma((1.0 - rate) * sample + 1.0)
            }
        }
    }

    /// For counts: the rate found in a new `sample`. A binomial one is rounded to whole units.
    pub fn draw_rate(self, expected: f64, sample: f64, rng: &mut Stream) -> f64 {
        /// Counts about a mean above this are as good as normal.
        const LARGE: f64 = 1e12;
        let mean = expected * sample;
        if self == Self::Poisson {
            return match rand_distr::Poisson::new(mean) {
                Ok(law) if mean < LARGE => rng.sample(law) / sample,
                _ => (mean + mean.sqrt() * standard_normal(rng)).max(0.0) / sample,
            };
        }
        let units = sample.round().max(1.0);
        match rand_distr::Binomial::new(units as u64, expected) {
            Ok(law) if units < LARGE => rng.sample(law) as f64 / units,
            _ => expected + (expected * (1.0 - expected) / units).sqrt() * standard_normal(rng),
        }
    }
}
