//! Catching slips in coordinates and covariates before the work.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};
use wherenext::geo::Bounds;
use wherenext::io::Row;
use wherenext::numerics::stats::{descending_order, quantile};

use super::frame::Frame;
use super::sites::Sites;
use crate::covariates::Values;
use crate::words::{counted, exact, number};

/// A site's own grid starts near zero. Degrees are usually further from it than this share of their range.
const LEAST_OFFSET_OF_DEGREES: f64 = 0.5;
/// Longitudes that range this widely, with latitudes on both sides of zero, are a map of the world.
const LEAST_WORLD_WIDTH: f64 = 270.0;
/// The bulk of the readings is the box that leaves out this share of them on each side.
const SHARE_OUTSIDE_BULK: f64 = 0.1;
/// A reading is a stray if it is this many of the bulk's diagonals away from it.
const STRAY_DIAGONALS: f64 = 10.0;
/// A place is far if it is this many of the readings' diagonals outside their box.
const FAR_DIAGONALS: f64 = 0.5;
/// A covariate may be this many times the readings' range outside it, as a summit above the gauges is.
const MOST_RANGES_BEYOND: f64 = 3.0;
/// Half of the places may be this far outside it.
const MOST_RANGES_BEYOND_FOR_HALF: f64 = 0.1;

/// Whether `points` could be degrees, in either order, and are unlike the grid of a site.
pub fn look_like_degrees(points: &[[f64; 2]]) -> Result<bool> {
    let bounds = Bounds::of(points)?;
    let Bounds {
        south_west,
        north_east,
    } = bounds;
    let reach = [0, 1].map(|axis| north_east[axis].max(-south_west[axis]));
    let is_in_range = reach[0].min(reach[1]) <= 90.0 && reach[0].max(reach[1]) <= 180.0;
    let has_fractions = points
        .as_flattened()
        .iter()
        .any(|value| value.fract() != 0.0);

    let size = bounds.size();
    let is_offset = bounds.distance_to([0.0; 2]) > LEAST_OFFSET_OF_DEGREES * size[0].min(size[1]);
    let is_world = size[0] > LEAST_WORLD_WIDTH && south_west[1] < 0.0 && north_east[1] > 0.0;
    Ok(is_in_range && has_fractions && (is_offset || is_world))
}

/// A reading that is far from nearly all the others.
pub struct Stray {
    pub index: usize,
    /// The slip that would have put it there, if an obvious one would.
    pub likely_slip: Option<&'static str>,
}

pub fn strays(frame: &Frame, points: &[[f64; 2]]) -> Result<Vec<Stray>> {
    let all = frame.bounds(points)?;

    let points: Vec<[f64; 2]> = points
        .iter()
        .map(|&point| frame.unwrapped(&all, point))
        .collect();
    let axes = [0, 1].map(|axis| Vec::from_iter(points.iter().map(|point| point[axis])));
    let corner = |share: f64| {
        // Whole ranks, since a value between a stray and the rest would stretch the bulk.
        let last = (points.len() - 1).max(1) as f64;
        let rank = if share < 0.5 {
            (share * last).ceil()
        } else {
            (share * last).floor()
        };
        axes.each_ref().map(|values| quantile(values, rank / last))
    };
    let bulk = Bounds::of(&[corner(SHARE_OUTSIDE_BULK), corner(1.0 - SHARE_OUTSIDE_BULK)])?;
    let is_far = |point| frame.distance_outside(&bulk, point) > STRAY_DIAGONALS * bulk.diagonal();
    if bulk.diagonal() == 0.0 {
        return Ok(Vec::new());
    }

    let mut strays = Vec::new();
    for (index, &point) in points.iter().enumerate() {
        if is_far(point) {
            let is_among_the_rest = |point| frame.distance_outside(&bulk, point) <= bulk.diagonal();
            let likely_slip = slips(point)
                .into_iter()
                .find(|&(mended, _)| is_among_the_rest(mended));
            strays.push(Stray {
                index,
                likely_slip: likely_slip.map(|(_, question)| question),
            });
        }
    }
    Ok(strays)
}

