use rand::RngExt;
use rayon::prelude::*;
use wherenext_numerics::optimize;
use wherenext_numerics::stream::{Stream, stream, subseed};
use wherenext_traits::FieldEnsemble;

use super::Posterior;
use super::posterior::{Draw, WaveDraw};
use super::simulate::gamma;
use super::wave::{Wave, log_cdf};

/// The areas' true values on the model's scale, as a mixture of Gaussian fields, one for each draw.
///
/// A Student-t variable is normal given a latent scale, and a censored survey is ordinary given its
/// latent value. Each member draws those, and linearises each survey at the member's own mode. Areas
/// are then independent within a member; what they share lies between members.
#[derive(Debug, Clone, PartialEq)]
pub struct AreaField {
    members: Vec<(Vec<f64>, Vec<f64>)>,
}

/// A survey and its parameters, its latent value and variance, and where it is linearised.
type Latent<'a> = (&'a Wave, &'a WaveDraw, f64, f64, f64);

/// The factor on a Student-t variable's precision, drawn given its standardised `value`.
fn latent_precision(rng: &mut Stream, freedom: f64, value: f64) -> f64 {
    if freedom.is_finite() { gamma(rng, 0.5 * (freedom + 1.0), 0.5 * (freedom + value * value)) } else { 1.0 }
}

/// A normal or Student-t draw below `limit`.
fn below(rng: &mut Stream, freedom: f64, limit: f64) -> f64 {
    let drop = -rng.sample::<f64, _>(rand::distr::Open01).ln();
    let target = log_cdf(limit, freedom).value - drop;
    // The search runs on the arcsinh, which spans heavy tails in a few steps.
    let excess = |at: f64| log_cdf(at.sinh(), freedom).value - target;
    optimize::root(excess, (-200.0, excess(-200.0)), (limit.asinh(), drop), 1e-6).sinh()
}

impl Posterior {
    /// The fit as a field, for asking `wherenext-voi` which areas are worth surveying again. The line
    /// and the noise of a new survey are then on the model's scale.
    pub fn field(&self, seed: u64) -> AreaField {
        let member = |(number, draw): (usize, &Draw)| {
            let mut rng = stream(subseed(seed, "area field"), number);
            (0..self.specification.areas).map(|area| self.conditional(draw, area, &mut rng)).unzip()
        };
        AreaField { members: self.draws.par_iter().enumerate().map(member).collect() }
    }

    fn conditional(&self, draw: &Draw, area: usize, rng: &mut Stream) -> (f64, f64) {
        let centre = draw.regression[area];
        let own = latent_precision(rng, draw.freedom, (draw.truths[area] - centre) / draw.spread) / draw.spread.powi(2);
        let mut surveys = Vec::new();
        for (number, (wave, parameters)) in self.specification.waves.iter().zip(&draw.waves).enumerate() {
            let Some(entry) = &wave.entries[area] else { continue };
            let (truth, scale, freedom) =
                (draw.truth_in(number, area), parameters.errors.scale_of(entry), parameters.errors.freedom);
            let seen = (entry.value - wave.expected(truth).0) / scale;
            let error = if entry.censored == 0.0 {
                seen
            } else {
                -entry.censored * below(rng, freedom, -entry.censored * seen)
            };
            surveys.push((
                wave,
                parameters,
                wave.expected(truth).0 + scale * error,
                scale * scale / latent_precision(rng, freedom, error),
                truth,
            ));
        }
        let (mut mean, mut precision) = (centre, own);
        for _ in 0..3 {
            let mut pull = 0.0;
            // Each survey as a reading of the area's value plus real change, and that reading's precision.
            let linearised = |(wave, parameters, value, variance, at): &Latent<'_>| {
                let (expected, slope) = wave.expected(*at);
                let weight = slope / (variance + (slope * parameters.change_spread).powi(2));
                (weight * slope, weight * (value - expected + slope * (at - parameters.shift)))
            };
            precision = own;
            for (own_precision, own_pull) in surveys.iter().map(linearised) {
                (precision, pull) = (precision + own_precision, pull + own_pull);
            }
            mean = (pull + own * centre) / precision;
            for survey in &mut surveys {
                let (own_precision, own_pull) = linearised(survey);
                survey.4 = mean + survey.1.shift + survey.1.change_spread.powi(2) * (own_pull - own_precision * mean);
            }
        }
        // A curved scale skews the likelihood, which puts the mean beside the mode (Lindley 1980).
        let third_derivative = |(wave, parameters, _, variance, at): &Latent<'_>| {
            let [before, slope, after] = [-0.01, 0.0, 0.01].map(|step| wave.expected(at + step).1);
            let share = variance / (variance + (slope * parameters.change_spread).powi(2));
            -3.0 * slope * (after - before) / 0.02 / variance * share.powi(3)
        };
        (mean + 0.5 * surveys.iter().map(third_derivative).sum::<f64>() / precision.powi(2), 1.0 / precision)
    }
}

impl FieldEnsemble for AreaField {
    fn members(&self) -> usize {
        self.members.len()
    }

    fn places(&self) -> usize {
        self.members[0].0.len()
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        means.copy_from_slice(&self.members[member].0);
        variances.copy_from_slice(&self.members[member].1);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        for (out, &row) in out.chunks_mut(columns.len().max(1)).zip(rows) {
            let variance = self.members[member].1[row];
            out.iter_mut().zip(columns).for_each(|(out, &column)| *out = if column == row { variance } else { 0.0 });
        }
    }
}
