//! Where a survey can stop, and what travel between those sites costs.

use std::path::Path;

use anyhow::{Result, bail};
use wherenext::geo::{Bounds, Edge, Neighbours, Roads, StraightLines, TravelCost, distance};
use wherenext::io::Row;

use super::Options;
use crate::field::{Frame, Plane, Purpose, Readings, Targets};
use crate::run::Run;
use crate::words::{counted, number};

/// Roads are cut into at least this many stretches in all, so that a straight one has stops along it.
const LEAST_STRETCHES: f64 = 1500.0;
/// A stop must be within this share of the ground's diagonal from some site.
const MOST_STRAY_SHARE: f64 = 0.25;

pub struct Ground {
    pub targets: Targets,
    pub travel: Box<dyn TravelCost>,
    /// The sites on the plane, where distances are true.
    pub points: Vec<[f64; 2]>,
    pub is_by_road: bool,
    plane: Plane,
    unit: String,
}

impl Ground {
    pub fn read(
        run: &mut Run,
        options: &Options,
        readings: &Readings,
        stops: &[[f64; 2]],
    ) -> Result<Self> {
        let frame = &readings.frame;
        let roads = options
            .travel
            .roads
            .as_deref()
            .map(|path| read_roads(run, frame, path))
            .transpose()?;
        let is_by_road = roads.is_some();
        let unit = frame.distance_unit().into();

        if let (Some((roads, plane)), None) = (&roads, &options.places.at) {
            let length: f64 = roads.edges().iter().map(|edge| edge.cost).sum();
            let roads = roads
                .subdivided((length / LEAST_STRETCHES).min(options.travel.hop.unwrap_or(length)))?;
            let points = roads.points().to_vec();
            let mut targets = Targets::at_points(readings, plane.inverse(&points)?)?;
            targets.raster = None;
            targets.description = format!("{} along the roads", counted(points.len(), "place"));
            options
                .places
                .set_times(run, readings, &mut targets.sites, Purpose::Survey)?;
            return Ok(Self {
                targets,
                travel: Box::new(roads),
                points,
                is_by_road,
                plane: plane.clone(),
                unit,
            });
        }

        let bounds = frame.bounds(stops)?;
        let targets = options.places.read(
            run,
            readings,
            &bounds,
            &options.coordinates,
            &[],
            Purpose::Survey,
        )?;
        let plane = match &roads {
            Some((_, plane)) => plane.clone(),
            None => frame.plane(&targets.sites.points)?,
        };
        let points = plane.forward(&targets.sites.points)?;
        let travel: Box<dyn TravelCost> = match &roads {
            Some((roads, _)) => {
                let on_roads = points
                    .iter()
                    .map(|&point| roads.snap(point))
                    .collect::<Result<Vec<_>, _>>()?;
                Box::new(roads.between(&on_roads)?)
            }
            None => Box::new(StraightLines::between(&points)?),
        };
        Ok(Self {
            targets,
            travel,
            points,
            is_by_road,
            plane,
            unit,
        })
    }

    /// The nearest site to each of the `stops`, which came from these `rows`.
    pub fn sites_of(&self, stops: &[[f64; 2]], rows: &[Row<'_>]) -> Result<Vec<usize>> {
        let neighbours = Neighbours::of(&self.points)?;
        let limit = MOST_STRAY_SHARE * Bounds::of(&self.points)?.diagonal();
        let nearest_to = |stop| neighbours.nearest(self.plane.forward(&[stop])?[0]);

        let mut sites = Vec::new();
        for (&[x, y], row) in stops.iter().zip(rows) {
            let nearest = nearest_to([x, y])?;
            if nearest.distance > limit {
                let question = match nearest_to([y, x]) {
                    Ok(swapped) if swapped.distance <= limit => "Are its two coordinates swapped?",
                    _ => "Are both in one coordinate system? --crs names that of the stops",
                };
                let distance = number(nearest.distance);
                bail!(row.error(format!(
                    "this stop is {distance} {} from anywhere in the survey. {question}",
                    self.unit
                )));
            }
            sites.push(nearest.index);
        }
        Ok(sites)
    }
}

/// The roads of a GIS file, on a plane that suits them.
fn read_roads(run: &mut Run, frame: &Frame, path: &Path) -> Result<(Roads, Plane)> {
    let layer = run.inputs.layer(path)?;
    let as_saved = layer.roads(Ok)?;
    let in_frame = frame.adopt(as_saved.points(), frame.system_of(&layer), path)?;
    let plane = frame.plane(&in_frame)?;
    let points = plane.forward(&in_frame)?;
    let remeasured = |edge: &Edge| Edge {
        cost: distance(points[edge.from], points[edge.to]),
        ..*edge
    };
    let roads = Roads::new(
        &points,
        &Vec::from_iter(as_saved.edges().iter().map(remeasured)),
    )?;

    let parts = roads.components();
    if parts.len() > 1 {
        run.note(format!(
            "The roads fall into {} that cannot all be driven between, the largest with \
                 {} of {}. Lines join only where they share a vertex.",
            counted(parts.len(), "part"),
            parts[0].len(),
            counted(points.len(), "point")
        ));
    }
    Ok((roads, plane))
}
