//! What can be bought, and what a set of purchases is worth by the surrogates.

use std::cell::Cell;
use std::collections::HashSet;

use wherenext_numerics::stats::mean;

use super::Terms;
use super::shortlist::Shortlist;
use super::surrogate::Surrogate;
use crate::Error;
use crate::field::{Conditioning, Pick};
use crate::placement::Problem;

/// The tables' rounding, as a share of the values in them.
const ROUNDING: f64 = 1e-6;

/// Scoring a batch costs as much as this many lookups, beside its own. A lookup costs as much as
/// taking out this many earlier readings.
const WORK_PER_BATCH: usize = 20_000;
const READINGS_PER_LOOKUP: usize = 30;

/// This share of the mean value breaks the worst case's many ties.
const TIE_BREAK: f64 = 0.001;

/// A sensor at a site. Offers go by their positions in the market's list.
pub(super) struct Offer {
    pub pick: Pick,
    /// The site's position in the shortlist.
    pub position: usize,
    pub cost: f64,
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Required,
    /// The search started from it.
    Old,
    New,
    Pending,
}

/// Some offers, with what they do to each field.
#[derive(Clone)]
pub(super) struct Basket {
    /// The pending offers, and then the chosen ones.
    held: Vec<usize>,
    pending: usize,
    conditionings: Vec<Conditioning<f32>>,
    /// What the chosen ones add, less their priced cost.
    pub net: f64,
}

impl Basket {
    pub fn offers(&self) -> &[usize] {
        &self.held[self.pending..]
    }
}

pub(super) struct Market<'a> {
    pub terms: &'a Terms,
    /// Site after site, an offer for each sensor. The pending ones come last.
    pub offers: Vec<Offer>,
    pub surrogates: Vec<Surrogate>,
    /// With only the pending readings.
    pub empty: Basket,
    /// What those are worth in each field.
    bases: Vec<f64>,
    /// Each field's weight in the mean.
    weights: Vec<f64>,
    /// For the worst case, what each field's value is multiplied by to compare it with the others'.
    pub scales: Option<Vec<f64>>,
    /// Table lookups so far, as a measure of time that is the same on every machine.
    pub work: Cell<f64>,
}

