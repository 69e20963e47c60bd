//! Where should the next PM2.5 monitors go?
//!
//! Follows study E89 of the `pymc-challenges` collection: fit a Gaussian process to the monitors'
//! three-year means, then choose the counties without one in which a new monitor would move the
//! most people to the right side of the annual standard. `docs/air-monitors.md` describes the
//! inputs and the results.
//!
//! Start at `study::run`. It reads and checks everything (`input`), fits the `model`, works through
//! the `analysis`, and lays out the `report`.
//!
//! A county's *call* is whether its air is judged to be above the line. A monitor's *worth* is the
//! number of people whose county's call it is expected to put right.

mod analysis;
mod context;
mod input;
mod model;
mod options;
mod region;
mod report;
mod simulated;
mod study;
#[cfg(test)]
#[path = "../testing.rs"]
mod testing;
#[cfg(test)]
mod tests;
mod words;

use clap::Parser;

fn main() -> std::process::ExitCode {
    wherenext::io::exit_code(study::run(&options::Options::parse()))
}
