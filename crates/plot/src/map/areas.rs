//! Colouring a map's areas by their values, and drawing them.

use svg::Node;
use svg::node::element::Element;
use wherenext_traits::check;

use super::basemap::{Basemap, Shapes};
use super::image::SHADES;
use super::outline::{Outline, STEPS_PER_UNIT};
use crate::axis::Axis;
use crate::canvas::Canvas;
use crate::colours::{ColourScale, Colours, SUPPRESSION_LEVELS, Suppression};
use crate::error::Error;
use crate::legend;
use crate::markup::{self, Attributes, HATCH, Hatch};
use crate::style::WHITE;

const BLANK_GREY: &str = "#d6d6d6";
const BLANK_CHANNELS: [u8; 3] = [0xd6; 3];
const BORDER_GREY: &str = "#444";

// These widths are in steps of the outlines' grid.
const BORDER_WIDTH: f64 = 0.4 * STEPS_PER_UNIT;
/// The white seam between areas is this over the square root of their number, so that it shrinks
/// in step with the areas' own width.
const SEAM_WIDTH_SCALE: f64 = 30.0;
const MIN_SEAM_WIDTH: f64 = 0.2;
const MAX_SEAM_WIDTH: f64 = 2.0;

const OUTLINE_HATCH: Hatch = Hatch {
    id: "wherenext-hatch-areas",
    magnification: STEPS_PER_UNIT,
};

/// A value for each area, and how to colour it.
#[derive(Debug, Clone)]
pub(super) struct Fill {
    pub values: Vec<f64>,
    pub colours: Colours,
    pub uncertainty: Option<Uncertainty>,
}

/// How uncertain each area's value is.
#[derive(Debug, Clone)]
pub(super) struct Uncertainty {
    pub values: Vec<f64>,
    pub axis: Axis,
    /// Where the second and third levels of suppression begin.
    pub limits: [f64; 2],
}

/// How one area looks.
struct Paint {
    /// `None` if the area's value is missing.
    colour: Option<String>,
    tip: Option<String>,
}

/// An area's colour, and its value in words.
struct ShownValue {
    colour: String,
    description: String,
}

impl Uncertainty {
    fn suppression(&self, uncertainty: f64) -> Suppression {
        let limits_reached = self.limits.partition_point(|&limit| limit <= uncertainty);
        SUPPRESSION_LEVELS[limits_reached]
    }

    fn level_names(&self) -> [String; SUPPRESSION_LEVELS.len()] {
        let [low, high] = self.limits.map(|limit| self.axis.format(limit));
        let measure = &self.axis.label;
        [
            format!("{measure} under {low}"),
            format!("{low} to {high}"),
            format!("over {high}"),
        ]
    }
}

impl Fill {
    /// Checks the values against the `basemap`, and settles the ends of their colour scale.
    pub fn fit(&self, basemap: &Basemap) -> Result<FittedFill<'_>, Error> {
        check::length("values", self.values.len(), basemap.area_count())?;
        if let Some(uncertainty) = &self.uncertainty {
            check::length(
                "uncertainty",
                uncertainty.values.len(),
                basemap.area_count(),
            )?;
            let [low, high] = uncertainty.limits;
            check::POSITIVE.one("the gap between the limits", high - low)?;
        }

        Ok(FittedFill {
            values: &self.values,
            colours: self.colours.fit(&self.values)?,
            uncertainty: self.uncertainty.as_ref(),
        })
    }
}

/// A [`Fill`] that has been checked, and is ready to draw.
pub(super) struct FittedFill<'a> {
    values: &'a [f64],
    colours: ColourScale<'a>,
    uncertainty: Option<&'a Uncertainty>,
}

