use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::{
    mean, median, population_standard_deviation, quantile_of_sorted, sorted,
};
use wherenext_traits::{Draws, LogDensity, check};

use super::SmallAreaDensity;
use super::draw::{Draw, Reader};
use super::specification::Specification;
use crate::beliefs::{Beliefs, Component};
use crate::{Benchmarked, Error, Fieldwork, Ranking, SurveyPlan, Totals};

/// A value must pass a line by this share of it, so that rounding never lifts a count that is on it.
const ROUNDING: f64 = 1e-12;

/// A small-area model with its draws: estimates, checks, comparisons and what follows from them.
///
/// If a survey has [populations](crate::Survey::populations), then values, summaries, ranks and chances
/// are of the mean of each area's actual units. Each draw then simulates those that were not sampled,
/// in the same way on every call.
#[derive(Clone)]
pub struct Posterior {
    pub(super) specification: Arc<Specification>,
    pub(super) draws: Vec<Draw>,
    pub(super) chains: usize,
}

impl std::fmt::Debug for Posterior {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Posterior")
            .field("areas", &self.specification.areas)
            .field("draws", &self.draws.len())
            .finish_non_exhaustive()
    }
}

/// One area's true value, on the natural scale.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct AreaSummary {
    /// The posterior median.
    pub median: f64,
    /// The posterior mean.
    pub mean: f64,
    /// The posterior standard deviation.
    pub sd: f64,
    /// The equal-tailed interval. For the share of a finite population, each number of cases is spread
    /// over half a case to either side, or it would hold too much.
    pub interval: [f64; 2],
    /// The median of what the regression alone expects.
    pub expected: f64,
    /// The share of the area effects' variance that its own surveys, and any neighbours', remove. It is
    /// from 0 to 1.
    pub survey_weight: f64,
}

impl SmallAreaDensity {
    /// Reads draws of this model, from any sampler. It shares their table, unless the columns are in
    /// another order.
    pub fn posterior(&self, draws: &Draws) -> Result<Posterior, Error> {
        check::count("draws", draws.len(), 1..=usize::MAX)?;
        let variables = self.outputs();
        let reader = Reader::new(&self.specification, &variables, draws)?;
        let rows = (0..draws.len()).map(|row| reader.draw(row));
        Ok(Posterior {
            specification: self.specification.clone(),
            draws: rows.collect::<Result<_, _>>()?,
            chains: draws.chains(),
        })
    }
}

impl Posterior {
    pub(super) fn across(&self, part: impl Fn(&Draw) -> f64) -> Vec<f64> {
        self.draws.iter().map(part).collect()
    }

    fn truths(&self, survey: usize, area: usize) -> Vec<f64> {
        self.across(|draw| draw.truth_in(survey, area))
    }

    fn actual_values(&self, survey: usize, area: usize) -> Vec<f64> {
        self.specification
            .actual(survey, area, &self.truths(survey, area))
            .values
    }

    /// The number of the other survey with this name.
    fn survey_named(&self, name: &str) -> Result<usize, Error> {
        let mut others = self.specification.model.other_surveys.iter();
        match others.position(|(own, _)| own == name) {
            Some(position) => Ok(position + 1),
            None => Err(Error::Model(format!("no other survey is called `{name}`"))),
        }
    }

    /// Every draw of one area's true value, on the natural scale.
    pub fn values(&self, area: usize) -> Result<Vec<f64>, Error> {
        check::indices("area", &[area], self.specification.areas)?;
        Ok(self.actual_values(0, area))
    }

    /// The same at the time of the [other survey](crate::SmallAreaModel::other_survey) with this name.
    /// Draw by draw, the difference from [`values`](Self::values) is the area's change.
    pub fn values_at(&self, survey: &str, area: usize) -> Result<Vec<f64>, Error> {
        check::indices("area", &[area], self.specification.areas)?;
        Ok(self.actual_values(self.survey_named(survey)?, area))
    }

    /// Each area's estimate, with an interval that holds this `probability`.
    pub fn summaries(&self, probability: f64) -> Result<Vec<AreaSummary>, Error> {
        self.summarise(0, probability)
    }

