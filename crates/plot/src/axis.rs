//! What a user says about an axis, before any data are seen.

use serde::{Deserialize, Serialize};

use crate::numbers::{NumberFormat, SMALLEST_DRAWABLE, is_drawable};

/// A value on its own is written to within this share of itself: about three digits.
const RELATIVE_RESOLUTION: f64 = 0.01;
/// A percentage on its own gets at most one decimal.
const FINEST_PERCENT_RESOLUTION: f64 = 0.001;

/// How a quantity is laid along an edge of a chart, or along a colour bar.
///
/// Plain text converts to a linear axis with that label.
///
/// ```
/// use wherenext_plot::{Axis, Chart};
///
/// let figure = Chart::scatter(&[10.0, 1e3, 1e5], &[0.1, 0.3, 0.5])
///     .x(Axis::new("People").log())
///     .y(Axis::new("Simulated prevalence").percent())
///     .render()?;
/// assert!(figure.as_str().contains("100k"));
/// assert!(figure.as_str().contains("30%"));
/// # Ok::<(), wherenext_plot::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Axis {
    pub(crate) label: String,
    pub(crate) log: bool,
    percent: bool,
    pub(crate) range: Option<[f64; 2]>,
}

/// A linear axis with no label, for scales that the user has no say in.
pub(crate) static PLAIN_AXIS: Axis = Axis {
    label: String::new(),
    log: false,
    percent: false,
    range: None,
};

impl From<&str> for Axis {
    fn from(label: &str) -> Self {
        Self::new(label)
    }
}

impl Axis {
    /// A linear axis that covers the data. Put the unit in the `label`.
    pub fn new(label: &str) -> Self {
        Self {
            label: label.into(),
            ..Self::default()
        }
    }

    /// Makes the axis logarithmic. Zero and negative values then count as missing.
    pub fn log(self) -> Self {
        Self { log: true, ..self }
    }

    /// Writes shares as percentages, so that 0.25 reads 25%.
    pub fn percent(self) -> Self {
        Self {
            percent: true,
            ..self
        }
    }

    /// Makes an edge of a chart cover at least this range.
    ///
    /// A colour bar covers exactly this range, and values beyond it take the end colours.
    /// Rendering fails unless `low` is below `high`, and the axis can show both.
    #[doc(alias("limits", "xlim", "ylim"))]
    pub fn range(self, low: f64, high: f64) -> Self {
        Self {
            range: Some([low, high]),
            ..self
        }
    }

    /// `value` itself, or its base-10 logarithm on a logarithmic axis. `None` if it is missing.
    pub(crate) fn transform(&self, value: f64) -> Option<f64> {
        if !is_drawable(value) {
            None
        } else if !self.log {
            Some(value)
        } else if value >= SMALLEST_DRAWABLE {
            Some(value.log10())
        } else {
            None
        }
    }

    /// The inverse of [`transform`](Self::transform).
    pub(crate) fn back_transform(&self, transformed: f64) -> f64 {
        if self.log {
            10_f64.powf(transformed)
        } else {
            transformed
        }
    }

    pub(crate) fn can_show(&self, value: f64) -> bool {
        self.transform(value).is_some()
    }

    /// `value` to about three digits, as a tip shows it.
    pub(crate) fn format(&self, value: f64) -> String {
        let magnitude = value.abs();
        let resolution = if value == 0.0 {
            1.0
        } else if self.percent {
            (RELATIVE_RESOLUTION * magnitude).max(FINEST_PERCENT_RESOLUTION)
        } else {
            RELATIVE_RESOLUTION * magnitude
        };
        self.number_format(resolution, magnitude).format(value)
    }

    /// The format that shows differences of `resolution` among numbers of this `magnitude`.
    pub(crate) fn number_format(&self, resolution: f64, magnitude: f64) -> NumberFormat {
        NumberFormat {
            resolution,
            magnitude,
            percent: self.percent,
        }
    }
}
