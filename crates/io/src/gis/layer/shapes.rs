//! The shapes of a `.shp` file, as GeoJSON geometries.

use std::io::Cursor;

use serde::Serialize;
use shapefile::record::traits::HasXY;
use shapefile::{PolygonRing, Shape, ShapeReader};
use wherenext_geo::Polygon;

use super::rings;

#[derive(Serialize)]
#[serde(tag = "type", content = "coordinates")]
pub(super) enum Geometry {
    MultiLineString(Vec<Vec<[f64; 2]>>),
    MultiPolygon(Vec<Polygon>),
}

/// A geometry for each shape, or `None` for a null shape or a point.
pub(super) fn geometries(shp: &[u8], shx: Option<&[u8]>) -> Result<Vec<Option<Geometry>>, String> {
    let mut geometries = Vec::new();
    for (number, shape) in shapes(shp, shx)?.into_iter().enumerate() {
        geometries.push(geometry(shape).map_err(|fault| format!("feature {number} has {fault}"))?);
    }
    Ok(geometries)
}

fn shapes(shp: &[u8], shx: Option<&[u8]>) -> Result<Vec<Shape>, String> {
    let damaged = |cause| format!("it is cut short, damaged or not a shapefile ({cause})");
    let reader = ShapeReader::new(Cursor::new(shp)).map_err(damaged)?;
    // The header counts in 16-bit words.
    let stated_length = 2 * i64::from(reader.header().file_length);
    if !(0..=shp.len() as i64).contains(&stated_length) {
        let length = shp.len();
        return Err(format!(
            "it is cut short: it has {length} bytes of {stated_length}"
        ));
    }
    let Some(shx) = shx else {
        return reader.read().map_err(damaged);
    };

    // An editor may leave a shape's old bytes in place, and only the index tells which are current.
    let mismatched = |cause| format!("it is damaged, or does not match its .shx file ({cause})");
    let mut reader = ShapeReader::with_shx(Cursor::new(shp), shx).map_err(mismatched)?;
    (0..)
        .map_while(|number| reader.read_nth_shape(number))
        .map(|shape| shape.map_err(mismatched))
        .collect()
}

fn geometry(shape: Shape) -> Result<Option<Geometry>, String> {
    let geometry = match shape {
        Shape::Polyline(shape) => lines(shape.parts())?,
        Shape::PolylineM(shape) => lines(shape.parts())?,
        Shape::PolylineZ(shape) => lines(shape.parts())?,
        Shape::Polygon(shape) => polygons(shape.rings())?,
        Shape::PolygonM(shape) => polygons(shape.rings())?,
        Shape::PolygonZ(shape) => polygons(shape.rings())?,
        Shape::Multipatch(_) => return Err("a multipatch: save it as polygons".into()),
        _ => return Ok(None),
    };
    Ok(Some(geometry))
}

fn lines<P: HasXY>(parts: &[Vec<P>]) -> Result<Geometry, String> {
    let lines: Result<_, _> = parts.iter().map(|part| vertices(part)).collect();
    lines.map(Geometry::MultiLineString)
}

fn polygons<P: HasXY>(rings: &[PolygonRing<P>]) -> Result<Geometry, String> {
    let mut outer_rings = Vec::new();
    let mut holes = Vec::new();
    for ring in rings.iter().filter(|ring| !ring.points().is_empty()) {
        match ring {
            PolygonRing::Outer(points) => outer_rings.push(vertices(points)?),
            PolygonRing::Inner(points) => holes.push(vertices(points)?),
        }
    }
    rings::polygons(outer_rings, holes)
        .map(Geometry::MultiPolygon)
        .map_err(|error| format!("a ring that cannot be used: {error}"))
}

fn vertices<P: HasXY>(points: &[P]) -> Result<Vec<[f64; 2]>, String> {
    let vertices: Vec<_> = points.iter().map(|point| [point.x(), point.y()]).collect();
    if !vertices.iter().flatten().all(|value| value.is_finite()) {
        return Err("a coordinate that is not a finite number".into());
    }
    Ok(vertices)
}
