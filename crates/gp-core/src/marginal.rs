//! Describing a Gaussian process and its readings, and fitting it.

use std::ops::ControlFlow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wherenext_traits::{Draws, ProgressCallback, Variable};

use crate::data::{Cleaning, Data, Observation, Quantity, Readings};
use crate::estimate::{Estimates, Job, Typical, Watch, default_kernel};
use crate::solver::{Engine, Problem};
use crate::{
    Covariance, Error, Estimator, GpFit, Kernel, Parameters, Places, Solver, Term, Transform,
};

/// Noisy readings of a field, with the field integrated out.
///
/// Reading i is `trend(i) + field(site i)` plus normal noise, whose variance is the square of its
/// group's nugget plus any known variance of its own. That sum may instead be the logarithm of the
/// reading, the log odds of a case, or the log of a rate.
///
/// | To | Use |
/// |---|---|
/// | leave the kernel to the data, or choose it | [`kriging`](Self::kriging), [`new`](Self::new) |
/// | say where and when | [`lon_lat`](Self::lon_lat), [`times`](Self::times), [`stations`](Self::stations) |
/// | say what was read | [`transform`](Self::transform), [`detection_limits`](Self::detection_limits), [`presences`](Self::presences), [`cases_out_of`](Self::cases_out_of), [`counts`](Self::counts) |
/// | use other information | [`trend`](Self::trend), [`cokriging`](Self::cokriging) |
/// | describe the noise | [`known_variances`](Self::known_variances), [`nugget_groups`](Self::nugget_groups) |
/// | estimate the parameters, or give them | [`fit`](Self::fit), [`fit_by`](Self::fit_by), [`given`](Self::given), [`condition`](Self::condition) |
#[doc(alias("kriging", "Gaussian process regression", "GPR"))]
#[derive(Debug, Clone)]
#[must_use]
pub struct MarginalGp {
    pub(crate) readings: Readings,
    /// `None` leaves the kernel open.
    covariance: Option<Covariance>,
    pub(crate) solver: Solver,
    pub(crate) coefficients: Coefficients,
    /// The names of the amplitude, the shape and the nuggets in draws.
    names: [String; 3],
}

/// How the trend's coefficients are treated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coefficients {
    /// The sampler never sees them: each draw gets them back from their exact conditional, and each
    /// conditional field carries their whole uncertainty. This is faster, and leaves less to chance.
    #[default]
    Integrated,
    /// They are parameters like the others, and a conditional field takes each draw's as known.
    Sampled,
}

impl MarginalGp {
    /// Readings `values` at `sites`, with an unknown level and a kernel that is left to the data.
    /// Follow it with [`fit`](Self::fit), which says what that kernel is.
    ///
    /// Anything else that needs a kernel, such as a point estimate or a bare [`Parameters::new`], takes
    /// Matérn 5/2. Fails if the lengths differ, or a number is not finite.
    #[doc(alias = "ordinary kriging")]
    pub fn kriging<const D: usize>(sites: &[[f64; D]], values: &[f64]) -> Result<Self, Error> {
        Self::with_kernel(None, Places::new(sites), values)?.trend(Term::level())
    }

    /// Readings `values` at `sites`, with this kernel, one nugget for all and no trend, so that their
    /// mean is 0. Fails if the lengths differ, a number is not finite, or the kernel is out of range.
    #[doc(alias = "simple kriging")]
    pub fn new<const D: usize>(
        kernel: impl Into<Covariance>,
        sites: &[[f64; D]],
        values: &[f64],
    ) -> Result<Self, Error> {
        let covariance = kernel.into();
        covariance.check(D)?;
        Self::with_kernel(Some(covariance), Places::new(sites), values)
    }

    fn with_kernel(
        covariance: Option<Covariance>,
        sites: Places,
        values: &[f64],
    ) -> Result<Self, Error> {
        let gp = Self {
            readings: Readings::new(sites, values),
            covariance,
            solver: Solver::default(),
            coefficients: Coefficients::default(),
            names: ["amplitude", "lengthscale", "nugget"].map(String::from),
        };
        gp.readings.check()?;
        Ok(gp)
    }

    /// Changes the readings, and checks them.
    fn with(mut self, change: impl FnOnce(&mut Readings)) -> Result<Self, Error> {
        change(&mut self.readings);
        self.data()?;
        Ok(self)
    }

