//! Draws of a prior at many places, by nearest neighbours (Vecchia 1988).

use rand::seq::SliceRandom;
use rayon::prelude::*;
use wherenext_numerics::linalg::{Cholesky, column_mut};
use wherenext_numerics::stream::stream;

use crate::data::{Nearest, Points, Tree};
use crate::kernel::Evaluator;

/// Each place is drawn given this many earlier ones.
const NEIGHBOURS: usize = 20;
/// Added to each unit variance, so that close neighbours under a smooth kernel can be told apart.
const JITTER: f64 = 1e-8;

/// The places in the order of drawing, each with the nearest of those before it and then itself.
#[derive(Debug)]
pub(super) struct Families(Vec<Vec<usize>>);

impl Families {
    /// A shuffled order goes from coarse to fine, which keeps the long-range correlations.
    pub fn of(points: &Points) -> Self {
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.shuffle(&mut stream(0, 0));
        let shuffled = points.select(&order);
        let mut tree = Tree::new(&shuffled);
        tree.rank(|position| position as u32);

        let family = |position: usize| {
            let target: Vec<f64> = shuffled.coordinates(position).collect();
            let mut nearest = Nearest::default();
            nearest.reset(NEIGHBOURS);
            tree.find_nearest(&target, position as u32, &mut nearest);
            let earlier = nearest.ranks().map(|rank| order[rank as usize]);
            earlier.chain([order[position]]).collect()
        };
        Self((0..order.len()).into_par_iter().map(family).collect())
    }
}

/// For each family, the regression coefficients on the neighbours, and then the residual sd.
#[derive(Debug)]
pub(super) struct SparseRoot(Vec<Vec<f64>>);

impl SparseRoot {
    /// `None` if the kernel is not positive definite.
    pub fn of(kernel: &Evaluator, points: &Points, families: &Families) -> Option<Self> {
        let scratch = || (kernel.pairs(), Cholesky::identity(NEIGHBOURS + 1));
        let regressions = families
            .0
            .par_iter()
            .map_init(scratch, |(pairs, factor), family| {
                let size = family.len();
                let members = points.select(family);
                if factor.size() != size {
                    *factor = Cholesky::identity(size);
                }
                let fill = |column: usize, below: &mut [f64]| {
                    pairs.set_fan(&members, column, &members, column..size);
                    kernel.covariances(pairs, below);
                    below[0] += JITTER;
                };
                factor.refill(fill).ok()?;

                // The last row of L⁻¹ is the coefficients negated, and then 1, over the residual sd.
                let sd = factor.lower()[(size - 1, size - 1)];
                let mut regression = vec![0.0; size];
                regression[size - 1] = -sd;
                factor.back_substitute(column_mut(&mut regression));
                regression[size - 1] = sd;
                Some(regression)
            });
        regressions.collect::<Option<_>>().map(Self)
    }

    /// Turns a standard normal number at each place into a draw of the field.
    pub fn correlate(&self, families: &Families, field: &mut [f64]) {
        for (family, regression) in families.0.iter().zip(&self.0) {
            let terms = family.iter().zip(regression);
            let value = terms.map(|(&place, weight)| weight * field[place]).sum();
            field[family[family.len() - 1]] = value;
        }
    }
}
