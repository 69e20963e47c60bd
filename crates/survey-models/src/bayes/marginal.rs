//! Pointwise log likelihoods, for cross-validation.

use rayon::prelude::*;
use wherenext_traits::{Draws, Variable, check};

use super::Posterior;
use super::draw::Draw;
use super::tilted::Evidence;
use crate::Error;

impl Posterior {
    fn evidence<'a>(
        &'a self,
        draw: &'a Draw,
        area: usize,
    ) -> impl Iterator<Item = (usize, Evidence<'a>)> {
        self.specification
            .surveys
            .iter()
            .zip(&draw.surveys)
            .enumerate()
            .filter_map(move |(number, (survey, own))| {
                Some((
                    number,
                    Evidence {
                        survey,
                        entry: survey.entries[area].as_ref()?,
                        errors: own.errors,
                        shift: own.shift,
                        blur: own.change_spread,
                    },
                ))
            })
    }

    fn tabulate(
        &self,
        areas: &[usize],
        log_likelihood: impl Fn(&Draw, usize) -> f64 + Sync,
    ) -> Result<Draws, Error> {
        check::indices("areas", areas, self.specification.areas)?;
        let chain = |draws: &[Draw]| {
            draws
                .par_iter()
                .flat_map_iter(|draw| areas.iter().map(|&area| log_likelihood(draw, area)))
                .collect()
        };
        Ok(Draws::new(
            vec![Variable::labelled("surveys", areas)],
            self.draws
                .chunks(self.draws.len() / self.chains)
                .map(chain)
                .collect(),
        )?)
    }

    /// The log likelihood of each of `areas`' surveys together, with its own effects integrated out by
    /// quadrature, to about 10⁻⁴. This is the table to give to PSIS-LOO.
    ///
    /// Densities are on the errors' scale, so compare only models that have the same surveys and the
    /// same [`Variances`](crate::Variances). Each survey after the first adds an inner integral, at
    /// about a hundred times the cost of the first.
    ///
    /// With neighbours, it is given each draw's spatial effects. Fails if the surveys' changes are linked,
    /// by times or because there are several: only [`Change::Independent`](crate::Change) can be integrated.
    pub fn marginal_log_likelihood(&self, areas: &[usize]) -> Result<Draws, Error> {
        if self.specification.links.is_some() {
            let problem = "the marginal likelihood needs `Change::Independent`, or at most two surveys and no times";
            return Err(Error::Model(problem.into()));
        }
        self.tabulate(areas, |draw, area| {
            draw.prior(area).log_evidence(
                &self
                    .evidence(draw, area)
                    .map(|(_, evidence)| evidence)
                    .collect::<Vec<_>>(),
            )
        })
    }

    /// The same given each draw's own effects. Leaving an area out then moves its effect so far that
    /// PSIS-LOO often fails; this is for seeing that.
    pub fn conditional_log_likelihood(&self, areas: &[usize]) -> Result<Draws, Error> {
        self.tabulate(areas, |draw, area| {
            let part = |(
                number,
                Evidence {
                    survey,
                    entry,
                    errors,
                    ..
                },
            ): (usize, Evidence<'_>)| {
                let mut value = [draw.truth_in(number, area)];
                survey.log_likelihoods(entry, errors, &mut value);
                value[0]
            };
            self.evidence(draw, area).map(part).sum()
        })
    }
}
