use wherenext_traits::term::BadTerm;
use wherenext_traits::{DrawsError, InvalidInput, check};

/// Why a model could not be set up, fitted or read.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range.
    #[error(transparent)]
    Input(#[from] InvalidInput),
    /// The draws lack a variable.
    #[error(transparent)]
    Draws(#[from] DrawsError),
    /// A covariate or a grouping cannot be used.
    #[error("`{name}`: {source}")]
    Column {
        /// Its name.
        name: String,
        /// Why not.
        source: InvalidInput,
    },
    /// A term of the trend cannot be used.
    #[error(transparent)]
    Term(#[from] BadTerm),
    /// A covariate adds nothing to those before it, among the areas that have a survey.
    #[error("`{0}` is a combination of the columns before it, so leave it out")]
    Collinear(String),
    /// One area's survey does not suit the model.
    #[error("area {area}: {problem}")]
    Area {
        /// The area, from 0.
        area: usize,
        /// What is wrong.
        problem: String,
    },
    /// The label of an area or a stratum cannot be used.
    #[error("{argument}[{index}] is `{label}`, which {problem}")]
    Label {
        /// The list that it is in.
        argument: &'static str,
        /// Its position there, from 0.
        index: usize,
        /// The label.
        label: String,
        /// What is wrong.
        problem: &'static str,
    },
    /// The settings do not go together, or the numbers defeat the method.
    #[error("{0}")]
    Model(String),
}

impl Error {
    pub(crate) fn column(name: &str) -> impl Fn(InvalidInput) -> Self {
        move |source| Self::Column {
            name: name.into(),
            source,
        }
    }

    pub(crate) fn check_column(name: &str, values: &[f64], areas: usize) -> Result<(), Self> {
        check::length("the column", values.len(), areas)
            .and(check::FINITE.all("the column", values))
            .map_err(Self::column(name))
    }
}
