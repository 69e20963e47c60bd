//! The sparse Cholesky factor, against the dense one.
#![cfg(feature = "linalg")]

use approx::assert_relative_eq;
use faer::Mat;
use wherenext_numerics::linalg::{Cholesky, Entry, SparseCholesky, SparseError};

#[test]
fn it_agrees_with_the_dense_factor() {
    for size in [1, 2, 7, 60, 400] {
        let mut entries = Vec::new();
        for row in 0..size {
            entries.push(Entry::new(row, row, 7.0 + (row as f64).sin()));
            for step in [1, 19, 20] {
                if row + step < size && row % 11 != 0 {
                    entries.push(Entry::new(row + step, row, 0.4 * (row as f64).cos()));
                    entries.push(Entry::new(row, row + step, -0.5));
                }
            }
        }
        let mut matrix = Mat::zeros(size, size);
        for entry in &entries {
            matrix[(entry.row, entry.col)] += entry.val;
            matrix[(entry.col, entry.row)] = matrix[(entry.row, entry.col)];
        }
        let dense = Cholesky::of(matrix.as_ref()).unwrap();
        let sparse = SparseCholesky::new(size, &entries).unwrap();

        let expected = dense.log_determinant();
        assert_relative_eq!(sparse.log_determinant(), expected, epsilon = 1e-10);
        let inverse = dense.inverse();
        let variances = sparse.inverse_diagonal();
        let vector: Vec<f64> = (0..size).map(|row| (row as f64).cos()).collect();
        let solved = sparse.solve(&vector);
        for row in 0..size {
            assert_relative_eq!(variances[row], inverse[(row, row)], epsilon = 1e-13);
            let expected: f64 = (0..size).map(|at| inverse[(row, at)] * vector[at]).sum();
            assert_relative_eq!(solved[row], expected, epsilon = 1e-13);
        }
    }
}

#[test]
fn bad_matrices_are_refused() {
    let refusal = |size, entries: &[Entry]| SparseCholesky::new(size, entries).unwrap_err();
    let one = Entry::new(0, 0, 1.0);
    assert_eq!(refusal(2, &[one]), SparseError::NotPositiveDefinite);
    for error in [
        refusal(0, &[]),
        refusal(usize::MAX, &[one]),
        refusal(1, &[Entry::new(0, 1, 1.0)]),
        refusal(1, &[Entry::new(0, 0, f64::NAN)]),
    ] {
        assert!(matches!(error, SparseError::Input(_)), "{error}");
    }
}
