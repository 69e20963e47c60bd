//! What noisy measurements of places mean, and where the next one is worth taking.
//!
//! This crate re-exports the others as modules. `traits` and `numerics` are always present. For
//! `io`, turn on the features that you need: `tables`, `gis`, `reports` or `programs`. Every other
//! module is behind a feature named after it, which is on by default.
//!
//! | Module | For |
//! |---|---|
//! | `model` | writing a Bayesian model once |
//! | `mcmc` | sampling it, and knowing whether to trust the draws |
//! | `gp_core` | Gaussian processes over places |
//! | `voi` | what a measurement is worth, choosing several, and adaptive surveys |
//! | `survey_models` | estimating small areas from noisy surveys |
//! | `geo` | projections, grids, roads and outlines |
//! | `plot` | maps and charts of uncertainty |
//! | `io` | reading tables and GIS files, and writing results and reports |
//! | [`traits`], [`numerics`] | the interfaces and numerical routines that all modules share |
//!
//! The [`guide`] has a page for each task, and [`methods`] explains the mathematics. There is a
//! [glossary](guide::glossary), and a table for readers [coming from](guide::coming_from) gstat,
//! sae, PyMC or Stan.
//!
//! The libraries are fast only in an optimised build. Use `--release`, or add this to your
//! `Cargo.toml`:
//!
//! ```toml
//! [profile.dev]
//! opt-level = 3
//! ```
//!
//! # From readings to a plan
//!
//! This example has simulated soil readings at 40 points, a limit of 10, and money for three more
//! samples. It puts priors on the kernel's parameters, samples their posterior, and chooses the
//! three plots whose readings would best settle where the limit is exceeded.
//!
//! ```
//! use wherenext::gp_core::{Kernel, MarginalGp, Places, Term};
//! use wherenext::mcmc::Independence;
//! use wherenext::model::{LogNormal, Model};
//! use wherenext::voi::{Placement, Threshold};
//!
//! # let sites: Vec<[f64; 2]> = (0..40).map(f64::from).map(|i| [i * 61.8 % 100.0, i * 2.5]).collect();
//! # let values: Vec<f64> = sites.iter().map(|[x, y]| 9.0 + 2.0 * (x / 20.0).sin() * (y / 30.0).cos() + 0.4 * (x * y).sin()).collect();
//! let gp = MarginalGp::new(Kernel::Matern32, &sites, &values)?.trend(Term::intercept("level", 10.0, 5.0))?;
//!
//! let m = Model::new();
//! let amplitude = m.param("amplitude", LogNormal::new(0.0, 1.0));
//! let lengthscale = m.param("lengthscale", LogNormal::new(3.0, 1.0));
//! let nugget = m.param("nugget", LogNormal::new(-1.0, 1.0));
//! gp.observe(&m, "y", amplitude, lengthscale, nugget);
//! let fit = Independence::new().seed(1).sample(&m.build()?)?;
//! println!("{}", fit.summary());
//!
//! let plots: Vec<[f64; 2]> = (0..100).map(|i| [f64::from(i % 10) * 10.0, f64::from(i / 10) * 10.0]).collect();
//! let draws = fit.draws().thin_to(200)?;
//! let field = gp.condition(&draws, &Places::new(&plots))?;
//! let problem = Placement::for_real_values(&field, Threshold::above(10.0))?;
//! let plan = problem.choose(3)?;
//! let worth = plan.worth();
//! println!("sample plots {:?}, to put {worth:.2} of them right", plan.sites());
//! assert!(worth.value > 0.0 && worth.value < plan.ceiling());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

#[cfg(feature = "geo")]
pub use wherenext_geo as geo;
#[cfg(feature = "gp-core")]
pub use wherenext_gp_core as gp_core;
#[cfg(any(feature = "gis", feature = "reports", feature = "tables"))]
pub use wherenext_io as io;
#[cfg(feature = "mcmc")]
pub use wherenext_mcmc as mcmc;
#[cfg(feature = "model")]
pub use wherenext_model as model;
pub use wherenext_numerics as numerics;
#[cfg(feature = "plot")]
pub use wherenext_plot as plot;
#[cfg(feature = "survey-models")]
pub use wherenext_survey_models as survey_models;
pub use wherenext_traits as traits;
#[cfg(feature = "voi")]
pub use wherenext_voi as voi;

/// A short guide to each task.
#[cfg(doc)]
pub mod guide {
    #[doc = include_str!("../guides/map-readings.md")]
    pub mod map_readings {}

    #[doc = include_str!("../guides/place-sensors.md")]
    pub mod place_sensors {}

    #[doc = include_str!("../guides/run-a-survey.md")]
    pub mod run_a_survey {}

    #[doc = include_str!("../guides/estimate-small-areas.md")]
    pub mod estimate_small_areas {}

    #[doc = include_str!("../guides/write-a-model.md")]
    pub mod write_a_model {}

    #[doc = include_str!("../guides/bring-your-own-field.md")]
    pub mod bring_your_own_field {}

    #[doc = include_str!("../guides/glossary.md")]
    pub mod glossary {}

    #[doc = include_str!("../guides/coming-from.md")]
    pub mod coming_from {}
}

/// What each method computes: its formula, an example, its limits and its sources.
#[cfg(doc)]
pub mod methods {
    #[doc = include_str!("../guides/methods/kriging.md")]
    pub mod kriging {}

    #[doc = include_str!("../guides/methods/value-of-information.md")]
    pub mod value_of_information {}

    #[doc = include_str!("../guides/methods/small-areas.md")]
    pub mod small_areas {}

    #[doc = include_str!("../guides/methods/sampling.md")]
    pub mod sampling {}
}

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
