//! Everything that has a term for each area, as one operation of the model.
//!
//! An area's value is written as its approximate conditional mean, given the spreads and the
//! regression, plus its approximate conditional standard deviation times a free coordinate. So it is
//! centred where its survey is precise and non-centred where it is not, and no funnel arises either
//! way. Real change is treated alike. Under heavy tails the free coordinate passes through a sinh,
//! and the width follows the degrees of freedom, which leaves the sampler nearly normal shapes.

mod gradient;
pub(super) mod jump;

use std::sync::Arc;

use wherenext_model::{Gradients, Inputs, Operation, Shape};
use wherenext_numerics::elementary::exp;
use wherenext_numerics::map_over;
use wherenext_numerics::normal::LN_SQRT_TAU;
use wherenext_numerics::slice::{sum, sum_of_logs};

use super::Tails;
use super::likelihood::{Likelihood, apply_tails};
use super::pilot::Pilot;
use super::specification::Specification;

/// The operation's inputs. Each survey's follow the shared ones, and infinite degrees of freedom mean normal.
pub(super) mod input {
    pub const REGRESSION: usize = 0;
    pub const SPREAD: usize = 1;
    pub const AREA_FREEDOM: usize = 2;
    pub const ERROR_FREEDOM: usize = 3;
    pub const FREE: usize = 4;

    /// A survey's three numbers of the variance function start here.
    pub const fn design(survey: usize) -> usize {
        5 + 6 * survey
    }

    /// Then come its shift, its spread of real change, and the free coordinates of that change.
    pub const fn change(survey: usize) -> usize {
        design(survey) + 3
    }
}

/// What the pilot fixed.
struct Guide {
    /// Each survey's precisions and weighted values.
    surveys: Vec<(Vec<f64>, Vec<f64>)>,
    /// The share of each area's precision that its surveys give.
    surveyed: Vec<f64>,
    /// The rate of each area's sinh; `None` if all is normal.
    curvatures: Option<Vec<f64>>,
}

/// One survey's working space.
#[derive(Clone)]
struct Work {
    likelihood: Likelihood,
    truths: Vec<f64>,
    changes: Vec<f64>,
    /// The standard deviation of real change given the area's value, over its prior one.
    widths: Vec<f64>,
    change_gradient: Vec<f64>,
}

#[derive(Clone)]
pub(super) struct Effects {
    guide: Arc<Guide>,
    /// Whether the output is the areas' values and then each survey's changes, or the log density.
    records: bool,
    surveys: Vec<Work>,
    means: Vec<f64>,
    sds: Vec<f64>,
    /// The value's derivative in its free coordinate, and that of the log of this derivative.
    rates: Vec<f64>,
    bends: Vec<f64>,
    derivatives: Vec<f64>,
    prior_gradient: Vec<f64>,
    scratch: [Vec<f64>; 2],
    /// The area effects' weighted sum of squares, and the derivative in their degrees of freedom.
    prior_sums: (f64, f64),
}

/// A Student-t's width grows about as 1 + 1/ν. This is that excess, for an area whose surveys give
/// this share of its precision.
#[inline(always)]
fn widening(inputs: Inputs<'_>) -> impl Fn(f64) -> f64 + Copy + use<> {
    let [of_areas, of_errors] =
        [input::AREA_FREEDOM, input::ERROR_FREEDOM].map(|input| 1.0 / inputs.get(input)[0]);
    move |surveyed| surveyed.mul_add(of_errors - of_areas, 1.0 + of_areas)
}

impl Effects {
    pub fn new(specification: &Specification, pilot: &Pilot) -> Self {
        let model = &specification.model;
        let zeros = vec![0.0; specification.areas];
        let surveyed: Vec<f64> = (0..zeros.len())
            .map(|area| {
                1.0 - 1.0 / (1.0 + pilot.evidence(area, None).0 * pilot.area_spread.powi(2))
            })
            .collect();
        let [of_errors, of_areas] = [model.survey_errors, model.area_effects]
            .map(|tails| f64::from(tails == Tails::StudentT));
        // Tails are heavy only where one factor outweighs the others.
        let curvature = |share: &f64| {
            0.01 + of_errors * share * share / specification.surveys.len() as f64
                + 0.5 * of_areas * (1.0 - share).powi(2)
        };
        let curvatures =
            (of_errors + of_areas > 0.0).then(|| surveyed.iter().map(curvature).collect());
        let surveys = pilot
            .surveys
            .iter()
            .map(|survey| (survey.precisions.clone(), survey.weighted_values.clone()))
            .collect();
        let fresh = || zeros.clone();
        let work = |survey| Work {
            likelihood: Likelihood::new(survey),
            truths: fresh(),
            changes: fresh(),
            widths: fresh(),
            change_gradient: fresh(),
        };
        Self {
            guide: Arc::new(Guide {
                surveys,
                surveyed,
                curvatures,
            }),
            records: false,
            surveys: specification.surveys.iter().map(work).collect(),
            means: fresh(),
            sds: fresh(),
            rates: fresh(),
            bends: fresh(),
            derivatives: fresh(),
            prior_gradient: fresh(),
            scratch: [fresh(), fresh()],
            prior_sums: (0.0, 0.0),
        }
    }

    pub fn recording(self) -> Self {
        Self {
            records: true,
            ..self
        }
    }

