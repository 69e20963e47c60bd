//! Where is child poverty surprisingly high?
//!
//! Follows study E112 of the `pymc-challenges` collection: blend each county's two surveys with
//! what similar counties show, see how one survey alone misleads, and look for counties that are
//! far from every simple expectation. `docs/child-poverty.md` describes the input and the results.
//!
//! Start at `study`. It reads the `input`, fits the `models`, draws the `findings` from
//! them, and hands those to `files` and the `report`.

mod context;
mod country;
mod files;
mod findings;
mod fits;
mod input;
mod layout;
mod models;
mod options;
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
