//! How areas vary over time.
//!
//! An area's *effect* at a survey is its true value then, less its regression and the survey's shift.
//! Each effect after the first is a weighted sum of some others, its parents, plus a normal change.

mod linked;
mod steps;

use serde::{Deserialize, Serialize};
use wherenext_traits::check;

use super::Priors;
use crate::Error;

/// With no times, a change depends directly on at most this many before it. The cost is in the square.
const MOST_RECALLED: usize = 7;

/// How each area's true value changes between the surveys of a [`SmallAreaModel`](crate::SmallAreaModel).
///
/// Under all of them, each other survey also has a shift that all areas share. `times` has one entry for
/// each survey in the order added, the first included. They may be in any order and any unit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[doc(alias("time series", "temporal"))]
pub enum Change {
    /// The surveys' changes may be correlated in any way, which is learned: each is a regression on the
    /// area's effect and up to seven changes added before it.
    ///
    /// With just one other survey this is the same as [`Independent`](Self::Independent). With more,
    /// add them in order of time.
    #[default]
    Correlated,
    /// Each other survey's change from the first is independent of the rest. Where change builds up
    /// over several surveys, intervals are then too narrow.
    Independent,
    /// Each area walks away from its value at the earliest survey, with a variance in proportion to the
    /// time. `area_spread` is then that of the earliest survey.
    RandomWalk {
        /// When each survey was taken.
        times: Vec<f64>,
    },
    /// Each area's effect is a stationary AR(1) process about the regression. Its correlation falls
    /// geometrically with time, and has a uniform prior at the surveys' mean gap.
    #[doc(alias = "autoregressive")]
    Ar1 {
        /// When each survey was taken.
        times: Vec<f64>,
    },
}

impl Change {
    /// What a saved model has if it names none.
    pub(super) fn of_first_format() -> Self {
        Self::Independent
    }
}

/// Which effects each one is made from.
#[derive(Debug)]
pub(super) struct Links {
    /// The other surveys, each after its parents.
    pub order: Vec<usize>,
    /// For each survey, in increasing order. Of any two, the first is a parent of the second.
    pub parents: Vec<Vec<usize>>,
    /// Each survey's time from its parent, if there are times.
    gaps: Vec<f64>,
    /// For a random walk: each survey's time since the earliest.
    ages: Vec<f64>,
}

impl Links {
    /// `None` if the changes are independent.
    pub fn new(change: &Change, surveys: usize) -> Result<Option<Self>, Error> {
        match change {
            Change::Independent => Ok(None),
            Change::Correlated if surveys <= 2 => Ok(None),
            Change::Correlated => {
                let parents = |own: usize| {
                    let first = (own > 0).then_some(0);
                    first
                        .into_iter()
                        .chain(own.saturating_sub(MOST_RECALLED).max(1)..own)
                        .collect()
                };
                Ok(Some(Self {
                    order: (1..surveys).collect(),
                    parents: (0..surveys).map(parents).collect(),
                    gaps: Vec::new(),
                    ages: Vec::new(),
                }))
            }
            Change::RandomWalk { times } | Change::Ar1 { times } => {
                check::count("the number of surveys over time", surveys, 2..=usize::MAX)?;
                check::length("times", times.len(), surveys)?;
                check::MODERATE.all("times", times)?;
                let mut links = Self::in_time(times)?;
                if matches!(change, Change::RandomWalk { .. }) {
                    let earliest = times.iter().copied().fold(f64::INFINITY, f64::min);
                    links.ages = times.iter().map(|time| time - earliest).collect();
                }
                Ok(Some(links))
            }
        }
    }

    /// Each survey's parent is the next in time towards the first survey.
    fn in_time(times: &[f64]) -> Result<Self, Error> {
        let mut order: Vec<usize> = (1..times.len()).collect();
        let distance = |survey: usize| (times[survey] - times[0]).abs();
        order.sort_by(|&one, &other| distance(one).total_cmp(&distance(other)));

        let mut parents = vec![Vec::new(); times.len()];
        let mut gaps = vec![0.0; times.len()];
        let mut outermost = [0, 0];
        for &survey in &order {
            let side = usize::from(times[survey] > times[0]);
            let parent = std::mem::replace(&mut outermost[side], survey);
            parents[survey].push(parent);
            gaps[survey] = (times[survey] - times[parent]).abs();
            if !check::SCALE.holds(gaps[survey]) {
                let time = times[survey];
                return Err(Error::Model(format!(
                    "surveys {parent} and {survey} are both at time {time}"
                )));
            }
        }
        Ok(Self {
            order,
            parents,
            gaps,
            ages: Vec::new(),
        })
    }

    /// For a random walk: the time that areas have walked by the first survey.
    pub fn walked(&self) -> Option<f64> {
        self.ages.first().copied()
    }

    /// For a random walk: the half-normal scale of its spread over one unit of time.
    pub fn walk_scale(&self, priors: &Priors) -> f64 {
        priors.change_spread / self.mean_gap().sqrt()
    }

    fn mean_gap(&self) -> f64 {
        self.gaps.iter().sum::<f64>() / self.order.len() as f64
    }
}
