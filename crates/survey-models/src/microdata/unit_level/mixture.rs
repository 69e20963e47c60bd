//! The posterior of one area's mean: a mixture of Student distributions, one for each variance ratio.

use wherenext_numerics::{normal, optimize, student};

/// From this many degrees of freedom, a transformation to normality gives chances to within 10⁻⁵.
const NEARLY_NORMAL: f64 = 100.0;

/// A quantile is found to within this share of its bracket.
const TOLERANCE: f64 = 1e-9;

/// A quantile's bracket is doubled at most this often, which reaches any tail of one degree of freedom.
const MOST_DOUBLINGS: usize = 200;

pub(super) struct Part {
    pub weight: f64,
    pub centre: f64,
    pub scale: f64,
}

pub(super) struct Mixture {
    pub parts: Vec<Part>,
    pub degrees_of_freedom: f64,
}

fn student_cdf(score: f64, degrees_of_freedom: f64) -> f64 {
    if degrees_of_freedom < NEARLY_NORMAL {
        return student::log_cdf(score, degrees_of_freedom).value.exp();
    }
    let square = (degrees_of_freedom - 0.5) * (score * score / degrees_of_freedom).ln_1p();
    normal::cdf(square.sqrt().copysign(score))
}

impl Mixture {
    /// The chance of being beyond `line`: above it if `side` is 1, and below it if that is −1.
    pub fn chance_beyond(&self, line: f64, side: f64) -> f64 {
        let mut chance = 0.0;
        for part in &self.parts {
            let gap = side * (part.centre - line);
            let own = if part.scale > 0.0 {
                student_cdf(gap / part.scale, self.degrees_of_freedom)
            } else {
                f64::from(gap > 0.0)
            };
            chance += part.weight * own;
        }
        chance.min(1.0)
    }

    /// The values that leave the chance `tail` below and above them.
    pub fn interval(&self, tail: f64) -> [f64; 2] {
        let by_weight = |a: &&Part, b: &&Part| a.weight.total_cmp(&b.weight);
        let heaviest = self
            .parts
            .iter()
            .max_by(by_weight)
            .unwrap_or(&self.parts[0]);
        [-1.0, 1.0].map(|side| self.line_leaving(tail, side, heaviest))
    }

    /// Steps out from the centre of the part `start` until the line is bracketed, and then finds it.
    fn line_leaving(&self, tail: f64, side: f64, start: &Part) -> f64 {
        if start.scale == 0.0 {
            return start.centre;
        }
        let excess = |line: f64| self.chance_beyond(line, side) - tail;
        let mut near = (start.centre, excess(start.centre));
        let mut step = 2.0 * side * start.scale.copysign(near.1);
        for _ in 0..MOST_DOUBLINGS {
            let far = (near.0 + step, excess(near.0 + step));
            if (far.1 < 0.0) != (near.1 < 0.0) {
                return optimize::root(excess, near, far, TOLERANCE * step.abs());
            }
            near = far;
            step *= 2.0;
        }
        near.0
    }
}
