//! Second thoughts: readings that are doubted although they agree, or trusted although they do not.

use std::collections::BTreeMap;

use wherenext_traits::{InvalidInput, NoiseModel};

use super::OnlineBelief;
use super::anomaly::semivariances;
use crate::data::spread_sample;

/// A reading is doubted once it is this many standard deviations of the noise from the field.
const DOUBTED_SDS: f64 = 3.0;
/// Two readings agree if they are within this many standard deviations of the noise, which is about
/// three of their difference, or within this share of their distance from the field.
const AGREEING_SDS: f64 = 4.0;
const AGREEING_SHARE: f64 = 1.0 / 3.0;
/// The agreeing readings' squared residuals must add up to this many noise variances: two at five
/// standard deviations, or five at 3.2. Heavy-tailed noise alone hardly ever does that.
const LEAST_CHI_SQUARE: f64 = 50.0;
/// The fewest readings that bear one another out, at one place and at several. A reading has many
/// neighbours, so two faults side by side are no great coincidence.
const FEWEST_AT_ONE_PLACE: usize = 2;
const FEWEST_AT_SEVERAL: usize = 3;
/// The search for agreement passes this many places that disagree, since a reading on a feature's
/// edge has ordinary ground on one side.
const PLACES_PASSED: usize = 1;
/// Places are near if their semivariance is under this share of the median over the map.
const NEAR_SHARE: f64 = 0.5;
/// That median is taken over this many places.
const SAMPLED_PLACES: usize = 255;

/// A closed reading is weighed again if it is this many standard deviations of the noise from the
/// field, and its squared residual has grown this many times since it was weighed.
const WILD_SDS: f64 = 5.0;
const STALE_GROWTH: f64 = 4.0;

/// Doubted readings that bear one another out.
pub(super) struct Agreement {
    /// The member under which they were judged.
    pub member: usize,
    pub readings: Vec<usize>,
    pub places: Vec<usize>,
    /// The nearest reading that does not agree, if there is one near.
    pub dissenter: Option<usize>,
    /// How far the first of them is from the field.
    pub residual: f64,
}

impl<N: NoiseModel> OnlineBelief<N> {
    /// Widens the prior wherever the likeliest member doubts readings that agree.
    pub(super) fn believe_agreement(&mut self) -> Result<(), InvalidInput> {
        let mut member = self.likeliest_member();
        let mut residuals = self.members[member].residuals(&self.evidence);
        for reading in 0..residuals.len() {
            if self.is_doubted(&residuals, reading)
                && let Some(agreement) = self.agreement_with(member, &residuals, reading)
                && self.is_news(&agreement)
            {
                self.believe(&agreement)?;
                member = self.likeliest_member();
                residuals = self.members[member].residuals(&self.evidence);
            }
        }
        Ok(())
    }

    /// Opens again any closed reading that later ones nearby have shown to be wild.
    pub(super) fn reopen_wild_readings(&mut self) -> Result<(), InvalidInput> {
        if self.evidence.closed == 0 {
            return Ok(());
        }
        let member = &self.members[self.likeliest_member()];
        let limit = WILD_SDS.powi(2) * self.noise.initial_variance();
        let mut places = Vec::new();
        for (reading, residual) in member.residuals(&self.evidence).into_iter().enumerate() {
            if let Some(misfit) = member.misfits[reading]
                && !self.evidence.is_open(reading)
                && residual.powi(2) > limit.max(STALE_GROWTH * misfit)
            {
                places.push(self.evidence.readings[reading].place);
            }
        }
        if places.is_empty() {
            return Ok(());
        }
        self.regroup(&places)?;
        self.run_em()
    }

    pub(super) fn likeliest_member(&self) -> usize {
        let members = 0..self.weights.len();
        let likeliest = members.max_by(|&a, &b| self.weights[a].total_cmp(&self.weights[b]));
        likeliest.unwrap_or(0)
    }

    pub(super) fn is_doubted(&self, residuals: &[f64], reading: usize) -> bool {
        let limit = DOUBTED_SDS.powi(2) * self.noise.initial_variance();
        let is_weighed = self.evidence.readings[reading].known_variance.is_none();
        is_weighed && residuals[reading].powi(2) > limit
    }

