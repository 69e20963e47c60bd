//! Where should the next PM2.5 monitors go?
//!
//! Follows study E89 of the `pymc-challenges` collection: fit a Gaussian process to the monitors'
//! three-year means, then choose the empty counties in which a new monitor would move the most
//! people to the right side of the annual standard. `docs/air-monitors.md` describes the inputs and
//! the results.

mod calls;
mod checks;
mod choosing;
mod fitting;
mod network;
mod options;
mod read;
mod region;
mod report;
mod robustness;
mod simulated;
mod states;
mod study;
#[cfg(test)]
#[path = "../testing.rs"]
mod testing;
#[cfg(test)]
mod tests;
mod value;

use clap::Parser;

fn main() -> std::process::ExitCode {
    wherenext_examples::exit_code(study::run(&options::Options::parse()))
}
