use crate::{FieldEnsemble, InvalidInput, Rng};

/// A field that learns from readings as they come.
///
/// ```
/// use rand_distr::{Distribution, Normal};
/// use wherenext_traits::{Belief, FieldEnsemble, InvalidInput, Rng};
///
/// /// One place with a standard normal prior, read with unit noise.
/// struct Level { total: f64, precision: f64 }
/// # impl FieldEnsemble for Level {
/// #     fn members(&self) -> usize { 1 }
/// #     fn places(&self) -> usize { 1 }
/// #     fn marginals(&self, _: usize, means: &mut [f64], variances: &mut [f64]) {
/// #         means[0] = self.total / self.precision;
/// #         variances[0] = 1.0 / self.precision;
/// #     }
/// #     fn covariances(&self, _: usize, _: &[usize], _: &[usize], out: &mut [f64]) {
/// #         out.fill(1.0 / self.precision);
/// #     }
/// # }
///
/// impl Belief for Level {
///     fn noise_variance(&self) -> f64 { 1.0 }
///
///     fn observe(&mut self, _place: usize, value: f64) -> Result<(), InvalidInput> {
///         self.total += value;
///         self.precision += 1.0;
///         Ok(())
///     }
///
///     fn draw(&self, count: usize, rng: &mut dyn Rng) -> Result<Vec<Vec<f64>>, InvalidInput> {
///         let mean = self.total / self.precision;
///         let level = Normal::new(mean, self.precision.powf(-0.5)).unwrap();
///         Ok((0..count).map(|_| vec![level.sample(rng)]).collect())
///     }
/// }
///
/// let mut level = Level { total: 0.0, precision: 1.0 };
/// level.observe(0, 3.0)?;
/// assert_eq!(level.total / level.precision, 1.5);
/// # Ok::<(), InvalidInput>(())
/// ```
pub trait Belief: FieldEnsemble {
    /// The variance of the noise in the next reading.
    fn noise_variance(&self) -> f64;

    /// Takes in a reading, on the quantity's own scale. After an error the belief is as it was.
    fn observe(&mut self, place: usize, value: f64) -> Result<(), InvalidInput>;

    /// Draws `count` whole fields, each with a value at every place.
    fn draw(&self, count: usize, rng: &mut dyn Rng) -> Result<Vec<Vec<f64>>, InvalidInput>;

    /// The place and [latent value](FieldEnsemble::latent_value) of each reading taken in, in order,
    /// if the belief keeps them. They let a resumed survey see that it would count a reading twice.
    fn latent_readings(&self) -> Vec<(usize, f64)> {
        Vec::new()
    }

    /// Where a place is, if the belief knows. With this a resumed survey can tell its sites even from
    /// their mirror image.
    fn coordinates(&self, place: usize) -> Option<&[f64]> {
        let _ = place;
        None
    }
}
