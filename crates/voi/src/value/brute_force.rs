use faer::MatRef;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_numerics::linalg::Cholesky;
use wherenext_numerics::stats::descending_order;
use wherenext_numerics::stream::{Stream, categorical, standard_normal, stream, subseed};
use wherenext_traits::Estimate;

use super::{SiteValuer, Update};
use crate::error::in_order;
use crate::field::{Gaussian, Pick};
use crate::{Error, Placement};

/// The check covers this many places: those that the reading tells most about.
const PLACES: usize = 150;
/// The control takes the reading's noise variance to be this many times smaller than it is.
const OVERTRUST: f64 = 25.0;

/// A site's value by formula, beside a count of real mistakes in simulated worlds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct BruteForce {
    /// The value by formula, over the places that the check covers.
    pub formula: f64,
    /// The loss actually avoided there.
    pub simulated: Estimate,
    /// The same when the reading is believed 25 times more precise than it is. This should fall
    /// short of the formula; if it does not, the check had no power to fail.
    pub overtrusting_control: Estimate,
}

impl BruteForce {
    /// Whether the formula is within three standard errors of the simulation.
    pub fn agrees(&self) -> bool {
        self.simulated.agrees_with(self.formula, 3.0)
    }

    /// Whether the control falls short of the formula by more than three standard errors.
    pub fn control_fails(&self) -> bool {
        self.overtrusting_control.value + 3.0 * self.overtrusting_control.standard_error
            < self.formula
    }
}

impl Placement<'_> {
    /// Tests one site's value: draws a true field and a reading of it, makes the calls, and counts
    /// the mistakes. It covers the 150 undecided places that the reading tells most about.
    pub fn brute_force(&self, site: usize) -> Result<BruteForce, Error> {
        let problem = &self.problem;
        problem.check_sites(&[site])?;
        let mut network = self.network();
        let valuer = SiteValuer::new(&self.loss.threshold, &network);
        let row = network.rows(&[site])?.remove(0);
        let width = network.places.len();
        let information = |area| {
            row[area..]
                .iter()
                .step_by(width)
                .map(|&x| f64::from(x * x))
                .sum()
        };
        let mut areas = descending_order(&(0..width).map(information).collect::<Vec<_>>());
        areas.truncate(PLACES);

        let mut beliefs = Vec::new();
        for noise_factor in [1.0, 1.0 / OVERTRUST] {
            network.sensor.noise_factor = noise_factor;
            let reading = network.site(site, &row)?;
            let mut update = Update::default();
            update.fill(&network, &reading, &row, areas.clone());
            beliefs.push((reading.forecast, update));
        }

        // The site comes last, even if it is also among the areas.
        let places: Vec<usize> = areas
            .iter()
            .map(|&at| network.places[at])
            .chain([site])
            .collect();
        let avoided = |belief: usize, truth: &[f64], reading: f64| {
            let (forecast, update) = &beliefs[belief];
            let after = update.probabilities(forecast, &[reading]);
            let mut total = 0.0;
            for (at, &area) in areas.iter().enumerate() {
                let [now, then] = [valuer.probabilities[area], after[at].into()];
                let change = f64::from(valuer.rule.flags(then)) - f64::from(valuer.rule.flags(now));
                let is_beyond = self.loss.threshold.score(truth[at], 0.0) > 0.0;
                total +=
                    valuer.weights[area] * change * valuer.rule.advantage(1.0, is_beyond.into());
            }
            total
        };

        let weights = &problem.field.marginals.weights;
        let mut worlds: Vec<Vec<Stream>> = vec![Vec::new(); weights.len()];
        let seed = subseed(problem.seed, "brute force");
        for mut rng in (0..problem.simulations).map(|number| stream(seed, number)) {
            worlds[categorical(&mut rng, weights)].push(rng);
        }
        let play = |(member, worlds): (usize, Vec<Stream>)| {
            problem.report(member, weights.len())?;
            let gaussian = problem.field.member(member);
            let draw = sampler(&gaussian, &places).ok_or(Error::not_definite(member, site))?;
            let noise_sd = gaussian.noise(Pick::at(site)).sqrt();
            let in_world = |mut rng: Stream| {
                let truth = draw(&mut rng);
                let reading = truth[areas.len()] + noise_sd * standard_normal(&mut rng);
                (avoided(0, &truth, reading), avoided(1, &truth, reading))
            };
            Ok(worlds.into_par_iter().map(in_world).collect::<Vec<_>>())
        };
        let played = worlds
            .into_par_iter()
            .enumerate()
            .filter(|(_, own)| !own.is_empty());
        let gains = in_order(played.map(play))?;

        let (honest, misled): (Vec<f64>, Vec<f64>) = gains.into_iter().flatten().unzip();
        let (forecast, update) = &mut beliefs[0];
        Ok(BruteForce {
            formula: valuer.value(update, forecast),
            simulated: Estimate::mean_of(&honest),
            overtrusting_control: Estimate::mean_of(&misled),
        })
    }
}

/// A function that draws the truth at some `places`. The check is meant to be independent of the
/// formula, so this is a plain Cholesky factor, and `None` if there is none.
fn sampler(gaussian: &Gaussian<'_>, places: &[usize]) -> Option<impl Fn(&mut Stream) -> Vec<f64>> {
    let correlations = gaussian.correlations(places, places).ok()?;
    let matrix = MatRef::from_column_major_slice(&correlations, places.len(), places.len());
    let (factor, _) = Cholesky::with_jitter(matrix).ok()?;
    Some(move |rng: &mut Stream| {
        let scores = factor.draw(rng).into_iter().zip(places);
        scores
            .map(|(score, &at)| gaussian.means[at] + score * gaussian.variances[at].sqrt())
            .collect()
    })
}
