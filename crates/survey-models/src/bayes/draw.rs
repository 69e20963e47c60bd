//! One posterior draw, read out of a table. Whatever has an entry for each area stays in the table.

use std::collections::HashMap;
use std::ops::{Deref, Range};
use std::sync::Arc;

use wherenext_traits::check::{self, Requirement};
use wherenext_traits::{Draws, Variable};

use super::change::Links;
use super::specification::Specification;
use super::survey_model::Errors;
use super::tilted::Prior;
use super::{Tails, name};
use crate::Error;

const LOGARITHM: Requirement = Requirement::new("between -50 and 50", |x| x.abs() <= 50.0);
const SHARE: Requirement = Requirement::new("from 0 to 1", |x| (0.0..=1.0).contains(&x));

/// Part of a row of a shared table.
#[derive(Clone)]
pub(super) struct Cells {
    table: Arc<Draws>,
    row: usize,
    columns: Range<usize>,
}

impl Deref for Cells {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        self.table
            .row(self.row)
            .map_or(&[], |row| &row[self.columns.clone()])
    }
}

/// One survey's parameters in one draw.
#[derive(Clone)]
pub(super) struct SurveyDraw {
    pub errors: Errors,
    pub shift: f64,
    pub change_spread: f64,
    /// The surveys whose effects its own are made from, and their weights.
    pub parents: Vec<(usize, f64)>,
    /// Each area's standardised real change; empty for the first survey.
    pub changes: Cells,
}

impl SurveyDraw {
    /// What its parents' `effects` give for its own.
    pub fn carried(&self, effects: &[f64]) -> f64 {
        self.parents
            .iter()
            .map(|&(parent, weight)| weight * effects[parent])
            .sum()
    }
}

#[derive(Clone)]
pub(super) struct Draw {
    specification: Arc<Specification>,
    pub truths: Cells,
    coefficients: Vec<f64>,
    /// Empty if areas are independent.
    spatial: Cells,
    /// That of the independent part of the area effects, at the first survey.
    pub spread: f64,
    pub degrees_of_freedom: f64,
    pub surveys: Vec<SurveyDraw>,
}

impl Draw {
    pub fn regression(&self, area: usize) -> f64 {
        self.specification.regression.at(&self.coefficients, area)
    }

    /// An area's regression plus any spatial effect.
    pub fn centre(&self, area: usize) -> f64 {
        self.regression(area) + self.spatial.get(area).copied().unwrap_or(0.0)
    }

    pub fn prior(&self, area: usize) -> Prior {
        Prior {
            centre: self.centre(area),
            scale: self.spread,
            degrees_of_freedom: self.degrees_of_freedom,
        }
    }

    /// An area's effect at each survey, from that at the `first` and each other's standardised change.
    pub fn effects_from(&self, first: f64, mut change: impl FnMut(&SurveyDraw) -> f64) -> Vec<f64> {
        let mut effects = vec![first; self.surveys.len()];
        let links = self.specification.links.as_ref();
        for step in 1..self.surveys.len() {
            let survey = links.map_or(step, |links| links.order[step - 1]);
            let own = &self.surveys[survey];
            effects[survey] = own.carried(&effects) + own.change_spread * change(own);
        }
        effects
    }

    pub fn effects(&self, area: usize) -> Vec<f64> {
        self.effects_from(self.truths[area] - self.centre(area), |own| {
            own.changes[area]
        })
    }

    /// An area's true value at the time of a survey.
    pub fn truth_in(&self, survey: usize, area: usize) -> f64 {
        let own = &self.surveys[survey];
        if survey == 0 {
            self.truths[area]
        } else if self.specification.links.is_none() {
            self.truths[area] + own.shift + own.change_spread * own.changes[area]
        } else {
            self.centre(area) + own.shift + self.effects(area)[survey]
        }
    }
}

/// Reads the rows of a table that has just the model's variables, in order.
pub(super) struct Reader<'a> {
    specification: &'a Arc<Specification>,
    table: Arc<Draws>,
    columns: HashMap<&'a str, Range<usize>>,
    coefficients: Vec<Variable>,
}

impl<'a> Reader<'a> {
    pub fn new(
        specification: &'a Arc<Specification>,
        variables: &'a [Variable],
        draws: &Draws,
    ) -> Result<Self, Error> {
        let found = draws.locate(variables)?;
        let is_in_order = found.iter().copied().eq(0..found.len());
        let table = if is_in_order {
            draws.clone()
        } else {
            draws.project(variables)?
        };

        let mut columns = HashMap::new();
        let mut start = 0;
        for variable in variables {
            columns.insert(variable.name(), start..start + variable.width());
            start += variable.width();
        }
        Ok(Self {
            specification,
            table: Arc::new(table),
            columns,
            coefficients: specification.regression.all_variables(),
        })
    }

