//! How much of the residuals' variance the inputs could still explain.
//!
//! Noise is independent from draw to draw. What a regression has missed is shared by draws with
//! similar inputs, so the mean product of their residuals estimates its variance.

use faer::{Mat, MatRef};
use wherenext_numerics::linalg::product;

use super::spline::Input;

/// The standard errors by which that mean must be above 0 to count.
const SIGNIFICANT: f64 = 3.0;
/// The same within cells, where the mean is skewed and a false alarm leads to the slow regression.
const SIGNIFICANT_IN_CELLS: f64 = 4.0;
/// The parts that each input is cut into, if there is one input, and if there are two.
const GRID_SIZES: [usize; 2] = [64, 16];
/// These bound the time taken to find neighbours.
const MOST_QUERIES: usize = 2048;
const MOST_NEIGHBOURS: usize = 16_384;
const QUERY_BLOCK: usize = 32;

/// By the cells of a grid over one or two inputs, in one pass. 0 if nothing shows.
pub(super) fn within_cells(inputs: &[&Input<'_>], residuals: &[f64]) -> f64 {
    let size = GRID_SIZES[inputs.len() - 1];
    let cuts: Vec<Vec<f64>> = inputs
        .iter()
        .map(|input| input.cuts(size).collect())
        .collect();
    // Each cell's sums of the residuals to the powers 0, 1, 2 and 4.
    let mut cells = vec![[0.0; 4]; size.pow(inputs.len() as u32)];
    for (draw, residual) in residuals.iter().enumerate() {
        let mut cell = 0;
        for (input, cuts) in inputs.iter().zip(&cuts) {
            cell = cell * size + cuts.partition_point(|&cut| cut < input.values[draw]);
        }
        let square = residual * residual;
        for (sum, power) in cells[cell]
            .iter_mut()
            .zip([1.0, *residual, square, square * square])
        {
            *sum += power;
        }
    }

    let mut products = Products::default();
    for [count, sum, squares, fourth_powers] in cells {
        products.count += count * (count - 1.0) / 2.0;
        products.sum += (sum * sum - squares) / 2.0;
        products.sum_of_squares += (squares * squares - fourth_powers) / 2.0;
    }
    products.mean_if_beyond(SIGNIFICANT_IN_CELLS)
}

/// Each input, and then each pair, that shows a pattern [within cells](within_cells), with its
/// variance.
pub(super) fn patterns<'a>(
    inputs: &'a [Input<'a>],
    residuals: &'a [f64],
) -> impl Iterator<Item = (Vec<usize>, f64)> {
    let singles = (0..inputs.len()).map(|input| vec![input]);
    let pairs =
        (0..inputs.len()).flat_map(|second| (0..second).map(move |first| vec![first, second]));
    singles.chain(pairs).filter_map(|set| {
        let chosen: Vec<&Input<'_>> = set.iter().map(|&input| &inputs[input]).collect();
        let variance = within_cells(&chosen, residuals);
        (variance > 0.0).then_some((set, variance))
    })
}

/// By nearest neighbours. `features` has a column for each draw. 0 if nothing shows.
pub(super) fn between_neighbours(features: MatRef<'_, f32>, residuals: &[f64]) -> f64 {
    let stride = residuals.len().div_ceil(MOST_NEIGHBOURS);
    let count = residuals.len() / stride;
    let points = Mat::from_fn(features.nrows(), count, |row, at| {
        features[(row, at * stride)]
    });
    let half_norms: Vec<f32> = points
        .col_iter()
        .map(|point| 0.5 * point.squared_norm_l2())
        .collect();

    let queries = count.min(MOST_QUERIES);
    let mut pairs = Vec::new();
    for start in (0..queries).step_by(QUERY_BLOCK) {
        let block = points.subcols(start, QUERY_BLOCK.min(queries - start));
        let inner = product(points.transpose(), block);
        for query in start..start + block.ncols() {
            let mut nearest = query;
            let mut least = f32::INFINITY;
            for (other, (inner, half_norm)) in inner
                .col_as_slice(query - start)
                .iter()
                .zip(&half_norms)
                .enumerate()
            {
                if half_norm - inner < least && other != query {
                    least = half_norm - inner;
                    nearest = other;
                }
            }
            pairs.push([query.min(nearest), query.max(nearest)]);
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    Products::of(
        pairs
            .iter()
            .map(|[a, b]| residuals[a * stride] * residuals[b * stride]),
    )
    .mean_if_significant()
}

/// Products that are uncorrelated, with mean 0, unless something has been missed.
#[derive(Default)]
pub(super) struct Products {
    count: f64,
    sum: f64,
    sum_of_squares: f64,
}

impl Products {
    pub fn of(products: impl Iterator<Item = f64>) -> Self {
        products.fold(Self::default(), |sums, product| Self {
            count: sums.count + 1.0,
            sum: sums.sum + product,
            sum_of_squares: sums.sum_of_squares + product * product,
        })
    }

    pub fn mean_if_significant(&self) -> f64 {
        self.mean_if_beyond(SIGNIFICANT)
    }

    fn mean_if_beyond(&self, standard_errors: f64) -> f64 {
        if self.count > 0.0 && self.sum > standard_errors * self.sum_of_squares.sqrt() {
            self.sum / self.count
        } else {
            0.0
        }
    }
}
