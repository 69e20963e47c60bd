//! Cells drawn as one embedded picture, whose size does not grow with their number.

use std::collections::HashMap;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use svg::node::element::Element;

use crate::geometry::Point;
use crate::markup::Attributes;
use crate::style::FIGURE_WIDTH;

/// Enough for a figure to look sharp at its size on a page.
const PIXELS_PER_UNIT: f64 = 2.0;
/// A picture has this many colours of its scale. They look continuous, and a pixel needs one byte.
pub(super) const SHADES: f64 = 100.0;

/// The first entries of a picture's palette: transparent, and the two stripes of a missing value.
const FIXED_COLOURS: [[u8; 3]; 3] = [[255; 3], [255; 3], [110; 3]];
const TRANSPARENT: u8 = 0;
const HATCH_GAP: u8 = 1;
const HATCH_STRIPE: u8 = 2;
/// The pixels from one stripe to the next, and those that a stripe takes.
const HATCH_PERIOD: usize = 8;
const STRIPE_WIDTH: usize = 3;
/// Cells overlap by this share of a pixel, so that rounding leaves no seam between them.
const OVERLAP: f64 = 0.05;

/// Rectangles of one size, in the figure's units.
#[derive(Debug, Clone)]
pub(super) struct Cells {
    pub centres: Vec<Point>,
    pub size: [f64; 2],
}

impl Cells {
    /// The picture, for a map of this `height` that starts at `top`. A cell with no colour is hatched.
    ///
    /// Where several cells fall in one pixel, the last is shown.
    pub fn picture(&self, colours: &[Option<[u8; 3]>], top: f64, height: f64) -> Element {
        let [columns, rows] =
            [FIGURE_WIDTH, height].map(|side| (side * PIXELS_PER_UNIT).ceil() as usize);
        let mut palette = Vec::from(FIXED_COLOURS);
        let mut entries = HashMap::new();
        let mut pixels = vec![TRANSPARENT; columns * rows];
        for (&[x, y], colour) in self.centres.iter().zip(colours) {
            let entry = colour.map(|colour| {
                *entries.entry(colour).or_insert_with(|| {
                    palette.push(colour);
                    (palette.len() - 1) as u8
                })
            });
            for row in pixels_under(y, self.size[1], rows) {
                for column in pixels_under(x, self.size[0], columns) {
                    pixels[row * columns + column] = entry.unwrap_or_else(|| hatch(column, row));
                }
            }
        }

        let png = encode(&pixels, [columns, rows], &palette).unwrap_or_default();
        Element::new("image")
            .with("y", top)
            .with("width", columns as f64 / PIXELS_PER_UNIT)
            .with("height", rows as f64 / PIXELS_PER_UNIT)
            .with(
                "href",
                format!("data:image/png;base64,{}", STANDARD.encode(png)),
            )
    }
}

/// Along one axis, the pixels whose middles a cell covers, or else the one that holds its centre.
fn pixels_under(centre: f64, length: f64, pixels: usize) -> Range<usize> {
    let centre = centre * PIXELS_PER_UNIT;
    let reach = (0.5 * length * PIXELS_PER_UNIT + OVERLAP).max(0.5);
    let [start, end] = [centre - reach, centre + reach].map(|edge| edge.round() as usize);
    start.min(pixels)..end.min(pixels)
}

fn hatch(column: usize, row: usize) -> u8 {
    if (column + row) % HATCH_PERIOD < STRIPE_WIDTH {
        HATCH_STRIPE
    } else {
        HATCH_GAP
    }
}

/// This cannot fail: it writes to memory, and a map's frame is never empty.
fn encode(
    pixels: &[u8],
    [columns, rows]: [usize; 2],
    palette: &[[u8; 3]],
) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, columns as u32, rows as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.as_flattened());
    // The opacity of the first entry. The others are opaque.
    encoder.set_trns(vec![0]);
    encoder.set_filter(png::Filter::NoFilter);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}
