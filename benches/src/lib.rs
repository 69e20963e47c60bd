//! The models and densities that the benchmarks run. All data but the four posteriors' are simulated.

pub mod hierarchy;
pub mod posteriors;
pub mod targets;
