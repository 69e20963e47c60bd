//! Which areas touch each other.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::borders::Sides;
use crate::plane::{cross, distance, dot, offset};
use crate::ring::Side;
use crate::{Area, Error, shared_borders};

/// What two areas must share to be [`neighbours`]. The names are those of the chess pieces that move
/// between such squares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Contiguity {
    /// A point, at least. This is the default of R's `poly2nb`.
    Queen,
    /// A stretch of border, as in [`shared_borders`].
    Rook,
}

/// The pairs of neighbouring areas, as positions in the list. Each pair comes once, with the lower
/// position first, and the pairs are in order. An island is in none.
///
/// Two outlines share a point if they cross, or come within `tolerance` of each other, in the map's
/// units. Neither needs a vertex there, so a corner on the middle of another area's side counts.
/// With 0, only rounding error is forgiven, which is right for outlines cut from one map.
///
/// ```
/// use wherenext_geo::{Area, Contiguity, neighbours};
///
/// let plot = |x: f64, y: f64| {
///     Area::new(vec![vec![vec![[x, y], [x + 2.0, y], [x + 2.0, y + 2.0], [x, y + 2.0]]]])
/// };
/// let plots = [plot(0.0, 0.0)?, plot(2.0, 0.5)?, plot(-2.0, -2.0)?];
///
/// assert_eq!(neighbours(&plots, Contiguity::Rook, 0.0)?, [(0, 1)]);
/// assert_eq!(neighbours(&plots, Contiguity::Queen, 0.0)?, [(0, 1), (0, 2)]);
/// # Ok::<(), wherenext_geo::Error>(())
/// ```
///
/// Time grows as n log n in the vertices, while the box around each side meets few others. Only
/// outlines are compared: an area inside another is its neighbour only if it touches a hole's edge.
/// Longitudes 180° and −180° do not meet.
///
/// The definitions are those of [spdep](https://r-spatial.github.io/spdep/reference/poly2nb.html).
#[doc(alias("neighbors", "poly2nb", "queen contiguity", "spatial weights"))]
pub fn neighbours(
    areas: &[Area],
    contiguity: Contiguity,
    tolerance: f64,
) -> Result<Vec<(usize, usize)>, Error> {
    if contiguity == Contiguity::Rook {
        let borders = shared_borders(areas, tolerance)?;
        return Ok(borders.iter().map(|border| border.areas.into()).collect());
    }

    let sides = Sides::new(areas, tolerance)?;
    let mut pairs = BTreeSet::new();
    sides.for_each_close_pair(|owners, side, other| {
        if !pairs.contains(&owners) && touch(side, other, sides.tolerance) {
            pairs.insert(owners);
        }
    });
    Ok(pairs.into_iter().map(Into::into).collect())
}

/// Whether two sides come within `tolerance`. Unless they cross, they are closest at an end of one.
fn touch(one: Side, other: Side, tolerance: f64) -> bool {
    let ends_near = |side: Side, target: Side| {
        gap(side.from, target) <= tolerance || gap(side.to, target) <= tolerance
    };
    ends_near(one, other) || ends_near(other, one) || passes_through(one, other)
}

/// The distance from a `point` to the nearest point of a `side`.
fn gap(point: [f64; 2], side: Side) -> f64 {
    let along = offset(side.from, side.to);
    let to_point = offset(side.from, point);
    let fraction = (dot(to_point, along) / dot(along, along)).clamp(0.0, 1.0);
    distance(to_point, along.map(|step| fraction * step))
}

/// Whether `other` goes from one hand of `side` to the other, between the ends of `side`.
fn passes_through(side: Side, other: Side) -> bool {
    let along = offset(side.from, side.to);
    let ends = [other.from, other.to].map(|end| offset(side.from, end));
    let [start_across, end_across] = ends.map(|end| cross(along, end));
    if (start_across > 0.0) == (end_across > 0.0) {
        return false;
    }
    // The crossing is placed, so that rounding cannot join separate sides that lie on one line.
    let fraction = start_across / (start_across - end_across);
    let [start_along, end_along] = ends.map(|end| dot(along, end));
    let crossing = start_along + fraction * (end_along - start_along);
    (0.0..=dot(along, along)).contains(&crossing)
}
