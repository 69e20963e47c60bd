//! Ranges that numbers must lie in.

use crate::invalid_input::InvalidInput;

/// A range that numbers must lie in. NaN lies in none.
///
/// ```
/// use wherenext_traits::check::POSITIVE;
///
/// let error = POSITIVE.all("scales", &[1.0, -2.0]).unwrap_err();
/// assert_eq!(error.to_string(), "scales[1] is -2, but must be positive and finite");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Requirement {
    description: &'static str,
    test: fn(f64) -> bool,
}

/// Any finite number.
pub const FINITE: Requirement = Requirement::new("finite", f64::is_finite);
/// A finite number above zero.
pub const POSITIVE: Requirement =
    Requirement::new("positive and finite", |x| x > 0.0 && x.is_finite());
/// Zero, or a finite number above it.
pub const NON_NEGATIVE: Requirement =
    Requirement::new("finite and not negative", |x| x >= 0.0 && x.is_finite());
/// A number strictly between zero and one.
pub const FRACTION: Requirement =
    Requirement::new("strictly between 0 and 1", |x| x > 0.0 && x < 1.0);
/// From 0 to 1, with both ends.
pub const PROBABILITY: Requirement =
    Requirement::new("between 0 and 1", |x| (0.0..=1.0).contains(&x));

/// A number whose square can be summed without overflow.
pub const BOUNDED: Requirement = Requirement::new("a number within ±10^100", |x| x.abs() <= 1e100);
/// A [`BOUNDED`] number that is not negative.
pub const AMOUNT: Requirement =
    Requirement::new("between 0 and 10^100", |x| (0.0..=1e100).contains(&x));
/// A number that can be multiplied by another like it, and the product squared.
pub const MODERATE: Requirement = Requirement::new("a number within ±10^50", |x| x.abs() <= 1e50);
/// A positive number that is [`MODERATE`], as its reciprocal is.
pub const SCALE: Requirement =
    Requirement::new("between 10^-50 and 10^50", |x| (1e-50..=1e50).contains(&x));

impl Requirement {
    /// A requirement whose `description` completes the words "must be".
    pub const fn new(description: &'static str, test: fn(f64) -> bool) -> Self {
        Self { description, test }
    }

    /// The words that follow "must be".
    pub fn description(self) -> &'static str {
        self.description
    }

    /// Whether `value` meets the requirement.
    #[inline]
    pub fn holds(self, value: f64) -> bool {
        (self.test)(value)
    }

    /// Returns `value` if it meets the requirement.
    #[inline]
    pub fn one(self, argument: &'static str, value: f64) -> Result<f64, InvalidInput> {
        if self.holds(value) {
            Ok(value)
        } else {
            Err(self.failure(argument, None, value))
        }
    }

    /// Reports the first of `values` that fails the requirement.
    #[inline]
    pub fn all(self, argument: &'static str, values: &[f64]) -> Result<(), InvalidInput> {
        self.rows(argument, values, 1)
    }

    /// Like [`all`](Self::all) for a row-major table, reporting the row.
    #[inline]
    pub fn rows(
        self,
        argument: &'static str,
        values: &[f64],
        width: usize,
    ) -> Result<(), InvalidInput> {
        let Some(position) = values.iter().position(|&value| !self.holds(value)) else {
            return Ok(());
        };
        let row = position / width.max(1);
        Err(self.failure(argument, Some(row), values[position]))
    }

    #[cold]
    fn failure(self, argument: &'static str, index: Option<usize>, value: f64) -> InvalidInput {
        InvalidInput::Value {
            argument,
            index,
            value,
            expected: self.description.into(),
        }
    }
}
