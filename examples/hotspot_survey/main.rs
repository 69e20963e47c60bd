//! Where should a car with a Geiger counter stop next?
//!
//! Follows study E100 of the `pymc-challenges` collection: clean an archive of drives, learn what
//! the field is like in the district next door, and replay a day's survey under each policy on
//! readings that were really logged. `docs/hotspot-survey.md` describes the input and the results.
//!
//! Start at `study`, which runs the steps in order:
//!
//! | Step | Modules |
//! |---|---|
//! | Read and check the input | `setting`, from `drives`, `archive`, `season` and `district` |
//! | Describe the readings | `drift` |
//! | Learn from next door | `neighbour`, `borrowed`, `checks` |
//! | Replay the surveys | `trial`, in a `world`, under `strategies` |
//! | Score them | `comparison`, `curves`, `decision` |
//! | Write the results | `files`, `report` |

mod archive;
mod borrowed;
mod checks;
mod comparison;
mod coverage;
mod curves;
mod decision;
mod district;
mod drift;
mod drives;
mod files;
mod neighbour;
mod options;
mod radiation;
mod report;
mod season;
mod setting;
mod simulated;
mod strategies;
mod study;
#[cfg(test)]
#[path = "../testing.rs"]
mod testing;
#[cfg(test)]
mod tests;
mod trial;
mod world;

use clap::Parser;

fn main() -> std::process::ExitCode {
    wherenext::io::exit_code(study::run(&options::Options::parse()))
}
