//! Choosing on a large map: a sample of the sites is valued on a sample of the places, and the best
//! few on every place. So nothing is quadratic in the places.

use wherenext_numerics::stats::descending_order;

use super::Situation;
use super::balanced::{View, heavy_members};
use super::stakes::{Stakes, expected_improvement, is_doubtful, leader};
use crate::Error;

/// Up to this many places, every site is valued on every place.
const MOST_UNSAMPLED: usize = 2000;
/// The sizes of the samples. A reading informs an area and not a point, so values change slowly from
/// site to site, and a few hundred find the best area.
const SAMPLED_SITES: usize = 192;
const SAMPLED_PLACES: usize = 768;
/// This many sites are valued again on every place, which takes out the luck of the sample.
pub(super) const FINALISTS: usize = 16;
/// A policy's own scoring may cost far more than that, so a shortlist is shorter.
const SHORTLISTED: usize = 4;

/// Steps of the golden ratio cannot fall in with the period of a grid.
const GOLDEN_STEP: f64 = 0.618_033_988_749_895;

/// About `count` of the `items`, with chances in proportion to their `importance`, and how many each
/// stands for. It takes one from each stratum of equal importance, and uses no random numbers.
fn sample(items: &[usize], count: usize, importance: impl Fn(usize) -> f64) -> Vec<(usize, f64)> {
    if items.len() <= count {
        return items.iter().map(|&item| (item, 1.0)).collect();
    }
    let importances: Vec<f64> = items.iter().map(|&item| importance(item)).collect();
    let stratum = importances.iter().sum::<f64>() / count as f64;
    let mark = |number: usize| number as f64 + (number as f64 * GOLDEN_STEP).fract();

    let mut chosen = Vec::with_capacity(count);
    let mut strata_passed = 0.0;
    let mut marks_passed = 0;
    for (&item, importance) in items.iter().zip(importances) {
        if importance == 0.0 {
            continue;
        }
        let chance = importance / stratum;
        if chance >= 1.0 {
            chosen.push((item, 1.0));
            continue;
        }
        strata_passed += chance;
        let marks_before = marks_passed;
        while mark(marks_passed) < strata_passed {
            marks_passed += 1;
        }
        if marks_passed > marks_before {
            chosen.push((item, (marks_passed - marks_before) as f64 / chance));
        }
    }
    chosen
}

/// Each value's share of their sum, or zeros if that is zero.
fn shares(mut values: Vec<f64>) -> Vec<f64> {
    let total = values.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    for value in &mut values {
        *value /= total;
    }
    values
}

/// The positions of the `count` highest `values`.
pub(super) fn highest(values: &[f64], count: usize) -> Vec<usize> {
    let mut positions = descending_order(values);
    positions.truncate(count);
    positions
}

impl View<'_> {
    /// A spread of `sites`, in order. It is denser where the call or the peak is in doubt, and where
    /// `ease`, the discount for getting there, is high.
    pub fn sample_sites(&self, sites: &[usize], ease: impl Fn(usize) -> f64) -> Vec<usize> {
        let outlook = &self.outlook;
        let leader = leader(outlook, &self.threshold);
        let mut of_calls = vec![0.0; outlook.means.len()];
        let mut of_peak = of_calls.clone();
        for &site in sites {
            let gap = (outlook.means[site] - outlook.means[leader]).abs();
            of_calls[site] = outlook.risks[site];
            of_peak[site] = expected_improvement(gap, outlook.sds[site]).max(0.0);
        }
        let of_calls = shares(of_calls);
        let of_peak = shares(of_peak);

        // Dull ground gets a third of the sample, since it may be on the way to a goal.
        let even = (sites.len() as f64).recip();
        let importance = |site: usize| (of_calls[site] + of_peak[site] + even) * ease(site);
        let chosen = sample(sites, SAMPLED_SITES, importance);
        chosen.into_iter().map(|(site, _)| site).collect()
    }

    /// A sample of the places in doubt, for valuing `sites`, which are also the leader's rivals. Half
    /// of it is spent on the `nearby` places, as the next stop is among those.
    pub fn sample_stakes(&self, sites: &[usize], nearby: &[usize]) -> Stakes<'_> {
        let outlook = &self.outlook;
        let mut nearby_risks = vec![0.0; outlook.risks.len()];
        for &place in nearby {
            nearby_risks[place] = outlook.risks[place];
        }
        let of_nearby = shares(nearby_risks);
        let of_all = shares(outlook.risks.clone());

        let mut doubtful: Vec<usize> = (0..of_all.len()).collect();
        doubtful.retain(|&place| is_doubtful(outlook, place));
        let importance = |place: usize| of_all[place] + of_nearby[place];
        let doubtful = sample(&doubtful, SAMPLED_PLACES, importance);
        Stakes::new(outlook, &self.threshold, &doubtful, sites)
    }
}

impl Situation<'_> {
    pub(super) fn is_large(&self) -> bool {
        self.rules.sites() > MOST_UNSAMPLED
    }

    /// The [`nearby`](Self::nearby) sites that are worth a close look, for a policy whose own scoring
    /// is costly. On a map of up to 2,000 places that is all of them. On a larger one it is the four
    /// where a reading seems to help the calls most, found in time linear in the places.
    pub fn shortlist(&self) -> Result<Vec<usize>, Error> {
        if !self.is_large() || self.nearby.len() <= SHORTLISTED {
            return Ok(self.nearby.to_vec());
        }
        let members = heavy_members(self.belief)?;
        let view = View::of(self, &members)?;
        let best_of = |sites: &[usize], stakes: &Stakes<'_>, count| -> Result<Vec<usize>, Error> {
            let values = view.values(sites, stakes, 0.0)?;
            Ok(highest(&values, count)
                .into_iter()
                .map(|at| sites[at])
                .collect())
        };
        let sites = view.sample_sites(self.nearby, |_| 1.0);
        let finalists = best_of(&sites, &view.sample_stakes(&[], self.nearby), FINALISTS)?;
        let mut shortlist = best_of(&finalists, &view.all_stakes(), SHORTLISTED)?;
        shortlist.sort_unstable();
        Ok(shortlist)
    }
}
