//! Predictions of the areas' means, and their errors.

use faer::Mat;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_numerics::linalg::{column, product};
use wherenext_traits::{Estimate, check};

use super::likelihood::{Profile, Trial};
use super::mixture::{Mixture, Part};
use super::summary::Summary;
use super::weighted::Estimator;
use crate::{AreaEstimate, Coefficient, Error};

/// A fitted [`UnitLevelModel`](crate::UnitLevelModel). See there for the model, and an example.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnitLevelFit {
    areas: Vec<AreaEstimate>,
    coefficients: Vec<Coefficient>,
    area_variance: f64,
    unit_variance: f64,
    degrees_of_freedom: f64,
    posterior: Vec<Component>,
}

/// Each area's Student distribution at one variance ratio, and that ratio's posterior probability.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Component {
    weight: f64,
    centres: Vec<f64>,
    scales: Vec<f64>,
}

/// One area's best linear predictor, if the variances are known.
struct Prediction {
    estimate: f64,
    synthetic: f64,
    survey_weight: f64,
    /// The mean squared error from the area's effect, the coefficients and the unsampled units.
    variance: f64,
    /// What that gains for each unit of variance in the ratio's estimate.
    sensitivity: f64,
}

/// Predicts the means of these `populations`, or the model's own values if there are none.
fn predict(
    summary: &Summary,
    trial: &Trial,
    populations: Option<&[f64]>,
) -> Result<Vec<Prediction>, Error> {
    let estimator = Estimator::new(summary, trial)?;
    let Estimator {
        sizes,
        sample_means,
        ..
    } = estimator;
    let population_means = &summary.population_means;
    let population = |area: usize| populations.map_or(f64::INFINITY, |own| own[area]);
    let unsampled = |area: usize| 1.0 - sizes[area] / population(area);
    let shrinkage = |area: usize| (1.0 + sizes[area] * trial.ratio).recip();
    let survey_weight = |area: usize| 1.0 - unsampled(area) * shrinkage(area);

    let coordinates = column(&estimator.coordinates);
    let synthetic = product(population_means.as_ref(), coordinates);
    let fitted = product(sample_means.as_ref(), coordinates);
    let contrasts = Mat::from_fn(sizes.len(), sample_means.ncols(), |area, at| {
        population_means[(area, at)] - survey_weight(area) * sample_means[(area, at)]
    });
    let of_coefficients = estimator.variances(&contrasts);
    let covariances = estimator.covariances(&contrasts);

    let prediction = |area: usize| {
        let residual = estimator.mean_values[area] - fitted[(area, 0)];
        let share = unsampled(area);
        let of_effect = share * share * trial.ratio * shrinkage(area);
        let of_units = share / population(area);
        let of_regression = of_coefficients[area] + 2.0 * survey_weight(area) * covariances[area];
        let mut own = Prediction {
            estimate: synthetic[(area, 0)] + survey_weight(area) * residual,
            synthetic: synthetic[(area, 0)],
            survey_weight: survey_weight(area),
            variance: trial.unit_variance * (of_effect + of_regression + of_units).max(0.0),
            sensitivity: trial.unit_variance
                * share
                * share
                * sizes[area]
                * shrinkage(area).powi(3),
        };
        // An area that was sampled whole is known, whatever the register says of its covariates.
        if summary.sizes[area] == population(area) {
            own.estimate = summary.mean_values[area];
            own.survey_weight = 1.0;
            own.variance = 0.0;
            own.sensitivity = 0.0;
        }
        own
    };
    Ok((0..sizes.len()).map(prediction).collect())
}

fn estimates(
    summary: &Summary,
    best: &Trial,
    populations: Option<&[f64]>,
) -> Result<Vec<AreaEstimate>, Error> {
    // Estimating the ratio adds to the error, and biases the plug-in error down by as much again.
    let ratio_variance = best.ratio_variance(summary);
    let mse = |own: &Prediction| own.variance + 2.0 * own.sensitivity * ratio_variance;
    let estimate = |(actual, modelled): (&Prediction, &Prediction)| AreaEstimate {
        estimate: actual.estimate,
        mse: mse(actual),
        survey_weight: actual.survey_weight,
        synthetic: actual.synthetic,
        scaled_estimate: modelled.estimate,
        scaled_mse: mse(modelled),
    };
    let actual = predict(summary, best, populations)?;
    let modelled = predict(summary, best, None)?;
    Ok(actual.iter().zip(&modelled).map(estimate).collect())
}

fn coefficients(
    summary: &Summary,
    best: &Trial,
    names: Vec<String>,
) -> Result<Vec<Coefficient>, Error> {
    let estimator = Estimator::new(summary, best)?;
    let values = product(
        summary.to_coefficients.as_ref(),
        column(&estimator.coordinates),
    );
    let variances = estimator.variances(&summary.to_coefficients);
    let coefficient = |(at, name): (usize, String)| Coefficient {
        name,
        estimate: Estimate {
            value: values[(at, 0)],
            standard_error: best.unit_variance.sqrt() * variances[at].sqrt(),
        },
    };
    Ok(names.into_iter().enumerate().map(coefficient).collect())
}

