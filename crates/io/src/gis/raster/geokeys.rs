//! The keys that give a GeoTIFF its coordinate system.

use tiff::tags::Tag;

use crate::gis::crs::{Crs, Name};

/// The directory's version, and then that of GeoTIFF: 1.0.
const VERSION: [u16; 3] = [1, 1, 0];

const MODEL_TYPE_KEY: u16 = 1024;
const RASTER_TYPE_KEY: u16 = 1025;
const GEOGRAPHIC_CODE_KEY: u16 = 2048;
const PROJECTED_CODE_KEY: u16 = 3072;
const PROJECTED_CITATION_KEY: u16 = 3073;

const PROJECTED_MODEL: u16 = 1;
const GEOGRAPHIC_MODEL: u16 = 2;
const USER_DEFINED_MODEL: u16 = 32767;
const PIXEL_IS_AREA: u16 = 1;

/// The contents of the tags that hold the keys.
pub(super) struct GeoKeys {
    pub directory: Vec<u16>,
    /// The text that a key points into.
    pub text: Option<String>,
}

impl GeoKeys {
    pub fn of(crs: &Crs) -> Result<Self, std::num::TryFromIntError> {
        // A key is its number, the tag that holds its value or else 0, a count, and the value.
        let short = |key, value| [key, 0, 1, value];
        let mut text = None;
        let (model, system) = match crs.name() {
            &Name::Epsg(code) if crs.is_degrees() => (
                GEOGRAPHIC_MODEL,
                short(GEOGRAPHIC_CODE_KEY, code.try_into()?),
            ),
            &Name::Epsg(code) => (PROJECTED_MODEL, short(PROJECTED_CODE_KEY, code.try_into()?)),
            Name::Wkt(wkt) => {
                let length = text.insert(citation(wkt)).len().try_into()?;
                let tag = Tag::GeoAsciiParamsTag.to_u16();
                (USER_DEFINED_MODEL, [PROJECTED_CITATION_KEY, tag, length, 0])
            }
        };

        let keys = [
            short(MODEL_TYPE_KEY, model),
            short(RASTER_TYPE_KEY, PIXEL_IS_AREA),
            system,
        ];
        let mut directory = VERSION.to_vec();
        directory.push(keys.len().try_into()?);
        directory.extend(keys.as_flattened());
        Ok(Self { directory, text })
    }
}

/// Well-known text as ArcGIS stores it and GDAL reads it. It must be ASCII, and a bar ends it.
fn citation(wkt: &str) -> String {
    let one_line = wkt.replace(char::is_control, "");
    let ascii = one_line.replace(|c: char| !c.is_ascii() || c == '|', "_");
    format!("ESRI PE String = {ascii}|")
}
