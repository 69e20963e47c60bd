//! What a study has found, on its way to becoming files.

use anyhow::Result;
use serde_json::Value;
use wherenext::io::{Columns, Console, Output, Report};

use crate::atlas::Atlas;

const REPORT: &str = "report.html";
const NUMBERS: &str = "study.json";
const ACCOUNT: &str = "account.txt";
const SECONDS: &str = "seconds.json";
/// The files that any study can write.
pub(crate) const SHARED_FILES: [&str; 4] = [REPORT, NUMBERS, ACCOUNT, SECONDS];

/// A study's results, gathered until they are written.
#[derive(Debug, Default)]
pub struct Results {
    /// Files of the study's own.
    pub files: Output,
    /// The page for a planner. Without a title, none is written.
    pub report: Report,
    /// What goes in `study.json`.
    pub numbers: Value,
    /// What goes in `areas.csv`.
    columns: Vec<Column>,
}

/// A value for each county.
#[derive(Debug)]
struct Column {
    name: String,
    values: Vec<Option<f64>>,
}

impl Results {
    /// Adds a section to `study.json`.
    pub fn section(&mut self, name: &str, numbers: Value) {
        self.numbers[name] = numbers;
    }

    /// Adds a column to `areas.csv`.
    pub fn area_column(
        &mut self,
        name: impl ToString,
        values: impl IntoIterator<Item = impl Into<Option<f64>>>,
    ) {
        self.columns.push(Column {
            name: name.to_string(),
            values: values.into_iter().map(Into::into).collect(),
        });
    }

    /// Moves the columns with these names to the front.
    pub fn lead_with(&mut self, names: &[&str]) {
        self.columns.sort_by_key(|column| {
            let rank = names.iter().position(|&name| name == column.name);
            rank.unwrap_or(names.len())
        });
    }

    /// Makes `areas.csv` and `areas.geojson` from the columns so far.
    pub fn add_area_files(&mut self, atlas: &Atlas) -> Result<()> {
        let counties = atlas.counties();
        let mut table = Columns::new()
            .with("fips", counties.iter().map(|county| county.fips.as_str()))
            .with("county", counties.iter().map(|county| county.name.as_str()))
            .identified_by("fips");
        for column in &self.columns {
            table = table.with(&column.name, column.values.iter().copied());
        }
        let geometries = (0..counties.len()).map(|county| atlas.geometry(county));
        Ok(self.files.places("areas", &table, geometries)?)
    }

    pub(crate) fn into_output(self, console: &Console) -> Result<Output> {
        let mut files = self.files;
        let account = console.account();
        if !self.report.title.is_empty() {
            let about = &self.numbers["about"];
            let report = Report {
                is_simulated: about["simulated"] == true,
                settings: as_pairs(&about["settings"]),
                account: account.clone(),
                ..self.report
            };
            files.add(REPORT, report.to_html());
        }
        files.json(NUMBERS, &self.numbers)?;
        files.add(ACCOUNT, account);
        files.json(SECONDS, &console.seconds())?;
        Ok(files)
    }
}

/// The name and the value of each member of a JSON object, without quotes.
fn as_pairs(object: &Value) -> Vec<(String, String)> {
    let as_pair = |(name, value): (&String, &Value)| match value {
        Value::String(text) => (name.clone(), text.clone()),
        other => (name.clone(), other.to_string()),
    };
    object
        .as_object()
        .into_iter()
        .flatten()
        .map(as_pair)
        .collect()
}
