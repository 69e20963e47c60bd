//! The two ways in which one survey misleads. This is from the study's parts D and E.
//!
//! With normal errors, a model believes a survey that found no poor child by chance. With heavy
//! tails, it takes a county that is truly very poor for a fluke.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value};
use wherenext::io::percent;
use wherenext::mcmc::Loo;
use wherenext::numerics::stats::descending_order;
use wherenext::survey_models::Posterior;
use wherenext::traits::Estimate;

use crate::context::Study;
use crate::country::Country;
use crate::fits::Fits;
use crate::models::Model;

/// How many of the counties that the heavy tails lower most are listed.
const EXPLAINED_AWAY_LISTED: usize = 8;
/// Importance sampling is unreliable above the first Pareto k, and has no mean above the second.
const PARETO_K_LIMITS: [f64; 2] = [0.7, 1.0];

#[derive(Serialize)]
pub struct Failures {
    /// The counties surveyed at 0, the largest first.
    pub zeros: Vec<Example>,
    pub explained_away: Vec<Example>,
    marginal_loo: Comparison,
}

/// A county's surveys, and what each model makes of them.
#[derive(Serialize)]
pub struct Example {
    #[serde(skip)]
    pub index: usize,
    county: String,
    recent: f64,
    earlier: Option<f64>,
    official: Option<f64>,
    estimates: Map<String, Value>,
}

#[derive(Serialize)]
struct Comparison {
    one_normal: CrossValidation,
    one_t: CrossValidation,
    t_minus_normal: Estimate,
}

/// Leave-one-out cross-validation of one model.
#[derive(Serialize)]
pub struct CrossValidation {
    /// The expected log predictive density, with each county's effect integrated out.
    elpd: Estimate,
    /// The number of counties for which that is unreliable.
    unreliable: usize,
    /// How often it would fail with the effects left in.
    #[serde(rename = "share_of_conditional_k_above_0.7_and_1")]
    conditional_failures: [f64; 2],
    #[serde(skip)]
    marginal: Loo,
}

impl CrossValidation {
    pub fn of(study: &Study, posterior: &Posterior) -> Result<Self> {
        // A censored survey has a probability, not a density, so it is left out as in the study.
        let country = &study.country;
        let uncensored = country.indices_where(|county| county.recent.design_effect().is_some());
        let marginal = Loo::of(&posterior.marginal_log_likelihood(&uncensored)?)?;
        let conditional = Loo::of(&posterior.conditional_log_likelihood(&uncensored)?)?;

        let share_above = |limit: f64| {
            let above = conditional
                .pareto_k
                .iter()
                .flatten()
                .filter(|&&k| k > limit);
            above.count() as f64 / conditional.pareto_k.len() as f64
        };
        Ok(Self {
            elpd: marginal.elpd,
            unreliable: marginal.unreliable.len(),
            conditional_failures: PARETO_K_LIMITS.map(share_above),
            marginal,
        })
    }
}

impl Failures {
    pub fn of(
        study: &Study,
        fits: &Fits,
        one_normal: CrossValidation,
        one_t: CrossValidation,
    ) -> Result<Self> {
        let examples = |indices: Vec<usize>| {
            let example_at = |index| Example::of(&study.country, fits, index);
            indices.into_iter().map(example_at).collect()
        };
        let t_minus_normal = one_t.marginal.minus(&one_normal.marginal)?;
        let failures = Self {
            zeros: examples(study.country.zeros()),
            explained_away: examples(most_explained_away(fits)),
            marginal_loo: Comparison {
                one_normal,
                one_t,
                t_minus_normal,
            },
        };
        failures.tell(study, fits);
        Ok(failures)
    }

    fn tell(&self, study: &Study, fits: &Fits) {
        let console = study.console;
        console.say("");
        if let Some(zero) = self.zeros.first() {
            console.say(format!(
                "With one survey, a model with normal errors can believe a zero that came by \
                 chance. {}",
                zero.story(fits, Model::OneNormal)
            ));
        }
        if let Some(poor) = self.explained_away.first() {
            console.say(format!(
                "With one survey, a model that allows for wild errors (heavy tails) can dismiss \
                 real poverty as a fluke. {}",
                poor.story(fits, Model::OneT)
            ));
        }
        let gain = self.marginal_loo.t_minus_normal;
        console.say(format!(
            "Cross-validation cannot show that, because it scores predictions of the survey and \
             not of the truth. Its log score for heavy tails, less that for normal errors, is \
             {:+.0} ± {:.0}.",
            gain.value, gain.standard_error
        ));
    }
}

/// The counties whose heavy-tailed estimate from one survey is furthest below that from both.
fn most_explained_away(fits: &Fits) -> Vec<usize> {
    let from_both = fits[Model::TwoSurveys].medians();
    let from_one = fits[Model::OneT].medians();
    let pairs = from_both.iter().zip(from_one);
    let shortfalls: Vec<f64> = pairs.map(|(both, one)| both - one).collect();
    let mut order = descending_order(&shortfalls);
    order.truncate(EXPLAINED_AWAY_LISTED);
    order
}

impl Example {
    fn of(country: &Country, fits: &Fits, index: usize) -> Self {
        let county = &country.counties[index];
        let mut estimates = Map::new();
        for fit in fits.iter() {
            estimates.insert(fit.model.name().into(), fit.counties[index].median.into());
        }
        Self {
            index,
            county: county.name.clone(),
            recent: county.recent.estimate,
            earlier: county.earlier.map(|reading| reading.estimate),
            official: county.official.map(|reading| reading.estimate),
            estimates,
        }
    }

    /// How the `misled` model's estimate differs from that with both surveys.
    fn story(&self, fits: &Fits, misled: Model) -> String {
        let estimate_of = |model: Model| percent(fits[model].counties[self.index].median);
        let earlier = match self.earlier {
            Some(rate) => format!("the earlier one {}", percent(rate)),
            None => "there is no earlier one".into(),
        };
        format!(
            "In {}, the recent survey found {} and {earlier}. That model estimates {}, and the \
             model of both surveys {}.",
            self.county,
            percent(self.recent),
            estimate_of(misled),
            estimate_of(Model::TwoSurveys)
        )
    }
}
