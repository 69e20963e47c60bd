//! A marginal Gaussian process as part of a model.

use faer::{MatMut, MatRef};
use wherenext_model::{
    Argument, Distribution, Expr, Flat, Generator, Gradients, Inputs, Model, Normal, Operation,
    Shape, ZeroSumNormal,
};
use wherenext_numerics::linalg::{add_product, column, column_mut};
use wherenext_numerics::slice::dot;
use wherenext_numerics::stream::fill_standard_normal;
use wherenext_traits::check::NON_NEGATIVE;

use crate::data::TermPrior;
use crate::kernel::Domain;
use crate::solver::{Factorisation, Inverse, Precision, Problem};
use crate::{Coefficients, Error, MarginalGp, Parameters, Solver, Term};

impl MarginalGp {
    /// Adds the readings to `model` under `name`, and declares the trend's coefficients.
    ///
    /// You declare the three scales, with priors of your choice, under the names that
    /// [`parameters`](Self::parameters) will look for. `nuggets` has an entry for each group, and
    /// `lengthscale` one for each parameter of a [`Covariance`](crate::Covariance).
    ///
    /// The solver is the exact one. The readings must be normal and of one quantity; under a transform
    /// the model sees them transformed. For other likelihoods use [`Hsgp::term`](crate::Hsgp::term).
    /// Simulation replicates the readings with a fresh field. To cross-validate use
    /// [`GpFit::leave_one_out`](crate::GpFit::leave_one_out), because to a model the readings are one
    /// joint observation.
    ///
    /// ```
    /// use wherenext_gp_core::{Kernel, MarginalGp, Places, Term};
    /// use wherenext_mcmc::Independence;
    /// use wherenext_model::{LogNormal, Model};
    /// use wherenext_traits::FieldEnsemble;
    ///
    /// let sites: Vec<[f64; 1]> = (0..30).map(|i| [f64::from(i)]).collect();
    /// let values: Vec<f64> = sites.iter().map(|[x]| 5.0 + (x / 4.0).sin() + 0.1 * (9.0 * x).cos()).collect();
    /// let gp = MarginalGp::new(Kernel::Matern52, &sites, &values)?.trend(Term::intercept("level", 0.0, 10.0))?;
    ///
    /// let m = Model::new();
    /// let amplitude = m.param("amplitude", LogNormal::new(0.0, 1.0));
    /// let lengthscale = m.param("lengthscale", LogNormal::new(2.0, 1.0));
    /// let nugget = m.param("nugget", LogNormal::new(-2.0, 1.0));
    /// gp.observe(&m, "y", amplitude, lengthscale, nugget);
    /// let fit = Independence::new().sample(&m.build()?)?;
    ///
    /// let field = gp.condition(&fit.draws().thin_to(200)?, &Places::new(&[[6.3]]))?;
    /// let (mut mean, mut variance) = ([0.0], [0.0]);
    /// field.marginals(0, &mut mean, &mut variance);
    /// assert!((mean[0] - 6.0).abs() < 0.1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn observe<'m>(
        &self,
        model: &'m Model,
        name: &str,
        amplitude: impl Into<Argument<'m>>,
        lengthscale: impl Into<Argument<'m>>,
        nuggets: impl Into<Argument<'m>>,
    ) {
        let problem = match self.exact_problem() {
            Ok(problem) => problem,
            Err(error) => {
                model.invalid(error);
                return;
            }
        };
        let shape = match problem.domains().all(|domain| domain == Domain::Positive) {
            true => lengthscale.into().positive(model, "the lengthscale"),
            false => lengthscale.into().finite(model, "the lengthscale"),
        };
        let mut arguments = vec![
            amplitude
                .into()
                .checked(model, "the amplitude", NON_NEGATIVE),
            shape,
            nuggets.into().checked(model, "the nuggets", NON_NEGATIVE),
        ];

        let likelihood = Likelihood::new(problem.clone(), self.coefficients);
        let prior_of = |term: &Term| prior_of(term, problem.data.trend.vague_sd);
        let terms = self.readings.terms.iter();
        let result = match self.coefficients {
            Coefficients::Sampled => {
                let declared = terms.map(|term| model.parameter(term.variable(), &*prior_of(term)));
                arguments.push(model.concat(&declared.collect::<Vec<_>>()));
                model.apply(likelihood, &arguments)
            }
            Coefficients::Integrated => {
                let result = model.apply(likelihood, &arguments);
                let count = problem.data.trend.means.len();
                let drawn = model.random(Shape::Vector(count), coefficient_sampler(result));
                let mut end = 0;
                let declared = terms.map(|term| {
                    end += term.width();
                    model.integrated(
                        term.variable(),
                        &*prior_of(term),
                        drawn.slice(end - term.width()..end),
                    )
                });
                arguments.push(model.concat(&declared.collect::<Vec<_>>()));
                result
            }
        };

        let readings = JointReadings {
            problem: problem.clone(),
            log_likelihood: result.at(0),
            arguments,
        };
        model.observe(name, &problem.data.values, readings);
    }

    fn exact_problem(&self) -> Result<Problem, Error> {
        let problem = self.problem(None)?;
        let data = &problem.data;
        Solver::Exact.neighbours(data.len())?;
        if !data.is_normal() || data.quantities.len() > 1 {
            let problem =
                "`observe` takes normal readings of one quantity: use `fit`, or `Hsgp::term`";
            return Err(Error::Readings(problem.into()));
        }
        Ok(problem)
    }
}

