//! The numerical groundwork of wherenext.
//!
//! | To | Use |
//! |---|---|
//! | apply exp, ln, the normal CDF Φ and the like to a slice, at SIMD speed | [`mod@slice`] |
//! | write a SIMD loop of your own | [`vectorized`], [`sum_over`], [`map_over`] |
//! | call special functions in such a loop | [`elementary`], [`normal`], [`gamma`], [`student`] |
//! | find the chance that two correlated normal variables both pass limits | [`bivariate`] |
//! | find far tails of the gamma and beta distributions, with gradients | [`tails`] |
//! | integrate | [`quadrature`] |
//! | find a maximum or a root | [`optimize`] |
//! | get random numbers that do not depend on the thread count | [`stream`] |
//! | summarise a sample | [`stats`] |
//! | factor a covariance matrix | `linalg`, behind the feature of that name |
//!
//! ```
//! use wherenext_numerics::{quadrature::Rule, slice};
//!
//! // If Z is standard normal, the mean of Φ(1 + Z) is Φ(1 / √2).
//! let rule = Rule::gauss_hermite(40);
//! let mut values: Vec<f64> = rule.nodes().iter().map(|z| 1.0 + z).collect();
//! slice::normal_cdf(&mut values);
//! assert!((slice::dot(&values, rule.weights()) - 0.760_249_938_906_523).abs() < 1e-13);
//! ```
//!
//! The special functions follow IEEE conventions: an argument that is NaN, or outside the domain,
//! gives NaN. The other wherenext crates check their input before they call this one.
//!
//! These functions are written for gradients, inner loops and far tails. For a one-off quantile or
//! distribution function, use [statrs](https://docs.rs/statrs), as the other crates do.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

pub mod bivariate;
mod coefficients;
pub mod elementary;
pub mod gamma;
#[cfg(feature = "linalg")]
pub mod linalg;
pub mod normal;
pub mod optimize;
pub mod quadrature;
mod real;
mod simd;
pub mod slice;
pub mod stats;
pub mod stream;
pub mod student;
pub mod tails;

pub use real::Real;
pub use simd::{map_over, sum_over, sums_over, vectorized};
