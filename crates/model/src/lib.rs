//! Write a Bayesian model once, and get its log density, gradient, prior draws, replicated data,
//! predictions and pointwise log likelihood.
//!
//! ```
//! use wherenext_model::{HalfCauchy, Model, Normal};
//! use wherenext_traits::LogDensity;
//!
//! let effects = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
//! let errors = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
//!
//! let m = Model::new();
//! let mu = m.param("mu", Normal::new(0.0, 5.0));
//! let tau = m.param("tau", HalfCauchy::new(5.0));
//! let z = m.vector("z", 8, Normal::new(0.0, 1.0));
//! let theta = m.derived("theta", mu + tau * z);
//! m.observe("y", &effects, Normal::new(theta, &errors));
//! let mut model = m.build()?;
//!
//! let mut gradient = [0.0; 10];
//! let log_density = model.value_and_gradient(&[0.0; 10], &mut gradient);
//! assert!((log_density + 43.4356).abs() < 1e-4 && (gradient[0] - 0.4635).abs() < 1e-4);
//! # Ok::<(), wherenext_model::Error>(())
//! ```
//!
//! The result implements [`LogDensity`](wherenext_traits::LogDensity) and
//! [`Generative`](wherenext_traits::Generative), which is all that `wherenext-mcmc` asks for.
//!
//! | To | Use |
//! |---|---|
//! | declare parameters, data, predictions and extra terms of the log density | [`Model`] |
//! | compute with them | the operators and methods of [`Expr`] |
//! | repeat a vector to fill a matrix | [`Expr::repeat_as_rows`], [`Expr::repeat_as_columns`] |
//! | work by rows and columns | [`Expr::row_sums`], [`Expr::row_softmax`], [`Model::stack_rows`] |
//! | write a recursion: ARMA, GARCH, a Kalman filter | [`Model::scan`] |
//! | fit a hidden Markov model, with its states summed out | [`HiddenMarkov`] |
//! | let intercepts and slopes vary by group | [`CorrelatedEffects`], [`Lkj`] |
//! | smooth over time or over a map | [`RandomWalk`], [`Ar1`], [`Icar`] |
//! | truncate, order, censor or zero-inflate a distribution | the methods of [`Distribution`] |
//! | fit data with missing values | [`Model::observe_with_gaps`], [`Model::impute`] |
//! | add a function with its own gradient | [`Operation`] |
//! | add a distribution | [`Distribution`] |
//!
//! # How it runs
//!
//! The model is a graph of expressions, and each node holds a whole array. Nodes that depend on
//! data alone are computed once, while the model is built. The gradient comes from reverse-mode
//! automatic differentiation: one pass forwards and one backwards over the other nodes. Both passes
//! use vector (SIMD) instructions, and allocate no memory.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod argument;
mod builder;
mod compiled;
mod constraint;
mod declarations;
mod definition;
mod distribution;
mod dual;
mod error;
mod expr;
mod graph;
mod index;
mod missing;
mod operation;
mod ops;
mod parameter;
mod position;
mod program;
mod shape;
mod simulation;
mod start_region;

pub use argument::Argument;
pub use builder::Model;
pub use compiled::CompiledModel;
pub use constraint::Constraint;
pub use distribution::*;
pub use dual::Dual;
pub use error::Error;
pub use expr::Expr;
pub use operation::{Gradients, Inputs, Operation};
pub use shape::{Axis, Shape};
