//! A weighted sum of a field, kept as one more place of it.
//!
//! On a curved scale the sum is taken as linear in the latent values, with each place's expected
//! gradient. By Stein's lemma that leaves its covariance with any reading exact.

use rayon::prelude::*;
use wherenext_numerics::quadrature::Rule;
use wherenext_numerics::slice::dot;
use wherenext_numerics::stream::stream;

use super::{Field, Marginals, ScaleTable};
use crate::Error;
use crate::error::in_order;
use crate::value::Sample;

/// The sum's covariance with a place comes from this many of its terms, and its variance from this
/// many of those covariances. Neither is then quadratic in the places.
const MOST_TERMS: usize = 16_384;
const MOST_ROWS: usize = 1024;

/// Covariances are fetched for this many rows at a time.
const ROWS_AT_ONCE: usize = 128;

/// The nodes of the rule that averages over a place's latent value.
const NODES: usize = 12;

pub(super) struct TotalPlace {
    /// The total's own index, which is the number of other places.
    index: usize,
    terms: Sample,
    /// For each member, the total's gradient in each place's latent value.
    gradients: Vec<Vec<f64>>,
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
        let total = Self {
            index: field.places(),
            terms: Sample::in_proportion(&sizes, MOST_TERMS, &mut stream(0, 0)),
            gradients,
        };

        let rows = Sample::in_proportion(&sizes, MOST_ROWS, &mut stream(0, 1));
        let variance = |member: usize| {
            let covariances = total.with_places(field, member, &rows.places)?;
            Ok(dot(&total.coefficients(member, &rows), &covariances).max(0.0))
        };
        for (member, variance) in in_order(members.map(variance))?.into_iter().enumerate() {
            marginals.means[member].push(means[member]);
            marginals.variances[member].push(variance);
        }
        let marginals = Marginals::new(marginals.weights, marginals.means, marginals.variances)?;
        Ok((total, marginals))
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
        let mut totals = Vec::with_capacity(places.len());
        for some in places.chunks(ROWS_AT_ONCE) {
            let mut block = field.source_covariances(member, some, &self.terms.places)?;
            for (row, &place) in some.iter().enumerate() {
                let row = &mut block[row * coefficients.len()..][..coefficients.len()];
                // A place's own term counts exactly once, so that being in the sample is no advantage.
                if let Ok(at) = self.terms.places.binary_search(&place) {
                    row[at] = 0.0;
                }
                let own = self.gradients[member][place] * field.marginals.variances[member][place];
                totals.push(own + dot(row, &coefficients));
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
