//! Decisions with several actions, and fields that have been read.

use approx::assert_abs_diff_eq;
use wherenext_numerics::normal;
use wherenext_voi::table::NormalPayoff;
use wherenext_voi::*;

use crate::common::{Mixture, PLACES, people};
use crate::enumeration::{moments, problem};

#[test]
fn exact_readings_and_forbidding_losses_are_valued_right() {
    let field = GaussianField::new(&[0.1, 0.03, 2.0], |a, b| f64::from(a == b)).unwrap();
    let calls = [[0.0, 1.0], [1.0, 0.0]].map(|losses| Action::steps(&[0.0], &losses).unwrap());
    let plan = Decision::new(&field, &calls, 0.0)
        .unwrap()
        .choose(3)
        .unwrap();
    assert_eq!(plan.sites(), [1, 0, 2]);
    approx::assert_relative_eq!(
        plan.plan().gains(),
        &[-0.03, -0.1, -2.0].map(normal::cdf)[..],
        max_relative = 0.01
    );

    let far_above = GaussianField::new(&[50.0], |_, _| 1.0).unwrap();
    let actions = [
        Action::steps(&[0.0], &[1e20, 5.0]).unwrap(),
        Action::linear(1.0, 0.0).unwrap(),
    ];
    assert_eq!(
        Decision::new(&far_above, &actions, 1.0)
            .unwrap()
            .best_actions(),
        [1]
    );
}

#[test]
fn readings_taken_together_or_in_turn_give_the_same_field() {
    let field = Mixture::new(5, 8, 1.0);
    let first = Observed::new(&field, &[3], &[0.7], 0.3).unwrap();
    let (in_turn, together) = (
        Observed::new(&first, &[8, 3], &[-1.0, 0.2], 0.3).unwrap(),
        Observed::new(&field, &[3, 8, 3], &[0.7, -1.0, 0.2], 0.3).unwrap(),
    );
    assert_abs_diff_eq!(
        in_turn.weights().unwrap(),
        together.weights().unwrap(),
        epsilon = 1e-9
    );
    let flat = |field: &dyn FieldEnsemble| <[Vec<f64>; 2]>::from(moments(field, 2)).concat();
    assert_abs_diff_eq!(flat(&in_turn)[..], flat(&together)[..], epsilon = 1e-9);
    let [likely, less] = [0, 1].map(|member| {
        let (means, covariances) = moments(&field, member);
        let sd = (covariances[3 * PLACES + 3] + 0.3).sqrt();
        normal::density((0.7 - means[3]) / sd) / sd
    });
    assert_abs_diff_eq!(
        first.weights().unwrap()[0] / first.weights().unwrap()[1],
        likely / less,
        epsilon = 1e-12
    );
}

#[test]
fn two_step_actions_are_a_threshold_and_two_linear_ones_a_normal_payoff() {
    let (field, costs) = (
        Mixture::new(6, 9, 1.0),
        Loss::Costs {
            miss: 3.0,
            false_alarm: 1.0,
        },
    );
    let actions = [
        Action::steps(&[0.0], &[0.0, 3.0]).unwrap(),
        Action::steps(&[0.0], &[1.0, 0.0]).unwrap(),
    ];
    let decision = Decision::new(&field, &actions, 0.3)
        .unwrap()
        .weights(&people())
        .unwrap();
    let line = problem(&field)
        .threshold(Threshold::above(0.0).weights(&people()).loss(costs))
        .unwrap();
    assert_abs_diff_eq!(decision.evpi(), line.evpi(), epsilon = 1e-12);
    let of_actions = decision
        .clone()
        .simulations(50_000)
        .unwrap()
        .joint_value(&[2, 7])
        .unwrap();
    let of_line = line
        .clone()
        .simulations(50_000)
        .unwrap()
        .joint_value(&[2, 7])
        .unwrap();
    let error = of_actions.simulation_error.hypot(of_line.simulation_error);
    assert_abs_diff_eq!(of_actions.value, of_line.value, epsilon = 4.0 * error);
    let plans = [decision.choose(3).unwrap(), line.choose(3).unwrap()];
    let both = line
        .simulations(50_000)
        .unwrap()
        .joint_values(&plans.each_ref().map(Recommendation::sites))
        .unwrap()
        .values();
    assert!(both[0].value > 0.99 * both[1].value);

    let payoff = GaussianField::new(&[-0.5], |_, _| 1.0).unwrap();
    let decision = Decision::new(
        &payoff,
        &[
            Action::linear(0.0, 0.0).unwrap(),
            Action::linear(0.0, -1.0).unwrap(),
        ],
        2.0,
    )
    .unwrap();
    let (closed, plan) = (
        NormalPayoff::new(-0.5, 1.0).unwrap(),
        decision.choose(1).unwrap(),
    );
    assert_abs_diff_eq!(plan.ceiling(), closed.evpi(), epsilon = 1e-14);
    assert_abs_diff_eq!(
        plan.plan().gains()[0],
        closed.evsi(2.0, 1).unwrap(),
        epsilon = 5e-4
    );
    assert!(
        plan.worth()
            .estimate()
            .agrees_with(closed.evsi(2.0, 1).unwrap(), 4.0)
    );
}

#[test]
fn any_loss_has_its_integrated_values_and_more_sites_are_worth_more() {
    let (field, knots): (_, Vec<f64>) = (
        Mixture::new(1, 10, 1.0),
        (-6..=6).map(|step| 0.5 * f64::from(step)).collect(),
    );
    let curves: [fn(f64) -> f64; 3] = [
        |x| (x + 1.0).abs(),
        |x| 2.0 * (x - 1.0).abs() - 0.5,
        |x| if x > 0.5 { 3.0 } else { 0.4 },
    ];
    let actions = [
        Action::through(&knots, curves[0]),
        Action::through(&knots, curves[1]),
        Action::steps(&[0.5], &[0.4, 3.0]),
    ]
    .map(Result::unwrap);
    let (decision, (means, covariances)) = (
        Decision::new(&field, &actions, 0.3).unwrap(),
        moments(&field, 0),
    );
    let [mut now, mut knowing] = [0.0; 2];
    for place in 0..PLACES {
        let expected = |loss: &dyn Fn(f64) -> f64| {
            let at = |z: f64| {
                normal::density(z)
                    * loss(means[place] + z * covariances[place * (PLACES + 1)].sqrt())
            };
            (-40_000..40_000)
                .map(|step| 2e-4 * at(2e-4 * (f64::from(step) + 0.5)))
                .sum::<f64>()
        };
        now += curves
            .iter()
            .map(|curve| expected(curve))
            .fold(f64::MAX, f64::min);
        knowing += expected(&|x| curves.iter().map(|curve| curve(x)).fold(f64::MAX, f64::min));
    }
    assert_abs_diff_eq!(
        [decision.expected_loss(), decision.evpi()][..],
        [now, now - knowing],
        epsilon = 1e-3
    );
    let values = decision
        .joint_values(&[&[][..], &[4], &[4, 9], &(0..PLACES).collect::<Vec<_>>()])
        .unwrap()
        .values();
    assert!(
        values[0].value == 0.0
            && values.is_sorted_by_key(|worth| worth.value)
            && values[3].value < decision.evpi()
    );
    assert!(
        Action::steps(&[1.0, 1.0], &[0.0; 3]).is_err() && Action::through(&knots, f64::ln).is_err()
    );
}
