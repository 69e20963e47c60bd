//! Reading the points along the roads, and the stops made so far.

use std::path::Path;

use anyhow::Result;
use wherenext::geo::{LocalPlane, Neighbours};
use wherenext::io::{Inputs, Row};
use wherenext::traits::check::NON_NEGATIVE;

/// Points of road this close are joined, and a stop must be this close to one. It lets a road
/// with a point every 250 m miss one.
pub const LINK_KM: f64 = 0.55;

/// The points along the roads at which the car can stop.
pub struct Sites {
    /// Longitudes and latitudes.
    places: Vec<[f64; 2]>,
    plane: LocalPlane,
    /// The places on that plane, in km.
    pub points: Vec<[f64; 2]>,
}

pub struct Stop {
    pub site: usize,
    /// `None` if the reading failed.
    pub cpm: Option<f64>,
}

impl Sites {
    pub fn read(inputs: &mut Inputs, path: &Path) -> Result<Self> {
        let table = inputs.table(path, &["latitude", "longitude"])?;
        let places = table.rows().map(place).collect::<Result<Vec<_>>>()?;
        let plane = LocalPlane::around(&places)?;
        let points = plane.forward_all(&places)?;
        Ok(Self {
            places,
            plane,
            points,
        })
    }

    /// Reads the stops, of which there is at least one, and puts each at its nearest site.
    pub fn read_stops(&self, inputs: &mut Inputs, path: &Path) -> Result<Vec<Stop>> {
        let table = inputs.table(path, &["latitude", "longitude", "cpm"])?;
        let neighbours = Neighbours::of(&self.points)?;

        let mut stops = Vec::new();
        for row in table.rows() {
            let site = self.site_of(row, &neighbours)?;
            let cpm = row.optional_number("cpm", NON_NEGATIVE)?;
            stops.push(Stop {
                site,
                cpm: cpm.filter(|&cpm| cpm > 0.0),
            });
        }
        Ok(stops)
    }

    fn site_of(&self, row: Row<'_>, neighbours: &Neighbours) -> Result<usize> {
        let nearest_to = |place| neighbours.nearest(self.plane.forward(place)?);
        let [longitude, latitude] = place(row)?;
        let nearest = nearest_to([longitude, latitude])?;
        if nearest.distance <= LINK_KM {
            return Ok(nearest.index);
        }

        let mut problem = format!("this stop is {:.1} km from any road", nearest.distance);
        if nearest_to([latitude, longitude]).is_ok_and(|swapped| swapped.distance <= LINK_KM) {
            problem += ". Are latitude and longitude swapped?";
        }
        Err(row.error(problem).into())
    }

    /// A site's latitude and longitude, in the order that a car's navigation takes them.
    pub fn name(&self, site: usize) -> String {
        let [longitude, latitude] = self.places[site];
        format!("{latitude:.5}, {longitude:.5}")
    }
}

fn place(row: Row<'_>) -> Result<[f64; 2]> {
    let no_fix = "the place is missing or about 0, 0, as from a GPS that has no fix";
    Ok(row.gps_fix()?.ok_or_else(|| row.error(no_fix))?)
}
