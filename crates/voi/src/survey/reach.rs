use super::{Budget, Logbook, Rules};

/// What a team can still afford, from where it is.
pub(super) struct Reach {
    budget: Budget,
    stops_made: usize,
    travelled: f64,
    /// The travel cost from here to each site.
    pub outward: Vec<Option<f64>>,
    /// The travel cost from each site to home, if the budget keeps that back.
    homeward: Option<Vec<Option<f64>>>,
}

impl Reach {
    pub fn new(rules: &Rules<'_>, logbook: &Logbook, travelled: f64) -> Self {
        let home = rules.budget.home(logbook.start);
        Self {
            budget: rules.budget,
            stops_made: logbook.visits.len(),
            travelled,
            outward: rules.travel.costs_from(logbook.here()),
            homeward: home.map(|home| rules.travel.costs_to(home)),
        }
    }

    pub fn must_return(&self) -> bool {
        self.homeward.is_some()
    }

    /// The travel that is kept back after a last stop at `site`, or `None` if no way leads home.
    pub fn way_home(&self, site: usize) -> Option<f64> {
        self.homeward
            .as_ref()
            .map_or(Some(0.0), |costs| costs[site])
    }

    /// Whether the budget covers these further `stops` and this `travel`, and the way home from `last`.
    pub fn affords(&self, stops: usize, travel: f64, last: usize) -> bool {
        self.way_home(last).is_some_and(|way_home| {
            let travel = self.travelled + travel + way_home;
            self.budget.allows(self.stops_made + stops, travel)
        })
    }

    /// Whether it covers going straight to `site`, in this many stops.
    pub fn affords_going(&self, site: usize, stops: usize) -> bool {
        self.outward[site].is_some_and(|travel| self.affords(stops, travel, site))
    }
}
