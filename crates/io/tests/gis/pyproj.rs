//! Conversions against pyproj's.

use std::path::Path;

use serde::Deserialize;
use wherenext_io::{Crs, Error};

use crate::{assert_fails, epsg, fixture};

/// In metres.
const ON_ONE_DATUM: f64 = 0.01;
/// The worst is S-JTSK, for which pyproj has one shift in Czechia and another in Slovakia.
const ACROSS_DATUMS: f64 = 7.0;
const NAD27: u32 = 4267;

#[derive(Deserialize)]
struct Fixture {
    systems: Vec<System>,
}

#[derive(Deserialize)]
struct System {
    code: u32,
    geographic: Option<u32>,
    /// Its well-known text in ESRI's flavour, and in OGC's.
    prj: String,
    ogc: String,
    places: Vec<Place>,
}

/// A point, and its degrees on its own datum and on WGS 84.
#[derive(Deserialize)]
struct Place {
    point: [f64; 2],
    own: [f64; 2],
    wgs84: [f64; 2],
}

fn systems(path: &Path) -> Vec<System> {
    let fixture: Fixture = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    fixture.systems
}

fn metres_between(first: [f64; 2], second: [f64; 2]) -> f64 {
    let east = (first[0] - second[0] + 180.0).rem_euclid(360.0) - 180.0;
    (east * first[1].to_radians().cos()).hypot(first[1] - second[1]) * 111_320.0
}

/// The largest error in metres, to `degrees` or from them.
fn worst_error(
    crs: &Crs,
    degrees: &Crs,
    places: &[Place],
    expected: fn(&Place) -> [f64; 2],
) -> Result<f64, Error> {
    let mut worst: f64 = 0.0;
    for place in places {
        let there = crs.convert(place.point, degrees)?;
        let back = degrees.convert(expected(place), crs)?;
        // Measured in degrees, so that the system's unit does not matter.
        let back_error = metres_between(crs.convert(back, degrees)?, there);
        worst = worst
            .max(metres_between(there, expected(place)))
            .max(back_error);
    }
    Ok(worst)
}

fn error_on_own_datum(crs: &Crs, system: &System) -> Result<f64, Error> {
    let own = Crs::from_epsg(system.geographic.unwrap_or_default())?;
    worst_error(crs, &own, &system.places, |place| place.own)
}

fn error_to_wgs84(crs: &Crs, system: &System) -> Result<f64, Error> {
    worst_error(crs, &Crs::wgs84(), &system.places, |place| place.wgs84)
}

#[test]
fn common_systems_agree_to_a_centimetre_on_their_own_datum() {
    // The degrees of NTF (Paris) are grads, which are refused.
    for system in systems(&fixture("systems.json"))
        .iter()
        .filter(|system| system.code != 27572)
    {
        let error = error_on_own_datum(&epsg(system.code), system).unwrap();
        assert!(error < ON_ONE_DATUM, "{}: {error} m", system.code);
    }
}

#[test]
fn common_systems_agree_to_a_few_metres_across_datums() {
    for system in systems(&fixture("systems.json")) {
        let error = error_to_wgs84(&epsg(system.code), &system);
        if system.geographic == Some(NAD27) {
            assert_fails(error, "needs grid files");
        } else {
            let error = error.unwrap();
            assert!(error < ACROSS_DATUMS, "{}: {error} m", system.code);
        }
    }
}

#[test]
fn the_prj_that_gdal_writes_is_identified() {
    for system in systems(&fixture("systems.json")) {
        assert_eq!(Crs::from_wkt(&system.prj).unwrap(), epsg(system.code));
        assert_eq!(Crs::from_wkt(&system.ogc).unwrap(), epsg(system.code));
    }
}
