use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_traits::{Estimate, check};

use super::VarianceMethod;
use super::effects::Effects;
use super::solution::Solution;
use crate::basis::Basis;
use crate::beliefs::Beliefs;
use crate::survey::Sampling;
use crate::{Error, Ranking, Scale};

/// One area's result, on the natural scale.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct AreaEstimate {
    /// The best predictor of its true value: the mean given the data. On a curved scale that is not the
    /// mean of that scale taken back.
    pub estimate: f64,
    /// Its mean squared error.
    pub mse: f64,
    /// The weight on the area's own survey, from 0 to 1. The rest is on the regression, and on any
    /// neighbours.
    pub survey_weight: f64,
    /// What the area would get without a survey.
    pub synthetic: f64,
    /// The predictor of the model's value, on the model's scale. It takes no account of a finite population.
    pub scaled_estimate: f64,
    /// Its mean squared error there.
    pub scaled_mse: f64,
}

/// A regression coefficient, on the model's scale.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Coefficient {
    /// `intercept`, or the covariate's name.
    pub name: String,
    /// Its value and standard error.
    pub estimate: Estimate,
}

/// A fitted [`FayHerriot`](crate::FayHerriot) model.
#[derive(Debug, Clone)]
pub struct FayHerriotFit {
    pub(super) basis: Basis,
    pub(super) effects: Effects,
    pub(super) method: VarianceMethod,
    pub(super) solution: Solution,
    pub(crate) beliefs: Beliefs,
    areas: Vec<AreaEstimate>,
}

impl FayHerriotFit {
    pub(super) fn new(
        basis: Basis,
        effects: Effects,
        sampling: Sampling,
        scale: Scale,
        method: VarianceMethod,
    ) -> Result<Self, Error> {
        let (solution, components) =
            Solution::new(&basis, &effects, &sampling.observations, method)?;
        let beliefs = Beliefs {
            scale,
            sampling,
            components,
        };
        let estimate = |area: usize| {
            let scaled = beliefs.scaled(area);
            let actual = beliefs.actual(area, solution.predict(&beliefs, area));
            let unsurveyed = solution.synthetic[area];
            let [least, greatest] = beliefs.range();
            AreaEstimate {
                estimate: actual.mean,
                mse: actual.variance,
                survey_weight: solution.survey_weights[area],
                synthetic: unsurveyed.back_from(scale).mean.clamp(least, greatest),
                scaled_estimate: scaled.mean,
                scaled_mse: scaled.variance,
            }
        };
        let areas: Vec<AreaEstimate> = (0..beliefs.areas()).into_par_iter().map(estimate).collect();
        if let Some(area) = areas
            .iter()
            .position(|own| !(own.estimate + own.mse).is_finite())
        {
            return Err(Error::Area {
                area,
                problem: "its estimate overflows".into(),
            });
        }
        Ok(Self {
            basis,
            effects,
            method,
            solution,
            beliefs,
            areas,
        })
    }

    /// The scale that the model worked on. For proportions that is the [logit](crate::Variances::Pooled).
    pub fn scale(&self) -> Scale {
        self.beliefs.scale
    }

    /// Each area's result, surveyed or not.
    pub fn areas(&self) -> &[AreaEstimate] {
        &self.areas
    }

    /// Each area's central interval that holds this `probability`, such as 0.9.
    pub fn intervals(&self, probability: f64) -> Result<Vec<[f64; 2]>, Error> {
        self.beliefs.intervals(probability)
    }

    /// Each area's chance of being above `line`, which is on the natural scale.
    #[doc(alias = "exceedance")]
    pub fn probabilities_above(&self, line: f64) -> Result<Vec<f64>, Error> {
        self.beliefs.probabilities_above(line)
    }

    /// The areas' ranks in some `draws` of their true values, from 1 to 100,000. A few hundred will do.
    ///
    /// Each area is drawn on its own. Errors that areas share move them together and leave their
    /// order alone, so the intervals of ranks are on the wide side.
    pub fn ranking(&self, draws: usize, seed: u64) -> Result<Ranking, Error> {
        check::count("draws", draws, 1..=100_000)?;
        let request = format_args!("{draws} draws of {} areas", self.areas.len());
        check::memory(
            request,
            &[3 * size_of::<f64>(), draws, self.areas.len()],
            "take fewer draws",
        )?;
        Ranking::of(&self.beliefs.draws(draws, seed))
    }

    /// The variance between areas about the regression, on the model's scale: its estimate, or its
    /// posterior mean. With [neighbours](crate::FayHerriot::neighbours) it is σ², the variance of the part of
    /// an area's effect that is its own.
    pub fn area_variance(&self) -> f64 {
        self.solution.variation.variance
    }

    /// The spatial correlation ρ of a model with [neighbours](crate::FayHerriot::neighbours): its estimate,
    /// or its posterior mean. It is 0 if the variance [is 0](Self::is_at_boundary), and `None` without
    /// neighbours.
    ///
    /// It is the multiple of its neighbours' mean effect that enters an area's own. The correlation between
    /// two neighbours' effects is usually much smaller.
    #[doc(alias("rho", "spatialcorr", "autocorrelation"))]
    pub fn spatial_correlation(&self) -> Option<f64> {
        matches!(self.effects, Effects::Spatial(_)).then_some(self.solution.variation.correlation)
    }

    /// Whether that variance was estimated as 0, so that the surveys get no weight of their own. The
    /// default method never does that.
    pub fn is_at_boundary(&self) -> bool {
        self.area_variance() == 0.0
    }

    /// Any intercept, and then the covariates' coefficients.
    pub fn coefficients(&self) -> &[Coefficient] {
        &self.solution.coefficients
    }

    /// The log likelihood at the most probable parameters, on the model's scale. For counts it is that of
    /// their normal stand-ins, and cannot be compared between models.
    pub fn log_likelihood(&self) -> f64 {
        self.solution.log_likelihood
    }
}
