//! From a table of readings to a fitted field and its map. `map`, `plan` and `next` share this.

mod checks;
mod coordinates;
mod diagnostics;
mod figures;
mod fitted;
mod frame;
mod grid;
mod model;
mod places;
mod readings;
mod sites;
mod surface;

pub use coordinates::CoordinateOptions;
pub use figures::{Figures, picked};
pub use fitted::{FIT_FILE, Fitted, SourceOptions};
pub use frame::{Frame, Plane};
pub use model::ModelOptions;
pub use places::{PlaceOptions, Purpose, Targets};
pub use readings::Readings;
pub use sites::Sites;
pub use surface::{LineOptions, MAP_FILES, Surface};
