//! Area effects that follow a simultaneous autoregression (SAR) on a map.
//!
//! The effects are u = ρ W u + e, where each row of W averages over an area's neighbours and the e
//! are independent with variance σ². Their precision Q = (I − ρW)ᵀ (I − ρW) / σ² is sparse, and so is
//! their precision given the readings. No dense matrix of areas by areas is ever formed.

mod conditional;
mod estimate;
mod lattice;
mod mse;
mod peak;
mod sar;

pub(super) use self::conditional::Conditional;
pub(super) use self::estimate::Estimator;
pub(super) use self::lattice::integrate;
pub(super) use self::sar::Sar;
use super::effects::Variation;

/// The precision is singular where ρ is 1, so ρ stays within this of 0, as in R's sae.
const MOST_CORRELATION: f64 = 0.999;

/// Unbounded coordinates for the parameters: ln σ, and Fisher's z of ρ.
type Point = [f64; 2];

fn variation_at([log_sd, fisher_z]: Point) -> Variation {
    Variation {
        variance: (2.0 * log_sd).exp(),
        correlation: MOST_CORRELATION * fisher_z.tanh(),
    }
}
