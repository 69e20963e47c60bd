use serde::{Deserialize, Serialize};
use wherenext_numerics::stream::{Stream, stream, subseed};
use wherenext_traits::{Belief, check};

use super::fingerprint::Fingerprint;
use super::plausible::Plausible;
use super::reach::Reach;
use super::{Logbook, Policy, Rules, Situation, Visit};
use crate::Error;

/// What a survey should do now.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Next {
    /// Take a reading.
    Go {
        /// Where to stop.
        site: usize,
        /// The travel cost of getting there.
        cost: f64,
        /// Where the policy is heading: `site` itself, or somewhere beyond it.
        goal: usize,
    },
    /// Go home.
    Done(End),
}

/// Why a survey is over. Printed, it says so in plain words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum End {
    /// The budget does not cover another stop, with the way home if it keeps that back.
    BudgetSpent,
    /// Every site within a hop is excluded, or leads away for good from the goal or from home.
    Stranded,
    /// The policy has no further goal.
    PolicyFinished,
}

impl std::fmt::Display for End {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::BudgetSpent => "the budget does not cover another stop",
            Self::Stranded => "there is nowhere within a hop to stop",
            Self::PolicyFinished => "the policy has nowhere more to go",
        })
    }
}

/// A survey in progress: [`ask`](Self::ask) where to go, and [`tell`](Self::tell) it what was read.
///
/// Asking changes nothing, and its answer depends only on the [`Logbook`]. So a team can ask twice,
/// change policy, ignore the advice, or stop the program and [`resume`](Self::resume).
#[derive(Debug, Clone)]
pub struct Survey<'a, B> {
    pub(super) belief: B,
    pub(super) rules: &'a Rules<'a>,
    pub(super) logbook: Logbook,
    travelled: f64,
}

impl<'a, B: Belief> Survey<'a, B> {
    /// A survey that sets out from `start`, with seed 0.
    ///
    /// Fails if the budget must keep back the way to a depot, and does not cover even that.
    pub fn new(belief: B, rules: &'a Rules<'a>, start: usize) -> Result<Self, Error> {
        check::length("the belief's places", belief.places(), rules.sites())?;
        check::count("start", start, 0..=rules.sites() - 1)?;
        if let Some(home) = rules.budget.home(start) {
            let way_home = rules.cost(start, home)?;
            if !way_home.is_some_and(|travel| rules.budget.allows(0, travel)) {
                return Err(Error::NoWayHome { start, home });
            }
        }
        let logbook = Logbook {
            format: Logbook::FORMAT,
            start,
            seed: 0,
            visits: Vec::new(),
            excluded: Default::default(),
            fingerprint: Some(Fingerprint::of(&belief, rules.travel)?),
        };
        Ok(Self {
            belief,
            rules,
            logbook,
            travelled: 0.0,
        })
    }

    /// Sets the seed of every random choice.
    pub fn seed(mut self, seed: u64) -> Self {
        self.logbook.seed = seed;
        self
    }

    /// What is believed now.
    pub fn belief(&self) -> &B {
        &self.belief
    }

    /// All that the survey has been told.
    pub fn logbook(&self) -> &Logbook {
        &self.logbook
    }

    /// The travel cost so far.
    pub fn travelled(&self) -> f64 {
        self.travelled
    }

    /// How much of the budget is gone, in its own units.
    pub fn spent(&self) -> f64 {
        let stops = self.logbook.visits.len();
        self.rules.budget.spending(stops, self.travelled)
    }

    /// The travel cost from here to the budget's depot, or else to the start. `None` if no way leads there.
    pub fn way_home(&self) -> Option<f64> {
        let start = self.logbook.start;
        let home = self.rules.budget.home(start).unwrap_or(start);
        self.rules.travel.cost(self.logbook.here(), home)
    }

