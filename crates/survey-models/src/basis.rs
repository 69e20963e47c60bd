//! Weighted least squares in an orthonormal basis, so that no covariate's units or offset matter.

use faer::Mat;
use wherenext_numerics::linalg::{Cholesky, add_product, column, column_mut, multiply, product};
use wherenext_numerics::slice::{add_scaled, dot};
use wherenext_traits::{InvalidInput, check};

use crate::Error;

/// A column is a combination of those before it if they leave less than this share of its length.
const LEAST_LEFT: f64 = 1e-11;

/// A regression's named columns.
pub(crate) type Columns = Vec<(String, Vec<f64>)>;

/// The design matrix times `to_coefficients` is `columns`, which are orthonormal over the fitted rows.
#[derive(Debug, Clone)]
pub(crate) struct Basis {
    pub columns: Mat<f64>,
    pub to_coefficients: Mat<f64>,
    pub names: Vec<String>,
}

pub(crate) struct Regression {
    /// The factor of the weighted Gram matrix.
    pub precision: Cholesky,
    pub coordinates: Vec<f64>,
    pub fitted: Vec<f64>,
}

/// Requires room for a regression's design, and for the products of its columns.
pub(crate) fn check_memory(rows: usize, coefficients: usize) -> Result<(), InvalidInput> {
    check::memory(
        format_args!("a regression of {rows} rows on {coefficients} coefficients"),
        &[32, rows + coefficients, coefficients],
        "use fewer covariates or levels",
    )
}

pub(crate) fn intercept(rows: usize) -> (String, Vec<f64>) {
    ("intercept".into(), vec![1.0; rows])
}

impl Basis {
    /// An intercept and then `covariates`.
    pub fn new(covariates: &[(String, Vec<f64>)], fitted: &[bool]) -> Result<Self, Error> {
        check_memory(fitted.len(), covariates.len() + 1)?;
        Self::of([&[intercept(fitted.len())], covariates].concat(), fitted)
    }

    /// Just these `columns`, by Gram-Schmidt done twice. Rows that are not `fitted` are transformed along
    /// with the others, but have no say.
    pub fn of(columns: Columns, fitted: &[bool]) -> Result<Self, Error> {
        let size = columns.len();
        check_memory(fitted.len(), size)?;
        let masked = |values: &[f64]| -> Vec<f64> {
            let each = values.iter().zip(fitted);
            each.map(|(&value, &is_fitted)| if is_fitted { value } else { 0.0 })
                .collect()
        };
        let mut basis = Self {
            columns: Mat::zeros(fitted.len(), size),
            to_coefficients: Mat::zeros(size, size),
            names: Vec::new(),
        };

        for (at, (name, mut values)) in columns.into_iter().enumerate() {
            Error::check_column(&name, &values, fitted.len())?;
            let largest = column(&masked(&values)).norm_max().max(f64::MIN_POSITIVE);
            for value in &mut values {
                *value /= largest;
            }
            let mut recipe = vec![0.0; size];
            recipe[at] = 1.0 / largest;

            let before = dot(&masked(&values), &values).sqrt();
            let earlier = basis.columns.subcols(0, at);
            let their_recipes = basis.to_coefficients.subcols(0, at);
            for _ in 0..2 {
                let shares = product(earlier.transpose(), column(&masked(&values)));
                add_product(column_mut(&mut values), -1.0, earlier, shares.as_ref());
                add_product(
                    column_mut(&mut recipe),
                    -1.0,
                    their_recipes,
                    shares.as_ref(),
                );
            }
            let after = dot(&masked(&values), &values).sqrt();
            if after <= LEAST_LEFT * before || largest < 1e-100 {
                return Err(Error::Collinear(name));
            }

            add_scaled(basis.columns.col_as_slice_mut(at), 1.0 / after, &values);
            add_scaled(
                basis.to_coefficients.col_as_slice_mut(at),
                1.0 / after,
                &recipe,
            );
            basis.names.push(name);
        }
        Ok(basis)
    }

    fn weighted(&self, weights: &[f64]) -> Mat<f64> {
        let mut weighted = self.columns.clone();
        for at in 0..weighted.ncols() {
            for (value, weight) in weighted.col_as_slice_mut(at).iter_mut().zip(weights) {
                *value *= weight;
            }
        }
        weighted
    }

    pub fn gram(&self, weights: &[f64]) -> Mat<f64> {
        product(self.weighted(weights).transpose(), self.columns.as_ref())
    }

    pub fn regress(&self, values: &[f64], weights: &[f64]) -> Result<Regression, Error> {
        let weighted = self.weighted(weights);
        let gram = product(weighted.transpose(), self.columns.as_ref());
        let (precision, _) = Cholesky::with_jitter(gram.as_ref())
            .map_err(|failure| Error::Collinear(self.names[failure.pivot].clone()))?;

        let mut coordinates = vec![0.0; self.names.len()];
        multiply(
            column_mut(&mut coordinates),
            weighted.transpose(),
            column(values),
        );
        precision.solve(column_mut(&mut coordinates));
        let mut fitted = vec![0.0; values.len()];
        multiply(
            column_mut(&mut fitted),
            self.columns.as_ref(),
            column(&coordinates),
        );
        Ok(Regression {
            precision,
            coordinates,
            fitted,
        })
    }

    pub fn coefficients(&self, regression: &Regression) -> Vec<f64> {
        let coefficients = product(
            self.to_coefficients.as_ref(),
            column(&regression.coordinates),
        );
        coefficients.col_as_slice(0).to_vec()
    }
}

impl Regression {
    /// The variance of each row of `combinations` times the coordinates.
    pub fn variances(&self, combinations: &Mat<f64>) -> Vec<f64> {
        let mut white = combinations.transpose().to_owned();
        self.precision.whiten(white.as_mut());
        let squares = |at: usize| white.col_as_slice(at).iter().map(|x| x * x).sum();
        (0..white.ncols()).map(squares).collect()
    }
}
