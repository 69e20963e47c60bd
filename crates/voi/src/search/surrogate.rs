//! A fast stand-in for the joint value: the mixture pooled into one Gaussian, on a sample of its places.
//!
//! Readings then matter to a place only through the share of its variance that they explain, so its
//! value is tabulated once against that share, whatever the goal.

use rayon::prelude::*;
use wherenext_numerics::slice::{map, sum};
use wherenext_numerics::{map_over, vectorized};
use wherenext_traits::check;

use super::market::Offer;
use crate::Error;
use crate::error::in_order;
use crate::field::{Conditioning, Innovation};
use crate::placement::Problem;
use crate::value::{POOLED_MEMBERS, Sample};

/// The table has the most steps that this much work allows, within these limits. They are even in
/// the tangent of half the angle whose sine squared is the share, so a value is smooth at both ends.
const TABLE_WORK: usize = 4_000_000;
const STEPS: [usize; 2] = [30, 126];

/// It has at least this many entries. A total is one place, of which a reading may explain very little.
const FEWEST_ENTRIES: usize = 1024;

/// Correlations are fetched for this many sites at a time.
const SITES_AT_ONCE: usize = 128;

/// A parallel task takes this many offers, and more if they make fewer lookups than this.
const OFFERS_PER_TASK: usize = 8;
const LOOKUPS_PER_TASK: usize = 30_000;

pub(super) struct Surrogate {
    pub places: Sample,
    /// For each site, its correlations with the sites and then with the places.
    rows: Vec<Vec<f32>>,
    /// For each offer, its site's position, and the correlation of its reading with the field there.
    offers: Vec<(usize, f64)>,
    /// For each place, its weighted value at each step and once more, over `largest_stake`.
    table: Vec<f32>,
    steps: usize,
    pub largest_stake: f64,
}

impl Surrogate {
    pub fn new(
        problem: &Problem<'_>,
        sites: &[usize],
        offers: &[Offer],
        places: Sample,
        keep_going: &(dyn Fn() -> Result<(), Error> + Sync),
    ) -> Result<Self, Error> {
        check::memory(
            format_args!("a search among {} sites", sites.len()),
            &[8, sites.len(), sites.len() + places.len()],
            "ask for fewer",
        )?;
        let pooled = problem.field.pooled(POOLED_MEMBERS);
        let wanted = [sites, &places.places].concat();
        let mut columns = wanted.clone();
        columns.sort_unstable();
        columns.dedup();
        let located = |place: &usize| columns.partition_point(|other| other < place);
        let located: Vec<usize> = wanted.iter().map(located).collect();
        let rows_of = |some: &[usize]| {
            keep_going()?;
            let block = pooled.correlations(some, &columns)?;
            let row = |row: &[f64]| located.iter().map(|&at| row[at] as f32).collect();
            Ok(block
                .chunks(columns.len())
                .map(row)
                .collect::<Vec<Vec<f32>>>())
        };
        let rows = in_order(sites.par_chunks(SITES_AT_ONCE).map(rows_of))?;

        let weighted = places.places.iter().zip(&places.weights);
        let stakes = weighted.map(|(&place, weight)| weight * problem.loss.stakes()[place]);
        let work = places.len().max(1) * problem.loss.relative_work();
        let steps = (TABLE_WORK / work).clamp(STEPS[0], STEPS[1]);
        let mut surrogate = Self {
            rows: rows.into_iter().flatten().collect(),
            offers: offers
                .iter()
                .map(|offer| (offer.position, pooled.signal(offer.pick)))
                .collect(),
            table: Vec::new(),
            steps: steps.max(FEWEST_ENTRIES / places.len().max(1)),
            largest_stake: stakes.fold(1e-200, f64::max),
            places,
        };
        surrogate.tabulate(problem);
        Ok(surrogate)
    }

    fn tabulate(&mut self, problem: &Problem<'_>) {
        let normals = problem.loss.stand_ins(&problem.field, &self.places.places);
        let values_at = |step: usize| {
            let share = (2.0 * (step as f64 / self.steps as f64).atan())
                .sin()
                .powi(2);
            problem
                .loss
                .values(&normals, &vec![share; self.places.len()])
        };
        let values: Vec<Vec<f64>> = (0..=self.steps).into_par_iter().map(values_at).collect();
        for (at, weight) in self.places.weights.iter().enumerate() {
            let gain = |step: usize| values[step.min(self.steps)][at] - values[0][at];
            let row = (0..self.steps + 2).map(|step| weight * gain(step) / self.largest_stake);
            self.table.extend(row.map(|value| value as f32));
        }
    }

