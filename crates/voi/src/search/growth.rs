//! Growing and trimming a basket, one offer at a time.

use super::market::{Basket, Market, Standing};
use super::terms::LEAST_COST;
use super::{Objective, Rescoring, greedy};
use crate::Error;

/// Every offer is scored again after each pick while that takes no more lookups than this.
const MOST_RESCORED: usize = 1_000_000;

/// What makes one offer better than another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Merit {
    Gain,
    GainForCost,
    /// The gain for its [burden](super::Terms::burden), as if any site that is not yet held could be had.
    BeyondTheTerms,
}

struct Growth<'a> {
    market: &'a Market<'a>,
    basket: Basket,
    merit: Merit,
}

impl Objective for Growth<'_> {
    fn gains(&mut self, offers: &[usize]) -> Result<Vec<f64>, Error> {
        Ok(self.market.merits(&self.basket, offers, self.merit))
    }

    fn add(&mut self, offer: usize) -> Result<(), Error> {
        self.market.add(&mut self.basket, &[offer]);
        Ok(())
    }
}

/// Takes out the offer that is missed least, while the basket has more than `most` or costs too much.
struct Trimming<'a> {
    market: &'a Market<'a>,
    basket: Basket,
    most: usize,
}

impl Objective for Trimming<'_> {
    fn gains(&mut self, offers: &[usize]) -> Result<Vec<f64>, Error> {
        let Self { market, basket, .. } = self;
        let is_too_dear = !market.terms.affords(market.cost(basket.offers()));
        if !is_too_dear && basket.offers().len() <= self.most {
            return Ok(vec![0.0; offers.len()]);
        }
        let negligible = market.negligible(basket);
        let relief_for_loss = |(net, &offer): (f64, &usize)| {
            let cost = market.offers[offer].cost;
            let loss = (basket.net - net + market.terms.price * cost).max(negligible);
            (if is_too_dear { cost } else { 1.0 }) * negligible / loss
        };
        Ok(market
            .nets_without(basket, offers)
            .into_iter()
            .zip(offers)
            .map(relief_for_loss)
            .collect())
    }

    fn add(&mut self, offer: usize) -> Result<(), Error> {
        self.market.remove(&mut self.basket, offer);
        Ok(())
    }
}

/// Puts a basket's offers in order, and keeps what each adds.
struct Ordering<'a> {
    market: &'a Market<'a>,
    basket: Basket,
    gains: Vec<f64>,
}

impl Objective for Ordering<'_> {
    fn gains(&mut self, offers: &[usize]) -> Result<Vec<f64>, Error> {
        let Self { market, basket, .. } = self;
        let gain = |(net, &offer): (f64, &usize)| match market.offers[offer].standing {
            Standing::Required => f64::MAX,
            _ => net - basket.net,
        };
        Ok(market
            .nets_with(basket, offers)
            .into_iter()
            .zip(offers)
            .map(gain)
            .collect())
    }

    fn add(&mut self, offer: usize) -> Result<(), Error> {
        let before = self.market.value(&self.basket);
        self.market.add(&mut self.basket, &[offer]);
        self.gains.push(self.market.value(&self.basket) - before);
        Ok(())
    }

    fn negligible_gain(&self) -> f64 {
        f64::MIN
    }
}

