use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};
use wherenext_numerics::elementary::logistic;

/// The scale on which areas differ from their regression by normal amounts. Input and results are
/// always on the natural scale.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// The natural scale itself.
    #[default]
    Identity,
    /// ln x, for positive quantities such as incomes.
    Log,
    /// ln(p / (1 − p)), for proportions.
    Logit,
    /// arcsin √p, for proportions. Its sampling variance does not depend on p, and 0 and 1 are finite.
    Arcsine,
}

impl Scale {
    /// From the natural scale to this one. NaN outside its domain.
    pub fn forward(self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Log => value.ln(),
            Self::Logit => (value / (1.0 - value)).ln(),
            Self::Arcsine => value.sqrt().asin(),
        }
    }

    /// Like [`forward`](Self::forward) for any line, which is infinitely far off if no value can reach it.
    pub(crate) fn of_line(self, line: f64) -> f64 {
        match self {
            Self::Identity => line,
            Self::Logit | Self::Arcsine if line >= 1.0 => f64::INFINITY,
            _ if line < 0.0 => f64::NEG_INFINITY,
            _ => self.forward(line),
        }
    }

    /// From this scale to the natural one.
    pub fn back(self, value: f64) -> f64 {
        match self {
            Self::Identity => value,
            Self::Log => value.exp(),
            Self::Logit => logistic(value),
            Self::Arcsine => value.clamp(0.0, FRAC_PI_2).sin().powi(2),
        }
    }

    /// The least and greatest values on the natural scale.
    pub(crate) fn range(self) -> [f64; 2] {
        match self {
            Self::Identity => [f64::NEG_INFINITY, f64::INFINITY],
            Self::Log => [0.0, f64::INFINITY],
            Self::Logit | Self::Arcsine => [0.0, 1.0],
        }
    }

    /// The derivative of [`forward`](Self::forward).
    pub(crate) fn slope(self, value: f64) -> f64 {
        match self {
            Self::Identity => 1.0,
            Self::Log => 1.0 / value,
            Self::Logit => 1.0 / (value * (1.0 - value)),
            Self::Arcsine => 0.5 / (value * (1.0 - value)).sqrt(),
        }
    }
}
