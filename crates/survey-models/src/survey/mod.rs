//! Direct estimates as they are given, and how a model takes them.

mod finite;
mod pooling;
mod published;
mod sampling;
mod saved;

use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::{median, quantile_of_sorted, sorted};
use wherenext_traits::check;

pub(crate) use self::finite::{Unsampled, case_chances};
use self::published::binomial_error;
pub use self::sampling::Variances;
pub(crate) use self::sampling::{Observation, Sampling, Unit};
use self::saved::Saved;
use crate::Error;

/// One area's direct estimate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The estimate, on the natural scale.
    pub estimate: f64,
    /// Its published standard error.
    pub standard_error: f64,
    /// The number of units behind it, if that is known. For events, it is the number expected.
    pub size: Option<f64>,
    /// Whether it is a plain count over that size, whose error therefore needs no estimating.
    #[serde(default)]
    pub counted: bool,
}

impl Reading {
    /// The variance over that of a simple random sample of its size, for a proportion inside (0, 1).
    pub fn design_effect(self) -> Option<f64> {
        let binomial = self.estimate * (1.0 - self.estimate) / self.size?;
        (binomial > 0.0).then(|| self.standard_error.powi(2) / binomial)
    }
}

/// A survey's direct estimates for a list of areas, any of which it may have missed.
///
/// Give all that is known. With [`sizes`](Self::sizes), a model can mend the errors of small samples.
/// With [`populations`](Self::populations), it estimates each area's actual mean.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
#[doc(alias = "direct estimates")]
pub struct Survey {
    readings: Vec<Option<Reading>>,
    populations: Option<Vec<f64>>,
    /// The areas that are known exactly, in order.
    exact: Vec<usize>,
    /// Whether the counts are of events, with no upper limit.
    is_of_events: bool,
    /// The clusters behind each area's standard error, if they are known.
    clusters: Option<Vec<Clusters>>,
}

/// The first-stage clusters that one area's sample came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clusters {
    pub count: usize,
    /// What the area's variance must be multiplied by to be unbiased.
    pub correction: f64,
}

impl TryFrom<Vec<Option<Reading>>> for Survey {
    type Error = Error;

    fn try_from(readings: Vec<Option<Reading>>) -> Result<Self, Error> {
        Self::unchecked(readings).checked()
    }
}

impl From<Survey> for Vec<Option<Reading>> {
    fn from(survey: Survey) -> Self {
        survey.readings
    }
}

impl Survey {
    /// Estimates and their standard errors. `estimates` holds numbers, or options with `None` for an
    /// area that has no survey; that area's standard error is ignored.
    pub fn new(
        estimates: &[impl Into<Option<f64>> + Copy],
        standard_errors: &[f64],
    ) -> Result<Self, Error> {
        check::length("standard_errors", standard_errors.len(), estimates.len())?;
        let reading = |(&estimate, &standard_error)| {
            Some(Reading {
                estimate: Into::<Option<f64>>::into(estimate)?,
                standard_error,
                size: None,
                counted: false,
            })
        };
        Self::unchecked(estimates.iter().zip(standard_errors).map(reading).collect()).checked()
    }

    /// The `cases` found in a simple random sample of each area, or the effective numbers of a complex
    /// one, which need not be whole. An area whose sample is 0 has no survey.
    #[doc(alias = "binomial")]
    pub fn from_counts(
        cases: &[impl Into<f64> + Copy],
        samples: &[impl Into<f64> + Copy],
    ) -> Result<Self, Error> {
        check::length("samples", samples.len(), cases.len())?;
        let reading = |(area, (&cases, &sample))| {
            let [cases, sample]: [f64; 2] = [Into::into(cases), Into::into(sample)];
            if !(0.0..=sample).contains(&cases) {
                let problem = format!("there cannot be {cases} cases in a sample of {sample}");
                return Err(Error::Area { area, problem });
            }
            Ok(counted(
                cases,
                sample,
                binomial_error(cases / sample, sample),
            ))
        };
        let readings = cases.iter().zip(samples).enumerate().map(reading);
        Self::unchecked(readings.collect::<Result<_, _>>()?).checked()
    }

    /// Counts of `events`, such as deaths, each Poisson about a number `expected` times the area's
    /// relative risk. That risk is what is estimated, on [`Scale::Log`](crate::Scale::Log). Give
    /// person-years instead to estimate rates. An area where 0 are expected has no survey.
    #[doc(alias("Poisson", "SMR", "disease mapping", "relative risk"))]
    pub fn from_events(events: &[impl Into<f64> + Copy], expected: &[f64]) -> Result<Self, Error> {
        check::length("expected", expected.len(), events.len())?;
        check::AMOUNT.all("expected", expected)?;
        let reading = |(area, (&events, &expected)): (usize, (_, &f64))| {
            let events: f64 = Into::into(events);
            if !check::AMOUNT.holds(events) || events > 0.0 && expected == 0.0 {
                let problem =
                    format!("there cannot be {events} events where {expected} are expected");
                return Err(Error::Area { area, problem });
            }
            Ok(counted(events, expected, (events + 0.5).sqrt() / expected))
        };
        let readings = events.iter().zip(expected).enumerate().map(reading);
        let mut survey = Self::unchecked(readings.collect::<Result<_, _>>()?);
        survey.is_of_events = true;
        survey.checked()
    }

