//! `FayHerriot`, and what is done with its fit. All data are simulated, except in `reference`.

mod benchmarks;
mod classic;
mod defaults;
mod held_out;
mod integration;
mod plans;
mod reference;

use wherenext_numerics::stats::mean;

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The share of some `truths` that lie in their `intervals`.
fn coverage(intervals: &[[f64; 2]], truths: &[f64]) -> f64 {
    let is_inside =
        |([low, high], truth): (&[f64; 2], &f64)| f64::from(low <= truth && truth <= high);
    mean(
        &intervals
            .iter()
            .zip(truths)
            .map(is_inside)
            .collect::<Vec<_>>(),
    )
}
