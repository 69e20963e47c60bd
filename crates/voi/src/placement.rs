use std::sync::Arc;

use wherenext_traits::{FieldEnsemble, ProgressCallback, check};

use crate::field::Field;
use crate::loss::Valuation;
use crate::{Calls, Choices, Error, Goal, Noise, Outlook, Threshold};

const DEFAULT_SIMULATIONS: usize = 2000;

/// The problem of where to measure: a field, a [`Goal`], and the noise of a new reading.
///
/// | The goal is about | Use |
/// |---|---|
/// | what a reading at each place would show. This is the safe choice for a fitted field | [`for_real_values`](Self::for_real_values) |
/// | a fitted field's smooth part, because its nugget is all measurement error | [`for_smooth_field`](Self::for_smooth_field) |
/// | the field as it is given, with a noise of your own | [`new`](Self::new) |
///
/// Sites are indices into the field's places. Clones are cheap, so derive variants of a problem from
/// one `Placement`.
#[doc(alias("EVSI", "optimal design", "sampling design", "sensor placement"))]
#[doc(alias("active learning", "Bayesian experimental design"))]
pub struct Placement<'a, L = Calls> {
    pub(crate) problem: Problem<'a>,
    pub(crate) loss: Arc<L>,
}

/// A [`Placement`] for a choice among up to 100 [`Action`](crate::Action)s at every place. With only
/// two actions and one line, a [`Threshold`] is faster.
///
/// ```
/// use wherenext_voi::{Action, Decision, GaussianField};
///
/// // Soil that is clean, tainted above 10, or toxic above 20. Each plot is left, capped or dug out.
/// let lines = [10.0, 20.0];
/// let leave = Action::steps(&lines, &[0.0, 5.0, 40.0])?;
/// let cap = Action::steps(&lines, &[2.0, 2.0, 15.0])?;
/// let dig = Action::linear(8.0, 0.0)?;
///
/// let soil = GaussianField::new(&[2.0, 12.0, 19.0, 35.0], |a, b| if a == b { 9.0 } else { 0.0 })?;
/// let decision = Decision::new(&soil, &[leave, cap, dig], 1.0)?;
/// assert_eq!(decision.best_actions(), [0, 1, 1, 2]);
/// assert_eq!(decision.choose(1)?.sites(), [2]);
/// # Ok::<(), wherenext_voi::Error>(())
/// ```
pub type Decision<'a> = Placement<'a, Choices>;

/// A placement with its kind of loss forgotten, which is what the values and the search work on.
#[derive(Clone)]
pub(crate) struct Problem<'a> {
    pub field: Field<'a>,
    pub loss: Arc<dyn Valuation>,
    pub candidates: Arc<[usize]>,
    pub simulations: usize,
    pub seed: u64,
    pub progress: Option<ProgressCallback<'a>>,
}

impl<L> Clone for Placement<'_, L> {
    fn clone(&self) -> Self {
        Self {
            problem: self.problem.clone(),
            loss: self.loss.clone(),
        }
    }
}

impl<L> std::fmt::Debug for Placement<'_, L> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Placement")
            .field("places", &self.problem.field.places())
            .field("candidates", &self.problem.candidates.len())
            .finish_non_exhaustive()
    }
}

impl<'a, L: Valuation> Placement<'a, L> {
    /// A problem about the [real values](crate::RealValues) at a fitted field's places, nugget and
    /// all. Every place is a candidate, and a new reading is like those that were fitted.
    ///
    /// Fails if the field does not state its [scatter](FieldEnsemble::scatter), and as [`new`](Self::new) does.
    pub fn for_real_values(
        field: &'a dyn FieldEnsemble,
        goal: impl Goal<Loss = L>,
    ) -> Result<Self, Error> {
        Self::on(Field::with_own_scatter(field, true)?, &goal)
    }

    /// Like [`for_real_values`](Self::for_real_values), but the nugget is taken for measurement error.
    /// If it is not, this expects too few wrong calls, above all for a line far in the tail.
    pub fn for_smooth_field(
        field: &'a dyn FieldEnsemble,
        goal: impl Goal<Loss = L>,
    ) -> Result<Self, Error> {
        Self::on(Field::with_own_scatter(field, false)?, &goal)
    }

