use rstar::RTree;
use rstar::primitives::GeomWithData;
use serde::{Deserialize, Serialize};
use wherenext_traits::check::{self, Requirement};

use crate::Error;

/// The straight-line distance between two points on a map.
pub fn distance(from: [f64; 2], to: [f64; 2]) -> f64 {
    (from[0] - to[0]).hypot(from[1] - to[1])
}

/// The closest of some points.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Neighbour {
    /// Its position among them.
    pub index: usize,
    /// How far away it is.
    pub distance: f64,
}

/// For each of `places`, the closest of `targets` on the map, in logarithmic time each.
///
/// Fails without targets, or on a coordinate that is NaN or beyond ±10¹⁵⁰.
pub fn nearest(places: &[[f64; 2]], targets: &[[f64; 2]]) -> Result<Vec<Neighbour>, Error> {
    let squarable = Requirement::new("a number within ±10^150", |x| x.abs() <= 1e150);
    squarable.rows("places", places.as_flattened(), 2)?;
    squarable.rows("targets", targets.as_flattened(), 2)?;
    check::not_empty("targets", targets)?;
    let tree =
        RTree::bulk_load(targets.iter().zip(0..).map(|(&point, index)| GeomWithData::new(point, index)).collect());
    let closest = |&place: &[f64; 2]| {
        tree.nearest_neighbor(&place)
            .map(|found| Neighbour { index: found.data, distance: distance(place, *found.geom()) })
    };
    Ok(places.iter().filter_map(closest).collect())
}
