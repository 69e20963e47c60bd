//! The Bayesian family.

mod binomial;
mod builder;
mod density;
mod effects;
mod field;
mod likelihood;
mod marginal;
mod pilot;
mod posterior;
mod priors;
mod simulate;
mod surprise;
mod tilted;
mod wave;

pub use builder::{GroupSpread, SmallAreaModel, Tails};
pub use density::SmallAreaDensity;
pub use field::AreaField;
pub use posterior::{AreaSummary, Posterior};
pub use priors::Priors;
pub use simulate::Replicate;
pub use surprise::{Expectation, Sensitivity, Surprise};

/// The names of the variables in the draws.
mod name {
    pub const AREA: &str = "area";
    pub const INTERCEPT: &str = "intercept";
    pub const AREA_SPREAD: &str = "area_spread";
    pub const AREA_FREEDOM: &str = "area_freedom";
    pub const ERROR_FREEDOM: &str = "error_freedom";
    // Each survey has its own of the rest, marked with its suffix.
    pub const DESIGN_LEVEL: &str = "design_level";
    pub const DESIGN_SLOPE: &str = "design_slope";
    pub const DESIGN_FREEDOM: &str = "design_freedom";
    pub const SHIFT: &str = "shift";
    pub const CHANGE_SPREAD: &str = "change_spread";
    pub const CHANGE: &str = "change";
}
