//! Finding a table's coordinates, and reading them.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use wherenext::io::{self, Crs, Inputs, LATITUDE, Row, Table};
use wherenext::traits::check::{MODERATE, Requirement};

use super::checks::look_like_degrees;
use crate::words::listed;

const DEGREE_HEADERS: [[&str; 2]; 5] = [
    ["lon", "lat"],
    ["longitude", "latitude"],
    ["long", "lat"],
    ["lng", "lat"],
    ["decimallongitude", "decimallatitude"],
];
const PLANAR_HEADERS: [[&str; 2]; 2] = [["x", "y"], ["easting", "northing"]];
/// Words that may stand beside those, as in `x_m` or `GPS Latitude`.
const PADDING: [&str; 12] = [
    "coordinate",
    "m",
    "km",
    "ft",
    "deg",
    "dd",
    "decimal",
    "gps",
    "point",
    "utm",
    "wgs84",
    "site",
];

/// Oceanographers count eastwards from 20 or 30 degrees, and so pass 360.
const LONGITUDE: Requirement = Requirement::new("between -360 and 540", |degrees| {
    (-360.0..=540.0).contains(&degrees)
});

#[derive(clap::Args)]
#[command(
    next_help_heading = "Coordinates (found by the headers x and y, easting and northing, or lon and lat)"
)]
pub struct CoordinateOptions {
    /// The column of eastings, if it has another name
    #[arg(long, value_name = "COLUMN", requires = "y")]
    x: Option<String>,

    /// The column of northings
    #[arg(long, value_name = "COLUMN", requires = "x")]
    y: Option<String>,

    /// The column of longitudes in decimal degrees, if it has another name
    #[arg(long, value_name = "COLUMN", requires = "lat")]
    lon: Option<String>,

    /// The column of latitudes
    #[arg(long, value_name = "COLUMN", requires = "lon")]
    lat: Option<String>,

    /// The coordinate system of x and y, such as 27700 or EPSG:32633. Longitudes, latitudes and GIS files
    /// are converted to it, and the GIS results are placed on the globe by it
    #[arg(long, value_name = "EPSG")]
    pub crs: Option<Crs>,

    /// Take x and y as they are, though they look like degrees
    #[arg(long)]
    planar: bool,
}

/// Two headers that can hold coordinates.
#[derive(Clone, Copy)]
struct Pair<'a> {
    names: [&'a str; 2],
    is_lon_lat: bool,
}

impl Pair<'_> {
    /// The same pair as a `header` spells it, with a unit or a word such as "coord" added.
    fn loosely_in<'a>(&self, header: &'a [String]) -> Option<Pair<'a>> {
        let find = |wanted: &str| {
            let mut found = header.iter().filter(|name| bare(name) == wanted);
            found
                .next()
                .filter(|_| found.next().is_none())
                .map(String::as_str)
        };
        Some(Pair {
            names: [find(self.names[0])?, find(self.names[1])?],
            is_lon_lat: self.is_lon_lat,
        })
    }
}

/// A header's letters, without any unit in brackets or padding word.
fn bare(header: &str) -> String {
    let name = header
        .split(['(', '['])
        .next()
        .unwrap_or(header)
        .to_lowercase();
    let is_padding = |word: &&str| PADDING.contains(word);
    let words = name
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !is_padding(word));
    let letters: String = words.collect();
    letters.strip_suffix("coord").unwrap_or(&letters).into()
}

fn no_coordinates(path: &Path, header: &[String]) -> anyhow::Error {
    if header.is_empty() {
        return anyhow!("{}: it has no header, or is empty", path.display());
    }
    anyhow!(
        "{}: no columns of coordinates were found among {}. Name them with --lon and --lat if \
         they are degrees, or else with --x and --y",
        path.display(),
        listed(header.iter().map(|name| format!("`{name}`")))
    )
}

