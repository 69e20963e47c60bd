//! The value of readings of one Gaussian. They matter to a place only through the share of its
//! variance that they explain. For a mixture, pooled, this guides the simulation.

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use wherenext_numerics::slice::{add_scaled, sum};
use wherenext_numerics::stream::Stream;
use wherenext_traits::ProgressCallback;

use super::Sample;
use super::sets::{POOLED_MEMBERS, Union};
use super::tilt::{TILTS, TiltedPlace};
use crate::Error;
use crate::error::{in_order, report};
use crate::field::{Conditioning, Gaussian, Readings};
use crate::placement::Problem;

/// The map is taken in parts with about this many correlations, and at least this many places.
const CORRELATIONS_AT_ONCE: usize = 2_000_000;
const FEWEST_PLACES: usize = 8192;

/// Pooling can hide what a reading tells, so this share of a sample follows the stakes alone.
const BY_STAKES: f64 = 0.1;

pub(super) struct ClosedForm {
    /// Each set's value.
    pub values: Vec<f64>,
    /// For each place, how much it counts in them all.
    pub importance: Vec<f64>,
    /// For each place, the largest share of its variance that any set explains.
    shares: Vec<f64>,
}

impl ClosedForm {
    pub fn new(
        problem: &Problem<'_>,
        union: &Union,
        places: &Sample,
        progress: Option<ProgressCallback<'_>>,
    ) -> Result<Self, Error> {
        let pooled = problem.field.pooled(POOLED_MEMBERS);
        let size = (CORRELATIONS_AT_ONCE / union.picks.len().max(1)).max(FEWEST_PLACES);
        let part = |(some, weights): (&[usize], &[f64])| {
            report(progress, 0, 1)?;
            Self::of_part(problem, &pooled, union, some, weights)
        };
        let parts = places
            .places
            .par_chunks(size)
            .zip(places.weights.par_chunks(size));

        let mut whole = Self::nothing(union.sets.len(), 0);
        for part in in_order(parts.map(part))? {
            add_scaled(&mut whole.values, 1.0, &part.values);
            whole.importance.extend(part.importance);
            whole.shares.extend(part.shares);
        }

        let stakes = problem.loss.stakes();
        let weighted = places.places.iter().zip(&places.weights);
        let stakes: Vec<f64> = weighted.map(|(&at, weight)| weight * stakes[at]).collect();
        let total = sum(&whole.importance).max(1e-12 * sum(&stakes));
        add_scaled(
            &mut whole.importance,
            BY_STAKES * total / sum(&stakes),
            &stakes,
        );
        Ok(whole)
    }

    fn nothing(sets: usize, places: usize) -> Self {
        Self {
            values: vec![0.0; sets],
            importance: vec![0.0; places],
            shares: vec![0.0; places],
        }
    }

    fn of_part(
        problem: &Problem<'_>,
        pooled: &Gaussian<'_>,
        union: &Union,
        places: &[usize],
        weights: &[f64],
    ) -> Result<Self, Error> {
        let readings = Readings::new(pooled, &union.picks, places)?;
        let normals = problem.loss.stand_ins(&problem.field, places);
        let mut part = Self::nothing(union.sets.len(), places.len());
        let unread = problem.loss.values(&normals, &part.shares);

        let mut conditioning = Conditioning::new(places.len());
        let mut previous: &[usize] = &[];
        for (positions, total) in union.sets.iter().zip(&mut part.values) {
            if positions.is_empty() {
                continue;
            }
            // The sets of a curve each go on from the one before.
            if !positions.starts_with(previous) {
                conditioning = Conditioning::new(places.len());
            }
            readings.continue_with(&mut conditioning, positions);
            previous = positions;

            let shares = conditioning.explained();
            for (at, value) in problem
                .loss
                .values(&normals, shares)
                .into_iter()
                .enumerate()
            {
                let value = weights[at] * (value - unread[at]);
                *total += value;
                part.importance[at] += value.abs();
                part.shares[at] = part.shares[at].max(shares[at]);
            }
        }
        Ok(part)
    }

    /// Places of a `sample` of the `places`, drawn by how much they count.
    pub fn tilted_places(
        &self,
        places: &Sample,
        sample: &Sample,
        rng: &mut Stream,
    ) -> Vec<TiltedPlace> {
        let describe = |(position, place): (usize, &usize)| {
            let at = places.places.partition_point(|other| other < place);
            let importance = self.importance[at] * sample.weights[position] / places.weights[at];
            let share = self.shares[at];
            (TiltedPlace { position, share }, importance)
        };
        let options: Vec<_> = sample.places.iter().enumerate().map(describe).collect();
        match options.choose_weighted_iter(rng, |option| option.1) {
            Ok(drawn) => drawn.take(TILTS).map(|option| option.0).collect(),
            Err(_) => Vec::new(),
        }
    }
}
