//! The value of information for any decision, from a plain table of draws or in closed form.
//!
//! There need be no map. Each draw is one plausible world, with a net benefit for each option.
//!
//! ```
//! use wherenext_numerics::stream::{standard_normal, stream};
//! use wherenext_voi::table::{NetBenefits, NormalPayoff};
//!
//! // Simulated: a new treatment gains `effect` less `price` over the old, and both are uncertain.
//! let mut rng = stream(1, 0);
//! let effect: Vec<f64> = (0..20_000).map(|_| 2.0 * standard_normal(&mut rng)).collect();
//! let price: Vec<f64> = (0..20_000).map(|_| standard_normal(&mut rng)).collect();
//! let gain: Vec<f64> = effect.iter().zip(&price).map(|(effect, price)| effect - price).collect();
//! let table = NetBenefits::new(&[vec![0.0; 20_000], gain])?;
//!
//! let knowing_the_effect = table.evppi(&[&effect])?;
//! let a_trial_of_four = table.evsi(1, |draw, rng| [effect[draw] + 1.5 * standard_normal(rng)])?;
//! assert!(a_trial_of_four.value < knowing_the_effect.value);
//! assert!(knowing_the_effect.value < table.evpi().value);
//! assert!(a_trial_of_four.agrees_with(NormalPayoff::new(0.0, 2.0)?.evsi(9.0, 4)?, 3.0));
//! # Ok::<(), wherenext_voi::Error>(())
//! ```

mod design;
mod interaction;
mod lack_of_fit;
mod network;
mod normal;
mod penalised;
mod refine;
mod regression;
mod screen;
mod sizes;
mod smoother;
mod spline;
mod value;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::{descending_order, mean};
use wherenext_numerics::stream::{stream, subseed};
use wherenext_traits::check;
use wherenext_traits::{Estimate, Rng};

pub use self::normal::NormalPayoff;
use self::regression::difference;
pub use self::sizes::{StudySize, StudySizes};
use crate::Error;

/// With fewer draws, a regression would mostly fit noise.
const LEAST_DRAWS: usize = 100;
/// The products of pairs of more columns than this make the regression slow.
const MOST_COLUMNS: usize = 30;

/// The net benefit of each option in each of many equally likely draws.
///
/// Values are per decision, in the units of the net benefits. Standard errors are from the finite
/// number of draws, which are taken as independent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Vec<f64>>")]
pub struct NetBenefits(Vec<Vec<f64>>);

impl TryFrom<Vec<Vec<f64>>> for NetBenefits {
    type Error = Error;

    fn try_from(options: Vec<Vec<f64>>) -> Result<Self, Error> {
        check::count("the number of options", options.len(), 2..=usize::MAX)?;
        let draws = check::count("the number of draws", options[0].len(), 2..=usize::MAX)?;
        for option in &options {
            check::length("an option's net benefits", option.len(), draws)?;
            check::BOUNDED.all("an option's net benefits", option)?;
        }
        Ok(Self(options))
    }
}

impl NetBenefits {
    /// A column of net benefits for each of two or more `options`.
    pub fn new(options: &[impl AsRef<[f64]>]) -> Result<Self, Error> {
        options
            .iter()
            .map(|option| option.as_ref().to_vec())
            .collect::<Vec<_>>()
            .try_into()
    }

    /// The option with the highest mean: the one to take without further information.
    pub fn best_option(&self) -> usize {
        let means: Vec<f64> = self.0.iter().map(|option| mean(option)).collect();
        descending_order(&means)[0]
    }

    /// What each other option gains over the best, draw by draw.
    fn increments(&self) -> Vec<Vec<f64>> {
        let best = self.best_option();
        let others = (0..self.0.len()).filter(|&option| option != best);
        others
            .map(|option| difference(&self.0[option], &self.0[best]))
            .collect()
    }

    /// The expected value of perfect information: of learning everything before choosing.
    pub fn evpi(&self) -> Estimate {
        Estimate::mean_of(&value::best_gains(self.increments().iter()))
    }

    /// The value of learning some `parameters` exactly, each given as its column of draws: the
    /// expected value of partial perfect information.
    ///
    /// It regresses the net benefits on them (Strong, Oakley and Brennan 2014), in up to three
    /// steps:
    ///
    /// 1. Penalised cubic splines, smoothed by generalised cross-validation (Craven and Wahba
    ///    1979). With one or two parameters that is all, unless the residuals show a pattern.
    /// 2. Products of curves, for the sets of parameters that interact. Every set is screened if
    ///    there are up to 11 parameters, and every set of up to four if there are 30.
    /// 3. A small neural network, kept only if it predicts draws that it has not seen.
    ///
    /// The standard error covers the finite draws, and the value of what the regression seems to
    /// have missed, judged by the residuals of similar draws. A pattern too fine for the draws to
    /// show cannot be told from noise: then the value is too low, and [`evpi`](Self::evpi) is the
    /// only bound.
    ///
    /// It takes 1 to 30 parameters and at least 100 draws. Step 1 takes milliseconds, and the
    /// others from a tenth of a second to several seconds.
    #[doc(alias = "partial EVPI", alias = "GAM")]
    pub fn evppi(&self, parameters: &[impl AsRef<[f64]>]) -> Result<Estimate, Error> {
        let columns: Vec<&[f64]> = parameters.iter().map(AsRef::as_ref).collect();
        self.value_of_knowing(&columns)
    }

    fn value_of_knowing(&self, columns: &[&[f64]]) -> Result<Estimate, Error> {
        let draws = self.0[0].len();
        check::count(
            "the number of draws, for a regression,",
            draws,
            LEAST_DRAWS..=usize::MAX,
        )?;
        check::count(
            "the number of columns to regress on",
            columns.len(),
            1..=MOST_COLUMNS,
        )?;
        for column in columns {
            check::length("a column to regress on", column.len(), draws)?;
            check::BOUNDED.all("a column to regress on", column)?;
        }

        let increments = self.increments();
        let expectations = regression::regress(columns, &increments)?;
        Ok(value::of_choosing(&increments, &expectations))
    }

    /// The value of a study (Strong, Oakley, Brennan and Breeze 2015). `study` simulates its result
    /// in the world of one draw, and sums that up in a few numbers, which are regressed on as in
    /// [`evppi`](Self::evppi). What the summary leaves out is not valued.
    pub fn evsi<const N: usize>(
        &self,
        seed: u64,
        study: impl Fn(usize, &mut dyn Rng) -> [f64; N] + Sync,
    ) -> Result<Estimate, Error> {
        let seed = subseed(seed, "study");
        let results: Vec<[f64; N]> = (0..self.0[0].len())
            .into_par_iter()
            .map(|draw| study(draw, &mut stream(seed, draw)))
            .collect();
        check::BOUNDED.rows("the study's results", results.as_flattened(), N.max(1))?;
        let column = |part: usize| results.iter().map(|result| result[part]).collect();
        let columns: Vec<Vec<f64>> = (0..N).map(column).collect();
        self.evppi(&columns)
    }

    /// Compares studies of these `sizes`, whose results would serve this many `decisions`. `study`
    /// takes the size and then the draw. Every size gets the same random numbers.
    pub fn study_sizes<const N: usize>(
        &self,
        sizes: &[usize],
        decisions: f64,
        cost: impl Fn(usize) -> f64,
        seed: u64,
        study: impl Fn(usize, usize, &mut dyn Rng) -> [f64; N] + Sync,
    ) -> Result<StudySizes, Error> {
        StudySizes::of(sizes, decisions, cost, |size| {
            self.evsi(seed, |draw, rng| study(size, draw, rng))
        })
    }
}
