//! A county table that a test can edit.

use anyhow::Result;
use tempfile::NamedTempFile;
use wherenext::io::Inputs;

use crate::country::{Country, County};
use crate::{input, simulated};

/// The header, and then a row for each county. Rows are numbered as in a spreadsheet.
#[derive(Clone)]
pub struct Sheet {
    counties: Vec<County>,
    rows: Vec<Vec<String>>,
}

impl Sheet {
    /// The first `count` simulated counties, all called Sim, with codes that lack their leading
    /// zeros. Row 22, and every fiftieth after it, has no earlier survey.
    pub fn of(count: usize) -> Self {
        let mut counties = simulated::country().unwrap().counties;
        counties.truncate(count);
        let rows = vec![Vec::new(); count + 1];
        Self { counties, rows }
            .with("fips", |county| county.fips[1..].to_owned())
            .with("state", |county| county.state.clone())
            .with("county", |_| "Sim")
            .with("n_children", |county| county.children)
            .with("p_acs", |county| county.recent.estimate)
            .with("se_acs", |county| county.recent.standard_error)
            .with("rucc", |county| county.rurality)
            .with("pop2020", |county| county.population)
            .with("n_children_18", |county| match county.earlier {
                Some(_) => county.children.to_string(),
                None => i64::MIN.to_string(),
            })
            .with("p_acs_18", |county| {
                county.earlier.map_or(0.0, |reading| reading.estimate)
            })
            .with("se_acs_18", |county| match county.earlier {
                Some(reading) => reading.standard_error.to_string(),
                None => String::new(),
            })
    }

    /// Sixty counties, with official estimates and an `income`.
    pub fn full() -> Self {
        let official = |county: &County| 100.0 * county.official.unwrap().estimate;
        Self::of(60)
            .with("saipe_pct", official)
            .with("saipe_lo", |county| 0.9 * official(county))
            .with("saipe_hi", |county| 1.1 * official(county))
            .with("income", income)
    }

    /// Sets a whole column, which is added if it is new.
    pub fn with<T: ToString>(mut self, column: &str, value_of: impl Fn(&County) -> T) -> Self {
        if !self.rows[0].iter().any(|name| name == column) {
            for row in &mut self.rows {
                row.push(column.into());
            }
        }
        let position = self.position(column);
        for (row, county) in self.rows[1..].iter_mut().zip(&self.counties) {
            row[position] = value_of(county).to_string();
        }
        self
    }

    /// Sets one cell. Row 1 is the header.
    pub fn set(mut self, row: usize, column: &str, text: &str) -> Self {
        let position = self.position(column);
        self.rows[row - 1][position] = text.into();
        self
    }

    fn position(&self, column: &str) -> usize {
        self.rows[0].iter().position(|name| name == column).unwrap()
    }

    pub fn file(&self) -> NamedTempFile {
        let file = NamedTempFile::new().unwrap();
        let mut writer = csv::Writer::from_path(&file).unwrap();
        for row in &self.rows {
            writer.write_record(row).unwrap();
        }
        writer.flush().unwrap();
        file
    }

    pub fn read(&self, covariates: &[&str]) -> Result<Country> {
        let covariates: Vec<String> = covariates.iter().map(|&name| name.into()).collect();
        input::read(&mut Inputs::default(), self.file().path(), &covariates)
    }

    /// Asserts that reading it fails with a message that contains `expected`.
    #[track_caller]
    pub fn assert_refused(&self, covariates: &[&str], expected: &str) {
        let error = self.read(covariates).map(drop).unwrap_err();
        assert_contains(&format!("{error:#}"), expected);
    }
}

/// A covariate that is unlike any other column.
pub fn income(county: &County) -> f64 {
    50_000.0 + 9_000.0 * county.children.sin()
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "no `{expected}` in: {text}");
}
