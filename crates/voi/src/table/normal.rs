//! The value of information about a normal payoff, in closed form.

use serde::{Deserialize, Serialize};
use wherenext_numerics::normal::{self, LN_SQRT_TAU};
use wherenext_traits::{Estimate, check};

use super::StudySizes;
use crate::Error;

/// From this many standard deviations out, the loss integral is taken from its asymptotic series.
const SERIES_FROM: f64 = 100.0;

/// A choice between 0 and a payoff that is normal, and can be read with normal noise. Everything
/// has a closed form (Raiffa and Schlaifer 1961).
///
/// ```
/// let toss_up = wherenext_voi::table::NormalPayoff::new(0.0, 1.0)?;
/// assert!((toss_up.evpi() - 0.398_942_280_40).abs() < 1e-11);
/// assert!((toss_up.evsi(1.0, 1)? - 0.282_094_791_77).abs() < 1e-11);
/// # Ok::<(), wherenext_voi::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct NormalPayoff {
    mean: f64,
    sd: f64,
}

#[derive(Deserialize)]
struct Unchecked {
    mean: f64,
    sd: f64,
}

impl TryFrom<Unchecked> for NormalPayoff {
    type Error = Error;

    fn try_from(raw: Unchecked) -> Result<Self, Error> {
        Self::new(raw.mean, raw.sd)
    }
}

impl NormalPayoff {
    /// A payoff with this mean and standard deviation.
    pub fn new(mean: f64, sd: f64) -> Result<Self, Error> {
        check::BOUNDED.one("mean", mean)?;
        check::BOUNDED.one("sd", sd)?;
        check::NON_NEGATIVE.one("sd", sd)?;
        Ok(Self { mean, sd })
    }

    /// The log of the value of news that moves the mean by a normal amount with this standard
    /// deviation.
    fn log_value(self, preposterior_sd: f64) -> f64 {
        if preposterior_sd == 0.0 {
            return f64::NEG_INFINITY;
        }
        // The loss integral is φ(z) times this. Far out the difference cancels, and its series
        // takes over.
        let z = self.mean.abs() / preposterior_sd;
        let inverse = z.powi(-2);
        let factor = if z < SERIES_FROM {
            1.0 - z / normal::log_cdf_derivative(-z)
        } else {
            inverse * (1.0 - 3.0 * inverse * (1.0 - 5.0 * inverse))
        };
        preposterior_sd.ln() - 0.5 * z * z - LN_SQRT_TAU + factor.ln()
    }

    /// The value of learning the payoff exactly.
    pub fn evpi(self) -> f64 {
        self.log_value(self.sd).exp()
    }

    /// The value of this many `readings` of the payoff, each with this noise variance.
    pub fn evsi(self, noise_variance: f64, readings: usize) -> Result<f64, Error> {
        self.log_evsi(noise_variance, readings).map(f64::exp)
    }

    /// Its logarithm, which still ranks choices so clear that the value itself rounds to 0. It is
    /// −∞ if there is nothing to learn.
    pub fn log_evsi(self, noise_variance: f64, readings: usize) -> Result<f64, Error> {
        check::NON_NEGATIVE.one("noise_variance", noise_variance)?;
        if readings == 0 || self.sd == 0.0 {
            return Ok(f64::NEG_INFINITY);
        }
        let standard_error = (noise_variance / readings as f64).sqrt();
        let correlation = self.sd / self.sd.hypot(standard_error);
        Ok(self.log_value(self.sd * correlation))
    }

    /// Compares studies of these `sizes`, whose results would serve this many `decisions`.
    pub fn study_sizes(
        self,
        sizes: &[usize],
        decisions: f64,
        cost: impl Fn(usize) -> f64,
        noise_variance: f64,
    ) -> Result<StudySizes, Error> {
        StudySizes::of(sizes, decisions, cost, |size| {
            Ok(Estimate {
                value: self.evsi(noise_variance, size)?,
                standard_error: 0.0,
            })
        })
    }
}
