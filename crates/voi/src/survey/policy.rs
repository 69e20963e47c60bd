use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use wherenext_traits::check::Requirement;
use wherenext_traits::{Belief, Rng};

use super::reach::Reach;
use super::{Logbook, Rules};
use crate::{Error, Outlook};

const SHARE: Requirement =
    Requirement::new("between 0 and 1", |share| (0.0..=1.0).contains(&share));

/// What a [`Policy`] decides from.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Situation<'a> {
    /// What is believed now, without any member that has under a millionth of the greatest weight.
    pub belief: &'a dyn Belief,
    /// The travel costs, the decision and the budget.
    pub rules: &'a Rules<'a>,
    /// The stops so far.
    pub logbook: &'a Logbook,
    /// The sites that could be the next stop: within a hop, affordable and not excluded. Never empty.
    pub nearby: &'a [usize],
    /// How much of the budget is gone.
    pub spent: f64,
    pub(super) reach: &'a Reach,
}

impl std::fmt::Debug for Situation<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Situation")
            .field("logbook", self.logbook)
            .field("nearby", &self.nearby)
            .finish_non_exhaustive()
    }
}

impl Situation<'_> {
    /// The sites that could be a goal: not excluded, and at the end of some chain of hops.
    /// If the budget keeps back the way home, it must also cover the journey there and home.
    pub fn accessible(&self) -> Vec<usize> {
        self.accessible_by(&self.hops())
    }

    /// The fewest hops from here to each site.
    pub(super) fn hops(&self) -> Cow<'_, [Option<u32>]> {
        self.rules
            .hops_from(self.logbook.here(), &self.logbook.excluded)
    }

    pub(super) fn accessible_by(&self, hops: &[Option<u32>]) -> Vec<usize> {
        let sites = 0..hops.len();
        sites
            .filter(|&site| self.is_accessible(site, hops))
            .collect()
    }

    pub(super) fn is_accessible(&self, site: usize, hops: &[Option<u32>]) -> bool {
        let Some(hops) = hops[site] else {
            return false;
        };
        let stops = hops.max(1) as usize;
        let is_too_far = self.reach.must_return() && !self.reach.affords_going(site, stops);
        !is_too_far && !self.logbook.excluded.contains(&site)
    }

    /// How much of the budget it would use to go straight to `site` and stop; infinite if there is no way there.
    pub fn cost_of(&self, site: usize) -> f64 {
        match self.reach.outward.get(site) {
            Some(&Some(travel)) => self.rules.budget.spending(1, travel),
            _ => f64::INFINITY,
        }
    }

    /// Each place's mean, standard deviation and probability of being beyond the line.
    pub fn outlook(&self) -> Result<Outlook, Error> {
        Outlook::of(self.belief, &self.rules.threshold)
    }
}

/// The first of `sites` with the highest score.
pub(super) fn best(
    sites: impl IntoIterator<Item = usize>,
    score: impl Fn(usize) -> f64,
) -> Option<usize> {
    sites
        .into_iter()
        .map(|site| (site, score(site)))
        .min_by(|a, b| b.1.total_cmp(&a.1))
        .map(|(site, _)| site)
}

/// A rule for where a survey heads next.
///
/// It keeps no state of its own: the logbook has all that has happened. That is what lets a survey
/// be resumed.
///
/// ```
/// use wherenext_traits::Rng;
/// use wherenext_voi::Error;
/// use wherenext_voi::survey::{Lookahead, Policy, Situation};
///
/// /// Goes to the nearby site that is least known.
/// struct Explore;
///
/// impl Policy for Explore {
///     fn goal(&self, now: &Situation<'_>, _: &mut dyn Rng) -> Result<Option<usize>, Error> {
///         let sds = now.outlook()?.sds;
///         Ok(now.nearby.iter().copied().max_by(|&a, &b| sds[a].total_cmp(&sds[b])))
///     }
/// }
///
/// let explore_all_morning = Explore.then(0.5, Lookahead::exact());
/// ```
pub trait Policy {
    /// The site to head for, which may be more than a hop away, or `None` if there is no more to do.
    fn goal(&self, now: &Situation<'_>, rng: &mut dyn Rng) -> Result<Option<usize>, Error>;

    /// This policy until it finishes or `share` of the budget is gone, and `second` from then on.
    fn then<P: Policy>(self, share: f64, second: P) -> Then<Self, P>
    where
        Self: Sized,
    {
        Then {
            first: self,
            share,
            second,
        }
    }
}

impl<P: Policy + ?Sized> Policy for Box<P> {
    fn goal(&self, now: &Situation<'_>, rng: &mut dyn Rng) -> Result<Option<usize>, Error> {
        (**self).goal(now, rng)
    }
}

impl<P: Policy + ?Sized> Policy for &P {
    fn goal(&self, now: &Situation<'_>, rng: &mut dyn Rng) -> Result<Option<usize>, Error> {
        (**self).goal(now, rng)
    }
}

/// One policy after another. See [`Policy::then`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Then<A, B> {
    first: A,
    share: f64,
    second: B,
}

impl<A: Policy, B: Policy> Policy for Then<A, B> {
    fn goal(&self, now: &Situation<'_>, rng: &mut dyn Rng) -> Result<Option<usize>, Error> {
        let share = SHARE.one("share", self.share)?;
        if now.spent < share * now.rules.budget.total()
            && let Some(goal) = self.first.goal(now, rng)?
        {
            return Ok(Some(goal));
        }
        self.second.goal(now, rng)
    }
}
