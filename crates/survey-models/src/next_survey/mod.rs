//! Planning the next survey: how many interviews, in which areas.

mod knapsack;
mod prospect;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_traits::check;

use self::knapsack::Choice;
use self::prospect::Prospect;
use crate::beliefs::Beliefs;
use crate::{Error, FayHerriotFit};

/// What the next survey is for.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Aim {
    /// To settle which areas are above this line. An area's loss is its chance of being called wrongly.
    Line(f64),
    /// To bring every area's root mean squared error down to this. An area's loss is how far above the
    /// target it stays, as a multiple of the target.
    StandardError(f64),
    /// The same for that error as a share of the estimate.
    #[doc(alias("CV", "coefficient of variation"))]
    RelativeError(f64),
}

/// The aim and the costs of a further survey, for a fit's `plan` method. They are checked when used.
///
/// New interviews are among the units that were not sampled, and are like the first survey's, with its
/// design effect. Each area is valued on its own, with its estimate taken as normal. What a sample says
/// about the regression or about neighbours is not counted, so a plan does slightly better than it promises.
///
/// ```
/// use wherenext_survey_models::{Aim, FayHerriot, Fieldwork, Scale, Survey};
///
/// // Simulated smokers in samples of 40. The second district is small, and near the line of 25%.
/// let survey = Survey::from_counts(&[2, 10, 22, 11, 1], &[40; 5])?
///     .populations(&[9000.0, 90.0, 9000.0, 9000.0, 9000.0])?;
/// let fit = FayHerriot::new(Scale::Logit, &survey).fit()?;
///
/// let fieldwork = Fieldwork::new(Aim::Line(0.25)).budget(500.0).cost_per_area(50.0);
/// let plan = fit.plan(&fieldwork)?;
/// // The small district is counted in full, and the rest goes to the other one near the line.
/// assert!(matches!(plan.interviews[..], [0, 50, 0, 300..=350, 0]));
/// assert!(plan.loss_after < 0.5 * plan.loss_before);
/// # Ok::<(), wherenext_survey_models::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
#[doc(alias("sample allocation", "sample size", "Neyman allocation"))]
pub struct Fieldwork {
    aim: Aim,
    budget: Option<f64>,
    per_area: Amounts,
    per_interview: Amounts,
    weights: Amounts,
    limits: Option<Amounts>,
}

/// One number for all areas, or one for each. A number or a slice converts to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Amounts {
    /// The same everywhere.
    All(f64),
    /// For each area.
    Each(Vec<f64>),
}

impl From<f64> for Amounts {
    fn from(amount: f64) -> Self {
        Self::All(amount)
    }
}

impl<T: AsRef<[f64]> + ?Sized> From<&T> for Amounts {
    fn from(amounts: &T) -> Self {
        Self::Each(amounts.as_ref().to_vec())
    }
}

impl Amounts {
    fn for_areas(&self, argument: &'static str, areas: usize) -> Result<Vec<f64>, Error> {
        let amounts = match self {
            Self::All(amount) => vec![*amount; areas],
            Self::Each(amounts) => amounts.clone(),
        };
        check::length(argument, amounts.len(), areas)?;
        check::AMOUNT.all(argument, &amounts)?;
        Ok(amounts)
    }
}

/// How many interviews to make in each area, and what they are expected to achieve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SurveyPlan {
    /// For each area. It is never more than the units that are left there.
    pub interviews: Vec<u64>,
    /// What they cost.
    pub cost: f64,
    /// The [aim](Aim)'s weighted loss over all areas, today.
    pub loss_before: f64,
    /// What is expected to be left of it. For a target precision, 0 means that every area reaches it.
    pub loss_after: f64,
    /// Each area's root mean squared error afterwards.
    pub standard_errors: Vec<f64>,
}

impl FayHerriotFit {
    /// The interviews that best serve the aim of some `fieldwork`.
    pub fn plan(&self, fieldwork: &Fieldwork) -> Result<SurveyPlan, Error> {
        fieldwork.plan(&self.beliefs)
    }
}

