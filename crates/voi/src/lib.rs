//! Where the next measurement is worth taking.
//!
//! Each place must be called above or below a line, and a wrong call costs something. A measurement
//! is worth the loss that it is expected to avoid: the expected value of sample information (EVSI)
//! of Raiffa and Schlaifer (1961). A very uncertain place is worth nothing if no reading there would
//! change a call.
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
//! | state a decision about a line | [`Threshold`], [`Loss`] |
//! | state one with several actions, or a loss of your own | [`Decision`], [`Action`] |
//! | see today's calls and what is at risk | [`Outlook`] |
//! | value one reading at each candidate | [`Placement::site_values`] |
//! | see why a site has its value, or check it | [`Placement::reading_strip`], [`Placement::brute_force`] |
//! | choose several sites | [`Placement::choose`] |
//! | do so with costs, sensors, spacing, or required and pending sites | [`Placement::recommend`], [`Terms`] |
//! | serve several fields with one plan | [`Placement::recommend_across`] |
//! | plan again once some readings are in | [`Observed`] |
//! | repeat a published greedy search | [`Placement::search`], [`Shortcuts`] |
//! | value sets, and compare them | [`Placement::joint_value`], [`Placement::joint_values`] |
//! | report the sites that several plans agree on | [`Band`] |
//! | choose each reading as the last comes in, on the road | [`survey`] |
//! | reduce uncertainty with no decision in view | [`VarianceReduction`], [`Entropy`], [`MutualInformation`] |
//! | maximise a set function of your own | [`greedy`], [`greedy_within_budget`], [`SetFunction`] |
//! | value a study from a table of draws, with no map | [`table`] |
//!
//! The field is anything that implements [`FieldEnsemble`]. Work runs on the current rayon pool, and
//! gives the same bits on any number of threads.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod actions;
mod band;
mod brute_force;
mod error;
mod fixed_means;
mod frame;
mod gaussian;
mod greedy;
mod joint;
mod moving_means;
mod network;
mod noise;
mod objectives;
mod observed;
mod outlook;
mod placement;
mod plan;
mod pooled;
mod reading;
mod recommend;
mod row_cache;
mod search;
mod shortcuts;
mod site_value;
mod strip;
pub mod survey;
pub mod table;
mod threshold;
mod uncertainty;
mod update;
mod worth;

pub use actions::{Action, Decision};
pub use band::{Band, overlap};
pub use brute_force::BruteForce;
pub use error::Error;
pub use gaussian::GaussianField;
pub use greedy::{Objective, Rescoring, greedy, greedy_within_budget};
pub use noise::Noise;
pub use objectives::{Entropy, MutualInformation, SetFunction, VarianceReduction};
pub use observed::Observed;
pub use outlook::Outlook;
pub use placement::Placement;
pub use plan::{Audit, Plan, Stop};
pub use recommend::{Across, Recommendation, Sensor, Terms};
pub use search::Search;
pub use shortcuts::Shortcuts;
pub use strip::ReadingStrip;
pub use threshold::{Loss, Mistakes, Threshold};
pub use wherenext_traits::{FieldEnsemble, Members};
pub use worth::{JointValues, Worth};
