use serde::{Deserialize, Serialize};
use wherenext_traits::{InvalidInput, check};

/// Spending may pass the total by this share, so that six stops of ten minutes fit in an hour.
const ROUNDING: f64 = 1e-12;

/// What a survey may spend. It is checked when [`Rules`](super::Rules) are made from it.
///
/// ```
/// use wherenext_voi::survey::Budget;
///
/// // Eight hours, at a quarter of an hour a stop and three minutes a kilometre, there and back.
/// let day = Budget::of(8.0).per_stop(0.25).per_travel(0.05).returning();
/// assert_eq!(day.spending(20, 60.0), 8.0);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Budget {
    total: f64,
    per_stop: f64,
    per_travel: f64,
    #[serde(default)]
    home: Option<Home>,
}

/// Where a survey must be able to end.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Home {
    Start,
    Depot(usize),
}

impl Budget {
    /// The most stops that a budget may allow.
    pub const MOST_STOPS: usize = 1_000_000;

    /// This many stops, however far apart.
    pub fn stops(count: usize) -> Self {
        Self::of(count as f64)
    }

    /// A `total` in any unit, such as hours, money or charge. A stop takes 1 of it and travel is free,
    /// until you say otherwise. To count the way home too, add [`returning`](Self::returning).
    pub fn of(total: f64) -> Self {
        Self::new(total, 1.0, 0.0)
    }

    /// Sets what each stop takes of the total.
    pub fn per_stop(self, per_stop: f64) -> Self {
        Self { per_stop, ..self }
    }

    /// Sets what each unit of travel cost takes of it.
    pub fn per_travel(self, per_travel: f64) -> Self {
        Self { per_travel, ..self }
    }

    /// Short for [`of`](Self::of), [`per_stop`](Self::per_stop) and [`per_travel`](Self::per_travel).
    pub fn new(total: f64, per_stop: f64, per_travel: f64) -> Self {
        Self {
            total,
            per_stop,
            per_travel,
            home: None,
        }
    }

    /// Keeps back the way to the survey's start. No stop is then advised from which the team could
    /// not get back, or not within the budget. That way has no stops, and may be longer than a hop.
    #[doc(alias = "round trip", alias = "return to base")]
    pub fn returning(self) -> Self {
        Self {
            home: Some(Home::Start),
            ..self
        }
    }

    /// Likewise, keeps back the way to the site `depot`.
    pub fn returning_to(self, depot: usize) -> Self {
        Self {
            home: Some(Home::Depot(depot)),
            ..self
        }
    }

    /// The whole budget.
    pub fn total(self) -> f64 {
        self.total
    }

    /// What this many stops and this much travel use of it.
    pub fn spending(self, stops: usize, travel: f64) -> f64 {
        self.per_stop * stops as f64 + self.per_travel * travel
    }

    /// Whether they fit.
    pub(super) fn allows(self, stops: usize, travel: f64) -> bool {
        self.spending(stops, travel) <= self.total * (1.0 + ROUNDING)
    }

    /// The site that a survey from `start` must be able to end at, if there is one.
    pub(super) fn home(self, start: usize) -> Option<usize> {
        match self.home? {
            Home::Start => Some(start),
            Home::Depot(depot) => Some(depot),
        }
    }

    pub(super) fn check(self, sites: usize) -> Result<(), InvalidInput> {
        check::NON_NEGATIVE.one("the budget for travel", self.per_travel)?;
        check::NON_NEGATIVE.one("the budget", self.total)?;
        check::POSITIVE.one("the cost of a stop", self.per_stop)?;
        let stops = (self.total / self.per_stop) as usize;
        check::count(
            "the number of stops in the budget",
            stops,
            0..=Self::MOST_STOPS,
        )?;
        if let Some(Home::Depot(depot)) = self.home {
            check::count("depot", depot, 0..=sites - 1)?;
        }
        Ok(())
    }
}
