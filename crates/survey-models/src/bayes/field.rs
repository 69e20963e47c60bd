use rand::RngExt;
use rayon::prelude::*;
use wherenext_numerics::stream::{Stream, stream, subseed};
use wherenext_numerics::{optimize, stats};
use wherenext_traits::{FieldEnsemble, check};

use super::Posterior;
use super::posterior::{Draw, WaveDraw};
use super::simulate::gamma;
use super::wave::{Wave, log_cdf};
use crate::{Error, Scale};

/// The areas' true values on the model's scale, as a mixture of Gaussian fields, one for each draw.
///
/// A Student-t variable is normal given a latent scale, and a censored survey is ordinary given its
/// latent value. Each member draws those, and linearises each survey at the member's own mode. Areas
/// are then independent within a member; what they share lies between members.
#[derive(Debug, Clone, PartialEq)]
pub struct AreaField {
    members: Vec<(Vec<f64>, Vec<f64>)>,
    /// What takes a line to the members' scale.
    line_scale: Scale,
}

/// A survey as if it were normal, and the truth at which it is linearised.
struct Latent<'a> {
    wave: &'a Wave,
    parameters: &'a WaveDraw,
    value: f64,
    /// A binomial survey has a sample instead.
    variance: f64,
    sample: f64,
    at: f64,
}

impl Latent<'_> {
    /// What it would read without error, that reading's slope in the truth, and its variance.
    fn line(&self) -> [f64; 3] {
        let (expected, slope) = self.wave.expected(self.at);
        [
            expected,
            slope,
            if self.wave.binomial {
                slope.max(1e-100) / self.sample
            } else {
                self.variance
            },
        ]
    }

    /// Its precision and pull, as a reading of the area's value plus real change.
    fn evidence(&self) -> (f64, f64) {
        let [expected, slope, variance] = self.line();
        let weight = slope / (variance + (slope * self.parameters.change_spread).powi(2));
        (
            weight * slope,
            weight * (self.value - expected + slope * (self.at - self.parameters.shift)),
        )
    }

    /// That of its log likelihood. A normal one has three like terms, and a binomial one has one.
    fn third_derivative(&self) -> f64 {
        let ([_, slope, variance], terms) =
            (self.line(), if self.wave.binomial { 1.0 } else { 3.0 });
        let [before, after] = [-0.01, 0.01].map(|step| self.wave.expected(self.at + step).1);
        let share = variance / (variance + (slope * self.parameters.change_spread).powi(2));
        -terms * slope * (after - before) / 0.02 / variance * share.powi(3)
    }
}

/// The factor on a Student-t variable's precision, drawn given its standardised `value`.
fn latent_precision(rng: &mut Stream, freedom: f64, value: f64) -> f64 {
    if freedom.is_finite() {
        gamma(rng, 0.5 * (freedom + 1.0), 0.5 * (freedom + value * value))
    } else {
        1.0
    }
}

/// A normal or Student-t draw below `limit`. statrs's t quantile is wrong in the far tail.
fn below(rng: &mut Stream, freedom: f64, limit: f64) -> f64 {
    let drop = -rng.sample::<f64, _>(rand::distr::Open01).ln();
    let target = log_cdf(limit, freedom).value - drop;
    // The search runs on the arcsinh, which spans heavy tails in a few steps.
    let excess = |at: f64| log_cdf(at.sinh(), freedom).value - target;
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
            line_scale: self.specification.model.scale,
            ..self.field(seed)
        }
    }

    /// Like [`natural_field`](Self::natural_field), for lines and losses that are on the model's scale,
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
            line_scale: Scale::Identity,
        }
    }

    /// For proportions: the variance on the model's scale of a new simple random sample of this `size`
    /// in each area, at its estimated rate. That is the noise to plan with, for each place of the field.
    pub fn sampling_variances(&self, size: f64) -> Result<Vec<f64>, Error> {
        let size = check::SCALE.one("size", size)?;
        let rates: Vec<f64> = (0..self.specification.areas)
            .map(|area| Ok(stats::mean(&self.values(area)?)))
            .collect::<Result<_, Error>>()?;
        check::FRACTION.all("the areas' rates", &rates)?;
        let variance = |rate: f64| {
            (self.specification.model.scale.slope(rate) * (rate * (1.0 - rate)).sqrt()).powi(2)
                / size
        };
        Ok(rates.into_iter().map(variance).collect())
    }

    fn conditional(&self, draw: &Draw, area: usize, rng: &mut Stream) -> (f64, f64) {
        let centre = draw.regression[area];
        let own = latent_precision(
            rng,
            draw.freedom,
            (draw.truths[area] - centre) / draw.spread,
        ) / draw.spread.powi(2);
        let mut surveys = Vec::new();
        for (number, (wave, parameters)) in
            self.specification.waves.iter().zip(&draw.waves).enumerate()
        {
            let Some(entry) = &wave.entries[area] else {
                continue;
            };
            let (truth, scale, freedom) = (
                draw.truth_in(number, area),
                parameters.errors.scale_of(entry),
                parameters.errors.freedom,
            );
            let seen = (entry.value - wave.expected(truth).0) / scale;
            let error = if entry.censored == 0.0 {
                seen
            } else {
                -entry.censored * below(rng, freedom, -entry.censored * seen)
            };
            surveys.push(Latent {
                wave,
                parameters,
                value: wave.expected(truth).0 + scale * error,
                variance: scale * scale / latent_precision(rng, freedom, error),
                sample: entry.sample,
                at: truth,
            });
        }
        let (mut mean, mut precision) = (centre, own);
        for _ in 0..3 {
            let mut pull = 0.0;
            precision = own;
            for (own_precision, own_pull) in surveys.iter().map(Latent::evidence) {
                (precision, pull) = (precision + own_precision, pull + own_pull);
            }
            mean = (pull + own * centre) / precision;
            for survey in &mut surveys {
                let (
                    (own_precision, own_pull),
                    WaveDraw {
                        shift,
                        change_spread,
                        ..
                    },
                ) = (survey.evidence(), survey.parameters);
                survey.at =
                    mean + shift + change_spread.powi(2) * (own_pull - own_precision * mean);
            }
        }
        // A curved scale skews the likelihood, which puts the mean beside the mode (Lindley 1980).
        (
            mean + 0.5 * surveys.iter().map(Latent::third_derivative).sum::<f64>()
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
        self.line_scale.of_line(value)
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
