//! Splitting text into records, numbered as a spreadsheet numbers its rows.

use std::path::Path;

use csv::StringRecord;

use crate::Error;

/// One row of cells that is not blank.
#[derive(Debug)]
pub(super) struct Record {
    /// Counts from 1. Blank lines count, and line breaks inside a quoted cell do not.
    pub number: usize,
    cells: StringRecord,
}

impl Record {
    /// The cells, without the spaces around them.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.cells.len()).map(|position| self.cell(position))
    }

    /// One cell. It is empty if the row ends before it.
    pub fn cell(&self, position: usize) -> &str {
        self.cells.get(position).unwrap_or("").trim()
    }
}

/// A record, with the text that it was read from.
pub(super) struct Parsed<'a> {
    pub record: Record,
    source: &'a str,
    separator: char,
}

impl Parsed<'_> {
    /// Whether a quote opens in this record by mistake, and takes later lines into one cell.
    ///
    /// The CSV parser never complains of that. It reads on to the next quote, or to the end.
    pub fn has_stray_quote(&self, columns: usize) -> bool {
        let is_closed_properly = |cell: &str| {
            let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
            self.source.contains(&quoted)
        };
        let mut multi_line_cells = self.record.cells.iter().filter(|cell| cell.contains('\n'));
        if !multi_line_cells.all(is_closed_properly) {
            return true;
        }

        // Two stray quotes, such as ditto marks, make a well-formed cell of the rows between them.
        let reads_as_a_row = |line: &str| {
            let cells: Vec<&str> = line.split(self.separator).collect();
            cells.len() >= columns && cells.iter().any(|cell| is_numeric(cell))
        };
        let lines = self.source.lines();
        lines.clone().count() > 1 && lines.filter(|line| reads_as_a_row(line)).count() > 1
    }

    /// Whether the text ends within this record's line.
    pub fn is_unterminated(&self) -> bool {
        !self.source.ends_with('\n')
    }
}

/// Whether a cell is a number, with either kind of decimal mark.
pub(super) fn is_numeric(cell: &str) -> bool {
    let number = cell.trim().replace(',', ".").parse::<f64>();
    number.is_ok_and(f64::is_finite)
}

/// The records of a text whose lines end in `\n`.
pub(super) struct Records<'a> {
    text: &'a str,
    reader: csv::Reader<&'a [u8]>,
    separator: u8,
    rows_read: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, separator: u8) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        Self {
            text,
            reader,
            separator,
            rows_read: 0,
        }
    }

    /// The next record that is not blank.
    pub fn read(&mut self, path: &Path) -> Result<Option<Parsed<'a>>, Error> {
        loop {
            let start = self.reader.position().byte() as usize;
            let mut cells = StringRecord::new();
            let outcome = self.reader.read_record(&mut cells);
            if !outcome.map_err(|fault| Error::in_file(path, fault))? {
                return Ok(None);
            }
            let end = self.reader.position().byte() as usize;

            // The parser passes over empty lines, which a spreadsheet shows as rows.
            let consumed = &self.text[start..end];
            let source = consumed.trim_start_matches('\n');
            let empty_lines = consumed.len() - source.len();
            self.rows_read += empty_lines + 1;

            let record = Record {
                number: self.rows_read,
                cells,
            };
            if record.cells().any(|cell| !cell.is_empty()) {
                return Ok(Some(Parsed {
                    record,
                    source,
                    separator: self.separator.into(),
                }));
            }
        }
    }
}