    /// A problem about `field` itself, in which every place is a candidate. `noise` is a new reading's
    /// variance about it, and may be 0. On a field of logarithms or the like, the noise is on that scale.
    ///
    /// Fails if a length is wrong, or the field, goal or noise holds a number out of range.
    pub fn new(
        field: &'a dyn FieldEnsemble,
        goal: impl Goal<Loss = L>,
        noise: impl Into<Noise>,
    ) -> Result<Self, Error> {
        Self::on(Field::new(field, noise.into())?, &goal)
    }

    fn on(mut field: Field<'a>, goal: &impl Goal<Loss = L>) -> Result<Self, Error> {
        let loss = Arc::new(goal.assess(&mut field)?);
        let problem = Problem {
            candidates: (0..field.places()).collect(),
            field,
            loss: loss.clone(),
            simulations: DEFAULT_SIMULATIONS,
            seed: 0,
            progress: None,
        };
        Ok(Self { problem, loss })
    }

    fn with_loss(mut self, loss: L) -> Self {
        self.loss = Arc::new(loss);
        self.problem.loss = self.loss.clone();
        self
    }

    /// Allows readings only at these places, of which there must be at least one, and no repeats.
    pub fn candidates(mut self, places: &[usize]) -> Result<Self, Error> {
        check::not_empty("candidates", places)?;
        check::indices("candidates", places, self.problem.field.places())?;
        check::distinct("candidates", places)?;
        self.problem.candidates = places.into();
        Ok(self)
    }

    /// Changes the noise of a new reading. For real values, it is about those.
    pub fn noise(mut self, noise: impl Into<Noise>) -> Result<Self, Error> {
        self.problem.field = self.problem.field.with_noise(noise.into())?;
        Ok(self)
    }

    /// Sets the number of simulations behind a mixture's joint value or a brute-force check: 2,000 by
    /// default, and from 2 to ten million.
    pub fn simulations(mut self, count: usize) -> Result<Self, Error> {
        self.problem.simulations = check::count("simulations", count, 2..=10_000_000)?;
        Ok(self)
    }

    /// Sets the seed of the simulations and the search; 0 by default.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.problem.seed = seed;
        self
    }

    /// Reports the progress of long work to `callback`. If it cancels, a search returns its best plan
    /// so far, and anything else returns [`Error::Cancelled`].
    #[must_use]
    pub fn on_progress(mut self, callback: ProgressCallback<'a>) -> Self {
        self.problem.progress = Some(callback);
        self
    }

    /// The expected value of perfect information: the part of today's expected loss that knowing the
    /// truth would avoid. Under a Bayes rule no readings are worth more.
    pub fn evpi(&self) -> f64 {
        self.loss.evpi()
    }

    /// The places that may be read.
    pub fn candidate_sites(&self) -> &[usize] {
        &self.problem.candidates
    }
}

impl Placement<'_> {
    /// The most sites in one set that is valued.
    pub const MOST_SITES: usize = 5000;

    /// Changes the line, the weights or the costs.
    pub fn threshold(mut self, threshold: Threshold) -> Result<Self, Error> {
        let calls = threshold.assess(&mut self.problem.field)?;
        Ok(self.with_loss(calls))
    }

    /// What is known before any new reading.
    pub fn outlook(&self) -> &Outlook {
        &self.loss.outlook
    }
}

impl Decision<'_> {
    /// Multiplies each place's loss by a weight, such as its population.
    pub fn weights(self, weights: &[f64]) -> Result<Self, Error> {
        let choices = self.loss.weighted(weights)?;
        Ok(self.with_loss(choices))
    }

    /// The best action at each place, on what is known now.
    pub fn best_actions(&self) -> &[usize] {
        &self.loss.best
    }

    /// The expected loss of those actions, over all places.
    pub fn expected_loss(&self) -> f64 {
        self.loss.expected_loss()
    }
}

impl Problem<'_> {
    /// The places that have something at stake.
    pub fn undecided(&self) -> Vec<usize> {
        let stakes = self.loss.stakes();
        (0..stakes.len()).filter(|&at| stakes[at] > 0.0).collect()
    }

    pub fn check_sites(&self, sites: &[usize]) -> Result<(), Error> {
        check::count(
            "the number of sites",
            sites.len(),
            0..=Placement::MOST_SITES,
        )?;
        check::indices("sites", sites, self.field.places())?;
        Ok(check::distinct("sites", sites)?)
    }

    pub fn report(&self, done: usize, total: usize) -> Result<(), Error> {
        crate::error::report(self.progress, done, total)
    }
}
