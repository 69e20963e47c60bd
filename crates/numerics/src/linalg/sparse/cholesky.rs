//! The numeric half of a factorisation, and solving with it.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SparseColMatRef;
use faer::sparse::linalg::cholesky::supernodal;
use rand::Rng;
use wherenext_traits::check;

use super::{Entry, SparseError, SparsePattern};
use crate::stream::fill_standard_normal;

/// The factor L of a sparse positive definite matrix L Lᵀ, whose variables are reordered to keep L
/// sparse. Arguments and results are in the original order.
///
/// ```
/// use wherenext_numerics::linalg::{Entry, SparseCholesky};
///
/// let entries = [Entry::new(0, 0, 2.0), Entry::new(0, 1, -1.0), Entry::new(1, 1, 2.0)];
/// let factor = SparseCholesky::new(2, &entries)?;
/// assert!((factor.solve(&[3.0, 0.0])[1] - 1.0).abs() < 1e-14);
/// assert!((factor.inverse_diagonal()[0] - 2.0 / 3.0).abs() < 1e-14);
/// # Ok::<(), wherenext_numerics::linalg::SparseError>(())
/// ```
///
/// For the graph of a map of n areas, time grows about as n^1.5 and memory as n log n. A graph that
/// joins distant areas at random has a dense factor.
///
/// Source: [Rue (2001)](https://doi.org/10.1111/1467-9868.00288).
#[derive(Debug, Clone)]
#[doc(alias("CHOLMOD", "GMRF", "supernodal"))]
pub struct SparseCholesky {
    pub(super) pattern: SparsePattern,
    pub(super) values: Vec<f64>,
}

/// A run of L's columns, stored as one dense matrix: a square on the diagonal, over the rows `below`.
pub(super) struct Supernode<'a> {
    pub first: usize,
    pub width: usize,
    pub below: &'a [usize],
    /// Where its values start.
    pub offset: usize,
}

impl Supernode<'_> {
    pub fn height(&self) -> usize {
        self.width + self.below.len()
    }

    /// One of its columns, in L's `values` or in others with L's pattern.
    pub fn column<'v>(&self, values: &'v [f64], column: usize) -> &'v [f64] {
        &values[self.offset + column * self.height()..][..self.height()]
    }

    /// The row and value of each entry of a `column` that is under the diagonal.
    fn under_diagonal(&self, values: &[f64], column: usize) -> impl Iterator<Item = (usize, f64)> {
        let in_square = self.first + column + 1..self.first + self.width;
        let rows = in_square.chain(self.below.iter().copied());
        rows.zip(self.column(values, column)[column + 1..].iter().copied())
    }
}

impl SparseCholesky {
    /// Factorises the positive definite matrix that has these `entries`.
    pub fn new(size: usize, entries: &[Entry]) -> Result<Self, SparseError> {
        let values: Vec<f64> = entries.iter().map(|entry| entry.val).collect();
        Self::with_pattern(&SparsePattern::new(size, entries)?, &values)
    }

    /// Factorises a matrix with one of `values` for each entry that `pattern` was made from.
    pub fn with_pattern(pattern: &SparsePattern, values: &[f64]) -> Result<Self, SparseError> {
        let analysis = &*pattern.0;
        check::length("values", values.len(), analysis.slots.len())?;
        check::FINITE.all("values", values)?;
        let mut summed = vec![0.0; analysis.lower.row_idx().len()];
        for (&slot, value) in analysis.slots.iter().zip(values) {
            summed[slot] += value;
        }

        let mut factor = vec![0.0; analysis.factor.len_val()];
        let needed = supernodal::factorize_supernodal_numeric_llt_scratch::<usize, f64>(
            &analysis.factor,
            Par::Seq,
            Default::default(),
        );
        supernodal::factorize_supernodal_numeric_llt(
            &mut factor,
            SparseColMatRef::new(analysis.lower.as_ref(), &summed),
            Default::default(),
            &analysis.factor,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(needed)),
            Default::default(),
        )
        .map_err(|_| SparseError::NotPositiveDefinite)?;
        Ok(Self {
            pattern: pattern.clone(),
            values: factor,
        })
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.pattern.0.places.len()
    }

    pub(super) fn supernodes(&self) -> impl DoubleEndedIterator<Item = Supernode<'_>> {
        let factor = &self.pattern.0.factor;
        (0..factor.n_supernodes()).map(|at| Supernode {
            first: factor.supernode_begin()[at],
            width: factor.supernode_end()[at] - factor.supernode_begin()[at],
            below: factor.supernode(at).pattern(),
            offset: factor.col_ptr_for_val()[at],
        })
    }

    /// The diagonal of L, or of other `values` with L's pattern.
    pub(super) fn diagonal(&self, values: &[f64]) -> Vec<f64> {
        let mut diagonal = Vec::with_capacity(self.size());
        for node in self.supernodes() {
            diagonal.extend((0..node.width).map(|column| node.column(values, column)[column]));
        }
        self.in_original_order(&diagonal)
    }

    fn in_original_order(&self, reordered: &[f64]) -> Vec<f64> {
        let places = self.pattern.0.places.iter();
        places.map(|&place| reordered[place]).collect()
    }

    /// The logarithm of the matrix's determinant.
    pub fn log_determinant(&self) -> f64 {
        let mut logs = self.diagonal(&self.values);
        crate::slice::ln(&mut logs);
        2.0 * crate::slice::sum(&logs)
    }

    /// Multiplies by the inverse of L.
    fn forward_substitute(&self, vector: &mut [f64]) {
        for node in self.supernodes() {
            for column in 0..node.width {
                let diagonal = node.column(&self.values, column)[column];
                let solved = vector[node.first + column] / diagonal;
                vector[node.first + column] = solved;
                node.under_diagonal(&self.values, column)
                    .for_each(|(row, value)| vector[row] -= value * solved);
            }
        }
    }

    /// Multiplies by the inverse of Lᵀ.
    fn back_substitute(&self, vector: &mut [f64]) {
        for node in self.supernodes().rev() {
            for column in (0..node.width).rev() {
                let entries = node.under_diagonal(&self.values, column);
                let known: f64 = entries.map(|(row, value)| value * vector[row]).sum();
                let diagonal = node.column(&self.values, column)[column];
                let index = node.first + column;
                vector[index] = (vector[index] - known) / diagonal;
            }
        }
    }

    /// The matrix's inverse times `vector`.
    ///
    /// # Panics
    ///
    /// If `vector` does not have an entry for each row.
    pub fn solve(&self, vector: &[f64]) -> Vec<f64> {
        assert_eq!(vector.len(), self.size(), "the vector's length");
        let mut solved = vec![0.0; self.size()];
        for (&place, &value) in self.pattern.0.places.iter().zip(vector) {
            solved[place] = value;
        }
        self.forward_substitute(&mut solved);
        self.back_substitute(&mut solved);
        self.in_original_order(&solved)
    }

    /// The sum of each row of the matrix's inverse.
    pub fn inverse_row_sums(&self) -> Vec<f64> {
        self.solve(&vec![1.0; self.size()])
    }

    /// A normal vector with mean 0 whose precision is the matrix.
    pub fn draw(&self, rng: &mut dyn Rng) -> Vec<f64> {
        let mut draw = vec![0.0; self.size()];
        fill_standard_normal(rng, &mut draw);
        self.back_substitute(&mut draw);
        self.in_original_order(&draw)
    }
}
