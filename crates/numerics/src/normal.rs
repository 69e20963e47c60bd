//! The standard normal distribution, without branches, for use inside
//! [`vectorized`](crate::vectorized).
//!
//! Error bounds are relative, in units of the type's `EPSILON`, and hold in the tails.

use crate::elementary::{exp, ln, ln_1p};
use crate::real::{Real, polynomial};

/// ln √(2π).
pub const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;
const PEAK: f64 = 0.398_942_280_401_432_7;

/// exp(−x² / 2). The rounding error of the square is carried along: it would dominate in the tails.
#[inline(always)]
fn bell<T: Real>(x: T) -> T {
    let size = if x.abs() > T::of(64.0) { T::of(64.0) } else { x.abs() };
    let half = T::of(-0.5) * size;
    let exponent = half * size;
    let value = exp(exponent);
    value.mul_add(half.mul_add(size, -exponent), value)
}

/// Φ(−x) · exp(x² / 2) for x ≥ 0, which is smooth in 4 / (4 + x).
#[inline(always)]
fn scaled_tail<T: Real>(x: T) -> T {
    let squeezed = T::of(4.0) / (T::of(4.0) + x);
    squeezed * polynomial(T::NORMAL_TAIL, squeezed - T::of(0.5))
}

/// The density φ(x), within 4 ε.
#[inline(always)]
pub fn density<T: Real>(x: T) -> T {
    T::of(PEAK) * bell(x)
}

/// The distribution function Φ(x), within 8 ε down to x = −37.4 (−12.9 in `f32`); 0 soon after.
#[inline(always)]
pub fn cdf<T: Real>(x: T) -> T {
    let tail = bell(x) * scaled_tail(x.abs());
    if x > T::zero() { T::one() - tail } else { tail }
}

/// ln Φ(x), within 8 ε, however far into the lower tail.
#[inline(always)]
pub fn log_cdf(x: f64) -> f64 {
    let scaled = scaled_tail(x.abs());
    let (upper, lower) = (ln_1p(-bell(x) * scaled), lower_log_cdf(x, scaled));
    if x > 0.0 { upper } else { lower }
}

#[inline(always)]
fn lower_log_cdf(x: f64, scaled_tail: f64) -> f64 {
    (-0.5 * x).mul_add(x, ln(scaled_tail))
}

/// The slope of [`log_cdf`], φ(x) / Φ(x), finite however far into the lower tail.
#[inline(always)]
pub fn log_cdf_slope(x: f64) -> f64 {
    let (scaled, bell) = (scaled_tail(x.abs()), bell(x));
    if x > 0.0 { PEAK * bell / (1.0 - bell * scaled) } else { PEAK / scaled }
}

/// Moves x ≲ 0 to where ln Φ equals `target`, by four terms of the inverse's Taylor series.
#[inline(always)]
fn refined(x: f64, target: f64) -> f64 {
    let scaled = scaled_tail(-x);
    let (slope, newton) = (PEAK / scaled, (lower_log_cdf(x, scaled) - target) * scaled * (1.0 / PEAK));
    let bend = x + slope;
    let third = bend.mul_add(bend + x, 1.0);
    let fourth = bend.mul_add(3.0 * third + 1.0, bend.mul_add(-slope, 1.0) * (2.0 * bend + x));
    polynomial(&[fourth * (1.0 / 24.0), third * (1.0 / 6.0), 0.5 * bend, 1.0, x], -newton)
}

/// The x with Φ(x) = `probability`, within 4·10⁻¹⁵ · (1 + |x|).
///
/// Starts from formula 26.2.23 of Abramowitz and Stegun and takes one step of the fifth order on ln Φ.
#[inline(always)]
pub fn quantile(probability: f64) -> f64 {
    finish_quantile(probability, begin_quantile(probability))
}

/// A rough quantile of the smaller tail, and that tail's logarithm.
#[inline(always)]
pub(crate) fn begin_quantile(probability: f64) -> [f64; 2] {
    let target = ln(if probability > 0.5 { 1.0 - probability } else { probability });
    let root = (-2.0 * target).sqrt();
    [
        polynomial(&[0.010328, 0.802853, 2.515517], root) / polynomial(&[0.001308, 0.189269, 1.432788, 1.0], root)
            - root,
        target,
    ]
}

#[inline(always)]
pub(crate) fn finish_quantile(probability: f64, [rough, target]: [f64; 2]) -> f64 {
    let x = refined(rough, target);
    let x = if target == f64::NEG_INFINITY { target } else { x };
    if probability > 0.5 { -x } else { x }
}
