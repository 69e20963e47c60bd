use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::sorted;
use wherenext_traits::check::{self, Requirement};

use crate::plane::offset;
use crate::{Area, Error};

const CELL_SIZE: Requirement = Requirement::new("above 0 and at most 10^100", |size| {
    size > 0.0 && size <= 1e100
});
const CELL_NUMBER: Requirement = Requirement::new("within 2^31 cells of the origin", |number| {
    number.abs() < f64::from(i32::MAX)
});
/// A centre takes 16 bytes, and a growing list may have room for twice its length.
const BYTES_PER_CENTRE: usize = 32;

/// A cell of a [`Grid`]. Cells sort from west to east, and then from south to north.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cell {
    /// Counts eastwards, from 0 for the cell that begins at the origin.
    pub column: i32,
    /// Counts northwards.
    pub row: i32,
}

/// Square cells on a map, with a corner at its origin.
///
/// A cell holds its west and south edges, but not its east and north ones.
///
/// ```
/// use wherenext_geo::{Cell, Grid};
///
/// let grid = Grid::new(0.25)?.within([-1.0, -1.0], [1.0, 1.0])?;
/// assert_eq!(grid.cell([-0.01, 0.25])?, Some(Cell { column: -1, row: 1 }));
/// assert_eq!(grid.cell([1.0, 0.0])?, None);
/// assert_eq!(grid.centre(Cell { column: -1, row: 1 }), [-0.125, 0.375]);
/// # Ok::<(), wherenext_geo::Error>(())
/// ```
///
/// The column is the floor of `x / size` as floating point computes it. With a size such as 0.1,
/// which has no exact binary form, a point on an edge can fall on either side.
#[doc(alias = "raster", alias = "fishnet")]
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Grid {
    size: f64,
    /// The south-west and north-east corners.
    bounds: Option<[[f64; 2]; 2]>,
}

#[derive(Deserialize)]
struct Unchecked {
    size: f64,
    bounds: Option<[[f64; 2]; 2]>,
}

impl TryFrom<Unchecked> for Grid {
    type Error = Error;

    fn try_from(stored: Unchecked) -> Result<Self, Error> {
        let grid = Self::new(stored.size)?;
        match stored.bounds {
            Some([south_west, north_east]) => grid.within(south_west, north_east),
            None => Ok(grid),
        }
    }
}

impl Grid {
    /// Cells of this side, out to 2³¹ of them each way.
    pub fn new(size: f64) -> Result<Self, Error> {
        Ok(Self {
            size: CELL_SIZE.one("size", size)?,
            bounds: None,
        })
    }

    /// The grid with a round side, 1, 2, 2.5 or 5 times a power of ten, that cuts some `ground` into
    /// at least this many `cells`, and at most four times as many.
    ///
    /// ```
    /// assert_eq!(wherenext_geo::Grid::dividing(3000.0 * 4000.0, 10_000)?.size(), 25.0);
    /// # Ok::<(), wherenext_geo::Error>(())
    /// ```
    pub fn dividing(ground: f64, cells: usize) -> Result<Self, Error> {
        check::count("cells", cells, 1..=usize::MAX)?;
        let largest = (check::POSITIVE.one("ground", ground)? / cells as f64).sqrt();
        let power = 10_f64.powf(largest.log10().floor());
        let round = [5.0, 2.5, 2.0].map(|multiple| multiple * power);
        Self::new(
            round
                .into_iter()
                .find(|&side| side <= largest)
                .unwrap_or(power),
        )
    }

    /// Keeps to the points from `south_west` up to, but not including, `north_east`.
    pub fn within(self, south_west: [f64; 2], north_east: [f64; 2]) -> Result<Self, Error> {
        let diagonal = offset(south_west, north_east);
        check::POSITIVE.all("north_east less south_west", &diagonal)?;
        Ok(Self {
            bounds: Some([south_west, north_east]),
            ..self
        })
    }

    /// The side of a cell.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// The cell that holds `point`, or `None` outside the grid. Fails if the point is not finite.
    pub fn cell(&self, point: [f64; 2]) -> Result<Option<Cell>, Error> {
        check::FINITE.all("point", &point)?;
        if !self.covers(point) {
            return Ok(None);
        }

        let numbers = point.map(|coordinate| (coordinate / self.size).floor() as i64);
        match numbers.map(i32::try_from) {
            [Ok(column), Ok(row)] => Ok(Some(Cell { column, row })),
            _ => Ok(None),
        }
    }

    /// The middle of a cell.
    pub fn centre(&self, cell: Cell) -> [f64; 2] {
        [cell.column, cell.row].map(|number| (f64::from(number) + 0.5) * self.size)
    }

    /// The middle of each cell whose middle is in `area`, row by row from the south-west.
    ///
    /// ```
    /// use wherenext_geo::{Area, Grid};
    ///
    /// let triangle = Area::new(vec![vec![vec![[0.0, 0.0], [2.5, 0.0], [0.0, 2.5]]]])?;
    /// assert_eq!(Grid::new(1.0)?.centres_in(&triangle)?, [[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]]);
    /// # Ok::<(), wherenext_geo::Error>(())
    /// ```
    ///
    /// Time grows as the cells around the area times its vertices.
    pub fn centres_in(&self, area: &Area) -> Result<Vec<[f64; 2]>, Error> {
        let columns = self.cells_spanning(area.vertices().map(|[x, _]| x))?;
        let rows = self.cells_spanning(area.vertices().map(|[_, y]| y))?;
        let width = columns.clone().count();
        let height = rows.clone().count();
        check::memory(
            format_args!("a grid of {width} by {height} cells"),
            &[BYTES_PER_CENTRE, width, height],
            "use larger cells",
        )?;

        let mut centres = Vec::new();
        for row in rows {
            // The outline is walked once a row, not once a cell, since a coast has many sides.
            let [_, y] = self.centre(Cell { column: 0, row });
            let crossings = sorted(&Vec::from_iter(
                area.sides().filter_map(|side| side.crossing(y)),
            ));
            for column in columns.clone() {
                let centre = self.centre(Cell { column, row });
                let to_the_east = crossings.len() - crossings.partition_point(|&x| x <= centre[0]);
                if self.covers(centre) && to_the_east % 2 == 1 {
                    centres.push(centre);
                }
            }
        }
        Ok(centres)
    }

    fn covers(&self, [x, y]: [f64; 2]) -> bool {
        match self.bounds {
            Some([[west, south], [east, north]]) => {
                (west..east).contains(&x) && (south..north).contains(&y)
            }
            None => true,
        }
    }

    /// The columns, or rows, from the least of some coordinates to the greatest.
    fn cells_spanning(
        &self,
        coordinates: impl Iterator<Item = f64>,
    ) -> Result<RangeInclusive<i32>, Error> {
        let mut first = i32::MAX;
        let mut last = i32::MIN;
        for coordinate in coordinates {
            let number = (coordinate / self.size).floor();
            CELL_NUMBER.one("a vertex of the area", number)?;
            first = first.min(number as i32);
            last = last.max(number as i32);
        }
        Ok(first..=last)
    }
}
