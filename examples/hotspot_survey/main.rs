//! Where should a car with a Geiger counter stop next?
//!
//! Follows study E100 of the `pymc-challenges` collection: clean an archive of drives, learn what
//! the field is like in the district next door, and replay a day's survey under each policy on
//! readings that were really logged. `docs/hotspot-survey.md` describes the input and the results.

mod archive;
mod checks;
mod comparison;
mod decision;
mod district;
mod drift;
mod neighbour;
mod options;
mod report;
mod simulated;
mod strategies;
mod study;
#[cfg(test)]
#[path = "../testing.rs"]
mod testing;
#[cfg(test)]
mod tests;

use clap::Parser;

fn main() -> std::process::ExitCode {
    wherenext_examples::exit_code(study::run(&options::Options::parse()))
}
