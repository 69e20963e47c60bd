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

/// Moves x ≲ 0 towards where ln Φ equals `target`.
#[inline(always)]
fn halley_step(x: f64, target: f64) -> f64 {
    let scaled = scaled_tail(-x);
    let slope = PEAK / scaled;
    let newton = (lower_log_cdf(x, scaled) - target) / slope;
    x - newton / (1.0 + 0.5 * newton * (x + slope))
}

/// The x with Φ(x) = `probability`, within 4·10⁻¹⁵ · (1 + |x|).
///
/// Starts from formula 26.2.22 of Abramowitz and Stegun and takes two Halley steps on ln Φ.
#[inline(always)]
pub fn quantile(probability: f64) -> f64 {
    let tail = if probability > 0.5 { 1.0 - probability } else { probability };
    let target = ln(tail);
    let root = (-2.0 * target).sqrt();
    let start = polynomial(&[0.27061, 2.30753], root) / polynomial(&[0.04481, 0.99229, 1.0], root) - root;
    let x = halley_step(halley_step(start, target), target);
    let x = if tail == 0.0 { f64::NEG_INFINITY } else { x };
    if probability > 0.5 { -x } else { x }
}
