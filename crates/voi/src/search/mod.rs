//! Finding the best readings: greedy picks, then exchanges, on a shortlist that closes in on the best
//! sites. [`run`] has the order of the steps.
//!
//! | Word | Meaning |
//! |---|---|
//! | shortlist | the candidates and the sample of places that one round looks at |
//! | surrogate | a fast approximation to a set's value on those places |
//! | offer | one sensor at one site of the shortlist |
//! | market | a round's offers, with a surrogate for each field |
//! | basket | a set of offers, with its value |
//! | net | a value less the price of its cost |
//! | race | a comparison of sets by simulation, for a mixture |

mod band;
mod exchange;
mod greedy;
mod growth;
mod limits;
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
