//! The field at some places with all its covariances, for planning.

use std::sync::Arc;

use wherenext_traits::{Draws, FieldEnsemble, Scatter, check};

use super::sampling::Sampling;
use super::{GpFit, Member, each};
use crate::data::{Scale, Targets};
use crate::estimate::ProportionalEffect;
use crate::solver::{Engine, Joint, Problem};
use crate::{Error, MarginalGp, Parameters, Places};

/// A fit's exact loadings are stored up to this size. Past it they are worked out when needed, or with
/// more sites than this, the automatic solver turns to nearest neighbours.
const MOST_STORED_BYTES: usize = 256 << 20;
const MOST_LEAN_SITES: usize = 1000;

const LEAN_BYTES_PER_PLACE: usize = 32;
const SPARSE_BYTES_PER_PLACE: usize = 500;

/// The trend plus the field at some places: one Gaussian for each setting of the parameters.
///
/// It is on the latent scale, where the field is normal, and so is the noise that goes with it. But it
/// knows that scale, so a plan's line is given on the readings' own. A place is then over the line if
/// more than half of its readings would be. It also knows its [scatter](FieldEnsemble::scatter): the
/// nugget, and the error of a count over the place's [exposure](Places::exposures), or else over the
/// readings' median one. A fit's [proportional effect](MarginalGp::fit) scales the covariances and the
/// nugget, place by place.
///
/// No covariance matrix is stored. Under the exact solver a member keeps each place's loadings on the
/// sites, in 4 · sites · places bytes, and a block of covariances is one matrix product. Single
/// precision leaves correlations good to about 10⁻⁴; a member whose data remove more than 99.9% of the
/// variance anywhere is kept in double precision instead. A fit whose loadings would pass 256 MB keeps
/// none, or past 1,000 readings turns to nearest neighbours. Under nearest neighbours a member keeps
/// about 500 bytes for each place, and a row of covariances takes two sparse triangular solves.
#[derive(Clone)]
pub struct GpField {
    members: Vec<Arc<dyn Joint>>,
    weights: Option<Vec<f64>>,
    /// Each member's, as a variance.
    nuggets: Vec<f64>,
    effect: Option<ProportionalEffect>,
    sampling: Sampling,
    scale: Scale,
}

impl MarginalGp {
    /// The field at `places` for every row of `draws`. Thin the draws first: 200 are usually enough.
    ///
    /// Fails, naming the row, if a draw is out of range, and refuses a field past the
    /// [memory limit](check::memory).
    pub fn condition(&self, draws: &Draws, places: &Places) -> Result<GpField, Error> {
        self.condition_on(&self.parameters(draws)?, places)
    }

    /// Like [`condition`](Self::condition), for parameters that you list yourself.
    pub fn condition_on(&self, settings: &[Parameters], places: &Places) -> Result<GpField, Error> {
        check::count("the number of draws", settings.len(), 1..=usize::MAX)?;
        let problem = self.problem(settings[0].kernel.as_deref())?;
        let targets = problem.data.targets(&self.readings.terms, places)?;
        for (draw, parameters) in settings.iter().enumerate() {
            problem
                .check(parameters)
                .map_err(|error| error.in_draw(draw))?;
        }

        let typical = Parameters::median(settings)?;
        let engine = Engine::new(self.solver, &problem, &typical)?;
        check_memory(&problem, &engine, settings.len(), &targets)?;
        if matches!(engine, Engine::Exact) {
            check::memory(
                format_args!(
                    "a field of {} draws at {} places",
                    settings.len(),
                    targets.len()
                ),
                &[stored_bytes(&problem, settings.len(), &targets)],
                "thin the draws, or `predict` without covariances",
            )?;
        }
        let draws: Vec<usize> = (0..settings.len()).collect();
        let members = each(&draws, |&draw| {
            let member = Member::new(&problem, &engine, 1.0, &settings[draw]);
            member
                .map_err(|error| error.in_draw(draw))?
                .conditioned
                .joint(&targets)
        })?;
        Ok(GpField::new(members, settings.iter(), &problem, places))
    }
}

