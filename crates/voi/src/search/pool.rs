//! The rounds of a greedy search.

use std::cmp::Ordering;

use rand::seq::SliceRandom;
use wherenext_numerics::stream::{stream, subseed};
use wherenext_traits::check;

use crate::{Audit, Error, Objective, Plan, Rescoring, Stop};

#[derive(Clone, Copy)]
struct Entry {
    item: usize,
    cost: f64,
    /// The latest that was found.
    gain: f64,
}

/// The items not yet picked.
pub(super) struct Pool<'a, O> {
    objective: &'a mut O,
    entries: Vec<Entry>,
    /// The items at the start, over the picks expected.
    items_per_pick: f64,
    /// The first round's best single item, with its gain.
    pub best_alone: Option<(usize, f64)>,
}

impl<'a, O: Objective> Pool<'a, O> {
    pub fn new(
        objective: &'a mut O,
        items: &[usize],
        costs: &[f64],
        expected_picks: usize,
    ) -> Result<Self, Error> {
        check::distinct("items", items)?;
        let entry = |(&item, &cost): (&usize, &f64)| Entry {
            item,
            cost,
            gain: 0.0,
        };
        Ok(Self {
            objective,
            entries: items.iter().zip(costs).map(entry).collect(),
            items_per_pick: items.len() as f64 / expected_picks.min(items.len()).max(1) as f64,
            best_alone: None,
        })
    }

    /// Picks up to `count` items within a `budget`.
    pub fn grow(&mut self, budget: f64, count: usize, rescoring: Rescoring) -> Result<Plan, Error> {
        let mut plan = Plan::empty(Stop::Complete);
        plan.stop = match self.pick_into(&mut plan, budget, count, rescoring) {
            Err(Error::Cancelled) => Stop::Cancelled,
            outcome => outcome?,
        };
        Ok(plan)
    }

    fn pick_into(
        &mut self,
        plan: &mut Plan,
        budget: f64,
        count: usize,
        rescoring: Rescoring,
    ) -> Result<Stop, Error> {
        let items = self.entries.len();
        let mut left = budget * (1.0 + 1e-12);
        for round in 0..count {
            self.entries.retain(|entry| entry.cost <= left);
            if self.entries.is_empty() {
                return Ok(if round == items {
                    Stop::NoCandidatesLeft
                } else {
                    Stop::BudgetSpent
                });
            }

            let is_sampled = matches!(rescoring, Rescoring::Stochastic { .. });
            let rule = if round == 0 && !is_sampled {
                Rescoring::All
            } else {
                rescoring
            };
            let mut chosen = self.choose(rule)?;
            // Stale gains are no ground for giving up.
            if !self.is_worthwhile(chosen) && rule != Rescoring::All {
                chosen = self.choose(Rescoring::All)?;
            }
            if !self.is_worthwhile(chosen) {
                return Ok(Stop::NothingToGain);
            }

            let pick = self.entries[chosen];
            if round == 0 {
                let best = self.entries.iter().min_by(|a, b| b.gain.total_cmp(&a.gain));
                self.best_alone = best.map(|entry| (entry.item, entry.gain));
            }
            if round + 1 == count && matches!(rescoring, Rescoring::Best { audit: true, .. }) {
                plan.audit = Some(self.audit(chosen)?);
            }
            plan.sites.push(pick.item);
            plan.gains.push(pick.gain);
            left -= pick.cost;
            self.entries.remove(chosen);
            self.objective.add(pick.item)?;
        }
        Ok(Stop::Complete)
    }

    fn is_worthwhile(&self, at: usize) -> bool {
        self.entries[at].gain > self.objective.negligible_gain()
    }

    fn rescore(&mut self, positions: &[usize]) -> Result<(), Error> {
        let items: Vec<usize> = positions.iter().map(|&at| self.entries[at].item).collect();
        let gains = self.objective.gains(&items)?;
        check::length("the objective's gains", gains.len(), positions.len())?;
        check::FINITE.all("the objective's gains", &gains)?;
        for (&at, gain) in positions.iter().zip(gains) {
            // Adding zero turns −0 into 0, so that the two tie.
            self.entries[at].gain = gain + 0.0;
        }
        Ok(())
    }

    /// The better entry comes first. A negligible gain is no bargain, however cheap.
    fn order(&self, one: usize, other: usize) -> Ordering {
        let gain = |at: usize| self.entries[at].gain;
        let merit = |at| {
            if self.is_worthwhile(at) {
                gain(at) / self.entries[at].cost
            } else {
                f64::MIN
            }
        };
        let by_merit = merit(other).total_cmp(&merit(one));
        by_merit
            .then(gain(other).total_cmp(&gain(one)))
            .then(one.cmp(&other))
    }

    fn best_of(&self, positions: &[usize]) -> usize {
        positions
            .iter()
            .copied()
            .min_by(|&a, &b| self.order(a, b))
            .unwrap_or(0)
    }

    /// Rescores as asked, and returns the position of the pick.
    fn choose(&mut self, rescoring: Rescoring) -> Result<usize, Error> {
        let size = self.entries.len();
        let mut ranking: Vec<usize> = (0..size).collect();
        if matches!(rescoring, Rescoring::Lazy | Rescoring::Best { .. }) {
            ranking.sort_by(|&a, &b| self.order(a, b));
        }
        let mut fresh = match rescoring {
            Rescoring::All => size,
            Rescoring::Lazy => 1,
            Rescoring::Best { count, .. } => count.min(size),
            Rescoring::Stochastic { shortfall, seed } => {
                ranking.shuffle(&mut stream(subseed(seed, "greedy"), size));
                ((self.items_per_pick * -shortfall.ln()).ceil() as usize).clamp(1, size)
            }
        };
        self.rescore(&ranking[..fresh])?;

        // Batches double, so that an objective can score in parallel at no more than twice the work.
        while rescoring == Rescoring::Lazy
            && fresh < size
            && self
                .order(ranking[fresh], self.best_of(&ranking[..fresh]))
                .is_lt()
        {
            let more = (2 * fresh).min(size);
            self.rescore(&ranking[fresh..more])?;
            fresh = more;
        }
        Ok(self.best_of(&ranking[..fresh]))
    }

    fn audit(&mut self, chosen: usize) -> Result<Audit, Error> {
        let all: Vec<usize> = (0..self.entries.len()).collect();
        self.rescore(&all)?;
        let better = all
            .iter()
            .filter(|&&other| self.order(other, chosen).is_lt());
        Ok(Audit {
            rank: 1 + better.count(),
            best: self.entries[self.best_of(&all)].item,
            rescored: all.len(),
        })
    }
}
