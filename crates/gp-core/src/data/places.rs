//! Where to predict.

use serde::{Deserialize, Serialize};
use wherenext_traits::term::Covariates;
use wherenext_traits::{InvalidInput, check};

use super::Points;

/// Where to predict, and the covariates there.
///
/// Coordinates are of the same kind as the readings': planar, or longitude and latitude. Every term
/// of the trend but the intercept must be given or left out by name, so that none is dropped by
/// accident. Places are checked when they are used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Places {
    pub(crate) points: Points,
    pub(crate) times: Option<Vec<f64>>,
    pub(crate) stations: Option<Vec<String>>,
    pub(crate) exposures: Option<Vec<f64>>,
    pub(super) covariates: Vec<(String, Covariates)>,
}

/// What the places say about one term of the trend.
pub(super) fn to_labels(labels: &[impl ToString]) -> Vec<String> {
    labels.iter().map(ToString::to_string).collect()
}

impl Places {
    /// Places with these coordinates.
    pub fn new<const D: usize>(points: &[[f64; D]]) -> Self {
        Self {
            points: Points::new(points),
            times: None,
            stations: None,
            exposures: None,
            covariates: Vec::new(),
        }
    }

    /// Gives each place its time, if the readings have [times](crate::MarginalGp::times).
    pub fn times(mut self, times: &[f64]) -> Self {
        self.times = Some(times.to_vec());
        self
    }

    /// Says which [station](crate::MarginalGp::stations) each place is. A station with no readings,
    /// or a place with no name, has an effect about which nothing is known yet.
    pub fn stations(mut self, names: &[impl ToString]) -> Self {
        self.stations = Some(to_labels(names));
        self
    }

    /// Gives the number that would be tested at each place, or its exposure, for the intervals of
    /// new counts. The default is 1.
    pub fn exposures(mut self, exposures: &[f64]) -> Self {
        self.exposures = Some(exposures.to_vec());
        self
    }

    /// Gives the covariate of a [`Term::covariate`](crate::Term::covariate) or a
    /// [`Term::slope`](crate::Term::slope).
    pub fn covariate(self, term: &str, values: &[f64]) -> Self {
        self.covariates(term, &[values])
    }

    /// Gives the covariates of a term that has several, in the order of its labels.
    pub fn covariates(self, term: &str, columns: &[impl AsRef<[f64]>]) -> Self {
        self.with(term, Covariates::columns(columns))
    }

    /// Gives each place's category, for a [`Term::categories`](crate::Term::categories).
    pub fn categories(self, term: &str, categories: &[impl ToString]) -> Self {
        self.with(term, Covariates::categories(categories))
    }

    /// Predicts without a term, as if its covariates were 0: without an instrument's bias, say.
    pub fn without(self, term: &str) -> Self {
        self.with(term, Covariates::LeftOut)
    }

    fn with(mut self, term: &str, covariates: Covariates) -> Self {
        self.covariates.retain(|(name, _)| name != term);
        self.covariates.push((term.into(), covariates));
        self
    }

    pub(crate) fn len(&self) -> usize {
        self.points.len()
    }

    /// Checks all that does not depend on the model.
    pub(crate) fn check(&self, argument: &'static str) -> Result<(), InvalidInput> {
        self.points.check(argument)?;
        if let Some(times) = &self.times {
            check::length("times", times.len(), self.len())?;
            check::BOUNDED.all("times", times)?;
        }
        if let Some(stations) = &self.stations {
            check::length("stations", stations.len(), self.len())?;
        }
        if let Some(exposures) = &self.exposures {
            check::length("exposures", exposures.len(), self.len())?;
            check::SCALE.all("exposures", exposures)?;
        }
        Ok(())
    }
}
