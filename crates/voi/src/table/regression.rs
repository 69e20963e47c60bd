//! The expected value of a response given some inputs, and how much of it may have been missed.
//!
//! Penalised splines come first. With one or two inputs that is all, unless the residuals show a
//! pattern. Otherwise [`Refinement`] looks for what the splines cannot express.

use rayon::prelude::*;
use wherenext_numerics::slice::dot;
use wherenext_numerics::stats::mean;

use super::design::Design;
use super::lack_of_fit;
use super::penalised::Solution;
use super::refine::Refinement;
use super::smoother::Smoother;
use super::spline::Input;
use crate::Error;

/// The functions for each input of a tensor product of one to four.
const TENSOR_SIZES: [usize; 4] = [12, 6, 5, 4];
/// The same for one or two inputs, once those have proved too coarse.
const FINE_TENSOR_SIZES: [usize; 2] = [60, 14];
/// A pattern with less than this share of the response's variance only adds to the stated error.
const SLIGHT_PATTERN: f64 = 1e-3;

/// A regression of one response.
pub(super) struct Fit {
    pub fitted: Vec<f64>,
    pub degrees_of_freedom: f64,
    /// The part of the residuals' variance that seems to be a function of the inputs, not noise.
    pub missed_variance: f64,
    /// Whether it went beyond the first splines.
    pub is_refined: bool,
}

/// The expected value of a response at each draw.
pub(super) struct Expectation {
    pub fitted: Vec<f64>,
    /// The fitted values plus as much of the residuals as the regression may have got wrong.
    pub with_missed: Vec<f64>,
    /// Whether the fit went beyond the first splines.
    pub is_refined: bool,
}

/// Regresses each of `responses` on `columns`.
pub(super) fn regress(
    columns: &[&[f64]],
    responses: &[Vec<f64>],
) -> Result<Vec<Expectation>, Error> {
    let inputs: Vec<Input<'_>> = columns
        .iter()
        .filter_map(|column| Input::new(column))
        .collect();
    let standardised: Vec<Standardised> = responses
        .iter()
        .map(|values| Standardised::new(values))
        .collect();
    let values: Vec<&[f64]> = standardised
        .iter()
        .map(|response| &response.values[..])
        .collect();

    let mut designs = Vec::new();
    if let Some(&size) = TENSOR_SIZES.get(inputs.len().saturating_sub(1)) {
        designs.push(Design::tensor(&inputs, size));
    }
    if inputs.len() > 1 {
        designs.push(Design::additive(&inputs));
    }
    let smoothers = designs
        .into_iter()
        .map(|design| Smoother::new(design, &values));
    let smoothers: Vec<_> = smoothers.collect::<Result<_, _>>()?;

    crate::error::in_order(standardised.par_iter().enumerate().map(|(at, response)| {
        let rivals = smoothers
            .iter()
            .map(|(smoother, solutions)| (smoother, &solutions[at]));
        let best = rivals.min_by(|a, b| a.1.score.total_cmp(&b.1.score));
        let (smoother, solution) = best.ok_or(Error::NoRegression)?;
        let fit = complete(&inputs, &response.values, smoother, solution)?;
        Ok(response.restore(&fit))
    }))
}

/// Takes the best of the first spline fits as far as the residuals call for.
fn complete(
    inputs: &[Input<'_>],
    response: &[f64],
    smoother: &Smoother<'_>,
    solution: &Solution,
) -> Result<Fit, Error> {
    let mut fit = Fit::of(smoother, solution);
    if inputs.is_empty() {
        return Ok(fit);
    }
    if let Some(&size) = FINE_TENSOR_SIZES.get(inputs.len() - 1) {
        let all: Vec<&Input<'_>> = inputs.iter().collect();
        fit.missed_variance = lack_of_fit::within_cells(&all, &difference(response, &fit.fitted));
        if fit.missed_variance < SLIGHT_PATTERN {
            return Ok(fit);
        }
        let (fine, solutions) = Smoother::new(Design::tensor(inputs, size), &[response])?;
        if solutions[0].score < solution.score {
            return Ok(
                Refinement::new(inputs, response).improve(&fine, Fit::of(&fine, &solutions[0]))
            );
        }
    }
    Ok(Refinement::new(inputs, response).improve(smoother, fit))
}

impl Fit {
    pub fn of(smoother: &Smoother<'_>, solution: &Solution) -> Self {
        Self {
            fitted: smoother.fitted(solution),
            degrees_of_freedom: solution.degrees_of_freedom,
            missed_variance: 0.0,
            is_refined: false,
        }
    }
}

/// Values with mean 0, and variance 1 unless they are constant.
pub(super) struct Standardised {
    pub values: Vec<f64>,
    mean: f64,
    pub sd: f64,
}

impl Standardised {
    pub fn new(values: &[f64]) -> Self {
        let mean = mean(values);
        let mut values: Vec<f64> = values.iter().map(|value| value - mean).collect();
        let sd = mean_square(&values).sqrt();
        if sd > 0.0 {
            values.iter_mut().for_each(|value| *value /= sd);
        }
        Self { values, mean, sd }
    }

    /// Puts a fit to these values into the original units.
    fn restore(&self, fit: &Fit) -> Expectation {
        let residuals = difference(&self.values, &fit.fitted);
        let estimation_share = fit.degrees_of_freedom / residuals.len() as f64;
        let missed_share = fit.missed_variance / mean_square(&residuals).max(f64::MIN_POSITIVE);
        let factor = self.sd * (estimation_share + missed_share).min(1.0).sqrt();

        let fitted: Vec<f64> = fit
            .fitted
            .iter()
            .map(|value| self.mean + self.sd * value)
            .collect();
        let pairs = fitted.iter().zip(residuals);
        let with_missed = pairs
            .map(|(fitted, residual)| fitted + factor * residual)
            .collect();
        Expectation {
            fitted,
            with_missed,
            is_refined: fit.is_refined,
        }
    }
}

pub(super) fn difference(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter()
        .zip(right)
        .map(|(left, right)| left - right)
        .collect()
}

pub(super) fn mean_square(values: &[f64]) -> f64 {
    dot(values, values) / values.len() as f64
}
