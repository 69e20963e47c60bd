use rayon::prelude::*;
use wherenext_numerics::stats::{descending_order, quantile_of_sorted};
use wherenext_traits::check;

use crate::Error;

/// The areas' ranks in each posterior draw, from 1 for the highest.
///
/// ```
/// let ranking = wherenext_survey_models::Ranking::of(&[[0.3, 0.2, 0.1], [0.2, 0.4, 0.1]])?;
/// assert_eq!(ranking.top_probabilities(1), [0.5, 0.5, 0.0]);
/// # Ok::<(), wherenext_survey_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Ranking {
    /// For each area, its ranks in increasing order.
    ranks: Vec<Vec<f64>>,
}

impl Ranking {
    /// Ranks each of `draws`, a value for every area. A tie goes to the area listed first.
    pub fn of(draws: &[impl AsRef<[f64]> + Sync]) -> Result<Self, Error> {
        check::not_empty("draws", draws)?;
        let areas = draws[0].as_ref().len();
        for draw in draws {
            check::length("a draw", draw.as_ref().len(), areas)?;
            check::FINITE.all("a draw", draw.as_ref())?;
        }

        let orders: Vec<Vec<usize>> = draws
            .par_iter()
            .map(|draw| descending_order(draw.as_ref()))
            .collect();
        let mut ranks = vec![Vec::with_capacity(draws.len()); areas];
        for order in orders {
            for (above, area) in order.into_iter().enumerate() {
                ranks[area].push((above + 1) as f64);
            }
        }
        ranks
            .par_iter_mut()
            .for_each(|ranks| ranks.sort_unstable_by(f64::total_cmp));
        Ok(Self { ranks })
    }

    /// Each area's probability of being among the `count` highest.
    pub fn top_probabilities(&self, count: usize) -> Vec<f64> {
        let probability = |ranks: &Vec<f64>| {
            let among_top = ranks.partition_point(|&rank| rank <= count as f64);
            among_top as f64 / ranks.len() as f64
        };
        self.ranks.iter().map(probability).collect()
    }

    /// Each area's central interval of ranks.
    pub fn intervals(&self, probability: f64) -> Result<Vec<[f64; 2]>, Error> {
        let tail = 0.5 - 0.5 * check::FRACTION.one("probability", probability)?;
        let shares = [tail, 1.0 - tail];
        let interval = |ranks: &Vec<f64>| shares.map(|share| quantile_of_sorted(ranks, share));
        Ok(self.ranks.iter().map(interval).collect())
    }
}
