//! Gibbs steps for areas whose survey is far from their regression.
//!
//! Under heavy tails such an area has two peaks: either the survey is wrong, or the area is unusual. A
//! trajectory seldom crosses between them. So before each one, the area's value is drawn afresh, given
//! everything else, from among itself and some candidates near each peak. That is iterated sampling
//! importance resampling ([Andrieu, Doucet and Holenstein 2010](https://doi.org/10.1111/j.1467-9868.2009.00736.x)),
//! which leaves the posterior as it is.

use std::f64::consts::PI;
use std::sync::Arc;

use wherenext_model::{Gradients, Inputs, Operation, Shape};
use wherenext_numerics::elementary::exp;
use wherenext_numerics::slice;
use wherenext_numerics::stats::descending_order;

use super::{Effects, input, widening};
use crate::bayes::Tails;
use crate::bayes::pilot::{Pilot, SurveyPilot};
use crate::bayes::specification::Specification;
use crate::bayes::survey_model::{Errors, SurveyModel, log_densities};

/// An area jumps if a survey is this many standard deviations from its regression.
const LEAST_CONFLICT: f64 = 2.5;
/// At most this share of the areas jump, or this many if that is more, so that jumps cost less than a
/// few gradients.
const MOST_SHARE: f64 = 0.02;
const MOST_OF_FEW: usize = 32;
/// An area's present value and its candidates fill this many places.
const CHOICES: usize = 8;

/// A Cauchy distribution that candidates are drawn from.
#[derive(Clone, Copy)]
struct Peak {
    centre: f64,
    scale: f64,
}

impl Peak {
    /// Where an area's `survey` alone would put it, unless that is nowhere in particular.
    fn of_survey(survey: &SurveyModel, area: usize, errors: Errors) -> Option<Self> {
        let entry = survey.entries[area].filter(|entry| entry.censored == 0.0)?;
        let centre = survey.law.truth_at(entry.value);
        let scale = errors.scale_of(&entry) / survey.law.expected(centre).1;
        (centre.is_finite() && scale.is_finite()).then_some(Self { centre, scale })
    }

    fn quantile(self, share: f64) -> f64 {
        self.centre + self.scale * (PI * (share - 0.5)).tan()
    }

    /// Up to a factor of π.
    fn density(self, value: f64) -> f64 {
        self.scale / (self.scale * self.scale + (value - self.centre).powi(2))
    }
}

/// The areas that may have two peaks. There are none unless survey errors have heavy tails.
pub(in crate::bayes) fn conflicted_areas(
    specification: &Specification,
    pilot: &Pilot,
) -> Vec<usize> {
    if specification.model.survey_errors != Tails::StudentT || specification.links.is_some() {
        return Vec::new();
    }
    let conflict = |area: usize| {
        let in_survey = |(survey, guess): (&SurveyModel, &SurveyPilot)| {
            let peak = Peak::of_survey(survey, area, guess.errors)?;
            let gap = peak.centre - guess.shift - pilot.fitted[area];
            Some(gap.abs() / peak.scale.hypot(pilot.area_spread))
        };
        specification
            .surveys
            .iter()
            .zip(&pilot.surveys)
            .filter_map(in_survey)
            .fold(0.0, f64::max)
    };
    let conflicts: Vec<f64> = (0..specification.areas).map(conflict).collect();
    let mut areas = descending_order(&conflicts);
    areas.retain(|&area| conflicts[area] > LEAST_CONFLICT);
    areas.truncate(MOST_OF_FEW.max((MOST_SHARE * specification.areas as f64) as usize));
    areas
}

/// An operation that gives some areas' new free coordinates. Its inputs are those of [`Effects`], and
/// then [`Jump::uniforms`] random numbers between 0 and 1.
#[derive(Clone)]
pub(in crate::bayes) struct Jump {
    pub effects: Effects,
    pub specification: Arc<Specification>,
    pub areas: Vec<usize>,
}

impl Jump {
    pub fn uniforms(&self) -> usize {
        CHOICES * self.areas.len()
    }

    fn errors(inputs: Inputs<'_>, survey: usize) -> Errors {
        Errors {
            design_level: inputs.get(input::design(survey))[0],
            design_slope: inputs.get(input::design(survey) + 1)[0],
            degrees_of_freedom: inputs.get(input::ERROR_FREEDOM)[0],
        }
    }

