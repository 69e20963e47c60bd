//! The steps of a search, in order.

use rand::RngExt;
use wherenext_numerics::stream::{Stream, stream, subseed};
use wherenext_traits::{InvalidInput, check};

use super::growth::Merit;
use super::market::{Basket, Market, Standing};
use super::race::Race;
use super::shortlist::Scout;
use super::{Across, Stop, Terms};
use crate::field::Pick;
use crate::placement::Problem;
use crate::{Error, Worth};

/// Each round around the best sites also looks around this many runners-up for each of them, and at
/// least a few more. At a higher effort the last repeats.
const RUNNERS_UP: [f64; 4] = [2.0, 0.5, 0.0, 0.0];
const FEW: f64 = 8.0;

/// Those rounds end once one gains less than this share of the value, which the error of a sample of
/// places can account for.
const SETTLED: f64 = 5e-3;

/// Progress is reported in this many steps for each of three stages.
const STEPS: usize = 100;

pub(super) struct Found<'a> {
    pub market: Market<'a>,
    pub offers: Vec<usize>,
    pub stop: Stop,
    /// In each field.
    pub worths: Vec<Worth>,
}

/// A search under way. Its best plan so far survives a cancellation.
struct Search<'a, 'p> {
    problems: &'p [&'p Problem<'p>],
    scout: Scout<'p>,
    rng: Stream,
    market: Market<'a>,
    first: Vec<Pick>,
    best: Vec<usize>,
}

pub(super) fn search<'a>(
    problems: &[&Problem<'_>],
    across: Across,
    terms: &'a Terms,
) -> Result<Found<'a>, Error> {
    let problem = problems[0];
    for other in problems {
        check::length(
            "another field's places",
            other.field.places(),
            problem.field.places(),
        )?;
    }
    terms.check(problem.field.places())?;
    let scout = Scout::new(problems, across, terms);
    check::count(
        "count",
        terms.count.unwrap_or(0).min(scout.sites()),
        0..=terms.capacity(),
    )?;

    let mut rng = stream(subseed(problem.seed, "recommend"), 0);
    let shortlist = scout.spread(&mut rng);
    let is_whole = scout.is_whole(&shortlist);
    let mut market = Market::new(problems, terms, shortlist, &|| problem.report(0, 3 * STEPS))?;
    let mut balanced = None;
    if across == Across::WorstCase {
        balanced = Some(market.judge_by_worst_case()?);
    }
    let (first, start) = openings(&market)?;
    let start = balanced
        .filter(|other| other.net > start.net)
        .unwrap_or(start);

    let mut search = Search {
        problems,
        scout,
        rng,
        first: market.picks(first.offers()),
        best: start.offers().to_vec(),
        market,
    };
    match search.improve(start, is_whole) {
        Err(Error::Cancelled) => search.finish(Some(Stop::Cancelled)),
        outcome => outcome.and_then(|()| search.finish(None)),
    }
}

/// The plan that the search must not fall behind, and the one that it sets out from.
fn openings(market: &Market<'_>) -> Result<(Basket, Basket), Error> {
    let terms = market.terms;
    let required = market.required();
    let least = market.cost(required.offers());
    if !terms.affords(least) {
        return Err(Error::Input(InvalidInput::Value {
            argument: "budget",
            index: None,
            value: terms.budget.unwrap_or(0.0),
            expected: format!("at least {least}, which the required sites cost"),
        }));
    }
    if terms.start.is_empty() {
        let greedy = market.completed(required)?;
        return Ok((greedy.clone(), greedy));
    }

    let given = market.basket(&market.cheapest_of(&[Standing::Required, Standing::Old]));
    let given = market.trimmed(given, market.room(&[]))?;
    let kept = market.completed(given.clone())?;
    // The same again with room made for every new site that is allowed.
    let renewed = market.completed(match terms.most_new {
        Some(most) => market.trimmed(given.clone(), given.offers().len().saturating_sub(most))?,
        None => required,
    })?;
    Ok((
        given,
        if renewed.net > kept.net {
            renewed
        } else {
            kept
        },
    ))
}

