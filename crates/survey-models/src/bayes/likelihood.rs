//! One survey's log likelihood and its gradient, in a few fused passes over the areas.

use std::sync::Arc;

use wherenext_model::{Gradients, Inputs, Operation, Shape};
use wherenext_numerics::elementary::exp;
use wherenext_numerics::gamma::{digamma, ln_gamma};
use wherenext_numerics::normal::LN_SQRT_TAU;
use wherenext_numerics::slice::{sum, sum_of_logs};
use wherenext_numerics::{map_over, student, sums_over};

use super::law::Law;
use super::survey_model::{Entry, SurveyModel, log_cdf};

/// A survey's entries, column by column. Those that do not count have zeros.
struct Columns {
    law: Law,
    /// For counts: each sample's size, and the part of the log likelihood that is constant.
    samples: Vec<f64>,
    log_constant: f64,
    values: Vec<f64>,
    precisions: Vec<f64>,
    sizes: Vec<f64>,
    design_effects: Vec<f64>,
    censored: Vec<(usize, Entry)>,
    /// Over the entries with a density: their count, sizes and log inverse scales.
    plain: [f64; 3],
    /// Over those with a design effect: their count, sizes and log design effects.
    published: [f64; 3],
}

#[derive(Clone)]
pub(super) struct Likelihood {
    columns: Arc<Columns>,
    /// The gradient in the true values.
    pub derivatives: Vec<f64>,
    /// That in the variance function's three numbers, and in the errors' degrees of freedom.
    pub scalar_gradient: [f64; 4],
    /// 1 over each area's design effect.
    inverses: Vec<f64>,
}

/// The log density of `count` standard normal or Student-t values with these `squares`, and its derivative
/// in the degrees of freedom. Each square and each of the normal `derivatives` is multiplied by the
/// value's weight, which makes the derivatives Student's.
#[inline(always)]
pub(super) fn apply_tails(
    squares: &mut [f64],
    derivatives: &mut [f64],
    scratch: &mut [f64],
    degrees_of_freedom: f64,
    count: f64,
) -> (f64, f64) {
    if degrees_of_freedom.is_infinite() {
        return (-count * LN_SQRT_TAU - 0.5 * sum(squares), 0.0);
    }
    map_over(
        [],
        [squares, derivatives, scratch],
        #[inline(always)]
        |[], [square, derivative, _]| {
            let weight = (degrees_of_freedom + 1.0) / (degrees_of_freedom + square);
            [
                weight * square,
                weight * derivative,
                square.mul_add(1.0 / degrees_of_freedom, 1.0),
            ]
        },
    );
    let logs = sum_of_logs(scratch);
    (
        count * student::log_peak(degrees_of_freedom) - 0.5 * (degrees_of_freedom + 1.0) * logs,
        count * student::log_peak_derivative(degrees_of_freedom)
            + 0.5 * (sum(squares) / degrees_of_freedom - logs),
    )
}

impl Likelihood {
    pub fn new(survey: &SurveyModel) -> Self {
        let plain = |entry: &Entry| entry.censored == 0.0;
        let column = |part: &dyn Fn(&Entry) -> f64| {
            survey
                .entries
                .iter()
                .map(|entry| {
                    entry
                        .as_ref()
                        .filter(|entry| plain(entry))
                        .map_or(0.0, part)
                })
                .collect::<Vec<_>>()
        };
        let totals = |last: &dyn Fn(&Entry) -> Option<f64>| {
            let rows = survey
                .entries
                .iter()
                .flatten()
                .filter(|entry| plain(entry))
                .filter_map(|entry| Some([1.0, entry.size, last(entry)?.ln()]));
            rows.fold([0.0; 3], |sum, row| [0, 1, 2].map(|i| sum[i] + row[i]))
        };
        let columns = Columns {
            law: survey.law,
            samples: column(&|entry| entry.sample),
            log_constant: match survey.law.is_of_counts() {
                true => sum(&column(&|entry| {
                    survey.law.log_constant(entry.value, entry.sample)
                })),
                false => 0.0,
            },
            values: column(&|entry| entry.value),
            precisions: column(&|entry| entry.inverse_scale.powi(2)),
            sizes: column(&|entry| entry.size),
            design_effects: column(&|entry| entry.design_effect.unwrap_or(0.0)),
            censored: survey
                .entries
                .iter()
                .enumerate()
                .filter_map(|(area, entry)| Some((area, entry.filter(|entry| !plain(entry))?)))
                .collect(),
            plain: totals(&|entry| Some(entry.inverse_scale)),
            published: totals(&|entry| entry.design_effect),
        };
        let ones = vec![1.0; survey.entries.len()];
        Self {
            columns: Arc::new(columns),
            derivatives: ones.clone(),
            scalar_gradient: [0.0; 4],
            inverses: ones,
        }
    }

    /// The log likelihood of counts.
    #[inline(always)]
    fn counts(&mut self, truths: &[f64], terms: &mut [f64], law: Law) -> f64 {
        map_over(
            [truths, &self.columns.values, &self.columns.samples],
            [&mut *terms, &mut self.derivatives],
            #[inline(always)]
            |[truth, rate, sample], _| {
                // An area without a survey counts for nothing, however large its value.
                let truth = if sample > 0.0 { truth } else { 0.0 };
                [
                    law.log_kernel(rate, sample, truth),
                    sample * (rate - law.expected(truth).0),
                ]
            },
        );
        self.columns.log_constant + sum(terms)
    }

