//! A simulated island, with an old smelter, some roads and districts.
//!
//! It lies in open sea in UTM zone 31 north, so that no real place is shown as polluted.

use std::f64::consts::TAU;

use anyhow::{Result, bail};
use serde_json::json;
use wherenext::geo::{Area, distance};
use wherenext::gp_core::Kernel;
use wherenext::io::{Columns, Crs, Geometry};
use wherenext::numerics::stream::{categorical, standard_normal, stream};
use wherenext::survey_models::Scale;

/// The island's middle, in metres. Everything below is laid out about it.
const MIDDLE: [f64; 2] = [480_000.0, 6_200_000.0];
const SMELTER: [f64; 2] = [900.0, 400.0];
const SOIL_SAMPLES: usize = 120;
/// The laboratory's limit of detection, in mg/kg.
const DETECTION_LIMIT: f64 = 25.0;
/// Roads and districts follow a bent lattice with this many lines each way, this many metres apart.
const LINES: [usize; 2] = [9, 7];
const BLOCK: f64 = 600.0;
/// The junctions at which the survey has stopped so far, by column and row.
const STOPS: [[usize; 2]; 14] = [
    [0, 0],
    [2, 0],
    [4, 0],
    [6, 0],
    [8, 0],
    [8, 2],
    [8, 4],
    [7, 5],
    [5, 5],
    [3, 5],
    [1, 5],
    [1, 3],
    [3, 3],
    [5, 3],
];

pub struct Island {
    coast: Area,
    crs: Crs,
}

impl Island {
    pub fn new() -> Result<Self> {
        let shore = |step: i32| {
            let angle = TAU * f64::from(step) / 120.0;
            let bays = 1.0 + 0.13 * (3.0 * angle).sin() + 0.07 * (5.0 * angle + 1.0).cos();
            [3300.0 * bays * angle.cos(), 2400.0 * bays * angle.sin()]
        };
        Ok(Self {
            coast: Area::new(vec![vec![(0..120).map(shore).collect()]])?,
            crs: Crs::from_epsg(32631)?,
        })
    }

    pub fn file(&self, name: &str) -> Result<Vec<u8>> {
        match name {
            "demo-soil.csv" => samples(&self.sample_sites()),
            "demo-stops.csv" => samples(&STOPS.map(|[column, row]| junction(column, row))),
            "demo-coast.geojson" => self.outlines(
                "name",
                vec![(
                    "Simulated island".into(),
                    self.coast.polygons()[0][0].clone(),
                )],
            ),
            "demo-roads.geojson" => self.roads(),
            "demo-districts.csv" => smoking_survey(),
            "demo-districts.geojson" => self.outlines("district", districts()),
            _ => bail!("there is no simulated file called {name}"),
        }
    }

    fn sample_sites(&self) -> Vec<[f64; 2]> {
        let mut rng = stream(1, 0);
        let anywhere = std::iter::repeat_with(|| {
            [2300.0, 1700.0].map(|spread| spread * standard_normal(&mut rng))
        });
        anywhere
            .filter(|&point| self.coast.contains(point))
            .take(SOIL_SAMPLES)
            .collect()
    }

    fn in_degrees(&self, points: &[[f64; 2]]) -> Result<Vec<[f64; 2]>> {
        let on_grid = Vec::from_iter(points.iter().map(|&point| on_grid(point)));
        Ok(self.crs.convert_all(&on_grid, &Crs::wgs84())?)
    }

    fn outlines(&self, field: &str, rings: Vec<(String, Vec<[f64; 2]>)>) -> Result<Vec<u8>> {
        let mut geometries = Vec::new();
        for (_, ring) in &rings {
            geometries.push(Some(Geometry::MultiPolygon(vec![vec![
                self.in_degrees(ring)?,
            ]])));
        }
        Ok(Columns::new()
            .with(field, rings.iter().map(|(name, _)| name.as_str()))
            .to_geojson(geometries)?)
    }

