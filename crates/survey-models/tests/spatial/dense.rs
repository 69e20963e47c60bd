//! The spatial model by the textbook's dense matrices.

use faer::Mat;
use wherenext_numerics::linalg::{Cholesky, product};
use wherenext_survey_models::Survey;

use super::maps::Map;

fn times(factors: &[&Mat<f64>]) -> Mat<f64> {
    let next = |all: Mat<f64>, own: &&Mat<f64>| product(all.as_ref(), own.as_ref());
    factors[1..].iter().fold(factors[0].clone(), next)
}

fn transposed(matrix: &Mat<f64>) -> Mat<f64> {
    matrix.transpose().to_owned()
}

fn diagonal(matrix: &Mat<f64>) -> Vec<f64> {
    (0..matrix.nrows()).map(|at| matrix[(at, at)]).collect()
}

fn factor(matrix: &Mat<f64>) -> Cholesky {
    Cholesky::of(matrix.as_ref()).unwrap()
}

pub struct Dense {
    pub log_likelihood: f64,
    pub restricted: f64,
    pub coefficients: Vec<f64>,
    pub means: Vec<f64>,
    /// g₁ + g₂.
    pub variances: Vec<f64>,
    variance: f64,
    weights: Mat<f64>,
    whitening: Mat<f64>,
    /// The effects' covariance over σ².
    shape: Mat<f64>,
    /// V⁻¹, with zeros for the areas without a survey.
    inverse: Mat<f64>,
    projection: Mat<f64>,
    /// I − G V⁻¹.
    shrinkage: Mat<f64>,
}

impl Dense {
    pub fn new(map: &Map, survey: &Survey, variance: f64, rho: f64) -> Self {
        let size = map.areas;
        let identity = Mat::<f64>::identity(size, size);
        let weights = Mat::from_fn(size, size, |row, column| {
            f64::from(map.lists[row].contains(&column)) / map.lists[row].len().max(1) as f64
        });
        let whitening = &identity - rho * &weights;
        let shape = factor(&times(&[&transposed(&whitening), &whitening])).inverse();
        let effects = variance * &shape;

        let readings = survey.readings();
        let surveyed: Vec<usize> = (0..size).filter(|&at| readings[at].is_some()).collect();
        let pick = Mat::from_fn(surveyed.len(), size, |row, at| {
            f64::from(surveyed[row] == at)
        });
        let mut covariance = times(&[&pick, &effects, &transposed(&pick)]);
        for (at, reading) in readings.iter().flatten().enumerate() {
            covariance[(at, at)] += reading.standard_error.powi(2);
        }
        let covariance = factor(&covariance);
        let inverse = times(&[&transposed(&pick), &covariance.inverse(), &pick]);

        let covariate = map.covariate();
        let x = Mat::from_fn(size, 2, |row, at| [1.0, covariate[row]][at]);
        let y = Mat::from_fn(size, 1, |row, _| {
            readings[row].map_or(0.0, |own| own.estimate)
        });
        let weighted = times(&[&transposed(&x), &inverse]);
        let gram = factor(&times(&[&weighted, &x]));
        let coefficients = times(&[&gram.inverse(), &weighted, &y]);
        let projection = &inverse - times(&[&transposed(&weighted), &gram.inverse(), &weighted]);
        let means = times(&[&x, &coefficients]) + times(&[&effects, &projection, &y]);

        let shrinkage = &identity - times(&[&effects, &inverse]);
        let left = times(&[&shrinkage, &x]);
        let errors =
            times(&[&shrinkage, &effects]) + times(&[&left, &gram.inverse(), &transposed(&left)]);
        let misfit = times(&[&transposed(&y), &projection, &y])[(0, 0)];
        let constant = surveyed.len() as f64 * std::f64::consts::TAU.ln();
        let log_likelihood = -0.5 * (constant + covariance.log_determinant() + misfit);
        Self {
            log_likelihood,
            restricted: log_likelihood - 0.5 * gram.log_determinant(),
            coefficients: coefficients.col_as_slice(0).to_vec(),
            means: means.col_as_slice(0).to_vec(),
            variances: diagonal(&errors),
            variance,
            weights,
            whitening,
            shape,
            inverse,
            projection,
            shrinkage,
        }
    }

    /// g₁ + g₂ + 2 g₃ − g₄, less the bias from a `score` in σ² and ρ that is added to REML's.
    pub fn mean_squared_errors(&self, score: [f64; 2]) -> Vec<f64> {
        let half = times(&[&transposed(&self.weights), &self.whitening]);
        let pushed = times(&[&self.shape, &(&half + transposed(&half))]);
        let in_rho = times(&[&pushed, &self.shape]);
        let averaged = times(&[&self.weights, &self.shape]);
        let twice_in_rho = times(&[&pushed, &in_rho]) - times(&[&transposed(&averaged), &averaged]);
        let first = [self.shape.clone(), self.variance * &in_rho];
        let second = [
            [0.0 * &in_rho, in_rho.clone()],
            [in_rho, 2.0 * self.variance * twice_in_rho],
        ];

        let information = Mat::from_fn(2, 2, |j, k| {
            let all = times(&[&self.projection, &first[j], &self.projection, &first[k]]);
            0.5 * diagonal(&all).iter().sum::<f64>()
        });
        let covariance = factor(&information).inverse();
        let mut errors = self.variances.clone();
        for [j, k] in [[0, 0], [0, 1], [1, 0], [1, 1]] {
            let g3 = times(&[&first[j], &self.inverse, &first[k]]);
            let inner = 2.0 * g3 - 0.5 * &second[j][k] - score[k] * &first[j];
            let term = times(&[&self.shrinkage, &inner, &transposed(&self.shrinkage)]);
            for (error, own) in errors.iter_mut().zip(diagonal(&term)) {
                *error += covariance[(j, k)] * own;
            }
        }
        errors
    }
}
