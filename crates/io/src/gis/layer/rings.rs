//! Giving each hole to its outer ring. A shapefile lists the rings of a shape in any order.

use wherenext_geo::{Area, Error, Polygon};

type Ring = Vec<[f64; 2]>;

/// A hole may touch its outer ring, so a majority of this many of its points decides.
const VOTES: usize = 3;

/// A polygon for each outer ring. No ring may be empty.
pub(super) fn polygons(outer_rings: Vec<Ring>, holes: Vec<Ring>) -> Result<Vec<Polygon>, Error> {
    let mut polygons: Vec<Polygon> = outer_rings.into_iter().map(|ring| vec![ring]).collect();
    if holes.is_empty() {
        return Ok(polygons);
    }

    let mut outlines = Vec::with_capacity(polygons.len());
    for (position, polygon) in polygons.iter().enumerate() {
        outlines.push((position, Outline::new(&polygon[0])?));
    }
    // A pond on an island in a lake belongs to the island, the smallest ring around it.
    outlines.sort_by(|(_, first), (_, second)| first.size.total_cmp(&second.size));

    for hole in holes {
        let size = Outline::new(&hole)?.size;
        let owner = outlines
            .iter()
            .find(|(_, outline)| outline.size >= size && outline.surrounds(&hole));
        match owner {
            Some(&(position, _)) => polygons[position].push(hole),
            // Some programs wind outer rings the wrong way.
            None => polygons.push(vec![hole]),
        }
    }
    Ok(polygons)
}

/// One ring, with a bounding box that spares most tests of containment.
struct Outline {
    area: Area,
    size: f64,
    low: [f64; 2],
    high: [f64; 2],
}

impl Outline {
    fn new(ring: &Ring) -> Result<Self, Error> {
        let area = Area::new(vec![vec![ring.clone()]])?;
        let along = |axis: usize| ring.iter().map(move |vertex| vertex[axis]);
        Ok(Self {
            size: area.size(),
            area,
            low: [0, 1].map(|axis| along(axis).fold(f64::INFINITY, f64::min)),
            high: [0, 1].map(|axis| along(axis).fold(f64::NEG_INFINITY, f64::max)),
        })
    }

    fn surrounds(&self, ring: &Ring) -> bool {
        let is_inside = |vote: &usize| {
            let start = vote * (ring.len() - 1) / VOTES;
            let end = (start + 1) % ring.len();
            self.contains([0, 1].map(|axis| ring[start][axis].midpoint(ring[end][axis])))
        };
        (0..VOTES).filter(is_inside).count() > VOTES / 2
    }

    fn contains(&self, point: [f64; 2]) -> bool {
        let in_box = (0..2).all(|axis| (self.low[axis]..=self.high[axis]).contains(&point[axis]));
        in_box && self.area.contains(point)
    }
}