    /// Takes the sites, and any places, as longitudes and latitudes in degrees.
    ///
    /// They may cover the whole globe, and longitudes may run from −180, from 0 or past 360.
    /// Lengthscales are then in kilometres, along the chord.
    #[doc(alias("sphere", "geographic", "great circle"))]
    pub fn lon_lat(self) -> Result<Self, Error> {
        self.with(|readings| readings.lon_lat = true)
    }

    /// Gives each reading its time, in any unit. Time gets a scale of its own, and is never taken for
    /// distance. Places then need [times](Places::times) too.
    #[doc(alias("spatio-temporal", "space-time"))]
    pub fn times(self, times: &[f64]) -> Result<Self, Error> {
        self.with(|readings| readings.sites = readings.sites.clone().times(times))
    }

    /// Names the station, or instrument, of each reading. The default kernel gives each an effect of
    /// its own. Without names it does so for each site that is read at several times.
    pub fn stations(self, names: &[impl ToString]) -> Result<Self, Error> {
        self.with(|readings| readings.sites = readings.sites.clone().stations(names))
    }

    /// Takes the readings as normal on another scale. Parameters, known variances and the trend are on
    /// that scale, and predictions come back on the readings' own.
    pub fn transform(self, transform: Transform) -> Result<Self, Error> {
        self.with(|readings| readings.transform = transform)
    }

    /// Says which readings were below a limit of detection. For those, the value is the limit.
    #[doc(alias("censored", "non-detects", "tobit"))]
    pub fn detection_limits(self, is_below: &[bool]) -> Result<Self, Error> {
        self.with(|readings| readings.observation = Observation::Censored(is_below.to_vec()))
    }

    /// Takes the values as 1 for present and 0 for absent. The field is the log odds, and predictions
    /// are chances.
    #[doc(alias("Bernoulli", "classification", "indicator kriging"))]
    pub fn presences(self) -> Result<Self, Error> {
        let once_each = vec![1.0; self.readings.values.len()];
        self.cases_out_of(&once_each)
    }

    /// Takes the values as cases out of the numbers `tested`. The field is the log odds, the nugget is
    /// the overdispersion, and predictions are prevalences.
    #[doc(alias("binomial", "prevalence"))]
    pub fn cases_out_of(self, tested: &[f64]) -> Result<Self, Error> {
        self.with(|readings| readings.observation = Observation::Binomial(tested.to_vec()))
    }

    /// Takes the values as Poisson counts over some `exposures`, such as hours or people. The field is
    /// the log rate, the nugget is the overdispersion, and predictions are rates for an exposure of 1.
    #[doc(alias("Poisson", "offset"))]
    pub fn counts(self, exposures: &[f64]) -> Result<Self, Error> {
        self.with(|readings| readings.observation = Observation::Poisson(exposures.to_vec()))
    }

    /// Adds a known noise variance to each reading, such as its sampling error.
    pub fn known_variances(self, variances: &[f64]) -> Result<Self, Error> {
        self.with(|readings| readings.known_variances = Some(variances.to_vec()))
    }

    /// Gives each group of sites a nugget of its own. `group_of_site` indexes `labels`.
    pub fn nugget_groups(
        self,
        labels: &[impl ToString],
        group_of_site: &[usize],
    ) -> Result<Self, Error> {
        let labels = labels.iter().map(ToString::to_string).collect();
        self.with(|readings| readings.nugget_groups = Some((labels, group_of_site.to_vec())))
    }

    /// Adds a term to the linear trend.
    pub fn trend(self, term: Term) -> Result<Self, Error> {
        self.with(|readings| readings.terms.push(term))
    }

    /// Adds readings of another quantity, which may be cheaper and taken at other sites, in other units.
    ///
    /// It gets a level and a nugget of its own, and the fit learns how closely it follows the main
    /// quantity at each scale. Predictions remain those of the main one. The values are taken as they
    /// are, so take the logarithms of skewed ones first. Declare any [`times`](Self::times) before this.
    #[doc(alias("co-kriging", "multi-output", "coregionalization"))]
    pub fn cokriging(self, name: &str, sites: &Places, values: &[f64]) -> Result<Self, Error> {
        let other = Quantity {
            name: name.into(),
            sites: sites.clone(),
            values: values.to_vec(),
        };
        self.with(|readings| readings.others.push(other))
    }

