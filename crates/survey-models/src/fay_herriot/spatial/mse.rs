//! The spatial EBLUP's mean squared error to second order, g₁ + g₂ + 2 g₃ − g₄, from Singh, Shukla
//! and Kundu (2005, Survey Methodology 31, 183-195).
//!
//! The usual formulas multiply dense matrices. Here each term is a second difference of sparse
//! matrices' log determinants or inverse diagonals. With G = Q⁻¹, and E for the change in Q along a
//! small step in σ² and ρ:
//!
//! - the information is ½ tr(T E T E), where T is G − S less the coefficients' part;
//! - g₃ is the diagonal of S E (G − S) E S;
//! - g₄ − g₃ is half the second difference of g₁.
//!
//! The products with both S and G come from the sparse matrix [[Q + D, E], [E, Q]]. Each term is
//! quadratic in the step, so three steps give its average over the estimates' errors.

use rayon::prelude::*;
use wherenext_numerics::linalg::{Entry, SparseCholesky};
use wherenext_numerics::slice::{add_scaled, dot};

use super::sar::{Multiples, failure, precision};
use super::{Conditional, Estimator};
use crate::Error;
use crate::fay_herriot::effects::{Node, Variation};

/// A step changes σ² by this share, and ρ by this share of its distance from ±1. The differences'
/// relative error is about its square.
const STEP: f64 = 1e-3;

