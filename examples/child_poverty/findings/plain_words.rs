//! The answer, for someone who will not read the rest.

use anyhow::Result;
use serde::Serialize;
use wherenext::io::percent;
use wherenext::numerics::stats::quantile;
use wherenext::survey_models::Posterior;

use super::estimates::Estimates;
use super::official::OfficialComparison;
use super::surprise::Surprises;
use crate::country::{Country, SMALLEST_FIFTH};
use crate::fits::{Fitted, INTERVAL};
use crate::words::first_few;

/// The most counties that one sentence names.
const MAX_NAMED: usize = 10;
/// The rate that the example's chance refers to.
const ONE_IN_TEN: f64 = 0.1;
/// A model never makes anything certain, so a chance is kept this far from 0 and 1.
const LEAST_CHANCE: f64 = 0.01;

#[derive(Serialize)]
pub struct PlainWords {
    pub found: String,
    pub how_sure: String,
}

/// Which counties stand out, and how much the model changes the survey.
pub fn found(
    country: &Country,
    best: &Fitted,
    estimates: &Estimates,
    surprise: &Surprises,
) -> String {
    let standouts = surprise.standouts.iter();
    let (high, low): (Vec<usize>, Vec<usize>) =
        standouts.partition(|&&index| surprise.scores[index] > 0.0);
    let typical_move = estimates.median_move_by_fifth[SMALLEST_FIFTH].unwrap_or(0.0);
    format!(
        "{} {} How many counties stand out depends on how far from expectation counts as normal. \
         Each estimate blends a county's two surveys with what similar counties show. In the \
         smallest fifth of counties, it is typically {:.1} percentage points from the recent \
         survey.",
        standing_out(country, best, &high, "high"),
        standing_out(country, best, &low, "low"),
        100.0 * typical_move
    )
}

/// The counties at `indices`, which stand out in this `direction`.
fn standing_out(country: &Country, best: &Fitted, indices: &[usize], direction: &str) -> String {
    if indices.is_empty() {
        return format!("In no county is child poverty surprisingly {direction}.");
    }
    let mut surveyed = Vec::new();
    let mut expected = Vec::new();
    for &index in indices {
        let county = &country.counties[index];
        surveyed.push(county.recent.estimate);
        if let Some(earlier) = county.earlier {
            surveyed.push(earlier.estimate);
        }
        expected.push(best.counties[index].expected);
    }
    format!(
        "Child poverty is surprisingly {direction} in {}. Surveys there find {} of children \
         poor, where similar counties suggest {}.",
        first_few(&country.names(indices), MAX_NAMED),
        range_of(&surveyed),
        range_of(&expected)
    )
}

/// One county's uncertainty as an example, and the check against the official estimates.
pub fn how_sure(
    country: &Country,
    best: &Fitted,
    posterior: &Posterior,
    surprise: &Surprises,
    official: &OfficialComparison,
) -> Result<String> {
    let largest_zero = country.zeros().first().copied();
    let example = largest_zero.unwrap_or(surprise.most_surprising);
    let county = &country.counties[example];
    let estimate = &best.counties[example];

    let draws = posterior.values(example)?;
    let draws_above = draws.iter().filter(|&&rate| rate > ONE_IN_TEN).count();
    let chance = draws_above as f64 / draws.len() as f64;
    Ok(format!(
        "Take {}, where the recent survey found {}. Its estimate is {}, with an {} interval of \
         {}, and the chance that more than one child in ten there is poor is about {}. {} A bias \
         that both surveys share would not show.",
        county.name,
        percent(county.recent.estimate),
        percent(estimate.median),
        percent(INTERVAL),
        range_of(&estimate.interval),
        percent(chance.clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE)),
        outside_check(official)
    ))
}

fn outside_check(official: &OfficialComparison) -> String {
    let Some(agreement) = official.two_surveys.medians.by_fifth[SMALLEST_FIFTH] else {
        return "The small counties have no official estimates to check against.".into();
    };
    let direction = if agreement.bias < 0.0 {
        "higher"
    } else {
        "lower"
    };
    format!(
        "In small counties the official estimates, which use part of the same data, are on \
         average {:.1} points {direction} than these.",
        100.0 * agreement.bias.abs()
    )
}

/// The lowest and highest of some `rates`, as "10 to 22%", or as "10%" if they round alike.
fn range_of(rates: &[f64]) -> String {
    let lowest = percent(quantile(rates, 0.0));
    let highest = percent(quantile(rates, 1.0));
    if lowest == highest {
        return highest;
    }
    format!("{} to {highest}", lowest.trim_end_matches('%'))
}