impl Search<'_, '_> {
    /// Reports that a `share` of a `stage` is done.
    fn reporter(&self, stage: usize) -> impl Fn(f64) -> Result<(), Error> + Sync + use<'_> {
        let problem = self.problems[0];
        move |share| problem.report(stage * STEPS + (share * STEPS as f64) as usize, 3 * STEPS)
    }

    fn improve(&mut self, start: Basket, is_whole: bool) -> Result<(), Error> {
        if self.market.terms.effort == 0.0 {
            return Ok(());
        }
        let mut basket = self.market.descend(start)?;
        self.best = basket.offers().to_vec();
        if !is_whole && !self.best.is_empty() {
            basket = self.close_in(basket)?;
        }

        self.best.sort_unstable();
        let mut peaks = vec![(self.best.clone(), basket.net)];
        let mut rng = self.rng.clone();
        let outcome = self.market.explore(&mut peaks, &mut rng, self.reporter(1));
        self.best = peaks.remove(0).0;
        outcome?;
        if self
            .problems
            .iter()
            .all(|own| own.field.marginals.members() == 1)
        {
            return Ok(());
        }

        let mut others = vec![self.market.offers_of(&self.first)];
        others.extend(peaks.into_iter().map(|(offers, _)| offers));
        let race = Race {
            market: &self.market,
            problems: self.problems,
        };
        let mut best = self.best.clone();
        let outcome = race.run(&mut best, others, rng.random(), self.reporter(2));
        self.best = best;
        outcome
    }

    /// Searches again around the best sites, until that gains little.
    fn close_in(&mut self, mut basket: Basket) -> Result<Basket, Error> {
        let terms = self.market.terms;
        let rounds = (RUNNERS_UP.len() as f64 * terms.effort.sqrt()).ceil() as usize;
        let sites = |picks: &[Pick]| picks.iter().map(|pick| pick.site).collect::<Vec<_>>();
        for round in 0..rounds {
            let report = || self.problems[0].report(round * STEPS / rounds, 3 * STEPS);
            report()?;
            let picks = self.market.picks(basket.offers());
            let new_sites = picks.len().min(terms.most_new.unwrap_or(usize::MAX));
            let share = RUNNERS_UP[round.min(RUNNERS_UP.len() - 1)];
            let extra = (share * (new_sites as f64 + FEW)) as usize;
            let wider =
                self.market
                    .grown(basket, &self.market.open(), Merit::BeyondTheTerms, extra)?;

            let anchors = sites(&self.market.picks(wider.offers()));
            let shortlist =
                self.scout
                    .around(&anchors, picks.len(), &sites(&self.first), &mut self.rng)?;
            let is_last = self.scout.is_whole(&shortlist);
            let mut market = Market::new(self.problems, terms, shortlist, &report)?;
            // This shortlist is about the plan, and cannot tell what is best for one field alone.
            market.scales = self.market.scales.take();
            self.market = market;

            self.best = self.market.offers_of(&picks);
            let held = self.market.basket(&self.best);
            let before = held.net;
            basket = self.market.descend(self.market.completed(held)?)?;
            self.best = basket.offers().to_vec();
            if is_last || basket.net - before < SETTLED * self.market.value(&basket).abs() {
                break;
            }
        }
        Ok(basket)
    }
}

impl<'a> Search<'a, '_> {
    /// Values the best plan and the first over the whole map, and keeps the better. Under a price,
    /// neither may turn out to pay, so buying only what is required competes too.
    fn finish(self, stop: Option<Stop>) -> Result<Found<'a>, Error> {
        let market = self.market;
        let mut plans = vec![
            market.with_old_restored(self.best),
            market.offers_of(&self.first),
        ];
        if market.terms.price > 0.0 {
            plans.push(market.required().offers().to_vec());
        }
        for offers in &mut plans {
            offers.sort_unstable();
        }
        plans.dedup();

        let mut sets = vec![market.picks_after_pending(&[])];
        sets.extend(
            plans
                .iter()
                .map(|offers| market.picks_after_pending(offers)),
        );
        let mut worths = vec![Vec::new(); plans.len()];
        for problem in self.problems {
            let values = problem.reported_values(&sets, None)?;
            for (plan, worths) in worths.iter_mut().enumerate() {
                worths.push(values.difference(plan + 1, 0)?);
            }
        }

        let net = |plan: usize| market.net(|at| worths[plan][at].value, market.cost(&plans[plan]));
        let keep_better = |best, plan| if net(plan) > net(best) { plan } else { best };
        let better = (1..plans.len()).fold(0, keep_better);
        let offers = plans.swap_remove(better);
        Ok(Found {
            stop: stop.unwrap_or_else(|| market.stop(&market.basket(&offers))),
            worths: worths.swap_remove(better),
            offers,
            market,
        })
    }
}
