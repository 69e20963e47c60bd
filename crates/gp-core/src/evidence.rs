//! The factorisation behind the likelihood, the predictions and the cross-validation.
//!
//! Let L Lᵀ be the covariance of field plus noise at the sites. A trend that is integrated out adds
//! Z u, for a standard normal u. It is handled through W = L⁻¹ Z and the small matrix I + Wᵀ W,
//! rather than added to the covariance, so that a vague prior costs no accuracy.

use faer::{Mat, MatRef};
use wherenext_numerics::linalg::{Cholesky, add_product, column, column_mut, multiply};
use wherenext_numerics::normal::LN_SQRT_TAU;
use wherenext_numerics::slice::dot;

use crate::points::Points;
use crate::{Error, MarginalGp, Parameters};

#[derive(Debug, Clone)]
pub(crate) struct Evidence {
    pub factor: Cholesky,
    /// W. It has no columns if the coefficients are known.
    pub white_trend: Mat<f64>,
    /// The factor of u's posterior precision.
    pub precision: Cholesky,
    /// The posterior mean of u.
    pub shift: Vec<f64>,
    /// L⁻¹ times what the posterior mean trend leaves of the values.
    pub white_residuals: Vec<f64>,
}

impl Points {
    pub(crate) fn singular_at(&self, second: usize) -> Error {
        let mut gaps = vec![0.0; second];
        self.squared_distances(0, self, second, &mut gaps);
        Error::Singular { first: (0..second).min_by(|&a, &b| gaps[a].total_cmp(&gaps[b])).unwrap_or(0), second }
    }
}

impl MarginalGp {
    /// Factors the covariance of field plus noise into `factor`.
    pub(crate) fn factor_into(&self, parameters: &Parameters, factor: &mut Cholesky) -> Result<(), Error> {
        let variance = parameters.amplitude.powi(2);
        let noise = |site: usize| parameters.nuggets[self.groups[site]].powi(2) + self.known_variances[site];
        let outcome = factor.refill(|site, below| {
            self.sites.squared_distances(site, &self.sites, site, below);
            self.kernel.covariances(variance, parameters.lengthscale, below);
            below[0] += noise(site);
        });
        // A pivot that is positive only by rounding is no better than one that is not.
        let lost = || {
            (0..self.values.len()).find(|&site| factor.lower()[(site, site)].powi(2) < 1e-14 * (variance + noise(site)))
        };
        match outcome.err().map(|failure| failure.pivot).or_else(lost) {
            Some(site) => Err(self.sites.singular_at(site)),
            None => Ok(()),
        }
    }
}

impl Evidence {
    pub fn new(gp: &MarginalGp, integrated: bool) -> Self {
        let (sites, unknown) = (gp.values.len(), if integrated { gp.trend.means.len() } else { 0 });
        Self {
            factor: Cholesky::identity(sites),
            white_trend: Mat::zeros(sites, unknown),
            precision: Cholesky::identity(unknown),
            shift: vec![0.0; unknown],
            white_residuals: vec![0.0; sites],
        }
    }

    /// The columns of the prior's factor that u multiplies.
    pub fn prior_factor<'a>(&self, gp: &'a MarginalGp) -> MatRef<'a, f64> {
        gp.trend.factor.subcols(0, self.shift.len())
    }

    /// Refactors in place for checked `parameters`, and returns the log likelihood.
    pub fn update(&mut self, gp: &MarginalGp, parameters: &Parameters) -> Result<f64, Error> {
        gp.factor_into(parameters, &mut self.factor)?;
        let centre = parameters.coefficients.as_ref().unwrap_or(&gp.trend.means);
        self.white_residuals.copy_from_slice(&gp.values);
        add_product(column_mut(&mut self.white_residuals), -1.0, gp.trend.design.as_ref(), column(centre));
        self.factor.whiten(column_mut(&mut self.white_residuals));

        let prior_factor = self.prior_factor(gp);
        multiply(self.white_trend.as_mut(), gp.trend.design.as_ref(), prior_factor);
        self.factor.whiten(self.white_trend.as_mut());
        let white = &self.white_trend;
        let refilled = self.precision.refill(|j, below| {
            below.iter_mut().zip(j..).for_each(|(entry, i)| *entry = dot(white.col_as_slice(i), white.col_as_slice(j)));
            below[0] += 1.0;
        });
        refilled.map_err(|failure| gp.trend.collinear_at(failure.pivot))?;
        multiply(column_mut(&mut self.shift), white.transpose(), column(&self.white_residuals));
        self.precision.solve(column_mut(&mut self.shift));
        add_product(column_mut(&mut self.white_residuals), -1.0, white.as_ref(), column(&self.shift));

        let misfit = dot(&self.white_residuals, &self.white_residuals) + dot(&self.shift, &self.shift);
        Ok(-0.5 * (misfit + self.factor.log_determinant() + self.precision.log_determinant())
            - gp.values.len() as f64 * LN_SQRT_TAU)
    }

    /// Writes the posterior mean of the coefficients.
    pub fn coefficients(&self, gp: &MarginalGp, parameters: &Parameters, out: &mut [f64]) {
        out.copy_from_slice(parameters.coefficients.as_ref().unwrap_or(&gp.trend.means));
        add_product(column_mut(out), 1.0, self.prior_factor(gp), column(&self.shift));
    }

    /// Inverts the values' whole covariance, trend included, into `inverse`.
    pub fn invert(&self, inverse: &mut Inverse) {
        let (sites, unknown) = self.white_trend.shape();
        for (matrix, columns) in
            [(&mut inverse.lower, sites), (&mut inverse.scratch, sites), (&mut inverse.trend, unknown)]
        {
            matrix.resize_with(sites, columns, |_, _| 0.0);
        }
        self.factor.invert(inverse.lower.as_mut(), inverse.scratch.as_mut());
        inverse.trend.copy_from(&self.white_trend);
        self.precision.whiten(inverse.trend.as_mut().transpose_mut());
        self.factor.back_substitute(inverse.trend.as_mut());
        add_product(inverse.lower.as_mut(), -1.0, inverse.trend.as_ref(), inverse.trend.transpose());
        inverse.residuals.clone_from(&self.white_residuals);
        self.factor.back_substitute(column_mut(&mut inverse.residuals));
        (0..sites).for_each(|j| inverse.lower.col_as_slice_mut(j)[..j].fill(0.0));
    }
}

/// The precision matrix of the values, in storage that can be reused.
#[derive(Debug, Clone)]
pub(crate) struct Inverse {
    /// The lower triangle.
    pub lower: Mat<f64>,
    /// The precision matrix times the values' gap from their prior mean.
    pub residuals: Vec<f64>,
    scratch: Mat<f64>,
    trend: Mat<f64>,
}

impl Default for Inverse {
    fn default() -> Self {
        Self { lower: Mat::new(), residuals: Vec::new(), scratch: Mat::new(), trend: Mat::new() }
    }
}
