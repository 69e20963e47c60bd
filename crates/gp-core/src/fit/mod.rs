//! A fitted Gaussian process, and all that can be asked of it.

mod averages;
mod counts;
mod field;
mod held_out;
mod later;
mod predictive;
mod proportional;
mod sampling;
mod saved;
mod summary;
mod variogram;

use std::sync::Arc;

use rayon::prelude::*;
use wherenext_numerics::slice::add_scaled;
use wherenext_numerics::stream::categorical;
use wherenext_traits::Rng;

pub use self::field::GpField;
pub use self::held_out::{HeldOut, Scorecard};
use self::predictive::Component;
pub use self::predictive::Predictive;
pub use self::summary::NamedValue;
pub use self::variogram::{Lags, Variogram};
use crate::data::{Readings, Targets, check_draws};
use crate::estimate::Estimates;
use crate::solver::{Conditioned, Engine, Problem};
use crate::{Covariance, Error, Parameters, Places, Prediction, Solver, WildReading};

/// The automatic solver draws exactly at up to this many places, which takes time cubic in them.
const MOST_EXACT_DRAWN: usize = 1500;

/// A Gaussian process given its data, from [`fit`](crate::MarginalGp::fit) or
/// [`given`](crate::MarginalGp::given).
///
/// It owns its data, and prints as a summary. Whatever the solver, it offers:
///
/// | To | Use |
/// |---|---|
/// | map the field | [`predict`](Self::predict) |
/// | get intervals, and chances of passing a line | [`predictive`](Self::predictive) |
/// | average over blocks or outlines | [`averages`](Self::averages) |
/// | simulate whole maps | [`draw`](Self::draw) |
/// | plan the next readings | [`field`](Self::field), [`later_field`](Self::later_field) |
/// | check it | [`leave_one_out`](Self::leave_one_out), [`leave_groups_out`](Self::leave_groups_out), [`variogram`](Self::variogram), [`wild_readings`](Self::wild_readings) |
///
/// # Saving
///
/// It is a `serde` value, unless its kernel is your own. The saved form holds the readings and the
/// parameters under a format version, and every later version of this crate opens it.
///
/// ```
/// use wherenext_gp_core::{GpFit, MarginalGp, Places};
///
/// let sites = [[0.0], [1.0], [2.5], [3.0], [4.5], [6.0]];
/// let fit = MarginalGp::kriging(&sites, &[3.1, 3.9, 5.2, 5.0, 4.1, 2.7])?.fit()?;
///
/// let again: GpFit = serde_json::from_str(&serde_json::to_string(&fit)?)?;
/// let places = Places::new(&[[2.0]]);
/// assert_eq!(again.predict(&places)?, fit.predict(&places)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct GpFit {
    readings: Arc<Readings>,
    solver: Solver,
    problem: Problem,
    engine: Engine,
    estimates: Estimates,
    members: Vec<Member>,
    log_likelihood: f64,
}

/// The process at one setting of its parameters.
#[derive(Clone)]
struct Member {
    weight: f64,
    parameters: Parameters,
    /// The problem, with stand-ins that have settled at these parameters.
    problem: Problem,
    conditioned: Arc<dyn Conditioned>,
}

impl Member {
    fn new(
        problem: &Problem,
        engine: &Engine,
        weight: f64,
        parameters: &Parameters,
    ) -> Result<Self, Error> {
        let problem = engine.settle(problem, parameters)?;
        Ok(Self {
            weight,
            parameters: parameters.clone(),
            conditioned: engine.condition(&problem, parameters)?,
            problem,
        })
    }

    /// The one of `members` that has these `parameters`, or else a new one with no weight.
    fn at(
        parameters: &Parameters,
        members: &[Self],
        problem: &Problem,
        engine: &Engine,
    ) -> Result<Self, Error> {
        match members.iter().find(|own| own.parameters == *parameters) {
            Some(member) => Ok(member.clone()),
            None => Self::new(problem, engine, 0.0, parameters),
        }
    }

