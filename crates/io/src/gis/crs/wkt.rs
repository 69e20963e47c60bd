//! The parts of well-known text that say which system it is.

use proj4wkt::builder::{Builder, Node};

use super::definition::{REVERSED_AXES, UNSUPPORTED};

/// The keywords of a horizontal system in versions 1 and 2. A projected one holds a geographic one,
/// so it is sought first.
const KEYWORDS: [&str; 6] = [
    "PROJCS[", "PROJCRS[", "GEOGCS[", "GEOGCRS[", "GEODCRS[", "GEOCCS[",
];
/// Real systems nest about six deep. The parser recurses, so far more would overflow the stack.
const DEEPEST_NESTING: usize = 16;
/// The relative error in a degree as files round it. A grad differs by a tenth.
const DEGREE_TOLERANCE: f64 = 1e-6;

/// A horizontal system as its text describes it.
pub(super) struct Description<'a> {
    /// The text, without any system of heights.
    pub text: &'a str,
    pub name: &'a str,
    pub geographic_name: &'a str,
    pub geographic_code: Option<u32>,
    pub datum_name: &'a str,
    /// The ellipsoid's semi-major and semi-minor axes, in metres.
    pub semi_axes: (f64, f64),
    /// The parameters of its `TOWGS84`, with commas between them.
    pub shift: Option<String>,
    /// Whether it says that its first axis is an easting.
    pub is_east_first: bool,
    /// Why its coordinates cannot be used, even if its datum can.
    pub refusal: Option<&'static str>,
}

impl<'a> Description<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let unreadable = || "it is not the well-known text of a system on the globe".to_string();
        let text = horizontal_part(text).ok_or_else(unreadable)?;
        let mut refusal = None;
        let mut is_east_first = false;
        let (name, geographic) = match Builder::new().parse(text).map_err(|_| unreadable())? {
            Node::PROJCRS(projected) => {
                // Polar maps have axes that point south, but none has one that points west.
                let is_west = |direction: &&str| direction.eq_ignore_ascii_case("west");
                if projected.axis_directions.iter().any(is_west) {
                    refusal = Some(REVERSED_AXES);
                }
                // PROJ and proj4rs leave out this method's rotation, and land 740 m off.
                if projected.projection.method.name.contains("Belgium") {
                    refusal = Some(UNSUPPORTED);
                }
                let first_axis = projected.axis_directions.first();
                is_east_first = first_axis.is_some_and(|axis| axis.eq_ignore_ascii_case("east"));
                (projected.name, projected.geogcs)
            }
            Node::GEOGCRS(geographic) => {
                if let Some(unit) = &geographic.unit
                    && (unit.factor.to_degrees() - 1.0).abs() > DEGREE_TOLERANCE
                {
                    refusal = Some("its angles are not in degrees: save the data in EPSG:4326");
                }
                (geographic.name, geographic)
            }
            Node::GEOCCRS(geocentric) => (geocentric.name, geocentric),
            _ => return Err(unreadable()),
        };

        let ellipsoid = &geographic.datum.ellipsoid;
        let number = |text: &str| text.parse::<f64>().map_err(|_| unreadable());
        let major = number(ellipsoid.a)? * ellipsoid.unit.as_ref().map_or(1.0, |unit| unit.factor);
        let inverse_flattening = number(ellipsoid.rf)?;
        let is_sphere = inverse_flattening == 0.0;
        let minor = if is_sphere {
            major
        } else {
            major - major / inverse_flattening
        };

        let authority = geographic
            .authority
            .filter(|authority| authority.name == "EPSG");
        let shift = geographic.datum.to_wgs84;
        Ok(Self {
            text,
            name,
            geographic_name: geographic.name,
            geographic_code: authority.and_then(|authority| authority.code.parse().ok()),
            datum_name: geographic.datum.name,
            semi_axes: (major, minor),
            shift: (!shift.is_empty()).then(|| shift.join(",")),
            is_east_first,
            refusal,
        })
    }

    /// The code that ends version 1 of the text, as in `AUTHORITY["EPSG","27700"]]`.
    pub fn code(&self) -> Option<u32> {
        let (_, end) = self.text.rsplit_once(r#"AUTHORITY["EPSG",""#)?;
        end.strip_suffix(r#""]]"#)?.parse().ok()
    }
}

/// The first horizontal system in the text, up to its closing bracket.
fn horizontal_part(text: &str) -> Option<&str> {
    let start = KEYWORDS.iter().find_map(|keyword| text.find(keyword))?;
    let text = &text[start..];
    let mut depth = 0;
    let mut is_quoted = false;
    for (position, character) in text.char_indices() {
        match character {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '[' if depth == DEEPEST_NESTING => return None,
            '[' => depth += 1,
            ']' if depth == 1 => return Some(&text[..=position]),
            ']' => depth -= 1,
            _ => {}
        }
    }
    None
}