    /// The correlation of two offers' readings.
    pub fn correlation(&self, one: usize, other: usize) -> f64 {
        let [(site, signal), (other_site, other_signal)] = [self.offers[one], self.offers[other]];
        signal * other_signal * f64::from(self.rows[site][other_site])
    }

    /// Each offer's correlations with the places, one row after another.
    fn with_places(&self, offers: &[usize]) -> Vec<f32> {
        let mut rows = Vec::with_capacity(offers.len() * self.places.len());
        for &offer in offers {
            let (site, signal) = self.offers[offer];
            let start = rows.len();
            rows.extend_from_slice(&self.rows[site][self.rows.len()..]);
            map(&mut rows[start..], move |entry| entry * signal as f32);
        }
        rows
    }

    /// Brings a `conditioning` on the first of these `offers` up to all of them.
    pub fn continue_with(&self, conditioning: &mut Conditioning<f32>, offers: &[usize]) {
        let done = conditioning.readings().len();
        let with_earlier = |at: usize| {
            let earlier = offers[..done + at].iter();
            earlier
                .map(|&other| self.correlation(offers[done + at], other))
                .collect()
        };
        conditioning.extend(
            offers.len() - done,
            with_earlier,
            &self.with_places(&offers[done..]),
        );
    }

    /// The value when each place's `explained` share changes by `sign` times its loading's square.
    /// The `loadings` are overwritten.
    fn total(&self, explained: &[f32], loadings: &mut [f32], sign: f32) -> f64 {
        let steps = self.steps as f32;
        let position = move |[explained]: [f32; 1], [loading]: [f32; 1]| {
            let share = (sign * loading).mul_add(loading, explained).clamp(0.0, 1.0);
            [steps * share.sqrt() / (1.0 + (1.0 - share).sqrt())]
        };
        vectorized(
            #[inline(always)]
            || {
                map_over([explained], [&mut *loadings], position);
                for (entry, row) in loadings
                    .iter_mut()
                    .zip(self.table.chunks_exact(self.steps + 2))
                {
                    let step = (*entry as i32 as usize).min(row.len() - 2);
                    *entry = (*entry - step as f32).mul_add(row[step + 1] - row[step], row[step]);
                }
            },
        );
        self.largest_stake * f64::from(sum(loadings))
    }

    pub fn value(&self, conditioning: &Conditioning<f32>) -> f64 {
        self.total(
            conditioning.explained(),
            &mut vec![0.0; self.places.len()],
            0.0,
        )
    }

    /// For each of some `items`, the value once the loadings that `rows` gives it are added or taken away.
    fn totals(
        &self,
        conditioning: &Conditioning<f32>,
        items: &[usize],
        sign: f32,
        rows: impl Fn(&[usize]) -> Vec<f32> + Sync,
    ) -> Vec<f64> {
        let width = self.places.len();
        let of_some = |some: &[usize]| {
            let mut rows = rows(some);
            let total = |at| {
                self.total(
                    conditioning.explained(),
                    &mut rows[at * width..][..width],
                    sign,
                )
            };
            (0..some.len()).map(total).collect::<Vec<f64>>()
        };
        let per_task = OFFERS_PER_TASK + LOOKUPS_PER_TASK / width.max(1);
        items.par_chunks(per_task).flat_map_iter(of_some).collect()
    }

    /// The value of the `held` offers with each of some `further` ones.
    pub fn values_with(
        &self,
        conditioning: &Conditioning<f32>,
        held: &[usize],
        further: &[usize],
    ) -> Vec<f64> {
        let innovation = |&offer: &usize| {
            conditioning.innovation(
                held.iter()
                    .map(|&own| self.correlation(offer, own))
                    .collect(),
            )
        };
        self.totals(conditioning, further, 1.0, |some| {
            let innovations: Vec<Innovation> = some.iter().map(innovation).collect();
            let mut rows = self.with_places(some);
            conditioning.load(&innovations, &mut rows);
            rows
        })
    }

    /// The value without the reading at each of some `positions`.
    pub fn values_without(
        &self,
        conditioning: &Conditioning<f32>,
        positions: &[usize],
    ) -> Vec<f64> {
        self.totals(conditioning, positions, -1.0, |some| {
            conditioning.last_loadings(some)
        })
    }
}
