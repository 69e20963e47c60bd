//! The one fitting driver: from readings to the parameters that they support.

mod average;
mod climb;
mod default_kernel;
mod prior;
mod proportional;
mod repeats;
mod search;
mod typical;
mod watch;
mod wild;

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wherenext_traits::check;

pub(crate) use self::climb::{Posterior, Surface};
pub(crate) use self::default_kernel::default_kernel;
pub(crate) use self::prior::Prior;
pub(crate) use self::proportional::{LeftOut, ProportionalEffect};
use self::search::{Likelihood, Mode, Search};
pub(crate) use self::typical::Typical;
use self::watch::Stage;
pub(crate) use self::watch::Watch;
pub use self::wild::WildReading;
use crate::data::{Cleaning, Data, Readings, Scale};
use crate::solver::{Engine, Pilot, Problem, Scorer};
use crate::{Covariance, Error, Parameters, Solver};

/// With more readings than this, the parameters' uncertainty adds little to a prediction's, and the
/// most probable setting stands for all.
const MOST_AVERAGED: usize = 400;

/// Replicates at so few points say no more about the field. Up to this many are averaged too, on a
/// sample that has the first reading at every point, each with this many neighbours.
const MOST_REPLICATES: usize = 100_000;
const REPLICATES_SAMPLED: usize = 4 * MOST_AVERAGED;
const REPLICATES_NEIGHBOURS: usize = 20;

/// How a fit treats the kernel's parameters.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(
    clippy::large_enum_variant,
    reason = "a fit takes one, and boxes would be the user's to write"
)]
pub enum Estimator {
    /// Predictions are averaged over the parameters' posterior, under weak priors on the data's own
    /// scales. Repeated rows count once, a wild reading is set aside, and the sds follow any
    /// proportional effect.
    /// [`MarginalGp::fit`](crate::MarginalGp::fit) has the details.
    #[default]
    #[doc(alias("Bayesian kriging", "INLA"))]
    Averaged,
    /// One setting, with the readings as they are: the peak of the likelihood with the trend integrated
    /// out, which allows for the degrees of freedom that the trend uses up. A parameter that the data
    /// cannot bound ends up about 10⁴ times beyond its typical value.
    #[doc(alias = "REML")]
    RestrictedLikelihood,
    /// Likewise, with the trend's coefficients at their best values. It makes the amplitude too
    /// small when there are many coefficients.
    MaximumLikelihood,
    /// Likewise, for the restricted likelihood times a normal prior on the logarithm of each parameter.
    /// A stretch has its prior on itself, and a correlation on its inverse hyperbolic tangent. Start
    /// from [`MarginalGp::typical_parameters`](crate::MarginalGp::typical_parameters).
    PosteriorMode {
        /// Each prior's median.
        medians: Parameters,
        /// Each prior's standard deviation. With 0 the parameter is held at its median, and a nugget
        /// may then be 0. With a very large one it is free.
        log_sds: Parameters,
    },
}

/// What a fit has decided. With the readings, it determines every prediction.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Estimates {
    pub cleaning: Cleaning,
    pub wild: Vec<WildReading>,
    /// The most probable setting.
    pub mode: Parameters,
    /// The settings to average over, with their weights.
    pub members: Vec<(f64, Parameters)>,
    #[serde(default)]
    pub proportional_effect: Option<ProportionalEffect>,
}

impl Estimates {
    /// One setting, with the readings as they are.
    pub fn at(parameters: Parameters) -> Self {
        Self {
            cleaning: Cleaning::default(),
            wild: Vec::new(),
            members: vec![(1.0, parameters.clone())],
            mode: parameters,
            proportional_effect: None,
        }
    }
}

/// One fit to be made.
pub(crate) struct Job<'a> {
    pub readings: &'a Readings,
    /// `None` leaves the kernel to the driver.
    pub covariance: Option<&'a Covariance>,
    pub solver: Solver,
    pub estimator: &'a Estimator,
}

