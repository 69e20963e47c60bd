use serde::{Deserialize, Serialize};
use wherenext_traits::check;

use crate::{Audit, Error, Plan, Stop};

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
}

/// Which items are scored again after each pick. All are scored before the first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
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
        /// Whether the last round also scores every item, to report an [`Audit`].
        audit: bool,
    },
}

/// The items not yet picked, each with its latest gain.
struct Pool<'a, O> {
    objective: &'a mut O,
    items: Vec<usize>,
    gains: Vec<f64>,
}

impl<O: Objective> Pool<'_, O> {
    fn rescore(&mut self, positions: &[usize]) -> Result<(), Error> {
        let gains = self.objective.gains(&positions.iter().map(|&at| self.items[at]).collect::<Vec<_>>())?;
        check::length("the objective's gains", gains.len(), positions.len())?;
        check::FINITE.all("the objective's gains", &gains)?;
        // Adding zero turns −0 into 0, so that the two tie.
        positions.iter().zip(gains).for_each(|(&at, gain)| self.gains[at] = gain + 0.0);
        Ok(())
    }

    fn order(&self, a: usize, b: usize) -> std::cmp::Ordering {
        self.gains[b].total_cmp(&self.gains[a]).then(a.cmp(&b))
    }

    fn best_of(&self, positions: &[usize]) -> usize {
        positions.iter().copied().min_by(|&a, &b| self.order(a, b)).unwrap_or(0)
    }

    /// Rescores as asked, and returns the position of the pick.
    fn choose(&mut self, rescoring: Rescoring) -> Result<usize, Error> {
        let mut ranking: Vec<usize> = (0..self.items.len()).collect();
        let mut fresh = match rescoring {
            Rescoring::All => ranking.len(),
            Rescoring::Lazy => 1,
            Rescoring::Best { count, .. } => count.min(ranking.len()),
        };
        if rescoring != Rescoring::All {
            ranking.sort_by(|&a, &b| self.order(a, b));
        }
        self.rescore(&ranking[..fresh])?;
        while rescoring == Rescoring::Lazy
            && fresh < ranking.len()
            && self.order(ranking[fresh], self.best_of(&ranking[..fresh])).is_lt()
        {
            // Batches double, so that an objective can score in parallel at no more than twice the work.
            let more = (2 * fresh).min(ranking.len());
            self.rescore(&ranking[fresh..more])?;
            fresh = more;
        }
        Ok(self.best_of(&ranking[..fresh]))
    }

    fn audit(&mut self, chosen: usize) -> Result<Audit, Error> {
        let all: Vec<usize> = (0..self.items.len()).collect();
        self.rescore(&all)?;
        let rank = 1 + all.iter().filter(|&&other| self.order(other, chosen).is_lt()).count();
        Ok(Audit { rank, best: self.items[self.best_of(&all)], rescored: all.len() })
    }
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
    check::distinct("items", items)?;
    if let Rescoring::Best { count, .. } = rescoring {
        check::count("the number rescored", count, 1..=usize::MAX)?;
    }
    let mut pool = Pool { objective, items: items.to_vec(), gains: vec![0.0; items.len()] };
    let mut plan = Plan::empty(Stop::Complete);
    let mut search = || -> Result<Stop, Error> {
        for round in 0..count {
            if pool.items.is_empty() {
                return Ok(Stop::NoCandidatesLeft);
            }
            let rule = if round == 0 { Rescoring::All } else { rescoring };
            let mut chosen = pool.choose(rule)?;
            if pool.gains[chosen] <= pool.objective.negligible_gain() && rule != Rescoring::All {
                // Stale gains are no ground for giving up.
                chosen = pool.choose(Rescoring::All)?;
            }
            let (item, gain) = (pool.items[chosen], pool.gains[chosen]);
            if gain <= pool.objective.negligible_gain() {
                return Ok(Stop::NothingToGain);
            }
            if round + 1 == count && matches!(rescoring, Rescoring::Best { audit: true, .. }) {
                plan.audit = Some(pool.audit(chosen)?);
            }
            plan.sites.push(item);
            plan.gains.push(gain);
            pool.items.remove(chosen);
            pool.gains.remove(chosen);
            pool.objective.add(item)?;
        }
        Ok(Stop::Complete)
    };
    plan.stop = search().or_else(|error| if error == Error::Cancelled { Ok(Stop::Cancelled) } else { Err(error) })?;
    Ok(plan)
}
