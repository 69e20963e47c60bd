use wherenext_traits::{Belief, FieldEnsemble, InvalidInput, Members, Rng};

use crate::Error;
use crate::field::Marginals;

/// A member with less than this share of the greatest weight is left out. It is a hundredth of the
/// least probability from which any threshold flags a place.
const LEAST_WEIGHT: f64 = 1e-6;

/// A belief without the members that its readings have ruled out.
///
/// Mapping a member costs more with each reading, but by then few members are left.
pub(super) struct Plausible<'a> {
    belief: &'a dyn Belief,
    members: Members<'a, dyn Belief + 'a>,
}

impl<'a> Plausible<'a> {
    pub fn of(belief: &'a dyn Belief) -> Result<Self, Error> {
        let weights = Marginals::weights_of(belief)?;
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        let mut kept: Vec<usize> = (0..weights.len()).collect();
        kept.retain(|&member| weights[member] >= LEAST_WEIGHT * heaviest);
        let members = Members::of(belief, &kept)?;
        Ok(Self { belief, members })
    }
}

impl FieldEnsemble for Plausible<'_> {
    fn members(&self) -> usize {
        self.members.members()
    }

    fn places(&self) -> usize {
        self.members.places()
    }

    fn weights(&self) -> Option<&[f64]> {
        self.members.weights()
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        self.members.marginals(member, means, variances);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.members.covariances(member, rows, columns, out);
    }

    fn latent_value(&self, value: f64) -> f64 {
        self.members.latent_value(value)
    }
}

impl Belief for Plausible<'_> {
    fn noise_variance(&self) -> f64 {
        self.belief.noise_variance()
    }

    fn observe(&mut self, _: usize, _: f64) -> Result<(), InvalidInput> {
        unreachable!("a policy is lent only a shared reference")
    }

    fn draw(&self, count: usize, rng: &mut dyn Rng) -> Result<Vec<Vec<f64>>, InvalidInput> {
        self.belief.draw(count, rng)
    }

    fn latent_readings(&self) -> Vec<(usize, f64)> {
        self.belief.latent_readings()
    }

    fn coordinates(&self, place: usize) -> Option<&[f64]> {
        self.belief.coordinates(place)
    }
}
