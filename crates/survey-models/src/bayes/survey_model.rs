//! One survey, on the scale where its errors are symmetric.

use std::f64::consts::FRAC_PI_2;

use wherenext_numerics::elementary::{atan, exp};
use wherenext_numerics::stats::{mean, population_standard_deviation};
use wherenext_numerics::{normal, slice, student};
use wherenext_traits::check;

use super::{SmallAreaModel, Tails, binomial};
use crate::{Error, Scale, Survey, Variances};

/// What one area's survey says.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Entry {
    pub value: f64,
    /// −1 if the value is censored at the lower end, 1 at the upper, and otherwise 0.
    pub censored: f64,
    /// 1 over the error's scale, before any design effect.
    pub sharpness: f64,
    /// Standardised log size, for the variance function.
    pub size: f64,
    pub design_effect: Option<f64>,
    /// The size of a binomial sample, or else 0.
    pub sample: f64,
}

#[derive(Debug)]
pub(super) struct Wave {
    pub suffix: String,
    /// Whether values are arcsines of logits, with a variance function.
    pub smoothed: bool,
    /// Whether they are shares of binomial samples. Their sharpness then only guides the quadrature.
    pub binomial: bool,
    pub entries: Vec<Option<Entry>>,
    scale: Scale,
}

/// The error distribution of a survey. Infinite degrees of freedom mean normal.
#[derive(Debug, Clone, Copy)]
pub(super) struct Errors {
    pub design_level: f64,
    pub design_slope: f64,
    pub freedom: f64,
}

impl Errors {
    pub fn scale_of(self, entry: &Entry) -> f64 {
        (0.5 * (self.design_level + self.design_slope * entry.size)).exp() / entry.sharpness
    }
}

/// The arcsine of the root of the logistic of `logit`, and its slope.
#[inline(always)]
pub(super) fn arcsine_of_logit(logit: f64) -> (f64, f64) {
    let root_odds = exp(-0.5 * logit.abs());
    let angle = atan(root_odds);
    (
        if logit > 0.0 {
            FRAC_PI_2 - angle
        } else {
            angle
        },
        0.5 * root_odds / root_odds.mul_add(root_odds, 1.0),
    )
}

/// Replaces standardised values with their normal or Student-t log density.
pub(super) fn log_densities(values: &mut [f64], freedom: f64) {
    if freedom.is_finite() {
        student::log_density_in_place(values, freedom)
    } else {
        slice::map(values, |z| -0.5 * z * z - normal::LN_SQRT_TAU)
    }
}

/// The normal or Student-t log distribution function.
pub(super) fn log_cdf(x: f64, freedom: f64) -> student::LogCdf {
    if freedom.is_finite() {
        student::log_cdf(x, freedom)
    } else {
        student::LogCdf {
            value: normal::log_cdf(x),
            x_derivative: normal::log_cdf_derivative(x),
            degrees_of_freedom_derivative: 0.0,
        }
    }
}

impl Wave {
    /// Sizes are standardised as those of `first`. No error's scale is below `finest`.
    pub fn new(
        suffix: String,
        survey: &Survey,
        first: &Survey,
        model: &SmallAreaModel,
        finest: f64,
    ) -> Result<Self, Error> {
        check::length("another survey", survey.areas(), first.areas())?;
        let smoothed = model.variances == Variances::Smoothed;
        let binomial = (model.scale, model.variances, model.survey_errors)
            == (Scale::Logit, Variances::Published, Tails::Normal)
            && survey
                .readings()
                .iter()
                .flatten()
                .all(|reading| reading.counted);
        let log_sizes: Vec<f64> = first
            .readings()
            .iter()
            .filter_map(|reading| Some(reading.as_ref()?.size?.ln()))
            .collect();
        let (centre, spread) = (
            mean(&log_sizes),
            population_standard_deviation(&log_sizes).max(0.1),
        );
        let entry = |(area, scaled): (usize, Option<(f64, f64)>)| {
            let Some(((value, error), reading)) = scaled.zip(survey.readings()[area]) else {
                return Ok(None);
            };
            Ok(Some(match (smoothed, reading.size) {
                (false, size) => Entry {
                    value,
                    censored: 0.0,
                    sharpness: 1.0 / error.max(if binomial { 1e-50 } else { finest }),
                    size: 0.0,
                    design_effect: None,
                    sample: size.filter(|_| binomial).unwrap_or(0.0),
                },
                (true, None) => {
                    return Err(Error::Area {
                        area,
                        problem: "smoothed variances need the surveys' sizes".into(),
                    });
                }
                (true, Some(size)) => Entry {
                    value,
                    censored: f64::from(reading.estimate == 1.0)
                        - f64::from(reading.estimate == 0.0),
                    sharpness: 2.0 * size.sqrt(),
                    size: (size.ln() - centre) / spread,
                    design_effect: reading.design_effect().filter(|&effect| effect > 0.0),
                    sample: 0.0,
                },
            }))
        };
        let scale = if smoothed {
            Scale::Arcsine
        } else if binomial {
            Scale::Identity
        } else {
            model.scale
        };
        let entries = survey
            .on(scale)?
            .into_iter()
            .enumerate()
            .map(entry)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            suffix,
            smoothed,
            binomial,
            entries,
            scale,
        })
    }

    pub fn name(&self, stem: &str) -> String {
        format!("{stem}{}", self.suffix)
    }

    /// What a survey without error would read, given the truth on the model's scale, and its slope.
    #[inline(always)]
    pub fn expected(&self, truth: f64) -> (f64, f64) {
        if self.smoothed {
            arcsine_of_logit(truth)
        } else if self.binomial {
            binomial::rate(truth)
        } else {
            (truth, 1.0)
        }
    }

    /// The truth at which a survey without error would read `value`; infinite past either end.
    pub fn truth_at(&self, value: f64) -> f64 {
        if self.smoothed {
            2.0 * value.clamp(0.0, FRAC_PI_2).tan().ln()
        } else if self.binomial {
            Scale::Logit.forward(value.clamp(0.0, 1.0))
        } else {
            value
        }
    }

    /// Whether, with normal errors, it is a normal reading of the truth.
    pub fn is_linear(&self) -> bool {
        !self.smoothed && !self.binomial
    }

    /// A reading on the natural scale.
    pub fn natural(&self, value: f64) -> f64 {
        self.scale.back(value)
    }

    /// Replaces true values with the log likelihood of `entry`.
    pub fn log_likelihoods(&self, entry: &Entry, errors: Errors, truths: &mut [f64]) {
        let (scale, value, sample) = (errors.scale_of(entry), entry.value, entry.sample);
        if self.binomial {
            let ways = binomial::log_ways(value, sample);
            return slice::map(
                truths,
                #[inline(always)]
                move |logit| ways + binomial::log_kernel(value, sample, logit),
            );
        }
        if self.smoothed {
            slice::map(
                truths,
                #[inline(always)]
                |truth| arcsine_of_logit(truth).0,
            );
        }
        slice::map(
            truths,
            #[inline(always)]
            move |expected| (expected - value) * (1.0 / scale),
        );
        if entry.censored == 0.0 {
            log_densities(truths, errors.freedom);
            slice::map(
                truths,
                #[inline(always)]
                |log_density| log_density - scale.ln(),
            );
        } else {
            truths
                .iter_mut()
                .for_each(|gap| *gap = log_cdf(entry.censored * *gap, errors.freedom).value);
        }
    }
}
