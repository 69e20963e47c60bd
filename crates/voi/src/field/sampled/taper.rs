//! Damps the correlations that chance puts between unrelated places.
//!
//! Each correlation is multiplied by 1 − strength × (1 − similarity). Similarities are inner
//! products of unit vectors, so the result stays positive semi-definite, by Schur's product
//! theorem.
//!
//! What a reading tells of a place goes with their squared correlation. So the strength is set to
//! bring the sum of squared correlations down to an unbiased estimate of the true sum. Of the
//! similarities that can do so, the one that lets through the least noise is taken.

use faer::Mat;
use wherenext_numerics::linalg::product;
use wherenext_numerics::slice::dot;

use super::shape::effective_draws;
use super::{columns_of, some_places};

/// The places that stand for the map when neighbourhoods are compared.
pub(super) const MOST_ANCHORS: usize = 256;
/// A correlation is clear from this many standard errors, which chance reaches once in 2,000 times.
const CLEAR: f64 = 3.5;
/// How many times neighbourhoods may be widened to take in their neighbours'.
const MOST_WIDENINGS: usize = 3;
/// The strength is set on the pairs between this many places and this many others.
const PROBES: usize = 192;
const PARTNERS: usize = 16_384;
/// How far over its target a sum of squares may stay.
const ALLOWED_EXCESS: f64 = 1.02;

#[derive(Clone)]
pub(super) struct Taper {
    strength: f64,
    similarity: Similarity,
}

#[derive(Clone)]
enum Similarity {
    /// The squared correlation itself. It needs no anchor nearby, so it suits short ranges.
    Squared,
    /// The overlap of two neighbourhoods. Each place has a column of weights on the anchors.
    Overlap(Mat<f64>),
}

impl Taper {
    /// `directions` has each place's draws in a column, centred and of length 1.
    pub fn fit(directions: &Mat<f64>) -> Self {
        let chance_variance = 1.0 / (effective_draws(directions) - 1.0);
        let pairs = Pairs::new(directions, chance_variance);
        let mut best = pairs.calibrate(Similarity::Squared);

        let anchors = some_places(directions.ncols(), MOST_ANCHORS, "anchors");
        let mut neighbourhoods = neighbourhoods(directions, &anchors, chance_variance);
        let among_anchors = columns_of(&neighbourhoods, &anchors);
        for widenings in 0..=MOST_WIDENINGS {
            if widenings > 0 {
                neighbourhoods =
                    unit_columns(product(among_anchors.as_ref(), neighbourhoods.as_ref()));
            }
            let rival = pairs.calibrate(Similarity::Overlap(neighbourhoods.clone()));
            if rival.meets_target && rival.noise < best.noise {
                best = rival;
            }
        }
        best.taper
    }

    /// Tapers the `correlations` between the places `rows` and `columns`.
    pub fn apply(&self, rows: &[usize], columns: &[usize], correlations: &mut Mat<f64>) {
        let similarities = self.similarity.between(rows, columns, correlations);
        for at in 0..columns.len() {
            let entries = correlations.col_as_slice_mut(at).iter_mut();
            for (correlation, similarity) in entries.zip(similarities.col_as_slice(at)) {
                *correlation *= 1.0 - self.strength * (1.0 - similarity);
            }
        }
    }
}

impl Similarity {
    fn between(&self, rows: &[usize], columns: &[usize], correlations: &Mat<f64>) -> Mat<f64> {
        match self {
            Self::Squared => Mat::from_fn(rows.len(), columns.len(), |i, j| {
                correlations[(i, j)].powi(2)
            }),
            Self::Overlap(weights) => product(
                columns_of(weights, rows).transpose(),
                columns_of(weights, columns).as_ref(),
            ),
        }
    }
}

