//! How areas vary over time.
//!
//! An area's *effect* at a survey is its true value then, less its regression and the survey's shift.
//! Each effect after the first is a weighted sum of some others, its parents, plus a normal change.

use serde::{Deserialize, Serialize};
use wherenext_model::{Distribution, Expr, HalfNormal, Normal, StudentT, Uniform};
use wherenext_traits::check;

use super::likelihood::Likelihood;
use super::writer::Writer;
use super::{Tails, name};
use crate::Error;

/// With no times, each weight on an earlier survey's change has a normal prior of this standard
/// deviation. That on the survey just before is wider, and centred between independence and a walk.
const CARRY_SD: f64 = 0.3;
const LATEST_CARRY: [f64; 2] = [0.5, 0.5];

/// The weights grow with the square of the number of surveys.
const MOST_CORRELATED: usize = 100;

/// How each area's true value changes between the surveys of a [`SmallAreaModel`](crate::SmallAreaModel).
///
/// Under all of them, each other survey also has a shift that all areas share. `times` has one entry for
/// each survey in the order added, the first included. They may be in any order and any unit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[doc(alias("time series", "temporal"))]
pub enum Change {
    /// The surveys' changes may be correlated in any way, which is learned. With just one other survey
    /// this is the same as [`Independent`](Self::Independent). With more, add them in order of time.
    #[default]
    Correlated,
    /// Each other survey's change from the first is independent of the rest. Where change builds up
    /// over several surveys, intervals are then too narrow.
    Independent,
    /// Each area walks away from its value at the first survey, with a variance in proportion to the time.
    RandomWalk {
        /// When each survey was taken.
        times: Vec<f64>,
    },
    /// Each area's effect is a stationary AR(1) process about the regression. Its correlation falls
    /// geometrically with time, and has a uniform prior at the surveys' mean gap.
    #[doc(alias = "autoregressive")]
    Ar1 {
        /// When each survey was taken.
        times: Vec<f64>,
    },
}

impl Change {
    /// What a saved model has if it names none.
    pub(super) fn of_first_format() -> Self {
        Self::Independent
    }

    /// Whether the draws hold the weights of its links. They are otherwise 1.
    pub(super) fn has_weights(&self) -> bool {
        matches!(self, Self::Correlated | Self::Ar1 { .. })
    }
}

/// Which effects each one is made from.
#[derive(Debug)]
pub(super) struct Links {
    /// The other surveys, each after its parents.
    pub order: Vec<usize>,
    /// For each survey.
    pub parents: Vec<Vec<usize>>,
    /// Each survey's time from its parent, if there are times.
    gaps: Vec<f64>,
}

impl Links {
    /// `None` if the changes are independent.
    pub fn new(change: &Change, surveys: usize) -> Result<Option<Self>, Error> {
        match change {
            Change::Independent => Ok(None),
            Change::Correlated if surveys <= 2 => Ok(None),
            Change::Correlated => {
                check::count(
                    "the number of surveys without times",
                    surveys,
                    1..=MOST_CORRELATED,
                )?;
                Ok(Some(Self {
                    order: (1..surveys).collect(),
                    parents: (0..surveys).map(|own| (0..own).collect()).collect(),
                    gaps: Vec::new(),
                }))
            }
            Change::RandomWalk { times } | Change::Ar1 { times } => {
                check::count("the number of surveys over time", surveys, 2..=usize::MAX)?;
                check::length("times", times.len(), surveys)?;
                check::MODERATE.all("times", times)?;
                Self::in_time(times).map(Some)
            }
        }
    }

    /// Each survey's parent is the next in time towards the first survey.
    fn in_time(times: &[f64]) -> Result<Self, Error> {
        let mut order: Vec<usize> = (1..times.len()).collect();
        let distance = |survey: usize| (times[survey] - times[0]).abs();
        order.sort_by(|&one, &other| distance(one).total_cmp(&distance(other)));

        let mut parents = vec![Vec::new(); times.len()];
        let mut gaps = vec![0.0; times.len()];
        let mut outermost = [0, 0];
        for &survey in &order {
            let side = usize::from(times[survey] > times[0]);
            let parent = std::mem::replace(&mut outermost[side], survey);
            parents[survey].push(parent);
            gaps[survey] = (times[survey] - times[parent]).abs();
            if !check::SCALE.holds(gaps[survey]) {
                let time = times[survey];
                return Err(Error::Model(format!(
                    "surveys {parent} and {survey} are both at time {time}"
                )));
            }
        }
        Ok(Self {
            order,
            parents,
            gaps,
        })
    }

    fn mean_gap(&self) -> f64 {
        self.gaps.iter().sum::<f64>() / self.order.len() as f64
    }
}

/// How one survey's effects come from its parents'.
struct Step<'m> {
    /// One for each parent.
    weights: Vec<Expr<'m>>,
    spread: Expr<'m>,
}

