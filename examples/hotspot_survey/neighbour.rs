//! Part C of the study: fitting the field in the district next door.

use std::time::Instant;

use anyhow::{Context, Result};
use rand::seq::IndexedRandom;
use serde::Serialize;
use wherenext::gp_core::{Hsgp, Kernel};
use wherenext::mcmc::{Fit, Nuts, Summary};
use wherenext::model::{CompiledModel, Gamma, HalfNormal, LogNormal, Model, Normal, StudentT};
use wherenext::numerics::stream::{stream, subseed};

use crate::district::Rows;
use crate::setting::Setting;

/// A random few from each cell, so that the busiest streets do not rule the fit.
const READINGS_PER_CELL: usize = 8;
/// The study's basis: this many functions along each axis, in a box this much wider than the cells.
const BASIS_FUNCTIONS: [usize; 2] = [15, 15];
const BASIS_BOUNDARY: f64 = 1.6;
/// The sampler's coordinates start out well shaped, so it needs no long warm-up.
const WARMUP: usize = 400;

/// The study's priors. Scales are in log counts.
mod prior {
    pub const LEVEL_MEDIAN_CPM: f64 = 300.0;
    pub const LEVEL_SD: f64 = 1.0;
    pub const LENGTHSCALE_MEDIAN_KM: f64 = 3.0;
    pub const LOG_LENGTHSCALE_SD: f64 = 0.4;
    pub const AMPLITUDE_SCALE: f64 = 0.7;
    pub const CELL_SCATTER_SCALE: f64 = 0.3;
    pub const NOISE_SCALE: f64 = 0.3;
    pub const TRIP_SD_SCALE: f64 = 0.5;
    pub const DEGREES_OF_FREEDOM_SHAPE: f64 = 4.0;
    pub const DEGREES_OF_FREEDOM_RATE: f64 = 0.5;
}

/// The study's names for the parameters, which the results keep.
pub mod name {
    pub const LEVEL: &str = "mu0";
    pub const LENGTHSCALE: &str = "ell";
    pub const AMPLITUDE: &str = "eta";
    pub const CELL_SCATTER: &str = "kappa";
    pub const NOISE_SCALE: &str = "sigma";
    pub const TRIP_SD: &str = "tau";
    pub const DEGREES_OF_FREEDOM: &str = "nu";
    pub const FIELD: &str = "field";
    pub const TRIPS: &str = "trip";
    pub const READINGS: &str = "y";
}

/// The readings that are fitted.
pub struct Neighbour {
    pub centres: Vec<[f64; 2]>,
    pub rows: Rows,
    basis: Hsgp<2>,
}

/// How readings stray from the field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Errors {
    /// Normal, and all alike.
    Naive,
    /// Student-t, about a level for each trip.
    Trips,
}

impl Errors {
    fn label(self) -> &'static str {
        match self {
            Self::Naive => "naive model",
            Self::Trips => "trip model",
        }
    }

    fn scalar_parameters(self) -> Vec<&'static str> {
        let mut names = vec![
            name::LEVEL,
            name::LENGTHSCALE,
            name::AMPLITUDE,
            name::CELL_SCATTER,
            name::NOISE_SCALE,
        ];
        if self == Self::Trips {
            names.extend([name::TRIP_SD, name::DEGREES_OF_FREEDOM]);
        }
        names
    }
}

pub struct Fitted {
    pub model: CompiledModel,
    pub fit: Fit,
    pub record: FitRecord,
}

/// A fit, as the results have it.
#[derive(Debug, Serialize)]
pub struct FitRecord {
    cells: usize,
    readings: usize,
    trips: usize,
    sampling_seconds: f64,
    /// Among the scalar parameters.
    pub min_bulk_ess: Option<f64>,
    pub max_r_hat: Option<f64>,
    pub divergences: usize,
    leapfrogs_per_draw: f64,
    /// The largest gap between the basis's correlations and the kernel's.
    pub basis_error: f64,
    #[serde(serialize_with = "by_name")]
    pub parameters: Summary,
}

#[derive(Serialize)]
struct Posterior {
    mean: f64,
    sd: f64,
    interval: [f64; 2],
}

fn by_name<S: serde::Serializer>(summary: &Summary, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(summary.columns.iter().map(|column| {
        let posterior = Posterior {
            mean: column.mean,
            sd: column.sd,
            interval: column.equal_tailed,
        };
        (&column.name, posterior)
    }))
}

