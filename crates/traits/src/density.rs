use crate::{Rng, Variable};

/// An unnormalised log density on all of ℝᵈ.
///
/// A sampler clones the density once for each chain, so an implementation may keep scratch space
/// in its own fields. Outside the support, return `f64::NEG_INFINITY`; NaN is read the same way.
///
/// ```
/// use wherenext_traits::LogDensity;
///
/// #[derive(Clone)]
/// struct StandardNormal(usize);
///
/// impl LogDensity for StandardNormal {
///     fn dimension(&self) -> usize {
///         self.0
///     }
///
///     fn value_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
///         for (derivative, x) in gradient.iter_mut().zip(position) {
///             *derivative = -x;
///         }
///         -0.5 * position.iter().map(|x| x * x).sum::<f64>()
///     }
/// }
///
/// assert_eq!(StandardNormal(2).value(&[3.0, 4.0]), -12.5);
/// ```
#[doc(alias = "logp", alias = "log posterior", alias = "target")]
pub trait LogDensity: Clone + Send + Sync {
    /// The number of coordinates in a position.
    fn dimension(&self) -> usize;

    /// The log density at `position`. Overwrites every entry of `gradient`.
    fn value_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> f64;

    /// The log density alone. Override this where it is cheaper than the gradient.
    fn value(&mut self, position: &[f64]) -> f64 {
        let mut unused_gradient = vec![0.0; position.len()];
        self.value_and_gradient(position, &mut unused_gradient)
    }

    /// The quantities that a draw records: the position itself, named `x`, unless overridden.
    fn outputs(&self) -> Vec<Variable> {
        vec![Variable::vector("x", self.dimension())]
    }

    /// Writes the [`outputs`](Self::outputs) at `position` into `row`, one after another.
    ///
    /// `rng` lets a model draw back the effects that it has integrated out.
    fn write_outputs(&mut self, position: &[f64], rng: &mut dyn Rng, row: &mut [f64]) {
        let _ = rng;
        row.copy_from_slice(position);
    }

    /// A move of your own from `position`, which NUTS makes before each trajectory; `None` to stay.
    ///
    /// It must leave the density as it is, as a Gibbs or Metropolis step does. Use it to cross between
    /// peaks that you know of, which a trajectory seldom does.
    #[doc(alias("Gibbs", "Metropolis within NUTS"))]
    fn jump(&mut self, position: &[f64], rng: &mut dyn Rng) -> Option<Vec<f64>> {
        let _ = (position, rng);
        None
    }

    /// Where a sampler should look for the density's mass, if more is known than nothing.
    fn start_region(&mut self) -> Option<StartRegion> {
        None
    }

    /// Says what is not finite at `position`, for the error of a sampler that finds no start.
    fn explain(&mut self, position: &[f64]) -> Option<String> {
        let _ = position;
        None
    }
}

/// The positions that are plausible before any data are seen, such as those that a prior covers.
///
/// A sampler searches from the centre, and from up to about two scales away in every coordinate.
/// The mass need not lie inside, but a second peak is likelier to be found if it does.
#[derive(Debug, Clone, PartialEq)]
pub struct StartRegion {
    /// A typical position.
    pub centre: Vec<f64>,
    /// For each coordinate, a distance like a standard deviation.
    pub scales: Vec<f64>,
}

impl StartRegion {
    /// The scale of a coordinate of which nothing is known. As a logarithm, two of these span
    /// factors of 3,000 either way.
    pub const DEFAULT_SCALE: f64 = 4.0;

    /// The region around the origin that is searched when a density offers none.
    pub fn around_origin(dimension: usize) -> Self {
        Self {
            centre: vec![0.0; dimension],
            scales: vec![Self::DEFAULT_SCALE; dimension],
        }
    }
}
