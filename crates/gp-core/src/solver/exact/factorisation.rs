//! The factor L of the readings' covariance, and the data whitened by it.

use faer::Mat;
use wherenext_numerics::linalg::{Cholesky, add_product, product};
use wherenext_numerics::slice::dot;
use wherenext_traits::check;

use crate::kernel::Evaluator;
use crate::solver::trend_posterior::TrendPosterior;
use crate::solver::{LEAST_PIVOT_SHARE, Problem};
use crate::{Error, Parameters};

#[derive(Debug, Clone)]
pub(crate) struct Factorisation {
    pub kernel: Evaluator,
    pub factor: Cholesky,
    /// L⁻¹ times the trend's basis. It has no columns if the coefficients are known.
    pub white_trend: Mat<f64>,
    /// L⁻¹ times what the posterior mean trend leaves of the values.
    pub white_residuals: Vec<f64>,
    pub trend: TrendPosterior,
}

impl Factorisation {
    /// Factors at checked `parameters`, in the storage of a `spare` one for the same problem if there is one.
    pub fn new(
        problem: &Problem,
        parameters: &Parameters,
        spare: Option<Self>,
    ) -> Result<Self, Error> {
        let data = &problem.data;
        let kernel = problem.kernel(parameters);
        let mut factor = spare.map_or_else(|| Cholesky::identity(data.len()), |spare| spare.factor);
        Self::factor_into(problem, parameters, &kernel, &mut factor)?;

        let mut white_trend = data
            .trend
            .basis
            .subcols(0, problem.unknowns(parameters))
            .to_owned();
        factor.whiten(white_trend.as_mut());
        let mut white_residuals = problem.gaps(parameters);
        factor.whiten_one(&mut white_residuals);
        Ok(Self {
            trend: TrendPosterior::fit(&data.trend, white_trend.as_ref(), &mut white_residuals)?,
            kernel,
            factor,
            white_trend,
            white_residuals,
        })
    }

    fn factor_into(
        problem: &Problem,
        parameters: &Parameters,
        kernel: &Evaluator,
        factor: &mut Cholesky,
    ) -> Result<(), Error> {
        let sites = &problem.data.points;
        let mut pairs = kernel.pairs();
        let mut diagonal = problem.noise_variances(parameters);
        let outcome = factor.refill(|site, below| {
            pairs.set_fan(sites, site, sites, site..sites.len());
            kernel.covariances(&mut pairs, below);
            below[0] += diagonal[site];
            diagonal[site] = below[0];
        });
        check::FINITE.all("the kernel's variances at the sites", &diagonal)?;

        let is_lost = |&site: &usize| {
            factor.lower()[(site, site)].powi(2) < LEAST_PIVOT_SHARE * diagonal[site]
        };
        let failed_at = match outcome {
            Err(failure) => Some(failure.pivot),
            Ok(()) => (0..sites.len()).find(is_lost),
        };
        failed_at.map_or(Ok(()), |site| Err(problem.singular_at(parameters, site)))
    }

    pub fn log_likelihood(&self, restricted: bool) -> f64 {
        let misfit = dot(&self.white_residuals, &self.white_residuals);
        self.trend.log_likelihood(
            self.factor.size(),
            self.factor.log_determinant(),
            misfit,
            restricted,
        )
    }

    /// The mean of the observed and the expected information, which needs no trace
    /// ([Gilmour, Thompson and Cullis 1995](https://doi.org/10.2307/2533274)). `effects` has a column for
    /// each parameter: the covariance's derivative times the precision-weighted gaps.
    pub(super) fn average_information(&self, mut effects: Mat<f64>) -> Mat<f64> {
        self.factor.whiten(effects.as_mut());
        let mut along_trend = product(self.white_trend.transpose(), effects.as_ref());
        self.trend.precision.whiten(along_trend.as_mut());

        let mut information = Mat::zeros(effects.ncols(), effects.ncols());
        add_product(
            information.as_mut(),
            0.5,
            effects.transpose(),
            effects.as_ref(),
        );
        add_product(
            information.as_mut(),
            -0.5,
            along_trend.transpose(),
            along_trend.as_ref(),
        );
        information
    }
}
