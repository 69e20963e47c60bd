use std::cmp::Reverse;
use std::sync::OnceLock;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use serde::{Deserialize, Serialize};
use wherenext_traits::check::{self, Requirement};

use super::edge::Edge;
use super::exits::Exits;
use super::frontier;
use super::segments::Segments;
use crate::plane::check_points;
use crate::{Error, Neighbours};

/// No sum of such costs overflows.
const EDGE_COST: Requirement =
    Requirement::new("between 0 and 10^200", |cost| (0.0..=1e200).contains(&cost));

/// A road network: nodes on a map, and edges between them. Parallel edges and loops are allowed.
///
/// A journey starts and ends at a node's number, or at a point that [`snap`](Self::snap) has put
/// on its road.
///
/// A network is also a [`TravelCost`](crate::TravelCost) whose sites are its nodes. That searches for
/// each answer and stores no table, so past a few thousand sites prefer it to [`between`](Self::between).
///
/// ```
/// use wherenext_geo::{Edge, Roads};
///
/// let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]];
/// let edges = [Edge::two_way(0, 1, 1.0), Edge::two_way(1, 2, 1.0), Edge::one_way(0, 2, 1.5)];
/// let roads = Roads::new(&corners, &edges)?;
/// assert_eq!(roads.costs_from(0)?[2], Some(1.5));
///
/// // A house a quarter of the way along the first edge.
/// let house = roads.snap([0.25, -0.2])?;
/// let way_home = roads.route(2, house)?.unwrap();
/// assert_eq!(way_home.edges, [1, 0]);
/// assert_eq!(way_home.cost, 1.75);
/// # Ok::<(), wherenext_geo::Error>(())
/// ```
#[doc(alias = "graph", alias = "network")]
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Roads {
    points: Vec<[f64; 2]>,
    edges: Vec<Edge>,
    /// Whether [`linking`](Self::linking) made it, so that edges may cut past the nodes of a road.
    pub(super) linked: bool,
    #[serde(skip)]
    pub(super) exits: Exits,
    /// The ways into each node, built when they are first needed.
    #[serde(skip)]
    pub(super) entrances: OnceLock<Exits>,
    /// The width of a band of costs in a search.
    #[serde(skip)]
    pub(super) band_width: f64,
    /// The indexes for snapping, each built when it is first needed.
    #[serde(skip)]
    pub(super) node_index: OnceLock<Result<Neighbours, Error>>,
    #[serde(skip)]
    pub(super) segment_index: OnceLock<Segments>,
}

#[derive(Deserialize)]
struct Unchecked {
    points: Vec<[f64; 2]>,
    edges: Vec<Edge>,
    #[serde(default)]
    linked: bool,
}

impl TryFrom<Unchecked> for Roads {
    type Error = Error;

    fn try_from(stored: Unchecked) -> Result<Self, Error> {
        let mut roads = Self::new(&stored.points, &stored.edges)?;
        roads.linked = stored.linked;
        Ok(roads)
    }
}

impl Roads {
    /// The most nodes, and the most edges, in a network. Both are numbered in 32 bits.
    pub const MOST_EDGES: usize = u32::MAX as usize;

    /// The network with a node at each of `points`, and these edges.
    ///
    /// Fails without a point, on an edge to a missing node, or on a cost outside 0 to 10²⁰⁰.
    pub fn new(points: &[[f64; 2]], edges: &[Edge]) -> Result<Self, Error> {
        check::count("the number of nodes", points.len(), 1..=Self::MOST_EDGES)?;
        check::count("the number of edges", edges.len(), 0..=Self::MOST_EDGES)?;
        check_points("points", points)?;
        check_edges(edges, points.len())?;

        Ok(Self {
            points: points.to_vec(),
            edges: edges.to_vec(),
            linked: false,
            exits: Exits::new(points.len(), edges),
            entrances: OnceLock::new(),
            band_width: frontier::band_width(edges),
            node_index: OnceLock::new(),
            segment_index: OnceLock::new(),
        })
    }

    /// Where each node is.
    pub fn points(&self) -> &[[f64; 2]] {
        &self.points
    }

    /// The edges, as a [`Route`](crate::Route) numbers them.
    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// The groups of nodes that can all be driven to from one another, largest first, each in
    /// increasing order.
    #[doc(alias = "strongly connected components")]
    pub fn components(&self) -> Vec<Vec<usize>> {
        let nodes = self.points.len();
        let mut graph = DiGraph::<(), ()>::with_capacity(nodes, self.exits.count());
        for _ in 0..nodes {
            graph.add_node(());
        }
        for from in 0..nodes {
            for exit in self.exits.of(from) {
                graph.add_edge(NodeIndex::new(from), NodeIndex::from(exit.to), ());
            }
        }

        let mut groups = Vec::new();
        for component in kosaraju_scc(&graph) {
            let mut group: Vec<usize> = component.into_iter().map(NodeIndex::index).collect();
            group.sort_unstable();
            groups.push(group);
        }
        groups.sort_unstable_by_key(|group| (Reverse(group.len()), group[0]));
        groups
    }
}

fn check_edges(edges: &[Edge], nodes: usize) -> Result<(), Error> {
    let mut ends: Vec<usize> = edges.iter().map(|edge| edge.from).collect();
    check::indices("the edges' starts", &ends, nodes)?;

    ends.clear();
    ends.extend(edges.iter().map(|edge| edge.to));
    check::indices("the edges' ends", &ends, nodes)?;

    let costs: Vec<f64> = edges.iter().map(|edge| edge.cost).collect();
    Ok(EDGE_COST.all("the edges' costs", &costs)?)
}
