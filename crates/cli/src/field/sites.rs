//! Where and when: what describes a reading, and so also a place to map.

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use wherenext::gp_core::Places;
use wherenext::io::{Cell, Row, Table};
use wherenext::traits::check::MODERATE;

use crate::covariates::{Covariate, Values};

/// Dates such as 20240131, which as numbers would put a gap of 70 between January and February.
const COMPACT_DATE: &str = "%Y%m%d";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sites {
    pub points: Vec<[f64; 2]>,
    pub times: Option<Vec<f64>>,
    pub stations: Option<Vec<String>>,
    pub covariates: Vec<Covariate>,
}

impl Sites {
    pub fn to_places(&self) -> Places {
        let mut places = Places::new(&self.points);
        if let Some(times) = &self.times {
            places = places.times(times);
        }
        if let Some(stations) = &self.stations {
            places = places.stations(stations);
        }
        for Covariate { name, values } in &self.covariates {
            places = match values {
                Values::Numbers(numbers) => places.covariate(name, numbers),
                Values::Categories(categories) => places.categories(name, categories),
            };
        }
        places
    }

    /// The length of each of its lists.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        let covariates = self.covariates.iter().map(|own| match &own.values {
            Values::Numbers(numbers) => numbers.len(),
            Values::Categories(categories) => categories.len(),
        });
        let others = [
            Some(self.points.len()),
            self.times.as_ref().map(Vec::len),
            self.stations.as_ref().map(Vec::len),
        ];
        covariates.chain(others.into_iter().flatten())
    }

    /// Adds those at some `indices` of `other`, which is described in the same way.
    pub fn extend_from(&mut self, other: &Self, indices: &[usize]) {
        if let Some(theirs) = &other.stations {
            // An empty name is that of no station.
            let own = self
                .stations
                .get_or_insert_with(|| vec![String::new(); self.points.len()]);
            own.extend(indices.iter().map(|&at| theirs[at].clone()));
        }
        if let (Some(own), Some(theirs)) = (&mut self.times, &other.times) {
            own.extend(indices.iter().map(|&at| theirs[at]));
        }
        for (own, theirs) in self.covariates.iter_mut().zip(&other.covariates) {
            own.extend_from(theirs, indices);
        }
        self.points
            .extend(indices.iter().map(|&at| other.points[at]));
    }

    /// The index of the latest entry at each distinct point, in order of index.
    pub fn latest_at_each_point(&self) -> Vec<usize> {
        let time = |index: usize| self.times.as_ref().map_or(0.0, |times| times[index]);
        let key = |index: usize| self.points[index].map(f64::to_bits);
        let mut indices = Vec::from_iter(0..self.points.len());
        indices.sort_by(|&one, &other| {
            key(one)
                .cmp(&key(other))
                .then(time(other).total_cmp(&time(one)))
        });
        indices.dedup_by_key(|index| key(*index));
        indices.sort_unstable();
        indices
    }
}

/// A column of times, and how it is written.
#[derive(Clone, Serialize, Deserialize)]
pub struct Clock {
    pub column: String,
    notation: Notation,
}

#[derive(Clone, Serialize, Deserialize)]
enum Notation {
    Numbers,
    /// With their format, unless they are of the usual kinds.
    Dates(Option<String>),
}

impl Clock {
    pub fn of(rows: &[Row<'_>], column: &str, format: Option<&str>) -> Self {
        let is_compact_date = |row: &Row<'_>| {
            row.text(column).len() == 8 && row.days(column, Some(COMPACT_DATE)).is_ok()
        };
        let notation = if format.is_some() {
            Notation::Dates(format.map(String::from))
        } else if rows.iter().all(is_compact_date) {
            Notation::Dates(Some(COMPACT_DATE.into()))
        } else if rows
            .first()
            .is_some_and(|row| row.number(column, MODERATE).is_ok())
        {
            Notation::Numbers
        } else {
            Notation::Dates(None)
        };
        Self {
            column: column.into(),
            notation,
        }
    }

    pub fn read(&self, rows: &[Row<'_>]) -> Result<Vec<f64>> {
        let time = |row: &Row<'_>| match &self.notation {
            Notation::Numbers => Ok(row.number(&self.column, MODERATE)?),
            Notation::Dates(Some(format)) => Ok(row.days(&self.column, Some(format))?),
            Notation::Dates(None) => row.days(&self.column, None).map_err(|error| {
                anyhow!(
                    "{error}. For other dates give --date-format, such as %d/%m/%Y or \
                     \"%m/%d/%Y %H:%M\""
                )
            }),
        };
        rows.iter().map(time).collect()
    }

    /// Reads one time that was typed as an option, as if it stood in the column.
    pub fn read_typed(&self, text: &str) -> Result<f64> {
        let table = Table::parse(
            "--when".as_ref(),
            &format!("\"{}\"\n\"{text}\"\n", self.column),
            &[&[&self.column]],
        );
        let times = table
            .ok()
            .and_then(|table| self.read(&Vec::from_iter(table.rows())).ok());
        times
            .and_then(|times| times.first().copied())
            .with_context(|| {
                format!(
                    "--when is `{text}`, but must be written as the times in `{}` are",
                    self.column
                )
            })
    }

    /// The times of some `rows`, for a table of results.
    pub fn as_written<'a>(&self, rows: impl Iterator<Item = Row<'a>>) -> Vec<Cell> {
        let cell = |row: Row<'_>| match self.notation {
            Notation::Numbers => row.number(&self.column, MODERATE).ok().into(),
            Notation::Dates(_) => row.text(&self.column).into(),
        };
        rows.map(cell).collect()
    }

    /// The unit of a difference between times.
    pub fn unit(&self) -> String {
        match self.notation {
            Notation::Numbers => format!("in `{}`", self.column),
            Notation::Dates(_) => "days".into(),
        }
    }
}
