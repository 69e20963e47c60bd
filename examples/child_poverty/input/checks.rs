//! What must hold of the table as a whole.

use anyhow::{Result, ensure};
use wherenext::io::Table;
use wherenext::numerics::stats::median;
use wherenext::survey_models::Reading;

use super::readings::{EARLIER, OFFICIAL, RECENT, SurveyColumns};
use crate::country::County;

/// Five counties for each fifth by size.
pub const MIN_COUNTIES: usize = 25;
/// Only a rate strictly between 0 and 1 has a design effect, and the models fit a line to those.
const MIN_DESIGN_EFFECTS: usize = 10;
/// The largest standard error of a sample of four children. A typical county's is far smaller,
/// unless it is in percentage points.
const MAX_TYPICAL_ERROR: f64 = 0.25;
/// Official rates that are all this low were shares before they were divided by 100.
const ONE_PERCENT: f64 = 0.01;

/// Whether the table has the official estimates. It must have all their columns or none.
pub fn has_official_columns(table: &Table) -> Result<bool> {
    let (present, absent): (Vec<&str>, Vec<&str>) = OFFICIAL
        .into_iter()
        .partition(|column| table.has_column(column));
    ensure!(
        present.is_empty() || absent.is_empty(),
        "the header has `{}` but no `{}`, and the official estimates need all three or none",
        present.join("`, `"),
        absent.join("`, `")
    );
    Ok(absent.is_empty())
}

/// Checks that there are enough counties, and that their columns are in the right units.
pub fn check_counties(counties: &[County]) -> Result<()> {
    let recent: Vec<Reading> = counties.iter().map(|county| county.recent).collect();
    let earlier: Vec<Reading> = counties.iter().flat_map(|county| county.earlier).collect();
    let official: Vec<Reading> = counties.iter().flat_map(|county| county.official).collect();

    ensure!(
        earlier.len() >= MIN_COUNTIES,
        "the study needs {MIN_COUNTIES} counties with both surveys, and the table has {}",
        earlier.len()
    );
    check_survey(&recent, &RECENT)?;
    check_survey(&earlier, &EARLIER)?;
    ensure!(
        official.is_empty() || official.iter().any(|rate| rate.estimate > ONE_PERCENT),
        "{} is never above 1, as if it were a share, but must be a percentage such as 17.0",
        OFFICIAL[0]
    );
    Ok(())
}

fn check_survey(readings: &[Reading], columns: &SurveyColumns) -> Result<()> {
    let design_effects = readings.iter().flat_map(|reading| reading.design_effect());
    let usable = design_effects.count();
    ensure!(
        usable >= MIN_DESIGN_EFFECTS,
        "the study needs {MIN_DESIGN_EFFECTS} counties in which {} is neither 0 nor 1, and the \
         table has {usable}",
        columns.rate
    );

    let errors = readings.iter().map(|reading| reading.standard_error);
    let typical_error = median(&errors.collect::<Vec<_>>());
    ensure!(
        typical_error <= MAX_TYPICAL_ERROR,
        "{} has a median of {typical_error:.2}, as if it were in percentage points, but must be \
         on the scale of {}, from 0 to 1",
        columns.standard_error,
        columns.rate
    );
    Ok(())
}
