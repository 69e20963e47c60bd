//! The pilot's regression.

use faer::Mat;
use wherenext_numerics::linalg::{Cholesky, column, product};

use super::{Pilot, updated_spread};
use crate::bayes::specification::Specification;
use crate::{Error, GroupSpread};

impl Pilot {
    /// `prior_fit` is the regression at the coefficients' prior means.
    pub(super) fn regress(
        &mut self,
        specification: &Specification,
        design: &Mat<f64>,
        prior_fit: &[f64],
    ) -> Result<(), Error> {
        let regression = &specification.regression;
        let marginal = |area: usize| {
            let (precision, weighted_value) = self.evidence(area, None);
            let share = 1.0 / (1.0 + self.area_spread.powi(2) * precision);
            (
                share * precision,
                share * (weighted_value - precision * prior_fit[area]),
            )
        };
        let (weights, weighted_values): (Vec<f64>, Vec<f64>) =
            (0..specification.areas).map(marginal).unzip();
        let weighted = Mat::from_fn(design.nrows(), design.ncols(), |i, j| {
            weights[i] * design[(i, j)]
        });
        let prior = self.prior_root(specification);
        let mut gram = product(
            prior.transpose(),
            product(
                product(weighted.transpose(), design.as_ref()).as_ref(),
                prior.as_ref(),
            )
            .as_ref(),
        );
        (0..gram.nrows()).for_each(|i| gram[(i, i)] += 1.0);
        let (factor, _) = Cholesky::with_jitter(gram.as_ref()).map_err(|_| {
            Error::Model("the covariates are too large for their priors: standardise them".into())
        })?;
        self.root = prior;
        factor.whiten(self.root.as_mut().transpose_mut());
        let white = product(
            self.root.transpose(),
            product(design.transpose(), column(&weighted_values)).as_ref(),
        );
        self.coefficients = product(self.root.as_ref(), white.as_ref())
            .col_as_slice(0)
            .to_vec();
        let priors = regression.priors();
        for (coefficient, [mean, _]) in self.coefficients.iter_mut().zip(&priors) {
            *coefficient += mean;
        }

        let mut start = priors.len();
        for (grouping, (own, precision)) in regression.groupings.iter().zip(&mut self.groups) {
            let count = grouping.labels.len();
            let squares = self.coefficients[start..start + count]
                .iter()
                .map(|x| x * x)
                .sum();
            let variance = self.root.subrows(start, count).squared_norm_l2();
            *precision =
                ((count - 1) as f64 / variance.max(f64::MIN_POSITIVE) - own.powi(-2)).max(0.0);
            if let GroupSpread::Learned(scale) = grouping.spread {
                *own = updated_spread(squares, (count - 1) as f64 - variance / own.powi(2), scale);
            }
            start += count;
        }
        Ok(())
    }

    /// A root of the coefficients' prior covariance. Zero-sum effects get Helmert's orthonormal contrasts.
    fn prior_root(&self, specification: &Specification) -> Mat<f64> {
        let groupings = &specification.regression.groupings;
        let sds: Vec<f64> = specification
            .regression
            .priors()
            .iter()
            .map(|own| own[1])
            .collect();
        let rows = sds.len() + groupings.iter().map(|own| own.labels.len()).sum::<usize>();
        let mut root = Mat::from_fn(rows, rows - groupings.len(), |i, j| {
            if i == j && i < sds.len() { sds[i] } else { 0.0 }
        });
        let mut start = sds.len();
        for (earlier, (grouping, (sd, _))) in groupings.iter().zip(&self.groups).enumerate() {
            for k in 1..grouping.labels.len() {
                let unit = sd / ((k * (k + 1)) as f64).sqrt();
                let contrast = &mut root.col_as_slice_mut(start - earlier + k - 1)[start..];
                contrast[..k].fill(unit);
                contrast[k] = -(k as f64) * unit;
            }
            start += grouping.labels.len();
        }
        root
    }
}
