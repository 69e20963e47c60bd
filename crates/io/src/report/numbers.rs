//! Numbers as a reader wants them.

/// A number to this many `decimals`, or a dash if it is missing.
pub fn fixed(value: f64, decimals: usize) -> String {
    if value.is_finite() {
        format!("{value:.decimals$}")
    } else {
        "–".into()
    }
}

/// A share as a whole percentage, or a dash if it is missing.
pub fn percent(share: f64) -> String {
    let number = fixed(100.0 * share, 0);
    if share.is_finite() {
        number + "%"
    } else {
        number
    }
}

/// A number to this many significant `digits`, whatever its unit, or a dash if it is missing.
/// Digits before the decimal point are all kept, up to a thousand million.
///
/// ```
/// use wherenext_io::significant;
///
/// assert_eq!([0.012345, 12345.6, 2.5e-9].map(|value| significant(value, 3)), ["0.0123", "12346", "2.50e-9"]);
/// ```
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return fixed(value + 0.0, 0);
    }
    let decimals = digits.saturating_sub(1);
    let exponent = value.abs().log10().floor() as isize;
    if (-4..9).contains(&exponent) {
        fixed(value, decimals.saturating_add_signed(-exponent))
    } else {
        format!("{value:.decimals$e}")
    }
}
