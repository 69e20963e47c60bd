//! What noisy measurements of places mean, and where the next one is worth taking.

#[cfg(feature = "geo")]
pub use wherenext_geo as geo;
#[cfg(feature = "gp-core")]
pub use wherenext_gp_core as gp_core;
#[cfg(feature = "mcmc")]
pub use wherenext_mcmc as mcmc;
#[cfg(feature = "model")]
pub use wherenext_model as model;
pub use wherenext_numerics as numerics;
pub use wherenext_traits as traits;
#[cfg(feature = "voi")]
pub use wherenext_voi as voi;