fn prior_of<'m>(term: &Term, vague_sd: f64) -> Box<dyn Distribution<'m> + 'm> {
    match term.prior() {
        TermPrior::Flat => Box::new(Flat),
        TermPrior::ZeroSum { sd } => Box::new(ZeroSumNormal::new(*sd)),
        TermPrior::Vague => Box::new(ZeroSumNormal::new(vague_sd)),
        TermPrior::Normal { means, sds } if sds.len() == 1 => {
            Box::new(Normal::new(means[0], sds[0]))
        }
        TermPrior::Normal { means, sds } => Box::new(Normal::new(means, sds)),
    }
}

/// Draws the coefficients from what [`Likelihood`] wrote of their conditional distribution.
fn coefficient_sampler(result: Expr<'_>) -> Generator<'_> {
    Generator::new(vec![result], |inputs, rng, out| {
        let count = out.len();
        let (means, spread) = inputs.get(0)[1..].split_at(count);
        let mut white = vec![0.0; count];
        fill_standard_normal(rng, &mut white);
        out.copy_from_slice(means);
        let spread = MatRef::from_column_major_slice(spread, count, count);
        add_product(column_mut(out), 1.0, spread.transpose(), column(&white));
    })
}

/// Reads the inputs amplitude, shape, nuggets and, if they are known, coefficients.
fn read_parameters(inputs: Inputs<'_>, coefficients: Coefficients) -> Parameters {
    Parameters {
        nuggets: inputs.get(2).to_vec(),
        coefficients: (coefficients == Coefficients::Sampled).then(|| inputs.get(3).to_vec()),
        ..Parameters::with_shape(inputs.get(0)[0], inputs.get(1), 0.0)
    }
}

fn factorise(
    problem: &Problem,
    parameters: &Parameters,
    spare: Option<Factorisation>,
) -> Option<Factorisation> {
    problem.check(parameters).ok()?;
    Factorisation::new(problem, parameters, spare).ok()
}

struct JointReadings<'m> {
    problem: Problem,
    log_likelihood: Expr<'m>,
    arguments: Vec<Expr<'m>>,
}

