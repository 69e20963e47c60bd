//! The greedy searches and shortcuts of published analyses, for reproducing them. They are built on
//! the rest of the crate, which knows nothing of them.

mod fixed_means;
mod moving_means;
mod row_cache;
mod shortcuts;
mod within_members;

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use wherenext_numerics::slice::sum;

use self::fixed_means::FixedMeans;
use self::moving_means::MovingMeans;
use self::row_cache::RowCache;
pub use self::shortcuts::Shortcuts;
pub(crate) use self::within_members::losses_within_members;
use crate::{Error, Placement, Plan, Rescoring, Stop, Threshold};

const DEFAULT_MEMORY_BUDGET: usize = 512 << 20;

/// A search ends once no gain is above this share of what the undecided places could lose.
const NEGLIGIBLE_GAIN: f64 = 1e-12;

/// How a greedy search scores a site, when the readings at its earlier picks are not yet known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Search {
    /// By the loss that the whole set is expected to leave, with the mixture pooled into one
    /// Gaussian. For a field of one member this is the exact gain in joint value.
    #[default]
    MovingMeans,
    /// By the value of one more reading, as if the earlier ones had come out just as expected. The
    /// first gain is exact. Later ones crowd around close calls that earlier readings would often
    /// have settled, so the plan is usually worth less.
    FixedMeans,
}

/// A [`Placement`] with [`Shortcuts`], from [`Placement::shortcuts`].
///
/// Its single-site values and greedy searches take them. Everything else is the placement's own, to
/// which it dereferences. Clones share the covariances that any of them has computed.
#[derive(Clone)]
pub struct Published<'a> {
    placement: Placement<'a>,
    shortcuts: Shortcuts,
    memory_budget: usize,
    /// The places whose calls are in play, and the sites' correlations with them.
    places: Vec<usize>,
    rows: Arc<Mutex<RowCache>>,
}

impl<'a> Placement<'a> {
    /// The same problem under some approximations.
    pub fn shortcuts(self, shortcuts: Shortcuts) -> Result<Published<'a>, Error> {
        shortcuts.check(self.problem.field.places())?;
        let settled = self.loss.threshold.rule().negligible();
        Ok(Published {
            places: self
                .outlook()
                .undecided(shortcuts.margin.map_or(settled, |m| 0.5 * m)),
            placement: self,
            shortcuts,
            memory_budget: DEFAULT_MEMORY_BUDGET,
            rows: Arc::default(),
        })
    }

    /// [`Published::search`], with no shortcuts.
    pub fn search(
        &self,
        count: usize,
        search: Search,
        rescoring: Rescoring,
    ) -> Result<Plan, Error> {
        self.clone()
            .shortcuts(Shortcuts::none())?
            .search(count, search, rescoring)
    }
}

impl Published<'_> {
    /// Changes the line, the weights or the costs.
    pub fn threshold(self, threshold: Threshold) -> Result<Self, Error> {
        let mut changed = self
            .placement
            .threshold(threshold)?
            .shortcuts(self.shortcuts)?;
        changed.memory_budget = self.memory_budget;
        if changed.places == self.places {
            changed.rows = self.rows;
        }
        Ok(changed)
    }

    /// Changes the noise of a new reading.
    pub fn noise(mut self, noise: impl Into<crate::Noise>) -> Result<Self, Error> {
        self.placement = self.placement.noise(noise)?;
        Ok(self)
    }

    /// Sets how many bytes of covariances a search keeps between rounds; 512 MiB by default. What
    /// does not fit is computed again. Up to 200 MB more are in use for a moment.
    #[must_use]
    pub fn memory_budget(mut self, bytes: usize) -> Self {
        self.memory_budget = bytes;
        self
    }

    /// [`Placement::site_values`], under the shortcuts.
    pub fn site_values(&self) -> Result<Vec<f64>, Error> {
        let candidates = self.candidate_sites();
        FixedMeans::new(self).values(candidates, |done| {
            self.problem.report(done, candidates.len())
        })
    }

    /// Picks up to `count` sites one at a time, by the search and the rescoring that you name. It never
    /// goes back on a pick. Time grows as candidates × undecided places, so on a large map use
    /// [`Placement::choose`].
    ///
    /// The plan is shorter if candidates or value run out, and [`Plan::stop`] says which.
    pub fn search(
        &self,
        count: usize,
        search: Search,
        rescoring: Rescoring,
    ) -> Result<Plan, Error> {
        let threshold = &self.loss.threshold;
        let rule = threshold.rule();
        let undecided = self
            .outlook()
            .undecided(self.shortcuts.margin.unwrap_or(rule.negligible()));
        let weights: Vec<f64> = undecided.iter().map(|&at| threshold.weight(at)).collect();
        if sum(&weights) == 0.0 {
            return Ok(Plan::empty(Stop::NothingUndecided));
        }

        let negligible = NEGLIGIBLE_GAIN * sum(&weights) * rule.miss.max(rule.false_alarm);
        let problem = &self.problem;
        match search {
            Search::FixedMeans => {
                problem.greedy(FixedMeans::new(self), count, rescoring, negligible)
            }
            Search::MovingMeans => {
                problem.greedy(MovingMeans::new(self), count, rescoring, negligible)
            }
        }
    }
}

impl<'a> std::ops::Deref for Published<'a> {
    type Target = Placement<'a>;

    fn deref(&self) -> &Placement<'a> {
        &self.placement
    }
}

impl std::fmt::Debug for Published<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Published")
            .field("placement", &self.placement)
            .finish_non_exhaustive()
    }
}
