use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::median;
use wherenext_traits::check;

use crate::Error;

/// A polish settles within a few sweeps or else cycles, so more than this would only waste time.
const MOST_SWEEPS: usize = 10_000;

/// Readings split into a level for each area and an offset for each source, such as a trip, an
/// instrument or an interviewer, by Tukey's median polish. Outliers barely move either.
///
/// ```
/// // The second instrument reads 1 high, and has one wild reading.
/// let values = [5.0, 7.0, 9.0, 6.0, 8.0, 99.0, 5.0, 7.0, 9.0];
/// let areas = [0, 1, 2, 0, 1, 2, 0, 1, 2];
/// let instruments = [0, 0, 0, 1, 1, 1, 2, 2, 2];
/// let polish = wherenext_survey_models::MedianPolish::of(&values, &areas, &instruments, 30)?;
/// assert_eq!(polish.levels, [5.0, 7.0, 9.0]);
/// assert_eq!(polish.offsets, [0.0, 1.0, 0.0]);
/// # Ok::<(), wherenext_survey_models::Error>(())
/// ```
///
/// The method is Tukey's (1977).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[doc(alias = "medpolish")]
pub struct MedianPolish {
    /// Each area's median, once the offsets are taken away.
    pub levels: Vec<f64>,
    /// Each source's offset. Their median is 0.
    pub offsets: Vec<f64>,
    /// The most that a level moved in the last sweep. The polish need not settle exactly.
    pub last_change: f64,
}

/// For each group, the positions of its readings.
fn members(
    argument: &'static str,
    groups: &[usize],
    readings: usize,
) -> Result<Vec<Vec<usize>>, Error> {
    check::length(argument, groups.len(), readings)?;
    check::indices(argument, groups, readings)?;
    let count = groups.iter().max().map_or(0, |last| last + 1);
    let mut members = vec![Vec::new(); count];
    for (at, &group) in groups.iter().enumerate() {
        members[group].push(at);
    }
    let sizes: Vec<f64> = members.iter().map(|own| own.len() as f64).collect();
    check::POSITIVE.all("the groups' numbers of readings", &sizes)?;
    Ok(members)
}

/// Each group's median of the `values`, less the `effects` of the `others` that they also belong to.
fn medians(values: &[f64], groups: &[Vec<usize>], others: &[usize], effects: &[f64]) -> Vec<f64> {
    let residual = |&at: &usize| values[at] - effects[others[at]];
    let of_group = |members: &Vec<usize>| {
        let residuals: Vec<f64> = members.iter().map(residual).collect();
        median(&residuals)
    };
    groups.iter().map(of_group).collect()
}

impl MedianPolish {
    /// Alternates the two sets of medians, starting with the areas', for at most `sweeps` rounds (up
    /// to 10,000). Areas and sources are numbered from 0, and each number must have a reading.
    pub fn of(
        values: &[f64],
        areas: &[usize],
        sources: &[usize],
        sweeps: usize,
    ) -> Result<Self, Error> {
        check::not_empty("values", values)?;
        check::BOUNDED.all("values", values)?;
        let by_area = members("areas", areas, values.len())?;
        let by_source = members("sources", sources, values.len())?;
        check::count("sweeps", sweeps, 1..=MOST_SWEEPS)?;

        let offsets = vec![0.0; by_source.len()];
        let mut polish = Self {
            levels: medians(values, &by_area, sources, &offsets),
            offsets,
            last_change: 0.0,
        };
        for _ in 0..sweeps {
            let mut offsets = medians(values, &by_source, areas, &polish.levels);
            let middle = median(&offsets);
            for offset in &mut offsets {
                *offset -= middle;
            }
            let levels = medians(values, &by_area, sources, &offsets);
            let mut last_change: f64 = 0.0;
            for (new, old) in levels.iter().zip(&polish.levels) {
                last_change = last_change.max((new - old).abs());
            }
            polish = Self {
                levels,
                offsets,
                last_change,
            };
            if last_change == 0.0 {
                break;
            }
        }
        Ok(polish)
    }
}
