use serde::{Deserialize, Serialize};
use wherenext_numerics::quadrature::Rule;
use wherenext_traits::check;

use super::{SiteValuer, Update};
use crate::{Error, Placement};

/// The chance of a flip is counted over this many equally likely readings.
const TYPICAL_READINGS: usize = 500;
const READINGS_AT_ONCE: usize = 64;

/// What each possible reading at a site would change. A site has value only where readings that are
/// likely also flip calls.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReadingStrip {
    /// The probability density of each reading.
    pub densities: Vec<f64>,
    /// The total weight of the places whose call it would flip.
    pub flipped: Vec<f64>,
    /// The chance that the reading flips any call, to about 0.002.
    pub flip_chance: f64,
}

impl Placement<'_> {
    /// Looks at the given `readings` of `site`, which are on the field's latent scale.
    pub fn reading_strip(&self, site: usize, readings: &[f64]) -> Result<ReadingStrip, Error> {
        self.problem.check_sites(&[site])?;
        check::FINITE.all("readings", readings)?;
        let network = self.network();
        let valuer = SiteValuer::new(&self.loss.threshold, &network);
        let row = network.rows(&[site])?.remove(0);
        let further = network.site(site, &row)?;
        let forecast = &further.forecast;
        let mut update = Update::default();
        let areas = (0..network.places.len()).collect();
        update.fill(&network, &further, &row, areas);

        let weight_flipped = |after: &[f32]| {
            let mut total = 0.0;
            for (area, &now) in valuer.probabilities.iter().enumerate() {
                if valuer.rule.flags(after[area].into()) != valuer.rule.flags(now) {
                    total += valuer.weights[area];
                }
            }
            total
        };
        let flipped = |readings: &[f64]| {
            let mut totals = Vec::with_capacity(readings.len());
            for some in readings.chunks(READINGS_AT_ONCE) {
                let table = update.probabilities(forecast, some);
                totals.extend(table.chunks(update.stride()).map(weight_flipped));
            }
            totals
        };

        let mut surprises = vec![0.0; forecast.members()];
        let mut weights = surprises.clone();
        let density = |&reading: &f64| {
            forecast.surprises(reading, &mut surprises);
            forecast.posterior(&surprises, &mut weights).exp()
        };
        let typical = forecast.at_scores(Rule::normal_midpoints(TYPICAL_READINGS).nodes());
        let flips = flipped(&typical).into_iter().filter(|&weight| weight > 0.0);
        Ok(ReadingStrip {
            densities: readings.iter().map(density).collect(),
            flipped: flipped(readings),
            flip_chance: flips.count() as f64 / TYPICAL_READINGS as f64,
        })
    }
}
