//! The exact solver: one Cholesky factorisation of the readings' covariance matrix.

mod factorisation;
mod inverse;
mod joint;
mod lean;

use std::sync::Arc;

use faer::{Mat, MatRef};
use rayon::prelude::*;
use wherenext_numerics::linalg::{Cholesky, add_product, column, column_mut, multiply};
use wherenext_numerics::slice::dot;
use wherenext_traits::Rng;

pub(crate) use self::factorisation::Factorisation;
pub(crate) use self::inverse::Inverse;
use self::joint::Dense;
use self::lean::Lean;
use super::{Conditioned, Joint, Precision, Problem, Score};
use crate::data::{Points, Targets, check_joint_draw};
use crate::kernel::Evaluator;
use crate::{Error, Parameters, Prediction};

/// Places are predicted this many at a time, and a thread takes a few such batches.
const BATCH: usize = 192;
const TASK: usize = 4 * BATCH;

/// At a site without noise, all that is left of the variance is rounding error below this share of it.
const ROUNDING_SHARE: f64 = 1e-12;

pub(super) fn log_likelihood(
    problem: &Problem,
    parameters: &Parameters,
    restricted: bool,
) -> Result<f64, Error> {
    Ok(Factorisation::new(problem, parameters, None)?.log_likelihood(restricted))
}

pub(super) fn score(
    problem: &Problem,
    parameters: &Parameters,
    restricted: bool,
) -> Result<Score, Error> {
    let factorisation = Factorisation::new(problem, parameters, None)?;
    let mut inverse = Inverse::default();
    inverse.update(&factorisation, restricted);

    let mut effects = Mat::zeros(problem.data.len(), parameters.listed().len());
    let gradient = inverse.gradient(
        problem,
        parameters,
        &factorisation.kernel,
        Some(&mut effects),
    );
    Ok(Score {
        value: factorisation.log_likelihood(restricted),
        gradient,
        information: factorisation.average_information(effects),
    })
}

#[derive(Debug)]
pub(super) struct Exact {
    problem: Problem,
    factorisation: Factorisation,
    coefficients: Vec<f64>,
}

impl Exact {
    pub fn new(problem: &Problem, parameters: &Parameters) -> Result<Self, Error> {
        let factorisation = Factorisation::new(problem, parameters, None)?;
        Ok(Self {
            problem: problem.clone(),
            coefficients: factorisation.trend.coefficients(problem, parameters),
            factorisation,
        })
    }

    fn kernel(&self) -> &Evaluator {
        &self.factorisation.kernel
    }

    fn site_count(&self) -> usize {
        self.problem.data.len()
    }

    /// The number of loadings that each place has.
    fn loading_count(&self) -> usize {
        self.site_count() + self.factorisation.trend.shift.len()
    }

    /// Predicts, and shows `visit` each place's loadings: one per site, then one per unknown
    /// coefficient. The covariance of two places is the kernel's, less the products of their site
    /// loadings, plus the products of the rest.
    fn explain(
        &self,
        points: &Points,
        design: MatRef<'_, f64>,
        mut visit: impl FnMut(&[f64]),
    ) -> Prediction {
        let Factorisation {
            factor,
            white_trend,
            white_residuals,
            trend,
            ..
        } = &self.factorisation;
        let data = &self.problem.data;
        let sites = self.site_count();
        let mut means = vec![0.0; points.len()];
        multiply(column_mut(&mut means), design, column(&self.coefficients));
        let mut latent_variances = self.kernel().variances(points);

        let mut pairs = self.kernel().pairs();
        let mut loadings = Mat::zeros(self.loading_count(), BATCH.min(points.len()));
        for first in (0..points.len()).step_by(BATCH) {
            let size = BATCH.min(points.len() - first);
            for offset in 0..size {
                pairs.set_fan(points, first + offset, &data.points, 0..sites);
                self.kernel()
                    .covariances(&mut pairs, &mut loadings.col_as_slice_mut(offset)[..sites]);
            }

            let (mut on_sites, mut on_trend) =
                loadings.subcols_mut(0, size).split_at_row_mut(sites);
            factor.whiten(on_sites.as_mut());
            let covariates = design.subrows(first, size).transpose();
            multiply(
                on_trend.as_mut(),
                trend.prior_factor(&data.trend).transpose(),
                covariates,
            );
            add_product(
                on_trend.as_mut(),
                -1.0,
                white_trend.transpose(),
                on_sites.as_ref(),
            );
            trend.precision.whiten(on_trend);

            for (offset, place) in (first..first + size).enumerate() {
                let (on_sites, on_trend) = loadings.col_as_slice(offset).split_at(sites);
                means[place] += dot(on_sites, white_residuals);
                let prior = latent_variances[place];
                let left = prior - dot(on_sites, on_sites) + dot(on_trend, on_trend);
                latent_variances[place] = if left <= ROUNDING_SHARE * prior {
                    0.0
                } else {
                    left
                };
                visit(loadings.col_as_slice(offset));
            }
        }
        Prediction {
            means,
            latent_variances,
        }
    }
}

