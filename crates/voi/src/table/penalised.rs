//! Penalised least squares, with the smoothing parameter chosen by generalised cross-validation.

use faer::Mat;
use wherenext_numerics::linalg::{Cholesky, column, product, symmetric_eigen};

use crate::Error;

/// Keeps the system definite where neither the draws nor the penalty fix a coefficient.
const RIDGE: f64 = 1e-9;
/// A direction whose eigenvalue is this near 0 is unseen by the draws, and this near 1,
/// unpenalised.
const EIGENVALUE_TOLERANCE: f64 = 1e-7;
/// Counting each degree of freedom this many times guards against overfitting (Kim and Gu 2004).
const DEGREE_COST: f64 = 1.4;
/// The smoothing parameters to try, in quarters of a power of ten.
const SMOOTHING_STEPS: std::ops::RangeInclusive<i32> = -24..=20;

/// A basis in which the Gram matrix and the penalty are both diagonal, so that each smoothing
/// parameter costs one pass over the coefficients (Demmler and Reinsch 1975).
pub(super) struct Penalised {
    /// The draws' share of each direction's precision. The penalty has the rest.
    eigenvalues: Vec<f64>,
    basis: Mat<f64>,
    draws: f64,
}

pub(super) struct Solution {
    pub coefficients: Vec<f64>,
    pub degrees_of_freedom: f64,
    /// The generalised cross-validation score: an estimate of the squared error at a new draw.
    pub score: f64,
}

impl Penalised {
    pub fn new(mut gram: Mat<f64>, penalty: &Mat<f64>, draws: usize) -> Result<Self, Error> {
        let width = gram.nrows();
        let scale = gram.diagonal().column_vector().sum() / width as f64;
        let both = Mat::from_fn(width, width, |i, j| {
            gram[(i, j)] + scale * (penalty[(i, j)] + RIDGE * f64::from(i == j))
        });
        let factor = Cholesky::of(both.as_ref()).map_err(|_| Error::NoRegression)?;
        factor.whiten(gram.as_mut());
        factor.whiten(gram.as_mut().transpose_mut());
        let (eigenvalues, mut basis) = symmetric_eigen(gram.as_ref()).ok_or(Error::NoRegression)?;
        factor.back_substitute(basis.as_mut());
        Ok(Self {
            eigenvalues,
            basis,
            draws: draws as f64,
        })
    }

    /// Fits a response, given its inner product with each function and with itself.
    pub fn solve(&self, cross_products: &[f64], sum_of_squares: f64) -> Solution {
        let mut rotated = product(self.basis.transpose(), column(cross_products));
        let coordinates = rotated.col_as_slice_mut(0);

        let mut smoothing = 1.0;
        let mut best = Solution {
            coefficients: Vec::new(),
            degrees_of_freedom: 0.0,
            score: f64::INFINITY,
        };
        for step in SMOOTHING_STEPS.rev() {
            let trial = 10_f64.powf(f64::from(step) / 4.0);
            let mut degrees_of_freedom = 0.0;
            let mut explained = 0.0;
            for (&eigenvalue, coordinate) in self.eigenvalues.iter().zip(&*coordinates) {
                let gain = gain(eigenvalue, trial);
                degrees_of_freedom += eigenvalue * gain;
                explained += coordinate * coordinate * gain * (2.0 - eigenvalue * gain);
            }
            let spare = (self.draws - DEGREE_COST * degrees_of_freedom).max(0.0);
            let score = self.draws * (sum_of_squares - explained).max(0.0) / spare.powi(2);
            if score < best.score {
                smoothing = trial;
                best.score = score;
                best.degrees_of_freedom = degrees_of_freedom;
            }
        }

        self.shrink_unpenalised(coordinates, best.score);
        for (coordinate, &eigenvalue) in coordinates.iter_mut().zip(&self.eigenvalues) {
            *coordinate *= gain(eigenvalue, smoothing);
        }
        let coefficients = product(self.basis.as_ref(), rotated.as_ref());
        best.coefficients = coefficients.col_as_slice(0).to_vec();
        best
    }

    /// Straight lines escape the penalty, and many irrelevant inputs' lines would add up to a value
    /// of their own. This takes the noise's expected share out of their sum of squares, after the
    /// manner of James and Stein. The constant and two more directions go free.
    fn shrink_unpenalised(&self, coordinates: &mut [f64], noise_variance: f64) {
        let is_penalised = |&eigenvalue: &f64| eigenvalue < 1.0 - EIGENVALUE_TOLERANCE;
        let unpenalised = &mut coordinates[self.eigenvalues.partition_point(is_penalised)..];
        if unpenalised.len() <= 3 {
            return;
        }
        let from_noise = (unpenalised.len() - 3) as f64 * noise_variance;
        let total: f64 = unpenalised.iter().map(|value| value * value).sum();
        let kept = (1.0 - from_noise / total).max(0.0).sqrt();
        unpenalised.iter_mut().for_each(|value| *value *= kept);
    }
}

/// The coefficient of a direction, for each unit of its inner product with the response.
fn gain(eigenvalue: f64, smoothing: f64) -> f64 {
    if eigenvalue > EIGENVALUE_TOLERANCE {
        1.0 / (eigenvalue + smoothing * (1.0 - eigenvalue).max(0.0))
    } else {
        0.0
    }
}
