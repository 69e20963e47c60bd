use wherenext_traits::{DrawsError, InvalidInput, Progress, ProgressCallback};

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
    /// The field does not state its own [scatter](crate::FieldEnsemble::scatter).
    #[error("the field does not say how noisy a new reading is: give that to `Placement::new`")]
    UnknownNoise,
    /// A sampler's draws lack the variable that was asked for.
    #[error(transparent)]
    Draws(#[from] DrawsError),
    /// One draw of a field has the wrong length, or a value out of range.
    #[error("in draw {draw}, {problem}")]
    Draw {
        /// Its row in the table.
        draw: usize,
        /// What is wrong.
        problem: InvalidInput,
    },
    /// Draws of a field are too far from normal to give right chances of being over a line.
    #[error(
        "the draws are not normal on the scale `{scale:?}`: at place {place}, a chance would be \
         wrong by {error:.2}. Use `SampledField::near_line`, which takes any shape, or \
         `SampledField::on_scale` with a scale on which they are normal"
    )]
    NotNormal {
        /// The scale that was tried.
        scale: crate::Scale,
        /// The worst of the places that were examined.
        place: usize,
        /// The largest error there in the chance of being over a line.
        error: f64,
    },
    /// The arithmetic of a regression broke down.
    #[error("the regression could not be solved: rescale the columns, or drop one")]
    NoRegression,
    /// A policy named a goal that cannot be got to.
    #[error("no chain of hops leads from site {from} to the policy's goal, site {to}")]
    NoRoute {
        /// Where the team is.
        from: usize,
        /// The goal.
        to: usize,
    },
    /// A survey's budget must keep back the way to a depot, and cannot.
    #[error(
        "no route within the budget leads from the start, site {start}, to the depot, site {home}"
    )]
    NoWayHome {
        /// Where the survey sets out from.
        start: usize,
        /// The depot.
        home: usize,
    },
    /// A survey was to be resumed with something other than what it began with.
    #[error("the survey cannot be resumed: {0}")]
    NotResumable(crate::survey::Mismatch),
    /// Two sets of replays did not meet the same luck.
    #[error(
        "replay {replay} has another start or seed in the other set, so the two are not paired"
    )]
    NotPaired {
        /// Its position.
        replay: usize,
    },
    /// The progress callback cancelled the work.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn not_definite(member: usize, place: usize) -> Self {
        Self::Field {
            member,
            place,
            problem: "the covariances are not positive semi-definite".into(),
        }
    }
}

/// Tells `callback`, if there is one, how far the work has come. Fails if it cancels.
pub(crate) fn report(
    callback: Option<ProgressCallback<'_>>,
    done: usize,
    total: usize,
) -> Result<(), Error> {
    if callback.is_some_and(|callback| callback(Progress { done, total }).is_break()) {
        Err(Error::Cancelled)
    } else {
        Ok(())
    }
}

/// Collects results that were computed in parallel, so that the first error is the same on any
/// number of threads.
pub(crate) fn in_order<T: Send>(
    results: impl rayon::iter::ParallelIterator<Item = Result<T, Error>>,
) -> Result<Vec<T>, Error> {
    results.collect::<Vec<_>>().into_iter().collect()
}
