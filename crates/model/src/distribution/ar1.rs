//! The stationary autoregression of the first order.

use wherenext_numerics::stream::fill_standard_normal;
use wherenext_traits::check::Requirement;

use crate::ops::series::accumulate_ar1;
use crate::{Argument, Constraint, Distribution, Expr, Generator, Model, Normal, Shape};

const STATIONARY: Requirement = Requirement::new("strictly between −1 and 1", |x| x.abs() < 1.0);

/// A stationary AR(1) process, as a prior for a vector or the distribution of an observed series.
///
/// With mean μ, coefficient φ and independent innovations εₜ ~ N(0, σ),
///
/// xₜ − μₜ = φ (xₜ₋₁ − μₜ₋₁) + εₜ.
///
/// Every value, the first included, has standard deviation σ / √(1 − φ²). Values k steps apart have
/// correlation φᵏ.
///
/// A regression with autocorrelated errors, on simulated data:
///
/// ```
/// use wherenext_model::{Ar1, Distribution, HalfNormal, Model, Normal, Uniform};
///
/// let m = Model::new();
/// let trend = m.param("trend", Normal::new(0.0, 1.0));
/// let coefficient = m.param("coefficient", Uniform::new(-1.0, 1.0));
/// let sd = m.param("sd", HalfNormal::new(1.0));
/// let mean = trend * &[0.0, 1.0, 2.0, 3.0];
/// m.observe("y", &[0.3, 0.9, 1.2, 1.4], Ar1::new(mean, coefficient, sd));
/// m.build()?;
///
/// // N(1; 0, 1.25) · N(0.6; 0.6, 1)
/// let log_density = Ar1::new(0.0, 0.6, 1.0).log_density(m.constant(&[1.0, 0.6]));
/// assert!((log_density.fixed_values().unwrap()[0] + 2.3810).abs() < 1e-4);
/// # Ok::<(), wherenext_model::Error>(())
/// ```
///
/// As a prior, it has the sampler move in the standardised innovations (the non-centred form), so
/// there is no funnel where σ is small. Draws record the values. See also
/// [`centred`](Self::centred).
///
/// An observed series is one observation to the pointwise likelihood, since its entries are not
/// independent. Positions where φ is not strictly between −1 and 1 are impossible.
///
/// Source: Rue and Held (2005), [Gaussian Markov Random Fields][book], chapter 1.
///
/// [book]: https://doi.org/10.1201/9780203492024
#[derive(Debug, Clone)]
#[doc(alias("AR", "autoregressive", "autoregression"))]
#[must_use]
pub struct Ar1<'m> {
    mean: Argument<'m>,
    coefficient: Argument<'m>,
    innovation_sd: Argument<'m>,
    is_centred: bool,
}

impl<'m> Ar1<'m> {
    /// `mean` is a scalar or has an entry for each value. The other two are scalars.
    pub fn new(
        mean: impl Into<Argument<'m>>,
        coefficient: impl Into<Argument<'m>>,
        innovation_sd: impl Into<Argument<'m>>,
    ) -> Self {
        Self {
            mean: mean.into(),
            coefficient: coefficient.into(),
            innovation_sd: innovation_sd.into(),
            is_centred: false,
        }
    }

    /// Has the sampler move in the values themselves. The posterior is the same. This is faster
    /// where the data's noise is known to be small beside σ, and mixes badly otherwise.
    #[doc(alias = "centered")]
    pub fn centred(mut self) -> Self {
        self.is_centred = true;
        self
    }

    fn mean(&self, model: &'m Model) -> Expr<'m> {
        self.mean.finite(model, "the mean")
    }

    fn coefficient(&self, model: &'m Model) -> Expr<'m> {
        let name = "the coefficient";
        let coefficient = self.coefficient.checked(model, name, STATIONARY);
        coefficient.required_scalar(name)
    }

    fn innovation_sd(&self, model: &'m Model) -> Expr<'m> {
        let name = "the innovations' standard deviation";
        let sd = self.innovation_sd.positive(model, name);
        sd.required_scalar(name)
    }
}

impl<'m> Distribution<'m> for Ar1<'m> {
    fn log_density(&self, value: Expr<'m>) -> Expr<'m> {
        let model = value.model();
        let shape = value.shape();
        if !matches!(shape, Shape::Vector(1..)) {
            return model.invalid(format!(
                "an AR(1) is a vector of at least one value, not {shape}"
            ));
        }

        let coefficient = self.coefficient(model);
        let innovations = (value - self.mean(model)).ar1_innovations(coefficient);
        let of_innovations = Normal::new(0.0, self.innovation_sd(model)).log_density(innovations);

        // The first innovation is the first deviation, shrunk to the others' variance.
        let log_jacobian = 0.5 * coefficient.ar1_innovation_share().ln();
        of_innovations.sum() + log_jacobian
    }

    fn constraint(&self, model: &'m Model) -> Constraint<'m> {
        if self.is_centred {
            return Constraint::REAL;
        }
        Constraint::Ar1 {
            mean: self.mean(model),
            coefficient: self.coefficient(model),
            innovation_sd: self.innovation_sd(model),
        }
    }

    fn generator(&self, model: &'m Model) -> Option<Generator<'m>> {
        let mean = self.mean(model);
        let arguments = vec![mean, self.coefficient(model), self.innovation_sd(model)];
        let generator = Generator::new(arguments, |inputs, rng, series| {
            let means = inputs.get(0);
            let coefficient = inputs.get(1)[0];
            let innovation_sd = inputs.get(2)[0];

            fill_standard_normal(rng, series);
            accumulate_ar1(coefficient, series);
            for (value, mean) in series.iter_mut().zip(means.iter().cycle()) {
                *value = mean + innovation_sd * *value;
            }
        });
        Some(generator.reading_entrywise([mean.shape()]))
    }
}
