//! Changing a Cholesky factor in quadratic time. A change that fails leaves the factor as it was.

use faer::linalg::cholesky::llt::factor::LltError;
use faer::linalg::cholesky::llt::update::rank_r_update_clobber;
use faer::{ColMut, Mat, MatMut};

use super::{Cholesky, NotPositiveDefinite, column_mut};
use crate::slice::dot;

/// A squared pivot that cancellation has cut to less than this share is rounding error.
const LEAST_SHARE: f64 = 1e-14;

/// Adds `weight` times the outer product of `vector`, which it overwrites.
fn add_outer(lower: MatMut<'_, f64>, weight: f64, vector: &mut [f64]) -> Result<(), usize> {
    rank_r_update_clobber(lower, column_mut(vector), ColMut::from_slice_mut(&mut [weight]).as_diagonal_mut())
        .map_err(|LltError::NonPositivePivot { index }| index)
}

impl Cholesky {
    /// Adds a last row and column: `off_diagonal` against the present rows, and then `diagonal`.
    /// Panics if `off_diagonal` has the wrong length.
    pub fn append(&mut self, off_diagonal: &[f64], diagonal: f64) -> Result<(), NotPositiveDefinite> {
        let (size, mut row) = (self.size(), off_diagonal.to_vec());
        self.whiten(column_mut(&mut row));
        let left = diagonal - dot(&row, &row);
        if !(left.is_finite() && left > LEAST_SHARE * diagonal.abs()) {
            return Err(NotPositiveDefinite { pivot: size });
        }
        row.push(left.sqrt());
        self.lower.resize_with(size + 1, size + 1, |i, j| if i == size { row[j] } else { 0.0 });
        Ok(())
    }

    /// Takes out a row and its column. Panics if there is no such row.
    pub fn remove(&mut self, index: usize) {
        let (size, past) = (self.size() - 1, |at: usize| at + usize::from(at >= index));
        let mut orphan = self.lower.col_as_slice(index)[index + 1..].to_vec();
        self.lower = Mat::from_fn(size, size, |i, j| self.lower[(past(i), past(j))]);
        // Adding a square cannot make a pivot smaller.
        _ = add_outer(self.lower.get_mut(index.., index..), 1.0, &mut orphan);
    }

    /// Adds `weight` times the outer product of a vector that ends with `tail` and is 0 before it.
    /// A negative weight is a downdate. Panics if `tail` is longer than a row.
    pub fn add_outer(&mut self, weight: f64, tail: &[f64]) -> Result<(), NotPositiveDefinite> {
        let first = self.size() - tail.len();
        let before = self.lower.get(first.., first..);
        let mut after = before.to_owned();
        let lost = add_outer(after.as_mut(), weight, &mut tail.to_vec()).err().or_else(|| {
            let sound = |i: usize| after[(i, i)].is_finite() && (after[(i, i)] / before[(i, i)]).powi(2) > LEAST_SHARE;
            (0..tail.len()).find(|&i| !sound(i))
        });
        if let Some(index) = lost {
            return Err(NotPositiveDefinite { pivot: first + index });
        }
        self.lower.get_mut(first.., first..).copy_from(after);
        Ok(())
    }

    /// Adds `amount` to one diagonal entry of the matrix. Panics if there is no such row.
    pub fn add_to_diagonal(&mut self, index: usize, amount: f64) -> Result<(), NotPositiveDefinite> {
        let mut unit = vec![0.0; self.size() - index];
        unit[0] = 1.0;
        self.add_outer(amount, &unit)
    }
}
