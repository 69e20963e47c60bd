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
//! | sample a closure, and check its gradient | [`Density`], [`check_gradient`] |
//! | sample almost anything smooth | [`Nuts`] |
//! | sample a few parameters whose density is costly | [`Independence`] |
//! | show progress, cancel, continue, save | [`Sampler::sample_with`], [`Fit::resume`], [`Fit::save`] |
//! | judge convergence | [`Fit::summary`], [`Summary::of`] |
//! | check a model against its data | [`Predictive`] |
//! | compare models | [`Loo`], [`compare`] |
//! | check a model and sampler together | [`Calibration`] |
//! | exchange draws with Stan, ArviZ and R | [`stan_csv`] |
//!
//! Anything that implements [`LogDensity`] can be sampled; `wherenext-model` builds one from priors
//! and a likelihood.
//!
//! Work runs on the current rayon pool. Chain `i` depends on the seed and `i` alone, so the result
//! has the same bits on any number of threads.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod calibration;
mod chain;
mod density;
mod diagnostics;
mod error;
mod fit;
mod independence;
mod loo;
mod nuts;
mod predictive;
mod psis;
mod run;
mod sampler;
mod saved;
pub mod stan_csv;
mod start;

pub use calibration::{Calibration, Ranks};
pub use density::{Density, GradientCheck, check_gradient};
pub use diagnostics::{ColumnSummary, SamplerSummary, Summary, Warning};
pub use error::Error;
pub use fit::Fit;
pub use independence::{Independence, IndependenceOptions};
pub use loo::{Comparison, Loo, compare};
pub use nuts::{Metric, Nuts, NutsOptions};
pub use predictive::{Predictive, log_likelihood};
pub use psis::SmoothedWeights;
pub use sampler::{Method, Sampler};
pub use start::Start;
pub use wherenext_traits::{Draws, Generative, LogDensity, Progress, Variable};
