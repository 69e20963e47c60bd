//! What the readers of the tables share.
//!
//! Each column of numbers has a range that is wide for real values, and that leaves out the codes
//! which agencies write for a missing one, such as -999, 9999 and -666666666.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use wherenext::io::{Row, Table};
use wherenext::traits::check::Requirement;

use crate::options::Extent;

pub const FIPS_DIGITS: usize = 5;

pub const SHARE: Requirement =
    Requirement::new("between 0 and 1", |share| (0.0..=1.0).contains(&share));
pub const YEAR: Requirement = Requirement::new("a year from 1900 to 2200", |year| {
    (1900.0..=2200.0).contains(&year) && year.fract() == 0.0
});
pub const DAYS: Requirement =
    Requirement::new("between 0 and 9000", |days| (0.0..=9000.0).contains(&days));
pub const LOG_DENSITY: Requirement = Requirement::new(
    "the natural log of the people per km², between -20 and 20",
    |log| log.abs() <= 20.0,
);
/// The Earth's circumference, with room for a false origin.
const KILOMETRES: Requirement =
    Requirement::new("in kilometres, not metres, and so within ±50000", |km| {
        km.abs() <= 5e4
    });
/// A real coordinate can be one of these, but hardly both of a place's.
const MISSING_CODES: [f64; 4] = [-9999.0, -999.0, 999.0, 9999.0];

/// What was read from some rows of a table, kept with the rows so that errors can name them.
pub struct Records<'a, T> {
    pub path: &'a Path,
    pub items: Vec<T>,
    rows: Vec<Row<'a>>,
}

impl<'a, T> Records<'a, T> {
    pub fn read(
        table: &'a Table,
        rows: Vec<Row<'a>>,
        read_row: impl Fn(Row<'a>) -> Result<T>,
    ) -> Result<Self> {
        let items = rows
            .iter()
            .map(|&row| read_row(row))
            .collect::<Result<_>>()?;
        Ok(Self {
            path: table.path(),
            items,
            rows,
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (Row<'a>, &T)> {
        self.rows.iter().copied().zip(&self.items)
    }

    /// Fails if two items have the same `id`, which came from `column`.
    pub fn ensure_unique(&self, column: &str, id: impl Fn(&T) -> &str) -> Result<()> {
        let mut seen = HashSet::new();
        for (row, item) in self.iter() {
            let id = id(item);
            ensure!(
                seen.insert(id),
                row.error(format!("{column} {id} is listed twice"))
            );
        }
        Ok(())
    }
}

/// A table's `own` required columns, and those that the sites and the counties both need.
pub fn required_columns(own: &[&'static str], extent: Extent) -> Vec<&'static str> {
    let mut columns = own.to_vec();
    columns.extend(["fips", "x_km", "y_km", "log_density"]);
    if extent == Extent::Crop {
        columns.push("small_crop");
    }
    columns
}

pub fn is_within(row: Row<'_>, extent: Extent) -> Result<bool> {
    match extent {
        Extent::Crop => Ok(row.flag("small_crop")?),
        Extent::All => Ok(true),
    }
}

/// A row's `x_km` and `y_km`.
pub fn point(row: Row<'_>) -> Result<[f64; 2]> {
    let x = row.number("x_km", KILOMETRES)?;
    let y = row.number("y_km", KILOMETRES)?;
    ensure!(
        !(x == y && MISSING_CODES.contains(&x)),
        row.error(format!(
            "x_km and y_km are both {x}, which is a code for a missing value"
        ))
    );
    Ok([x, y])
}

/// A cell that names something, and so cannot be empty.
pub fn name<'a>(row: Row<'a>, column: &str) -> Result<&'a str> {
    let text = row.text(column);
    ensure!(!text.is_empty(), row.unexpected(column, "filled in"));
    Ok(text)
}

/// The path of an optional file, if it is there. A broken link is there, and fails when it is read.
pub fn optional_file(folder: &Path, name: &str) -> Option<PathBuf> {
    let path = folder.join(name);
    if path.is_symlink() || path.exists() {
        Some(path)
    } else {
        None
    }
}
