//! Map projections and distances.
//!
//! ```
//! use wherenext_geo::{Albers, nearest};
//!
//! let map = Albers::contiguous_us();
//! let columbus = map.forward([-83.00, 39.96])?;
//! let monitors = [map.forward([-87.63, 41.88])?, map.forward([-84.51, 39.10])?];
//!
//! let closest = nearest(&[columbus], &monitors)?[0];
//! assert_eq!((closest.index, closest.distance.round()), (1, 161.0));
//! # Ok::<(), wherenext_geo::Error>(())
//! ```
//!
//! # Units
//!
//! A place on the globe is `[longitude, latitude]` in degrees, east and north positive. A place on
//! a map is `[x, y]`, east and north, in the units of the [`Ellipsoid`]'s radius.

mod albers;
mod ellipsoid;
mod nearest;

pub use albers::Albers;
pub use ellipsoid::Ellipsoid;
pub use nearest::{Neighbour, distance, nearest};

/// Why a projection could not be made or applied.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range.
    #[error(transparent)]
    Input(#[from] wherenext_traits::InvalidInput),
    /// The standard parallels mirror each other, so the cone is a cylinder.
    #[error("the standard parallels {0} and {1} are opposite, so they define no cone")]
    OppositeParallels(f64, f64),
    /// No place on the globe projects to this point.
    #[error("({}, {}) is off the map", .0[0], .0[1])]
    OffTheMap([f64; 2]),
}
