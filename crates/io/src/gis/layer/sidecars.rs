//! Joining the files of a shapefile into one layer.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::dbf::{self, Record};
use super::encoding::Declared;
use super::shapes::{self, Geometry};
use super::{Layer, declared_crs};
use crate::{Error, Inputs};

#[derive(Serialize)]
#[serde(tag = "type")]
struct FeatureCollection {
    #[serde(skip_serializing_if = "Option::is_none")]
    crs: Option<Value>,
    features: Vec<Feature>,
}

#[derive(Serialize)]
#[serde(tag = "type")]
struct Feature {
    properties: Record,
    geometry: Option<Geometry>,
}

pub(super) fn read_shapefile(inputs: &mut Inputs, path: &Path) -> Result<Layer, Error> {
    let features = features(inputs, path)?;

    let mut crs = None;
    let mut planar_name = None;
    if let Some(prj) = Sidecar::read(inputs, path, "prj")? {
        let text = prj.text();
        crs = declared_crs(&text).map_err(|error| Error::in_file(&prj.path, error))?;
        planar_name = match &crs {
            Some(crs) => (!crs.is_degrees()).then(|| crs.to_string()),
            None => (!text.is_empty()).then_some(text),
        };
    }

    // With the name, `Area::check_degrees` can refuse planar coordinates that are small.
    let collection = FeatureCollection {
        crs: planar_name.map(|name| json!({ "type": "name", "properties": { "name": name } })),
        features,
    };
    Ok(Layer {
        path: path.into(),
        crs,
        geojson: serde_json::to_string(&collection).map_err(|fault| Error::in_file(path, fault))?,
    })
}

fn features(inputs: &mut Inputs, path: &Path) -> Result<Vec<Feature>, Error> {
    let shp = inputs.bytes(path)?;
    let shx = Sidecar::read(inputs, path, "shx")?;
    let geometries = shapes::geometries(&shp, shx.as_ref().map(|shx| shx.bytes.as_slice()))
        .map_err(|problem| Error::in_file(path, problem))?;

    let Some(dbf) = Sidecar::read(inputs, path, "dbf")? else {
        let problem = "its .dbf file is missing: keep all the files of a shapefile in one folder";
        return Err(Error::in_file(path, problem));
    };
    let encoding = match Sidecar::read(inputs, path, "cpg")?.map(|cpg| cpg.text()) {
        Some(label) if !label.is_empty() => Declared::from_cpg(&label),
        _ => Declared::Known(inputs.encoding.unwrap_or(encoding_rs::UTF_8)),
    };
    let records = dbf::records(&dbf.bytes, &encoding)
        .map_err(|problem| Error::in_file(&dbf.path, problem))?;

    if records.len() != geometries.len() {
        let problem = format!(
            "it has {} shapes, but {} has {} records, so they are not of one shapefile",
            geometries.len(),
            dbf.path.display(),
            records.len()
        );
        return Err(Error::in_file(path, problem));
    }
    // A deleted record takes its shape with it.
    let feature = |(record, geometry): (Option<Record>, _)| {
        record.map(|properties| Feature {
            properties,
            geometry,
        })
    };
    Ok(records
        .into_iter()
        .zip(geometries)
        .filter_map(feature)
        .collect())
}

/// A file that goes with the `.shp`.
struct Sidecar {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl Sidecar {
    /// The file with this extension in lower or upper case, if there is one.
    fn read(inputs: &mut Inputs, shp: &Path, extension: &str) -> Result<Option<Self>, Error> {
        let spellings = [extension.to_string(), extension.to_uppercase()];
        let paths = spellings.map(|extension| shp.with_extension(extension));
        let Some(path) = paths.into_iter().find(|path| path.exists()) else {
            return Ok(None);
        };
        let bytes = inputs.bytes(&path)?;
        Ok(Some(Self { path, bytes }))
    }

    /// Only the ASCII in a `.prj` or `.cpg` matters, so other bytes need not be UTF-8.
    fn text(&self) -> String {
        let (text, ..) = encoding_rs::UTF_8.decode(&self.bytes);
        text.trim().into()
    }
}
