//! A weighted sum of a field, kept as one more place of it.
//!
//! On a curved scale the sum is taken as linear in the latent values, with each place's expected
//! gradient. By Stein's lemma that leaves its covariance with any reading exact.

use std::sync::Arc;

use rayon::prelude::*;
use wherenext_numerics::quadrature::Rule;
use wherenext_numerics::slice::{add_scaled, dot};
use wherenext_numerics::stats::descending_order;
use wherenext_numerics::stream::stream;

use super::{Field, Marginals, ScaleTable};
use crate::Error;
use crate::error::in_order;
use crate::value::Sample;

/// The sum's variance comes from the covariances of this many places with this many of its terms, so
/// that it is not quadratic in the places.
const ROWS: usize = 1024;
const TERMS: usize = 16_384;

/// A search would go wherever a sample of the terms happens to crowd. So its sample grows by this
/// factor until the covariances of this many places have no more than this relative error.
const GROWTH: usize = 4;
const ROWS_CHECKED: usize = 32;
const TOLERANCE: f64 = 0.05;

/// Covariances are fetched for this many rows at a time, and [`TERMS`] columns.
const ROWS_AT_ONCE: usize = 128;

/// The nodes of the rule that averages over a place's latent value.
const NODES: usize = 12;

pub(super) struct TotalPlace {
    /// The total's own index, which is the number of other places.
    index: usize,
    /// The terms that its covariances are summed over.
    terms: Sample,
    /// The standard deviation of each place's term.
    pub sizes: Arc<[f64]>,
    /// For each member, the total's gradient in each place's latent value.
    gradients: Arc<[Vec<f64>]>,
}

impl TotalPlace {
    /// The total, and the field's marginals with its own after them.
    pub fn new(field: &Field<'_>, weights: &[f64]) -> Result<(Self, Marginals), Error> {
        let mut marginals = Marginals::clone(&field.marginals);
        let scale = field.scale();
        let linearise = |member: usize| linearised(field, member, weights, scale.as_ref());
        let members = (0..marginals.members()).into_par_iter();
        let (means, gradients): (Vec<f64>, Vec<Vec<f64>>) = members.clone().map(linearise).unzip();

        let size = |place: usize| {
            let sizes = gradients.iter().map(|gradient| gradient[place].abs());
            sizes.fold(0.0, f64::max) * marginals.pooled_variances[place].sqrt()
        };
        let sizes: Vec<f64> = (0..field.places()).map(size).collect();
        let mut total = Self {
            index: field.places(),
            terms: Sample::in_proportion(&sizes, TERMS, &mut stream(0, 0)),
            sizes: sizes.into(),
            gradients: gradients.into(),
        };

        let rows = Sample::in_proportion(&total.sizes, ROWS, &mut stream(0, 1));
        let variance = |member: usize| {
            let covariances = total.with_places(field, member, &rows.places)?;
            Ok(dot(&total.coefficients(member, &rows), &covariances).max(0.0))
        };
        for (member, variance) in in_order(members.map(variance))?.into_iter().enumerate() {
            marginals.means[member].push(means[member]);
            marginals.variances[member].push(variance);
        }
        let marginals = Marginals::new(marginals.weights, marginals.means, marginals.variances)?;
        total.sample_enough_terms(field)?;
        Ok((total, marginals))
    }

    /// The same total, with covariances that take in every term.
    pub fn with_every_term(&self) -> Self {
        let counts = |&place: &usize| self.sizes[place] > 0.0;
        Self {
            index: self.index,
            terms: Sample::whole((0..self.index).filter(counts).collect()),
            sizes: self.sizes.clone(),
            gradients: self.gradients.clone(),
        }
    }