impl<'m> Distribution<'m> for JointReadings<'m> {
    fn log_density(&self, _: Expr<'m>) -> Expr<'m> {
        self.log_likelihood
    }

    fn generator(&self, _: &'m Model) -> Option<Generator<'m>> {
        let problem = self.problem.clone();
        Some(Generator::new(
            self.arguments.clone(),
            move |inputs, rng, out| {
                let parameters = read_parameters(inputs, Coefficients::Sampled);
                let Some(factorisation) = factorise(&problem, &parameters, None) else {
                    return out.fill(f64::NAN);
                };
                out.copy_from_slice(&factorisation.factor.draw(rng));
                add_product(
                    column_mut(out),
                    1.0,
                    problem.data.trend.design.as_ref(),
                    column(inputs.get(3)),
                );
            },
        ))
    }
}

/// Writes the log likelihood. If the coefficients are integrated out, their conditional mean follows,
/// and then a matrix S for which Sᵀ S is their covariance.
#[derive(Clone)]
struct Likelihood {
    problem: Problem,
    coefficients: Coefficients,
    /// That of the last evaluation, whose storage the next one takes over.
    factorisation: Option<Factorisation>,
    inverse: Inverse,
}

impl Likelihood {
    fn new(problem: Problem, coefficients: Coefficients) -> Self {
        Self {
            problem,
            coefficients,
            factorisation: None,
            inverse: Inverse::default(),
        }
    }
}

impl Operation for Likelihood {
    fn shape(&self, inputs: &[Shape]) -> Result<Shape, String> {
        let data = &self.problem.data;
        let shape_count = self.problem.shape_count();
        if inputs[0] != Shape::Scalar || inputs[1].size() != shape_count {
            return Err(match shape_count {
                1 => "the amplitude and the lengthscale must be scalars".into(),
                count => format!(
                    "the amplitude must be a scalar, and the lengthscale have the kernel's {count} parameters"
                ),
            });
        }
        if inputs[2].size() != data.group_count {
            let nuggets = inputs[2];
            let groups = data.group_count;
            return Err(format!(
                "the nuggets are {nuggets}, but the sites are in {groups} group(s)"
            ));
        }
        let unknowns = match self.coefficients {
            Coefficients::Sampled => 0,
            Coefficients::Integrated => data.trend.means.len(),
        };
        Ok(Shape::Vector(1 + unknowns + unknowns * unknowns))
    }

    fn forward(&mut self, inputs: Inputs<'_>, output: &mut [f64]) {
        let parameters = read_parameters(inputs, self.coefficients);
        self.factorisation = factorise(&self.problem, &parameters, self.factorisation.take());
        let Some(factorisation) = &self.factorisation else {
            return output.fill(f64::NAN);
        };
        output[0] = factorisation.log_likelihood(true);

        let trend = &factorisation.trend;
        let unknowns = trend.shift.len();
        if unknowns > 0 {
            let (means, spread) = output[1..].split_at_mut(unknowns);
            means.copy_from_slice(&trend.coefficients(&self.problem, &parameters));
            let mut spread = MatMut::from_column_major_slice_mut(spread, unknowns, unknowns);
            spread.copy_from(self.problem.data.trend.factor.transpose());
            trend.precision.whiten(spread);
        }
    }

    fn backward(
        &mut self,
        inputs: Inputs<'_>,
        _: &[f64],
        seed: &[f64],
        gradients: &mut Gradients<'_>,
    ) {
        let Some(factorisation) = &self.factorisation else {
            return;
        };
        let problem = &self.problem;
        let parameters = read_parameters(inputs, self.coefficients);
        self.inverse.update(factorisation, true);
        let mut gradient = self
            .inverse
            .gradient(problem, &parameters, &factorisation.kernel, None);

        // From the unconstrained coordinates to the parameters themselves.
        for ((entry, domain), value) in gradient
            .iter_mut()
            .zip(problem.domains())
            .zip(parameters.listed())
        {
            if domain == Domain::Positive {
                *entry = if value > 0.0 { *entry / value } else { 0.0 };
            }
        }
        let (shape, nuggets) = gradient[1..].split_at(parameters.shape.len());
        for (input, own) in [&gradient[..1], shape, nuggets].into_iter().enumerate() {
            gradients.add_scaled(input, seed[0], own);
        }

        if self.coefficients == Coefficients::Sampled
            && let Some(of_coefficients) = gradients.of(3)
        {
            for (coefficient, entry) in of_coefficients.iter_mut().enumerate() {
                let covariate = problem.data.trend.design.col_as_slice(coefficient);
                *entry += seed[0] * dot(covariate, self.inverse.weighted_gaps());
            }
        }
    }
}
