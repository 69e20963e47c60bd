//! Changing a belief's readings, and refitting its members.

use faer::Mat;
use wherenext_numerics::linalg::NotPositiveDefinite;
use wherenext_numerics::slice::softmax;
use wherenext_traits::{InvalidInput, NoiseModel, check};

use super::member::{MOST_NOISE, Member};
use super::{OnlineBelief, Reading, Weighting};

/// Readings at one place that are this many standard deviations of the noise apart cannot both be
/// right, so the earlier is weighed again even if its visit is closed.
const CONFLICTING_SDS: f64 = 5.0;
/// Visits to the same place are merged once the repeats are this share of all visits. Merging takes
/// cubic time, so doing it this seldom keeps the average cost of a reading quadratic.
const MOST_REPEATED_SHARE: f64 = 0.25;

/// What EM has made of the readings, under one member.
pub(super) struct NoiseState {
    variances: Vec<f64>,
    misfits: Vec<Option<f64>>,
}

fn lost_in_rounding(failure: NotPositiveDefinite) -> InvalidInput {
    InvalidInput::Value {
        argument: "the visited place numbered",
        index: None,
        value: failure.pivot as f64,
        expected:
            "told apart from the others, which takes more noise, some scatter or a less vague level"
                .into(),
    }
}

/// Requires room for every member's factor and field, once there are this many `visits`.
pub(super) fn check_memory(
    members: usize,
    places: usize,
    visits: usize,
) -> Result<(), InvalidInput> {
    let request =
        format_args!("a belief of {members} members, with {visits} of {places} places visited,");
    let size_after = |visits: usize| [8, members, visits + 2, places + 2 * visits];
    let held = visits.checked_sub(1).map_or([0; 4], size_after);
    check::memory_growth(
        request,
        &held,
        &size_after(visits),
        "use fewer amplitudes and lengthscales, or fewer places",
    )
}

impl<N: NoiseModel> OnlineBelief<N> {
    pub(super) fn checked_variance(&self, variance: f64) -> Result<f64, InvalidInput> {
        let least = self.prior.source.least_noise();
        if (least..=MOST_NOISE).contains(&variance) {
            return Ok(variance);
        }
        Err(InvalidInput::Value {
            argument: "the noise variance",
            index: None,
            value: variance,
            expected: format!("from {least:.1e}, which is 10^-10 of the prior's, up to 10^150"),
        })
    }

    /// Checks a reading, and returns the variance that it starts with.
    pub(super) fn admit(&self, reading: Reading) -> Result<f64, InvalidInput> {
        let places = self.prior.places();
        check::count("place", reading.place, 0..=places - 1)?;
        check::MODERATE.one("value", reading.value)?;
        check_memory(self.members.len(), places, self.evidence.visited.len() + 1)?;
        let variance = reading.known_variance;
        self.checked_variance(variance.unwrap_or_else(|| self.noise.initial_variance()))
    }

    pub(super) fn take(&mut self, reading: Reading) -> Result<(), InvalidInput> {
        let variance = self.admit(reading)?;
        self.or_undo(|belief| {
            let visit = belief.evidence.push(reading);
            for member in &mut belief.members {
                member.variances.push(variance);
                member.misfits.push(None);
            }
            if belief.should_regroup(reading) {
                belief.regroup(&[reading.place])?;
            } else {
                belief.revise(visit).map_err(lost_in_rounding)?;
            }
            belief.weigh_readings()
        })
    }

    pub(super) fn take_back(&mut self, index: usize) -> Result<(), InvalidInput> {
        self.or_undo(|belief| {
            let place = belief.evidence.readings.remove(index).place;
            for member in &mut belief.members {
                member.variances.remove(index);
                member.misfits.remove(index);
            }
            // If the readings that are left still call for an anomaly, it is found again.
            let anomalies = &mut belief.prior.anomalies;
            anomalies.retain(|(anomaly, _)| anomaly.place != place);
            belief.regroup(&[place])?;
            belief.weigh_readings()
        })
    }

