//! A simulated mixture of fields along a line.

use rand::RngExt;
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_voi::{FieldEnsemble, GaussianField};

pub const PLACES: usize = 12;

pub struct Mixture {
    pub members: Vec<GaussianField>,
    pub weights: Option<Vec<f64>>,
}

impl Mixture {
    /// Members are independent draws from one population. They differ in level, amplitude and
    /// range, and `unit` multiplies the whole field.
    pub fn new(members: usize, seed: u64, unit: f64) -> Self {
        let member = |index| {
            let mut rng = stream(seed, index);
            let (level, sd, correlation) = (
                0.4 * standard_normal(&mut rng),
                rng.random_range(0.5..1.2),
                rng.random_range(0.5..0.9_f64),
            );
            let means: Vec<f64> = (0..PLACES)
                .map(|place| unit * (level + 1.3 * (1.1 * place as f64 + 0.4).sin()))
                .collect();
            GaussianField::new(&means, |a, b| {
                (unit * sd).powi(2) * correlation.powi((a - b) as i32)
            })
            .unwrap()
        };
        Self {
            members: (0..members).map(member).collect(),
            weights: None,
        }
    }
}

impl FieldEnsemble for Mixture {
    fn members(&self) -> usize {
        self.members.len()
    }

    fn places(&self) -> usize {
        PLACES
    }

    fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        self.members[member].marginals(0, means, variances);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.members[member].covariances(0, rows, columns, out);
    }
}

pub fn people() -> Vec<f64> {
    (0..PLACES)
        .map(|place| (1 + place * 7 % 5) as f64)
        .collect()
}
