use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wherenext_numerics::stats::{mean, median};
use wherenext_traits::{Variable, check};

use super::wave::Wave;
use super::{Priors, SmallAreaDensity};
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

/// The standard deviation of a grouping's effects.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GroupSpread {
    /// Known.
    Fixed(f64),
    /// Learned, with a half-normal prior of this scale.
    Learned(f64),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Covariate {
    pub name: String,
    pub values: Vec<f64>,
    pub prior_sd: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Grouping {
    pub name: String,
    pub labels: Vec<String>,
    pub of_area: Vec<usize>,
    pub spread: GroupSpread,
}

impl Grouping {
    pub fn variable(&self) -> Variable {
        Variable::labelled(&self.name, &self.labels)
    }

    pub fn spread_name(&self) -> String {
        format!("{}_spread", self.name)
    }

    pub fn scale(&self) -> f64 {
        let (GroupSpread::Fixed(scale) | GroupSpread::Learned(scale)) = self.spread;
        scale
    }
}

/// The Bayesian Fay-Herriot family.
///
/// On the model's scale, an area's true value is an intercept, plus covariates, plus zero-sum group
/// effects, plus an area effect. The first survey measures that value. Each other survey measures it
/// plus a common shift plus a normal real change of its own. Any area may lack any survey.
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
/// | `design_level`, `design_slope`, `design_freedom` | the variance function |
/// | `shift_NAME`, `change_spread_NAME`, `change_NAME` | another survey's shift, and its standardised real changes. It has its own `design_level_NAME` and so on |
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SmallAreaModel {
    pub(super) scale: Scale,
    survey: Survey,
    other_surveys: Vec<(String, Survey)>,
    pub(super) covariates: Vec<Covariate>,
    pub(super) groupings: Vec<Grouping>,
    pub(super) area_effects: Tails,
    pub(super) survey_errors: Tails,
    pub(super) variances: Variances,
    priors: Option<Priors>,
}

/// A model that has passed its checks.
#[derive(Debug)]
pub(super) struct Specification {
    pub model: SmallAreaModel,
    pub waves: Vec<Wave>,
    pub priors: Priors,
    pub areas: usize,
}

impl SmallAreaModel {
    /// The most coefficients, group effects included.
    pub const MOST_COEFFICIENTS: usize = 2000;

    /// The classic model of one survey: normal throughout, with the published variances.
    pub fn new(scale: Scale, survey: &Survey) -> Self {
        let (area_effects, survey_errors) = Default::default();
        let variances = Variances::Published;
        Self {
            scale,
            survey: survey.clone(),
            other_surveys: Vec::new(),
            covariates: Vec::new(),
            groupings: Vec::new(),
            area_effects,
            survey_errors,
            variances,
            priors: None,
        }
    }

    /// Adds an independent survey of the same areas at another time.
    pub fn other_survey(mut self, name: &str, survey: &Survey) -> Self {
        self.other_surveys.push((name.into(), survey.clone()));
        self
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
        let mut numbers: BTreeMap<_, usize> = labels.iter().map(|label| (label, 0)).collect();
        numbers
            .values_mut()
            .enumerate()
            .for_each(|(number, slot)| *slot = number);
        let of_area = labels.iter().map(|label| numbers[label]).collect();
        self.groupings.push(Grouping {
            name: name.into(),
            labels: numbers.keys().map(|label| label.to_string()).collect(),
            of_area,
            spread,
        });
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
    pub fn priors(self, priors: Priors) -> Self {
        Self {
            priors: Some(priors),
            ..self
        }
    }

    /// Checks the model, and makes the density to sample.
    ///
    /// Fails on a wrong length, an estimate outside the scale, too many coefficients, or smoothed
    /// variances without sizes and the logit scale.
    pub fn build(&self) -> Result<SmallAreaDensity, Error> {
        let areas = self.survey.areas();
        for Covariate {
            name,
            values,
            prior_sd,
        } in &self.covariates
        {
            Error::check_column(name, values, areas)?;
            check::POSITIVE
                .one("prior_sd", *prior_sd)
                .map_err(Error::column(name))?;
        }
        for grouping @ Grouping {
            name,
            labels,
            of_area,
            ..
        } in &self.groupings
        {
            let verdict = check::length("labels", of_area.len(), areas).and(check::indices(
                "labels",
                of_area,
                labels.len(),
            ));
            verdict
                .and(check::POSITIVE.one("spread", grouping.scale()))
                .map_err(Error::column(name))?;
        }
        let coefficients = 1
            + self.covariates.len()
            + self
                .groupings
                .iter()
                .map(|grouping| grouping.labels.len())
                .sum::<usize>();
        check::count(
            "the number of coefficients",
            coefficients,
            1..=Self::MOST_COEFFICIENTS,
        )?;
        crate::basis::check_memory(areas, coefficients)?;
        if self.variances == Variances::Smoothed && self.scale != Scale::Logit {
            return Err(Error::Model(
                "smoothed variances need the logit scale".into(),
            ));
        }

        let readings: Vec<(f64, f64)> = self.survey.on(self.scale)?.into_iter().flatten().collect();
        check::count(
            "the number of areas in the first survey",
            readings.len(),
            2..=usize::MAX,
        )?;
        let (values, errors): (Vec<f64>, Vec<f64>) = readings.into_iter().unzip();
        let spread = wherenext_numerics::stats::standard_deviation(&values).max(median(&errors));
        let priors = self.priors.unwrap_or(Priors::weak(mean(&values), spread));
        priors.check()?;
        let named = [(String::new(), &self.survey)].into_iter().chain(
            self.other_surveys
                .iter()
                .map(|(name, survey)| (format!("_{name}"), survey)),
        );
        let waves = named
            .map(|(suffix, survey)| {
                Wave::new(
                    suffix,
                    survey,
                    &self.survey,
                    self,
                    1e-6 * priors.area_spread,
                )
            })
            .collect::<Result<_, _>>()?;
        SmallAreaDensity::new(Specification {
            model: self.clone(),
            waves,
            priors,
            areas,
        })
    }
}
