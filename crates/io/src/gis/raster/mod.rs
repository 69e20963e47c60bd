//! Values on a regular grid, and writing them as GeoTIFF.

mod axis;
mod geokeys;
mod geotiff;

use wherenext_traits::check;

use super::Crs;
use crate::Error;
use axis::Axis;

/// Scattered points with rounded coordinates lie on a fine grid too, but leave it nearly empty.
const MOST_CELLS_PER_POINT: usize = 50;

/// A regular grid, and the cell that each of some points is the centre of.
///
/// ```
/// use wherenext_io::{Crs, Raster};
///
/// let centres = [[500.0, 100.0], [520.0, 100.0], [540.0, 100.0], [500.0, 110.0]];
/// let raster = Raster::of_centres(&centres).ok_or("not a grid")?;
/// assert_eq!((raster.columns(), raster.rows()), (3, 2));
/// assert_eq!(raster.cell_size(), [20.0, 10.0]);
///
/// let crs = Crs::from_epsg(27700)?;
/// let file = raster.to_geotiff(Some(&crs), &[("mean", &[1.0, 2.0, 3.0, 4.0])])?;
/// assert!(file.len() > 6 * size_of::<f32>());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Limits
///
/// The grid's sides run along the axes, and at least two of its columns and two of its rows must be
/// neighbours. Longitudes are plain numbers, so a grid across the antimeridian must run on past
/// 180°. Files are not compressed, and cannot pass 4 GiB.
#[doc(
    alias = "GeoTIFF",
    alias = "grid",
    alias = "rasterize",
    alias = "rasterFromXYZ"
)]
#[derive(Debug, Clone, PartialEq)]
pub struct Raster {
    east: Axis,
    north: Axis,
    /// Each point's cell, counted row by row from the north-west corner.
    cells: Vec<usize>,
}

impl Raster {
    /// The grid whose cells have these centres, which may be in any order and leave gaps.
    ///
    /// Rounding may have moved a point by up to a tenth of a cell. `None` if the points are
    /// scattered or not finite, if two are in one cell, if they make a single row or column, or if
    /// the grid would have more than 50 cells for each. Takes O(n log n) time.
    #[doc(alias = "of_centers")]
    pub fn of_centres(points: &[[f64; 2]]) -> Option<Self> {
        let most_cells = points.len().saturating_mul(MOST_CELLS_PER_POINT);
        let axis = |axis: usize| Axis::fit(points.iter().map(|point| point[axis]), most_cells);
        let east = axis(0)?;
        let north = axis(1)?;
        let cell_count = east.count.checked_mul(north.count)?;
        if cell_count > most_cells {
            return None;
        }

        let mut is_taken = vec![false; cell_count];
        let mut cells = Vec::with_capacity(points.len());
        for &[x, y] in points {
            let row = north.count - 1 - north.index_of(y)?;
            let cell = row * east.count + east.index_of(x)?;
            if is_taken[cell] {
                return None;
            }
            is_taken[cell] = true;
            cells.push(cell);
        }
        Some(Self { east, north, cells })
    }

    /// The width and height of a cell, in the points' unit.
    #[doc(alias = "resolution", alias = "pixel size")]
    pub fn cell_size(&self) -> [f64; 2] {
        [self.east.step, self.north.step]
    }

    /// The number of cells from west to east.
    pub fn columns(&self) -> usize {
        self.east.count
    }

    /// The number of cells from north to south.
    pub fn rows(&self) -> usize {
        self.north.count
    }

    /// A GeoTIFF file with north at the top. Each band is a name, and a value for each point.
    ///
    /// Cells without a point are NaN, which is marked as no data. Values are `Float32`, unless one
    /// is too large or too close to zero for that, when all are `Float64`. With no `crs`, the file
    /// has an extent but no system.
    ///
    /// Fails if there is no band, or if one has the wrong length.
    #[doc(alias = "tif", alias = "writeRaster")]
    pub fn to_geotiff(
        &self,
        crs: Option<&Crs>,
        bands: &[(&str, &[f64])],
    ) -> Result<Vec<u8>, Error> {
        check::not_empty("bands", bands)?;
        for (_, values) in bands {
            check::length("a band", values.len(), self.cells.len())?;
        }
        geotiff::encode(self, crs, bands)
    }

    /// The outer corner of the north-west cell.
    fn corner(&self) -> [f64; 2] {
        let west = self.east.first - 0.5 * self.east.step;
        let north = self.north.first + (self.north.count as f64 - 0.5) * self.north.step;
        [west, north]
    }
}
