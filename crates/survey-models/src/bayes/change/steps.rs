//! Each kind of change, as the weights and the spread that lead from some effects to the next.

use wherenext_model::{Distribution, Expr, HalfNormal, Normal};

use super::{Change, Links};
use crate::bayes::name;
use crate::bayes::writer::Writer;

/// With no times, each weight on an earlier survey's change has a normal prior of this standard
/// deviation. That on the survey just before is wider, and centred between independence and a walk.
const CARRY_SD: f64 = 0.3;
const LATEST_CARRY: [f64; 2] = [0.5, 0.5];

/// With no times, the logs of the surveys' own spreads of change differ by this. Each alone is poorly told
/// from the sampling error.
const LOG_SPREAD_SD: f64 = 0.4;

/// How one survey's effects come from its parents'.
#[derive(Clone)]
pub(super) struct Step<'m> {
    /// One for each parent.
    pub weights: Vec<Expr<'m>>,
    pub spread: Expr<'m>,
}

impl<'m> Writer<'m> {
    /// Each survey's step. The first survey's has no parents, and the spread of the effects there.
    pub(super) fn steps(&self, links: &Links, spread: Expr<'m>) -> Vec<Step<'m>> {
        let (spread, in_order) = match self.specification.model.change {
            Change::RandomWalk { .. } => self.random_walk(links, spread),
            Change::Ar1 { .. } => (spread, self.autoregression(links, spread)),
            _ => (spread, self.learned_steps(links)),
        };
        let mut steps = vec![
            Step {
                weights: Vec::new(),
                spread
            };
            links.parents.len()
        ];
        for (&survey, step) in links.order.iter().zip(in_order) {
            steps[survey] = step;
        }
        steps
    }

    /// A step from one parent, with no weight if that is 1.
    fn recorded_step(&self, survey: usize, weight: Option<Expr<'m>>, spread: Expr<'m>) -> Step<'m> {
        let own = &self.specification.surveys[survey];
        let weight = weight.map(|weight| self.m.derived(&own.name(name::CARRY), weight));
        Step {
            weights: vec![weight.unwrap_or_else(|| self.m.constant(1.0))],
            spread: self.m.derived(&own.name(name::CHANGE_SPREAD), spread),
        }
    }

    /// The spread of the effects at the first survey, and the other surveys' steps in the links' order.
    fn random_walk(&self, links: &Links, earliest: Expr<'m>) -> (Expr<'m>, Vec<Step<'m>>) {
        let nearest = links.order[0];
        let guess = self.pilot.surveys[nearest].change_spread / links.gaps[nearest].sqrt();
        let prior = HalfNormal::new(links.walk_scale(&self.specification.priors));
        let per_unit = self.positive(name::CHANGE_SPREAD, guess, prior);
        let variance = |survey: usize| earliest.square() + per_unit.square() * links.ages[survey];

        let step = |&survey: &usize| {
            let spread = per_unit * links.gaps[survey].sqrt();
            let parent = links.parents[survey][0];
            if links.ages[survey] > links.ages[parent] {
                return self.recorded_step(survey, None, spread);
            }
            // Backwards in time, a walk is drawn towards where it began.
            let weight = variance(survey) / variance(parent);
            self.recorded_step(survey, Some(weight), spread * weight.sqrt())
        };
        (variance(0).sqrt(), links.order.iter().map(step).collect())
    }

    fn autoregression(&self, links: &Links, spread: Expr<'m>) -> Vec<Step<'m>> {
        let [persistence, _] = self.uniform(name::PERSISTENCE, 0.7);
        self.m.derived(name::PERSISTENCE, persistence);
        let step = |&survey: &usize| {
            let log_weight = persistence.ln() * (links.gaps[survey] / links.mean_gap());
            let renewed = -(2.0 * log_weight).exp_m1();
            self.recorded_step(survey, Some(log_weight.exp()), spread * renewed.sqrt())
        };
        links.order.iter().map(step).collect()
    }

    fn learned_steps(&self, links: &Links) -> Vec<Step<'m>> {
        let guess = self.pilot.surveys[1].change_spread;
        let prior = HalfNormal::new(self.specification.priors.change_spread);
        let typical = self.positive(name::CHANGE_SPREAD, guess, prior);
        let step = |&survey: &usize| {
            let name = self.specification.surveys[survey].name(name::CHANGE_SPREAD);
            let log_ratio = LOG_SPREAD_SD * self.free(&name, 1).at(0);
            self.prior(
                &name,
                Normal::new(0.0, LOG_SPREAD_SD).log_density(log_ratio),
            );
            Step {
                weights: self.learned_weights(survey, links.parents[survey].len()),
                spread: self.m.derived(&name, typical * log_ratio.exp()),
            }
        };
        links.order.iter().map(step).collect()
    }

    /// A survey's change from the first is a regression on the first's effect and the earlier changes.
    fn learned_weights(&self, survey: usize, count: usize) -> Vec<Expr<'m>> {
        let m = self.m;
        let own = &self.specification.surveys[survey];
        let mut means = vec![0.0; count];
        let mut sds = vec![CARRY_SD; count];
        if count > 1 {
            [means[count - 1], sds[count - 1]] = LATEST_CARRY;
        }
        let name = own.name(name::CARRY);
        let coefficients = 0.1 * self.free(&name, count) + &means;
        self.prior(&name, Normal::new(&means, &sds).log_density(coefficients));

        let mut weights: Vec<Expr<'m>> = (0..count).map(|at| coefficients.at(at)).collect();
        weights[0] = 1.0 + 2.0 * weights[0] - coefficients.sum();
        m.derived(&name, m.concat(&weights));
        weights
    }
}
