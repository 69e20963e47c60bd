//! An interaction: a product of one curve for each of several inputs, by alternating least squares.

use faer::Mat;
use wherenext_numerics::slice::dot;

use super::penalised::Penalised;
use super::screen::Split;
use super::spline::Input;

/// A curve in a product has a function for every so many draws, within these limits. One that is
/// alone has the most.
const DRAWS_PER_FUNCTION: usize = 200;
const FEWEST_FUNCTIONS: usize = 10;
const MOST_FUNCTIONS: usize = 40;

pub(super) struct Interaction {
    factors: Vec<Factor>,
}

struct Factor {
    input: usize,
    /// The curve at each draw.
    values: Vec<f64>,
    degrees_of_freedom: f64,
}

impl Interaction {
    /// Starts from curves that are ±1 on either side of each split.
    pub fn starting_from(splits: &[Split], scores: &[Vec<f64>]) -> Self {
        let factor = |split: &Split| {
            let sign = |&score: &f64| if split.holds(score) { 1.0 } else { -1.0 };
            Factor {
                input: split.input,
                values: scores[split.input].iter().map(sign).collect(),
                degrees_of_freedom: 1.0,
            }
        };
        Self {
            factors: splits.iter().map(factor).collect(),
        }
    }

    /// The curves share one scale between them.
    pub fn degrees_of_freedom(&self) -> f64 {
        let shapes = self
            .factors
            .iter()
            .map(|factor| (factor.degrees_of_freedom - 1.0).max(0.0));
        1.0 + shapes.sum::<f64>()
    }

    /// The value at each draw.
    pub fn fitted(&self) -> Vec<f64> {
        self.product_without(None)
    }

    fn product_without(&self, left_out: Option<usize>) -> Vec<f64> {
        let mut product = vec![1.0; self.factors[0].values.len()];
        for (at, factor) in self.factors.iter().enumerate() {
            if Some(at) != left_out {
                product
                    .iter_mut()
                    .zip(&factor.values)
                    .for_each(|(out, value)| *out *= value);
            }
        }
        product
    }

    /// Refits each curve in turn to `response`, with the others held.
    pub fn sweep(&mut self, inputs: &[Input<'_>], response: &[f64]) {
        let size = match self.factors.len() {
            1 => MOST_FUNCTIONS,
            _ => (response.len() / DRAWS_PER_FUNCTION).clamp(FEWEST_FUNCTIONS, MOST_FUNCTIONS),
        };
        for at in 0..self.factors.len() {
            let others = self.product_without(Some(at));
            let factor = &mut self.factors[at];
            factor.refit(&inputs[factor.input], size, &others, response);
        }
    }
}

impl Factor {
    fn refit(&mut self, input: &Input<'_>, size: usize, others: &[f64], response: &[f64]) {
        let spline = input.spline(size);
        let rows: Vec<_> = input.values.iter().map(|&x| spline.at(x)).collect();
        let mut gram = [[0.0; MOST_FUNCTIONS]; MOST_FUNCTIONS];
        let mut cross_products = vec![0.0; spline.size()];
        for ((&(first, four), other), response) in rows.iter().zip(others).zip(response) {
            let four = four.map(|value| value * other);
            for (row, left) in (first..).zip(four) {
                cross_products[row] += left * response;
                for (sum, right) in gram[row][first..first + 4].iter_mut().zip(four) {
                    *sum += left * right;
                }
            }
        }

        let gram = Mat::from_fn(spline.size(), spline.size(), |i, j| gram[i][j]);
        // There is no solution once another curve is 0 everywhere, and then so is the product.
        let Ok(system) = Penalised::new(gram, &spline.roughness(), response.len()) else {
            return self.values.fill(0.0);
        };
        let solution = system.solve(&cross_products, dot(response, response));
        self.degrees_of_freedom = solution.degrees_of_freedom;
        for (value, (first, four)) in self.values.iter_mut().zip(rows) {
            let coefficients = &solution.coefficients[first..];
            *value = four.iter().zip(coefficients).map(|(a, b)| a * b).sum();
        }
    }
}
