//! The convex hull of some points.

use std::f64::consts::TAU;

use wherenext_traits::check;

use crate::{Area, Error};

/// A margin goes round a corner in steps of a sixteenth of a turn.
const DIRECTIONS: u8 = 16;

impl Area {
    /// The smallest outline with no dents that holds `points`, pushed outwards by a `margin`.
    ///
    /// ```
    /// let points = [[0.0, 0.0], [4.0, 0.0], [1.0, 1.0], [0.0, 3.0]];
    /// assert_eq!(wherenext_geo::Area::hull(&points, 0.0)?.size(), 6.0);
    ///
    /// // A margin of 1 adds the perimeter of 12, and nearly a unit circle.
    /// assert!((wherenext_geo::Area::hull(&points, 1.0)?.size() - 21.1).abs() < 0.1);
    /// # Ok::<(), wherenext_geo::Error>(())
    /// ```
    ///
    /// Source: [Andrew (1979)](https://doi.org/10.1016/0020-0190(79)90072-3).
    #[doc(alias("convex hull", "chull", "buffer"))]
    pub fn hull(points: &[[f64; 2]], margin: f64) -> Result<Self, Error> {
        check::not_empty("points", points)?;
        check::BOUNDED.rows("points", points.as_flattened(), 2)?;
        check::AMOUNT.one("margin", margin)?;

        let mut widened = Vec::new();
        for [x, y] in corners(points.to_vec()) {
            for step in 0..DIRECTIONS {
                let (north, east) = (TAU * f64::from(step) / f64::from(DIRECTIONS)).sin_cos();
                widened.push([x + margin * east, y + margin * north]);
            }
        }
        Self::new(vec![vec![corners(widened)]])
    }
}

/// The hull's corners, anticlockwise.
fn corners(mut points: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    points.sort_unstable_by(|one, other| {
        one[0]
            .total_cmp(&other[0])
            .then(one[1].total_cmp(&other[1]))
    });
    points.dedup();
    if points.len() < 3 {
        return points;
    }
    [half_hull(points.iter()), half_hull(points.iter().rev())].concat()
}

/// The chain that only turns left on its way through sorted `points`, without its last.
fn half_hull<'a>(points: impl Iterator<Item = &'a [f64; 2]>) -> Vec<[f64; 2]> {
    let mut chain: Vec<[f64; 2]> = Vec::new();
    for &[x, y] in points {
        while let [.., before, last] = chain[..]
            && (last[0] - before[0]) * (y - before[1]) <= (last[1] - before[1]) * (x - before[0])
        {
            chain.pop();
        }
        chain.push([x, y]);
    }
    chain.pop();
    chain
}
