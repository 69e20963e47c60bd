//! Gathers the results, and lays them out as files.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use wherenext::traits::Draws;
use wherenext_examples::{Cell, Output};

use crate::fitting::in_listed_order;
use crate::study::Study;

#[derive(Default)]
pub struct Results {
    pub files: Output,
    sections: Map<String, Value>,
    /// The columns of `areas.csv`.
    areas: Vec<(String, Vec<Option<f64>>)>,
}

/// A count of people, to about three digits.
pub fn people(count: f64) -> String {
    match count.abs() {
        1e6.. => format!("{:.2} million", count / 1e6),
        1e4.. => format!("{:.0} thousand", count / 1e3),
        _ => format!("{count:.0}"),
    }
}

/// The features of a GeoJSON file.
pub fn read_outlines(path: &Path) -> Result<Vec<Value>> {
    let features =
        crate::read::json::<Value>(path)?.get_mut("features").and_then(Value::as_array_mut).map(std::mem::take);
    features.with_context(|| format!("{}: not a GeoJSON FeatureCollection", path.display()))
}

impl Results {
    /// Adds a section to `study.json`.
    pub fn section(&mut self, name: &str, numbers: Value) {
        self.sections.insert(name.into(), numbers);
    }

    /// Adds a column to `areas.csv`.
    pub fn area_column(&mut self, name: impl ToString, values: impl IntoIterator<Item = impl Into<Option<f64>>>) {
        self.areas.push((name.to_string(), values.into_iter().map(Into::into).collect()));
    }

    pub fn draws(&mut self, draws: &Draws) -> Result<()> {
        let draws = in_listed_order(draws)?;
        self.files.csv(
            "draws.csv",
            &draws.column_names(),
            draws.rows().map(|row| row.iter().map(|&value| value.into()).collect()),
        )
    }

    pub fn write(mut self, study: &Study, outlines: Option<Vec<Value>>, folder: &Path) -> Result<()> {
        // The estimates come first, then the columns that only figures need.
        self.areas.sort_by_key(|(name, _)| {
            ["mean_log", "sd_log", "p_above", "evsi"].iter().position(|first| first == name).unwrap_or(usize::MAX)
        });
        let counties = &study.region.counties;
        let header: Vec<&str> =
            ["fips", "county"].into_iter().chain(self.areas.iter().map(|(name, _)| name.as_str())).collect();
        let row = |at: usize| {
            [&counties[at].fips, &counties[at].name]
                .map(|text| Cell::from(text.as_str()))
                .into_iter()
                .chain(self.areas.iter().map(move |(_, values)| values[at].into()))
                .collect()
        };
        self.files.csv("areas.csv", &header, (0..counties.len()).map(row))?;

        if let Some(outlines) = outlines {
            // Older files of outlines still have Oglala Lakota County's former code.
            let code = |id: &Value| {
                format!("{:0>5}", id.as_str().map_or(id.to_string(), String::from)).replace("46113", "46102")
            };
            let geometry: HashMap<String, &Value> =
                outlines.iter().map(|feature| (code(&feature["id"]), &feature["geometry"])).collect();
            let feature = |(at, county): (usize, &crate::region::County)| {
                let mut properties: Map<String, Value> =
                    self.areas.iter().map(|(name, values)| (name.clone(), values[at].into())).collect();
                properties.insert("county".into(), county.name.as_str().into());
                json!({ "type": "Feature", "id": county.fips, "properties": properties, "geometry": geometry.get(&county.fips) })
            };
            let features: Vec<Value> = counties.iter().enumerate().map(feature).collect();
            self.files.text("areas.geojson", json!({ "type": "FeatureCollection", "features": features }).to_string());
        }
        self.files.json("study.json", &self.sections)?;
        self.files.text("account.txt", study.console.account());
        self.files.json("seconds.json", &study.console.seconds())?;
        self.files.write(folder)
    }
}
