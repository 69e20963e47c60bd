use serde::{Deserialize, Serialize};
use wherenext_traits::Rng;

use super::policy::best;
use super::{Policy, Situation};
use crate::published::losses_within_members;
use crate::{Error, Placement};

/// Stops at the nearby site where one reading is expected to cut the loss of the calls the most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lookahead {
    nodes: Option<usize>,
}

impl Lookahead {
    /// Values a reading as [`Placement::site_values`] does, over the whole mixture.
    pub fn exact() -> Self {
        Self::default()
    }

    /// A published shortcut. It makes the best calls within each member, as if it were known which
    /// is right, leaves out those with under 1% of the weight, and averages over a Gauss-Hermite
    /// rule with this many `nodes`.
    pub fn within_members(nodes: usize) -> Self {
        Self { nodes: Some(nodes) }
    }
}

impl Policy for Lookahead {
    fn goal(&self, now: &Situation<'_>, _: &mut dyn Rng) -> Result<Option<usize>, Error> {
        let sites = now.shortlist()?;
        let threshold = &now.rules.threshold;
        let noise = now.belief.noise_variance();
        let values = match self.nodes {
            Some(nodes) => {
                let losses = losses_within_members(now.belief, threshold, noise, &sites, nodes)?;
                losses.into_iter().map(|loss| -loss).collect()
            }
            None => Placement::new(now.belief, threshold.clone(), noise)?
                .candidates(&sites)?
                .site_values()?,
        };
        Ok(best(0..values.len(), |at| values[at]).map(|at| sites[at]))
    }
}
