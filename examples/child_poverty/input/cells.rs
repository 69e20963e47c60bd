//! Reading a number from a cell that may hold a code instead.

use anyhow::Result;
use wherenext::io::Row;
use wherenext::traits::check::Requirement;

use super::codes;

/// A value, or the reason for its absence in words such as "income is empty".
pub enum Entry<T> {
    Known(T),
    Missing(String),
}

/// A cell that must hold a number.
pub fn number(row: Row<'_>, column: &str, requirement: Requirement) -> Result<f64> {
    match code_in(row, column) {
        Some(code) => Err(row
            .error(format!("{code}, but the study needs a number there"))
            .into()),
        None => Ok(row.number(column, requirement)?),
    }
}

/// A cell that may hold a number.
pub fn optional_number(row: Row<'_>, column: &str, requirement: Requirement) -> Result<Entry<f64>> {
    match gap_in(row, column) {
        Some(reason) => Ok(Entry::Missing(reason)),
        None => Ok(row.number(column, requirement).map(Entry::Known)?),
    }
}

/// Why a cell has no value, if it has none.
pub fn gap_in(row: Row<'_>, column: &str) -> Option<String> {
    if !row.is_missing(column) {
        return code_in(row, column);
    }
    match row.text(column) {
        "" => Some(format!("{column} is empty")),
        mark => Some(format!("{column} is `{mark}`")),
    }
}

/// The code in a cell and its meaning, if there is one.
fn code_in(row: Row<'_>, column: &str) -> Option<String> {
    let text = row.text(column);
    let meaning = codes::meaning_of(text)?;
    Some(format!("{column} is `{text}` ({meaning})"))
}
