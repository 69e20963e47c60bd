//! What the readings are for. Each kind of goal becomes a [`Valuation`], which is all that the
//! values and the search know of it.

mod action;
mod calls;
mod choices;
mod estimates;
mod integral;
mod menu;
mod outlook;
mod threshold;

use wherenext_numerics::Real;
use wherenext_numerics::slice::sum;
use wherenext_traits::{InvalidInput, check};

pub use self::action::Action;
pub use self::calls::Calls;
pub use self::choices::Choices;
pub use self::estimates::{Estimates, Precision, Total};
pub use self::outlook::Outlook;
pub(crate) use self::threshold::Rule;
pub use self::threshold::{Loss, Mistakes, Threshold};
use crate::Error;
use crate::field::{Field, Gaussian, Marginals};

/// What a [`Placement`](crate::Placement)'s readings are for.
///
/// | Goal | Its loss | In the units of |
/// |---|---|---|
/// | [`Threshold`] | wrong calls about a line | its weights times its costs |
/// | a list of [`Action`]s | that of the action taken at each place | those losses |
/// | [`Precision`] | the squared error of the map | the field's variance, times the weights |
/// | [`Total`] | the squared error of a total or an average | its variance |
///
/// It cannot be implemented outside this crate. [`Action::through`] takes a loss of any shape.
pub trait Goal {
    /// The goal once it has been set against a field.
    type Loss: Valuation;

    /// Checks the goal, and finds what is best to do on today's knowledge.
    #[doc(hidden)]
    fn assess(&self, field: &mut Field<'_>) -> Result<Self::Loss, Error>;
}

/// A loss that is a sum over places, each with an action that is best today. Readings are worth
/// what switching from those actions is expected to save.
pub trait Valuation: Send + Sync + 'static {
    /// The most that readings could change each place's expected loss. It is 0 where that is negligible.
    fn stakes(&self) -> &[f64];

    /// What knowing every place exactly would be worth.
    fn evpi(&self) -> f64 {
        sum(self.stakes())
    }

    /// One normal distribution to stand in for the mixture at each of `places`.
    fn stand_ins(&self, field: &Field<'_>, places: &[usize]) -> Normals {
        Normals::pooled(&field.marginals, places)
    }

    /// The expected saving at places with these distributions, from readings that explain these
    /// `shares` of their variances.
    fn values(&self, normals: &Normals, shares: &[f64]) -> Vec<f64>;

    /// The same places, ready to be simulated. Each must have a stake.
    fn prospect(&self, normals: &Normals, shares: &[f64]) -> Box<dyn Prospect + '_>;

    /// The work for one place, over that for a line.
    fn relative_work(&self) -> usize {
        1
    }
}

/// What some places will call for, once readings have moved their means.
///
/// A place's *summaries* are the expectations that its best action depends on. So those of a
/// mixture are the weighted sum of its members'.
pub trait Prospect: Send + Sync {
    fn summaries_per_place(&self) -> usize {
        1
    }

    /// Writes a row of each summary, when the means have moved by these `shifts`, in standard deviations.
    fn summarise(&self, shifts: &[f32], summaries: &mut [f32]);

    /// Writes what the best action saves at each place, as a share of its stake. The `summaries` are
    /// summed with weights that come to `mass`, and the savings are scaled likewise.
    fn save(&self, summaries: &[f32], mass: f32, savings: &mut [f32]);
}

/// A normal distribution at each of some places, on the latent scale.
pub struct Normals {
    pub places: Vec<usize>,
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
}

impl Normals {
    pub(crate) fn of(gaussian: &Gaussian<'_>, places: &[usize]) -> Self {
        Self::gathered(gaussian.means, gaussian.variances, places)
    }

    fn pooled(marginals: &Marginals, places: &[usize]) -> Self {
        Self::gathered(&marginals.pooled_means, &marginals.pooled_variances, places)
    }

    fn gathered(means: &[f64], variances: &[f64], places: &[usize]) -> Self {
        Self {
            places: places.to_vec(),
            means: places.iter().map(|&place| means[place]).collect(),
            variances: places.iter().map(|&place| variances[place]).collect(),
        }
    }
}

/// How many standard deviations of what is left one of today's makes, once a `share` of the variance
/// is explained. It is finite even for a share of 1.
#[inline(always)]
pub(crate) fn sharpening<T: Real>(share: T) -> T {
    const LEAST_LEFT: f64 = 1e-12;
    (T::of(1.0) - share).max(T::of(LEAST_LEFT)).sqrt().recip()
}

fn check_weights(weights: &[f64], places: usize) -> Result<(), InvalidInput> {
    check::length("weights", weights.len(), places)?;
    check::NON_NEGATIVE.all("weights", weights)?;
    check::MODERATE.all("weights", weights)
}
