use wherenext_numerics::quadrature::Rule;

use super::Published;
use super::row_cache::RowCache;
use crate::value::{Network, Row, Site, SiteValuer, Update};
use crate::{Error, Objective};

/// The objective of [`Search::FixedMeans`](crate::Search::FixedMeans).
pub(super) struct FixedMeans<'a> {
    published: &'a Published<'a>,
    network: Network<'a>,
}

impl<'a> FixedMeans<'a> {
    pub fn new(published: &'a Published<'a>) -> Self {
        let places = published.places.clone();
        let network = Network::new(&published.problem.field, &published.loss.threshold, places);
        Self { published, network }
    }

    fn rows(&self, sites: &[usize]) -> Result<Vec<Row>, Error> {
        RowCache::rows(
            &self.published.rows,
            &self.network,
            sites,
            self.published.memory_budget,
        )
    }

    /// The value of one more reading at each of `sites`. `report` hears how many are done.
    pub fn values(
        &self,
        sites: &[usize],
        report: impl Fn(usize) -> Result<(), Error>,
    ) -> Result<Vec<f64>, Error> {
        let shortcuts = &self.published.shortcuts;
        let valuer = SiteValuer::new(&self.published.loss.threshold, &self.network);
        let margin = shortcuts.margin.unwrap_or(0.0);
        let counts = |&area: &usize| {
            let probability = valuer.probabilities[area];
            valuer.weights[area] > 0.0 && margin < probability && probability < 1.0 - margin
        };
        let open: Vec<usize> = (0..self.network.places.len()).filter(counts).collect();
        let midpoints = shortcuts.reading_midpoints.map(Rule::normal_midpoints);

        let value = |update: &mut Update, site: &Site, row: &Row| {
            let is_reached =
                |&area: &usize| shortcuts.reaches(site.place, self.network.places[area]);
            let areas = open.iter().copied().filter(is_reached).collect();
            update.fill(&self.network, site, row, areas);
            match &midpoints {
                Some(midpoints) => value_at_midpoints(&valuer, update, site, midpoints.nodes()),
                None => valuer.value(update, &site.forecast),
            }
        };
        let rows = |sites: &[usize], done| report(done).and_then(|()| self.rows(sites));
        self.network.map_sites(sites, rows, value)
    }
}

/// The fall in the loss, averaged over the readings at these normal `scores`.
fn value_at_midpoints(valuer: &SiteValuer, update: &Update, site: &Site, scores: &[f64]) -> f64 {
    if update.areas.is_empty() {
        return 0.0;
    }
    let table = update.probabilities(&site.forecast, &site.forecast.at_scores(scores));
    let mut total = 0.0;
    for (at, &area) in update.areas.iter().enumerate() {
        let after = table[at..].iter().step_by(update.stride());
        let losses: f64 = after
            .map(|&probability| valuer.rule.loss(probability.into()))
            .sum();
        let now = valuer.rule.loss(valuer.probabilities[area]);
        total += valuer.weights[area] * (now - losses / scores.len() as f64);
    }
    total
}

impl Objective for FixedMeans<'_> {
    fn gains(&mut self, sites: &[usize]) -> Result<Vec<f64>, Error> {
        self.values(sites, |_| Ok(()))
    }

    fn add(&mut self, site: usize) -> Result<(), Error> {
        let row = self.rows(&[site])?.remove(0);
        self.network.pick(self.network.site(site, &row)?, &row);
        Ok(())
    }
}
