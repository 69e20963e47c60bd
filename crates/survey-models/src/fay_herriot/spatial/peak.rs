//! Newton's method in the two parameters, with derivatives by central differences. Each value costs
//! a factorisation, so it pays to take few steps.

use rayon::prelude::*;

use super::Point;

/// The differences' spacing. Their error moves the peak by about its square.
const SPACING: f64 = 1e-3;

/// A quadratic is not trusted further than this.
const LONGEST_STEP: f64 = 1.5;

/// A step this long may be on a slope that flattens towards a boundary, so twice it is tried too.
const LONG_STEP: f64 = 0.3;

const MOST_STEPS: usize = 60;
const MOST_RESCALINGS: usize = 8;

/// Beyond this Fisher's z, ρ no longer changes in its sixth digit.
const MOST_FISHER_Z: f64 = 8.0;

/// The starts that are compared, since a likelihood can have several peaks: values of Fisher's z, and
/// changes in ln σ from a guess that ignores the map.
const START_FISHER_Z: [f64; 4] = [-1.5, 0.0, 1.0, 2.5];
const START_LOG_SD: [f64; 3] = [0.0, -1.0, -2.5];

pub(super) struct Peak {
    pub point: Point,
    pub value: f64,
    /// Minus the Hessian, one step before the end.
    pub curvature: [[f64; 2]; 2],
}

pub(super) struct Search<'a> {
    /// It is `None` where it cannot be computed.
    pub objective: &'a (dyn Fn(Point) -> Option<f64> + Sync),
    pub least_log_sd: f64,
    /// The search ends with a step that gains less than this.
    pub tolerance: f64,
}

impl Search<'_> {
    pub fn value(&self, point: Point) -> f64 {
        let value = (self.objective)(point).filter(|value| value.is_finite());
        value.unwrap_or(f64::NEG_INFINITY)
    }

    /// The best of a few starts about a guess at ln σ.
    pub fn start_near(&self, log_sd: f64) -> Point {
        let starts = START_FISHER_Z.map(|z| START_LOG_SD.map(|change| [log_sd + change, z]));
        let starts = starts.as_flattened();
        let values: Vec<f64> = starts.par_iter().map(|&start| self.value(start)).collect();
        let best = (0..values.len()).max_by(|&one, &other| values[one].total_cmp(&values[other]));
        starts[best.unwrap_or(0)]
    }

    pub fn climb(&self, start: Point) -> Peak {
        let mut peak = Peak {
            point: start,
            value: self.value(start),
            curvature: [[0.0; 2]; 2],
        };
        for _ in 0..MOST_STEPS {
            let Some((gradient, curvature)) = self.derivatives(&peak) else {
                break;
            };
            peak.curvature = curvature;
            let before = peak.value;
            self.search_line(&mut peak, newton_step(gradient, curvature));
            if peak.value - before < self.tolerance {
                break;
            }
        }
        peak
    }

    fn derivatives(&self, at: &Peak) -> Option<([f64; 2], [[f64; 2]; 2])> {
        let [log_sd, fisher_z] = at.point;
        let along = |&[in_sd, in_z]: &[f64; 2]| {
            let [ahead, behind] = [SPACING, -SPACING]
                .map(|length| self.value([log_sd + length * in_sd, fisher_z + length * in_z]));
            let gradient = (ahead - behind) / (2.0 * SPACING);
            let curvature = (2.0 * at.value - ahead - behind) / (SPACING * SPACING);
            (gradient, curvature)
        };
        let directions = [[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
        let (gradients, curvatures): (Vec<f64>, Vec<f64>) =
            directions.par_iter().map(along).unzip();
        let mixed = 0.5 * (curvatures[2] - curvatures[0] - curvatures[1]);
        let curvature = [[curvatures[0], mixed], [mixed, curvatures[1]]];
        mixed
            .is_finite()
            .then_some(([gradients[0], gradients[1]], curvature))
    }

    /// Moves the `peak` by a multiple of `step`, if one is found that gains.
    fn search_line(&self, peak: &mut Peak, step: [f64; 2]) {
        let [log_sd, fisher_z] = peak.point;
        let mut gains = |multiple: f64| {
            let point = [
                (log_sd + multiple * step[0]).max(self.least_log_sd),
                (fisher_z + multiple * step[1]).clamp(-MOST_FISHER_Z, MOST_FISHER_Z),
            ];
            let value = self.value(point);
            let is_better = value > peak.value;
            if is_better {
                peak.point = point;
                peak.value = value;
            }
            is_better
        };

        let is_growing = gains(1.0);
        let length = step[0].hypot(step[1]);
        if length < if is_growing { LONG_STEP } else { SPACING } {
            return;
        }
        let mut multiple = 1.0;
        for _ in 0..MOST_RESCALINGS {
            multiple *= if is_growing { 2.0 } else { 0.5 };
            if gains(multiple) != is_growing {
                break;
            }
        }
    }
}

/// Newton's step along each principal axis of the `curvature`, turned uphill where that is negative.
fn newton_step(gradient: [f64; 2], curvature: [[f64; 2]; 2]) -> [f64; 2] {
    let [[first, mixed], [_, second]] = curvature;
    let (sin, cos) = (0.5 * (2.0 * mixed).atan2(first - second)).sin_cos();
    let mut step = [0.0; 2];
    for [x, y] in [[cos, sin], [-sin, cos]] {
        let eigenvalue = first * x * x + 2.0 * mixed * x * y + second * y * y;
        let length = (gradient[0] * x + gradient[1] * y) / eigenvalue.abs().max(f64::EPSILON);
        let length = length.clamp(-LONGEST_STEP, LONGEST_STEP);
        step[0] += length * x;
        step[1] += length * y;
    }
    step
}
