//! A quick Gaussian approximation to the posterior, by expectation propagation (Minka 2001).
//!
//! It only chooses the coordinates that the sampler moves in. A poor one slows the sampler, and does
//! not change the posterior.

mod regress;

use faer::Mat;
use rayon::prelude::*;
use wherenext_numerics::linalg::{column, column_mut, multiply, product};
use wherenext_numerics::stats::mean;

use super::Tails;
use super::law::Law;
use super::specification::Specification;
use super::survey_model::{Errors, SurveyModel};
use super::tilted::{Evidence, Prior};
use crate::Error;

const ROUNDS: usize = 6;
/// A guess at a Student-t's degrees of freedom.
pub(super) const DEGREES_OF_FREEDOM: f64 = 5.0;

/// A survey as Gaussian evidence on each area's value at its time: a precision, and the reading times
/// that precision.
pub(super) struct SurveyPilot {
    pub precisions: Vec<f64>,
    pub weighted_values: Vec<f64>,
    pub errors: Errors,
    pub shift: f64,
    pub change_spread: f64,
}

pub(super) struct Pilot {
    pub surveys: Vec<SurveyPilot>,
    pub area_spread: f64,
    /// Each grouping's spread, and the precision with which the data measure one of its effects.
    pub groups: Vec<(f64, f64)>,
    /// The intercept, the covariates' coefficients and then each grouping's effects.
    pub coefficients: Vec<f64>,
    /// The regression that they give in each area.
    pub fitted: Vec<f64>,
    /// A root of their covariance, with a column for each free coordinate.
    pub root: Mat<f64>,
}

impl SurveyPilot {
    fn new(survey: &SurveyModel, specification: &Specification) -> Self {
        let (sizes, logs): (Vec<f64>, Vec<f64>) = survey
            .entries
            .iter()
            .flatten()
            .filter_map(|entry| Some((entry.size, entry.design_effect?.ln())))
            .unzip();
        let centre = mean(&sizes);
        let level = mean(&logs);
        let across = |other: &dyn Fn(usize) -> f64| {
            (0..sizes.len())
                .map(|i| (sizes[i] - centre) * other(i))
                .sum::<f64>()
        };
        let design_slope = across(&|i| logs[i] - level) / (across(&|i| sizes[i] - centre) + 1.0);
        let effects: Vec<f64> = logs
            .iter()
            .zip(&sizes)
            .map(|(log, size)| (log - design_slope * size).exp())
            .collect();
        let design_level = if !survey.law.has_variance_function() {
            0.0
        } else if effects.is_empty() {
            specification.priors.design_level[0]
        } else {
            mean(&effects).ln()
        };
        let degrees_of_freedom = if specification.model.survey_errors == Tails::StudentT {
            DEGREES_OF_FREEDOM - 1.0
        } else {
            f64::INFINITY
        };
        let zeros = vec![0.0; specification.areas];
        let change_spread = if survey.suffix.is_empty() {
            0.0
        } else {
            0.5 * specification.priors.change_spread
        };
        Self {
            precisions: zeros.clone(),
            weighted_values: zeros,
            errors: Errors {
                design_level,
                design_slope,
                degrees_of_freedom,
            },
            shift: 0.0,
            change_spread,
        }
    }

    /// The precision and weighted value on the area's own value, once real change is integrated out.
    fn on_area(&self, area: usize) -> (f64, f64) {
        let share = 1.0 / (1.0 + self.change_spread.powi(2) * self.precisions[area]);
        (
            share * self.precisions[area],
            share * (self.weighted_values[area] - self.shift * self.precisions[area]),
        )
    }
}

/// Spreads are updated by MacKay's rule, held off 0 by one imagined effect of the prior's size.
pub(super) fn updated_spread(squares: f64, determined: f64, prior: f64) -> f64 {
    ((squares + 0.25 * prior * prior) / (determined.max(0.0) + 1.0)).sqrt()
}

