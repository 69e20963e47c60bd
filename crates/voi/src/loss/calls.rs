//! The loss of wrong calls about a line.

use wherenext_numerics::{map_over, normal, vectorized};

use super::{Goal, Normals, Outlook, Prospect, Rule, Threshold, Valuation, sharpening};
use crate::Error;
use crate::field::Field;

/// A [`Threshold`] set against a field: today's call at each place.
#[derive(Debug, Clone)]
pub struct Calls {
    /// With its line on the latent scale.
    pub(crate) threshold: Threshold,
    pub(crate) outlook: Outlook,
    stakes: Vec<f64>,
}

impl Goal for Threshold {
    type Loss = Calls;

    fn assess(&self, field: &mut Field<'_>) -> Result<Calls, Error> {
        let threshold = self.on_scale_of(field.source())?;
        let outlook = Outlook::new(&field.marginals, &threshold, &0.0.into())?;
        let mut calls = Calls {
            stakes: vec![0.0; field.places()],
            threshold,
            outlook,
        };

        for place in calls.outlook.undecided(self.rule().negligible()) {
            let beyond = calls.outlook.probabilities[place];
            let wrong = if calls.outlook.flagged[place] {
                1.0 - beyond
            } else {
                beyond
            };
            // A mistake that costs nothing can still be traded for one that does.
            let rule = calls.rule_of_change(place);
            let cost = if rule.miss > 0.0 {
                rule.miss
            } else {
                rule.false_alarm
            };
            calls.stakes[place] = self.weight(place) * cost * wrong;
        }
        Ok(calls)
    }
}

impl Calls {
    /// The rule under which "beyond" means that today's call is wrong, and "flagging" changes it.
    fn rule_of_change(&self, place: usize) -> Rule {
        let rule = self.threshold.rule();
        if self.outlook.flagged[place] {
            rule.mirrored()
        } else {
            rule
        }
    }

    /// How many standard deviations onto the wrong side of today's call each mean is.
    fn scores(&self, normals: &Normals) -> Vec<f64> {
        let score = |(at, &place): (usize, &usize)| {
            let beyond = self
                .threshold
                .score(normals.means[at], normals.variances[at]);
            if self.outlook.flagged[place] {
                -beyond
            } else {
                beyond
            }
        };
        normals.places.iter().enumerate().map(score).collect()
    }
}

impl Valuation for Calls {
    fn stakes(&self) -> &[f64] {
        &self.stakes
    }

    fn evpi(&self) -> f64 {
        self.outlook.total_risk()
    }

    /// One Gaussian with a skewed mixture's moments can be sure of a call that the mixture doubts. So
    /// these have its chance of being beyond the line instead of its mean.
    fn stand_ins(&self, field: &Field<'_>, places: &[usize]) -> Normals {
        let mut normals = Normals::pooled(&field.marginals, places);
        if field.marginals.members() > 1 {
            for (mean, &place) in normals.means.iter_mut().zip(places) {
                let score = normal::quantile(self.outlook.probabilities[place]);
                let gap = score * self.outlook.sds[place];
                *mean = self.threshold.line + self.threshold.side() * gap;
            }
        }
        normals
    }

    fn values(&self, normals: &Normals, shares: &[f64]) -> Vec<f64> {
        let scores = self.scores(normals);
        let mut values = vec![0.0; scores.len()];
        for flagged in [false, true] {
            let has_call = |&at: &usize| self.outlook.flagged[normals.places[at]] == flagged;
            let alike: Vec<usize> = (0..scores.len()).filter(has_call).collect();
            let Some(&first) = alike.first() else {
                continue;
            };
            let of_alike = |all: &[f64]| alike.iter().map(|&at| all[at]).collect::<Vec<_>>();
            let rule = self.rule_of_change(normals.places[first]);
            let saved = rule.flagging_values(&of_alike(&scores), &of_alike(shares));
            for (&at, saved) in alike.iter().zip(saved) {
                values[at] = self.threshold.weight(normals.places[at]) * saved;
            }
        }
        values
    }

    fn prospect(&self, normals: &Normals, shares: &[f64]) -> Box<dyn Prospect + '_> {
        let mut prospect = Changes::default();
        for (at, score) in self.scores(normals).into_iter().enumerate() {
            let place = normals.places[at];
            let towards_wrong = if self.outlook.flagged[place] {
                -1.0
            } else {
                1.0
            };
            let factor = sharpening(shares[at]);
            prospect.intercepts.push((score * factor) as f32);
            prospect
                .slopes
                .push((towards_wrong * self.threshold.side() * factor) as f32);

            let rule = self.rule_of_change(place);
            let unit = self.threshold.weight(place) / self.stakes[place];
            prospect.cutoffs.push(rule.cutoff as f32);
            prospect.gains_if_wrong.push((unit * rule.miss) as f32);
            prospect
                .costs_if_right
                .push((unit * rule.false_alarm) as f32);
        }
        Box::new(prospect)
    }
}

/// A place's summary is the chance that today's call is wrong: Φ(intercept + slope · shift). The call
/// changes once that reaches the cutoff.
#[derive(Default)]
struct Changes {
    intercepts: Vec<f32>,
    slopes: Vec<f32>,
    cutoffs: Vec<f32>,
    gains_if_wrong: Vec<f32>,
    costs_if_right: Vec<f32>,
}

impl Prospect for Changes {
    fn summarise(&self, shifts: &[f32], summaries: &mut [f32]) {
        vectorized(
            #[inline(always)]
            || {
                map_over(
                    [&self.intercepts, &self.slopes, shifts],
                    [summaries],
                    #[inline(always)]
                    |[intercept, slope, shift], _| {
                        [normal::rough_cdf(slope.mul_add(shift, intercept))]
                    },
                )
            },
        );
    }

    fn save(&self, summaries: &[f32], mass: f32, savings: &mut [f32]) {
        let inputs = [
            summaries,
            &self.cutoffs,
            &self.gains_if_wrong,
            &self.costs_if_right,
        ];
        let saving = move |[wrong, cutoff, gain, cost]: [f32; 4], _: [f32; 1]| {
            let advantage = gain * wrong - cost * (mass - wrong);
            [if wrong > cutoff * mass {
                advantage
            } else {
                0.0
            }]
        };
        vectorized(
            #[inline(always)]
            || map_over(inputs, [savings], saving),
        );
    }
}