impl Market<'_> {
    fn rescoring(&self, offers: &[usize]) -> Rescoring {
        if offers.len() * self.lookups() <= MOST_RESCORED {
            Rescoring::All
        } else {
            Rescoring::Lazy
        }
    }

    /// Each offer's merit beside `basket`. It is 0 for one that is not allowed, or gains nothing.
    pub fn merits(&self, basket: &Basket, offers: &[usize], merit: Merit) -> Vec<f64> {
        let allows = self.allows_beside(basket.offers());
        let is_open = |&at: &usize| match merit {
            Merit::BeyondTheTerms => {
                let site = self.offers[offers[at]].position;
                basket
                    .offers()
                    .iter()
                    .all(|&held| self.offers[held].position != site)
            }
            _ => allows(offers[at]),
        };
        let open: Vec<usize> = (0..offers.len()).filter(is_open).collect();
        let nets = self.nets_with(
            basket,
            &open.iter().map(|&at| offers[at]).collect::<Vec<_>>(),
        );

        let negligible = self.negligible(basket);
        let mut merits = vec![0.0; offers.len()];
        for (at, net) in open.into_iter().zip(nets) {
            let cost = self.offers[offers[at]].cost.max(LEAST_COST);
            let (gain, divisor) = match merit {
                Merit::Gain => (net - basket.net, 1.0),
                Merit::GainForCost => (net - basket.net, cost),
                Merit::BeyondTheTerms => (
                    net - basket.net + self.terms.price * cost,
                    self.terms.burden(cost),
                ),
            };
            if gain > negligible {
                merits[at] = (gain / divisor).min(f64::MAX);
            }
        }
        merits
    }

    /// Adds the best of some `offers`, up to `count` times, for as long as one gains anything.
    pub fn grown(
        &self,
        basket: Basket,
        offers: &[usize],
        merit: Merit,
        count: usize,
    ) -> Result<Basket, Error> {
        let mut growth = Growth {
            market: self,
            basket,
            merit,
        };
        greedy(&mut growth, offers, count, self.rescoring(offers))?;
        Ok(growth.basket)
    }

    /// Adds as many of some `offers` as the terms allow.
    pub fn filled(&self, basket: Basket, offers: &[usize], merit: Merit) -> Result<Basket, Error> {
        let room = self.room(basket.offers());
        self.grown(basket, offers, merit, room)
    }

    /// The greedy plan from `basket` on. Under a budget it is the better of two: by gain, and by gain
    /// for cost.
    pub fn completed(&self, basket: Basket) -> Result<Basket, Error> {
        let by_gain = self.filled(basket.clone(), &self.open(), Merit::Gain)?;
        if self.terms.budget.is_none() {
            return Ok(by_gain);
        }
        let for_cost = self.filled(basket, &self.open(), Merit::GainForCost)?;
        Ok(if for_cost.net > by_gain.net {
            for_cost
        } else {
            by_gain
        })
    }

    /// `basket` without its least useful offers, until it has no more than `most` and is affordable.
    pub fn trimmed(&self, basket: Basket, most: usize) -> Result<Basket, Error> {
        let mut offers = basket.offers().to_vec();
        offers.retain(|&offer| self.offers[offer].standing != Standing::Required);
        let mut trimming = Trimming {
            market: self,
            basket,
            most,
        };
        greedy(
            &mut trimming,
            &offers,
            offers.len(),
            self.rescoring(&offers),
        )?;
        Ok(trimming.basket)
    }

    /// The sites that have one of these `standings`, each with the cheapest sensor.
    pub fn cheapest_of(&self, standings: &[Standing]) -> Vec<usize> {
        let sensors = &self.terms.sensors;
        let cheapest =
            (0..sensors.len()).min_by(|&a, &b| sensors[a].cost.total_cmp(&sensors[b].cost));
        let offers = self
            .open()
            .into_iter()
            .skip(cheapest.unwrap_or(0))
            .step_by(sensors.len());
        offers
            .filter(|&offer| standings.contains(&self.offers[offer].standing))
            .collect()
    }

    /// Some `offers` with as many of the starting sites as still fit. A station that tells nothing is
    /// not worth the trouble of closing, unless it has a price.
    pub fn with_old_restored(&self, mut offers: Vec<usize>) -> Vec<usize> {
        for old in self.cheapest_of(&[Standing::Old]) {
            if self.terms.price == 0.0 && self.room(&offers) > 0 && self.allows_beside(&offers)(old)
            {
                offers.push(old);
            }
        }
        offers
    }

    pub fn required(&self) -> Basket {
        self.basket(&self.cheapest_of(&[Standing::Required]))
    }

    /// Some `offers` with the required ones first and the rest in greedy order, and what each adds.
    pub fn in_greedy_order(&self, offers: &[usize]) -> Result<(Vec<usize>, Vec<f64>), Error> {
        let mut offers = offers.to_vec();
        offers.sort_unstable();
        let mut ordering = Ordering {
            market: self,
            basket: self.empty.clone(),
            gains: Vec::new(),
        };
        let plan = greedy(
            &mut ordering,
            &offers,
            offers.len(),
            self.rescoring(&offers),
        )?;
        Ok((plan.sites, ordering.gains))
    }
}
