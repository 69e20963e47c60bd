//! The terms of a linear trend, as a user describes them.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::{InvalidInput, Variable, check};

/// Part of a linear trend: covariates, with a normal or a flat prior on their coefficients.
///
/// Gaussian processes and small-area models all take one through their `trend` method, which checks it.
#[doc(alias("drift", "fixed effect", "universal kriging", "regression kriging"))]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Term {
    name: String,
    /// The coefficients' labels, unless there is just one coefficient.
    labels: Option<Vec<String>>,
    /// `None` for an intercept.
    covariates: Option<Covariates>,
    prior: TermPrior,
}

/// What a term's covariates are at some places.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Covariates {
    /// A column for each coefficient.
    Columns(Vec<Vec<f64>>),
    /// Each place's category.
    Categories(Vec<String>),
    /// The term does not count at these places.
    LeftOut,
}

impl Covariates {
    /// Copies of some `columns`.
    pub fn columns(columns: &[impl AsRef<[f64]>]) -> Self {
        Self::Columns(
            columns
                .iter()
                .map(|column| column.as_ref().to_vec())
                .collect(),
        )
    }

    /// Some `categories`, as text.
    pub fn categories(categories: &[impl ToString]) -> Self {
        Self::Categories(to_labels(categories))
    }
}

fn to_labels(labels: &[impl ToString]) -> Vec<String> {
    labels.iter().map(ToString::to_string).collect()
}

/// Why a [`Term`] cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the term `{name}`: {problem}")]
pub struct BadTerm {
    /// Its name.
    pub name: String,
    /// What is wrong.
    pub problem: String,
}

/// The prior of a term's coefficients.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TermPrior {
    /// Nothing is assumed.
    Flat,
    /// Independent and normal.
    Normal {
        /// For each coefficient.
        means: Vec<f64>,
        /// Likewise.
        sds: Vec<f64>,
    },
    /// Normal, less their mean.
    ZeroSum {
        /// Before the mean is taken off.
        sd: f64,
    },
    /// Summing to zero, with a standard deviation far above the values' own.
    Vague,
}

impl Term {
    /// A constant, with this prior mean and standard deviation.
    pub fn intercept(name: &str, mean: f64, sd: f64) -> Self {
        Self {
            name: name.into(),
            labels: None,
            covariates: None,
            prior: TermPrior::Normal {
                means: vec![mean],
                sds: vec![sd],
            },
        }
    }

    /// A constant called `level`, about which nothing is assumed, as in ordinary kriging.
    pub fn level() -> Self {
        Self {
            prior: TermPrior::Flat,
            ..Self::intercept("level", 0.0, 1.0)
        }
    }

    /// One covariate, about whose coefficient nothing is assumed, as in universal kriging.
    pub fn covariate(name: &str, values: &[f64]) -> Self {
        Self {
            prior: TermPrior::Flat,
            ..Self::slope(name, values, 0.0, 1.0)
        }
    }

    /// An offset for each category, such as a rock type or a land use. `categories` has one for each
    /// reading.
    ///
    /// The offsets sum to zero. Their prior is ten times as wide as the values' spread, so the data
    /// decide them, but categories that are nested or have one reading do no harm.
    #[doc(alias("factor", "categorical", "dummy"))]
    pub fn categories(name: &str, categories: &[impl ToString]) -> Self {
        let categories = to_labels(categories);
        let labels: BTreeSet<&String> = categories.iter().collect();
        Self {
            name: name.into(),
            labels: Some(labels.into_iter().cloned().collect()),
            covariates: Some(Covariates::Categories(categories)),
            prior: TermPrior::Vague,
        }
    }

    /// One covariate, whose coefficient has this prior mean and standard deviation.
    pub fn slope(name: &str, covariate: &[f64], mean: f64, sd: f64) -> Self {
        Self {
            covariates: Some(Covariates::Columns(vec![covariate.to_vec()])),
            ..Self::intercept(name, mean, sd)
        }
    }

    /// A covariate for each label, with independent priors.
    pub fn slopes(
        name: &str,
        labels: &[impl ToString],
        covariates: &[impl AsRef<[f64]>],
        means: &[f64],
        sds: &[f64],
    ) -> Self {
        Self {
            name: name.into(),
            labels: Some(to_labels(labels)),
            covariates: Some(Covariates::columns(covariates)),
            prior: TermPrior::Normal {
                means: means.to_vec(),
                sds: sds.to_vec(),
            },
        }
    }

