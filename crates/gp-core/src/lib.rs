//! Gaussian processes for measurements of places.
//!
//! ```
//! use wherenext_gp_core::{Kernel, MarginalGp, Parameters, Places, Term};
//!
//! let sites = [[0.0, 0.0], [4.0, 0.0], [0.0, 5.0], [6.0, 7.0]];
//! let gp = MarginalGp::new(Kernel::Matern52, &sites, &[1.2, 1.9, 0.7, 2.4])?.trend(Term::intercept("level", 0.0, 10.0))?;
//!
//! let parameters = Parameters { amplitude: 0.8, lengthscale: 6.0, nuggets: vec![0.1], coefficients: None };
//! let map = gp.given(&parameters)?.predict(&Places::new(&[[4.0, 0.1], [40.0, 40.0]]))?;
//!
//! // Beside a site the field is pinned down. Far away it returns to the level.
//! assert!((map.means[0] - 1.9).abs() < 0.02 && map.latent_variances[0] < 0.01);
//! assert!(map.latent_variances[1] > 0.64);
//! # Ok::<(), wherenext_gp_core::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | describe the data, their noise and a linear trend | [`MarginalGp`], [`Term`] |
//! | learn the parameters | `MarginalGp::observe`, with the `model` feature |
//! | get the field at new places, for every posterior draw | [`MarginalGp::condition`] |
//! | predict or cross-validate at one set of parameters | [`MarginalGp::given`] |
//! | fit far more points, or a likelihood that is not normal | [`Hsgp`] |
//! | update a map reading by reading | [`OnlineBelief`] |
//! | keep a Cholesky factor up to date | [`CholeskyFactor`] |
//! | simulate a field | [`Kernel::draw`] |
//!
//! # Units
//!
//! Distances are Euclidean, in the units of the coordinates and the lengthscale, in any number of
//! dimensions. Project longitudes and latitudes first. Amplitudes and nuggets are standard
//! deviations, in the units of the values.

mod conditional;
mod error;
mod evidence;
mod factor;
mod field;
mod held_out;
mod hsgp;
mod kernel;
#[cfg(feature = "model")]
mod likelihood;
mod marginal;
mod online;
mod parameters;
mod places;
mod points;
mod trend;

pub use conditional::{Conditional, Prediction};
pub use error::Error;
pub use factor::CholeskyFactor;
pub use field::GpField;
pub use held_out::{HeldOut, Scorecard};
#[cfg(feature = "model")]
pub use hsgp::HsgpTerm;
pub use hsgp::{Hsgp, HsgpPosterior, HsgpRegression, Scales};
pub use kernel::Kernel;
pub use marginal::{Coefficients, MarginalGp};
pub use online::{FieldPrior, OnlineBelief, Reading, ScaleGrid, Weighting, WhatIf};
pub use parameters::Parameters;
pub use places::Places;
pub use trend::Term;
