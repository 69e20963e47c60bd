//! Pointwise log likelihoods, for cross-validation.

use rayon::prelude::*;
use wherenext_numerics::slice::add_scaled;
use wherenext_traits::{Draws, Variable, check};

use super::Posterior;
use super::draw::Draw;
use super::tilted::{Evidence, Prior};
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

    /// The log likelihood of an area's linked surveys, by assumed-density filtering.
    fn filtered_log_likelihood(&self, draw: &Draw, area: usize) -> f64 {
        let unblurred = |(number, own)| (number, Evidence { blur: 0.0, ..own });
        let (first, others): (Vec<_>, Vec<_>) = self
            .evidence(draw, area)
            .map(unblurred)
            .partition(|own| own.0 == 0);
        let first: Vec<Evidence<'_>> = first.into_iter().map(|own| own.1).collect();
        let prior = draw.prior(area);
        let mut total = prior.log_evidence(&first);
        let (mean, variance) = prior.moments(&first);

        // The effects are linear in the first one and in each other survey's change.
        let mut means = draw.effects_from(mean - prior.centre, |_| 0.0);
        let mut covariances = vec![vec![0.0; means.len()]; means.len()];
        for (number, source) in draw.surveys.iter().enumerate() {
            let of_first = if number == 0 { variance.sqrt() } else { 0.0 };
            let loadings = draw.effects_from(of_first, |own| f64::from(std::ptr::eq(own, source)));
            for (row, &loading) in covariances.iter_mut().zip(&loadings) {
                add_scaled(row, loading, &loadings);
            }
        }

        for (number, evidence) in others {
            let with_own = covariances[number].clone();
            let before = with_own[number].max(f64::MIN_POSITIVE);
            let belief = Prior {
                centre: prior.centre + means[number],
                scale: before.sqrt(),
                degrees_of_freedom: f64::INFINITY,
            };
            total += belief.log_evidence(&[evidence]);
            let (mean, variance) = belief.moments(&[evidence]);
            if !mean.is_finite() {
                // The quadrature finds no mass, so the draw is as good as impossible.
                return f64::NEG_INFINITY;
            }
            add_scaled(&mut means, (mean - belief.centre) / before, &with_own);
            for (row, covariance) in covariances.iter_mut().zip(&with_own) {
                add_scaled(
                    row,
                    covariance / before * (variance / before - 1.0),
                    &with_own,
                );
            }
        }
        total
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
    /// With neighbours, it is given each draw's spatial effects. Where changes are linked, by times or
    /// because there are several, the surveys are taken in turn and the effects kept normal by matching
    /// moments. That is exact if everything is normal, and an approximation otherwise.
    pub fn marginal_log_likelihood(&self, areas: &[usize]) -> Result<Draws, Error> {
        if self.specification.links.is_some() {
            return self.tabulate(areas, |draw, area| self.filtered_log_likelihood(draw, area));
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
