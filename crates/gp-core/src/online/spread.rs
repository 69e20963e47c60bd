//! A member's fit spread over every place. It is computed only when somebody looks.

use std::sync::{Mutex, OnceLock, PoisonError};

use faer::{Mat, MatMut, MatRef};
use wherenext_numerics::linalg::{add_product, product};
use wherenext_numerics::slice::add_scaled;
use wherenext_numerics::stream::{Stream, standard_normal};
use wherenext_numerics::{map_over, vectorized};
use wherenext_traits::InvalidInput;

use super::anomaly::Prior;
use super::evidence::{CLOSED_TOGETHER, Evidence};
use super::member::Member;
use super::once::get_or_make;

#[derive(Debug, Clone, Default)]
pub(super) struct Spread {
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
    /// A column for each place visited. Covariances are the prior's, less the products of two rows.
    loadings: Vec<f64>,
}

/// A [`Spread`] on demand. An outdated one is kept, because its leading loadings may still hold.
#[derive(Debug, Default)]
pub(super) struct LazySpread {
    current: OnceLock<Spread>,
    outdated: Mutex<Spread>,
}

impl Clone for LazySpread {
    fn clone(&self) -> Self {
        let outdated = self
            .outdated
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        Self {
            current: self.current.clone(),
            outdated: outdated.into(),
        }
    }
}

/// Up to this many visits a block is small, so that little is computed twice. Later ones are the
/// visits that close together, which makes the matrix products efficient.
const EARLY_VISITS: usize = 64;
const EARLY_BLOCK: usize = 4;

/// Loadings are computed in blocks, and only whole blocks are kept. Their edges never move, so the
/// bits do not depend on how often somebody looked.
fn block_size(visit: usize) -> usize {
    if visit < EARLY_VISITS {
        EARLY_BLOCK
    } else {
        CLOSED_TOGETHER
    }
}

impl LazySpread {
    /// Marks it as outdated, but for its first `steady` loadings.
    pub fn expire(&mut self, places: usize, steady: usize) {
        let outdated = self
            .outdated
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(current) = self.current.take() {
            *outdated = current;
        }
        let steady = steady.min(outdated.loadings.len() / places);
        outdated
            .loadings
            .truncate(places * (steady - steady % block_size(steady)));
    }

    pub fn get(&self, prior: &Prior, evidence: &Evidence, member: &Member) -> &Spread {
        get_or_make(&self.current, || {
            let mut spread =
                std::mem::take(&mut *self.outdated.lock().unwrap_or_else(PoisonError::into_inner));
            spread.catch_up(prior, evidence, member);
            spread
        })
    }
}

impl Spread {
    fn catch_up(&mut self, prior: &Prior, evidence: &Evidence, member: &Member) {
        let places = prior.places();
        let visits = evidence.visited.len();
        let steady = self.loadings.len() / places;
        // Forward substitution, a few columns at a time, so that most of it is matrix products.
        for first in (steady..visits).filter(|visit| visit % block_size(*visit) == 0) {
            let rows = &evidence.visited[first..visits.min(first + block_size(first))];
            prior.append_rows(member.index, rows, &mut self.loadings);
            let shares = Mat::from_fn(first, rows.len(), |earlier, row| {
                member.lower(first + row, earlier)
            });
            let (done, block) = self.loadings.split_at_mut(places * first);
            add_product(
                MatMut::from_column_major_slice_mut(block, places, rows.len()),
                -1.0,
                MatRef::from_column_major_slice(done, places, first),
                shares.as_ref(),
            );
            vectorized(
                #[inline(always)]
                || {
                    for visit in first..first + rows.len() {
                        let (own, later) = block[places * (visit - first)..].split_at_mut(places);
                        let scale = member.lower(visit, visit).recip();
                        map_over([], [&mut *own], move |[], [loading]| [scale * loading]);
                        for (other, at) in later.chunks_mut(places).zip(visit + 1..) {
                            let share = member.lower(at, visit);
                            map_over([own], [other], move |[own], [other]| {
                                [own.mul_add(-share, other)]
                            });
                        }
                    }
                },
            );
        }

        self.means.resize(places, 0.0);
        self.variances.resize(places, 0.0);
        prior.marginals(member.index, &mut self.means, &mut self.variances);
        vectorized(
            #[inline(always)]
            || {
                for (loadings, &white) in self.loadings.chunks(places).zip(&member.white) {
                    map_over(
                        [loadings],
                        [&mut self.means, &mut self.variances],
                        |[loading], [mean, variance]| {
                            [
                                loading.mul_add(white, mean),
                                loading.mul_add(-loading, variance).max(0.0),
                            ]
                        },
                    );
                }
            },
        );
    }

    fn loadings(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(
            &self.loadings,
            self.means.len(),
            self.loadings.len() / self.means.len(),
        )
    }

    /// Subtracts what the readings explain from a block of prior covariances.
    pub fn explain(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        let places = self.means.len();
        let visits = self.loadings().ncols();
        let gather = |wanted: &[usize]| {
            let mut gathered = Vec::with_capacity(wanted.len() * visits);
            for all in self.loadings.chunks(places) {
                gathered.extend(wanted.iter().map(|&place| all[place]));
            }
            gathered
        };
        let of_rows = gather(rows);
        let of_rows = MatRef::from_column_major_slice(&of_rows, rows.len(), visits).transpose();

        // For a few rows against much of the map, the whole product costs less than gathering.
        if rows.len() < visits && 2 * columns.len() > places {
            let whole = product(self.loadings(), of_rows);
            for (row, out) in out.chunks_mut(columns.len()).enumerate() {
                let explained = whole.col_as_slice(row);
                for (covariance, &column) in out.iter_mut().zip(columns) {
                    *covariance -= explained[column];
                }
            }
            return;
        }
        add_product(
            MatMut::from_column_major_slice_mut(out, columns.len(), rows.len()),
            -1.0,
            MatRef::from_column_major_slice(&gather(columns), columns.len(), visits),
            of_rows,
        );
    }

    /// Draws fields, a column each, by Matheron's rule: a prior draw, less what the fit makes of
    /// readings simulated from it, is a draw about the posterior mean.
    pub fn draw(
        &self,
        prior: &Prior,
        evidence: &Evidence,
        member: &Member,
        count: usize,
        rng: &mut Stream,
    ) -> Result<Mat<f64>, InvalidInput> {
        let mut fields = prior.draw(member.index, count, rng)?;
        let mut simulated = Mat::from_fn(evidence.visited.len(), count, |visit, draw| {
            fields[(evidence.visited[visit], draw)]
                + member.pooled_variances[visit].sqrt() * standard_normal(rng)
        });
        member.whiten(&mut simulated);
        add_product(fields.as_mut(), -1.0, self.loadings(), simulated.as_ref());
        for draw in 0..count {
            add_scaled(fields.col_as_slice_mut(draw), 1.0, &self.means);
        }
        Ok(fields)
    }
}
