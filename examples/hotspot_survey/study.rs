//! The study from start to finish.

use anyhow::Result;
use serde_json::json;
use wherenext::io::Console;
use wherenext_examples::Results;

use crate::borrowed::Borrowed;
use crate::checks::{self, Checks};
use crate::comparison::{self, Outcomes};
use crate::decision::{self, Day, GridSurvey};
use crate::drift::{self, Drift, Tails};
use crate::neighbour::{Errors, Fitted, Neighbour};
use crate::options::{Options, Stages};
use crate::report::{self, Exhibits};
use crate::setting::Setting;
use crate::strategies::Strategy;
use crate::trial::Trial;
use crate::world::World;
use crate::{curves, files};

/// Runs the study, and returns the account that it printed.
pub fn run(options: &Options) -> Result<String> {
    let common = &options.common;
    let console = Console::new(common.quiet);
    let mut inputs = common.tables.inputs();
    let setting = Setting::read(options, &console, &mut inputs)?;
    common.run(inputs, &console, &files::RESULT_NAMES, || analyse(&setting))
}

/// Runs the stages that the options ask for.
pub fn analyse(setting: &Setting) -> Result<Results> {
    let console = setting.console;
    let options = setting.options;
    let mut results = Results::default();
    record_settings(setting, &mut results);

    // These can still refuse the input. They come here because they run on the `--threads`.
    let neighbour = console.stage("prepare", || Neighbour::of(setting))?;
    let world = console.stage("prepare", || World::of(setting))?;
    console.stage("prepare", || Trial::rehearse(setting, &world))?;

    let trips = console.stage("fit", || neighbour.fit(setting, Errors::Trips))?;
    let borrowed = console.stage("borrow", || Borrowed::from(trips.fit.draws(), options.seed))?;
    console.say(format!("\n{}", borrowed.words(neighbour.centres.len())));
    let diagnosis = match options.stages {
        Stages::All => Some(diagnose(setting, &neighbour, &trips, &mut results)?),
        Stages::Published | Stages::Policies => None,
    };

    world.describe(setting);
    let trial = Trial::new(setting, &world, borrowed)?;
    let outcomes = comparison::run(&trial)?;
    match diagnosis {
        Some(diagnosis) => {
            let exhibits = console.stage("curves and decision", || {
                decide(&trial, &outcomes, &trips, diagnosis, &mut results)
            })?;
            results.report = console.stage("report", || report::write(&trial, &exhibits))?;
            files::add_curves(&exhibits.curves, &mut results.files)?;
            files::add_plan(&trial, &exhibits.day, &mut results.files)?;
            files::add_cells(&trial, Some(&exhibits.day), &mut results.files)?;
        }
        None => files::add_cells(&trial, None, &mut results.files)?,
    }

    let summary = json!({
        "simulated": options.is_simulated(),
        "cleaning": setting.archive.cleaning,
        "cells": world.truth.len(),
        "hot_cells": world.hot_cells.len(),
        "fit": trips.record,
        "borrowed": borrowed,
        "replays": options.replays,
        "policies": comparison::records(&trial, &outcomes),
        "seconds": console.seconds(),
    });
    results.files.json("summary.json", &summary)?;
    Ok(results)
}

fn record_settings(setting: &Setting, results: &mut Results) {
    let mut settings = json!(setting.options);
    settings["season"] = json!(setting.season.days);
    let about = json!({ "simulated": setting.options.is_simulated(), "settings": settings });
    results.section("about", about);
    results.section("season", json!(setting.season));
}

/// What the readings are like, and whether the models mimic them.
struct Diagnosis {
    tails: Tails,
    drift: Vec<Drift>,
    checks: Checks,
}

fn diagnose(
    setting: &Setting,
    neighbour: &Neighbour,
    trips: &Fitted,
    results: &mut Results,
) -> Result<Diagnosis> {
    let console = setting.console;
    let tails = Tails::of(setting);
    console.say(format!("\n{}", tails.words()));
    results.section("tails", json!(tails));

    let drift = drift::by_month(setting)?;
    results.section("drift", json!(drift));

    let checks = console.stage("checks", || checks::run(setting, neighbour, trips))?;
    results.section("checks", json!(checks));
    Ok(Diagnosis {
        tails,
        drift,
        checks,
    })
}

/// Compares the policies in depth, follows single days, and gathers what the report shows.
fn decide<'a>(
    trial: &Trial<'_>,
    outcomes: &'a Outcomes,
    trips: &'a Fitted,
    diagnosis: Diagnosis,
    results: &mut Results,
) -> Result<Exhibits<'a>> {
    results.section("paired", json!(comparison::paired(trial, outcomes)?));
    let curves = curves::points(trial, outcomes)?;

    let grid_survey = GridSurvey::of(trial)?;
    results.section("closure_lists", json!(grid_survey.closure_lists));
    let without_learning = decision::without_learning(trial, outcomes)?;
    results.section("borrowed_amplitude", json!(without_learning));

    let published = Day::of(trial, Strategy::ClimbThenBound)?;
    let recommended = Day::of(trial, Strategy::Recommended)?;
    let days = json!({
        "climb_then_bound": published.record(trial),
        "recommended": recommended.record(trial),
    });
    results.section("decision", days);

    Ok(Exhibits {
        day: recommended,
        outcomes,
        curves,
        grid_survey,
        tails: diagnosis.tails,
        drift: diagnosis.drift,
        trips,
        checks: diagnosis.checks,
    })
}
