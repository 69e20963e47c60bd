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
        Ok(Self {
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

/// The number that a cell spells with a decimal comma.
pub(super) fn with_decimal_comma(cell: &str) -> Option<f64> {
    if !cell.contains(',') || cell.contains('.') {
        return None;
    }
    cell.replace(',', ".").parse().ok()
}