/// What a point would be without each of the usual slips, and the question to ask.
fn slips([x, y]: [f64; 2]) -> [([f64; 2], &'static str); 3] {
    [
        ([y, x], "Are the two coordinates swapped?"),
        ([-x, y], "Is the sign of the longitude or easting wrong?"),
        ([x, -y], "Is the sign of the latitude or northing wrong?"),
    ]
}

/// Refuses `places` from the file at `path` if most are far outside the `readings`, unless the user
/// `allows` that. Returns a note if any are.
pub fn check_near(
    frame: &Frame,
    readings: &Bounds,
    places: &[[f64; 2]],
    path: &Path,
    allows: bool,
) -> Result<Option<String>> {
    let is_far =
        |point| frame.distance_outside(readings, point) > FAR_DIAGONALS * readings.diagonal();
    let far = places.iter().filter(|&&place| is_far(place)).count();
    if far == 0 {
        return Ok(None);
    }
    let extent = frame.bounds(places)?;
    let is_mostly_far = |far: usize| 2 * far > places.len();
    if allows || !is_mostly_far(far) {
        return Ok(Some(format!(
            "{} far outside the readings, where the map says little but their average \
                 and its spread.",
            counted(far, "place") + if far == 1 { " is" } else { " are" }
        )));
    }

    let mut question = if frame.crs.is_some() {
        "Are both in the same coordinate system and unit?"
    } else {
        "Are both in the same coordinate system and unit? If they are not, name that of \
             the readings with --crs."
    };
    for slip in 0..slips([0.0; 2]).len() {
        if !is_mostly_far(
            places
                .iter()
                .filter(|&&place| is_far(slips(place)[slip].0))
                .count(),
        ) {
            question = slips([0.0; 2])[slip].1;
            break;
        }
    }
    bail!(
        "{}: most of its places are far outside the readings. They lie within {}, and the \
         readings within {}. {question} To map them even so, add --extrapolate",
        path.display(),
        describe(frame, &extent),
        describe(frame, readings)
    )
}

fn describe(frame: &Frame, bounds: &Bounds) -> String {
    let side = |axis: usize| {
        format!(
            "{} {} to {}",
            frame.names[axis],
            exact(bounds.south_west[axis]),
            exact(bounds.north_east[axis])
        )
    };
    format!("{} and {}", side(0), side(1))
}

/// Refuses a category at the `places` that no reading has. Unless the user `allows` it, also refuses
/// numbers so unlike the readings' that they are likely to be in another unit.
pub fn check_covariates(
    readings: &Sites,
    places: &Sites,
    rows: &[Row<'_>],
    allows: bool,
) -> Result<()> {
    for (read, wanted) in readings.covariates.iter().zip(&places.covariates) {
        match (&read.values, &wanted.values) {
            (Values::Categories(known), Values::Categories(asked)) => {
                let known: HashSet<&String> = known.iter().collect();
                if let Some(place) = asked.iter().position(|category| !known.contains(category)) {
                    bail!(rows[place].unexpected(&read.name, "a category that some reading has"));
                }
            }
            (Values::Numbers(known), Values::Numbers(asked)) if !allows && !known.is_empty() => {
                let [least, greatest] = [0.0, 1.0].map(|share| quantile(known, share));
                let ranges_beyond =
                    |value: f64| (least - value).max(value - greatest) / (greatest - least);
                let beyond = Vec::from_iter(asked.iter().map(|&value| ranges_beyond(value)));
                let furthest = descending_order(&beyond)[0];
                if beyond[furthest] > MOST_RANGES_BEYOND
                    || quantile(&beyond, 0.5) > MOST_RANGES_BEYOND_FOR_HALF
                {
                    let expected = format!(
                        "near the readings' range of {} to {}. Is it in their unit? To map \
                         it even so, add --extrapolate",
                        number(least),
                        number(greatest)
                    );
                    bail!(rows[furthest].unexpected(&read.name, expected));
                }
            }
            _ => {}
        }
    }
    Ok(())
}
