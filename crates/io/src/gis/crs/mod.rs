//! Coordinate reference systems.

mod conversion;
mod definition;
mod identify;
mod register;
mod text;
mod wkt;

use std::sync::{Arc, LazyLock};

use rayon::prelude::*;

use crate::Error;
use conversion::Conversion;
use definition::Definition;

const WGS84_CODE: u32 = 4326;
/// A point takes about a microsecond, so fewer than this are not worth a thread.
const POINTS_PER_TASK: usize = 4096;

/// A coordinate reference system: longitude and latitude on some datum, or a map projection of them.
///
/// A point is always `[east, north]`, or `[longitude, latitude]` in degrees, whatever order the
/// EPSG register gives the axes.
///
/// ```
/// use wherenext_io::Crs;
///
/// let national_grid: Crs = "EPSG:27700".parse()?;
/// assert_eq!(national_grid.unit(), "m");
///
/// let [longitude, latitude] = national_grid.convert([530_000.0, 180_000.0], &Crs::wgs84())?;
/// assert!((longitude + 0.12835).abs() < 1e-5 && (latitude - 51.50399).abs() < 1e-5);
/// # Ok::<(), wherenext_io::Error>(())
/// ```
///
/// It is parsed from `27700`, `EPSG:27700`, an OGC URN or URL, `CRS84`, or well-known text. It is
/// displayed and serialised as its code, or as well-known text if it has none.
///
/// # Limits
///
/// - A change of datum is one Helmert transformation for each system, with no grid files. That is
///   good to a few metres on most datums, and to tens of metres on some old and wide ones. Modern
///   datums such as ETRS89, NAD83 and GDA2020 are taken to be WGS 84, which is true to about 2 m.
/// - A system with no such transformation, such as those on NAD27, converts only to others on its
///   own datum.
/// - These are refused: geocentric systems, axes that point west or south, and longitudes in grads
///   or from a meridian other than Greenwich. Projections of such longitudes are fine.
/// - Codes that were registered after 2019 are not known.
/// - Heights are ignored, so a system with heights is read as its horizontal part.
#[doc(alias = "EPSG", alias = "SRS", alias = "SRID", alias = "proj")]
#[derive(Clone)]
pub struct Crs {
    name: Name,
    definition: Arc<Definition>,
}

/// What a system is known by.
#[derive(Clone, PartialEq)]
pub(super) enum Name {
    Epsg(u32),
    Wkt(Arc<str>),
}

impl Crs {
    /// Longitude and latitude on WGS 84, as GPS and GeoJSON use: EPSG:4326.
    #[doc(alias = "CRS84", alias = "4326")]
    pub fn wgs84() -> Self {
        static WGS84: LazyLock<Crs> =
            LazyLock::new(|| Crs::from_epsg(WGS84_CODE).expect("the register has WGS 84"));
        WGS84.clone()
    }

    /// The system with this code in the EPSG register. Fails if it is unknown or refused.
    pub fn from_epsg(code: u32) -> Result<Self, Error> {
        let entry = register::entry(code)
            .map_err(|problem| Error::Crs(format!("cannot use EPSG:{code}: {problem}")))?;
        Ok(Self::new(Name::Epsg(entry.code), entry.definition))
    }

    /// The system that well-known text describes, such as a `.prj` in ESRI's or OGC's flavour.
    ///
    /// ESRI's has neither a code nor a datum shift, so the datum is sought in the register by its
    /// name and ellipsoid, and then the projection by where it puts some points. Fails if the
    /// datum is not found and the text has no `TOWGS84`, since a guess could be 100 m off or more.
    ///
    /// ```
    /// let prj = r#"GEOGCS["GCS_OSGB_1936",DATUM["D_OSGB_1936",
    ///     SPHEROID["Airy_1830",6377563.396,299.3249646]],
    ///     PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]"#;
    /// assert_eq!(wherenext_io::Crs::from_wkt(prj)?.epsg(), Some(4277));
    /// # Ok::<(), wherenext_io::Error>(())
    /// ```
    #[doc(alias = "prj", alias = "WKT")]
    pub fn from_wkt(text: &str) -> Result<Self, Error> {
        identify::identify(text)
            .map_err(|problem| Error::Crs(format!("cannot use this coordinate system: {problem}")))
    }

    fn new(name: Name, definition: Definition) -> Self {
        Self {
            name,
            definition: Arc::new(definition),
        }
    }

    pub(super) fn name(&self) -> &Name {
        &self.name
    }

    /// Its EPSG code, or `None` if it came from well-known text that matches no registered system.
    pub fn epsg(&self) -> Option<u32> {
        match self.name {
            Name::Epsg(code) => Some(code),
            Name::Wkt(_) => None,
        }
    }

    /// Whether points are longitude and latitude.
    #[doc(alias = "is_geographic")]
    pub fn is_degrees(&self) -> bool {
        self.definition.is_degrees()
    }

    /// The symbol of its unit: `°`, `m`, `km`, `ft`, `yd`, `link`, `chain`, or else `units`.
    ///
    /// All kinds of foot are `ft`. Conversions tell them apart.
    pub fn unit(&self) -> &str {
        self.definition.unit()
    }

    /// The same place in the system `to`.
    ///
    /// A longitude may be up to ±720°, and comes back within ±180°, even from the same system.
    /// Fails if the point is not finite or is off either map, or if no shift between the two
    /// datums is known.
    #[doc(alias = "transform", alias = "reproject")]
    pub fn convert(&self, point: [f64; 2], to: &Crs) -> Result<[f64; 2], Error> {
        Conversion::new(self, to)?.apply(point)
    }

    /// [`convert`](Self::convert) for many points, in parallel. The error is that of the first
    /// point that fails.
    pub fn convert_all(&self, points: &[[f64; 2]], to: &Crs) -> Result<Vec<[f64; 2]>, Error> {
        let conversion = Conversion::new(self, to)?;
        let mut converted = points.to_vec();
        let first_error = converted
            .par_chunks_mut(POINTS_PER_TASK)
            .find_map_first(|chunk| conversion.apply_in_place(chunk).err());
        match first_error {
            Some(error) => Err(error),
            None => Ok(converted),
        }
    }
}

/// Systems are equal if they have the same code, or no code and the same text.
impl PartialEq for Crs {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
