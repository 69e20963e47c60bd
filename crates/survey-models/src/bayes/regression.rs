//! The regression: its terms as they are declared, and as columns with priors.

use faer::Mat;
use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::{mean, population_standard_deviation};
use wherenext_traits::term::{Covariates, TermPrior};
use wherenext_traits::{Term, Variable, check};

use super::{Priors, SmallAreaModel};
use crate::Error;
use crate::beliefs::Moments;

/// The prior of a term that has none is this many times as wide as the estimates' spread, for each
/// standard deviation of a covariate.
const COVARIATE_WIDTH: f64 = 5.0;
const CATEGORY_WIDTH: f64 = 10.0;

/// A covariate is constant if its standard deviation is below this share of its mean.
const ROUNDING: f64 = 1e-11;

/// The standard deviation of a grouping's effects.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GroupSpread {
    /// Known.
    Fixed(f64),
    /// Learned, with a half-normal prior of this scale.
    Learned(f64),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Covariate {
    pub name: String,
    pub values: Vec<f64>,
    pub prior_sd: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Grouping {
    pub name: String,
    pub labels: Vec<String>,
    pub of_area: Vec<usize>,
    pub spread: GroupSpread,
}

impl Grouping {
    pub fn new(name: &str, labels: &[impl Ord + ToString], spread: GroupSpread) -> Self {
        let mut distinct: Vec<_> = labels.iter().collect();
        distinct.sort();
        distinct.dedup();
        let position = |label| distinct.partition_point(|&own| own < label);
        Self {
            name: name.into(),
            of_area: labels.iter().map(position).collect(),
            labels: distinct.iter().map(|&label| label.to_string()).collect(),
            spread,
        }
    }

    pub fn spread_name(&self) -> String {
        format!("{}_spread", self.name)
    }

    pub fn scale(&self) -> f64 {
        let (GroupSpread::Fixed(scale) | GroupSpread::Learned(scale)) = self.spread;
        scale
    }

    fn check(&self, areas: usize) -> Result<(), Error> {
        check::length("labels", self.of_area.len(), areas)
            .and(check::indices("labels", &self.of_area, self.labels.len()))
            .and(check::POSITIVE.all("spread", &[self.scale()]))
            .map_err(Error::column(&self.name))
    }
}

/// A covariate, and the normal prior of its coefficient.
#[derive(Debug)]
pub(super) struct Column {
    pub values: Vec<f64>,
    /// The intercept's prior is for areas where the covariate has this value.
    pub centre: f64,
    pub prior: [f64; 2],
}

impl Column {
    pub fn centred(&self) -> Vec<f64> {
        self.values.iter().map(|own| own - self.centre).collect()
    }
}

/// Its coefficients are in order: any intercept, the columns', and each grouping's effects.
#[derive(Debug)]
pub(super) struct Regression {
    /// The intercept's prior, if there is one.
    pub intercept: Option<[f64; 2]>,
    pub columns: Vec<Column>,
    /// The variables that the columns' coefficients make up.
    pub variables: Vec<Variable>,
    pub groupings: Vec<Grouping>,
}

impl Regression {
    /// `estimates` are the moments of the first survey's, which scale the priors of terms that have none.
    pub fn new(model: &SmallAreaModel, priors: &Priors, estimates: Moments) -> Result<Self, Error> {
        let areas = model.survey.areas();
        let widths = model.terms.iter().map(Term::width);
        let levels = model.groupings.iter().map(|own| own.labels.len());
        let count = 1 + model.covariates.len() + widths.chain(levels).sum::<usize>();
        check::count(
            "the number of coefficients",
            count,
            1..=SmallAreaModel::MOST_COEFFICIENTS,
        )?;
        crate::basis::check_memory(areas, count)?;

        let mut regression = Self {
            intercept: (!model.lacks_intercept).then_some(priors.intercept),
            columns: Vec::new(),
            variables: Vec::new(),
            groupings: model.groupings.clone(),
        };
        for Covariate {
            name,
            values,
            prior_sd,
        } in &model.covariates
        {
            Error::check_column(name, values, areas)?;
            check::POSITIVE
                .one("prior_sd", *prior_sd)
                .map_err(Error::column(name))?;
            regression.variables.push(Variable::scalar(name));
            regression.add_column(values.clone(), 0.0, [0.0, *prior_sd]);
        }
        let mut has_constant = !model.lacks_intercept;
        for term in &model.terms {
            regression.add_term(term, areas, estimates, &mut has_constant)?;
        }
        for grouping in &regression.groupings {
            grouping.check(areas)?;
        }
        if regression.priors().is_empty() {
            return Err(Error::Model(
                "a model without an intercept needs a covariate".into(),
            ));
        }
        Ok(regression)
    }

    /// Refuses the kinds of term that this model has no use for.
    pub fn check_term(term: &Term) -> Result<(), Error> {
        term.check_prior()?;
        let problem = match (term.prior(), term.covariates()) {
            (TermPrior::Flat | TermPrior::Normal { .. }, Some(Covariates::Columns(_)))
            | (TermPrior::Vague, Some(Covariates::Categories(_))) => return Ok(()),
            (_, None) => "this model has an intercept of its own, whose prior is in `Priors`",
            _ => "this model takes `Term::covariate`, `categories`, `slope` and `slopes` alone",
        };
        Err(term.refuse(problem).into())
    }

    fn add_column(&mut self, values: Vec<f64>, centre: f64, prior: [f64; 2]) {
        self.columns.push(Column {
            values,
            centre,
            prior,
        });
    }

    fn add_term(
        &mut self,
        term: &Term,
        areas: usize,
        estimates: Moments,
        has_constant: &mut bool,
    ) -> Result<(), Error> {
        Self::check_term(term)?;
        let columns = term.own_columns(areas)?;
        let spread = estimates.variance.sqrt();
        if let Some(Covariates::Categories(labels)) = term.covariates()
            && std::mem::replace(has_constant, true)
        {
            let spread = GroupSpread::Fixed(CATEGORY_WIDTH * spread);
            self.groupings
                .push(Grouping::new(term.name(), labels, spread));
            return Ok(());
        }

        self.variables.push(term.variable());
        for (at, values) in columns.into_iter().enumerate() {
            let (centre, prior) = match term.prior() {
                TermPrior::Normal { means, sds } => (0.0, [means[at], sds[at]]),
                TermPrior::Vague => (0.0, [estimates.mean, CATEGORY_WIDTH * spread]),
                _ => self
                    .weak_prior(&values, estimates)
                    .ok_or_else(|| Error::Collinear(term.name().into()))?,
            };
            self.add_column(values, centre, prior);
        }
        Ok(())
    }

    /// A covariate's centre, and a prior that its units have no say in. `None` if it tells nothing.
    fn weak_prior(&self, values: &[f64], estimates: Moments) -> Option<(f64, [f64; 2])> {
        let level = mean(values);
        let sd = population_standard_deviation(values);
        let [centre, size, reach] = match self.intercept {
            Some(_) => [level, sd, estimates.variance.sqrt()],
            // The covariates must then account for the estimates' level too.
            None => [0.0, sd.hypot(level), estimates.squared_error(0.0).sqrt()],
        };
        let prior_sd = COVARIATE_WIDTH * reach / size;
        (size > ROUNDING * level.abs() && prior_sd.is_finite()).then_some((centre, [0.0, prior_sd]))
    }

    /// The priors of the intercept and the columns.
    pub fn priors(&self) -> Vec<[f64; 2]> {
        let of_columns = self.columns.iter().map(|column| column.prior);
        self.intercept.into_iter().chain(of_columns).collect()
    }

    /// The variables that all the coefficients make up.
    pub fn all_variables(&self) -> Vec<Variable> {
        let intercept = self
            .intercept
            .map(|_| Variable::scalar(super::name::INTERCEPT));
        let groups = self
            .groupings
            .iter()
            .map(|own| Variable::labelled(&own.name, &own.labels));
        intercept
            .into_iter()
            .chain(self.variables.clone())
            .chain(groups)
            .collect()
    }

    /// A column for each coefficient, with the covariates centred.
    pub fn design(&self, areas: usize) -> Mat<f64> {
        let mut design = Mat::full(areas, usize::from(self.intercept.is_some()), 1.0);
        let mut add = |count: usize, entry: &dyn Fn(usize, usize) -> f64| {
            let start = design.ncols();
            design.resize_with(areas, start + count, |area, at| entry(area, at - start));
        };
        add(self.columns.len(), &|area, at| {
            self.columns[at].values[area] - self.columns[at].centre
        });
        for grouping in &self.groupings {
            add(grouping.labels.len(), &|area, at| {
                f64::from(grouping.of_area[area] == at)
            });
        }
        design
    }

    /// Its value in one area, given the `coefficients` as the draws have them.
    pub fn at(&self, coefficients: &[f64], area: usize) -> f64 {
        let mut start = usize::from(self.intercept.is_some());
        let mut total: f64 = coefficients[..start].iter().sum();
        for (column, coefficient) in self.columns.iter().zip(&coefficients[start..]) {
            total += coefficient * column.values[area];
        }
        start += self.columns.len();
        for grouping in &self.groupings {
            total += coefficients[start + grouping.of_area[area]];
            start += grouping.labels.len();
        }
        total
    }
}
