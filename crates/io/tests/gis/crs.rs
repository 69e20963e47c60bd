use wherenext_io::Crs;

use crate::{assert_fails, epsg};

/// A Transverse Mercator on Airy's ellipsoid, in ESRI's flavour.
fn prj(datum: &str, shift: &str, false_easting: f64) -> String {
    format!(
        r#"PROJCS["Site_Grid",GEOGCS["GCS_{datum}",DATUM["D_{datum}",
        SPHEROID["Airy_1830",6377563.396,299.3249646]{shift}],PRIMEM["Greenwich",0.0],
        UNIT["Degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],
        PARAMETER["False_Easting",{false_easting}],PARAMETER["False_Northing",-100000.0],
        PARAMETER["Central_Meridian",-2.0],PARAMETER["Scale_Factor",0.9996012717],
        PARAMETER["Latitude_Of_Origin",49.0],UNIT["Meter",1.0]]"#
    )
}

#[test]
fn names_are_parsed() {
    for (name, code) in [
        ("27700", 27700),
        (" epsg:27700 ", 27700),
        ("urn:ogc:def:crs:EPSG::27700", 27700),
        ("urn:ogc:def:crs:EPSG:6.6:27700", 27700),
        ("urn:ogc:def:crs,crs:EPSG::27700,crs:EPSG::5701", 27700),
        ("http://www.opengis.net/def/crs/EPSG/0/27700", 27700),
        ("urn:ogc:def:crs:OGC:1.3:CRS84", 4326),
        ("CRS84", 4326),
        ("WGS 84", 4326),
        // These two have heights.
        ("EPSG:7405", 27700),
        ("EPSG:4979", 4326),
    ] {
        assert_eq!(name.parse::<Crs>().unwrap().epsg(), Some(code), "{name}");
    }
    for name in ["", "EPSG:", "ESRI:27700", "-1", "British"] {
        assert_fails(name.parse::<Crs>(), "give an EPSG code");
    }
}

#[test]
fn a_system_is_saved_as_text() {
    fn is_shared(_: &(impl Send + Sync)) {}
    assert_eq!(
        serde_json::to_string(&epsg(27700)).unwrap(),
        r#""EPSG:27700""#
    );
    for crs in [
        epsg(27700),
        Crs::from_wkt(&prj("OSGB_1936", "", 0.0)).unwrap(),
    ] {
        is_shared(&crs);
        let saved = serde_json::to_string(&crs).unwrap();
        assert_eq!(serde_json::from_str::<Crs>(&saved).unwrap(), crs);
    }
}

#[test]
fn units_are_named() {
    for (code, unit) in [(4326, "°"), (27700, "m"), (2263, "ft"), (2222, "ft")] {
        assert_eq!(epsg(code).unit(), unit);
        assert_eq!(epsg(code).is_degrees(), unit == "°");
    }
}

#[test]
fn systems_that_would_mislead_are_refused() {
    for (code, words) in [
        (1, "no horizontal system"),
        (27700 + 65536, "no horizontal system"),
        (4978, "geocentric"),
        (2053, "west or south"),
        (2065, "west or south"),
        (4807, "not in degrees"),
        (4805, "not from Greenwich"),
        (31300, "not supported"),
        (22300, "not supported"),
    ] {
        assert_fails(Crs::from_epsg(code), words);
    }
}

#[test]
fn a_datum_with_no_shift_for_its_region_is_not_left() {
    // Anguilla 1957 has none in the register, and Beijing 1954 has none for this zone.
    for (code, point) in [
        (2000, [285_000.0, 2_010_000.0]),
        (2421, [45_500_000.0, 5_300_000.0]),
    ] {
        assert_fails(epsg(code).convert(point, &Crs::wgs84()), "no known shift");
    }
}

#[test]
fn longitudes_are_wrapped() {
    let wgs84 = Crs::wgs84();
    for (given, wrapped) in [
        (200.0, -160.0),
        (380.0, 20.0),
        (180.0, 180.0),
        (-180.0, -180.0),
    ] {
        assert_eq!(wgs84.convert([given, 0.1], &wgs84).unwrap(), [wrapped, 0.1]);
        let on_map = |longitude| wgs84.convert([longitude, 0.1], &epsg(3857)).unwrap();
        assert_eq!(on_map(given), on_map(wrapped));
    }
}

#[test]
fn points_off_the_map_are_refused() {
    let wgs84 = Crs::wgs84();
    assert_fails(
        wgs84.convert([0.0, 91.0], &wgs84),
        "not a longitude and latitude",
    );
    assert_fails(
        wgs84.convert([f64::NAN, 0.0], &epsg(27700)),
        "not a longitude and latitude",
    );
    assert_fails(
        epsg(27700).convert([0.0, f64::INFINITY], &wgs84),
        "not a point",
    );
    assert_fails(wgs84.convert([0.0, 90.0], &epsg(3857)), "off the map");
    for code in [27700, 32633, 3035, 5070, 2056] {
        assert_fails(epsg(code).convert([5e5, 1e9], &wgs84), "off the map");
    }
}

#[test]
fn many_points_convert_as_one_does() {
    let grid = epsg(27700);
    let mut points: Vec<_> = (0..20_000)
        .map(|step| [4e5, 1e5 + f64::from(step)])
        .collect();
    let converted = grid.convert_all(&points, &Crs::wgs84()).unwrap();
    for (point, converted) in points.iter().zip(converted) {
        assert_eq!(grid.convert(*point, &Crs::wgs84()).unwrap(), converted);
    }

    points[9_000] = [1.0, 1e9];
    points[19_000] = [2.0, 1e9];
    assert_fails(grid.convert_all(&points, &Crs::wgs84()), "(1, ");
}

#[test]
fn an_unregistered_projection_gets_the_shift_of_its_datum() {
    let expected = epsg(27700)
        .convert([530_000.0, 180_000.0], &Crs::wgs84())
        .unwrap();
    let shift = ",TOWGS84[446.448,-125.157,542.06,0.15,0.247,0.842,-20.489]";
    for text in [prj("OSGB_1936", "", 0.0), prj("Site", shift, 0.0)] {
        let crs = Crs::from_wkt(&text).unwrap();
        assert_eq!(crs.epsg(), None);
        let place = crs.convert([130_000.0, 180_000.0], &Crs::wgs84()).unwrap();
        assert!((place[0] - expected[0]).hypot(place[1] - expected[1]) < 1e-8);
    }
}

#[test]
fn a_datum_that_cannot_be_told_is_refused() {
    assert_fails(
        Crs::from_wkt(&prj("Site", "", 400_000.0)),
        "`D_Site` is not known",
    );
    // The name does not go with the ellipsoid.
    assert_fails(
        Crs::from_wkt(&prj("WGS_1984", "", 400_000.0)),
        "is not known",
    );
}

#[test]
fn damaged_text_is_refused() {
    let whole = prj("OSGB_1936", "", 400_000.0);
    for length in 0..whole.len() {
        assert!(Crs::from_wkt(&whole[..length]).is_err());
    }
    assert!(Crs::from_wkt(&("PROJCS[".repeat(100_000) + &"]".repeat(100_000))).is_err());
}
