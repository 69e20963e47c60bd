use serde::{Deserialize, Serialize};
use wherenext_traits::Term;
use wherenext_traits::term::TermPrior;

use super::regression::{Covariate, Grouping, Regression};
use super::specification::Specification;
use super::{Change, GroupSpread, Priors, SmallAreaDensity};
use crate::{Error, Scale, Survey, Variances};

/// The shape of area effects or of survey errors.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tails {
    /// Normal.
    #[default]
    Normal,
    /// Student's t, with degrees of freedom that are learned.
    StudentT,
}

/// The Bayesian Fay-Herriot family.
///
/// On the model's scale, an area's true value is an intercept, plus covariates, plus zero-sum group
/// effects, plus an area effect. The first survey measures that value. Each other survey measures it
/// plus a common shift plus a normal real [change](Change) of its own. Any area may lack any survey.
///
/// By default the errors are [pooled](Variances::Pooled). Proportions on the logit scale are then binomial
/// on their effective counts. [Events](Survey::from_events) are Poisson. Area effects are independent,
/// unless the model is given [`neighbours`](Self::neighbours).
///
/// Heavy-tailed errors with a single survey will explain real extremes away as flukes, and no
/// diagnostic shows it. A second survey is what tells the two apart.
///
/// ```
/// use wherenext_mcmc::Nuts;
/// use wherenext_survey_models::{Scale, SmallAreaModel, Survey, Tails, Variances};
///
/// // Simulated surveys of 60 areas. The first area's latest finds no cases, but its earlier one did.
/// let sizes = [900.0; 60];
/// let survey = |phase: f64, first: f64| {
///     let rate = |i: usize| if i == 0 { first } else { 0.2 + 0.05 * (i as f64).sin() + 0.02 * (phase * i as f64).cos() };
///     let errors: Vec<f64> = (0..60).map(|i| 0.02 + 0.005 * (phase + f64::from(i)).sin()).collect();
///     Survey::new(&(0..60).map(rate).collect::<Vec<_>>(), &errors)?.sizes(&sizes)
/// };
/// let model = SmallAreaModel::new(Scale::Logit, &survey(2.0, 0.0)?)
///     .other_survey("earlier", &survey(3.0, 0.22)?)
///     .variances(Variances::Smoothed)
///     .survey_errors(Tails::StudentT)
///     .build()?;
///
/// let fit = Nuts::new().sample(&model)?;
/// let areas = model.posterior(fit.draws())?.summaries(0.9)?;
/// assert!(areas[0].median > 0.15);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # The draws
///
/// | Variable | Meaning |
/// |---|---|
/// | `area` | each area's true value, on the model's scale |
/// | `intercept`, each covariate's and grouping's name, `NAME_spread` | the regression |
/// | `area_spread`, `area_freedom`, `error_freedom` | the area effects' scale, and both degrees of freedom |
/// | `spatial`, `spatial_share` | with neighbours: the spatial part of each area's effect, and its share of their variance |
/// | `design_level`, `design_slope`, `design_freedom` | the variance function |
/// | `shift_NAME`, `change_spread_NAME`, `change_NAME` | another survey's shift, and its standardised real changes. It has its own `design_level_NAME` and so on |
/// | `change_spread`, `persistence` | a random walk's spread over one unit of time, or the typical one of correlated changes; an AR(1)'s correlation at the mean gap |
/// | `carry_NAME` | the weights with which effects carry over to another survey: from the first and up to seven added before it, or with times from the next in time towards the first |
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct SmallAreaModel {
    pub(super) scale: Scale,
    pub(super) survey: Survey,
    pub(super) other_surveys: Vec<(String, Survey)>,
    pub(super) covariates: Vec<Covariate>,
    pub(super) groupings: Vec<Grouping>,
    pub(super) area_effects: Tails,
    pub(super) survey_errors: Tails,
    pub(super) variances: Variances,
    pub(super) priors: Option<Priors>,
    #[serde(default)]
    pub(super) terms: Vec<Term>,
    #[serde(default)]
    pub(super) lacks_intercept: bool,
    #[serde(default)]
    pub(super) neighbours: Option<Vec<(usize, usize)>>,
    #[serde(default = "Change::of_first_format")]
    pub(super) change: Change,
}

impl SmallAreaModel {
    /// The most coefficients, group effects included.
    pub const MOST_COEFFICIENTS: usize = 2000;

    /// A model of one survey, with only an intercept and normal area effects. Use [`Scale::Logit`] for
    /// proportions, and [`Scale::Log`] for events and for skewed positive quantities.
    ///
    /// Counts need a scale that keeps a rate in range. If they are given another, and no prior of any kind,
    /// the model works on the logit or log scale instead. [`SmallAreaDensity::scale`] says which.
    pub fn new(scale: Scale, survey: &Survey) -> Self {
        Self {
            scale,
            survey: survey.clone(),
            other_surveys: Vec::new(),
            covariates: Vec::new(),
            groupings: Vec::new(),
            area_effects: Tails::default(),
            survey_errors: Tails::default(),
            variances: Variances::default(),
            priors: None,
            terms: Vec::new(),
            lacks_intercept: false,
            neighbours: None,
            change: Change::default(),
        }
    }

    /// Adds an independent survey of the same areas at another time.
    pub fn other_survey(mut self, name: &str, survey: &Survey) -> Self {
        self.other_surveys.push((name.into(), survey.clone()));
        self
    }

