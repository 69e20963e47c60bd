//! Mean squared errors by the parametric bootstrap.

use rayon::prelude::*;
use wherenext_numerics::slice::add_scaled;
use wherenext_numerics::stream::{Stream, standard_normal, stream, subseed};
use wherenext_traits::{Estimate, check};

use super::FayHerriotFit;
use super::solution::Solution;
use crate::Error;
use crate::beliefs::Beliefs;
use crate::survey::{Observation, Sampling};

/// Replicates are fitted this many at a time, and added up in order.
const BATCH: usize = 32;

impl FayHerriotFit {
    /// Each area's mean squared error on the natural scale, by refitting `replicates` surveys that are
    /// simulated from the fit (González-Manteiga and others 2008). Their errors are normal, with the
    /// fit's variances. It is the error in the model's value, and leaves out a finite population's.
    pub fn bootstrap_mse(&self, replicates: usize, seed: u64) -> Result<Vec<Estimate>, Error> {
        check::count("replicates", replicates, 2..=1_000_000)?;
        let seed = subseed(seed, "bootstrap");
        let mut totals = vec![[0.0; 2]; self.areas().len()];
        for first in (0..replicates).step_by(BATCH) {
            let numbers = (first..replicates.min(first + BATCH)).into_par_iter();
            let batch: Vec<_> = numbers
                .map(|at| self.squared_errors(stream(seed, at)))
                .collect();
            for errors in batch {
                for ([sum, squares], error) in totals.iter_mut().zip(errors?) {
                    *sum += error;
                    *squares += error * error;
                }
            }
        }

        let count = replicates as f64;
        let mean = |[sum, squares]: [f64; 2]| Estimate {
            value: sum / count,
            standard_error: ((squares - sum * sum / count).max(0.0) / (count - 1.0) / count).sqrt(),
        };
        Ok(totals.into_iter().map(mean).collect())
    }

    /// Each area's squared error in one simulated survey.
    fn squared_errors(&self, mut rng: Stream) -> Result<Vec<f64>, Error> {
        let mut truths =
            self.effects
                .draw(self.solution.variation, self.areas().len(), &mut rng)?;
        add_scaled(&mut truths, 1.0, &self.solution.regression);
        let read = |(truth, &variance): (&f64, &f64)| {
            let value = variance
                .is_finite()
                .then(|| truth + variance.sqrt() * standard_normal(&mut rng))?;
            Some(Observation::Normal { value, variance })
        };
        let observations: Vec<_> = truths
            .iter()
            .zip(&self.solution.normals.variances)
            .map(read)
            .collect();

        let (solution, components) =
            Solution::new(&self.basis, &self.effects, &observations, self.method)?;
        let scale = self.beliefs.scale;
        let sampling = Sampling {
            observations,
            units: None,
            unsampled: None,
        };
        let beliefs = Beliefs {
            scale,
            sampling,
            components,
        };
        let error = |(area, &truth): (usize, &f64)| {
            solution.predict(&beliefs, area).mean - scale.back(truth)
        };
        Ok(truths
            .iter()
            .enumerate()
            .map(|own| error(own).powi(2))
            .collect())
    }
}
