//! The proportional effect: errors that are larger where the map is high, or where it is low.
//!
//! The readings are put in classes by their leave-one-out means. A class's factor is the root mean square
//! of its standardised errors, over that of them all. Neighbouring classes are pooled until the factors
//! run one way, which is isotonic regression. No curve is assumed, since none suits both a lognormal
//! field and one that is half dry.

use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::{mean, median, rank_correlation, sorted};
use wherenext_traits::check;

use crate::Error;

/// Fewer readings than this cannot give a class's sd to within about a sixth.
const SMALLEST_CLASS: usize = 20;

/// The rank correlation between the means and the errors' sizes must be this many standard errors from
/// 0. A stationary normal field seldom gets so far.
const LEAST_EVIDENCE: f64 = 3.0;

/// Past that the effect comes in smoothly, by this power of the evidence: two thirds of it at 4 standard
/// errors, and 94% at 6.
const ONSET_POWER: i32 = 4;

/// This share of a class's errors, and at least one, count as the next largest. So a few far out in a
/// heavy tail do not set its factor.
const WINSORISED_SHARE: f64 = 0.01;

/// Classes are pooled if their means are closer than this share of their median error. Where the map is
/// flat, leaving out a high reading lowers its mean a little, and that alone would sort the errors.
const RESOLUTION: f64 = 0.3;

/// However quiet a class's readings, the ground between them may not be. No factor is much below this.
const LEAST_FACTOR: f64 = 0.1;

/// A reading against its prediction from all the others.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LeftOut {
    pub mean: f64,
    pub error: f64,
    pub sd: f64,
}

/// What a place's sd is multiplied by, as a function of its mean: linear between some knots, and
/// constant beyond them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ProportionalEffect {
    knots: Vec<Knot>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Knot {
    pub mean: f64,
    pub factor: f64,
}

impl ProportionalEffect {
    /// The effect that some `readings` show, if they clearly show one.
    pub fn estimate(mut readings: Vec<LeftOut>) -> Option<Self> {
        if readings.len() < 2 * SMALLEST_CLASS {
            return None;
        }
        readings.sort_by(|one, other| one.mean.total_cmp(&other.mean));
        let evidence = evidence(&readings)?;
        if evidence.abs() <= LEAST_EVIDENCE {
            return None;
        }
        let classes = classes(&readings, evidence.signum());
        let overall = Class::of(&readings).spread;
        if classes.len() < 2 || overall == 0.0 {
            return None;
        }

        let strength = 1.0 - (LEAST_EVIDENCE / evidence).powi(ONSET_POWER);
        let knot = |class: &Class| Knot {
            mean: class.mean,
            factor: (class.spread / overall).max(LEAST_FACTOR).powf(strength),
        };
        Some(Self {
            knots: classes.iter().map(knot).collect(),
        })
    }

    /// Checks one that was saved.
    pub fn check(&self) -> Result<(), Error> {
        let count = self.knots.len();
        check::count("the proportional effect's knots", count, 2..=usize::MAX)?;
        for knot in &self.knots {
            check::BOUNDED.one("a knot's mean", knot.mean)?;
            check::SCALE.one("a knot's factor", knot.factor)?;
        }
        for pair in self.knots.windows(2) {
            check::POSITIVE.one("the step between knots", pair[1].mean - pair[0].mean)?;
        }
        Ok(())
    }

    /// The knots with the least and the greatest mean.
    pub fn ends(&self) -> [Knot; 2] {
        [self.knots[0], self.knots[self.knots.len() - 1]]
    }

    /// The factor at a place with this `mean`.
    pub fn factor(&self, mean: f64) -> f64 {
        let next = self.knots.partition_point(|knot| knot.mean <= mean);
        let below = self.knots[next.saturating_sub(1)];
        match self.knots.get(next) {
            Some(above) if next > 0 => {
                let share = (mean - below.mean) / (above.mean - below.mean);
                below.factor + share * (above.factor - below.factor)
            }
            _ => below.factor,
        }
    }

    /// The factor at each of some `means`.
    pub fn factors(&self, means: &[f64]) -> Vec<f64> {
        means.iter().map(|&mean| self.factor(mean)).collect()
    }
}

impl LeftOut {
    /// The size of the standardised error.
    fn size(&self) -> f64 {
        self.error.abs() / self.sd
    }
}

/// Spearman's correlation between the means and the errors' sizes, in standard errors.
fn evidence(readings: &[LeftOut]) -> Option<f64> {
    let means: Vec<f64> = readings.iter().map(|reading| reading.mean).collect();
    let sizes: Vec<f64> = readings.iter().map(LeftOut::size).collect();
    let correlation = rank_correlation(&means, &sizes)?;
    Some(correlation * (readings.len() as f64 - 1.0).sqrt())
}

/// Readings with neighbouring means.
struct Class {
    count: usize,
    /// The median of their means.
    mean: f64,
    median_error: f64,
    /// The winsorised root mean square of their standardised errors.
    spread: f64,
}

impl Class {
    fn of(readings: &[LeftOut]) -> Self {
        let count = readings.len();
        let each = |figure: fn(&LeftOut) -> f64| readings.iter().map(figure).collect::<Vec<_>>();
        let mut squares = sorted(&each(|reading| reading.size().powi(2)));
        let kept = count - (WINSORISED_SHARE * count as f64).ceil() as usize;
        let largest_kept = squares[kept - 1];
        squares[kept..].fill(largest_kept);
        Self {
            count,
            mean: median(&each(|reading| reading.mean)),
            median_error: median(&each(|reading| reading.error.abs())),
            spread: mean(&squares).sqrt(),
        }
    }

    /// Whether this is clearly above the class `before`, with a spread that has moved in this `direction`.
    fn follows(&self, before: &Self, direction: f64) -> bool {
        let least_step = RESOLUTION * self.median_error.max(before.median_error);
        self.mean - before.mean > least_step && direction * (self.spread - before.spread) > 0.0
    }
}

/// Classes of `readings` that are in order of their means, with spreads that run in one `direction`.
fn classes(readings: &[LeftOut], direction: f64) -> Vec<Class> {
    // The cube root balances the noise in a class against the change across it, as for a histogram.
    let total = readings.len();
    let count = ((total as f64).cbrt() as usize).min(total / SMALLEST_CLASS);

    let mut classes: Vec<Class> = Vec::new();
    for index in 0..count {
        let end = (index + 1) * total / count;
        let mut class = Class::of(&readings[index * total / count..end]);
        while let Some(before) = classes.pop_if(|before| !class.follows(before, direction)) {
            class = Class::of(&readings[end - class.count - before.count..end]);
        }
        classes.push(class);
    }
    classes
}
