use std::collections::VecDeque;

use rstar::primitives::GeomWithData;
use rstar::{AABB, RTree, SelectionFunction};
use serde::{Deserialize, Serialize};
use wherenext_traits::TravelCost;
use wherenext_traits::check::{self, Requirement};

use crate::Error;
use crate::plane::{check_points, distance};

const COST: Requirement = Requirement::new("a cost that is not negative", |cost| cost >= 0.0);
const ZERO: Requirement = Requirement::new("0", |cost| cost == 0.0);

/// The cost of travel between every two of some sites.
///
/// It comes from [`Roads::between`](crate::Roads::between), or from a router of your own.
///
/// ```
/// use wherenext_geo::{TravelCost, TravelTable};
///
/// let downstream_only = TravelTable::new(&[[Some(0.0), Some(2.5)], [None, Some(0.0)]])?;
/// assert_eq!(downstream_only.cost(0, 1), Some(2.5));
/// assert_eq!(downstream_only.cost(1, 0), None);
/// # Ok::<(), wherenext_geo::Error>(())
/// ```
#[doc(alias = "distance matrix", alias = "origin-destination matrix")]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Vec<Option<f64>>>", into = "Vec<Vec<Option<f64>>>")]
pub struct TravelTable {
    pub(crate) sites: usize,
    /// A row for each start. Infinite where there is no route.
    pub(crate) costs: Vec<f64>,
}

impl TravelTable {
    /// Requires some sites, and room for 8 bytes for each pair of them.
    pub(crate) fn check_size(sites: usize) -> Result<usize, Error> {
        check::memory(
            format_args!("a table of travel between {sites} sites"),
            &[size_of::<f64>(), sites, sites],
            "use fewer, or `StraightLines`",
        )?;
        Ok(check::count("the number of sites", sites, 1..=usize::MAX)?)
    }

    /// A table with a row for each start, and `None` where there is no route. It must be square,
    /// with 0 from each site to itself.
    pub fn new(rows: &[impl AsRef<[Option<f64>]>]) -> Result<Self, Error> {
        let sites = Self::check_size(rows.len())?;
        for row in rows {
            check::length("a row", row.as_ref().len(), sites)?;
        }

        let costs: Vec<f64> = rows
            .iter()
            .flat_map(AsRef::as_ref)
            .map(|cost| cost.unwrap_or(f64::INFINITY))
            .collect();
        COST.rows("rows", &costs, sites)?;

        let diagonal: Vec<f64> = (0..sites).map(|site| costs[site * sites + site]).collect();
        ZERO.all("the diagonal", &diagonal)?;
        Ok(Self { sites, costs })
    }
}

impl TryFrom<Vec<Vec<Option<f64>>>> for TravelTable {
    type Error = Error;

    fn try_from(rows: Vec<Vec<Option<f64>>>) -> Result<Self, Error> {
        Self::new(&rows)
    }
}

impl From<TravelTable> for Vec<Vec<Option<f64>>> {
    fn from(table: TravelTable) -> Self {
        let row = |from| (0..table.sites).map(|to| table.cost(from, to)).collect();
        (0..table.sites).map(row).collect()
    }
}

impl TravelCost for TravelTable {
    fn sites(&self) -> usize {
        self.sites
    }

    fn cost(&self, from: usize, to: usize) -> Option<f64> {
        if_reachable(self.costs[from * self.sites + to])
    }
}

/// A cost, or `None` for the infinity that stands for no route.
pub(crate) fn if_reachable(cost: f64) -> Option<f64> {
    cost.is_finite().then_some(cost)
}

/// Travel in straight lines between points, as by boat or drone. It stores no table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<[f64; 2]>")]
pub struct StraightLines(Vec<[f64; 2]>);

impl StraightLines {
    /// Sites at these points.
    pub fn between(points: &[[f64; 2]]) -> Result<Self, Error> {
        Self::try_from(points.to_vec())
    }
}

impl TryFrom<Vec<[f64; 2]>> for StraightLines {
    type Error = Error;

    fn try_from(points: Vec<[f64; 2]>) -> Result<Self, Error> {
        check_points("points", &points)?;
        Ok(Self(points))
    }
}

impl TravelCost for StraightLines {
    fn sites(&self) -> usize {
        self.0.len()
    }

    fn cost(&self, from: usize, to: usize) -> Option<f64> {
        Some(distance(self.0[from], self.0[to]))
    }

    /// A breadth-first search that takes each site out of a spatial index as it is reached.
    fn hops_from(&self, from: usize, longest: f64, can_stop: &[bool]) -> Vec<Option<u32>> {
        let others = (0..self.0.len()).filter(|&site| site != from);
        let entries = others.map(|site| GeomWithData::new(self.0[site], site));
        let mut unreached = RTree::bulk_load(entries.collect());

        let mut hops = vec![None; self.0.len()];
        let mut queue = VecDeque::from([(from, 0)]);
        while let Some((near, count)) = queue.pop_front() {
            hops[near] = Some(count);
            if unreached.size() > 0 && (near == from || can_stop[near]) {
                let disc = Disc {
                    centre: self.0[near],
                    radius: longest,
                };
                let reached = unreached.drain_with_selection_function(disc);
                queue.extend(reached.map(|far| (far.data, count + 1)));
            }
        }
        hops
    }

    fn hops_to(&self, to: usize, longest: f64, can_stop: &[bool]) -> Vec<Option<u32>> {
        self.hops_from(to, longest, can_stop)
    }
}

/// Selects the sites within a distance, with the same rounding as a travel cost.
struct Disc {
    centre: [f64; 2],
    radius: f64,
}

impl SelectionFunction<GeomWithData<[f64; 2], usize>> for Disc {
    fn should_unpack_parent(&self, bounds: &AABB<[f64; 2]>) -> bool {
        distance(self.centre, bounds.min_point(&self.centre)) <= self.radius
    }

    fn should_unpack_leaf(&self, site: &GeomWithData<[f64; 2], usize>) -> bool {
        distance(self.centre, *site.geom()) <= self.radius
    }
}
