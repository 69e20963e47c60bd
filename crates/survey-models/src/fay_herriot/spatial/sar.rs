//! The sparse matrices of a simultaneous autoregression.

use std::collections::BTreeMap;

use wherenext_numerics::linalg::{Entry, SparseCholesky, SparseError, SparsePattern};
use wherenext_numerics::stream::Stream;
use wherenext_traits::check;

use crate::Error;
use crate::fay_herriot::effects::Variation;

/// A generous count of the bytes for each two areas that have a neighbour in common.
const BYTES_PER_ENTRY: usize = 128;

/// A symmetric matrix, as multiples of I, W + Wᵀ and WᵀW. The precision and its derivatives are such.
pub(super) type Multiples = [f64; 3];

pub(super) fn precision(variation: Variation) -> Multiples {
    let rho = variation.correlation;
    [1.0, -rho, rho * rho].map(|multiple| multiple / variation.variance)
}

#[derive(Debug)]
pub(in crate::fay_herriot) struct Sar {
    areas: usize,
    neighbours: Vec<Vec<usize>>,
    /// The row and column of each entry in one triangle of the precision.
    places: Vec<(usize, usize)>,
    /// The values there of I, W + Wᵀ and WᵀW.
    parts: Vec<[f64; 3]>,
    pattern: SparsePattern,
    /// A symmetric matrix with W's eigenvalues, after a diagonal of zeros. It is sparser than the
    /// precision, and gives its determinant.
    similar: Vec<Entry>,
    similar_pattern: SparsePattern,
}

pub(super) fn failure(error: SparseError) -> Error {
    match error {
        SparseError::Input(error) => error.into(),
        error => Error::Model(format!("the spatial model cannot be solved: {error}")),
    }
}

/// Each area's neighbours, once each.
fn neighbour_lists(areas: usize, pairs: &[(usize, usize)]) -> Result<Vec<Vec<usize>>, Error> {
    check::not_empty("neighbours", pairs)?;
    let greater: Vec<usize> = pairs.iter().map(|&(one, other)| one.max(other)).collect();
    check::indices("neighbours", &greater, areas)?;

    let mut lists = vec![Vec::new(); areas];
    for (position, &(area, other)) in pairs.iter().enumerate() {
        if area == other {
            let problem = format!("`neighbours[{position}]` makes it its own neighbour");
            return Err(Error::Area { area, problem });
        }
        lists[area].push(other);
        lists[other].push(area);
    }
    for list in &mut lists {
        list.sort_unstable();
        list.dedup();
    }
    check::memory(
        format_args!("a spatial model of {areas} areas"),
        &[
            BYTES_PER_ENTRY,
            lists.iter().map(|list| list.len().pow(2)).sum(),
        ],
        "list fewer neighbours for each area",
    )?;
    Ok(lists)
}

impl Sar {
    pub fn new(areas: usize, pairs: &[(usize, usize)]) -> Result<Self, Error> {
        let lists = neighbour_lists(areas, pairs)?;
        let weight = |area: usize| 1.0 / lists[area].len() as f64;
        let mut places = Vec::new();
        let mut parts = Vec::new();
        let mut similar: Vec<Entry> = (0..areas).map(|area| Entry::new(area, area, 0.0)).collect();

        for (area, list) in lists.iter().enumerate() {
            let mut row = BTreeMap::from([(area, [1.0, 0.0, 0.0])]);
            for &neighbour in list {
                if neighbour < area {
                    row.entry(neighbour).or_default()[1] = weight(area) + weight(neighbour);
                    let mean_weight = (weight(area) * weight(neighbour)).sqrt();
                    similar.push(Entry::new(area, neighbour, mean_weight));
                }
                for &second in lists[neighbour].iter().filter(|&&second| second <= area) {
                    row.entry(second).or_default()[2] += weight(neighbour).powi(2);
                }
            }
            places.extend(row.keys().map(|&column| (area, column)));
            parts.extend(row.values());
        }

        let blank = |&(row, column): &(usize, usize)| Entry::new(row, column, 0.0);
        let entries: Vec<Entry> = places.iter().map(blank).collect();
        Ok(Self {
            areas,
            pattern: SparsePattern::new(areas, &entries).map_err(failure)?,
            similar_pattern: SparsePattern::new(areas, &similar).map_err(failure)?,
            places,
            parts,
            similar,
            neighbours: lists,
        })
    }

    /// An area that has neighbours, but no path through them to one that is `surveyed`.
    pub fn cut_off(&self, surveyed: &[bool]) -> Option<usize> {
        let mut is_reached = surveyed.to_vec();
        let mut waiting: Vec<usize> = (0..self.areas).filter(|&area| surveyed[area]).collect();
        while let Some(area) = waiting.pop() {
            for &neighbour in &self.neighbours[area] {
                if !is_reached[neighbour] {
                    is_reached[neighbour] = true;
                    waiting.push(neighbour);
                }
            }
        }
        (0..self.areas).find(|&area| !is_reached[area] && !self.neighbours[area].is_empty())
    }

    /// One triangle of a `matrix`, with any `diagonal` added.
    pub(super) fn entries(
        &self,
        matrix: Multiples,
        diagonal: Option<&[f64]>,
    ) -> impl Iterator<Item = Entry> {
        let each = self.places.iter().zip(&self.parts);
        each.map(move |(&(row, column), parts)| {
            let mut value = matrix[0] * parts[0] + matrix[1] * parts[1] + matrix[2] * parts[2];
            if let Some(diagonal) = diagonal.filter(|_| row == column) {
                value += diagonal[row];
            }
            Entry::new(row, column, value)
        })
    }

    /// The factor of a `matrix`, with any `diagonal` added.
    pub(super) fn factor(
        &self,
        matrix: Multiples,
        diagonal: Option<&[f64]>,
    ) -> Result<SparseCholesky, Error> {
        let values: Vec<f64> = self.entries(matrix, diagonal).map(|own| own.val).collect();
        SparseCholesky::with_pattern(&self.pattern, &values).map_err(failure)
    }

    /// A `matrix` times a `vector`.
    pub(super) fn times(&self, matrix: Multiples, vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.areas];
        for entry in self.entries(matrix, None) {
            product[entry.row] += entry.val * vector[entry.col];
            if entry.row != entry.col {
                product[entry.col] += entry.val * vector[entry.row];
            }
        }
        product
    }

    /// The log determinant of the effects' precision.
    pub(super) fn log_determinant(&self, variation: Variation) -> Result<f64, Error> {
        let value = |own: &Entry| f64::from(own.row == own.col) - variation.correlation * own.val;
        let values: Vec<f64> = self.similar.iter().map(value).collect();
        let factor =
            SparseCholesky::with_pattern(&self.similar_pattern, &values).map_err(failure)?;
        Ok(2.0 * factor.log_determinant() - self.areas as f64 * variation.variance.ln())
    }

    /// Simulates effects whose σ is 1.
    pub fn draw(&self, correlation: f64, rng: &mut Stream) -> Result<Vec<f64>, Error> {
        let standard = Variation {
            variance: 1.0,
            correlation,
        };
        Ok(self.factor(precision(standard), None)?.draw(rng))
    }
}
