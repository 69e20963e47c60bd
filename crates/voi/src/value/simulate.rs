//! The value of readings of a mixture, by simulating them.
//!
//! Each simulation counts what changing the actions saves. It also counts what that would save if the
//! member were known, whose mean has a closed form. The ratio of the two has far less noise than
//! either, and none if the members are alike.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use faer::Mat;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use wherenext_numerics::slice::sum;
use wherenext_numerics::stream::{Stream, categorical, stream, subseed};
use wherenext_traits::check;

use super::outcome::{Member, Set};
use super::sets::{Trial, Union};
use super::tally::Tally;
use super::tilt::{Tilt, TiltedPlace, tilts};
use super::worth::SetValue;
use super::{LANES, Sample};
use crate::Error;
use crate::error::{in_order, report};
use crate::field::{Conditioning, Readings};
use crate::loss::Normals;
use crate::placement::Problem;

/// Simulations are worked on this many at a time, in at most this many parallel tasks.
const BLOCK: usize = 32;
const MOST_TASKS: usize = 64;

/// The jackknife leaves out each of this many groups of members in turn.
const GROUPS: usize = 20;

/// Places that could not add this share of a set's value, all together, are passed over.
const NEGLIGIBLE_VALUE: f64 = 1e-5;

/// Simulated outcomes of every reading in a union of sets.
pub(super) struct Simulator<'a> {
    problem: &'a Problem<'a>,
    trial: Trial<'a>,
    sample: Sample,
    /// For each member.
    readings: Vec<Readings>,
    tilts: Vec<Tilt>,
    outcomes: Vec<Vec<f64>>,
}

impl<'a> Simulator<'a> {
    pub fn new(
        problem: &'a Problem<'a>,
        union: &Union,
        sample: Sample,
        tilted: &[TiltedPlace],
        trial: Trial<'a>,
    ) -> Result<Self, Error> {
        let weights = &problem.field.marginals.weights;
        let sites = union.picks.len();
        check::memory(
            format_args!("valuing {sites} sites in {} members", weights.len()),
            &[24, weights.len(), sites, sites + sample.len()],
            "thin the draws, or value fewer sets at once",
        )?;
        check::memory(
            format_args!("{} simulations of {sites} readings", trial.simulations),
            &[8, trial.simulations, sites + 3 * GROUPS],
            "use fewer",
        )?;
        let of_member =
            |member| Readings::new(&problem.field.member(member), &union.picks, &sample.places);
        let readings = in_order((0..weights.len()).into_par_iter().map(of_member))?;

        let mut rng = stream(subseed(trial.seed, "tilts"), 0);
        let tilts = tilts(problem, &sample, tilted, &mut rng);
        let samplers: Vec<_> = readings.par_iter().map(Readings::sampler).collect();
        let outcome = |mut rng: Stream| match tilts.choose(&mut rng).filter(|_| rng.random()) {
            Some(tilt) => {
                let shift = |at| tilt.shift * readings[tilt.member].with_places(at)[tilt.position];
                samplers[tilt.member](&mut rng, &shift)
            }
            None => samplers[categorical(&mut rng, weights)](&mut rng, &|_| 0.0),
        };
        let numbers = (0..trial.simulations).into_par_iter();
        let outcomes = numbers
            .map(|number| outcome(stream(trial.seed, number)))
            .collect();
        drop(samplers);

        Ok(Self {
            problem,
            trial,
            sample,
            readings,
            tilts,
            outcomes,
        })
    }

    /// The value of the readings at these `positions`, which is roughly `pooled`. It is set number
    /// `done` of `sets`.
    pub fn value(
        &self,
        positions: &[usize],
        pooled: f64,
        [done, sets]: [usize; 2],
    ) -> Result<SetValue, Error> {
        if positions.is_empty() {
            return Ok(SetValue::exact(0.0));
        }
        let condition = |readings: &Readings| readings.condition(positions);
        let conditionings: Vec<_> = self.readings.par_iter().map(condition).collect();
        let mut bounds = self.known_member_values(&conditionings);
        let least = NEGLIGIBLE_VALUE * sum(&bounds).min(pooled.abs()) / bounds.len() as f64;
        let kept: Vec<usize> = (0..bounds.len()).filter(|&at| bounds[at] > least).collect();
        bounds.retain(|&bound| bound > least);
        if kept.is_empty() {
            return Ok(SetValue::exact(0.0));
        }

        let (set, unit) = self.prepare(positions, conditionings, &kept);
        let per_task = self
            .outcomes
            .len()
            .div_ceil(MOST_TASKS)
            .next_multiple_of(BLOCK);
        let finished = AtomicUsize::new(done * self.outcomes.len());
        let task = |outcomes: &[Vec<f64>]| {
            let mut tally = Tally::new(set.stakes.len(), set.groups);
            for block in outcomes.chunks(BLOCK) {
                let finished = finished.fetch_add(block.len(), Relaxed);
                report(self.trial.progress, finished, sets * self.outcomes.len())?;
                set.simulate(block, &mut tally);
            }
            Ok(tally)
        };
        let tallies = in_order(self.outcomes.par_chunks(per_task).map(task))?;
        let mut tally = Tally::merged(tallies);
        tally.count_from(&self.baselines(&set, &kept));

        let mut by_place = vec![0.0; self.sample.len()];
        for (&at, (&total, &stake)) in kept.iter().zip(tally.by_place.iter().zip(&set.stakes)) {
            by_place[at] = f64::from(total * stake);
        }
        let value = tally.value(unit, sum(&bounds), pooled);
        Ok(value.with_sampled_places(&self.sample, &by_place))
    }

