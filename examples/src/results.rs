use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use crate::{Cell, Console, Output, read_json};

/// A study's results, gathered until they are written.
#[derive(Debug, Default)]
pub struct Results {
    /// Files of the study's own.
    pub files: Output,
    sections: Map<String, Value>,
    columns: Vec<(String, Vec<Option<f64>>)>,
}

/// Each county's outline, by FIPS code.
pub(crate) fn read_outlines(path: &Path) -> Result<HashMap<String, Value>> {
    let mut file: Value = read_json(path)?;
    let features = file
        .get_mut("features")
        .and_then(Value::as_array_mut)
        .with_context(|| format!("{}: not a GeoJSON FeatureCollection", path.display()))?;
    let outline = |feature: &mut Value| {
        let code = format!("{:0>5}", feature["id"].as_str().map_or(feature["id"].to_string(), String::from));
        // Older files still have the former codes of Oglala Lakota and Kusilvak.
        let renamed = [("46113", "46102"), ("02270", "02158")].into_iter().find(|(old, _)| *old == code);
        Some((renamed.map_or(code, |(_, new)| new.into()), feature.get_mut("geometry")?.take()))
    };
    Ok(features.iter_mut().filter_map(outline).collect())
}

impl Results {
    /// Adds a section to `study.json`.
    pub fn section(&mut self, name: &str, numbers: Value) {
        self.sections.insert(name.into(), numbers);
    }

    /// Adds a column to `areas.csv`.
    pub fn area_column(&mut self, name: impl ToString, values: impl IntoIterator<Item = impl Into<Option<f64>>>) {
        self.columns.push((name.to_string(), values.into_iter().map(Into::into).collect()));
    }

    /// Moves the columns with these names to the front.
    pub fn lead_with(&mut self, names: &[&str]) {
        self.columns.sort_by_key(|(name, _)| names.iter().position(|first| first == name).unwrap_or(usize::MAX));
    }

    pub(crate) fn write(
        mut self,
        counties: &[(String, String)],
        outlines: Option<HashMap<String, Value>>,
        console: &Console,
        folder: &Path,
    ) -> Result<()> {
        let header: Vec<&str> =
            ["fips", "county"].into_iter().chain(self.columns.iter().map(|(name, _)| name.as_str())).collect();
        let row = |(at, (fips, name)): (usize, &(String, String))| {
            [fips, name]
                .map(|text| Cell::from(text.as_str()))
                .into_iter()
                .chain(self.columns.iter().map(move |(_, values)| values[at].into()))
                .collect()
        };
        self.files.csv("areas.csv", &header, counties.iter().enumerate().map(row))?;
        if let Some(outlines) = outlines {
            let feature = |(at, (fips, name)): (usize, &(String, String))| {
                let mut properties: Map<String, Value> =
                    self.columns.iter().map(|(name, values)| (name.clone(), values[at].into())).collect();
                properties.insert("county".into(), name.as_str().into());
                json!({ "type": "Feature", "id": fips, "properties": properties, "geometry": outlines.get(fips) })
            };
            let features: Vec<Value> = counties.iter().enumerate().map(feature).collect();
            self.files.text("areas.geojson", json!({ "type": "FeatureCollection", "features": features }).to_string());
        }
        self.files.json("study.json", &self.sections)?;
        self.files.text("account.txt", console.account());
        self.files.json("seconds.json", &console.seconds())?;
        self.files.write(folder)
    }
}
