//! The three estimates in a county's row: two surveys and the official one.

use anyhow::Result;
use wherenext::io::Row;
use wherenext::survey_models::{Reading, margins};
use wherenext::traits::check::Requirement;

use super::cells::{Entry, gap_in, number};
use crate::country::survey_reading;

/// The names of one survey's columns.
pub struct SurveyColumns {
    pub children: &'static str,
    pub rate: &'static str,
    pub standard_error: &'static str,
}

pub const RECENT: SurveyColumns = SurveyColumns {
    children: "n_children",
    rate: "p_acs",
    standard_error: "se_acs",
};

pub const EARLIER: SurveyColumns = SurveyColumns {
    children: "n_children_18",
    rate: "p_acs_18",
    standard_error: "se_acs_18",
};

/// The official estimate, and the two ends of its interval.
pub const OFFICIAL: [&str; 3] = ["saipe_pct", "saipe_lo", "saipe_hi"];
/// The probability inside that interval.
const OFFICIAL_CONFIDENCE: f64 = 0.9;

const CHILDREN: Requirement = Requirement::new("a count from 0 to ten billion", |count| {
    count == 0.0 || (1.0..=1e10).contains(&count)
});
/// A negative count marks a missing earlier survey.
const CHILDREN_OR_NEGATIVE: Requirement = Requirement::new("a count up to ten billion", |count| {
    count < 0.0 || CHILDREN.holds(count)
});
const SHARE: Requirement = Requirement::new("a share from 0 to 1, not a percentage", |share| {
    (0.0..=1.0).contains(&share)
});
/// A share's published error can be well above 1 where there are only a few children.
const STANDARD_ERROR: Requirement = Requirement::new("above 0 and at most 100", |error| {
    error > 0.0 && error <= 100.0
});
const PERCENTAGE: Requirement = Requirement::new("a percentage from 0 to 100", |percentage| {
    (0.0..=100.0).contains(&percentage)
});

impl SurveyColumns {
    pub fn all(&self) -> [&'static str; 3] {
        [self.children, self.rate, self.standard_error]
    }

    fn read(&self, row: Row<'_>, children: f64) -> Result<Entry<Reading>> {
        let rate = number(row, self.rate, SHARE)?;
        let standard_error = number(row, self.standard_error, STANDARD_ERROR)?;
        Ok(Entry::Known(survey_reading(rate, standard_error, children)))
    }

    fn without_children(&self, row: Row<'_>) -> Entry<Reading> {
        let count = row.text(self.children);
        Entry::Missing(format!("{} is {count}", self.children))
    }
}

/// The recent survey. It is missing if it found no children, or if none of it was published.
/// A gap in only part of it is an error.
pub fn recent(row: Row<'_>) -> Result<Entry<Reading>> {
    if let [Some(reason), Some(_), Some(_)] = RECENT.all().map(|column| gap_in(row, column)) {
        return Ok(Entry::Missing(reason));
    }
    let children = number(row, RECENT.children, CHILDREN)?;
    if children == 0.0 {
        return Ok(RECENT.without_children(row));
    }
    RECENT.read(row, children)
}

/// The earlier survey. It is missing if it found no children, or if any part of it is.
pub fn earlier(row: Row<'_>) -> Result<Entry<Reading>> {
    if let Some(reason) = gap_in(row, EARLIER.children) {
        return Ok(Entry::Missing(reason));
    }
    let children = number(row, EARLIER.children, CHILDREN_OR_NEGATIVE)?;
    if children <= 0.0 {
        return Ok(EARLIER.without_children(row));
    }
    match first_gap(row, EARLIER.all()) {
        Some(reason) => Ok(Entry::Missing(reason)),
        None => EARLIER.read(row, children),
    }
}

/// The official estimate, as a share. It is missing if any part of it is.
pub fn official(row: Row<'_>) -> Result<Entry<Reading>> {
    if let Some(reason) = first_gap(row, OFFICIAL) {
        return Ok(Entry::Missing(reason));
    }
    let share_in = |column| number(row, column, PERCENTAGE).map(|percentage| percentage / 100.0);
    let [estimate_column, low_column, high_column] = OFFICIAL;
    let estimate = share_in(estimate_column)?;
    let low = share_in(low_column)?;
    let high = share_in(high_column)?;
    if high < low {
        return Err(row
            .error(format!("{high_column} is below {low_column}"))
            .into());
    }
    if !(low..=high).contains(&estimate) {
        let expected = format!("between {low_column} and {high_column}");
        return Err(row.unexpected(estimate_column, expected).into());
    }

    let margin = 0.5 * (high - low);
    Ok(Entry::Known(Reading {
        estimate,
        standard_error: margins::to_standard_error(margin, OFFICIAL_CONFIDENCE)?,
        size: None,
        counted: false,
    }))
}

fn first_gap(row: Row<'_>, columns: [&str; 3]) -> Option<String> {
    columns.iter().find_map(|column| gap_in(row, column))
}
