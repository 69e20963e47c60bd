//! Group-level coefficients that are correlated within a group.

use crate::{Argument, Constraint, Distribution, Expr, Generator, Model, MultivariateNormal};

/// Varying intercepts and slopes: a matrix with a row of coefficients for each group.
///
/// The rows are independent, and each is multivariate normal with covariance D R D, where D holds
/// the standard deviations on its diagonal and R is the correlation matrix.
///
/// This is lme4's `reaction ~ days + (days | subject)`, on simulated data:
///
/// ```
/// use wherenext_model::{CorrelatedEffects, HalfNormal, Lkj, Model, Normal};
/// use wherenext_traits::{LogDensity, Variable};
///
/// let subject = [0, 0, 0, 1, 1, 1, 2, 2, 2];
/// let days = [0.0, 4.0, 8.0, 0.0, 4.0, 8.0, 0.0, 4.0, 8.0];
/// let reaction = [248.0, 301.0, 362.0, 225.0, 231.0, 244.0, 280.0, 309.0, 351.0];
///
/// let m = Model::new();
/// let terms = ["intercept", "days"];
/// let mean = m.vector("mean", terms, Normal::new(&[250.0, 0.0], &[100.0, 50.0]));
/// let sd = m.vector("sd", terms, HalfNormal::new(50.0));
/// let correlation = m.correlations("correlation", terms, Lkj::new(2.0));
/// let prior = CorrelatedEffects::new(mean, sd, correlation);
/// let lines = m.parameter(Variable::array("line", &[3, 2]), &prior);
///
/// let expected = lines.dot_by_group(&subject, &[m.constant(1.0), m.constant(&days)]);
/// let noise = m.param("noise", HalfNormal::new(50.0));
/// m.observe("reaction", &reaction, Normal::new(expected, noise));
///
/// assert_eq!(m.build()?.dimension(), 12);
/// # Ok::<(), wherenext_model::Error>(())
/// ```
///
/// The sampler moves in standardised coordinates (the non-centred form), so it meets no funnel when
/// groups have little data or a standard deviation is near zero. Draws record the coefficients in
/// their own units. See also [`centred`](Self::centred).
///
/// Source: Papaspiliopoulos, Roberts and Sköld (2007),
/// [A general framework for the parametrization of hierarchical models][paper].
///
/// [paper]: https://doi.org/10.1214/088342307000000014
#[derive(Debug, Clone)]
#[doc(alias("varying slopes", "random slopes", "random effects", "LKJCholeskyCov"))]
#[must_use]
pub struct CorrelatedEffects<'m> {
    mean: Argument<'m>,
    sd: Argument<'m>,
    correlations: Argument<'m>,
    is_centred: bool,
}

impl<'m> CorrelatedEffects<'m> {
    /// `mean` and `sd` are each a scalar or a vector with an entry for each column, and `mean` may
    /// also be a whole matrix. `correlations` has an entry for each pair of columns, as
    /// [`Lkj`](crate::Lkj) lists them.
    pub fn new(
        mean: impl Into<Argument<'m>>,
        sd: impl Into<Argument<'m>>,
        correlations: impl Into<Argument<'m>>,
    ) -> Self {
        Self {
            mean: mean.into(),
            sd: sd.into(),
            correlations: correlations.into(),
            is_centred: false,
        }
    }

    /// Has the sampler move in the coefficients themselves. The posterior is the same. This is
    /// faster where each group's data pin its coefficients down, and diverges where they do not.
    #[doc(alias = "centered")]
    pub fn centred(mut self) -> Self {
        self.is_centred = true;
        self
    }

    fn mean(&self, model: &'m Model) -> Expr<'m> {
        self.mean.finite(model, "the mean")
    }

    fn factor(&self, model: &'m Model) -> Expr<'m> {
        let sd = self.sd.positive(model, "the standard deviation");
        self.correlations.on(model).covariance_factor(sd)
    }
}

impl<'m> Distribution<'m> for CorrelatedEffects<'m> {
    fn log_density(&self, value: Expr<'m>) -> Expr<'m> {
        let model = value.model();
        value.row_log_density(self.mean(model), self.factor(model))
    }

    fn constraint(&self, model: &'m Model) -> Constraint<'m> {
        if self.is_centred {
            return Constraint::REAL;
        }
        Constraint::CorrelatedRows {
            mean: self.mean(model),
            factor: self.factor(model),
        }
    }

    fn generator(&self, model: &'m Model) -> Option<Generator<'m>> {
        MultivariateNormal::from_cholesky(self.mean(model), self.factor(model)).generator(model)
    }
}
