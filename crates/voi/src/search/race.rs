//! Exchanges judged by the simulated joint value. A mixture is not quite its pooled Gaussian, so the
//! surrogates only name the rivals.

use wherenext_numerics::stats::descending_order;
use wherenext_numerics::stream::subseed;

use super::market::{Market, Standing};
use crate::Error;
use crate::placement::Problem;
use crate::value::Trial;

/// A rival's work is members × places × simulations, and preparing it is worth this many simulations.
/// A heat gives each as many as this work allows, within these limits.
const PREPARATION: f64 = 150.0;
const WORK_PER_RIVAL: f64 = 4e6;
const HEAT_LENGTHS: [f64; 2] = [96.0, 4000.0];

/// A heat has as many rivals as this work allows, within these limits.
const WORK_PER_HEAT: f64 = 6e8;
const RIVALS: [f64; 2] = [6.0, 48.0];

/// This many go on to a final, on fresh simulations and this many times more of them.
const FINALISTS: usize = 4;
const FINAL_LENGTH: f64 = 4.0;

/// The race ends after this many rounds, or with a win by less than this share of the value.
const ROUNDS: f64 = 4.0;
const SETTLED: f64 = 2e-3;

/// Past this many readings one exchange can gain very little, while the work of valuing a set grows
/// as their square. Effort raises it.
const MOST_READINGS: f64 = 100.0;

/// A rival that is behind by this many standard errors drops out.
const HOPELESS: f64 = 2.5;

/// How far a rival is ahead of the holder in net value, on common random numbers.
struct Lead {
    rival: Vec<usize>,
    value: f64,
    error: f64,
}

pub(super) struct Race<'a> {
    pub market: &'a Market<'a>,
    pub problems: &'a [&'a Problem<'a>],
}

