//! The Bayesian family.
//!
//! It has two seams. `law` is how a survey reads an area. `writer` chooses how areas vary: independently
//! (`effects`), with their neighbours (`spatial`) and over time (`change`).

mod actual;
mod builder;
mod change;
mod density;
mod draw;
mod effects;
mod field;
mod law;
mod likelihood;
mod marginal;
mod pilot;
mod posterior;
mod priors;
mod regression;
mod simulate;
mod spatial;
mod specification;
mod surprise;
mod survey_model;
mod tilted;
mod writer;

pub use builder::{SmallAreaModel, Tails};
pub use change::Change;
pub use density::SmallAreaDensity;
pub use field::AreaField;
pub use posterior::{AreaSummary, Posterior};
pub use priors::Priors;
pub use regression::GroupSpread;
pub use simulate::Replicate;
pub use surprise::{Expectation, Sensitivity, Surprise};

/// The names of the variables in the draws.
mod name {
    pub const AREA: &str = "area";
    pub const INTERCEPT: &str = "intercept";
    pub const AREA_SPREAD: &str = "area_spread";
    pub const AREA_FREEDOM: &str = "area_freedom";
    pub const ERROR_FREEDOM: &str = "error_freedom";
    pub const SPATIAL: &str = "spatial";
    pub const SPATIAL_SHARE: &str = "spatial_share";
    pub const PERSISTENCE: &str = "persistence";
    // Each survey has its own of the rest, marked with its suffix.
    pub const DESIGN_LEVEL: &str = "design_level";
    pub const DESIGN_SLOPE: &str = "design_slope";
    pub const DESIGN_FREEDOM: &str = "design_freedom";
    pub const SHIFT: &str = "shift";
    pub const CHANGE_SPREAD: &str = "change_spread";
    pub const CARRY: &str = "carry";
    pub const CHANGE: &str = "change";
}
