//! EVPPI on simulated gains whose expectation, given the known inputs, is known exactly.

use wherenext_numerics::stream::{fill_standard_normal, standard_normal, stream};
use wherenext_traits::Estimate;
use wherenext_voi::table::NetBenefits;

/// A name, the number of standard normal inputs that matter, and the expected gain given those.
type Shape = (&'static str, usize, fn(&[f64]) -> f64);

const SHAPES: [Shape; 16] = [
    ("nothing", 1, |_| 0.0),
    ("fast wave", 1, |x| (8.0 * x[0]).sin()),
    ("product of 2", 2, |x| x[0] * x[1]),
    ("chequers", 2, |x| (3.0 * x[0]).sin() * (3.0 * x[1]).sin()),
    ("product of 3", 3, |x| x[0] * x[1] * x[2]),
    ("product of 4", 4, |x| x[0] * x[1] * x[2] * x[3]),
    ("even factor", 3, |x| (x[0] * x[0] - 1.0) * x[1] * x[2]),
    ("sign of 3", 3, |x| (x[0] * x[1] * x[2]).signum()),
    ("two products", 5, |x| {
        x[0] * x[1] * x[2] + x[2] * x[3] * x[4] + 0.3 * x[0]
    }),
    ("lognormal costs", 3, |x| {
        (0.5 * (x[0] + x[1] + x[2])).exp() - 2.0
    }),
    ("greatest of 4", 4, |x| {
        2.0 * (x[0].max(x[1]).max(x[2]).max(x[3]) - 1.2)
    }),
    ("diagonal kink", 4, |x| {
        (x[0] + x[1] - x[2] + x[3]).abs() - 1.8
    }),
    ("diagonal wave", 3, |x| (1.5 * (x[0] + x[1] + x[2])).sin()),
    ("rare corner", 3, |x| {
        10.0 * f64::from(x[0].min(x[1]).min(x[2]) > 0.5) - 0.5
    }),
    ("shell", 3, |x| {
        (2.0 * x[0].hypot(x[1]).hypot(x[2])).cos() + 0.4
    }),
    ("product of sums", 5, |x| {
        0.5 * (x[0] + x[1]) * (x[2] - x[3]) * x[4]
    }),
];

#[derive(Debug, Clone, Copy)]
struct Case {
    draws: usize,
    known: usize,
    /// The standard deviation of what the unknown inputs add.
    noise: f64,
    /// Whether the inputs are given skewed, offset and in very different units.
    odd_units: bool,
}

/// By plain Monte Carlo over the exact conditional expectation.
fn true_value((_, inputs, gain): Shape) -> Estimate {
    let mut rng = stream(99, 0);
    let mut x = vec![0.0; inputs];
    let mut gains = vec![0.0; 400_000];
    for out in &mut gains {
        fill_standard_normal(&mut rng, &mut x);
        *out = gain(&x);
    }
    let side = -gains.iter().sum::<f64>().signum();
    gains
        .iter_mut()
        .for_each(|gain| *gain = (side * *gain).max(0.0));
    Estimate::mean_of(&gains)
}

fn estimate((_, _, gain): Shape, case: Case, seed: u64) -> Estimate {
    let mut rng = stream(seed, 0);
    let mut x = vec![0.0; case.known];
    let mut columns = vec![Vec::new(); case.known];
    let mut gains = Vec::new();
    for _ in 0..case.draws {
        fill_standard_normal(&mut rng, &mut x);
        gains.push(gain(&x) + case.noise * standard_normal(&mut rng));
        for (input, column) in columns.iter_mut().rev().enumerate() {
            let odd = 1e3_f64.powi(input as i32 % 5 - 2) * (100.0 + (0.6 * x[input]).exp());
            column.push(if case.odd_units { odd } else { x[input] });
        }
    }
    let table = NetBenefits::new(&[vec![0.0; case.draws], gains]).unwrap();
    table.evppi(&columns).unwrap()
}

fn z_score(estimate: Estimate, truth: Estimate) -> f64 {
    let error = estimate.standard_error.hypot(truth.standard_error);
    (estimate.value - truth.value) / error.max(f64::MIN_POSITIVE)
}

#[test]
fn a_product_of_three_among_five_inputs_is_worth_the_evpi() {
    let case = Case {
        draws: 20_000,
        known: 5,
        noise: 0.0,
        odd_units: false,
    };
    let evppi = estimate(SHAPES[4], case, 1);
    let exact = 0.5 * std::f64::consts::FRAC_2_PI.powf(1.5);
    assert!(evppi.agrees_with(exact, 3.0), "{evppi}");
    assert!(evppi.standard_error < 0.005, "{evppi}");
}

#[test]
fn every_shape_is_found_among_irrelevant_inputs_and_noise() {
    for (seed, shape) in (0..).zip(SHAPES) {
        let case = Case {
            draws: 5000,
            known: shape.1 + 2,
            noise: 0.5,
            odd_units: seed % 2 == 1,
        };
        let evppi = estimate(shape, case, seed);
        let truth = true_value(shape);
        assert!(
            z_score(evppi, truth).abs() < 4.0,
            "{}: {evppi}, not {truth}",
            shape.0
        );
    }
}

#[test]
fn irrelevant_inputs_are_worth_nothing() {
    for known in [3, 10, 30] {
        let case = Case {
            draws: 1000,
            known,
            noise: 1.0,
            odd_units: true,
        };
        let evppi = estimate(SHAPES[0], case, 2);
        // The mean of the gains is itself only known to 1 / √draws.
        assert!(evppi.value < 2.0 / 1000_f64.sqrt(), "{known}: {evppi}");
        assert!(evppi.agrees_with(0.0, 2.0), "{known}: {evppi}");
    }
}

#[test]
fn a_pattern_that_is_too_fine_to_fit_widens_the_error() {
    let ripples: Shape = ("ripples", 2, |x| (12.0 * x[0] * x[1]).sin());
    let case = Case {
        draws: 3000,
        known: 2,
        noise: 0.0,
        odd_units: false,
    };
    let evppi = estimate(ripples, case, 3);
    assert!(z_score(evppi, true_value(ripples)).abs() < 3.0, "{evppi}");
}

#[test]
#[ignore = "takes a minute"]
fn the_error_covers_the_truth_over_shapes_and_sizes() {
    let mut scores = Vec::new();
    for shape in SHAPES {
        let truth = true_value(shape);
        print!("{:16}{:.3}", shape.0, truth.value);
        let fewest = shape.1;
        for (draws, known, noise, odd_units) in [
            (1000, fewest, 0.0, true),
            (1000, 10, 0.0, false),
            (1000, 6, 1.0, false),
            (10_000, 10, 1.0, true),
            (100_000, fewest + 1, 2.0, false),
        ] {
            let case = Case {
                draws,
                known,
                noise,
                odd_units,
            };
            let evppi = estimate(shape, case, 1000 + scores.len() as u64);
            print!(" | {evppi:.3} {:+5.1}", z_score(evppi, truth));
            scores.push(z_score(evppi, truth));
        }
        println!();
    }
    let covered = scores.iter().filter(|score| score.abs() < 2.0).count();
    println!("{covered} of {} within two errors", scores.len());
    assert!(covered as f64 >= 0.85 * scores.len() as f64);
}
