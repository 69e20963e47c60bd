//! The shapes of a map, before any values are put on them.

use wherenext_traits::check;

use super::frame::Frame;
use super::image::Cells;
use super::outline::{Outline, border_path};
use crate::error::Error;
use crate::geometry::Point;
use crate::style::FIGURE_WIDTH;
use crate::text;

/// A dot's radius over the spacing that dots would have on an even grid. It is under a half,
/// because real points are uneven and seldom fill the frame.
const DOT_RADIUS_PER_SPACING: f64 = 0.33;
/// Smaller dots would show no colour.
const MIN_DOT_RADIUS: f64 = 1.0;
/// Larger dots would merge where a few points lie close. The frame leaves this much round them.
const MAX_AUTOMATIC_DOT_RADIUS: f64 = 6.0;
/// Larger dots would be cut off at the edge of the map.
const MAX_CHOSEN_DOT_RADIUS: f64 = 10.0;
/// More dots than this make a slow page of half a megabyte, so they are drawn as a picture.
const MOST_SEPARATE_DOTS: usize = 5000;

/// An outer ring and then any holes, already projected, with north up.
pub type Polygon = Vec<Vec<[f64; 2]>>;

/// The areas or points of a map, laid out once for any number of figures.
///
/// Coordinates are already projected, in any one unit, with x to the east and y to the north.
///
/// ```
/// use wherenext_plot::{Basemap, Colours};
///
/// let square = |x: f64| vec![vec![vec![[x, 0.0], [x + 1.0, 0.0], [x + 1.0, 1.0], [x, 1.0]]]];
/// let outlines = [square(0.0), square(1.0), square(2.0)];
/// let fields = Basemap::of_outlines(&outlines)?.names(&["West", "Middle", "East"])?;
///
/// let chances = [0.1, 0.55, f64::NAN];
/// let figure = fields
///     .choropleth(&chances, Colours::close_call("Chance of blight", 0.5))
///     .label([1.5, 0.5], "Test here")
///     .render()?;
/// assert!(figure.as_str().contains("Middle: 55.0%"));
/// assert!(figure.as_str().contains("East: no data"));
/// # Ok::<(), wherenext_plot::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Basemap {
    pub(super) frame: Frame,
    pub(super) shapes: Shapes,
    /// One for each area, or none at all.
    pub(super) names: Vec<String>,
}

#[derive(Debug, Clone)]
pub(super) enum Shapes {
    Outlines {
        outlines: Vec<Outline>,
        /// The commands of a path along the borders between groups, on the outlines' grid.
        borders: String,
    },
    Dots {
        centres: Vec<Point>,
        radius: f64,
    },
    Cells(Cells),
}

impl Basemap {
    /// A map of areas, each with its polygons.
    ///
    /// Fails if there are no vertices, or one is not a number within ±10¹⁵⁰.
    pub fn of_outlines(areas: &[impl AsRef<[Polygon]>]) -> Result<Self, Error> {
        let polygons = areas.iter().flat_map(AsRef::as_ref);
        let rings = polygons.flatten();
        let frame = Frame::around(rings.flatten(), 0.0)?;

        let mut outlines = Vec::with_capacity(areas.len());
        for polygons in areas {
            let mut outline = Outline::default();
            for ring in polygons.as_ref().iter().flatten() {
                outline.add_ring(ring.iter().map(|&point| frame.place(point)));
            }
            outlines.push(outline);
        }

        Ok(Self {
            frame,
            shapes: Shapes::Outlines {
                outlines,
                borders: String::new(),
            },
            names: Vec::new(),
        })
    }