    /// Makes a change. If it fails, the belief goes back to what it was.
    fn or_undo(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<(), InvalidInput>,
    ) -> Result<(), InvalidInput> {
        // The factors are too large to copy for every reading, and follow from these.
        let prior = self.prior.clone();
        let evidence = self.evidence.clone();
        let noises = self.noise_states();

        let outcome = change(self);
        if outcome.is_err() {
            self.prior = prior;
            self.evidence = evidence;
            self.restore(noises);
            self.rebuild()?;
            self.settle();
        }
        outcome
    }

    pub(super) fn noise_states(&self) -> Vec<NoiseState> {
        let state = |member: &Member| NoiseState {
            variances: member.variances.clone(),
            misfits: member.misfits.clone(),
        };
        self.members.iter().map(state).collect()
    }

    /// Puts back the members' variances. Their factors must then be rebuilt.
    pub(super) fn restore(&mut self, states: Vec<NoiseState>) {
        for (member, state) in self.members.iter_mut().zip(states) {
            member.variances = state.variances;
            member.misfits = state.misfits;
        }
    }

    /// Whether the latest reading calls for its place's closed visits to be opened again.
    fn should_regroup(&self, latest: Reading) -> bool {
        let evidence = &self.evidence;
        if !evidence.visited[..evidence.closed].contains(&latest.place) {
            return false;
        }
        let most_gap = CONFLICTING_SDS * self.noise.initial_variance().sqrt();
        let conflicts = |index: usize| {
            let earlier = evidence.readings[index];
            let is_far = (earlier.value - latest.value).abs() > most_gap;
            earlier.place == latest.place && is_far && !evidence.is_open(index)
        };
        let is_contested = !self.noise.is_normal() && (0..evidence.readings.len()).any(conflicts);
        let most_repeats = MOST_REPEATED_SHARE * evidence.visited.len() as f64;
        is_contested || evidence.repeated_visits() as f64 > most_repeats
    }

    fn revise(&mut self, visit: usize) -> Result<(), NotPositiveDefinite> {
        self.evidence.close_surplus();
        for member in &mut self.members {
            member.revise(&self.prior, &self.evidence, visit)?;
            member.close(&self.evidence)?;
        }
        Ok(())
    }

    /// Merges the visits to each place, opens those to the `urgent` places, and factors afresh.
    pub(super) fn regroup(&mut self, urgent: &[usize]) -> Result<(), InvalidInput> {
        self.evidence.regroup(urgent);
        self.rebuild()
    }

    fn rebuild(&mut self) -> Result<(), InvalidInput> {
        for member in &mut self.members {
            member.limit_variances(&self.prior)?;
            let outcome = member.rebuild(&self.prior, &self.evidence);
            outcome.map_err(lost_in_rounding)?;
        }
        Ok(())
    }

    /// Decides how far each open reading is to be trusted, and then weighs the members.
    fn weigh_readings(&mut self) -> Result<(), InvalidInput> {
        if self.noise.is_normal() {
            self.settle();
            return Ok(());
        }
        self.run_em()?;
        self.believe_agreement()?;
        self.reopen_wild_readings()
    }

    pub(super) fn run_em(&mut self) -> Result<(), InvalidInput> {
        let open = self.evidence.visited.len() - self.evidence.closed;
        let mut inverse = Mat::zeros(open, open);
        for member in &mut self.members {
            for _ in 0..self.em_steps {
                member.reweigh(&self.evidence, &self.noise, &mut inverse);
                member.limit_variances(&self.prior)?;
                member.refit(&self.evidence).map_err(lost_in_rounding)?;
            }
        }
        self.settle();
        Ok(())
    }

    /// Reweighs the members after a change, and outdates their fields.
    pub(super) fn settle(&mut self) {
        self.weights = self.prior.source.log_weights().to_vec();
        for (log_weight, member) in self.weights.iter_mut().zip(&self.members) {
            *log_weight += member.log_likelihood(&self.evidence);
            if self.weighting == Weighting::Bound {
                let correction = member.bound_correction(&self.noise);
                if correction.is_finite() {
                    *log_weight += correction;
                }
            }
        }
        softmax(&mut self.weights);

        for (member, spread) in self.members.iter_mut().zip(&mut self.spreads) {
            spread.expire(self.prior.places(), member.steady_rows);
            member.steady_rows = self.evidence.visited.len();
        }
    }
}