impl Conditioned for Exact {
    fn log_likelihood(&self) -> f64 {
        self.factorisation.log_likelihood(true) + self.problem.log_correction
    }

    fn coefficients(&self) -> Vec<f64> {
        self.coefficients.clone()
    }

    fn predict(&self, targets: &Targets) -> Result<Prediction, Error> {
        let places: Vec<usize> = (0..targets.len()).collect();
        let predict_some = |some: &[usize]| {
            let design = targets.design.subrows(some[0], some.len());
            self.explain(&targets.points.select(some), design, |_| {})
        };
        let parts: Vec<Prediction> = places.par_chunks(TASK).map(predict_some).collect();
        let each_place = parts
            .iter()
            .flat_map(|part| part.means.iter().zip(&part.latent_variances));
        let (means, latent_variances) = each_place.unzip();
        Prediction {
            means,
            latent_variances,
        }
        .checked()
    }

    fn joint(&self, targets: &Targets) -> Result<Arc<dyn Joint>, Error> {
        let (single, is_resolved) = Dense::<f32>::new(self, targets)?;
        if is_resolved {
            return Ok(Arc::new(single));
        }
        drop(single);
        Ok(Arc::new(Dense::<f64>::new(self, targets)?.0))
    }

    fn lean_joint(self: Arc<Self>, targets: &Arc<Targets>) -> Result<Arc<dyn Joint>, Error> {
        Ok(Arc::new(Lean::new(self, targets)?))
    }

    fn draw(
        &self,
        targets: &Targets,
        count: usize,
        rng: &mut dyn Rng,
    ) -> Result<Vec<Vec<f64>>, Error> {
        check_joint_draw(targets.len(), 2)?;
        let (joint, _) = Dense::<f64>::new(self, targets)?;
        let Prediction {
            means,
            latent_variances,
        } = joint.marginals();

        // A place that is known exactly has only rounding error in its row.
        let open: Vec<usize> = (0..targets.len())
            .filter(|&place| latent_variances[place] > 0.0)
            .collect();
        let mut matrix = vec![0.0; open.len() * open.len()];
        if !open.is_empty() {
            joint.covariances(&open, &open, &mut matrix);
        }
        let (factor, _) = Cholesky::with_jitter(MatRef::from_column_major_slice(
            &matrix,
            open.len(),
            open.len(),
        ))?;

        let draw = |_| {
            let mut values = means.clone();
            for (&place, gap) in open.iter().zip(factor.draw(rng)) {
                values[place] += gap;
            }
            values
        };
        Ok((0..count).map(draw).collect())
    }

    fn precision(&self) -> Box<dyn Precision + '_> {
        let mut inverse = Inverse::default();
        inverse.update(&self.factorisation, true);
        Box::new(inverse)
    }
}
