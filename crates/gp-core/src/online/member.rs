//! One member of the prior, fitted to the readings. Nothing here depends on the number of places.
//!
//! A visit's readings are pooled into their precision-weighted mean, which loses nothing. The
//! Cholesky factor L of the visits' covariance is kept in two parts: finished rows for the closed
//! visits, and a small factor for the open ones given those.

use faer::Mat;
use wherenext_numerics::linalg::{Cholesky, NotPositiveDefinite, column_mut};
use wherenext_numerics::normal::LN_SQRT_TAU;
use wherenext_numerics::slice::{self, add_scaled, dot};
use wherenext_traits::{InvalidInput, NoiseModel, check};

use super::anomaly::Prior;
use super::evidence::{Evidence, Reading};

/// A noise variance above this would overflow when squared.
pub(super) const MOST_NOISE: f64 = 1e150;
/// A downdate that leaves less than this share of a variance would leave mostly rounding error.
const LEAST_DOWNDATED_SHARE: f64 = 1e-3;

#[derive(Debug, Clone)]
pub(super) struct Member {
    /// Its position among the prior's members.
    pub index: usize,
    /// Each reading's noise variance.
    pub variances: Vec<f64>,
    /// For each reading that EM has weighed, the expected squared residual behind its variance.
    pub misfits: Vec<Option<f64>>,
    /// Each visit's pooled reading, and the noise variance of that.
    pooled: Vec<f64>,
    pub pooled_variances: Vec<f64>,
    /// The closed visits' rows of L, each as far as the diagonal.
    closed: Vec<Vec<f64>>,
    open: Vec<OpenVisit>,
    /// The corner of L that belongs to the open visits.
    factor: Cholesky,
    /// L⁻¹ times the pooled readings less their prior means.
    pub white: Vec<f64>,
    /// How many of L's leading rows have not changed since this was last set.
    pub steady_rows: usize,
}

/// The field at an open visit's place, given the closed visits.
#[derive(Debug, Clone)]
struct OpenVisit {
    /// Its row of L, under the closed visits.
    loadings: Vec<f64>,
    mean: f64,
    /// Its covariances with itself and with each later visit.
    covariances: Vec<f64>,
}

type Outcome = Result<(), NotPositiveDefinite>;

impl Member {
    pub fn new(index: usize) -> Self {
        Self {
            index,
            variances: Vec::new(),
            misfits: Vec::new(),
            pooled: Vec::new(),
            pooled_variances: Vec::new(),
            closed: Vec::new(),
            open: Vec::new(),
            factor: Cholesky::identity(0),
            white: Vec::new(),
            steady_rows: 0,
        }
    }

    /// An entry of L, on or under the diagonal.
    pub fn lower(&self, row: usize, column: usize) -> f64 {
        let closed = self.closed.len();
        if row < closed {
            self.closed[row][column]
        } else if column < closed {
            self.open[row - closed].loadings[column]
        } else {
            self.factor.lower()[(row - closed, column - closed)]
        }
    }

    /// Solves for the leading entries of `vector`, one for each closed visit.
    fn whiten_closed(&self, vector: &mut [f64]) {
        for (visit, row) in self.closed.iter().enumerate() {
            vector[visit] = (vector[visit] - dot(&row[..visit], &vector[..visit])) / row[visit];
        }
    }

    /// Replaces `columns` with L⁻¹ times them.
    pub fn whiten(&self, columns: &mut Mat<f64>) {
        let closed = self.closed.len();
        for column in 0..columns.ncols() {
            let (early, late) = columns.col_as_slice_mut(column).split_at_mut(closed);
            self.whiten_closed(early);
            for (value, visit) in late.iter_mut().zip(&self.open) {
                *value -= dot(&visit.loadings, early);
            }
        }
        self.factor.whiten(columns.get_mut(closed.., ..));
    }

    fn pool(&mut self, evidence: &Evidence) {
        let mut precisions = std::mem::take(&mut self.pooled_variances);
        for sums in [&mut precisions, &mut self.pooled] {
            sums.clear();
            sums.resize(evidence.visited.len(), 0.0);
        }
        for (index, reading) in evidence.readings.iter().enumerate() {
            let visit = evidence.visit_of[index];
            let precision = self.variances[index].recip();
            precisions[visit] += precision;
            self.pooled[visit] += precision * reading.value;
        }
        for (precision, pooled) in precisions.iter_mut().zip(&mut self.pooled) {
            *precision = precision.recip();
            *pooled *= *precision;
        }
        self.pooled_variances = precisions;
    }

