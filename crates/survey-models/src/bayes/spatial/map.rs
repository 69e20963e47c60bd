//! The areas' neighbours, and linear algebra with their ICAR precision.

use wherenext_model::Icar;
use wherenext_numerics::slice::{add_scaled, dot};
use wherenext_numerics::stream::{Stream, standard_normal};

use crate::Error;

/// A solution is good enough once its preconditioned residual has fallen to this share.
const TOLERANCE: f64 = 1e-4;

#[derive(Debug)]
pub(in crate::bayes) struct Map {
    pub icar: Icar,
    /// Each pair of neighbours once, with the precision of their difference.
    pairs: Vec<(usize, usize, f64)>,
    /// The sets of two or more areas that are connected. A field sums to zero over each.
    connected: Vec<Vec<usize>>,
    /// The areas with no neighbours.
    lone: Vec<usize>,
    /// That of the precision.
    diagonal: Vec<f64>,
}

impl Map {
    pub fn new(areas: usize, listed: &[(usize, usize)]) -> Result<Self, Error> {
        let icar = Icar::new(areas, listed).map_err(|error| Error::Model(error.to_string()))?;
        if listed.is_empty() {
            return Err(Error::Model("`neighbours` lists no pair of areas".into()));
        }
        let pairs = icar.pairs();
        let components = icar.components().map(<[usize]>::to_vec);
        let (lone, connected): (Vec<_>, Vec<_>) = components.partition(|own| own.len() == 1);
        let lone = lone.concat();
        let scaling = icar.scaling();
        let mut diagonal = vec![0.0; areas];
        for &(one, other) in pairs {
            diagonal[one] += scaling[one];
            diagonal[other] += scaling[one];
        }
        for &area in &lone {
            diagonal[area] = 1.0;
        }
        Ok(Self {
            pairs: pairs
                .iter()
                .map(|&(one, other)| (one, other, scaling[one]))
                .collect(),
            icar,
            connected,
            lone,
            diagonal,
        })
    }

    pub fn areas(&self) -> usize {
        self.diagonal.len()
    }

    /// The number of a field's free coordinates.
    pub fn dimension(&self) -> f64 {
        (self.areas() - self.connected.len()) as f64
    }

    /// The ICAR's precision times a `field`.
    pub fn precision_times(&self, field: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; field.len()];
        for &(one, other, precision) in &self.pairs {
            let part = precision * (field[one] - field[other]);
            product[one] += part;
            product[other] -= part;
        }
        for &area in &self.lone {
            product[area] = field[area];
        }
        product
    }

    /// Divides a `residual` by the `diagonal`, and makes it sum to zero where a field must.
    fn precondition(&self, residual: &[f64], diagonal: &[f64]) -> Vec<f64> {
        let mut step: Vec<f64> = residual
            .iter()
            .zip(diagonal)
            .map(|(own, by)| own / by)
            .collect();
        for areas in &self.connected {
            let total: f64 = areas.iter().map(|&area| step[area]).sum();
            let weight: f64 = areas.iter().map(|&area| diagonal[area].recip()).sum();
            for &area in areas {
                step[area] -= total / (weight * diagonal[area]);
            }
        }
        step
    }

    /// The mean of a field whose precision is the ICAR's plus a diagonal of `weights`, and whose
    /// precision times its mean would be `right` but for the zero sums. By conjugate gradients.
    pub fn solve(&self, weights: &[f64], right: &[f64]) -> Vec<f64> {
        let mut diagonal = self.diagonal.clone();
        add_scaled(&mut diagonal, 1.0, weights);
        let mut solution = vec![0.0; right.len()];
        let mut residual = right.to_vec();
        let mut direction = self.precondition(&residual, &diagonal);
        let mut size = dot(&residual, &direction);
        let enough = TOLERANCE * TOLERANCE * size.abs();

        for _ in 0..right.len() {
            let mut product = self.precision_times(&direction);
            for ((own, weight), part) in product.iter_mut().zip(weights).zip(&direction) {
                *own += weight * part;
            }
            let length = size / dot(&direction, &product);
            if size <= enough || !length.is_finite() {
                break;
            }
            add_scaled(&mut solution, length, &direction);
            add_scaled(&mut residual, -length, &product);

            let mut next = self.precondition(&residual, &diagonal);
            let next_size = dot(&residual, &next);
            add_scaled(&mut next, next_size / size, &direction);
            direction = next;
            size = next_size;
        }
        solution
    }

    /// A field from the ICAR: the solution for noise whose covariance is the precision.
    pub fn draw(&self, rng: &mut Stream) -> Vec<f64> {
        let zeros = vec![0.0; self.areas()];
        let mut noise = zeros.clone();
        for &(one, other, precision) in &self.pairs {
            let part = precision.sqrt() * standard_normal(rng);
            noise[one] += part;
            noise[other] -= part;
        }
        for &area in &self.lone {
            noise[area] = standard_normal(rng);
        }
        self.solve(&zeros, &noise)
    }
}
