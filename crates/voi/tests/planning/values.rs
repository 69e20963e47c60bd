//! Single-site and joint values against closed forms, plain integration and each other.

use approx::assert_abs_diff_eq;
use wherenext_numerics::normal::{cdf, density};
use wherenext_numerics::stats::{mean, standard_deviation};
use wherenext_voi::*;

use crate::common::{Mixture, PLACES, people};

const NOISE: f64 = 0.3;
const LOSSES: [(Loss, [f64; 3]); 4] = [
    (Loss::WrongCall, [1.0, 1.0, 0.5]),
    (
        Loss::Costs {
            miss: 9.0,
            false_alarm: 1.0,
        },
        [9.0, 1.0, 0.1],
    ),
    (Loss::MissedOnly, [1.0, 0.0, 0.5]),
    (Loss::FalseOnly, [0.0, 1.0, 0.5]),
];

fn threshold() -> Threshold {
    Threshold::above(0.0).weights(&people())
}

fn weighted_mixture() -> Mixture {
    Mixture {
        weights: Some(vec![1.0, 3.0, 0.5, 0.0, 2.0]),
        ..Mixture::new(5, 1, 1.0)
    }
}

/// The fall in expected loss from reading `site`, by the midpoint rule on 200,000 readings.
fn by_integration(field: &Mixture, site: usize, [miss, false_alarm, cutoff]: [f64; 3]) -> f64 {
    let loss = |p: f64| {
        if p >= cutoff {
            false_alarm * (1.0 - p)
        } else {
            miss * p
        }
    };
    let member = |member: usize| {
        let [mut means, mut variances, mut row] = [[0.0; PLACES]; 3];
        field.marginals(member, &mut means, &mut variances);
        field.covariances(member, &[site], &(0..PLACES).collect::<Vec<_>>(), &mut row);
        (
            field.weights().unwrap()[member] / 6.5,
            means,
            variances,
            row,
        )
    };
    let (members, people, step) = ((0..5).map(member).collect::<Vec<_>>(), people(), 1e-4);
    let (mut before, mut after) = ([0.0; PLACES], 0.0);
    for reading in (-100_000..100_000).map(|i| (f64::from(i) + 0.5) * step) {
        let (mut mass, mut above) = (0.0, [0.0; PLACES]);
        for (weight, means, variances, row) in &members {
            let (gap, spread) = (reading - means[site], variances[site] + NOISE);
            let chance = step * weight * density(gap / spread.sqrt()) / spread.sqrt();
            mass += chance;
            (0..PLACES).for_each(|j| {
                above[j] += chance
                    * cdf((means[j] + row[j] * gap / spread)
                        / (variances[j] - row[j] * row[j] / spread).sqrt())
            });
        }
        (0..PLACES).for_each(|j| before[j] += above[j]);
        after += (0..PLACES)
            .map(|j| people[j] * mass * loss(above[j] / mass))
            .sum::<f64>();
    }
    (0..PLACES)
        .map(|j| people[j] * loss(before[j]))
        .sum::<f64>()
        - after
}

#[test]
fn site_values_match_plain_integration_and_simulation_under_every_loss() {
    let field = weighted_mixture();
    for (loss, numbers) in LOSSES {
        let problem = Placement::new(&field, threshold().loss(loss), NOISE)
            .unwrap()
            .simulations(20_000)
            .unwrap();
        let values = problem.site_values().unwrap();
        for site in [2, 7] {
            // Counting one kind of mistake makes the integrand jump, which limits the midpoint rule.
            let epsilon = if numbers.contains(&0.0) { 1e-4 } else { 2e-6 };
            assert_abs_diff_eq!(
                values[site],
                by_integration(&field, site, numbers),
                epsilon = epsilon
            );
            let worth = problem.joint_value(&[site]).unwrap();
            assert!(
                worth.estimate().agrees_with(values[site], 4.0) && worth.draw_error.is_none(),
                "{loss:?}: {worth}, not {}",
                values[site]
            );
        }
    }
}

#[test]
fn a_close_call_has_sheppards_value_at_any_noise() {
    let field = GaussianField::new(&[0.0], |_, _| 1.0).unwrap();
    for noise in [0.0, 1e-3, 1.0, 1e4] {
        let value = Placement::new(&field, Threshold::above(0.0), noise)
            .unwrap()
            .site_values()
            .unwrap()[0];
        assert_abs_diff_eq!(
            value,
            (1.0 / (1.0 + noise)).sqrt().asin() / std::f64::consts::PI,
            epsilon = if noise == 0.0 { 1e-4 } else { 1e-6 }
        );
    }
}

#[test]
fn brute_force_agrees_and_its_control_fails() {
    let field = Mixture::new(30, 2, 1.0);
    let check = Placement::new(&field, threshold(), 2.0)
        .unwrap()
        .simulations(20_000)
        .unwrap()
        .brute_force(5)
        .unwrap();
    assert!(check.agrees() && check.control_fails(), "{check:?}");
}

#[test]
fn values_do_not_depend_on_the_units_or_the_side() {
    let values = |unit: f64, threshold: Threshold| {
        Placement::new(
            &Mixture::new(8, 3, unit),
            threshold.weights(&people()),
            NOISE * unit * unit,
        )
        .unwrap()
        .site_values()
        .unwrap()
    };
    let plain = values(1.0, Threshold::above(0.2));
    assert_abs_diff_eq!(
        values(1e-30, Threshold::above(0.2e-30))[..],
        plain[..],
        epsilon = 1e-6
    );
    assert_abs_diff_eq!(
        values(-1e30, Threshold::below(-0.2e30))[..],
        plain[..],
        epsilon = 1e-6
    );
}

