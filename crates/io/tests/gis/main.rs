//! Coordinate systems, layers and rasters, against files that pyproj and GDAL made.
//!
//! `scripts/gis_fixtures.py` makes the fixtures, and `data/systems.json` gives the versions.

mod crs;
mod geojson;
mod pyproj;
mod raster;
mod shapefiles;

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use wherenext_io::{Crs, Error};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data")
        .join(name)
}

fn epsg(code: u32) -> Crs {
    Crs::from_epsg(code).unwrap()
}

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T, Error>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "`{words}` is not in: {message}");
}
