//! What readings are worth: one site by quadrature, and a set in closed form or by simulation.
//!
//! For a set, start at [`sets`]. For one site, start at [`site`].

mod brute_force;
mod closed_form;
mod forecast;
mod network;
mod outcome;
mod sample;
mod sets;
mod simulate;
mod site;
mod strip;
mod tally;
mod tilt;
mod update;
mod worth;

pub use self::brute_force::BruteForce;
pub(crate) use self::network::{Network, Row, Site};
pub(crate) use self::sample::Sample;
pub(crate) use self::sets::{POOLED_MEMBERS, Trial};
pub(crate) use self::site::SiteValuer;
pub use self::strip::ReadingStrip;
pub(crate) use self::update::Update;
pub use self::worth::{JointValues, Worth};

/// Rows of single-precision numbers are padded to whole SIMD registers, so that no loop over them has
/// a scalar tail.
pub(crate) const LANES: usize = 16;
