//! Integrating out σ and ρ, by the trapezium rule on a lattice that is fitted to their posterior.
//!
//! The lattice is centred on the peak, and spaced and sheared by the curvature there, much as in
//! [Rue, Martino and Chopin (2009)](https://doi.org/10.1111/j.1467-9868.2008.00700.x). It then grows
//! outwards for as long as its nodes count, so the posterior need not be normal.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wherenext_traits::check;

use super::peak::{Peak, Search};
use super::{Conditional, Point, Sar, variation_at};
use crate::Error;
use crate::fay_herriot::classic::Normals;
use crate::fay_herriot::effects::Node;
use crate::fay_herriot::integrated::{DEPTH, Integrator, normalised};

/// Nodes are this many standard deviations apart. That gets a normal's variance right to 0.2%.
const STEP_IN_SDS: f64 = 1.4;

/// They are no further apart than this in ln σ and Fisher's z, since a wide posterior is skewed.
const LONGEST_STEPS: [f64; 2] = [0.5, 0.6];

/// As ρ nears 1, ln σ falls by at most this much for each unit of Fisher's z.
const MOST_SHEAR: f64 = 2.0;

/// A normal posterior puts 0.31 on the central node. With more than this, the steps are halved.
const MOST_WEIGHT: f64 = 0.5;

/// A normal posterior takes about 40 nodes. With more than this, the steps are doubled.
const MOST_NODES: usize = 400;
const MOST_RESCALINGS: usize = 6;

/// The peak only centres the lattice, so its log density is not needed to better than this.
const TOLERANCE: f64 = 0.05;

/// A node has six numbers for each area, and its component two more.
const BYTES_PER_AREA: usize = 64;

/// The log density of Fisher's z, where ρ over its limit has a density proportional to 1 − ρ².
fn log_prior(fisher_z: f64) -> f64 {
    -4.0 * fisher_z.cosh().ln()
}

/// The nodes that count. The search starts from the best node of `independent` effects.
pub(in crate::fay_herriot) fn integrate(
    integrator: &Integrator<'_>,
    sar: &Sar,
    independent: &Node,
) -> Result<Vec<Node>, Error> {
    let guess = 0.5 * independent.variation.variance.ln();
    let mut normals = independent.normals.clone();
    let mut peak = find_peak(integrator, sar, &normals, |search| search.start_near(guess));
    if integrator.has_counts {
        // Stand-ins depend on what the neighbours say, and the peak on the stand-ins.
        normals = integrator
            .node(variation_at(peak.point), normals, f64::MIN)?
            .normals;
        peak = find_peak(integrator, sar, &normals, |_| peak.point);
    }

    let mut lattice = Lattice::around(&peak);
    let mut adequate = None;
    for _ in 0..MOST_RESCALINGS {
        let rescaling = match lattice.fill(integrator, &normals)? {
            Some(nodes) if nodes.iter().all(|node| node.weight <= MOST_WEIGHT) => return Ok(nodes),
            Some(nodes) => {
                adequate = Some(nodes);
                0.5
            }
            None if adequate.is_some() => break,
            None => 2.0,
        };
        lattice.steps = lattice.steps.map(|step| rescaling * step);
    }
    let problem = "the variance between areas and their correlation have no finite estimates";
    adequate.ok_or(Error::Model(problem.into()))
}

fn find_peak(
    integrator: &Integrator<'_>,
    sar: &Sar,
    normals: &Normals,
    start: impl FnOnce(&Search<'_>) -> Point,
) -> Peak {
    let log_density = |point: Point| {
        let variation = variation_at(point);
        let given = Conditional::new(sar, integrator.basis, &integrator.prior, variation, normals);
        Some(given.ok()?.log_evidence + integrator.log_prior(variation) + log_prior(point[1]))
    };
    let search = Search {
        objective: &log_density,
        least_log_sd: integrator.least_log_sd(),
        tolerance: TOLERANCE,
    };
    search.climb(start(&search))
}

/// A node's number of steps from the centre, in each coordinate.
type Index = [i32; 2];

fn adjacent([column, row]: Index) -> [Index; 4] {
    [
        [column - 1, row],
        [column + 1, row],
        [column, row - 1],
        [column, row + 1],
    ]
}

struct Lattice {
    centre: Point,
    steps: [f64; 2],
    /// How far the likeliest ln σ moves for each unit of Fisher's z.
    shear: f64,
}

impl Lattice {
    fn around(peak: &Peak) -> Self {
        let [[in_sd, mixed], [_, in_z]] = peak.curvature;
        let least = LONGEST_STEPS.map(|step| (STEP_IN_SDS / step).powi(2));
        let in_sd = in_sd.max(least[0]);
        let shear = (-mixed / in_sd).clamp(-MOST_SHEAR, MOST_SHEAR);
        let along_ridge = (in_z + shear * mixed).max(least[1]);
        Self {
            centre: peak.point,
            steps: [in_sd, along_ridge].map(|precision| STEP_IN_SDS / precision.sqrt()),
            shear,
        }
    }

    fn point(&self, [column, row]: Index) -> Point {
        let in_z = f64::from(row) * self.steps[1];
        let in_sd = f64::from(column) * self.steps[0] + self.shear * in_z;
        [self.centre[0] + in_sd, self.centre[1] + in_z]
    }

    /// The nodes that count, or `None` if they are too many. Each ring of new nodes is computed in
    /// parallel, and starts from the stand-ins of those beside it.
    fn fill(
        &self,
        integrator: &Integrator<'_>,
        start: &Normals,
    ) -> Result<Option<Vec<Node>>, Error> {
        let mut nodes: BTreeMap<Index, Node> = BTreeMap::new();
        let mut ring = vec![[0, 0]];
        let mut least_weight = f64::MIN;
        while !ring.is_empty() {
            let count = nodes.len() + ring.len();
            if count > MOST_NODES {
                return Ok(None);
            }
            check::memory(
                format_args!("integrating over {count} values of σ and ρ"),
                &[BYTES_PER_AREA, start.values.len(), count],
                "estimate them by `VarianceMethod::Reml`",
            )?;

            let compute = |&index: &Index| {
                let beside = adjacent(index)
                    .into_iter()
                    .filter_map(|own| nodes.get(&own));
                let heaviest = beside.max_by(|one, other| one.weight.total_cmp(&other.weight));
                let normals = heaviest.map_or(start, |node| &node.normals).clone();
                let point = self.point(index);
                let of_z = log_prior(point[1]);
                let mut node =
                    integrator.node(variation_at(point), normals, least_weight - of_z)?;
                node.weight += of_z;
                Ok(node)
            };
            let computed: Vec<Result<Node, Error>> = ring.par_iter().map(compute).collect();
            for (&index, node) in ring.iter().zip(computed) {
                let node = node?;
                least_weight = least_weight.max(node.weight - DEPTH);
                nodes.insert(index, node);
            }

            let counts = |index: &Index| {
                nodes[index].weight >= least_weight
                    && self.point(*index)[0] > integrator.least_log_sd()
            };
            let next: BTreeSet<Index> =
                ring.into_iter().filter(counts).flat_map(adjacent).collect();
            ring = next
                .into_iter()
                .filter(|own| !nodes.contains_key(own))
                .collect();
        }
        nodes.retain(|_, node| node.weight >= least_weight);
        normalised(nodes.into_values().collect()).map(Some)
    }
}
