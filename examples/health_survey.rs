//! Which districts are worth surveying again?
//!
//! A simulated health survey of 200 districts, a tenth of them never sampled, must call each above
//! or below a prevalence of 8%.
//!
//! ```sh
//! cargo run --example health_survey
//! ```

use std::ops::Range;

use anyhow::Result;
use rand::RngExt;
use wherenext::mcmc::Nuts;
use wherenext::numerics::stream::{standard_normal, stream};
use wherenext::survey_models::{Scale, SmallAreaModel, Survey, Term};
use wherenext::voi::{Noise, Placement, Threshold};

// The simulated districts, and their first survey.
const DISTRICTS: usize = 200;
const POPULATIONS: Range<f64> = 5_000.0..100_000.0;
const SAMPLE_SIZES: Range<u32> = 15..150;
/// The survey misses one district in this many.
const UNSAMPLED_EVERY: usize = 10;
const SEED: u64 = 1;

// The simulated truth, on the logit scale. The intercept is a prevalence of about 6%.
const INTERCEPT: f64 = -2.8;
const DEPRIVATION_EFFECT: f64 = 0.4;
const DISTRICT_EFFECT_SD: f64 = 0.4;

/// Planning takes longer with every draw, so it uses only this many.
const PLANNING_DRAWS: usize = 400;
const INTERVAL_PROBABILITY: f64 = 0.9;

// The decision, and what can be spent on it.
const PREVALENCE_LIMIT: f64 = 0.08;
const NEW_SURVEYS: usize = 8;
const NEW_SAMPLE_SIZE: f64 = 300.0;

/// A table with one entry for each district in every column.
#[derive(Default)]
struct Districts {
    /// A score with mean 0 and standard deviation 1.
    deprivation: Vec<f64>,
    populations: Vec<f64>,
    sample_sizes: Vec<u32>,
    cases: Vec<u32>,
}

fn main() -> Result<()> {
    // With real data, this would come from a file.
    let districts = simulate_districts();

    // Small samples are noisy, so the model blends each with what deprivation predicts. That also
    // gives an estimate for the districts with no sample.
    let survey = Survey::from_counts(&districts.cases, &districts.sample_sizes)?;
    let model = SmallAreaModel::new(Scale::Logit, &survey)
        .trend(Term::covariate("deprivation", &districts.deprivation))?
        .build()?;

    // A warning means that the draws may not represent the posterior, so always look for them.
    let fit = Nuts::new().sample(&model)?;
    for warning in &fit.summary().warnings {
        println!("Warning: {warning}");
    }
    let posterior = model.posterior(&fit.draws().thin_to(PLANNING_DRAWS)?)?;

    // The limit is a prevalence, and a new survey's noise is on the model's logit scale.
    // Weighting by population makes a wrong call count once for each person that it affects.
    let field = posterior.natural_field(SEED);
    let threshold = Threshold::above(PREVALENCE_LIMIT).weights(&districts.populations);
    let noise = Noise::PerPlace(posterior.sampling_variances(NEW_SAMPLE_SIZE)?);
    let plan = Placement::new(&field, threshold, noise)?.choose(NEW_SURVEYS)?;

    // The ceiling is what perfect information would put right: all of today's expected mistakes.
    println!(
        "SIMULATED DATA. About {:.0} people live in districts that are called wrongly.",
        plan.ceiling()
    );

    // Expect large districts whose intervals straddle the limit.
    let summaries = posterior.summaries(INTERVAL_PROBABILITY)?;
    for &district in plan.sites() {
        let people = districts.populations[district];
        let cases = districts.cases[district];
        let sample_size = districts.sample_sizes[district];
        let [low, high] = summaries[district].interval.map(|share| 100.0 * share);
        println!(
            "Survey district {district}: {people:.0} people, {cases} cases in {sample_size}, \
             prevalence {low:.0} to {high:.0}%"
        );
    }
    println!(
        "That would put the calls right for {:.0} people.",
        plan.worth()
    );
    Ok(())
}

/// Simulates districts whose prevalence rises with deprivation, and a survey of most of them.
fn simulate_districts() -> Districts {
    let mut rng = stream(SEED, 0);
    let mut districts = Districts::default();
    for district in 0..DISTRICTS {
        let deprivation = standard_normal(&mut rng);
        let sample_size = if district.is_multiple_of(UNSAMPLED_EVERY) {
            0
        } else {
            rng.random_range(SAMPLE_SIZES)
        };

        // The district's random effect is the part that deprivation does not explain.
        let district_effect = DISTRICT_EFFECT_SD * standard_normal(&mut rng);
        let log_odds = INTERCEPT + DEPRIVATION_EFFECT * deprivation + district_effect;
        let prevalence = Scale::Logit.back(log_odds);

        let mut cases = 0;
        for _ in 0..sample_size {
            if rng.random_bool(prevalence) {
                cases += 1;
            }
        }

        districts.deprivation.push(deprivation);
        districts.populations.push(rng.random_range(POPULATIONS));
        districts.sample_sizes.push(sample_size);
        districts.cases.push(cases);
    }
    districts
}
