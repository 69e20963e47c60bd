//! From a model's value for an area to the mean of the area's actual units.
//!
//! The sampled share of them has the survey's estimate. The rest are independent about the model's value.

use wherenext_numerics::gamma::ln_gamma;

use super::Survey;
use super::sampling::Unit;
use crate::Scale;
use crate::beliefs::Moments;

/// One area's units that were not sampled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Unsampled {
    pub count: f64,
    /// Their share of the population.
    pub share: f64,
    /// What the sampled units add to the population's mean.
    known_part: f64,
    pub unit: Unit,
}

impl Unsampled {
    pub(super) fn new(survey: &Survey, area: usize, population: f64, unit: Unit) -> Self {
        let sampled = if survey.is_exact(area) {
            1.0
        } else {
            survey.sampled_share(area)
        };
        Self {
            count: population * (1.0 - sampled),
            share: 1.0 - sampled,
            known_part: sampled * survey.readings[area].map_or(0.0, |own| own.estimate),
            unit,
        }
    }

    /// The population's mean, if that of the unsampled units is `theirs`.
    pub fn whole(&self, theirs: f64) -> f64 {
        self.known_part + self.share * theirs
    }

    /// The reverse of [`whole`](Self::whole). Unless some are unsampled, it is infinite.
    pub fn theirs(&self, whole: f64) -> f64 {
        match whole - self.known_part {
            gap if self.share > 0.0 => gap / self.share,
            gap if gap >= 0.0 => f64::INFINITY,
            _ => f64::NEG_INFINITY,
        }
    }

    /// The variance of their mean about a model's value that has these `natural` moments.
    pub fn scatter(&self, scale: Scale, natural: Moments) -> f64 {
        let unit = match self.unit {
            Unit::DesignEffect(_) => Unit::DesignEffect(1.0),
            own => own,
        };
        unit.variance(scale, natural) / self.count.max(1.0)
    }
}

impl Unit {
    /// On the natural scale, about a model's value that has these `natural` moments.
    pub fn variance(self, scale: Scale, natural: Moments) -> f64 {
        let Moments { mean, variance } = natural;
        match self {
            Self::Variance(scaled) => scaled / scale.slope(mean).powi(2),
            Self::DesignEffect(effect) => effect * (mean * (1.0 - mean) - variance).max(0.0),
        }
    }
}

/// The chances of 0, 1, 2 and more cases among `count` units, whose rate is beta distributed with this
/// `mean` and `variance`.
pub(crate) fn case_chances(count: usize, mean: f64, variance: f64) -> impl Iterator<Item = f64> {
    const MOST_CONCENTRATION: f64 = 1e7;
    let mean = mean.clamp(1e-9, 1.0 - 1e-9);
    let concentration = (mean * (1.0 - mean) / variance - 1.0).clamp(1e-3, MOST_CONCENTRATION);
    let [cases, others] = [mean * concentration, (1.0 - mean) * concentration];

    let total = count as f64;
    let mut log_chance = ln_gamma(others + total) - ln_gamma(others) + ln_gamma(concentration)
        - ln_gamma(concentration + total);
    (0..=count).map(move |found| {
        let chance = log_chance.exp();
        let [found, left] = [found as f64, total - found as f64];
        log_chance += (left * (cases + found) / ((found + 1.0) * (others + left - 1.0))).ln();
        chance
    })
}