    fn noise_variance(&self) -> f64 {
        self.parameters.nuggets[0].powi(2)
    }

    /// The process under another engine, if one is given.
    fn under(&self, engine: Option<&Engine>) -> Result<Arc<dyn Conditioned>, Error> {
        match engine {
            Some(engine) => engine.condition(&self.problem, &self.parameters),
            None => Ok(self.conditioned.clone()),
        }
    }
}

/// Runs `work` on each item in parallel. An error is that of the first item to fail, on any number of threads.
fn each<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R, Error> + Sync + Send,
) -> Result<Vec<R>, Error> {
    let outcomes: Vec<Result<R, Error>> = items.par_iter().map(work).collect();
    outcomes.into_iter().collect()
}

impl GpFit {
    pub(crate) fn new(
        readings: Readings,
        solver: Solver,
        problem: Problem,
        engine: Engine,
        estimates: Estimates,
    ) -> Result<Self, Error> {
        let members = each(&estimates.members, |(weight, parameters)| {
            Member::new(&problem, &engine, *weight, parameters)
        })?;
        let at_mode = Member::at(&estimates.mode, &members, &problem, &engine)?.conditioned;
        Ok(Self {
            log_likelihood: wherenext_traits::check::FINITE
                .one("the log likelihood", at_mode.log_likelihood())?,
            readings: Arc::new(readings),
            solver,
            problem,
            engine,
            estimates,
            members,
        })
    }

    /// The most probable parameters, or those that were given. [`estimates`](Self::estimates) names them.
    pub fn parameters(&self) -> &Parameters {
        &self.estimates.mode
    }

    /// The settings that predictions are averaged over, each with its weight.
    pub fn settings(&self) -> &[(f64, Parameters)] {
        &self.estimates.members
    }

    /// The kernel, which the fit may have chosen.
    pub fn covariance(&self) -> &Covariance {
        &self.problem.plan.covariance
    }

    /// The variance of a new reading about the field, at a site of the first group. It is on the
    /// scale of any transform, as the [`field`](Self::field) is.
    ///
    /// Under a [proportional effect](crate::MarginalGp::fit) that variance changes over the map, and this
    /// is only a typical value. Each place's own is in [`predictive`](Self::predictive)'s
    /// answers about readings, and in the field's [scatter](wherenext_traits::FieldEnsemble::scatter).
    pub fn noise_variance(&self) -> f64 {
        self.members
            .iter()
            .map(|member| member.weight * member.noise_variance())
            .sum()
    }

