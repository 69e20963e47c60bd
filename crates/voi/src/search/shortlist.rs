//! The part of a map that one round of the search looks at.
//!
//! A small problem is looked at whole. Otherwise the first round has a spread of the candidates, and
//! each later one has the best sites so far and their neighbours. Neighbours are known by their
//! correlations, so no coordinates are needed.

use std::collections::{BTreeSet, HashSet};

use rand::RngExt;
use rayon::prelude::*;
use wherenext_numerics::slice::{add_scaled, sum};
use wherenext_numerics::stats::{descending_order, mean};
use wherenext_numerics::stream::Stream;

use super::surroundings::Surroundings;
use super::terms::LEAST_COST;
use super::{Across, Terms};
use crate::field::Pick;
use crate::placement::Problem;
use crate::value::Sample;
use crate::{Error, Sensor};

/// The first round has this many candidates, a later one half as many, and each at least this many
/// for every site of the plan.
const CANDIDATES: usize = 1024;
const CANDIDATES_PER_SITE: usize = 6;

/// The places that are sampled for each site of the plan, and the limits on them all.
const PLACES_PER_SITE: usize = 400;
const PLACES: [usize; 2] = [3072, 16_384];

/// A place is left out if its stake is below this share of the mean.
const NEGLIGIBLE_STAKE: f64 = 1e-4;

/// In a later round, this share of the sample follows the stakes wherever they are.
const UNFOCUSED: f64 = 0.1;

/// Neighbours come from as many candidates as this many of the first round's stand for, and have at
/// least this share of the nearest one's correlation.
const NEIGHBOURHOOD: usize = 4;
const LEAST_LIKENESS: f64 = 0.3;

pub(super) struct Shortlist {
    /// The required sites, those that the search starts from, and then the others.
    pub sites: Vec<usize>,
    /// For each problem.
    pub places: Vec<Sample>,
}

/// Draws up shortlists.
pub(super) struct Scout<'a> {
    problems: &'a [&'a Problem<'a>],
    across: Across,
    terms: &'a Terms,
    /// The sites that are on every shortlist, and the other candidates.
    fixed: Vec<usize>,
    open: Vec<usize>,
    /// For each problem, each place's stake unless that is negligible.
    stakes: Vec<Vec<f64>>,
}

impl<'a> Scout<'a> {
    pub fn new(problems: &'a [&'a Problem<'a>], across: Across, terms: &'a Terms) -> Self {
        let mut seen: HashSet<usize> = terms.forbidden.iter().copied().collect();
        seen.extend(terms.pending_picks().map(|pick| pick.site));
        let mut fixed = [&terms.required[..], &terms.start].concat();
        fixed.retain(|&site| seen.insert(site));
        let mut open = problems[0].candidates.to_vec();
        open.retain(|site| terms.most_new != Some(0) && !seen.contains(site));

        Self {
            problems,
            across,
            terms,
            fixed,
            open,
            stakes: problems
                .iter()
                .map(|own| without_negligible(own.loss.stakes()))
                .collect(),
        }
    }

    /// The most sites that any plan could have.
    pub fn sites(&self) -> usize {
        self.fixed.len() + self.open.len()
    }

    fn cost(&self, site: usize) -> f64 {
        let sensor = self.terms.sensors[0];
        self.terms.cost(Pick { site, sensor }).max(LEAST_COST)
    }

    /// About how many new sites the plan will have, at most.
    fn expected_sites(&self) -> usize {
        let costs: Vec<f64> = self.open.iter().map(|&site| self.cost(site)).collect();
        let affordable = self
            .terms
            .budget
            .map(|budget| (2.0 * budget / mean(&costs)) as usize);
        let limits = [self.terms.count, self.terms.most_new, affordable];
        limits
            .into_iter()
            .flatten()
            .fold(Terms::MOST_SITES, usize::min)
    }

    /// Whether a shortlist left nothing out.
    pub fn is_whole(&self, shortlist: &Shortlist) -> bool {
        shortlist.sites.len() == self.sites() && !shortlist.places.iter().any(Sample::is_partial)
    }

