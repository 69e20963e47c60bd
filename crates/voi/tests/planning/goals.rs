//! Real values, precise maps, totals, and decisions on a curved scale.

use approx::assert_relative_eq;
use wherenext_numerics::normal::cdf;
use wherenext_voi::*;

use crate::Outcome;
use crate::common::{Mixture, PLACES, people};
use crate::enumeration::{best, moments, subsets};

/// A field that states its scatter, and may be of logarithms.
struct Fitted {
    field: Mixture,
    is_of_logarithms: bool,
}

const SCATTER: Scatter = Scatter {
    nugget: 0.4,
    sampling: 0.1,
};

impl FieldEnsemble for Fitted {
    fn members(&self) -> usize {
        self.field.members()
    }

    fn places(&self) -> usize {
        PLACES
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        self.field.marginals(member, means, variances);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.field.covariances(member, rows, columns, out);
    }

    fn latent_value(&self, value: f64) -> f64 {
        if self.is_of_logarithms {
            value.max(0.0).ln()
        } else {
            value
        }
    }

    fn scatter(&self, _: usize, _: usize) -> Option<Scatter> {
        Some(SCATTER)
    }
}

fn fitted(is_of_logarithms: bool) -> Fitted {
    Fitted {
        field: Mixture::new(1, 1, 1.0),
        is_of_logarithms,
    }
}

/// The covariances that are left after readings with this `noise`, taken one at a time.
fn left_after(mut matrix: Vec<f64>, sites: &[usize], noise: f64) -> Vec<f64> {
    for &site in sites {
        let row = matrix[site * PLACES..][..PLACES].to_vec();
        for (at, entry) in matrix.iter_mut().enumerate() {
            *entry -= row[at / PLACES] * row[at % PLACES] / (row[site] + noise);
        }
    }
    matrix
}

/// A goal's loss, from the field's covariance matrix.
type Variance<'a> = &'a dyn Fn(&[f64]) -> f64;

fn variance_of_sum(matrix: &[f64], weights: &[f64]) -> f64 {
    let term = |at: usize| weights[at / PLACES] * weights[at % PLACES] * matrix[at];
    (0..PLACES * PLACES).map(term).sum()
}

#[test]
fn real_values_have_the_nugget_and_the_smooth_field_takes_it_for_noise() -> Outcome {
    let field = fitted(false);
    let (means, matrix) = moments(&field, 0);
    let nugget = |a: usize, b: usize| if a == b { SCATTER.nugget } else { 0.0 };
    let by_hand = GaussianField::new(&means, |a, b| matrix[a * PLACES + b] + nugget(a, b))?;

    let line = Threshold::above(2.0);
    let pairs = [
        (
            Placement::for_real_values(&field, line.clone())?,
            Placement::new(&by_hand, line.clone(), 0.1)?,
        ),
        (
            Placement::for_smooth_field(&field, line.clone())?,
            Placement::new(&field, line.clone(), 0.5)?,
        ),
    ];
    for (stated, given) in &pairs {
        assert_relative_eq!(stated.evpi(), given.evpi(), max_relative = 1e-12);
        let [stated, given] = [stated, given].map(|own| own.joint_value(&[1, 7]).unwrap().value);
        assert_relative_eq!(stated, given, max_relative = 1e-9);
    }
    assert!(pairs[0].0.evpi() > pairs[1].0.evpi());
    assert_eq!(
        Placement::for_real_values(&by_hand, line).unwrap_err(),
        Error::UnknownNoise
    );
    Ok(())
}

