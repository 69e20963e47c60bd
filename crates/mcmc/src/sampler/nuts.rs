use wherenext_traits::{LogDensity, Variable};

use super::builder::{Method, Sampler, sealed};
use crate::any_kernel::AnyKernel;
use crate::error::Error;
use crate::fit::Fit;
use crate::nuts::{Metric, NutsKernel, NutsOptions};
use crate::settings::Settings;

/// The No-U-Turn sampler, for any smooth density in any number of dimensions.
///
/// It needs no tuning, and parameters may be in any units. A search first finds the bulk of the
/// density: see [`Start`](crate::Start). The warm-up then learns a [`Metric`] from draws *and*
/// their gradients, by minimising the Fisher divergence to a standard normal, as nutpie does. That
/// is exact for a normal posterior after a handful of draws, so the warm-up can be short.
///
/// From then on, the leapfrog's drift and kick are balanced so that it is exact for a standard
/// normal. Steps can stay long in thousands of dimensions, as long as most of them are nearly
/// normal. A small posterior that is far from normal gains nothing by that, and keeps the plain
/// leapfrog.
///
/// An unstable trajectory is followed by one with shorter steps, so that a chain does not stick in
/// a tail that is more curved than the bulk. The draws stay exact, and a divergence still counts.
///
/// ```
/// use wherenext_mcmc::{Density, Nuts};
///
/// // A normal distribution with mean 2,000,000 and sd 0.01.
/// let far_away = Density::new(1, |x, gradient| {
///     let standardised = (x[0] - 2e6) / 0.01;
///     gradient[0] = -standardised / 0.01;
///     -0.5 * standardised * standardised
/// });
/// let summary = Nuts::new().sample(&far_away)?.summary();
/// assert!((summary.columns[0].mean - 2e6).abs() < 0.001 && summary.warnings.is_empty());
/// # Ok::<(), wherenext_mcmc::Error>(())
/// ```
///
/// The settings that all samplers share are on [`Sampler`].
///
/// Sources: [Hoffman and Gelman (2014)](https://arxiv.org/abs/1111.4246), with the multinomial
/// trajectories of [Betancourt (2017)](https://arxiv.org/abs/1701.02434).
#[doc(alias = "HMC", alias = "Hamiltonian Monte Carlo", alias = "pm.sample")]
pub type Nuts = Sampler<NutsOptions>;

impl Nuts {
    /// Sets the number of warm-up transitions a chain; 400 by default.
    ///
    /// Below about 20, the metric and the step size are first guesses, and the summary warns of it.
    #[doc(alias = "tune", alias = "burn-in")]
    pub fn warmup(mut self, transitions: usize) -> Self {
        self.method.warmup = transitions;
        self
    }

    /// Sets the mean acceptance that the step size is tuned to; 0.8 by default.
    ///
    /// The warm-up raises it by itself when trajectories begin to diverge. Raise it further if some
    /// remain. Balanced steps stop growing at 1.1, so a nearly normal posterior can end well above
    /// the target.
    #[doc(alias = "adapt_delta", alias = "target_accept")]
    pub fn target_acceptance(mut self, probability: f64) -> Self {
        self.method.target_acceptance = probability;
        self
    }

    /// Limits a trajectory to 2^`depth` points; 10 by default, and 16 at most.
    #[doc(alias = "max_treedepth")]
    pub fn max_depth(mut self, depth: usize) -> Self {
        self.method.max_depth = depth;
        self
    }

    /// Sets what the warm-up learns.
    pub fn metric(mut self, metric: Metric) -> Self {
        self.method.metric = metric;
        self
    }

    /// Fixes the step size instead of tuning it. The leapfrog is then the plain one, and an
    /// unstable trajectory gets no second try.
    ///
    /// The size is in units of the metric. With no warm-up either, the metric is the identity.
    pub fn step_size(mut self, step_size: f64) -> Self {
        self.method.step_size = Some(step_size);
        self
    }
}

impl Method for NutsOptions {}

impl sealed::Begin for NutsOptions {
    fn begin(
        &self,
        settings: &Settings,
        density: &impl LogDensity,
        variables: &[Variable],
    ) -> Result<Fit, Error> {
        let begin = NutsKernel::starter(*self, settings, density)?;
        Fit::unstarted(settings, variables, &|chain, rng| {
            Ok(AnyKernel::Nuts(Box::new(begin(chain, rng)?)))
        })
    }
}
