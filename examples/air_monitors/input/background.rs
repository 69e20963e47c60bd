//! The optional checks on EPA's raw files. The results describe them, and no fit uses them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;
use wherenext::io::{Inputs, Table};
use wherenext::traits::check::Requirement;

use super::records::{self, DAYS, SHARE, YEAR, optional_file};
use super::refits::ChecksFile;

// The ribbon's bands span 24 to 50 degrees north.
const BANDS: u8 = 25;
const SOUTHERN_EDGE: f64 = 24.0;
const BAND_DEGREES: f64 = 1.04;

/// An instrument can read a little under zero in clean air.
const CONCENTRATION: Requirement = Requirement::new("in µg/m³, between -10 and 900", |mean| {
    (-10.0..=900.0).contains(&mean)
});
const DAY_OF_YEAR: Requirement = Requirement::new("a day of the year, at most 366", |day| {
    (0.0..=366.0).contains(&day)
});

pub struct Background {
    pub epa_comparison: Value,
    pub schedule_error: Value,
    pub corrected_series: Option<Vec<CorrectedSeries>>,
    pub smoke: Option<SmokeByYear>,
}

/// One site's mean from a T640 instrument, before and after EPA's correction, on the same days.
#[derive(Clone)]
pub struct CorrectedSeries {
    /// The method codes of the two series.
    pub pair: String,
    pub original: f64,
    pub corrected: f64,
    pub days: f64,
}

pub type SmokeByYear = BTreeMap<String, SmokyDays>;

/// The days and latitude bands in which any site passed 35 µg/m³, with the share that did.
#[derive(Clone, Default, Serialize)]
pub struct SmokyDays {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub day: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub latitude: Vec<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub share: Vec<f64>,
}

impl Background {
    pub fn read(files: &mut Inputs, folder: &Path, checks: ChecksFile) -> Result<Self> {
        let mut background = Self {
            epa_comparison: checks.epa_comparison,
            schedule_error: checks.schedule_error,
            corrected_series: None,
            smoke: None,
        };
        if let Some(path) = optional_file(folder, "e89_t640_pairs.csv") {
            background.corrected_series = Some(corrected_series(files, &path)?);
        }
        if let Some(path) = optional_file(folder, "e89_ribbon.csv") {
            background.smoke = Some(smoke(files, &path)?);
        }
        Ok(background)
    }
}

fn corrected_series(files: &mut Inputs, path: &Path) -> Result<Vec<CorrectedSeries>> {
    let table = files.table(path, &["days", "original", "corrected", "pair"])?;
    let mut series = Vec::new();
    for row in table.rows() {
        series.push(CorrectedSeries {
            pair: records::name(row, "pair")?.into(),
            original: row.number("original", CONCENTRATION)?,
            corrected: row.number("corrected", CONCENTRATION)?,
            days: row.number("days", DAYS)?,
        });
    }
    Ok(series)
}

fn smoke(files: &mut Inputs, path: &Path) -> Result<SmokeByYear> {
    let table = files.table(path, &["day", "year"])?;
    let bands = bands(&table)?;

    let mut years = SmokeByYear::new();
    for row in table.rows() {
        let year = row.number("year", YEAR)?;
        let day = row.number("day", DAY_OF_YEAR)?;
        for band in &bands {
            // A band is empty on a day when none of its sites reported.
            let Some(share) = row.optional_number(band.column, SHARE)? else {
                continue;
            };
            let smoky = years.entry(year.to_string()).or_default();
            if share > 0.0 {
                smoky.day.push(day);
                smoky.latitude.push(band.latitude);
                smoky.share.push(share);
            }
        }
    }
    Ok(years)
}

struct Band<'a> {
    column: &'a str,
    /// The latitude of its middle.
    latitude: f64,
}

/// The columns that are named by a number.
fn bands(table: &Table) -> Result<Vec<Band<'_>>> {
    let path = table.path().display();
    let expected = format!("bands of latitude are numbered from 0 to {}", BANDS - 1);

    let mut bands = Vec::new();
    for column in table.header() {
        if !column.starts_with(|first: char| first.is_ascii_digit()) {
            continue;
        }
        match column.parse::<u8>() {
            Ok(number) if number < BANDS => bands.push(Band {
                column,
                latitude: SOUTHERN_EDGE + BAND_DEGREES * (f64::from(number) + 0.5),
            }),
            _ => bail!("{path}: the header has `{column}`, but {expected}"),
        }
    }
    ensure!(
        !bands.is_empty(),
        "{path}: the header has no column for a band: {expected}"
    );
    Ok(bands)
}
