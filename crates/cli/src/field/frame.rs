//! The coordinate system that a run works in, and the planes on which it measures and draws.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use wherenext::geo::{self, Albers, Area, Bounds, LocalPlane};
use wherenext::io::{Columns, Crs, Geometry, Layer};

/// A local plane is true to scale only near its own parallel, so a taller map gets no scale bar.
const MOST_DEGREES_FOR_SCALE_BAR: f64 = 10.0;
/// Nearer a pole, a degree of longitude would be drawn with next to no width.
const MOST_CENTRAL_LATITUDE: f64 = 80.0;

/// The coordinate system of the readings, to which everything else is converted.
#[derive(Clone, Serialize, Deserialize)]
pub struct Frame {
    /// `None` for a plane whose place on the globe is not known.
    pub crs: Option<Crs>,
    /// What to call the coordinates in results.
    pub names: [String; 2],
}

impl Frame {
    pub fn is_in_degrees(&self) -> bool {
        self.crs.as_ref().is_some_and(Crs::is_degrees)
    }

    /// The unit of coordinates.
    pub fn unit(&self) -> &str {
        self.crs.as_ref().map_or("units", Crs::unit)
    }

    /// The unit of distances, which for degrees is the kilometre.
    pub fn distance_unit(&self) -> &str {
        if self.is_in_degrees() {
            "km"
        } else {
            self.unit()
        }
    }

    pub fn bounds(&self, points: &[[f64; 2]]) -> Result<Bounds> {
        Ok(if self.is_in_degrees() {
            Bounds::on_globe(points)?
        } else {
            Bounds::of(points)?
        })
    }

    /// How far `point` is outside `bounds`, in the unit of coordinates.
    pub fn distance_outside(&self, bounds: &Bounds, point: [f64; 2]) -> f64 {
        bounds.distance_to(self.unwrapped(bounds, point))
    }

    /// A `point`, with any longitude written as near to those of `bounds` as it can be.
    pub fn unwrapped(&self, bounds: &Bounds, point: [f64; 2]) -> [f64; 2] {
        if self.is_in_degrees() {
            bounds.unwrapped(point)
        } else {
            point
        }
    }

    /// The `points` of the file at `path`, converted from its `system`. If either system is a plane
    /// that is not known, the two are taken to be the same.
    pub fn adopt(
        &self,
        points: &[[f64; 2]],
        system: Option<&Crs>,
        path: &Path,
    ) -> Result<Vec<[f64; 2]>> {
        match (system, &self.crs) {
            (Some(theirs), Some(ours)) if theirs != ours => theirs
                .convert_all(points, ours)
                .with_context(|| path.display().to_string()),
            (Some(theirs), None) if theirs.is_degrees() => bail!(
                "{} is in degrees, but the readings are on a plane. Name the readings' \
                 coordinate system with --crs, such as --crs 32633 for UTM zone 33 north",
                path.display()
            ),
            _ => Ok(points.to_vec()),
        }
    }

    /// The areas of a GIS file, converted.
    pub fn adopt_areas(&self, layer: &Layer) -> Result<Vec<Area>> {
        let mut adopted = Vec::new();
        for area in layer.areas()? {
            let mut polygons = area.polygons().to_vec();
            for ring in polygons.iter_mut().flatten() {
                *ring = self.adopt(ring, self.system_of(layer), layer.path())?;
            }
            let mut moved = Area::new(polygons)?;
            moved.id = area.id;
            moved.properties = area.properties;
            adopted.push(moved);
        }
        Ok(adopted)
    }

