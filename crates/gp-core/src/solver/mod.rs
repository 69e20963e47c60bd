//! Conditioning a Gaussian process on its data, at known parameters.
//!
//! An [`Engine`] is the seam: it scores a [`Problem`] for the fitting driver, and conditions it into
//! a [`Conditioned`], from which a fit takes everything else.

mod exact;
mod neighbours;
mod problem;
mod propagation;
mod trend_posterior;

use std::fmt::Debug;
use std::sync::Arc;

use faer::Mat;
use serde::{Deserialize, Serialize};
use wherenext_traits::{Rng, check};

#[cfg(feature = "model")]
pub(crate) use self::exact::{Factorisation, Inverse};
use self::neighbours::Graph;
pub(crate) use self::neighbours::metric_rates;
pub(crate) use self::problem::Problem;
use crate::data::Targets;
use crate::{Error, Parameters, Prediction};

/// The automatic choice is exact up to this many readings.
const MOST_EXACT: usize = 2000;

/// The automatic number of neighbours, and a smaller one that saves memory past `MANY_READINGS`.
const NEIGHBOURS: usize = 30;
const FEWER_NEIGHBOURS: usize = 20;
const MANY_READINGS: usize = 300_000;

/// A pivot below this share of its variance is positive only by rounding.
const LEAST_PIVOT_SHARE: f64 = 1e-14;

/// How the linear algebra is done.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Solver {
    /// [`Exact`](Self::Exact) up to 2,000 readings, and nearest [`Neighbours`](Self::Neighbours)
    /// past that: 30, or 20 past 300,000 readings.
    #[default]
    Automatic,
    /// One Cholesky factorisation. It takes time cubic in the readings and 24 bytes for each pair of
    /// them, so the default [memory limit](check::memory) allows 25,000.
    Exact,
    /// Vecchia's approximation, in which each point depends on this many near ones, from 5 to 200.
    /// Time and memory are nearly linear in the readings and the places. A place's answer then
    /// depends slightly on which others are asked for.
    #[doc(alias("Vecchia", "NNGP", "nmax"))]
    Neighbours(usize),
}

/// The log likelihood, with its gradient and curvature in the parameters' unconstrained coordinates.
pub(crate) struct Score {
    pub value: f64,
    pub gradient: Vec<f64>,
    /// An estimate of the Fisher information that is never indefinite.
    pub information: Mat<f64>,
}

/// A solver that is ready for one set of sites.
#[derive(Debug, Clone)]
pub(crate) enum Engine {
    Exact,
    Neighbours(Arc<Graph>),
}

/// A quick and rough likelihood, from the regressions of some of the readings on their neighbours.
pub(crate) struct Pilot(Arc<Graph>);

/// What the fitting driver climbs. The likelihood is the `restricted` one, or else that at the trend's
/// best coefficients. The parameters have been checked.
pub(crate) trait Scorer: Sync {
    fn log_likelihood(
        &self,
        problem: &Problem,
        parameters: &Parameters,
        restricted: bool,
    ) -> Result<f64, Error>;
    fn score(
        &self,
        problem: &Problem,
        parameters: &Parameters,
        restricted: bool,
    ) -> Result<Score, Error>;
}

/// A Gaussian process given its data and one setting of its parameters.
pub(crate) trait Conditioned: Debug + Send + Sync {
    fn log_likelihood(&self) -> f64;

    /// The posterior mean of the trend's coefficients.
    fn coefficients(&self) -> Vec<f64>;

    fn predict(&self, targets: &Targets) -> Result<Prediction, Error>;

    /// The field at some places, with all its covariances.
    fn joint(&self, targets: &Targets) -> Result<Arc<dyn Joint>, Error>;

    /// The same, in memory that does not grow as places × sites.
    fn lean_joint(self: Arc<Self>, targets: &Arc<Targets>) -> Result<Arc<dyn Joint>, Error> {
        self.joint(targets)
    }

    /// Whole fields, each with a value at every place.
    fn draw(
        &self,
        targets: &Targets,
        count: usize,
        rng: &mut dyn Rng,
    ) -> Result<Vec<Vec<f64>>, Error>;

    fn precision(&self) -> Box<dyn Precision + '_>;
}

/// One normal distribution over a list of places.
pub(crate) trait Joint: Send + Sync {
    fn marginals(&self) -> &Prediction;

    /// Writes the covariances between some places, row by row. Neither list is empty.
    fn covariances(&self, rows: &[usize], columns: &[usize], out: &mut [f64]);
}

/// The inverse of the readings' covariance matrix, with any unknown trend integrated out. Leaving
/// readings out is a closed form in it (Rasmussen and Williams 2006, section 5.4.2).
pub(crate) trait Precision: Sync {
    /// The matrix times the readings' gaps from their prior mean.
    fn weighted_gaps(&self) -> &[f64];

    fn diagonal(&self, row: usize) -> f64;

    /// The lower triangle at some rows, which are in order.
    fn block(&self, rows: &[usize]) -> Mat<f64>;
}

impl Solver {
    /// The number of neighbours for this many readings, or `None` to be exact.
    pub(crate) fn neighbours(self, readings: usize) -> Result<Option<usize>, Error> {
        let neighbours = match self {
            Self::Automatic if readings > MANY_READINGS => Some(FEWER_NEIGHBOURS),
            Self::Automatic if readings > MOST_EXACT => Some(NEIGHBOURS),
            Self::Automatic | Self::Exact => None,
            Self::Neighbours(count) => {
                Some(check::count("the number of neighbours", count, 5..=200)?)
            }
        };
        match neighbours {
            Some(count) => neighbours::check_memory(readings, count)?,
            None => check::memory(
                format_args!("an exact Gaussian process on {readings} sites"),
                &[24, readings, readings],
                "use `Solver::Automatic`",
            )?,
        }
        Ok(neighbours)
    }
}