    /// Sets how areas change between the surveys.
    ///
    /// ```
    /// use wherenext_mcmc::Nuts;
    /// use wherenext_survey_models::{Change, Scale, SmallAreaModel, Survey};
    ///
    /// // Simulated counts among 200 people in each of five areas. The first area's rate has risen.
    /// let survey = |cases: [u32; 5]| Survey::from_counts(&cases, &[200; 5]);
    /// let model = SmallAreaModel::new(Scale::Logit, &survey([70, 31, 18, 44, 25])?)
    ///     .other_survey("2022", &survey([48, 35, 20, 41, 22])?)
    ///     .other_survey("2018", &survey([24, 33, 25, 45, 27])?)
    ///     .change(Change::RandomWalk { times: vec![2024.0, 2022.0, 2018.0] })
    ///     .build()?;
    ///
    /// let posterior = model.posterior(Nuts::new().sample(&model)?.draws())?;
    /// assert!(posterior.summaries(0.9)?[0].mean > posterior.summaries_at("2018", 0.9)?[0].mean);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn change(self, change: Change) -> Self {
        Self { change, ..self }
    }

    /// Lets areas borrow from their neighbours, by the BYM2 model of
    /// [Riebler and others (2016)](https://doi.org/10.1177/0962280216660421). `pairs` number the areas
    /// from 0, and one that is listed twice counts once.
    ///
    /// A share of the area effects' variance, with a Beta(½, ½) prior, is then that of a scaled
    /// [`Icar`](wherenext_model::Icar). It sums to zero over each connected set of areas. An island with
    /// no neighbour has an independent effect of the whole variance.
    ///
    /// ```
    /// use wherenext_mcmc::Nuts;
    /// use wherenext_survey_models::{Scale, SmallAreaModel, Survey};
    ///
    /// // Simulated deaths in five districts along a coast, and on an island.
    /// let survey = Survey::from_events(&[31, 22, 9, 6, 3, 4], &[14.0, 13.0, 11.0, 12.0, 10.0, 4.0])?;
    /// let model = SmallAreaModel::new(Scale::Log, &survey)
    ///     .neighbours(&[(0, 1), (1, 2), (2, 3), (3, 4)])
    ///     .build()?;
    ///
    /// let raised = model.posterior(Nuts::new().sample(&model)?.draws())?.probabilities_above(1.0)?;
    /// assert!(raised[0] > 0.95 && raised[4] < 0.2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("BYM2", "BYM", "CAR", "ICAR", "spatial", "disease mapping"))]
    pub fn neighbours(self, pairs: &[(usize, usize)]) -> Self {
        Self {
            neighbours: Some(pairs.to_vec()),
            ..self
        }
    }

    /// Adds a term with an entry for every area. Fails on a kind that is not listed here.
    ///
    /// | Term | Prior |
    /// |---|---|
    /// | [`Term::covariate`], in any units | normal about 0, five times the estimates' spread for each standard deviation of the covariate. The intercept's prior is then for an area at the covariate's mean |
    /// | [`Term::categories`] | effects that sum to zero, ten times as wide as the estimates' spread |
    /// | [`Term::slope`], [`Term::slopes`] | its own |
    ///
    /// That spread is on the model's scale, and is taken as 1 for counts.
    pub fn trend(mut self, term: Term) -> Result<Self, Error> {
        Regression::check_term(&term)?;
        self.terms.push(term);
        Ok(self)
    }

    /// Leaves out the intercept. The first [`Term::categories`] then has a free level for each category.
    pub fn without_intercept(self) -> Self {
        Self {
            lacks_intercept: true,
            ..self
        }
    }

    /// Adds a covariate, whose coefficient is normal about 0 with this standard deviation. Centre
    /// it, so that the intercept's prior means what it says.
    pub fn covariate(mut self, name: &str, values: &[f64], prior_sd: f64) -> Self {
        self.covariates.push(Covariate {
            name: name.into(),
            values: values.to_vec(),
            prior_sd,
        });
        self
    }

    /// Adds an effect for each of the areas' labels. The effects sum to zero.
    pub fn groups(
        mut self,
        name: &str,
        labels: &[impl Ord + ToString],
        spread: GroupSpread,
    ) -> Self {
        self.groupings.push(Grouping::new(name, labels, spread));
        self
    }

    /// Sets the shape of the area effects.
    pub fn area_effects(self, area_effects: Tails) -> Self {
        Self {
            area_effects,
            ..self
        }
    }

    /// Sets the shape of the survey errors, which all surveys share.
    ///
    /// Where a survey would be binomial or Poisson, Student-t errors are on the scale where its variance
    /// does not depend on the rate: the arcsine of the root of a share, or the root of a rate. Their scale
    /// there is that of the effective count. With only a case or two in each area, prefer normal ones.
    pub fn survey_errors(self, survey_errors: Tails) -> Self {
        Self {
            survey_errors,
            ..self
        }
    }

    /// Sets where the sampling variances come from.
    pub fn variances(self, variances: Variances) -> Self {
        Self { variances, ..self }
    }

    /// Sets the priors. By default they are [`Priors::weak`] for the first survey's estimates.
    /// For counts, that is for their overall rate and a standard deviation of 1.
    pub fn priors(self, priors: Priors) -> Self {
        Self {
            priors: Some(priors),
            ..self
        }
    }

    /// Whether any prior was given, which ties the model to the scale that it was asked for.
    pub(super) fn has_given_priors(&self) -> bool {
        let has_prior = |term: &Term| matches!(term.prior(), TermPrior::Normal { .. });
        self.priors.is_some()
            || !self.covariates.is_empty()
            || !self.groupings.is_empty()
            || self.terms.iter().any(has_prior)
    }

    /// Checks the model, and makes the density to sample.
    ///
    /// Fails on a wrong length, an estimate outside the scale, an error of 0 that cannot be pooled, too many
    /// coefficients, a neighbour that does not exist, two surveys at one time, or smoothed variances
    /// without sizes and the logit scale.
    pub fn build(&self) -> Result<SmallAreaDensity, Error> {
        SmallAreaDensity::new(Specification::new(self)?)
    }
}
