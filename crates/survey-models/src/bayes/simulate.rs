//! Simulating from the prior and from the fit.

use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_numerics::slice::add_scaled;
use wherenext_numerics::stats::mean;
use wherenext_numerics::stream::{Stream, standard_normal, stream, subseed};
use wherenext_traits::check;

use super::specification::Specification;
use super::survey_model::{Entry, SurveyModel};
use super::{GroupSpread, Posterior, SmallAreaDensity, Tails};
use crate::Error;

/// A gamma draw with this shape and rate.
pub(super) fn gamma(rng: &mut Stream, shape: f64, rate: f64) -> f64 {
    rand_distr::Gamma::new(shape, 1.0 / rate)
        .map_or(shape / rate, |law| rng.sample(law))
        .max(f64::MIN_POSITIVE)
}

/// A normal or Student-t draw.
fn standard(rng: &mut Stream, degrees_of_freedom: f64) -> f64 {
    standard_normal(rng)
        / if degrees_of_freedom.is_finite() {
            gamma(rng, 0.5 * degrees_of_freedom, 0.5 * degrees_of_freedom).sqrt()
        } else {
            1.0
        }
}

/// Simulated surveys, on the natural scale.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replicate {
    /// For each survey, in the order added, an estimate for each area that really has one.
    pub surveys: Vec<Vec<Option<f64>>>,
}

impl SmallAreaDensity {
    /// `count` draws of every area's true value from the prior, on the natural scale.
    pub fn prior_values(&self, count: usize, seed: u64) -> Result<Vec<Vec<f64>>, Error> {
        let Specification {
            model,
            priors,
            regression,
            map,
            ..
        } = &*self.specification;
        let areas = self.specification.areas;
        check::memory(
            format_args!("{count} draws of {areas} areas"),
            &[8, count, areas + 3],
            "use fewer",
        )?;
        let draw = |number| {
            let rng = &mut stream(subseed(seed, "prior areas"), number);
            let normal = |[mean, sd]: [f64; 2], rng: &mut Stream| mean + sd * standard_normal(rng);
            let level = regression.intercept.map_or(0.0, |prior| normal(prior, rng));
            let mut values = vec![level; areas];
            for column in &regression.columns {
                add_scaled(&mut values, normal(column.prior, rng), &column.centred());
            }
            for grouping in &regression.groupings {
                let sd = grouping.scale()
                    * if let GroupSpread::Learned(_) = grouping.spread {
                        standard_normal(rng)
                    } else {
                        1.0
                    };
                let effects: Vec<f64> = grouping
                    .labels
                    .iter()
                    .map(|_| sd * standard_normal(rng))
                    .collect();
                let centre = mean(&effects);
                values
                    .iter_mut()
                    .zip(&grouping.of_area)
                    .for_each(|(value, &group)| *value += effects[group] - centre);
            }
            let mut spread = priors.area_spread * standard_normal(rng);
            if let Some(map) = map {
                // The squared sine of a uniform angle is Beta(½, ½).
                let angle = std::f64::consts::FRAC_PI_2 * rng.random::<f64>();
                add_scaled(&mut values, spread * angle.sin(), &map.draw(rng));
                spread *= angle.cos();
            }
            if let Some(links) = &self.specification.links
                && let Some(walked) = links.walked()
            {
                spread =
                    spread.hypot(links.walk_scale(priors) * standard_normal(rng) * walked.sqrt());
            }
            let degrees_of_freedom = if model.area_effects == Tails::StudentT {
                gamma(rng, 2.0, 0.1)
            } else {
                f64::INFINITY
            };
            values
                .into_iter()
                .map(|value| {
                    model
                        .scale
                        .back(value + spread * standard(rng, degrees_of_freedom))
                })
                .collect()
        };
        Ok((0..count).into_par_iter().map(draw).collect())
    }
}

