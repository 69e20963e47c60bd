//! The scales on which draws can be normal.

use serde::{Deserialize, Serialize};
use wherenext_traits::check::{self, Requirement};

/// The scale on which the draws of a [`SampledField`](super::SampledField) are normal, and on which
/// a reading's noise variance is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scale {
    /// The values themselves.
    Natural,
    /// The natural logarithms of positive values, such as concentrations.
    Log,
    /// The log odds of values strictly between 0 and 1, such as rates.
    Logit,
}

impl Scale {
    pub(super) fn range(self) -> Requirement {
        match self {
            Self::Natural => check::MODERATE,
            Self::Log => check::POSITIVE,
            Self::Logit => check::FRACTION,
        }
    }

    /// Infinite outside the range.
    pub(super) fn apply(self, value: f64) -> f64 {
        match self {
            Self::Natural => value,
            Self::Log => value.clamp(0.0, f64::INFINITY).ln(),
            Self::Logit => {
                let rate = value.clamp(0.0, 1.0);
                rate.ln() - (-rate).ln_1p()
            }
        }
    }
}
