//! Maps, draws and cross-validation from a posterior.

use wherenext_numerics::linalg::column_mut;
use wherenext_numerics::slice::{add_scaled, dot};
use wherenext_numerics::stream::{fill_standard_normal, standard_normal};
use wherenext_traits::{Rng, check};

use super::HsgpPosterior;
use super::left_out::Residuals;
use super::waves::{Wave, cosines_of};
use crate::data::{Points, check_draws};
use crate::{Error, HeldOut, Prediction};

/// A held-out error is divided by 1 less its leverage, which must be this many times its own rounding
/// error for two digits to be right.
const ROUNDING_MARGIN: f64 = 100.0;

/// The variance of the level plus the basis's field, in a form that is linear in the basis functions.
#[derive(Debug, Clone)]
pub(super) struct VarianceSeries {
    /// The field's variance, as a series in cosines.
    of_field: Vec<f64>,
    /// Its covariance with the level, as a series in sines.
    with_level: Vec<f64>,
    of_level: f64,
    /// About the error in a variance. Among the readings, terms as large as the prior's cancel.
    rounding: f64,
}

impl<const D: usize> HsgpPosterior<D> {
    /// The level plus the field at `points`. Each costs time linear in the basis functions.
    ///
    /// The variances include the [`left_out_variance`](Self::left_out_variance).
    pub fn predict(&self, points: &[[f64; D]]) -> Result<Prediction, Error> {
        let positions = self.sums.hsgp.positions(points)?;
        let left_out = self.left_out_variance();
        let variances = self.basis_variances(&positions).into_iter();
        Ok(Prediction {
            means: self.means(&positions),
            latent_variances: variances.map(|variance| variance + left_out).collect(),
        })
    }

    /// Draws `count` whole surfaces, each with a value at every one of `points`.
    ///
    /// The left-out waves are drawn independently at each distinct point. So each value has the
    /// variance that [`predict`](Self::predict) gives, but between points closer than the finest
    /// wave a surface is rougher than the field.
    pub fn draw(
        &self,
        points: &[[f64; D]],
        count: usize,
        rng: &mut dyn Rng,
    ) -> Result<Vec<Vec<f64>>, Error> {
        check_draws(count, points.len())?;
        let positions = self.sums.hsgp.positions(points)?;
        let firsts = Points::new(&positions).first_alike();
        let level_sd = self.mean_reading_variance().sqrt();
        let left_out_sd = self.left_out_variance().sqrt();

        let mut white = vec![0.0; self.white_means.len()];
        let mut left_out = vec![0.0; points.len()];
        let draw = |_| {
            fill_standard_normal(rng, &mut white);
            self.precision.back_substitute(column_mut(&mut white));
            add_scaled(&mut white, 1.0, &self.white_means);
            let mut surface = self.surface(&white, &positions, level_sd * standard_normal(rng));

            fill_standard_normal(rng, &mut left_out);
            for (value, &first) in surface.iter_mut().zip(&firsts) {
                *value += left_out_sd * left_out[first];
            }
            surface
        };
        Ok((0..count).map(draw).collect())
    }

    /// Predicts each reading from all the others, without estimating the scales again. It costs as
    /// much as predicting at the readings does.
    ///
    /// Fails if the nugget is so small that a reading's result would be lost in rounding.
    #[doc(alias("cross-validation", "LOO"))]
    pub fn leave_one_out(&self) -> Result<HeldOut, Error> {
        let readings = &self.sums.readings;
        let residuals = self.residuals();
        let nugget = self.scales().nugget;
        let left_out = self.left_out_variance();
        let noise_variance = self.noise_variance();

        let mut errors = Vec::with_capacity(readings.len());
        let mut sds = Vec::with_capacity(readings.len());
        for (reading, weight) in readings.weights.iter().enumerate() {
            let Some(others_share) = self.others_share(&residuals, reading) else {
                return Err(Error::Readings(format!(
                    "with a nugget of {nugget:e}, reading {reading} is fitted too closely to be left out: \
                     use a larger nugget, or `MarginalGp`"
                )));
            };
            errors.push(residuals.values[reading] / others_share);
            let latent_variance = residuals.variances[reading] / others_share + left_out;
            sds.push((latent_variance + noise_variance / weight).sqrt());
        }
        check::FINITE.all("the held-out errors", &errors)?;
        check::FINITE.all("the held-out sds", &sds)?;
        Ok(HeldOut {
            errors,
            sds,
            error_intervals: Vec::new(),
        })
    }

