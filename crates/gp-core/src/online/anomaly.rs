//! Local features that the prior did not allow for, and the prior with those added.
//!
//! Under heavy-tailed noise, a field that is smooth enough would rather call any number of readings
//! wrong than bend to them. Readings that bear one another out show that the prior is at fault, so
//! the prior is widened around them.

use std::sync::Arc;

use faer::Mat;
use serde::{Deserialize, Serialize};
use wherenext_numerics::stream::{Stream, standard_normal};
use wherenext_traits::{InvalidInput, check};

use super::source::Source;

/// At an anomaly's reach, its standard deviation is down to e⁻³, or a twentieth.
const DECAY: f64 = 3.0;
/// Where it is below this share of its height, an anomaly is taken to have ended.
const LEAST_HEIGHT: f64 = 0.01;
/// The share of an anomaly's variance that its places have in common. The rest is each place's own,
/// because nothing is known of the feature's shape.
const SHARED: f64 = 0.5;

/// An extra field about one place, whose standard deviation fades with distance.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Anomaly {
    pub place: usize,
    /// The standard deviation there.
    pub sd: f64,
    /// The [semivariance](semivariances) at which it has faded.
    pub reach: f64,
    /// The member whose prior gives the semivariances.
    pub member: usize,
}

/// Half the prior variance of the difference between `place` and each of `others`. It serves as a
/// distance for any prior, with or without coordinates.
pub(super) fn semivariances(
    source: &dyn Source,
    member: usize,
    place: usize,
    others: &[usize],
) -> Vec<f64> {
    let mut values = vec![0.0; others.len()];
    source.covariances(member, &[place], others, &mut values);
    let own_variance = source.variance(member, place);
    for (value, &other) in values.iter_mut().zip(others) {
        let mean_variance = 0.5 * (own_variance + source.variance(member, other));
        *value = (mean_variance - *value).max(0.0);
    }
    values
}

/// A belief's prior: its source, plus the anomalies found so far.
#[derive(Debug, Clone)]
pub(super) struct Prior {
    pub source: Arc<dyn Source>,
    /// Each anomaly, with its standard deviation at every place.
    pub anomalies: Vec<(Anomaly, Arc<[f64]>)>,
}

impl Prior {
    pub fn places(&self) -> usize {
        self.source.places()
    }

    pub fn add(&mut self, anomaly: Anomaly) -> Result<(), InvalidInput> {
        let members = self.source.log_weights().len();
        check::indices("an anomaly's place", &[anomaly.place], self.places())?;
        check::indices("an anomaly's member", &[anomaly.member], members)?;
        check::SCALE.one("an anomaly's sd", anomaly.sd)?;
        check::POSITIVE.one("an anomaly's reach", anomaly.reach)?;

        let everywhere: Vec<usize> = (0..self.places()).collect();
        let mut sds = semivariances(&*self.source, anomaly.member, anomaly.place, &everywhere);
        for sd in &mut sds {
            let height = (-DECAY * *sd / anomaly.reach).exp();
            *sd = if height < LEAST_HEIGHT {
                0.0
            } else {
                anomaly.sd * height
            };
        }
        sds[anomaly.place] = anomaly.sd;
        self.anomalies.push((anomaly, sds.into()));
        Ok(())
    }

    pub fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        self.source.marginals(member, means, variances);
        for (_, sds) in &self.anomalies {
            for (variance, sd) in variances.iter_mut().zip(sds.iter()) {
                *variance += sd * sd;
            }
        }
    }

    pub fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        if out.is_empty() {
            return;
        }
        self.source.covariances(member, rows, columns, out);
        for (out, &row) in out.chunks_mut(columns.len()).zip(rows) {
            self.add_anomalies(row, columns.iter().copied(), out);
        }
    }

    /// Appends the covariances of each of `rows` with every place.
    pub fn append_rows(&self, member: usize, rows: &[usize], out: &mut Vec<f64>) {
        let start = out.len();
        self.source.append_rows(member, rows, out);
        for (out, &row) in out[start..].chunks_mut(self.places()).zip(rows) {
            self.add_anomalies(row, 0..self.places(), out);
        }
    }

    fn add_anomalies(
        &self,
        row: usize,
        columns: impl Iterator<Item = usize> + Clone,
        out: &mut [f64],
    ) {
        for (_, sds) in self.anomalies.iter().filter(|(_, sds)| sds[row] > 0.0) {
            for (covariance, column) in out.iter_mut().zip(columns.clone()) {
                let correlation = if column == row { 1.0 } else { SHARED };
                *covariance += correlation * sds[row] * sds[column];
            }
        }
    }

    /// Draws `count` fields less their mean, a column each.
    pub fn draw(
        &self,
        member: usize,
        count: usize,
        rng: &mut Stream,
    ) -> Result<Mat<f64>, InvalidInput> {
        let mut fields = self.source.draw(member, count, rng)?;
        for (_, sds) in &self.anomalies {
            for draw in 0..count {
                let shared = SHARED.sqrt() * standard_normal(rng);
                for (value, &sd) in fields.col_as_slice_mut(draw).iter_mut().zip(sds.iter()) {
                    if sd > 0.0 {
                        *value += sd * (shared + (1.0 - SHARED).sqrt() * standard_normal(rng));
                    }
                }
            }
        }
        Ok(fields)
    }
}
