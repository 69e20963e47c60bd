//! Draws of a field that is known only by its covariances, at any number of places.
//!
//! What a sample of the places, the *knots*, explains is drawn exactly. The rest is drawn in small
//! blocks of related places, each independently of the others. This is the partially independent
//! conditional approximation of Snelson and Ghahramani (2007).

use faer::{Mat, MatRef};
use wherenext_numerics::linalg::{Cholesky, add_product, product};
use wherenext_numerics::slice::dot;
use wherenext_numerics::stream::{Stream, fill_standard_normal};

use crate::data::spread_sample;

/// There are at most this many pairs of a place and a knot. So up to 2,000 places are all knots, and a
/// field's loadings fit in 32 MB.
const MOST_PAIRS: usize = 4_000_000;
const FEWEST_KNOTS: usize = 64;
const LARGEST_BLOCK: usize = 128;

/// The shares of the variances that are tried as jitter. The last allows for a field that keeps its
/// covariances in single precision.
const JITTERS: [f64; 4] = [1e-9, 1e-6, 1e-4, 1e-2];

/// The knots explain a place if they leave it less than this share of its variance.
const NEGLIGIBLE_SHARE: f64 = 1e-6;

#[derive(Clone)]
pub(super) struct KnotRoot {
    /// Each place's loadings on the knots, a column each.
    loadings: Mat<f64>,
    blocks: Vec<Block>,
}

/// Some places, with a square root of the covariances that the knots leave among them.
#[derive(Clone)]
struct Block {
    places: Vec<usize>,
    root: Mat<f64>,
}

impl KnotRoot {
    /// `between` gives the covariances of some places with others. `None` if those of the knots are not
    /// positive definite.
    pub fn of(variances: &[f64], between: impl Fn(&[usize], &[usize]) -> Mat<f64>) -> Option<Self> {
        let everywhere = Vec::from_iter(0..variances.len());
        let knot_count = (MOST_PAIRS / variances.len()).max(FEWEST_KNOTS);
        let mut knots = spread_sample(variances.len(), knot_count);
        knots.retain(|&knot| variances[knot] > 0.0);

        let across = match knots.is_empty() {
            true => Mat::zeros(0, variances.len()),
            false => between(&knots, &everywhere),
        };
        let mut loadings = across.clone();
        if !knots.is_empty() {
            let among = Mat::from_fn(knots.len(), knots.len(), |row, column| {
                across[(row, knots[column])]
            });
            factor(among.as_ref(), &knots, variances)?.whiten(loadings.as_mut());
        }
        if !loadings.is_all_finite() {
            return None;
        }

        let unexplained = |place: usize| {
            let own = loadings.col_as_slice(place);
            variances[place] - dot(own, own)
        };
        let mut related = Vec::new();
        for place in everywhere {
            if unexplained(place) > NEGLIGIBLE_SHARE * variances[place] {
                let nearest = nearest_knots(across.col_as_slice(place), &knots, variances);
                related.push((nearest, place));
            }
        }
        related.sort_unstable();

        let mut blocks = Vec::new();
        let around_each_knot = related.chunk_by(|one, other| one.0[0] == other.0[0]);
        for members in around_each_knot.flat_map(|around| around.chunks(LARGEST_BLOCK)) {
            let places = Vec::from_iter(members.iter().map(|&(_, place)| place));
            let own = Mat::from_fn(knots.len(), places.len(), |knot, member| {
                loadings[(knot, places[member])]
            });
            let mut left = between(&places, &places);
            add_product(left.as_mut(), -1.0, own.transpose(), own.as_ref());
            match factor(left.as_ref(), &places, variances) {
                Some(factor) => blocks.push(Block {
                    places,
                    root: factor.lower().to_owned(),
                }),
                // Approximate covariances may disagree with one another, but each variance still holds.
                None => blocks.extend(places.into_iter().map(|place| Block {
                    places: vec![place],
                    root: Mat::full(1, 1, unexplained(place).sqrt()),
                })),
            }
        }
        Some(Self { loadings, blocks })
    }

    /// Draws `count` fields of mean 0, a column each.
    pub fn draw(&self, count: usize, rng: &mut Stream) -> Mat<f64> {
        let mut white = |rows: usize| {
            let mut white = Mat::zeros(rows, count);
            (0..count).for_each(|draw| fill_standard_normal(rng, white.col_as_slice_mut(draw)));
            white
        };
        let mut fields = product(
            self.loadings.transpose(),
            white(self.loadings.nrows()).as_ref(),
        );
        for block in &self.blocks {
            let rest = product(block.root.as_ref(), white(block.places.len()).as_ref());
            for draw in 0..count {
                for (&place, value) in block.places.iter().zip(rest.col_as_slice(draw)) {
                    fields[(place, draw)] += value;
                }
            }
        }
        fields
    }
}

/// The two knots that a place is most correlated with, from its `covariances` with all of them.
fn nearest_knots(covariances: &[f64], knots: &[usize], variances: &[f64]) -> [usize; 2] {
    let mut best = [(0.0, 0); 2];
    for (covariance, &knot) in covariances.iter().zip(knots) {
        let explained = covariance * covariance / variances[knot];
        if explained > best[0].0 {
            best = [(explained, knot), best[0]];
        } else if explained > best[1].0 {
            best[1] = (explained, knot);
        }
    }
    best.map(|(_, knot)| knot)
}

/// Factors the `covariances` among some `places`, with the least jitter that will do.
fn factor(covariances: MatRef<'_, f64>, places: &[usize], variances: &[f64]) -> Option<Cholesky> {
    JITTERS.iter().find_map(|jitter| {
        let mut raised = covariances.to_owned();
        for (at, &place) in places.iter().enumerate() {
            raised[(at, at)] += jitter * variances[place];
        }
        Cholesky::of(raised.as_ref()).ok()
    })
}
