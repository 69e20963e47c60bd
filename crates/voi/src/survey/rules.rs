use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use wherenext_traits::check::{self, Requirement};
use wherenext_traits::{InvalidInput, TravelCost};

use super::Budget;
use crate::{Error, Threshold};

/// The most sites, which keeps a count of hops well within 32 bits.
const MOST_SITES: usize = 1 << 28;
/// Hops are kept for reuse on a map of up to this many sites, where all of them take 256 MB.
const MOST_KEPT_SITES: usize = 4096;

const NOT_NEGATIVE: Requirement =
    Requirement::new("a number that is not negative", |cost| cost >= 0.0);

/// For each site, the fewest hops to or from some other, or `None` if no chain of hops joins them.
type Hops = Vec<Option<u32>>;

/// The terms of a survey: its travel costs, its decision and its budget. Many surveys can share them.
pub struct Rules<'a> {
    pub(super) travel: &'a dyn TravelCost,
    pub(super) threshold: Threshold,
    pub(super) budget: Budget,
    pub(super) longest_hop: f64,
    sites: usize,
    /// The hops from each site, and to it, while none is excluded. Each is found when first needed.
    kept_from: Vec<OnceLock<Hops>>,
    kept_to: Vec<OnceLock<Hops>>,
}

impl std::fmt::Debug for Rules<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Rules")
            .field("budget", &self.budget)
            .field("longest_hop", &self.longest_hop)
            .finish_non_exhaustive()
    }
}

impl<'a> Rules<'a> {
    /// Rules with no limit on a hop. The sites of `travel` are the places of the belief.
    pub fn new(
        travel: &'a dyn TravelCost,
        threshold: Threshold,
        budget: Budget,
    ) -> Result<Self, Error> {
        let sites = check::count("the number of sites", travel.sites(), 1..=MOST_SITES)?;
        threshold.check(sites)?;
        budget.check(sites)?;
        let kept = if sites <= MOST_KEPT_SITES { sites } else { 0 };
        Ok(Self {
            travel,
            threshold,
            budget,
            longest_hop: f64::INFINITY,
            sites,
            kept_from: vec![OnceLock::new(); kept],
            kept_to: vec![OnceLock::new(); kept],
        })
    }

    /// Limits the travel cost between one stop and the next. A goal that is further takes stops on the way.
    pub fn longest_hop(self, cost: f64) -> Result<Self, Error> {
        let kept = self.kept_from.len();
        Ok(Self {
            longest_hop: NOT_NEGATIVE.one("the longest hop", cost)?,
            kept_from: vec![OnceLock::new(); kept],
            kept_to: vec![OnceLock::new(); kept],
            ..self
        })
    }

    /// The travel costs.
    pub fn travel(&self) -> &'a dyn TravelCost {
        self.travel
    }

    /// The decision.
    pub fn threshold(&self) -> &Threshold {
        &self.threshold
    }

    /// The budget.
    pub fn budget(&self) -> Budget {
        self.budget
    }

    pub(super) fn sites(&self) -> usize {
        self.sites
    }

    pub(super) fn cost(&self, from: usize, to: usize) -> Result<Option<f64>, InvalidInput> {
        self.travel
            .cost(from, to)
            .map(|cost| check::NON_NEGATIVE.one("a travel cost", cost))
            .transpose()
    }

    /// The fewest hops from `site` to each other, stopping at no `excluded` one on the way.
    pub(super) fn hops_from(
        &self,
        site: usize,
        excluded: &BTreeSet<usize>,
    ) -> Cow<'_, [Option<u32>]> {
        self.kept_or_found(self.kept_from.get(site), excluded, |can_stop| {
            self.travel.hops_from(site, self.longest_hop, can_stop)
        })
    }

    /// Likewise, from each other site to `site`.
    pub(super) fn hops_to(
        &self,
        site: usize,
        excluded: &BTreeSet<usize>,
    ) -> Cow<'_, [Option<u32>]> {
        self.kept_or_found(self.kept_to.get(site), excluded, |can_stop| {
            self.travel.hops_to(site, self.longest_hop, can_stop)
        })
    }

    fn kept_or_found<'s>(
        &self,
        kept: Option<&'s OnceLock<Hops>>,
        excluded: &BTreeSet<usize>,
        search: impl FnOnce(&[bool]) -> Hops,
    ) -> Cow<'s, [Option<u32>]> {
        let find = || {
            let mut can_stop = vec![true; self.sites];
            for &site in excluded.range(..self.sites) {
                can_stop[site] = false;
            }
            search(&can_stop)
        };
        match kept {
            Some(kept) if excluded.is_empty() => kept.get_or_init(find).into(),
            _ => find().into(),
        }
    }
}
