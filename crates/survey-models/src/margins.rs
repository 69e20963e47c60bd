//! Margins of error, and the approximations that the US Census Bureau's handbook for the American
//! Community Survey gives for derived estimates. They ignore correlation between the parts.
//!
//! ```
//! use wherenext_survey_models::margins;
//!
//! // Two age groups' counts of poor children, out of 2,000 ± 100, all with 90% margins.
//! let margin = margins::of_proportion(300.0, margins::of_cells(&[110.0, 190.0], &[60.0, 80.0])?, 2000.0, 100.0)?;
//! assert!((margins::to_standard_error(margin, 0.9)? - 0.030).abs() < 1e-3);
//! # Ok::<(), wherenext_traits::InvalidInput>(())
//! ```

use statrs::distribution::{ContinuousCDF, Normal};
use wherenext_traits::InvalidInput;
use wherenext_traits::check::{FINITE, FRACTION, NON_NEGATIVE, POSITIVE, length};

/// The margin, at this `confidence`, of a normal estimate with this standard error.
pub fn from_standard_error(standard_error: f64, confidence: f64) -> Result<f64, InvalidInput> {
    NON_NEGATIVE.one("standard_error", standard_error)?;
    FRACTION.one("confidence", confidence)?;
    Ok(standard_error * Normal::standard().inverse_cdf(0.5 + 0.5 * confidence))
}

/// The standard error behind a margin at this `confidence`.
pub fn to_standard_error(margin: f64, confidence: f64) -> Result<f64, InvalidInput> {
    Ok(NON_NEGATIVE.one("margin", margin)? / from_standard_error(1.0, confidence)?)
}

/// The margin of a sum of census cells, from their `estimates` and `margins`.
///
/// A cell of 0 is published with a margin that is the same for every empty cell of its area. Among those
/// only the largest counts, as the Census Bureau advises.
///
/// ```
/// let margin = wherenext_survey_models::margins::of_cells(&[0.0, 0.0, 0.0, 40.0], &[12.0, 12.0, 12.0, 16.0])?;
/// assert_eq!(margin, 20.0);
/// # Ok::<(), wherenext_traits::InvalidInput>(())
/// ```
pub fn of_cells(estimates: &[f64], margins: &[f64]) -> Result<f64, InvalidInput> {
    length("margins", margins.len(), estimates.len())?;
    FINITE.all("estimates", estimates)?;
    NON_NEGATIVE.all("margins", margins)?;
    let mut of_empty: f64 = 0.0;
    let mut of_others: f64 = 0.0;
    for (&estimate, &margin) in estimates.iter().zip(margins) {
        if estimate == 0.0 {
            of_empty = of_empty.max(margin);
        } else {
            of_others = of_others.hypot(margin);
        }
    }
    Ok(of_others.hypot(of_empty))
}

/// The margin of a sum or a difference of independent estimates. If some may be 0, use [`of_cells`].
pub fn of_sum(margins: &[f64]) -> Result<f64, InvalidInput> {
    NON_NEGATIVE.all("margins", margins)?;
    Ok(margins
        .iter()
        .fold(0.0, |total, margin| margin.hypot(total)))
}

/// The margin of a ratio of two separate counts.
pub fn of_ratio(
    above: f64,
    above_margin: f64,
    below: f64,
    below_margin: f64,
) -> Result<f64, InvalidInput> {
    let ratio = NON_NEGATIVE.one("above", above)? / POSITIVE.one("below", below)?;
    Ok(of_sum(&[
        above_margin,
        ratio * NON_NEGATIVE.one("below_margin", below_margin)?,
    ])? / below)
}

/// The margin of a part's share of its whole. Where that formula has no root, it is that of a ratio.
pub fn of_proportion(
    part: f64,
    part_margin: f64,
    whole: f64,
    whole_margin: f64,
) -> Result<f64, InvalidInput> {
    let as_ratio = of_ratio(part, part_margin, whole, whole_margin)?;
    let square = part_margin.powi(2) - (part / whole * whole_margin).powi(2);
    Ok(if square >= 0.0 {
        square.sqrt() / whole
    } else {
        as_ratio
    })
}
