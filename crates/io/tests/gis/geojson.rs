use std::io::Write;

use serde_json::{Value, json};
use wherenext_geo::Area;
use wherenext_io::{Crs, Error, Inputs, Layer};

use crate::{assert_fails, epsg};

fn named(name: &str) -> Value {
    json!({"type": "name", "properties": {"name": name}})
}

fn triangle(side: f64, crs: Value) -> Value {
    json!({"type": "Polygon", "crs": crs, "coordinates": [[[0, 0], [side, 0], [0, side], [0, 0]]]})
}

fn collection(geometries: &[Value], crs: Value) -> String {
    let feature = |shape| json!({"type": "Feature", "id": 7, "properties": {}, "geometry": shape});
    let features: Vec<_> = geometries.iter().map(feature).collect();
    json!({"type": "FeatureCollection", "crs": crs, "features": features}).to_string()
}

fn layer(text: &str) -> Result<Layer, Error> {
    Layer::from_geojson("zones.geojson".as_ref(), text)
}

#[test]
fn the_system_is_declared_or_else_degrees_if_it_can_be() {
    for (side, crs, expected) in [
        (10.0, Value::Null, Some(Crs::wgs84())),
        (1000.0, Value::Null, None),
        (
            10.0,
            named("urn:ogc:def:crs:EPSG::27700"),
            Some(epsg(27700)),
        ),
        (
            10.0,
            json!({"type": "EPSG", "properties": {"code": 2263}}),
            Some(epsg(2263)),
        ),
        (
            10.0,
            named(r#"LOCAL_CS["Unknown plane",UNIT["unknown",1]]"#),
            None,
        ),
    ] {
        let on_file = collection(&[triangle(side, Value::Null)], crs.clone());
        let on_geometry = collection(&[triangle(side, crs)], Value::Null);
        for text in [on_file, on_geometry] {
            let layer = layer(&text).unwrap();
            assert_eq!(layer.crs(), expected.as_ref(), "{text}");
            assert_eq!(layer.areas().unwrap(), Area::from_geojson(&text).unwrap());
        }
    }
}

#[test]
fn faults_name_the_file() {
    let mixed = ["EPSG:27700", "EPSG:2157"].map(|name| triangle(1.0, named(name)));
    assert_fails(
        layer(&collection(&mixed, Value::Null)),
        "zones.geojson: it mixes",
    );
    assert_fails(
        layer(&collection(&[], named("Mars"))),
        "zones.geojson: `Mars` is not",
    );
    assert_fails(layer("{"), "zones.geojson: cannot use this GeoJSON");
    assert_fails(
        layer("[]").unwrap().areas(),
        "zones.geojson: cannot use this GeoJSON",
    );
}

#[test]
fn a_packed_file_is_read_and_remembered() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("zones.geojson.gz");
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    write!(packer, "\u{feff}{}", triangle(2.0, Value::Null)).unwrap();
    std::fs::write(&path, packer.finish().unwrap()).unwrap();

    let mut inputs = Inputs::new();
    assert_eq!(inputs.layer(&path).unwrap().areas().unwrap()[0].size(), 2.0);
    assert_eq!(inputs.paths(), [path]);
}

#[test]
fn other_formats_get_advice() {
    for (name, advice) in [
        ("zones.ZIP", "unpack it"),
        ("zones.gpkg", "ogr2ogr"),
        ("zones.kml", "ogr2ogr"),
        ("zones.dbf", "name the .shp"),
    ] {
        assert_fails(Inputs::new().layer(name.as_ref()), advice);
    }
}
