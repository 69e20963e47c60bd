//! Coordinate systems, and the files that GIS programs read and write.

mod crs;
mod layer;
mod raster;

pub use crs::Crs;
pub use layer::Layer;
pub use raster::Raster;
