//! A table of results, and writing it as CSV or GeoJSON.

use std::borrow::Cow;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use serde_json::json;
use wherenext_traits::check;

use crate::{Error, Output};

/// A spreadsheet runs text that starts with one of these as a formula.
const FORMULA_STARTS: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\n'];

/// One entry of a table of results. Text, numbers and options of those convert to it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Cell {
    /// Nothing: an empty cell in CSV, and null in GeoJSON.
    Missing,
    /// A whole number.
    Count(u64),
    /// Any other number. One that is not finite is written as missing.
    Number(f64),
    /// Text, which stays text in a spreadsheet.
    Text(String),
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        if number.is_finite() {
            Self::Number(number)
        } else {
            Self::Missing
        }
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

/// Where a row of a table is.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "type", content = "coordinates")]
#[non_exhaustive]
pub enum Geometry {
    /// One point.
    Point([f64; 2]),
    /// An area's pieces. Each is an outer ring and then any holes.
    MultiPolygon(Vec<Vec<Vec<[f64; 2]>>>),
}

/// A table of results, built column by column or row by row.
///
/// ```
/// use wherenext_io::{Columns, Geometry};
///
/// let table = Columns::new().with("site", ["=A1"]).with("mean", [2.5]);
/// assert_eq!(table.to_csv()?, b"site,mean\n'=A1,2.5\n");
///
/// let geojson = table.to_geojson([Some(Geometry::Point([-3.2, 55.9]))])?;
/// assert!(String::from_utf8_lossy(&geojson).contains(r#""properties":{"site":"=A1","mean":2.5}"#));
/// # Ok::<(), wherenext_io::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Columns {
    names: Vec<String>,
    columns: Vec<Vec<Cell>>,
    id: Option<String>,
}

impl Columns {
    /// A table with no columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// A table with this `header`, from its rows. Fails if one has another length.
    pub fn from_rows(
        header: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Result<Self, Error> {
        let mut columns = vec![Vec::new(); header.len()];
        for row in rows {
            check::length("a row", row.len(), header.len())?;
            for (column, cell) in columns.iter_mut().zip(row) {
                column.push(cell);
            }
        }
        Ok(Self {
            names: header.iter().map(|name| name.as_ref().into()).collect(),
            columns,
            id: None,
        })
    }

    /// Adds a column on the right. Writing fails unless all have the same length.
    pub fn with(mut self, name: &str, cells: impl IntoIterator<Item = impl Into<Cell>>) -> Self {
        self.names.push(name.into());
        self.columns
            .push(cells.into_iter().map(Into::into).collect());
        self
    }

    /// Names the column that also gives each GeoJSON feature its `id`.
    pub fn identified_by(mut self, name: &str) -> Self {
        self.id = Some(name.into());
        self
    }

    fn row_count(&self) -> Result<usize, Error> {
        let rows = self.columns.first().map_or(0, Vec::len);
        for column in &self.columns {
            check::length("a column", column.len(), rows)?;
        }
        Ok(rows)
    }

    /// The table as CSV in UTF-8. Numbers keep every digit.
    pub fn to_csv(&self) -> Result<Vec<u8>, Error> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let header = self.names.iter().map(|name| inert(name).into_owned());
        writer.write_record(header).map_err(Error::format)?;

        let mut cells = Vec::with_capacity(self.columns.len());
        for row in 0..self.row_count()? {
            cells.clear();
            cells.extend(self.columns.iter().map(|column| match &column[row] {
                Cell::Text(text) => Cell::Text(inert(text).into_owned()),
                Cell::Number(number) => Cell::from(*number),
                other => other.clone(),
            }));
            writer.serialize(&cells).map_err(Error::format)?;
        }
        writer.into_inner().map_err(Error::format)
    }

    /// The table as GeoJSON, with a feature for each row. The `geometries` are in degrees of
    /// longitude and latitude on WGS 84, as [RFC 7946](https://www.rfc-editor.org/rfc/rfc7946) asks.
    pub fn to_geojson(
        &self,
        geometries: impl IntoIterator<Item = Option<Geometry>>,
    ) -> Result<Vec<u8>, Error> {
        self.feature_collection(geometries.into_iter().collect(), None)
    }

    /// Likewise, for `geometries` on a plane whose place on the globe is not known.
    ///
    /// The file says so in the `crs` member of the 2008 format, so that GDAL and QGIS do not take
    /// the coordinates for degrees.
    pub fn to_planar_geojson(
        &self,
        geometries: impl IntoIterator<Item = Option<Geometry>>,
    ) -> Result<Vec<u8>, Error> {
        let name = r#"LOCAL_CS["Unknown plane",UNIT["unknown",1]]"#;
        let crs = json!({ "type": "name", "properties": { "name": name } });
        self.feature_collection(geometries.into_iter().collect(), Some(crs))
    }

    fn feature_collection(
        &self,
        geometries: Vec<Option<Geometry>>,
        crs: Option<serde_json::Value>,
    ) -> Result<Vec<u8>, Error> {
        check::length("geometries", geometries.len(), self.row_count()?)?;
        let id_column = self
            .names
            .iter()
            .position(|name| Some(name) == self.id.as_ref());
        let feature = |(row, geometry)| Feature {
            id: id_column.map(|column| &self.columns[column][row]),
            properties: Properties { table: self, row },
            geometry,
        };
        let features = geometries.into_iter().enumerate().map(feature).collect();
        serde_json::to_vec(&FeatureCollection { crs, features }).map_err(Error::format)
    }
}

impl Output {
    /// Adds a table of places as both `STEM.csv` and `STEM.geojson`. See [`Columns::to_geojson`].
    pub fn places(
        &mut self,
        stem: &str,
        table: &Columns,
        geometries: impl IntoIterator<Item = Option<Geometry>>,
    ) -> Result<(), Error> {
        let geojson = table.to_geojson(geometries)?;
        self.add(&format!("{stem}.csv"), table.to_csv()?);
        self.add(&format!("{stem}.geojson"), geojson);
        Ok(())
    }
}

/// `text`, after an apostrophe if a spreadsheet would run it as a formula.
fn inert(text: &str) -> Cow<'_, str> {
    if text.trim_start_matches(' ').starts_with(FORMULA_STARTS) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

#[derive(Serialize)]
#[serde(tag = "type")]
struct FeatureCollection<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    crs: Option<serde_json::Value>,
    features: Vec<Feature<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type")]
struct Feature<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a Cell>,
    properties: Properties<'a>,
    geometry: Option<Geometry>,
}

/// One row, which serialises as an object.
struct Properties<'a> {
    table: &'a Columns,
    row: usize,
}

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(Some(self.table.names.len()))?;
        for (name, column) in self.table.names.iter().zip(&self.table.columns) {
            object.serialize_entry(name, &column[self.row])?;
        }
        object.end()
    }
}
