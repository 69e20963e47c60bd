//! Elementary functions without branches, for use inside [`vectorized`](crate::vectorized).
//!
//! Error bounds are relative, in units of the type's `EPSILON`.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, SQRT_2};

use crate::coefficients::{ATAN, LN};
use crate::real::{Real, polynomial};

/// Writes eˣ as `2 · half_scale · (1 + excess)` and returns those two.
#[inline(always)]
fn split_exp<T: Real>(x: T) -> (T, T) {
    let (low, high) = T::EXP_RANGE;
    // Comparisons keep NaN, where `min` and `max` would drop it.
    let x = if x < low { low } else { x };
    let x = if x > high { high } else { x };
    let rounded = x.mul_add(T::of(LOG2_E), T::ROUNDER);
    let doublings = rounded - T::ROUNDER;
    let rest = doublings.mul_add(-T::LN_2_REMAINDER, doublings.mul_add(T::of(-LN_2), x));
    (rounded.half_power_of_two(), rest * polynomial(T::EXP, rest))
}

/// eˣ, within 2 ε. Below −708 (−86.9 in `f32`) it is 0, which avoids slow subnormal numbers.
#[inline(always)]
pub fn exp<T: Real>(x: T) -> T {
    let (half_scale, excess) = split_exp(x);
    let value = excess.mul_add(T::of(2.0), T::of(2.0)) * half_scale;
    if x < T::EXP_RANGE.0 { T::zero() } else { value }
}

/// eˣ − 1, within 3 ε.
#[inline(always)]
pub fn exp_m1(x: f64) -> f64 {
    let (half_scale, excess) = split_exp(x);
    2.0 * half_scale.mul_add(excess, half_scale - 0.5)
}

/// The natural logarithm, within 2 ε, subnormal arguments included.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const TWO_TO_52: f64 = (1_u64 << 52) as f64;
    let subnormal = x < f64::MIN_POSITIVE;
    let normal = if subnormal { x * TWO_TO_52 } else { x };
    // The offset makes the mantissa fall in [√½, √2), where the series is shortest.
    let offset = 1.0_f64.to_bits() - FRAC_1_SQRT_2.to_bits();
    let bits = normal.to_bits().wrapping_add(offset);
    let mantissa = f64::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let bias = if subnormal { 1075.0 } else { 1023.0 };
    let exponent = f64::from_bits((bits >> 52) | TWO_TO_52.to_bits()) - (TWO_TO_52 + bias);

    let excess = mantissa - 1.0;
    let ratio = excess / (2.0 + excess);
    let square = ratio * ratio;
    let series = ratio.mul_add(square.mul_add(polynomial(&LN, square), -excess), excess);
    let value = exponent.mul_add(LN_2, series);
    let value = if x < f64::INFINITY { value } else { x };
    let value = if x == 0.0 { f64::NEG_INFINITY } else { value };
    if x < 0.0 { f64::NAN } else { value }
}

/// ln(1 + x), within 3 ε.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    let lost = (x - (sum - 1.0)) / sum;
    ln(sum) + if lost.abs() < 1.0 { lost } else { 0.0 }
}

/// The arctangent, within 3 ε.
#[inline(always)]
pub fn atan(x: f64) -> f64 {
    let size = x.abs();
    let (base, above, below) = if size > SQRT_2 + 1.0 {
        (FRAC_PI_2, -1.0, size)
    } else if size > SQRT_2 - 1.0 {
        (FRAC_PI_4, size - 1.0, size + 1.0)
    } else {
        (0.0, size, 1.0)
    };
    let rest = above / below;
    let square = rest * rest;
    (base + (rest * square).mul_add(polynomial(&ATAN, square), rest)).copysign(x)
}

/// 1 / (1 + e⁻ˣ), within 4 ε down to x = −708.
#[inline(always)]
pub fn logistic(x: f64) -> f64 {
    let small = exp(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

/// ln(1 + eˣ), within 4 ε down to x = −708.
#[inline(always)]
pub fn softplus(x: f64) -> f64 {
    (if x > 0.0 { x } else { 0.0 }) + ln_1p(exp(-x.abs()))
}

/// ln(eᵃ + eᵇ), without overflow.
#[inline(always)]
pub fn ln_add_exp(a: f64, b: f64) -> f64 {
    // Equal infinities would otherwise give NaN.
    let gap = if a == b { 0.0 } else { (a - b).abs() };
    (if a > b { a } else { b }) + ln_1p(exp(-gap))
}
