//! Bringing a belief round to readings that agree.

use wherenext_traits::{InvalidInput, NoiseModel};

use super::OnlineBelief;
use super::agreement::Agreement;
use super::anomaly::{Anomaly, semivariances};

/// A fresh start gets this many rounds of EM, so that one which will not last has begun to slip.
const TRIAL_ROUNDS: usize = 3;

impl<N: NoiseModel> OnlineBelief<N> {
    /// Either the field was misled by one wild reading that came first, or the prior is at fault.
    pub(super) fn believe(&mut self, agreement: &Agreement) -> Result<(), InvalidInput> {
        if let Some(dissenter) = agreement.dissenter
            && self.evidence.readings[dissenter].known_variance.is_none()
        {
            let before = self.noise_states();
            if self.fits_without(dissenter, agreement)? {
                return Ok(());
            }
            self.restore(before);
        }

        for &place in &agreement.places {
            if !self.has_room(place, agreement.residual) {
                self.prior.add(Anomaly {
                    place,
                    sd: agreement.residual.abs(),
                    reach: self.reach_from(place, agreement),
                    member: agreement.member,
                })?;
            }
        }
        self.restart(agreement, &agreement.places)
    }

    /// Starts EM again with `dissenter` doubted, and says whether the field then meets the agreement
    /// without casting doubt on any other reading.
    fn fits_without(
        &mut self,
        dissenter: usize,
        agreement: &Agreement,
    ) -> Result<bool, InvalidInput> {
        let before = self.members[agreement.member].residuals(&self.evidence);
        let mut places = agreement.places.clone();
        places.push(self.evidence.readings[dissenter].place);
        self.restart(agreement, &places)?;
        for _ in 1..TRIAL_ROUNDS {
            self.run_em()?;
        }

        let after = self.members[self.likeliest_member()].residuals(&self.evidence);
        let is_newly_doubted = |reading: usize| {
            reading != dissenter
                && self.is_doubted(&after, reading)
                && !self.is_doubted(&before, reading)
        };
        let total: f64 = agreement
            .readings
            .iter()
            .map(|&reading| after[reading])
            .sum();
        let mean_residual = total / agreement.readings.len() as f64;
        let is_met = mean_residual.powi(2) < self.noise.initial_variance();
        Ok(is_met && !(0..after.len()).any(is_newly_doubted))
    }

    /// Runs EM from taking the agreement at face value, and doubting what differs from it at `places`.
    fn restart(&mut self, agreement: &Agreement, places: &[usize]) -> Result<(), InvalidInput> {
        let agreed_value = self.evidence.readings[agreement.readings[0]].value;
        for (index, reading) in self.evidence.readings.iter().enumerate() {
            if reading.known_variance.is_some() || !places.contains(&reading.place) {
                continue;
            }
            let variance = if agreement.readings.contains(&index) {
                self.noise.initial_variance()
            } else {
                self.noise.variance((reading.value - agreed_value).powi(2))
            };
            for member in &mut self.members {
                member.variances[index] = variance;
            }
        }
        self.regroup(places)?;
        self.run_em()
    }

    /// How far an anomaly at `place` may extend: to the nearest reading that is no part of it.
    fn reach_from(&self, place: usize, agreement: &Agreement) -> f64 {
        let mut others = self.evidence.visited.clone();
        others.retain(|other| !agreement.places.contains(other));
        let mut reach = self.near_limit(agreement.member, place);
        if !others.is_empty() {
            let distances = semivariances(&*self.prior.source, agreement.member, place, &others);
            reach = distances.into_iter().fold(reach, f64::min);
        }
        reach.max(f64::MIN_POSITIVE)
    }
}
