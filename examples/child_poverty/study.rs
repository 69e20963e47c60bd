//! The study from start to finish.

use anyhow::Result;
use serde_json::json;
use wherenext::io::Console;
use wherenext_examples::{Atlas, Results};

use crate::context::Study;
use crate::findings::{self, Findings};
use crate::fits::{self, Fits};
use crate::models::Model;
use crate::options::{Options, Stages};
use crate::{files, input, layout, report, simulated};

/// Runs the study, and returns the account that it printed.
pub fn run(options: &Options) -> Result<String> {
    let common = &options.common;
    let console = Console::new(common.quiet);
    let mut inputs = common.tables.inputs();

    let country = match &options.data {
        Some(path) => input::read(&mut inputs, path, &options.covariate)?,
        None => simulated::country()?,
    };
    if options.stages == Stages::All {
        findings::check_country(&country)?;
    }
    let outlines = common.outlines(&mut inputs)?;
    let atlas = Atlas::new(layout::listed(&country.counties), outlines.as_ref())?;

    let study = Study {
        options,
        console: &console,
        country,
        atlas,
    };
    common.run(inputs, &console, &files::NAMES, || analyse(&study))
}

fn analyse(study: &Study) -> Result<Results> {
    fits::rehearse(study)?;
    let mut results = Results::default();
    introduce(study, &mut results);

    let mut fits = Fits::default();
    match study.options.stages {
        Stages::Published => {
            for model in Model::ALL {
                fits.add(study, model)?;
            }
            files::add_fits(&fits, &mut results)?;
        }
        Stages::All => {
            let findings = Findings::gather(study, &mut fits)?;
            files::add_everything(&study.country, &fits, &findings, &mut results)?;
            let write_report = || report::write(study, &fits, &findings);
            results.report = study.console.stage("report", write_report)?;
        }
    }
    results.add_area_files(&study.atlas)?;
    Ok(results)
}

/// Says what the data are, and what was left out of them.
fn introduce(study: &Study, results: &mut Results) {
    let country = &study.country;
    if country.simulated {
        study.console.say(
            "SIMULATED DATA. No county below is real. Pass --data for the Census Bureau's table.",
        );
    }
    for note in &country.notes {
        study.console.say(note);
    }
    let about = json!({
        "simulated": country.simulated,
        "notes": country.notes,
        "settings": study.options,
    });
    results.section("about", about);
}
