//! Studies of several sizes, compared.

use serde::{Deserialize, Serialize};
use wherenext_traits::{Estimate, check};

use crate::Error;

/// One size of study.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct StudySize {
    /// Its size.
    pub size: usize,
    /// Its value for one decision.
    pub evsi: Estimate,
    /// Its value for all the decisions that it serves, less its cost: the expected net benefit of
    /// sampling.
    pub net_benefit: Estimate,
}

/// Several sizes of study, compared.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StudySizes {
    /// In the order given.
    pub sizes: Vec<StudySize>,
}

impl StudySizes {
    pub(super) fn of(
        sizes: &[usize],
        decisions: f64,
        cost: impl Fn(usize) -> f64,
        evsi: impl Fn(usize) -> Result<Estimate, Error>,
    ) -> Result<Self, Error> {
        check::BOUNDED.one("decisions", decisions)?;
        check::NON_NEGATIVE.one("decisions", decisions)?;
        let one = |&size: &usize| {
            let evsi = evsi(size)?;
            let cost = check::BOUNDED.one("a study's cost", cost(size))?;
            Ok(StudySize {
                size,
                evsi,
                net_benefit: Estimate {
                    value: decisions * evsi.value - cost,
                    standard_error: decisions * evsi.standard_error,
                },
            })
        };
        Ok(Self {
            sizes: sizes.iter().map(one).collect::<Result<_, Error>>()?,
        })
    }

    /// The size with the highest net benefit, or `None` if no study pays for itself.
    pub fn best(&self) -> Option<&StudySize> {
        let paying = self
            .sizes
            .iter()
            .filter(|study| study.net_benefit.value > 0.0);
        paying.min_by(|a, b| b.net_benefit.value.total_cmp(&a.net_benefit.value))
    }
}
