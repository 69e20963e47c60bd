use serde::{Deserialize, Serialize};
use wherenext_traits::check::{self, Requirement};

use super::pool::Pool;
use crate::placement::Problem;
use crate::{Error, Placement, Plan, Stop};

/// A function of a set, which [`greedy`] grows one item at a time.
pub trait Objective {
    /// What adding each of `items`, on its own, to the set so far would gain.
    fn gains(&mut self, items: &[usize]) -> Result<Vec<f64>, Error>;

    /// Adds an item to the set.
    fn add(&mut self, item: usize) -> Result<(), Error>;

    /// The search ends once no gain is above this.
    fn negligible_gain(&self) -> f64 {
        0.0
    }

    /// Whether no gain is ever negative, and none ever grows as the set does. Only then does a plan
    /// carry a [guarantee](Plan::guarantee).
    fn is_submodular(&self) -> bool {
        false
    }
}

/// Which items are scored again after each pick. Unless the search is stochastic, all are scored before the first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rescoring {
    /// Every item: plain greedy search.
    #[default]
    All,
    /// Only until a fresh gain beats every stale one (Minoux 1978). This equals plain greedy search
    /// if gains never grow. The value of information is not like that, so for it this is a heuristic.
    Lazy,
    /// The items with the best stale gains.
    Best {
        /// How many.
        count: usize,
        /// Whether the last round also scores every item, to report an [`Audit`](crate::Audit).
        audit: bool,
    },
    /// A random sample each round, so that the whole search scores each item about ln(1 / `shortfall`)
    /// times however many it picks (Mirzasoleiman and others 2015).
    Stochastic {
        /// How much of the guarantee to give up, between 0 and 0.6.
        shortfall: f64,
        /// The samples' seed.
        seed: u64,
    },
}

/// Picks up to `count` of `items`, each time the one that gains most. A tie goes to the item listed
/// first. If the objective returns [`Error::Cancelled`], the plan holds the picks so far.
///
/// ```
/// use wherenext_voi::{Error, Objective, Rescoring, greedy};
///
/// /// Covers as many bits as it can.
/// struct Cover(u8);
/// const SETS: [u8; 3] = [0b00111, 0b00110, 0b11000];
///
/// impl Objective for Cover {
///     fn gains(&mut self, items: &[usize]) -> Result<Vec<f64>, Error> {
///         Ok(items.iter().map(|&item| (SETS[item] & !self.0).count_ones().into()).collect())
///     }
///
///     fn add(&mut self, item: usize) -> Result<(), Error> {
///         Ok(self.0 |= SETS[item])
///     }
/// }
///
/// assert_eq!(greedy(&mut Cover(0), &[0, 1, 2], 3, Rescoring::Lazy)?.sites(), [0, 2]);
/// # Ok::<(), Error>(())
/// ```
pub fn greedy(
    objective: &mut impl Objective,
    items: &[usize],
    count: usize,
    rescoring: Rescoring,
) -> Result<Plan, Error> {
    rescoring.check()?;
    let mut pool = Pool::new(objective, items, &vec![1.0; items.len()], count)?;
    let mut plan = pool.grow(f64::INFINITY, count, rescoring)?;
    plan.guarantee = guarantee(objective, &plan, rescoring);
    Ok(plan)
}

/// Picks among `items`, each time the one that gains most for its entry of `costs`, while `budget` lasts.
///
/// That can be beaten by one dear item alone. The plan is then that item, and `objective` is left
/// holding the set that it beat. A stochastic search has no guarantee here.
pub fn greedy_within_budget(
    objective: &mut impl Objective,
    items: &[usize],
    costs: &[f64],
    budget: f64,
    rescoring: Rescoring,
) -> Result<Plan, Error> {
    check::length("costs", costs.len(), items.len())?;
    check::POSITIVE.all("costs", costs)?;
    check::NON_NEGATIVE.one("budget", budget)?;
    rescoring.check()?;
    let expected_picks = (budget / wherenext_numerics::stats::mean(costs)) as usize;
    let mut pool = Pool::new(objective, items, costs, expected_picks)?;
    let mut plan = pool.grow(budget, usize::MAX, rescoring)?;
    if let Some((item, gain)) = pool.best_alone
        && gain > plan.gains.iter().sum()
    {
        plan.sites = vec![item];
        plan.gains = vec![gain];
    }

    if !matches!(rescoring, Rescoring::Stochastic { .. }) {
        plan.guarantee = guarantee(objective, &plan, rescoring).map(|share| 0.5 * share);
    }
    Ok(plan)
}

fn guarantee(objective: &impl Objective, plan: &Plan, rescoring: Rescoring) -> Option<f64> {
    let shortfall = match rescoring {
        Rescoring::All | Rescoring::Lazy => 0.0,
        Rescoring::Stochastic { shortfall, .. } => shortfall,
        Rescoring::Best { .. } => return None,
    };
    (objective.is_submodular() && plan.stop != Stop::Cancelled)
        .then_some(1.0 - (-1.0_f64).exp() - shortfall)
}

impl Rescoring {
    fn check(self) -> Result<(), Error> {
        if let Self::Best { count, .. } = self {
            check::count("the number rescored", count, 1..=usize::MAX)?;
        }
        if let Self::Stochastic { shortfall, .. } = self {
            let allowed = Requirement::new("above 0 and at most 0.6", |x| x > 0.0 && x <= 0.6);
            allowed.one("shortfall", shortfall)?;
        }
        Ok(())
    }
}

impl Problem<'_> {
    /// A greedy search among the candidates that reports each pick, and ends at a `negligible` gain.
    pub fn greedy(
        &self,
        objective: impl Objective,
        count: usize,
        rescoring: Rescoring,
        negligible: f64,
    ) -> Result<Plan, Error> {
        let wanted = count.min(self.candidates.len());
        let mut watched = Watched {
            objective,
            problem: self,
            picked: 0,
            wanted: check::count("count", wanted, 0..=Placement::MOST_SITES)?,
            negligible,
        };
        greedy(&mut watched, &self.candidates, count, rescoring)
    }
}

struct Watched<'a, O> {
    objective: O,
    problem: &'a Problem<'a>,
    picked: usize,
    wanted: usize,
    negligible: f64,
}

impl<O: Objective> Objective for Watched<'_, O> {
    fn gains(&mut self, sites: &[usize]) -> Result<Vec<f64>, Error> {
        self.problem.report(self.picked, self.wanted)?;
        self.objective.gains(sites)
    }

    fn add(&mut self, site: usize) -> Result<(), Error> {
        self.picked += 1;
        if self.picked < self.wanted {
            return self.objective.add(site);
        }
        // The plan is whole, so there is nothing left to update or to cancel.
        self.problem.report(self.picked, self.wanted).or(Ok(()))
    }

    fn negligible_gain(&self) -> f64 {
        self.negligible
    }
}
