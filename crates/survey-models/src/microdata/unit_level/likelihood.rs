//! The restricted likelihood of the ratio λ = σ²ᵤ / σ²ₑ, with its peak and its posterior.
//!
//! Both are sought along the *position* t = asinh √(n λ), where n is the sampled areas' mean size. The
//! prior is flat in t. So it is flat in σᵤ where the areas' effects are lost in their sampling errors,
//! and flat in ln σᵤ where they stand out, which gives the usual Student intervals there. The likelihood
//! is smooth and even in t, so the midpoint rule converges fast, even with a peak at 0.

use faer::Mat;
use wherenext_numerics::linalg::{Cholesky, column, column_mut, product};
use wherenext_numerics::optimize;
use wherenext_numerics::slice::softmax;

use super::summary::Summary;
use crate::Error;
use crate::basis::Regression;

/// The position is first scanned at this step, in case of a second peak. The last step is at a ratio
/// beyond what the values' digits can show.
const SCAN_STEP: f64 = 0.5;
const SCAN_STEPS: usize = 80;

/// The peak's position is found to within this.
const TOLERANCE: f64 = 1e-12;

/// The posterior is cut where its log density is this far below the peak's: 5 standard deviations, if
/// it is normal. The cuts are found to within a step that is small beside any posterior's width.
const DEPTH: f64 = 12.5;
const CUT_TOLERANCE: f64 = 1e-5;

/// The midpoint rule's nodes are at most this far apart, and there are at least this many.
const LONGEST_STEP: f64 = 0.2;
const FEWEST_NODES: usize = 16;

/// Generalised least squares at one ratio.
pub(super) struct Trial {
    pub ratio: f64,
    /// Each area's precision of its mean value, in units of 1/σ²ₑ. It is 0 without a sample.
    pub weights: Vec<f64>,
    /// Its `fitted` values are at the areas' sample means, and its variances in units of σ²ₑ.
    pub regression: Regression,
    pub unit_variance: f64,
    log_likelihood: f64,
}

impl Trial {
    pub fn new(summary: &Summary, ratio: f64) -> Result<Self, Error> {
        let Summary {
            sizes,
            sample_means,
            mean_values,
            within,
            ..
        } = summary;
        let weights: Vec<f64> = sizes
            .iter()
            .map(|size| size / (1.0 + size * ratio))
            .collect();
        let weighted = Mat::from_fn(sizes.len(), sample_means.ncols(), |area, at| {
            weights[area] * sample_means[(area, at)]
        });
        let mut gram = product(weighted.transpose(), sample_means.as_ref());
        let mut coordinates = product(weighted.transpose(), column(mean_values))
            .col_as_slice(0)
            .to_vec();
        for (at, precision) in within.precisions.iter().enumerate() {
            gram[(at, at)] += precision;
            coordinates[at] += precision * within.coordinates[at];
        }
        let precision = Cholesky::of(gram.as_ref())
            .map_err(|_| Error::Model("the covariates are too nearly collinear".into()))?;
        precision.solve(column_mut(&mut coordinates));
        let fitted = product(sample_means.as_ref(), column(&coordinates))
            .col_as_slice(0)
            .to_vec();

        let mut squares = within.residual_squares;
        for (at, precision) in within.precisions.iter().enumerate() {
            squares += precision * (coordinates[at] - within.coordinates[at]).powi(2);
        }
        let mut log_determinants = precision.log_determinant();
        for (area, size) in sizes.iter().enumerate() {
            squares += weights[area] * (mean_values[area] - fitted[area]).powi(2);
            log_determinants += (size * ratio).ln_1p();
        }
        let degrees_of_freedom = summary.degrees_of_freedom();
        Ok(Self {
            ratio,
            weights,
            regression: Regression {
                precision,
                coordinates,
                fitted,
            },
            unit_variance: squares / degrees_of_freedom,
            log_likelihood: -0.5 * (degrees_of_freedom * squares.ln() + log_determinants),
        })
    }

    /// The log likelihood's derivative in the ratio.
    fn gradient(&self, summary: &Summary) -> f64 {
        let variances = self.regression.variances(&summary.sample_means);
        let mut twice = 0.0;
        for (area, weight) in self.weights.iter().enumerate() {
            let residual = summary.mean_values[area] - self.regression.fitted[area];
            let explained = residual * residual / self.unit_variance + variances[area];
            twice += weight * (weight * explained - 1.0);
        }
        0.5 * twice
    }