impl Race<'_> {
    /// The work in one simulation of one set.
    fn size(&self) -> f64 {
        let each = self.problems.iter().zip(&self.market.surrogates);
        let sizes = each.map(|(problem, surrogate)| {
            problem.field.marginals.members()
                * surrogate.places.len()
                * problem.loss.relative_work()
        });
        sizes.sum::<usize>().max(1) as f64
    }

    /// Effort multiplies the length of a heat, its rivals and the rounds, each by its square root.
    fn with_effort(&self, amount: f64) -> f64 {
        (amount * self.market.terms.effort.sqrt()).ceil()
    }

    fn heat_length(&self) -> f64 {
        (WORK_PER_RIVAL / self.size()).clamp(HEAT_LENGTHS[0], HEAT_LENGTHS[1])
    }

    /// Each rival's lead over `holder`, best first.
    fn leads(
        &self,
        holder: &[usize],
        rivals: Vec<Vec<usize>>,
        length: f64,
        seed: u64,
    ) -> Result<Vec<Lead>, Error> {
        if rivals.is_empty() {
            return Ok(Vec::new());
        }
        let market = self.market;
        let sets = [&[], holder]
            .into_iter()
            .chain(rivals.iter().map(Vec::as_slice));
        let sets: Vec<_> = sets
            .map(|offers| market.picks_after_pending(offers))
            .collect();
        let trial = Trial {
            simulations: self.with_effort(length).max(HEAT_LENGTHS[0]) as usize,
            seed,
            jackknife: false,
            progress: None,
        };
        let mut results = Vec::new();
        for (problem, surrogate) in self.problems.iter().zip(&market.surrogates) {
            results.push(problem.values(&sets, &surrogate.places, trial)?);
        }

        let worths: Vec<_> = results.iter().map(|values| values.values()).collect();
        let net = |set: usize, offers: &[usize]| {
            market.net(
                |at| worths[at][set].value - worths[at][0].value,
                market.cost(offers),
            )
        };
        let mut leads = Vec::new();
        for (set, rival) in (2..).zip(rivals) {
            let mut error = 0.0;
            for values in &results {
                error += values.difference(set, 1)?.simulation_error / results.len() as f64;
            }
            let value = net(set, &rival) - net(1, holder);
            leads.push(Lead {
                rival,
                value,
                error,
            });
        }
        leads.sort_by(|a, b| b.value.total_cmp(&a.value));
        Ok(leads)
    }

    /// The `wanted` sets one change away that the surrogates like best, with a share for each offer.
    fn neighbours(&self, holder: &[usize], wanted: usize) -> Vec<Vec<usize>> {
        let market = self.market;
        let whole = market.basket(holder);
        let hopefuls = market.hopefuls(&whole);
        let mut options: Vec<(Vec<usize>, f64)> = Vec::new();
        // Of a long list, only the offers that would be missed least are worth the trouble.
        let weakest = descending_order(&market.nets_without(&whole, holder));
        for offer in weakest.into_iter().take(wanted).map(|at| holder[at]) {
            let mut rest = whole.clone();
            market.remove(&mut rest, offer);
            let allows = market.allows_beside(rest.offers());
            let mut rivals = market.rivals(offer, &hopefuls);
            rivals.retain(|&rival| rival != offer && allows(rival));

            let mut own: Vec<_> = market
                .nets_with(&rest, &rivals)
                .into_iter()
                .zip(rivals)
                .collect();
            own.sort_by(|a, b| b.0.total_cmp(&a.0));
            own.truncate(2 * wanted.div_ceil(holder.len()));
            options.extend(
                own.into_iter()
                    .map(|(net, rival)| ([rest.offers(), &[rival]].concat(), net)),
            );
            if market.terms.price > 0.0 && market.offers[offer].standing != Standing::Required {
                options.push((rest.offers().to_vec(), rest.net));
            }
        }

        // Without a price, the surrogates have already added whatever gains anything.
        if market.terms.price > 0.0 {
            let allows = market.allows_beside(holder);
            let further: Vec<usize> = hopefuls
                .into_iter()
                .filter(|&offer| allows(offer))
                .collect();
            for (&offer, net) in further.iter().zip(market.nets_with(&whole, &further)) {
                options.push(([holder, &[offer]].concat(), net));
            }
        }
        options.sort_by(|a, b| b.1.total_cmp(&a.1));
        options
            .into_iter()
            .take(wanted)
            .map(|(set, _)| set)
            .collect()
    }

    /// `holder` with several of the single exchanges that are ahead of it: two, four, eight and so on.
    fn merged(&self, holder: &[usize], leads: &[Lead]) -> Vec<Vec<usize>> {
        let only_in = |one: &[usize], other: &[usize]| -> Vec<usize> {
            one.iter()
                .copied()
                .filter(|offer| !other.contains(offer))
                .collect()
        };
        let mut steps = vec![holder.to_vec()];
        for Lead { rival, .. } in leads.iter().filter(|lead| lead.value > 0.0) {
            let (&[out], &[new]) = (&only_in(holder, rival)[..], &only_in(rival, holder)[..])
            else {
                continue;
            };
            let latest = &steps[steps.len() - 1];
            let rest = only_in(latest, &[out]);
            if rest.len() < latest.len() && self.market.allows_beside(&rest)(new) {
                steps.push([rest, vec![new]].concat());
            }
        }
        let last = steps.len() - 1;
        let is_tried =
            |&(count, _): &(usize, _)| count > 1 && (count.is_power_of_two() || count == last);
        steps
            .into_iter()
            .enumerate()
            .filter(is_tried)
            .map(|(_, set)| set)
            .collect()
    }

    /// Improves `holder` for as long as a rival is ahead by more than its standard error. `others`
    /// enter the first heat. `report` hears the share of the rounds that are done.
    pub fn run(
        &self,
        holder: &mut Vec<usize>,
        mut others: Vec<Vec<usize>>,
        seed: u64,
        report: impl Fn(f64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let readings = self.market.pending().len() + holder.len();
        if readings as f64 > self.with_effort(MOST_READINGS).max(MOST_READINGS) {
            return Ok(());
        }

        let length = self.heat_length();
        let affordable = WORK_PER_HEAT / (self.size() * (length + PREPARATION));
        let wanted = self.with_effort(affordable.clamp(RIVALS[0], RIVALS[1])) as usize;
        let start = self.market.basket(holder);
        let settled = SETTLED * self.market.value(&start).abs();
        let negligible = self.market.negligible(&start);
        others.truncate(wanted.div_ceil(4));

        let rounds = self.with_effort(ROUNDS);
        for round in 0..rounds as usize {
            report(round as f64 / rounds)?;
            let seed = |stage: &str| subseed(seed, &format!("{stage} {round}"));
            let mut rivals = self.neighbours(holder, wanted);
            rivals.append(&mut others);
            let mut heat = self.leads(holder, rivals, length, seed("heat"))?;
            heat.retain(|lead| lead.value + HOPELESS * lead.error >= 0.0);

            let mut finalists = self.merged(holder, &heat);
            finalists.extend(heat.into_iter().take(FINALISTS).map(|lead| lead.rival));
            let leads = self.leads(holder, finalists, FINAL_LENGTH * length, seed("final"))?;
            let Some(winner) = leads
                .into_iter()
                .find(|lead| lead.value > lead.error + negligible)
            else {
                break;
            };
            *holder = winner.rival;
            if winner.value < settled {
                break;
            }
        }
        Ok(())
    }
}
