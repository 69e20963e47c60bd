use serde::{Deserialize, Serialize};
use wherenext_traits::{Belief, check};

use super::Survey;
use crate::Error;

/// A way to make the calls with no model, to measure a belief against. Distances are travel costs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Baseline {
    /// Flags a site only if it has itself read beyond the line.
    ReadingsAlone,
    /// Flags every site within this distance of such a reading.
    Buffer(f64),
    /// Flags a site if the mean of the readings, weighted by 1 / (distance + `offset`)², is beyond it.
    InverseDistance {
        /// A positive distance that keeps a site's own reading from having all the weight.
        offset: f64,
    },
}

impl<B: Belief> Survey<'_, B> {
    /// Whether `baseline` flags each site, on the readings so far.
    pub fn baseline(&self, baseline: Baseline) -> Result<Vec<bool>, Error> {
        let travel = self.rules.travel;
        let threshold = &self.rules.threshold;
        let lead = |value: f64| threshold.side() * (value - threshold.line);
        let beyond = self
            .logbook
            .readings()
            .filter(|&(_, value)| lead(value) > 0.0);

        let mut flagged = vec![false; self.rules.sites()];
        match baseline {
            Baseline::ReadingsAlone => {
                for (site, _) in beyond {
                    flagged[site] = true;
                }
            }
            Baseline::Buffer(radius) => {
                check::NON_NEGATIVE.one("the buffer", radius)?;
                for (site, _) in beyond {
                    for (flag, cost) in flagged.iter_mut().zip(travel.costs_to(site)) {
                        *flag |= cost.is_some_and(|cost| cost <= radius);
                    }
                }
            }
            Baseline::InverseDistance { offset } => {
                check::POSITIVE.one("offset", offset)?;
                // Only the sign of the weighted mean's lead matters, so the weights need no scaling.
                let mut leads = vec![0.0; flagged.len()];
                for (site, value) in self.logbook.readings() {
                    for (total, cost) in leads.iter_mut().zip(travel.costs_to(site)) {
                        if let Some(cost) = cost {
                            *total += lead(value) / (1.0 + cost / offset).powi(2);
                        }
                    }
                }
                flagged = leads.into_iter().map(|lead| lead > 0.0).collect();
            }
        }
        Ok(flagged)
    }
}
