//! The small covariance matrices of several rows of a graph, factored side by side.
//!
//! A matrix has a *slot* for each parent, and the row's own point last. Its lower triangle is stored
//! column after column. Spare slots are made independent of the rest, and so come to nothing.

use std::ops::Range;

use wherenext_numerics::vectorized;

use super::graph::Graph;
use super::lanes::{
    LANES, LaneVec, Lanes, ZEROS, dot, lanes, minus_product, plus_product, times, zeros,
};
use crate::data::Points;
use crate::kernel::{Derivatives, Evaluator, Pairs};
use crate::solver::LEAST_PIVOT_SHARE;

pub(super) struct Batch<'a> {
    graph: &'a Graph,
    kernel: &'a Evaluator,
    points: &'a Points,
    /// The point that has each rank.
    point_of: &'a [u32],
    /// What each point adds to the diagonal.
    noise: &'a [f64],

    /// The point in each slot.
    pub members: Vec<[usize; LANES]>,
    /// 1 in the slots that are used, and 0 in the spare ones.
    pub used: LaneVec,
    pub noise_variances: LaneVec,
    /// The Cholesky factor L, with the reciprocals of its diagonal in place of that.
    factor: LaneVec,
    /// The last row of L⁻¹, which turns the slots' values into the point's standardised error.
    pub whitener: LaneVec,
    pub derivatives: Derivatives,
    pairs: Pairs,
    scratch: LaneVec,
}

impl<'a> Batch<'a> {
    pub fn new(
        graph: &'a Graph,
        kernel: &'a Evaluator,
        points: &'a Points,
        point_of: &'a [u32],
        noise: &'a [f64],
    ) -> Self {
        let size = graph.width + 1;
        Self {
            graph,
            kernel,
            points,
            point_of,
            noise,
            members: vec![[0; LANES]; size],
            used: zeros(size),
            noise_variances: zeros(size),
            factor: zeros(size * (size + 1) / 2),
            whitener: zeros(size),
            derivatives: Derivatives::default(),
            pairs: kernel.pairs(),
            scratch: zeros(size),
        }
    }

    pub fn size(&self) -> usize {
        self.members.len()
    }

    /// Factors the matrices of at most [`LANES`] rows. Spare lanes repeat the last. An error names
    /// a point that its parents determine.
    pub fn factor(&mut self, rows: Range<usize>, with_derivatives: bool) -> Result<(), usize> {
        let is_full = self.seat(rows);
        for axis in 0..self.points.dimension() {
            gather(&self.members, self.points.axis(axis), &mut self.scratch);
            self.pairs.set_triangles(axis, &self.scratch);
        }
        let covariances = self.factor.as_flattened_mut();
        if with_derivatives {
            self.kernel
                .differentiate(&mut self.pairs, covariances, &mut self.derivatives);
        } else {
            self.kernel.covariances(&mut self.pairs, covariances);
        }
        gather(&self.members, self.noise, &mut self.noise_variances);
        if !is_full {
            self.isolate_spare_slots();
        }

        let least_shares = vectorized(
            #[inline(always)]
            || self.eliminate(),
        );
        match least_shares
            .iter()
            .position(|share| share.is_nan() || *share < LEAST_PIVOT_SHARE)
        {
            Some(lane) => Err(self.members[self.size() - 1][lane]),
            None => Ok(()),
        }
    }

    /// Puts the rows' points in their slots, and says whether every slot is used.
    fn seat(&mut self, rows: Range<usize>) -> bool {
        let last = self.size() - 1;
        let mut is_full = true;
        for lane in 0..LANES {
            let row = (rows.start + lane).min(rows.end - 1);
            let parents = self.graph.parents(row);
            is_full &= parents.len() == last;
            for slot in 0..=last {
                let rank = parents.get(slot).unwrap_or(&self.graph.ranks[row]);
                self.members[slot][lane] = self.point_of[*rank as usize] as usize;
                self.used[slot][lane] = f64::from(slot < parents.len() || slot == last);
            }
        }
        is_full
    }

    fn isolate_spare_slots(&mut self) {
        let size = self.size();
        for slot in 0..size {
            let column = &mut self.factor[column_of(size, slot)];
            for (entry, &other) in column.iter_mut().zip(&self.used[slot..]).skip(1) {
                *entry = times(*entry, times(self.used[slot], other));
            }
        }
    }

