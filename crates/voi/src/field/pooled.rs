//! The covariances of a whole mixture: those within its members, plus those between their means.

use faer::{Mat, MatMut};
use rayon::prelude::*;
use wherenext_numerics::linalg::add_product;
use wherenext_numerics::slice::add_scaled;

use super::{Field, Marginals};
use crate::Error;
use crate::error::in_order;

/// Members are summed in this many parts, however many threads there are, so that rounding is the same.
const PARTS: usize = 4;

/// The members' means are gathered for this many columns at a time.
const COLUMNS_AT_ONCE: usize = 1024;

/// The members whose covariances stand for all, each with its weight.
pub(super) struct Pooling(Vec<(usize, f64)>);

impl Pooling {
    /// Every member with some weight, or a systematic sample if those are more than `most`.
    pub fn new(weights: &[f64], most: usize) -> Self {
        let mut kept = Vec::new();
        let mut cumulative = 0.0;
        for (member, &weight) in weights.iter().enumerate() {
            let steps_taken = |share: f64| (share * most as f64).round();
            let kept_weight = if weights.len() <= most {
                weight
            } else {
                (steps_taken(cumulative + weight) - steps_taken(cumulative)) / most as f64
            };
            if kept_weight > 0.0 {
                kept.push((member, kept_weight));
            }
            cumulative += weight;
        }
        Self(kept)
    }

    pub fn covariances(
        &self,
        field: &Field<'_>,
        rows: &[usize],
        columns: &[usize],
    ) -> Result<Vec<f64>, Error> {
        let size = rows.len() * columns.len();
        if size == 0 {
            return Ok(Vec::new());
        }
        let sum_part = |members: &[(usize, f64)]| {
            let mut total = vec![0.0; size];
            for &(member, weight) in members {
                let own = field.covariances(member, rows, columns)?;
                add_scaled(&mut total, weight, &own);
            }
            Ok(total)
        };
        let parts = self.0.par_chunks(self.0.len().div_ceil(PARTS));
        let mut parts = in_order(parts.map(sum_part))?;
        let mut block = parts.swap_remove(0);
        for part in parts {
            add_scaled(&mut block, 1.0, &part);
        }

        let marginals = &*field.marginals;
        if self.0.len() < marginals.members() {
            let of_columns = self.corrections(marginals, columns);
            let of_rows = self.corrections(marginals, rows);
            for (row, own) in block.chunks_mut(columns.len()).zip(of_rows) {
                for (covariance, other) in row.iter_mut().zip(&of_columns) {
                    *covariance *= own * other;
                }
            }
        }
        add_between_members(marginals, rows, columns, &mut block);
        Ok(block)
    }

    /// For each place, the factor that takes the kept members' sd to that of all members.
    fn corrections(&self, marginals: &Marginals, places: &[usize]) -> Vec<f64> {
        let mean_variances = |members: &mut dyn Iterator<Item = (usize, f64)>| {
            let mut totals = vec![0.0; places.len()];
            for (member, weight) in members {
                for (total, &place) in totals.iter_mut().zip(places) {
                    *total += weight * marginals.variances[member][place];
                }
            }
            totals
        };
        let of_all = mean_variances(&mut marginals.weights.iter().copied().enumerate());
        let of_kept = mean_variances(&mut self.0.iter().copied());
        let correction = |(all, kept): (f64, f64)| (all / kept.max(1e-200)).sqrt().min(1e50);
        of_all.into_iter().zip(of_kept).map(correction).collect()
    }
}

fn add_between_members(marginals: &Marginals, rows: &[usize], columns: &[usize], out: &mut [f64]) {
    let roots: Vec<f64> = marginals.weights.iter().map(|w| w.sqrt()).collect();
    let departures = |places: &[usize]| {
        Mat::from_fn(places.len(), marginals.members(), |at, member| {
            let place = places[at];
            roots[member] * (marginals.means[member][place] - marginals.pooled_means[place])
        })
    };

    let of_rows = departures(rows);
    let mut out = MatMut::from_column_major_slice_mut(out, columns.len(), rows.len());
    for (batch, some) in columns.chunks(COLUMNS_AT_ONCE).enumerate() {
        let part = out
            .as_mut()
            .subrows_mut(batch * COLUMNS_AT_ONCE, some.len());
        add_product(part, 1.0, departures(some).as_ref(), of_rows.transpose());
    }
}
