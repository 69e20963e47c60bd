//! Projections from the globe to a map, and how much they distort it.

mod albers;
mod around;
mod batch;
mod composite;
mod distortion;
mod extent;
mod local;

pub use albers::Albers;
pub use composite::CompositeUs;
pub use distortion::MOST_DISTORTION;
pub(crate) use extent::Extent;
pub use local::LocalPlane;
