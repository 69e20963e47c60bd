//! The counties of a study, and a map of them.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use wherenext::geo::{Area, CompositeUs};
use wherenext::io::Geometry;
use wherenext::plot::{Basemap, Colours, Map};

use crate::outlines::Outlines;

/// A state is taken to be covered, gaps apart, with more than this many counties for each gap.
const COUNTIES_PER_GAP: usize = 3;
/// The most counties that the note on missing outlines names.
const MAX_NAMED: usize = 12;

/// A county, as the results list it.
#[derive(Debug, Clone)]
pub struct Listed {
    /// Its five-digit code.
    pub fips: String,
    /// Its short name.
    pub name: String,
    /// Its longitude and latitude, if the input gives them.
    pub place: Option<[f64; 2]>,
    /// Where to draw it if there are no outlines.
    pub point: [f64; 2],
}

impl Listed {
    /// Its place, for GeoJSON.
    pub fn geometry(&self) -> Option<Geometry> {
        self.place.map(Geometry::Point)
    }

    /// Where its place is on the map of outlines; NaN, which is not drawn, if it has none.
    fn projected_place(&self) -> [f64; 2] {
        let projected = self
            .place
            .and_then(|place| CompositeUs.forward(place).ok()?);
        projected.unwrap_or([f64::NAN; 2])
    }
}

/// The counties on their outlines, or else as points.
#[derive(Debug)]
pub struct Atlas {
    /// The map.
    pub basemap: Basemap,
    /// What a reader should know about it.
    pub note: Option<String>,
    /// Whether it has outlines.
    pub outlined: bool,
    counties: Vec<Listed>,
    /// For each county, its outline in degrees.
    outlines: Vec<Option<Area>>,
    /// For each county, where to mark it.
    centres: Vec<[f64; 2]>,
    /// For each of the map's areas, its county.
    county_of_area: Vec<Option<usize>>,
}

impl Atlas {
    /// Joins `counties` to their `outlines`. Fails if there are outlines, and none is of a county.
    pub fn new(counties: Vec<Listed>, outlines: Option<&Outlines>) -> Result<Self> {
        let Some(outlines) = outlines else {
            return Self::of_points(counties);
        };
        let codes: HashSet<&str> = counties.iter().map(|county| &*county.fips).collect();
        let area_codes = outlines.county_codes(&codes)?;
        Self::of_outlines(counties, outlines.areas(), area_codes)
            .with_context(|| outlines.path().display().to_string())
    }

    fn of_points(counties: Vec<Listed>) -> Result<Self> {
        let centres: Vec<[f64; 2]> = counties.iter().map(|county| county.point).collect();
        let names: Vec<&str> = counties.iter().map(|county| &*county.name).collect();
        Ok(Self {
            basemap: Basemap::of_points(&centres)?.names(&names)?,
            note: None,
            outlined: false,
            outlines: vec![None; counties.len()],
            centres,
            county_of_area: (0..counties.len()).map(Some).collect(),
            counties,
        })
    }

    fn of_outlines(
        counties: Vec<Listed>,
        areas: &[Area],
        area_codes: Vec<Option<String>>,
    ) -> Result<Self> {
        let mut shapes = shapes_by_code(&counties, areas, area_codes)?;
        let mut outlines = vec![None; counties.len()];
        for shape in &shapes {
            if let Some(county) = shape.county {
                outlines[county] = Some(shape.outline.clone());
            }
        }
        // The map has no room for the territories, which project to nothing.
        shapes.retain(|shape| shape.projected.centroid().is_some());
        if shapes.iter().all(|shape| shape.county.is_none()) {
            return Ok(Self {
                note: Some(
                    "The outlines are outside the 50 states, so the maps show points.".into(),
                ),
                outlines,
                ..Self::of_points(counties)?
            });
        }

        let mut centres: Vec<[f64; 2]> = counties.iter().map(Listed::projected_place).collect();
        let mut is_drawn = vec![false; counties.len()];
        for shape in &shapes {
            if let (Some(county), Some(centre)) = (shape.county, shape.projected.centroid()) {
                centres[county] = centre;
                is_drawn[county] = true;
            }
        }
        let undrawn: Vec<&Listed> = (0..counties.len())
            .filter(|&county| !is_drawn[county])
            .map(|county| &counties[county])
            .collect();
        let hatched_states = states_to_hatch(&shapes, &undrawn);
        shapes.retain(|shape| shape.county.is_some() || hatched_states.contains(shape.state()));

        let polygons: Vec<_> = shapes
            .iter()
            .map(|shape| shape.projected.polygons())
            .collect();
        let names: Vec<&str> = shapes.iter().map(|shape| &*shape.name).collect();
        let states: Vec<&str> = shapes.iter().map(Shape::state).collect();
        Ok(Self {
            basemap: Basemap::of_outlines(&polygons)?
                .names(&names)?
                .borders(&states)?,
            note: note_on_undrawn(&undrawn),
            outlined: true,
            outlines,
            centres,
            county_of_area: shapes.iter().map(|shape| shape.county).collect(),
            counties,
        })
    }