    /// A map with a dot for each area, for when there are no outlines.
    ///
    /// The dots are sized to about fill the map. More than 5,000 are drawn as one picture, as
    /// [cells](Self::of_cells) are. Fails if there are no points, or one is not a number within ±10¹⁵⁰.
    pub fn of_points(points: &[[f64; 2]]) -> Result<Self, Error> {
        let frame = Frame::around(points, MAX_AUTOMATIC_DOT_RADIUS)?;
        let centres = points.iter().map(|&point| frame.place(point)).collect();

        let even_spacing = (FIGURE_WIDTH * frame.height / points.len() as f64).sqrt();
        let radius = DOT_RADIUS_PER_SPACING * even_spacing;
        let radius = radius.clamp(MIN_DOT_RADIUS, MAX_AUTOMATIC_DOT_RADIUS);

        let shapes = if points.len() > MOST_SEPARATE_DOTS {
            Shapes::Cells(Cells {
                centres,
                size: [2.0 * radius; 2],
            })
        } else {
            Shapes::Dots { centres, radius }
        };
        Ok(Self {
            frame,
            shapes,
            names: Vec::new(),
        })
    }

    /// A map of a grid's cells, given their `centres` and the width and height that all share.
    ///
    /// They are drawn as one embedded picture, which stays under a megabyte however many they are.
    /// Nothing shows on hovering.
    ///
    /// ```
    /// use wherenext_plot::Basemap;
    ///
    /// let centres: Vec<[f64; 2]> = (0..250_000).map(|i| [i % 500, i / 500].map(f64::from)).collect();
    /// let heights: Vec<f64> = centres.iter().map(|[x, y]| (x / 40.0).sin() + y / 200.0).collect();
    /// let figure = Basemap::of_cells(&centres, [1.0, 1.0])?.choropleth(&heights, "Height").render()?;
    /// assert!(figure.as_str().len() < 200_000);
    /// # Ok::<(), wherenext_plot::Error>(())
    /// ```
    #[doc(alias("raster", "grid", "image"))]
    pub fn of_cells(centres: &[[f64; 2]], cell_size: [f64; 2]) -> Result<Self, Error> {
        check::POSITIVE.all("cell_size", &cell_size)?;
        let [across, up] = cell_size.map(|side| 0.5 * side);
        let corners = |&[x, y]: &[f64; 2]| [[x - across, y - up], [x + across, y + up]];
        let corners: Vec<Point> = centres.iter().flat_map(corners).collect();
        let frame = Frame::around(&corners, 0.0)?;
        let cells = Cells {
            centres: centres.iter().map(|&centre| frame.place(centre)).collect(),
            size: cell_size.map(|side| side * frame.zoom),
        };
        Ok(Self {
            frame,
            shapes: Shapes::Cells(cells),
            names: Vec::new(),
        })
    }

    /// Makes the dots this wide on the ground, such as the side of a grid cell.
    ///
    /// They stay between 2 and 20 units wide in the figure. A map of outlines is unchanged.
    pub fn dot_width(mut self, width: f64) -> Result<Self, Error> {
        let zoom = self.frame.zoom;
        let chosen_radius = || {
            let wanted = 0.5 * check::POSITIVE.one("width", width)? * zoom;
            Ok::<_, Error>(wanted.clamp(MIN_DOT_RADIUS, MAX_CHOSEN_DOT_RADIUS))
        };
        match &mut self.shapes {
            Shapes::Dots { radius, .. } => *radius = chosen_radius()?,
            Shapes::Cells(cells) => cells.size = [2.0 * chosen_radius()?; 2],
            Shapes::Outlines { .. } => {}
        }
        Ok(self)
    }

    /// Gives each area the name that shows on hovering.
    pub fn names(mut self, names: &[impl AsRef<str>]) -> Result<Self, Error> {
        check::length("names", names.len(), self.area_count())?;
        self.names = text::to_strings(names);
        Ok(self)
    }

    /// Draws a border round each group of areas, such as a state, given the group of each area.
    ///
    /// Neighbours must share their vertices. A map of dots is unchanged.
    #[doc(alias = "dissolve")]
    pub fn borders(mut self, groups: &[impl Ord]) -> Result<Self, Error> {
        check::length("groups", groups.len(), self.area_count())?;
        if let Shapes::Outlines { outlines, borders } = &mut self.shapes {
            *borders = border_path(outlines, groups);
        }
        Ok(self)
    }

    pub(super) fn area_count(&self) -> usize {
        match &self.shapes {
            Shapes::Outlines { outlines, .. } => outlines.len(),
            Shapes::Dots { centres, .. } | Shapes::Cells(Cells { centres, .. }) => centres.len(),
        }
    }
}
