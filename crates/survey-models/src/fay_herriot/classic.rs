//! Estimating the variance between areas, and the errors of predictors that take it as known. The
//! formulas are those of Rao and Molina (2015, chapter 6).

use wherenext_numerics::normal::LN_SQRT_TAU;
use wherenext_numerics::optimize;
use wherenext_numerics::slice::{self, dot, sum};
use wherenext_numerics::stats::median;

use super::VarianceMethod::{
    self, AdjustedReml, Integrated, MaximumLikelihood, Moments as ByMoments, Reml,
};
use crate::Error;
use crate::basis::{Basis, Regression};
use crate::beliefs::Moments;
use crate::survey::Observation;

/// The score is scanned in steps of this much in the log of the variance, from this share of a typical
/// sampling variance. Zero itself would give an exact survey infinite weight.
const SCAN_STEP: f64 = 1.2;
const LEAST_SHARE: f64 = 1e-10;

/// A normal reading of each area. The variance is infinite where there is no survey.
#[derive(Debug, Clone)]
pub(super) struct Normals {
    pub values: Vec<f64>,
    pub variances: Vec<f64>,
}

impl Normals {
    pub fn of(readings: impl Iterator<Item = Option<Moments>>) -> Self {
        let pair =
            |own: Option<Moments>| own.map_or((0.0, f64::INFINITY), |own| (own.mean, own.variance));
        let (values, variances) = readings.map(pair).unzip();
        Self { values, variances }
    }

    /// Normal `observations` themselves, and a rough likeness of any others.
    pub fn like(observations: &[Option<Observation>]) -> Self {
        Self::of(observations.iter().map(|own| own.map(Observation::rough)))
    }

    /// Each reading's precision about the regression, at this `variance` between areas.
    pub fn weights(&self, variance: f64) -> Vec<f64> {
        self.variances
            .iter()
            .map(|own| 1.0 / (variance + own))
            .collect()
    }

    /// Each reading's gap from the regression, times its weight, and the weighted sum of their squares.
    fn weighted_residuals(&self, weights: &[f64], fitted: &[f64]) -> (Vec<f64>, f64) {
        let mut residuals = self.values.clone();
        slice::add_scaled(&mut residuals, -1.0, fitted);
        let weighted: Vec<f64> = residuals
            .iter()
            .zip(weights)
            .map(|(own, weight)| own * weight)
            .collect();
        let misfit = dot(&weighted, &residuals);
        (weighted, misfit)
    }

    pub fn log_likelihood(&self, weights: &[f64], fitted: &[f64]) -> f64 {
        let mut logs: Vec<f64> = weights
            .iter()
            .copied()
            .filter(|&weight| weight > 0.0)
            .collect();
        slice::ln(&mut logs);
        0.5 * (sum(&logs) - self.weighted_residuals(weights, fitted).1)
            - logs.len() as f64 * LN_SQRT_TAU
    }
}

pub(super) struct Classic<'a> {
    pub basis: &'a Basis,
    pub normals: &'a Normals,
    pub method: VarianceMethod,
}

/// The regression at one value of the variance between areas.
pub(super) struct Trial {
    /// It is 0 at the boundary, where the weights come from a tiny one.
    pub variance: f64,
    pub weights: Vec<f64>,
    pub regression: Regression,
}

