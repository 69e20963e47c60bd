//! Numbers such as −9999 that stand for a missing value.

use wherenext_traits::check::FINITE;

use super::Row;

const CODES: [f64; 6] = [99.0, 999.0, 9999.0, 99999.0, 99.9, 999.9];
/// One of those is a code only if its gap from all the other values is this many times their range.
const LEAST_GAP: f64 = 1.5;

/// One column's code for a missing value: 99, 99.9, 999, 999.9, 9999 or 99999, of either sign.
///
/// Such a number is taken as a code if its gap from the column's other values is over 1.5 times their
/// range, or if it is negative and they never are.
#[derive(Debug, Clone, Copy)]
pub struct MissingCode<'a> {
    /// The number that stands for a missing value.
    pub value: f64,
    column: &'a str,
}

impl<'a> MissingCode<'a> {
    /// The code that a `column` uses in these `rows`, if it clearly uses one.
    pub fn find(rows: &[Row<'_>], column: &'a str) -> Option<Self> {
        let numbers = || {
            rows.iter()
                .filter(|row| !row.is_missing(column))
                .filter_map(|row| row.number(column, FINITE).ok())
        };
        let mut suspects = Vec::from_iter(numbers().filter(|number| CODES.contains(&number.abs())));
        suspects.sort_by(f64::total_cmp);
        let stands_apart = |&code: &f64| {
            let others = || numbers().filter(|&number| number != code);
            let least = others().fold(f64::INFINITY, f64::min);
            let greatest = others().fold(f64::NEG_INFINITY, f64::max);
            let gap = (least - code).max(code - greatest);
            // A negative code among values that are never negative needs no wide gap.
            least < greatest && (gap > LEAST_GAP * (greatest - least) || code < 0.0 && least >= 0.0)
        };
        let value = [*suspects.first()?, *suspects.last()?]
            .into_iter()
            .find(stands_apart)?;
        Some(Self { value, column })
    }

    /// Whether the `row` has the code in that column.
    pub fn is_in(&self, row: Row<'_>) -> bool {
        row.number(self.column, FINITE)
            .is_ok_and(|number| number == self.value)
    }
}
