//! Linear algebra on faer, always on the calling thread: parallelism belongs to the chains,
//! draws and simulations above it.
//!
//! | To | Use |
//! |---|---|
//! | factor a covariance matrix, solve with it, or update it | [`Cholesky`] |
//! | factor a sparse precision matrix, and find its variances | [`SparseCholesky`] |
//! | multiply matrices | [`product`], [`multiply`], [`add_product`] |
//! | treat a slice as a matrix | [`column()`], [`column_mut`] |
//! | diagonalise a symmetric matrix | [`symmetric_eigen`] |

mod cholesky;
mod matrix;
mod sparse;
mod update;

pub use cholesky::{Cholesky, NotPositiveDefinite};
pub use matrix::{add_product, column, column_mut, multiply, product, symmetric_eigen};
pub use sparse::{Entry, SparseCholesky, SparseError, SparsePattern};
