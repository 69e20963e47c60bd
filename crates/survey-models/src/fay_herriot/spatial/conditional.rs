//! The spatial model at one σ and ρ, given normal readings.
//!
//! With D for the readings' precisions, the effects have covariance S = (Q + D)⁻¹ given the
//! coefficients. The readings' own covariance V has the inverse Q S D.

use faer::Mat;
use wherenext_numerics::linalg::{
    Cholesky, SparseCholesky, add_product, column, column_mut, multiply, product,
};
use wherenext_numerics::normal::LN_SQRT_TAU;
use wherenext_numerics::slice::{add_scaled, dot, ln, sum};

use super::sar::{Sar, precision};
use crate::Error;
use crate::basis::{Basis, Regression};
use crate::beliefs::Moments;
use crate::fay_herriot::classic::Normals;
use crate::fay_herriot::effects::{CoefficientPrior, Node, Variation};

/// An exact reading informs other areas as if its variance were this share of σ². The root of the
/// rounding error balances the error of doing so against the digits lost in taking it back out.
const LEAST_VARIANCE: f64 = 1e-8;

/// Rounding cannot tell the weight that a survey leaves to other areas from 0 below this.
const LEAST_WEIGHT: f64 = 1e-14;

pub(in crate::fay_herriot) struct Conditional<'a> {
    basis: &'a Basis,
    normals: &'a Normals,
    variation: Variation,
    /// D, which is 0 where there is no survey.
    pub(super) precisions: Vec<f64>,
    /// The factor of Q + D.
    pub(super) factor: SparseCholesky,
    /// S D X: the effects that each of the regression's columns would give, if it were the readings.
    pub(super) smoothed_columns: Mat<f64>,
    pub(super) regression: Regression,
    residuals: Vec<f64>,
    effects: Vec<f64>,
    pub(super) log_likelihood: f64,
    pub(super) log_evidence: f64,
}

impl<'a> Conditional<'a> {
    pub fn new(
        sar: &Sar,
        basis: &'a Basis,
        prior: &CoefficientPrior,
        variation: Variation,
        normals: &'a Normals,
    ) -> Result<Self, Error> {
        let least = LEAST_VARIANCE * variation.variance;
        let variances = normals.variances.iter();
        let precisions: Vec<f64> = variances.map(|own| 1.0 / own.max(least)).collect();
        let factor = sar.factor(precision(variation), Some(&precisions))?;

        // S D and V⁻¹, each times a vector.
        let smooth_and_weight = |values: &[f64]| {
            let each = values.iter().zip(&precisions);
            let smoothed = factor.solve(&each.map(|(value, own)| value * own).collect::<Vec<_>>());
            let mut weighted = sar.times(precision(variation), &smoothed);
            for (value, &own) in weighted.iter_mut().zip(&precisions) {
                *value *= f64::from(own > 0.0);
            }
            (smoothed, weighted)
        };
        let mut smoothed_columns = basis.columns.clone();
        let mut weighted_columns = basis.columns.clone();
        for at in 0..basis.names.len() {
            let (smoothed, weighted) = smooth_and_weight(basis.columns.col_as_slice(at));
            smoothed_columns
                .col_as_slice_mut(at)
                .copy_from_slice(&smoothed);
            weighted_columns
                .col_as_slice_mut(at)
                .copy_from_slice(&weighted);
        }
        let regression = regress(basis, prior, &weighted_columns, &normals.values)?;

        let mut residuals = normals.values.clone();
        add_scaled(&mut residuals, -1.0, &regression.fitted);
        let (effects, weighted) = smooth_and_weight(&residuals);
        let mut logs: Vec<f64> = precisions
            .iter()
            .copied()
            .filter(|&own| own > 0.0)
            .collect();
        ln(&mut logs);
        let log_determinant =
            factor.log_determinant() - sar.log_determinant(variation)? - sum(&logs);
        let log_likelihood =
            -0.5 * (log_determinant + dot(&weighted, &residuals)) - logs.len() as f64 * LN_SQRT_TAU;

        Ok(Self {
            log_evidence: log_likelihood + prior.restriction(&regression),
            basis,
            normals,
            variation,
            precisions,
            factor,
            smoothed_columns,
            regression,
            residuals,
            effects,
            log_likelihood,
        })
    }

    /// Finds each area's variance, and takes its own survey back out to leave what the others say.
    pub fn into_node(self) -> Node {
        let mut synthetic = Vec::with_capacity(self.effects.len());
        let mut gradients = self.basis.columns.clone();
        for (area, variance) in self.factor.inverse_diagonal().into_iter().enumerate() {
            let own = variance * self.precisions[area];
            let rest = (1.0 - own).max(LEAST_WEIGHT);
            let borrowed = (self.effects[area] - own * self.residuals[area]) / rest;
            synthetic.push(Moments {
                mean: self.regression.fitted[area] + borrowed,
                variance: variance / rest,
            });
            for at in 0..gradients.ncols() {
                let left = gradients[(area, at)] - self.smoothed_columns[(area, at)];
                gradients[(area, at)] = left / rest;
            }
        }
        Node {
            weight: 0.0,
            variation: self.variation,
            normals: self.normals.clone(),
            of_regression: self.regression.variances(&gradients),
            regression: self.regression,
            synthetic,
            log_likelihood: self.log_likelihood,
            log_evidence: self.log_evidence,
        }
    }
}

/// Generalised least squares, where `weighted` is V⁻¹ X.
fn regress(
    basis: &Basis,
    prior: &CoefficientPrior,
    weighted: &Mat<f64>,
    values: &[f64],
) -> Result<Regression, Error> {
    let columns = basis.columns.as_ref();
    let gram = product(weighted.transpose(), columns) + basis.gram(&prior.precisions);
    let (precision, _) = Cholesky::with_jitter(gram.as_ref())
        .map_err(|failure| Error::Collinear(basis.names[failure.pivot].clone()))?;

    let mut coordinates = vec![0.0; basis.names.len()];
    let mut solved = column_mut(&mut coordinates);
    multiply(solved.as_mut(), weighted.transpose(), column(values));
    add_product(
        solved.as_mut(),
        prior.value,
        columns.transpose(),
        column(&prior.precisions),
    );
    precision.solve(solved);

    let mut fitted = vec![0.0; values.len()];
    multiply(column_mut(&mut fitted), columns, column(&coordinates));
    Ok(Regression {
        precision,
        coordinates,
        fitted,
    })
}
