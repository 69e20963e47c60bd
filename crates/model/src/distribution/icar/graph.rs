//! A graph of areas: its connected components, and the scaling of each.
//!
//! The graph's Laplacian Q is singular, since adding a constant to a component changes no
//! difference. Adding 1 to the diagonal at one area of each component pins that constant, and
//! leaves the differences' distribution alone. So centring a draw from the pinned matrix, within
//! each component, gives a draw whose covariance is the pseudo-inverse of Q.

use wherenext_numerics::linalg::{Entry, SparseCholesky};
use wherenext_numerics::normal::LN_SQRT_TAU;
use wherenext_numerics::stats::mean;
use wherenext_traits::{Rng, check};

/// A generous count of the working arrays' bytes for each area.
const BYTES_PER_AREA: usize = 256;

/// Areas that are connected by a path of neighbours.
pub(super) struct Component {
    pub areas: Vec<usize>,
    /// The geometric mean of the variances before scaling; 1 for a lone area.
    pub scaling: f64,
}

impl Component {
    pub fn is_lone(&self) -> bool {
        self.areas.len() == 1
    }

    /// This component's entries of a vector over all areas.
    pub fn entries(&self, values: &[f64]) -> Vec<f64> {
        self.areas.iter().map(|&area| values[area]).collect()
    }
}

pub(super) struct Graph {
    /// Each pair of neighbours once.
    pub pairs: Vec<(usize, usize)>,
    pub components: Vec<Component>,
    pub component_of_area: Vec<usize>,
    pinned: SparseCholesky,
}

impl Graph {
    pub fn new(areas: usize, listed: &[(usize, usize)]) -> Result<Self, String> {
        check_size(areas).map_err(|error| error.to_string())?;
        let pairs = distinct_pairs(areas, listed)?;
        let members = connected_components(areas, &pairs);
        let pinned = SparseCholesky::new(areas, &pinned_laplacian(&pairs, &members))
            .map_err(|error| error.to_string())?;

        let variances = pinned.inverse_diagonal();
        let row_sums = pinned.inverse_row_sums();
        let mut component_of_area = vec![0; areas];
        let mut components = Vec::new();
        for (number, areas) in members.into_iter().enumerate() {
            for &area in &areas {
                component_of_area[area] = number;
            }
            let scaling = scaling_of(&areas, &variances, &row_sums);
            components.push(Component { areas, scaling });
        }

        Ok(Self {
            pairs,
            components,
            component_of_area,
            pinned,
        })
    }

    pub fn areas(&self) -> usize {
        self.component_of_area.len()
    }

    pub fn scaling_at(&self, area: usize) -> f64 {
        self.components[self.component_of_area[area]].scaling
    }

    /// The log density where every area is 0.
    pub fn log_peak(&self) -> f64 {
        // By the matrix-tree theorem, the product of the nonzero eigenvalues of a component's
        // Laplacian is its size times its pinned determinant.
        let mut log_determinant = self.pinned.log_determinant();
        let mut dimension = 0.0;
        for component in &self.components {
            let size = component.areas.len() as f64;
            let rank = if component.is_lone() { 1.0 } else { size - 1.0 };
            log_determinant += size.ln() + rank * component.scaling.ln();
            dimension += rank;
        }
        0.5 * log_determinant - dimension * LN_SQRT_TAU
    }

    pub fn draw(&self, rng: &mut dyn Rng) -> Vec<f64> {
        let mut draw = self.pinned.draw(rng);
        for component in self.components.iter().filter(|c| !c.is_lone()) {
            let centre = mean(&component.entries(&draw));
            let typical_sd = component.scaling.sqrt();
            for &area in &component.areas {
                draw[area] = (draw[area] - centre) / typical_sd;
            }
        }
        draw
    }
}

fn check_size(areas: usize) -> Result<(), check::InvalidInput> {
    check::count("the number of areas", areas, 1..=usize::MAX)?;
    check::memory(
        format_args!("a graph of {areas} areas"),
        &[BYTES_PER_AREA, areas],
        "use fewer areas",
    )
}

fn distinct_pairs(areas: usize, listed: &[(usize, usize)]) -> Result<Vec<(usize, usize)>, String> {
    let mut pairs = Vec::with_capacity(listed.len());
    for (position, &(one, other)) in listed.iter().enumerate() {
        if one.max(other) >= areas {
            return Err(format!(
                "pair {position} is ({one}, {other}), but the {areas} areas are numbered from 0 \
                 to {}",
                areas - 1
            ));
        }
        if one == other {
            return Err(format!(
                "pair {position} makes area {one} its own neighbour"
            ));
        }
        pairs.push((one.min(other), one.max(other)));
    }

    pairs.sort_unstable();
    pairs.dedup();
    Ok(pairs)
}

/// The areas of each component, found by breadth-first search.
fn connected_components(areas: usize, pairs: &[(usize, usize)]) -> Vec<Vec<usize>> {
    let mut neighbours = vec![Vec::new(); areas];
    for &(one, other) in pairs {
        neighbours[one].push(other);
        neighbours[other].push(one);
    }

    let mut is_found = vec![false; areas];
    let mut components = Vec::new();
    for first in 0..areas {
        if is_found[first] {
            continue;
        }
        is_found[first] = true;

        let mut members = vec![first];
        let mut visited = 0;
        while let Some(&area) = members.get(visited) {
            for &neighbour in &neighbours[area] {
                if !is_found[neighbour] {
                    is_found[neighbour] = true;
                    members.push(neighbour);
                }
            }
            visited += 1;
        }
        components.push(members);
    }
    components
}

/// The entries of the pinned Laplacian. Those in the same place add up.
fn pinned_laplacian(pairs: &[(usize, usize)], components: &[Vec<usize>]) -> Vec<Entry> {
    let mut entries = Vec::new();
    for &(one, other) in pairs {
        entries.push(Entry::new(one, other, -1.0));
        entries.push(Entry::new(one, one, 1.0));
        entries.push(Entry::new(other, other, 1.0));
    }
    for areas in components {
        entries.push(Entry::new(areas[0], areas[0], 1.0));
    }
    entries
}

/// The geometric mean of a component's variances after centring, given the diagonal and the row
/// sums of the pinned covariance.
fn scaling_of(areas: &[usize], variances: &[f64], row_sums: &[f64]) -> f64 {
    if areas.len() == 1 {
        return 1.0;
    }
    let size = areas.len() as f64;
    let total_covariance: f64 = areas.iter().map(|&area| row_sums[area]).sum();
    let variance_of_mean = total_covariance / (size * size);

    let mut log_total = 0.0;
    for &area in areas {
        let covariance_with_mean = row_sums[area] / size;
        let centred_variance = variances[area] - 2.0 * covariance_with_mean + variance_of_mean;
        log_total += centred_variance.ln();
    }
    (log_total / size).exp()
}
