use serde::{Deserialize, Serialize};
use wherenext_numerics::slice::sum;
use wherenext_numerics::stats::quantile;
use wherenext_traits::{Belief, Rng, check};

use super::Survey;
use super::plausible::Plausible;
use super::policy::best;
use crate::{Error, Outlook};

/// The most draws of the whole field that findings may be asked for.
const MOST_DRAWS: usize = 1_000_000;

/// The site that each of three rules declares to be the peak.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hotspots {
    /// The one with the highest posterior mean, which is expected to fall least short of the peak.
    pub by_mean: usize,
    /// The one that is most often the peak in draws of the whole field.
    pub by_draws: usize,
    /// The one with the highest single reading, if there is any.
    pub by_reading: Option<usize>,
}

/// What a survey hands over.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The map: each site's mean, uncertainty, probability of being beyond the line, and call.
    pub outlook: Outlook,
    /// The sites called beyond the line, under the threshold's costs.
    pub flagged_sites: Vec<usize>,
    /// Where the peak is.
    pub hotspots: Hotspots,
    /// The peak's value in each draw of the whole field, on the readings' own scale.
    pub peaks: Vec<f64>,
}

impl Findings {
    /// An interval with this `probability` for the peak's value, wherever it is. It runs low if the
    /// real field has sharper peaks than the belief allows.
    pub fn peak_interval(&self, probability: f64) -> Result<[f64; 2], Error> {
        check::not_empty("peaks", &self.peaks)?;
        check::FINITE.all("peaks", &self.peaks)?;
        let half = 0.5 * check::FRACTION.one("probability", probability)?;
        Ok([0.5 - half, 0.5 + half].map(|level| quantile(&self.peaks, level)))
    }
}

/// A belief's draws, checked.
pub(super) fn draw_fields(
    belief: &dyn Belief,
    count: usize,
    rng: &mut dyn Rng,
) -> Result<Vec<Vec<f64>>, Error> {
    let fields = belief.draw(count, rng)?;
    check::length("the belief's draws", fields.len(), count)?;
    for field in &fields {
        check::length("a draw of the field", field.len(), belief.places())?;
        check::FINITE.one("the sum of a draw of the field", sum(field))?;
    }
    Ok(fields)
}

/// The value of the quantity whose latent value is `latent`, by bisection.
fn natural_value(belief: &dyn Belief, latent: f64) -> f64 {
    if belief.latent_value(latent) == latent {
        return latent;
    }
    // With a negative number's other bits flipped, the bits of all numbers sort as the numbers do.
    let flip = |bits: i64| if bits < 0 { bits ^ i64::MAX } else { bits };
    let number = |rank: i64| f64::from_bits(flip(rank) as u64);
    let mut low = flip(f64::MIN.to_bits() as i64);
    let mut high = flip(f64::MAX.to_bits() as i64);
    while low + 1 < high {
        let middle = low.midpoint(high);
        if belief.latent_value(number(middle)) < latent {
            low = middle;
        } else {
            high = middle;
        }
    }
    number(high)
}

impl<B: Belief> Survey<'_, B> {
    /// The map as it stands.
    pub fn outlook(&self) -> Result<Outlook, Error> {
        Outlook::of(&Plausible::of(&self.belief)?, &self.rules.threshold)
    }

    /// The position of the first of `values` that is furthest on the threshold's side.
    pub(super) fn peak_of(&self, values: &[f64]) -> usize {
        let side = self.rules.threshold.side();
        let mut peak = 0;
        let mut height = f64::NEG_INFINITY;
        for (position, value) in values.iter().enumerate() {
            if side * value > height {
                peak = position;
                height = side * value;
            }
        }
        peak
    }

    pub(super) fn site_of_peak_reading(&self) -> Option<usize> {
        let (sites, values): (Vec<usize>, Vec<f64>) = self.logbook.readings().unzip();
        sites.get(self.peak_of(&values)).copied()
    }

    /// The answers so far, with the peak judged from this many `draws`; a few hundred will do. Every
    /// site gets a call, whether or not the team could get to it.
    pub fn findings(&self, draws: usize) -> Result<Findings, Error> {
        check::count("draws", draws, 1..=MOST_DRAWS)?;
        let outlook = self.outlook()?;
        let sites = 0..self.rules.sites();

        let mut wins = vec![0.0; sites.len()];
        let mut peaks = Vec::with_capacity(draws);
        for field in draw_fields(&self.belief, draws, &mut self.stream("findings"))? {
            let peak = self.peak_of(&field);
            wins[peak] += 1.0;
            peaks.push(natural_value(&self.belief, field[peak]));
        }
        let hotspots = Hotspots {
            by_mean: self.peak_of(&outlook.means),
            by_draws: best(sites.clone(), |site| wins[site]).unwrap_or(0),
            by_reading: self.site_of_peak_reading(),
        };
        Ok(Findings {
            flagged_sites: sites.filter(|&site| outlook.flagged[site]).collect(),
            outlook,
            hotspots,
            peaks,
        })
    }
}
