//! The regression's covariates, and their columns.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wherenext_traits::term::{Covariates, TermPrior};
use wherenext_traits::{Term, check};

use crate::Error;
use crate::basis::{Columns, check_memory, intercept};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Covariate {
    #[serde(rename = "covariate")]
    Numbers(Vec<f64>),
    /// The labels in order, and each area's position among them. It becomes columns only once they are
    /// known to fit in memory.
    Factor {
        levels: Vec<String>,
        of_area: Vec<usize>,
    },
}

impl Covariate {
    pub fn of(term: &Term) -> Result<Self, Error> {
        match (term.prior(), term.covariates()) {
            (TermPrior::Flat, Some(Covariates::Columns(columns))) if columns.len() == 1 => {
                Ok(Self::Numbers(columns[0].clone()))
            }
            (TermPrior::Vague, Some(Covariates::Categories(labels))) => Ok(Self::factor(labels)),
            _ => Err(term
                .refuse("this model takes `Term::covariate` and `Term::categories` alone")
                .into()),
        }
    }

    pub fn factor(labels: &[impl Ord + ToString]) -> Self {
        let levels = Vec::from_iter(labels.iter().collect::<BTreeSet<_>>());
        let position = |label| levels.partition_point(|&level| level < label);
        Self::Factor {
            of_area: labels.iter().map(position).collect(),
            levels: levels.iter().map(|&level| level.to_string()).collect(),
        }
    }

    fn width(&self) -> usize {
        match self {
            Self::Numbers(_) => 1,
            Self::Factor { levels, .. } => levels.len(),
        }
    }
}

pub(crate) fn columns(
    terms: &[(String, Covariate)],
    has_intercept: bool,
    areas: usize,
) -> Result<Columns, Error> {
    check_memory(
        areas,
        1 + terms.iter().map(|(_, term)| term.width()).sum::<usize>(),
    )?;
    let mut columns = Vec::from_iter(has_intercept.then(|| intercept(areas)));
    let mut has_constant = has_intercept;
    for (name, term) in terms {
        match term {
            Covariate::Numbers(values) => columns.push((name.clone(), values.clone())),
            Covariate::Factor { levels, of_area } => {
                check::length("a factor's labels", of_area.len(), areas)?;
                check::indices("a factor's labels", of_area, levels.len())?;
                for (level, label) in levels.iter().enumerate().skip(usize::from(has_constant)) {
                    let indicator = of_area.iter().map(|&own| f64::from(own == level));
                    columns.push((format!("{name}[{label}]"), indicator.collect()));
                }
                has_constant = true;
            }
        }
    }
    if columns.is_empty() {
        return Err(Error::Model(
            "a model without an intercept needs a covariate".into(),
        ));
    }
    Ok(columns)
}
