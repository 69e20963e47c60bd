//! Shapefiles that ogr2ogr wrote, of simulated shapes.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use wherenext_geo::{Area, Traffic};
use wherenext_io::{Error, Inputs, Layer};

use crate::{assert_fails, epsg, fixture};

/// A copy of a fixture, to alter.
struct Scratch(TempDir);

impl Scratch {
    fn of(name: &str) -> Self {
        let copy = Self(tempfile::tempdir().unwrap());
        for extension in ["shp", "shx", "dbf", "prj", "cpg"] {
            fs::copy(
                fixture(name).with_extension(extension),
                copy.part(extension),
            )
            .unwrap();
        }
        copy
    }

    fn part(&self, extension: &str) -> PathBuf {
        self.0.path().join("copy").with_extension(extension)
    }

    fn layer(&self) -> Result<Layer, Error> {
        Inputs::new().layer(&self.part("shp"))
    }

    fn areas(&self) -> Vec<Area> {
        self.layer().unwrap().areas().unwrap()
    }
}

#[test]
fn polygons_keep_their_holes_parts_and_attributes() {
    for name in ["areas.shp", "areas_zm.shp"] {
        let mut inputs = Inputs::new();
        let layer = inputs.layer(&fixture(name)).unwrap();
        assert_eq!(inputs.paths().len(), 5);
        assert_eq!(layer.crs(), Some(&epsg(27700)));

        let areas = layer.areas().unwrap();
        let sizes: Vec<f64> = areas.iter().map(Area::size).collect();
        assert_eq!(sizes, [7100.0, 0.0, 100.0]);
        assert!(areas[0].polygons().iter().all(|polygon| polygon.len() == 2));
        for (field, value) in [
            ("name", "Ynys Môn"),
            ("code", "1001"),
            ("long", "9007199254740993"),
            ("share", "0.25"),
            ("day", "2024-01-31"),
        ] {
            assert_eq!(areas[0].properties[field], value);
        }
        assert_eq!(Vec::from_iter(areas[1].properties.keys()), ["name"]);
        assert_fails(layer.roads(Ok), ".shp: it has no lines");
    }
}

#[test]
fn lines_keep_their_direction() {
    let layer = Inputs::new().layer(&fixture("roads.shp")).unwrap();
    assert_eq!(layer.crs(), Some(&epsg(28992)));
    let lines = [
        (vec![[0.0, 0.0], [30.0, 0.0]], Traffic::TwoWay),
        (vec![[30.0, 0.0], [30.0, 40.0]], Traffic::TwoWay),
        (vec![[30.0, 40.0], [0.0, 0.0]], Traffic::OneWay),
    ];
    let expected = wherenext_geo::Roads::along(&lines).unwrap();
    assert_eq!(layer.roads(Ok).unwrap().edges(), expected.edges());
}

#[test]
fn extensions_may_be_capitals() {
    let copy = Scratch::of("areas_zm");
    for extension in ["shp", "shx", "dbf", "prj", "cpg"] {
        fs::rename(copy.part(extension), copy.part(&extension.to_uppercase())).unwrap();
    }
    let layer = Inputs::new().layer(&copy.part("SHP")).unwrap();
    assert_eq!(layer.crs(), Some(&epsg(27700)));
    assert_eq!(layer.areas().unwrap()[2].properties["name"], "Café");
}

#[test]
fn only_the_dbf_is_required() {
    let copy = Scratch::of("areas");
    for extension in ["shx", "prj", "cpg"] {
        fs::remove_file(copy.part(extension)).unwrap();
    }
    assert_eq!(copy.layer().unwrap().crs(), None);
    assert_eq!(copy.areas()[0].properties["name"], "Ynys Môn");

    fs::remove_file(copy.part("dbf")).unwrap();
    assert_fails(copy.layer(), "copy.shp: its .dbf file is missing");
}

#[test]
fn text_is_never_garbled() {
    let western = |copy: &Scratch| {
        let layer = Inputs::with_encoding(encoding_rs::WINDOWS_1252).layer(&copy.part("shp"));
        layer.unwrap().areas().unwrap()[0].properties["name"].clone()
    };
    for name in ["areas", "areas_zm"] {
        let copy = Scratch::of(name);
        for label in ["1252", "ANSI 1252\r\n", "88591", "ISO-8859-15"] {
            fs::write(copy.part("cpg"), label).unwrap();
            assert_eq!(copy.areas()[0].properties["name"], "Ynys Môn");
        }
        fs::write(copy.part("cpg"), "850").unwrap();
        assert_fails(copy.layer(), "`850`, is not supported");
        fs::remove_file(copy.part("cpg")).unwrap();
        assert_eq!(western(&copy), "Ynys Môn");
        if name == "areas_zm" {
            assert_fails(copy.layer(), "is not UTF-8 text: name the encoding");
        }
    }
}

#[test]
fn a_deleted_record_takes_its_shape_with_it() {
    let copy = Scratch::of("areas");
    let mut dbf = fs::read(copy.part("dbf")).unwrap();
    let first_record = usize::from(u16::from_le_bytes([dbf[8], dbf[9]]));
    dbf[first_record] = b'*';
    fs::write(copy.part("dbf"), dbf).unwrap();

    let areas = copy.areas();
    assert_eq!(areas.len(), 2);
    assert_eq!(areas[1].properties["name"], "Café");
    assert_eq!(areas[1].size(), 100.0);
}

#[test]
fn the_parts_of_another_shapefile_are_refused() {
    for (extension, words) in [("dbf", "3 shapes, but"), ("shx", "does not match its .shx")] {
        let copy = Scratch::of("areas");
        fs::copy(
            fixture("roads").with_extension(extension),
            copy.part(extension),
        )
        .unwrap();
        assert_fails(copy.layer(), words);
    }
}

#[test]
fn a_file_that_is_cut_short_is_named() {
    for extension in ["shp", "shx", "dbf", "prj"] {
        let copy = Scratch::of("areas");
        let whole = fs::read(copy.part(extension)).unwrap();
        // A table's last byte only marks its end.
        for length in 1..whole.len() - 1 {
            fs::write(copy.part(extension), &whole[..length]).unwrap();
            assert_fails(copy.layer(), &format!(".{extension}"));
        }
    }
}

#[test]
fn no_damaged_byte_causes_a_panic() {
    for extension in ["shp", "shx", "dbf"] {
        let copy = Scratch::of("areas_zm");
        fs::remove_file(copy.part("prj")).unwrap();
        let whole = fs::read(copy.part(extension)).unwrap();
        for position in 0..whole.len() {
            for byte in [0x00, 0x7f, 0xff] {
                let mut damaged = whole.clone();
                damaged[position] = byte;
                fs::write(copy.part(extension), damaged).unwrap();
                let _ = copy.layer().and_then(|layer| layer.areas());
            }
        }
    }
}
