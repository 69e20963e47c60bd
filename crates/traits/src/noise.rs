/// Noise that is normal given a variance of its own for each reading, as Student's t is.
///
/// A Gaussian method handles such noise by EM: it fits with the current variances, then asks for
/// new ones given how far off each reading looks. A plain `f64` is normal noise of that variance.
///
/// ```
/// use wherenext_traits::NoiseModel;
///
/// /// Laplace noise with this scale.
/// struct Laplace(f64);
///
/// impl NoiseModel for Laplace {
///     fn initial_variance(&self) -> f64 {
///         2.0 * self.0 * self.0
///     }
///
///     fn variance(&self, squared_residual: f64) -> f64 {
///         self.0 * squared_residual.sqrt()
///     }
/// }
///
/// assert_eq!(Laplace(0.5).variance(16.0), 2.0);
/// ```
pub trait NoiseModel: Send + Sync {
    /// The variance to give a reading that has not been seen yet.
    fn initial_variance(&self) -> f64;

    /// The variance to give a reading, given the expected square of its gap from the truth.
    fn variance(&self, squared_residual: f64) -> f64;

    /// The log density of a gap with this square, if it is known. With it, rival fits are weighed by
    /// a lower bound on their true likelihoods. Without it they are weighed as if the variances
    /// were known, which flatters a fit that needs to call many readings outliers.
    fn log_density(&self, squared_residual: f64) -> Option<f64> {
        let _ = squared_residual;
        None
    }

    /// Whether the variance never changes, so that EM has nothing to do.
    fn is_normal(&self) -> bool {
        false
    }
}

impl NoiseModel for f64 {
    fn initial_variance(&self) -> f64 {
        *self
    }

    fn variance(&self, _: f64) -> f64 {
        *self
    }

    fn is_normal(&self) -> bool {
        true
    }
}
