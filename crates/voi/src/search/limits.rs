//! What the terms allow beside some offers, and why a plan has no more.

use std::collections::HashSet;

use super::Stop;
use super::market::{Basket, Market, Offer, Standing};

impl Market<'_> {
    /// How many more sites may go beside the `chosen` offers.
    pub fn room(&self, chosen: &[usize]) -> usize {
        let most = self
            .terms
            .count
            .unwrap_or(usize::MAX)
            .min(self.terms.capacity());
        most.saturating_sub(chosen.len())
    }

    /// Whether an offer may go beside the `chosen` ones, budget aside. While a required site is missing,
    /// only such a one may.
    fn fits_beside(&self, chosen: &[usize]) -> impl Fn(usize) -> bool {
        let held: Vec<&Offer> = self
            .pending()
            .iter()
            .chain(chosen)
            .map(|&at| &self.offers[at])
            .collect();
        let count = |standing| {
            held.iter()
                .filter(|offer| offer.standing == standing)
                .count()
        };
        let lacks_required = count(Standing::Required) < self.terms.required.len();
        let has_room = self.room(chosen) > 0 && !lacks_required;
        let may_be_new = self
            .terms
            .most_new
            .is_none_or(|most| count(Standing::New) < most);
        let taken: HashSet<usize> = held.iter().map(|offer| offer.pick.site).collect();

        move |offer| {
            let Offer { pick, standing, .. } = self.offers[offer];
            let crowds = |other: &&Offer| {
                let either_is_new = standing == Standing::New || other.standing == Standing::New;
                either_is_new && self.terms.are_too_close(pick.site, other.pick.site)
            };
            let is_allowed = match standing {
                Standing::Required => true,
                Standing::Old => has_room && !held.iter().any(crowds),
                Standing::New => has_room && may_be_new && !held.iter().any(crowds),
                Standing::Pending => false,
            };
            is_allowed && !taken.contains(&pick.site)
        }
    }

    /// Whether the terms allow an offer beside the `chosen` ones.
    pub fn allows_beside(&self, chosen: &[usize]) -> impl Fn(usize) -> bool {
        let fits = self.fits_beside(chosen);
        let spent = self.cost(chosen);
        move |offer| self.terms.affords(spent + self.offers[offer].cost) && fits(offer)
    }

    /// Why `basket` has no more sites.
    pub fn stop(&self, basket: &Basket) -> Stop {
        let chosen = basket.offers();
        let mut allowed = self.open();
        allowed.retain({
            let allows = self.allows_beside(chosen);
            move |&offer| allows(offer)
        });
        let would_gain = || {
            let mut nets = self.nets_with(basket, &allowed).into_iter().zip(&allowed);
            let bar = basket.net + self.negligible(basket);
            nets.any(|(net, &offer)| net + self.terms.price * self.offers[offer].cost > bar)
        };

        if Some(chosen.len()) == self.terms.count {
            Stop::Complete
        } else if self.surrogates.iter().all(|own| own.places.len() == 0) {
            Stop::NothingUndecided
        } else if self.room(chosen) == 0 {
            Stop::TooManySites
        } else if !self.open().into_iter().any(self.fits_beside(chosen)) {
            Stop::NoCandidatesLeft
        } else if allowed.is_empty() {
            Stop::BudgetSpent
        } else if self.terms.price > 0.0 && would_gain() {
            Stop::NotWorthTheCost
        } else {
            Stop::NothingToGain
        }
    }
}