    /// The large-sample variance of the ratio's estimate, from the Fisher information.
    pub fn ratio_variance(&self, summary: &Summary) -> f64 {
        let sum: f64 = self.weights.iter().sum();
        let squares: f64 = self.weights.iter().map(|weight| weight * weight).sum();
        2.0 / (squares - sum * sum / summary.units)
    }
}

/// A ratio, with its posterior probability.
#[derive(Debug, Clone, Copy)]
pub(super) struct Node {
    pub ratio: f64,
    pub weight: f64,
}

/// The likelihood along the position.
pub(super) struct Profile<'a> {
    summary: &'a Summary,
    mean_size: f64,
    /// Positions in increasing order, with their log likelihoods.
    points: Vec<(f64, f64)>,
}

impl<'a> Profile<'a> {
    /// The trial at the REML estimate, and the ratio's posterior.
    pub fn solve(summary: &'a Summary) -> Result<(Trial, Vec<Node>), Error> {
        let sampled_areas = summary.sizes.iter().filter(|&&size| size > 0.0).count();
        let mut profile = Self {
            summary,
            mean_size: summary.units / sampled_areas as f64,
            points: Vec::new(),
        };
        for step in 0..=SCAN_STEPS {
            let position = SCAN_STEP * step as f64;
            let point = (position, profile.log_likelihood(position));
            profile.points.push(point);
        }

        let peak = profile.peak();
        let best = profile.trial(peak)?;
        let at = profile.points.partition_point(|point| point.0 < peak);
        profile.points.insert(at, (peak, best.log_likelihood));
        let nodes = profile.nodes(best.log_likelihood - DEPTH)?;
        Ok((best, nodes))
    }

    fn ratio(&self, position: f64) -> f64 {
        position.sinh().powi(2) / self.mean_size
    }

    fn trial(&self, position: f64) -> Result<Trial, Error> {
        Trial::new(self.summary, self.ratio(position))
    }

    fn log_likelihood(&self, position: f64) -> f64 {
        self.trial(position)
            .map_or(f64::NEG_INFINITY, |trial| trial.log_likelihood)
    }

    /// The position of the peak beside the highest point of the scan.
    fn peak(&self) -> f64 {
        let by_height = |a: &&(f64, f64), b: &&(f64, f64)| a.1.total_cmp(&b.1);
        let highest = self
            .points
            .iter()
            .max_by(by_height)
            .map_or(0.0, |point| point.0);
        let gradient = |position: f64| {
            self.trial(position)
                .map_or(0.0, |trial| trial.gradient(self.summary))
        };
        let here = gradient(highest);
        let uphill = (highest + SCAN_STEP.copysign(here)).max(0.0);
        let there = gradient(uphill);
        if here * there < 0.0 {
            optimize::root(gradient, (highest, here), (uphill, there), TOLERANCE)
        } else {
            highest
        }
    }

    /// The midpoint rule over the positions whose log likelihood is above `floor`.
    fn nodes(&self, floor: f64) -> Result<Vec<Node>, Error> {
        let no_estimate =
            || Error::Model("the variance between areas has no finite estimate".into());
        let counts = |point: &(f64, f64)| point.1 > floor;
        let first = self
            .points
            .iter()
            .position(counts)
            .ok_or_else(no_estimate)?;
        let last = self
            .points
            .iter()
            .rposition(counts)
            .ok_or_else(no_estimate)?;
        let low = self.cut(first, first.saturating_sub(1), floor);
        let high = self.cut(last, (last + 1).min(self.points.len() - 1), floor);

        let count = FEWEST_NODES.max(((high - low) / LONGEST_STEP).ceil() as usize);
        let step = (high - low) / count as f64;
        let positions = (0..count).map(|node| low + step * (node as f64 + 0.5));
        let mut weights: Vec<f64> = positions
            .clone()
            .map(|own| self.log_likelihood(own))
            .collect();
        if !softmax(&mut weights).is_finite() {
            return Err(no_estimate());
        }
        let node = |(position, weight)| Node {
            ratio: self.ratio(position),
            weight,
        };
        Ok(positions.zip(weights).map(node).collect())
    }

    /// Where the log likelihood falls to `floor`, between two of the points.
    fn cut(&self, inside: usize, outside: usize, floor: f64) -> f64 {
        let [inner, outer] = [inside, outside].map(|at| self.points[at]);
        if inside == outside || !outer.1.is_finite() {
            return inner.0;
        }
        optimize::root(
            |position| self.log_likelihood(position) - floor,
            (inner.0, inner.1 - floor),
            (outer.0, outer.1 - floor),
            CUT_TOLERANCE,
        )
    }
}