impl UnitLevelFit {
    pub(super) fn new(
        summary: &Summary,
        names: Vec<String>,
        populations: Option<&[f64]>,
    ) -> Result<Self, Error> {
        let (best, nodes) = Profile::solve(summary)?;
        let mut posterior = Vec::new();
        for node in nodes.iter().filter(|node| node.weight > 0.0) {
            let predictions = predict(summary, &Trial::new(summary, node.ratio)?, populations)?;
            posterior.push(Component {
                weight: node.weight,
                centres: predictions.iter().map(|own| own.estimate).collect(),
                scales: predictions.iter().map(|own| own.variance.sqrt()).collect(),
            });
        }

        let areas = estimates(summary, &best, populations)?;
        if let Some(area) = areas
            .iter()
            .position(|own| !(own.estimate + own.mse).is_finite())
        {
            let problem = "its estimate overflows".into();
            return Err(Error::Area { area, problem });
        }
        Ok(Self {
            areas,
            coefficients: coefficients(summary, &best, names)?,
            area_variance: best.ratio * best.unit_variance,
            unit_variance: best.unit_variance,
            degrees_of_freedom: summary.degrees_of_freedom(),
            posterior,
        })
    }

    /// Each area's EBLUP, sampled or not, in the order of the list of all areas.
    ///
    /// Its mean squared error is the second-order g₁ + g₂ + 2 g₃ of
    /// [Prasad and Rao (1990)](https://doi.org/10.1080/01621459.1990.10475320), at the REML estimates.
    /// That needs many areas, so take intervals from [`intervals`](Self::intervals) and not from it.
    #[doc(alias("EBLUP", "Prasad-Rao"))]
    pub fn areas(&self) -> &[AreaEstimate] {
        &self.areas
    }

    /// Each area's central interval that holds this `probability`, such as 0.9.
    ///
    /// Both variances are integrated out, so the intervals allow for having few areas, and keep their
    /// width when REML puts the area variance at 0. They need not be centred on the EBLUP. The priors are
    /// flat in the coefficients, in ln σₑ and in asinh(√*n* σᵤ/σₑ), where *n* is the mean sample size.
    /// If areas really do not differ, the intervals are a little wide. If they do, but the sample hides
    /// it, that sample's are too narrow.
    pub fn intervals(&self, probability: f64) -> Result<Vec<[f64; 2]>, Error> {
        let tail = 0.5 - 0.5 * check::FRACTION.one("probability", probability)?;
        let intervals = self.of_each_area(|mixture| mixture.interval(tail))?;
        check::FINITE.rows("the intervals", intervals.as_flattened(), 2)?;
        Ok(intervals)
    }

    /// Each area's chance of being above `line`, from the same distribution as its interval.
    #[doc(alias = "exceedance")]
    pub fn probabilities_above(&self, line: f64) -> Result<Vec<f64>, Error> {
        check::FINITE.one("line", line)?;
        self.of_each_area(|mixture| mixture.chance_beyond(line, 1.0))
    }

    /// The intercept, and then the covariates' coefficients.
    pub fn coefficients(&self) -> &[Coefficient] {
        &self.coefficients
    }

    /// The REML estimate of σ²ᵤ, the variance between areas about the regression. It can be 0.
    pub fn area_variance(&self) -> f64 {
        self.area_variance
    }

    /// The REML estimate of σ²ₑ, the variance between the units of one area.
    pub fn unit_variance(&self) -> f64 {
        self.unit_variance
    }

    fn of_each_area<T: Send>(&self, read: impl Fn(Mixture) -> T + Sync) -> Result<Vec<T>, Error> {
        self.check_posterior()?;
        let of_area = |area: usize| {
            let part = |own: &Component| Part {
                weight: own.weight,
                centre: own.centres[area],
                scale: own.scales[area],
            };
            read(Mixture {
                parts: self.posterior.iter().map(part).collect(),
                degrees_of_freedom: self.degrees_of_freedom,
            })
        };
        Ok((0..self.areas.len()).into_par_iter().map(of_area).collect())
    }

    /// A fit that was read from a file may be damaged.
    fn check_posterior(&self) -> Result<(), Error> {
        const DEGREES: check::Requirement =
            check::Requirement::new("between 1 and 10^18", |own| (1.0..=1e18).contains(&own));
        DEGREES.one("degrees_of_freedom", self.degrees_of_freedom)?;
        check::not_empty("posterior", &self.posterior)?;
        for component in &self.posterior {
            check::PROBABILITY.one("weight", component.weight)?;
            check::length("centres", component.centres.len(), self.areas.len())?;
            check::length("scales", component.scales.len(), self.areas.len())?;
            check::BOUNDED.all("centres", &component.centres)?;
            check::AMOUNT.all("scales", &component.scales)?;
        }
        Ok(())
    }
}
