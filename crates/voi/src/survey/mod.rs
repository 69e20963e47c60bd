//! Adaptive surveys: one reading at a time, each chosen in the light of those before, by a team
//! that has to travel between them.
//!
//! ```
//! use wherenext_geo::StraightLines;
//! use wherenext_gp_core::{FieldPrior, Kernel, OnlineBelief};
//! use wherenext_voi::Threshold;
//! use wherenext_voi::survey::{Budget, Next, Rules, Survey, UpperBound};
//!
//! // A simulated shore with a spill at kilometre 31, and a boat that makes 6 km between samples.
//! let shore: Vec<[f64; 2]> = (0..50).map(|km| [f64::from(km), 0.0]).collect();
//! let sample = |site: usize| 3.0 * (-((site as f64 - 31.0) / 6.0).powi(2)).exp();
//! let travel = StraightLines::between(&shore)?;
//! let rules = Rules::new(&travel, Threshold::above(2.0), Budget::stops(15))?.longest_hop(6.0)?;
//!
//! let amplitude = 1.5;
//! let lengthscale = 7.0;
//! let level_and_its_sd = [0.0, 1.0];
//! let prior = FieldPrior::new(Kernel::Matern52, &shore, amplitude, lengthscale, level_and_its_sd);
//! let noise_variance = 0.01;
//! let belief = OnlineBelief::new(prior, noise_variance)?;
//!
//! let mut survey = Survey::new(belief, &rules, 0)?;
//! while let Next::Go { site, .. } = survey.ask(&UpperBound::anywhere(2.0))? {
//!     survey.tell(site, sample(site))?;
//! }
//! let findings = survey.findings(200)?;
//! assert_eq!(findings.hotspots.by_mean, 31);
//! assert_eq!(findings.flagged_sites, Vec::from_iter(28..=34));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | set the line, the budget, the way home and the longest hop | [`Rules`], [`Budget`] |
//! | run a survey live, and resume it | [`Survey`], [`Logbook`] |
//! | find the peak *and* map what is over the line | [`Balanced`] |
//! | find the peak | [`UpperBound`], [`Thompson`] |
//! | map what is over the line | [`Lookahead`], [`Straddle`] |
//! | follow a fixed design, or none | [`Tour`], [`Random`] |
//! | combine policies, or write one | [`Policy`] |
//! | report | [`Findings`], [`Baseline`] |
//! | compare policies on past readings | [`Replays`] |
//!
//! The *peak* is the highest place if the threshold is [`above`](crate::Threshold::above) a line, and
//! the lowest if it is below one.
//!
//! If the belief has a [transform](wherenext_traits::FieldEnsemble::latent_value), readings, the line and
//! the peak's value are on the readings' own scale. An outlook's means and sds are on the latent one.

mod balanced;
mod baseline;
mod budget;
mod findings;
mod fingerprint;
mod live;
mod logbook;
mod lookahead;
mod plausible;
mod policies;
mod policy;
mod reach;
mod replay;
mod resume;
mod rules;
mod sampling;
mod scores;
mod stakes;

pub use balanced::Balanced;
pub use baseline::Baseline;
pub use budget::Budget;
pub use findings::{Findings, Hotspots};
pub use fingerprint::Mismatch;
pub use live::{End, Next, Survey};
pub use logbook::{Logbook, Visit};
pub use lookahead::Lookahead;
pub use policies::{Random, Straddle, Thompson, Tour, UpperBound};
pub use policy::{Policy, Situation, Then};
pub use replay::Replays;
pub use rules::Rules;
pub use scores::{Replay, Replayed, Score};
