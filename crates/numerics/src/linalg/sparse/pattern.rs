//! The symbolic half of a factorisation: an order of the variables, and where the factor is not 0.

use std::sync::Arc;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMat;
use faer::sparse::linalg::amd;
use faer::sparse::linalg::cholesky::simplicial;
use faer::sparse::linalg::cholesky::supernodal::{self, SymbolicSupernodalCholesky};
use wherenext_traits::check;

use super::{Entry, SparseError};

/// An entry of the factor needs its value and the matching entry of the inverse. Storing it in a
/// dense block, with that block's working copies, can double this.
const BYTES_PER_ENTRY: usize = 32;

/// A generous count of the working arrays' bytes for each variable.
const BYTES_PER_VARIABLE: usize = 160;

/// What sparse matrices with entries in the same places have in common. Finding it can take longer
/// than factorising, so find it once for a family of matrices. Clones share it.
///
/// ```
/// use wherenext_numerics::linalg::{Entry, SparseCholesky, SparsePattern};
///
/// let entries = [Entry::new(0, 0, 2.0), Entry::new(0, 1, -1.0), Entry::new(1, 1, 2.0)];
/// let pattern = SparsePattern::new(2, &entries)?;
/// let factor = SparseCholesky::with_pattern(&pattern, &[3.0, 1.0, 2.0])?;
/// assert!((factor.log_determinant() - 5.0_f64.ln()).abs() < 1e-14);
/// # Ok::<(), wherenext_numerics::linalg::SparseError>(())
/// ```
///
/// The order is that of approximate minimum degree
/// ([Amestoy, Davis and Duff 1996](https://doi.org/10.1137/S0895479894278952)).
#[derive(Debug, Clone)]
#[doc(alias("symbolic factorization", "AMD"))]
pub struct SparsePattern(pub(super) Arc<Analysis>);

#[derive(Debug)]
pub(super) struct Analysis {
    /// The place of each variable in the new order.
    pub places: Vec<usize>,
    /// The reordered matrix's lower triangle, and where each entry is stored in it.
    pub lower: SymbolicSparseColMat<usize>,
    pub slots: Vec<usize>,
    /// The factor, as supernodes: runs of columns that have the same rows.
    pub factor: SymbolicSupernodalCholesky<usize>,
}

impl SparsePattern {
    /// The pattern of these `entries`, whose values are ignored. Fails on one outside the matrix,
    /// or if the factor would not fit in memory.
    pub fn new(size: usize, entries: &[Entry]) -> Result<Self, SparseError> {
        check::count("the size of the matrix", size, 1..=usize::MAX)?;
        check::memory(
            format_args!("a sparse matrix of {size} rows"),
            &[BYTES_PER_VARIABLE, size],
            "use fewer rows",
        )?;
        let farthest: Vec<usize> = entries.iter().map(|own| own.row.max(own.col)).collect();
        check::indices("entries", &farthest, size)?;

        let places = sparse_order(size, entries)?;
        let (upper, _) = triangle(entries, &places, usize::max);
        let (lower, slots) = triangle(entries, &places, usize::min);
        let factor = supernodes(&upper)?;
        Ok(Self(Arc::new(Analysis {
            places,
            lower,
            slots,
            factor,
        })))
    }
}

/// One triangle of the matrix, with each variable moved to its place, and each entry's slot in it.
/// `column_of` picks the column from an entry's two places.
fn triangle(
    entries: &[Entry],
    places: &[usize],
    column_of: fn(usize, usize) -> usize,
) -> (SymbolicSparseColMat<usize>, Vec<usize>) {
    let size = places.len();
    let mut columns = vec![Vec::new(); size];
    for (position, entry) in entries.iter().enumerate() {
        let column = column_of(places[entry.row], places[entry.col]);
        let row = places[entry.row] + places[entry.col] - column;
        columns[column].push((row, position));
    }

    let mut starts = vec![0];
    let mut rows = Vec::new();
    let mut slots = vec![0; entries.len()];
    for mut column in columns {
        column.sort_unstable();
        for same_place in column.chunk_by(|one, other| one.0 == other.0) {
            for &(_, position) in same_place {
                slots[position] = rows.len();
            }
            rows.push(same_place[0].0);
        }
        starts.push(rows.len());
    }
    let structure = SymbolicSparseColMat::new_checked(size, size, starts, None, rows);
    (structure, slots)
}

/// Each variable's place in the approximate minimum degree order.
fn sparse_order(size: usize, entries: &[Entry]) -> Result<Vec<usize>, SparseError> {
    let mut places: Vec<usize> = (0..size).collect();
    let (upper, _) = triangle(entries, &places, usize::max);

    let mut scratch = MemBuffer::new(amd::order_scratch::<usize>(size, entries.len()));
    amd::order(
        &mut vec![0; size],
        &mut places,
        upper.as_ref(),
        amd::Control::default(),
        MemStack::new(&mut scratch),
    )
    .map_err(|_| SparseError::OutOfMemory)?;
    Ok(places)
}

/// Where the factor of a matrix with this `upper` triangle is not zero.
fn supernodes(
    upper: &SymbolicSparseColMat<usize>,
) -> Result<SymbolicSupernodalCholesky<usize>, SparseError> {
    let size = upper.nrows();
    let for_tree =
        simplicial::prefactorize_symbolic_cholesky_scratch::<usize>(size, upper.row_idx().len());
    let for_pattern = supernodal::factorize_supernodal_symbolic_cholesky_scratch::<usize>(size);
    let mut scratch = MemBuffer::new(for_tree.or(for_pattern));
    let stack = MemStack::new(&mut scratch);

    let mut parents = vec![0; size];
    let mut counts = vec![0; size];
    let upper = upper.as_ref();
    let tree = simplicial::prefactorize_symbolic_cholesky(&mut parents, &mut counts, upper, stack);
    check::memory(
        format_args!("the Cholesky factor of a graph of {size} areas"),
        &[BYTES_PER_ENTRY, counts.iter().sum()],
        "list fewer pairs of distant areas",
    )?;

    let settings = Default::default();
    supernodal::factorize_supernodal_symbolic_cholesky(upper, tree, &counts, stack, settings)
        .map_err(|_| SparseError::OutOfMemory)
}
