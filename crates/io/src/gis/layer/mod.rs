//! Outlines and roads from GeoJSON or a shapefile.

mod dbf;
mod encoding;
mod geojson;
mod rings;
mod shapes;
mod sidecars;

use std::path::{Path, PathBuf};

use wherenext_geo::{Area, Roads};

use super::Crs;
use crate::{Error, Inputs};

/// The features of a GeoJSON file or a shapefile, and their coordinate system.
///
/// Read one with [`Inputs::layer`].
///
/// ```
/// use wherenext_io::Layer;
///
/// let text = r#"{"type": "FeatureCollection",
///     "crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::27700"}},
///     "features": [{"type": "Feature", "properties": {"code": 7}, "geometry":
///         {"type": "Polygon", "coordinates": [[[0, 0], [400, 0], [0, 300], [0, 0]]]}}]}"#;
/// let layer = Layer::from_geojson("fields.geojson".as_ref(), text)?;
/// assert_eq!(layer.crs().and_then(|crs| crs.epsg()), Some(27700));
///
/// let fields = layer.areas()?;
/// assert_eq!(fields[0].properties["code"], "7");
/// assert_eq!(fields[0].size(), 60_000.0);
/// # Ok::<(), wherenext_io::Error>(())
/// ```
///
/// # Limits
///
/// Points, heights and measures are passed over, and so are a shapefile's memo fields. Its features
/// have properties but no ids. Multipatch shapefiles are refused.
#[doc(
    alias = "shapefile",
    alias = "shp",
    alias = "GeoJSON",
    alias = "vector"
)]
#[derive(Debug, Clone)]
pub struct Layer {
    path: PathBuf,
    crs: Option<Crs>,
    /// A shapefile is kept as GeoJSON too, so that one set of rules reads both.
    geojson: String,
}

impl Inputs {
    /// Reads a shapefile if the name ends in `.shp`, and otherwise GeoJSON.
    ///
    /// A shapefile needs its `.dbf`. Its `.shx`, `.prj` and `.cpg` are read if they are there.
    /// Its text is in the encoding that the `.cpg` names, or else that of these inputs, or else
    /// UTF-8. Text that is valid UTF-8 throughout is never read in a single-byte encoding.
    ///
    /// Fails if the file declares a system that [`Crs`] refuses.
    #[doc(alias = "read_file", alias = "st_read")]
    pub fn layer(&mut self, path: &Path) -> Result<Layer, Error> {
        let is_packed = extension(path) == "gz";
        let unpacked_name = if is_packed {
            path.with_extension("")
        } else {
            path.into()
        };
        let advice = match extension(&unpacked_name).as_str() {
            "shp" if !is_packed => return sidecars::read_shapefile(self, path),
            "shp" | "zip" | "7z" | "tar" | "tgz" => {
                "it is an archive: unpack it, and name the .shp or .geojson file that it holds"
            }
            "dbf" | "shx" | "prj" | "cpg" => "it is one part of a shapefile: name the .shp file",
            "gpkg" | "kml" | "kmz" | "gml" | "gdb" | "fgb" | "gpx" | "tab" | "osm" | "pbf" => {
                "only GeoJSON and shapefiles are read: export the layer as one of those from \
                 QGIS, or run `ogr2ogr layer.geojson` with this file's name after it"
            }
            _ => return Layer::of_text(path, self.json_text(path)?),
        };
        Err(Error::in_file(path, advice))
    }
}

impl Layer {
    /// The layer in GeoJSON `text`. Errors name `path`, which is not opened.
    pub fn from_geojson(path: &Path, text: &str) -> Result<Self, Error> {
        Self::of_text(path, text.into())
    }

    fn of_text(path: &Path, geojson: String) -> Result<Self, Error> {
        Ok(Self {
            path: path.into(),
            crs: geojson::crs_of(&geojson).map_err(|problem| Error::in_file(path, problem))?,
            geojson,
        })
    }

    /// The file that it came from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The system that its coordinates are in, if that is known.
    ///
    /// A shapefile's is in its `.prj`. GeoJSON's is in the `crs` member of the 2008 format, or else
    /// is WGS 84 if all its coordinates can be degrees. A `LOCAL_CS` is `None`.
    pub fn crs(&self) -> Option<&Crs> {
        self.crs.as_ref()
    }

    /// An area for each feature, in the file's order and coordinates, as [`Area::from_geojson`]
    /// reads them.
    #[doc(alias = "polygons")]
    pub fn areas(&self) -> Result<Vec<Area>, Error> {
        Area::from_geojson(&self.geojson).map_err(|error| self.error(error))
    }

    /// The network along its lines, as [`Roads::from_geojson`] reads it. `projection` is given the
    /// file's own coordinates.
    #[doc(alias = "lines")]
    pub fn roads(
        &self,
        projection: impl Fn([f64; 2]) -> Result<[f64; 2], wherenext_geo::Error>,
    ) -> Result<Roads, Error> {
        Roads::from_geojson(&self.geojson, projection).map_err(|error| self.error(error))
    }

    fn error(&self, error: wherenext_geo::Error) -> Error {
        match error {
            // Its whole message would call a shapefile GeoJSON.
            wherenext_geo::Error::GeoJson(problem) if extension(&self.path) == "shp" => {
                Error::in_file(&self.path, problem)
            }
            other => Error::in_file(&self.path, other),
        }
    }
}

/// In lower case, and empty if there is none.
fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// The system that a file names, or `None` for a plane whose place on the globe is not known.
fn declared_crs(name: &str) -> Result<Option<Crs>, Error> {
    let name = name.trim();
    if name.is_empty() || name.starts_with("LOCAL_CS") || name.starts_with("ENGCRS") {
        return Ok(None);
    }
    name.parse().map(Some)
}