    fn peaks(&self, inputs: Inputs<'_>, area: usize) -> Vec<Peak> {
        let mut peaks = vec![Peak {
            centre: inputs.get(input::REGRESSION)[area],
            scale: inputs.get(input::SPREAD)[0],
        }];
        for (number, survey) in self.specification.surveys.iter().enumerate() {
            let shift = inputs.get(input::change(number))[0];
            let peak = Peak::of_survey(survey, area, Self::errors(inputs, number));
            peaks.extend(peak.map(|peak| Peak {
                centre: peak.centre - shift,
                ..peak
            }));
        }
        peaks
    }

    /// The log density, up to a constant, of each of some `values` for an area. The free coordinates of
    /// its changes stay as they are, so the changes themselves follow the value.
    fn log_densities(
        &self,
        inputs: Inputs<'_>,
        area: usize,
        values: [f64; CHOICES],
    ) -> [f64; CHOICES] {
        let centre = inputs.get(input::REGRESSION)[area];
        let mut totals = values.map(|value| (value - centre) / inputs.get(input::SPREAD)[0]);
        log_densities(&mut totals, inputs.get(input::AREA_FREEDOM)[0]);

        let present = self.effects.surveys[0].truths[area];
        for (number, survey) in self.specification.surveys.iter().enumerate() {
            let mut truths = values;
            if number > 0 {
                let work = &self.effects.surveys[number];
                let [shift, spread] =
                    [0, 1].map(|offset| inputs.get(input::change(number) + offset)[0]);
                let slope = -spread
                    * work.widths[area].powi(2)
                    * self.effects.guide.surveys[number].0[area];
                for (truth, total) in truths.iter_mut().zip(&mut totals) {
                    let change = work.changes[area] + slope * (*truth - present);
                    *total -= 0.5 * change * change;
                    *truth += shift + spread * change;
                }
            }
            if let Some(entry) = &survey.entries[area] {
                survey.log_likelihoods(entry, Self::errors(inputs, number), &mut truths);
                slice::add_scaled(&mut totals, 1.0, &truths);
            }
        }
        totals
    }

    /// An area's new value, or `None` if it stays.
    fn draw(&self, inputs: Inputs<'_>, area: usize, uniforms: &[f64]) -> Option<f64> {
        let peaks = self.peaks(inputs, area);
        let mut values = [self.effects.surveys[0].truths[area]; CHOICES];
        for (value, uniform) in values.iter_mut().zip(uniforms).skip(1) {
            let scaled = uniform * peaks.len() as f64;
            *value = peaks[(scaled as usize).min(peaks.len() - 1)].quantile(scaled.fract());
        }

        let mut weights = self.log_densities(inputs, area, values);
        let highest = weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        for (weight, value) in weights.iter_mut().zip(values) {
            let proposal: f64 = peaks.iter().map(|peak| peak.density(value)).sum();
            *weight = (exp(*weight - highest) / proposal).max(0.0);
        }
        let mut left = uniforms[0] * weights.iter().sum::<f64>();
        let chosen = weights.iter().position(|weight| {
            left -= weight;
            left < 0.0
        });
        chosen
            .filter(|&choice| choice > 0)
            .map(|choice| values[choice])
    }
}

impl Operation for Jump {
    fn shape(&self, _: &[Shape]) -> Result<Shape, String> {
        Ok(Shape::Vector(self.areas.len()))
    }

    #[inline(always)]
    fn forward(&mut self, inputs: Inputs<'_>, output: &mut [f64]) {
        self.effects.place(inputs);
        let Effects {
            guide, means, sds, ..
        } = &self.effects;
        let uniforms = inputs.get(input::design(self.specification.surveys.len()));
        for ((free, &area), uniforms) in output
            .iter_mut()
            .zip(&self.areas)
            .zip(uniforms.chunks(CHOICES))
        {
            *free = inputs.get(input::FREE)[area];
            if let (Some(value), Some(curvatures)) =
                (self.draw(inputs, area, uniforms), &guide.curvatures)
            {
                // This undoes `Effects::place`.
                let width = sds[area] * widening(inputs)(guide.surveyed[area]);
                *free =
                    (curvatures[area] * (value - means[area]) / width).asinh() / curvatures[area];
            }
        }
    }

    /// Nothing is differentiated through a jump.
    fn backward(&mut self, _: Inputs<'_>, _: &[f64], _: &[f64], _: &mut Gradients<'_>) {}
}
