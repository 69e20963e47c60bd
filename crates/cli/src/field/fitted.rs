//! Fitting the readings, or opening a fit that was saved.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wherenext::geo::Bounds;
use wherenext::gp_core::{Estimator, GpFit};

use super::coordinates::CoordinateOptions;
use super::model::ModelOptions;
use super::readings::Readings;
use crate::run::Run;
use crate::words::counted;

pub const FIT_FILE: &str = "fit.json";
/// The version of that file's layout.
const FORMAT: u32 = 1;
/// Fewer readings say nothing of how values change with distance.
const LEAST_READINGS: usize = 4;

#[derive(clap::Args)]
pub struct SourceOptions {
    /// The table of readings, a row for each: CSV as a spreadsheet saves it, or .csv.gz
    #[arg(
        value_name = "READINGS",
        required_unless_present = "fit",
        requires = "value"
    )]
    readings: Option<PathBuf>,

    /// The fit.json of an earlier run, in place of the readings and what they are
    #[arg(long, value_name = "FILE", conflicts_with_all = ["readings", "ModelOptions"])]
    fit: Option<PathBuf>,

    #[command(flatten)]
    model: ModelOptions,

    #[command(flatten)]
    pub coordinates: CoordinateOptions,
}

/// Readings that have been read and checked, and may have been fitted before.
pub struct Source {
    pub readings: Readings,
    /// The box around them.
    pub bounds: Bounds,
    fit: Option<GpFit>,
}

/// Readings with their fit. This is what `fit.json` holds.
#[derive(Serialize, Deserialize)]
pub struct Fitted {
    wherenext_fit_format: u32,
    pub readings: Readings,
    pub fit: GpFit,
}

/// The part of a saved fit that every version has.
#[derive(Deserialize)]
struct Label {
    wherenext_fit_format: Option<u32>,
}

impl SourceOptions {
    pub fn read(&self, run: &mut Run) -> Result<Source> {
        if let Some(path) = &self.fit {
            let name = path.display();
            let format = run.inputs.json::<Label>(path)?.wherenext_fit_format;
            let format = format
                .with_context(|| format!("{name} is not a {FIT_FILE} that this program wrote"))?;
            ensure!(
                format == FORMAT,
                "{name} has format {format}, which needs a later version of this program"
            );
            let Fitted { readings, fit, .. } = run
                .console
                .stage("Opening the fit", || run.inputs.json(path))?;
            ensure!(
                readings.is_whole(),
                "{name} has been edited: its lists differ in length"
            );
            let bounds = readings.checked_bounds(run)?;
            return Ok(Source {
                readings,
                bounds,
                fit: Some(fit),
            });
        }

        let path = self
            .readings
            .as_deref()
            .context("name a table of readings")?;
        let located = self
            .coordinates
            .read_first(&mut run.inputs, path, &self.model.columns())?;
        let readings = Readings::read(run, &located, &self.model, &self.coordinates)?;
        let count = readings.values.len();
        ensure!(
            count >= LEAST_READINGS,
            "{} has {} that can be used, but a map needs at least {LEAST_READINGS}",
            path.display(),
            counted(count, "reading")
        );
        let bounds = readings.checked_bounds(run)?;
        ensure!(
            bounds.diagonal() > 0.0,
            "{}: the readings are all at one place",
            path.display()
        );
        Ok(Source {
            readings,
            bounds,
            fit: None,
        })
    }
}

impl Source {
    pub fn fit(self, run: &mut Run) -> Result<Fitted> {
        match self.fit {
            Some(fit) => Ok(Fitted {
                wherenext_fit_format: FORMAT,
                readings: self.readings,
                fit,
            }),
            None => Fitted::of(run, self.readings),
        }
    }
}

impl Fitted {
    pub fn of(run: &Run, readings: Readings) -> Result<Self> {
        let stage = format!("Fitting {}", counted(readings.values.len(), "reading"));
        let progress = |progress| run.console.progress(progress);
        let fit = run.console.stage(&stage, || {
            anyhow::Ok(
                readings
                    .model()?
                    .fit_with_progress(&Estimator::Averaged, &progress)?,
            )
        });
        let fit = fit.with_context(|| format!("`{}` cannot be mapped", readings.name))?;
        Ok(Self {
            wherenext_fit_format: FORMAT,
            readings,
            fit,
        })
    }

    pub fn save(&self, run: &mut Run) -> Result<()> {
        run.output.add(FIT_FILE, serde_json::to_vec(self)?);
        Ok(())
    }
}
