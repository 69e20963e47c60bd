//! The `wherenext` program. It reads files, calls the libraries, and writes what they found.

mod areas;
mod covariates;
mod demo;
mod field;
mod map;
mod next;
mod plan;
mod run;
mod words;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use wherenext::io::exit_code;

use demo::Demo;
use run::{Run, RunOptions};

/// What noisy measurements of places mean, and where the next one is worth taking.
#[derive(Parser)]
#[command(
    name = "wherenext",
    version,
    args_override_self = true,
    term_width = 110
)]
#[command(after_help = "\
Each command writes tables, GIS files and a report.html. Try one on simulated data:
  wherenext plan --demo

`wherenext plan --help` has its options and an example, and so has each of the others.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Turn readings at some places into a map of everywhere, with its uncertainty (kriging)
    Map(WithRun<map::Options>),
    /// Choose where to measure next, or which stations to close or move
    Plan(WithRun<plan::Options>),
    /// Estimate and rank small areas from a noisy survey, and plan the next survey
    Areas(WithRun<areas::Options>),
    /// Name the next stop of a live survey, on roads or in the open
    Next(WithRun<next::Options>),
}

/// A command's own options, and then those that all commands have.
#[derive(clap::Args)]
struct WithRun<Options: clap::Args> {
    #[command(flatten)]
    own: Options,
    #[command(flatten)]
    run: RunOptions,
}

fn main() -> ExitCode {
    exit_code(start(std::env::args_os().collect()))
}

fn start(typed: Vec<OsString>) -> Result<()> {
    let demo = Demo::asked_for_in(&typed)?;
    let words = demo
        .as_ref()
        .map_or_else(|| typed.clone(), |demo| demo.fill_in(&typed));
    let demo = demo.as_ref();
    match Arguments::parse_from(&words).command {
        Command::Map(options) => options.start(map::run, &words, demo),
        Command::Plan(options) => options.start(plan::run, &words, demo),
        Command::Areas(options) => options.start(areas::run, &words, demo),
        Command::Next(options) => options.start(next::run, &words, demo),
    }
}

impl<Options: clap::Args + Sync> WithRun<Options> {
    /// Runs a `command` on these options, which were parsed from the `words` of the command line.
    fn start(
        &self,
        command: fn(&Options, Run) -> Result<()>,
        words: &[OsString],
        demo: Option<&Demo>,
    ) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.run.threads.unwrap_or(0))
            .build()?;
        pool.install(|| command(&self.own, Run::begin(&self.run, words, demo)))
    }
}
