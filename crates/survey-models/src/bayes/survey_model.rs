//! One survey, as the model takes it.

use wherenext_numerics::stats::{mean, population_standard_deviation};
use wherenext_numerics::{normal, slice, student};

use super::law::Law;
use super::{SmallAreaModel, Tails};
use crate::survey::{Observation, Reading, Sampling};
use crate::{Error, Scale, Survey, Variances};

/// With this part of a case added to a count, its root or arcsine has all but the mean that it should
/// (Brown, Cai and Zhou 2010).
const MEAN_MATCHING: f64 = 0.25;

/// Log sizes are standardised by at least this, in case all are alike.
const LEAST_SIZE_SPREAD: f64 = 0.1;

/// What one area's survey says, on the scale of its [`Law`].
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Entry {
    pub value: f64,
    /// −1 if the value is censored at the lower end, 1 at the upper, and otherwise 0.
    pub censored: f64,
    /// 1 over the error's scale, before any design effect. For counts it only guides the quadrature.
    pub inverse_scale: f64,
    /// Standardised log size, for the variance function.
    pub size: f64,
    pub design_effect: Option<f64>,
    /// For counts, the effective size or the exposure.
    pub sample: f64,
}

#[derive(Debug)]
pub(super) struct SurveyModel {
    /// What its variables' names end in. It is empty for the first survey.
    pub suffix: String,
    pub law: Law,
    pub entries: Vec<Option<Entry>>,
    pub sampling: Sampling,
}

/// The error distribution of a survey. Infinite degrees of freedom mean normal.
#[derive(Debug, Clone, Copy)]
pub(super) struct Errors {
    pub design_level: f64,
    pub design_slope: f64,
    pub degrees_of_freedom: f64,
}

impl Errors {
    pub fn scale_of(self, entry: &Entry) -> f64 {
        (0.5 * (self.design_level + self.design_slope * entry.size)).exp() / entry.inverse_scale
    }
}

/// Replaces standardised values with their normal or Student-t log density.
pub(super) fn log_densities(values: &mut [f64], degrees_of_freedom: f64) {
    if degrees_of_freedom.is_finite() {
        student::log_density_in_place(values, degrees_of_freedom)
    } else {
        slice::map(values, |z| -0.5 * z * z - normal::LN_SQRT_TAU)
    }
}

/// The normal or Student-t log distribution function.
pub(super) fn log_cdf(x: f64, degrees_of_freedom: f64) -> student::LogCdf {
    if degrees_of_freedom.is_finite() {
        student::log_cdf(x, degrees_of_freedom)
    } else {
        student::LogCdf {
            value: normal::log_cdf(x),
            x_derivative: normal::log_cdf_derivative(x),
            degrees_of_freedom_derivative: 0.0,
        }
    }
}

/// An observation's law and entry. No normal error's scale is below `finest`.
fn entry_of(observation: Observation, errors: Tails, finest: f64) -> (Law, Entry) {
    let entry = |value: f64, scale: f64, sample: f64| Entry {
        value,
        inverse_scale: 1.0 / scale,
        sample,
        ..Entry::default()
    };
    match (observation, errors) {
        (Observation::Normal { value, variance }, _) => {
            (Law::Linear, entry(value, variance.sqrt().max(finest), 0.0))
        }
        (Observation::Binomial { share, size }, Tails::Normal) => {
            let inside = (share * size + 0.5) / (size + 1.0);
            let scale = (inside * (1.0 - inside) / size).sqrt().max(1e-50);
            (Law::Binomial, entry(share, scale, size))
        }
        (Observation::Poisson { count, exposure }, Tails::Normal) => {
            let scale = (count + 0.5).sqrt() / exposure;
            (Law::Poisson, entry(count / exposure, scale, exposure))
        }
        (Observation::Binomial { share, size }, Tails::StudentT) => {
            let inside = (share * size + MEAN_MATCHING) / (size + 2.0 * MEAN_MATCHING);
            let angle = Scale::Arcsine.forward(inside);
            (Law::Arcsine, entry(angle, 0.5 / size.sqrt(), 0.0))
        }
        (Observation::Poisson { count, exposure }, Tails::StudentT) => {
            let root = ((count + MEAN_MATCHING) / exposure).sqrt();
            (Law::Root, entry(root, 0.5 / exposure.sqrt(), 0.0))
        }
    }
}