impl<'a> Market<'a> {
    pub fn new(
        problems: &[&Problem<'_>],
        terms: &'a Terms,
        shortlist: Shortlist,
        keep_going: &(dyn Fn() -> Result<(), Error> + Sync),
    ) -> Result<Self, Error> {
        let mut sites = shortlist.sites;
        let offers = offers_at(terms, &mut sites);
        let mut surrogates = Vec::new();
        for (problem, places) in problems.iter().zip(shortlist.places) {
            surrogates.push(Surrogate::new(
                problem, &sites, &offers, places, keep_going,
            )?);
        }

        let held: Vec<usize> = (offers.len() - terms.pending.len()..offers.len()).collect();
        let mut conditionings = Vec::new();
        let mut bases = Vec::new();
        for surrogate in &surrogates {
            let mut conditioning = Conditioning::new(surrogate.places.len());
            surrogate.continue_with(&mut conditioning, &held);
            bases.push(surrogate.value(&conditioning));
            conditionings.push(conditioning);
        }
        Ok(Self {
            terms,
            offers,
            surrogates,
            empty: Basket {
                pending: held.len(),
                held,
                conditionings,
                net: 0.0,
            },
            bases,
            weights: vec![1.0 / problems.len() as f64; problems.len()],
            scales: None,
            work: Cell::new(0.0),
        })
    }

    /// Turns to judging by the worst case, and returns a plan to start from.
    ///
    /// Greedy search for the worst case takes sites that serve every field a little, and passes over
    /// those that serve one well. So that plan is the greedy one for the mean of the scaled values.
    pub fn judge_by_worst_case(&mut self) -> Result<Basket, Error> {
        let even = self.weights.clone();
        let mut bests = Vec::new();
        for field in 0..even.len() {
            self.weights.fill(0.0);
            self.weights[field] = 1.0;
            bests.push(self.value(&self.completed(self.required())?));
        }
        // Each brings a greedy plan for that field alone to the mean of those plans.
        let scale = |&best: &f64| if best > 0.0 { mean(&bests) / best } else { 0.0 };
        let scales: Vec<f64> = bests.iter().map(scale).collect();

        self.weights = scales
            .iter()
            .zip(&even)
            .map(|(scale, weight)| scale * weight)
            .collect();
        let balanced = self.completed(self.required())?;
        self.weights = even;
        self.scales = Some(scales);
        Ok(self.basket(balanced.offers()))
    }

    /// Every offer that is not pending.
    pub fn open(&self) -> Vec<usize> {
        (0..self.offers.len() - self.empty.pending).collect()
    }

    /// The offers that are paid for already.
    pub fn pending(&self) -> &[usize] {
        &self.empty.held
    }

    /// The lookups in scoring one offer.
    pub fn lookups(&self) -> usize {
        self.surrogates
            .iter()
            .map(|own| own.places.len())
            .sum::<usize>()
            .max(1)
    }

    pub fn picks(&self, offers: &[usize]) -> Vec<Pick> {
        offers
            .iter()
            .map(|&offer| self.offers[offer].pick)
            .collect()
    }

    /// The pending readings, and then those of `offers`.
    pub fn picks_after_pending(&self, offers: &[usize]) -> Vec<Pick> {
        self.picks(&[self.pending(), offers].concat())
    }

    /// The offers that take these `picks`, which are on the shortlist.
    pub fn offers_of(&self, picks: &[Pick]) -> Vec<usize> {
        let find = |pick: &Pick| self.offers.iter().position(|offer| offer.pick == *pick);
        picks.iter().filter_map(find).collect()
    }

    pub fn cost(&self, offers: &[usize]) -> f64 {
        offers
            .iter()
            .fold(0.0, |total, &offer| total + self.offers[offer].cost)
    }

    pub fn value(&self, basket: &Basket) -> f64 {
        basket.net + self.terms.price * self.cost(basket.offers())
    }

    /// One figure from the value in each field, less the price of a `cost`.
    pub fn net(&self, value_in: impl Fn(usize) -> f64, cost: f64) -> f64 {
        let weighted = self.weights.iter().enumerate();
        let mut value: f64 = weighted
            .map(|(field, weight)| weight * value_in(field))
            .sum();
        if let Some(scales) = &self.scales {
            let counted = (0..scales.len()).filter(|&field| scales[field] > 0.0);
            let worst = counted
                .map(|field| scales[field] * value_in(field))
                .reduce(f64::min);
            value = (1.0 - TIE_BREAK) * worst.unwrap_or(0.0) + TIE_BREAK * value;
        }
        value - self.terms.price * cost
    }

    /// A smaller change to a basket's value is rounding.
    pub fn negligible(&self, basket: &Basket) -> f64 {
        let size = self.net(
            |at| self.surrogates[at].largest_stake + self.bases[at].abs(),
            0.0,
        );
        ROUNDING * (size + 2.0 * self.value(basket).abs())
    }

    fn spend(&self, basket: &Basket, offers: usize) {
        let per_offer = self.lookups() * (1 + basket.held.len() / READINGS_PER_LOOKUP);
        self.work
            .set(self.work.get() + (offers * per_offer + WORK_PER_BATCH) as f64);
    }

    fn revalue(&self, basket: &mut Basket) {
        self.spend(basket, 2);
        let each = self.surrogates.iter().zip(&basket.conditionings);
        let values: Vec<f64> = each.map(|(surrogate, own)| surrogate.value(own)).collect();
        basket.net = self.net(|at| values[at] - self.bases[at], self.cost(basket.offers()));
    }

    pub fn add(&self, basket: &mut Basket, offers: &[usize]) {
        basket.held.extend(offers);
        for (surrogate, conditioning) in self.surrogates.iter().zip(&mut basket.conditionings) {
            surrogate.continue_with(conditioning, &basket.held);
        }
        self.revalue(basket);
    }

    pub fn remove(&self, basket: &mut Basket, offer: usize) {
        if let Some(position) = basket.held.iter().position(|&held| held == offer) {
            basket.held.remove(position);
            for conditioning in &mut basket.conditionings {
                conditioning.remove(position);
            }
            self.spend(basket, READINGS_PER_LOOKUP);
            self.revalue(basket);
        }
    }

    pub fn basket(&self, offers: &[usize]) -> Basket {
        let mut basket = self.empty.clone();
        self.add(&mut basket, offers);
        basket
    }

    /// The net value of `basket` with each of some further `offers`, whatever the terms.
    pub fn nets_with(&self, basket: &Basket, offers: &[usize]) -> Vec<f64> {
        let values = |at: usize| {
            self.surrogates[at].values_with(&basket.conditionings[at], &basket.held, offers)
        };
        self.nets(basket, offers, 1.0, values)
    }

    /// Its net value without each of some `offers` that it holds.
    pub fn nets_without(&self, basket: &Basket, offers: &[usize]) -> Vec<f64> {
        let find = |offer: &usize| basket.held.iter().position(|held| held == offer);
        let positions: Vec<usize> = offers.iter().filter_map(find).collect();
        let values =
            |at: usize| self.surrogates[at].values_without(&basket.conditionings[at], &positions);
        self.nets(basket, offers, -1.0, values)
    }

    fn nets(
        &self,
        basket: &Basket,
        offers: &[usize],
        sign: f64,
        values_in: impl Fn(usize) -> Vec<f64>,
    ) -> Vec<f64> {
        self.spend(basket, offers.len());
        let values: Vec<Vec<f64>> = (0..self.surrogates.len()).map(values_in).collect();
        let spent = self.cost(basket.offers());
        let net = |(at, &offer): (usize, &usize)| {
            let cost = spent + sign * self.offers[offer].cost;
            self.net(|field| values[field][at] - self.bases[field], cost)
        };
        offers.iter().enumerate().map(net).collect()
    }
}

/// Every sensor at each of `sites`, and then the pending readings, whose sites are added.
fn offers_at(terms: &Terms, sites: &mut Vec<usize>) -> Vec<Offer> {
    let required: HashSet<&usize> = terms.required.iter().collect();
    let old: HashSet<&usize> = terms.start.iter().collect();
    let offer = |pick: Pick, position, standing| Offer {
        pick,
        position,
        cost: terms.cost(pick),
        standing,
    };

    let mut offers = Vec::new();
    for (position, &site) in sites.iter().enumerate() {
        let standing = if required.contains(&site) {
            Standing::Required
        } else if old.contains(&site) {
            Standing::Old
        } else {
            Standing::New
        };
        let picks = terms.sensors.iter().map(|&sensor| Pick { site, sensor });
        offers.extend(picks.map(|pick| offer(pick, position, standing)));
    }
    for pick in terms.pending_picks() {
        offers.push(offer(pick, sites.len(), Standing::Pending));
        sites.push(pick.site);
    }
    offers
}
