//! Reading the cells of one row.

use std::fmt::Display;

use jiff::civil::DateTime;
use wherenext_traits::check::{FINITE, Requirement};

use super::contents::{Contents, with_decimal_comma};
use super::records::Record;
use super::time;
use crate::Error;

/// A longitude in degrees.
pub const LONGITUDE: Requirement =
    Requirement::new("between -360 and 360", |degrees| degrees.abs() <= 360.0);
/// A latitude in degrees.
pub const LATITUDE: Requirement =
    Requirement::new("between -90 and 90", |degrees| degrees.abs() <= 90.0);

/// A GPS without a fix reports a place within this many degrees of 0, 0, which is open sea.
const NO_FIX_DEGREES: f64 = 1.0;

const MISSING_MARKS: [&str; 6] = ["", "na", "n/a", "#n/a", "nan", "null"];

/// One row of a [`Table`](crate::Table). Its errors name the file, the row, the column and the
/// value.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    pub(super) table: &'a Contents,
    pub(super) record: &'a Record,
}

impl<'a> Row<'a> {
    /// Its place in the file, as a spreadsheet numbers rows.
    pub fn position(self) -> usize {
        self.record.number
    }

    /// An error about this row.
    pub fn error(self, problem: impl Display) -> Error {
        Error::in_row(&self.table.path, self.record.number, problem)
    }

    /// An error for a cell that is not what it must be.
    pub fn unexpected(self, column: &str, expected: impl Display) -> Error {
        let found = match self.text(column) {
            "" => "empty".into(),
            text => format!("`{text}`"),
        };
        self.error(format!("{column} is {found}, but must be {expected}"))
    }

    /// A cell's text, without surrounding spaces. It is empty if there is no such column.
    pub fn text(self, column: &str) -> &'a str {
        match self.table.header.position(column) {
            Some(position) => self.record.cell(position),
            None => "",
        }
    }

    /// A cell's text, or an error if its column is absent or could be either of two.
    fn cell(self, column: &str) -> Result<&'a str, Error> {
        let position = self.table.header.only_position(&self.table.path, column)?;
        Ok(self.record.cell(position))
    }

    /// Whether a cell is empty, or holds one of the usual marks for a missing value.
    pub fn is_missing(self, column: &str) -> bool {
        let text = self.text(column);
        MISSING_MARKS
            .iter()
            .any(|mark| mark.eq_ignore_ascii_case(text))
    }

    /// A cell as a number that meets `requirement`.
    pub fn number(self, column: &str, requirement: Requirement) -> Result<f64, Error> {
        self.number_in(column, self.cell(column)?, requirement)
    }

    /// The limit of detection in a cell such as `<0.5`, or `None` if the cell does not start so.
    pub fn detection_limit(
        self,
        column: &str,
        requirement: Requirement,
    ) -> Result<Option<f64>, Error> {
        let limit = self.cell(column)?.strip_prefix('<');
        limit
            .map(|text| self.number_in(column, text.trim_start(), requirement))
            .transpose()
    }

    fn number_in(self, column: &str, text: &str, requirement: Requirement) -> Result<f64, Error> {
        // Text that was copied from a typeset page has a true minus sign.
        let plain = text.strip_prefix('−').map(|size| format!("-{size}"));
        let text = plain.as_deref().unwrap_or(text);
        let mut number = text.parse().ok();
        let position = self.table.header.position(column);
        if text.contains('.')
            && position.is_some_and(|position| self.table.has_doubtful_points[position])
        {
            return Err(self.unexpected(column, "written so that its point cannot be a thousands mark, as it could among the column's whole numbers"));
        }
        if self.table.has_decimal_commas {
            if text.contains('.') {
                return Err(self.unexpected(
                    column,
                    "written with a decimal comma and no thousands marks, like the rest of the file",
                ));
            }
            number = number.or_else(|| with_decimal_comma(text));
        }
        match number {
            Some(number) if requirement.holds(number) => Ok(number),
            Some(_) => Err(self.unexpected(column, requirement.description())),
            None if text.contains(char::is_numeric) => {
                Err(self.unexpected(column, "a plain number, with no unit or thousands mark"))
            }
            None => Err(self.unexpected(column, "a plain number")),
        }
    }

    /// A cell as a number that meets `requirement`, or `None` if it [is missing](Self::is_missing).
    pub fn optional_number(
        self,
        column: &str,
        requirement: Requirement,
    ) -> Result<Option<f64>, Error> {
        if self.is_missing(column) {
            return Ok(None);
        }
        self.number(column, requirement).map(Some)
    }

    /// The `longitude` and `latitude` that a GPS logged, or `None` if it had no fix: either is
    /// missing, or both are about 0.
    pub fn gps_fix(self) -> Result<Option<[f64; 2]>, Error> {
        let longitude = self.optional_number("longitude", LONGITUDE)?;
        let latitude = self.optional_number("latitude", FINITE)?;
        let (Some(longitude), Some(latitude)) = (longitude, latitude) else {
            return Ok(None);
        };
        if !LATITUDE.holds(latitude) {
            let mut expected = LATITUDE.description().to_owned();
            if LATITUDE.holds(longitude) {
                expected += ". Are latitude and longitude swapped?";
            }
            return Err(self.unexpected("latitude", expected));
        }
        let has_fix = longitude.abs().max(latitude.abs()) >= NO_FIX_DEGREES;
        Ok(has_fix.then_some([longitude, latitude]))
    }

    /// A cell as a date and time in UTC, which is assumed if it gives no offset.
    ///
    /// The date comes year first, or day first with dots.
    pub fn time(self, column: &str) -> Result<DateTime, Error> {
        let expected = "a date and time with the year first and any zone as an offset, \
                        such as 2012-07-01 13:45:00 +09:00";
        time::parse_utc(self.cell(column)?).ok_or_else(|| self.unexpected(column, expected))
    }

    /// A cell as the days since the start of 1970 in UTC.
    ///
    /// It holds a [`time`](Self::time), or such a date alone. For any other kind, give a `format`
    /// in the codes of [`strftime`](jiff::fmt::strtime), such as `%m/%d/%Y`. ISO dates may be mixed
    /// with those.
    pub fn days(self, column: &str, format: Option<&str>) -> Result<f64, Error> {
        time::days(self.cell(column)?, format).ok_or_else(|| match format {
            Some(format) => self.unexpected(column, format!("a date in the format {format}")),
            None => self.unexpected(
                column,
                "a date with the year first, such as 2012-07-01 or 2012-07-01 13:45",
            ),
        })
    }

    /// A cell as true or false.
    pub fn flag(self, column: &str) -> Result<bool, Error> {
        match self.cell(column)?.to_lowercase().as_str() {
            "true" | "t" | "yes" | "y" | "1" => Ok(true),
            "false" | "f" | "no" | "n" | "0" => Ok(false),
            _ => Err(self.unexpected(column, "true or false")),
        }
    }

    /// A cell as a code of this many digits, with any leading zeros that a spreadsheet dropped.
    pub fn code(self, column: &str, digits: usize) -> Result<String, Error> {
        padded_code(self.cell(column)?, digits)
            .ok_or_else(|| self.unexpected(column, format!("a code of {digits} digits")))
    }
}

/// A code of this many digits, from text that may have passed through a column of numbers.
pub fn padded_code(text: &str, digits: usize) -> Option<String> {
    let whole = text.strip_suffix(".0").unwrap_or(text);
    let is_code =
        (1..=digits).contains(&whole.len()) && whole.bytes().all(|byte| byte.is_ascii_digit());
    is_code.then(|| format!("{whole:0>digits$}"))
}