    pub(super) fn residuals(&self) -> Residuals {
        let readings = &self.sums.readings;
        let mut values = readings.values.clone();
        add_scaled(&mut values, -1.0, &self.means(&readings.positions));
        Residuals {
            values,
            variances: self.basis_variances(&readings.positions),
        }
    }

    /// 1 less a reading's leverage, or `None` if that is lost in rounding.
    pub(super) fn others_share(&self, residuals: &Residuals, reading: usize) -> Option<f64> {
        let precision = self.sums.readings.weights[reading] / self.scales().nugget.powi(2);
        let share = 1.0 - precision * residuals.variances[reading];
        let rounding = precision * self.variance_series().rounding;
        (share > ROUNDING_MARGIN * rounding).then_some(share)
    }

    /// The variance of the readings' weighted mean, which is that of the level given the weights.
    pub(super) fn mean_reading_variance(&self) -> f64 {
        self.scales().nugget.powi(2) / self.sums.total_weight
    }

    fn means(&self, positions: &[[f64; D]]) -> Vec<f64> {
        self.surface(&self.white_means, positions, 0.0)
    }

    /// The level plus the field at `positions`, for weights of `white` times their prior deviations.
    fn surface(&self, white: &[f64], positions: &[[f64; D]], shift: f64) -> Vec<f64> {
        let weights: Vec<f64> = white
            .iter()
            .zip(&self.prior.sds)
            .map(|(white, sd)| white * sd)
            .collect();
        let level = self.sums.mean - dot(&weights, &self.sums.function_means) + shift;
        let field = self.sums.hsgp.series(Wave::Sine, &weights, positions);
        field.into_iter().map(|field| level + field).collect()
    }

    /// The variances without the left-out waves.
    fn basis_variances(&self, positions: &[[f64; D]]) -> Vec<f64> {
        let hsgp = &self.sums.hsgp;
        let series = self.variance_series();
        let of_field = hsgp.series(Wave::Cosine, &series.of_field, positions);
        let with_level = hsgp.series(Wave::Sine, &series.with_level, positions);
        let total = |(own, shared): (f64, f64)| (own + 2.0 * shared + series.of_level).max(0.0);
        of_field.into_iter().zip(with_level).map(total).collect()
    }

    fn variance_series(&self) -> &VarianceSeries {
        self.variance_series
            .get_or_init(|| VarianceSeries::of(self))
    }
}

impl VarianceSeries {
    fn of<const D: usize>(posterior: &HsgpPosterior<D>) -> Self {
        let hsgp = &posterior.sums.hsgp;
        let function_means = &posterior.sums.function_means;
        let sds = &posterior.prior.sds;
        let orders = hsgp.orders();
        let white_covariance = posterior.precision.inverse();

        let mut of_field = vec![0.0; Wave::Cosine.products(hsgp.basis)];
        let mut with_level = vec![0.0; orders.len()];
        for a in 0..orders.len() {
            for b in 0..orders.len() {
                let covariance = sds[a] * sds[b] * white_covariance[(b, a)];
                with_level[a] -= covariance * function_means[b];
                for (at, factor) in cosines_of(hsgp.basis, orders[a], orders[b]) {
                    of_field[at] += factor * covariance;
                }
            }
        }
        let of_level = posterior.mean_reading_variance() - dot(&with_level, function_means);
        let terms = of_field.iter().chain(&with_level).chain([&of_level]);
        Self {
            rounding: f64::EPSILON * terms.map(|term| term.abs()).sum::<f64>(),
            of_field,
            with_level,
            of_level,
        }
    }
}
