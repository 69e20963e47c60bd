//! The standard normal distribution, without branches, for use inside
//! [`vectorized`](crate::vectorized).
//!
//! Error bounds are relative, in units of the type's `EPSILON`, and hold in the tails. statrs's
//! distribution function is only within about 10⁻¹⁰, and has no logarithm for the far tail.
//!
//! ```
//! use wherenext_numerics::normal;
//!
//! assert!((normal::cdf(1.0_f64) - 0.841_344_746_068_543).abs() < 1e-15);
//! assert!((normal::log_cdf(-50.0) + 1254.831_361_139_42).abs() < 1e-10);
//! ```

mod quantile;

pub use quantile::quantile;

use crate::coefficients::ROOT_OF_TAIL;
use crate::elementary::{exp, ln, ln_1p};
use crate::real::{Real, polynomial};

/// ln √(2π).
pub const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;

/// φ(0) = 1 / √(2π).
const PEAK_DENSITY: f64 = 0.398_942_280_401_432_7;

/// The density is 0 long before this. Stopping here keeps x² finite.
const MAX_SIZE: f64 = 64.0;

/// The tail's polynomial is fitted in c / (c + x), with this c, which maps x ≥ 0 onto (0, 1].
const TAIL_SCALE: f64 = 4.0;

/// exp(−x² / 2).
#[inline(always)]
fn gaussian<T: Real>(x: T) -> T {
    let max_size = T::of(MAX_SIZE);
    let size = if x.abs() > max_size {
        max_size
    } else {
        x.abs()
    };

    let minus_half_size = T::of(-0.5) * size;
    let exponent = minus_half_size * size;
    let value = exp(exponent);

    // The rounding error of the square would dominate in the tails, so it is put back.
    let rounding_error = minus_half_size.mul_add(size, -exponent);
    value.mul_add(rounding_error, value)
}

/// Φ(−x) · exp(x² / 2), for x ≥ 0. It is Mills's ratio over √(2π).
#[inline(always)]
fn scaled_tail<T: Real>(x: T) -> T {
    let mapped = T::of(TAIL_SCALE) / (T::of(TAIL_SCALE) + x);
    mapped * polynomial(T::NORMAL_TAIL, mapped - T::of(0.5))
}

/// The density φ(x), within 4 ε.
#[doc(alias = "pdf", alias = "dnorm")]
#[inline(always)]
pub fn density<T: Real>(x: T) -> T {
    T::of(PEAK_DENSITY) * gaussian(x)
}

/// The distribution function Φ(x), within 8 ε down to x = −37.4 (−12.9 in `f32`); 0 soon after.
///
/// The complementary error function is erfc(x) = 2 Φ(−x √2).
#[doc(alias = "pnorm", alias = "ndtr", alias = "erf", alias = "erfc")]
#[inline(always)]
pub fn cdf<T: Real>(x: T) -> T {
    let tail = gaussian(x) * scaled_tail(x.abs());
    if x > T::zero() { T::one() - tail } else { tail }
}

/// Φ(x) to five digits, in half the time of [`cdf`]: for sums of many probabilities.
///
/// It is within 10⁻⁶ everywhere, and its lower tail is within a relative 10⁻⁵ down to x = −6. Further
/// out, where Φ is under 10⁻⁹, it is only sure to keep falling, as far as x = −10. The form, a
/// polynomial to the power −16, is that of Abramowitz and Stegun's formula 26.2.19.
#[inline(always)]
pub fn rough_cdf(x: f32) -> f32 {
    // Stopping here avoids slow subnormal numbers.
    const MAX_SIZE: f32 = 10.0;
    let size = if x.abs() > MAX_SIZE {
        MAX_SIZE
    } else {
        x.abs()
    };
    let root = polynomial(&ROOT_OF_TAIL, size).mul_add(size, 1.0);
    let tail = 0.5 / root.powi(16);
    if x > 0.0 { 1.0 - tail } else { tail }
}

/// ln Φ(x), within 8 ε, however far into the lower tail.
#[doc(alias = "log_ndtr")]
#[inline(always)]
pub fn log_cdf(x: f64) -> f64 {
    let scaled_tail = scaled_tail(x.abs());
    let if_positive = ln_1p(-gaussian(x) * scaled_tail);
    let if_negative = (-0.5 * x).mul_add(x, ln(scaled_tail));
    if x > 0.0 { if_positive } else { if_negative }
}

/// The derivative of [`log_cdf`], φ(x) / Φ(x), finite however far into the lower tail.
#[doc(alias = "inverse Mills ratio")]
#[inline(always)]
pub fn log_cdf_derivative(x: f64) -> f64 {
    let scaled_tail = scaled_tail(x.abs());
    let gaussian = gaussian(x);
    if x > 0.0 {
        PEAK_DENSITY * gaussian / (1.0 - gaussian * scaled_tail)
    } else {
        PEAK_DENSITY / scaled_tail
    }
}