    fn whiten_open_readings(&mut self) {
        let closed = self.closed.len();
        self.white.truncate(closed);
        for (pooled, visit) in self.pooled[closed..].iter().zip(&self.open) {
            self.white.push(pooled - visit.mean);
        }
        self.factor.whiten_one(&mut self.white[closed..]);
    }

    /// Factors all the visits afresh, in cubic time.
    pub fn rebuild(&mut self, prior: &Prior, evidence: &Evidence) -> Outcome {
        let places = &evidence.visited;
        let mut covariances = vec![0.0; places.len() * places.len()];
        prior.covariances(self.index, places, places, &mut covariances);

        self.closed.clear();
        self.open.clear();
        for (visit, row) in covariances.chunks(places.len().max(1)).enumerate() {
            self.open.push(OpenVisit {
                loadings: Vec::new(),
                mean: prior.source.mean(self.index, places[visit]),
                covariances: row[visit..].to_vec(),
            });
        }
        self.refit(evidence)?;
        self.close(evidence)
    }

    /// Factors the open visits afresh, for the present variances.
    pub fn refit(&mut self, evidence: &Evidence) -> Outcome {
        let closed = self.closed.len();
        self.pool(evidence);
        if self.factor.size() != self.open.len() {
            self.factor = Cholesky::identity(self.open.len());
        }
        self.steady_rows = self.steady_rows.min(closed);
        self.factor.refill(|visit, below| {
            below.copy_from_slice(&self.open[visit].covariances);
            below[0] += self.pooled_variances[closed + visit];
        })?;
        self.whiten_open_readings();
        Ok(())
    }

    /// Closes the visits that `evidence` has closed, and conditions the others on them.
    pub fn close(&mut self, evidence: &Evidence) -> Outcome {
        let first = self.closed.len();
        let count = evidence.closed - first;
        if count == 0 {
            return Ok(());
        }
        let lower = self.factor.lower();
        for (row, visit) in self.open.iter_mut().enumerate() {
            let columns = 0..count.min(row + 1);
            visit
                .loadings
                .extend(columns.map(|column| lower[(row, column)]));
        }
        let closing = self.open.drain(..count);
        self.closed.extend(closing.map(|visit| visit.loadings));

        for (position, visit) in self.open.iter_mut().enumerate() {
            let row = count + position;
            let loadings = &visit.loadings[first..];
            visit.mean += dot(loadings, &self.white[first..first + count]);
            for (column, &loading) in loadings.iter().enumerate() {
                let later: Vec<f64> = lower.col(column).iter().skip(row).copied().collect();
                add_scaled(&mut visit.covariances, -loading, &later);
            }
        }
        self.factor = Cholesky::from_lower(lower.get(count.., count..).to_owned())?;
        Ok(())
    }

    /// Catches up with a reading added to an open or a new visit, in quadratic time.
    pub fn revise(&mut self, prior: &Prior, evidence: &Evidence, visit: usize) -> Outcome {
        let before = self.pooled_variances.get(visit).copied();
        self.pool(evidence);
        self.steady_rows = self.steady_rows.min(visit);
        let after = self.pooled_variances[visit];
        match before {
            None => self.append(prior, evidence)?,
            Some(before) if after < LEAST_DOWNDATED_SHARE * before => return self.refit(evidence),
            Some(before) => {
                let row = visit - self.closed.len();
                self.factor.add_to_diagonal(row, after - before)?;
            }
        }
        self.whiten_open_readings();
        Ok(())
    }

    /// Gives the last visit its row.
    fn append(&mut self, prior: &Prior, evidence: &Evidence) -> Outcome {
        let closed = self.closed.len();
        let last = evidence.visited.len() - 1;
        let place = evidence.visited[last];
        let mut loadings = vec![0.0; last + 1];
        prior.covariances(self.index, &[place], &evidence.visited, &mut loadings);
        let mut with_open = loadings.split_off(closed);
        self.whiten_closed(&mut loadings);

        for (covariance, visit) in with_open.iter_mut().zip(&mut self.open) {
            *covariance -= dot(&loadings, &visit.loadings);
            visit.covariances.push(*covariance);
        }
        let variance = with_open.remove(last - closed) - dot(&loadings, &loadings);
        self.open.push(OpenVisit {
            mean: prior.source.mean(self.index, place) + dot(&loadings, &self.white[..closed]),
            covariances: vec![variance],
            loadings,
        });
        let diagonal = variance + self.pooled_variances[last];
        self.factor.append(&with_open, diagonal)
    }

