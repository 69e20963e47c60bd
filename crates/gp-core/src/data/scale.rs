//! Between the scale of the readings and the latent one, on which the field is normal.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use wherenext_numerics::elementary::{exp, ln};
use wherenext_numerics::normal;
use wherenext_numerics::optimize::root;
use wherenext_numerics::quadrature::Rule;
use wherenext_numerics::slice::{self, dot, map};
use wherenext_numerics::stats::{correlation, sorted};
use wherenext_traits::check::{self, Requirement};

use super::spread_sample;
use crate::Error;

/// A negative exponent would give the readings an infinite mean.
const EXPONENT: Requirement = Requirement::new("0, or between 0.01 and 2", |exponent| {
    exponent == 0.0 || (0.01..=2.0).contains(&exponent)
});

/// With this many nodes, a lognormal's mean is exact to rounding up to a log sd of 3.
pub(super) const NODES: usize = 32;
pub(super) static NORMAL_RULE: LazyLock<Rule> = LazyLock::new(|| Rule::gauss_hermite(NODES));

/// The scale on which readings that are not negative are taken as normal.
///
/// Predictions come back on the readings' own scale: a mean is the mean there, not the median, and
/// nothing is negative. A reading of 0 is taken as censored: the field there is anywhere at or below
/// the level that gives 0, as on a dry day.
#[doc(alias("trans-Gaussian", "lognormal kriging", "back-transform"))]
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Transform {
    /// The readings as they are, which may be negative.
    #[default]
    Identity,
    /// The natural logarithm. If there are zeros, a constant is added first: the one that makes the
    /// logarithms most nearly normal.
    Log,
    /// The square root, which often suits rainfall.
    Sqrt,
    /// (value^λ − 1) / λ, for a λ up to 2. At 0 it is [`Log`](Self::Log).
    BoxCox(f64),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Scale {
    Identity,
    /// ln(value + shift).
    Log {
        shift: f64,
    },
    /// (value^exponent − offset) / divisor.
    Power {
        exponent: f64,
        offset: f64,
        divisor: f64,
    },
    Logit,
}

impl Scale {
    pub fn of(transform: Transform, values: &[f64]) -> Result<Self, Error> {
        if transform != Transform::Identity {
            check::NON_NEGATIVE.all("values", values)?;
            if values.iter().all(|&value| value == 0.0) {
                return Err(Error::Readings(
                    "a `transform` needs a reading above 0".into(),
                ));
            }
        }
        Ok(match transform {
            Transform::Identity => Self::Identity,
            Transform::Log | Transform::BoxCox(0.0) => Self::Log {
                shift: shift_for_zeros(values),
            },
            Transform::Sqrt => Self::Power {
                exponent: 0.5,
                offset: 0.0,
                divisor: 1.0,
            },
            Transform::BoxCox(exponent) => Self::Power {
                exponent: EXPONENT.one("the Box-Cox exponent", exponent)?,
                offset: 1.0,
                divisor: exponent,
            },
        })
    }

    /// The latent value that gives `value`.
    pub fn forward(self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Log { shift } => (value + shift).ln(),
            Self::Power {
                exponent,
                offset,
                divisor,
            } => (value.powf(exponent) - offset) / divisor,
            Self::Logit => (value / (1.0 - value)).ln(),
        }
    }

    /// Like [`forward`](Self::forward) for any line, which is infinitely far off if no reading can reach it.
    pub fn latent_line(self, line: f64) -> f64 {
        match self {
            Self::Identity => line,
            Self::Logit if line >= 1.0 => f64::INFINITY,
            _ if line < 0.0 => f64::NEG_INFINITY,
            _ => self.forward(line),
        }
    }

    /// The log of the derivative of [`forward`](Self::forward).
    pub fn log_jacobian(self, value: f64) -> f64 {
        match self {
            Self::Identity => 0.0,
            Self::Log { shift } => -(value + shift).ln(),
            Self::Power {
                exponent, divisor, ..
            } => (exponent / divisor).ln() + (exponent - 1.0) * value.ln(),
            Self::Logit => -(value * (1.0 - value)).ln(),
        }
    }

    /// Replaces latent values with the readings that they give.
    pub fn back(self, values: &mut [f64]) {
        match self {
            Self::Identity => {}
            Self::Log { shift } => map(
                values,
                #[inline(always)]
                move |latent| (exp(latent) - shift).max(0.0),
            ),
            Self::Power {
                exponent,
                offset,
                divisor,
            } => map(
                values,
                #[inline(always)]
                move |latent| {
                    let power = latent * divisor + offset;
                    let value = exp(ln(power) / exponent);
                    if power > 0.0 { value } else { 0.0 }
                },
            ),
            Self::Logit => slice::logistic(values),
        }
    }

    /// The readings at the nodes of the rule for a normal latent value.
    fn at_nodes(self, latent: f64, variance: f64) -> [f64; NODES] {
        let nodes = NORMAL_RULE.nodes();
        let sd = variance.sqrt();
        let mut values = std::array::from_fn(|node| latent + sd * nodes[node]);
        self.back(&mut values);
        values
    }

    /// The mean reading, if its latent value is normal with this mean and variance.
    pub fn mean(self, latent: f64, variance: f64) -> f64 {
        if self == Self::Identity {
            return latent;
        }
        dot(&self.at_nodes(latent, variance), NORMAL_RULE.weights())
    }

    /// The variance of that reading.
    pub fn variance(self, latent: f64, variance: f64) -> f64 {
        if self == Self::Identity {
            return variance;
        }
        let mean = self.mean(latent, variance);
        let squares = self
            .at_nodes(latent, variance)
            .map(|value| (value - mean).powi(2));
        dot(&squares, NORMAL_RULE.weights())
    }

    /// The latent value at which readings with this latent noise `variance` have the given `mean`.
    /// It is infinite for a mean that no latent value gives.
    pub fn latent_with_mean(self, mean: f64, variance: f64) -> f64 {
        let centre = self.latent_line(mean);
        if self == Self::Identity || variance == 0.0 || centre.is_infinite() {
            return centre;
        }
        // With any noise, some readings are above 0.
        if mean == 0.0 {
            return f64::NEG_INFINITY;
        }
        // The rule's outermost node is 10.1, so these two ends lie either side.
        let reach = 11.0 * variance.sqrt();
        let excess = |latent: f64| self.mean(latent, variance) - mean;
        let [low, high] = [centre - reach, centre + reach].map(|end| (end, excess(end)));
        if low.1 >= 0.0 || high.1 <= 0.0 {
            return centre;
        }
        root(excess, low, high, 1e-10 * reach)
    }
}

