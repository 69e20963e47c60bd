use serde::{Deserialize, Serialize};
use wherenext_traits::InvalidInput;
use wherenext_traits::check::{self, Requirement};

use super::{Reach, Recommendation};
use crate::field::Pick;
use crate::{Placement, Sensor};

/// A free site is taken to cost this much, so that a gain can be divided by it.
pub(super) const LEAST_COST: f64 = 1e-100;

/// How a plan is judged when there are several fields, such as the fits of rival models.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Across {
    /// By its mean value.
    #[default]
    Average,
    /// By the field that it serves worst, as a share of what a greedy plan for that field alone is worth.
    WorstCase,
}

/// What a plan must respect. It is checked when it is used.
///
/// With no limit and no price, a plan takes every site that gains anything. A site costs 1 unless
/// [`site_costs`](Self::site_costs) says otherwise.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Terms {
    pub(super) count: Option<usize>,
    pub(super) budget: Option<f64>,
    pub(super) price: f64,
    site_costs: Option<Vec<f64>>,
    pub(super) sensors: Vec<Sensor>,
    pub(super) required: Vec<usize>,
    pub(super) forbidden: Vec<usize>,
    pub(super) pending: Vec<(usize, Sensor)>,
    pub(super) spacing: Option<Reach>,
    pub(super) effort: f64,
    pub(super) start: Vec<usize>,
    pub(super) most_new: Option<usize>,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            count: None,
            budget: None,
            price: 0.0,
            site_costs: None,
            sensors: vec![Sensor::default()],
            required: Vec::new(),
            forbidden: Vec::new(),
            pending: Vec::new(),
            spacing: None,
            effort: 1.0,
            start: Vec::new(),
            most_new: None,
        }
    }
}

impl Terms {
    /// The most sites in a recommendation, pending ones included, beyond those that it
    /// [starts from](Self::starting_from).
    pub const MOST_SITES: usize = 500;

    /// No limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// At most this many sites, the required ones included.
    pub fn count(self, sites: usize) -> Self {
        Self {
            count: Some(sites),
            ..self
        }
    }

    /// At most this total cost, the required sites' included.
    pub fn budget(self, cost: f64) -> Self {
        Self {
            budget: Some(cost),
            ..self
        }
    }

    /// What a unit of cost is worth in the units of the loss. The plan then maximises its value less
    /// its priced cost, and so stops when one more site would not pay for itself.
    pub fn price(self, value_per_cost: f64) -> Self {
        Self {
            price: value_per_cost,
            ..self
        }
    }

    /// What a reading costs at each place of the field, before its sensor.
    pub fn site_costs(self, costs: &[f64]) -> Self {
        Self {
            site_costs: Some(costs.to_vec()),
            ..self
        }
    }

    /// The instruments to choose among, one for each site.
    pub fn sensors(self, sensors: &[Sensor]) -> Self {
        Self {
            sensors: sensors.to_vec(),
            ..self
        }
    }

    /// Sites that the plan must have. They need not be candidates, or keep their distance from each other.
    pub fn require(mut self, sites: &[usize]) -> Self {
        self.required.extend(sites);
        self
    }

    /// Candidates that it must not have.
    pub fn forbid(mut self, sites: &[usize]) -> Self {
        self.forbidden.extend(sites);
        self
    }

    /// Sites whose readings are paid for but not yet in. The plan is what best adds to them.
    pub fn pending(mut self, sites: &[usize]) -> Self {
        self.pending
            .extend(sites.iter().map(|&site| (site, Sensor::default())));
        self
    }

    /// Takes an `earlier` stage's sites, with their sensors, as pending. Once its readings are in,
    /// plan on an [`Observed`](crate::Observed) field instead.
    pub fn after(mut self, earlier: &Recommendation) -> Self {
        let sensors = earlier.sensors().iter().copied();
        self.pending
            .extend(earlier.sites().iter().copied().zip(sensors));
        self
    }

    /// Keeps new sites at least `distance` from one another, and from required and pending ones.
    /// `points` has every place of the field.
    pub fn spacing<const D: usize>(self, distance: f64, points: &[[f64; D]]) -> Self {
        Self {
            spacing: Some(Reach::new(distance, points)),
            ..self
        }
    }

    /// Starts the search from these sites, such as today's stations or another method's plan. They need
    /// not be candidates, or keep their distance from each other. If they keep to the other terms, the
    /// result is never worth less. If they are too many or too dear, the least useful go first.
    pub fn starting_from(self, sites: &[usize]) -> Self {
        Self {
            start: sites.to_vec(),
            ..self
        }
    }