impl FittedFill<'_> {
    pub fn draw_legend(&self, canvas: &mut Canvas) {
        match self.uncertainty {
            None => legend::draw_colour_bar(canvas, &self.colours),
            Some(uncertainty) => {
                legend::draw_suppressed_bars(canvas, &self.colours, &uncertainty.level_names());
            }
        }
    }

    fn paint(&self, area: usize, name: Option<&String>) -> Paint {
        let (colour, description) = match self.shown_value(area) {
            Some(shown) => (Some(shown.colour), shown.description),
            None => (None, "no data".into()),
        };
        let tip = match name {
            Some(name) => format!("{name}: {description}"),
            None => description,
        };
        Paint {
            colour,
            tip: Some(tip),
        }
    }

    /// Whether any area's value or uncertainty is missing.
    pub fn has_gaps(&self) -> bool {
        (0..self.values.len()).any(|area| self.share(area).is_none())
    }

    /// How far along the colours an area is. `None` if its value or its uncertainty is missing.
    fn share(&self, area: usize) -> Option<f64> {
        let is_known =
            |uncertainty: &Uncertainty| uncertainty.axis.can_show(uncertainty.values[area]);
        let share = self.colours.scale.share(self.values[area])?;
        self.uncertainty.is_none_or(is_known).then_some(share)
    }

    /// An area's colour in a picture, which has a limited number of them.
    fn channels(&self, area: usize) -> Option<[u8; 3]> {
        let share = self.share(area)?;
        Some(match self.uncertainty {
            Some(uncertainty) => {
                let suppression = uncertainty.suppression(uncertainty.values[area]);
                self.colours.suppressed_channels_at(share, suppression)
            }
            None => self
                .colours
                .channels_at(((share * SHADES).floor() + 0.5) / SHADES),
        })
    }

    fn shown_value(&self, area: usize) -> Option<ShownValue> {
        let share = self.share(area)?;
        let value_text = self.colours.scale.axis.format(self.values[area]);

        let Some(uncertainty) = self.uncertainty else {
            return Some(ShownValue {
                colour: self.colours.colour_at(share),
                description: value_text,
            });
        };

        let amount = uncertainty.values[area];
        let suppression = uncertainty.suppression(amount);
        let measure = &uncertainty.axis.label;
        let amount_text = uncertainty.axis.format(amount);
        Some(ShownValue {
            colour: self.colours.suppressed_colour_at(share, suppression),
            description: format!("{value_text}, {measure} {amount_text}"),
        })
    }
}

/// How each area looks. With no `fill`, all are grey.
fn paint_areas(basemap: &Basemap, fill: Option<&FittedFill<'_>>) -> Vec<Paint> {
    let mut paints = Vec::with_capacity(basemap.area_count());
    for area in 0..basemap.area_count() {
        let name = basemap.names.get(area);
        paints.push(match fill {
            Some(fill) => fill.paint(area, name),
            None => Paint {
                colour: Some(BLANK_GREY.into()),
                tip: name.cloned(),
            },
        });
    }
    paints
}

/// Draws the areas, starting at the canvas's bottom.
pub(super) fn draw_areas(canvas: &mut Canvas, basemap: &Basemap, fill: Option<&FittedFill<'_>>) {
    // The legend uses this hatch too, whatever the shapes.
    canvas.add(HATCH.pattern());

    let top = canvas.bottom;
    match &basemap.shapes {
        Shapes::Dots { centres, radius } => {
            let hatched = HATCH.fill();
            for (&[x, y], paint) in centres.iter().zip(paint_areas(basemap, fill)) {
                let fill = paint.colour.as_ref().unwrap_or(&hatched);
                let dot = markup::circle([x, top + y], *radius, fill);
                canvas.add(dot.with_tip(paint.tip.as_deref()));
            }
        }
        Shapes::Outlines { outlines, borders } => {
            let mut group = outline_group(outlines, &paint_areas(basemap, fill), top);
            group.append(border_lines(borders));
            canvas.add(OUTLINE_HATCH.pattern());
            canvas.add(group);
        }
        Shapes::Cells(cells) => {
            let colour = |cell| fill.map_or(Some(BLANK_CHANNELS), |fill| fill.channels(cell));
            let colours: Vec<_> = (0..cells.centres.len()).map(colour).collect();
            canvas.add(cells.picture(&colours, top, basemap.frame.height));
        }
    }
}

/// The painted outlines, in a group that scales them down from their grid and moves them to `top`.
fn outline_group(outlines: &[Outline], paints: &[Paint], top: f64) -> Element {
    let transform = format!("translate(0 {top}) scale({})", 1.0 / STEPS_PER_UNIT);
    let seam_width = SEAM_WIDTH_SCALE / (outlines.len() as f64).sqrt();
    let mut group = Element::new("g")
        .with("transform", transform)
        .with("stroke", WHITE)
        .with_length(
            "stroke-width",
            seam_width.clamp(MIN_SEAM_WIDTH, MAX_SEAM_WIDTH),
        )
        .with("stroke-linejoin", "round")
        // A ring within another is then a hole, whichever way it winds.
        .with("fill-rule", "evenodd");

    let hatched = OUTLINE_HATCH.fill();
    for (outline, paint) in outlines.iter().zip(paints) {
        if !outline.is_empty() {
            let fill = paint.colour.as_ref().unwrap_or(&hatched);
            let area = markup::filled_path(&outline.path(), fill);
            group.append(area.with_tip(paint.tip.as_deref()));
        }
    }
    group
}

fn border_lines(commands: &str) -> Element {
    Element::new("path")
        .with("d", commands)
        .with("stroke", BORDER_GREY)
        .with_length("stroke-width", BORDER_WIDTH)
        .with("stroke-linecap", "round")
        .ignoring_pointer()
}