impl<'m> Writer<'m> {
    /// The step of each survey in the links' order, where area effects have this `spread`.
    fn steps(&self, links: &Links, spread: Expr<'m>) -> Vec<Step<'m>> {
        let m = self.m;
        let named = |survey: usize, stem: &str| self.specification.surveys[survey].name(stem);
        let recorded =
            |survey: usize, spread| m.derived(&named(survey, name::CHANGE_SPREAD), spread);
        let surveys = links.order.iter().copied();
        match self.specification.model.change {
            Change::RandomWalk { .. } => {
                let scale = self.specification.priors.change_spread / links.mean_gap().sqrt();
                let nearest = links.order[0];
                let guess = self.pilot.surveys[nearest].change_spread / links.gaps[nearest].sqrt();
                let per_unit = self.positive(name::CHANGE_SPREAD, guess, HalfNormal::new(scale));
                let step = |survey: usize| Step {
                    weights: vec![m.constant(1.0)],
                    spread: recorded(survey, per_unit * links.gaps[survey].sqrt()),
                };
                surveys.map(step).collect()
            }
            Change::Ar1 { .. } => {
                let [persistence, _] =
                    self.fraction(name::PERSISTENCE, 0.7, Uniform::new(0.0, 1.0));
                let step = |survey: usize| {
                    let log_weight = persistence.ln() * (links.gaps[survey] / links.mean_gap());
                    let renewed = -(2.0 * log_weight).exp_m1();
                    Step {
                        weights: vec![m.derived(&named(survey, name::CARRY), log_weight.exp())],
                        spread: recorded(survey, spread * renewed.sqrt()),
                    }
                };
                surveys.map(step).collect()
            }
            _ => surveys.map(|survey| self.learned_step(survey)).collect(),
        }
    }

    /// A survey's change from the first is a regression on the first's effect and the earlier changes.
    fn learned_step(&self, survey: usize) -> Step<'m> {
        let m = self.m;
        let own = &self.specification.surveys[survey];
        let mut means = vec![0.0; survey];
        let mut sds = vec![CARRY_SD; survey];
        if survey > 1 {
            [means[survey - 1], sds[survey - 1]] = LATEST_CARRY;
        }
        let name = own.name(name::CARRY);
        let coefficients = 0.1 * self.free(&name, survey) + &means;
        self.prior(&name, Normal::new(&means, &sds).log_density(coefficients));

        let mut weights: Vec<Expr<'m>> = (0..survey).map(|at| coefficients.at(at)).collect();
        weights[0] = 1.0 + 2.0 * weights[0] - coefficients.sum();
        m.derived(&name, m.concat(&weights));
        Step {
            weights,
            spread: self.change_spread(survey),
        }
    }

    /// The true values at a survey, where they have this prior `mean` and `spread`. The coordinates are
    /// standardised by that prior and the pilot's stand-in for the survey together, so there is no funnel.
    fn place(&self, survey: usize, name: &str, mean: Expr<'m>, spread: Expr<'m>) -> Expr<'m> {
        let guess = &self.pilot.surveys[survey];
        let variance = (spread.square().recip() + &guess.precisions).recip();
        let score = self.m.constant(&guess.weighted_values) - mean * &guess.precisions;
        self.prior(&format!("{name}_jacobian"), 0.5 * variance.ln());
        mean + variance * score + variance.sqrt() * self.free(name, self.specification.areas)
    }

    /// Writes the areas' values at every survey, about these `centres`, and the surveys' likelihoods.
    pub fn linked_areas(&self, links: &Links, centres: Expr<'m>, spread: Expr<'m>) {
        let m = self.m;
        let model = &self.specification.model;
        let error_tails = self.degrees_of_freedom(name::ERROR_FREEDOM, model.survey_errors);
        let observe = |survey: usize, truths: Expr<'m>| {
            let own = &self.specification.surveys[survey];
            let [level, slope, degrees] = self.variance_function(survey);
            let inputs = [truths, level, slope, degrees, error_tails];
            m.term(
                &own.name("likelihood__"),
                m.apply(Likelihood::new(own).alone(), &inputs),
            );
        };

        let first = m.derived(name::AREA, self.place(0, name::AREA, centres, spread));
        let area_tails = self.degrees_of_freedom(name::AREA_FREEDOM, model.area_effects);
        let prior = match model.area_effects {
            Tails::Normal => Normal::new(centres, spread).log_density(first),
            Tails::StudentT => StudentT::new(area_tails, centres, spread).log_density(first),
        };
        self.prior(name::AREA, prior);
        observe(0, first);

        let mut effects = vec![first - centres; links.parents.len()];
        for (&survey, step) in links.order.iter().zip(self.steps(links, spread)) {
            let name = self.specification.surveys[survey].name(name::CHANGE);
            let level = centres + self.shift(survey);
            let parents = links.parents[survey].iter().zip(step.weights);
            let mean = parents.fold(level, |sum, (&parent, weight)| {
                sum + weight * effects[parent]
            });

            let truths = self.place(survey, &name, mean, step.spread);
            m.derived(&name, (truths - mean) / step.spread);
            self.prior(&name, Normal::new(mean, step.spread).log_density(truths));
            observe(survey, truths);
            effects[survey] = truths - level;
        }
    }
}
