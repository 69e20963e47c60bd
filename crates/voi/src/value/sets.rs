//! The joint value of whole sets of readings.

use std::collections::HashMap;

use wherenext_numerics::slice::sum;
use wherenext_numerics::stream::{stream, subseed};
use wherenext_traits::{ProgressCallback, check};

use super::closed_form::ClosedForm;
use super::simulate::Simulator;
use super::worth::SetValue;
use super::{JointValues, Sample, Worth};
use crate::field::Pick;
use crate::loss::Valuation;
use crate::placement::Problem;
use crate::{Error, Placement};

/// Where a mixture is pooled into one Gaussian as a guide, this many members give its correlations.
pub(crate) const POOLED_MEMBERS: usize = 24;

/// A simulation covers at most this many places, and fewer if it would otherwise keep more than this
/// many correlations.
const PLACES_SIMULATED: [usize; 2] = [1024, 8192];
const MOST_CORRELATIONS: usize = 40_000_000;

/// A loss that is slow to work out gets as many places as take the work of this many for a line, but at
/// least this many beside the sites' own.
const WORK_IN_PLACES: usize = 32_768;
const FEWEST_SLOW_PLACES: usize = 256;

/// How a mixture's readings are simulated.
#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    pub simulations: usize,
    pub seed: u64,
    /// Whether to find the error from the draws too.
    pub jackknife: bool,
    pub progress: Option<ProgressCallback<'a>>,
}

/// Every reading that any of some sets takes.
pub(super) struct Union {
    pub picks: Vec<Pick>,
    /// Each set, as positions among those.
    pub sets: Vec<Vec<usize>>,
}

impl Union {
    fn of(sets: &[Vec<Pick>]) -> Result<Self, Error> {
        let mut picks = Vec::new();
        let mut positions = HashMap::new();
        let mut position = |pick: &Pick| {
            let noise = [pick.sensor.noise_factor, pick.sensor.added_variance];
            let entry = positions.entry((pick.site, noise.map(f64::to_bits)));
            *entry.or_insert_with(|| {
                picks.push(*pick);
                picks.len() - 1
            })
        };
        let sets = sets
            .iter()
            .map(|set| set.iter().map(&mut position).collect())
            .collect();
        check::count(
            "the number of sites",
            picks.len(),
            0..=Placement::MOST_SITES,
        )?;
        Ok(Self { picks, sets })
    }
}

impl<L: Valuation> Placement<'_, L> {
    /// What readings at all of `sites` are worth together. They need not be candidates.
    ///
    /// For a field of one member this is a closed form. For a mixture, the closed form gives what the
    /// readings would save if the member were known, and simulation gives the share of that which
    /// survives not knowing. Half of the simulations are tilted towards readings that change an action,
    /// so that rare, costly events are not missed. A large map is simulated on a weighted sample of its
    /// places, whose error is counted too.
    ///
    /// Time is linear in the places. Fails on a site that is out of range or repeated, on more than
    /// 5,000, or past the [memory limit](check::memory).
    pub fn joint_value(&self, sites: &[usize]) -> Result<Worth, Error> {
        Ok(self.joint_values(&[sites])?.values()[0])
    }

    /// The joint value of the first k `sites`, for each k in `sizes`. Steps along the curve are paired.
    pub fn joint_curve(&self, sites: &[usize], sizes: &[usize]) -> Result<JointValues, Error> {
        check::indices("sizes", sizes, sites.len() + 1)?;
        let sets: Vec<&[usize]> = sizes.iter().map(|&size| &sites[..size]).collect();
        self.joint_values(&sets)
    }

    /// The joint value of each of `sets`, on common readings.
    pub fn joint_values(&self, sets: &[impl AsRef<[usize]>]) -> Result<JointValues, Error> {
        let problem = &self.problem;
        let most = 50_000_000 / problem.simulations;
        check::count(
            "the number of sets, for this many simulations,",
            sets.len(),
            0..=most,
        )?;
        let mut picks = Vec::with_capacity(sets.len());
        for set in sets {
            problem.check_sites(set.as_ref())?;
            picks.push(Pick::each(set.as_ref()));
        }
        problem.reported_values(&picks, problem.progress)
    }
}

impl Problem<'_> {
    /// The values of some `sets` over the whole map, by the simulations that a search never sees.
    pub fn reported_values(
        &self,
        sets: &[Vec<Pick>],
        progress: Option<ProgressCallback<'_>>,
    ) -> Result<JointValues, Error> {
        let trial = Trial {
            simulations: self.simulations,
            seed: subseed(self.seed, "joint value"),
            jackknife: self.field.is_of_draws(),
            progress,
        };
        let whole = Self {
            field: self.field.with_every_term(),
            ..self.clone()
        };
        let mut values = whole.values(sets, &Sample::whole(self.undecided()), trial)?;

        // Readings might still save what little is at stake in the places that were taken as settled.
        let settled = (self.loss.evpi() - sum(self.loss.stakes())).max(0.0);
        for (value, set) in values.sets.iter_mut().zip(sets) {
            value.hidden_error += if set.is_empty() { 0.0 } else { settled };
        }
        Ok(values)
    }

    fn places_to_simulate(&self, readings: usize) -> usize {
        let [fewest, most] = PLACES_SIMULATED;
        let by_memory = MOST_CORRELATIONS / (self.field.marginals.members() * readings.max(1));
        let by_time = WORK_IN_PLACES / self.loss.relative_work();
        by_memory
            .clamp(fewest, most)
            .min(by_time.max(FEWEST_SLOW_PLACES + readings))
    }

    /// The values of some `sets` over some undecided `places`.
    pub fn values(
        &self,
        sets: &[Vec<Pick>],
        places: &Sample,
        trial: Trial<'_>,
    ) -> Result<JointValues, Error> {
        let union = Union::of(sets)?;
        let members = self.field.marginals.members();
        let pooled = ClosedForm::new(self, &union, places, trial.progress)?;
        if members == 1 || places.len() == 0 {
            let sets = pooled.values.into_iter().map(SetValue::exact).collect();
            return Ok(JointValues { sets });
        }

        let size = self.places_to_simulate(union.picks.len());
        let mut rng = stream(subseed(trial.seed, "places"), 0);
        let sample = places.thinned(&pooled.importance, size, &mut rng);
        let tilted = pooled.tilted_places(places, &sample, &mut rng);

        let simulator = Simulator::new(self, &union, sample, &tilted, trial)?;
        let mut sets = Vec::with_capacity(union.sets.len());
        for (number, positions) in union.sets.iter().enumerate() {
            let progress = [number, union.sets.len()];
            sets.push(simulator.value(positions, pooled.values[number], progress)?);
        }
        Ok(JointValues { sets })
    }
}
