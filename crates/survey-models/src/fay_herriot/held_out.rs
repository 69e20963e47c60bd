//! Cross-validation: how each area's survey compares with what the other areas foretell.

use rayon::prelude::*;
use statrs::function::beta::checked_beta_reg;
use statrs::function::gamma::checked_gamma_ur;
use wherenext_numerics::normal;
use wherenext_traits::check;

use super::solution::Solution;
use super::{FayHerriot, design};
use crate::beliefs::Moments;
use crate::survey::Observation;
use crate::{Error, Scale};

/// With this many cases, and as many others, a count is as good as normal on the model's scale.
const MANY_CASES: f64 = 30.0;
/// Smaller counts are averaged over the area's value by the trapezoid rule, at this many standard
/// deviations apart and to this many steps each way. Their own spread is wider than a step.
const STEP: f64 = 0.25;
const STEPS: i32 = 20;

impl FayHerriot {
    /// For each surveyed area, the chance that its survey would have read lower than it did, going by
    /// a fit to other areas alone: the *probability integral transform*. A tie counts half.
    ///
    /// If the model is right these are spread evenly from 0 to 1, so nine in ten lie between 0.05 and
    /// 0.95. One that is very near an end marks an area that is unlike the rest, or a mistake.
    ///
    /// The surveyed areas are dealt in turn into `folds`, from 2 to 1,000, and the model is fitted
    /// without each. The result is `None` for an area with no survey, and for a fold without which
    /// the regression cannot be fitted.
    ///
    /// ```
    /// use wherenext_survey_models::{FayHerriot, Scale, Survey};
    ///
    /// // Simulated means, of which one has lost its decimal point.
    /// let survey = Survey::new(&[4.1, 5.2, 4.6, 48.0, 5.5, 4.9, 5.1, 4.4], &[0.3; 8])?;
    /// let chances = FayHerriot::new(Scale::Identity, &survey).cross_validate(8)?;
    /// assert!(chances[3] > Some(0.999) && chances[0] > Some(0.05));
    /// # Ok::<(), wherenext_survey_models::Error>(())
    /// ```
    #[doc(alias("PIT", "outliers", "residuals"))]
    pub fn cross_validate(&self, folds: usize) -> Result<Vec<Option<f64>>, Error> {
        check::count("folds", folds, 2..=1000)?;
        let (scale, sampling) = self.sampling()?;
        let all = sampling.observations;
        let columns = design::columns(&self.terms, !self.lacks_intercept, all.len())?;
        let surveyed_areas: Vec<usize> =
            (0..all.len()).filter(|&area| all[area].is_some()).collect();

        let mut chances = vec![None; all.len()];
        for fold in 0..folds.min(surveyed_areas.len()) {
            let held_out: Vec<usize> = surveyed_areas[fold..]
                .iter()
                .copied()
                .step_by(folds)
                .collect();
            let mut kept = all.clone();
            for &area in &held_out {
                kept[area] = None;
            }
            let is_kept: Vec<bool> = kept.iter().map(Option::is_some).collect();
            let Ok(basis) = self.basis(columns.clone(), &is_kept) else {
                continue;
            };
            let effects = self.effects(scale, &is_kept);
            let Ok((_, components)) =
                effects.and_then(|effects| Solution::new(&basis, &effects, &kept, self.method))
            else {
                continue;
            };

            let chance = |&area: &usize| {
                let parts = components.iter().map(|own| {
                    let value = Moments {
                        mean: own.means[area],
                        variance: own.variances[area],
                    };
                    (own.weight, value)
                });
                all[area].map(|observation| chance_of_less(observation, parts))
            };
            let found: Vec<Option<f64>> = held_out.par_iter().map(chance).collect();
            for (&area, chance) in held_out.iter().zip(found) {
                chances[area] = chance.filter(|chance| chance.is_finite());
            }
        }
        Ok(chances)
    }
}

/// The chance of a lower `observation`, if the area's value is a mixture of these weighted normal `parts`.
fn chance_of_less(observation: Observation, parts: impl Iterator<Item = (f64, Moments)>) -> f64 {
    let as_normal = match observation {
        Observation::Normal { value, variance } => Some((value, variance)),
        Observation::Binomial { share, size } => (size * share.min(1.0 - share) >= MANY_CASES)
            .then(|| {
                (
                    Scale::Logit.forward(share),
                    (size * share * (1.0 - share)).recip(),
                )
            }),
        Observation::Poisson { count, exposure } => {
            (count >= MANY_CASES).then(|| ((count / exposure).ln(), count.recip()))
        }
    };
    let Some((value, variance)) = as_normal else {
        let Moments { mean, variance } = Moments::of_mixture(parts);
        let at_step = |step: i32| {
            let score = STEP * f64::from(step);
            STEP * normal::density(score)
                * chance_of_fewer(observation, mean + score * variance.sqrt())
        };
        return (-STEPS..=STEPS).map(at_step).sum();
    };
    let of_part = |(weight, own): (f64, Moments)| {
        weight * normal::cdf((value - own.mean) / (own.variance + variance).sqrt())
    };
    parts.map(of_part).sum()
}

/// The chance of a smaller count, and half that of the same one, if the area has this `value`.
/// The incomplete beta and gamma functions extend that to effective counts, which are not whole.
fn chance_of_fewer(observation: Observation, value: f64) -> f64 {
    let count = match observation {
        Observation::Binomial { share, size } => share * size,
        Observation::Poisson { count, .. } => count,
        Observation::Normal { .. } => return f64::NAN,
    };
    let at_most = |cases: f64| match observation {
        _ if cases <= -1.0 => Some(0.0),
        Observation::Binomial { size, .. } if cases >= size => Some(1.0),
        Observation::Binomial { size, .. } => {
            checked_beta_reg(size - cases, cases + 1.0, Scale::Logit.back(-value)).ok()
        }
        Observation::Poisson { exposure, .. } => {
            checked_gamma_ur(cases + 1.0, exposure * value.exp()).ok()
        }
        Observation::Normal { .. } => None,
    };
    [count - 1.0, count]
        .iter()
        .map(|&cases| 0.5 * at_most(cases).unwrap_or(f64::NAN))
        .sum()
}
