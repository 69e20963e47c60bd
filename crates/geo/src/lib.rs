//! Map projections, grids, roads and outlines.
//!
//! ```
//! use wherenext_geo::{LocalPlane, Roads};
//!
//! // Three villages along a valley, and a fourth over the ridge.
//! let plane = LocalPlane::new([140.72, 37.66])?;
//! let points = plane.forward_all(&[[140.70, 37.66], [140.72, 37.67], [140.74, 37.66], [140.72, 37.60]])?;
//!
//! let roads = Roads::linking(&points, 2.5)?;
//! let route = roads.route(0, 2)?.unwrap();
//! assert_eq!((route.nodes, (10.0 * route.cost).round()), (vec![0, 1, 2], 42.0));
//! assert_eq!(roads.route(0, 3)?, None);
//! # Ok::<(), wherenext_geo::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | map a country | [`Albers`], or [`CompositeUs`] for a picture of the United States |
//! | map a district in kilometres | [`LocalPlane`] |
//! | cut a map into cells | [`Grid`] |
//! | measure | [`great_circle`], [`distance`] |
//! | find what is near | [`nearest`], [`Neighbours`] |
//! | find routes | [`Roads`] |
//! | give a survey its travel costs | [`Roads::between`], [`StraightLines`] |
//! | spread sites evenly | [`spread_sites`] |
//! | work with outlines | [`Area`], [`shared_borders`] |
//!
//! # Units
//!
//! A place on the globe is `[longitude, latitude]` in degrees, east and north positive. A point on
//! a map is `[x, y]`, east and north, in the units of its projection. Whatever takes points works
//! in the plane, so project first.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod albers;
mod area;
mod borders;
mod composite;
mod design;
mod ellipsoid;
mod error;
#[cfg(feature = "geojson")]
mod features;
mod frontier;
mod globe;
mod grid;
mod local;
mod nearest;
mod roads;
mod routes;
mod travel;

pub use albers::Albers;
pub use area::{Area, Polygon};
pub use borders::{Border, shared_borders};
pub use composite::CompositeUs;
pub use design::spread_sites;
pub use ellipsoid::Ellipsoid;
pub use error::Error;
pub use globe::great_circle;
pub use grid::{Cell, Grid};
pub use local::LocalPlane;
pub use nearest::{Neighbour, Neighbours, distance, nearest};
pub use roads::{Edge, Roads, Traffic};
pub use routes::Route;
pub use travel::{StraightLines, TravelTable};
pub use wherenext_traits::TravelCost;