/// The constant to add before taking logarithms: 0 if no value is, and otherwise the one that makes
/// the normal quantile plot of the values straightest. The zeros count as its lowest point.
fn shift_for_zeros(values: &[f64]) -> f64 {
    const PLOTTED: usize = 200;
    let zeros = values.iter().filter(|&&value| value == 0.0).count();
    if zeros == 0 {
        return 0.0;
    }

    let values = sorted(values);
    let positive = &values[zeros..];
    let mut shares = vec![zeros as f64 / values.len() as f64];
    let mut plotted = vec![0.0];
    for index in spread_sample(positive.len(), PLOTTED) {
        shares.push(((zeros + index) as f64 + 0.5) / values.len() as f64);
        plotted.push(positive[index]);
    }
    let scores: Vec<f64> = shares.into_iter().map(normal::quantile).collect();

    let straightness = |shift: f64| {
        let logs: Vec<f64> = plotted.iter().map(|value| (value + shift).ln()).collect();
        correlation(&scores, &logs).unwrap_or(0.0)
    };
    let typical = positive[positive.len() / 2];
    let shifts = (-20..=8).map(|step| typical * (0.5 * f64::from(step)).exp2());
    let best = shifts.max_by(|&one, &other| straightness(one).total_cmp(&straightness(other)));
    best.unwrap_or(typical)
}
