//! Small-area estimation: estimates for many areas from surveys whose sample in most areas is too
//! small to rely on alone.
//!
//! ```
//! use wherenext_survey_models::{FayHerriot, Scale, Survey};
//!
//! // Six simulated districts. The fifth has a very noisy survey, and the last has none.
//! let estimates = [Some(10.0), Some(14.5), Some(15.0), Some(21.0), Some(40.0), None];
//! let survey = Survey::new(&estimates, &[1.0, 1.0, 1.0, 1.0, 12.0, 0.0])?;
//! let fit = FayHerriot::new(Scale::Identity, &survey).covariate("score", &[1.0, 2.0, 3.0, 4.0, 3.0, 2.0]).fit()?;
//!
//! // Its 40 is drawn most of the way to the 17 or so that districts with its score have.
//! let noisy = &fit.areas()[4];
//! assert!(noisy.survey_weight < 0.2 && (noisy.synthetic..21.0).contains(&noisy.estimate));
//! assert_eq!(fit.areas()[5].survey_weight, 0.0);
//! # Ok::<(), wherenext_survey_models::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | estimate areas' means, proportions and totals from weighted records | [`SampleDesign`] |
//! | model the records themselves, with their own covariates | [`UnitLevelModel`] |
//! | turn published margins into standard errors | [`margins`] |
//! | blend one survey with a regression, without MCMC | [`FayHerriot`] |
//! | borrow from neighbouring areas | [`FayHerriot::neighbours`] |
//! | make estimates and intervals add up to known totals | [`Totals`], [`Benchmarked`] |
//! | plan the next survey: how many interviews, and where | [`Fieldwork`] |
//! | allow for outliers, several surveys or change over time, or fit BYM2 | `SmallAreaModel`, with the `model` feature |
//! | read, check, compare or plan from a `SmallAreaModel` fit | `Posterior`, with the same feature |
//! | see whether two surveys agree within their margins | [`Disagreement`] |
//! | compare estimates with an outside source | [`Agreement`] |
//! | rank areas, with the uncertainty of each rank | [`Ranking`] |
//! | separate each area's level from each instrument's bias | [`MedianPolish`] |
//! | fit a mean or a regression that outliers do not move | [`StudentEm`] |

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod agreement;
mod basis;
#[cfg(feature = "model")]
mod bayes;
mod beliefs;
mod benchmark;
mod disagreement;
mod error;
mod fay_herriot;
pub mod margins;
mod microdata;
mod next_survey;
mod polish;
mod ranking;
mod scale;
mod student_em;
mod survey;

pub use agreement::Agreement;
#[cfg(feature = "model")]
pub use bayes::*;
pub use benchmark::{Benchmarked, Benchmarking, Totals, benchmark};
pub use disagreement::Disagreement;
pub use error::Error;
pub use fay_herriot::{AreaEstimate, Coefficient, FayHerriot, FayHerriotFit, VarianceMethod};
pub use microdata::{
    DirectEstimate, DirectEstimates, SampleDesign, SingleCluster, UnitLevelFit, UnitLevelModel,
};
pub use next_survey::{Aim, Amounts, Fieldwork, SurveyPlan};
pub use polish::MedianPolish;
pub use ranking::Ranking;
pub use scale::Scale;
pub use student_em::{Outcome, StudentEm, StudentFit, StudentNoise};
pub use survey::{Reading, Survey, Variances};
pub use wherenext_traits::Term;
