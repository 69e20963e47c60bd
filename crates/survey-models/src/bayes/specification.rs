//! A model that has passed its checks.

use wherenext_numerics::stats::{mean, median, standard_deviation};
use wherenext_traits::check;

use super::change::Links;
use super::regression::Regression;
use super::spatial::Map;
use super::survey_model::SurveyModel;
use super::{Priors, SmallAreaModel};
use crate::beliefs::Moments;
use crate::survey::Observation;
use crate::{Error, Scale, Variances};

/// On the log or logit scale, counts are taken to vary between areas by about this, as in `FayHerriot`.
const SPREAD_OF_COUNTS: f64 = 1.0;

/// An area that is known exactly gets an error of this share of the prior's spread between areas.
const FINEST_ERROR: f64 = 1e-6;

#[derive(Debug)]
pub(super) struct Specification {
    /// With the scale that it works on.
    pub model: SmallAreaModel,
    pub asked_scale: Scale,
    pub priors: Priors,
    pub areas: usize,
    pub regression: Regression,
    /// How each survey reads an area.
    pub surveys: Vec<SurveyModel>,
    /// How areas vary with their neighbours, unless they are independent.
    pub map: Option<Map>,
    /// How they vary over time, unless each survey's change is independent.
    pub links: Option<Links>,
}

/// The centre of a survey's estimates on the model's scale, and their spread.
fn centre_and_spread(observations: &[Option<Observation>]) -> [f64; 2] {
    if let Some(all) = Observation::merged(observations) {
        return [all.rough().mean, SPREAD_OF_COUNTS];
    }
    let rough = observations.iter().flatten().map(|own| own.rough());
    let values: Vec<f64> = rough.clone().map(|own| own.mean).collect();
    let errors: Vec<f64> = rough.map(|own| own.variance.sqrt()).collect();
    [
        mean(&values),
        standard_deviation(&values).max(median(&errors)),
    ]
}

impl Specification {
    pub fn new(model: &SmallAreaModel) -> Result<Self, Error> {
        let asked_scale = model.scale;
        let mut model = model.clone();
        if !model.has_given_priors() {
            model.scale = model.survey.working_scale(asked_scale, model.variances);
        }
        let model = &model;
        let areas = model.survey.areas();
        if model.variances == Variances::Smoothed && model.scale != Scale::Logit {
            return Err(Error::Model(
                "smoothed variances need the logit scale".into(),
            ));
        }
        let sampling = model.survey.sampling(model.scale, model.variances)?;
        let surveyed = sampling.observations.iter().flatten().count();
        check::count(
            "the number of areas in the first survey",
            surveyed,
            2..=usize::MAX,
        )?;

        let [mean, spread] = centre_and_spread(&sampling.observations);
        let priors = model.priors.unwrap_or(Priors::weak(mean, spread));
        priors.check()?;
        let estimates = Moments {
            mean,
            variance: spread * spread,
        };
        let regression = Regression::new(model, &priors, estimates)?;

        let finest = FINEST_ERROR * priors.area_spread;
        let mut surveys = vec![SurveyModel::new(
            String::new(),
            &model.survey,
            sampling,
            model,
            finest,
        )?];
        for (name, survey) in &model.other_surveys {
            check::length("another survey", survey.areas(), areas)?;
            let sampling = survey.sampling(model.scale, model.variances)?;
            surveys.push(SurveyModel::new(
                format!("_{name}"),
                survey,
                sampling,
                model,
                finest,
            )?);
        }

        let neighbours = model.neighbours.as_deref();
        Ok(Self {
            map: neighbours.map(|pairs| Map::new(areas, pairs)).transpose()?,
            links: Links::new(&model.change, surveys.len())?,
            model: model.clone(),
            asked_scale,
            priors,
            areas,
            regression,
            surveys,
        })
    }
}
