//! A belief about a field that is updated reading by reading.

mod agreement;
mod anomaly;
mod believing;
mod earlier;
mod evidence;
mod field_belief;
mod knot_root;
mod member;
mod once;
mod prepared;
mod prior;
mod root;
mod saved;
mod scales;
mod source;
mod sparse_root;
mod spread;
mod table;
mod update;
mod view;
mod what_if;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wherenext_traits::{NoiseModel, check};

use self::anomaly::Prior;
use self::evidence::Evidence;
pub use self::evidence::Reading;
pub use self::field_belief::FieldBelief;
use self::member::Member;
use self::prepared::Prepared;
pub use self::prior::{FieldPrior, Guess};
pub use self::scales::ScaleGrid;
use self::source::Source;
use self::spread::LazySpread;
pub use self::what_if::WhatIf;
use crate::Error;

/// A Gaussian process over fixed places that takes readings one at a time, and learns its own
/// amplitude and lengthscale.
///
/// It keeps one exact Gaussian for each setting on the prior's grid, and weighs them by how well
/// they explain the readings. Noise that is not normal is handled by EM (Lange, Little and Taylor
/// 1989): each reading gets a variance of its own, so an outlier counts for little. Two steps follow
/// every change, starting from the variances as they were. But readings that agree are believed,
/// however surprising: see [`anomalies`](Self::anomalies). To start from an earlier fit, use a
/// [`FieldBelief`].
///
/// ```
/// use wherenext_gp_core::{FieldPrior, Kernel, OnlineBelief, ScaleGrid};
/// use wherenext_traits::Belief;
///
/// let road: Vec<[f64; 1]> = (0..50).map(|km| [f64::from(km)]).collect();
/// let prior = FieldPrior::new(Kernel::Matern52, &road, ScaleGrid::log_spaced(0.5, 4.0, 7), 6.0, [0.0, 1.0]);
/// let mut belief = OnlineBelief::new(prior, 0.04)?;
///
/// for (km, value) in [(5, -2.1), (20, 0.3), (35, 3.9)] {
///     belief.observe(km, value)?;
/// }
/// let above = belief.probabilities_above(3.0)?;
/// assert!(above[35] > 0.99 && above[5] < 1e-6 && (0.01..0.5).contains(&above[42]));
/// assert!(belief.mean_amplitude() > 2.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// After an error the belief is as it was, to rounding error.
///
/// # Cost
///
/// With m places visited, a reading costs m² for each member. To keep it so, once m passes 64 EM
/// revises only the readings at the latest 33 to 64 places. The others keep their variances until a
/// new reading there or nearby contradicts them. That, an anomaly and a retraction each cost m³.
///
/// A member's field at all n places is brought up to date only when it is asked for, in n·m to n·m².
/// The first joint draw factors the prior at each lengthscale, which clones then share. Past 2,048
/// places that is done by nearest neighbours, in time nearly linear in n, unless the kernel is your own.
///
/// # Saving
///
/// With a noise model that is a `serde` value, so is the belief. It carries a format version, every
/// later version of this crate opens it, and it comes back the same to rounding error.
#[derive(Debug, Clone)]
pub struct OnlineBelief<N = f64> {
    prior: Prior,
    noise: N,
    em_steps: usize,
    weighting: Weighting,
    evidence: Evidence,
    members: Vec<Member>,
    spreads: Vec<LazySpread>,
    weights: Vec<f64>,
}

/// How members are weighed when the noise is not normal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weighting {
    /// By EM's lower bound on the marginal likelihood, if the noise model has a
    /// [`log_density`](NoiseModel::log_density).
    #[default]
    Bound,
    /// As if each member's variances had been known. This common shortcut lets a member call
    /// readings outliers for free, and so favours small amplitudes.
    PlugIn,
}

impl<N: NoiseModel> OnlineBelief<N> {
    /// The belief before any reading. `noise` is a variance, or any other [`NoiseModel`].
    ///
    /// Fails if a number is out of range, or the noise variance is below 10⁻¹⁰ of the prior's.
    pub fn new(prior: FieldPrior, noise: N) -> Result<Self, Error> {
        Self::starting_from(Arc::new(Prepared::new(prior)?), noise)
    }

    fn starting_from(source: Arc<dyn Source>, noise: N) -> Result<Self, Error> {
        let members = source.log_weights().len();
        let mut belief = Self {
            members: (0..members).map(Member::new).collect(),
            spreads: vec![LazySpread::default(); members],
            prior: Prior {
                source,
                anomalies: Vec::new(),
            },
            noise,
            em_steps: 2,
            weighting: Weighting::default(),
            evidence: Evidence::default(),
            weights: Vec::new(),
        };
        belief.checked_variance(belief.noise.initial_variance())?;
        belief.settle();
        Ok(belief)
    }

    /// Sets how many EM steps follow each change, from 1 to 1,000.
    pub fn em_steps(self, steps: usize) -> Result<Self, Error> {
        Ok(Self {
            em_steps: check::count("steps", steps, 1..=1000)?,
            ..self
        })
    }

    /// Sets how the members are weighed.
    pub fn weighting(mut self, weighting: Weighting) -> Self {
        self.weighting = weighting;
        self.settle();
        self
    }

    /// Takes in a reading whose noise is normal with a known `variance`. EM leaves it alone.
    pub fn observe_with_variance(
        &mut self,
        place: usize,
        value: f64,
        variance: f64,
    ) -> Result<(), Error> {
        Ok(self.take(Reading {
            place,
            value,
            known_variance: Some(variance),
        })?)
    }

    /// Takes back one of the [`readings`](Self::readings), by its position among them.
    pub fn retract(&mut self, index: usize) -> Result<(), Error> {
        check::indices("index", &[index], self.evidence.readings.len())?;
        Ok(self.take_back(index)?)
    }

    /// The places, in order, where readings that agree have overruled the prior.
    ///
    /// Heavy-tailed noise alone would dismiss any number of readings of a feature that is too sharp
    /// for the prior. So when two readings at one place, or three at neighbouring places, are far from
    /// the field and close to one another, the prior gains a local field of their size. It fades
    /// towards the nearest other reading, which leaves the ground between in doubt. The agreeing
    /// readings must be most of those at their place. A lone wild reading is still doubted, and if one
    /// that came first is all that stands against them, it is overruled and no anomaly is needed.
    ///
    /// Normal noise dismisses no reading, and has no anomalies.
    pub fn anomalies(&self) -> Vec<usize> {
        let anomalies = self.prior.anomalies.iter();
        let mut places: Vec<usize> = anomalies.map(|(anomaly, _)| anomaly.place).collect();
        places.sort_unstable();
        places.dedup();
        places
    }
}
