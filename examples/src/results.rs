use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use wherenext::geo::Area;

use crate::{Cell, Console, Output};

/// A study's results, gathered until they are written.
#[derive(Debug, Default)]
pub struct Results {
    /// Files of the study's own.
    pub files: Output,
    sections: Map<String, Value>,
    columns: Vec<(String, Vec<Option<f64>>)>,
}

/// Each county's outline, by FIPS code.
fn by_fips(outlines: &[Area]) -> HashMap<String, &Area> {
    let coded = outlines.iter().filter_map(|area| Some((format!("{:0>5}", area.id.as_ref()?), area)));
    // Older files still have the former codes of Oglala Lakota and Kusilvak.
    let renamed = |code: String| {
        [("46113", "46102"), ("02270", "02158")]
            .iter()
            .find(|(old, _)| *old == code)
            .map_or(code, |(_, new)| new.to_string())
    };
    coded.map(|(code, area)| (renamed(code), area)).collect()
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
        outlines: &[Area],
        console: &Console,
        folder: &Path,
    ) -> Result<()> {
        if !counties.is_empty() {
            self.add_counties(counties, outlines)?;
        }
        self.files.json("study.json", &self.sections)?;
        self.files.text("account.txt", console.account());
        self.files.json("seconds.json", &console.seconds())?;
        self.files.write(folder)
    }

    fn add_counties(&mut self, counties: &[(String, String)], outlines: &[Area]) -> Result<()> {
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
        if !outlines.is_empty() {
            let outlines = by_fips(outlines);
            let feature = |(at, (fips, name)): (usize, &(String, String))| {
                let mut properties: Map<String, Value> =
                    self.columns.iter().map(|(name, values)| (name.clone(), values[at].into())).collect();
                properties.insert("county".into(), name.as_str().into());
                let geometry =
                    outlines.get(fips).map(|area| json!({ "type": "MultiPolygon", "coordinates": area.polygons() }));
                json!({ "type": "Feature", "id": fips, "properties": properties, "geometry": geometry })
            };
            let features: Vec<Value> = counties.iter().enumerate().map(feature).collect();
            self.files.text("areas.geojson", json!({ "type": "FeatureCollection", "features": features }).to_string());
        }
        Ok(())
    }
}
