//! The units, reduced to sufficient statistics: each area's means, and one regression within areas.
//!
//! Coefficients are held as *coordinates* in a basis whose columns are orthonormal over the units, and
//! also orthogonal within areas. No covariate's units or offset then matter, and the regression within
//! areas has a diagonal precision.

use faer::Mat;
use wherenext_numerics::linalg::{column, product, symmetric_eigen};
use wherenext_numerics::slice::dot;
use wherenext_traits::check;

use super::weighted::{Record, Weighted};
use crate::Error;
use crate::basis::Basis;

/// A column with less than this share of its sum of squares within areas is constant within them.
const LEAST_WITHIN: f64 = 1e-13;

/// Residuals whose sum of squares is below this share of the values' own are rounding errors.
const ROUNDING: f64 = 1e-28;

/// Below this, a sum of squares is too near underflow to divide by.
const LEAST_SQUARES: f64 = 1e-200;

#[derive(Debug, Clone)]
pub(super) struct Summary {
    /// The number of units with a value, in all and in each area.
    pub units: f64,
    pub sizes: Vec<f64>,
    /// Each area's mean value, or 0 if it has none.
    pub mean_values: Vec<f64>,
    /// The basis's means over the sample and over the population, with a row for each area.
    pub sample_means: Mat<f64>,
    pub population_means: Mat<f64>,
    pub within: Within,
    pub to_coefficients: Mat<f64>,
    pub weighted: Option<Weighted>,
}

/// The regression of the values on the basis, both less their areas' means.
#[derive(Debug, Clone)]
pub(super) struct Within {
    /// Each column's sum of squares. It is 0 for one that is constant within areas, as the intercept is.
    pub precisions: Vec<f64>,
    pub coordinates: Vec<f64>,
    pub residual_squares: f64,
}

/// The units that have a value, by area.
struct Sample {
    /// Each one's row and area.
    units: Vec<[usize; 2]>,
    sizes: Vec<f64>,
}

impl Sample {
    /// Each area's mean of a column, and the units' deviations from those.
    fn centre(&self, values: &[f64], deviations: &mut [f64]) -> Vec<f64> {
        let mut means = vec![0.0; self.sizes.len()];
        for &[row, area] in &self.units {
            means[area] += values[row];
        }
        for (mean, size) in means.iter_mut().zip(&self.sizes) {
            *mean /= size.max(1.0);
        }
        for (deviation, &[row, area]) in deviations.iter_mut().zip(&self.units) {
            *deviation = values[row] - means[area];
        }
        means
    }
}

impl Summary {
    /// `population_means` are those of the covariates as they were given.
    pub fn new(
        basis: &Basis,
        area_of_unit: &[usize],
        values: &[Option<f64>],
        weights: Option<&[f64]>,
        population_means: Mat<f64>,
    ) -> Result<Self, Error> {
        let areas = population_means.nrows();
        let width = basis.names.len();
        let mut sample = Sample {
            units: Vec::with_capacity(values.len()),
            sizes: vec![0.0; areas],
        };
        for (row, &area) in area_of_unit.iter().enumerate() {
            if values[row].is_some() {
                sample.units.push([row, area]);
                sample.sizes[area] += 1.0;
            }
        }
        let units = sample.units.len();

        let values: Vec<f64> = values.iter().map(|value| value.unwrap_or(0.0)).collect();
        let mut deviations = vec![0.0; units];
        let mean_values = sample.centre(&values, &mut deviations);
        let mut centred = Mat::zeros(units, width);
        let mut sample_means = Mat::zeros(areas, width);
        for at in 0..width {
            let means = sample.centre(basis.columns.col_as_slice(at), centred.col_as_slice_mut(at));
            sample_means.col_as_slice_mut(at).copy_from_slice(&means);
        }

        let (within, rotation) = Within::new(&centred, &deviations)?;
        let sampled_areas = sample.sizes.iter().filter(|&&size| size > 0.0).count();
        within.check(units, sampled_areas, dot(&values, &values))?;

        let to_coefficients = product(basis.to_coefficients.as_ref(), rotation.as_ref());
        let mut summary = Self {
            units: units as f64,
            sizes: sample.sizes,
            mean_values,
            sample_means: product(sample_means.as_ref(), rotation.as_ref()),
            population_means: product(population_means.as_ref(), to_coefficients.as_ref()),
            within,
            to_coefficients,
            weighted: None,
        };
        if let Some(weights) = weights {
            let record = |&[row, area]: &[usize; 2]| Record {
                row,
                area,
                weight: weights[row],
                value: values[row],
            };
            let records: Vec<Record> = sample.units.iter().map(record).collect();
            let columns = product(basis.columns.as_ref(), rotation.as_ref());
            summary.weighted = Some(Weighted::new(&summary, &columns, &records));
        }
        Ok(summary)
    }

    /// The units less the coefficients.
    pub fn degrees_of_freedom(&self) -> f64 {
        self.units - self.to_coefficients.ncols() as f64
    }
}

impl Within {
    /// The regression, and the rotation of the columns that it is in.
    fn new(centred: &Mat<f64>, deviations: &[f64]) -> Result<(Self, Mat<f64>), Error> {
        let gram = product(centred.transpose(), centred.as_ref());
        let (mut precisions, rotation) = symmetric_eigen(gram.as_ref())
            .ok_or_else(|| Error::Model("the covariates overflow".into()))?;
        let products = product(centred.transpose(), column(deviations));
        let rotated = product(rotation.transpose(), products.as_ref());

        let mut coordinates = vec![0.0; precisions.len()];
        for (at, precision) in precisions.iter_mut().enumerate() {
            if *precision > LEAST_WITHIN {
                coordinates[at] = rotated[(at, 0)] / *precision;
            } else {
                *precision = 0.0;
            }
        }
        let unrotated = product(rotation.as_ref(), column(&coordinates));
        let fitted = product(centred.as_ref(), unrotated.as_ref());
        let pairs = deviations.iter().zip(fitted.col_as_slice(0));
        let within = Self {
            precisions,
            coordinates,
            residual_squares: pairs.map(|(value, fitted)| (value - fitted).powi(2)).sum(),
        };
        Ok((within, rotation))
    }

    /// Requires that both variances can be estimated.
    fn check(&self, units: usize, sampled_areas: usize, value_squares: f64) -> Result<(), Error> {
        let varying = self.precisions.iter().filter(|&&own| own > 0.0).count();
        let constant = self.precisions.len() - varying;
        check::count(
            "the number of sampled areas",
            sampled_areas,
            constant + 1..=usize::MAX,
        )?;
        let fewest_units = sampled_areas + varying + 1;
        check::count(
            "the number of units with a value",
            units,
            fewest_units..=usize::MAX,
        )?;
        if self.residual_squares > LEAST_SQUARES.max(ROUNDING * value_squares) {
            return Ok(());
        }
        Err(Error::Model(
            "the values do not vary within areas, beyond what the covariates explain".into(),
        ))
    }
}
