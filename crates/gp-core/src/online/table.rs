//! A user's own kernel, as numbers. Unlike the function, those can be saved.

use faer::Mat;
use serde::{Deserialize, Serialize};
use wherenext_numerics::linalg::Cholesky;
use wherenext_traits::InvalidInput;
use wherenext_traits::check::{self, Requirement};

use crate::data::Points;
use crate::kernel::Evaluator;

/// Each place's correlations with those before it, and then with itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Correlations(Vec<Vec<f64>>);

impl Correlations {
    pub fn of(kernel: &Evaluator, points: &Points) -> Self {
        let mut pairs = kernel.pairs();
        let row = |origin: usize| {
            let mut row = vec![0.0; origin + 1];
            pairs.set_fan(points, origin, points, 0..origin + 1);
            kernel.covariances(&mut pairs, &mut row);
            row
        };
        Self((0..points.len()).map(row).collect())
    }

    pub fn check(&self, places: usize) -> Result<(), InvalidInput> {
        check::length("the kernel's table", self.0.len(), places)?;
        self.0.iter().enumerate().try_for_each(|(place, row)| {
            check::length("a row of the kernel's table", row.len(), place + 1)?;
            Requirement::new("1, because the amplitude gives the scale", |own| {
                (own - 1.0).abs() < 1e-9
            })
            .one("the kernel of a place with itself", row[place])?;
            Requirement::new("between -1 and 1", |x| x.abs() < 1.0 + 1e-9)
                .all("a place's values of the kernel", row)
        })
    }

    pub fn between(&self, one: usize, other: usize) -> f64 {
        self.0[one.max(other)][one.min(other)]
    }

    pub fn row(&self, place: usize) -> Vec<f64> {
        (0..self.0.len())
            .map(|other| self.between(place, other))
            .collect()
    }

    /// `None` if the kernel is not positive definite.
    pub fn root(&self) -> Option<Cholesky> {
        let matrix = Mat::from_fn(self.0.len(), self.0.len(), |i, j| self.between(i, j));
        Cholesky::with_jitter(matrix.as_ref())
            .ok()
            .map(|(root, _)| root)
    }
}
