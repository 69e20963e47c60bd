use std::collections::BTreeMap;

use rstar::primitives::{GeomWithData, Line};
use rstar::{AABB, RTree, RTreeObject};
use serde::{Deserialize, Serialize};
use wherenext_traits::check;

use crate::plane::{cross, distance, dot, offset};
use crate::ring::Side;
use crate::{Area, Error};

/// The least tolerance, relative to the largest coordinate: a few thousand rounding errors.
const LEAST_TOLERANCE: f64 = 1e-12;
/// The most, likewise. No two vertices are this far apart, and more could overflow.
const MOST_TOLERANCE: f64 = 4.0;

/// A border between two areas.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Border {
    /// Their positions in the list, the lower first.
    pub areas: [usize; 2],
    /// Its length.
    pub length: f64,
}

/// The pairs of areas that share a border, in order. Areas that meet only at a corner do not.
///
/// Two sides count as one where they run within `tolerance` of each other, for longer than that.
/// They need not have the same vertices. With 0, only rounding error is forgiven, which is right
/// for outlines cut from one map.
///
/// ```
/// use wherenext_geo::{Area, shared_borders};
///
/// let plot = |x: f64, y: f64| {
///     Area::new(vec![vec![vec![[x, y], [x + 2.0, y], [x + 2.0, y + 2.0], [x, y + 2.0]]]])
/// };
/// let plots = [plot(0.0, 0.0)?, plot(2.0, 0.5)?, plot(-2.0, -2.0)?];
///
/// let borders = shared_borders(&plots, 0.0)?;
/// assert_eq!(borders.len(), 1);
/// assert_eq!(borders[0].areas, [0, 1]);
/// assert_eq!(borders[0].length, 1.5);
/// # Ok::<(), wherenext_geo::Error>(())
/// ```
#[doc(alias = "adjacency", alias = "rook contiguity")]
pub fn shared_borders(areas: &[Area], tolerance: f64) -> Result<Vec<Border>, Error> {
    let sides = Sides::new(areas, tolerance)?;
    let mut lengths = BTreeMap::new();
    sides.for_each_close_pair(|owners, side, other| {
        let shared = overlap(side, other, sides.tolerance);
        if shared > 0.0 {
            *lengths.entry(owners).or_default() += shared;
        }
    });

    let borders = lengths
        .into_iter()
        .map(|(areas, length)| Border { areas, length });
    Ok(borders.collect())
}

/// The sides of some areas, indexed by where they are.
pub(crate) struct Sides<'a> {
    areas: &'a [Area],
    tree: RTree<GeomWithData<Line<[f64; 2]>, usize>>,
    /// The tolerance that was asked for, raised to cover rounding error.
    pub tolerance: f64,
}

impl<'a> Sides<'a> {
    pub fn new(areas: &'a [Area], tolerance: f64) -> Result<Self, Error> {
        check::NON_NEGATIVE.one("tolerance", tolerance)?;
        let largest = largest_coordinate(areas);
        let lines = owned_sides(areas)
            .map(|(owner, side)| GeomWithData::new(Line::new(side.from, side.to), owner));
        Ok(Self {
            areas,
            tree: RTree::bulk_load(lines.collect()),
            tolerance: tolerance.clamp(LEAST_TOLERANCE * largest, MOST_TOLERANCE * largest),
        })
    }

    /// Visits each two sides of different areas whose boxes come within the tolerance. Their areas'
    /// positions come first, in increasing order.
    pub fn for_each_close_pair(&self, mut visit: impl FnMut([usize; 2], Side, Side)) {
        for (owner, side) in owned_sides(self.areas) {
            let reach = box_around(side, self.tolerance);
            for other in self.tree.locate_in_envelope_intersecting(&reach) {
                if other.data > owner {
                    let Line { from, to } = *other.geom();
                    visit([owner, other.data], side, Side { from, to });
                }
            }
        }
    }
}

/// Every side that has a length, with the position of its area.
fn owned_sides(areas: &[Area]) -> impl Iterator<Item = (usize, Side)> {
    areas
        .iter()
        .enumerate()
        .flat_map(|(owner, area)| area.sides().map(move |side| (owner, side)))
        .filter(|(_, side)| distance(side.from, side.to) > 0.0)
}

fn largest_coordinate(areas: &[Area]) -> f64 {
    owned_sides(areas)
        .flat_map(|(_, side)| side.from)
        .map(f64::abs)
        .fold(0.0, f64::max)
}

fn box_around(side: Side, margin: f64) -> AABB<[f64; 2]> {
    let tight = Line::new(side.from, side.to).envelope();
    let lower = tight.lower().map(|coordinate| coordinate - margin);
    let upper = tight.upper().map(|coordinate| coordinate + margin);
    AABB::from_corners(lower, upper)
}

/// A point, measured from the start of a side.
struct Relative {
    along: f64,
    across: f64,
}

/// How far `other` runs along `side`, if it stays within `tolerance` of it all that way.
fn overlap(side: Side, other: Side, tolerance: f64) -> f64 {
    let length = distance(side.from, side.to);
    let direction = offset(side.from, side.to).map(|step| step / length);
    let relative = |point| Relative {
        along: dot(offset(side.from, point), direction),
        across: cross(direction, offset(side.from, point)),
    };
    let start = relative(other.from);
    let end = relative(other.to);

    // The part of the side that has the other beside it.
    let low = start.along.min(end.along).clamp(0.0, length);
    let high = start.along.max(end.along).clamp(0.0, length);
    let gap_at = |along: f64| {
        let fraction = (along - start.along) / (end.along - start.along);
        (start.across + fraction * (end.across - start.across)).abs()
    };

    if high - low > tolerance && gap_at(low).max(gap_at(high)) <= tolerance {
        high - low
    } else {
        0.0
    }
}