    fn roads(&self) -> Result<Vec<u8>> {
        let [columns, rows] = LINES;
        let mut lines = Vec::new();
        for row in 0..rows {
            lines.push(self.in_degrees(&Vec::from_iter(
                (0..columns).map(|column| junction(column, row)),
            ))?);
        }
        for column in 0..columns {
            lines.push(
                self.in_degrees(&Vec::from_iter((0..rows).map(|row| junction(column, row))))?,
            );
        }
        Ok(serde_json::to_vec(
            &json!({ "type": "MultiLineString", "coordinates": lines }),
        )?)
    }
}

fn on_grid([x, y]: [f64; 2]) -> [f64; 2] {
    [(MIDDLE[0] + x).round(), (MIDDLE[1] + y).round()]
}

fn junction(column: usize, row: usize) -> [f64; 2] {
    let [x, y] = [column as f64 - 4.0, row as f64 - 3.0];
    [
        BLOCK * (x + 0.25 * (1.7 * y + 0.6 * x).sin()),
        BLOCK * (y + 0.25 * (1.3 * x - 0.8 * y).cos()),
    ]
}

/// Lead in mg/kg at some `sites`: a plume downwind of the smelter, patchy ground, and a laboratory's error.
fn samples(sites: &[[f64; 2]]) -> Result<Vec<u8>> {
    let mut rng = stream(2, 0);
    let patches = Kernel::Matern32.draw(sites, 0.45, 900.0, &mut rng)?;
    let mut readings = Vec::new();
    for (&[x, y], patch) in sites.iter().zip(patches) {
        let from_smelter = distance([0.6 * x, y], [0.6 * SMELTER[0], SMELTER[1]]);
        let plume = 2.8 * (-from_smelter / 1100.0).exp();
        let lead = 38.0 * (plume + patch + 0.12 * standard_normal(&mut rng)).exp();
        readings.push(if lead < DETECTION_LIMIT {
            format!("<{DETECTION_LIMIT}")
        } else {
            format!("{lead:.0}")
        });
    }
    let table = Columns::new()
        .with(
            "easting",
            sites.iter().map(|&site| on_grid(site)[0] as usize),
        )
        .with(
            "northing",
            sites.iter().map(|&site| on_grid(site)[1] as usize),
        )
        .with("lead", readings.iter().map(String::as_str));
    Ok(table.to_csv()?)
}

/// The name and the outline of each block between the roads.
fn districts() -> Vec<(String, Vec<[f64; 2]>)> {
    let [columns, rows] = LINES;
    let mut districts = Vec::new();
    for row in 0..rows - 1 {
        for (column, letter) in (0..columns - 1).zip('A'..) {
            let corners = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]
                .map(|[east, north]| junction(column + east, row + north));
            districts.push((format!("Ward {letter}{}", row + 1), corners.to_vec()));
        }
    }
    districts
}

/// Smokers among a few adults of each district. Some districts have no interview.
fn smoking_survey() -> Result<Vec<u8>> {
    let districts = districts();
    let corners = Vec::from_iter(districts.iter().map(|(_, ring)| ring[0]));
    let mut rng = stream(4, 0);
    let poverty = Kernel::Matern32.draw(&corners, 0.8, 1200.0, &mut rng)?;
    let habit = Kernel::Matern32.draw(&corners, 0.35, 1500.0, &mut rng)?;

    let mut rows = Vec::new();
    for (index, (name, _)) in districts.iter().enumerate() {
        let deprivation = poverty[index] + 0.5 * standard_normal(&mut rng);
        let rate = Scale::Logit.back(-1.3 + 0.5 * deprivation + habit[index]);
        let adults = (900.0 * (0.6 * standard_normal(&mut rng)).exp()) as usize;
        let interviewed = if index % 11 == 5 { 0 } else { adults / 20 };
        let smokers: usize = (0..interviewed)
            .map(|_| categorical(&mut rng, &[1.0 - rate, rate]))
            .sum();
        let score = (30.0 + 10.0 * deprivation).round();
        rows.push(vec![
            name.as_str().into(),
            adults.into(),
            score.into(),
            interviewed.into(),
            smokers.into(),
        ]);
    }
    Ok(Columns::from_rows(
        &[
            "district",
            "adults",
            "deprivation",
            "interviewed",
            "smokers",
        ],
        rows,
    )?
    .to_csv()?)
}
