//! `e89_counties.csv`: the places whose air is called.

use std::path::Path;

use anyhow::{Result, bail};
use wherenext::io::{Inputs, LATITUDE, LONGITUDE, Row, Table};
use wherenext::traits::check::Requirement;

use super::records::{self, FIPS_DIGITS, LOG_DENSITY, Records};
use super::states::short_name;
use crate::options::Extent;
use crate::region::County;

const POPULATION: Requirement = Requirement::new(
    "a whole number, not negative, and at most 500 million",
    |people| (0.0..=5e8).contains(&people) && people.fract() == 0.0,
);

pub fn table(files: &mut Inputs, folder: &Path, extent: Extent) -> Result<Table> {
    let own = [
        "state",
        "county",
        "population",
        "monitored",
        "registered_only",
    ];
    let required = records::required_columns(&own, extent);
    let table = files.table(&folder.join("e89_counties.csv"), &required)?;

    for [present, absent] in [["lon", "lat"], ["lat", "lon"]] {
        if table.has_column(present) && !table.has_column(absent) {
            let path = table.path().display();
            bail!("{path}: the header has `{present}` but no `{absent}`: give both or neither");
        }
    }
    Ok(table)
}

/// Every county of the table.
pub fn read(table: &Table) -> Result<Records<'_, County>> {
    let counties = Records::read(table, table.rows().collect(), county)?;
    counties.ensure_unique("fips", |county| &county.fips)?;
    Ok(counties)
}

pub fn within(counties: &Records<'_, County>, extent: Extent) -> Result<Vec<County>> {
    let mut kept = Vec::new();
    for (row, county) in counties.iter() {
        if records::is_within(row, extent)? {
            kept.push(county.clone());
        }
    }
    Ok(kept)
}

fn county(row: Row<'_>) -> Result<County> {
    let state = row.text("state");
    Ok(County {
        fips: row.code("fips", FIPS_DIGITS)?,
        name: short_name(records::name(row, "county")?, state),
        state: state.into(),
        place: place(row)?,
        km: records::point(row)?,
        population: row.number("population", POPULATION)?,
        log_density: row.number("log_density", LOG_DENSITY)?,
        monitored: row.flag("monitored")?,
        registered_only: row.flag("registered_only")?,
    })
}

fn place(row: Row<'_>) -> Result<Option<[f64; 2]>> {
    let longitude = row.optional_number("lon", LONGITUDE)?;
    let latitude = row.optional_number("lat", LATITUDE)?;
    match (longitude, latitude) {
        (Some(longitude), Some(latitude)) => Ok(Some([longitude, latitude])),
        (None, None) => Ok(None),
        (None, Some(_)) => Err(row.unexpected("lon", "a number, since lat is").into()),
        (Some(_), None) => Err(row.unexpected("lat", "a number, since lon is").into()),
    }
}
