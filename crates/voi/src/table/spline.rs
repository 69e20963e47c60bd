//! Cubic B-splines of one input.

use faer::Mat;
use wherenext_numerics::linalg::product;
use wherenext_numerics::stats::{quantile_of_sorted, sorted};

/// Rough quantiles will do, and sorting every draw would take longer than the regression.
const SORTED_DRAWS: usize = 1000;
/// Knots closer than this share of the range count as one.
const LEAST_KNOT_GAP: f64 = 1e-9;
/// An input with a smaller range is constant: dividing by its gaps could overflow.
const LEAST_RANGE: f64 = 1e-191;

/// The draws of an input that varies.
pub(super) struct Input<'a> {
    pub values: &'a [f64],
    lowest: f64,
    highest: f64,
    sorted_sample: Vec<f64>,
}

impl<'a> Input<'a> {
    /// `None` if the values are all the same.
    pub fn new(values: &'a [f64]) -> Option<Self> {
        let mut lowest = f64::INFINITY;
        let mut highest = f64::NEG_INFINITY;
        for &value in values {
            lowest = lowest.min(value);
            highest = highest.max(value);
        }
        let stride = values.len().div_ceil(SORTED_DRAWS);
        let sample: Vec<f64> = values.iter().copied().step_by(stride).collect();
        (highest - lowest > LEAST_RANGE).then(|| Self {
            values,
            lowest,
            highest,
            sorted_sample: sorted(&sample),
        })
    }

    /// The points that cut the draws into `parts` of about equal size.
    pub fn cuts(&self, parts: usize) -> impl Iterator<Item = f64> {
        (1..parts)
            .map(move |cut| quantile_of_sorted(&self.sorted_sample, cut as f64 / parts as f64))
    }

    /// A basis of at most `size` functions, and at least four, with knots at the quantiles.
    pub fn spline(&self, size: usize) -> Spline {
        let least_gap = LEAST_KNOT_GAP * (self.highest - self.lowest);
        let mut knots = vec![self.lowest; 4];
        for knot in self.cuts(size - 3) {
            if knot > knots[knots.len() - 1] + least_gap && knot < self.highest - least_gap {
                knots.push(knot);
            }
        }
        knots.extend([self.highest; 4]);
        let reciprocal_spans = knots[1..knots.len() - 1].windows(6).map(|six| {
            let span = |low: usize, high: usize| (six[high] - six[low]).recip();
            [
                [span(2, 3), 0.0, 0.0],
                [span(1, 3), span(2, 4), 0.0],
                [span(0, 3), span(1, 4), span(2, 5)],
            ]
        });
        Spline {
            reciprocal_spans: reciprocal_spans.collect(),
            knots,
        }
    }
}

/// Cubic B-splines over one input's range.
pub(super) struct Spline {
    /// Each end comes four times.
    knots: Vec<f64>,
    /// What de Boor's recurrence divides by, for each interval and degree.
    reciprocal_spans: Vec<[[f64; 3]; 3]>,
}

impl Spline {
    pub fn size(&self) -> usize {
        self.knots.len() - 4
    }

    /// The first of the four functions that are not 0 at `x`, and their values, by de Boor's
    /// recurrence.
    #[inline]
    pub fn at(&self, x: f64) -> (usize, [f64; 4]) {
        let interior = &self.knots[4..self.size()];
        let first = interior.iter().filter(|&&knot| knot <= x).count();
        let knots = &self.knots[first + 1..first + 7];
        let reciprocals = &self.reciprocal_spans[first];
        let mut values = [1.0, 0.0, 0.0, 0.0];
        for degree in 1..4 {
            let mut carried = 0.0;
            for at in 0..degree {
                let low = knots[3 + at - degree];
                let high = knots[3 + at];
                let share = values[at] * reciprocals[degree - 1][at];
                values[at] = carried + (high - x) * share;
                carried = (x - low) * share;
            }
            values[degree] = carried;
        }
        (first, values)
    }

    /// The sum of the coefficients' squared second differences, as a matrix. They allow for the
    /// uneven knots, so that a straight line has none.
    pub fn roughness(&self) -> Mat<f64> {
        let centre = |function: usize| self.knots[function + 1..][..3].iter().sum::<f64>() / 3.0;
        let mut differences = Mat::zeros(self.size() - 2, self.size());
        for row in 0..self.size() - 2 {
            let span = centre(row + 2) - centre(row);
            // Far from 0, neighbouring centres can round to the same number.
            let along = if span > 0.0 {
                (centre(row + 1) - centre(row)) / span
            } else {
                0.5
            };
            differences[(row, row)] = 1.0 - along;
            differences[(row, row + 1)] = -1.0;
            differences[(row, row + 2)] = along;
        }
        product(differences.transpose(), differences.as_ref())
    }
}
