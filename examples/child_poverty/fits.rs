//! Fitting the models, and what is kept of each fit.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Index};
use std::time::Instant;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Map, Value, json};
use wherenext::mcmc::{Draws, Fit, Nuts, Summary, Warning};
use wherenext::numerics::stream::subseed;
use wherenext::survey_models::{AreaSummary, Posterior, SmallAreaDensity};

use crate::context::Study;
use crate::models::Model;

/// The probability inside every interval, as in the study.
pub const INTERVAL: f64 = 0.89;
/// The parameter whose chains the report shows, since it is among the slowest to mix.
pub const TRACED_PARAMETER: &str = "area_spread";

/// The models' coordinates are nearly independent from the start, so a short warm-up does.
const WARMUP: usize = 200;
/// The heavy tails' degrees of freedom move slowly. Thinning runs the chains for longer in the same memory.
const HEAVY_TAILED_THINNING: usize = 2;
/// The thinning of a second try, after one with too few effective draws.
const RETRY_THINNING: usize = 8;
/// The draws that the checks and findings use. More would only cost time and memory.
const POSTERIOR_DRAWS: usize = 1000;

/// A fitted model, without its draws.
pub struct Fitted {
    pub model: Model,
    pub counties: Vec<AreaSummary>,
    pub record: Record,
    /// The draws of the [`TRACED_PARAMETER`].
    pub trace: Draws,
}

impl Fitted {
    /// One value for each county.
    pub fn column<T>(&self, value_of: impl Fn(&AreaSummary) -> T) -> Vec<T> {
        self.counties.iter().map(value_of).collect()
    }

    pub fn medians(&self) -> Vec<f64> {
        self.column(|county| county.median)
    }

    pub fn interval_widths(&self) -> Vec<f64> {
        self.column(|county| county.interval[1] - county.interval[0])
    }
}

/// A model's entry in `fits.json`.
#[derive(Serialize)]
pub struct Record {
    sampling_seconds: f64,
    pub min_bulk_ess: Option<f64>,
    /// The parameter with that effective sample size.
    slowest: Option<String>,
    pub max_r_hat: Option<f64>,
    leapfrogs_per_draw: Option<f64>,
    pub divergences: Option<usize>,
    parameters: Map<String, Value>,
    group_effects: Map<String, Value>,
}

/// The models that have been fitted so far, from the simplest.
#[derive(Default)]
pub struct Fits(BTreeMap<Model, Fitted>);

impl Fits {
    /// Fits a model and keeps its summary. Its draws are large, so they are left to the caller.
    pub fn add(&mut self, study: &Study, model: Model) -> Result<Posterior> {
        let (fitted, posterior) = study.console.stage(model.name(), || fit(study, model))?;
        self.0.insert(model, fitted);
        Ok(posterior)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Fitted> {
        self.0.values()
    }
}

impl Index<Model> for Fits {
    type Output = Fitted;

    fn index(&self, model: Model) -> &Fitted {
        &self.0[&model]
    }
}

/// Builds each model and starts to sample it, so that the last cannot be refused, for want of
/// memory or of a starting point, only after the others have run.
pub fn rehearse(study: &Study) -> Result<()> {
    for model in Model::ALL {
        let cannot_fit = || format!("the model `{}` cannot be fitted", model.name());
        let density = model.of(&study.country).build().with_context(cannot_fit)?;
        sampler(study, model)
            .sample_with(&density, &|_| ControlFlow::Break(()))
            .with_context(cannot_fit)?;
    }
    Ok(())
}

fn sampler(study: &Study, model: Model) -> Nuts {
    let seed = subseed(study.options.seed, model.name());
    Nuts::new().seed(seed).warmup(WARMUP)
}

fn fit(study: &Study, model: Model) -> Result<(Fitted, Posterior)> {
    let began = Instant::now();
    let density = model.of(&study.country).build()?;
    let mut seconds = began.elapsed().as_secs_f64();

    let thinning = if model.has_heavy_tails() {
        HEAVY_TAILED_THINNING
    } else {
        1
    };
    let mut run = Run::sample(study, model, &density, thinning)?;
    seconds += run.seconds;
    if run.has_too_few_draws() {
        drop(run);
        run = Run::sample(study, model, &density, RETRY_THINNING)?;
        seconds += run.seconds;
    }
    wherenext_examples::warn_about(study.console, model.name(), &run.summary);

    let draws = run.fit.draws();
    let fitted = Fitted {
        model,
        counties: density.posterior(draws)?.summaries(INTERVAL)?,
        record: run.record(seconds),
        trace: draws.select(&[TRACED_PARAMETER])?,
    };
    let posterior = density.posterior(&draws.thin_to(POSTERIOR_DRAWS)?)?;
    Ok((fitted, posterior))
}

/// One run of the sampler.
struct Run {
    fit: Fit,
    summary: Summary,
    seconds: f64,
}

impl Run {
    fn sample(
        study: &Study,
        model: Model,
        density: &SmallAreaDensity,
        thinning: usize,
    ) -> Result<Self> {
        let began = Instant::now();
        let fit = sampler(study, model)
            .thin(thinning)
            .sample_with(density, &|progress| study.console.progress(progress))?;
        let seconds = began.elapsed().as_secs_f64();
        let summary = fit.summary_at(INTERVAL)?;
        Ok(Self {
            fit,
            summary,
            seconds,
        })
    }

    fn has_too_few_draws(&self) -> bool {
        let mut warnings = self.summary.warnings.iter();
        warnings.any(|warning| matches!(warning, Warning::FewEffectiveDraws(_)))
    }

    fn record(&self, sampling_seconds: f64) -> Record {
        let min_bulk_ess = self.summary.min_ess_bulk();
        let mut columns = self.summary.columns.iter();
        let slowest = columns.find(|column| column.ess_bulk == min_bulk_ess);
        let sampler = self.summary.sampler.as_ref();
        let draws = self.fit.draws().len() as f64;

        let is_scalar = |name: &str| !name.contains('[');
        let is_group = |name: &str| name.starts_with("state[") || name.starts_with("rurality[");
        Record {
            sampling_seconds,
            min_bulk_ess,
            slowest: slowest.map(|column| column.name.clone()),
            max_r_hat: self.summary.max_r_hat(),
            leapfrogs_per_draw: sampler.map(|sampler| sampler.gradients as f64 / draws),
            divergences: sampler.map(|sampler| sampler.divergences),
            parameters: self.parameters(is_scalar),
            group_effects: self.parameters(is_group),
        }
    }

    /// A summary of each parameter whose name passes a `test`.
    fn parameters(&self, test: fn(&str) -> bool) -> Map<String, Value> {
        let mut parameters = Map::new();
        for column in &self.summary.columns {
            if test(&column.name) {
                let summary = json!({
                    "mean": column.mean,
                    "sd": column.sd,
                    "median": column.median,
                    "interval": column.equal_tailed,
                });
                parameters.insert(name_in_study(&column.name).into(), summary);
            }
        }
        parameters
    }
}

/// The published study's name for one of the library's parameters.
fn name_in_study(name: &str) -> &str {
    match name {
        "intercept" => "b0",
        "state_spread" => "sigma_state",
        "area_spread" => "sigma_v",
        "area_freedom" => "nu",
        "error_freedom" => "nu_e",
        "design_level" => "g0",
        "design_slope" => "g1",
        "design_freedom" => "k",
        "design_level_18" => "g0_18",
        "design_slope_18" => "g1_18",
        "design_freedom_18" => "k_18",
        "shift_18" => "delta0",
        "change_spread_18" => "tau_d",
        other => other,
    }
}
