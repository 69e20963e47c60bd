//! Means of functions of a standard normal, by adaptive Simpson's rule, since the functions have kinks.

use wherenext_numerics::normal;
use wherenext_numerics::slice::dot;

/// An integral starts with this many panels, of one standard deviation each.
const PANELS: i32 = 16;

/// A panel is halved until that changes its integral by less than this share of the whole.
const TOLERANCE: f64 = 1e-4;
const MOST_HALVINGS: usize = 16;

/// One of the functions, by its number, and where it is wanted.
pub(super) type Point = (usize, f64);

/// Part of one function's integral: its ends, and the integrand there and half way.
struct Panel {
    function: usize,
    start: f64,
    width: f64,
    heights: [f64; 3],
}

impl Panel {
    fn simpson(&self) -> f64 {
        self.width * dot(&self.heights, &[1.0, 4.0, 1.0]) / 6.0
    }

    fn quarters(&self) -> [Point; 2] {
        [0.25, 0.75].map(|part| (self.function, self.start + part * self.width))
    }

    fn halves(&self, quarter_heights: &[f64]) -> [Self; 2] {
        let [first, middle, last] = self.heights;
        let width = 0.5 * self.width;
        let half = |start, heights| Self {
            function: self.function,
            start,
            width,
            heights,
        };
        [
            half(self.start, [first, quarter_heights[0], middle]),
            half(self.start + width, [middle, quarter_heights[1], last]),
        ]
    }
}

/// The mean of each of several `functions`, which are asked for many points at a time. Each has an
/// entry in `roundings`, and no smaller change is pursued.
pub(super) fn normal_means(
    roundings: &[f64],
    functions: impl Fn(&[Point]) -> Vec<f64>,
) -> Vec<f64> {
    let heights = |points: &[Point]| {
        let mut heights = functions(points);
        for (height, &(_, point)) in heights.iter_mut().zip(points) {
            *height *= normal::density(point);
        }
        heights
    };
    let grid = |function| (-PANELS..=PANELS).map(move |at| (function, 0.5 * f64::from(at)));
    let points: Vec<Point> = (0..roundings.len()).flat_map(grid).collect();
    let first = heights(&points);
    let panel = |at: usize| Panel {
        function: points[at].0,
        start: points[at].1,
        width: 1.0,
        heights: [first[at], first[at + 1], first[at + 2]],
    };
    let starts_panel =
        |&at: &usize| points[at].1.fract() == 0.0 && points[at].1 < f64::from(PANELS / 2);
    let mut open: Vec<Panel> = (0..points.len()).filter(starts_panel).map(panel).collect();

    let mut means = vec![0.0; roundings.len()];
    for panel in &open {
        means[panel.function] += panel.simpson();
    }
    for _ in 0..MOST_HALVINGS {
        let points: Vec<Point> = open.iter().flat_map(Panel::quarters).collect();
        let before = means.clone();
        let mut next = Vec::new();
        for (panel, quarter_heights) in open.iter().zip(heights(&points).chunks(2)) {
            let halves = panel.halves(quarter_heights);
            let change = halves[0].simpson() + halves[1].simpson() - panel.simpson();
            means[panel.function] += change;
            if change.abs() > (TOLERANCE * before[panel.function]).max(roundings[panel.function]) {
                next.extend(halves);
            }
        }
        open = next;
        if open.is_empty() {
            break;
        }
    }
    means
}
