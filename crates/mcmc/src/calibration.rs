use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};
use wherenext_numerics::stream::{stream, subseed};
use wherenext_traits::{Draws, Generative, Variable, check};

use crate::error::Error;
use crate::predictive::Predictive;

const MAX_SIMULATIONS: usize = 1_000_000;
/// A right model fails a test at this many standard errors once in about 16,000.
const TOLERATED_ERRORS: f64 = 4.0;

/// Simulation-based calibration ([Talts and others 2018](https://arxiv.org/abs/1804.06788)): a test
/// of a model's code and its sampler together.
///
/// Parameters are drawn from the prior, data from them, and the model is fitted to those data. If
/// all is right, each true value is equally likely to have any rank among its posterior draws.
#[doc(alias = "SBC")]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Calibration {
    simulations: usize,
    draws: usize,
    seed: u64,
}

/// The ranks of one parameter's true values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ranks {
    /// The parameter's column name.
    pub name: String,
    /// Its rank in each simulation, scaled to be uniform between 0 and 1 if all is right.
    pub ranks: Vec<f64>,
    /// The standard errors by which the posterior sits too low (positive) or too high (negative).
    #[serde(with = "wherenext_traits::non_finite")]
    pub shift: f64,
    /// The standard errors by which the posterior is too narrow (positive) or too wide (negative).
    #[serde(with = "wherenext_traits::non_finite")]
    pub spread: f64,
}

impl Ranks {
    /// Judges ranks by their normal scores, whose mean should be 0 and mean square 1.
    fn new(name: String, ranks: Vec<f64>) -> Self {
        let normal = Normal::standard();
        let mut sum = 0.0;
        let mut excess_squares = 0.0;
        for &rank in &ranks {
            // statrs panics outside [0, 1], which a rank never leaves.
            let score = normal.inverse_cdf(rank);
            sum += score;
            excess_squares += score * score - 1.0;
        }
        let count = ranks.len() as f64;
        Self {
            name,
            ranks,
            shift: sum / count.sqrt(),
            spread: excess_squares / (2.0 * count).sqrt(),
        }
    }

    /// Whether the shift and the spread are both within 4 standard errors of 0.
    pub fn passes(&self) -> bool {
        self.shift.abs().max(self.spread.abs()) < TOLERATED_ERRORS
    }
}

impl Default for Calibration {
    fn default() -> Self {
        Self {
            simulations: 200,
            draws: 99,
            seed: 0,
        }
    }
}

impl Calibration {
    /// 200 simulations, each ranked among 99 evenly spaced draws, with seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of data sets.
    pub fn simulations(self, simulations: usize) -> Self {
        Self {
            simulations,
            ..self
        }
    }

    /// Sets how many draws of each fit are used. They should be nearly independent.
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs the test.
    ///
    /// `fit` gets one simulated world, as a table of one row, and a seed, and returns the posterior
    /// draws given that world's data. It is called once for each simulation, in parallel.
    ///
    /// Fails if the prior cannot be drawn from, or a fit has too few draws.
    pub fn run<E: From<Error> + Send>(
        &self,
        model: &impl Generative,
        fit: impl Fn(&Draws, u64) -> Result<Draws, E> + Sync,
    ) -> Result<Vec<Ranks>, E> {
        check::count("simulations", self.simulations, 2..=MAX_SIMULATIONS).map_err(Error::from)?;
        let outcomes: Vec<Result<Vec<f64>, E>> = (0..self.simulations)
            .into_par_iter()
            .map(|number| self.simulate(number, model, &fit))
            .collect();
        let simulations: Vec<Vec<f64>> = outcomes.into_iter().collect::<Result<_, E>>()?;

        let parameters = model.parameters();
        let names = parameters.iter().flat_map(Variable::column_names);
        let judge = |(column, name): (usize, String)| {
            Ranks::new(
                name,
                simulations.iter().map(|ranks| ranks[column]).collect(),
            )
        };
        Ok(names.enumerate().map(judge).collect())
    }

    /// The rank of each parameter's true value in one simulated world.
    fn simulate<E: From<Error>>(
        &self,
        number: usize,
        model: &impl Generative,
        fit: impl Fn(&Draws, u64) -> Result<Draws, E>,
    ) -> Result<Vec<f64>, E> {
        let mut rng = stream(subseed(self.seed, "calibration"), number);
        let world = Predictive::new().seed(rng.random()).prior(model, 1)?;
        let posterior = fit(&world, rng.random())?
            .thin_to(self.draws)
            .and_then(|draws| draws.project(&model.parameters()))
            .map_err(Error::from)?;

        let truths = world.rows().flatten().take(posterior.width());
        let rank = |(column, &truth): (usize, &f64)| {
            let below = posterior.rows().filter(|row| row[column] < truth).count();
            let jitter: f64 = rng.sample(rand::distr::Open01);
            (below as f64 + jitter) / (self.draws + 1) as f64
        };
        Ok(truths.enumerate().map(rank).collect())
    }
}
