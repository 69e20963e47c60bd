//! The study from start to finish.

use anyhow::Result;
use wherenext::io::Console;
use wherenext_examples::Results;

use crate::context::Study;
use crate::input::Input;
use crate::options::{Options, Stages};
use crate::{analysis, report};

/// The files that the study can write, besides those that every study has.
const RESULT_NAMES: [&str; 8] = [
    "areas.csv",
    "areas.geojson",
    "band.csv",
    "draws.csv",
    "plan.csv",
    "plan.geojson",
    "posterior.csv",
    "searches.json",
];

/// Runs the study, and returns the account that it printed.
pub fn run(options: &Options) -> Result<String> {
    let console = Console::new(options.common.quiet);
    let mut files = options.common.tables.inputs();
    let input = Input::read(options, &mut files)?;
    options.common.run(files, &console, &RESULT_NAMES, || {
        work(options, &console, &input)
    })
}

fn work(options: &Options, console: &Console, input: &Input) -> Result<Results> {
    let progress = |progress| console.progress(progress);
    let study = Study::new(
        options,
        console,
        &input.region,
        &input.candidates,
        &progress,
    );

    let mut results = Results::default();
    let findings = analysis::run(&study, input, &mut results)?;
    results.numbers = serde_json::to_value(&findings)?;
    results.add_area_files(&input.atlas)?;

    if options.stages == Stages::All {
        results.report =
            console.stage("report", || report::write(&study, &input.atlas, &findings))?;
    }
    Ok(results)
}
