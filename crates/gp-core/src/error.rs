use wherenext_traits::term::BadTerm;
use wherenext_traits::{DrawsError, InvalidInput};

/// Why a Gaussian process could not be set up or conditioned.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range.
    #[error(transparent)]
    Input(#[from] InvalidInput),
    /// The draws lack a parameter.
    #[error(transparent)]
    Draws(#[from] DrawsError),
    /// Something is wrong with one term of the trend, or with its covariates.
    #[error("trend term `{name}`: {problem}")]
    Term {
        /// The term's name.
        name: String,
        /// What is wrong.
        problem: String,
    },
    /// The kernel does not suit the data, or is not a valid kernel.
    #[error("the kernel: {0}")]
    Kernel(String),
    /// The readings cannot be taken in the way that was asked.
    #[error("{0}")]
    Readings(String),
    /// The places are not described as the readings are.
    #[error("{0}")]
    Places(String),
    /// The parameters were estimated for a different kernel.
    #[error("the parameters are for the kernel `{theirs}`, but this one is `{ours}`")]
    OtherKernel {
        /// The parameters' kernel.
        theirs: String,
        /// The kernel that they were given to.
        ours: String,
    },
    /// The progress callback asked to stop.
    #[error("the fit was cancelled")]
    Cancelled,
    /// A site is determined by the others, so the data have no density.
    #[error(
        "sites {first} and {second} are too close to tell apart without noise: add a nugget or known variances"
    )]
    Singular {
        /// The nearest earlier site.
        first: usize,
        /// The site at which the factorisation failed.
        second: usize,
    },
    /// A matrix is not, or would no longer be, positive definite.
    #[error(transparent)]
    NotPositiveDefinite(#[from] wherenext_numerics::linalg::NotPositiveDefinite),
    /// A point is outside the box of an [`Hsgp`](crate::Hsgp).
    #[error("point {index} is at {value} on axis {axis}, outside the basis's box from {} to {}", bounds[0], bounds[1])]
    OutsideBox {
        /// The point's position in its list.
        index: usize,
        /// The axis, from 0.
        axis: usize,
        /// The point's coordinate on it.
        value: f64,
        /// The box's walls on it.
        bounds: [f64; 2],
    },
    /// One row of the draws cannot be used.
    #[error("draw {draw}: {source}")]
    InDraw {
        /// The row, from 0.
        draw: usize,
        /// Why not.
        source: Box<Error>,
    },
    /// Something is wrong with one of the other quantities of co-kriging.
    #[error("quantity `{name}`: {source}")]
    InQuantity {
        /// Its name.
        name: String,
        /// What is wrong.
        source: Box<Error>,
    },
}

impl Error {
    pub(crate) fn term(name: &str, problem: impl ToString) -> Self {
        Self::Term {
            name: name.into(),
            problem: problem.to_string(),
        }
    }

    pub(crate) fn in_quantity(self, name: &str) -> Self {
        Self::InQuantity {
            name: name.into(),
            source: Box::new(self),
        }
    }

    pub(crate) fn in_draw(self, draw: usize) -> Self {
        Self::InDraw {
            draw,
            source: Box::new(self),
        }
    }
}

impl From<BadTerm> for Error {
    fn from(BadTerm { name, problem }: BadTerm) -> Self {
        Self::term(&name, problem)
    }
}
