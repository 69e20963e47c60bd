use rand::RngExt;
use rayon::prelude::*;
use wherenext_numerics::stream::{Stream, stream, subseed};
use wherenext_numerics::{optimize, stats};
use wherenext_traits::{FieldEnsemble, check};

use super::Posterior;
use super::draw::{Draw, SurveyDraw};
use super::simulate::gamma;
use super::survey_model::{SurveyModel, log_cdf};
use crate::{Error, Scale};

/// The areas' true values on the model's scale, as a mixture of Gaussian fields, one for each draw.
///
/// A Student-t variable is normal given a latent scale, and a censored survey is ordinary given its
/// latent value. Each member draws those, and linearises each survey at the member's own mode. Areas
/// are then independent within a member; what they share lies between members.
#[derive(Debug, Clone, PartialEq)]
pub struct AreaField {
    members: Vec<(Vec<f64>, Vec<f64>)>,
    /// The scale that lines are given on, and that of the members.
    line_scale: Scale,
    scale: Scale,
}

/// A survey as if it were normal, and the truth at which it is linearised.
struct Latent<'a> {
    survey: &'a SurveyModel,
    parameters: &'a SurveyDraw,
    value: f64,
    /// A count has a sample instead.
    variance: f64,
    sample: f64,
    at: f64,
}

impl Latent<'_> {
    /// What it would read without error, that reading's derivative in the truth, and its variance.
    fn line(&self) -> [f64; 3] {
        let (expected, derivative) = self.survey.law.expected(self.at);
        [
            expected,
            derivative,
            if self.survey.law.is_of_counts() {
                derivative.max(1e-100) / self.sample
            } else {
                self.variance
            },
        ]
    }

    /// Its precision and weighted value, as a reading of the area's value plus real change.
    fn evidence(&self) -> (f64, f64) {
        let [expected, derivative, variance] = self.line();
        let weight = derivative / (variance + (derivative * self.parameters.change_spread).powi(2));
        (
            weight * derivative,
            weight * (self.value - expected + derivative * (self.at - self.parameters.shift)),
        )
    }

    /// That of its log likelihood. A normal one has three like terms, and a count has one.
    fn third_derivative(&self) -> f64 {
        let [_, derivative, variance] = self.line();
        let terms = if self.survey.law.is_of_counts() {
            1.0
        } else {
            3.0
        };
        let [before, after] = [-0.01, 0.01].map(|step| self.survey.law.expected(self.at + step).1);
        let share = variance / (variance + (derivative * self.parameters.change_spread).powi(2));
        -terms * derivative * (after - before) / 0.02 / variance * share.powi(3)
    }
}

/// The factor on a Student-t variable's precision, drawn given its standardised `value`.
fn latent_precision(rng: &mut Stream, degrees_of_freedom: f64, value: f64) -> f64 {
    if degrees_of_freedom.is_finite() {
        gamma(
            rng,
            0.5 * (degrees_of_freedom + 1.0),
            0.5 * (degrees_of_freedom + value * value),
        )
    } else {
        1.0
    }
}

/// A normal or Student-t draw below `limit`. statrs's t quantile is wrong in the far tail.
fn below(rng: &mut Stream, degrees_of_freedom: f64, limit: f64) -> f64 {
    let drop = -rng.sample::<f64, _>(rand::distr::Open01).ln();
    let target = log_cdf(limit, degrees_of_freedom).value - drop;
    // The search runs on the arcsinh, which spans heavy tails in a few steps.
    let excess = |at: f64| log_cdf(at.sinh(), degrees_of_freedom).value - target;
    optimize::root(
        excess,
        (-200.0, excess(-200.0)),
        (limit.asinh(), drop),
        1e-6,
    )
    .sinh()
}

impl Posterior {
    /// The fit as a field, for asking `wherenext-voi` which areas are worth surveying again. It knows its
    /// scale, so lines and losses are on the natural one. The noise of a new survey is on the model's.
    pub fn natural_field(&self, seed: u64) -> AreaField {
        AreaField {
            line_scale: Scale::Identity,
            ..self.field(seed)
        }
    }

    /// Like [`natural_field`](Self::natural_field), for lines and losses that are on the scale asked for,
    /// such as log odds.
    pub fn field(&self, seed: u64) -> AreaField {
        let member = |(number, draw): (usize, &Draw)| {
            let mut rng = stream(subseed(seed, "area field"), number);
            (0..self.specification.areas)
                .map(|area| self.conditional(draw, area, &mut rng))
                .unzip()
        };
        AreaField {
            members: self.draws.par_iter().enumerate().map(member).collect(),
            line_scale: self.specification.asked_scale,
            scale: self.specification.model.scale,
        }
    }

