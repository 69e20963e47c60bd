//! How far a new reading is from the field.

use serde::{Deserialize, Serialize};
use wherenext_traits::{InvalidInput, check};

/// The variance of normal noise about the field. A plain number converts to [`Noise::Variance`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Noise {
    /// One known variance.
    Variance(f64),
    /// A variance for each member of the field, as when the noise was fitted along with it.
    PerMember(Vec<f64>),
    /// A variance for each place of the field, as when a sample's error depends on the rate there.
    PerPlace(Vec<f64>),
}

impl From<f64> for Noise {
    fn from(variance: f64) -> Self {
        Self::Variance(variance)
    }
}

impl Noise {
    /// The same noise with its variance multiplied by `factor`.
    pub fn scaled(&self, factor: f64) -> Self {
        let scaled = |all: &[f64]| all.iter().map(|variance| variance * factor).collect();
        match self {
            Self::Variance(variance) => Self::Variance(variance * factor),
            Self::PerMember(variances) => Self::PerMember(scaled(variances)),
            Self::PerPlace(variances) => Self::PerPlace(scaled(variances)),
        }
    }

    pub(crate) fn check(&self, members: usize, places: usize) -> Result<(), InvalidInput> {
        match self {
            Self::Variance(variance) => check::AMOUNT.one("noise", *variance).map(drop),
            Self::PerMember(variances) => {
                check::length("the noise for each member", variances.len(), members)?;
                check::AMOUNT.all("noise", variances)
            }
            Self::PerPlace(variances) => {
                check::length("the noise for each place", variances.len(), places)?;
                check::AMOUNT.all("noise", variances)
            }
        }
    }

    pub(crate) fn at(&self, member: usize, place: usize) -> f64 {
        match self {
            Self::Variance(variance) => *variance,
            Self::PerMember(variances) => variances[member],
            Self::PerPlace(variances) => variances[place],
        }
    }
}

/// A kind of instrument. The default is free, and has the problem's own noise.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Sensor {
    /// What it adds to a site's cost.
    pub cost: f64,
    /// Its noise variance is the problem's times this, plus `added_variance`.
    pub noise_factor: f64,
    /// See `noise_factor`.
    pub added_variance: f64,
}

impl Default for Sensor {
    fn default() -> Self {
        Self {
            cost: 0.0,
            noise_factor: 1.0,
            added_variance: 0.0,
        }
    }
}

impl Sensor {
    /// A free instrument whose noise has this variance, whatever the problem's.
    pub fn new(noise_variance: f64) -> Self {
        Self {
            cost: 0.0,
            noise_factor: 0.0,
            added_variance: noise_variance,
        }
    }

    /// Sets what it adds to a site's cost.
    pub fn cost(self, cost: f64) -> Self {
        Self { cost, ..self }
    }

    pub(crate) fn variance(self, usual_variance: f64) -> f64 {
        self.noise_factor * usual_variance + self.added_variance
    }
}

/// A reading that might be taken.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pick {
    pub site: usize,
    pub sensor: Sensor,
}

impl Pick {
    /// A reading with the problem's own noise.
    pub fn at(site: usize) -> Self {
        Self {
            site,
            sensor: Sensor::default(),
        }
    }

    pub fn each(sites: &[usize]) -> Vec<Self> {
        sites.iter().copied().map(Self::at).collect()
    }
}