    pub(super) fn stream(&self, purpose: &str) -> Stream {
        let seed = subseed(self.logbook.seed, purpose);
        stream(seed, self.logbook.visits.len())
    }

    /// Where `policy` would stop next. If its goal is more than a hop away, that is the site nearest
    /// the goal among those that leave fewer hops to go.
    ///
    /// Fails if the policy does, or names a goal that no chain of hops leads to.
    pub fn ask(&self, policy: &(impl Policy + ?Sized)) -> Result<Next, Error> {
        let rules = self.rules;
        let here = self.logbook.here();
        let reach = Reach::new(rules, &self.logbook, self.travelled);

        let mut nearby = rules.travel.within_reach(here, rules.longest_hop);
        nearby.retain(|site| !self.logbook.excluded.contains(site));
        nearby.retain(|&site| reach.way_home(site).is_some());
        let stops = self.logbook.visits.len();
        if nearby.is_empty() && rules.budget.allows(stops + 1, self.travelled) {
            return Ok(Next::Done(End::Stranded));
        }
        nearby.retain(|&site| reach.affords_going(site, 1));
        if nearby.is_empty() {
            return Ok(Next::Done(End::BudgetSpent));
        }

        let situation = Situation {
            belief: &Plausible::of(&self.belief)?,
            rules,
            logbook: &self.logbook,
            nearby: &nearby,
            spent: self.spent(),
            reach: &reach,
        };
        let Some(goal) = policy.goal(&situation, &mut self.stream("ask"))? else {
            return Ok(Next::Done(End::PolicyFinished));
        };
        check::count("the policy's goal", goal, 0..=rules.sites() - 1)?;
        let Some(site) = self.step_toward(goal, &nearby)? else {
            return Ok(Next::Done(End::Stranded));
        };
        let cost = rules.cost(here, site)?.unwrap_or(0.0);
        Ok(Next::Go { site, cost, goal })
    }

    /// The one of the `nearby` sites at which to stop on the way to `goal`.
    fn step_toward(&self, goal: usize, nearby: &[usize]) -> Result<Option<usize>, Error> {
        if nearby.contains(&goal) {
            return Ok(Some(goal));
        }
        let here = self.logbook.here();
        let hops = self.rules.hops_to(goal, &self.logbook.excluded);
        let Some(hops_from_here) = hops[here] else {
            return Err(Error::NoRoute {
                from: here,
                to: goal,
            });
        };
        let mut closer = nearby.to_vec();
        closer.retain(|&site| hops[site].is_some_and(|left| left < hops_from_here));

        // If the budget covers none of those, what is left is spent as near the goal as it can be.
        let options = if closer.is_empty() { nearby } else { &closer };
        Ok(self.rules.travel.step_toward(goal, options))
    }

    /// Records a stop at `site`, and what was read there. `None` is a reading that failed, which
    /// uses the stop and teaches nothing. After an error the survey is as it was.
    ///
    /// A real reading is never refused for breaking the rules. If the travel costs know no route to
    /// it, the leg adds nothing to the distance.
    pub fn tell(&mut self, site: usize, value: impl Into<Option<f64>>) -> Result<(), Error> {
        check::count("site", site, 0..=self.rules.sites() - 1)?;
        let leg = self.rules.cost(self.logbook.here(), site)?;
        let value = value.into();
        if let Some(value) = value {
            check::FINITE.one("value", value)?;
            self.belief.observe(site, value)?;
        }
        self.travelled += leg.unwrap_or(0.0);
        self.logbook.visits.push(Visit { site, value });
        Ok(())
    }

    /// Rules out stopping at `site` from now on. It is still mapped, and can be driven through.
    /// But a chain of hops cannot stop there, so with a longest hop it can cut other sites off.
    pub fn exclude(&mut self, site: usize) -> Result<(), Error> {
        check::count("site", site, 0..=self.rules.sites() - 1)?;
        self.logbook.excluded.insert(site);
        Ok(())
    }
}
