//! Cross-validation.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use wherenext_numerics::linalg::{Cholesky, column_mut};
use wherenext_numerics::normal;
use wherenext_numerics::stats::mean;
use wherenext_traits::{Estimate, check};

use super::predictive::Component;
use super::summary::Figure;
use super::{GpFit, Member, each};
use crate::solver::{Engine, Precision};
use crate::{Error, Prediction};

/// Under nearest neighbours, a larger group than this is left out by conditioning afresh.
const LARGEST_BLOCK: usize = 1000;

/// For that, its readings get this many times the variance that they would have with no data.
const IGNORED_NOISE: f64 = 1e10;

/// The share of readings that the scored intervals should miss.
const MISSED_SHARE: f64 = 0.1;

/// How each reading compares with its prediction when it is left out, on the readings' own scale.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HeldOut {
    /// Each reading less its prediction. One that is below a detection limit counts as the limit, or as
    /// its prediction if that is lower.
    pub errors: Vec<f64>,
    /// The standard deviation that each error should have, noise included.
    pub sds: Vec<f64>,
    /// The 90% interval that each error should lie in. If there are none, errors are taken as normal.
    #[serde(default)]
    pub error_intervals: Vec<[f64; 2]>,
}

/// A summary of held-out errors. It prints as a table.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scorecard {
    /// The number of sites.
    pub sites: usize,
    /// The mean error. Its standard error treats the sites as independent.
    pub bias: Estimate,
    /// The root mean square error.
    pub rmse: f64,
    /// The mean predictive standard deviation, which should be near the former.
    pub mean_sd: f64,
    /// The share of readings inside their 90% interval.
    pub coverage_90: f64,
    /// The intervals' mean width, plus 20 times the mean distance by which they miss
    /// ([Gneiting and Raftery 2007](https://doi.org/10.1198/016214506000001437)). Lower is better. It is
    /// NaN in a scorecard that was saved without one.
    #[serde(default = "not_a_number", with = "wherenext_traits::non_finite")]
    pub interval_score: f64,
}

fn not_a_number() -> f64 {
    f64::NAN
}

impl HeldOut {
    /// Scores the sites whose index passes `include`; `None` if there are none.
    pub fn score(&self, include: impl Fn(usize) -> bool) -> Option<Scorecard> {
        let sds_to_cover = normal::quantile(1.0 - 0.5 * MISSED_SHARE);
        let mut errors = Vec::new();
        let mut sds = Vec::new();
        let mut scores = Vec::new();
        let mut covered = 0;
        for (site, (&error, &sd)) in self.errors.iter().zip(&self.sds).enumerate() {
            if include(site) {
                let normal = [-sds_to_cover * sd, sds_to_cover * sd];
                let [low, high] = self.error_intervals.get(site).copied().unwrap_or(normal);
                let missed_by = (low - error).max(error - high).max(0.0);
                covered += usize::from(missed_by == 0.0);
                scores.push(high - low + 2.0 / MISSED_SHARE * missed_by);
                errors.push(error);
                sds.push(sd);
            }
        }

        let squares: Vec<f64> = errors.iter().map(|error| error * error).collect();
        (!errors.is_empty()).then(|| Scorecard {
            sites: errors.len(),
            bias: Estimate::mean_of(&errors),
            rmse: mean(&squares).sqrt(),
            mean_sd: mean(&sds),
            coverage_90: covered as f64 / errors.len() as f64,
            interval_score: mean(&scores),
        })
    }
}

impl fmt::Display for Scorecard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Estimate {
            value,
            standard_error,
        } = self.bias;
        writeln!(f, "readings held out       {}", self.sites)?;
        writeln!(
            f,
            "mean error              {} ± {}",
            Figure(value),
            Figure(standard_error)
        )?;
        writeln!(f, "root mean square error  {}", Figure(self.rmse))?;
        writeln!(f, "mean predicted sd       {}", Figure(self.mean_sd))?;
        writeln!(
            f,
            "inside 90% intervals    {:.1}%",
            100.0 * self.coverage_90
        )?;
        write!(f, "interval score          {}", Figure(self.interval_score))
    }
}

/// Prints the scores of all the readings.
impl fmt::Display for HeldOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.score(|_| true) {
            Some(scores) => scores.fmt(f),
            None => f.write_str("no readings were held out"),
        }
    }
}

impl GpFit {
    /// Predicts each reading from all the others, without estimating the parameters or any proportional
    /// effect again. It costs about as much as conditioning does.
    ///
    /// The other quantities of co-kriging stay in. A wild reading is scored like any other.
    #[doc(alias("cross-validation", "LOO", "krige.cv"))]
    pub fn leave_one_out(&self) -> Result<HeldOut, Error> {
        let rows: Vec<usize> = self.problem.data.quantities[0].clone().collect();
        self.hold_out(&rows.chunks(1).collect::<Vec<_>>())
    }

    /// Predicts each reading from those with another label. Labelling by station, or by spatial block,
    /// tests the model as it will be used, away from any site.
    pub fn leave_groups_out(&self, labels: &[impl Ord]) -> Result<HeldOut, Error> {
        check::length("labels", labels.len(), self.readings.values.len())?;
        let data = &self.problem.data;
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for row in data.quantities[0].clone() {
            groups
                .entry(&labels[data.reading_of_row[row]])
                .or_default()
                .push(row);
        }
        self.hold_out(&groups.values().map(Vec::as_slice).collect::<Vec<_>>())
    }

