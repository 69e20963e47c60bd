//! Finding a table's header, and with it the separator.

use std::path::Path;

use super::records::{Record, Records, is_numeric};
use crate::Error;

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// The header must be among this many first rows. No title block is longer.
const MAX_TITLE_ROWS: usize = 50;
/// A name is suggested for another from this Jaro-Winkler similarity up. One slip in four letters
/// passes, and so does a name with its unit added.
const LEAST_SIMILARITY: f64 = 0.75;

/// A column's name, in the form in which names are compared.
pub(super) fn key(name: &str) -> String {
    name.to_lowercase().replace([' ', '-'], "_")
}

/// The names of a table's columns.
#[derive(Debug, Default)]
pub(super) struct Header {
    row: usize,
    /// As the file spells them.
    pub names: Vec<String>,
    pub keys: Vec<String>,
}

impl Header {
    fn of(record: &Record) -> Self {
        Self {
            row: record.number,
            names: record.cells().map(String::from).collect(),
            keys: record.cells().map(key).collect(),
        }
    }

    /// Where the first column of this name is.
    pub fn position(&self, name: &str) -> Option<usize> {
        let find = |wanted: &str| self.keys.iter().position(|key| key == wanted);
        // Most names are asked for as keys already, which spares making one for every cell.
        find(name).or_else(|| find(&key(name)))
    }

    /// Likewise, but an error if there is no such column, or there are two.
    pub fn only_position(&self, path: &Path, name: &str) -> Result<usize, Error> {
        let Some(position) = self.position(name) else {
            return Err(self.no_column(path, &[name]));
        };
        if self.keys[position + 1..].contains(&self.keys[position]) {
            let problem = format!("the header has two columns called `{name}`");
            return Err(Error::in_file(path, problem));
        }
        Ok(position)
    }

    /// The error for a header that lacks some of these `columns`.
    fn no_column(&self, path: &Path, columns: &[&str]) -> Error {
        let lacking = self.lacking(columns);
        let mut nearest = None;
        let mut best_similarity = LEAST_SIMILARITY;
        for (name, own_key) in self.names.iter().zip(&self.keys) {
            if columns.iter().any(|column| key(column) == *own_key) {
                continue;
            }
            for wanted in &lacking {
                let similarity = strsim::jaro_winkler(&key(wanted), own_key);
                if similarity > best_similarity {
                    best_similarity = similarity;
                    nearest = Some(name.clone());
                }
            }
        }
        Error::NoColumn {
            path: path.into(),
            row: self.row.max(1),
            lacking: lacking.into_iter().map(String::from).collect(),
            nearest,
            header: self
                .names
                .iter()
                .filter(|name| !name.is_empty())
                .cloned()
                .collect(),
        }
    }

    fn lacking<'a>(&self, columns: &[&'a str]) -> Vec<&'a str> {
        let mut lacking = columns.to_vec();
        lacking.retain(|name| self.position(name).is_none());
        lacking
    }

    /// Whether a record has numbers under at least half of these columns, as no title has.
    fn fits_as_data(&self, record: &Record, columns: &[&str]) -> bool {
        let numbers = columns
            .iter()
            .filter_map(|name| self.position(name))
            .filter(|&position| is_numeric(record.cell(position)))
            .count();
        numbers >= columns.len().div_ceil(2).max(2)
    }
}

/// A header that was found, and the records under it.
pub(super) struct Found<'a> {
    pub header: Header,
    /// Which of the layouts it has.
    pub layout: usize,
    pub separator: u8,
    pub body: Records<'a>,
}

/// The row that came closest to being the header, for the error.
#[derive(Default)]
struct NearMiss {
    header: Header,
    layout: usize,
    /// How many of the layout's columns it has, and then how many of its cells hold words.
    likeness: (usize, usize),
}

/// Finds the first row that names every column of one of the `layouts`, under any separator.
pub(super) fn find<'a>(
    path: &Path,
    text: &'a str,
    layouts: &[&[&str]],
) -> Result<Found<'a>, Error> {
    let mut nearest = NearMiss::default();
    for separator in SEPARATORS {
        let mut records = Records::new(text, separator);
        let mut titles = Vec::new();
        while titles.len() < MAX_TITLE_ROWS
            && let Some(parsed) = records.read(path)?
        {
            let header = Header::of(&parsed.record);
            let is_word = |cell: &&str| cell.contains(char::is_alphabetic);
            let words = parsed.record.cells().filter(is_word).count();
            for (layout, columns) in layouts.iter().enumerate() {
                let present = columns.len() - header.lacking(columns).len();
                if present == columns.len() {
                    if parsed.has_stray_quote(columns.len()) {
                        let problem = "a quote opens in the header, and is not closed there";
                        return Err(Error::in_row(path, header.row, problem));
                    }
                    check_for_data_above(path, &header, &titles, columns)?;
                    return Ok(Found {
                        header,
                        layout,
                        separator,
                        body: records,
                    });
                }
                if (present, words) > nearest.likeness {
                    nearest = NearMiss {
                        header: Header::of(&parsed.record),
                        layout,
                        likeness: (present, words),
                    };
                }
            }
            titles.push(parsed.record);
        }
    }
    Err(nearest.header.no_column(path, layouts[nearest.layout]))
}

/// Sorting a sheet can carry its header in among the data, which must not pass for a title.
fn check_for_data_above(
    path: &Path,
    header: &Header,
    titles: &[Record],
    columns: &[&str],
) -> Result<(), Error> {
    let Some(data) = titles
        .iter()
        .find(|title| header.fits_as_data(title, columns))
    else {
        return Ok(());
    };
    let problem = format!(
        "this looks like data, but the header is below it, in row {}",
        header.row
    );
    Err(Error::in_row(path, data.number, problem))
}
