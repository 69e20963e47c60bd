//! Estimates from microdata: a record for each sampled unit, such as a person or a school.

mod direct;
mod grouping;
mod unit_level;

use wherenext_traits::check;

pub use self::direct::{DirectEstimate, DirectEstimates, SampleDesign, SingleCluster};
pub use self::unit_level::{UnitLevelFit, UnitLevelModel};
use crate::Error;

/// Requires an entry for each of the `units`, and at least one that is not missing.
fn check_values(values: &[Option<f64>], units: usize) -> Result<(), Error> {
    check::length("values", values.len(), units)?;
    let filled: Vec<f64> = values.iter().map(|value| value.unwrap_or(0.0)).collect();
    check::MODERATE.all("values", &filled)?;
    let present = values.iter().flatten().count();
    check::count("the number of values present", present, 1..=usize::MAX)?;
    Ok(())
}
