//! What one set's simulated readings save: every member is updated and reweighted, and the actions
//! are chosen again.

use faer::{Mat, MatMut};
use wherenext_numerics::linalg::multiply;
use wherenext_numerics::slice::{add_scaled, dot, softmax, sum};
use wherenext_numerics::{sum_over, vectorized};

use super::tally::Tally;
use crate::field::Whitener;
use crate::loss::Prospect;

/// A member that the readings leave less likely than this is passed over.
const NEGLIGIBLE_POSTERIOR: f64 = 1e-12;

/// One member, ready to take one set's readings.
pub(super) struct Member<'a> {
    pub whitener: Whitener,
    pub loadings: Mat<f32>,
    pub prospect: Box<dyn Prospect + 'a>,
    /// For each of its tilts, how that moves the innovations.
    pub tilts: Vec<Vec<f64>>,
}

/// One set, ready to be simulated on the places that it could matter to.
pub(super) struct Set<'a> {
    pub members: Vec<Member<'a>>,
    /// Those places' weighted stakes, as shares of their sum. Padding has none.
    pub stakes: Vec<f32>,
    /// The members' prior probabilities, and the number of tilts among them all.
    pub priors: &'a [f64],
    pub tilts: usize,
    /// The number of groups that the jackknife leaves out, or 0.
    pub groups: usize,
}

/// For one simulation: the members' summaries and their weights, summed within each group.
#[derive(Clone)]
pub(super) struct Sums {
    summaries: Vec<f32>,
    masses: Vec<f32>,
}

impl Set<'_> {
    pub fn summaries(&self) -> usize {
        self.members[0].prospect.summaries_per_place() * self.stakes.len()
    }

    pub fn no_sums(&self) -> Sums {
        Sums {
            summaries: vec![0.0; self.groups.max(1) * self.summaries()],
            masses: vec![0.0; self.groups.max(1)],
        }
    }

    fn group_of(&self, member: usize) -> usize {
        member * self.groups / self.members.len()
    }

    pub fn add(&self, sums: &mut Sums, member: usize, weight: f32, summaries: &[f32]) {
        let group = self.group_of(member);
        sums.masses[group] += weight;
        let totals = &mut sums.summaries[group * summaries.len()..][..summaries.len()];
        add_scaled(totals, weight, summaries);
    }

    /// The members' probabilities after one outcome, and that outcome's importance weight.
    fn weigh<'i>(&self, innovations: impl Fn(usize) -> &'i [f64]) -> (Vec<f64>, f64) {
        let log_density = |(number, member): (usize, &Member<'_>)| {
            self.priors[number].ln() + member.whitener.log_density(innovations(number))
        };
        let mut posteriors: Vec<f64> = self.members.iter().enumerate().map(log_density).collect();
        softmax(&mut posteriors);

        // The outcome's density under the tilts, over its true one.
        let mut tilted_density = 0.0;
        for (number, member) in self.members.iter().enumerate() {
            for shift in &member.tilts {
                let log_ratio = dot(shift, innovations(number)) - 0.5 * dot(shift, shift);
                let odds = posteriors[number] / self.priors[number];
                tilted_density += (log_ratio + odds.ln()).exp() / self.tilts as f64;
            }
        }
        // Half of the outcomes are drawn under the tilts, and half under the true density.
        let weight = if self.tilts == 0 {
            1.0
        } else {
            2.0 / (1.0 + tilted_density)
        };
        (posteriors, weight)
    }

    pub fn simulate(&self, outcomes: &[Vec<f64>], tally: &mut Tally) {
        let width = self.stakes.len();
        let sites = self.members[0].loadings.ncols();
        let whiten = |member: &Member<'_>| member.whitener.innovations(outcomes);
        let innovations: Vec<Vec<f64>> = self.members.iter().map(whiten).collect();
        let weigh = |outcome| self.weigh(|member| &innovations[member][outcome * sites..][..sites]);
        let weighed: Vec<(Vec<f64>, f64)> = (0..outcomes.len()).map(weigh).collect();

        let mut sums = vec![self.no_sums(); outcomes.len()];
        let mut if_known = vec![0.0; outcomes.len()];
        let mut shifts = vec![0.0; width * outcomes.len()];
        let mut summaries = vec![0.0; self.summaries()];
        let mut savings = vec![0.0; width];
        for (number, member) in self.members.iter().enumerate() {
            let single = Mat::from_fn(sites, outcomes.len(), |reading, outcome| {
                innovations[number][outcome * sites + reading] as f32
            });
            let out = MatMut::from_column_major_slice_mut(&mut shifts, width, outcomes.len());
            multiply(out, member.loadings.as_ref(), single.as_ref());

            for (outcome, shifts) in shifts.chunks(width).enumerate() {
                let posterior = weighed[outcome].0[number];
                if posterior > NEGLIGIBLE_POSTERIOR {
                    member.prospect.summarise(shifts, &mut summaries);
                    member.prospect.save(&summaries, 1.0, &mut savings);
                    if_known[outcome] += posterior * self.total_size(&savings);
                    self.add(&mut sums[outcome], number, posterior as f32, &summaries);
                }
            }
        }

        for ((sums, (_, weight)), if_known) in sums.iter().zip(&weighed).zip(if_known) {
            let saved = self.savings(sums, &mut savings);
            tally.record(*weight, &saved, if_known, &savings);
        }
    }

    fn total_size(&self, savings: &[f32]) -> f64 {
        let size = |[saving, stake]: [f32; 2]| saving.abs() * stake;
        f64::from(vectorized(
            #[inline(always)]
            || sum_over([savings, &self.stakes], size),
        ))
    }

    /// What is saved under all the members, and then with each group left out. `by_place` ends with the
    /// first of those. Sums stay unnormalised, which weighs the simulation by how likely the remaining
    /// members were to produce it.
    pub fn savings(&self, sums: &Sums, by_place: &mut [f32]) -> Vec<f64> {
        let prospect = &self.members[0].prospect;
        let groups = sums.summaries.chunks(self.summaries());
        let mut total = vec![0.0; self.summaries()];
        for group in groups.clone() {
            add_scaled(&mut total, 1.0, group);
        }
        let mass = sum(&sums.masses);

        let mut saved = vec![0.0; 1 + self.groups];
        let mut rest = total.clone();
        for (group, summaries) in groups.enumerate().take(self.groups) {
            rest.copy_from_slice(&total);
            add_scaled(&mut rest, -1.0, summaries);
            prospect.save(&rest, mass - sums.masses[group], by_place);
            // The members are equally likely, or there would be no jackknife.
            let first_of = |group: usize| (group * self.members.len()).div_ceil(self.groups);
            let left_out = (first_of(group + 1) - first_of(group)) as f64 * self.priors[0];
            saved[1 + group] = f64::from(dot(by_place, &self.stakes)) / (1.0 - left_out);
        }
        prospect.save(&total, mass, by_place);
        saved[0] = f64::from(dot(by_place, &self.stakes));
        saved
    }
}
