//! Laying a grid over some ground.

use anyhow::{Context, Result, ensure};
use wherenext::geo::{Area, Bounds, Grid};

use super::frame::Frame;
use crate::words::{exact, number, whole};

/// A grid around the readings reaches beyond them by this share of their diagonal.
const MARGIN: f64 = 0.03;
/// A finer grid is nearly always a cell size in the wrong unit.
const MOST_CELLS: usize = 25_000_000;
/// Centres are rounded to this many digits past the first of the cells' side.
const CENTRE_DIGITS: f64 = 6.0;

#[derive(Clone, Copy)]
pub enum Fineness {
    Side(f64),
    LeastCells(usize),
}

pub struct Cells {
    /// Row by row from the south-west.
    pub centres: Vec<[f64; 2]>,
    /// The side of one, with its unit.
    pub side: String,
}

impl Cells {
    /// The cells among and just beyond those `points` that are within `bounds`. The corners of the box
    /// itself can be far from any reading.
    pub fn around(
        frame: &Frame,
        points: &[[f64; 2]],
        bounds: &Bounds,
        fineness: Fineness,
    ) -> Result<Self> {
        let mut points = Vec::from_iter(points.iter().map(|&point| frame.unwrapped(bounds, point)));
        points.retain(|&point| bounds.distance_to(point) == 0.0);
        let mut ground = Area::hull(&points, MARGIN * bounds.diagonal())?;
        if frame.is_in_degrees() {
            // The margin must not pass a pole, or go round the globe a second time.
            let middle = bounds.centre()[0];
            ground = ground.project(|[longitude, latitude]| {
                Ok([
                    longitude.clamp(middle - 180.0, middle + 180.0),
                    latitude.clamp(-90.0, 90.0),
                ])
            })?;
        }
        Self::filling(frame, &[ground], fineness)
    }

    /// The cells in any of some `areas`.
    pub fn within(frame: &Frame, areas: &[Area], fineness: Fineness) -> Result<Self> {
        if !frame.is_in_degrees() {
            return Self::filling(frame, areas, fineness);
        }
        let vertices = areas.iter().flat_map(Area::polygons).flatten().flatten();
        let extent = frame.bounds(&Vec::from_iter(vertices.copied()))?;
        let unwrapped = areas
            .iter()
            .map(|area| area.project(|place| Ok(extent.unwrapped(place))));
        Self::filling(frame, &unwrapped.collect::<Result<Vec<_>, _>>()?, fineness)
    }

    fn filling(frame: &Frame, areas: &[Area], fineness: Fineness) -> Result<Self> {
        let ground: f64 = areas.iter().map(Area::size).sum();
        let grid = match fineness {
            Fineness::Side(size) => Grid::new(size)?,
            Fineness::LeastCells(cells) => {
                Grid::dividing(ground, cells).context("there is no ground to map")?
            }
        };
        let unit = if frame.is_in_degrees() {
            "degrees"
        } else {
            frame.unit()
        };
        let side = format!("{} {unit}", exact(grid.size()));
        let count = ground / grid.size().powi(2);
        ensure!(
            count <= MOST_CELLS as f64,
            "cells of {side} would number {}, and the limit is {}: choose a larger --cell",
            number(count),
            whole(MOST_CELLS)
        );

        let mut centres = Vec::with_capacity(count as usize);
        for area in areas {
            centres.extend(grid.centres_in(area)?);
        }
        // Outlines may overlap.
        centres.sort_by(|one, other| {
            one[1]
                .total_cmp(&other[1])
                .then(one[0].total_cmp(&other[0]))
        });
        centres.dedup();
        ensure!(
            centres.len() > 1,
            "hardly a cell of {side} fits in the area: choose a smaller --cell"
        );

        // Multiples of a decimal side are tidied, so that 0.15000000000000002 is written as 0.15.
        let per_unit = 10_f64.powf((CENTRE_DIGITS - grid.size().log10().floor()).max(0.0));
        for coordinate in centres.as_flattened_mut() {
            *coordinate = (*coordinate * per_unit).round() / per_unit;
        }
        Ok(Self { centres, side })
    }
}
