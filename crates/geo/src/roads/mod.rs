//! Road networks, places on them, and the cheapest ways between those.

mod build;
mod edge;
mod exits;
mod frontier;
mod location;
mod network;
mod on_demand;
mod routes;
mod search;
mod segments;
mod snap;

pub use edge::{Edge, Traffic};
pub use location::Location;
pub use network::Roads;
pub use routes::Route;
pub use snap::Snapped;
