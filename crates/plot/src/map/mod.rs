//! Maps. Each module uses only those in the groups above its own.

mod frame;
mod image;
mod outline;

mod basemap;
mod overlay;

mod areas;

mod builder;

mod render;

pub use self::basemap::{Basemap, Polygon};
pub use self::builder::Map;
