//! Columns that help to explain the values: numbers, or categories.

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use wherenext::io::{MissingCode, Row};
use wherenext::traits::Term;
use wherenext::traits::check::MODERATE;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Covariate {
    pub name: String,
    pub values: Values,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Values {
    Numbers(Vec<f64>),
    Categories(Vec<String>),
}

impl Covariate {
    /// Reads the columns that were named as `covariates` and as `categories`. One of the former that
    /// holds no number at all is read as categories.
    pub fn read_all(
        rows: &[Row<'_>],
        covariates: &[String],
        categories: &[String],
    ) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for name in covariates {
            let has_digits = |row: &Row<'_>| {
                row.text(name)
                    .starts_with(|first: char| "+-.0123456789".contains(first))
            };
            let read = if rows.iter().any(has_digits) {
                Self::numbers
            } else {
                Self::categories
            };
            all.push(read(rows, name)?);
        }
        for name in categories {
            all.push(Self::categories(rows, name)?);
        }
        Ok(all)
    }

    /// Reads the same column from other `rows`.
    pub fn read_again(&self, rows: &[Row<'_>]) -> Result<Self> {
        match self.values {
            Values::Numbers(_) => Self::numbers(rows, &self.name),
            Values::Categories(_) => Self::categories(rows, &self.name),
        }
    }

    fn numbers(rows: &[Row<'_>], name: &str) -> Result<Self> {
        if let Some(code) = MissingCode::find(rows, name)
            && let Some(row) = rows.iter().find(|&&row| code.is_in(row))
        {
            bail!(row.unexpected(
                name,
                "known, and that looks like a code for a missing value"
            ));
        }
        let advise =
            |error| anyhow!("{error}. If the column names categories, pass it as --category");
        let number = |row: &Row<'_>| match row.number(name, MODERATE) {
            Err(error) if !row.is_missing(name) => Err(advise(error)),
            other => Ok(other?),
        };
        let numbers = rows.iter().map(number);
        Ok(Self {
            name: name.into(),
            values: Values::Numbers(numbers.collect::<Result<_, _>>()?),
        })
    }

    /// People type "Clay" and "clay" for one thing, so case is dropped.
    fn categories(rows: &[Row<'_>], name: &str) -> Result<Self> {
        let category = |row: &Row<'_>| match row.text(name) {
            "" => Err(row.unexpected(name, "a category")),
            text => Ok(text.to_lowercase()),
        };
        let categories = rows.iter().map(category).collect::<Result<_, _>>()?;
        Ok(Self {
            name: name.into(),
            values: Values::Categories(categories),
        })
    }

    /// Adds the entries at some `indices` of the same column of another table.
    pub fn extend_from(&mut self, other: &Self, indices: &[usize]) {
        match (&mut self.values, &other.values) {
            (Values::Numbers(own), Values::Numbers(theirs)) => {
                own.extend(indices.iter().map(|&at| theirs[at]))
            }
            (Values::Categories(own), Values::Categories(theirs)) => {
                own.extend(indices.iter().map(|&at| theirs[at].clone()));
            }
            _ => {}
        }
    }

    pub fn term(&self) -> Term {
        match &self.values {
            Values::Numbers(numbers) => Term::covariate(&self.name, numbers),
            Values::Categories(categories) => Term::categories(&self.name, categories),
        }
    }
}