    /// The log density of the readings at the [`parameters`](Self::parameters), with the field and any
    /// unknown coefficients integrated out. With flat terms it is the restricted likelihood: that of
    /// contrasts which the trend cannot move. It takes no account of a proportional effect.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// The posterior mean of the trend's coefficients, term after term.
    pub fn coefficients(&self) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.problem.data.trend.means.len()];
        for member in &self.members {
            add_scaled(
                &mut coefficients,
                member.weight,
                &member.conditioned.coefficients(),
            );
        }
        coefficients
    }

    /// The readings that were set aside as mistakes.
    ///
    /// Such a reading departs from its neighbours several times further than any other does, and none
    /// of them bears it out. Readings that agree with one another are believed, however surprising. To
    /// keep a lone one, give [`MarginalGp::given`](crate::MarginalGp::given) the parameters.
    pub fn wild_readings(&self) -> &[WildReading] {
        &self.estimates.wild
    }

    /// The number of readings that were the same as an earlier one in every respect, and were left out.
    pub fn repeated_readings(&self) -> usize {
        self.estimates.cleaning.repeats.len()
    }

    /// The field's mean and variance at `places`, on the readings' own scale.
    ///
    /// With the exact solver each place takes time quadratic in the readings, and its answer does not
    /// depend on which others are asked for.
    pub fn predict(&self, places: &Places) -> Result<Prediction, Error> {
        self.predictive(places)?.moments()
    }

    /// All that is believed about each of some `places`: moments, intervals and chances.
    pub fn predictive(&self, places: &Places) -> Result<Predictive, Error> {
        let targets = self.targets(places)?;
        let request = format_args!("a prediction at {} places", targets.len());
        wherenext_traits::check::memory(
            request,
            &[32, self.members.len(), targets.len()],
            "ask for fewer at a time",
        )?;

        let components = each(&self.members, |member| {
            let mut latent = member.conditioned.predict(&targets)?;
            let noise_factors = self
                .effect()
                .map(|effect| effect.scale_variances(&mut latent));
            Ok(Component {
                weight: member.weight,
                latent,
                noise_factors,
                noise_variance: member.noise_variance(),
            })
        })?;
        let exposures = places
            .exposures
            .clone()
            .unwrap_or_else(|| vec![1.0; targets.len()]);
        Ok(self.mixture(components, exposures))
    }

    fn mixture(&self, components: Vec<Component>, exposures: Vec<f64>) -> Predictive {
        Predictive {
            scale: self.problem.data.scale,
            non_negative: self.estimates.cleaning.non_negative,
            exposures: self.problem.data.is_counted().then_some(exposures),
            components,
        }
    }

    /// Draws `count` whole fields, each with a value at every place, on the readings' own scale.
    ///
    /// Past 1,500 places the automatic solver draws by nearest neighbours, in time nearly linear in them.
    /// Where rounding demands it, independent noise is added, of at most 1% of a place's sd.
    #[doc(alias("conditional simulation", "sequential Gaussian simulation"))]
    pub fn draw(
        &self,
        places: &Places,
        count: usize,
        rng: &mut dyn Rng,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let targets = self.targets(places)?;
        check_draws(count, targets.len())?;
        let engine = self.sparse_engine_if(targets.len() > MOST_EXACT_DRAWN);

        let weights: Vec<f64> = self.members.iter().map(|member| member.weight).collect();
        let choose = |_| {
            if weights.len() > 1 {
                categorical(rng, &weights)
            } else {
                0
            }
        };
        let member_of_draw: Vec<usize> = (0..count).map(choose).collect();

        let mut fields = vec![Vec::new(); count];
        for (index, member) in self.members.iter().enumerate() {
            let draws: Vec<usize> = (0..count)
                .filter(|&draw| member_of_draw[draw] == index)
                .collect();
            if !draws.is_empty() {
                let conditioned = member.under(engine.as_ref())?;
                let mut drawn = conditioned.draw(&targets, draws.len(), rng)?;
                if let Some(effect) = self.effect() {
                    effect.scale_draws(&conditioned.predict(&targets)?.means, &mut drawn);
                }
                for (draw, field) in draws.into_iter().zip(drawn) {
                    fields[draw] = self.on_own_scale(field, member.noise_variance())?;
                }
            }
        }
        Ok(fields)
    }

    fn on_own_scale(&self, mut field: Vec<f64>, noise_variance: f64) -> Result<Vec<f64>, Error> {
        let floor = predictive::floor(self.estimates.cleaning.non_negative);
        for value in &mut field {
            *value = self
                .problem
                .data
                .scale
                .mean(*value, noise_variance)
                .max(floor);
        }
        wherenext_traits::check::FINITE.all("a drawn field", &field)?;
        Ok(field)
    }

    fn targets(&self, places: &Places) -> Result<Targets, Error> {
        self.problem.data.targets(&self.readings.terms, places)
    }

    /// The engine to use in place of an exact one that was chosen automatically, if a job `is_large`.
    fn sparse_engine_if(&self, is_large: bool) -> Option<Engine> {
        let may_switch = self.solver == Solver::Automatic && matches!(self.engine, Engine::Exact);
        (is_large && may_switch).then(|| Engine::sparse(&self.problem, self.parameters()))
    }
}

impl std::fmt::Debug for GpFit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GpFit")
            .field("readings", &self.readings.values.len())
            .field("parameters", self.parameters())
            .finish_non_exhaustive()
    }
}
