//! Finding the best readings: greedy picks, then exchanges, on a shortlist that closes in on the best
//! sites. [`run`] has the order of the steps.

mod band;
mod exchange;
mod greedy;
mod growth;
mod market;
mod objectives;
mod plan;
mod pool;
mod race;
mod reach;
mod recommendation;
mod revision;
mod run;
mod shortlist;
mod surrogate;
mod surroundings;
mod terms;
mod uncertainty;

pub use self::band::{Band, overlap};
pub use self::greedy::{Objective, Rescoring, greedy, greedy_within_budget};
pub use self::objectives::{Entropy, MutualInformation, SetFunction, VarianceReduction};
pub use self::plan::{Audit, Plan, Stop};
pub(crate) use self::reach::Reach;
pub use self::recommendation::Recommendation;
pub use self::revision::{Revision, WorthCurve};
pub use self::terms::{Across, Terms};
