//! Iterated local search on the surrogates: exchange sites until none helps, shake, and go again.

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use wherenext_numerics::stats::descending_order;
use wherenext_numerics::stream::Stream;

use super::growth::Merit;
use super::market::{Basket, Market, Standing};
use crate::Error;

/// An offer is tried against as many others as take this many lookups, and at least this many. A
/// quarter are the best anywhere, and the rest are those most like it.
const LOOKUPS_PER_EXCHANGE: usize = 200_000;
const FEWEST_RIVALS: usize = 32;

/// A descent ends when a sweep gains less than this share of the value, or after this much work.
const SETTLED: f64 = 1e-3;
const DESCENT_WORK: f64 = 2e9;

/// Shaking ends after this many shakes in a row find nothing better, or after this much work. Effort
/// multiplies both, and the work of a descent.
const PATIENCE: f64 = 100.0;
const SHAKING_WORK: f64 = 2e8;

/// The chances that a shake drops every site, and that it changes the sensors at required ones.
const CHANCE_OF_RESTART: f64 = 0.1;
const CHANCE_OF_CHEAPEST: f64 = 0.3;
const CHANCE_OF_OTHER_SENSOR: f64 = 0.4;

impl Market<'_> {
    fn rivals_per_offer(&self) -> usize {
        (LOOKUPS_PER_EXCHANGE / self.lookups()).max(FEWEST_RIVALS)
    }

    /// The offers that would add most to `basket`, or all of them if they are few.
    pub fn hopefuls(&self, basket: &Basket) -> Vec<usize> {
        let open = self.open();
        if open.len() <= self.rivals_per_offer() {
            return open;
        }
        let mut best = descending_order(&self.merits(basket, &open, Merit::BeyondTheTerms));
        best.truncate(self.rivals_per_offer() / 4);
        best
    }

    /// The offers that are worth trying in place of `offer`.
    pub fn rivals(&self, offer: usize, hopefuls: &[usize]) -> Vec<usize> {
        let position = self.offers[offer].position;
        let likeness = |other: usize| {
            let is_same_site = self.offers[other].position == position;
            self.surrogates[0].correlation(offer, other).abs() + f64::from(is_same_site)
        };
        let mut rivals =
            descending_order(&self.open().into_iter().map(likeness).collect::<Vec<_>>());
        rivals.truncate(self.rivals_per_offer() * 3 / 4);
        rivals.extend(hopefuls);
        rivals.sort_unstable();
        rivals.dedup();
        rivals
    }

    /// The best that can be made of `basket` by taking out one `offer`.
    fn replaced(&self, basket: &Basket, offer: usize, hopefuls: &[usize]) -> Result<Basket, Error> {
        let mut rest = basket.clone();
        self.remove(&mut rest, offer);
        let rivals = self.rivals(offer, hopefuls);

        // With costs, the freed money may buy several cheap sites instead.
        let is_required = self.offers[offer].standing == Standing::Required;
        let mut refilled = None;
        if self.terms.budget.is_some() && !is_required {
            refilled = Some(self.filled(rest.clone(), &rivals, Merit::GainForCost)?);
        }
        let swapped = self.filled(rest, &rivals, Merit::Gain)?;
        let holds_site = |&held: &usize| self.offers[held].position == self.offers[offer].position;
        if is_required && !swapped.offers().iter().any(holds_site) {
            return Ok(basket.clone());
        }
        Ok(refilled
            .filter(|other| other.net > swapped.net)
            .unwrap_or(swapped))
    }

    /// Exchanges offers until that gains next to nothing.
    pub fn descend(&self, mut basket: Basket) -> Result<Basket, Error> {
        let limit = self.work.get() + DESCENT_WORK * self.terms.effort;
        while self.work.get() < limit {
            let before = basket.net;
            let hopefuls = self.hopefuls(&basket);
            for offer in basket.offers().to_vec() {
                if self.work.get() < limit {
                    let other = self.replaced(&basket, offer, &hopefuls)?;
                    if other.net > basket.net + self.negligible(&basket) {
                        basket = other;
                    }
                }
            }
            if basket.net - before <= SETTLED * self.value(&basket).abs() {
                break;
            }
        }
        Ok(basket)
    }

    /// Some offers without a few of them, or now and then without any.
    fn thinned(&self, offers: &[usize], rng: &mut Stream) -> Vec<usize> {
        let is_required = |offer: &usize| self.offers[*offer].standing == Standing::Required;
        let (mut required, mut free): (Vec<usize>, Vec<usize>) =
            offers.iter().copied().partition(is_required);
        free.shuffle(rng);
        let dropped = match rng.random_bool(CHANCE_OF_RESTART) {
            true => free.len(),
            false => rng.random_range(1..=3.max(free.len() / 3)),
        };
        free.truncate(free.len().saturating_sub(dropped));

        if rng.random_bool(CHANCE_OF_CHEAPEST) {
            required = self.cheapest_of(&[Standing::Required]);
        }
        // A required site can only get a dearer sensor if that is bought before the rest.
        if !required.is_empty() && rng.random_bool(CHANCE_OF_OTHER_SENSOR) {
            let sensors = self.terms.sensors.len();
            let mut changed = required.clone();
            let offer = &mut changed[rng.random_range(0..required.len())];
            *offer = *offer - *offer % sensors + rng.random_range(0..sensors);
            if self.terms.affords(self.cost(&changed)) {
                required = changed;
            }
        }
        while !self.terms.affords(self.cost(&required) + self.cost(&free)) && free.pop().is_some() {
        }
        [required, free].concat()
    }

    /// Drops some offers, forces in one at random, and fills up. That can find sites that are worth
    /// little apart and much together.
    fn shaken(&self, offers: &[usize], rng: &mut Stream) -> Result<Basket, Error> {
        let mut basket = self.basket(&self.thinned(offers, rng));
        let open = self.open();
        let merits = self.merits(&basket, &open, Merit::BeyondTheTerms);
        let least = 0.01 * merits.iter().copied().fold(1e-200, f64::max);
        let allowed: Vec<usize> = {
            let allows = self.allows_beside(basket.offers());
            open.iter()
                .copied()
                .filter(|&offer| allows(offer))
                .collect()
        };
        if let Ok(&forced) = allowed.choose_weighted(rng, |&offer| merits[offer].max(least)) {
            self.add(&mut basket, &[forced]);
        }

        let by_cost = self.terms.budget.is_some() && rng.random();
        self.filled(
            basket,
            &open,
            if by_cost {
                Merit::GainForCost
            } else {
                Merit::Gain
            },
        )
    }

    /// Adds to `peaks` the sets that no one exchange improves, with their net values. It stays best
    /// first. `report` hears the share of the work that is done.
    pub fn explore(
        &self,
        peaks: &mut Vec<(Vec<usize>, f64)>,
        rng: &mut Stream,
        report: impl Fn(f64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let allowance = SHAKING_WORK * self.terms.effort;
        let start = self.work.get();
        // A shake scores every offer several times, so on a large map few would fit, and gain nothing.
        let least_work = (self.offers.len() * self.lookups() * peaks[0].0.len().max(1)) as f64;
        let mut fruitless = 0.0;
        while fruitless < PATIENCE * self.terms.effort
            && self.work.get() - start + 10.0 * least_work < allowance
        {
            report((self.work.get() - start) / allowance)?;
            let basket = self.descend(self.shaken(&peaks[0].0, rng)?)?;
            let mut offers = basket.offers().to_vec();
            offers.sort_unstable();

            fruitless += 1.0;
            if peaks.iter().all(|(other, _)| *other != offers) {
                let bar = basket.net - self.negligible(&basket);
                let rank = peaks.partition_point(|(_, other)| *other >= bar);
                peaks.insert(rank, (offers, basket.net));
                if rank == 0 {
                    fruitless = 0.0;
                }
            }
        }
        Ok(())
    }
}