impl Pilot {
    pub fn new(specification: &Specification) -> Result<Self, Error> {
        let priors = &specification.priors;
        let model = &specification.model;
        let mut pilot = Self {
            surveys: specification
                .surveys
                .iter()
                .map(|survey| SurveyPilot::new(survey, specification))
                .collect(),
            area_spread: 2.0 * priors.area_spread,
            groups: specification
                .regression
                .groupings
                .iter()
                .map(|grouping| (grouping.scale(), 0.0))
                .collect(),
            coefficients: Vec::new(),
            fitted: Vec::new(),
            root: Mat::new(),
        };
        let design = specification.regression.design(specification.areas);
        let mut prior_means: Vec<f64> = specification
            .regression
            .priors()
            .iter()
            .map(|own| own[0])
            .collect();
        prior_means.resize(design.ncols(), 0.0);
        let prior_fit = product(design.as_ref(), column(&prior_means))
            .col_as_slice(0)
            .to_vec();
        let mut regression = prior_fit.clone();
        for round in 0..ROUNDS {
            for survey in 0..specification.surveys.len() {
                // Normal errors with published variances are Gaussian evidence already.
                if round == 0
                    || specification.surveys[survey].law != Law::Linear
                    || model.survey_errors == Tails::StudentT
                {
                    pilot.match_moments(specification, survey, &regression);
                }
            }
            pilot.regress(specification, &design, &prior_fit)?;
            multiply(
                column_mut(&mut regression),
                design.as_ref(),
                column(&pilot.coefficients),
            );
            (0..4).for_each(|_| pilot.update_spreads(specification, &regression));
        }
        pilot.fitted = regression;
        Ok(pilot)
    }

    /// The precision and weighted value on an area from every survey but `skipped`.
    pub fn evidence(&self, area: usize, skipped: Option<usize>) -> (f64, f64) {
        let surveys = self
            .surveys
            .iter()
            .enumerate()
            .filter(|&(number, _)| Some(number) != skipped);
        surveys
            .map(|(_, survey)| survey.on_area(area))
            .fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1))
    }

    /// An area's mean and variance, given its regression and every survey but `skipped`.
    fn belief(&self, area: usize, regression: f64, skipped: Option<usize>) -> (f64, f64) {
        let (precision, weighted_value) = self.evidence(area, skipped);
        let own = self.area_spread.powi(-2);
        (
            (weighted_value + own * regression) / (precision + own),
            1.0 / (precision + own),
        )
    }

    fn match_moments(&mut self, specification: &Specification, number: usize, regression: &[f64]) {
        let survey = &specification.surveys[number];
        let own = &self.surveys[number];
        let site = |area: usize| {
            let Some(entry) = &survey.entries[area] else {
                return (0.0, 0.0);
            };
            if survey.law == Law::Linear && own.errors.degrees_of_freedom.is_infinite() {
                return (
                    entry.inverse_scale.powi(2),
                    entry.inverse_scale.powi(2) * entry.value,
                );
            }
            let (centre, variance) = self.belief(area, regression[area], Some(number));
            let rest = Prior {
                centre: centre + own.shift,
                scale: (variance + own.change_spread.powi(2)).sqrt(),
                degrees_of_freedom: f64::INFINITY,
            };
            let (mean, variance) = rest.moments(&[Evidence {
                survey,
                entry,
                errors: own.errors,
                shift: 0.0,
                blur: 0.0,
            }]);
            let precision = (1.0 / variance - rest.scale.powi(-2)).max(0.0);
            Some((
                precision,
                precision * mean + (mean - rest.centre) * rest.scale.powi(-2),
            ))
            .filter(|site| site.1.is_finite())
            .unwrap_or((0.0, 0.0))
        };
        (
            self.surveys[number].precisions,
            self.surveys[number].weighted_values,
        ) = (0..specification.areas).into_par_iter().map(site).unzip();
    }

    fn update_spreads(&mut self, specification: &Specification, regression: &[f64]) {
        let mut squares = 0.0;
        let mut determined = 0.0;
        for (area, &centre) in regression.iter().enumerate() {
            let (mean, variance) = self.belief(area, centre, None);
            squares += (mean - centre).powi(2);
            determined += 1.0 - variance / self.area_spread.powi(2);
        }
        self.area_spread = updated_spread(squares, determined, specification.priors.area_spread);
        for number in 1..self.surveys.len() {
            let survey = &self.surveys[number];
            let [mut total, mut squares, mut information] = [0.0; 3];
            for (area, &centre) in regression.iter().enumerate() {
                let (mean, variance) = self.belief(area, centre, Some(number));
                let (precision, weighted_value) = survey.on_area(area);
                let surprise = (weighted_value - precision * mean) / (1.0 + precision * variance);
                total += surprise;
                squares += surprise * surprise;
                information += precision / (1.0 + precision * variance);
            }
            let variance = survey.change_spread.powi(2);
            let survey = &mut self.surveys[number];
            survey.shift += total / (information + specification.priors.shift.powi(-2));
            survey.change_spread = updated_spread(
                squares * variance * variance,
                information * variance,
                specification.priors.change_spread,
            );
        }
    }
}
