//! Turning values into colours.

use colorous::Color;
use serde::{Deserialize, Serialize};
use wherenext_traits::check;

use crate::axis::Axis;
use crate::error::Error;
use crate::scale::Scale;

// The parts of ColorBrewer's blues and oranges that a close call uses, as shares of each palette.
// The blues stay pale, so that nothing under the cutoff outweighs what is surely over it.
const PALEST_BLUE: f64 = 0.06;
const BLUE_RANGE: f64 = 0.4;
const PALEST_ORANGE: f64 = 0.36;
const ORANGE_RANGE: f64 = 0.6;

/// Each channel of the light grey that uncertain values fade towards.
const FADED_GREY: f64 = 228.0;

/// How values become colours.
///
/// An [`Axis`] or plain text converts to [`sequential`](Self::sequential).
///
/// ```
/// use wherenext_plot::{Chart, Colours};
///
/// let colours = Colours::diverging("Simulated change", 0.0);
/// let figure = Chart::heatmap(&["North"], &["May", "June"], &[-1.0, 4.0], colours).render()?;
///
/// // The colour bar reaches as far below the centre as the values do above it.
/// assert!(figure.as_str().contains("−4"));
/// # Ok::<(), wherenext_plot::Error>(())
/// ```
#[doc(alias("Colors", "colormap", "palette"))]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Colours {
    axis: Axis,
    palette: Palette,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Palette {
    Sequential,
    /// About this centre.
    Diverging(f64),
    /// About this cutoff.
    CloseCall(f64),
}

impl<A: Into<Axis>> From<A> for Colours {
    fn from(axis: A) -> Self {
        Self::sequential(axis)
    }
}

impl Colours {
    /// Light for low and dark for high, along viridis.
    #[doc(alias = "viridis")]
    pub fn sequential(axis: impl Into<Axis>) -> Self {
        Self {
            axis: axis.into(),
            palette: Palette::Sequential,
        }
    }

    /// Blue below `centre` and red above it, equally strong at equal distances.
    pub fn diverging(axis: impl Into<Axis>, centre: f64) -> Self {
        Self {
            axis: axis.into(),
            palette: Palette::Diverging(centre),
        }
    }

    /// For a probability: blue below `cutoff` and orange above it. The likelier, the darker, so what
    /// is surely over the line catches the eye, and the close calls lie where the two hues meet.
    ///
    /// Rendering fails unless `cutoff` is strictly between 0 and 1.
    #[doc(alias = "exceedance")]
    pub fn close_call(label: &str, cutoff: f64) -> Self {
        Self {
            axis: Axis::new(label).percent().range(0.0, 1.0),
            palette: Palette::CloseCall(cutoff),
        }
    }

    /// Settles the ends of the colour scale for these `values`.
    pub(crate) fn fit(&self, values: &[f64]) -> Result<ColourScale<'_>, Error> {
        if !values.iter().any(|&value| self.axis.can_show(value)) {
            return Err(Error::NothingToDraw);
        }

        // A range that the user gave is kept exactly, whatever the values.
        let covered = if self.axis.range.is_some() {
            &[]
        } else {
            values
        };
        let mut scale = Scale::covering(&self.axis, covered.iter().copied(), 0.0)?;

        match self.palette {
            Palette::Sequential => {}
            Palette::CloseCall(cutoff) => {
                check::FRACTION.one("cutoff", cutoff)?;
            }
            Palette::Diverging(centre) => {
                let centre = self.axis.transform(centre).unwrap_or(f64::NAN);
                check::FINITE.one("centre", centre)?;
                let reach = (scale.high - centre).max(centre - scale.low);
                scale.low = centre - reach;
                scale.high = centre + reach;
            }
        }
        Ok(ColourScale {
            scale,
            palette: self.palette,
        })
    }
}

/// How much a value-suppressing palette hides at one level of uncertainty.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Suppression {
    /// The number of distinct colours.
    pub bins: usize,
    /// How far they are mixed with grey, from 0 to 1.
    fade: f64,
}

/// From the most certain to the least. Each level merges the last one's bins in pairs.
pub(crate) const SUPPRESSION_LEVELS: [Suppression; 3] = [
    Suppression { bins: 8, fade: 0.0 },
    Suppression { bins: 4, fade: 0.4 },
    Suppression {
        bins: 2,
        fade: 0.72,
    },
];

/// [`Colours`] with their ends settled. It gives colours as `#rrggbb`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ColourScale<'a> {
    pub scale: Scale<'a>,
    palette: Palette,
}

impl ColourScale<'_> {
    /// The colour of `value`, unless it is missing.
    pub fn colour_of(&self, value: f64) -> Option<String> {
        self.scale.share(value).map(|share| self.colour_at(share))
    }

    /// The red, green and blue a `share` of the way along.
    pub fn channels_at(&self, share: f64) -> [u8; 3] {
        self.palette.at(share).as_array()
    }

    /// The colour a `share` of the way along.
    pub fn colour_at(&self, share: f64) -> String {
        hex(self.palette.at(share))
    }

    /// The faded colour at the middle of the bin that holds `share`.
    pub fn suppressed_colour_at(&self, share: f64, suppression: Suppression) -> String {
        let [r, g, b] = self.suppressed_channels_at(share, suppression);
        hex(Color { r, g, b })
    }

    /// The same, as red, green and blue.
    pub fn suppressed_channels_at(&self, share: f64, suppression: Suppression) -> [u8; 3] {
        let bins = suppression.bins as f64;
        let bin = (share * bins).floor().clamp(0.0, bins - 1.0);
        let colour = self.palette.at((bin + 0.5) / bins);
        faded(colour, suppression.fade).as_array()
    }
}

impl Palette {
    fn at(self, share: f64) -> Color {
        let share = share.clamp(0.0, 1.0);
        match self {
            // These two are reversed: viridis starts dark, and the other starts red.
            Self::Sequential => colorous::VIRIDIS.eval_continuous(1.0 - share),
            Self::Diverging(_) => colorous::RED_BLUE.eval_continuous(1.0 - share),
            Self::CloseCall(cutoff) if share < cutoff => {
                let darkness = PALEST_BLUE + BLUE_RANGE * share / cutoff;
                colorous::BLUES.eval_continuous(darkness)
            }
            Self::CloseCall(cutoff) => {
                let darkness = PALEST_ORANGE + ORANGE_RANGE * (share - cutoff) / (1.0 - cutoff);
                colorous::ORANGES.eval_continuous(darkness)
            }
        }
    }
}

fn hex(colour: Color) -> String {
    format!("#{colour:x}")
}

/// `colour` a `share` of the way to light grey.
fn faded(colour: Color, share: f64) -> Color {
    let fade = |channel: u8| {
        let channel = f64::from(channel);
        (channel + share * (FADED_GREY - channel)).round() as u8
    };
    let [r, g, b] = colour.as_array().map(fade);
    Color { r, g, b }
}