impl CoordinateOptions {
    fn named(&self) -> Vec<Pair<'_>> {
        let mut pairs = Vec::new();
        for (east, north, is_lon_lat) in [(&self.x, &self.y, false), (&self.lon, &self.lat, true)] {
            if let (Some(east), Some(north)) = (east, north) {
                pairs.push(Pair {
                    names: [east, north],
                    is_lon_lat,
                });
            }
        }
        pairs
    }

    /// Reads the main table, which has coordinates and these `columns`.
    pub fn read_first(
        &self,
        inputs: &mut Inputs,
        path: &Path,
        columns: &[&str],
    ) -> Result<Located> {
        let mut pairs = self.named();
        if pairs.is_empty() {
            pairs = usual_pairs(self.crs.as_ref().is_none_or(Crs::is_degrees));
        }
        self.read(inputs, path, columns, &pairs, self.crs.as_ref())
    }

    /// Reads a further table. It may have the usual headers though the first did not, and its x and y
    /// are in the `system` of the first.
    pub fn read_further(
        &self,
        inputs: &mut Inputs,
        path: &Path,
        columns: &[&str],
        system: Option<&Crs>,
    ) -> Result<Located> {
        let pairs = [
            self.named(),
            usual_pairs(system.is_some_and(Crs::is_degrees)),
        ]
        .concat();
        self.read(inputs, path, columns, &pairs, self.crs.as_ref().or(system))
    }

    fn read(
        &self,
        inputs: &mut Inputs,
        path: &Path,
        columns: &[&str],
        pairs: &[Pair<'_>],
        system: Option<&Crs>,
    ) -> Result<Located> {
        let layouts: Vec<Vec<&str>> = pairs
            .iter()
            .map(|pair| [&pair.names, columns].concat())
            .collect();
        let layouts: Vec<&[&str]> = layouts.iter().map(Vec::as_slice).collect();
        let table = match inputs.table_in_any_layout(path, &layouts) {
            Err(io::Error::NoColumn {
                lacking, header, ..
            }) if self.named().is_empty()
                && lacking.iter().any(|name| !columns.contains(&name.as_str())) =>
            {
                let pair = pairs.iter().find_map(|pair| pair.loosely_in(&header));
                return self.read(
                    inputs,
                    path,
                    columns,
                    &[pair.ok_or_else(|| no_coordinates(path, &header))?],
                    system,
                );
            }
            table => table?,
        };

        let pair = pairs[table.layout()];
        let crs = match system {
            Some(crs) if crs.is_degrees() || !pair.is_lon_lat => Some(crs.clone()),
            _ => pair.is_lon_lat.then(Crs::wgs84),
        };
        let names = pair
            .names
            .map(|name| table.spelling(name).unwrap_or(name).into());
        Ok(Located { table, names, crs })
    }

    /// Refuses `points` that are said to be planar, but look like degrees.
    pub fn check_planar(&self, located: &Located, points: &[[f64; 2]]) -> Result<()> {
        if self.planar || located.is_in_degrees() || !look_like_degrees(points)? {
            return Ok(());
        }
        let [x, y] = &located.names;
        bail!(
            "{}: the columns `{x}` and `{y}` look like degrees, whose distances are not those of \
             a plane. Say which is which with --lon and --lat, or add --planar if they are not \
             degrees",
            located.table.path().display()
        )
    }
}

/// Of a table that has both kinds, the first is taken.
fn usual_pairs(prefers_degrees: bool) -> Vec<Pair<'static>> {
    let mut pairs = Vec::from(DEGREE_HEADERS.map(|names| Pair {
        names,
        is_lon_lat: true,
    }));
    pairs.extend(PLANAR_HEADERS.map(|names| Pair {
        names,
        is_lon_lat: false,
    }));
    pairs.sort_by_key(|pair| pair.is_lon_lat != prefers_degrees);
    pairs
}

/// A table with coordinates.
pub struct Located {
    pub table: Table,
    /// The headers of its coordinates, east and then north.
    pub names: [String; 2],
    /// `None` for a plane whose place on the globe is not known.
    pub crs: Option<Crs>,
}

impl Located {
    pub fn is_in_degrees(&self) -> bool {
        self.crs.as_ref().is_some_and(Crs::is_degrees)
    }

    /// Whether a row has coordinates. A GPS with no fix writes 0, 0.
    pub fn has_point(&self, row: Row<'_>) -> Result<bool> {
        if self.names.iter().any(|name| row.is_missing(name)) {
            return Ok(false);
        }
        Ok(!(self.is_in_degrees() && self.point(row)? == [0.0; 2]))
    }

    pub fn point(&self, row: Row<'_>) -> Result<[f64; 2]> {
        let [east, north] = &self.names;
        let point = [row.number(east, MODERATE)?, row.number(north, MODERATE)?];
        if !self.is_in_degrees() || LONGITUDE.holds(point[0]) && LATITUDE.holds(point[1]) {
            return Ok(point);
        }
        let advice = if LATITUDE.holds(point[0]) && LONGITUDE.holds(point[1]) {
            "Are the two swapped?"
        } else {
            "If they are metres or feet, name them with --x and --y, and their system with --crs"
        };
        let [x, y] = point;
        Err(row
            .error(format!(
                "{east} {x} and {north} {y} are not a longitude and a latitude. {advice}"
            ))
            .into())
    }

    pub fn points(&self, rows: &[Row<'_>]) -> Result<Vec<[f64; 2]>> {
        rows.iter().map(|&row| self.point(row)).collect()
    }
}
