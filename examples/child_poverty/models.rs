//! The study's five models.

use wherenext::numerics::stats::{mean, population_standard_deviation};
use wherenext::survey_models::{GroupSpread, Priors, Scale, SmallAreaModel, Tails, Variances};

use crate::country::{Country, MIN_SPREAD, POPULATION_PARAMETER};

// The priors are the study's, on the logit scale unless they say otherwise.

/// The mean and standard deviation of the intercept: a typical rate near 18%.
const INTERCEPT: [f64; 2] = [-1.5, 1.0];
/// The scale of each coefficient and set of effects, and of the shift between the surveys.
const EFFECT_SCALE: f64 = 0.5;
/// The scale of a county's own change between the surveys.
const CHANGE_SCALE: f64 = 0.3;
/// The median design effect. It is large because sizes count all children, not those sampled.
const DESIGN_EFFECT: f64 = 20.0;
const LOG_DESIGN_EFFECT_SD: f64 = 1.0;

/// Each model adds one thing to the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Model {
    /// Fay and Herriot's, with the published variances.
    Classic,
    /// Adds smoothed variances, and zeros as censored.
    OneNormal,
    /// Adds Student-t survey errors.
    OneT,
    /// Adds Student-t county effects.
    OneTT,
    /// Adds the earlier survey.
    TwoSurveys,
}

impl Model {
    pub const ALL: [Self; 5] = [
        Self::Classic,
        Self::OneNormal,
        Self::OneT,
        Self::OneTT,
        Self::TwoSurveys,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Classic => "classic",
            Self::OneNormal => "one_normal",
            Self::OneT => "one_t",
            Self::OneTT => "one_t_t",
            Self::TwoSurveys => "two_surveys",
        }
    }

    pub fn has_heavy_tails(self) -> bool {
        self >= Self::OneT
    }

    /// This model of a `country`'s surveys.
    pub fn of(self, country: &Country) -> SmallAreaModel {
        let mut model = self.regression(country);
        if self >= Self::OneNormal {
            model = model.variances(Variances::Smoothed);
        }
        if self >= Self::OneT {
            model = model.survey_errors(Tails::StudentT);
        }
        if self >= Self::OneTT {
            model = model.area_effects(Tails::StudentT);
        }
        if self >= Self::TwoSurveys {
            model = model.other_survey("18", &country.earlier);
        }
        model
    }

    fn regression(self, country: &Country) -> SmallAreaModel {
        let log_population = standardised(&country.column(|county| county.population.ln()));
        let rurality = country.column(|county| county.rurality);
        let states = country.column(|county| county.state.clone());
        let mut model = SmallAreaModel::new(Scale::Logit, &country.recent)
            .variances(Variances::Published)
            .covariate(POPULATION_PARAMETER, &log_population, EFFECT_SCALE)
            .groups("rurality", &rurality, GroupSpread::Fixed(EFFECT_SCALE))
            .groups("state", &states, GroupSpread::Learned(EFFECT_SCALE))
            .priors(Priors {
                intercept: INTERCEPT,
                area_spread: EFFECT_SCALE,
                shift: EFFECT_SCALE,
                change_spread: CHANGE_SCALE,
                design_level: [DESIGN_EFFECT.ln(), LOG_DESIGN_EFFECT_SD],
            });

        for covariate in &country.covariates {
            let would_count_twice = covariate.is_earlier_survey && self == Self::TwoSurveys;
            if !would_count_twice {
                let values = standardised(&covariate.values);
                model = model.covariate(&covariate.parameter, &values, EFFECT_SCALE);
            }
        }
        model
    }
}

fn standardised(values: &[f64]) -> Vec<f64> {
    let centre = mean(values);
    let spread = population_standard_deviation(values).max(MIN_SPREAD);
    let standardise = |value: &f64| (value - centre) / spread;
    values.iter().map(standardise).collect()
}