#[test]
fn more_sites_are_worth_more_and_never_more_than_knowing_everything() {
    let (field, sites) = (Mixture::new(40, 4, 1.0), (0..PLACES).collect::<Vec<_>>());
    for (loss, _) in &LOSSES[..2] {
        let problem = Placement::new(&field, threshold().loss(*loss), NOISE).unwrap();
        let (curve, ceiling) = (
            problem.joint_curve(&sites, &[0, 1, 3, 6, 12]).unwrap(),
            problem.outlook().total_risk(),
        );
        assert!(curve.values()[0].value == 0.0 && curve.values()[4].value < ceiling);
        for size in 1..5 {
            let step = curve.difference(size, size - 1).unwrap();
            let [before, after] = [size - 1, size].map(|at| curve.values()[at].simulation_error);
            let unpaired = before.hypot(after);
            assert!(
                step.value > 0.0 && step.simulation_error <= unpaired,
                "{step}"
            );
        }
        let perfect = problem.noise(0.0).unwrap().joint_value(&sites).unwrap();
        assert!(
            (perfect.value - ceiling).abs() < 4.0 * perfect.simulation_error,
            "{perfect}, not {ceiling}"
        );
    }
}

#[test]
fn both_errors_match_the_scatter_that_they_describe() {
    const REPEATS: u64 = 60;
    let worth = |field: &Mixture, seed, simulations| {
        Placement::new(field, threshold(), NOISE)
            .unwrap()
            .seed(seed)
            .simulations(simulations)
            .unwrap()
            .joint_value(&[2, 5, 9])
            .unwrap()
    };
    let ratio = |worths: Vec<Worth>, error: fn(&Worth) -> f64| {
        let claimed = mean(
            &worths
                .iter()
                .map(|worth| error(worth).powi(2))
                .collect::<Vec<_>>(),
        )
        .sqrt();
        standard_deviation(&worths.iter().map(|worth| worth.value).collect::<Vec<_>>()) / claimed
    };
    let field = Mixture::new(40, 0, 1.0);
    let of_simulation = ratio(
        (0..REPEATS).map(|seed| worth(&field, seed, 500)).collect(),
        |worth| worth.simulation_error,
    );
    let of_both = ratio(
        (0..REPEATS)
            .map(|seed| worth(&Mixture::new(40, seed, 1.0), seed, 8000))
            .collect(),
        |worth| worth.estimate().standard_error,
    );
    let limit = 3.5 / (2.0 * REPEATS as f64).sqrt();
    assert!(
        (of_simulation - 1.0).abs() < limit && (of_both - 1.0).abs() < limit,
        "{of_simulation} {of_both}"
    );
}

#[test]
fn a_strip_shows_where_calls_flip() {
    let field = GaussianField::new(&[-0.5], |_, _| 1.0).unwrap();
    let strip = Placement::new(&field, Threshold::above(0.0).weights(&[7.0]), 1.0)
        .unwrap()
        .reading_strip(0, &[0.49, 0.51])
        .unwrap();
    assert_eq!(strip.flipped, [0.0, 7.0]);
    assert_abs_diff_eq!(strip.flip_chance, cdf(-0.5_f64.sqrt()), epsilon = 0.002);
    assert_abs_diff_eq!(
        strip.densities[0],
        density(0.99 / 2_f64.sqrt()) / 2_f64.sqrt(),
        epsilon = 1e-12
    );
}

#[test]
fn one_vague_place_leaves_the_others_alone() {
    let field =
        GaussianField::new(&[0.0; 2], |a, b| if a == b { [1e14, 1.0][a] } else { 0.0 }).unwrap();
    assert_abs_diff_eq!(
        Placement::new(&field, Threshold::above(0.0), 1.0)
            .unwrap()
            .site_values()
            .unwrap()[1],
        0.25,
        epsilon = 1e-6
    );
}

#[test]
fn places_that_are_known_exactly_do_no_harm() {
    let field = GaussianField::new(&[0.0, 0.0, 0.0], |a, b| f64::from(a > 0 && b > 0)).unwrap();
    let problem = Placement::new(&field, Threshold::above(0.0), 0.0).unwrap();
    assert_abs_diff_eq!(
        problem.site_values().unwrap()[..],
        [0.0, 1.0, 1.0],
        epsilon = 1e-3
    );
    assert_eq!(
        problem
            .search(3, Search::FixedMeans, Rescoring::All)
            .unwrap()
            .sites(),
        [1]
    );
    assert!(
        problem
            .joint_value(&[0, 1, 2])
            .unwrap()
            .estimate()
            .agrees_with(1.0, 4.0)
    );
}

#[test]
fn bad_input_is_named() {
    let field = weighted_mixture();
    let problem = || Placement::new(&field, threshold(), NOISE).unwrap();
    let cases = [
        (
            Placement::new(&field, threshold(), -1.0).unwrap_err(),
            "noise is -1",
        ),
        (
            Placement::new(&field, Threshold::above(f64::NAN), 1.0).unwrap_err(),
            "line is NaN",
        ),
        (
            Placement::new(&field, Threshold::above(0.0).weights(&[1.0]), 1.0).unwrap_err(),
            "weights has 1 entries, but needs 12",
        ),
        (
            problem().candidates(&[]).unwrap_err(),
            "candidates is empty",
        ),
        (
            problem().candidates(&[1, 12]).unwrap_err(),
            "candidates[1] is 12, but must be below 12",
        ),
        (
            problem().joint_value(&[3, 3]).unwrap_err(),
            "sites[1] is 3, but must be listed only once",
        ),
        (
            GaussianField::new(&[0.0; 2], |a, b| if a == b { 1.0 } else { 2.0 }).unwrap_err(),
            "member 0 of the field, at place 1",
        ),
    ];
    for (error, expected) in cases {
        assert!(error.to_string().starts_with(expected), "{error}");
    }
}