    /// The same at the time of the [other survey](crate::SmallAreaModel::other_survey) with this name.
    pub fn summaries_at(&self, survey: &str, probability: f64) -> Result<Vec<AreaSummary>, Error> {
        self.summarise(self.survey_named(survey)?, probability)
    }

    fn summarise(&self, survey: usize, probability: f64) -> Result<Vec<AreaSummary>, Error> {
        let tail = 0.5 - 0.5 * check::FRACTION.one("probability", probability)?;
        let areas = self.specification.areas;
        let expected =
            |draw: &Draw, area: usize| draw.regression(area) + draw.surveys[survey].shift;
        let squares = |draw: &Draw| {
            let square = |area| (draw.truth_in(survey, area) - expected(draw, area)).powi(2);
            (0..areas).map(square).sum::<f64>()
        };
        let squares: Vec<f64> = self.draws.par_iter().map(squares).collect();
        let between = mean(&squares) / areas as f64;

        let summary = |area: usize| {
            let truths = self.truths(survey, area);
            let actual = self.specification.actual(survey, area, &truths);
            let values = sorted(&actual.values);
            let continuous = actual.continuous.map(|own| sorted(&own));
            let quantile =
                |share| quantile_of_sorted(continuous.as_ref().unwrap_or(&values), share);
            let expected = median(&self.across(|draw| expected(draw, area)));
            let within = population_standard_deviation(&truths).powi(2);
            AreaSummary {
                median: quantile_of_sorted(&values, 0.5),
                mean: mean(&values),
                sd: population_standard_deviation(&values),
                interval: [tail, 1.0 - tail].map(quantile),
                expected: self.specification.model.scale.back(expected),
                survey_weight: (1.0 - within / between).max(0.0),
            }
        };
        Ok((0..areas).into_par_iter().map(summary).collect())
    }

    /// Each area's chance of being above `line`, on the natural scale.
    #[doc(alias = "exceedance")]
    pub fn probabilities_above(&self, line: f64) -> Result<Vec<f64>, Error> {
        let line = check::FINITE.one("line", line)?;
        let chance = |area: usize| {
            let values = self.actual_values(0, area);
            let above = values
                .iter()
                .filter(|&&value| value - line > ROUNDING * line.abs());
            above.count() as f64 / values.len() as f64
        };
        Ok((0..self.specification.areas)
            .into_par_iter()
            .map(chance)
            .collect())
    }

    /// The areas' ranks in each draw.
    pub fn ranking(&self) -> Result<Ranking, Error> {
        if self.specification.surveys[0].sampling.unsampled.is_none() {
            let rows: Vec<&[f64]> = self.draws.iter().map(|draw| &draw.truths[..]).collect();
            return Ranking::of(&rows);
        }
        let mut rows = vec![Vec::new(); self.draws.len()];
        for area in 0..self.specification.areas {
            for (row, value) in rows.iter_mut().zip(self.actual_values(0, area)) {
                row.push(value);
            }
        }
        Ranking::of(&rows)
    }

    /// The estimates and intervals once they add up to some known `totals`. Each area's draws are taken as
    /// normal on the model's scale.
    pub fn benchmarked(&self, totals: &Totals) -> Result<Benchmarked, Error> {
        Benchmarked::new(self.beliefs(), totals)
    }

    /// The interviews that best serve the aim of some `fieldwork`.
    pub fn plan(&self, fieldwork: &Fieldwork) -> Result<SurveyPlan, Error> {
        fieldwork.plan(&self.beliefs())
    }

    /// A normal distribution for each area on the model's scale, with the draws' mean and variance.
    fn beliefs(&self) -> Beliefs {
        let moments = |area: usize| {
            let truths = self.truths(0, area);
            (
                mean(&truths),
                population_standard_deviation(&truths).powi(2),
            )
        };
        let (means, variances) = (0..self.specification.areas)
            .into_par_iter()
            .map(moments)
            .unzip();
        Beliefs {
            scale: self.specification.model.scale,
            sampling: self.specification.surveys[0].sampling.clone(),
            components: vec![Component {
                weight: 1.0,
                means,
                variances,
            }],
        }
    }
}
