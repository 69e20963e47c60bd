//! Putting a point on its road.

use rstar::PointDistance;
use serde::{Deserialize, Serialize};
use wherenext_traits::InvalidInput;

use super::location::Location;
use super::network::Roads;
use super::segments::{Segment, Segments};
use crate::plane::{check_points, distance};
use crate::{Error, Neighbours};

/// A point, put on its road by [`Roads::snap`].
///
/// Give it whole to [`Roads::route`], [`Roads::costs_from`] or [`Roads::between`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Snapped {
    /// Where it is in the network.
    pub location: Location,
    /// Where that is on the map.
    pub point: [f64; 2],
    /// How far the original point is from there. No travel cost includes it.
    pub distance: f64,
    /// The node at the nearer end of its edge, for when only a node will do. That can be half an
    /// edge away, and a route from it leaves that part out.
    pub index: usize,
}

impl From<Snapped> for Location {
    fn from(snapped: Snapped) -> Self {
        snapped.location
    }
}

impl Roads {
    /// Puts `point` on the nearest road, at the nearest place along it.
    ///
    /// Travel from there counts the part of the edge that is driven, and respects one-way traffic.
    ///
    /// ```
    /// use wherenext_geo::{Roads, Traffic};
    ///
    /// // A long road, and a lane that ends just beside its middle.
    /// let road = vec![[0.0, 0.0], [10.0, 0.0]];
    /// let lane = vec![[10.0, 0.0], [10.0, 0.5], [5.0, 0.5]];
    /// let roads = Roads::along(&[(road, Traffic::TwoWay), (lane, Traffic::TwoWay)])?;
    ///
    /// let car = roads.snap([5.0, 0.125])?;
    /// assert_eq!(car.point, [5.0, 0.0]);
    /// assert_eq!(car.distance, 0.125);
    /// assert_eq!(roads.route(car, roads.snap([0.0, 0.0])?)?.unwrap().cost, 5.0);
    /// # Ok::<(), wherenext_geo::Error>(())
    /// ```
    ///
    /// In a network from [`linking`](Self::linking), links cut corners and overlap, and it is the
    /// nodes that mark the road. There a point goes to the nearest link of its nearest node.
    ///
    /// The first call builds an index, and each call then takes logarithmic time.
    #[doc(alias = "map matching", alias = "nearest edge")]
    pub fn snap(&self, point: [f64; 2]) -> Result<Snapped, Error> {
        check_points("point", &[point])?;
        let segment = if self.linked {
            self.nearest_link(point)?
        } else {
            self.nearest_segment(point)?
        };

        let foot = segment.foot_of(point);
        let [start, end] = segment.nodes;
        let nearer_end = if foot.fraction <= 0.5 { start } else { end };
        let location = match segment.edge {
            Some(edge) if !foot.is_at_node() => Location::OnEdge {
                edge,
                fraction: foot.fraction,
            },
            _ => Location::Node(nearer_end),
        };
        Ok(Snapped {
            location,
            point: foot.point,
            distance: distance(point, foot.point),
            index: nearer_end,
        })
    }

    fn nearest_segment(&self, point: [f64; 2]) -> Result<Segment, InvalidInput> {
        let segments = self
            .segment_index
            .get_or_init(|| Segments::new(self.points(), self.edges()));
        let nearest = segments.nearest(point);
        nearest.ok_or(InvalidInput::Empty { argument: "points" })
    }

    /// The nearest of the edges that leave the node nearest to `point`, or else that node.
    fn nearest_link(&self, point: [f64; 2]) -> Result<Segment, Error> {
        let nodes = self
            .node_index
            .get_or_init(|| Neighbours::of(self.points()));
        let node = nodes.as_ref().map_err(Error::clone)?.nearest(point)?.index;

        let mut nearest = Segment::of_node(self.points(), node);
        for exit in self.exits.of(node) {
            let link = Segment::of_edge(self.points(), self.edges(), exit.edge as usize);
            if link.distance_2(&point) < nearest.distance_2(&point) {
                nearest = link;
            }
        }
        Ok(nearest)
    }
}
