//! Everything beyond the fits themselves: the checks, comparisons, ranks and surprise.
//!
//! Each part says its line of the account as it is made. Its fields are its keys in `study.json`.

pub mod classic;
pub mod disagreement;
pub mod estimates;
pub mod failures;
pub mod official;
pub mod plain_words;
pub mod ranks;
pub mod shrinkage;
pub mod surprise;
pub mod surveys;

use anyhow::Result;
use serde::Serialize;
use wherenext::survey_models::Posterior;

use crate::context::Study;
use crate::fits::Fits;
use crate::models::Model;
use classic::ClassicCheck;
pub use disagreement::check_country;
use disagreement::{ReplicatedDisagreement, SurveyDisagreement};
use estimates::Estimates;
use failures::{CrossValidation, Failures};
use official::OfficialComparison;
use plain_words::PlainWords;
use ranks::Ranks;
use shrinkage::Shrinkage;
use surprise::Surprises;
use surveys::Surveys;

/// The names under which the work is timed.
const SURVEYS_STAGE: &str = "surveys";
const CHECKS_STAGE: &str = "checks and findings";

/// The sections of `study.json`.
#[derive(Serialize)]
pub struct Findings {
    pub surveys: Surveys,
    #[serde(rename = "shrinkage_on_simulated_counties")]
    pub shrinkage: Shrinkage,
    pub disagreement: SurveyDisagreement,
    classic: ClassicCheck,
    pub failures: Failures,
    pub replicated_disagreement: ReplicatedDisagreement,
    estimates: Estimates,
    pub against_official: OfficialComparison,
    pub ranks: Ranks,
    pub surprise: Surprises,
    pub plain_words: PlainWords,
    /// The draws of the two-survey model.
    #[serde(skip)]
    pub posterior: Posterior,
}

impl Findings {
    /// Describes the surveys, and then adds each model to `fits` and learns what it can from it.
    pub fn gather(study: &Study, fits: &mut Fits) -> Result<Self> {
        let console = study.console;
        let surveys = console.stage(SURVEYS_STAGE, || anyhow::Ok(Surveys::of(study)))?;
        let shrinkage = console.stage(SURVEYS_STAGE, || Shrinkage::of(study.options.seed))?;
        let disagreement = console.stage(SURVEYS_STAGE, || SurveyDisagreement::of(study))?;

        let classic = fit_and_check(study, fits, Model::Classic, |fits, posterior| {
            ClassicCheck::of(study, &fits[Model::Classic], posterior)
        })?;
        let cross_validate =
            |_: &Fits, posterior: &Posterior| CrossValidation::of(study, posterior);
        let normal_errors = fit_and_check(study, fits, Model::OneNormal, cross_validate)?;
        let heavy_tails = fit_and_check(study, fits, Model::OneT, cross_validate)?;
        fits.add(study, Model::OneTT)?;
        let posterior = fits.add(study, Model::TwoSurveys)?;

        console.stage(CHECKS_STAGE, || {
            let best = &fits[Model::TwoSurveys];
            let failures = Failures::of(study, fits, normal_errors, heavy_tails)?;
            let replicated_disagreement = disagreement.replicate(study, &posterior)?;
            let estimates = Estimates::of(&study.country, best);
            let against_official = OfficialComparison::of(study, fits)?;
            let ranks = Ranks::of(study, best, &posterior)?;
            let surprise = Surprises::of(&study.country, best, &posterior)?;

            let plain_words = PlainWords {
                found: plain_words::found(&study.country, best, &estimates, &surprise),
                how_sure: plain_words::how_sure(
                    &study.country,
                    best,
                    &posterior,
                    &surprise,
                    &against_official,
                )?,
            };
            console.say(format!("\nWhat we found. {}", plain_words.found));
            console.say(format!("\nHow sure we are. {}", plain_words.how_sure));

            Ok(Self {
                surveys,
                shrinkage,
                disagreement,
                classic,
                failures,
                replicated_disagreement,
                estimates,
                against_official,
                ranks,
                surprise,
                plain_words,
                posterior,
            })
        })
    }
}

/// Fits a model and runs a `check` on its draws, which are then let go.
fn fit_and_check<T>(
    study: &Study,
    fits: &mut Fits,
    model: Model,
    check: impl FnOnce(&Fits, &Posterior) -> Result<T>,
) -> Result<T> {
    let posterior = fits.add(study, model)?;
    let console = study.console;
    console.stage(CHECKS_STAGE, || check(fits, &posterior))
}
