use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_numerics::stream::{stream, subseed};
use wherenext_traits::{Draws, DrawsError, Generative, Variable, check};

use crate::error::Error;

/// Simulates from a model, before or after it has seen the data.
///
/// ```
/// use wherenext_mcmc::{Nuts, Predictive};
/// use wherenext_model::{HalfNormal, Model, Normal};
///
/// let m = Model::new();
/// let spread = m.param("spread", HalfNormal::new(1.0));
/// let effect = m.vector("effect", 3, Normal::new(0.0, spread));
/// m.observe("y", &[0.5, -1.0, 2.0], Normal::new(effect, 0.3));
/// let model = m.build()?;
///
/// let before = Predictive::new().prior(&model, 500)?;
/// let fit = Nuts::new().sample(&model)?;
/// let same_groups = Predictive::new().posterior(&model, fit.draws())?;
/// let new_groups = Predictive::new().redraw(&["effect"]).posterior(&model, fit.draws())?;
///
/// let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
/// assert!(mean(same_groups.column("y[2]")?) > 1.7 && mean(new_groups.column("y[2]")?) < 0.2);
/// assert_eq!(before.len(), 500);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Predictive {
    seed: u64,
    redraw: Vec<String>,
}

/// Fills a table in parallel. `fill` gets a clone of the model, the row's number and the row.
fn tabulate<G: Generative>(
    model: &G,
    variables: Vec<Variable>,
    chains: usize,
    rows: usize,
    fill: impl Fn(&mut G, usize, &mut [f64]) -> Result<(), Error> + Sync,
) -> Result<Draws, Error> {
    /// Few enough that cloning the model is cheap, and enough to balance the threads.
    const BATCHES_PER_THREAD: usize = 4;

    let width = Variable::total_width(&variables);
    check::count("the model's simulated values", width, 1..=usize::MAX)?;
    check::memory(
        format_args!("simulating {chains} × {rows} draws of {width} values"),
        &[size_of::<f64>(), chains, rows, width],
        "use fewer draws",
    )?;

    let batch = rows.div_ceil(BATCHES_PER_THREAD * rayon::current_num_threads());
    let mut tables = Vec::new();
    for chain in 0..chains {
        let mut table = vec![0.0; rows * width];
        let first_failure = table
            .par_chunks_mut(width)
            .enumerate()
            .with_min_len(batch.max(1))
            .map_init(
                || model.clone(),
                |model, (row, values)| fill(model, chain * rows + row, values),
            )
            .find_first(Result::is_err);
        first_failure.transpose()?;
        tables.push(table);
    }
    Ok(Draws::new(variables, tables)?)
}

impl Predictive {
    /// Seed 0, with nothing redrawn.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Makes [`posterior`](Self::posterior) a mixed predictive check (Marshall and Spiegelhalter
    /// 2003): these parameters are drawn afresh from their priors, given the rest. Redrawing group
    /// effects asks how well the model would predict a new group, which is the harder test.
    pub fn redraw(self, parameters: &[&str]) -> Self {
        Self {
            redraw: parameters.iter().map(|&name| name.into()).collect(),
            ..self
        }
    }

    /// `count` draws of the parameters from their priors, each with the data that they produce.
    pub fn prior(&self, model: &impl Generative, count: usize) -> Result<Draws, Error> {
        let parameters = model.parameters();
        let width = Variable::total_width(&parameters);
        let redraw_all = vec![true; parameters.len()];
        let seed = subseed(self.seed, "prior predictive");
        let variables = [parameters, model.simulated()].concat();
        tabulate(model, variables, 1, count, |model, row, values| {
            let (parameters, simulated) = values.split_at_mut(width);
            Ok(model.simulate(parameters, &redraw_all, &mut stream(seed, row), simulated)?)
        })
    }

    /// Replicated data, predictions and derived quantities, once for each row of `draws`.
    ///
    /// Parameters are matched by name, so `model` may be the fitted one written again on new
    /// inputs. A parameter that is redrawn need not be among the draws.
    pub fn posterior(&self, model: &impl Generative, draws: &Draws) -> Result<Draws, Error> {
        let simulated = model.simulated();
        if simulated.is_empty() {
            return Err(Error::NoObservations("simulated"));
        }
        let parameters = model.parameters();
        let mut redraw = vec![false; parameters.len()];
        for name in &self.redraw {
            let position = parameters
                .iter()
                .position(|parameter| parameter.name() == name);
            redraw[position.ok_or_else(|| DrawsError::Missing(name.clone()))?] = true;
        }

        let values = ParameterValues::new(&parameters, &redraw, draws)?;
        let seed = subseed(self.seed, "posterior predictive");
        let rows = draws.draws_per_chain();
        tabulate(model, simulated, draws.chains(), rows, |model, row, out| {
            Ok(model.simulate(
                &mut values.in_row(row),
                &redraw,
                &mut stream(seed, row),
                out,
            )?)
        })
    }
}

/// Reads a model's parameters from a table of draws.
struct ParameterValues<'a> {
    rows: Vec<&'a [f64]>,
    /// The column of each of the parameters' elements; `None` for those that are skipped.
    columns: Vec<Option<usize>>,
}

impl<'a> ParameterValues<'a> {
    fn new(
        parameters: &[Variable],
        skipped: &[bool],
        draws: &'a Draws,
    ) -> Result<Self, DrawsError> {
        let mut needed = Vec::new();
        let mut is_skipped = Vec::new();
        for (parameter, &skip) in parameters.iter().zip(skipped) {
            if !skip {
                needed.push(parameter.clone());
            }
            is_skipped.extend(std::iter::repeat_n(skip, parameter.width()));
        }
        let mut located = draws.locate(&needed)?.into_iter();
        let column = |skip| if skip { None } else { located.next() };
        Ok(Self {
            rows: draws.rows().collect(),
            columns: is_skipped.into_iter().map(column).collect(),
        })
    }

    /// The parameters in one row, with zeros for those that are skipped.
    fn in_row(&self, row: usize) -> Vec<f64> {
        let value = |column: &Option<usize>| column.map_or(0.0, |column| self.rows[row][column]);
        self.columns.iter().map(value).collect()
    }
}

/// The log likelihood of each of the model's observations, for each row of `draws`.
pub fn log_likelihood(model: &impl Generative, draws: &Draws) -> Result<Draws, Error> {
    let observations = model.observations();
    if observations.is_empty() {
        return Err(Error::NoObservations("left out or scored"));
    }
    let parameters = model.parameters();
    let values = ParameterValues::new(&parameters, &vec![false; parameters.len()], draws)?;

    let rows = draws.draws_per_chain();
    tabulate(
        model,
        observations.clone(),
        draws.chains(),
        rows,
        |model, row, out| {
            model.log_likelihood(&values.in_row(row), out);
            let Some(column) = out.iter().position(|value| value.is_nan()) else {
                return Ok(());
            };
            let mut names = observations.iter().flat_map(Variable::column_names);
            Err(Error::BadLikelihood {
                observation: names.nth(column).unwrap_or_default(),
                draw: row,
                value: f64::NAN,
            })
        },
    )
}