    /// At most this many sites that are neither required nor among those that it starts from.
    pub fn most_new(self, sites: usize) -> Self {
        Self {
            most_new: Some(sites),
            ..self
        }
    }

    /// Multiplies how long the search goes on, from 0 to 1,000. With 0 the plan is the greedy one.
    /// At any effort the search stops once it has long gained nothing.
    pub fn effort(self, factor: f64) -> Self {
        Self {
            effort: factor,
            ..self
        }
    }

    pub(super) fn cost(&self, pick: Pick) -> f64 {
        self.site_costs
            .as_ref()
            .map_or(1.0, |costs| costs[pick.site])
            + pick.sensor.cost
    }

    /// What to divide a site's gain by, to tell how promising it is. However low its `cost`, it takes up
    /// one of the plan's sites, which is worth an even share of the budget.
    pub(super) fn burden(&self, cost: f64) -> f64 {
        let sites = self.count.unwrap_or(Self::MOST_SITES).max(1);
        let burden = match self.budget {
            Some(budget) => cost.max(budget / sites as f64),
            None if self.price > 0.0 => cost,
            None => 1.0,
        };
        burden.max(LEAST_COST)
    }

    /// Whether `cost` is within the budget, rounding aside.
    pub(super) fn affords(&self, cost: f64) -> bool {
        self.budget
            .is_none_or(|budget| cost <= budget * (1.0 + 1e-12))
    }

    pub(super) fn are_too_close(&self, site: usize, other: usize) -> bool {
        self.spacing
            .as_ref()
            .is_some_and(|spacing| spacing.joins(site, other))
    }

    pub(super) fn pending_picks(&self) -> impl Iterator<Item = Pick> {
        self.pending
            .iter()
            .map(|&(site, sensor)| Pick { site, sensor })
    }

    /// The most sites that the search can handle, beside the pending ones.
    pub(super) fn capacity(&self) -> usize {
        (Self::MOST_SITES + self.start.len()).min(Placement::MOST_SITES) - self.pending.len()
    }

    pub(super) fn check(&self, places: usize) -> Result<(), InvalidInput> {
        let amount = Requirement::new("between 0 and 10^150", |x| (0.0..=1e150).contains(&x));
        amount.all("budget", self.budget.as_slice())?;
        amount.one("price", self.price)?;
        Requirement::new("between 0 and 1,000", |x| (0.0..=1e3).contains(&x))
            .one("effort", self.effort)?;
        if let Some(costs) = &self.site_costs {
            check::length("site_costs", costs.len(), places)?;
            amount.all("site_costs", costs)?;
        }
        if let Some(spacing) = &self.spacing {
            spacing.check(places)?;
        }

        check::count("the number of sensors", self.sensors.len(), 1..=100)?;
        for sensor in self
            .sensors
            .iter()
            .chain(self.pending.iter().map(|(_, sensor)| sensor))
        {
            amount.all(
                "a sensor's cost, noise factor and added variance",
                &[sensor.cost, sensor.noise_factor, sensor.added_variance],
            )?;
        }
        self.check_sites(places)
    }

    fn check_sites(&self, places: usize) -> Result<(), InvalidInput> {
        let pending: Vec<usize> = self.pending_picks().map(|pick| pick.site).collect();
        check::indices("the required sites", &self.required, places)?;
        check::indices("the forbidden sites", &self.forbidden, places)?;
        check::indices("the pending sites", &pending, places)?;
        check::indices("the starting sites", &self.start, places)?;

        let fixed = [&self.required[..], &pending].concat();
        check::distinct("the required and then the pending sites", &fixed)?;
        let started = [&self.start[..], &pending].concat();
        check::distinct("the starting and then the pending sites", &started)?;
        let barred = self
            .forbidden
            .iter()
            .filter(|site| self.required.contains(site));
        let wanted_and_barred: Vec<usize> = self.required.iter().chain(barred).copied().collect();
        check::distinct(
            "the required and then the forbidden sites",
            &wanted_and_barred,
        )?;

        let most = self.count.unwrap_or(usize::MAX);
        check::count(
            "the number of required sites",
            self.required.len(),
            0..=most,
        )?;
        let name = "the number of required and pending sites";
        check::count(name, fixed.len(), 0..=Self::MOST_SITES)?;
        let name = "the number of starting and pending sites";
        check::count(
            name,
            started.len(),
            0..=Placement::MOST_SITES - Self::MOST_SITES,
        )
        .map(drop)
    }
}
