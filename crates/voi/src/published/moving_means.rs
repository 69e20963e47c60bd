use std::sync::Mutex;

use wherenext_numerics::{map_over, normal, quadrature, vectorized};

use super::Published;
use super::row_cache::RowCache;
use crate::field::Gaussian;
use crate::loss::{Rule, sharpening};
use crate::value::{Network, Row, Site};
use crate::{Error, Objective};

/// With midpoints, no more than this share of a variance is explained.
const MOST_EXPLAINED: f64 = 0.9999;

/// A reading that explains less than this share of an area's variance does not inform it.
const LEAST_EXPLAINED: f32 = 1e-12;

/// The objective of [`Search::MovingMeans`](crate::Search::MovingMeans).
///
/// Each area is taken as one Gaussian. Readings move its mean by a normal amount, whose variance is
/// the share of the area's that they explain, and shares add up pick by pick.
pub(super) struct MovingMeans<'a> {
    published: &'a Published<'a>,
    network: Network<'a>,
    rows: Mutex<RowCache>,
    /// How many standard deviations beyond the line each area's Gaussian is.
    scores: Vec<f64>,
    /// For each member, its weight times its variance of each area over the pooled variance.
    importance: Vec<Vec<f32>>,
    explained: Vec<f64>,
    losses: Vec<f64>,
    midpoints: Option<quadrature::Rule>,
}

/// The Gaussians whose covariances are used, each with its weight.
fn members<'a>(published: &'a Published<'a>) -> Vec<(f64, Gaussian<'a>)> {
    let field = &published.problem.field;
    let Some(stride) = published.shortcuts.member_stride else {
        return vec![(1.0, field.pooled(usize::MAX))];
    };
    let kept = field.marginals.weights.iter().enumerate().step_by(stride);
    let total: f64 = kept.clone().map(|(_, weight)| weight).sum();
    let share = |weight: f64| weight / total.max(f64::MIN_POSITIVE);
    kept.map(|(member, &weight)| (share(weight), field.member(member)))
        .collect()
}

impl<'a> MovingMeans<'a> {
    pub fn new(published: &'a Published<'a>) -> Self {
        let threshold = &published.loss.threshold;
        let outlook = published.outlook();
        let places = &published.places;
        let network = Network::of(members(published), threshold, places.clone());

        let importance = |(number, weight): (usize, &f64)| {
            let variances = network.members[number].gaussian.variances;
            let share = |&at: &usize| (weight * variances[at] / outlook.sds[at].powi(2)) as f32;
            places.iter().map(share).collect()
        };
        // One Gaussian with a skewed mixture's moments can be sure of a call that the mixture doubts.
        let score = |&at: &usize| match published.shortcuts.member_stride {
            None => normal::quantile(outlook.probabilities[at]),
            Some(_) => threshold.score(outlook.means[at], outlook.sds[at].powi(2)),
        };
        let mut search = Self {
            published,
            rows: Mutex::default(),
            scores: places.iter().map(score).collect(),
            importance: network.weights.iter().enumerate().map(importance).collect(),
            explained: vec![0.0; places.len()],
            losses: Vec::new(),
            midpoints: published
                .shortcuts
                .shift_midpoints
                .map(quadrature::Rule::normal_midpoints),
            network,
        };
        search.losses = search.expected_losses(&search.scores, &search.explained);
        search
    }

    fn rows(&self, sites: &[usize]) -> Result<Vec<Row>, Error> {
        RowCache::rows(
            &self.rows,
            &self.network,
            sites,
            self.published.memory_budget,
        )
    }

    fn weight(&self, area: usize) -> f64 {
        self.published
            .loss
            .threshold
            .weight(self.network.places[area])
    }

    /// The areas that a reading at `site` informs, and the share of each one's variance that would
    /// then be explained.
    fn shares(&self, site: &Site, row: &[f32]) -> (Vec<usize>, Vec<f64>) {
        let places = &self.network.places;
        let mut loadings = vec![0.0; places.len()];
        let mut added = vec![0.0; places.len()];
        for (member, importance) in self.importance.iter().enumerate() {
            self.network.loadings(site, row, member, &mut loadings);
            let add =
                |[loading, weight]: [f32; 2], [sum]: [f32; 1]| [sum + weight * loading * loading];
            vectorized(
                #[inline(always)]
                || map_over([&loadings, importance], [&mut added], add),
            );
        }

        let is_informed = |&area: &usize| {
            added[area] > LEAST_EXPLAINED
                && self.weight(area) > 0.0
                && self.published.shortcuts.reaches(site.place, places[area])
        };
        let informed = (0..places.len()).filter(is_informed);
        informed
            .map(|area| (area, self.explained[area] + f64::from(added[area])))
            .unzip()
    }

    /// The loss expected to be left in areas with these scores once these shares are explained.
    fn expected_losses(&self, scores: &[f64], explained: &[f64]) -> Vec<f64> {
        let rule = self.published.loss.threshold.rule();
        match &self.midpoints {
            Some(midpoints) => losses_at_midpoints(rule, scores, explained, midpoints.nodes()),
            None => rule.losses_after(scores, explained),
        }
    }
}

fn losses_at_midpoints(rule: Rule, scores: &[f64], explained: &[f64], shifts: &[f64]) -> Vec<f64> {
    let sharpened = |(score, share): (&f64, &f64)| {
        let share = share.min(MOST_EXPLAINED);
        let factor = sharpening(share);
        ((score * factor) as f32, (share.sqrt() * factor) as f32)
    };
    let (intercepts, slopes): (Vec<f32>, Vec<f32>) =
        scores.iter().zip(explained).map(sharpened).unzip();

    let mut losses = vec![0.0; scores.len()];
    let weight = 1.0 / shifts.len() as f64;
    for &shift in shifts {
        vectorized(
            #[inline(always)]
            || {
                for (loss, (&intercept, slope)) in
                    losses.iter_mut().zip(intercepts.iter().zip(&slopes))
                {
                    let probability = normal::rough_cdf(slope.mul_add(shift as f32, intercept));
                    *loss += weight * rule.loss(probability.into());
                }
            },
        );
    }
    losses
}

impl Objective for MovingMeans<'_> {
    fn gains(&mut self, sites: &[usize]) -> Result<Vec<f64>, Error> {
        let gain = |(): &mut (), site: &Site, row: &Row| {
            let (areas, explained) = self.shares(site, row);
            let scores: Vec<f64> = areas.iter().map(|&area| self.scores[area]).collect();
            let after = areas.iter().zip(self.expected_losses(&scores, &explained));
            after
                .map(|(&area, after)| self.weight(area) * (self.losses[area] - after))
                .sum()
        };
        self.network
            .map_sites(sites, |sites, _| self.rows(sites), gain)
    }

    fn add(&mut self, place: usize) -> Result<(), Error> {
        let row = self.rows(&[place])?.remove(0);
        let site = self.network.site(place, &row)?;
        let (areas, explained) = self.shares(&site, &row);
        for (area, share) in areas.into_iter().zip(explained) {
            self.explained[area] = share;
        }
        self.losses = self.expected_losses(&self.scores, &self.explained);
        self.network.pick(site, &row);
        Ok(())
    }
}