    /// The counties, in the study's order.
    pub fn counties(&self) -> &[Listed] {
        &self.counties
    }

    /// A county's outline, or else its place.
    pub(crate) fn geometry(&self, county: usize) -> Option<Geometry> {
        match &self.outlines[county] {
            Some(outline) => Some(Geometry::MultiPolygon(outline.polygons().to_vec())),
            None => self.counties[county].geometry(),
        }
    }

    /// A value for each county, as one for each area of the map.
    pub fn arrange(&self, values: &[f64]) -> Vec<f64> {
        let value_of = |county: Option<usize>| values.get(county?).copied();
        self.county_of_area
            .iter()
            .map(|&county| value_of(county).unwrap_or(f64::NAN))
            .collect()
    }

    /// A map of a value for each county.
    pub fn choropleth(&self, values: &[f64], colours: impl Into<Colours>) -> Map<'_> {
        self.basemap.choropleth(&self.arrange(values), colours)
    }

    /// Where to mark some counties.
    pub fn centres(&self, counties: &[usize]) -> Vec<[f64; 2]> {
        counties
            .iter()
            .map(|&county| self.centres[county])
            .collect()
    }
}

/// All the ground that has one code.
struct Shape {
    code: String,
    name: String,
    /// Its place in the table, if it is there.
    county: Option<usize>,
    /// In degrees.
    outline: Area,
    /// On the map.
    projected: Area,
}

impl Shape {
    fn state(&self) -> &str {
        state_of(&self.code)
    }
}

fn state_of(code: &str) -> &str {
    code.get(..2).unwrap_or(code)
}

/// A shape for each code, in the file's order. Some files give each island a feature of its own.
fn shapes_by_code(
    counties: &[Listed],
    areas: &[Area],
    area_codes: Vec<Option<String>>,
) -> Result<Vec<Shape>> {
    let county_of_code: HashMap<&str, usize> = (counties.iter().enumerate())
        .map(|(index, county)| (&*county.fips, index))
        .collect();
    let mut shapes: Vec<Shape> = Vec::new();
    let mut shape_of_code: HashMap<String, usize> = HashMap::new();
    for (area, code) in areas.iter().zip(area_codes) {
        let Some(code) = code.filter(|_| !area.polygons().is_empty()) else {
            continue;
        };
        let projected = area.project(|place| CompositeUs.forward(place))?;
        if let Some(&earlier) = shape_of_code.get(&code) {
            let shape = &mut shapes[earlier];
            shape.outline = together(&shape.outline, area)?;
            shape.projected = together(&shape.projected, &projected)?;
            continue;
        }
        let county = county_of_code.get(&*code).copied();
        let name = match (county, area.properties.get("NAME")) {
            (Some(county), _) => counties[county].name.clone(),
            (None, Some(name)) => format!("{name} ({code})"),
            (None, None) => code.clone(),
        };
        shape_of_code.insert(code.clone(), shapes.len());
        shapes.push(Shape {
            code,
            name,
            county,
            outline: area.clone(),
            projected,
        });
    }
    Ok(shapes)
}

fn together(first: &Area, second: &Area) -> Result<Area> {
    Ok(Area::new([first.polygons(), second.polygons()].concat())?)
}

/// The states in which outlines that have no county are drawn, hatched.
///
/// Those are the states that the table nearly covers, where such an outline is a gap, and those
/// with `undrawn` counties, whose ground it may be under an older code.
fn states_to_hatch(shapes: &[Shape], undrawn: &[&Listed]) -> HashSet<String> {
    #[derive(Default)]
    struct Tally {
        counties: usize,
        gaps: usize,
    }
    let mut tallies = HashMap::<&str, Tally>::new();
    for shape in shapes {
        let tally = tallies.entry(shape.state()).or_default();
        match shape.county {
            Some(_) => tally.counties += 1,
            None => tally.gaps += 1,
        }
    }
    tallies.retain(|_, tally| tally.counties > COUNTIES_PER_GAP * tally.gaps);

    let with_undrawn = undrawn.iter().map(|county| state_of(&county.fips));
    let states = tallies.into_keys().chain(with_undrawn);
    states.map(String::from).collect()
}

fn note_on_undrawn(undrawn: &[&Listed]) -> Option<String> {
    if undrawn.is_empty() {
        return None;
    }
    let first_few = undrawn.iter().take(MAX_NAMED);
    let names: Vec<&str> = first_few.map(|county| &*county.name).collect();
    Some(format!(
        "The outlines lack {} of the counties, so their ground is hatched or blank on the maps. \
         They include {}.",
        undrawn.len(),
        names.join("; ")
    ))
}