impl Job<'_> {
    pub fn run(&self, watch: &Watch<'_>) -> Result<(Problem, Engine, Estimates), Error> {
        let mut cleaning = Cleaning::default();
        let mut problem = self.problem(&cleaning, None)?;
        self.solver.neighbours(problem.data.len())?;

        let is_averaged = *self.estimator == Estimator::Averaged;
        let mut codes = HashSet::new();
        if is_averaged {
            cleaning.repeats = repeats::find(self.readings, &problem.data);
            problem = self.problem(&cleaning, cleaning.repeats.is_empty().then_some(problem))?;
            cleaning.set_aside = wild::codes(self.readings, &problem.data);
            codes.extend(cleaning.set_aside.iter().map(|&(reading, _)| reading));
            problem = self.problem(&cleaning, codes.is_empty().then_some(problem))?;
            let suspects = wild::suspects(&problem, &codes);
            cleaning.set_aside.extend(&suspects);
            problem = self.problem(&cleaning, suspects.is_empty().then_some(problem))?;
        }

        let (mut prior, mut mode) = self.find_mode(&problem, watch)?;
        let wild = wild::judge(self.readings, &mode, &cleaning.set_aside, &codes)?;
        if wild.len() < cleaning.set_aside.len() {
            cleaning
                .set_aside
                .retain(|suspect| wild.binary_search_by_key(&suspect.0, |wild| wild.0).is_ok());
            problem = self.problem(&cleaning, None)?;
            (prior, mode) = self.find_mode(&problem, watch)?;
        }

        let labelled = |coordinates: &[f64]| Parameters {
            kernel: Some(problem.plan.covariance.to_string()),
            ..problem.parameters(coordinates)
        };
        let mut estimates = Estimates::at(labelled(&mode.peak.coordinates));
        problem.check_kernel_is_valid(&estimates.mode)?;
        if is_averaged && let Some(scorer) = scorer_to_average_by(&mode, &estimates.mode) {
            watch.begin(Stage::Averaging)?;
            let likelihood = Likelihood::new(&mode.problem, &*scorer, true, watch);
            let nodes = average::nodes(
                &Posterior::new(&likelihood, &prior),
                &mode.peak,
                &mode.other_peaks,
            )?;
            estimates.members = nodes
                .iter()
                .map(|(weight, node)| (*weight, labelled(node)))
                .collect();
        }
        cleaning.non_negative = is_averaged && has_a_floor(self.readings, &problem.data, &cleaning);
        estimates.cleaning = cleaning;
        estimates.wild = wild.into_iter().map(|(_, named)| named).collect();

        watch.begin(Stage::Conditioning)?;
        Ok((problem, mode.engine, estimates))
    }

    /// The problem after this `cleaning`, which is the `unchanged` one if that is given.
    fn problem(&self, cleaning: &Cleaning, unchanged: Option<Problem>) -> Result<Problem, Error> {
        if let Some(problem) = unchanged {
            return Ok(problem);
        }
        let data = Arc::new(Data::new(self.readings, cleaning)?);
        check::count(
            "the number of sites",
            data.len(),
            data.trend.flat.len() + 2..=usize::MAX,
        )?;
        match self.covariance {
            Some(covariance) => Problem::new(data, covariance),
            None => Problem::new(data.clone(), &default_kernel(&data)),
        }
    }

    fn find_mode(&self, problem: &Problem, watch: &Watch<'_>) -> Result<(Prior, Mode), Error> {
        let typical = Typical::of(problem);
        let prior = Prior::new(problem, &typical, self.estimator)?;
        let search = Search {
            typical: &typical,
            prior: &prior,
            solver: self.solver,
            estimator: self.estimator,
            watch,
        };
        let mode = search.run(problem)?;
        Ok((prior, mode))
    }
}

/// The likelihood to average over, if the parameters are uncertain enough to need it.
fn scorer_to_average_by(mode: &Mode, parameters: &Parameters) -> Option<Box<dyn Scorer>> {
    let data = &mode.problem.data;
    if data.len() <= MOST_AVERAGED {
        return Some(Box::new(mode.engine.clone()));
    }
    if !data.is_normal()
        || data.len() > MOST_REPLICATES
        || data.points.distinct().len() > MOST_AVERAGED
    {
        return None;
    }
    Some(Box::new(Pilot::new(
        &mode.problem,
        parameters,
        REPLICATES_NEIGHBOURS,
        REPLICATES_SAMPLED,
    )))
}

/// Whether the readings pile up at 0 and never pass it, as rainfall does.
fn has_a_floor(readings: &Readings, data: &Data, cleaning: &Cleaning) -> bool {
    let set_aside: HashSet<usize> = cleaning
        .set_aside
        .iter()
        .map(|&(reading, _)| reading)
        .collect();
    let believed = (0..readings.values.len()).filter(|reading| !set_aside.contains(reading));
    let mut values = believed.map(|reading| readings.values[reading]);
    let zeros = values.clone().filter(|&value| value == 0.0).count();
    data.scale == Scale::Identity && zeros >= 2 && values.all(|value| value >= 0.0)
}
