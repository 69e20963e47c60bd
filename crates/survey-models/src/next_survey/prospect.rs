//! What further interviews would do for one area.

use rayon::prelude::*;
use wherenext_numerics::{bivariate, normal};
use wherenext_traits::check;

use super::Aim;
use crate::Error;
use crate::beliefs::Beliefs;
use crate::survey::{Observation, Unit};

/// The numbers of interviews that are tried grow by this factor.
const GROWTH: f64 = 1.08;

pub(super) struct Prospect {
    /// Today's mean squared error.
    variance: f64,
    /// The variance of an estimate from one interview, over that of what it estimates.
    noise: f64,
    /// The units that are left to interview.
    units: f64,
    goal: Goal,
}

#[derive(Clone, Copy)]
enum Goal {
    /// How many standard deviations the estimate is from the line.
    Line {
        distance: f64,
    },
    Error {
        target: f64,
    },
}

impl Prospect {
    pub fn of_each(beliefs: &Beliefs, aim: Aim) -> Result<Vec<Self>, Error> {
        let sampling = &beliefs.sampling;
        let is_binomial = |own: &Observation| matches!(own, Observation::Binomial { .. });
        let simple_random = sampling.observations.iter().flatten().all(is_binomial);
        if sampling.units.is_none() && !simple_random {
            let problem = "a plan needs the survey's `sizes`, to know what one interview tells";
            return Err(Error::Model(problem.into()));
        }
        let chances = match aim {
            Aim::Line(line) => beliefs.probabilities_above(line)?,
            Aim::StandardError(target) | Aim::RelativeError(target) => {
                check::SCALE.one("the target", target)?;
                Vec::new()
            }
        };

        let prospect = |area: usize| {
            let natural = beliefs.natural(area);
            let actual = beliefs.actual(area, natural);
            let unit = sampling
                .units
                .as_ref()
                .map_or(Unit::DesignEffect(1.0), |all| all[area]);
            let unsampled = sampling.unsampled.as_ref().map(|all| all[area]);
            let share = unsampled.map_or(1.0, |own| own.share);
            Self {
                variance: actual.variance,
                noise: (unit.variance(beliefs.scale, natural) * share * share / actual.variance)
                    .max(1e-12),
                units: unsampled.map_or(f64::INFINITY, |own| own.count),
                goal: match aim {
                    Aim::Line(_) => Goal::Line {
                        distance: normal::quantile(chances[area]).abs().min(40.0),
                    },
                    Aim::StandardError(target) => Goal::Error { target },
                    Aim::RelativeError(share) => Goal::Error {
                        target: (share * actual.mean.abs()).max(1e-100),
                    },
                },
            }
        };
        Ok((0..beliefs.areas()).into_par_iter().map(prospect).collect())
    }

    /// The share of the variance that `count` interviews remove.
    fn explained(&self, count: f64) -> f64 {
        if count == 0.0 || self.variance == 0.0 {
            return 0.0;
        }
        1.0 / (1.0 + self.noise.min(1e200) * (1.0 / count - 1.0 / self.units).max(0.0))
    }

    pub fn error_after(&self, count: f64) -> f64 {
        (self.variance * (1.0 - self.explained(count))).sqrt()
    }

    /// The numbers of interviews that are worth trying, from 0 to at most a `limit`.
    pub fn counts_up_to(&self, limit: f64) -> Vec<f64> {
        let enough = match self.goal {
            _ if self.variance == 0.0 => 0.0,
            Goal::Line { .. } => f64::INFINITY,
            Goal::Error { target } if target * target >= self.variance => 0.0,
            Goal::Error { target } => {
                let odds_left = 1.0 / (self.variance / (target * target) - 1.0);
                (odds_left / self.noise + 1.0 / self.units).recip().ceil()
            }
        };
        let most = limit.min(enough);
        let mut counts = vec![0.0];
        while let Some(&last) = counts.last()
            && last < most
        {
            counts.push((last * GROWTH + 1.0).floor().min(most));
        }
        counts
    }

    /// The loss that each of some `counts` of interviews is expected to leave.
    pub fn losses(&self, counts: &[f64]) -> Vec<f64> {
        let distance = match self.goal {
            Goal::Line { distance } => distance,
            Goal::Error { target } => {
                let excess = |&count: &f64| (self.error_after(count) / target - 1.0).max(0.0);
                return counts.iter().map(excess).collect();
            }
        };

        // The call changes if the estimate moves across the line. That move and the truth are jointly normal.
        let correlations: Vec<f64> = counts
            .iter()
            .map(|&count| self.explained(count).sqrt())
            .collect();
        let crossings: Vec<f64> = correlations
            .iter()
            .map(|own| distance / own.max(1e-100))
            .collect();
        let mut losses = vec![0.0; counts.len()];
        bivariate::upper_orthant(
            &crossings,
            &vec![distance; counts.len()],
            &correlations,
            &mut losses,
        );
        for (loss, crossing) in losses.iter_mut().zip(crossings) {
            let rightly_changed = *loss;
            let wrongly_changed = normal::cdf(-crossing) - rightly_changed;
            *loss = (normal::cdf(-distance) - rightly_changed + wrongly_changed).max(0.0);
        }
        losses
    }
}
