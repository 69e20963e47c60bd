//! A coordinate system as text.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Crs, Name, WGS84_CODE};
use crate::Error;

/// Names that stand for a code, in capitals and without punctuation.
const ALIASES: [(&str, u32); 5] = [
    ("CRS84", WGS84_CODE),
    ("CRS84H", WGS84_CODE),
    ("WGS84", WGS84_CODE),
    ("CRS83", 4269),
    ("CRS27", 4267),
];

impl FromStr for Crs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.contains('[') {
            return Self::from_wkt(text);
        }
        match code_in(text) {
            Some(code) => Self::from_epsg(code),
            None => Err(Error::Crs(format!(
                "`{text}` is not a known coordinate system: give an EPSG code, such as EPSG:27700"
            ))),
        }
    }
}

fn code_in(text: &str) -> Option<u32> {
    let text = text.trim().to_uppercase();
    if let Ok(code) = text.parse() {
        return Some(code);
    }

    // A compound URN lists its horizontal part first: urn:ogc:def:crs,crs:EPSG::27700,crs:...
    let horizontal = text.split(",CRS:").nth(1).unwrap_or(&text);
    let words: Vec<&str> = horizontal.split([':', '/', '#', ' ']).collect();
    // The code comes last, after any version of the register.
    let last = *words.last()?;
    if words.contains(&"EPSG") {
        return last.parse().ok();
    }
    let whole = words.concat();
    let alias = ALIASES
        .iter()
        .find(|(alias, _)| *alias == last || *alias == whole);
    alias.map(|&(_, code)| code)
}

impl fmt::Display for Crs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Name::Epsg(code) => formatter.pad(&format!("EPSG:{code}")),
            Name::Wkt(text) => formatter.pad(text),
        }
    }
}

impl fmt::Debug for Crs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Crs({self})")
    }
}

impl Serialize for Crs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Crs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(serde::de::Error::custom)
    }
}
