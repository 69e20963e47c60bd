//! A list of planned readings, as one Gaussian sees them.

use faer::{Mat, MatMut};
use wherenext_numerics::linalg::multiply;
use wherenext_numerics::slice::dot;
use wherenext_numerics::stream::{Stream, fill_standard_normal};

use super::{Conditioning, Gaussian, Pick};
use crate::Error;

/// The readings' moments, and their correlations with one another and with some places.
pub(crate) struct Readings {
    means: Vec<f64>,
    sds: Vec<f64>,
    /// A row for each reading: its correlations with the readings, and then with the places.
    correlations: Vec<f64>,
    places: usize,
}

/// Turns some readings' values into their innovations.
pub(crate) struct Whitener {
    positions: Vec<usize>,
    means: Vec<f64>,
    matrix: Mat<f64>,
    /// The log of the readings' density at their means, but for a constant.
    log_peak: f64,
}

impl Readings {
    pub fn new(gaussian: &Gaussian<'_>, picks: &[Pick], places: &[usize]) -> Result<Self, Error> {
        let sites: Vec<usize> = picks.iter().map(|pick| pick.site).collect();
        let columns = [&sites[..], places].concat();
        let mut correlations = gaussian.correlations(&sites, &columns)?;

        let signals: Vec<f64> = picks.iter().map(|&pick| gaussian.signal(pick)).collect();
        for (row, own) in correlations.chunks_mut(columns.len().max(1)).zip(&signals) {
            for correlation in row.iter_mut() {
                *correlation *= own;
            }
            for (correlation, other) in row.iter_mut().zip(&signals) {
                *correlation *= other;
            }
        }
        Ok(Self {
            means: sites.iter().map(|&site| gaussian.means[site]).collect(),
            sds: picks
                .iter()
                .map(|&pick| gaussian.reading_sd(pick))
                .collect(),
            correlations,
            places: places.len(),
        })
    }

    fn row(&self, position: usize) -> &[f64] {
        let width = self.means.len() + self.places;
        &self.correlations[position * width..][..width]
    }

    /// The correlations of the reading at `position` with the places.
    pub fn with_places(&self, position: usize) -> &[f64] {
        &self.row(position)[self.means.len()..]
    }

    /// What the readings at these `positions` do to the places.
    pub fn condition(&self, positions: &[usize]) -> Conditioning<f64> {
        let mut conditioning = Conditioning::new(self.places);
        self.continue_with(&mut conditioning, positions);
        conditioning
    }

    /// Brings a `conditioning` on the first of these `positions` up to all of them.
    pub fn continue_with(&self, conditioning: &mut Conditioning<f64>, positions: &[usize]) {
        let done = conditioning.readings().len();
        let width = conditioning.explained().len();
        let mut rows = Vec::with_capacity((positions.len() - done) * width);
        for &position in &positions[done..] {
            rows.extend_from_slice(&self.with_places(position)[..width]);
        }
        let with_earlier = |at: usize| {
            let row = self.row(positions[done + at]);
            positions[..done + at].iter().map(|&at| row[at]).collect()
        };
        conditioning.extend(positions.len() - done, with_earlier, &rows);
    }

    /// A function that draws all the readings. It moves each by a `shift`, which is in that reading's
    /// standard deviations.
    pub fn sampler(&self) -> impl Fn(&mut Stream, &dyn Fn(usize) -> f64) -> Vec<f64> {
        let mut among = Conditioning::new(0);
        self.continue_with(&mut among, &Vec::from_iter(0..self.means.len()));
        move |rng, shift| {
            let mut innovations = vec![0.0; self.means.len()];
            fill_standard_normal(rng, &mut innovations);
            let value = |(at, reading): (usize, &super::Innovation)| {
                let predicted = dot(&innovations[..at], &reading.on_earlier);
                let score = predicted + reading.sd * innovations[at] + shift(at);
                self.means[at] + self.sds[at] * score
            };
            among.readings().iter().enumerate().map(value).collect()
        }
    }

    /// The whitener that goes with a `conditioning` on the readings at these `positions`.
    pub fn whitener(&self, conditioning: &Conditioning<f64>, positions: &[usize]) -> Whitener {
        let mut matrix = Mat::zeros(positions.len(), positions.len());
        let mut log_peak = 0.0;
        for (at, &position) in positions.iter().enumerate() {
            for (row, response) in conditioning.response_to(at).into_iter().enumerate() {
                matrix[(row, at)] = response / self.sds[position];
            }
            log_peak += matrix[(at, at)].ln();
        }
        Whitener {
            positions: positions.to_vec(),
            means: positions.iter().map(|&at| self.means[at]).collect(),
            matrix,
            log_peak,
        }
    }
}

impl Whitener {
    /// The innovations of each of some `outcomes`, one outcome after another. An outcome has a value
    /// for every reading of the list.
    pub fn innovations(&self, outcomes: &[Vec<f64>]) -> Vec<f64> {
        let count = self.positions.len();
        let gaps = Mat::from_fn(count, outcomes.len(), |at, outcome| {
            outcomes[outcome][self.positions[at]] - self.means[at]
        });
        let mut innovations = vec![0.0; count * outcomes.len()];
        let out = MatMut::from_column_major_slice_mut(&mut innovations, count, outcomes.len());
        multiply(out, self.matrix.as_ref(), gaps.as_ref());
        innovations
    }

    /// The log density of the outcome with these `innovations`, but for a constant.
    pub fn log_density(&self, innovations: &[f64]) -> f64 {
        self.log_peak - 0.5 * dot(innovations, innovations)
    }
}
