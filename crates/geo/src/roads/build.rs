//! Networks from points along roads, and from lines.

use std::collections::HashMap;
use std::sync::OnceLock;

use wherenext_traits::check;

use super::edge::{Edge, Traffic};
use super::network::Roads;
use crate::plane::distance;
use crate::{Error, Neighbours};

/// About this many points tell at once if a radius would link everything to everything.
const SAMPLED_POINTS: usize = 64;
/// Memory is checked again after this many points, in case the sample missed a dense cluster.
const POINTS_PER_CHECK: usize = 64;
/// A link takes an edge in a growing list, its copy in the network, and two exits.
const BYTES_PER_LINK: usize = 128;

impl Roads {
    /// Joins every two `points` at most `radius` apart by a straight two-way road.
    ///
    /// On the centres of the cells that a vehicle has driven through, this recovers its roads.
    pub fn linking(points: &[[f64; 2]], radius: f64) -> Result<Self, Error> {
        let index = Neighbours::of(points)?;
        check_room_for(estimated_links(points, &index, radius)?, 0)?;

        let mut edges = Vec::new();
        for (from, &point) in points.iter().enumerate() {
            for neighbour in index.within(point, radius)? {
                if neighbour.index > from {
                    edges.push(Edge::two_way(from, neighbour.index, neighbour.distance));
                }
            }
            if from % POINTS_PER_CHECK == 0 {
                check_room_for(edges.len(), edges.len())?;
            }
        }

        let mut roads = Self::new(points, &edges)?;
        roads.linked = true;
        roads.node_index = OnceLock::from(Ok(index));
        Ok(roads)
    }

    /// The network along some lines, at their lengths.
    ///
    /// Every vertex is a node. Lines join where they have a vertex with the same coordinates, so a
    /// bridge is not a junction.
    pub fn along(lines: &[(impl AsRef<[[f64; 2]]>, Traffic)]) -> Result<Self, Error> {
        let mut nodes = Nodes::default();
        let mut edges = Vec::new();
        for (line, traffic) in lines {
            let mut previous = None;
            for &point in line.as_ref() {
                let to = nodes.number_of(point);
                if let Some(from) = previous
                    && from != to
                {
                    edges.push(Edge {
                        from,
                        to,
                        cost: distance(nodes.points[from], point),
                        traffic: *traffic,
                    });
                }
                previous = Some(to);
            }
        }
        Self::new(&nodes.points, &edges)
    }

    /// The same roads with nodes added evenly along any edge that costs more than `longest`, so that
    /// a survey can stop along a straight road. The old nodes keep their numbers.
    ///
    /// ```
    /// use wherenext_geo::{Roads, Traffic};
    ///
    /// let road = Roads::along(&[([[0.0, 0.0], [3.0, 0.0]], Traffic::OneWay)])?.subdivided(1.0)?;
    /// assert_eq!(road.points(), [[0.0, 0.0], [3.0, 0.0], [1.0, 0.0], [2.0, 0.0]]);
    /// assert_eq!(road.costs_from(2)?, [None, Some(2.0), Some(0.0), Some(1.0)]);
    /// # Ok::<(), wherenext_geo::Error>(())
    /// ```
    pub fn subdivided(&self, longest: f64) -> Result<Self, Error> {
        check::POSITIVE.one("longest", longest)?;
        let pieces_of = |edge: &Edge| (edge.cost / longest).ceil().max(1.0);
        let total = self.edges().iter().map(pieces_of).sum::<f64>() as usize;
        check::memory(
            format_args!("a network of {total} edges"),
            &[BYTES_PER_LINK, total],
            "allow longer ones",
        )?;

        let mut points = self.points().to_vec();
        let mut edges = Vec::with_capacity(total);
        for edge in self.edges() {
            let pieces = pieces_of(edge);
            let [start, end] = [points[edge.from], points[edge.to]];
            let mut piece = Edge {
                cost: edge.cost / pieces,
                ..*edge
            };
            for step in 1..pieces as usize {
                let along =
                    |axis: usize| start[axis] + (end[axis] - start[axis]) * step as f64 / pieces;
                edges.push(Edge {
                    to: points.len(),
                    ..piece
                });
                piece.from = points.len();
                points.push([0, 1].map(along));
            }
            edges.push(piece);
        }
        Self::new(&points, &edges)
    }
}

fn estimated_links(points: &[[f64; 2]], index: &Neighbours, radius: f64) -> Result<usize, Error> {
    let stride = 1 + points.len() / SAMPLED_POINTS;
    let mut neighbours = 0;
    for &point in points.iter().step_by(stride) {
        // A point is among its own neighbours.
        neighbours += index.within(point, radius)?.len() - 1;
    }
    Ok(neighbours * stride / 2)
}

/// Requires room for a network of this many `links`, of which some are already `listed`.
fn check_room_for(links: usize, listed: usize) -> Result<(), Error> {
    check::memory_growth(
        format_args!("linking about {links} pairs of points"),
        &[size_of::<Edge>(), listed],
        &[BYTES_PER_LINK, links],
        "use a smaller radius",
    )?;
    Ok(())
}

/// Distinct points, numbered as they are met.
#[derive(Default)]
struct Nodes {
    points: Vec<[f64; 2]>,
    numbers: HashMap<[u64; 2], usize>,
}

impl Nodes {
    fn number_of(&mut self, point: [f64; 2]) -> usize {
        // Adding zero makes −0 and 0 one key.
        let key = point.map(|coordinate| (coordinate + 0.0).to_bits());
        *self.numbers.entry(key).or_insert_with(|| {
            self.points.push(point);
            self.points.len() - 1
        })
    }
}
