//! The list of areas, and what is known of each without the survey.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use wherenext::io::{Row, Table};
use wherenext::traits::check::POSITIVE;

use super::Options;
use crate::covariates::Covariate;
use crate::run::Run;
use crate::words::{counted, file_name, listed};

/// Rows that a spreadsheet's author adds under the areas.
const SUMMARY_ROWS: [&str; 4] = ["total", "totals", "grand total", "all areas"];
const MOST_WORDS_IN_A_NAME: usize = 6;
/// A total may differ from the sum of its rounded parts by about this share.
const TOTAL_ROUNDING: f64 = 1e-4;
/// Among fewer areas, one can be half of the whole by chance.
const LEAST_PARTS_OF_A_TOTAL: usize = 8;

/// An area's name or code, in the form in which they are compared. Spreadsheets drop the zeros that
/// lead a code, and people are loose with capitals.
pub fn key(label: &str) -> String {
    let label = label.trim();
    let code = label.strip_suffix(".0").unwrap_or(label);
    if !code.is_empty() && code.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("{:0>1}", code.trim_start_matches('0'))
    } else {
        label.to_lowercase()
    }
}

/// The rows of a table that are of areas, and not footnotes or totals. The others are counted in a note.
pub fn rows_of_areas<'a>(
    run: &mut Run,
    table: &'a Table,
    options: &Options,
    holds_records: bool,
) -> Vec<Row<'a>> {
    let names_an_area = |row: &Row<'_>| {
        let label = row.text(&options.area);
        let is_total = SUMMARY_ROWS
            .iter()
            .any(|word| word.eq_ignore_ascii_case(label));
        !label.is_empty() && !is_total && !is_footnote(table, *row, label)
    };
    let (mut rows, mut others): (Vec<_>, Vec<_>) = table.rows().partition(names_an_area);
    let sizes = [
        &options.known.population,
        &options.estimates.sampled,
        &options.counts.expected,
    ];
    if !holds_records
        && let Some(total) = sizes
            .into_iter()
            .flatten()
            .find_map(|column| sum_of_the_rest(&rows, column))
    {
        others.push(rows.remove(total));
    }
    if !others.is_empty() {
        run.note(format!(
            "Left out {} of {} with no area, a footnote or a total: {}.",
            counted(others.len(), "row"),
            file_name(table.path()),
            listed(others.iter().map(|row| row.position()))
        ));
    }
    rows
}

/// Whether a row holds only its `label`, and that is more like a sentence than a name.
fn is_footnote(table: &Table, row: Row<'_>, label: &str) -> bool {
    let is_like_a_sentence = label.contains(':')
        || !label.starts_with(char::is_alphanumeric)
        || label.split(' ').count() > MOST_WORDS_IN_A_NAME;
    is_like_a_sentence
        && table
            .header()
            .iter()
            .filter(|column| !row.text(column).is_empty())
            .count()
            == 1
}

/// The position of a row whose size in a `column` is that of all the others together, as a country's is.
fn sum_of_the_rest(rows: &[Row<'_>], column: &str) -> Option<usize> {
    let sizes = Vec::from_iter(
        rows.iter()
            .map(|row| row.number(column, POSITIVE).unwrap_or(0.0)),
    );
    let half = 0.5 * sizes.iter().sum::<f64>();
    let position = sizes
        .iter()
        .position(|size| (size - half).abs() < TOTAL_ROUNDING * half);
    position.filter(|_| rows.len() > LEAST_PARTS_OF_A_TOTAL)
}

pub struct Listing {
    pub names: Vec<String>,
    pub populations: Option<Vec<f64>>,
    pub covariates: Vec<Covariate>,
    index_of_key: HashMap<String, usize>,
    file: String,
}

impl Listing {
    /// The areas in some `rows` of a table, in order of their first rows. It may have several rows for an area only if
    /// it `holds_records`, and they must then agree on what is known of it.
    pub fn read(
        table: &Table,
        rows: &[Row<'_>],
        options: &Options,
        holds_records: bool,
    ) -> Result<Self> {
        let known = &options.known;
        let mut firsts: Vec<Row<'_>> = Vec::new();
        let mut index_of_key = HashMap::new();
        for &row in rows {
            let name = row.text(&options.area);
            let index = *index_of_key.entry(key(name)).or_insert(firsts.len());
            let Some(first) = firsts.get(index) else {
                firsts.push(row);
                continue;
            };
            ensure!(
                holds_records,
                listed_twice(row, first.position(), &options.area)
            );
            if let Some(column) = known
                .columns()
                .find(|column| row.text(column) != first.text(column))
            {
                bail!(row.error(format!(
                    "`{column}` differs from that in row {}, of the same area. It must be the \
                     whole area's own figure: list those in a second table, and pass it as \
                     --areas",
                    first.position()
                )));
            }
        }

        let population = |column: &String| {
            firsts
                .iter()
                .map(|row| row.number(column, POSITIVE))
                .collect::<Result<Vec<_>, _>>()
        };
        Ok(Self {
            names: firsts
                .iter()
                .map(|row| row.text(&options.area).into())
                .collect(),
            populations: known.population.as_ref().map(population).transpose()?,
            covariates: Covariate::read_all(&firsts, &known.covariate, &known.category)?,
            index_of_key,
            file: file_name(table.path()),
        })
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn find(&self, label: &str) -> Option<usize> {
        self.index_of_key.get(&key(label)).copied()
    }

    /// The area that a `row` names in this `column`.
    pub fn area_of(&self, row: Row<'_>, column: &str) -> Result<usize> {
        let unlisted = || row.unexpected(column, format!("one of the areas in {}", self.file));
        Ok(self.find(row.text(column)).ok_or_else(unlisted)?)
    }
}

pub fn listed_twice(row: Row<'_>, first_row: usize, column: &str) -> wherenext::io::Error {
    row.error(format!(
        "{column} `{}` is in row {first_row} too. The table must have one row for each area: \
         keep one year or sample, or use a code that tells areas of one name apart. For a row \
         for each person, use --value",
        row.text(column)
    ))
}
