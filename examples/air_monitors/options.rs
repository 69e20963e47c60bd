use std::path::PathBuf;

use clap::{Parser, ValueEnum, builder::RangedU64ValueParser};
use serde::Serialize;

/// Chooses where new PM2.5 monitors would move the most people to a right call.
#[derive(Debug, Parser, Serialize)]
#[command(name = "air_monitors")]
pub struct Options {
    /// A folder with e89_sites.csv and e89_counties.csv. Without it, a simulated region is used.
    #[arg(long, value_name = "FOLDER")]
    #[serde(skip)]
    pub data: Option<PathBuf>,

    /// Posterior draws from elsewhere, laid out like draws.csv. Nothing is then fitted.
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    pub draws: Option<PathBuf>,

    /// Which rows of the tables to use.
    #[arg(long, value_enum, default_value_t = Extent::Crop, requires = "data")]
    pub region: Extent,

    /// How much of the study to run.
    #[arg(long, value_enum, default_value_t = Stages::All)]
    pub stages: Stages,

    /// The line in µg/m³. Design values round to 0.1, so "above 9.0" starts at 9.05.
    #[arg(long, default_value_t = 9.05, value_parser = positive)]
    pub line: f64,

    /// How many monitors to place.
    #[arg(long, default_value_t = 20, value_parser = RangedU64ValueParser::<usize>::new().range(1..=200))]
    pub monitors: usize,

    /// A new sensor's noise variance, as a multiple of a neighbourhood monitor's.
    #[arg(long, default_value_t = 1.0, value_parser = positive)]
    pub noise_scale: f64,

    /// Only counties with at least this many people are candidates.
    #[arg(long, default_value_t = 0, value_name = "PEOPLE")]
    pub min_population: u64,

    /// Holds the lengthscale at this many kilometres, instead of fitting it.
    #[arg(long, value_name = "KM", value_parser = positive)]
    pub lengthscale: Option<f64>,

    /// The seed of every random choice.
    #[arg(long, default_value_t = 89)]
    pub seed: u64,

    #[command(flatten)]
    #[serde(skip)]
    pub common: wherenext_examples::Common,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stages {
    /// One fit, through the moving-means search.
    Core,
    /// Also the other objectives, the refits and the band.
    Published,
    /// Also the recommended plan, and the checks on the raw files.
    All,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// Those with small_crop true, as in the study.
    Crop,
    /// Every county, and every site with conus true.
    All,
}

fn positive(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|value| (1e-6..=1e6).contains(value))
        .ok_or("expected a number from 0.000001 to 1000000".into())
}
