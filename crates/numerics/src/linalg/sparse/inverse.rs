//! Selected inversion: the entries of the inverse where the factor is not zero.

use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{MatMut, MatRef, Par};

use super::cholesky::{SparseCholesky, Supernode};
use crate::linalg::{add_product, multiply};

impl SparseCholesky {
    /// The diagonal of the matrix's inverse, by selected inversion. It takes two or three times as
    /// long as factorising.
    ///
    /// Takahashi's recursion ([Rue and Martino 2007](https://doi.org/10.1016/j.jspi.2006.07.016))
    /// works from the last columns to the first, and needs only the covariances where L is not zero.
    /// Each run of variables is a regression on the later ones in its columns, plus independent noise.
    #[doc(alias("selected inversion", "Takahashi", "marginal variances"))]
    pub fn inverse_diagonal(&self) -> Vec<f64> {
        let nodes: Vec<Supernode<'_>> = self.supernodes().collect();
        let mut covariances = vec![0.0; self.values.len()];
        let mut buffers: [Vec<f64>; 3] = Default::default();

        for node in nodes.iter().rev() {
            let width = node.width;
            let later = node.below.len();
            let stored = node.offset..node.offset + node.height() * width;
            let values = &self.values[stored.clone()];
            let factor = MatRef::from_column_major_slice(values, node.height(), width);
            let (square, below) = factor.split_at_row(width);

            let [for_noise, for_regression, for_later] = &mut buffers;
            let mut noise = matrix_in(for_noise, width, width);
            noise.fill(0.0);
            invert_lower_triangular(noise.as_mut(), square, Par::Seq);
            let mut regression = matrix_in(for_regression, later, width);
            multiply(regression.as_mut(), below, noise.as_ref());
            let among_later = gather(&nodes, &covariances, node.below, for_later);

            let own = &mut covariances[stored];
            let own = MatMut::from_column_major_slice_mut(own, node.height(), width);
            let (mut among_own, mut with_later) = own.split_at_row_mut(width);
            add_product(with_later.as_mut(), -1.0, among_later, regression.as_ref());
            multiply(
                among_own.as_mut(),
                noise.as_ref().transpose(),
                noise.as_ref(),
            );
            let transposed = regression.as_ref().transpose();
            add_product(among_own, -1.0, transposed, with_later.as_ref());
        }
        self.diagonal(&covariances)
    }
}

/// A matrix that is stored in `buffer`, with whatever values that holds.
fn matrix_in(buffer: &mut Vec<f64>, rows: usize, columns: usize) -> MatMut<'_, f64> {
    buffer.resize(buffer.len().max(rows * columns), 0.0);
    MatMut::from_column_major_slice_mut(&mut buffer[..rows * columns], rows, columns)
}

/// The covariances among some `variables`, which are the rows below one supernode.
fn gather<'a>(
    nodes: &[Supernode<'_>],
    covariances: &[f64],
    variables: &[usize],
    buffer: &'a mut Vec<f64>,
) -> MatRef<'a, f64> {
    let size = variables.len();
    buffer.resize(buffer.len().max(size * size), 0.0);
    let mut stored_rows = vec![0; size];
    let mut start = 0;
    while start < size {
        // The variables from `start` to `end` are columns of one supernode. It has the rest as rows.
        let holder = &nodes[nodes.partition_point(|own| own.first <= variables[start]) - 1];
        let end = variables.partition_point(|&own| own < holder.first + holder.width);
        for at in start..end {
            stored_rows[at] = variables[at] - holder.first;
        }
        let mut position = 0;
        for at in end..size {
            while holder.below[position] != variables[at] {
                position += 1;
            }
            stored_rows[at] = holder.width + position;
        }

        for column in start..end {
            let stored = holder.column(covariances, stored_rows[column]);
            for row in column..size {
                let covariance = stored[stored_rows[row]];
                buffer[column * size + row] = covariance;
                buffer[row * size + column] = covariance;
            }
        }
        start = end;
    }
    MatRef::from_column_major_slice(&buffer[..size * size], size, size)
}
