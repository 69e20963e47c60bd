//! What was measured, and where.
//!
//! [`Readings`] hold the data as the user gave them. [`Data`] holds the same as a solver needs them:
//! points on the kernel's axes, values on the scale where they are normal, and the trend as a matrix.

mod layout;
mod outcome;
mod places;
mod points;
mod prepared;
mod readings;
mod scale;
mod tree;
mod trend;

pub(crate) use layout::{Axes, Geometry, Layout};
pub(crate) use outcome::Outcome;
pub use places::Places;
pub(crate) use points::{Points, check_draws, check_joint_draw, spread_sample};
pub(crate) use prepared::{Cleaning, Data, Targets};
pub(crate) use readings::{Observation, Quantity, Readings};
pub(crate) use scale::Scale;
pub use scale::Transform;
pub(crate) use tree::{Nearest, Tree};
pub(crate) use trend::Trend;
pub use wherenext_traits::Term;
pub(crate) use wherenext_traits::term::TermPrior;
