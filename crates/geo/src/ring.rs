//! Closed rings of vertices, of which outlines are made.

use crate::plane::{cross, offset};

/// A straight stretch of a ring.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Side {
    pub from: [f64; 2],
    pub to: [f64; 2],
}

impl Side {
    /// Whether a ray eastwards from `point` crosses this side.
    ///
    /// A side holds its lower end but not its upper one, so a ray through a vertex counts once.
    pub fn is_east_of(self, [x, y]: [f64; 2]) -> bool {
        self.crossing(y).is_some_and(|crossing| x < crossing)
    }

    /// The x at which this side crosses the level `y`, if it does. Its upper end does not count.
    pub fn crossing(self, y: f64) -> Option<f64> {
        let [low, high] = if self.from[1] < self.to[1] {
            [self.from, self.to]
        } else {
            [self.to, self.from]
        };
        if !(low[1]..high[1]).contains(&y) {
            return None;
        }
        let fraction = (y - low[1]) / (high[1] - low[1]);
        Some(low[0] + fraction * (high[0] - low[0]))
    }
}

/// The sides of a ring that ends on its first vertex.
pub(crate) fn sides(ring: &[[f64; 2]]) -> impl Iterator<Item = Side> {
    ring.windows(2).map(|ends| Side {
        from: ends[0],
        to: ends[1],
    })
}

/// The area inside a ring, and the integrals of x and y over it. A clockwise ring negates them all.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moments {
    pub area: f64,
    pub x: f64,
    pub y: f64,
}

impl Moments {
    /// The moments about `origin`, by the shoelace formula. An origin near the ring keeps large
    /// coordinates from cancelling.
    pub fn of(ring: &[[f64; 2]], origin: [f64; 2]) -> Self {
        let mut moments = Self::default();
        for side in sides(ring) {
            let from = offset(origin, side.from);
            let to = offset(origin, side.to);
            let triangle = 0.5 * cross(from, to);
            moments.area += triangle;
            moments.x += triangle * (from[0] + to[0]) / 3.0;
            moments.y += triangle * (from[1] + to[1]) / 3.0;
        }
        moments
    }

    pub fn add(&mut self, other: Self) {
        self.area += other.area;
        self.x += other.x;
        self.y += other.y;
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Winding {
    Anticlockwise,
    Clockwise,
}

/// Makes a ring end on its first vertex, which stays first, and run the way wanted.
pub(crate) fn close_and_wind(ring: &mut Vec<[f64; 2]>, wanted: Winding) {
    let Some(&first) = ring.first() else {
        return;
    };
    if ring.last() != Some(&first) {
        ring.push(first);
    }

    let signed_area = Moments::of(ring, first).area;
    let runs_backwards = match wanted {
        Winding::Anticlockwise => signed_area < 0.0,
        Winding::Clockwise => signed_area > 0.0,
    };
    if runs_backwards {
        ring.reverse();
    }
}
