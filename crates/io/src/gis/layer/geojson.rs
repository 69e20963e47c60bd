//! Which coordinate system a GeoJSON text is in.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Crs, declared_crs};

/// Windows programs begin a UTF-8 file with this.
const BYTE_ORDER_MARK: char = '\u{feff}';
/// As in `Area::check_degrees`: some files run from 0° to 360°.
const LARGEST_LONGITUDE: f64 = 360.0;

pub(super) fn crs_of(text: &str) -> Result<Option<Crs>, String> {
    let document: Value = serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK))
        .map_err(|fault| format!("cannot use this GeoJSON: {fault}"))?;
    let mut survey = Survey::default();
    survey.add(&document);

    let mut systems = Vec::new();
    for name in &survey.names {
        systems.push(declared_crs(name).map_err(|error| error.to_string())?);
    }
    systems.dedup();
    if systems.len() > 1 {
        let names = Vec::from_iter(survey.names).join(", ");
        return Err(format!(
            "it mixes coordinate systems ({names}): save it in one"
        ));
    }
    Ok(match systems.pop() {
        Some(declared) => declared,
        None if survey.exceeds_degrees => None,
        None => Some(Crs::wgs84()),
    })
}

/// What a document shows of its system.
#[derive(Default)]
struct Survey {
    /// The names in its `crs` members, which PostGIS writes on each geometry.
    names: BTreeSet<String>,
    exceeds_degrees: bool,
}

impl Survey {
    fn add(&mut self, object: &Value) {
        if !object["crs"].is_null() {
            self.names.insert(name_of(&object["crs"]));
        }
        self.exceeds_degrees |= exceeds_degrees(&object["coordinates"]);

        for list in ["features", "geometries"] {
            for member in object[list].as_array().into_iter().flatten() {
                self.add(member);
            }
        }
        if object["geometry"].is_object() {
            self.add(&object["geometry"]);
        }
    }
}

fn name_of(crs: &Value) -> String {
    let properties = &crs["properties"];
    let name = ["code", "name", "href"]
        .iter()
        .find_map(|key| properties.get(key));
    match name.unwrap_or(crs) {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn exceeds_degrees(coordinates: &Value) -> bool {
    if let (Some(x), Some(y)) = (coordinates[0].as_f64(), coordinates[1].as_f64()) {
        return x.abs() > LARGEST_LONGITUDE || y.abs() > 90.0;
    }
    coordinates
        .as_array()
        .is_some_and(|parts| parts.iter().any(exceeds_degrees))
}
