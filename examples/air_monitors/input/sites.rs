//! `e89_sites.csv`: the existing monitors.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use wherenext::io::{Inputs, Row, Table};
use wherenext::traits::check::Requirement;

use super::records::{self, DAYS, FIPS_DIGITS, LOG_DENSITY, Records, SHARE, YEAR};
use crate::options::Extent;
use crate::region::{MIN_SITES, SCALES, Site};

/// EPA's code for a site is its county's, and four digits more.
pub const SITE_DIGITS: usize = 9;
/// Shares that were rounded to a few decimals still add up to 1 this closely.
const SHARE_TOLERANCE: f64 = 0.01;

/// From 0.007 to 1,100 µg/m³. Means that were never logged usually pass the top.
const LOG_MEAN: Requirement = Requirement::new(
    "the natural log of a mean in µg/m³, between -5 and 7",
    |log| (-5.0..=7.0).contains(&log),
);
const SAMPLING_VARIANCE: Requirement =
    Requirement::new("finite and not negative, and at most 10", |variance| {
        (0.0..=10.0).contains(&variance)
    });

/// The instruments and years that the header names.
pub struct Columns {
    /// Every instrument but the reference method.
    pub methods: Vec<String>,
    pub years: Vec<u16>,
}

impl Columns {
    /// Both lists have a fixed order, so that rearranging the columns changes nothing.
    pub fn of(table: &Table) -> Result<Self> {
        let mut methods = table.suffixes("share_");
        methods.retain(|method| !method.eq_ignore_ascii_case("FRM"));
        // The study's order: T640, BAM, other.
        methods.sort_by_key(|method| {
            let comes_last = method.eq_ignore_ascii_case("other");
            (comes_last, Reverse(method.to_lowercase()))
        });
        Ok(Self {
            methods,
            years: years(table)?,
        })
    }
}

fn years(table: &Table) -> Result<Vec<u16>> {
    let path = table.path().display();
    let mut years = Vec::new();
    for suffix in table.suffixes("has_") {
        // A column such as `has_shelter` is the user's own.
        if !suffix.starts_with(|first: char| first.is_ascii_digit()) {
            continue;
        }
        match suffix.parse::<u16>() {
            Ok(year) if YEAR.holds(year.into()) => years.push(year),
            _ => bail!("{path}: the column `has_{suffix}` must name a year, as `has_2024` does"),
        }
    }
    ensure!(
        !years.is_empty(),
        "{path}: the header has no column for a year, such as `has_2024`"
    );
    years.sort();
    Ok(years)
}

pub fn table(files: &mut Inputs, folder: &Path, extent: Extent) -> Result<Table> {
    let own = [
        "site",
        "log_mean",
        "var_log",
        "days",
        "first_year",
        "scale",
        "conus",
        "share_FRM",
    ];
    Ok(files.table(
        &folder.join("e89_sites.csv"),
        &records::required_columns(&own, extent),
    )?)
}

/// The rows in the contiguous United States.
pub fn mainland_rows(table: &Table) -> Result<Vec<Row<'_>>> {
    let mut rows = Vec::new();
    for row in table.rows() {
        if row.flag("conus")? {
            rows.push(row);
        }
    }
    Ok(rows)
}

/// The sites of the `mainland_rows` that are within `extent`.
pub fn read<'a>(
    table: &'a Table,
    mainland_rows: &[Row<'a>],
    columns: &Columns,
    extent: Extent,
) -> Result<Records<'a, Site>> {
    let mut rows = Vec::new();
    for &row in mainland_rows {
        if records::is_within(row, extent)? {
            rows.push(row);
        }
    }

    let sites = Records::read(table, rows, |row| site(row, columns))?;
    sites.ensure_unique("site", |site| &site.id)?;
    ensure!(
        sites.items.len() >= MIN_SITES,
        "{}: only {} rows have conus true and are in the region, and a fit needs {MIN_SITES}",
        table.path().display(),
        sites.items.len()
    );
    Ok(sites)
}

/// A site's id. One that is a number gets back any leading zeros that a spreadsheet dropped.
pub fn id(text: &str) -> String {
    wherenext::io::padded_code(text, SITE_DIGITS).unwrap_or_else(|| text.into())
}

fn site(row: Row<'_>, columns: &Columns) -> Result<Site> {
    Ok(Site {
        id: id(records::name(row, "site")?),
        fips: row.code("fips", FIPS_DIGITS)?,
        km: records::point(row)?,
        log_mean: row.number("log_mean", LOG_MEAN)?,
        sampling_variance: row.number("var_log", SAMPLING_VARIANCE)?,
        log_density: row.number("log_density", LOG_DENSITY)?,
        days: row.number("days", DAYS)?,
        first_year: row.number("first_year", YEAR)?,
        scale: scale(row)?,
        method_shares: method_shares(row, &columns.methods)?,
        year_shares: year_shares(row, &columns.years)?,
    })
}

fn scale(row: Row<'_>) -> Result<usize> {
    let name = if row.is_missing("scale") {
        "unknown"
    } else {
        row.text("scale")
    };
    match SCALES
        .iter()
        .position(|known| known.eq_ignore_ascii_case(name))
    {
        Some(scale) => Ok(scale),
        None => Err(row
            .unexpected("scale", format!("empty or one of {}", SCALES.join(", ")))
            .into()),
    }
}

fn method_shares(row: Row<'_>, methods: &[String]) -> Result<Vec<f64>> {
    let mut shares = Vec::new();
    for method in methods {
        shares.push(row.number(&format!("share_{method}"), SHARE)?);
    }

    let total = row.number("share_FRM", SHARE)? + shares.iter().sum::<f64>();
    ensure!(
        (total - 1.0).abs() < SHARE_TOLERANCE,
        row.error(format!(
            "the share_ columns add up to {total:.3}, not 1: is one missing?"
        ))
    );
    Ok(shares)
}

/// Each year that a site reported counts equally in its mean.
fn year_shares(row: Row<'_>, years: &[u16]) -> Result<Vec<f64>> {
    let mut reported = Vec::new();
    for year in years {
        reported.push(f64::from(row.flag(&format!("has_{year}"))?));
    }

    let count: f64 = reported.iter().sum();
    ensure!(count > 0.0, row.error("the site has none of the years"));
    Ok(reported.iter().map(|has| has / count).collect())
}