    /// Gives the number of units sampled in each area. If only the populations are published, give
    /// those: any number will do that an estimate's variance falls in proportion to.
    #[doc(alias = "sample sizes")]
    pub fn sizes(mut self, sizes: &[f64]) -> Result<Self, Error> {
        check::length("sizes", sizes.len(), self.areas())?;
        for (reading, &size) in self.readings.iter_mut().zip(sizes) {
            if let Some(reading) = reading {
                reading.counted &= reading.size == Some(size);
                reading.size = Some(size);
            }
        }
        self.checked()
    }

    /// Gives the first-stage clusters that each area's sample came from. An error that rests
    /// on two or three is very noisy, however many units they hold, so it is pooled the more.
    pub(crate) fn clusters(mut self, clusters: Vec<Clusters>) -> Result<Self, Error> {
        self.clusters = Some(clusters);
        self.checked()
    }

    /// Gives the number of units in each area, sampled or not. This needs the sample [`sizes`](Self::sizes).
    ///
    /// A model then estimates the mean of those very units: the sampled share is known, and the rest
    /// scatter about what the model expects. That widens the intervals of areas with few units, and
    /// narrows those of areas that were mostly sampled. Standard errors are taken to include the
    /// finite-population correction.
    #[doc(alias("fpc", "finite population"))]
    pub fn populations(mut self, populations: &[f64]) -> Result<Self, Error> {
        self.populations = Some(populations.to_vec());
        self.checked()
    }

    /// Says that some `areas`' estimates have no sampling error at all, as from a census.
    pub fn known_exactly(mut self, areas: &[usize]) -> Result<Self, Error> {
        self.exact.extend(areas);
        self.checked()
    }

    fn unchecked(readings: Vec<Option<Reading>>) -> Self {
        Self {
            readings,
            populations: None,
            exact: Vec::new(),
            is_of_events: false,
            clusters: None,
        }
    }

    fn checked(mut self) -> Result<Self, Error> {
        check::not_empty("estimates", &self.readings)?;
        let column = |part: fn(&Reading) -> f64| -> Vec<f64> {
            self.readings
                .iter()
                .map(|own| own.as_ref().map_or(1.0, part))
                .collect()
        };
        check::BOUNDED.all("estimates", &column(|reading| reading.estimate))?;
        check::AMOUNT.all("standard_errors", &column(|reading| reading.standard_error))?;
        check::SCALE.all("sizes", &column(|reading| reading.size.unwrap_or(1.0)))?;
        if let Some(populations) = &self.populations {
            check::length("populations", populations.len(), self.areas())?;
            check::SCALE.all("populations", populations)?;
        }
        if let Some(clusters) = &self.clusters {
            check::length("clusters", clusters.len(), self.areas())?;
            let corrections: Vec<f64> = clusters.iter().map(|own| own.correction).collect();
            check::AMOUNT.all("the clusters' corrections", &corrections)?;
        }
        check::indices("the areas known exactly", &self.exact, self.areas())?;
        self.exact.sort_unstable();
        self.exact.dedup();

        for area in 0..self.areas() {
            if let Some(problem) = self.problem_in(area) {
                return Err(Error::Area { area, problem });
            }
        }
        Ok(self)
    }

    fn problem_in(&self, area: usize) -> Option<String> {
        let Some(reading) = self.readings[area] else {
            return self
                .is_exact(area)
                .then(|| "it is said to be known, but has no estimate".into());
        };
        let most = if self.is_of_events {
            f64::INFINITY
        } else {
            1.0
        };
        let is_count = reading.size.is_some() && (0.0..=most).contains(&reading.estimate);
        if (reading.counted || self.is_of_events) && !(reading.counted && is_count) {
            return Some("a count needs the size that it was made with, and cannot pass it".into());
        }

        let population = self.populations.as_ref()?[area];
        match reading.size {
            _ if self.is_of_events => Some("events have no finite population".into()),
            None => Some("give the sample `sizes` before the populations".into()),
            Some(size) if size > population => Some(format!(
                "there cannot be a sample of {size} among {population}"
            )),
            Some(_) => None,
        }
    }

    /// Whether an area is said to be known, or was sampled whole.
    fn is_exact(&self, area: usize) -> bool {
        self.exact.binary_search(&area).is_ok() || self.sampled_share(area) == 1.0
    }

    /// The share of an area's population that was sampled. It is 0 where that is not known.
    fn sampled_share(&self, area: usize) -> f64 {
        match (
            &self.populations,
            self.readings[area].and_then(|own| own.size),
        ) {
            (Some(populations), Some(size)) => size / populations[area],
            _ => 0.0,
        }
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
        let readings = self.readings.iter().flatten();
        let effects: Vec<f64> = readings
            .filter_map(|reading| reading.design_effect())
            .collect();
        (!effects.is_empty()).then(|| median(&effects))
    }

    /// Sorts the areas that have a size into `count` equally full classes, from 0 for the smallest.
    pub fn size_classes(&self, count: usize) -> Result<Vec<Option<usize>>, Error> {
        check::count("count", count, 1..=1000)?;
        let sizes = self.readings.iter().map(|reading| reading.as_ref()?.size);
        let ordered = sorted(&sizes.clone().flatten().collect::<Vec<_>>());
        let edge = |class: usize| quantile_of_sorted(&ordered, class as f64 / count as f64);
        let edges: Vec<f64> = (1..count).map(edge).collect();
        let class_of = |size: f64| edges.partition_point(|&edge| edge < size);
        Ok(sizes.map(|size| size.map(class_of)).collect())
    }
}

/// The reading of a `count` over a `size`, unless that is 0.
fn counted(count: f64, size: f64, standard_error: f64) -> Option<Reading> {
    (size > 0.0).then(|| Reading {
        estimate: count / size,
        standard_error,
        size: Some(size),
        counted: true,
    })
}
