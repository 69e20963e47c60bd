//! What the report's sections share.

use wherenext::io::percent;
use wherenext::plot::Axis;
use wherenext_examples::Atlas;

use crate::country::{Country, County};
use crate::findings::Findings;
use crate::fits::{Fits, Fitted};

/// The maps' colours end at this rate, so that a few very poor counties do not wash out the rest.
const TOP_OF_COLOURS: f64 = 0.4;

/// Everything that the report draws on.
pub struct Page<'a> {
    pub country: &'a Country,
    pub atlas: &'a Atlas,
    pub fits: &'a Fits,
    /// The two-survey model.
    pub best: &'a Fitted,
    pub findings: &'a Findings,
}

/// An axis of shares, marked as percentages.
pub fn share_axis(label: &str) -> Axis {
    Axis::new(label).percent()
}

pub fn poverty_axis() -> Axis {
    share_axis("Share of children who are poor")
}

pub fn poverty_colours() -> Axis {
    poverty_axis().range(0.0, TOP_OF_COLOURS)
}

/// A county's earlier rate as a percentage, or a dash.
pub fn earlier_rate(county: &County) -> String {
    percent(county.earlier.map_or(f64::NAN, |reading| reading.estimate))
}