impl Classic<'_> {
    fn surveyed(&self) -> Vec<f64> {
        self.normals
            .variances
            .iter()
            .copied()
            .filter(|own| own.is_finite())
            .collect()
    }

    fn trial(&self, variance: f64) -> Result<Trial, Error> {
        let weights = self.normals.weights(variance);
        let regression = self.basis.regress(&self.normals.values, &weights)?;
        Ok(Trial {
            variance,
            weights,
            regression,
        })
    }

    /// What fitting the coefficients takes from the score: tr((XᵀWX)⁻¹ XᵀW²X).
    fn absorbed(&self, trial: &Trial) -> f64 {
        let squares: Vec<f64> = trial.weights.iter().map(|weight| weight * weight).collect();
        let mut gram = self.basis.gram(&squares);
        trial.regression.precision.solve(gram.as_mut());
        gram.diagonal().column_vector().sum()
    }

    /// Positive where the method wants a larger variance. The fit leaves `spare` degrees of freedom.
    fn score(&self, trial: &Trial, spare: f64) -> f64 {
        let (weighted, misfit) = self
            .normals
            .weighted_residuals(&trial.weights, &trial.regression.fitted);
        let plain = dot(&weighted, &weighted) - sum(&trial.weights);
        match self.method {
            MaximumLikelihood => plain,
            Reml | Integrated => plain + self.absorbed(trial),
            AdjustedReml => plain + self.absorbed(trial) + 2.0 / trial.variance,
            ByMoments => misfit - spare,
        }
    }

    fn objective(&self, trial: &Trial) -> f64 {
        let plain = self
            .normals
            .log_likelihood(&trial.weights, &trial.regression.fitted);
        let restricted = plain - 0.5 * trial.regression.precision.log_determinant();
        match self.method {
            MaximumLikelihood => plain,
            AdjustedReml => restricted + trial.variance.ln(),
            _ => restricted,
        }
    }

    /// Scans the score over many powers of ten, because the likelihood can have several peaks.
    pub fn solve(&self) -> Result<Trial, Error> {
        let surveyed = self.surveyed();
        let spare = (surveyed.len() - self.basis.names.len()) as f64;
        let even: Vec<f64> = self
            .normals
            .variances
            .iter()
            .map(|own| f64::from(own.is_finite()))
            .collect();
        let unweighted = self.basis.regress(&self.normals.values, &even)?;
        let (_, misfit) = self.normals.weighted_residuals(&even, &unweighted.fitted);
        let largest = surveyed.iter().copied().fold(0.0, f64::max);
        let high = (8.0 * (misfit / spare + largest)).max(1e-100);
        let typical = Some(median(&surveyed))
            .filter(|&own| own > 0.0)
            .unwrap_or(high);
        let low = (LEAST_SHARE * typical.min(high)).max(1e-40 * high);

        let score = |log_variance: f64| {
            let trial = self.trial(log_variance.exp())?;
            Ok::<_, Error>(self.score(&trial, spare) * trial.variance)
        };
        let steps = ((high / low).ln() / SCAN_STEP).ceil() as usize;
        let mut scanned = Vec::new();
        for step in 0..=steps {
            let at = low.ln() + (high / low).ln() * step as f64 / steps as f64;
            scanned.push((at, score(at)?));
        }

        let mut peaks = Vec::new();
        for pair in scanned
            .windows(2)
            .filter(|pair| pair[0].1 > 0.0 && pair[1].1 <= 0.0)
        {
            let root = optimize::root(|at| score(at).unwrap_or(0.0), pair[0], pair[1], 1e-12);
            let trial = self.trial(root.exp())?;
            peaks.push((self.objective(&trial), trial));
        }
        if scanned[0].1 <= 0.0 {
            let trial = self.trial(low)?;
            peaks.push((
                self.objective(&trial),
                Trial {
                    variance: 0.0,
                    ..trial
                },
            ));
        }
        let best = peaks
            .into_iter()
            .max_by(|one, other| one.0.total_cmp(&other.0));
        let nothing = Error::Model("the variance between areas has no finite estimate".into());
        best.map(|(_, trial)| trial).ok_or(nothing)
    }

    /// The weight on an area's own survey.
    pub fn survey_weight(&self, trial: &Trial, area: usize) -> f64 {
        match self.normals.variances[area] {
            0.0 => 1.0,
            _ => trial.variance * trial.weights[area],
        }
    }

    /// An area's distribution if the coefficients and the variance were known.
    pub fn conditional(&self, trial: &Trial, area: usize) -> Moments {
        let own = self.survey_weight(trial, area);
        Moments {
            mean: own * self.normals.values[area] + (1.0 - own) * trial.regression.fitted[area],
            variance: (1.0 - own).max(0.0) * trial.variance,
        }
    }

    /// Each area's mean squared error, to second order (Prasad and Rao 1990), with the method's own bias
    /// term (Datta, Rao and Smith 2005).
    pub fn mean_squared_errors(&self, trial: &Trial) -> Vec<f64> {
        let count = self.surveyed().len() as f64;
        let total = sum(&trial.weights);
        let squares = dot(&trial.weights, &trial.weights);
        let (of_variance, bias) = match self.method {
            Reml | Integrated => (2.0 / squares, 0.0),
            MaximumLikelihood => (2.0 / squares, -self.absorbed(trial) / squares),
            AdjustedReml => (2.0 / squares, 2.0 / trial.variance / squares),
            ByMoments => (
                2.0 * count / total / total,
                2.0 * (count * squares / total / total - 1.0) / total,
            ),
        };

        let error = |(area, of_regression): (usize, f64)| {
            let shrunk = (1.0 - self.survey_weight(trial, area)).powi(2);
            let naive = self.conditional(trial, area).variance + shrunk * of_regression;
            // The bias term is itself an approximation, and near the boundary it can overshoot.
            (naive + shrunk * (2.0 * of_variance * trial.weights[area] - bias)).max(0.5 * naive)
        };
        trial
            .regression
            .variances(&self.basis.columns)
            .into_iter()
            .enumerate()
            .map(error)
            .collect()
    }
}
