//! Maps and charts of uncertainty, as SVG. It needs no fonts and no C library.
//!
//! ```
//! use wherenext_plot::{Axis, Chart};
//!
//! let districts = ["North", "Harbour", "Old Town"];
//! let rates = [0.12, 0.31, 0.22];
//! let intervals = [[0.08, 0.17], [0.20, 0.45], [0.19, 0.25]];
//!
//! let figure = Chart::point_range(&districts, &rates, &intervals)
//!     .title("Simulated prevalence, with 90% intervals")
//!     .x(Axis::new("Share of people").percent())
//!     .render()?;
//! assert!(figure.as_str().starts_with("<svg"));
//! assert!(figure.as_str().contains("Old Town"));
//! # Ok::<(), wherenext_plot::Error>(())
//! ```
//!
#![doc = include_str!("../figures/map.svg")]
#![doc = include_str!("../figures/cards.svg")]
//!
//! | To show | Use |
//! |---|---|
//! | a value in each area | [`Basemap::choropleth`], with [`Colours`] |
//! | a value, and how uncertain it is | [`Basemap::value_suppressing`] |
//! | what departs from expectation | [`Basemap::surprise`] |
//! | sites, routes and names on a map | [`Map`] |
//! | two quantities | [`Chart::scatter`], [`Chart::curve`] |
//! | a table, or a change | [`Chart::heatmap`], [`Chart::slope`] |
//! | estimates with intervals | [`Chart::point_range`], [`Chart::caterpillar`] |
//! | how readings differ with distance | [`Chart::variogram`] |
//! | how areas compare | [`Chart::rank_ladder`], [`Chart::funnel`] |
//! | a distribution | [`Chart::histogram`], [`Chart::dotplot`] |
//! | several distributions | [`Chart::beeswarm`], [`area_cards`] |
//! | what a reading could change | [`Chart::reading_strip`] |
//! | how chains mixed | [`Chart::trace`], [`Chart::ranks`] |
//!
//! # Conventions
//!
//! - A value counts as missing if it is NaN, infinite, beyond ±10¹⁵⁰, or not positive on a
//!   logarithmic axis. A map hatches it, and a chart leaves it out and says so. If every value is
//!   missing, rendering returns an error.
//! - The methods that build a chart or a map never fail. They record the first mistake, and
//!   `render` returns it as an error.
//! - Text is always escaped. A label that does not fit is shortened or left out, and never drawn
//!   over another.
//! - Colours are safe for colour-blind readers: viridis, ColorBrewer's blues and oranges, and
//!   Okabe and Ito's.
//! - A figure is 440 units wide and scales to its container. Hovering over an area shows its name
//!   and value.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

// The modules form layers. Each uses only those in the groups above its own.

mod error;
mod geometry;
mod numbers;
mod style;
mod text;

mod axis;
mod markup;

mod canvas;
mod scale;

mod colours;
mod labels;

mod legend;

mod chart;
mod map;

pub use axis::Axis;
pub use chart::{Chart, area_cards};
pub use colours::Colours;
pub use error::Error;
pub use map::{Basemap, Map, Polygon};
pub use markup::Svg;
