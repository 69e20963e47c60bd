use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_numerics::slice::{add_scaled, softmax};
use wherenext_numerics::stats::{descending_order, mean, median};
use wherenext_traits::check;

use super::Posterior;
use super::survey_model::log_densities;
use crate::Error;

/// One simple belief about the areas, such as "each is near the national rate".
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    /// What it expects of each area, on the natural scale.
    pub values: Vec<f64>,
    /// The standard deviation that it allows, on the model's scale.
    pub spread: f64,
}

/// Bayesian surprise (Correll and Heer 2017): how far each area's data move belief among some
/// equally credible expectations. It is relative to those, so report a [`Sensitivity`] with it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Surprise {
    /// Each area's Kullback-Leibler divergence from the equal weights, negative if it is lower than
    /// the expectations' mean.
    pub scores: Vec<f64>,
    /// Each area's weight on each expectation.
    pub weights: Vec<Vec<f64>>,
    /// An area stands out beyond this: half the largest score possible.
    pub threshold: f64,
}

/// How the findings change under other expectations.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sensitivity {
    /// How many areas then stand out as high.
    pub higher: usize,
    /// How many as low.
    pub lower: usize,
    /// How many of the original standouts are among that many of its most surprising.
    pub standouts_kept: usize,
    /// How many of the original ten most surprising are among its ten.
    pub top_ten_kept: usize,
}

impl Surprise {
    /// The areas, the most surprising first.
    pub fn order(&self) -> Vec<usize> {
        descending_order(
            &self
                .scores
                .iter()
                .map(|score| score.abs())
                .collect::<Vec<_>>(),
        )
    }

    /// The areas beyond the threshold, the most surprising first.
    pub fn standouts(&self) -> Vec<usize> {
        self.order()
            .into_iter()
            .take_while(|&area| self.scores[area].abs() > self.threshold)
            .collect()
    }

    /// Compares the `alternative` findings with these.
    pub fn sensitivity(&self, alternative: &Self) -> Sensitivity {
        let ours = self.order();
        let theirs = alternative.order();
        let kept = |count: usize| {
            let leaders: std::collections::HashSet<_> = theirs.iter().take(count).collect();
            ours.iter()
                .take(count)
                .filter(|area| leaders.contains(area))
                .count()
        };
        let beyond = |side: f64| {
            alternative
                .scores
                .iter()
                .filter(|&&score| side * score > alternative.threshold)
                .count()
        };
        Sensitivity {
            higher: beyond(1.0),
            lower: beyond(-1.0),
            standouts_kept: kept(self.standouts().len()),
            top_ten_kept: kept(10),
        }
    }
}

impl Posterior {
    fn scaled(&self, values: &[f64]) -> Result<Vec<f64>, Error> {
        check::length("an expectation", values.len(), self.specification.areas)?;
        let scaled: Vec<f64> = values
            .iter()
            .map(|&value| self.specification.model.scale.forward(value))
            .collect();
        match scaled.iter().position(|value| !value.is_finite()) {
            Some(area) => Err(Error::Area {
                area,
                problem: format!(
                    "the expected value {} is outside the model's scale",
                    values[area]
                ),
            }),
            None => Ok(scaled),
        }
    }

    /// An expectation of these `values`, whose spread is the root mean square distance of the areas' true values from them.
    pub fn expectation(&self, values: &[f64]) -> Result<Expectation, Error> {
        let scaled = self.scaled(values)?;
        let squares = self.across(|draw| {
            draw.truths
                .iter()
                .zip(&scaled)
                .map(|(truth, expected)| (truth - expected).powi(2))
                .sum()
        });
        Ok(Expectation {
            values: values.to_vec(),
            spread: (mean(&squares) / scaled.len() as f64).sqrt(),
        })
    }

    /// Scores each area against two or more `expectations`.
    ///
    /// The likelihood of an area's surveys under an expectation comes from reweighting its draws
    /// from the model's prior to that expectation, so nothing is refitted. That is rough for an
    /// expectation much narrower than the area's posterior.
    pub fn surprise(&self, expectations: &[Expectation]) -> Result<Surprise, Error> {
        let count = check::count(
            "the number of expectations",
            expectations.len(),
            2..=usize::MAX,
        )? as f64;
        expectations.iter().try_for_each(|expectation| {
            check::MODERATE.all("an expectation", &expectation.values)
        })?;
        check::SCALE.all(
            "the expectations' spreads",
            &expectations
                .iter()
                .map(|expectation| expectation.spread)
                .collect::<Vec<_>>(),
        )?;
        let centres = expectations
            .iter()
            .map(|expectation| self.scaled(&expectation.values))
            .collect::<Result<Vec<_>, _>>()?;
        let log_priors = |draw: &super::draw::Draw| {
            let mut values: Vec<f64> = draw
                .truths
                .iter()
                .enumerate()
                .map(|(area, truth)| (truth - draw.centre(area)) / draw.spread)
                .collect();
            log_densities(&mut values, draw.degrees_of_freedom);
            values
                .into_iter()
                .map(|value| value - draw.spread.ln())
                .collect::<Vec<_>>()
        };
        let log_priors: Vec<Vec<f64>> = self.draws.par_iter().map(log_priors).collect();
        let score = |area: usize| {
            let truths = self.across(|draw| draw.truths[area]);
            let own = log_priors
                .iter()
                .map(|values| values[area])
                .collect::<Vec<_>>();
            let log_likelihood = |(expectation, centres): (&Expectation, &Vec<f64>)| {
                let mut ratios: Vec<f64> = truths
                    .iter()
                    .map(|truth| (truth - centres[area]) / expectation.spread)
                    .collect();
                log_densities(&mut ratios, f64::INFINITY);
                add_scaled(&mut ratios, -1.0, &own);
                softmax(&mut ratios) - expectation.spread.ln()
            };
            let mut weights: Vec<f64> = expectations
                .iter()
                .zip(&centres)
                .map(log_likelihood)
                .collect();
            softmax(&mut weights);
            let divergence: f64 = weights
                .iter()
                .filter(|&&weight| weight > 0.0)
                .map(|weight| weight * (weight * count).ln())
                .sum();
            (
                divergence.copysign(
                    median(&truths)
                        - centres.iter().map(|centres| centres[area]).sum::<f64>() / count,
                ),
                weights,
            )
        };
        let (scores, weights) = (0..self.specification.areas)
            .into_par_iter()
            .map(score)
            .unzip();
        Ok(Surprise {
            scores,
            weights,
            threshold: 0.5 * count.ln(),
        })
    }
}