    /// For proportions: the variance on the model's scale of a new simple random sample of this `size`
    /// in each area, at its estimated rate. That is the noise to plan with, for each place of the field.
    pub fn sampling_variances(&self, size: f64) -> Result<Vec<f64>, Error> {
        let size = check::SCALE.one("size", size)?;
        let scale = self.specification.model.scale;
        let rates: Vec<f64> = (0..self.specification.areas)
            .map(|area| stats::mean(&self.across(|draw| scale.back(draw.truths[area]))))
            .collect();
        check::FRACTION.all("the areas' rates", &rates)?;
        let variance =
            |rate: f64| (scale.slope(rate) * (rate * (1.0 - rate)).sqrt()).powi(2) / size;
        Ok(rates.into_iter().map(variance).collect())
    }

    /// An area's mean and precision before its first survey, given its effects at any linked times.
    fn given_other_times(&self, draw: &Draw, area: usize, rng: &mut Stream) -> (f64, f64) {
        let centre = draw.centre(area);
        let effect = draw.truths[area] - centre;
        let mut precision = latent_precision(rng, draw.degrees_of_freedom, effect / draw.spread)
            / draw.spread.powi(2);
        if self.specification.links.is_none() {
            return (centre, precision);
        }
        let mut weighted_value = 0.0;
        for other in &draw.surveys {
            if let Some(&(0, weight)) = other.parents.first() {
                let standardised = weight / other.change_spread;
                precision += standardised * standardised;
                weighted_value += standardised * (other.changes[area] + standardised * effect);
            }
        }
        (centre + weighted_value / precision, precision)
    }

    fn conditional(&self, draw: &Draw, area: usize, rng: &mut Stream) -> (f64, f64) {
        let (centre, own) = self.given_other_times(draw, area, rng);
        // Where changes are linked, the other surveys speak through the values at their times.
        let heard = if self.specification.links.is_some() {
            1
        } else {
            draw.surveys.len()
        };
        let mut latents = Vec::new();
        for (number, survey) in self.specification.surveys[..heard].iter().enumerate() {
            let parameters = &draw.surveys[number];
            let Some(entry) = &survey.entries[area] else {
                continue;
            };
            let truth = draw.truth_in(number, area);
            let scale = parameters.errors.scale_of(entry);
            let degrees_of_freedom = parameters.errors.degrees_of_freedom;
            let seen = (entry.value - survey.law.expected(truth).0) / scale;
            let error = if entry.censored == 0.0 {
                seen
            } else {
                -entry.censored * below(rng, degrees_of_freedom, -entry.censored * seen)
            };
            latents.push(Latent {
                survey,
                parameters,
                value: survey.law.expected(truth).0 + scale * error,
                variance: scale * scale / latent_precision(rng, degrees_of_freedom, error),
                sample: entry.sample,
                at: truth,
            });
        }
        let mut mean = centre;
        let mut precision = own;
        for _ in 0..3 {
            let mut weighted_value = 0.0;
            precision = own;
            for (own_precision, own_weighted) in latents.iter().map(Latent::evidence) {
                precision += own_precision;
                weighted_value += own_weighted;
            }
            mean = (weighted_value + own * centre) / precision;
            for survey in &mut latents {
                let (own_precision, own_weighted) = survey.evidence();
                let SurveyDraw {
                    shift,
                    change_spread,
                    ..
                } = survey.parameters;
                survey.at =
                    mean + shift + change_spread.powi(2) * (own_weighted - own_precision * mean);
            }
        }
        // A curved scale skews the likelihood, which puts the mean beside the mode (Lindley 1980).
        (
            mean + 0.5 * latents.iter().map(Latent::third_derivative).sum::<f64>()
                / precision.powi(2),
            1.0 / precision,
        )
    }
}

impl FieldEnsemble for AreaField {
    fn members(&self) -> usize {
        self.members.len()
    }

    fn places(&self) -> usize {
        self.members[0].0.len()
    }

    fn latent_value(&self, value: f64) -> f64 {
        match self.line_scale == self.scale {
            true => value,
            false => self.scale.of_line(self.line_scale.back(value)),
        }
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        means.copy_from_slice(&self.members[member].0);
        variances.copy_from_slice(&self.members[member].1);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        for (out, &row) in out.chunks_mut(columns.len().max(1)).zip(rows) {
            let variance = self.members[member].1[row];
            out.iter_mut()
                .zip(columns)
                .for_each(|(out, &column)| *out = if column == row { variance } else { 0.0 });
        }
    }
}
