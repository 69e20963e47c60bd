//! Moving points from one system to another.

use proj4rs::Proj;

use super::Crs;
use crate::Error;

/// Grids that run from 0° to 360° and on are real. Much larger numbers are not longitudes.
const LARGEST_LONGITUDE: f64 = 720.0;
/// How far from its start a point may come back, in metres. Off its map a projection misses by
/// kilometres. On it, a datum shift misses by up to some centimetres, since heights are dropped.
const ROUND_TRIP_TOLERANCE: f64 = 1.0;
/// Along a meridian, roughly.
const METRES_PER_DEGREE: f64 = 111_000.0;

pub(super) struct Conversion<'a> {
    from: &'a Crs,
    to: &'a Crs,
    /// The source and the target, unless a place has the same coordinates in both.
    projections: Option<[&'a Proj; 2]>,
}

impl<'a> Conversion<'a> {
    pub fn new(from: &'a Crs, to: &'a Crs) -> Result<Self, Error> {
        let shares_datum = from.definition.shares_datum_with(&to.definition);
        let projections = if from == to || (shares_datum && from.is_degrees() && to.is_degrees()) {
            None
        } else if shares_datum {
            Some([&from.definition.unshifted, &to.definition.unshifted])
        } else {
            let shifted = |crs: &'a Crs| {
                crs.definition.shifted.as_ref().ok_or_else(|| {
                    Error::Crs(format!(
                        "cannot convert from {from} to {to}: the datum of {crs} needs grid files \
                         or has no known shift. Convert the data with QGIS or ogr2ogr first"
                    ))
                })
            };
            Some([shifted(from)?, shifted(to)?])
        };
        Ok(Self {
            from,
            to,
            projections,
        })
    }

    pub fn apply(&self, point: [f64; 2]) -> Result<[f64; 2], Error> {
        let start = self.checked(point)?;
        let Some([source, target]) = self.projections else {
            return Ok(start);
        };

        // Off its map, a projection may give a plausible but wrong point rather than fail.
        let comes_back = |end: &[f64; 2]| {
            transform(target, source, *end)
                .is_some_and(|back| distance(source, start, back) < ROUND_TRIP_TOLERANCE)
        };
        transform(source, target, start)
            .filter(comes_back)
            .ok_or_else(|| {
                Error::Crs(format!(
                    "cannot convert ({}, {}) from {} to {}: it is off the map",
                    point[0], point[1], self.from, self.to
                ))
            })
    }

    pub fn apply_in_place(&self, points: &mut [[f64; 2]]) -> Result<(), Error> {
        for point in points {
            *point = self.apply(*point)?;
        }
        Ok(())
    }

    /// The point, with any longitude brought within ±180°.
    fn checked(&self, [x, y]: [f64; 2]) -> Result<[f64; 2], Error> {
        let expected = if self.from.is_degrees() {
            if x.abs() <= LARGEST_LONGITUDE && y.abs() <= 90.0 {
                return Ok([wrapped(x), y]);
            }
            "a longitude and latitude"
        } else {
            if x.is_finite() && y.is_finite() {
                return Ok([x, y]);
            }
            "a point"
        };
        Err(Error::Crs(format!(
            "({x}, {y}) is not {expected} in {}",
            self.from
        )))
    }
}

/// proj4rs's conversion, with angles in degrees. `None` if it fails or is not finite.
pub(super) fn transform(source: &Proj, target: &Proj, point: [f64; 2]) -> Option<[f64; 2]> {
    let [x, y] = if source.is_latlong() {
        point.map(f64::to_radians)
    } else {
        point
    };
    let mut moved = (x, y, 0.0);
    proj4rs::transform::transform(source, target, &mut moved).ok()?;

    let (x, y, _) = moved;
    if !x.is_finite() || !y.is_finite() {
        None
    } else if target.is_latlong() {
        Some([wrapped(x.to_degrees()), y.to_degrees()])
    } else {
        Some([x, y])
    }
}

/// One that is already within ±180° is unchanged, so that an outline keeps its side of the map.
fn wrapped(longitude: f64) -> f64 {
    if longitude.abs() <= 180.0 {
        longitude
    } else {
        (longitude + 180.0).rem_euclid(360.0) - 180.0
    }
}

/// The distance in metres between two points of a system that are close together.
pub(super) fn distance(system: &Proj, first: [f64; 2], second: [f64; 2]) -> f64 {
    let east = second[0] - first[0];
    let north = second[1] - first[1];
    if system.is_latlong() {
        let east = wrapped(east) * first[1].to_radians().cos();
        east.hypot(north) * METRES_PER_DEGREE
    } else if system.projname() == "merc" {
        // Mercator's map repeats to the east and west, and web maps make use of that.
        north.abs() * system.to_meter()
    } else {
        east.hypot(north) * system.to_meter()
    }
}
