/// Why a place, a map or a network cannot be used.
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
    /// The text is not GeoJSON of the kind needed.
    #[error("cannot use this GeoJSON: {0}")]
    GeoJson(String),
}
