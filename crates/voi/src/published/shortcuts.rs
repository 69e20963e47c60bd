use serde::{Deserialize, Serialize};
use wherenext_traits::{InvalidInput, check};

use crate::search::Reach;

/// Approximations that published analyses use, for reproducing them. None is on by default.
///
/// They apply to the single-site values and greedy searches of a [`Published`](crate::Published) problem.
/// They leave the best sites about right, but can put a lesser site's value out by as much as itself, and they are not needed
/// for speed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Shortcuts {
    pub(super) reading_midpoints: Option<usize>,
    pub(super) shift_midpoints: Option<usize>,
    pub(super) margin: Option<f64>,
    pub(super) member_stride: Option<usize>,
    reach: Option<Reach>,
}

impl Shortcuts {
    /// No shortcuts.
    pub fn none() -> Self {
        Self::default()
    }

    /// Averages a site's value over `count` equally likely readings, instead of integrating.
    pub fn reading_midpoints(self, count: usize) -> Self {
        Self {
            reading_midpoints: Some(count),
            ..self
        }
    }

    /// Likewise for the shift of a mean, in [`Search::MovingMeans`](crate::Search::MovingMeans).
    pub fn shift_midpoints(self, count: usize) -> Self {
        Self {
            shift_midpoints: Some(count),
            ..self
        }
    }

    /// Ignores places whose probability is within `margin` of 0 or 1. Those within half of it at the
    /// start are dropped for good; a fixed-means search applies the whole margin afresh each round.
    pub fn undecided_margin(self, margin: f64) -> Self {
        Self {
            margin: Some(margin),
            ..self
        }
    }

    /// Ignores a reading's effect on places `radius` or more away. `points` has every place.
    pub fn within<const D: usize>(self, radius: f64, points: &[[f64; D]]) -> Self {
        Self {
            reach: Some(Reach::new(radius, points)),
            ..self
        }
    }

    /// In a moving-means search, averages what a reading explains within every `stride`-th member,
    /// and ignores what it says about which member is right.
    pub fn member_stride(self, stride: usize) -> Self {
        Self {
            member_stride: Some(stride),
            ..self
        }
    }

    pub(super) fn check(&self, places: usize) -> Result<(), InvalidInput> {
        for (name, count) in [
            ("reading_midpoints", self.reading_midpoints),
            ("shift_midpoints", self.shift_midpoints),
            ("member_stride", self.member_stride),
        ] {
            check::count(name, count.unwrap_or(1), 1..=100_000)?;
        }
        check::Requirement::new("above 0 and below 0.5", |margin| {
            margin > 0.0 && margin < 0.5
        })
        .all("margin", self.margin.as_slice())?;
        self.reach.iter().try_for_each(|reach| reach.check(places))
    }

    pub(super) fn reaches(&self, site: usize, place: usize) -> bool {
        self.reach
            .as_ref()
            .is_none_or(|reach| reach.joins(site, place))
    }
}
