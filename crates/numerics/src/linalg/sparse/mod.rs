//! The Cholesky factor of a sparse precision matrix, and the variances that it implies.

mod cholesky;
mod inverse;
mod pattern;

use wherenext_traits::InvalidInput;

pub use self::cholesky::SparseCholesky;
pub use self::pattern::SparsePattern;

/// A nonzero entry of a symmetric matrix, made by `Entry::new(row, column, value)`. It stands for
/// its mirror image too, and entries in the same place add up.
#[doc(alias = "triplet")]
pub type Entry = faer::sparse::Triplet<usize, usize, f64>;

/// Why a sparse matrix could not be factorised.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SparseError {
    /// An entry is outside the matrix or not finite, or the factor would not fit in memory.
    #[error(transparent)]
    Input(#[from] InvalidInput),
    /// The matrix is singular or indefinite, to within rounding.
    #[error("the sparse matrix is not positive definite")]
    NotPositiveDefinite,
    /// The system refused the working memory.
    #[error("there is no memory to factorise the sparse matrix")]
    OutOfMemory,
}
