//! Gaussian processes (kriging): maps with their uncertainty, from noisy readings at some places.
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
//! | map readings, from eight to a million, with every default | [`MarginalGp::kriging`], [`MarginalGp::fit`] |
//! | add longitudes and latitudes, times, covariates, a [`Transform`], counts or co-kriging | [`MarginalGp`], [`Term`] |
//! | predict, average over blocks, simulate, cross-validate or save | [`GpFit`] |
//! | look at the variogram | [`MarginalGp::variogram`], [`Lags`] |
//! | choose a kernel, combine several or write one | [`Kernel`], [`Covariance`] |
//! | get a point estimate of the parameters, or set them | [`Estimator`], [`MarginalGp::given`] |
//! | choose between exact and nearest-neighbour kriging | [`Solver`] |
//! | sample the parameters, under priors of your own | `MarginalGp::observe`, with the `model` feature, and [`MarginalGp::condition`] |
//! | put a smooth field into any model | [`Hsgp`] |
//! | update a map reading by reading | [`OnlineBelief`], or [`FieldBelief`] from a fit |
//! | keep a Cholesky factor up to date | [`CholeskyFactor`] |
//! | simulate a field | [`Kernel::draw`] |
//!
//! # Units
//!
//! Distances are Euclidean, in any number of dimensions. They and the lengthscale are in the units
//! of the coordinates, or in kilometres after [`MarginalGp::lon_lat`]. The amplitude (the field's
//! variation) and the nugget (the readings' scatter about it) are standard deviations, in the units
//! of the values or of their [`Transform`].
//!
//! Functions that simulate take a random number generator from the `rand` crate, such as
//! [`stream(seed, 0)`](wherenext_numerics::stream::stream).

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod data;
mod error;
mod estimate;
mod factor;
mod fit;
mod hsgp;
mod kernel;
mod marginal;
#[cfg(feature = "model")]
mod observe;
mod online;
mod parameters;
mod prediction;
mod solver;

pub use data::{Places, Term, Transform};
pub use error::Error;
pub use estimate::{Estimator, WildReading};
pub use factor::CholeskyFactor;
pub use fit::{GpField, GpFit, HeldOut, Lags, NamedValue, Predictive, Scorecard, Variogram};
#[cfg(feature = "model")]
pub use hsgp::HsgpTerm;
pub use hsgp::{Hsgp, HsgpField, HsgpPosterior, HsgpRegression, Scales};
pub use kernel::{Anisotropy, Covariance, Kernel};
pub use marginal::{Coefficients, MarginalGp};
pub use online::{
    FieldBelief, FieldPrior, Guess, OnlineBelief, Reading, ScaleGrid, Weighting, WhatIf,
};
pub use parameters::Parameters;
pub use prediction::Prediction;
pub use solver::Solver;