/// Entries for a variance function, with sizes standardised as those of the `first` survey.
fn smoothed_entries(survey: &Survey, first: &Survey) -> Result<Vec<Option<Entry>>, Error> {
    let sizes = first.readings().iter().flatten().filter_map(|own| own.size);
    let log_sizes: Vec<f64> = sizes.map(f64::ln).collect();
    let centre = mean(&log_sizes);
    let spread = population_standard_deviation(&log_sizes).max(LEAST_SIZE_SPREAD);

    let entry = |area: usize, reading: Reading| {
        let Some(size) = reading.size else {
            let problem = "smoothed variances need the surveys' sizes".into();
            return Err(Error::Area { area, problem });
        };
        Ok(Entry {
            value: Scale::Arcsine.forward(reading.estimate),
            censored: f64::from(reading.estimate == 1.0) - f64::from(reading.estimate == 0.0),
            inverse_scale: 2.0 * size.sqrt(),
            size: (size.ln() - centre) / spread,
            design_effect: reading.design_effect().filter(|&effect| effect > 0.0),
            sample: 0.0,
        })
    };
    let each = survey.readings().iter().enumerate();
    each.map(|(area, own)| own.map(|reading| entry(area, reading)).transpose())
        .collect()
}

impl SurveyModel {
    /// No normal error's scale is below `finest`.
    pub fn new(
        suffix: String,
        survey: &Survey,
        sampling: Sampling,
        model: &SmallAreaModel,
        finest: f64,
    ) -> Result<Self, Error> {
        if model.variances == Variances::Smoothed {
            let entries = smoothed_entries(survey, &model.survey)?;
            return Ok(Self {
                suffix,
                law: Law::SmoothedArcsine,
                entries,
                sampling,
            });
        }

        // Plain counts have no published variance to take as known.
        let keeps_counts = model.variances == Variances::Published
            && model.scale == Scale::Logit
            && model.survey_errors == Tails::Normal
            && survey.readings().iter().flatten().all(|own| own.counted);
        let mut law = Law::Linear;
        let mut entries = vec![None; survey.areas()];
        for (area, observation) in sampling.observations.iter().enumerate() {
            let observation = match survey.readings()[area] {
                Some(Reading {
                    estimate: share,
                    size: Some(size),
                    ..
                }) if keeps_counts => Some(Observation::Binomial { share, size }),
                _ => *observation,
            };
            if let Some(observation) = observation {
                let (shared, entry) = entry_of(observation, model.survey_errors, finest);
                law = shared;
                entries[area] = Some(entry);
            }
        }
        Ok(Self {
            suffix,
            law,
            entries,
            sampling,
        })
    }

    pub fn name(&self, stem: &str) -> String {
        format!("{stem}{}", self.suffix)
    }

    /// Replaces true values with the log likelihood of `entry`.
    pub fn log_likelihoods(&self, entry: &Entry, errors: Errors, truths: &mut [f64]) {
        let Entry { value, sample, .. } = *entry;
        let law = self.law;
        if law.is_of_counts() {
            let constant = law.log_constant(value, sample);
            return slice::map(
                truths,
                #[inline(always)]
                move |truth| constant + law.log_kernel(value, sample, truth),
            );
        }

        match law {
            Law::Linear => {}
            Law::Root => slice::map(truths, |truth| Law::Root.expected(truth).0),
            _ => slice::map(
                truths,
                #[inline(always)]
                |truth| Law::Arcsine.expected(truth).0,
            ),
        }
        let scale = errors.scale_of(entry);
        slice::map(
            truths,
            #[inline(always)]
            move |expected| (expected - value) * (1.0 / scale),
        );
        if entry.censored == 0.0 {
            log_densities(truths, errors.degrees_of_freedom);
            slice::map(
                truths,
                #[inline(always)]
                |log_density| log_density - scale.ln(),
            );
        } else {
            for gap in truths {
                *gap = log_cdf(entry.censored * *gap, errors.degrees_of_freedom).value;
            }
        }
    }
}
