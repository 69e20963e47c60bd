//! Where is child poverty surprisingly high?
//!
//! Follows study E112 of the `pymc-challenges` collection: blend each county's two surveys with what
//! similar counties show, see how one survey alone misleads, and look for counties that are far from
//! every simple expectation. `docs/child-poverty.md` describes the input and the results.

mod country;
mod diagnosis;
mod findings;
mod models;
mod options;
mod report;
mod simulated;
mod study;
mod surveys;
#[cfg(test)]
#[path = "../testing.rs"]
mod testing;
#[cfg(test)]
mod tests;

use clap::Parser;

fn main() -> std::process::ExitCode {
    wherenext_examples::exit_code(study::run(&options::Options::parse()))
}