impl Engine {
    /// The engine for a `solver`. Neighbours are the points most alike under `parameters`.
    pub fn new(solver: Solver, problem: &Problem, parameters: &Parameters) -> Result<Self, Error> {
        Ok(match solver.neighbours(problem.data.len())? {
            None => Self::Exact,
            Some(count) => Self::Neighbours(Pilot::new(problem, parameters, count, usize::MAX).0),
        })
    }

    /// Nearest neighbours, whatever the number of readings.
    pub fn sparse(problem: &Problem, parameters: &Parameters) -> Self {
        Self::Neighbours(Pilot::new(problem, parameters, NEIGHBOURS, usize::MAX).0)
    }

    /// Unless this is exact, the number of neighbours, and each axis's rate in the distance that chose them.
    pub fn neighbours(&self) -> Option<(usize, Vec<f64>)> {
        match self {
            Self::Exact => None,
            Self::Neighbours(graph) => Some((graph.width, graph.ordering.rates().to_vec())),
        }
    }

    /// The engine that had these [`neighbours`](Self::neighbours).
    pub fn restored(
        problem: &Problem,
        neighbours: Option<(usize, Vec<f64>)>,
    ) -> Result<Self, Error> {
        let points = &problem.data.points;
        let Some((count, metric)) = neighbours else {
            return Solver::Exact.neighbours(points.len()).map(|_| Self::Exact);
        };
        check::length("the metric", metric.len(), points.dimension())?;
        check::AMOUNT.all("the metric", &metric)?;
        check::POSITIVE.one("the metric's sum", metric.iter().sum())?;
        Solver::Neighbours(count).neighbours(points.len())?;
        Ok(Self::Neighbours(Arc::new(Graph::of_sites(
            problem,
            &metric,
            count,
            usize::MAX,
        ))))
    }

    /// A pilot on this many of the readings, if they are not all and this is not exact.
    pub fn thinned(&self, rows: usize) -> Option<Pilot> {
        match self {
            Self::Neighbours(graph) if graph.len() > rows => {
                Some(Pilot(Arc::new(graph.thinned(rows))))
            }
            _ => None,
        }
    }

    /// Whether other neighbours would now be chosen, under these `parameters`.
    pub fn is_outdated(&self, problem: &Problem, parameters: &Parameters) -> bool {
        matches!(self, Self::Neighbours(graph) if !graph.suits(problem, parameters))
    }

    /// Conditions on the problem's values as they stand, taking each as a normal reading.
    pub fn condition(
        &self,
        problem: &Problem,
        parameters: &Parameters,
    ) -> Result<Arc<dyn Conditioned>, Error> {
        problem.check(parameters)?;
        Ok(match self {
            Self::Exact => Arc::new(exact::Exact::new(problem, parameters)?),
            Self::Neighbours(graph) => {
                Arc::new(neighbours::Vecchia::new(graph, problem, parameters)?)
            }
        })
    }
}

impl Scorer for Engine {
    fn log_likelihood(
        &self,
        problem: &Problem,
        parameters: &Parameters,
        restricted: bool,
    ) -> Result<f64, Error> {
        match self {
            Self::Exact => exact::log_likelihood(problem, parameters, restricted),
            Self::Neighbours(graph) => Ok(neighbours::Vecchia::new(graph, problem, parameters)?
                .likelihood_of_values(restricted)),
        }
    }

    fn score(
        &self,
        problem: &Problem,
        parameters: &Parameters,
        restricted: bool,
    ) -> Result<Score, Error> {
        match self {
            Self::Exact => exact::score(problem, parameters, restricted),
            Self::Neighbours(graph) => neighbours::score(graph, problem, parameters, restricted),
        }
    }
}

impl Pilot {
    /// A pilot on at most `rows` of the readings, each with this many `neighbours`.
    pub fn new(problem: &Problem, parameters: &Parameters, neighbours: usize, rows: usize) -> Self {
        let metric = metric_rates(&problem.data.points, &problem.kernel(parameters));
        Self(Arc::new(Graph::of_sites(
            problem, &metric, neighbours, rows,
        )))
    }

    pub fn is_outdated(&self, problem: &Problem, parameters: &Parameters) -> bool {
        !self.0.suits(problem, parameters)
    }

    /// The same as [`Engine::new`], but keeping the pilot's order of the sites if that still suits.
    pub fn completed(
        &self,
        solver: Solver,
        problem: &Problem,
        parameters: &Parameters,
    ) -> Result<Engine, Error> {
        match solver.neighbours(problem.data.len())? {
            Some(count) if !self.is_outdated(problem, parameters) => {
                Ok(Engine::Neighbours(Arc::new(self.0.completed(count))))
            }
            _ => Engine::new(solver, problem, parameters),
        }
    }
}

impl Scorer for Pilot {
    fn log_likelihood(
        &self,
        problem: &Problem,
        parameters: &Parameters,
        restricted: bool,
    ) -> Result<f64, Error> {
        Ok(neighbours::Whitened::new(&self.0, problem, parameters)?.log_likelihood(restricted))
    }

    fn score(
        &self,
        problem: &Problem,
        parameters: &Parameters,
        restricted: bool,
    ) -> Result<Score, Error> {
        neighbours::score_of_readings(&self.0, problem, parameters, restricted)
    }
}
