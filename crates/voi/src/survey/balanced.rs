use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::descending_order;
use wherenext_traits::{Belief, Members, Rng, check};

use super::policy::best;
use super::sampling::{FINALISTS, highest};
use super::stakes::Stakes;
use super::{Budget, Policy, Situation};
use crate::field::{Field, Marginals, Pick};
use crate::{Error, Outlook, Threshold};

/// The heaviest members with this share of the weight are pooled. The rest would add time and
/// hardly move a choice.
const POOLED_WEIGHT: f64 = 0.95;
/// What is left of a goal's value after each hop towards it, in which the plan may change.
const DISCOUNT: f64 = 0.8;
/// This many of those members give the correlations, and all of them the means and variances. More
/// made no difference to the loss of replayed surveys.
const MOST_POOLED: usize = 4;
/// How many distinct goals are looked ahead to: enough for one in each direction.
const GOALS: usize = 12;
/// Sites are valued this many at a time, which keeps a small map's block in the processor's cache.
const SMALL_BATCH: usize = 48;
/// A large map's field is not in the cache anyway, so it is read for this many sites at a time.
const LARGE_BATCH: usize = 512;

/// Maps what is beyond the line *and* finds the peak, and will cross dull ground to do either.
///
/// A site's value is what one reading there is expected to save on the calls, plus what it is
/// expected to add to the declared hotspot (the knowledge gradient of Frazier, Powell and Dayanik
/// 2009, against the strongest single rival). The second counts for nothing at first and for double
/// at the end, because mapping shows where to look for the peak. A stop is then judged with the best
/// goal that it leads on to, whose value shrinks by a fifth for each hop. Under a budget in hours,
/// values are taken per hour.
///
/// The members with 95% of the weight are pooled into one Gaussian for this. On a map of up to 2,000
/// places, every site is valued on every place in doubt. On a larger one, some hundreds of sites are
/// valued on a weighted sample of those places, and the best 16 stops again on all of them. So a
/// choice takes time linear in the places.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Balanced {
    peak_worth: f64,
}

impl Balanced {
    /// `peak_worth` is the loss, in the threshold's units, of declaring a hotspot one unit of the
    /// field short of the peak. On a log scale, 50 prices a hotspot 10% short like five false alarms.
    pub fn new(peak_worth: f64) -> Self {
        Self { peak_worth }
    }
}

pub(super) fn heavy_members<'a>(
    belief: &'a dyn Belief,
) -> Result<Members<'a, dyn Belief + 'a>, Error> {
    let weights = Marginals::weights_of(belief)?;
    let mut heavy = Vec::new();
    let mut weight_held = 0.0;
    for member in descending_order(&weights) {
        if weight_held < POOLED_WEIGHT {
            heavy.push(member);
            weight_held += weights[member];
        }
    }
    Ok(Members::of(belief, &heavy)?)
}

/// The belief as one Gaussian.
pub(super) struct View<'a> {
    field: Field<'a>,
    batch: usize,
    pub outlook: Outlook,
    /// On the belief's latent scale.
    pub threshold: Threshold,
}

impl<'a> View<'a> {
    pub fn of(
        now: &Situation<'_>,
        members: &'a Members<'a, dyn Belief + 'a>,
    ) -> Result<Self, Error> {
        let field = Field::new(members, now.belief.noise_variance().into())?;
        let threshold = now.rules.threshold.on_scale_of(now.belief)?;
        Ok(Self {
            outlook: Outlook::new(&field.marginals, &threshold, &0.0.into())?,
            batch: if now.is_large() {
                LARGE_BATCH
            } else {
                SMALL_BATCH
            },
            threshold,
            field,
        })
    }

    /// How far a surprise of one standard deviation at each of `sites` moves each of `places`, row by row.
    fn moves(&self, sites: &[usize], places: &[usize]) -> Result<Vec<f64>, Error> {
        let pooled = self.field.pooled(MOST_POOLED);
        let mut block = pooled.covariances(sites, places)?;
        for (row, &site) in block.chunks_mut(places.len()).zip(sites) {
            let scale = pooled.reading_sd(Pick::at(site)).recip();
            for covariance in row {
                *covariance *= scale;
            }
        }
        Ok(block)
    }

    pub fn all_stakes(&self) -> Stakes<'_> {
        Stakes::all(&self.outlook, &self.threshold)
    }

    /// The value of one reading at each of `sites`.
    pub fn values(
        &self,
        sites: &[usize],
        stakes: &Stakes<'_>,
        peak_worth: f64,
    ) -> Result<Vec<f64>, Error> {
        let mut values = Vec::with_capacity(sites.len());
        for batch in sites.chunks(self.batch) {
            for moves in self
                .moves(batch, &stakes.places)?
                .chunks(stakes.places.len())
            {
                values.push(stakes.saving(moves) + peak_worth * stakes.knowledge_gradient(moves));
            }
        }
        check::FINITE.all("the sites' values", &values)?;
        Ok(values)
    }

    /// The share of each site's value that a reading at `goal` leaves. Two sites that see the same
    /// thing are not worth twice one.
    fn shares_left(&self, goal: usize, sites: &[usize]) -> Result<Vec<f64>, Error> {
        let mut shares = self.moves(&[goal], sites)?;
        for (share, &site) in shares.iter_mut().zip(sites) {
            let explained = (*share / self.outlook.sds[site]).powi(2).min(1.0);
            *share = (1.0 - explained).powi(2);
        }
        Ok(shares)
    }
}

