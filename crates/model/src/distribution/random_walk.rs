//! Gaussian random walks.

use wherenext_numerics::stream::standard_normal;
use wherenext_traits::Rng;

use crate::{Argument, Constraint, Distribution, Expr, Generator, Model, Normal, Shape};

/// A Gaussian random walk, as a prior for a vector or the distribution of an observed series.
///
/// With independent steps εₜ ~ N(0, `step_sd`):
///
/// | Order | Recursion | Starts from |
/// |---|---|---|
/// | [first](Self::new) | xₜ = xₜ₋₁ + εₜ | x₀ |
/// | [second](Self::second_order) | xₜ = 2xₜ₋₁ − xₜ₋₂ + εₜ | x₀, and the slope x₁ − x₀ |
///
/// Each starting value has a distribution of its own. [`Flat`](crate::Flat) gives the intrinsic
/// walk, which can be a prior but cannot be drawn from.
///
/// A local level, on simulated data:
///
/// ```
/// use wherenext_model::{Distribution, HalfNormal, Model, Normal, RandomWalk};
///
/// let flow = [1105.0, 1180.0, 990.0, 1150.0, 870.0, 905.0];
///
/// let m = Model::new();
/// let step_sd = m.param("step_sd", HalfNormal::new(100.0));
/// let noise = m.param("noise", HalfNormal::new(300.0));
/// let walk = RandomWalk::new(Normal::new(1000.0, 500.0), step_sd);
/// let level = m.vector("level", flow.len(), walk);
/// m.observe("flow", &flow, Normal::new(level, noise));
/// m.build()?;
///
/// // Three standard normal terms, at 0, 1 and 2.
/// let walk = RandomWalk::new(Normal::new(0.0, 1.0), 1.0);
/// let log_density = walk.log_density(m.constant(&[0.0, 1.0, 3.0]));
/// assert!((log_density.fixed_values().unwrap()[0] + 5.2568).abs() < 1e-4);
/// # Ok::<(), wherenext_model::Error>(())
/// ```
///
/// The sampler moves in the standardised steps (the non-centred form), so it meets no funnel where
/// `step_sd` is small. Draws record the levels. See also [`centred`](Self::centred).
///
/// Neither form mixes well when the data's noise is unknown and may be near zero. Give the noise a
/// prior that keeps it away from zero, or drop it and observe the series as the walk itself.
///
/// An observed series is one observation to the pointwise likelihood, since its entries are not
/// independent. To score each step, observe the differences as [`Normal`].
///
/// Source: Rue and Held (2005), [Gaussian Markov Random Fields][book], chapter 3.
///
/// [book]: https://doi.org/10.1201/9780203492024
#[doc(alias("GaussianRandomWalk", "rw1", "rw2", "local level", "smooth trend"))]
#[must_use]
pub struct RandomWalk<'m> {
    /// The distributions of the first value and, for the second order, of the first slope.
    starts: Vec<Box<dyn Distribution<'m> + 'm>>,
    step_sd: Argument<'m>,
    is_centred: bool,
}

impl<'m> RandomWalk<'m> {
    /// A walk of the first order, whose first value has the distribution `first`.
    ///
    /// `step_sd` is a scalar, or for n values a vector of n − 1. At uneven times, make it
    /// proportional to the square root of each gap.
    pub fn new(first: impl Distribution<'m> + 'm, step_sd: impl Into<Argument<'m>>) -> Self {
        Self {
            starts: vec![Box::new(first)],
            step_sd: step_sd.into(),
            is_centred: false,
        }
    }

    /// A smooth trend at even times: its slope takes a random walk that starts at `first_slope`.
    ///
    /// `step_sd` is a scalar, or for n values a vector of n − 2.
    pub fn second_order(
        first: impl Distribution<'m> + 'm,
        first_slope: impl Distribution<'m> + 'm,
        step_sd: impl Into<Argument<'m>>,
    ) -> Self {
        let mut walk = Self::new(first, step_sd);
        walk.starts.push(Box::new(first_slope));
        walk
    }

    /// Has the sampler move in the levels themselves. The posterior is the same. This is faster
    /// where the data's noise is known to be small beside the steps, and mixes badly otherwise.
    #[doc(alias = "centered")]
    pub fn centred(mut self) -> Self {
        self.is_centred = true;
        self
    }

    fn step_sd(&self, model: &'m Model) -> Expr<'m> {
        let name = "the steps' standard deviation";
        self.step_sd.positive(model, name)
    }
}

impl std::fmt::Debug for RandomWalk<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RandomWalk")
            .field("order", &self.starts.len())
            .field("step_sd", &self.step_sd)
            .field("is_centred", &self.is_centred)
            .finish_non_exhaustive()
    }
}

fn draw(starts: &[f64], step_sds: &[f64], rng: &mut dyn Rng, series: &mut [f64]) {
    let step_count = series.len().saturating_sub(starts.len());
    if step_count == 0 || ![1, step_count].contains(&step_sds.len()) {
        series.fill(f64::NAN);
        return;
    }

    let (head, steps) = series.split_at_mut(starts.len());
    head.copy_from_slice(starts);
    for (step, sd) in steps.iter_mut().zip(step_sds.iter().cycle()) {
        *step = sd * standard_normal(rng);
    }

    // Each running total, begun at its own starting value, undoes one differencing.
    for start in (0..starts.len()).rev() {
        for time in start + 1..series.len() {
            series[time] += series[time - 1];
        }
    }
}

impl<'m> Distribution<'m> for RandomWalk<'m> {
    fn log_density(&self, value: Expr<'m>) -> Expr<'m> {
        let model = value.model();
        let step_sd = self.step_sd(model);
        if let Err(problem) = step_sd.check_as_step_sd(self.starts.len(), value.shape()) {
            return model.invalid(problem);
        }

        let mut of_starts = model.constant(0.0);
        let mut series = value;
        for start in &self.starts {
            let term = start.log_density(series.at(0));
            of_starts = of_starts + term.required_scalar("a starting value's distribution");
            series = series.successive_differences();
        }
        of_starts + Normal::new(0.0, step_sd).log_density(series).sum()
    }

    fn constraint(&self, model: &'m Model) -> Constraint<'m> {
        for start in &self.starts {
            if !matches!(start.constraint(model), Constraint::Interval(None, None)) {
                let problem = "a random walk's starting values need priors on all real numbers";
                return Constraint::invalid(model, problem);
            }
        }

        if self.is_centred {
            return Constraint::REAL;
        }
        Constraint::RandomWalk {
            order: self.starts.len(),
            step_sd: self.step_sd(model),
        }
    }

    fn generator(&self, model: &'m Model) -> Option<Generator<'m>> {
        let mut starts = Vec::new();
        for start in &self.starts {
            starts.push(model.random(Shape::Scalar, start.generator(model)?));
        }

        let arguments = vec![model.concat(&starts), self.step_sd(model)];
        Some(Generator::new(arguments, |inputs, rng, out| {
            draw(inputs.get(0), inputs.get(1), rng, out);
        }))
    }

    fn is_normalised(&self, model: &'m Model) -> bool {
        self.starts.iter().all(|start| start.is_normalised(model))
    }
}
