//! The policies that need no look at covariances.

use std::collections::HashSet;

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use wherenext_traits::{Rng, check};

use super::findings::draw_fields;
use super::policy::best;
use super::{Policy, Situation};
use crate::Error;
use crate::field::Marginals;

/// The straddle rule's multiple of the standard deviation: that of a 95% interval.
const STRADDLE_SDS: f64 = 1.96;

/// Visits a fixed list of sites, in a nearest-neighbour tour from the start, and then finishes.
/// A site is dropped once it has been stopped at, or if it cannot be got to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tour(Vec<usize>);

impl Tour {
    /// A tour of `sites`, such as an even spread from `wherenext_geo::spread_sites`.
    pub fn of(sites: &[usize]) -> Self {
        Self(sites.to_vec())
    }
}

impl Policy for Tour {
    fn goal(&self, now: &Situation<'_>, _: &mut dyn Rng) -> Result<Option<usize>, Error> {
        check::indices("the tour's sites", &self.0, now.rules.sites())?;
        let visits = now.logbook.visits.iter();
        let visited: HashSet<usize> = visits.map(|visit| visit.site).collect();
        let hops = now.hops();
        let is_due = |site: &usize| !visited.contains(site) && now.is_accessible(*site, &hops);
        let tour = now.rules.travel.tour(now.logbook.start, &self.0);
        Ok(tour.into_iter().find(is_due))
    }
}

/// Stops at any nearby site, each as likely as the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Random;

impl Policy for Random {
    fn goal(&self, now: &Situation<'_>, rng: &mut dyn Rng) -> Result<Option<usize>, Error> {
        Ok(now.nearby.choose(rng).copied())
    }
}

/// The site with the best `score` of its mean and its standard deviation.
fn best_by_moments(
    now: &Situation<'_>,
    anywhere: bool,
    score: impl Fn(f64, f64) -> f64,
) -> Result<Option<usize>, Error> {
    let marginals = Marginals::of(now.belief)?;
    let sites = if anywhere {
        now.accessible()
    } else {
        now.nearby.to_vec()
    };
    Ok(best(sites, |site| {
        score(
            marginals.pooled_means[site],
            marginals.pooled_variances[site].sqrt(),
        )
    }))
}

/// Heads for the site that could most plausibly be the peak: the one with the highest mean plus some
/// standard deviations (GP-UCB; Srinivas and others 2010).
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[doc(alias = "Bayesian optimization")]
pub struct UpperBound {
    sds: f64,
    anywhere: bool,
}

impl UpperBound {
    /// Looks only within a hop, and so climbs the field. Two standard deviations are usual.
    pub fn nearby(sds: f64) -> Self {
        Self {
            sds,
            anywhere: false,
        }
    }

    /// Looks at every site that can be got to.
    pub fn anywhere(sds: f64) -> Self {
        Self {
            sds,
            anywhere: true,
        }
    }
}

impl Policy for UpperBound {
    fn goal(&self, now: &Situation<'_>, _: &mut dyn Rng) -> Result<Option<usize>, Error> {
        let sds = check::NON_NEGATIVE.one("sds", self.sds)?;
        let side = now.rules.threshold.side();
        best_by_moments(now, self.anywhere, |mean, sd| side * mean + sds * sd)
    }
}

/// Heads for the site that is both uncertain and near the line: the one with the highest
/// 1.96 sd − |mean − line| (Bryan and others 2006). It ignores the threshold's weights and costs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Straddle {
    /// Looks only within a hop.
    Nearby,
    /// Looks at every site that can be got to.
    Anywhere,
}

impl Policy for Straddle {
    fn goal(&self, now: &Situation<'_>, _: &mut dyn Rng) -> Result<Option<usize>, Error> {
        let line = now.rules.threshold.on_scale_of(now.belief)?.line;
        best_by_moments(now, *self == Self::Anywhere, |mean, sd| {
            STRADDLE_SDS * sd - (mean - line).abs()
        })
    }
}

/// Heads for the peak of one random draw of the whole field (Thompson 1933).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Thompson;

impl Policy for Thompson {
    fn goal(&self, now: &Situation<'_>, rng: &mut dyn Rng) -> Result<Option<usize>, Error> {
        let field = draw_fields(now.belief, 1, rng)?.remove(0);
        Ok(best(now.accessible(), |site| {
            now.rules.threshold.side() * field[site]
        }))
    }
}
