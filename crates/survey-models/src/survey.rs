use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::{median, quantile_of_sorted, sorted};
use wherenext_traits::{InvalidInput, check};

use crate::{Error, Scale};

/// One area's direct estimate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The estimate, on the natural scale.
    pub estimate: f64,
    /// Its published standard error.
    pub standard_error: f64,
    /// For a proportion, the number of units that it is a share of, if that is known.
    pub size: Option<f64>,
}

/// A survey's direct estimates for a list of areas, any of which it may have missed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Option<Reading>>", into = "Vec<Option<Reading>>")]
pub struct Survey {
    readings: Vec<Option<Reading>>,
}

impl TryFrom<Vec<Option<Reading>>> for Survey {
    type Error = Error;

    fn try_from(readings: Vec<Option<Reading>>) -> Result<Self, Error> {
        check::not_empty("estimates", &readings)?;
        let column = |part: fn(&Reading) -> f64| {
            readings.iter().map(|reading| reading.as_ref().map_or(1.0, part)).collect::<Vec<_>>()
        };
        check::BOUNDED.all("estimates", &column(|reading| reading.estimate))?;
        check::AMOUNT.all("standard_errors", &column(|reading| reading.standard_error))?;
        check::SCALE.all("sizes", &column(|reading| reading.size.unwrap_or(1.0)))?;
        Ok(Self { readings })
    }
}

impl From<Survey> for Vec<Option<Reading>> {
    fn from(survey: Survey) -> Self {
        survey.readings
    }
}

impl Reading {
    /// The estimate and its standard error on `scale`, by the delta method.
    fn on(self, scale: Scale) -> Result<(f64, f64), &'static str> {
        let inside = match (scale, self.estimate, self.size) {
            (Scale::Identity, estimate, _) => estimate,
            (Scale::Log, estimate, _) if estimate > 0.0 => estimate,
            (Scale::Log, ..) => return Err("the log scale needs a positive estimate"),
            (_, estimate, _) if estimate > 0.0 && estimate < 1.0 => estimate,
            (_, estimate @ (0.0 | 1.0), Some(size)) => (estimate * size + 0.5) / (size + 1.0),
            (_, 0.0 | 1.0, None) => return Err("a proportion of 0 or 1 needs the survey's sizes"),
            _ => return Err("this scale needs a proportion from 0 to 1"),
        };
        Ok((
            scale.forward(if scale == Scale::Arcsine { self.estimate } else { inside }),
            self.standard_error * scale.slope(inside),
        ))
    }

    /// The variance over that of a simple random sample of its size, for a proportion inside (0, 1).
    pub fn design_effect(self) -> Option<f64> {
        let binomial = self.estimate * (1.0 - self.estimate) / self.size?;
        (binomial > 0.0).then(|| self.standard_error.powi(2) / binomial)
    }
}

impl Survey {
    /// Estimates and their standard errors. `estimates` holds numbers, or options with `None` for an
    /// area that has no survey; that area's standard error is ignored.
    pub fn new(estimates: &[impl Into<Option<f64>> + Copy], standard_errors: &[f64]) -> Result<Self, Error> {
        check::length("standard_errors", standard_errors.len(), estimates.len())?;
        let reading = |(&estimate, &standard_error)| {
            Some(Reading { estimate: Into::<Option<f64>>::into(estimate)?, standard_error, size: None })
        };
        estimates.iter().zip(standard_errors).map(reading).collect::<Vec<_>>().try_into()
    }

    /// For proportions, gives the number of units in each area. A proportion of 0 or 1 is then moved
    /// in by half a unit wherever a scale needs that.
    pub fn sizes(self, sizes: &[f64]) -> Result<Self, Error> {
        check::length("sizes", sizes.len(), self.areas())?;
        let sized = |(reading, &size): (Option<Reading>, &f64)| Some(Reading { size: Some(size), ..reading? });
        self.readings.into_iter().zip(sizes).map(sized).collect::<Vec<_>>().try_into()
    }

    /// The number of areas, surveyed or not.
    pub fn areas(&self) -> usize {
        self.readings.len()
    }

    /// Each area's reading.
    pub fn readings(&self) -> &[Option<Reading>] {
        &self.readings
    }

    /// The median [`Reading::design_effect`], if any area has one.
    pub fn typical_design_effect(&self) -> Option<f64> {
        let effects: Vec<f64> = self.readings.iter().filter_map(|reading| reading.as_ref()?.design_effect()).collect();
        (!effects.is_empty()).then(|| median(&effects))
    }

    /// Sorts the areas that have a size into `count` equally full classes, from 0 for the smallest.
    pub fn size_classes(&self, count: usize) -> Result<Vec<Option<usize>>, InvalidInput> {
        let sizes = || self.readings.iter().map(|reading| reading.as_ref()?.size);
        let (ordered, count) =
            (sorted(&sizes().flatten().collect::<Vec<_>>()), check::count("count", count, 1..=1000)?);
        let edges: Vec<f64> =
            (1..count).map(|class| quantile_of_sorted(&ordered, class as f64 / count as f64)).collect();
        Ok(sizes().map(|size| size.map(|size| edges.partition_point(|&edge| edge < size))).collect())
    }

    /// Each estimate and standard error on `scale`.
    pub(crate) fn on(&self, scale: Scale) -> Result<Vec<Option<(f64, f64)>>, Error> {
        let convert = |(area, reading): (usize, &Option<Reading>)| {
            reading
                .map(|reading| {
                    reading.on(scale).map_err(|problem| Error::Area {
                        area,
                        problem: format!("the estimate is {}, but {problem}", reading.estimate),
                    })
                })
                .transpose()
        };
        self.readings.iter().enumerate().map(convert).collect()
    }
}
