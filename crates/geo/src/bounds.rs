//! The box around some points.

use wherenext_traits::check;

use crate::Error;
use crate::globe::{checked_place, wrap_longitude};
use crate::plane::distance;
use crate::projection::Extent;

/// An upright box on a map, or between two meridians and two parallels.
///
/// ```
/// use wherenext_geo::Bounds;
///
/// // Two of Fiji's islands, on either side of the antimeridian.
/// let fiji = Bounds::on_globe(&[[178.0, -18.0], [-179.0, -16.0]])?;
/// assert_eq!(fiji.size(), [3.0, 2.0]);
/// assert_eq!(fiji.distance_to(fiji.unwrapped([-179.5, -17.0])), 0.0);
/// # Ok::<(), wherenext_geo::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(alias("bbox", "extent", "envelope"))]
pub struct Bounds {
    /// The least x and y.
    pub south_west: [f64; 2],
    /// The greatest.
    pub north_east: [f64; 2],
}

impl Bounds {
    /// The smallest box that holds `points`. Fails if there are none, or one is not finite.
    pub fn of(points: &[[f64; 2]]) -> Result<Self, Error> {
        check::not_empty("points", points)?;
        check::BOUNDED.rows("points", points.as_flattened(), 2)?;
        let extreme = |pick: fn(f64, f64) -> f64| {
            [0, 1].map(|axis| {
                points
                    .iter()
                    .map(|point| point[axis])
                    .fold(points[0][axis], pick)
            })
        };
        Ok(Self {
            south_west: extreme(f64::min),
            north_east: extreme(f64::max),
        })
    }

    /// The same for longitudes and latitudes. If they straddle the meridian at which their numbers
    /// jump, the box goes the short way round, and one side may be beyond ±180.
    pub fn on_globe(places: &[[f64; 2]]) -> Result<Self, Error> {
        let as_written = Self::of(places)?;
        let wrapped = places.iter().map(|&place| checked_place(place));
        let wrapped = wrapped.collect::<Result<Vec<_>, _>>()?;
        if as_written.size()[0] <= 180.0 {
            return Ok(as_written);
        }
        let meridian = Extent::of(&wrapped).central_meridian;
        let moved = Vec::from_iter(places.iter().map(|&place| near_meridian(place, meridian)));
        let short_way = Self::of(&moved)?;
        // Places all round the globe have a widest gap too, but gain nothing from a cut there.
        let is_much_narrower = short_way.size()[0] < 0.75 * as_written.size()[0];
        Ok(if is_much_narrower {
            short_way
        } else {
            as_written
        })
    }

    /// A `place`, with its longitude written within 180 degrees of the box's middle.
    pub fn unwrapped(&self, place: [f64; 2]) -> [f64; 2] {
        near_meridian(place, self.centre()[0])
    }

    /// Its width and height.
    pub fn size(&self) -> [f64; 2] {
        [0, 1].map(|axis| self.north_east[axis] - self.south_west[axis])
    }

    /// The distance between opposite corners.
    pub fn diagonal(&self) -> f64 {
        distance(self.south_west, self.north_east)
    }

    /// Its middle.
    pub fn centre(&self) -> [f64; 2] {
        [0, 1].map(|axis| self.south_west[axis].midpoint(self.north_east[axis]))
    }

    /// How far `point` is from the box: 0 if it is inside.
    pub fn distance_to(&self, point: [f64; 2]) -> f64 {
        let nearest = [0, 1].map(|axis| {
            point[axis]
                .max(self.south_west[axis])
                .min(self.north_east[axis])
        });
        distance(point, nearest)
    }
}

fn near_meridian([longitude, latitude]: [f64; 2], meridian: f64) -> [f64; 2] {
    // Whole turns are taken off, so that a longitude which is near already keeps its digits.
    let offset = longitude - meridian;
    let turns = ((offset - wrap_longitude(offset)) / 360.0).round();
    [longitude - 360.0 * turns, latitude]
}
