//! Map projections, grids, roads and outlines.
//!
//! ```
//! use wherenext_geo::{LocalPlane, Roads};
//!
//! // Three villages along a valley, and a fourth over the ridge.
//! let villages = [[140.70, 37.66], [140.72, 37.67], [140.74, 37.66], [140.72, 37.60]];
//! let plane = LocalPlane::new([140.72, 37.66])?;
//! let points = plane.forward_all(&villages)?;
//!
//! let roads = Roads::linking(&points, 2.5)?;
//! let route = roads.route(0, 2)?.unwrap();
//! assert_eq!(route.nodes, [0, 1, 2]);
//! assert!((route.cost - 4.2).abs() < 0.05);
//! assert_eq!(roads.route(0, 3)?, None);
//! # Ok::<(), wherenext_geo::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | map a country or a continent | [`Albers::around`] |
//! | draw the United States | [`CompositeUs`] |
//! | map a district in kilometres | [`LocalPlane`] |
//! | see how much distances are distorted | [`Albers::distortion`], [`LocalPlane::distortion`] |
//! | find the box or the outline around some places | [`Bounds`], [`Area::hull`] |
//! | cut a map into cells | [`Grid`] |
//! | measure a distance on the globe, or in the plane | [`great_circle`], [`distance`] |
//! | find what is near | [`nearest`], [`Neighbours`] |
//! | find routes | [`Roads`] |
//! | put a point on its road | [`Roads::snap`] |
//! | give a survey its travel costs | [`Roads`], [`Roads::between`], [`StraightLines`] |
//! | spread sites evenly | [`spread_sites`] |
//! | work with outlines | [`Area`], [`shared_borders`], [`neighbours`] |
//!
//! # Units
//!
//! A *place* on the globe is `[longitude, latitude]` in degrees, east and north positive. A *point*
//! on a map is `[x, y]`, east and north, in the units of its projection. Functions that take points
//! measure in the plane, so project longitudes and latitudes first.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod area;
mod borders;
mod bounds;
mod design;
mod ellipsoid;
mod error;
#[cfg(feature = "geojson")]
mod features;
mod globe;
mod grid;
mod hull;
mod nearest;
mod neighbours;
mod plane;
mod projection;
mod ring;
mod roads;
mod travel;

pub use area::{Area, Polygon};
pub use borders::{Border, shared_borders};
pub use bounds::Bounds;
pub use design::spread_sites;
pub use ellipsoid::Ellipsoid;
pub use error::Error;
pub use globe::great_circle;
pub use grid::{Cell, Grid};
pub use nearest::{Neighbour, Neighbours, nearest};
pub use neighbours::{Contiguity, neighbours};
pub use plane::distance;
pub use projection::{Albers, CompositeUs, LocalPlane, MOST_DISTORTION};
pub use roads::{Edge, Location, Roads, Route, Snapped, Traffic};
pub use travel::{StraightLines, TravelTable};
pub use wherenext_traits::TravelCost;