    /// Writes each area's squared standardised error, and its derivative under normal errors.
    #[inline(always)]
    fn standardise(&mut self, truths: &[f64], squares: &mut [f64], law: Law) {
        map_over(
            [truths],
            [&mut *squares],
            #[inline(always)]
            |[truth], _| [law.exponential(truth)],
        );
        let inputs = [
            truths,
            &self.inverses,
            &self.columns.values,
            &self.columns.precisions,
        ];
        map_over(
            inputs,
            [squares, &mut self.derivatives],
            #[inline(always)]
            |[truth, inverse, value, precision], [exponential, _]| {
                let (expected, rate) = law.expected_from(truth, exponential);
                let score = (value - expected) * precision * inverse;
                [score * (value - expected), score * rate]
            },
        );
    }

    /// The published design effects as gamma data about the variance function.
    #[inline(always)]
    fn published_variances(&mut self, level: f64, slope: f64, degrees_of_freedom: f64) -> f64 {
        let Columns {
            sizes,
            design_effects,
            published: [count, size_sum, log_sum],
            ..
        } = &*self.columns;
        let [ratios, sized] = sums_over(
            [&design_effects[..], &self.inverses, sizes],
            |[effect, inverse, size]| [effect * inverse, effect * inverse * size],
        );
        let half = 0.5 * degrees_of_freedom;
        let misfit = log_sum - level * count - slope * size_sum - ratios;
        self.scalar_gradient[0] += half * (ratios - count);
        self.scalar_gradient[1] += half * (sized - size_sum);
        self.scalar_gradient[2] = 0.5 * (count * (half.ln() + 1.0 - digamma(half)) + misfit);
        count * (half * half.ln() - ln_gamma(half)) + half * misfit - log_sum
    }

    /// The log likelihood, given the variance function's level, slope and degrees of freedom, and
    /// the errors' degrees of freedom. Leaves the gradient in the two fields for it.
    #[inline(always)]
    pub fn evaluate(
        &mut self,
        truths: &[f64],
        [level, slope, design_degrees]: [f64; 3],
        degrees_of_freedom: f64,
        [squares, scratch]: [&mut [f64]; 2],
    ) -> f64 {
        // Each arm names its law, so that its loop is compiled for that one alone.
        match self.columns.law {
            Law::Binomial => return self.counts(truths, squares, Law::Binomial),
            Law::Poisson => return self.counts(truths, squares, Law::Poisson),
            Law::Linear => self.standardise(truths, squares, Law::Linear),
            Law::Root => self.standardise(truths, squares, Law::Root),
            Law::Arcsine => self.standardise(truths, squares, Law::Arcsine),
            Law::SmoothedArcsine => {
                map_over(
                    [&self.columns.sizes],
                    [&mut self.inverses],
                    #[inline(always)]
                    |[size], _| [exp(size.mul_add(-slope, -level))],
                );
                self.standardise(truths, squares, Law::Arcsine);
            }
        }
        let [count, size_sum, log_inverse_scales] = self.columns.plain;
        let (mut value, tail_gradient) = apply_tails(
            squares,
            &mut self.derivatives,
            scratch,
            degrees_of_freedom,
            count,
        );
        let [total, sized] = sums_over([squares, &self.columns.sizes], |[square, size]| {
            [square, square * size]
        });
        self.scalar_gradient = [
            0.5 * (total - count),
            0.5 * (sized - size_sum),
            0.0,
            tail_gradient,
        ];
        value += log_inverse_scales - 0.5 * (level * count + slope * size_sum);

        for (area, entry) in &self.columns.censored {
            let (expected, rate) = Law::Arcsine.expected(truths[*area]);
            let inverse_scale =
                entry.censored * entry.inverse_scale * exp(-0.5 * (level + slope * entry.size));
            let gap = (expected - entry.value) * inverse_scale;
            let tail = log_cdf(gap, degrees_of_freedom);
            value += tail.value;
            self.derivatives[*area] = tail.x_derivative * inverse_scale * rate;
            self.scalar_gradient[0] -= 0.5 * tail.x_derivative * gap;
            self.scalar_gradient[1] -= 0.5 * tail.x_derivative * gap * entry.size;
            self.scalar_gradient[3] += tail.degrees_of_freedom_derivative;
        }
        if self.columns.law.has_variance_function() {
            value += self.published_variances(level, slope, design_degrees);
        }
        value
    }

    pub fn alone(self) -> LikelihoodAlone {
        let scratch = [self.inverses.clone(), self.inverses.clone()];
        LikelihoodAlone {
            likelihood: self,
            scratch,
        }
    }
}

/// The log likelihood as an operation of its own. Its inputs are the true values, and then the four
/// numbers that [`Likelihood::evaluate`] takes.
#[derive(Clone)]
pub(super) struct LikelihoodAlone {
    likelihood: Likelihood,
    scratch: [Vec<f64>; 2],
}

impl Operation for LikelihoodAlone {
    fn shape(&self, _: &[Shape]) -> Result<Shape, String> {
        Ok(Shape::Scalar)
    }

    #[inline(always)]
    fn forward(&mut self, inputs: Inputs<'_>, output: &mut [f64]) {
        let [design @ .., degrees_of_freedom] = [1, 2, 3, 4].map(|input| inputs.get(input)[0]);
        let [squares, terms] = &mut self.scratch;
        output[0] =
            self.likelihood
                .evaluate(inputs.get(0), design, degrees_of_freedom, [squares, terms]);
    }

    #[inline(always)]
    fn backward(&mut self, _: Inputs<'_>, _: &[f64], seed: &[f64], gradients: &mut Gradients<'_>) {
        gradients.add_scaled(0, seed[0], &self.likelihood.derivatives);
        for (input, derivative) in (1..).zip(self.likelihood.scalar_gradient) {
            gradients.add(input, seed[0] * derivative);
        }
    }
}