    /// Turns the free coordinates into values and changes.
    #[inline(always)]
    fn place(&mut self, inputs: Inputs<'_>) {
        let Self {
            guide,
            surveys,
            means,
            sds,
            rates,
            bends,
            ..
        } = self;
        let own = inputs.get(input::SPREAD)[0].powi(-2);
        let (precisions, weighted_values) = &guide.surveys[0];
        // For now `sds` holds precisions, and `means` weighted values.
        map_over(
            [precisions, weighted_values, inputs.get(input::REGRESSION)],
            [sds, means],
            |[precision, weighted_value, centre], _| {
                [own + precision, own.mul_add(centre, weighted_value)]
            },
        );
        let Some((first, others)) = surveys.split_first_mut() else {
            return;
        };
        for (number, (work, (precisions, weighted_values))) in
            (1..).zip(others.iter_mut().zip(&guide.surveys[1..]))
        {
            let [shift, spread] =
                [0, 1].map(|offset| inputs.get(input::change(number) + offset)[0]);
            map_over(
                [precisions, weighted_values],
                [&mut work.widths, sds, means],
                #[inline(always)]
                |[precision, weighted_value], [_, total, total_weighted]| {
                    let share = 1.0 / (spread * spread).mul_add(precision, 1.0);
                    [
                        share.sqrt(),
                        share.mul_add(precision, total),
                        share.mul_add(weighted_value - shift * precision, total_weighted),
                    ]
                },
            );
        }
        map_over([], [sds, means], |[], [precision, weighted_value]| {
            let variance = 1.0 / precision;
            [variance.sqrt(), variance * weighted_value]
        });

        let free = inputs.get(input::FREE);
        let widening = widening(inputs);
        match &guide.curvatures {
            None => map_over(
                [free, means, sds],
                [&mut first.truths, rates],
                |[free, mean, sd], _| [sd.mul_add(free, mean), sd],
            ),
            Some(curvatures) => map_over(
                [free, means, sds, curvatures, &guide.surveyed],
                [&mut first.truths, rates, bends],
                #[inline(always)]
                |[free, mean, sd, rate, surveyed], _| {
                    let rising = exp(rate * free);
                    let width = 0.5 * sd * widening(surveyed);
                    let falling = 1.0 / rising;
                    [
                        width.mul_add((rising - falling) / rate, mean),
                        width * (rising + falling),
                        rate * (rising - falling) / (rising + falling),
                    ]
                },
            ),
        }
        for (number, (work, (precisions, weighted_values))) in
            (1..).zip(others.iter_mut().zip(&guide.surveys[1..]))
        {
            let [shift, spread] =
                [0, 1].map(|offset| inputs.get(input::change(number) + offset)[0]);
            let free = inputs.get(input::change(number) + 2);
            map_over(
                [
                    precisions,
                    weighted_values,
                    &work.widths,
                    &first.truths,
                    free,
                ],
                [&mut work.changes, &mut work.truths],
                #[inline(always)]
                |[precision, weighted_value, width, truth, free], _| {
                    let change = width
                        * (spread * width)
                            .mul_add(weighted_value - precision * (truth + shift), free);
                    [change, spread.mul_add(change, truth + shift)]
                },
            );
        }
    }

    /// The log density, with the Jacobian of [`place`](Self::place).
    #[inline(always)]
    fn log_density(&mut self, inputs: Inputs<'_>) -> f64 {
        let [squares, terms] = &mut self.scratch;
        let count = self.means.len() as f64;
        let inverse_spread = 1.0 / inputs.get(input::SPREAD)[0];
        map_over(
            [&self.surveys[0].truths, inputs.get(input::REGRESSION)],
            [squares, &mut self.prior_gradient],
            |[truth, centre], _| {
                let standardised = (truth - centre) * inverse_spread;
                [standardised * standardised, -standardised * inverse_spread]
            },
        );
        let (mut total, tail_gradient) = apply_tails(
            squares,
            &mut self.prior_gradient,
            terms,
            inputs.get(input::AREA_FREEDOM)[0],
            count,
        );
        self.prior_sums = (sum(squares), tail_gradient);
        map_over([&self.rates], [terms], |[rate], _| [rate * inverse_spread]);
        total += sum_of_logs(terms);
        for (number, work) in self.surveys.iter_mut().enumerate() {
            let design = [0, 1, 2].map(|offset| inputs.get(input::design(number) + offset)[0]);
            total += work.likelihood.evaluate(
                &work.truths,
                design,
                inputs.get(input::ERROR_FREEDOM)[0],
                [squares, terms],
            );
            if number > 0 {
                terms.copy_from_slice(&work.widths);
                total += sum_of_logs(terms)
                    - 0.5 * wherenext_numerics::slice::dot(&work.changes, &work.changes)
                    - count * LN_SQRT_TAU;
            }
        }
        total
    }
}

impl Operation for Effects {
    fn shape(&self, _: &[Shape]) -> Result<Shape, String> {
        Ok(if self.records {
            Shape::Vector(self.surveys.len() * self.means.len())
        } else {
            Shape::Scalar
        })
    }

    #[inline(always)]
    fn forward(&mut self, inputs: Inputs<'_>, output: &mut [f64]) {
        self.place(inputs);
        if !self.records {
            output[0] = self.log_density(inputs);
            return;
        }
        for (number, (part, work)) in output
            .chunks_mut(self.means.len())
            .zip(&self.surveys)
            .enumerate()
        {
            part.copy_from_slice(if number == 0 {
                &work.truths
            } else {
                &work.changes
            });
        }
    }

    #[inline(always)]
    fn backward(
        &mut self,
        inputs: Inputs<'_>,
        _: &[f64],
        seed: &[f64],
        gradients: &mut Gradients<'_>,
    ) {
        self.add_gradients(inputs, seed[0], gradients);
    }
}
