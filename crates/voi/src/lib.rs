//! Where the next measurement is worth taking.
//!
//! In the simplest problem, you must decide whether each place is above or below a threshold. The
//! threshold is the *line*, each decision is a *call*, and a wrong call costs something. A
//! measurement's *worth* is the loss that it is expected to avoid: the expected value of sample
//! information (EVSI) of Raiffa and Schlaifer (1961). Measuring even a very uncertain place is
//! worth nothing if no reading there would change a call.
//!
//! ```
//! use wherenext_voi::{GaussianField, Placement, Threshold};
//!
//! // Three independent places. The last is by far the most uncertain, but nowhere near the line.
//! let field = GaussianField::new(&[9.0, 10.2, -40.0], |a, b| if a == b { [1.0, 1.0, 64.0][a] } else { 0.0 })?;
//! let people = [5000.0, 1000.0, 5000.0];
//! let problem = Placement::new(&field, Threshold::above(10.0).weights(&people), 0.25)?;
//!
//! let plan = problem.choose(2)?;
//! assert_eq!(plan.sites(), [0, 1]);
//!
//! let worth = plan.worth();
//! assert!((worth.value - problem.site_values()?.iter().sum::<f64>()).abs() < 4.0 * worth.simulation_error);
//! # Ok::<(), wherenext_voi::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | plan on a fitted field | [`Placement::for_real_values`] |
//! | plan on a table of draws of a field | [`SampledField`] |
//! | state a decision about a line | [`Threshold`], [`Loss`] |
//! | state a decision with several actions, or a loss of your own | [`Decision`], [`Action`] |
//! | get a precise map, or pin down an average or a total | [`Precision`], [`Total`] |
//! | see the best calls before any new reading, and their risk | [`Outlook`] |
//! | choose several sites, on a map of any size | [`Placement::choose`] |
//! | choose them with costs, sensors, spacing, or required and pending sites | [`Placement::recommend`], [`Terms`] |
//! | find how many sites are enough | [`Placement::worth_curve`] |
//! | close or move stations | [`Placement::close`], [`Placement::relocate`], [`Placement::revise`] |
//! | serve several fields with one plan | [`Placement::recommend_across`] |
//! | plan again once some readings are in | [`Observed`] |
//! | value and compare sets of sites | [`Placement::joint_value`], [`Placement::joint_values`] |
//! | value one reading at each candidate | [`Placement::site_values`] |
//! | see why a site has its value, or check it | [`Placement::reading_strip`], [`Placement::brute_force`] |
//! | report the sites that several plans agree on | [`Band`] |
//! | run an adaptive survey, choosing each stop after the last reading | [`survey`] |
//! | value a study from a table of draws, with no map | [`table`] |
//! | maximise a set function greedily | [`greedy`], [`SetFunction`], [`Entropy`], [`MutualInformation`] |
//! | repeat a published greedy search | [`Published`], [`Shortcuts`] |
//!
//! The field is anything that implements [`FieldEnsemble`]. Work runs in parallel, on the current
//! thread pool of the rayon crate, and gives exactly the same results on any number of threads.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod error;
mod field;
mod loss;
mod placement;
mod published;
mod search;
pub mod survey;
pub mod table;
mod value;

pub use error::Error;
pub use field::{GaussianField, Noise, Observed, RealValues, SampledField, Scale, Sensor};
pub use loss::{Action, Calls, Choices, Estimates, Goal, Loss, Mistakes, Outlook};
pub use loss::{Precision, Threshold, Total};
pub use placement::{Decision, Placement};
pub use published::{Published, Search, Shortcuts};
pub use search::{Across, Audit, Band, Plan, Recommendation, Revision, Stop, Terms, WorthCurve};
pub use search::{
    Entropy, MutualInformation, Objective, Rescoring, SetFunction, VarianceReduction,
};
pub use search::{greedy, greedy_within_budget, overlap};
pub use value::{BruteForce, JointValues, ReadingStrip, Worth};
pub use wherenext_traits::{FieldEnsemble, Members, Scatter};