    /// A variable's cells if the model `has` it, and otherwise none.
    fn cells(&self, row: usize, has: bool, name: &str, rule: Requirement) -> Result<Cells, Error> {
        let columns = self.columns.get(name).filter(|_| has).cloned();
        let cells = Cells {
            table: self.table.clone(),
            row,
            columns: columns.unwrap_or(0..0),
        };
        rule.all("a draw", &cells).map_err(Error::column(name))?;
        Ok(cells)
    }

    /// The same for one number, which is otherwise 0.
    fn number(&self, row: usize, has: bool, name: &str, rule: Requirement) -> Result<f64, Error> {
        Ok(self
            .cells(row, has, name, rule)?
            .first()
            .copied()
            .unwrap_or(0.0))
    }

    fn degrees_of_freedom(&self, row: usize, name: &str, tails: Tails) -> Result<f64, Error> {
        match tails {
            Tails::StudentT => self.number(row, true, name, check::SCALE),
            Tails::Normal => Ok(f64::INFINITY),
        }
    }

    fn survey(&self, row: usize, number: usize) -> Result<SurveyDraw, Error> {
        let Specification {
            model,
            surveys,
            links,
            ..
        } = &**self.specification;
        let survey = &surveys[number];
        let is_smoothed = survey.law.has_variance_function();
        let errors = Errors {
            design_level: self.number(
                row,
                is_smoothed,
                &survey.name(name::DESIGN_LEVEL),
                LOGARITHM,
            )?,
            design_slope: self.number(
                row,
                is_smoothed,
                &survey.name(name::DESIGN_SLOPE),
                LOGARITHM,
            )?,
            degrees_of_freedom: self.degrees_of_freedom(
                row,
                name::ERROR_FREEDOM,
                model.survey_errors,
            )?,
        };

        let is_other = number > 0;
        let has_weights = is_other && links.is_some();
        let weights = self.cells(row, has_weights, &survey.name(name::CARRY), check::MODERATE)?;
        // A step forward in a random walk records no weight, and has one of 1.
        let parents = match links {
            Some(links) => links.parents[number].clone(),
            None => Vec::from_iter(is_other.then_some(0)),
        };
        let weights = weights.iter().copied().chain(std::iter::repeat(1.0));
        Ok(SurveyDraw {
            errors,
            shift: self.number(row, is_other, &survey.name(name::SHIFT), check::MODERATE)?,
            change_spread: self.number(
                row,
                is_other,
                &survey.name(name::CHANGE_SPREAD),
                check::SCALE,
            )?,
            parents: parents.into_iter().zip(weights).collect(),
            changes: self.cells(row, is_other, &survey.name(name::CHANGE), check::MODERATE)?,
        })
    }

    pub fn draw(&self, row: usize) -> Result<Draw, Error> {
        let Specification {
            model,
            surveys,
            map,
            ..
        } = &**self.specification;
        let mut coefficients = Vec::new();
        for variable in &self.coefficients {
            coefficients.extend_from_slice(&self.cells(
                row,
                true,
                variable.name(),
                check::MODERATE,
            )?);
        }
        let spread = self.number(row, true, name::AREA_SPREAD, check::SCALE)?;
        let spatial_share = self.number(row, map.is_some(), name::SPATIAL_SHARE, SHARE)?;
        let local_variance = spread * spread * (1.0 - spatial_share).max(f64::EPSILON);
        let walked = self.specification.links.as_ref().and_then(Links::walked);
        let step = self.number(row, walked.is_some(), name::CHANGE_SPREAD, check::SCALE)?;
        let surveys = (0..surveys.len()).map(|number| self.survey(row, number));
        Ok(Draw {
            specification: self.specification.clone(),
            surveys: surveys.collect::<Result<_, _>>()?,
            truths: self.cells(row, true, name::AREA, check::MODERATE)?,
            coefficients,
            spatial: self.cells(row, map.is_some(), name::SPATIAL, check::MODERATE)?,
            spread: (local_variance + step * step * walked.unwrap_or(0.0)).sqrt(),
            degrees_of_freedom: self.degrees_of_freedom(
                row,
                name::AREA_FREEDOM,
                model.area_effects,
            )?,
        })
    }
}
