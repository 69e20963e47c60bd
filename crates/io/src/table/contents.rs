//! A table's header and records, checked as a whole.

use std::path::{Path, PathBuf};

use super::header::{self, Header};
use super::records::{Parsed, Record};
use crate::Error;

#[derive(Debug)]
pub(super) struct Contents {
    pub path: PathBuf,
    pub header: Header,
    pub layout: usize,
    pub records: Vec<Record>,
    pub has_decimal_commas: bool,
    /// For each column, whether its points could as well mark thousands.
    pub has_doubtful_points: Vec<bool>,
}

impl Contents {
    pub fn parse(path: &Path, text: &str, layouts: &[&[&str]]) -> Result<Self, Error> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut found = header::find(path, &text, layouts)?;
        let header = found.header;
        let required = layouts[found.layout];
        for column in required {
            header.only_position(path, column)?;
        }

        let mut records = Vec::new();
        while let Some(parsed) = found.body.read(path)? {
            if let Some(fault) = fault_in(&parsed, &header, required) {
                return Err(Error::in_row(path, parsed.record.number, fault));
            }
            // Files that were joined end to end repeat their header.
            let repeats_header = parsed.record.cells().eq(&header.names);
            if !repeats_header {
                records.push(parsed.record);
            }
        }
        if records.is_empty() {
            return Err(Error::in_file(path, "there are no rows under the header"));
        }

        let has_decimal_commas = found.separator == b';'
            && records
                .iter()
                .flat_map(Record::cells)
                .any(|cell| with_decimal_comma(cell).is_some());
        let could_mark_thousands = found.separator != b','
            && !records
                .iter()
                .flat_map(Record::cells)
                .any(has_decimal_point);
        let is_doubtful =
            |column: usize| could_mark_thousands && mixes_whole_and_pointed(&records, column);
        Ok(Self {
            has_doubtful_points: (0..header.names.len()).map(is_doubtful).collect(),
            path: path.into(),
            header,
            layout: found.layout,
            records,
            has_decimal_commas,
        })
    }
}

/// What is wrong with a record's shape, if anything.
fn fault_in(parsed: &Parsed<'_>, header: &Header, required: &[&str]) -> Option<String> {
    let columns = header.names.len();
    let cells = parsed.record.cells().len();
    if parsed.has_stray_quote(required.len()) {
        return Some(
            "a quote (\") opens here and is not closed in this row, so later rows would be read \
             as part of its cell. Close it or remove it"
                .into(),
        );
    }
    let mut beyond_header = parsed.record.cells().skip(columns);
    if beyond_header.any(|cell| !cell.is_empty()) {
        return Some(format!("{cells} cells, but the header has {columns}"));
    }
    // Elsewhere a short row is fine: people and spreadsheets leave out empty cells at the end.
    let is_absent = |column: &&str| header.position(column) >= Some(cells);
    if parsed.is_unterminated() && required.iter().any(is_absent) {
        return Some(format!(
            "the file ends after {cells} of this row's {columns} cells, as if it was cut short"
        ));
    }
    None
}

/// Whether a cell is a number whose point cannot be a thousands mark.
fn has_decimal_point(cell: &str) -> bool {
    let Some((whole, fraction)) = cell.trim_start_matches('-').split_once('.') else {
        return false;
    };
    let could_be_thousands =
        fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    !could_be_thousands && cell.parse::<f64>().is_ok()
}

/// Whether a column has both numbers such as 640 and numbers such as 1.022, as a German sheet of whole
/// numbers does.
fn mixes_whole_and_pointed(records: &[Record], column: usize) -> bool {
    let numbers = || {
        records
            .iter()
            .map(|record| record.cell(column))
            .filter(|cell| cell.parse::<f64>().is_ok())
    };
    numbers().any(|cell| cell.contains('.'))
        && numbers().any(|cell| cell.parse::<i64>().is_ok_and(|whole| whole != 0))
}

/// The number that a cell spells with a decimal comma.
pub(super) fn with_decimal_comma(cell: &str) -> Option<f64> {
    if !cell.contains(',') || cell.contains('.') {
        return None;
    }
    cell.replace(',', ".").parse().ok()
}
