//! Finding the registered system, or at least the datum, that well-known text describes.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use proj4rs::Proj;

use super::conversion::{distance, transform};
use super::definition::{Datum, Definition, NULL_GRID, parameter};
use super::register::{self, Entry};
use super::wkt::Description;
use super::{Crs, Name};

/// Where two projections are compared, in metres from the false origin. They are far enough apart
/// to show a difference in any parameter.
const PROBES: [[f64; 2]; 3] = [[1e5, 2e5], [-2e5, 1e5], [2e5, -3e5]];
/// How far apart two projections may put a probe, in metres. ESRI rounds some parameters.
const SAME_PLACE: f64 = 0.01;
/// Words in the names that Web Mercator has had.
const WEB_MERCATOR_WORDS: [&str; 4] = ["web", "pseudo", "popular", "google"];

pub(super) fn identify(text: &str) -> Result<Crs, String> {
    let description = Description::parse(text)?;
    if let Some(refusal) = description.refusal {
        return Err(refusal.into());
    }
    let definition = Definition::new(&proj_string(&description)?, datum(&description)?)?;

    Ok(match registered_twin(&description, &definition) {
        Some(entry) => Crs::new(Name::Epsg(entry.code), entry.definition),
        None => Crs::new(Name::Wkt(description.text.into()), definition),
    })
}

fn proj_string(description: &Description) -> Result<String, String> {
    let proj_string = proj4wkt::wkt_to_projstring(description.text)
        .map_err(|_| format!("the projection of `{}` is not supported", description.name))?;

    // Version 1 cannot tell Web Mercator from Mercator on the ellipsoid, which is up to 40 km away.
    // Only GDAL's PROJ string or the system's name does.
    let name = words(description.name);
    let says_web = description.text.contains(NULL_GRID)
        || WEB_MERCATOR_WORDS.iter().any(|&word| name.contains(word));
    if says_web && parameter(&proj_string, "proj") == Some("merc") {
        let (radius, _) = description.semi_axes;
        return Ok(format!("{proj_string} +R={radius} {NULL_GRID}"));
    }
    Ok(proj_string)
}

/// As in GDAL, the text's own shift counts only where the register has none.
fn datum(description: &Description) -> Result<Datum, String> {
    let registered = register::datum_of(description);
    match (registered, &description.shift) {
        (Some(datum), None) => Ok(datum),
        (Some(datum), Some(_)) if datum.shift.is_some() => Ok(datum),
        (registered, Some(shift)) => Ok(Datum {
            code: registered.and_then(|datum| datum.code),
            shift: Some(shift.clone()),
        }),
        (None, None) => Err(format!(
            "its datum `{}` is not known, so places could be hundreds of metres off: \
             save the data in a system that has an EPSG code",
            description.datum_name
        )),
    }
}

/// The registered system with the same datum and projection.
///
/// Some are registered twice, with the axes in another order or under a withdrawn code. A current
/// code wins, then the closer name, then eastings first, then the higher code.
fn registered_twin(description: &Description, definition: &Definition) -> Option<Entry> {
    let name = words(description.name);
    register::entries_on(definition.datum.code?)
        // A twin without a shift would lose the one that the text gave.
        .filter(|entry| entry.definition.shifted.is_some() || description.shift.is_none())
        .filter(|entry| same_projection(&definition.unshifted, &entry.definition.unshifted))
        .min_by_key(|entry| {
            let unshared = words(entry.description.name)
                .symmetric_difference(&name)
                .count();
            (
                register::is_withdrawn(entry.code),
                unshared,
                !entry.description.is_east_first,
                Reverse(entry.code),
            )
        })
}

fn words(name: &str) -> BTreeSet<String> {
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn same_projection(first: &Proj, second: &Proj) -> bool {
    if first.is_latlong() || second.is_latlong() {
        return first.is_latlong() && second.is_latlong();
    }
    // With no datum, so that nothing is shifted.
    let Ok(degrees) = Proj::from_proj_string("+proj=longlat") else {
        return false;
    };
    let metres = first.to_meter();
    PROBES.iter().all(|[east, north]| {
        let x = (first.false_easting() + east) / metres;
        let y = (first.false_northing() + north) / metres;
        match [first, second].map(|proj| transform(proj, &degrees, [x, y])) {
            [Some(one), Some(other)] => distance(&degrees, one, other) < SAME_PLACE,
            _ => false,
        }
    })
}
