//! The field's average over blocks.

use std::sync::Arc;

use wherenext_numerics::optimize::root;
use wherenext_numerics::slice::dot;
use wherenext_traits::check;

use super::predictive::Component;
use super::{GpFit, Predictive, each};
use crate::data::{Scale, spread_sample};
use crate::solver::Joint;
use crate::{Error, Places, Prediction};

/// In a larger block, this many places have their covariances with all the others added up.
const MOST_ROWS: usize = 512;
const ROWS_AT_ONCE: usize = 64;

/// Terms of the Hermite series of a transformed field. Six leave out under 1% of a lognormal's variance
/// up to a log sd of 1.4.
const TERMS: usize = 6;

impl GpFit {
    /// The field's average over each of some blocks, such as fields, districts or grid cells.
    ///
    /// A block is the `places` whose entry in `block_of_place` is its number, from 0. Spread those evenly
    /// over it: `Grid::centres_in` of `wherenext-geo` does that for an outline. Averages are on the
    /// readings' own scale. Their variances are exact for blocks of up to 512 places, and estimated from
    /// that many rows of covariances in larger ones. Intervals take an average to have the same kind of
    /// distribution as a reading, with its own mean and variance.
    ///
    /// ```
    /// use wherenext_gp_core::{MarginalGp, Places};
    ///
    /// let sites: Vec<[f64; 1]> = (0..20).map(|i| [f64::from(i)]).collect();
    /// let values: Vec<f64> = sites.iter().map(|[x]| 10.0 + (x / 3.0).sin() + 0.3 * (x * x).cos()).collect();
    /// let fit = MarginalGp::kriging(&sites, &values)?.fit()?;
    ///
    /// // The first block is one point. The second is a stretch around it, whose average is better known.
    /// let places = Places::new(&[[9.5], [5.5], [7.5], [9.5], [11.5], [13.5]]);
    /// let variances = fit.averages(&places, &[0, 1, 1, 1, 1, 1])?.moments()?.latent_variances;
    /// assert!(variances[1] < 0.5 * variances[0]);
    /// # Ok::<(), wherenext_gp_core::Error>(())
    /// ```
    #[doc(alias("block kriging", "change of support", "zonal mean"))]
    pub fn averages(&self, places: &Places, block_of_place: &[usize]) -> Result<Predictive, Error> {
        let targets = Arc::new(self.targets(places)?);
        check::length("block_of_place", block_of_place.len(), targets.len())?;
        check::indices("block_of_place", block_of_place, targets.len())?;
        let mut blocks = vec![Vec::new(); block_of_place.iter().max().map_or(0, |last| last + 1)];
        for (place, &block) in block_of_place.iter().enumerate() {
            blocks[block].push(place);
        }
        if let Some(empty) = blocks.iter().position(Vec::is_empty) {
            return Err(Error::Places(format!("block {empty} has no places")));
        }

        let scale = self.problem.data.scale;
        let mut components = Vec::new();
        for (member, joint) in self.members.iter().zip(self.joints(&targets)?) {
            let joint = self.scaled(joint);
            let at_places = Component {
                weight: member.weight,
                latent: joint.marginals().clone(),
                noise_variance: member.noise_variance(),
                noise_factors: None,
            };
            let means = at_places.moments(scale).checked()?.means;
            let averages = each(&blocks, |block| {
                let mean =
                    block.iter().map(|&place| means[place]).sum::<f64>() / block.len() as f64;
                Ok(latent_with_moments(
                    scale,
                    mean,
                    variance_of_average(&*joint, &at_places, scale, block),
                ))
            })?;

            let (means, latent_variances) = averages.into_iter().unzip();
            components.push(Component {
                weight: member.weight,
                latent: Prediction {
                    means,
                    latent_variances,
                }
                .checked()?,
                noise_variance: 0.0,
                noise_factors: None,
            });
        }
        Ok(self.mixture(components, vec![1.0; blocks.len()]))
    }
}

/// By Mehler's formula, the covariance of two transformed values is the sum of the products of their
/// Hermite coefficients, each times that power of their latent correlation.
fn variance_of_average(
    joint: &dyn Joint,
    at_places: &Component,
    scale: Scale,
    block: &[usize],
) -> f64 {
    let series: Vec<[f64; TERMS]> = block
        .iter()
        .map(|&place| at_places.hermite_series(scale, place))
        .collect();
    let per_sd = |&place: &usize| match at_places.latent.latent_variances[place] {
        0.0 => 0.0,
        variance => variance.sqrt().recip(),
    };
    let per_sds: Vec<f64> = block.iter().map(per_sd).collect();

    let rows = spread_sample(block.len(), MOST_ROWS);
    let mut total = 0.0;
    for some in rows.chunks(ROWS_AT_ONCE) {
        let places: Vec<usize> = some.iter().map(|&row| block[row]).collect();
        let mut covariances = vec![0.0; some.len() * block.len()];
        joint.covariances(&places, block, &mut covariances);
        for (&row, covariances) in some.iter().zip(covariances.chunks_exact(block.len())) {
            let mut sums = [0.0; TERMS];
            for (column, covariance) in covariances.iter().enumerate() {
                let correlation = covariance * per_sds[row] * per_sds[column];
                let mut power = 1.0;
                for (sum, coefficient) in sums.iter_mut().zip(series[column]) {
                    power *= correlation;
                    *sum += coefficient * power;
                }
            }
            total += dot(&series[row], &sums);
        }
    }
    total.max(0.0) / (rows.len() * block.len()) as f64
}

/// The normal latent value that gives this `mean` and `variance` on the readings' scale.
fn latent_with_moments(scale: Scale, mean: f64, variance: f64) -> (f64, f64) {
    if scale == Scale::Identity {
        return (mean, variance);
    }
    // A block that is all but sure to be dry, or to have no cases, still needs a finite latent value.
    let mean = mean.clamp(
        1e-200,
        if scale == Scale::Logit {
            1.0 - 1e-15
        } else {
            f64::MAX
        },
    );
    let latent_at = |sd: f64| scale.latent_with_mean(mean, sd * sd);
    let excess = |sd: f64| scale.variance(latent_at(sd), sd * sd) - variance;

    // The delta method gives the order of the sd, and doubling finds one that is too large.
    let mut high =
        (variance.sqrt() * scale.log_jacobian(mean).exp()).min(1.0 + scale.forward(mean).abs());
    let mut doublings = 0..8;
    while excess(high) < 0.0 && doublings.next().is_some() {
        high *= 2.0;
    }
    let sd = match excess(high) {
        at_high if at_high > 0.0 => root(excess, (0.0, -variance), (high, at_high), 1e-8 * high),
        _ => high,
    };
    (latent_at(sd), sd * sd)
}
