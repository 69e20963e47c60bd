//! Reading and writing the files of an analysis: tables, GIS files and reports.
//!
//! | To | Use | Feature |
//! |---|---|---|
//! | Read a table as a person or a spreadsheet saved it | `Inputs::table` | `tables` |
//! | Write one as CSV or GeoJSON | `Columns` | `tables` |
//! | Read outlines or roads, from GeoJSON or a shapefile | `Inputs::layer` | `gis` |
//! | Convert between EPSG coordinate systems | `Crs` | `gis` |
//! | Write a grid as GeoTIFF | `Raster` | `gis` |
//! | Put text, tables and figures on one page | `Report` | `reports` |
//! | Replace the last run's results, and keep all other files | [`ResultsFolder`] | |
//! | Show progress and errors in a terminal | `Console`, `exit_code` | `programs` |
//!
//! Every feature but `programs` is on by default.
//!
//! ```
//! use wherenext_io::{Columns, Inputs, Output, ResultsFolder};
//! use wherenext_traits::check::FINITE;
//!
//! # let folder = tempfile::tempdir()?;
//! # let (path, out) = (folder.path().join("wells.csv"), folder.path().join("results"));
//! // Simulated readings, under a title, with semicolons and decimal commas.
//! std::fs::write(&path, "Spring survey\n\nWell;Nitrate\nA;41,5\nB;n/a\n")?;
//!
//! let mut inputs = Inputs::new();
//! let table = inputs.table(&path, &["well", "nitrate"])?;
//! let mut nitrate = Vec::new();
//! for row in table.rows() {
//!     nitrate.push(row.optional_number("nitrate", FINITE)?);
//! }
//! assert_eq!(nitrate, [Some(41.5), None]);
//!
//! let wells = table.rows().map(|row| row.text("well"));
//! let mut output = Output::default();
//! output.add("clean.csv", Columns::new().with("well", wells).with("nitrate", nitrate).to_csv()?);
//! ResultsFolder::prepare(&out, &["clean.csv"], inputs.paths())?.save(&output)?;
//! assert_eq!(std::fs::read_to_string(out.join("clean.csv"))?, "well,nitrate\nA,41.5\nB,\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

#[cfg(feature = "tables")]
mod columns;
mod error;
mod folder;
#[cfg(feature = "gis")]
mod gis;
mod inputs;
mod output;
#[cfg(feature = "programs")]
mod program;
#[cfg(feature = "reports")]
mod report;
#[cfg(feature = "tables")]
mod table;

#[cfg(feature = "tables")]
pub use columns::{Cell, Columns, Geometry};
pub use encoding_rs::Encoding;
pub use error::Error;
pub use folder::ResultsFolder;
#[cfg(feature = "gis")]
pub use gis::*;
pub use inputs::Inputs;
pub use output::Output;
#[cfg(feature = "programs")]
pub use program::{Console, TableOptions, exit_code};
#[cfg(feature = "reports")]
pub use report::{Report, Section, fixed, percent, significant};
#[cfg(feature = "tables")]
pub use table::{LATITUDE, LONGITUDE, MissingCode, Row, Table, padded_code};
