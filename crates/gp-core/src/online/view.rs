//! Looking at a belief.

use wherenext_numerics::slice::{add_scaled, normal_cdf};
use wherenext_numerics::stream::{categorical, stream};
use wherenext_traits::{Belief, FieldEnsemble, InvalidInput, NoiseModel, Rng, check};

use super::spread::Spread;
use super::{OnlineBelief, Reading};
use crate::{Error, Prediction};

impl<N: NoiseModel> OnlineBelief<N> {
    pub(super) fn spread(&self, member: usize) -> &Spread {
        self.spreads[member].get(&self.prior, &self.evidence, &self.members[member])
    }

    /// The readings, in the order taken.
    pub fn readings(&self) -> &[Reading] {
        &self.evidence.readings
    }

    /// Each member's `[amplitude, lengthscale]`, in the order of [`weights`](FieldEnsemble::weights).
    pub fn scales(&self) -> Vec<[f64; 2]> {
        let grid = self.prior.source.grid();
        let settings = grid.iter().flat_map(|grid| &grid.settings);
        settings
            .map(|setting| [setting.amplitude, setting.lengthscale])
            .collect()
    }

    /// The posterior mean of the amplitude.
    pub fn mean_amplitude(&self) -> f64 {
        self.scales()
            .iter()
            .zip(&self.weights)
            .map(|([amplitude, _], weight)| weight * amplitude)
            .sum()
    }

    /// The posterior mean of the lengthscale.
    pub fn mean_lengthscale(&self) -> f64 {
        self.scales()
            .iter()
            .zip(&self.weights)
            .map(|([_, lengthscale], weight)| weight * lengthscale)
            .sum()
    }

    /// For each member, the noise variance that it gives each reading. A large one marks an outlier.
    pub fn noise_variances(&self) -> Vec<&[f64]> {
        self.members
            .iter()
            .map(|member| &member.variances[..])
            .collect()
    }

    fn weighted_spreads(&self) -> impl Iterator<Item = (f64, &Spread)> + Clone {
        (0..self.members.len()).map(|member| (self.weights[member], self.spread(member)))
    }

    /// The mean and variance of the whole mixture at each place.
    pub fn prediction(&self) -> Prediction {
        let parts = self.weighted_spreads();
        let parts =
            parts.map(|(weight, spread)| (weight, &spread.means[..], &spread.variances[..]));
        Prediction::of_mixture(self.places(), parts)
    }

    /// The probability that the field is above `line` at each place.
    pub fn probabilities_above(&self, line: f64) -> Result<Vec<f64>, Error> {
        check::FINITE.one("line", line)?;
        let mut total = vec![0.0; self.places()];
        for (
            weight,
            Spread {
                means, variances, ..
            },
        ) in self.weighted_spreads()
        {
            let score = |(mean, variance): (&f64, &f64)| {
                (mean - line) / variance.max(f64::MIN_POSITIVE).sqrt()
            };
            let mut chances: Vec<f64> = means.iter().zip(variances).map(score).collect();
            normal_cdf(&mut chances);
            add_scaled(&mut total, weight, &chances);
        }
        Ok(total
            .into_iter()
            .map(|probability: f64| probability.min(1.0))
            .collect())
    }
}

impl<N: NoiseModel> FieldEnsemble for OnlineBelief<N> {
    fn members(&self) -> usize {
        self.members.len()
    }

    fn places(&self) -> usize {
        self.prior.places()
    }

    fn weights(&self) -> Option<&[f64]> {
        Some(&self.weights)
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        means.copy_from_slice(&self.spread(member).means);
        variances.copy_from_slice(&self.spread(member).variances);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.prior.covariances(member, rows, columns, out);
        self.spread(member).explain(rows, columns, out);
    }
}

impl<N: NoiseModel> Belief for OnlineBelief<N> {
    fn noise_variance(&self) -> f64 {
        self.noise.initial_variance()
    }

    fn observe(&mut self, place: usize, value: f64) -> Result<(), InvalidInput> {
        self.take(Reading {
            place,
            value,
            known_variance: None,
        })
    }

    /// Each draw picks a member by its weight, and then a field by Matheron's rule (Wilson and others 2020).
    fn draw(&self, count: usize, rng: &mut dyn Rng) -> Result<Vec<Vec<f64>>, InvalidInput> {
        crate::data::check_draws(count, 3 * self.places())?;
        // A generator of known type is inlined into the loops that fill the fields.
        let rng = &mut stream(rng.next_u64(), 0);
        let mut slots = vec![Vec::new(); self.members.len()];
        for draw in 0..count {
            slots[categorical(rng, &self.weights)].push(draw);
        }

        let mut draws = vec![Vec::new(); count];
        for (member, slots) in self.members.iter().zip(slots) {
            if slots.is_empty() {
                continue;
            }
            let spread = self.spread(member.index);
            let fields = spread.draw(&self.prior, &self.evidence, member, slots.len(), rng)?;
            for (column, slot) in slots.into_iter().enumerate() {
                draws[slot] = fields.col_as_slice(column).to_vec();
            }
        }
        Ok(draws)
    }

    fn latent_readings(&self) -> Vec<(usize, f64)> {
        let readings = self.readings().iter();
        readings
            .map(|reading| (reading.place, reading.value))
            .collect()
    }

    fn coordinates(&self, place: usize) -> Option<&[f64]> {
        self.prior.source.coordinates(place)
    }
}