    /// The first round's: the candidates with most to learn about themselves, some more by their
    /// stakes, and some from anywhere.
    pub fn spread(&self, rng: &mut Stream) -> Shortlist {
        let expected = self.expected_sites();
        let size = CANDIDATES.max(CANDIDATES_PER_SITE * expected);
        let mut chosen: BTreeSet<usize> = BTreeSet::new();
        if self.open.len() <= size {
            chosen.extend(0..self.open.len());
        } else {
            let promise = self.own_values_for_cost();
            chosen.extend(
                descending_order(&promise)
                    .into_iter()
                    .take(expected + size / 8),
            );
            chosen.extend(Sample::in_proportion(&promise, size / 2, rng).places);
            let anywhere = vec![1.0; self.open.len()];
            chosen.extend(Sample::in_proportion(&anywhere, size - chosen.len(), rng).places);
        }

        let sites = chosen.into_iter().map(|at| self.open[at]);
        self.shortlist(
            sites.collect(),
            self.stakes.clone(),
            expected + self.fixed.len(),
            rng,
        )
    }

    /// For each open candidate, what reading it would be worth to its own place, over its burden.
    fn own_values_for_cost(&self) -> Vec<f64> {
        let mut values = vec![0.0; self.open.len()];
        for problem in self.problems {
            let parts = self.open.par_chunks(PLACES[0]);
            let own = parts.flat_map_iter(|some| own_values(problem, some, self.terms.sensors[0]));
            let own: Vec<f64> = own.collect();
            // The worst case is judged by shares, whatever each field's units.
            let unit = match self.across {
                Across::Average => 1.0,
                Across::WorstCase => sum(&own).max(f64::MIN_POSITIVE),
            };
            add_scaled(&mut values, unit.recip(), &own);
        }
        for (value, &site) in values.iter_mut().zip(&self.open) {
            *value /= self.terms.burden(self.cost(site));
        }
        values
    }

    /// A later round's: some `anchors` and their neighbours, with the places that those bear on. The
    /// first `planned` anchors are the plan. Sites in `kept` stay on the list too.
    pub fn around(
        &self,
        anchors: &[usize],
        planned: usize,
        kept: &[usize],
        rng: &mut Stream,
    ) -> Result<Shortlist, Error> {
        let size = (CANDIDATES / 2).max(CANDIDATES_PER_SITE * planned);
        let wanted = size.div_ceil(anchors.len().max(1));
        let depth = (NEIGHBOURHOOD * self.open.len() / CANDIDATES).max(2 * wanted);
        let mut is_open = vec![false; self.stakes[0].len()];
        for &site in &self.open {
            is_open[site] = true;
        }

        let mut sites: BTreeSet<usize> = anchors.iter().chain(kept).copied().collect();
        let mut importance = Vec::new();
        for (problem, stakes) in self.problems.iter().zip(&self.stakes) {
            let seen = Surroundings::of(problem, anchors, &is_open, depth)?;
            for nearest in &seen.nearest {
                sites.extend(at_all_scales(
                    nearest,
                    wanted.div_ceil(self.problems.len()),
                    rng,
                ));
            }
            importance.push(focused(stakes, &seen.closeness));
        }
        if self.terms.spacing.is_some() {
            sites.extend(self.in_gaps(&anchors[..planned], size / 4, rng));
        }
        if self.open.len() <= CANDIDATES {
            sites.extend(&self.open);
        }
        sites.retain(|&site| is_open[site]);
        Ok(self.shortlist(sites.into_iter().collect(), importance, planned, rng))
    }

