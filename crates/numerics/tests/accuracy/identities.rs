//! Against the standard library, closed forms and the limits of the domains.

use std::f64::consts::PI;

use proptest::num::f64::{NORMAL, POSITIVE, SUBNORMAL};
use proptest::prelude::*;
use wherenext_numerics::{elementary, normal, slice, student};

use crate::{epsilons, mixed_error, seeded};

const INF: f64 = f64::INFINITY;

/// The error of a single-precision value, in units of its own ε.
fn single_epsilons(ours: f32, exact: f64) -> f64 {
    epsilons(ours.into(), exact) * f64::EPSILON / f64::from(f32::EPSILON)
}

#[test]
fn edges_of_the_domains() {
    let exponentials = [-INF, -800.0, 0.0, 709.9, INF].map(elementary::exp);
    assert_eq!(exponentials, [0.0, 0.0, 1.0, INF, INF]);
    assert_eq!([0.0, 1.0, INF].map(elementary::ln), [-INF, 0.0, INF]);
    assert_eq!([-1.0, 0.0, INF].map(elementary::ln_1p), [-INF, 0.0, INF]);
    assert_eq!(elementary::ln_add_exp(-INF, -INF), -INF);
    assert!(elementary::ln(-1.0).is_nan());

    assert_eq!([-INF, INF].map(normal::cdf), [0.0, 1.0]);
    assert_eq!([f32::MIN, f32::MAX].map(normal::cdf), [0.0, 1.0]);
    assert_eq!([-INF, INF].map(normal::log_cdf), [-INF, 0.0]);
    assert_eq!([0.0, 1.0].map(normal::quantile), [-INF, INF]);
    assert!(normal::quantile(1.5).is_nan());
}

#[test]
fn nan_in_gives_nan_out() {
    let kernels = [
        slice::exp,
        slice::ln,
        slice::ln_1p,
        slice::atan,
        slice::logistic,
        slice::ln_gamma,
        slice::normal_cdf,
        slice::normal_log_cdf,
        slice::normal_quantile,
    ];
    for kernel in kernels {
        let mut values = [f64::NAN; 19];
        kernel(&mut values);
        assert!(values.iter().all(|value| value.is_nan()));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn exponentials(wide in -708.0..709.7_f64, halvings in 0..40) {
        let x = wide / 2.0_f64.powi(halvings);
        prop_assert!(epsilons(elementary::exp(x), x.exp()) <= 2.0);
        prop_assert!(epsilons(elementary::exp_m1(x), x.exp_m1()) <= 3.0);
        prop_assert!(epsilons(elementary::logistic(x), 1.0 / (1.0 + (-x).exp())) <= 4.0);
        prop_assert!(epsilons(elementary::softplus(x), x.exp().ln_1p()) <= 4.0);
    }

    #[test]
    fn logarithms_and_arctangent(any in POSITIVE | NORMAL | SUBNORMAL, near in -0.999..4.0_f64) {
        for x in [any, 1.0 + near] {
            prop_assert!(epsilons(elementary::ln(x), x.ln()) <= 2.0);
        }
        for x in [any, near] {
            prop_assert!(epsilons(elementary::ln_1p(x), x.ln_1p()) <= 3.0);
            prop_assert!(epsilons(elementary::atan(x), x.atan()) <= 3.0);
        }
    }

    #[test]
    fn student_log_cdf_is_cauchys_at_one_degree_of_freedom(power in -12.0..12.0_f64) {
        let x = 10_f64.powf(power);
        let cauchy_tail = x.recip().atan() / PI;
        prop_assert!((student::log_cdf(-x, 1.0).value - cauchy_tail.ln()).abs() < 1e-13);
    }

    #[test]
    fn single_precision(x in -12.9..6.0_f32, power in -86.9..88.7_f32) {
        let double = f64::from(x);
        prop_assert!(single_epsilons(normal::cdf(x), normal::cdf(double)) <= 8.0);
        prop_assert!(single_epsilons(normal::density(x), normal::density(double)) <= 4.0);
        prop_assert!(single_epsilons(elementary::exp(power), f64::from(power).exp()) <= 2.0);
    }

    #[test]
    fn quantile_inverts_the_cdf(wide in -37.0..0.0_f64, halvings in 0..8) {
        let x = wide / 2.0_f64.powi(halvings);
        prop_assert!(mixed_error(normal::quantile(normal::cdf(x)), x) <= 4e-15);
    }

    #[test]
    fn vector_and_scalar_paths_give_the_same_bits(
        values in prop::collection::vec(-40.0..10.0_f64, 0..70),
    ) {
        let one_by_one: Vec<f64> = values.iter().copied().map(normal::cdf).collect();
        let mut together = values;
        slice::normal_cdf(&mut together);
        prop_assert_eq!(together, one_by_one);
    }
}

#[test]
fn the_rough_distribution_function_keeps_its_bounds() {
    let mut before = 0.0;
    for step in -10_000..=10_000 {
        let x = step as f32 / 1000.0;
        let rough = f64::from(normal::rough_cdf(x));
        let exact = normal::cdf(f64::from(x));
        assert!((rough - exact).abs() < 1e-6, "at {x}");
        assert!(x < -6.0 || (rough / exact - 1.0).abs() < 1e-5, "at {x}");
        assert!(rough >= before, "at {x}");
        before = rough;
    }
    assert!(normal::rough_cdf(f32::MIN) < 1e-22);
    assert_eq!(normal::rough_cdf(f32::MAX), 1.0);
    assert!(normal::rough_cdf(f32::NAN).is_nan());
}
