//! Each county gets its own outline, whichever field holds its code.

use anyhow::Result;
use serde_json::{Value, json};
use wherenext::io::Inputs;
use wherenext_examples::{Atlas, Listed, Outlines};

/// Simulated counties, with codes like Alabama's.
const CODES: [&str; 3] = ["01001", "01003", "01005"];

fn counties() -> Vec<Listed> {
    let county = |(index, code): (usize, &&str)| Listed {
        fips: code.to_string(),
        name: format!("County {code}"),
        place: None,
        point: [index as f64, 0.0],
    };
    CODES.iter().enumerate().map(county).collect()
}

/// A small square, `position` hundredths of a degree east of the first.
fn feature(position: usize, id: impl Into<Value>, properties: Value) -> Value {
    let west = -100.0 + 0.01 * position as f64;
    let east = west + 0.01;
    let ring = [
        [west, 35.0],
        [east, 35.0],
        [east, 35.01],
        [west, 35.01],
        [west, 35.0],
    ];
    json!({
        "type": "Feature",
        "id": id.into(),
        "properties": properties,
        "geometry": { "type": "Polygon", "coordinates": [ring] },
    })
}

fn atlas(features: Vec<Value>) -> Result<Atlas> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("shapes.geojson");
    let collection = json!({ "type": "FeatureCollection", "features": features });
    std::fs::write(&path, collection.to_string())?;
    Atlas::new(
        counties(),
        Some(&Outlines::read(&mut Inputs::new(), &path)?),
    )
}

/// Where each county is on the map.
fn centres(features: Vec<Value>) -> Vec<[f64; 2]> {
    atlas(features).unwrap().centres(&[0, 1, 2])
}

/// A feature for each county, whose id and properties `label` gives from its position and code.
fn labelled(label: impl Fn(usize, &str) -> (Value, Value)) -> Vec<Value> {
    let feature_of = |(position, code): (usize, &&str)| {
        let (id, properties) = label(position, code);
        feature(position, id, properties)
    };
    CODES.iter().enumerate().map(feature_of).collect()
}

fn with_codes_as_ids() -> Vec<Value> {
    labelled(|_, code| (code.into(), json!({})))
}

/// Row numbers that run past the counties' codes.
fn numbered_rows() -> impl Iterator<Item = usize> {
    CODES.len()..1100
}

#[track_caller]
fn assert_refused(features: Vec<Value>, cause: &str) {
    let message = format!("{:#}", atlas(features).unwrap_err());
    assert!(message.contains("shapes.geojson"), "{message}");
    assert!(message.contains(cause), "{message}");
}

#[test]
fn codes_are_found_in_any_field_and_form() {
    let number = |code: &str| code.parse::<u32>().unwrap();
    for features in [
        labelled(|_, code| (number(code).into(), json!({}))),
        labelled(|row, code| (row.into(), json!({ "GEOID": code, "STATEFIPS": "01" }))),
        labelled(|row, code| (row.into(), json!({ "GEO_ID": format!("0500000US{code}") }))),
        labelled(|row, code| (row.into(), json!({ "county": f64::from(number(code)) }))),
    ] {
        assert_eq!(centres(features), centres(with_codes_as_ids()));
    }
}

#[test]
fn row_numbers_are_not_taken_for_codes() {
    for field in ["GEOID", "code"] {
        let mut features = labelled(|row, code| (row.to_string().into(), json!({ field: code })));
        for row in numbered_rows() {
            let code = format!("{}", 48_001 + 2 * row);
            features.push(feature(row, row.to_string(), json!({ field: code })));
        }
        assert_eq!(centres(features), centres(with_codes_as_ids()));
    }

    let only_numbered = numbered_rows().map(|row| feature(row, row, json!({})));
    assert_refused(only_numbered.collect(), "FIPS codes, such as 01001");
    let of_another_county = feature(0, "1003", json!({ "GEOID": "20003" }));
    assert_refused(vec![of_another_county], "FIPS codes, such as 01001");
}

#[test]
fn a_county_keeps_all_of_its_features() {
    let mut features = with_codes_as_ids();
    // The first county's island is so far east that its centre moves into the last.
    features.push(feature(4, CODES[0], json!({})));
    let centres = centres(features);
    let step = centres[2][0] - centres[1][0];
    assert!((centres[0][0] - centres[2][0]).abs() < 0.01 * step);
}

#[test]
fn projected_outlines_are_refused() {
    let mut features = with_codes_as_ids();
    features[1]["geometry"]["coordinates"] =
        json!([[[5e5, 4e6], [6e5, 4e6], [6e5, 4.1e6], [5e5, 4e6]]]);
    assert_refused(features, "longitude and latitude");
}
