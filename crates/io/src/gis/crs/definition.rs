//! A system's projection and datum, in the form that proj4rs computes with.

use proj4rs::Proj;

/// The Helmert parameters of a datum that is taken to be WGS 84.
pub(super) const NO_SHIFT: &str = "0,0,0";
/// How PROJ says that WGS 84's latitudes are put on a sphere unchanged, as in Web Mercator.
pub(super) const NULL_GRID: &str = "+nadgrids=@null";
/// In metres.
pub(super) const WGS84_SEMI_AXES: (f64, f64) = (6_378_137.0, 6_356_752.314);
/// Lengths in metres. Each has several historical values, all within `UNIT_TOLERANCE`.
const UNITS: [(&str, f64); 6] = [
    ("m", 1.0),
    ("km", 1000.0),
    ("ft", 0.3048),
    ("yd", 0.9144),
    ("link", 0.201168),
    ("chain", 20.1168),
];
const UNIT_TOLERANCE: f64 = 1e-4;
/// PROJ's named datums that the register uses, with their ellipsoids.
const DATUM_ELLIPSOIDS: [(&str, &str); 10] = [
    ("WGS84", "WGS84"),
    ("NAD83", "GRS80"),
    ("GGRS87", "GRS80"),
    ("NAD27", "clrk66"),
    ("nzgd49", "intl"),
    ("hermannskogel", "bessel"),
    ("potsdam", "bessel"),
    ("carthage", "clrk80ign"),
    ("OSGB36", "airy"),
    ("ire65", "mod_airy"),
];
pub(super) const UNSUPPORTED: &str = "its projection is not supported";
pub(super) const REVERSED_AXES: &str =
    "its axes point west or south: save the data in a system of eastings and northings";

/// The datum that a system is on.
#[derive(Clone)]
pub(super) struct Datum {
    /// The EPSG code of longitude and latitude on it.
    pub code: Option<u32>,
    /// The Helmert transformation to WGS 84, as PROJ's `towgs84` takes it.
    pub shift: Option<String>,
}

pub(super) struct Definition {
    pub datum: Datum,
    /// For conversions that stay on the datum.
    pub unshifted: Proj,
    /// For conversions that leave it, if its shift is known.
    pub shifted: Option<Proj>,
}

impl Definition {
    /// Takes the projection and ellipsoid from a PROJ string. Its own datum shift is not used.
    pub fn new(proj_string: &str, datum: Datum) -> Result<Self, String> {
        let projection = without_datum(proj_string);
        let unshifted = parse(&projection)?;
        check_axes(&unshifted)?;

        let shifted = match &datum.shift {
            Some(_) if proj_string.contains(NULL_GRID) => {
                Some(parse(&format!("{projection} {NULL_GRID}"))?)
            }
            Some(shift) => Some(parse(&format!("{projection} +towgs84={shift}"))?),
            None => None,
        };
        Ok(Self {
            datum,
            unshifted,
            shifted,
        })
    }

    pub fn is_degrees(&self) -> bool {
        self.unshifted.is_latlong()
    }

    pub fn unit(&self) -> &'static str {
        if self.is_degrees() {
            return "°";
        }
        let metres = self.unshifted.to_meter();
        let known = UNITS
            .iter()
            .find(|(_, length)| (metres / length - 1.0).abs() < UNIT_TOLERANCE);
        known.map_or("units", |(symbol, _)| symbol)
    }

    /// Whether a place has the same longitude and latitude on both datums.
    pub fn shares_datum_with(&self, other: &Self) -> bool {
        let same_code = self.datum.code.is_some() && self.datum.code == other.datum.code;
        same_code || (self.is_on_wgs84() && other.is_on_wgs84())
    }

    fn is_on_wgs84(&self) -> bool {
        self.datum.shift.as_deref() == Some(NO_SHIFT)
            && same_ellipsoid(self.unshifted.ellipse_parameters(), WGS84_SEMI_AXES)
    }
}

/// The value of one parameter of a PROJ string.
pub(super) fn parameter<'a>(proj_string: &'a str, name: &str) -> Option<&'a str> {
    proj_string.split_whitespace().find_map(|term| {
        term.strip_prefix('+')?
            .strip_prefix(name)?
            .strip_prefix('=')
    })
}

/// Whether two ellipsoids are the same to a metre, as those of WGS 84 and GRS 80 are.
pub(super) fn same_ellipsoid(first: (f64, f64), second: (f64, f64)) -> bool {
    (first.0 - second.0).abs() < 1.0 && (first.1 - second.1).abs() < 1.0
}

/// Dropping `nadgrids` also keeps proj4rs from opening any file that the text names.
fn without_datum(proj_string: &str) -> String {
    let mut terms = Vec::new();
    for term in proj_string.split_whitespace() {
        match term.split_once('=') {
            Some(("+towgs84" | "+nadgrids" | "+geoidgrids" | "+vunits", _)) => {}
            Some(("+datum", name)) => {
                let known = DATUM_ELLIPSOIDS.iter().find(|(datum, _)| *datum == name);
                let ellipsoid = known.map_or(name, |(_, ellipsoid)| ellipsoid);
                terms.push(format!("+ellps={ellipsoid}"));
            }
            _ => terms.push(term.into()),
        }
    }
    terms.join(" ")
}

fn parse(proj_string: &str) -> Result<Proj, String> {
    Proj::from_proj_string(proj_string).map_err(|cause| format!("{UNSUPPORTED} ({cause})"))
}

fn check_axes(proj: &Proj) -> Result<(), String> {
    let problem = if proj.is_geocent() {
        "it is geocentric, with three axes: save the data in longitude and latitude"
    } else if !proj.is_normalized_axis() || proj.scaling_factor() < 0.0 {
        // ESRI turns a map round with a negative scale.
        REVERSED_AXES
    } else if proj.is_latlong() && proj.from_greenwich() != 0.0 {
        "its longitudes are not from Greenwich: save the data in EPSG:4326"
    } else if !proj.has_forward() || !proj.has_inverse() {
        "its projection is not supported in both directions"
    } else {
        return Ok(());
    };
    Err(problem.into())
}
