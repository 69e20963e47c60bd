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
/// #     fn marginals(&self, _: usize, mean: &mut [f64], variance: &mut [f64]) { (mean[0], variance[0]) = (self.total / self.precision, 1.0 / self.precision) }
/// #     fn covariances(&self, _: usize, _: &[usize], _: &[usize], out: &mut [f64]) { out.fill(1.0 / self.precision) }
/// # }
///
/// impl Belief for Level {
///     fn noise_variance(&self) -> f64 { 1.0 }
///
///     fn observe(&mut self, _place: usize, value: f64) -> Result<(), InvalidInput> {
///         (self.total, self.precision) = (self.total + value, self.precision + 1.0);
///         Ok(())
///     }
///
///     fn draw(&self, count: usize, rng: &mut dyn Rng) -> Result<Vec<Vec<f64>>, InvalidInput> {
///         let level = Normal::new(self.total / self.precision, self.precision.powf(-0.5)).unwrap();
///         Ok((0..count).map(|_| vec![level.sample(rng)]).collect())
///     }
/// }
/// ```
pub trait Belief: FieldEnsemble {
    /// The variance of the next reading about the field.
    fn noise_variance(&self) -> f64;

    /// Takes in a reading. After an error the belief is as it was.
    fn observe(&mut self, place: usize, value: f64) -> Result<(), InvalidInput>;

    /// Draws `count` whole fields, each with a value at every place.
    fn draw(&self, count: usize, rng: &mut dyn Rng) -> Result<Vec<Vec<f64>>, InvalidInput>;
}
