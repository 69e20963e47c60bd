//! Real readings with some held back, from `data/fields` of the reference folder.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use wherenext::gp_core::{HeldOut, MarginalGp, Places, Scorecard, Term};

/// The sets, from the smallest.
pub const NAMES: [&str; 8] = [
    "swiss_rain",
    "cadmium",
    "walker",
    "summer_rain",
    "ozone",
    "walker_dense",
    "ocean",
    "satellite",
];

/// A table of numbers, by column.
pub struct Table(HashMap<String, Vec<f64>>);

impl Table {
    /// Reads CSV with a header.
    pub fn read(text: impl Read) -> Result<Self> {
        let mut columns = HashMap::<String, Vec<f64>>::new();
        for row in csv::Reader::from_reader(text).deserialize::<HashMap<String, f64>>() {
            for (name, value) in row? {
                columns.entry(name).or_default().push(value);
            }
        }
        Ok(Self(columns))
    }

    /// The column of this name.
    pub fn column(&self, name: &str) -> Result<&[f64]> {
        Ok(self
            .0
            .get(name)
            .with_context(|| format!("there is no column `{name}`"))?)
    }

    fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Each row's coordinates.
    pub fn points(&self) -> Result<Vec<[f64; 2]>> {
        let [east, north] = if self.has("lon") {
            ["lon", "lat"]
        } else {
            ["x", "y"]
        };
        let pairs = self.column(east)?.iter().zip(self.column(north)?);
        Ok(pairs.map(|(&east, &north)| [east, north]).collect())
    }
}

/// One set of readings, and those held back from it.
pub struct Field {
    /// The files' path, less their endings.
    pub stem: PathBuf,
    /// The readings to fit.
    pub train: Table,
    /// Those held back.
    pub test: Table,
}

impl Field {
    /// Reads a set from the `reference` folder.
    pub fn read(reference: &Path, name: &str) -> Result<Self> {
        let folder = reference.join("data/fields");
        let read = |part: &str| {
            Table::read(GzDecoder::new(File::open(
                folder.join(format!("{name}_{part}.csv.gz")),
            )?))
        };
        Ok(Self {
            stem: folder.join(name),
            train: read("train")?,
            test: read("test")?,
        })
    }

    /// The default model, told only what the columns are, and the places to predict.
    pub fn model(&self) -> Result<(MarginalGp, Places)> {
        let Self { train, test, .. } = self;
        let mut gp = MarginalGp::kriging(&train.points()?, train.column("value")?)?;
        let mut places = Places::new(&test.points()?);
        if train.has("lon") {
            gp = gp.lon_lat()?;
        }
        if train.has("day") {
            gp = gp.times(train.column("day")?)?;
            places = places.times(test.column("day")?);
        }
        if train.has("elevation") {
            gp = gp.trend(Term::covariate("elevation", train.column("elevation")?))?;
            places = places.covariate("elevation", test.column("elevation")?);
        }
        Ok((gp, places))
    }

    /// Fits with every default, maps the held-back places, and scores that.
    pub fn map_and_score(&self) -> Result<Scorecard> {
        let (gp, places) = self.model()?;
        let predictive = gp.fit()?.predictive(&places)?;
        self.score(
            &predictive.moments()?.means,
            &predictive.reading_intervals(0.9)?,
        )
    }

    /// Scores `means` and 90% `intervals` against the held-back readings.
    pub fn score(&self, means: &[f64], intervals: &[[f64; 2]]) -> Result<Scorecard> {
        let truths = self.test.column("value")?.iter().zip(means);
        let about_means = intervals.iter().zip(means);
        let held_out = HeldOut {
            errors: truths.map(|(truth, mean)| truth - mean).collect(),
            sds: vec![0.0; means.len()],
            error_intervals: about_means
                .map(|(interval, mean)| interval.map(|end| end - mean))
                .collect(),
        };
        held_out.score(|_| true).context("nothing was held back")
    }
}
