//! A worth and its error against counts of real mistakes, for rare and costly events too.

use rand::RngExt;
use rayon::prelude::*;
use wherenext_numerics::normal::{cdf, density};
use wherenext_numerics::slice::{add_scaled, normal_cdf};
use wherenext_numerics::stream::stream;
use wherenext_voi::*;

use crate::Outcome;
use crate::common::{Mixture, PLACES};
use crate::enumeration::moments;

/// Two readings of a mixture, with a line and the cost of a miss. A false alarm costs 1.
struct Case {
    field: Mixture,
    sites: [usize; 2],
    noise: f64,
    line: f64,
    miss: f64,
}

impl Case {
    /// Lines reach some five standard deviations past the highest mean, and costs 10,000.
    fn simulated(seed: u64) -> Self {
        let mut rng = stream(seed, 1000);
        let first = rng.random_range(0..PLACES);
        Self {
            field: Mixture::new(rng.random_range(1..=5), seed, 1.0),
            sites: [first, (first + rng.random_range(1..PLACES)) % PLACES],
            noise: 10_f64.powf(rng.random_range(-1.3..0.5)),
            line: rng.random_range(0.0..5.5),
            miss: 10_f64.powf(rng.random_range(0.0..4.0)),
        }
    }

    fn problem(&self) -> Result<Placement<'_>, Error> {
        let costs = Loss::Costs {
            miss: self.miss,
            false_alarm: 1.0,
        };
        Placement::new(
            &self.field,
            Threshold::above(self.line).loss(costs),
            self.noise,
        )
    }

    /// What changing the calls saves, summed over a fine grid of both readings.
    fn by_brute_force(&self) -> f64 {
        const STEP: f64 = 0.05;
        let members: Vec<_> = (0..self.field.members())
            .map(|at| moments(&self.field, at))
            .collect();
        let weight = 1.0 / members.len() as f64;
        let mut now = [0.0; PLACES];
        for (means, matrix) in &members {
            for (place, now) in now.iter_mut().enumerate() {
                *now +=
                    weight * cdf((means[place] - self.line) / matrix[place * (PLACES + 1)].sqrt());
            }
        }

        let grid: Vec<f64> = (-240..300).map(|step| STEP * f64::from(step)).collect();
        let mut total = 0.0;
        for &first in &grid {
            let mut masses = vec![0.0; grid.len()];
            let mut beyond = vec![masses.clone(); PLACES];
            for (means, matrix) in &members {
                self.add_member(means, matrix, first, &grid, &mut masses, &mut beyond);
            }
            for (beyond, now) in beyond.iter().zip(now) {
                let sign = if self.miss * now >= 1.0 - now {
                    -1.0
                } else {
                    1.0
                };
                for (beyond, mass) in beyond.iter().zip(&masses) {
                    total += (sign * (self.miss * beyond - (mass - beyond))).max(0.0);
                }
            }
        }
        weight * STEP * STEP * total
    }

    /// Adds one member's density of a `first` reading with each of some `seconds`, and that density
    /// with each place beyond the line.
    fn add_member(
        &self,
        means: &[f64],
        matrix: &[f64],
        first: f64,
        seconds: &[f64],
        masses: &mut [f64],
        beyond: &mut [Vec<f64>],
    ) {
        let [one, other] = self.sites.map(|site| &matrix[site * PLACES..][..PLACES]);
        let first_sd = (one[self.sites[0]] + self.noise).sqrt();
        let shared = one[self.sites[1]] / first_sd;
        let second_sd = (other[self.sites[1]] + self.noise - shared * shared).sqrt();
        let first = (first - means[self.sites[0]]) / first_sd;
        let expected = means[self.sites[1]] + shared * first;
        let seconds: Vec<f64> = seconds.iter().map(|x| (x - expected) / second_sd).collect();
        let height = density(first) / (first_sd * second_sd);
        if height < 1e-18 {
            return;
        }
        let densities: Vec<f64> = seconds
            .iter()
            .map(|&second| height * density(second))
            .collect();
        add_scaled(masses, 1.0, &densities);

        for (place, beyond) in beyond.iter_mut().enumerate() {
            let on_first = one[place] / first_sd;
            let on_second = (other[place] - shared * on_first) / second_sd;
            let gap = means[place] + on_first * first - self.line;
            let left = matrix[place * (PLACES + 1)] - on_first.powi(2) - on_second.powi(2);
            let unit = left.sqrt().recip();
            let mut chances: Vec<f64> = seconds
                .iter()
                .map(|z| (gap + on_second * z) * unit)
                .collect();
            normal_cdf(&mut chances);
            for ((beyond, chance), density) in beyond.iter_mut().zip(chances).zip(&densities) {
                *beyond += chance * density;
            }
        }
    }
}

#[test]
fn nine_worths_in_ten_are_within_two_errors_of_brute_force() {
    const CASES: u64 = 200;
    let score = |seed: u64| {
        let case = Case::simulated(seed);
        let worth = case.problem().unwrap().joint_value(&case.sites).unwrap();
        let truth = case.by_brute_force();
        (worth.value - truth) / worth.simulation_error.max(1e-300)
    };
    let scores: Vec<f64> = (0..CASES).into_par_iter().map(score).collect();
    let within = scores.iter().filter(|score| score.abs() <= 2.0).count();
    println!("{within} of {CASES} are within two errors");
    assert!(within >= 180, "{within}: {scores:.1?}");
}

#[test]
fn a_rare_and_costly_event_has_its_worth() -> Outcome {
    let costs = Loss::Costs {
        miss: 1e4,
        false_alarm: 1.0,
    };
    let line = Threshold::above(4.0).loss(costs);
    let member = |mean: f64| GaussianField::new(&[mean; PLACES], |a, b| f64::from(a == b));
    for means in [&[0.0][..], &[0.0, -0.2, 0.1]] {
        let members = means
            .iter()
            .map(|&mean| member(mean))
            .collect::<Result<_, _>>()?;
        let field = Mixture {
            members,
            weights: Some(vec![1.0; means.len()]),
        };
        let problem = Placement::new(&field, line.clone(), 0.1)?;
        let worth = problem.joint_value(&[0])?;
        assert!(
            worth.estimate().agrees_with(problem.site_values()?[0], 3.0),
            "{worth:?}"
        );
        assert!(worth.simulation_error < 0.02 * worth.value);
    }
    Ok(())
}

#[test]
fn covariances_that_are_slightly_inconsistent_still_give_a_plan() -> Outcome {
    /// A very smooth field, whose covariances are rounded to single precision.
    struct Rounded;

    impl FieldEnsemble for Rounded {
        fn members(&self) -> usize {
            1
        }

        fn places(&self) -> usize {
            200
        }

        fn marginals(&self, _: usize, means: &mut [f64], variances: &mut [f64]) {
            means.fill(0.3);
            variances.fill(1.0);
        }

        fn covariances(&self, _: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
            let gaps = rows
                .iter()
                .flat_map(|row| columns.iter().map(|column| row.abs_diff(*column)));
            for (out, gap) in out.iter_mut().zip(gaps) {
                *out = f64::from((-(gap as f32 / 30.0).powi(2)).exp());
            }
        }
    }

    let problem = Placement::new(&Rounded, Threshold::above(0.0), 0.0)?;
    let every_other: Vec<usize> = (0..200).step_by(2).collect();
    for worth in [
        problem.joint_value(&every_other)?,
        problem.choose(40)?.worth(),
    ] {
        assert!(
            (0.99..=1.0 + 1e-9).contains(&(worth.value / problem.evpi())),
            "{worth}"
        );
    }
    Ok(())
}
