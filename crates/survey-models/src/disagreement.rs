use wherenext_numerics::stats::{mean, median, population_standard_deviation};
use wherenext_traits::check;

use crate::{Error, Scale, Survey};

/// Tests published margins against two independent surveys of the same areas.
///
/// An area's score is the gap between its surveys, less the common shift, over the root of both
/// sampling variances plus a variance of real change. The shift and that variance are learned from
/// some calibration areas, whose surveys are precise. If the margins are right, and areas change
/// alike, the scores are standard normal.
#[derive(Debug, Clone, PartialEq)]
pub struct Disagreement {
    scale: Scale,
    /// Each area's variance of the gap, apart from the common real change.
    variances: Vec<Option<f64>>,
    sizes: Vec<Option<f64>>,
    calibration: Vec<usize>,
    gaps: Vec<f64>,
}

impl Disagreement {
    /// Compares two surveys on `scale`. At least two of the areas that pass `calibrate` must have both.
    pub fn between(
        first: &Survey,
        second: &Survey,
        scale: Scale,
        calibrate: impl Fn(usize) -> bool,
    ) -> Result<Self, Error> {
        check::length("the second survey", second.areas(), first.areas())?;
        let firsts = first.on(scale)?;
        let seconds = second.on(scale)?;

        let areas = first.areas();
        let mut variances = vec![None; areas];
        let mut gaps = vec![0.0; areas];
        let mut calibration = Vec::new();
        for (area, pair) in firsts.into_iter().zip(seconds).enumerate() {
            let (Some((value, error)), Some((other_value, other_error))) = pair else {
                continue;
            };
            variances[area] = Some(error * error + other_error * other_error);
            gaps[area] = value - other_value;
            if calibrate(area) {
                calibration.push(area);
            }
        }
        check::count(
            "the number of calibration areas with both surveys",
            calibration.len(),
            2..=usize::MAX,
        )?;

        let sizes = first.readings().iter().map(|own| own.as_ref()?.size);
        Ok(Self {
            scale,
            variances,
            sizes: sizes.collect(),
            calibration,
            gaps,
        })
    }

    /// Also allows real change that is larger in small areas: a variance of `churn / (4 · size)`.
    /// A churn of 2 is every unit's status being drawn afresh. Needs the arcsine scale, and sizes.
    pub fn with_churn(&self, churn: f64) -> Result<Self, Error> {
        check::NON_NEGATIVE.one("churn", churn)?;
        let mut churned = self.clone();
        for (area, variance) in churned.variances.iter_mut().enumerate() {
            let Some(variance) = variance else { continue };
            match self.sizes[area] {
                Some(size) if self.scale == Scale::Arcsine => *variance += churn / (4.0 * size),
                _ => {
                    let problem =
                        "churn needs the arcsine scale and the first survey's sizes".into();
                    return Err(Error::Area { area, problem });
                }
            }
        }
        Ok(churned)
    }

    /// The same test, with the same published margins, on other estimates on the natural scale, such
    /// as a fitted model's replicates.
    pub fn replicated(&self, first: &[Option<f64>], second: &[Option<f64>]) -> Result<Self, Error> {
        check::length("first", first.len(), self.gaps.len())?;
        check::length("second", second.len(), self.gaps.len())?;
        let mut replicated = self.clone();
        for (area, gap) in replicated.gaps.iter_mut().enumerate() {
            if self.variances[area].is_none() {
                continue;
            }
            let pair = first[area].zip(second[area]);
            match pair.map(|(one, other)| self.scale.forward(one) - self.scale.forward(other)) {
                Some(found) if found.is_finite() => *gap = found,
                _ => {
                    let problem = "a replicate is missing, or outside the scale".into();
                    return Err(Error::Area { area, problem });
                }
            }
        }
        Ok(replicated)
    }

    fn calibration_gaps(&self) -> Vec<f64> {
        self.calibration
            .iter()
            .map(|&area| self.gaps[area])
            .collect()
    }

    /// The common shift, first less second: the calibration areas' median gap.
    pub fn shift(&self) -> f64 {
        median(&self.calibration_gaps())
    }

    /// The standard deviation of real change: what their sampling variances leave unexplained.
    pub fn real_change(&self) -> f64 {
        let areas = self.calibration.iter();
        let sampling_variances: Vec<f64> = areas.filter_map(|&area| self.variances[area]).collect();
        let total_variance = population_standard_deviation(&self.calibration_gaps()).powi(2);
        let unexplained = total_variance - mean(&sampling_variances);
        unexplained.max(0.0).sqrt()
    }

    /// Each area's score; `None` if it lacks a survey.
    pub fn scores(&self) -> Vec<Option<f64>> {
        let shift = self.shift();
        let change_variance = self.real_change().powi(2);
        let score = |area: usize| {
            let variance = self.variances[area]? + change_variance;
            Some((self.gaps[area] - shift) / variance.max(f64::MIN_POSITIVE).sqrt())
        };
        (0..self.gaps.len()).map(score).collect()
    }

    /// The share of areas with both surveys whose score is beyond ±`limit`.
    pub fn share_beyond(&self, limit: f64) -> f64 {
        let scores = self.scores().into_iter().flatten();
        let indicators: Vec<f64> = scores.map(|score| f64::from(score.abs() > limit)).collect();
        mean(&indicators)
    }
}
