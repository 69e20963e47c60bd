//! Making estimates add up to totals that are known.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_numerics::optimize::root;
use wherenext_numerics::slice::{dot, sum};
use wherenext_traits::check;

use crate::beliefs::Beliefs;
use crate::{Error, FayHerriotFit};

/// The search for a step that brackets a total quadruples it at most this many times.
const MOST_WIDENINGS: usize = 40;

/// Known totals of some regions. A region's total is the sum of its areas' values, each times a weight.
/// For rates, the weights are the areas' populations and a total is a count.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    weights: Vec<f64>,
    regions: Vec<Region>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Region {
    name: String,
    areas: Vec<usize>,
    total: f64,
}

impl Totals {
    /// One `total` for all the areas.
    pub fn of_all(weights: &[f64], total: f64) -> Self {
        let areas = (0..weights.len()).collect();
        Self {
            weights: weights.to_vec(),
            regions: vec![Region {
                name: "all areas".into(),
                areas,
                total,
            }],
        }
    }

    /// A total for each of some regions, by name. `regions` has each area's. Areas in a region without a
    /// total stay as they are.
    pub fn of_regions(
        weights: &[f64],
        regions: &[impl ToString],
        totals: &[(impl ToString, f64)],
    ) -> Result<Self, Error> {
        check::length("regions", regions.len(), weights.len())?;
        let mut areas_of: HashMap<String, Vec<usize>> = HashMap::new();
        for (area, region) in regions.iter().enumerate() {
            areas_of.entry(region.to_string()).or_default().push(area);
        }
        let region = |(name, total): &(_, f64)| {
            let name = ToString::to_string(name);
            let problem = format!("`{name}` has two totals, or is no area's region");
            let areas = areas_of.remove(&name).ok_or(Error::Model(problem))?;
            Ok(Region {
                name,
                areas,
                total: *total,
            })
        };
        Ok(Self {
            weights: weights.to_vec(),
            regions: totals.iter().map(region).collect::<Result<_, Error>>()?,
        })
    }

    fn check(&self, areas: usize) -> Result<(), Error> {
        check::length("weights", self.weights.len(), areas)?;
        check::AMOUNT.all("weights", &self.weights)?;
        let each = self.regions.iter().flat_map(|region| &region.areas);
        let covered: Vec<usize> = each.copied().collect();
        check::indices("the regions' areas", &covered, areas)?;
        check::distinct("the regions' areas", &covered)?;
        let totals: Vec<f64> = self.regions.iter().map(|region| region.total).collect();
        Ok(check::BOUNDED.all("totals", &totals)?)
    }
}

/// A fit's estimates once they add up to some [`Totals`].
///
/// Each area's whole distribution is shifted on the model's scale. So rates stay in range, and intervals
/// and chances move with the estimates. An area moves in proportion to its weight times its mean squared
/// error, which is the least change in units of those errors (Wang, Fuller and Qu 2008). One that is
/// known exactly stays. Intervals are not narrowed, since a total often comes from the same survey.
///
/// ```
/// use wherenext_survey_models::{FayHerriot, Scale, Survey, Totals};
///
/// // Simulated vaccination in four districts of 1,000 children, of whom a register counts 3,900.
/// let survey = Survey::from_counts(&[48, 50, 41, 45], &[50; 4])?;
/// let fit = FayHerriot::new(Scale::Logit, &survey).fit()?;
/// let adjusted = fit.benchmarked(&Totals::of_all(&[1000.0; 4], 3900.0))?;
///
/// assert!((1000.0 * adjusted.estimates().iter().sum::<f64>() - 3900.0).abs() < 1e-6);
/// assert!(adjusted.intervals(0.9)?.iter().all(|[_, high]| *high < 1.0));
/// # Ok::<(), wherenext_survey_models::Error>(())
/// ```
#[derive(Debug, Clone)]
#[doc(alias("calibration", "raking", "control totals"))]
pub struct Benchmarked {
    beliefs: Beliefs,
    estimates: Vec<f64>,
}

impl FayHerriotFit {
    /// The estimates and intervals once they add up to some known `totals`.
    pub fn benchmarked(&self, totals: &Totals) -> Result<Benchmarked, Error> {
        Benchmarked::new(self.beliefs.clone(), totals)
    }
}

impl Benchmarked {
    pub(crate) fn new(mut beliefs: Beliefs, totals: &Totals) -> Result<Self, Error> {
        totals.check(beliefs.areas())?;
        for region in &totals.regions {
            let weights: Vec<f64> = region
                .areas
                .iter()
                .map(|&area| totals.weights[area])
                .collect();
            let readiness = |(&area, weight): (&usize, &f64)| weight * beliefs.response(area);
            let shifts: Vec<f64> = region.areas.iter().zip(&weights).map(readiness).collect();
            let total_at = |step: f64| {
                let each = region.areas.par_iter().zip(&shifts).with_min_len(64);
                let mean =
                    |(&area, shift): (&usize, &f64)| beliefs.shifted(area, step * shift).mean;
                dot(&each.map(mean).collect::<Vec<_>>(), &weights)
            };

            let variance = |(&area, weight): (&usize, &f64)| {
                weight * weight * beliefs.shifted(area, 0.0).variance
            };
            let variances: Vec<f64> = region.areas.iter().zip(&weights).map(variance).collect();
            let step = step_to(region.total, sum(&variances), total_at).ok_or_else(|| {
                Error::Model(format!(
                    "no values in range give {} a total of {}",
                    region.name, region.total
                ))
            })?;
            for (&area, shift) in region.areas.iter().zip(shifts) {
                for component in &mut beliefs.components {
                    component.means[area] += step * shift;
                }
            }
        }

        let estimates = (0..beliefs.areas())
            .into_par_iter()
            .map(|area| beliefs.shifted(area, 0.0).mean);
        let estimates: Vec<f64> = estimates.collect();
        check::FINITE.all("the adjusted estimates", &estimates)?;
        Ok(Self { beliefs, estimates })
    }

