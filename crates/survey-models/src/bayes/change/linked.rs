//! Areas whose effects at several surveys are linked.
//!
//! With the pilot's normal stand-ins for the surveys, an area's effects are jointly normal. The sampler
//! moves in coordinates that are standardised by that distribution, so they are all but independent of
//! one another and of the other parameters.

use wherenext_model::{Distribution, Expr, Normal, StudentT};

use super::Links;
use super::steps::Step;
use crate::bayes::likelihood::Likelihood;
use crate::bayes::writer::Writer;
use crate::bayes::{Tails, name};

/// The distribution of one survey's effects given its parents' and all the stand-ins.
#[derive(Clone)]
struct Conditional<'m> {
    precision: Expr<'m>,
    /// The precision times the mean, where the parents' effects are 0.
    weighted_value: Expr<'m>,
    /// What each parent's effect adds to that.
    couplings: Vec<Expr<'m>>,
}

impl<'m> Writer<'m> {
    /// Integrates out the effects one survey at a time, from the last. `levels` are each survey's true
    /// values but for the effects, and `steps` lead to each survey from its parents.
    fn conditionals(
        &self,
        links: &Links,
        levels: &[Expr<'m>],
        steps: &[Step<'m>],
    ) -> Vec<Conditional<'m>> {
        let start = |survey: usize| {
            let guess = &self.pilot.surveys[survey];
            Conditional {
                precision: self.m.constant(&guess.precisions),
                weighted_value: self.m.constant(&guess.weighted_values)
                    - levels[survey] * &guess.precisions,
                couplings: vec![self.m.constant(0.0); links.parents[survey].len()],
            }
        };
        let mut all: Vec<Conditional<'m>> = (0..levels.len()).map(start).collect();

        for &survey in links.order.iter().rev().chain(&[0]) {
            let Step { weights, spread } = &steps[survey];
            let of_step = spread.square().recip();
            let mut own = all[survey].clone();
            own.precision = own.precision + of_step;
            for (coupling, &weight) in own.couplings.iter_mut().zip(weights) {
                *coupling = *coupling + weight * of_step;
            }

            let variance = own.precision.recip();
            let parents = &links.parents[survey];
            for (at, &parent) in parents.iter().enumerate() {
                let gain = own.couplings[at] * variance;
                let shared = |other: usize| {
                    weights[at] * weights[other] * of_step - gain * own.couplings[other]
                };
                let theirs = &mut all[parent];
                theirs.weighted_value = theirs.weighted_value + gain * own.weighted_value;
                theirs.precision = theirs.precision + shared(at);
                for (other, &earlier) in parents[..at].iter().enumerate() {
                    let place = links.parents[parent].partition_point(|&own| own < earlier);
                    theirs.couplings[place] = theirs.couplings[place] - shared(other);
                }
            }
            all[survey] = own;
        }
        all
    }

    /// Writes the areas' values at every survey, about these `centres`, and the surveys' likelihoods.
    pub fn linked_areas(&self, links: &Links, centres: Expr<'m>, spread: Expr<'m>) {
        let m = self.m;
        let model = &self.specification.model;
        let surveys = &self.specification.surveys;
        let area_tails = self.degrees_of_freedom(name::AREA_FREEDOM, model.area_effects);
        let error_tails = self.degrees_of_freedom(name::ERROR_FREEDOM, model.survey_errors);
        let mut levels = vec![centres];
        levels.extend((1..surveys.len()).map(|survey| centres + self.shift(survey)));
        let steps = self.steps(links, spread);
        let conditionals = self.conditionals(links, &levels, &steps);

        // The effects as the density has them, and as the draws do.
        let mut effects = [0; 2].map(|_| vec![m.constant(0.0); surveys.len()]);
        for &survey in [0].iter().chain(&links.order) {
            let own = &surveys[survey];
            let name = if survey == 0 {
                name::AREA.into()
            } else {
                own.name(name::CHANGE)
            };
            let Step {
                ref weights,
                spread,
            } = steps[survey];
            let Conditional {
                precision,
                weighted_value,
                ref couplings,
            } = conditionals[survey];
            let from_parents = |start: Expr<'m>, factors: &[Expr<'m>], effects: &[Expr<'m>]| {
                let each = links.parents[survey].iter().zip(factors);
                each.fold(start, |sum, (&parent, &factor)| {
                    sum + factor * effects[parent]
                })
            };

            for (effects, free) in effects.iter_mut().zip(self.area_coordinates(&name)) {
                let mean = from_parents(weighted_value, couplings, effects) / precision;
                effects[survey] = mean + free / precision.sqrt();
            }
            let [change, recorded] = effects
                .each_ref()
                .map(|effects| effects[survey] - from_parents(m.constant(0.0), weights, effects));
            m.derived(
                &name,
                if survey == 0 {
                    centres + recorded
                } else {
                    recorded / spread
                },
            );

            let prior = match model.area_effects {
                Tails::StudentT if survey == 0 => {
                    StudentT::new(area_tails, 0.0, spread).log_density(change)
                }
                _ => Normal::new(0.0, spread).log_density(change),
            };
            self.prior(&name, prior - 0.5 * precision.ln());
            let [level, slope, degrees] = self.variance_function(survey);
            let inputs = [
                levels[survey] + effects[0][survey],
                level,
                slope,
                degrees,
                error_tails,
            ];
            m.term(
                &own.name("likelihood__"),
                m.apply(Likelihood::new(own).alone(), &inputs),
            );
        }
    }
}