    fn hold_out(&self, groups: &[&[usize]]) -> Result<HeldOut, Error> {
        let readings = &self.readings;
        let data = &self.problem.data;
        let count = readings.values.len();
        let components = each(&self.members, |member| {
            let by_row = member.hold_out(&self.engine, groups)?;
            let mut latent = Prediction {
                means: Vec::with_capacity(count),
                latent_variances: Vec::with_capacity(count),
            };
            for (reading, &row) in data.row_of_reading[..count].iter().enumerate() {
                let (mean, variance) = by_row[row];
                let known = readings
                    .known_variances
                    .as_ref()
                    .map_or(0.0, |all| all[reading]);
                let factor = self.effect().map_or(1.0, |effect| effect.factor(mean));
                latent.means.push(mean);
                latent
                    .latent_variances
                    .push(factor * factor * variance + known);
            }
            Ok(Component {
                weight: member.weight,
                latent: latent.checked()?,
                noise_variance: 0.0,
                noise_factors: None,
            })
        })?;

        let predictive = self.mixture(
            components,
            readings
                .observation
                .exposures()
                .unwrap_or_default()
                .to_vec(),
        );
        let mut held_out = HeldOut {
            errors: Vec::with_capacity(count),
            sds: Vec::with_capacity(count),
            error_intervals: predictive.reading_intervals(1.0 - MISSED_SHARE)?,
        };
        let pooled = predictive.pooled();
        for (reading, interval) in held_out.error_intervals.iter_mut().enumerate() {
            let (mean, variance) = predictive.reading_moments(reading, pooled.as_ref());
            let value = readings.values[reading];
            let value = if readings.observation.is_below_limit(reading) {
                value.min(mean)
            } else {
                value
            };
            held_out.errors.push(value - mean);
            held_out.sds.push(variance.sqrt());
            *interval = interval.map(|end| end - mean);
        }
        check::FINITE.all("the held-out sds", &held_out.sds)?;
        Ok(held_out)
    }
}

impl Member {
    /// For each row of the main quantity, the mean and variance of its latent value, nugget included,
    /// given the rows outside its group.
    fn hold_out(&self, engine: &Engine, groups: &[&[usize]]) -> Result<Vec<(f64, f64)>, Error> {
        let precision = self.conditioned.precision();
        let by_group = each(groups, |rows| match engine {
            Engine::Neighbours(_) if rows.len() > LARGEST_BLOCK => {
                self.predict_afresh(engine, rows)
            }
            _ => self.predict_in_closed_form(&*precision, rows),
        })?;

        let mut by_row = vec![(0.0, 0.0); self.problem.data.quantities[0].len()];
        for (&row, predicted) in groups
            .iter()
            .copied()
            .flatten()
            .zip(by_group.into_iter().flatten())
        {
            by_row[row] = predicted;
        }
        Ok(by_row)
    }

    fn nugget_variance(&self, row: usize) -> f64 {
        self.parameters.nuggets[self.problem.data.groups[row]].powi(2)
    }

    pub(super) fn predict_in_closed_form(
        &self,
        precision: &dyn Precision,
        rows: &[usize],
    ) -> Result<Vec<(f64, f64)>, Error> {
        let problem = &self.problem;
        let needed = |row: usize| {
            let reading = problem.data.reading_of_row[row];
            Error::Readings(format!(
                "without reading {reading} and its group, the others cannot settle the trend"
            ))
        };
        let latent = |row: usize, error: f64, variance: f64| {
            let variance = (variance - problem.known_variances[row]).max(self.nugget_variance(row));
            (problem.values[row] - error, variance)
        };

        if let [row] = *rows {
            let variance = Some(precision.diagonal(row))
                .filter(|&own| own > 0.0)
                .ok_or_else(|| needed(row))?
                .recip();
            return Ok(vec![latent(
                row,
                variance * precision.weighted_gaps()[row],
                variance,
            )]);
        }
        let factor = Cholesky::of(precision.block(rows).as_ref())
            .map_err(|failure| needed(rows[failure.pivot]))?;
        let mut errors: Vec<f64> = rows
            .iter()
            .map(|&row| precision.weighted_gaps()[row])
            .collect();
        factor.solve(column_mut(&mut errors));
        let covariance = factor.inverse();
        Ok((0..rows.len())
            .map(|at| latent(rows[at], errors[at], covariance[(at, at)]))
            .collect())
    }

    fn predict_afresh(&self, engine: &Engine, rows: &[usize]) -> Result<Vec<(f64, f64)>, Error> {
        let mut problem = self.problem.clone();
        let targets = problem.data.targets_at(rows);
        let priors = problem.kernel(&self.parameters).variances(&targets.points);
        let mut known_variances = problem.known_variances.to_vec();
        for (&row, prior) in rows.iter().zip(priors) {
            known_variances[row] += IGNORED_NOISE * (prior + self.nugget_variance(row));
        }
        problem.known_variances = known_variances.into();

        let predicted = engine
            .condition(&problem, &self.parameters)?
            .predict(&targets)?;
        let latent = |at: usize| {
            (
                predicted.means[at],
                predicted.latent_variances[at] + self.nugget_variance(rows[at]),
            )
        };
        Ok((0..rows.len()).map(latent).collect())
    }
}