impl Fieldwork {
    /// Interviews that cost 1 each, with no budget. A target precision is then reached at the least cost,
    /// and a line needs a [`budget`](Self::budget).
    pub fn new(aim: Aim) -> Self {
        Self {
            aim,
            budget: None,
            per_area: 0.0.into(),
            per_interview: 1.0.into(),
            weights: 1.0.into(),
            limits: None,
        }
    }

    /// The most that may be spent.
    pub fn budget(self, cost: f64) -> Self {
        Self {
            budget: Some(cost),
            ..self
        }
    }

    /// What it costs to work in an area at all.
    pub fn cost_per_area(self, costs: impl Into<Amounts>) -> Self {
        Self {
            per_area: costs.into(),
            ..self
        }
    }

    /// What each interview costs.
    pub fn cost_per_interview(self, costs: impl Into<Amounts>) -> Self {
        Self {
            per_interview: costs.into(),
            ..self
        }
    }

    /// Multiplies each area's loss by a weight, such as its population.
    pub fn weights(self, weights: &[f64]) -> Self {
        Self {
            weights: weights.into(),
            ..self
        }
    }

    /// The most interviews in an area. This is needed if the survey has no
    /// [populations](crate::Survey::populations).
    pub fn at_most(self, interviews: impl Into<Amounts>) -> Self {
        Self {
            limits: Some(interviews.into()),
            ..self
        }
    }

    fn limits(&self, beliefs: &Beliefs) -> Result<Vec<f64>, Error> {
        const MOST_INTERVIEWS: f64 = 1e12;
        let unsampled = beliefs.sampling.unsampled.as_deref();
        let mut limits = match (&self.limits, unsampled) {
            (Some(limits), _) => limits.for_areas("at_most", beliefs.areas())?,
            (None, Some(_)) => vec![f64::INFINITY; beliefs.areas()],
            (None, None) => {
                let problem = "a plan needs the survey's `populations`, or a limit from `at_most`";
                return Err(Error::Model(problem.into()));
            }
        };
        for (area, limit) in limits.iter_mut().enumerate() {
            let left = unsampled.map_or(f64::INFINITY, |all| all[area].count + 1e-6);
            *limit = limit.min(left).min(MOST_INTERVIEWS).floor();
        }
        Ok(limits)
    }

    pub(crate) fn plan(&self, beliefs: &Beliefs) -> Result<SurveyPlan, Error> {
        let areas = beliefs.areas();
        let per_area = self.per_area.for_areas("cost_per_area", areas)?;
        let per_interview = self.per_interview.for_areas("cost_per_interview", areas)?;
        let weights = self.weights.for_areas("weights", areas)?;
        let limits = self.limits(beliefs)?;
        let budget = match (self.budget, self.aim) {
            (Some(budget), _) => check::AMOUNT.one("budget", budget)?,
            (None, Aim::Line(_)) => {
                return Err(Error::Model("settling a line needs a `budget`".into()));
            }
            (None, _) => f64::INFINITY,
        };

        let prospects = Prospect::of_each(beliefs, self.aim)?;
        let choices_in = |area: usize| {
            let affordable = (budget - per_area[area]) / per_interview[area].max(1e-200);
            let counts = prospects[area].counts_up_to(limits[area].min(affordable.floor()));
            let losses = prospects[area].losses(&counts);
            let choice = |(&count, loss): (&f64, &f64)| Choice {
                count,
                cost: if count > 0.0 {
                    per_area[area] + per_interview[area] * count
                } else {
                    0.0
                },
                loss: weights[area] * loss,
            };
            counts.iter().zip(&losses).map(choice).collect()
        };
        let choices: Vec<Vec<Choice>> = (0..areas).into_par_iter().map(choices_in).collect();
        let chosen = knapsack::best_within(&choices, budget);

        let each = chosen.iter().zip(&prospects);
        Ok(SurveyPlan {
            interviews: chosen.iter().map(|own| own.count as u64).collect(),
            cost: chosen.iter().map(|own| own.cost).sum(),
            loss_before: check::FINITE
                .one("today's loss", choices.iter().map(|own| own[0].loss).sum())?,
            loss_after: chosen.iter().map(|own| own.loss).sum(),
            standard_errors: each
                .map(|(own, prospect)| prospect.error_after(own.count))
                .collect(),
        })
    }
}
