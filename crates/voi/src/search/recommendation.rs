use serde::{Deserialize, Serialize};
use wherenext_traits::{InvalidInput, check};

use super::run::search;
use super::{Across, Plan, Stop, Terms};
use crate::loss::Valuation;
use crate::{Error, Placement, Sensor, Worth};

/// The plan that a search recommends, and what it is worth.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Recommendation {
    plan: Plan,
    sensors: Vec<Sensor>,
    cost: f64,
    worths: Vec<Worth>,
    ceiling: f64,
}

#[derive(Deserialize)]
struct Unchecked {
    plan: Plan,
    sensors: Vec<Sensor>,
    cost: f64,
    worths: Vec<Worth>,
    ceiling: f64,
}

impl TryFrom<Unchecked> for Recommendation {
    type Error = InvalidInput;

    fn try_from(saved: Unchecked) -> Result<Self, InvalidInput> {
        check::length("sensors", saved.sensors.len(), saved.plan.sites().len())?;
        check::not_empty("worths", &saved.worths)?;
        check::NON_NEGATIVE.all("the cost and the ceiling", &[saved.cost, saved.ceiling])?;
        Ok(Self {
            plan: saved.plan,
            sensors: saved.sensors,
            cost: saved.cost,
            worths: saved.worths,
            ceiling: saved.ceiling,
        })
    }
}

impl Recommendation {
    /// The sites: any required ones, and then each time the one that adds most to those before it.
    pub fn sites(&self) -> &[usize] {
        self.plan.sites()
    }

    /// The sensor at each.
    pub fn sensors(&self) -> &[Sensor] {
        &self.sensors
    }

    /// The sites as a [`Plan`], whose gains are roughly what each adds. They take a mixture as one
    /// Gaussian, and a large map from a sample of its places.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Why there are no more sites.
    pub fn stop(&self) -> Stop {
        self.plan.stop()
    }

    /// What the sites and their sensors cost.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// The joint value, over and above any pending readings. It is worked out afresh over the whole
    /// map, so choosing the best of many sets does not flatter it.
    pub fn worth(&self) -> Worth {
        self.worths[0]
    }

    /// The same in each field, if the plan was made for several.
    pub fn worths(&self) -> &[Worth] {
        &self.worths
    }

    /// The value of perfect information in the first field, which no plan can exceed.
    pub fn ceiling(&self) -> f64 {
        self.ceiling
    }
}

impl<L: Valuation> Placement<'_, L> {
    /// The best `count` sites that the search can find; fewer if candidates or value run out. See
    /// [`recommend`](Self::recommend).
    pub fn choose(&self, count: usize) -> Result<Recommendation, Error> {
        self.recommend(&Terms::new().count(count))
    }

    /// The plan with the highest joint value that the search can find, within `terms`.
    ///
    /// It picks sites greedily, and exchanges them until that gains next to nothing. Pass the whole
    /// map: a large one is searched on a spread of its candidates and a weighted sample of its places,
    /// and then again around the best sites. Time and memory are linear in the places. The search takes
    /// a mixture as one Gaussian, and its best sets then race on common simulated readings, unless they
    /// have over 100 sites.
    ///
    /// There is no guarantee of the optimum, but the result is never worth less than the plan that it
    /// started from. Once it has that plan, cancelling returns its best so far, after the time that it
    /// takes to value it.
    ///
    /// ```
    /// use wherenext_voi::{GaussianField, Placement, Sensor, Stop, Terms, Threshold};
    ///
    /// let field = GaussianField::new(&[0.2; 20], |a, b| 0.8_f64.powi((a - b) as i32))?;
    /// let problem = Placement::new(&field, Threshold::above(0.0), 0.1)?;
    ///
    /// let (cheap, precise) = (Sensor::new(1.0), Sensor::new(0.05).cost(1.5));
    /// let plan = problem.recommend(&Terms::new().budget(8.0).sensors(&[cheap, precise]).require(&[0]).forbid(&[9, 10]))?;
    /// assert!(plan.sites()[0] == 0 && plan.cost() <= 8.0 && plan.stop() == Stop::BudgetSpent);
    /// assert!(plan.worth().value < plan.ceiling());
    /// # Ok::<(), wherenext_voi::Error>(())
    /// ```
    pub fn recommend(&self, terms: &Terms) -> Result<Recommendation, Error> {
        self.recommend_across(&[], Across::Average, terms)
    }

    /// One plan for this problem and `others` over the same places, such as the fits of rival models.
    /// The candidates and the seed are this one's.
    pub fn recommend_across(
        &self,
        others: &[&Placement<'_, L>],
        across: Across,
        terms: &Terms,
    ) -> Result<Recommendation, Error> {
        let mut problems = vec![&self.problem];
        problems.extend(others.iter().map(|other| &other.problem));
        let found = search(&problems, across, terms)?;

        let (offers, gains) = found.market.in_greedy_order(&found.offers)?;
        let picks = found.market.picks(&offers);
        // Costs that use up the budget can add up to a rounding more.
        let cost = found
            .market
            .cost(&offers)
            .min(terms.budget.unwrap_or(f64::INFINITY));
        Ok(Recommendation {
            plan: Plan {
                sites: picks.iter().map(|pick| pick.site).collect(),
                gains,
                ..Plan::empty(found.stop)
            },
            sensors: picks.iter().map(|pick| pick.sensor).collect(),
            cost,
            worths: found.worths,
            ceiling: self.evpi(),
        })
    }
}