    /// The size of what the readings would save at each place if the member were known. Under a Bayes
    /// rule they save no more when it is not.
    fn known_member_values(&self, conditionings: &[Conditioning<f64>]) -> Vec<f64> {
        let Problem { field, loss, .. } = self.problem;
        let of_member = |(member, conditioning): (usize, &Conditioning<f64>)| {
            let normals = Normals::of(&field.member(member), &self.sample.places);
            loss.values(&normals, conditioning.explained())
        };
        let each: Vec<Vec<f64>> = conditionings
            .par_iter()
            .enumerate()
            .map(of_member)
            .collect();

        let mut totals = vec![0.0; self.sample.len()];
        for (values, weight) in each.iter().zip(&field.marginals.weights) {
            for (at, total) in totals.iter_mut().enumerate() {
                *total += weight * self.sample.weights[at] * values[at].abs();
            }
        }
        totals
    }

    /// One member's normal distributions at the `kept` places, padded with repeats of the last.
    fn padded(&self, member: usize, kept: &[usize]) -> (Vec<usize>, Normals) {
        let mut positions = kept.to_vec();
        positions.resize(kept.len().next_multiple_of(LANES), kept[kept.len() - 1]);
        let places: Vec<usize> = positions.iter().map(|&at| self.sample.places[at]).collect();
        (
            positions,
            Normals::of(&self.problem.field.member(member), &places),
        )
    }

    /// The set on the `kept` places, and the sum of their weighted stakes.
    fn prepare(
        &self,
        positions: &[usize],
        conditionings: Vec<Conditioning<f64>>,
        kept: &[usize],
    ) -> (Set<'_>, f64) {
        let Problem { field, loss, .. } = self.problem;
        let member = |(number, conditioning): (usize, Conditioning<f64>)| {
            let (padded, normals) = self.padded(number, kept);
            let shares: Vec<f64> = padded
                .iter()
                .map(|&at| conditioning.explained()[at])
                .collect();
            let loadings = conditioning.loadings();
            let move_of = |tilt: &Tilt| {
                let own = loadings.row(tilt.position);
                own.iter().map(|loading| tilt.shift * loading).collect()
            };
            let own_tilts = self.tilts.iter().filter(|tilt| tilt.member == number);
            Member {
                whitener: self.readings[number].whitener(&conditioning, positions),
                loadings: Mat::from_fn(padded.len(), positions.len(), |at, reading| {
                    loadings[(padded[at], reading)] as f32
                }),
                prospect: loss.prospect(&normals, &shares),
                tilts: own_tilts.map(move_of).collect(),
            }
        };
        let members: Vec<_> = conditionings
            .into_par_iter()
            .enumerate()
            .map(member)
            .collect();

        let stake = |&at: &usize| self.sample.weights[at] * loss.stakes()[self.sample.places[at]];
        let unit: f64 = kept.iter().map(stake).sum();
        let mut stakes: Vec<f32> = kept.iter().map(|at| (stake(at) / unit) as f32).collect();
        stakes.resize(kept.len().next_multiple_of(LANES), 0.0);
        let set = Set {
            groups: if self.trial.jackknife {
                members.len().min(GROUPS)
            } else {
                0
            },
            members,
            stakes,
            priors: &field.marginals.weights,
            tilts: self.tilts.len(),
        };
        (set, unit)
    }

    /// What changing today's actions would save with no readings, once each group is left out.
    fn baselines(&self, set: &Set<'_>, kept: &[usize]) -> Vec<f64> {
        if set.groups == 0 {
            return Vec::new();
        }
        let width = set.stakes.len();
        let mut sums = set.no_sums();
        let mut summaries = vec![0.0; set.summaries()];
        for (member, &prior) in set.priors.iter().enumerate() {
            let (_, normals) = self.padded(member, kept);
            let unread = self.problem.loss.prospect(&normals, &vec![0.0; width]);
            unread.summarise(&vec![0.0; width], &mut summaries);
            set.add(&mut sums, member, prior as f32, &summaries);
        }
        set.savings(&sums, &mut vec![0.0; width]).split_off(1)
    }
}
