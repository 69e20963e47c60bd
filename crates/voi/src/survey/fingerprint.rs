//! What a logbook records of how its survey began, so that resuming can check what it is given.

use serde::{Deserialize, Serialize};
use wherenext_traits::{Belief, TravelCost, check};

use super::plausible::Plausible;
use crate::Error;
use crate::field::Field;

/// Coordinates and travel costs may differ by this share, for another processor's rounding.
const MAP_TOLERANCE: f64 = 1e-9;
/// A belief may differ by more, because a field may keep its covariances in single precision.
const BELIEF_TOLERANCE: f64 = 1e-5;

/// How what [`Survey::resume`](super::Survey::resume) was given differs from what the survey began with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Mismatch {
    /// There are more sites, or fewer.
    #[error("it began with {logged} sites, but there are now {given}")]
    SiteCount {
        /// How many there were.
        logged: usize,
        /// How many there are.
        given: usize,
    },
    /// The belief's places have other coordinates.
    #[error("the belief's places are not the sites that it began with, in the same order")]
    Sites,
    /// The travel costs are not the same.
    #[error(
        "the travel costs are not those that it began with. List the same sites in the same order; \
         or, if the roads have changed, use `Survey::retell`"
    )]
    TravelCosts,
    /// The belief has taken in readings since the survey began.
    #[error(
        "the belief already holds {count} of its readings, which would count twice. Pass the belief \
         that it began with"
    )]
    ReadingsHeld {
        /// How many.
        count: usize,
    },
    /// The belief has other means, covariances or noise.
    #[error(
        "the belief is not the one that it began with: its prior or noise differs, its places are in \
         another order, or it has taken in other readings. To change it on purpose, use \
         `Survey::retell`"
    )]
    Belief,
}

/// A list of numbers, in brief. Unlike a hash, it can be compared with a tolerance.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Digest {
    /// The mean of the numbers, each times a weight that depends on its position.
    projection: f64,
    /// The typical size of such a mean.
    scale: f64,
}

impl Digest {
    fn of(values: &[f64]) -> Self {
        let share = (values.len() as f64).recip();
        let mut projection = 0.0;
        let mut mean_size = 0.0;
        for (position, value) in values.iter().enumerate() {
            projection += share * value * weight_at(position);
            mean_size += share * value.abs();
        }
        Self {
            projection,
            scale: mean_size * share.sqrt(),
        }
    }
}

/// An irregular number from −1 to 1, by SplitMix64's mixing. Saved logbooks depend on these.
fn weight_at(position: usize) -> f64 {
    let mut bits = (position as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    f64::from((bits >> 32) as i32) / -f64::from(i32::MIN)
}

fn agree(logged: &[Digest], given: &[Digest], tolerance: f64) -> bool {
    let is_close = |(logged, given): (&Digest, &Digest)| {
        (logged.projection - given.projection).abs() <= tolerance * given.scale
    };
    logged.len() == given.len() && logged.iter().zip(given).all(is_close)
}

/// The sites, the travel costs and the belief at the start of a survey, in brief.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    sites: usize,
    /// For each axis. Empty if the belief has no coordinates.
    coordinates: Vec<Digest>,
    /// Of the costs from the first, middle and last sites.
    travel: Vec<Digest>,
    /// Of its marginals, its covariances with the first site, and its noise.
    belief: Vec<Digest>,
}

impl Fingerprint {
    pub fn of(belief: &dyn Belief, travel: &dyn TravelCost) -> Result<Self, Error> {
        Ok(Self {
            sites: travel.sites(),
            coordinates: coordinate_digests(belief)?,
            travel: travel_digests(travel)?,
            belief: belief_digests(belief)?,
        })
    }

    /// How the `given` map differs from this one, if it does.
    pub fn mismatch_of_map(&self, given: &Self) -> Option<Mismatch> {
        let have_coordinates = !self.coordinates.is_empty() && !given.coordinates.is_empty();
        if have_coordinates && !agree(&self.coordinates, &given.coordinates, MAP_TOLERANCE) {
            Some(Mismatch::Sites)
        } else if !agree(&self.travel, &given.travel, MAP_TOLERANCE) {
            Some(Mismatch::TravelCosts)
        } else {
            None
        }
    }

    pub fn has_belief_of(&self, given: &Self) -> bool {
        agree(&self.belief, &given.belief, BELIEF_TOLERANCE)
    }

    pub fn sites(&self) -> usize {
        self.sites
    }
}

fn coordinate_digests(belief: &dyn Belief) -> Result<Vec<Digest>, Error> {
    let dimension = belief.coordinates(0).map_or(0, <[f64]>::len);
    let mut axes = vec![Vec::with_capacity(belief.places()); dimension];
    for place in 0..belief.places() {
        let coordinates = belief.coordinates(place).unwrap_or_default();
        for (axis, &coordinate) in axes.iter_mut().zip(coordinates) {
            axis.push(coordinate);
        }
    }
    for axis in &axes {
        check::FINITE.all("the belief's coordinates", axis)?;
    }
    Ok(axes.iter().map(|axis| Digest::of(axis)).collect())
}

fn travel_digests(travel: &dyn TravelCost) -> Result<Vec<Digest>, Error> {
    let last = travel.sites() - 1;
    let mut digests = Vec::new();
    for origin in [0, last / 2, last] {
        let costs = travel.costs_from(origin).into_iter();
        let costs: Vec<f64> = costs.map(|cost| cost.unwrap_or(0.0)).collect();
        check::NON_NEGATIVE.all("the travel costs from a site", &costs)?;
        digests.push(Digest::of(&costs));
    }
    Ok(digests)
}

fn belief_digests(belief: &dyn Belief) -> Result<Vec<Digest>, Error> {
    let noise = check::NON_NEGATIVE.one("noise", belief.noise_variance())?;
    let plausible = Plausible::of(belief)?;
    let field = Field::new(&plausible, noise.into())?;
    let marginals = &field.marginals;
    let everywhere: Vec<usize> = (0..belief.places()).collect();
    let covariances = field.pooled(usize::MAX).covariances(&[0], &everywhere)?;

    // Means that are all near zero would have no scale to judge their rounding by.
    let sds: Vec<f64> = marginals
        .pooled_variances
        .iter()
        .map(|variance| variance.sqrt())
        .collect();
    check::FINITE.all("the belief's sds", &sds)?;
    let mut of_means = Digest::of(&marginals.pooled_means);
    let of_sds = Digest::of(&sds);
    of_means.scale += of_sds.scale;
    Ok(vec![
        of_means,
        of_sds,
        Digest::of(&covariances),
        Digest::of(&[noise]),
    ])
}