impl GpFit {
    /// The field at `places` with all its covariances, for planning measurements. A map of any size will do.
    pub fn field(&self, places: &Places) -> Result<GpField, Error> {
        let targets = Arc::new(self.targets(places)?);
        Ok(self.field_of(self.joints(&targets)?, places))
    }

    /// The field made of each member's `stationary` one, under any proportional effect.
    pub(super) fn field_of(&self, stationary: Vec<Arc<dyn Joint>>, places: &Places) -> GpField {
        let members = stationary.into_iter().map(|own| self.scaled(own)).collect();
        let settings = self.members.iter().map(|member| &member.parameters);
        let mut field = GpField::new(members, settings, &self.problem, places);
        field.effect = self.effect().cloned();
        if self.members.len() > 1 {
            field.weights = Some(self.members.iter().map(|member| member.weight).collect());
        }
        field
    }

    /// Each member's field at some places, before any proportional effect.
    pub(super) fn joints(&self, targets: &Arc<Targets>) -> Result<Vec<Arc<dyn Joint>>, Error> {
        let members = self.members.len();
        let is_lean = stored_bytes(&self.problem, members, targets) > MOST_STORED_BYTES;
        let sparse = self.sparse_engine_if(is_lean && self.problem.data.len() > MOST_LEAN_SITES);
        check_memory(
            &self.problem,
            sparse.as_ref().unwrap_or(&self.engine),
            members,
            targets,
        )?;
        each(&self.members, |member| {
            let conditioned = member.under(sparse.as_ref())?;
            if is_lean {
                conditioned.lean_joint(targets)
            } else {
                conditioned.joint(targets)
            }
        })
    }
}

/// What the exact solver's loadings would take.
fn stored_bytes(problem: &Problem, members: usize, targets: &Targets) -> usize {
    (size_of::<f32>() * problem.data.len() * members).saturating_mul(targets.len())
}

fn check_memory(
    problem: &Problem,
    engine: &Engine,
    members: usize,
    targets: &Targets,
) -> Result<(), Error> {
    let sites = problem.data.len();
    let places = targets.len();
    let size = match engine {
        Engine::Exact => [LEAN_BYTES_PER_PLACE, members, places],
        Engine::Neighbours(_) => [SPARSE_BYTES_PER_PLACE, members, sites + places],
    };
    let request = format_args!("a field of {members} draws, {sites} sites and {places} places");
    Ok(check::memory(
        request,
        &size,
        "thin the draws, or `predict` without covariances",
    )?)
}

impl GpField {
    fn new<'a>(
        members: Vec<Arc<dyn Joint>>,
        settings: impl Iterator<Item = &'a Parameters>,
        problem: &Problem,
        places: &Places,
    ) -> Self {
        Self {
            members,
            weights: None,
            nuggets: settings.map(|own| own.nuggets[0].powi(2)).collect(),
            effect: None,
            sampling: Sampling::of(&problem.data, places),
            scale: problem.data.scale,
        }
    }
}

impl FieldEnsemble for GpField {
    fn members(&self) -> usize {
        self.members.len()
    }

    fn places(&self) -> usize {
        self.members[0].marginals().means.len()
    }

    fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        let marginals = self.members[member].marginals();
        means.copy_from_slice(&marginals.means);
        variances.copy_from_slice(&marginals.latent_variances);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        if !out.is_empty() {
            self.members[member].covariances(rows, columns, out);
        }
    }

    fn latent_value(&self, value: f64) -> f64 {
        self.scale.latent_line(value)
    }

    fn scatter(&self, member: usize, place: usize) -> Option<Scatter> {
        let marginals = self.members[member].marginals();
        let mean = marginals.means[place];
        let factor = self
            .effect
            .as_ref()
            .map_or(1.0, |effect| effect.factor(mean));
        let nugget = factor * factor * self.nuggets[member];
        let variance = marginals.latent_variances[place] + nugget;
        let sampling = self.sampling.variance(place, mean, variance);
        Some(Scatter { nugget, sampling })
    }
}

impl std::fmt::Debug for GpField {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GpField")
            .field("members", &self.members())
            .field("places", &self.places())
            .finish_non_exhaustive()
    }
}