/// What a value counts for at the end of a journey of these `hops` and this `travel`. It is discounted,
/// and taken for each plain stop's worth of budget that a hop uses.
fn ease(budget: Budget, hops: u32, travel: f64) -> f64 {
    let hops = hops.max(1);
    let spent_on_hop = budget.spending(1, travel / f64::from(hops));
    DISCOUNT.powi(hops as i32 - 1) * budget.spending(1, 0.0) / spent_on_hop
}

/// The sites that are considered, in order.
struct Candidates {
    sites: Vec<usize>,
    /// Of one reading at each.
    values: Vec<f64>,
    /// Those values, at the ease of getting there.
    appeals: Vec<f64>,
    /// The positions of those that could be the next stop.
    stops: Vec<usize>,
}

impl Candidates {
    /// For each of the `stops`, the value of the best goal that it leads on to.
    fn onward_values(&self, now: &Situation<'_>, view: &View<'_>) -> Result<Vec<f64>, Error> {
        let rules = now.rules;
        let mut appeals = self.appeals.clone();
        let mut onward = vec![0.0_f64; self.stops.len()];
        for _ in 0..GOALS {
            let Some(chosen) = best(0..appeals.len(), |at| appeals[at]) else {
                break;
            };
            let goal = self.sites[chosen];
            let hops_to_goal = rules.hops_to(goal, &now.logbook.excluded);
            let costs_to_goal = rules.travel.costs_to(goal);
            let shares_left = view.shares_left(goal, &self.sites)?;

            for (onward, &stop) in onward.iter_mut().zip(&self.stops) {
                let site = self.sites[stop];
                if let Some(hops) = hops_to_goal[site]
                    && let Some(first_leg) = now.reach.outward[site]
                    && let Some(second_leg) = costs_to_goal[site]
                    && now
                        .reach
                        .affords(1 + hops.max(1) as usize, first_leg + second_leg, goal)
                {
                    let value = shares_left[stop] * self.values[chosen];
                    *onward = onward.max(DISCOUNT * value * ease(rules.budget, hops, second_leg));
                }
            }
            for (appeal, share) in appeals.iter_mut().zip(shares_left) {
                *appeal *= share;
            }
            appeals[chosen] = 0.0;
        }
        Ok(onward)
    }
}

impl Policy for Balanced {
    fn goal(&self, now: &Situation<'_>, _: &mut dyn Rng) -> Result<Option<usize>, Error> {
        let budget = now.rules.budget;
        check::NON_NEGATIVE.one("peak_worth", self.peak_worth)?;
        let peak_worth = self.peak_worth * 2.0 * now.spent / budget.total();
        let members = heavy_members(now.belief)?;
        let view = View::of(now, &members)?;
        let hops = now.hops();
        let ease_of = |site: usize| {
            let travel = now.reach.outward[site].unwrap_or(0.0);
            ease(budget, hops[site].unwrap_or(0), travel)
        };

        let mut sites = now.accessible_by(&hops);
        let stakes = if now.is_large() {
            sites = view.sample_sites(&sites, ease_of);
            sites.extend(view.sample_sites(now.nearby, ease_of));
            sites.sort_unstable();
            sites.dedup();
            view.sample_stakes(&sites, now.nearby)
        } else {
            view.all_stakes()
        };
        let values = view.values(&sites, &stakes, peak_worth)?;
        let appeal = |at: usize| values[at] * ease_of(sites[at]);
        let position = |site: &usize| sites.binary_search(site).ok();
        let candidates = Candidates {
            appeals: (0..sites.len()).map(appeal).collect(),
            stops: now.nearby.iter().filter_map(position).collect(),
            sites,
            values,
        };

        let onward = candidates.onward_values(now, &view)?;
        let merit = |(&stop, onward): (&usize, &f64)| candidates.appeals[stop] + onward;
        let merits: Vec<f64> = candidates.stops.iter().zip(&onward).map(merit).collect();
        let site_of = |stop: usize| candidates.sites[candidates.stops[stop]];
        if !now.is_large() {
            return Ok(best(0..merits.len(), |stop| merits[stop]).map(site_of));
        }

        let finalists = highest(&merits, FINALISTS);
        let sites: Vec<usize> = finalists.iter().copied().map(site_of).collect();
        let values = view.values(&sites, &view.all_stakes(), peak_worth)?;
        let merit = |at: usize| values[at] * ease_of(sites[at]) + onward[finalists[at]];
        Ok(best(0..sites.len(), merit).map(|at| sites[at]))
    }
}