    /// Factors in place, and finds the whitener. Returns the least share of its variance that any pivot had.
    #[inline(always)]
    fn eliminate(&mut self) -> Lanes {
        let size = self.size();
        let mut least_shares = [1.0_f64; LANES];
        for slot in 0..size {
            let own = column_of(size, slot);
            let (earlier, column) = self.factor[..own.end].split_at_mut(own.start);
            let noise = self.noise_variances[slot];
            let variance = lanes(
                #[inline(always)]
                |lane| column[0][lane] + noise[lane],
            );
            column[0] = variance;

            // Four earlier columns at a time save three of every four stores.
            let height = column.len();
            let tail = |other: usize| &earlier[column_of(size, other).end - height..][..height];
            let in_fours = slot - slot % 4;
            for first in (0..in_fours).step_by(4) {
                subtract_columns(
                    column,
                    [
                        tail(first),
                        tail(first + 1),
                        tail(first + 2),
                        tail(first + 3),
                    ],
                );
            }
            for other in in_fours..slot {
                subtract_columns(column, [tail(other)]);
            }

            let pivot = column[0];
            least_shares = lanes(
                #[inline(always)]
                |lane| {
                    let share = pivot[lane] / variance[lane];
                    if pivot[lane] > 0.0 {
                        least_shares[lane].min(share)
                    } else {
                        0.0
                    }
                },
            );
            let reciprocal = lanes(
                #[inline(always)]
                |lane| pivot[lane].sqrt().recip(),
            );
            for entry in column.iter_mut() {
                *entry = times(*entry, reciprocal);
            }
            column[0] = reciprocal;
        }

        let mut whitener = std::mem::replace(&mut self.whitener, zeros(0));
        whitener.fill(ZEROS);
        whitener[size - 1] = [1.0; LANES];
        self.back_substitute(&mut whitener);
        self.whitener = whitener;
        least_shares
    }

    /// Replaces `vector` with L⁻¹ times it.
    #[inline(always)]
    pub fn forward_substitute(&self, vector: &mut [Lanes]) {
        for slot in 0..self.size() {
            let column = &self.factor[column_of(self.size(), slot)];
            let solved = times(vector[slot], column[0]);
            vector[slot] = solved;
            for (later, &entry) in vector[slot + 1..].iter_mut().zip(&column[1..]) {
                *later = minus_product(*later, entry, solved);
            }
        }
    }

    /// Replaces `vector` with L⁻ᵀ times it.
    #[inline(always)]
    pub fn back_substitute(&self, vector: &mut [Lanes]) {
        for slot in (0..self.size()).rev() {
            let column = &self.factor[column_of(self.size(), slot)];
            let own = vector[slot];
            let later = dot(&column[1..], &vector[slot + 1..]);
            vector[slot] = lanes(
                #[inline(always)]
                |lane| (own[lane] - later[lane]) * column[0][lane],
            );
        }
    }

    /// Writes a symmetric matrix, stored as the factor is, times the whitener.
    #[inline(always)]
    pub fn times_whitener(&self, matrix: &[f64], out: &mut [Lanes]) {
        let (matrix, _) = matrix.as_chunks::<LANES>();
        out.fill(ZEROS);
        for slot in 0..self.size() {
            let column = &matrix[column_of(self.size(), slot)];
            let own = self.whitener[slot];
            for (later, &entry) in out[slot + 1..].iter_mut().zip(&column[1..]) {
                *later = plus_product(*later, entry, own);
            }
            let above = out[slot];
            let rest = dot(column, &self.whitener[slot..]);
            out[slot] = times(
                lanes(
                    #[inline(always)]
                    |lane| above[lane] + rest[lane],
                ),
                self.used[slot],
            );
        }
    }
}

/// Where a column of a lower triangle is stored.
#[inline(always)]
fn column_of(size: usize, column: usize) -> Range<usize> {
    let start = column * (2 * size + 1 - column) / 2;
    start..start + size - column
}

/// Takes from `column` each of some `others`, times its own first entry.
#[inline(always)]
fn subtract_columns<const N: usize>(column: &mut [Lanes], others: [&[Lanes]; N]) {
    let mut heads = [ZEROS; N];
    for (head, other) in heads.iter_mut().zip(others) {
        *head = other[0];
    }
    for (row, entry) in column.iter_mut().enumerate() {
        let mut left = *entry;
        for (&head, other) in heads.iter().zip(others) {
            left = minus_product(left, other[row], head);
        }
        *entry = left;
    }
}

/// Writes the entry of `values` for the point in each slot.
#[inline(always)]
pub(super) fn gather(members: &[[usize; LANES]], values: &[f64], out: &mut [Lanes]) {
    for (entry, points) in out.iter_mut().zip(members) {
        *entry = lanes(
            #[inline(always)]
            |lane| values[points[lane]],
        );
    }
}
