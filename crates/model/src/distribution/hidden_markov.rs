//! Series whose distribution switches with a hidden state.

use wherenext_numerics::stream::categorical;
use wherenext_traits::Rng;

use crate::graph::DrawFn;
use crate::ops::markov::{ForwardAlgorithm, is_chain, is_distribution};
use crate::{Argument, Constraint, Distribution, Expr, Generator, Inputs, Model, Shape};

/// A hidden Markov model: a series whose entries each come from the distribution of a hidden state,
/// where the states follow a Markov chain.
///
/// States are numbered in the order added. Entry (j, k) of the transition matrix is the probability
/// of moving from state j to state k, so each row sums to 1. An emission's arguments may be scalars
/// or have an entry for each step.
///
/// The states are summed out by the scaled forward algorithm, at a cost of steps × states². The
/// pointwise likelihoods are p(yₜ | y₀, …, yₜ₋₁), whose product is the likelihood. A replicate or
/// a prediction is a whole new series, which starts from the initial probabilities.
///
/// ```
/// use wherenext_model::{Dirichlet, Distribution, HiddenMarkov, Model, Normal};
/// use wherenext_traits::Generative;
///
/// let m = Model::new();
/// let from_low = m.vector("from_low", 2, Dirichlet::new(1.0));
/// let from_high = m.vector("from_high", 2, Dirichlet::new(1.0));
/// let mean = m.vector("mean", 2, Normal::new(5.0, 5.0).ordered());
/// let series = HiddenMarkov::new(&[0.5, 0.5], m.stack_rows(&[from_low, from_high]))
///     .state(Normal::new(mean.at(0), 1.0))
///     .state(Normal::new(mean.at(1), 1.0));
/// m.observe("y", &[0.0, 10.0, 10.0], series);
///
/// // The first reading shows the low state, so the second needs a move of probability 0.1.
/// let mut pointwise = [0.0; 3];
/// m.build()?.log_likelihood(&[0.9, 0.1, 0.2, 0.8, 0.0, 10.0], &mut pointwise);
/// assert!((pointwise[1].exp() - 0.1 * 0.398_942).abs() < 1e-6);
/// # Ok::<(), wherenext_model::Error>(())
/// ```
///
/// # Limits
///
/// Emissions are distributions of single numbers. Order or otherwise tell apart their parameters,
/// or chains will disagree on which state is which. A state whose filtered probability falls below
/// 10⁻³⁰⁸ counts as ruled out, which matters only if no other state can move to it.
///
/// The series cannot have gaps. To mix, truncate or add zeros, do so to the emissions.
///
/// # Source
///
/// Rabiner (1989), *A tutorial on hidden Markov models and selected applications in speech
/// recognition*, <https://doi.org/10.1109/5.18626>.
#[doc(alias = "HMM", alias = "forward algorithm", alias = "regime switching")]
#[must_use]
pub struct HiddenMarkov<'m> {
    initial: Argument<'m>,
    transitions: Argument<'m>,
    emissions: Vec<Box<dyn Distribution<'m> + 'm>>,
}

impl std::fmt::Debug for HiddenMarkov<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HiddenMarkov")
            .field("states", &self.emissions.len())
            .finish_non_exhaustive()
    }
}

impl<'m> HiddenMarkov<'m> {
    /// A chain with these probabilities of the first state and this transition matrix. Give each
    /// state's emission with [`state`](Self::state).
    pub fn new(initial: impl Into<Argument<'m>>, transitions: impl Into<Argument<'m>>) -> Self {
        Self {
            initial: initial.into(),
            transitions: transitions.into(),
            emissions: Vec::new(),
        }
    }

    /// Adds the next state, whose observations follow `emission`.
    pub fn state(mut self, emission: impl Distribution<'m> + 'm) -> Self {
        self.emissions.push(Box::new(emission));
        self
    }

