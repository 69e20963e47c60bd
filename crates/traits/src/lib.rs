//! The few small traits (interfaces) that the wherenext crates share.
//!
//! | To | Implement or use |
//! |---|---|
//! | sample a density of your own | [`LogDensity`] |
//! | run predictive checks on a model of your own | [`Generative`] |
//! | plan measurements on a field of your own | [`FieldEnsemble`] |
//! | run an adaptive survey on a field of your own | [`Belief`] |
//! | say what travel costs | [`TravelCost`] |
//! | describe readings with outliers | [`NoiseModel`] |
//! | bring draws from other software | [`Draws`] |
//! | report a Monte Carlo figure with its error | [`Estimate`] |
//! | follow or cancel long work | [`ProgressCallback`] |
//! | check arguments, or the memory that a request needs | [`check`] |
//! | save NaN or infinity as JSON | [`non_finite`] |
//!
//! ```
//! use wherenext_traits::Draws;
//!
//! let names = ["level", "slope[north]", "slope[south]"];
//! let one_chain = vec![2.0, 0.1, 0.3, 2.2, 0.2, 0.1];
//! let draws = Draws::from_columns(&names, vec![one_chain])?;
//!
//! assert_eq!(draws.column("slope[south]")?, [0.3, 0.1]);
//! # Ok::<(), wherenext_traits::DrawsError>(())
//! ```

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod belief;
pub mod check;
mod density;
mod draws;
mod estimate;
mod field;
mod generative;
mod invalid_input;
mod memory;
mod noise;
pub mod non_finite;
mod progress;
mod requirement;
pub mod term;
mod travel;
mod variable;

pub use belief::Belief;
pub use density::{LogDensity, StartRegion};
pub use draws::{Draws, DrawsError};
pub use estimate::Estimate;
pub use field::{FieldEnsemble, Members, Scatter};
pub use generative::{CannotSimulate, Generative};
pub use invalid_input::InvalidInput;
pub use noise::NoiseModel;
pub use progress::{Progress, ProgressCallback};
pub use rand::Rng;
pub use term::Term;
pub use travel::TravelCost;
pub use variable::Variable;
