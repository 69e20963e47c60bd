//! A linear trend as matrices.

use faer::Mat;
use wherenext_numerics::linalg::{add_product, column, column_mut, product};
use wherenext_numerics::slice::{add_scaled, dot};

use super::{Term, TermPrior};
use crate::Error;

/// A vague prior is this many times as wide as the values' spread.
const VAGUENESS: f64 = 10.0;

/// A column is new if more than this share of its length is not along earlier ones.
const LEAST_NEW_SHARE: f64 = 1e-11;

/// The terms together. The coefficients are `means + factor · u`, where each entry of u is standard
/// normal or flat.
#[derive(Debug, Clone)]
pub(crate) struct Trend {
    /// Each coefficient's name.
    pub names: Vec<String>,
    /// The covariates, with a row for each reading.
    pub design: Mat<f64>,
    pub means: Vec<f64>,
    pub factor: Mat<f64>,
    /// `design · factor`: the trend's derivatives in u.
    pub basis: Mat<f64>,
    /// The coefficients with a flat prior. `factor` makes their covariates orthonormal, so that one
    /// far from 0, such as a coordinate, costs no accuracy.
    pub flat: Vec<usize>,
    /// The standard deviation of a [`TermPrior::Vague`].
    #[cfg(feature = "model")]
    pub vague_sd: f64,
}

impl Trend {
    /// The trend of some checked `terms`, whose covariates are the `columns`, for `values` that
    /// vary by about `spread`.
    pub fn new(
        terms: &[Term],
        columns: &[Vec<f64>],
        values: &[f64],
        spread: f64,
    ) -> Result<Self, Error> {
        let size = columns.len();
        let vague_sd = VAGUENESS * spread;
        let mut trend = Self {
            names: terms
                .iter()
                .flat_map(|term| term.variable().column_names().collect::<Vec<_>>())
                .collect(),
            design: Mat::from_fn(values.len(), size, |row, column| columns[column][row]),
            means: vec![0.0; size],
            factor: Mat::zeros(size, size),
            basis: Mat::new(),
            flat: Vec::new(),
            #[cfg(feature = "model")]
            vague_sd,
        };

        let mut start = 0;
        for term in terms {
            let own = start..start + term.width();
            start = own.end;
            match term.prior() {
                TermPrior::Flat => trend.flat.extend(own),
                TermPrior::Normal { means, sds } => {
                    trend.means[own.clone()].copy_from_slice(means);
                    for (at, &sd) in own.zip(sds) {
                        trend.factor[(at, at)] = sd;
                    }
                }
                TermPrior::ZeroSum { sd } => trend.sum_to_zero(own, *sd),
                TermPrior::Vague => trend.sum_to_zero(own, vague_sd),
            }
        }

        trend.orthonormalise_flat()?;
        trend.basis = product(trend.design.as_ref(), trend.factor.as_ref());
        trend.centre_flat(values);
        Ok(trend)
    }

    fn sum_to_zero(&mut self, own: std::ops::Range<usize>, sd: f64) {
        let share = 1.0 / own.len() as f64;
        for row in own.clone() {
            for column in own.clone() {
                self.factor[(row, column)] = sd * (f64::from(row == column) - share);
            }
        }
    }

    fn orthonormalise_flat(&mut self) -> Result<(), Error> {
        let mut directions = Vec::new();
        for &own in &self.flat {
            let (parts, length) = extend(&mut directions, self.design.col_as_slice(own))
                .ok_or_else(|| self.collinear_at(own))?;
            for &row in &self.flat {
                let along_earlier = parts.iter().zip(&self.flat);
                let earlier: f64 = along_earlier
                    .map(|(part, &other)| part * self.factor[(row, other)])
                    .sum();
                self.factor[(row, own)] = (f64::from(row == own) - earlier) / length;
            }
        }
        Ok(())
    }

    /// Moves the flat priors' centres to the least-squares fit. That changes no answer, and keeps a
    /// large level out of every later sum of squares.
    fn centre_flat(&mut self, values: &[f64]) {
        let gaps = self.gaps(values, &self.means);
        for &own in &self.flat {
            let part = dot(self.basis.col_as_slice(own), &gaps);
            add_scaled(&mut self.means, part, self.factor.col_as_slice(own));
        }
    }

    /// Replaces each flat prior with a normal one, under which its covariate moves the trend by about
    /// `sd`. Readings that only bound the field, such as absences, might otherwise never settle it.
    pub fn make_proper(&mut self, sd: f64) {
        let stretch = sd * (self.design.nrows() as f64).sqrt();
        for own in std::mem::take(&mut self.flat) {
            for matrix in [&mut self.factor, &mut self.basis] {
                for entry in matrix.col_as_slice_mut(own) {
                    *entry *= stretch;
                }
            }
        }
    }

    /// The `values` less the trend with these `coefficients`.
    pub fn gaps(&self, values: &[f64], coefficients: &[f64]) -> Vec<f64> {
        let mut gaps = values.to_vec();
        add_product(
            column_mut(&mut gaps),
            -1.0,
            self.design.as_ref(),
            column(coefficients),
        );
        gaps
    }

    /// What least squares on the covariates leaves of `values`. Past the first half of the degrees of
    /// freedom, only flat terms are taken out: priors are what keep so many from fitting everything.
    pub fn residuals(&self, values: &[f64]) -> Vec<f64> {
        let mut directions = Vec::new();
        for own in 0..self.means.len() {
            if 2 * own < values.len() || self.flat.contains(&own) {
                extend(&mut directions, self.design.col_as_slice(own));
            }
        }
        let mut residuals = values.to_vec();
        orthogonalise(&mut residuals, &directions);
        residuals
    }

    /// The error for a coefficient that rounding cannot separate from those before it.
    pub fn collinear_at(&self, coefficient: usize) -> Error {
        Error::term(
            &self.names[coefficient],
            "it repeats earlier terms, and its prior is too vague to settle that",
        )
    }
}

/// Takes from `vector` its part along each of some orthonormal `directions`, and returns those parts.
fn orthogonalise(vector: &mut [f64], directions: &[Vec<f64>]) -> Vec<f64> {
    let mut parts = vec![0.0; directions.len()];
    // The second pass takes out the first's rounding error.
    for _ in 0..2 {
        for (total, direction) in parts.iter_mut().zip(directions) {
            let part = dot(vector, direction);
            add_scaled(vector, -part, direction);
            *total += part;
        }
    }
    parts
}

/// Adds what is new in `column` to some orthonormal `directions`. Returns its parts along the old
/// ones and the new, or `None` if nothing is new.
fn extend(directions: &mut Vec<Vec<f64>>, column: &[f64]) -> Option<(Vec<f64>, f64)> {
    let mut new = column.to_vec();
    let parts = orthogonalise(&mut new, directions);
    let length = dot(&new, &new).sqrt();
    if length <= LEAST_NEW_SHARE * dot(column, column).sqrt() {
        return None;
    }
    directions.push(new.iter().map(|entry| entry / length).collect());
    Some((parts, length))
}
