//! Markov chain Monte Carlo, and the checks that say whether to trust it.
//!
//! ```
//! use wherenext_mcmc::{Density, Nuts};
//!
//! let normal = Density::new(1, |x, gradient| {
//!     gradient[0] = 3.0 - x[0];
//!     -0.5 * (x[0] - 3.0).powi(2)
//! });
//! let summary = Nuts::new().seed(1).sample(&normal)?.summary();
//!
//! println!("{summary}");
//! assert!(summary.warnings.is_empty() && (summary.columns[0].mean - 3.0).abs() < 0.1);
//! # Ok::<(), wherenext_mcmc::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | sample a closure's log density, and check its gradient | [`Density`], [`check_gradient`] |
//! | sample almost any differentiable density | [`Nuts`] |
//! | sample a few parameters whose density is slow to compute | [`Independence`] |
//! | say where chains begin | [`Start`], [`Density::search_around`] |
//! | show progress, cancel and continue | [`Sampler::sample_with`], [`Fit::resume`] |
//! | save a fit | [`Fit::save`] |
//! | judge convergence | [`Fit::summary`], [`Summary::of`] |
//! | check a model against its data | [`Predictive`] |
//! | compare models by leave-one-out cross-validation | [`Loo`], [`compare`] |
//! | test a model and its sampler on simulated data | [`Calibration`] |
//! | exchange draws with Stan, ArviZ and R | [`stan_csv`] |
//!
//! Anything that implements [`LogDensity`] can be sampled; `wherenext-model` builds one from priors
//! and a likelihood.
//!
//! Chains run in parallel, on the current thread pool of the rayon crate. Chain `i` depends on the
//! seed and `i` alone, so the draws are exactly the same on any number of threads.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod any_kernel;
mod calibration;
mod chain;
mod density;
mod diagnostics;
mod error;
mod fit;
mod gradient_check;
mod independence;
mod kernel;
mod loo;
mod nuts;
mod point;
mod predictive;
mod psis;
mod run;
mod sampler;
mod saved;
mod settings;
pub mod stan_csv;
mod start;
mod statistic;

pub use calibration::{Calibration, Ranks};
pub use density::Density;
pub use diagnostics::{ColumnSummary, SamplerSummary, Summary, Warning};
pub use error::Error;
pub use fit::Fit;
pub use gradient_check::{GradientCheck, check_gradient};
pub use independence::IndependenceOptions;
pub use loo::{Comparison, Loo, compare};
pub use nuts::{Metric, NutsOptions};
pub use predictive::{Predictive, log_likelihood};
pub use psis::SmoothedWeights;
pub use sampler::{Independence, Method, Nuts, Sampler};
pub use start::Start;
pub use wherenext_traits::{Draws, Generative, LogDensity, Progress, StartRegion, Variable};