    /// A covariate for each label, with coefficients that sum to zero: normal with this `sd`, less
    /// their mean. Use it for shares or indicators that add up to one.
    pub fn zero_sum(
        name: &str,
        labels: &[impl ToString],
        covariates: &[impl AsRef<[f64]>],
        sd: f64,
    ) -> Self {
        Self {
            prior: TermPrior::ZeroSum { sd },
            ..Self::slopes(name, labels, covariates, &[], &[])
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its coefficients' labels, unless there is just one coefficient.
    pub fn labels(&self) -> Option<&[String]> {
        self.labels.as_deref()
    }

    /// The covariates that it was made with. An intercept has none.
    pub fn covariates(&self) -> Option<&Covariates> {
        self.covariates.as_ref()
    }

    /// Its coefficients' prior.
    pub fn prior(&self) -> &TermPrior {
        &self.prior
    }

    /// An error that names this term.
    pub fn refuse(&self, problem: impl ToString) -> BadTerm {
        BadTerm {
            name: self.name.clone(),
            problem: problem.to_string(),
        }
    }

    /// The number of coefficients.
    pub fn width(&self) -> usize {
        self.labels.as_ref().map_or(1, Vec::len)
    }

    /// Its coefficients, as a variable of some draws.
    pub fn variable(&self) -> Variable {
        match &self.labels {
            Some(labels) => Variable::labelled(&self.name, labels),
            None => Variable::scalar(&self.name),
        }
    }

    /// Fails if the prior has a wrong length, or a number out of range.
    pub fn check_prior(&self) -> Result<(), BadTerm> {
        let verdict = || -> Result<(), InvalidInput> {
            let width = check::count("the number of labels", self.width(), 1..=usize::MAX)?;
            match &self.prior {
                TermPrior::Normal { means, sds } => {
                    check::length("the prior means", means.len(), width)?;
                    check::length("the prior sds", sds.len(), width)?;
                    check::MODERATE.all("the prior means", means)?;
                    check::SCALE.all("the prior sds", sds)
                }
                TermPrior::ZeroSum { sd } => check::SCALE.all("the prior sds", &[*sd]),
                TermPrior::Flat | TermPrior::Vague => Ok(()),
            }
        };
        verdict().map_err(|problem| self.refuse(problem))
    }

    /// A column for each coefficient, from its own covariates, of which there must be `count`.
    pub fn own_columns(&self, count: usize) -> Result<Vec<Vec<f64>>, BadTerm> {
        self.columns(self.covariates.as_ref(), count)
    }

    /// A column for each coefficient, from what is `given` about `count` places.
    pub fn columns(
        &self,
        given: Option<&Covariates>,
        count: usize,
    ) -> Result<Vec<Vec<f64>>, BadTerm> {
        let named = |problem: InvalidInput| self.refuse(problem);
        let width = self.width();
        let request = format_args!("a term of {width} covariates at {count} places");
        check::memory(request, &[32, width, count], "use fewer").map_err(named)?;

        match given {
            None if self.covariates.is_none() => Ok(vec![vec![1.0; count]; width]),
            None => Err(self.refuse(
                "give its covariates at the places, or leave it out with `Places::without`",
            )),
            Some(Covariates::LeftOut) => Ok(vec![vec![0.0; count]; width]),
            Some(Covariates::Columns(columns)) => {
                check::length("the list of covariates", columns.len(), width).map_err(named)?;
                for column in columns {
                    check::length("a covariate", column.len(), count).map_err(named)?;
                    check::MODERATE.all("a covariate", column).map_err(named)?;
                }
                Ok(columns.clone())
            }
            Some(Covariates::Categories(categories)) => {
                check::length("the categories", categories.len(), count).map_err(named)?;
                self.indicators(categories)
            }
        }
    }

    fn indicators(&self, categories: &[String]) -> Result<Vec<Vec<f64>>, BadTerm> {
        let labels = self.labels.iter().flatten();
        let column_of: HashMap<&String, usize> = labels.zip(0..).collect();

        let mut columns = vec![vec![0.0; categories.len()]; self.width()];
        for (place, category) in categories.iter().enumerate() {
            let Some(&column) = column_of.get(category) else {
                let problem = format!("place {place} is in `{category}`, which no reading is in");
                return Err(self.refuse(problem));
            };
            columns[column][place] = 1.0;
        }
        Ok(columns)
    }
}
