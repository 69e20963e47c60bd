//! The saved form of a fit: its readings and what was decided about them. Factors are rebuilt.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wherenext_traits::check::{self, Requirement};

use super::{GpFit, proportional};
use crate::data::{Data, Readings};
use crate::estimate::Estimates;
use crate::solver::{Engine, Problem};
use crate::{Covariance, Error, Solver};

const FORMAT: usize = 1;

const WHOLE: Requirement = Requirement::new("1", |total| (total - 1.0).abs() < 1e-9);

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    #[serde(deserialize_with = "known_format")]
    format: usize,
    readings: Cow<'a, Readings>,
    covariance: Cow<'a, Covariance>,
    solver: Solver,
    /// The number of neighbours, and the metric by which they were chosen, unless the solver was exact.
    neighbours: Option<(usize, Vec<f64>)>,
    estimates: Cow<'a, Estimates>,
}

/// The format comes first, so that a later one is named before its other fields can fail to make sense.
fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    let argument = "the saved fit's format, in this version of wherenext,";
    check::count(argument, usize::deserialize(deserializer)?, 1..=FORMAT)
        .map_err(serde::de::Error::custom)
}

impl Saved<'_> {
    fn open(self) -> Result<GpFit, Error> {
        let estimates = self.estimates.into_owned();
        let weights: Vec<f64> = estimates
            .members
            .iter()
            .map(|(weight, _)| *weight)
            .collect();
        check::POSITIVE.all("the settings' weights", &weights)?;
        WHOLE.one("the sum of the settings' weights", weights.iter().sum())?;

        let data = Data::new(&self.readings, &estimates.cleaning)?;
        if let Some(effect) = &estimates.proportional_effect {
            effect.check()?;
            if !proportional::suits(&data) {
                return Err(Error::Readings(
                    "transformed, counted or censored readings cannot have a proportional effect"
                        .into(),
                ));
            }
        }
        let problem = Problem::new(Arc::new(data), &self.covariance)?;
        let engine = Engine::restored(&problem, self.neighbours)?;
        GpFit::new(
            self.readings.into_owned(),
            self.solver,
            problem,
            engine,
            estimates,
        )
    }
}

impl Serialize for GpFit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let saved = Saved {
            format: FORMAT,
            readings: Cow::Borrowed(&self.readings),
            covariance: Cow::Borrowed(self.covariance()),
            solver: self.solver,
            neighbours: self.engine.neighbours(),
            estimates: Cow::Borrowed(&self.estimates),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for GpFit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Saved::deserialize(deserializer)?
            .open()
            .map_err(serde::de::Error::custom)
    }
}