impl Posterior {
    /// Surveys on their errors' scale, with fresh real change, and fresh area effects if asked.
    fn simulate(&self, draw: usize, new_effects: bool, rng: &mut Stream) -> Vec<Vec<Option<f64>>> {
        let draw = &self.draws[draw];
        let models = &self.specification.surveys;
        let mut surveys = vec![vec![None; self.specification.areas]; models.len()];
        for area in 0..self.specification.areas {
            let centre = draw.centre(area);
            let first = match new_effects {
                true => draw.spread * standard(rng, draw.degrees_of_freedom),
                false => draw.truths[area] - centre,
            };
            let effects = draw.effects_from(first, |_| standard_normal(rng));
            for (number, values) in surveys.iter_mut().enumerate() {
                let Some(entry) = &models[number].entries[area] else {
                    continue;
                };
                let law = models[number].law;
                let own = &draw.surveys[number];
                let (expected, _) = law.expected(centre + own.shift + effects[number]);
                values[area] = Some(match law.is_of_counts() {
                    true => law.draw_rate(expected, entry.sample, rng),
                    false => {
                        expected
                            + own.errors.scale_of(entry)
                                * standard(rng, own.errors.degrees_of_freedom)
                    }
                });
            }
        }
        surveys
    }

    /// Replicates every survey `count` times, from evenly spaced draws. The areas' true values are
    /// kept; real change and survey errors are drawn afresh.
    pub fn replicate(&self, count: usize, seed: u64) -> Result<Vec<Replicate>, Error> {
        let areas = self.specification.areas;
        let surveys = self.specification.surveys.len();
        check::memory(
            format_args!("{count} replicates of {areas} areas"),
            &[32, count, areas + 3, surveys],
            "use fewer",
        )?;
        let replicate = |number: usize| {
            let surveys = self.simulate(
                number * self.draws.len() / count,
                false,
                &mut stream(subseed(seed, "replicates"), number),
            );
            let natural = |(survey, values): (&SurveyModel, Vec<Option<f64>>)| {
                values
                    .into_iter()
                    .map(|value| Some(survey.law.natural(value?, self.specification.model.scale)))
                    .collect()
            };
            Replicate {
                surveys: self
                    .specification
                    .surveys
                    .iter()
                    .zip(surveys)
                    .map(natural)
                    .collect(),
            }
        };
        Ok((0..count).into_par_iter().map(replicate).collect())
    }

    /// Whether each area's first survey lies inside its central mixed predictive interval: that of
    /// a new area like it, with the same spatial effect if there is one. An ordinary posterior check cannot fail here, because each area has a
    /// parameter of its own. A censored survey is inside unless its end is too rarely reached.
    pub fn mixed_coverage(&self, probability: f64, seed: u64) -> Result<Vec<Option<bool>>, Error> {
        let tail = 0.5 - 0.5 * check::FRACTION.one("probability", probability)?;
        let entries = &self.specification.surveys[0].entries;
        let either_side = |draw: usize| {
            let simulated = self
                .simulate(draw, true, &mut stream(subseed(seed, "mixed check"), draw))
                .swap_remove(0);
            simulated
                .into_iter()
                .zip(entries)
                .map(|(value, entry)| (value, entry.map(|entry| entry.value)))
                .map(|(value, seen)| [value <= seen, value >= seen].map(usize::from))
                .collect()
        };
        let add = |a: Vec<[usize; 2]>, b: Vec<[usize; 2]>| {
            a.into_iter()
                .zip(b)
                .map(|(a, b)| [a[0] + b[0], a[1] + b[1]])
                .collect()
        };
        let counts = (0..self.draws.len())
            .into_par_iter()
            .map(either_side)
            .reduce(|| vec![[0; 2]; entries.len()], add);
        let inside = |(counts, entry): ([usize; 2], &Option<Entry>)| {
            let [below, above] = counts.map(|count| count as f64 / self.draws.len() as f64);
            let censored = entry.as_ref()?.censored;
            Some((below >= tail || censored > 0.0) && (above >= tail || censored < 0.0))
        };
        Ok(counts.into_iter().zip(entries).map(inside).collect())
    }
}