    /// Chooses the solver, in place of the one that suits the number of readings. Fails if it would
    /// need more than the [memory limit](wherenext_traits::check::memory).
    pub fn solver(self, solver: Solver) -> Result<Self, Error> {
        solver.neighbours(self.readings.values.len())?;
        Ok(Self { solver, ..self })
    }

    /// Sets how the trend's coefficients are treated, in a model and when reading draws.
    pub fn coefficients(self, coefficients: Coefficients) -> Self {
        Self {
            coefficients,
            ..self
        }
    }

    /// Sets the names under which draws hold the three parameters. They are `amplitude`,
    /// `lengthscale` and `nugget` by default. For a [`Covariance`] with several parameters, the second
    /// is a vector of them all.
    pub fn parameter_names(self, amplitude: &str, lengthscale: &str, nugget: &str) -> Self {
        let names = [amplitude, lengthscale, nugget].map(String::from);
        Self { names, ..self }
    }

    /// Estimates the parameters, and conditions on the data.
    ///
    /// - A kernel that was left open is a rough field (Matérn 1/2) plus a smooth one (5/2), with a
    ///   direction in which they may reach further. Time, and any axis past the second, has a scale of
    ///   its own. Stations, far-off groups of sites and other quantities each add a part.
    /// - The priors are weak, and on the data's own scales, so units do not matter.
    /// - Up to 400 readings, or replicates at that many points, predictions are averaged over 16 settings that stand for the parameters'
    ///   posterior. With more, the most probable setting is enough.
    /// - A row that is listed twice counts once, and a [wild reading](GpFit::wild_readings) is set aside.
    /// - If the readings pile up at 0 and never pass it, neither do the predictions.
    /// - If the leave-one-out errors clearly grow or shrink with the level of the map, so do the sds, the
    ///   nugget's included. That is the *proportional effect* of skewed data. It moves no mean, and is
    ///   not sought under a transform, or in counts, presences or censored readings.
    ///
    /// It needs two more readings than flat terms.
    ///
    /// ```
    /// use wherenext_gp_core::{Kernel, MarginalGp, Term};
    ///
    /// // Simulated: the field changes ten times faster eastwards than northwards.
    /// let sites: Vec<[f64; 2]> = (0..150).map(f64::from).map(|i| [i * 618.0 % 1000.0, i * 6.7]).collect();
    /// let values: Vec<f64> = sites.iter().map(|[x, y]| 50.0 + (x / 60.0).sin() + (y / 600.0).sin() + 0.05 * (x * y).sin()).collect();
    ///
    /// let gp = MarginalGp::new(Kernel::Matern52.per_axis(), &sites, &values)?.trend(Term::level())?;
    /// let shape = gp.fit()?.parameters().shape.clone();
    /// assert!(shape[1] > 5.0 * shape[0]);
    /// # Ok::<(), wherenext_gp_core::Error>(())
    /// ```
    #[doc(alias("proportional effect", "heteroscedastic"))]
    #[doc(alias("fit.variogram", "autofitVariogram"))]
    pub fn fit(&self) -> Result<GpFit, Error> {
        self.fit_by(&Estimator::default())
    }

    /// Like [`fit`](Self::fit), by the estimator that you name.
    pub fn fit_by(&self, estimator: &Estimator) -> Result<GpFit, Error> {
        self.fit_with_progress(estimator, &|_| ControlFlow::Continue(()))
    }

    /// Like [`fit_by`](Self::fit_by), telling `progress` how many of its four stages are done at every
    /// evaluation of the likelihood. If that breaks, the result is [`Error::Cancelled`].
    pub fn fit_with_progress(
        &self,
        estimator: &Estimator,
        progress: ProgressCallback<'_>,
    ) -> Result<GpFit, Error> {
        let single = self.single_kernel();
        let is_open = self.covariance.is_none() && *estimator == Estimator::Averaged;
        let job = Job {
            readings: &self.readings,
            covariance: (!is_open).then_some(&single),
            solver: self.solver,
            estimator,
        };
        let watch = Watch::new(progress);
        let (problem, engine, estimates) = job.run(&watch)?;
        let mut fit = GpFit::new(
            self.readings.clone(),
            self.solver,
            problem,
            engine,
            estimates,
        )?;
        if *estimator == Estimator::Averaged {
            fit = fit.with_proportional_effect()?;
        }
        watch.finish();
        Ok(fit)
    }