/// The three steps: in σ², in ρ, and in both.
const DIRECTIONS: [[f64; 2]; 3] = [[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];

/// The two estimates cannot be told apart once their squared correlation is this close to 1.
const LEAST_INDEPENDENCE: f64 = 1e-4;

/// The bias terms are themselves approximate, and overshoot where ρ is barely known. They are left
/// out of an error that they would bring below this share of g₁ + g₂.
const LEAST_SHARE: f64 = 0.5;

/// The terms along one step.
struct Terms {
    information: f64,
    g3: Vec<f64>,
    /// Each area's g₁ a step ahead and a step behind.
    g1: [Vec<f64>; 2],
    /// The change over one step in what the method adds to the restricted likelihood.
    score: f64,
}

/// The covariance of the estimates in units of a step, as σ²'s variance, ρ's, and their covariance.
/// Where the data say nothing of ρ, it is that of σ² alone.
fn covariance(terms: &[Terms]) -> [f64; 3] {
    let [of_variance, of_rho, of_both] = [0, 1, 2].map(|at| terms[at].information);
    let mixed = 0.5 * (of_both - of_variance - of_rho);
    let determinant = of_variance * of_rho - mixed * mixed;
    if of_variance <= 0.0 {
        [0.0; 3]
    } else if of_rho > 0.0 && determinant > LEAST_INDEPENDENCE * of_variance * of_rho {
        [of_rho, of_variance, -mixed].map(|entry| entry / determinant)
    } else {
        [1.0 / of_variance, 0.0, 0.0]
    }
}

impl Estimator<'_> {
    /// Each area's mean squared error, where `node` is at the estimates.
    pub fn mean_squared_errors(&self, node: &Node) -> Result<Vec<f64>, Error> {
        let given = self.at(node.variation)?;
        let along = |&direction: &[f64; 2]| self.terms(&given, node.variation, direction);
        let terms: Vec<_> = DIRECTIONS.par_iter().map(along).collect();
        let terms = terms.into_iter().collect::<Result<Vec<_>, _>>()?;

        let [of_variance, of_rho, mixed] = covariance(&terms);
        let weights = [of_variance - mixed, of_rho - mixed, mixed];
        let biases = [
            of_variance * terms[0].score + mixed * terms[1].score,
            mixed * terms[0].score + of_rho * terms[1].score,
            0.0,
        ];
        let error = |area: usize| {
            let g1 = node.conditional(area).variance;
            if g1 == 0.0 {
                return 0.0;
            }
            let mut g3 = 0.0;
            let mut bias_of_g1 = 0.0;
            for (at, own) in terms.iter().enumerate() {
                let [ahead, behind] = [own.g1[0][area], own.g1[1][area]];
                g3 += weights[at] * own.g3[area];
                bias_of_g1 += weights[at] * 0.5 * (ahead + behind - 2.0 * g1);
                bias_of_g1 += biases[at] * 0.5 * (ahead - behind);
            }
            let naive = node.posterior(area).variance;
            let corrected = naive + g3 - bias_of_g1;
            if corrected >= LEAST_SHARE * naive {
                corrected
            } else {
                naive + 2.0 * g3.max(0.0)
            }
        };
        Ok((0..node.synthetic.len()).map(error).collect())
    }

    fn terms(
        &self,
        given: &Conditional<'_>,
        variation: Variation,
        [in_variance, in_rho]: [f64; 2],
    ) -> Result<Terms, Error> {
        let rho = variation.correlation;
        let variance_step = STEP * in_variance;
        let rho_step = STEP * in_rho * (1.0 - rho.abs());
        let centre = precision(variation);
        let mut change = [0.0, -1.0, 2.0 * rho].map(|own| own * rho_step / variation.variance);
        add_scaled(&mut change, -variance_step, &centre);

        let coupled = self.coupled(centre, change, &given.precisions)?;
        let mut trace = 2.0 * coupled.log_determinant();
        let mut g3 = coupled.inverse_diagonal();
        g3.truncate(given.precisions.len());
        let mut g1 = [Vec::new(), Vec::new()];
        let mut score = 0.0;
        for (g1, sign) in g1.iter_mut().zip([1.0, -1.0]) {
            let mut moved = centre;
            add_scaled(&mut moved, sign, &change);
            let posterior = self.sar.factor(moved, Some(&given.precisions))?;
            trace -= posterior.log_determinant() + self.sar.factor(moved, None)?.log_determinant();
            add_scaled(&mut g3, -0.5, &posterior.inverse_diagonal());

            let stepped = Variation {
                variance: variation.variance * (1.0 + sign * variance_step),
                correlation: rho + sign * rho_step,
            };
            let there = self.at(stepped)?;
            score += 0.5 * sign * self.adjustment(&there, stepped);
            let node = there.into_node();
            g1.extend((0..g3.len()).map(|area| node.conditional(area).variance));
        }
        Ok(Terms {
            information: 0.5 * (trace - self.absorbed(given, centre, change)?),
            g3,
            g1,
            score,
        })
    }

    /// The factor of [[Q + D, E], [E, Q]].
    fn coupled(
        &self,
        precision: Multiples,
        change: Multiples,
        readings: &[f64],
    ) -> Result<SparseCholesky, Error> {
        let areas = readings.len();
        let mut entries: Vec<Entry> = self.sar.entries(precision, Some(readings)).collect();
        for own in self.sar.entries(precision, None) {
            entries.push(Entry::new(areas + own.row, areas + own.col, own.val));
        }
        for own in self.sar.entries(change, None) {
            entries.push(Entry::new(areas + own.row, own.col, own.val));
            if own.row != own.col {
                entries.push(Entry::new(areas + own.col, own.row, own.val));
            }
        }
        SparseCholesky::new(2 * areas, &entries).map_err(failure)
    }

    /// What fitting the coefficients takes from tr(T E T E). Their part of T is U Uᵀ, where U is S D X
    /// whitened by their precision.
    fn absorbed(
        &self,
        given: &Conditional<'_>,
        precision: Multiples,
        change: Multiples,
    ) -> Result<f64, Error> {
        let prior = self.sar.factor(precision, None)?;
        let mut white = given.smoothed_columns.clone();
        given
            .regression
            .precision
            .whiten(white.as_mut().transpose_mut());

        let mut absorbed = 0.0;
        for at in 0..white.ncols() {
            let changed = self.sar.times(change, white.col_as_slice(at));
            absorbed += 2.0 * dot(&changed, &prior.solve(&changed));
            absorbed -= 2.0 * dot(&changed, &given.factor.solve(&changed));
            for other in 0..white.ncols() {
                absorbed -= dot(&changed, white.col_as_slice(other)).powi(2);
            }
        }
        Ok(absorbed)
    }
}
