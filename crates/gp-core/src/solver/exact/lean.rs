//! The exact field at many places, with nothing kept for each but its mean and variance.

use std::sync::Arc;

use faer::{Mat, MatMut};
use wherenext_numerics::linalg::{add_product, product};

use super::{BATCH, Exact};
use crate::data::Targets;
use crate::solver::{Conditioned, Joint};
use crate::{Error, Prediction};

/// A block of covariances takes kriging weights for each of its rows, and for each of its columns the
/// kernel at every site.
pub(super) struct Lean {
    exact: Arc<Exact>,
    targets: Arc<Targets>,
    marginals: Prediction,
}

impl Lean {
    pub fn new(exact: Arc<Exact>, targets: &Arc<Targets>) -> Result<Self, Error> {
        Ok(Self {
            marginals: exact.predict(targets)?,
            targets: targets.clone(),
            exact,
        })
    }

    fn design(&self, places: &[usize]) -> Mat<f64> {
        let design = &self.targets.design;
        Mat::from_fn(places.len(), design.ncols(), |at, term| {
            design[(places[at], term)]
        })
    }

    /// For each of some places, a column of its kriging weights on the sites, and one of its covariances
    /// with the trend's coefficients.
    fn weights(&self, places: &[usize]) -> [Mat<f64>; 2] {
        let exact = &*self.exact;
        let mut loadings = Mat::zeros(exact.loading_count(), places.len());
        let mut column = 0;
        let points = self.targets.points.select(places);
        exact.explain(&points, self.design(places).as_ref(), |own| {
            loadings.col_as_slice_mut(column).copy_from_slice(own);
            column += 1;
        });

        let (mut on_sites, mut on_trend) = loadings.split_at_row_mut(exact.site_count());
        let trend = &exact.factorisation.trend;
        trend.precision.back_substitute(on_trend.as_mut());
        let white_trend = exact.factorisation.white_trend.as_ref();
        add_product(on_sites.as_mut(), 1.0, white_trend, on_trend.as_ref());
        exact
            .factorisation
            .factor
            .back_substitute(on_sites.as_mut());

        let prior_factor = trend.prior_factor(&exact.problem.data.trend);
        [
            on_sites.to_owned(),
            product(prior_factor, on_trend.as_ref()),
        ]
    }
}

impl Joint for Lean {
    fn marginals(&self) -> &Prediction {
        &self.marginals
    }

    fn covariances(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        let kernel = self.exact.kernel();
        let sites = &self.exact.problem.data.points;
        let points = self.targets.points.select(columns);
        let mut pairs = kernel.pairs();
        for (out, &row) in out.chunks_exact_mut(columns.len()).zip(rows) {
            pairs.set_fan(&self.targets.points, row, &points, 0..columns.len());
            kernel.covariances(&mut pairs, out);
        }

        let [weights, with_coefficients] = self.weights(rows);
        let mut out = MatMut::from_column_major_slice_mut(out, columns.len(), rows.len());
        add_product(
            out.as_mut(),
            1.0,
            self.design(columns).as_ref(),
            with_coefficients.as_ref(),
        );

        let mut with_sites = Mat::zeros(sites.len(), BATCH);
        for first in (0..columns.len()).step_by(BATCH) {
            let size = BATCH.min(columns.len() - first);
            for offset in 0..size {
                pairs.set_fan(&points, first + offset, sites, 0..sites.len());
                kernel.covariances(&mut pairs, with_sites.col_as_slice_mut(offset));
            }
            let batch = with_sites.subcols(0, size).transpose();
            add_product(
                out.as_mut().subrows_mut(first, size),
                -1.0,
                batch,
                weights.as_ref(),
            );
        }
    }
}
