//! Finite mixtures.

use wherenext_numerics::stream::categorical;
use wherenext_traits::Rng;
use wherenext_traits::check::NON_NEGATIVE;

use super::interval::is_of_counts;
use super::is_joint;
use crate::graph::DrawFn;
use crate::{Argument, Constraint, Distribution, Expr, Generator, Inputs, Model, Tail};

/// Each entry comes from one of several distributions of single numbers, chosen at random.
///
/// ```
/// use wherenext_model::{Distribution, Mixture, Model, Poisson};
///
/// let m = Model::new();
/// let counts = Mixture::new()
///     .with(0.25, Poisson::new(1.0))
///     .with(0.75, Poisson::new(4.0));
/// let none = counts.log_density(m.constant(0.0));
/// assert!((none.fixed_values().unwrap()[0].exp() - 0.105_707).abs() < 1e-6);
/// ```
///
/// The components are all continuous or all of counts. The mixture can be censored or truncated if
/// each of them can. For extra zeros there is [`Distribution::zero_inflated`].
#[derive(Default)]
#[must_use]
pub struct Mixture<'m> {
    components: Vec<Component<'m>>,
}

struct Component<'m> {
    weight: Argument<'m>,
    distribution: Box<dyn Distribution<'m> + 'm>,
}

impl<'m> Component<'m> {
    fn weight(&self, model: &'m Model) -> Expr<'m> {
        let weight = self.weight.checked(model, "a weight", NON_NEGATIVE);
        weight.guarded(f64::INFINITY)
    }

    fn log_density(&self, value: Expr<'m>) -> Expr<'m> {
        let model = value.model();
        let log_density = self.distribution.log_density(value);
        if log_density.problem().is_some() {
            return log_density;
        }
        if !self.distribution.is_normalised(model) {
            return model.invalid("a component's total mass must be known");
        }
        if is_joint(&*self.distribution, log_density, value) {
            return model.invalid("components must be distributions of single numbers");
        }
        log_density
    }
}

impl std::fmt::Debug for Mixture<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Mixture")
            .field("components", &self.components.len())
            .finish()
    }
}

impl<'m> Mixture<'m> {
    /// A mixture with no components yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a component. Weights are divided by their sum.
    pub fn with(
        mut self,
        weight: impl Into<Argument<'m>>,
        component: impl Distribution<'m> + 'm,
    ) -> Self {
        self.components.push(Component {
            weight: weight.into(),
            distribution: Box::new(component),
        });
        self
    }

    fn weights(&self, model: &'m Model) -> Vec<Expr<'m>> {
        let components = self.components.iter();
        components
            .map(|component| component.weight(model))
            .collect()
    }

    /// The log of the weighted mean of the exponentials of `parts`.
    fn mix(&self, model: &'m Model, parts: Vec<Expr<'m>>) -> Expr<'m> {
        let weights = self.weights(model);
        let Some(total) = weights.iter().copied().reduce(|sum, weight| sum + weight) else {
            return model.invalid("the mixture has no components");
        };
        let total = Argument::from(total).positive(model, "the sum of the weights");

        let mut log_sum = parts[0] + weights[0].ln();
        for (&part, weight) in parts.iter().zip(weights).skip(1) {
            log_sum = log_sum.ln_add_exp(part + weight.ln());
        }
        log_sum - total.ln()
    }
}

/// The smallest support that holds both of these.
fn hull<'m>(one: Constraint<'m>, other: Constraint<'m>) -> Constraint<'m> {
    let (Constraint::Interval(lower, upper), Constraint::Interval(other_lower, other_upper)) =
        (one, other)
    else {
        return Constraint::Counts;
    };
    Constraint::Interval(
        lower.zip(other_lower).map(|(one, other)| one.min(other)),
        upper.zip(other_upper).map(|(one, other)| one.max(other)),
    )
}

/// How to draw one component, whose arguments start at `first_input`.
struct ComponentDraw {
    first_input: usize,
    draw: DrawFn,
}

/// Draws every component, and chooses among them for each entry. The first inputs are the weights.
fn draw_mixture(draws: &[ComponentDraw], inputs: Inputs<'_>, rng: &mut dyn Rng, out: &mut [f64]) {
    let mut candidates = vec![out.to_vec(); draws.len()];
    for (component, values) in draws.iter().zip(&mut candidates) {
        (component.draw)(inputs.skip(component.first_input), rng, values);
    }

    for (i, out) in out.iter_mut().enumerate() {
        let weight_of = |component| inputs.entry(component, i);
        let weights: Vec<f64> = (0..draws.len()).map(weight_of).collect();
        *out = if weights.iter().sum::<f64>() > 0.0 {
            candidates[categorical(rng, &weights)][i]
        } else {
            f64::NAN
        };
    }
}

impl<'m> Distribution<'m> for Mixture<'m> {
    fn log_density(&self, value: Expr<'m>) -> Expr<'m> {
        let model = value.model();
        let components = &self.components;
        let is_count = |component: &Component<'m>| is_of_counts(&*component.distribution, model);
        if components.iter().any(is_count) && !components.iter().all(is_count) {
            return model.invalid(
                "counts cannot be mixed with a continuous family: \
                 observe the zeros and the rest separately",
            );
        }

        let log_density = |component: &Component<'m>| component.log_density(value);
        self.mix(model, components.iter().map(log_density).collect())
    }

    /// The smallest interval that holds every component's.
    fn constraint(&self, model: &'m Model) -> Constraint<'m> {
        self.components
            .iter()
            .map(|component| component.distribution.constraint(model))
            .reduce(hull)
            .unwrap_or(Constraint::REAL)
    }

    fn generator(&self, model: &'m Model) -> Option<Generator<'m>> {
        let mut arguments = self.weights(model);
        let mut shapes: Vec<_> = arguments.iter().map(|weight| weight.shape()).collect();
        let mut draws = Vec::new();
        for component in &self.components {
            let generator = component.distribution.generator(model)?;
            draws.push(ComponentDraw {
                first_input: arguments.len(),
                draw: generator.draw,
            });
            arguments.extend(generator.arguments);
            shapes.extend(generator.entrywise_shapes);
        }

        let generator = Generator::new(arguments, move |inputs, rng, out| {
            draw_mixture(&draws, inputs, rng, out);
        });
        Some(generator.reading_entrywise(shapes))
    }

    fn log_tail(&self, tail: Tail, value: Expr<'m>) -> Option<Expr<'m>> {
        let components = self.components.iter();
        let parts = components.map(|c| c.distribution.log_tail(tail, value));
        Some(self.mix(value.model(), parts.collect::<Option<_>>()?))
    }

    fn log_mass_between(&self, after: Expr<'m>, through: Expr<'m>) -> Option<Expr<'m>> {
        let components = self.components.iter();
        let parts = components.map(|c| c.distribution.log_mass_between(after, through));
        Some(self.mix(after.model(), parts.collect::<Option<_>>()?))
    }
}
