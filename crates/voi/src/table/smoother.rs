//! Penalised spline regression on one design.

use std::ops::Range;

use faer::Mat;
use rayon::prelude::*;
use wherenext_numerics::linalg::{add_product, column, product};
use wherenext_numerics::slice::dot;

use super::design::Design;
use super::penalised::{Penalised, Solution};
use crate::Error;

/// A fixed number of partial sums keeps the rounding the same on any number of threads.
const PARTS: usize = 16;
/// The draws whose functions are held at once: few enough to stay in the cache.
const BLOCK: usize = 512;

/// A design that is ready to fit any response.
pub(super) struct Smoother<'a> {
    design: Design<'a>,
    system: Penalised,
    draws: usize,
}

impl<'a> Smoother<'a> {
    /// Also fits `responses`, in the same pass over the draws. Each must have a mean of about 0.
    pub fn new(design: Design<'a>, responses: &[&[f64]]) -> Result<(Self, Vec<Solution>), Error> {
        let draws = responses[0].len();
        let width = design.width();
        // The Gram matrix, and then a column of cross products for each response.
        let sums = sum_over_blocks(draws, [width, width + responses.len()], |sums, draws| {
            let block = design.block(draws.clone());
            add_product(
                sums.subcols_mut(0, width),
                1.0,
                block.as_ref(),
                block.transpose(),
            );
            for (at, response) in responses.iter().enumerate() {
                let values = column(&response[draws.clone()]);
                add_product(sums.subcols_mut(width + at, 1), 1.0, block.as_ref(), values);
            }
        });
        let system = Penalised::new(sums.subcols(0, width).to_owned(), &design.penalty(), draws)?;
        let solve = |(at, response): (usize, &&[f64])| {
            system.solve(sums.col_as_slice(width + at), dot(response, response))
        };
        let solutions = responses.iter().enumerate().map(solve).collect();
        Ok((
            Self {
                design,
                system,
                draws,
            },
            solutions,
        ))
    }

    /// Fits another response.
    pub fn solve(&self, response: &[f64]) -> Solution {
        let sums = sum_over_blocks(self.draws, [self.design.width(), 1], |sums, draws| {
            let block = self.design.block(draws.clone());
            add_product(sums.as_mut(), 1.0, block.as_ref(), column(&response[draws]));
        });
        self.system
            .solve(sums.col_as_slice(0), dot(response, response))
    }

    /// The fitted value at each draw.
    pub fn fitted(&self, solution: &Solution) -> Vec<f64> {
        let coefficients = column(&solution.coefficients);
        let parts: Vec<Mat<f64>> = (0..PARTS)
            .into_par_iter()
            .flat_map_iter(|part| blocks(self.draws, part))
            .map(|draws| product(self.design.block(draws).transpose(), coefficients))
            .collect();
        let slices: Vec<&[f64]> = parts.iter().map(|part| part.col_as_slice(0)).collect();
        slices.concat()
    }
}

/// The blocks of draws in one of the [`PARTS`].
fn blocks(draws: usize, part: usize) -> impl Iterator<Item = Range<usize>> {
    let share = draws.div_ceil(PARTS);
    let end = draws.min((part + 1) * share);
    (part * share..end)
        .step_by(BLOCK)
        .map(move |first| first..end.min(first + BLOCK))
}

fn sum_over_blocks(
    draws: usize,
    [rows, columns]: [usize; 2],
    add: impl Fn(&mut Mat<f64>, Range<usize>) + Sync,
) -> Mat<f64> {
    let sum_of_part = |part| {
        let mut sum = Mat::zeros(rows, columns);
        blocks(draws, part).for_each(|block| add(&mut sum, block));
        sum
    };
    let parts: Vec<Mat<f64>> = (0..PARTS).into_par_iter().map(sum_of_part).collect();
    parts
        .into_iter()
        .fold(Mat::zeros(rows, columns), |sum, part| sum + part)
}