    /// The initial probabilities and the transition matrix.
    fn chain(&self, model: &'m Model) -> Result<Vec<Expr<'m>>, String> {
        let states = self.emissions.len();
        if states == 0 {
            return Err("the hidden Markov model has no states".into());
        }

        let initial = self.initial.on(model);
        self.check("the initial probabilities", initial, Shape::Vector(states))?;
        let transitions = self.transitions.on(model);
        self.check(
            "the transitions",
            transitions,
            Shape::Matrix(states, states),
        )?;
        Ok(vec![initial, transitions])
    }

    fn check(&self, name: &str, probabilities: Expr<'m>, expected: Shape) -> Result<(), String> {
        if let Some(problem) = probabilities.problem() {
            return Err(problem);
        }
        let states = self.emissions.len();
        let shape = probabilities.shape();
        if shape != expected {
            return Err(format!(
                "{name} of {states} states must be {expected}, not {shape}"
            ));
        }

        if let Some(values) = probabilities.fixed_values()
            && let Some(row) = values.chunks(states).find(|row| !is_distribution(row))
        {
            return Err(format!("{name} {row:?} must be non-negative and sum to 1"));
        }
        Ok(())
    }

    /// How many states emit counts.
    fn counting_states(&self, model: &'m Model) -> usize {
        let constraints = self.emissions.iter().map(|e| e.constraint(model));
        constraints
            .filter(|c| matches!(c, Constraint::Counts))
            .count()
    }

    /// The inputs of the forward algorithm.
    fn inputs(&self, series: Expr<'m>) -> Result<Vec<Expr<'m>>, String> {
        let model = series.model();
        let mut inputs = self.chain(model)?;
        if !matches!(series.shape(), Shape::Vector(1..)) {
            return Err(format!(
                "a series must be a vector with entries, not {}",
                series.shape()
            ));
        }
        if (1..self.emissions.len()).contains(&self.counting_states(model)) {
            return Err("either every state must emit counts, or none".into());
        }

        for emission in &self.emissions {
            let log_densities = emission.log_density(series);
            if let Some(problem) = log_densities.problem() {
                return Err(problem);
            }
            if !emission.is_normalised(model) {
                return Err("an emission's total mass must be known".into());
            }
            if emission.is_sequential() || log_densities.shape() != series.shape() {
                return Err("emissions must be distributions of single numbers".into());
            }
            inputs.push(log_densities);
        }
        Ok(inputs)
    }
}

impl<'m> Distribution<'m> for HiddenMarkov<'m> {
    fn log_density(&self, series: Expr<'m>) -> Expr<'m> {
        match self.inputs(series) {
            Ok(inputs) => series.model().apply(ForwardAlgorithm::default(), &inputs),
            Err(problem) => series.refuse(problem),
        }
    }

    fn constraint(&self, model: &'m Model) -> Constraint<'m> {
        if self.counting_states(model) > 0 {
            return Constraint::Counts;
        }
        let mut constraints = self.emissions.iter().map(|e| e.constraint(model));
        if constraints.all(|c| matches!(c, Constraint::Interval(None, None))) {
            return Constraint::REAL;
        }
        let problem = "a hidden Markov model can be a prior only if its emissions are unbounded";
        Constraint::Interval(Some(model.invalid(problem)), None)
    }

    fn is_sequential(&self) -> bool {
        true
    }

    fn generator(&self, model: &'m Model) -> Option<Generator<'m>> {
        let mut arguments = match self.chain(model) {
            Ok(chain) => chain,
            Err(problem) => vec![model.invalid(problem)],
        };

        let mut emissions = Vec::new();
        let mut shapes = Vec::new();
        for emission in &self.emissions {
            let generator = emission.generator(model)?;
            emissions.push(Emission {
                first_argument: arguments.len(),
                draw: generator.draw,
            });
            arguments.extend(generator.arguments);
            shapes.extend(generator.entrywise_shapes);
        }
        let generator = Generator::new(arguments, move |inputs, rng, series| {
            draw_series(&emissions, inputs, rng, series);
        });
        Some(generator.reading_entrywise(shapes))
    }
}

/// How to draw from one state.
struct Emission {
    first_argument: usize,
    draw: DrawFn,
}

fn draw_series(emissions: &[Emission], inputs: Inputs<'_>, rng: &mut dyn Rng, series: &mut [f64]) {
    let initial = inputs.get(0);
    let transitions = inputs.get(1);
    if !is_chain(initial, transitions) {
        series.fill(f64::NAN);
        return;
    }

    let mut path = Vec::with_capacity(series.len());
    let mut probabilities = initial;
    for _ in 0..series.len() {
        let state = categorical(rng, probabilities);
        path.push(state);
        probabilities = &transitions[state * initial.len()..][..initial.len()];
    }

    // A generator fills a whole series, of which each state keeps the steps that it holds.
    let mut candidates = vec![0.0; series.len()];
    for (state, emission) in emissions.iter().enumerate() {
        (emission.draw)(inputs.skip(emission.first_argument), rng, &mut candidates);
        for time in 0..series.len() {
            if path[time] == state {
                series[time] = candidates[time];
            }
        }
    }
}
