//! The fitted parameters, and the health of the sampler.

use anyhow::Result;
use serde::Serialize;
use wherenext::io::{Cell, Columns};
use wherenext::mcmc::{ColumnSummary, Fit, SamplerSummary, Summary, Warning};
use wherenext::traits::Draws;
use wherenext_examples::Results;

use crate::context::Study;
use crate::model::{KERNEL, in_listed_order, prior_lengthscale};
use crate::words::counted;

// The correlation is tabulated out to 900 km, which is about three lengthscales on EPA's tables.
const CORRELATION_STEPS: u32 = 90;
const KM_PER_STEP: f64 = 10.0;

#[derive(Serialize)]
pub struct Posterior {
    pub health: Health,
    pub correlation: Correlation,
    #[serde(skip)]
    pub draws: Draws,
}

#[derive(Serialize)]
pub struct Health {
    pub min_bulk_ess: Option<f64>,
    pub max_r_hat: Option<f64>,
    sampler: Option<SamplerSummary>,
    warnings: Vec<String>,
}

/// The field's correlation between two places, at each distance.
#[derive(Serialize)]
pub struct Correlation {
    pub km: Vec<f64>,
    pub prior: CorrelationBand,
    pub posterior: CorrelationBand,
}

/// The 5%, 50% and 95% quantiles.
#[derive(Serialize)]
pub struct CorrelationBand {
    pub low: Vec<f64>,
    pub median: Vec<f64>,
    pub high: Vec<f64>,
}

impl CorrelationBand {
    /// Correlation rises with the lengthscale, so its quantiles follow from the lengthscale's.
    fn new(distances: &[f64], lengthscale_quantiles: [f64; 3]) -> Result<Self> {
        let curve = |lengthscale: f64| -> Result<Vec<f64>, _> {
            distances
                .iter()
                .map(|&km| KERNEL.correlation(km, lengthscale))
                .collect()
        };
        let [low, median, high] = lengthscale_quantiles;
        Ok(Self {
            low: curve(low)?,
            median: curve(median)?,
            high: curve(high)?,
        })
    }
}

/// Says a fit's warnings, and returns its health as numbers.
pub fn health(study: &Study, summary: &Summary) -> Health {
    let lengthscale_is_constant = Warning::Constant(vec!["ell".into()]);
    let mut warnings = Vec::new();
    for warning in &summary.warnings {
        let is_by_design =
            study.options.lengthscale.is_some() && *warning == lengthscale_is_constant;
        if is_by_design {
            continue;
        }
        // Given draws have no chains, so the sampler's diagnostics say little about them.
        if study.options.draws.is_none() {
            study.say(format!("Warning: {warning}"));
        }
        warnings.push(warning.to_string());
    }
    Health {
        min_bulk_ess: summary.min_ess_bulk(),
        max_r_hat: summary.max_r_hat(),
        sampler: summary.sampler.clone(),
        warnings,
    }
}

pub fn describe(study: &Study, fit: &Fit, results: &mut Results) -> Result<Posterior> {
    let summary = fit.summary();
    write_summary(fit.draws(), &summary, results)?;

    let lengthscale = summary.column("ell")?;
    say_lengthscale(study, lengthscale);
    let draws = counted(fit.draws().len(), "posterior draw", "posterior draws");
    study.say(match study.options.draws {
        Some(_) => format!("Nothing was fitted: the results rest on the {draws} given."),
        None => format!(
            "The fit has {draws}, as good as {:.0} independent ones (the smallest bulk ESS).",
            summary.min_ess_bulk().unwrap_or(0.0)
        ),
    });

    let km: Vec<f64> = (0..=CORRELATION_STEPS)
        .map(|step| KM_PER_STEP * f64::from(step))
        .collect();
    let [low, high] = lengthscale.equal_tailed;
    let correlation = Correlation {
        prior: CorrelationBand::new(&km, [0.05, 0.5, 0.95].map(prior_lengthscale))?,
        posterior: CorrelationBand::new(&km, [low, lengthscale.median, high])?,
        km,
    };
    Ok(Posterior {
        health: health(study, &summary),
        correlation,
        draws: fit.draws().clone(),
    })
}

fn say_lengthscale(study: &Study, lengthscale: &ColumnSummary) {
    let [low, high] = lengthscale.equal_tailed;
    let certainty = match study.options.lengthscale {
        Some(_) => "held there by --lengthscale".into(),
        None => format!("90% interval: {low:.0} to {high:.0} km"),
    };
    study.say(format!(
        "\nThe lengthscale, the distance over which the air stays alike, is {:.0} km \
         ({certainty}).",
        lengthscale.median
    ));
}

fn write_summary(draws: &Draws, summary: &Summary, results: &mut Results) -> Result<()> {
    let header = [
        "parameter",
        "mean",
        "sd",
        "eti90_lb",
        "eti90_ub",
        "ess_bulk",
        "ess_tail",
        "r_hat",
        "mcse_mean",
        "mcse_sd",
    ];
    let mut rows = Vec::new();
    for name in in_listed_order(draws)?.column_names() {
        let column = summary.column(&name)?;
        let [lower, upper] = column.equal_tailed;
        rows.push(vec![
            Cell::from(name.as_str()),
            column.mean.into(),
            column.sd.into(),
            lower.into(),
            upper.into(),
            column.ess_bulk.into(),
            column.ess_tail.into(),
            column.r_hat.into(),
            column.mcse_mean.into(),
            column.mcse_sd.into(),
        ]);
    }
    results.files.add(
        "posterior.csv",
        Columns::from_rows(&header, rows)?.to_csv()?,
    );
    Ok(())
}
