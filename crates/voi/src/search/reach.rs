use serde::{Deserialize, Serialize};
use wherenext_traits::{InvalidInput, check};

/// Every place's coordinates, and a distance.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reach {
    radius: f64,
    dimension: usize,
    coordinates: Vec<f64>,
}

impl Reach {
    pub fn new<const D: usize>(radius: f64, points: &[[f64; D]]) -> Self {
        Self {
            radius,
            dimension: D,
            coordinates: points.as_flattened().to_vec(),
        }
    }

    pub fn check(&self, places: usize) -> Result<(), InvalidInput> {
        check::POSITIVE.one("the distance", self.radius)?;
        let dimension = check::count("dimension", self.dimension, 1..=usize::MAX)?;
        check::length("points", self.coordinates.len() / dimension, places)?;
        check::FINITE.rows("points", &self.coordinates, dimension)
    }

    /// Whether two places are less than the distance apart.
    pub fn joins(&self, one: usize, other: usize) -> bool {
        let point = |place: usize| &self.coordinates[place * self.dimension..][..self.dimension];
        let squares = point(one)
            .iter()
            .zip(point(other))
            .map(|(a, b)| (a - b) * (a - b));
        squares.sum::<f64>() < self.radius * self.radius
    }
}
