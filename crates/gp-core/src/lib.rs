//! Gaussian processes for measurements of places.
//!
//! ```
//! use wherenext_gp_core::{MarginalGp, Places};
//!
//! // Simulated readings of a hill, at 60 points of a field.
//! let sites: Vec<[f64; 2]> = (0..60).map(f64::from).map(|i| [i * 61.8 % 100.0, i * 1.7]).collect();
//! let height = |[x, y]: [f64; 2]| 200.0 + 9.0 * (x / 30.0).sin() * (y / 30.0).sin();
//! let values: Vec<f64> = sites.iter().map(|&site| height(site) + 0.5 * (site[0] * site[1]).sin()).collect();
//!
//! let gp = MarginalGp::kriging(&sites, &values)?;
//! let map = gp.fit()?.predict(&Places::new(&[[50.0, 50.0], [400.0, 50.0]]))?;
//!
//! // Among the sites the field is pinned down. Far away, little is known.
//! assert!((map.means[0] - height([50.0, 50.0])).abs() < 0.5 && map.latent_variances[0] < 0.1);
//! assert!(map.latent_variances[1] > 20.0);
//! # Ok::<(), wherenext_gp_core::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | describe the data, their noise and a linear trend | [`MarginalGp`], [`Term`] |
//! | use a lengthscale for each axis, combine kernels or write one | [`Covariance`] |
//! | estimate the parameters in one call | [`MarginalGp::fit`], [`Estimator`] |
//! | get their whole posterior | `MarginalGp::observe`, with the `model` feature |
//! | get the field at new places, for every posterior draw | [`MarginalGp::condition`] |
//! | predict, draw or cross-validate at one set of parameters | [`MarginalGp::given`], [`Conditional`] |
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
//!
//! Whatever draws takes a generator of `rand`, such as [`stream(seed, 0)`](wherenext_numerics::stream::stream).

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod conditional;
mod covariance;
mod error;
mod evidence;
mod factor;
mod field;
mod fitting;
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
pub use covariance::Covariance;
pub use error::Error;
pub use factor::CholeskyFactor;
pub use field::GpField;
pub use fitting::Estimator;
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