    /// The shorter the field's range, the more terms it takes.
    fn sample_enough_terms(&mut self, field: &Field<'_>) -> Result<(), Error> {
        if !self.terms.is_partial() {
            return Ok(());
        }
        let member = descending_order(&field.marginals.weights)[0];
        let rows = Sample::in_proportion(&self.sizes, ROWS_CHECKED, &mut stream(0, 2)).places;
        let exact = self.with_every_term().with_places(field, member, &rows)?;
        let length = |list: &[f64]| list.iter().copied().fold(0.0, f64::hypot);

        while self.terms.is_partial() {
            let mut errors = self.with_places(field, member, &rows)?;
            add_scaled(&mut errors, -1.0, &exact);
            if length(&errors) <= TOLERANCE * length(&exact) {
                break;
            }
            let size = GROWTH * self.terms.len();
            self.terms = Sample::in_proportion(&self.sizes, size, &mut stream(0, 0));
        }
        Ok(())
    }

    /// Each sampled place's gradient, times the number of places that it stands for.
    fn coefficients(&self, member: usize, sample: &Sample) -> Vec<f64> {
        let each = sample.places.iter().zip(&sample.weights);
        each.map(|(&place, weight)| weight * self.gradients[member][place])
            .collect()
    }

    /// The total's covariance with each of some other `places`.
    fn with_places(
        &self,
        field: &Field<'_>,
        member: usize,
        places: &[usize],
    ) -> Result<Vec<f64>, Error> {
        let coefficients = self.coefficients(member, &self.terms);
        // A place's own term counts exactly once, so that being in the sample is no advantage.
        let own = |&at: &usize| self.gradients[member][at] * field.marginals.variances[member][at];
        let mut totals: Vec<f64> = places.iter().map(own).collect();

        let parts = self
            .terms
            .places
            .chunks(TERMS)
            .zip(coefficients.chunks(TERMS));
        for (terms, coefficients) in parts {
            for (some, totals) in places
                .chunks(ROWS_AT_ONCE)
                .zip(totals.chunks_mut(ROWS_AT_ONCE))
            {
                let mut block = field.source_covariances(member, some, terms)?;
                for (at, row) in block.chunks_mut(terms.len()).enumerate() {
                    if let Ok(own) = terms.binary_search(&some[at]) {
                        row[own] = 0.0;
                    }
                    totals[at] += dot(row, coefficients);
                }
            }
        }
        Ok(totals)
    }

    /// Covariances, row by row. The total may be among the columns, but cannot be read, so is never a row.
    pub fn covariances(
        &self,
        field: &Field<'_>,
        member: usize,
        rows: &[usize],
        columns: &[usize],
    ) -> Result<Vec<f64>, Error> {
        let readable: Vec<usize> = columns.iter().map(|&at| at.min(self.index - 1)).collect();
        let mut block = field.source_covariances(member, rows, &readable)?;
        let Some(column) = columns.iter().position(|&place| place == self.index) else {
            return Ok(block);
        };

        let variances = &field.marginals.variances[member];
        let covariances = self.with_places(field, member, rows)?;
        for (row, (covariance, &place)) in covariances.into_iter().zip(rows).enumerate() {
            // The total's variance is estimated, so a covariance can slightly outgrow it.
            let most = variances[place].sqrt() * variances[self.index].sqrt();
            block[row * columns.len() + column] = covariance.clamp(-most, most);
        }
        Ok(block)
    }
}

/// One member's expected total, and its gradient in each place's latent value.
fn linearised(
    field: &Field<'_>,
    member: usize,
    weights: &[f64],
    scale: Option<&ScaleTable>,
) -> (f64, Vec<f64>) {
    let gaussian = field.member(member);
    let Some(scale) = scale else {
        return (dot(weights, gaussian.means), weights.to_vec());
    };

    let rule = Rule::gauss_hermite(NODES);
    let mut total = 0.0;
    let mut gradients = vec![0.0; weights.len()];
    for (place, weight) in weights.iter().enumerate() {
        let sd = gaussian.variances[place].sqrt();
        for (node, mass) in rule.points() {
            let term = weight * mass * scale.value(gaussian.means[place] + sd * node);
            total += term;
            gradients[place] += if sd > 0.0 { term * node / sd } else { 0.0 };
        }
    }
    (total, gradients)
}