    /// Conditions on the data, as they are, at these parameters.
    ///
    /// Fails if a parameter is out of range or belongs to another kernel, or if two sites without
    /// noise coincide.
    pub fn given(&self, parameters: &Parameters) -> Result<GpFit, Error> {
        let problem = self.problem(parameters.kernel.as_deref())?;
        problem.check(parameters)?;
        let engine = Engine::new(self.solver, &problem, parameters)?;
        problem.check_kernel_is_valid(parameters)?;
        GpFit::new(
            self.readings.clone(),
            self.solver,
            problem,
            engine,
            Estimates::at(parameters.clone()),
        )
    }

    /// Parameters of the right order for these data, at any scale of coordinates and values: the
    /// values' spread about the trend, a third of that as nugget, and a fifth of the sites' extent.
    ///
    /// If the kernel does not suit the data, they are a plain kernel's, and using them says what is wrong.
    pub fn typical_parameters(&self) -> Parameters {
        match self.problem(None) {
            Ok(problem) => Typical::of(&problem).parameters(),
            Err(_) => Parameters::new(1.0, 1.0, 1.0),
        }
    }

    /// The parameters in each row of `draws`, which may come from any sampler. Coefficients are read
    /// only if they are [`Sampled`](Coefficients::Sampled).
    pub fn parameters(&self, draws: &Draws) -> Result<Vec<Parameters>, Error> {
        let problem = self.problem(None)?;
        let scales = draws.locate(&self.variables(problem.shape_count()))?;
        let terms: Vec<Variable> = self.readings.terms.iter().map(Term::variable).collect();
        let known = match self.coefficients {
            Coefficients::Sampled => Some(draws.locate(&terms)?),
            Coefficients::Integrated => None,
        };

        let read = |(draw, row): (usize, &[f64])| {
            let pick = |columns: &[usize]| {
                columns
                    .iter()
                    .map(|&column| row[column])
                    .collect::<Vec<_>>()
            };
            let parameters = Parameters {
                coefficients: known.as_deref().map(pick),
                ..Parameters::from_list(&pick(&scales), problem.shape_count())
            };
            problem
                .check(&parameters)
                .map_err(|error| error.in_draw(draw))?;
            Ok(parameters)
        };
        draws.rows().enumerate().map(read).collect()
    }

    /// The variables of draws that hold the amplitude, the shape and the nuggets.
    fn variables(&self, shape_count: usize) -> Vec<Variable> {
        let [amplitude, shape, nugget] = &self.names;
        let mut variables = vec![Variable::scalar(amplitude)];
        match shape_count {
            0 => {}
            1 => variables.push(Variable::scalar(shape)),
            _ => variables.push(Variable::vector(shape, shape_count)),
        }
        let labels = self.readings.nugget_labels();
        variables.push(
            match labels.iter().copied().collect::<Option<Vec<&str>>>() {
                Some(labels) => Variable::labelled(nugget, labels),
                None if labels.len() == 1 => Variable::scalar(nugget),
                None => Variable::vector(nugget, labels.len()),
            },
        );
        variables
    }

    pub(crate) fn data(&self) -> Result<Data, Error> {
        Data::new(&self.readings, &Cleaning::default())
    }

    fn single_kernel(&self) -> Covariance {
        self.covariance
            .clone()
            .unwrap_or_else(|| Kernel::Matern52.into())
    }

    /// The problem for parameters that name this `kernel`. If the kernel is open, those from a default
    /// fit get the default one.
    pub(crate) fn problem(&self, kernel: Option<&str>) -> Result<Problem, Error> {
        let data = Arc::new(self.data()?);
        let single = Problem::new(data.clone(), &self.single_kernel())?;
        match (kernel, &self.covariance) {
            (Some(kernel), None) if kernel != single.plan.covariance.to_string() => {
                Problem::new(data.clone(), &default_kernel(&data))
            }
            _ => Ok(single),
        }
    }
}