impl Neighbour {
    pub fn of(setting: &Setting) -> Result<Self> {
        let mut rng = stream(subseed(setting.options.seed, "thinning"), 0);
        let mut thinned = Vec::new();
        for in_cell in &setting.neighbour.readings {
            let chosen = in_cell.sample(&mut rng, READINGS_PER_CELL);
            thinned.push(chosen.copied().collect());
        }

        let centres = setting.neighbour.centres.clone();
        let basis = Hsgp::new(Kernel::Matern52, &centres, BASIS_FUNCTIONS, BASIS_BOUNDARY)
            .context("the cells of the --neighbour must spread both east and north")?;
        Ok(Self {
            centres,
            rows: Rows::of(&thinned),
            basis,
        })
    }

    pub fn fit(&self, setting: &Setting, errors: Errors) -> Result<Fitted> {
        let console = setting.console;
        let began = Instant::now();
        let model = self.model(errors)?;
        let seed = subseed(setting.options.seed, "fit");
        let sampler = Nuts::new().seed(seed).warmup(WARMUP);
        let fit = sampler.sample_with(&model, &|progress| console.progress(progress))?;
        let sampling_seconds = began.elapsed().as_secs_f64();

        let whole = fit.summary();
        wherenext_examples::warn_about(console, errors.label(), &whole);
        let effort = whole.sampler.as_ref().context("the fit has no sampler")?;
        let scalars = Summary::of(&fit.draws().select(&errors.scalar_parameters())?);
        let lengthscale = scalars.column(name::LENGTHSCALE)?.median;
        let record = FitRecord {
            cells: self.centres.len(),
            readings: self.rows.values.len(),
            trips: self.rows.trip_count,
            sampling_seconds,
            min_bulk_ess: scalars.min_ess_bulk(),
            max_r_hat: whole.max_r_hat(),
            divergences: effort.divergences,
            leapfrogs_per_draw: effort.gradients as f64 / fit.draws().len() as f64,
            basis_error: self.basis.error(lengthscale)?,
            parameters: scalars,
        };
        Ok(Fitted { model, fit, record })
    }

    fn model(&self, errors: Errors) -> Result<CompiledModel> {
        let rows = &self.rows;
        let cells = self.centres.len();
        // A quick regression on the cells' medians shapes the sampler's coordinates.
        let medians = rows.polish()?.levels;
        let guide = self.basis.regression(&self.centres, &medians)?.fit()?;

        let model = Model::new();
        let half_normal = |name, scale: f64| model.param(name, HalfNormal::new(scale));
        let level = model.param(
            name::LEVEL,
            Normal::new(prior::LEVEL_MEDIAN_CPM.ln(), prior::LEVEL_SD),
        );
        let lengthscale = model.param(
            name::LENGTHSCALE,
            LogNormal::new(prior::LENGTHSCALE_MEDIAN_KM.ln(), prior::LOG_LENGTHSCALE_SD),
        );
        let amplitude = half_normal(name::AMPLITUDE, prior::AMPLITUDE_SCALE);
        let process = guide.guided_term(&model, "weights", amplitude, lengthscale);
        let uncentred = process.at(&self.centres);
        let smooth = uncentred - uncentred.mean();
        let scatter = half_normal(name::CELL_SCATTER, prior::CELL_SCATTER_SCALE);
        let noise_scale = half_normal(name::NOISE_SCALE, prior::NOISE_SCALE);

        match errors {
            Errors::Naive => {
                let standardised = model.vector("z", cells, Normal::new(0.0, 1.0));
                let field = smooth + scatter * standardised;
                let expected = level + field.gather(&rows.cells);
                let likelihood = Normal::new(expected, noise_scale);
                model.observe(name::READINGS, &rows.values, likelihood);
            }
            Errors::Trips => {
                // Without the trips' noise, readings pin a cell down. So its value is sampled, and
                // not its standardised scatter.
                let field = model.vector(name::FIELD, cells, Normal::new(smooth, scatter));
                let field_at_readings = field.gather(&rows.cells);
                let trip_sd = half_normal(name::TRIP_SD, prior::TRIP_SD_SCALE);
                let trips = model.vector(name::TRIPS, rows.trip_count, Normal::new(level, trip_sd));
                let degrees_of_freedom = model.param(
                    name::DEGREES_OF_FREEDOM,
                    Gamma::new(
                        prior::DEGREES_OF_FREEDOM_SHAPE,
                        prior::DEGREES_OF_FREEDOM_RATE,
                    ),
                );
                let expected = trips.gather(&rows.trips) + field_at_readings;
                let likelihood = StudentT::new(degrees_of_freedom, expected, noise_scale);
                model.observe(name::READINGS, &rows.values, likelihood);
            }
        }
        Ok(model.build()?)
    }
}