    /// Each area's estimate.
    pub fn estimates(&self) -> &[f64] {
        &self.estimates
    }

    /// Each area's central interval that holds this `probability`.
    pub fn intervals(&self, probability: f64) -> Result<Vec<[f64; 2]>, Error> {
        self.beliefs.intervals(probability)
    }

    /// Each area's chance of being above `line`.
    pub fn probabilities_above(&self, line: f64) -> Result<Vec<f64>, Error> {
        self.beliefs.probabilities_above(line)
    }
}

/// The step at which an increasing function, whose `gradient` at 0 is given, reaches a `total`.
fn step_to(total: f64, gradient: f64, total_at: impl Fn(f64) -> f64) -> Option<f64> {
    let excess = |step: f64| total_at(step) - total;
    let mut near = (0.0, excess(0.0));
    if near.1.abs() <= 1e-13 * total.abs() {
        return Some(0.0);
    }
    let mut step = -near.1 / gradient;
    for _ in 0..MOST_WIDENINGS {
        let far = Some((step, excess(step))).filter(|far| (far.0 + far.1).is_finite())?;
        if far.1 == 0.0 || far.1.signum() != near.1.signum() {
            let [low, high] = if step > 0.0 { [near, far] } else { [far, near] };
            return Some(root(excess, low, high, 1e-13 * step.abs()));
        }
        near = far;
        step *= 4.0;
    }
    None
}

/// How [`benchmark`] shares the gap to a known total among areas.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Benchmarking {
    /// Every estimate is multiplied by the same factor.
    Ratio,
    /// Every estimate moves by the same amount.
    Difference,
    /// Each moves by its weight times its entry here, a mean squared error, so the least certain move most.
    ByError(Vec<f64>),
}

/// Adjusts bare `estimates` so that their sum, each times its weight, is `total`. For a fit, use its
/// `benchmarked` method, which moves the intervals too.
///
/// If the estimates and their new average all lie from 0 to 1, they are taken as rates. One that would
/// leave that range stops at its end, and the others move further.
///
/// ```
/// use wherenext_survey_models::{Benchmarking, benchmark};
///
/// let rates = benchmark(&[0.125, 0.25], &[800.0, 400.0], 300.0, &Benchmarking::Ratio)?;
/// assert_eq!(rates, [0.1875, 0.375]);
/// # Ok::<(), wherenext_survey_models::Error>(())
/// ```
pub fn benchmark(
    estimates: &[f64],
    weights: &[f64],
    total: f64,
    rule: &Benchmarking,
) -> Result<Vec<f64>, Error> {
    check::FINITE.all("estimates", estimates)?;
    check::length("weights", weights.len(), estimates.len())?;
    check::NON_NEGATIVE.all("weights", weights)?;
    check::FINITE.one("total", total)?;
    let shares = match rule {
        Benchmarking::Ratio => {
            check::NON_NEGATIVE.all("estimates", estimates)?;
            estimates.to_vec()
        }
        Benchmarking::Difference => vec![1.0; estimates.len()],
        Benchmarking::ByError(errors) => {
            check::length("errors", errors.len(), estimates.len())?;
            check::NON_NEGATIVE.all("errors", errors)?;
            errors
                .iter()
                .zip(weights)
                .map(|(error, weight)| error * weight)
                .collect()
        }
    };

    let moved = |step: f64| {
        estimates
            .iter()
            .zip(&shares)
            .map(move |(own, share)| own + step * share)
    };
    let gradient = check::POSITIVE.one(
        "the weight of the areas that can move",
        dot(&shares, weights),
    )?;
    let mut adjusted: Vec<f64> = moved((total - dot(estimates, weights)) / gradient).collect();
    let are_rates = |values: &[f64]| values.iter().all(|&value| check::PROBABILITY.holds(value));
    if are_rates(estimates) && are_rates(&[total / sum(weights)]) && !are_rates(&adjusted) {
        let capped = |step: f64| {
            moved(step)
                .map(|rate| rate.clamp(0.0, 1.0))
                .collect::<Vec<_>>()
        };
        let step = step_to(total, gradient, |step| dot(&capped(step), weights));
        let problem = format!("no rates that this rule can reach have a total of {total}");
        adjusted = capped(step.ok_or(Error::Model(problem))?);
    }
    check::FINITE.all("the adjusted estimates", &adjusted)?;
    Ok(adjusted)
}
