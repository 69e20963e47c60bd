//! Square roots of a prior's correlations, for drawing from it.

use std::sync::Arc;

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, Par};
use wherenext_numerics::linalg::Cholesky;
use wherenext_numerics::slice::add_scaled;

use super::sparse_root::{Families, SparseRoot};

#[derive(Debug)]
pub(super) enum Root {
    Dense(Cholesky),
    Sparse(Arc<Families>, SparseRoot),
}

impl Root {
    /// Adds to each column of `fields` a field of this `amplitude`, made from the standard normal
    /// numbers in a column of `white`, which it may overwrite.
    pub fn add_draws(&self, fields: &mut Mat<f64>, amplitude: f64, white: &mut Mat<f64>) {
        match self {
            Self::Dense(factor) => matmul(
                fields,
                BlockStructure::Rectangular,
                Accum::Add,
                factor.lower(),
                BlockStructure::TriangularLower,
                &*white,
                BlockStructure::Rectangular,
                amplitude,
                Par::Seq,
            ),
            Self::Sparse(families, root) => {
                for draw in 0..white.ncols() {
                    let field = white.col_as_slice_mut(draw);
                    root.correlate(families, field);
                    add_scaled(fields.col_as_slice_mut(draw), amplitude, field);
                }
            }
        }
    }
}