/// Each place's weights on the anchors that it is clearly correlated with.
fn neighbourhoods(directions: &Mat<f64>, anchors: &[usize], chance_variance: f64) -> Mat<f64> {
    // Fisher's transformation makes a chance correlation nearly normal.
    let least_square = (CLEAR * chance_variance.sqrt()).tanh().powi(2);
    let mut weights = product(
        columns_of(directions, anchors).transpose(),
        directions.as_ref(),
    );
    for place in 0..weights.ncols() {
        for weight in weights.col_as_slice_mut(place) {
            *weight = (1.0 - least_square / weight.powi(2)).max(0.0);
        }
    }
    unit_columns(weights)
}

fn unit_columns(mut matrix: Mat<f64>) -> Mat<f64> {
    for at in 0..matrix.ncols() {
        let column = matrix.col_as_slice_mut(at);
        let length = dot(column, column).sqrt().max(f64::MIN_POSITIVE);
        column.iter_mut().for_each(|entry| *entry /= length);
    }
    matrix
}

/// A sample of pairs of places.
struct Pairs {
    partners: Vec<usize>,
    probes: Vec<usize>,
    /// 0 for a place with itself.
    correlations: Mat<f64>,
    /// The estimated sum of the true correlations' squares.
    target: f64,
}

struct Calibrated {
    taper: Taper,
    meets_target: bool,
    /// The sum of the taper's squares, to which the noise that it lets through is proportional.
    noise: f64,
}

impl Pairs {
    fn new(directions: &Mat<f64>, chance_variance: f64) -> Self {
        let partners = some_places(directions.ncols(), PARTNERS, "partners");
        let probes = some_places(directions.ncols(), PROBES, "probes");
        let mut correlations = product(
            columns_of(directions, &partners).transpose(),
            columns_of(directions, &probes).as_ref(),
        );

        let mut target = 0.0;
        let bias = chance_variance / (1.0 - chance_variance);
        for (at, probe) in probes.iter().enumerate() {
            let column = correlations.col_as_slice_mut(at);
            if let Ok(itself) = partners.binary_search(probe) {
                column[itself] = 0.0;
            }
            for square in column.iter().map(|r| r * r).filter(|&square| square > 0.0) {
                target += square - bias * (1.0 - square);
            }
        }
        Self {
            partners,
            probes,
            correlations,
            target: target.max(0.0),
        }
    }

    fn calibrate(&self, similarity: Similarity) -> Calibrated {
        let similarities = similarity.between(&self.partners, &self.probes, &self.correlations);
        let mut squares = TaperedSum::default();
        let mut noise = TaperedSum::default();
        for at in 0..self.probes.len() {
            let correlations = self.correlations.col_as_slice(at);
            for (correlation, &similarity) in correlations.iter().zip(similarities.col_as_slice(at))
            {
                squares.add(correlation * correlation, similarity);
                noise.add(f64::from(*correlation != 0.0), similarity);
            }
        }
        let strength = squares.strength_for(self.target);
        Calibrated {
            taper: Taper {
                strength,
                similarity,
            },
            meets_target: squares.at(strength) <= ALLOWED_EXCESS * self.target,
            noise: noise.at(strength),
        }
    }
}

/// A weighted sum of the taper's squares, as a quadratic in its strength.
#[derive(Default)]
struct TaperedSum {
    constant: f64,
    linear: f64,
    quadratic: f64,
}

impl TaperedSum {
    fn add(&mut self, weight: f64, similarity: f64) {
        let distance = 1.0 - similarity;
        self.constant += weight;
        self.linear += weight * distance;
        self.quadratic += weight * distance * distance;
    }

    fn at(&self, strength: f64) -> f64 {
        self.constant - 2.0 * strength * self.linear + strength * strength * self.quadratic
    }

    /// The strength, from 0 to 1, that brings the sum nearest to `target`.
    fn strength_for(&self, target: f64) -> f64 {
        let excess = self.constant - target;
        if excess <= 0.0 {
            return 0.0;
        }
        if self.at(1.0) >= target {
            return 1.0;
        }
        let discriminant = self.linear * self.linear - self.quadratic * excess;
        (excess / (self.linear + discriminant.max(0.0).sqrt())).clamp(0.0, 1.0)
    }
}