#[test]
fn a_precise_map_and_a_precise_total_reach_their_optima() -> Outcome {
    let field = Mixture::new(1, 2, 1.0);
    let (_, matrix) = moments(&field, 0);
    let weights = people();
    let of_map = |matrix: &[f64]| {
        (0..PLACES)
            .map(|at| weights[at] * matrix[at * (PLACES + 1)])
            .sum()
    };
    let of_total = |matrix: &[f64]| variance_of_sum(matrix, &weights);
    let goals: [(_, Variance<'_>); 2] = [
        (
            Placement::new(&field, Precision::weighted(&weights), 0.3)?,
            &of_map,
        ),
        (
            Placement::new(&field, Total::weighted(&weights), 0.3)?,
            &of_total,
        ),
    ];

    for (problem, variance) in goals {
        let removed =
            |set: &[usize]| variance(&matrix) - variance(&left_after(matrix.clone(), set, 0.3));
        let plan = problem.choose(3)?;
        assert_relative_eq!(plan.ceiling(), variance(&matrix), max_relative = 1e-12);
        assert_relative_eq!(
            plan.worth().value,
            removed(plan.sites()),
            max_relative = 1e-9
        );
        assert!(plan.worth().value > 0.999 * best(&subsets(PLACES, |set| set.len() == 3), removed));
    }
    Ok(())
}

#[test]
fn exact_readings_everywhere_remove_a_mixtures_whole_variance() -> Outcome {
    let field = Mixture::new(7, 3, 1.0);
    let everywhere: Vec<usize> = (0..PLACES).collect();
    for problem in [
        Placement::new(&field, Precision::everywhere(), 0.0)?,
        Placement::new(&field, Total::average_over(&[2, 3, 9]), 0.0)?,
    ] {
        let worth = problem.joint_value(&everywhere)?;
        assert!((worth.value - problem.evpi()).abs() < 4.0 * worth.simulation_error);
    }
    Ok(())
}

#[test]
fn a_total_of_logarithms_is_on_the_readings_scale() -> Outcome {
    let field = fitted(true);
    let (means, matrix) = moments(&field, 0);
    let expected: Vec<f64> = (0..PLACES)
        .map(|at| (means[at] + 0.5 * matrix[at * (PLACES + 1)]).exp())
        .collect();
    let of_lognormals: Vec<f64> = matrix
        .iter()
        .map(|covariance| covariance.exp_m1())
        .collect();
    let explained =
        |at: usize| (matrix[at] - left_after(matrix.clone(), &[1, 7], 0.3)[at]).exp_m1();
    let explained: Vec<f64> = (0..PLACES * PLACES).map(explained).collect();

    // The sum is taken as linear in the logarithms, whose variance is near 0.7 here.
    let problem = Placement::new(&field, Total::weighted(&[1.0; PLACES]), 0.3)?;
    assert_relative_eq!(
        problem.evpi(),
        variance_of_sum(&matrix, &expected),
        max_relative = 1e-3
    );
    let share = problem.joint_value(&[1, 7])?.value / problem.evpi();
    let truth = variance_of_sum(&explained, &expected) / variance_of_sum(&of_lognormals, &expected);
    assert_relative_eq!(share, truth, max_relative = 0.15);
    Ok(())
}

#[test]
fn actions_and_pooled_fields_keep_to_the_readings_scale() -> Outcome {
    let field = fitted(true);
    let (means, matrix) = moments(&field, 0);
    let line = Placement::new(&field, Threshold::above(2.0), 0.3)?;
    let steps = [
        Action::steps(&[2.0], &[0.0, 1.0])?,
        Action::steps(&[2.0], &[1.0, 0.0])?,
    ];
    let [of_steps, of_line] = [
        Decision::new(&field, &steps, 0.3)?.joint_value(&[1, 7])?,
        line.joint_value(&[1, 7])?,
    ];
    assert!(
        of_steps.estimate().agrees_with(of_line.value, 2.0),
        "{of_steps:?} {of_line:?}"
    );
    let pooled = Outlook::of(&GaussianField::pooled(&field)?, &Threshold::above(2.0))?;
    assert_relative_eq!(pooled.total_risk(), line.evpi(), max_relative = 1e-3);

    // To bear the damage or pay 2 is a call option on a lognormal (Black and Scholes).
    let options = [Action::linear(0.0, 1.0)?, Action::linear(2.0, 0.0)?];
    let regret = |place: usize| {
        let sd = matrix[place * (PLACES + 1)].sqrt();
        let mean = (means[place] + 0.5 * sd * sd).exp();
        let score = (means[place] - 2_f64.ln()) / sd;
        mean * cdf(score + sd) - 2.0 * cdf(score) - (mean - 2.0).max(0.0)
    };
    let truth: f64 = (0..PLACES).map(regret).sum();
    assert_relative_eq!(
        Decision::new(&field, &options, 0.3)?.evpi(),
        truth,
        max_relative = 0.01
    );
    Ok(())
}
