use wherenext_traits::InvalidInput;

/// Why a value could not be computed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range.
    #[error(transparent)]
    Input(#[from] InvalidInput),
    /// The field gave something that no Gaussian has.
    #[error("member {member} of the field, at place {place}: {problem}")]
    Field {
        /// The member.
        member: usize,
        /// The place.
        place: usize,
        /// What is wrong.
        problem: String,
    },
    /// The progress callback cancelled the work.
    #[error("cancelled")]
    Cancelled,
}

/// Collects results that were computed in parallel, so that the first error is the same on any
/// number of threads.
pub(crate) fn in_order<T: Send>(
    results: impl rayon::iter::ParallelIterator<Item = Result<T, Error>>,
) -> Result<Vec<T>, Error> {
    results.collect::<Vec<_>>().into_iter().collect()
}
