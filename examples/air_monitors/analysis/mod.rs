//! The steps of the analysis, in order.
//!
//! Each step adds to the account and to the result files, and returns its section of `study.json`.
//! A field's name is its key there. The fields that serde skips are for the report.

pub mod band;
pub mod calls;
pub mod listing;
pub mod network;
pub mod objectives;
pub mod posterior;
pub mod prior;
pub mod recommended;
pub mod refits;
pub mod searches;
pub mod sets;
pub mod single_sites;
pub mod splits;
pub mod statistics;
pub mod validation;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use wherenext::io::{Cell, Columns};
use wherenext::mcmc::Fit;
use wherenext::traits::Draws;
use wherenext_examples::Results;

use crate::context::Study;
use crate::input::Input;
use crate::model::{FIELD_DRAWS, in_listed_order};
use crate::options::Stages;
use searches::Plans;

/// `study.json`. The sections that a run does not reach are left out.
#[derive(Serialize)]
pub struct Findings {
    about: About,
    pub network: network::Network,
    prior: prior::Prior,
    pub posterior: posterior::Posterior,
    pub checks: validation::Validation,
    pub calls: calls::Calls,
    #[serde(serialize_with = "single_sites::serialize")]
    pub single_sites: Option<single_sites::SingleSites>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recommended: Option<recommended::Recommended>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sets: Option<sets::Sets>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub objectives: Option<objectives::Objectives>,
    #[serde(flatten)]
    pub refits: Option<refits::Refits>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub band: Option<band::Shortlist>,
}

#[derive(Serialize)]
struct About {
    simulated: bool,
    draws_given: bool,
    settings: Value,
}

/// The draws that the counties' air is worked out from.
struct FieldDraws {
    main: Draws,
    /// As many others from the same fit. There are none when the draws are given.
    other: Option<Draws>,
}

pub fn run(study: &Study, input: &Input, results: &mut Results) -> Result<Findings> {
    let Study {
        options, console, ..
    } = study;
    let model = &input.model;
    let about = About {
        simulated: study.region.simulated,
        draws_given: input.draws.is_some(),
        settings: serde_json::to_value(options)?,
    };
    let network = network::describe(study, input.background.as_ref());

    // The model, and whether it can be trusted.
    let prior = console.stage("prior check", || prior::check(study, model, results))?;
    let fit = console.stage("fit M1", || match &input.draws {
        Some(draws) => Ok(Fit::from(draws.clone())),
        None => study.fit(model, "main fit"),
    })?;
    let posterior = posterior::describe(study, &fit, results)?;
    let checks = console.stage("checks", || validation::check(study, model, fit.draws()))?;

    // The counties' air, and what one more monitor is worth.
    let draws = field_draws(input, &fit)?;
    write_draws(&draws.main, results)?;
    let air = console.stage("county conditionals", || model.county_field(&draws.main))?;
    let exact = study.exact_problem(&air.field, &air.noise())?;
    let calls = calls::describe(study, &air, exact.outlook(), results)?;
    let single_sites = single_sites::describe(study, &exact, &calls.sds_in_ug_m3, results)?;
    results.lead_with(&["mean_log", "sd_log", "p_above", "evsi"]);

    // Sets of monitors.
    let splits = console.stage("split-half runs", || splits::search(study, &air))?;
    let problem = study.published_problem(&air)?;
    let plans = Plans::search(study, &problem)?;
    let mut recommended = None;
    if options.stages == Stages::All && !plans.moving.is_empty() {
        recommended = Some(recommended::choose(
            study,
            &problem,
            &plans.moving,
            results,
        )?);
    }
    let recommended_record = recommended.as_ref().map(|plan| &plan.record);
    plans.write(study, &problem, recommended_record, results)?;
    let sets = sets::describe(study, &air, &problem, &plans, &splits, results)?;

    let mut findings = Findings {
        about,
        network,
        prior,
        posterior,
        checks,
        calls,
        single_sites,
        recommended,
        sets,
        objectives: None,
        refits: None,
        band: None,
    };
    if options.stages == Stages::Core || plans.moving.is_empty() {
        return Ok(findings);
    }

    // How much the lists depend on the objective and on the assumptions.
    let compare = || objectives::compare(study, &problem, &plans.fixed.plan);
    findings.objectives = Some(console.stage("objectives", compare)?);
    let Some(other_draws) = &draws.other else {
        study.say(
            "\nThe draws were given, so the model is not refitted and there is no shortlist of \
             counties that hold up under other assumptions.",
        );
        return Ok(findings);
    };

    // A field takes megabytes a draw on the EPA tables, so only one is kept at a time.
    drop(exact);
    drop(problem);
    drop(air);
    let refits = refits::run(study, model, other_draws, &findings.calls.outlook, &plans)?;
    let lists = refits.moving_means_lists(&plans.moving.plan);
    let shortlist = console.stage("random sets from the band", || {
        band::describe(study, &model.county_field(&draws.main)?, &lists, results)
    })?;
    findings.refits = Some(refits);
    findings.band = Some(shortlist);
    Ok(findings)
}

fn field_draws(input: &Input, fit: &Fit) -> Result<FieldDraws> {
    if let Some(given) = &input.draws {
        return Ok(FieldDraws {
            main: given.clone(),
            other: None,
        });
    }
    let sets = fit.draws().disjoint_sets(2, FIELD_DRAWS)?;
    Ok(FieldDraws {
        main: sets[0].clone(),
        other: Some(sets[1].clone()),
    })
}

fn write_draws(draws: &Draws, results: &mut Results) -> Result<()> {
    let draws = in_listed_order(draws)?;
    let rows = draws
        .rows()
        .map(|row| row.iter().copied().map(Cell::from).collect());
    results.files.add(
        "draws.csv",
        Columns::from_rows(&draws.column_names(), rows)?.to_csv()?,
    );
    Ok(())
}
