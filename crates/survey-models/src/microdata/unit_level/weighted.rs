//! The regression that a predictor is built on: generalised least squares, or with survey weights the
//! estimating equation of You and Rao. All variances here are in units of σ²ₑ.

use faer::Mat;
use wherenext_numerics::linalg::{Cholesky, column, column_mut, product};
use wherenext_numerics::slice::{add_scaled, dot};

use super::likelihood::Trial;
use super::summary::Summary;
use crate::Error;

/// The units' weighted sums, in the summary's basis.
#[derive(Debug, Clone)]
pub(super) struct Weighted {
    /// Each area's sum of weights, and Kish's effective size.
    totals: Vec<f64>,
    sizes: Vec<f64>,
    mean_values: Vec<f64>,
    sample_means: Mat<f64>,
    /// Within areas: the columns' weighted products with one another, and with the values.
    gram: Mat<f64>,
    products: Vec<f64>,
    /// The variance of those last products, and their covariance with each area's mean value.
    product_variance: Mat<f64>,
    covariances: Mat<f64>,
}

/// A unit that has a value.
pub(super) struct Record {
    pub row: usize,
    pub area: usize,
    pub weight: f64,
    pub value: f64,
}

fn scale_rows(matrix: &Mat<f64>, factor: impl Fn(usize) -> f64) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |row, at| {
        factor(row) * matrix[(row, at)]
    })
}

impl Weighted {
    /// `columns` is the summary's basis, at every unit.
    pub fn new(summary: &Summary, columns: &Mat<f64>, records: &[Record]) -> Self {
        let areas = summary.sizes.len();
        let width = columns.ncols();
        let mut totals = vec![0.0; areas];
        for record in records {
            totals[record.area] += record.weight;
        }
        let share = |record: &Record| record.weight / totals[record.area];

        let mut squared_shares = vec![0.0; areas];
        let mut mean_values = vec![0.0; areas];
        let mut sample_means = Mat::zeros(areas, width);
        for record in records {
            squared_shares[record.area] += share(record).powi(2);
            mean_values[record.area] += share(record) * record.value;
            for at in 0..width {
                sample_means[(record.area, at)] += share(record) * columns[(record.row, at)];
            }
        }

        let centred = Mat::from_fn(records.len(), width, |unit, at| {
            let Record { row, area, .. } = records[unit];
            let varies = summary.within.precisions[at] > 0.0;
            f64::from(varies) * (columns[(row, at)] - sample_means[(area, at)])
        });
        let weighted = scale_rows(&centred, |unit| records[unit].weight);
        let mut covariances = Mat::zeros(areas, width);
        let mut products = vec![0.0; width];
        for (unit, record) in records.iter().enumerate() {
            for (at, sum) in products.iter_mut().enumerate() {
                covariances[(record.area, at)] += share(record) * weighted[(unit, at)];
                *sum += (record.value - mean_values[record.area]) * weighted[(unit, at)];
            }
        }
        let effective_size = |&squares: &f64| if squares > 0.0 { squares.recip() } else { 0.0 };
        Self {
            totals,
            sizes: squared_shares.iter().map(effective_size).collect(),
            mean_values,
            sample_means,
            gram: product(weighted.transpose(), centred.as_ref()),
            products,
            product_variance: product(weighted.transpose(), weighted.as_ref()),
            covariances,
        }
    }

    fn estimator(&self, ratio: f64) -> Result<Estimator<'_>, Error> {
        let means = &self.sample_means;
        let area_weight = |area: usize| self.totals[area] / (1.0 + self.sizes[area] * ratio);
        let between = scale_rows(means, area_weight);
        let gram = &self.gram + product(between.transpose(), means.as_ref());
        let precision = Cholesky::of(gram.as_ref())
            .map_err(|_| Error::Model("the weights are too unequal for these covariates".into()))?;

        let mut coordinates = self.products.clone();
        let of_means = product(between.transpose(), column(&self.mean_values));
        add_scaled(&mut coordinates, 1.0, of_means.col_as_slice(0));
        precision.solve(column_mut(&mut coordinates));

        let of_mean_value = |area: usize| ratio + self.sizes[area].max(1.0).recip();
        let of_between = product(
            between.transpose(),
            scale_rows(&between, of_mean_value).as_ref(),
        );
        let cross = product(between.transpose(), self.covariances.as_ref());
        Ok(Estimator {
            sizes: &self.sizes,
            mean_values: &self.mean_values,
            sample_means: means,
            coordinates,
            precision,
            equation_variance: Some(
                &self.product_variance + of_between + &cross + cross.transpose(),
            ),
            covariances: Some(&self.covariances),
        })
    }
}

/// The areas' sample means and the coefficients at one variance ratio, weighted or not.
pub(super) struct Estimator<'a> {
    /// Effective sizes, if there are weights.
    pub sizes: &'a [f64],
    pub mean_values: &'a [f64],
    pub sample_means: &'a Mat<f64>,
    pub coordinates: Vec<f64>,
    precision: Cholesky,
    /// The middle of the sandwich. Without weights, it is the precision itself.
    equation_variance: Option<Mat<f64>>,
    covariances: Option<&'a Mat<f64>>,
}

impl<'a> Estimator<'a> {
    pub fn new(summary: &'a Summary, trial: &Trial) -> Result<Self, Error> {
        if let Some(weighted) = &summary.weighted {
            return weighted.estimator(trial.ratio);
        }
        Ok(Self {
            sizes: &summary.sizes,
            mean_values: &summary.mean_values,
            sample_means: &summary.sample_means,
            coordinates: trial.regression.coordinates.clone(),
            precision: trial.regression.precision.clone(),
            equation_variance: None,
            covariances: None,
        })
    }

    /// The inverse precision times each row of `combinations`, as a column.
    fn solved(&self, combinations: &Mat<f64>) -> Mat<f64> {
        let mut solved = combinations.transpose().to_owned();
        self.precision.solve(solved.as_mut());
        solved
    }

    /// The variance of each row of `combinations` times the coordinates.
    pub fn variances(&self, combinations: &Mat<f64>) -> Vec<f64> {
        let solved = self.solved(combinations);
        let other = match &self.equation_variance {
            Some(middle) => product(middle.as_ref(), solved.as_ref()),
            None => combinations.transpose().to_owned(),
        };
        let variance = |at: usize| dot(solved.col_as_slice(at), other.col_as_slice(at)).max(0.0);
        (0..solved.ncols()).map(variance).collect()
    }

    /// For each area, the covariance between its mean value and what the variation within areas adds
    /// to its row of `contrasts` times the coordinates. Only unequal weights give any.
    pub fn covariances(&self, contrasts: &Mat<f64>) -> Vec<f64> {
        let Some(covariances) = self.covariances else {
            return vec![0.0; contrasts.nrows()];
        };
        let solved = self.solved(contrasts);
        let of_area = |area: usize| covariances.row(area) * solved.col(area);
        (0..contrasts.nrows()).map(of_area).collect()
    }
}