    /// About `wanted` of the candidates that keep their distance from a `plan` and the pending sites.
    fn in_gaps(&self, plan: &[usize], wanted: usize, rng: &mut Stream) -> Vec<usize> {
        let terms = self.terms;
        let mut taken = plan.to_vec();
        taken.extend(terms.pending_picks().map(|pick| pick.site));
        let is_clear = |site| !taken.iter().any(|&other| terms.are_too_close(site, other));
        let chances: Vec<f64> = self
            .open
            .par_iter()
            .map(|&site| f64::from(is_clear(site)))
            .collect();
        let sample = Sample::in_proportion(&chances, wanted, rng);
        sample.places.iter().map(|&at| self.open[at]).collect()
    }

    /// A site's own place is always in the sample: with a nugget, it is much of the site's value.
    fn shortlist(
        &self,
        others: Vec<usize>,
        importance: Vec<Vec<f64>>,
        planned: usize,
        rng: &mut Stream,
    ) -> Shortlist {
        let sites = [&self.fixed[..], &others].concat();
        let size = (PLACES_PER_SITE * planned).clamp(PLACES[0], PLACES[1]) + sites.len();
        let sample = |mut importance: Vec<f64>| {
            for &site in &sites {
                if importance[site] > 0.0 {
                    importance[site] = f64::INFINITY;
                }
            }
            Sample::in_proportion(&importance, size, rng)
        };
        Shortlist {
            places: importance.into_iter().map(sample).collect(),
            sites,
        }
    }
}

/// What a reading at each of some `sites` would be worth to that place alone, or to its term in a total.
fn own_values(problem: &Problem<'_>, sites: &[usize], sensor: Sensor) -> Vec<f64> {
    let pooled = problem.field.pooled(1);
    let share = |&site: &usize| pooled.signal(Pick { site, sensor }).powi(2);
    if let Some(sizes) = problem.field.sizes_of_terms() {
        return sites
            .iter()
            .map(|site| share(site) * sizes[*site].powi(2))
            .collect();
    }

    let has_stake = |&at: &usize| problem.loss.stakes()[sites[at]] > 0.0;
    let positions: Vec<usize> = (0..sites.len()).filter(has_stake).collect();
    let undecided: Vec<usize> = positions.iter().map(|&at| sites[at]).collect();
    let shares: Vec<f64> = undecided.iter().map(share).collect();
    let normals = problem.loss.stand_ins(&problem.field, &undecided);
    let mut values = vec![0.0; sites.len()];
    for (at, value) in positions
        .into_iter()
        .zip(problem.loss.values(&normals, &shares))
    {
        values[at] = value.abs();
    }
    values
}

/// Up to `wanted` of an anchor's `nearest` candidates, with ranks spread evenly on a log scale. A site
/// can then take a long step or a short one.
fn at_all_scales(nearest: &[(f64, usize)], wanted: usize, rng: &mut Stream) -> Vec<usize> {
    let least = nearest
        .first()
        .map_or(0.0, |first| LEAST_LIKENESS * first.0);
    let depth = nearest.partition_point(|other| other.0 > least);
    let mut chosen = Vec::new();
    let mut rank = 0;
    for step in 0..wanted {
        let share = (step as f64 + rng.random::<f64>()) / wanted as f64;
        rank = (depth as f64).powf(share).max(rank as f64 + 1.0) as usize;
        chosen.extend(nearest[..depth].get(rank - 1).map(|other| other.1));
    }
    chosen
}

/// How much each place counts, when its `closeness` to the anchors is most of the matter.
fn focused(stakes: &[f64], closeness: &[f64]) -> Vec<f64> {
    // A total comes after the places, and is close to all of them.
    let closeness = closeness.iter().chain(&[1.0]);
    let mut importance: Vec<f64> = stakes
        .iter()
        .zip(closeness)
        .map(|(s, c)| s * c * c)
        .collect();
    let share = (sum(&importance) / sum(stakes)).max(1e-12);
    add_scaled(&mut importance, UNFOCUSED * share, stakes);
    importance
}

fn without_negligible(stakes: &[f64]) -> Vec<f64> {
    let least = NEGLIGIBLE_STAKE * sum(stakes) / stakes.len() as f64;
    stakes
        .iter()
        .map(|&stake| if stake > least { stake } else { 0.0 })
        .collect()
}
