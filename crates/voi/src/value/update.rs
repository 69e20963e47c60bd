//! What one reading would do to some areas' probabilities.

use wherenext_numerics::{map_over, normal, vectorized};

use super::forecast::Forecast;
use super::{LANES, Network, Site};
use crate::loss::sharpening;

/// In each member, after a reading with some surprise, an area is beyond the line with probability
/// Φ(intercept + slope · surprise). The tables have a padded row for each member.
#[derive(Default)]
pub(crate) struct Update {
    pub areas: Vec<usize>,
    intercepts: Vec<f32>,
    slopes: Vec<f32>,
}

impl Update {
    pub fn stride(&self) -> usize {
        self.areas.len().next_multiple_of(LANES).max(LANES)
    }

    fn rows(&self) -> impl Iterator<Item = (&[f32], &[f32])> {
        self.intercepts
            .chunks(self.stride())
            .zip(self.slopes.chunks(self.stride()))
    }

    pub fn fill(&mut self, network: &Network<'_>, site: &Site, row: &[f32], areas: Vec<usize>) {
        self.areas = areas;
        let stride = self.stride();
        self.intercepts.resize(network.members.len() * stride, 0.0);
        self.slopes.resize(network.members.len() * stride, 0.0);

        let mut loadings = vec![0.0; network.places.len()];
        let mut explained = vec![0.0; stride];
        let rows = self
            .intercepts
            .chunks_mut(stride)
            .zip(self.slopes.chunks_mut(stride));
        for (number, (intercepts, slopes)) in rows.enumerate() {
            let member = &network.members[number];
            network.loadings(site, row, number, &mut loadings);
            gather(&self.areas, &member.scores, intercepts);
            gather(&self.areas, &loadings, slopes);
            gather(&self.areas, member.conditioning.explained(), &mut explained);

            let sharpened = |[explained]: [f32; 1], [score, loading]: [f32; 2]| {
                let factor = sharpening(loading.mul_add(loading, explained));
                [score * factor, loading * factor]
            };
            vectorized(
                #[inline(always)]
                || map_over([&explained], [intercepts, slopes], sharpened),
            );
        }
    }

    /// Drops the areas whose call is the same for every reading between two `ends`.
    ///
    /// A mixture's probability lies among its members', and a member's is monotone in the reading.
    /// So if every member is on the same side of the cutoff at both ends, nothing between can flip.
    pub fn retain_flippable(&mut self, forecast: &Forecast, ends: [f64; 2], cutoff_score: f32) {
        let stride = self.stride();
        let mut least = vec![f32::INFINITY; stride];
        let mut most = vec![f32::NEG_INFINITY; stride];
        let mut surprises = vec![0.0; forecast.members()];
        for end in ends {
            forecast.surprises(end, &mut surprises);
            for ((intercepts, slopes), &surprise) in self.rows().zip(&surprises) {
                let widen = move |[intercept, slope]: [f32; 2], [least, most]: [f32; 2]| {
                    let score = slope.mul_add(surprise as f32, intercept);
                    [least.min(score), most.max(score)]
                };
                vectorized(
                    #[inline(always)]
                    || map_over([intercepts, slopes], [&mut least, &mut most], widen),
                );
            }
        }

        let can_flip = |&at: &usize| least[at] < cutoff_score && most[at] > cutoff_score;
        let kept: Vec<usize> = (0..self.areas.len()).filter(can_flip).collect();
        self.areas = kept.iter().map(|&at| self.areas[at]).collect();
        let narrow = self.stride();
        for table in [&mut self.intercepts, &mut self.slopes] {
            for member in 0..forecast.members() {
                for (to, &from) in kept.iter().enumerate() {
                    table[member * narrow + to] = table[member * stride + from];
                }
            }
            table.truncate(forecast.members() * narrow);
        }
    }

    /// Each area's probability after each of `values`: a row of [`stride`](Self::stride) for each.
    pub fn probabilities(&self, forecast: &Forecast, values: &[f64]) -> Vec<f32> {
        let members = forecast.members();
        let mut surprises = vec![0.0; members * values.len()];
        let mut weights = surprises.clone();
        for (at, &value) in values.iter().enumerate() {
            let own = at * members..(at + 1) * members;
            forecast.surprises(value, &mut surprises[own.clone()]);
            forecast.posterior(&surprises[own.clone()], &mut weights[own]);
        }

        let mut table = vec![0.0; values.len() * self.stride()];
        vectorized(
            #[inline(always)]
            || {
                for (member, (intercepts, slopes)) in self.rows().enumerate() {
                    for (at, totals) in table.chunks_mut(self.stride()).enumerate() {
                        let weight = weights[at * members + member] as f32;
                        let surprise = surprises[at * members + member] as f32;
                        map_over(
                            [intercepts, slopes],
                            [totals],
                            #[inline(always)]
                            move |[intercept, slope], [total]| {
                                let chance = normal::rough_cdf(slope.mul_add(surprise, intercept));
                                [weight.mul_add(chance, total)]
                            },
                        );
                    }
                }
            },
        );
        table
    }

    /// The intercept and slope, in each member, of the area at one position.
    pub fn of_area(&self, at: usize) -> impl Iterator<Item = (f64, f64)> {
        self.rows()
            .map(move |(intercepts, slopes)| (intercepts[at].into(), slopes[at].into()))
    }
}

/// Writes the entries of some `areas`, and then zeros.
fn gather(areas: &[usize], entries: &[f32], out: &mut [f32]) {
    for (out, &area) in out.iter_mut().zip(areas) {
        *out = entries[area];
    }
    out[areas.len()..].fill(0.0);
}
