//! Drawing a map, from its title down to its legend.

use super::areas::{FittedFill, draw_areas};
use super::builder::Map;
use super::overlay::Overlay;
use crate::axis::PLAIN_AXIS;
use crate::canvas::{Anchor, Canvas};
use crate::error::Error;
use crate::geometry::Bounds;
use crate::labels::{draw_label, reserve_point};
use crate::legend::{self, Key, Swatch};
use crate::markup::{self, Svg};
use crate::numbers::power_of_ten_below;
use crate::style::{FIGURE_WIDTH, INK, MARGIN, MUTED};
use crate::text::LINE_HEIGHT;

const GAP_BELOW_KEYS: f64 = 2.0;

/// Under a quarter of the figure, so that a scale bar does not compete with its map.
const MAX_SCALE_BAR_LENGTH: f64 = 100.0;
const GAP_ABOVE_SCALE_BAR: f64 = 6.0;
const SCALE_BAR_TICK_LENGTH: f64 = 3.0;
const SCALE_BAR_LINE_WIDTH: f64 = 1.0;
const SCALE_BAR_LABEL_GAP: f64 = 5.0;

impl Map<'_> {
    /// Draws the map. Fails if a length or a setting is wrong, or every value is missing.
    pub fn render(&self) -> Result<Svg, Error> {
        let fill = match &self.fill {
            Some(fill) => Some(fill.fit(self.basemap)?),
            None => None,
        };
        let frame = &self.basemap.frame;

        let mut canvas = Canvas::new(FIGURE_WIDTH, &self.title);
        draw_areas(&mut canvas, self.basemap, fill.as_ref());
        let mut left_out = 0;
        for overlay in &self.overlays {
            left_out += overlay.draw(&mut canvas, frame)?;
        }
        left_out += self.draw_labels(&mut canvas);
        canvas.bottom += frame.height;

        if let Some(unit) = &self.scale_bar_unit {
            draw_scale_bar(&mut canvas, frame.zoom, unit);
        }
        legend::draw_keys(&mut canvas, &self.keys(fill.as_ref()));
        canvas.bottom += GAP_BELOW_KEYS;
        if let Some(fill) = &fill {
            fill.draw_legend(&mut canvas);
        }
        legend::draw_missing_note(&mut canvas, left_out);

        Ok(canvas.finish())
    }

    /// Returns how many labels name a point that is off the map.
    fn draw_labels(&self, canvas: &mut Canvas) -> usize {
        let frame = &self.basemap.frame;
        let top = canvas.bottom;

        // Every point is reserved first, so that an early label cannot cover a later one's point.
        let mut visible = Vec::new();
        for label in &self.labels {
            if let Some(point) = frame.place_below(top, label.point) {
                reserve_point(canvas, point);
                visible.push((point, &label.text));
            }
        }

        let bounds = Bounds {
            left: 0.0,
            top,
            right: FIGURE_WIDTH,
            bottom: top + frame.height,
        };
        for &(point, text) in &visible {
            draw_label(canvas, point, text, bounds);
        }
        self.labels.len() - visible.len()
    }

    fn keys(&self, fill: Option<&FittedFill<'_>>) -> Vec<Key> {
        let mut keys: Vec<Key> = self.overlays.iter().map(Overlay::key).collect();
        if fill.is_some_and(FittedFill::has_gaps) {
            keys.push(Key {
                swatch: Swatch::Hatched,
                colour: MUTED,
                name: "No data".into(),
            });
        }
        keys
    }
}

/// Draws the longest bar that fits and stands for 1, 2 or 5 times a power of ten on the ground.
fn draw_scale_bar(canvas: &mut Canvas, zoom: f64, unit: &str) {
    let power = power_of_ten_below(MAX_SCALE_BAR_LENGTH / zoom);
    let distance = [5.0 * power, 2.0 * power]
        .into_iter()
        .find(|distance| distance * zoom <= MAX_SCALE_BAR_LENGTH)
        .unwrap_or(power);

    let right = MARGIN + distance * zoom;
    let y = canvas.bottom + GAP_ABOVE_SCALE_BAR;
    let tick_top = y - SCALE_BAR_TICK_LENGTH;
    let corners = [
        [MARGIN, tick_top],
        [MARGIN, y],
        [right, y],
        [right, tick_top],
    ];
    let commands = markup::path_through(corners.map(Some));
    canvas.add(markup::stroked_path(&commands, INK, SCALE_BAR_LINE_WIDTH));

    let number = PLAIN_AXIS.number_format(power, distance).format(distance);
    let label = format!("{number} {unit}");
    canvas.text([right + SCALE_BAR_LABEL_GAP, y], Anchor::Start, &label, INK);
    canvas.bottom += LINE_HEIGHT;
}