    /// The readings that agree with a doubted one, if they are enough to believe it.
    fn agreement_with(
        &self,
        member: usize,
        residuals: &[f64],
        doubted: usize,
    ) -> Option<Agreement> {
        let all = &self.evidence.readings;
        let noise_sd = self.noise.initial_variance().sqrt();
        let residual = residuals[doubted];
        let fitted = all[doubted].value - residual;
        let tolerance = (AGREEING_SDS * noise_sd).max(AGREEING_SHARE * residual.abs());
        let agrees = |&other: &usize| {
            let departure = (all[other].value - fitted) * residual.signum();
            let is_alike = (all[other].value - all[doubted].value).abs() <= tolerance;
            is_alike && departure > DOUBTED_SDS * noise_sd && self.is_doubted(residuals, other)
        };
        if (0..all.len()).filter(agrees).count() < FEWEST_AT_ONE_PLACE {
            return None;
        }

        let centre = all[doubted].place;
        let mut readings = Vec::new();
        let mut places = Vec::new();
        let mut passed = 0;
        let mut dissenter = None;
        for (place, there) in self.readings_near(member, centre) {
            let agreeing: Vec<usize> = there.iter().copied().filter(agrees).collect();
            dissenter = dissenter.or_else(|| there.iter().copied().find(|other| !agrees(other)));
            if 2 * agreeing.len() > there.len() {
                readings.extend(agreeing);
                places.push(place);
            } else if place == centre {
                return None;
            } else if passed == PLACES_PASSED {
                break;
            } else {
                passed += 1;
            }
        }

        let squared_score = |&reading: &usize| ((all[reading].value - fitted) / noise_sd).powi(2);
        let chi_square: f64 = readings.iter().map(squared_score).sum();
        let fewest = match places.len() {
            1 => FEWEST_AT_ONE_PLACE,
            _ => FEWEST_AT_SEVERAL,
        };
        (readings.len() >= fewest && chi_square >= LEAST_CHI_SQUARE).then_some(Agreement {
            member,
            readings,
            places,
            dissenter,
            residual,
        })
    }

    /// The semivariance within which places are near `centre`.
    pub(super) fn near_limit(&self, member: usize, centre: usize) -> f64 {
        let sample = spread_sample(self.prior.places(), SAMPLED_PLACES);
        let mut distances = semivariances(&*self.prior.source, member, centre, &sample);
        distances.sort_by(f64::total_cmp);
        NEAR_SHARE * distances[distances.len() / 2]
    }

    /// The readings at `centre`, and then at each place near it, nearest first.
    fn readings_near(&self, member: usize, centre: usize) -> Vec<(usize, Vec<usize>)> {
        let mut by_place = BTreeMap::<usize, Vec<usize>>::new();
        for (index, reading) in self.evidence.readings.iter().enumerate() {
            by_place.entry(reading.place).or_default().push(index);
        }
        let places: Vec<usize> = by_place.keys().copied().collect();
        let distances = semivariances(&*self.prior.source, member, centre, &places);
        let limit = self.near_limit(member, centre);

        let mut near: Vec<_> = distances.into_iter().zip(by_place).collect();
        near.retain(|&(distance, (place, _))| place == centre || distance < limit);
        near.sort_by(|one, other| one.0.total_cmp(&other.0));
        near.sort_by_key(|&(_, (place, _))| place != centre);
        near.into_iter().map(|(_, readings)| readings).collect()
    }

    /// Whether the prior has yet to be widened for this agreement, or the last reading adds to it.
    /// Otherwise it has been tried, and something more exact contradicts it.
    fn is_news(&self, agreement: &Agreement) -> bool {
        let last = self.evidence.readings.len() - 1;
        let lacks_room = |&place: &usize| !self.has_room(place, agreement.residual);
        agreement.readings.contains(&last) || agreement.places.iter().any(lacks_room)
    }

    /// Whether an anomaly at `place` puts this residual within two standard deviations.
    pub(super) fn has_room(&self, place: usize, residual: f64) -> bool {
        let mut anomalies = self.prior.anomalies.iter();
        anomalies.any(|(anomaly, _)| anomaly.place == place && residual.abs() <= 2.0 * anomaly.sd)
    }
}