    /// How far each reading is above the field's posterior mean.
    pub fn residuals(&self, evidence: &Evidence) -> Vec<f64> {
        // The coefficients are L⁻ᵀ times `white`, by back substitution.
        let mut coefficients = self.white.clone();
        let (of_closed, of_open) = coefficients.split_at_mut(self.closed.len());
        self.factor.back_substitute(column_mut(of_open));
        for (visit, coefficient) in self.open.iter().zip(of_open) {
            add_scaled(of_closed, -*coefficient, &visit.loadings);
        }
        for (visit, row) in self.closed.iter().enumerate().rev() {
            let coefficient = of_closed[visit] / row[visit];
            of_closed[visit] = coefficient;
            add_scaled(&mut of_closed[..visit], -coefficient, &row[..visit]);
        }

        let residual = |(reading, &visit): (&Reading, &usize)| {
            reading.value - self.pooled[visit] + self.pooled_variances[visit] * coefficients[visit]
        };
        let readings = evidence.readings.iter();
        readings.zip(&evidence.visit_of).map(residual).collect()
    }

    /// The E step: gives each open reading the variance that its residual calls for. `inverse` is
    /// scratch with a row and a column for each open visit.
    pub fn reweigh(
        &mut self,
        evidence: &Evidence,
        noise: &impl NoiseModel,
        inverse: &mut Mat<f64>,
    ) {
        let closed = self.closed.len();
        self.factor.invert_factor(inverse.as_mut());
        let mut fitted = Vec::with_capacity(self.open.len());
        for visit in closed..self.pooled.len() {
            let column = &inverse.col_as_slice(visit - closed)[visit - closed..];
            let mut coefficient = 0.0;
            let mut precision = 0.0;
            for (entry, white) in column.iter().zip(&self.white[visit..]) {
                coefficient += entry * white;
                precision += entry * entry;
            }
            let noise = self.pooled_variances[visit];
            let mean = self.pooled[visit] - noise * coefficient;
            let variance = (noise - noise * noise * precision).max(0.0);
            fitted.push((mean, variance));
        }

        for (index, reading) in evidence.readings.iter().enumerate() {
            if reading.known_variance.is_none() && evidence.is_open(index) {
                let (mean, variance) = fitted[evidence.visit_of[index] - closed];
                let misfit = (reading.value - mean).powi(2) + variance;
                self.misfits[index] = Some(misfit);
                self.variances[index] = noise.variance(misfit);
            }
        }
    }

    /// Checks the variances that a noise model gave, and keeps them within what a factor can hold.
    pub fn limit_variances(&mut self, prior: &Prior) -> Result<(), InvalidInput> {
        check::NON_NEGATIVE.all("the noise model's variances", &self.variances)?;
        let least = prior.source.least_noise();
        for variance in &mut self.variances {
            *variance = variance.min(MOST_NOISE).max(least);
        }
        Ok(())
    }

    /// The log density of the readings, given their variances.
    pub fn log_likelihood(&self, evidence: &Evidence) -> f64 {
        let mut within_visits = 0.0;
        for (index, reading) in evidence.readings.iter().enumerate() {
            let gap = reading.value - self.pooled[evidence.visit_of[index]];
            within_visits += gap * gap / self.variances[index];
        }
        let mut logs = self.variances.clone();
        for (visit, pooled_variance) in self.pooled_variances.iter().enumerate() {
            logs.push(self.lower(visit, visit).powi(2) / pooled_variance);
        }
        slice::ln(&mut logs);
        -0.5 * (dot(&self.white, &self.white) + within_visits + slice::sum(&logs))
            - self.variances.len() as f64 * LN_SQRT_TAU
    }

    /// What turns [`log_likelihood`](Self::log_likelihood) into EM's lower bound on the true one. The
    /// noise's log density is convex in the squared residual, so its tangent at each misfit is below it.
    pub fn bound_correction(&self, noise: &impl NoiseModel) -> f64 {
        let mut correction = 0.0;
        for (&misfit, variance) in self.misfits.iter().zip(&self.variances) {
            if let Some(misfit) = misfit
                && let Some(log_density) = noise.log_density(misfit)
            {
                correction += log_density + 0.5 * (misfit / variance + variance.ln()) + LN_SQRT_TAU;
            }
        }
        correction
    }
}