    /// A GIS file's system. A small site's own grid passes for degrees in GeoJSON, so beside readings
    /// on an unknown plane the file is taken as it is, and then checked to lie among them.
    pub fn system_of<'a>(&self, layer: &'a Layer) -> Option<&'a Crs> {
        layer.crs().filter(|_| self.crs.is_some())
    }

    /// `points` as GeoJSON has them: on WGS 84, if their place on the globe is known.
    pub fn for_geojson(&self, points: &[[f64; 2]]) -> Result<Vec<[f64; 2]>> {
        Ok(match &self.crs {
            Some(crs) => crs.convert_all(points, &Crs::wgs84())?,
            None => points.to_vec(),
        })
    }

    /// A `table` as GeoJSON, given `geometries` that have been through [`Self::for_geojson`].
    pub fn geojson(
        &self,
        table: &Columns,
        geometries: impl IntoIterator<Item = Option<Geometry>>,
    ) -> Result<Vec<u8>> {
        Ok(match self.crs {
            Some(_) => table.to_geojson(geometries)?,
            None => table.to_planar_geojson(geometries)?,
        })
    }

    /// A `table` as GeoJSON, with a row for each of `points`.
    pub fn geojson_of_points(&self, table: &Columns, points: &[[f64; 2]]) -> Result<Vec<u8>> {
        let points = self.for_geojson(points)?;
        self.geojson(
            table,
            points.into_iter().map(|point| Some(Geometry::Point(point))),
        )
    }

    /// A plane on which distances among these `points` are true.
    pub fn plane(&self, points: &[[f64; 2]]) -> Result<Plane> {
        let projection = self.is_in_degrees().then(|| Albers::around(points));
        Ok(Plane(
            projection
                .transpose()
                .context("distances cannot be measured on one flat map")?,
        ))
    }

    /// A plane on which to draw these `points`.
    pub fn screen(&self, points: &[[f64; 2]]) -> Result<Screen> {
        let bounds = self.bounds(points)?;
        let [longitude, latitude] = bounds.centre();
        let origin = [
            longitude,
            latitude.clamp(-MOST_CENTRAL_LATITUDE, MOST_CENTRAL_LATITUDE),
        ];
        let is_to_scale = !self.is_in_degrees() || bounds.size()[1] <= MOST_DEGREES_FOR_SCALE_BAR;
        Ok(Screen {
            projection: self
                .is_in_degrees()
                .then(|| LocalPlane::new(origin))
                .transpose()?,
            origin,
            scale_bar_unit: is_to_scale.then(|| self.distance_unit().into()),
        })
    }
}

/// A frame's points on a plane, in its unit of distance.
#[derive(Clone)]
pub struct Plane(Option<Albers>);

impl Plane {
    pub fn forward(&self, points: &[[f64; 2]]) -> Result<Vec<[f64; 2]>, geo::Error> {
        self.0
            .as_ref()
            .map_or_else(|| Ok(points.to_vec()), |albers| albers.forward_all(points))
    }

    pub fn inverse(&self, points: &[[f64; 2]]) -> Result<Vec<[f64; 2]>, geo::Error> {
        self.0
            .as_ref()
            .map_or_else(|| Ok(points.to_vec()), |albers| albers.inverse_all(points))
    }
}

/// A frame's points as they are drawn. Meridians and parallels stay straight, so cells stay upright.
pub struct Screen {
    projection: Option<LocalPlane>,
    origin: [f64; 2],
    pub scale_bar_unit: Option<String>,
}

impl Screen {
    pub fn place(&self, point: [f64; 2]) -> Result<[f64; 2], geo::Error> {
        self.projection
            .as_ref()
            .map_or(Ok(point), |plane| plane.forward(point))
    }

    pub fn place_all(&self, points: &[[f64; 2]]) -> Result<Vec<[f64; 2]>, geo::Error> {
        points.iter().map(|&point| self.place(point)).collect()
    }

    /// How large a cell of this `size` is drawn.
    pub fn cell_size(&self, size: [f64; 2]) -> Result<[f64; 2], geo::Error> {
        let Some(plane) = &self.projection else {
            return Ok(size);
        };
        let km_per_degree = plane.forward(self.origin.map(|degrees| degrees + 1.0))?;
        Ok([0, 1].map(|axis| size[axis] * km_per_degree[axis]))
    }
}
