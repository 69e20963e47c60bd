//! Why blending helps, on simulated counties whose truth is known. This is the study's part B.

use anyhow::Result;
use rand::RngExt;
use serde::Serialize;
use wherenext::numerics::stats::mean;
use wherenext::numerics::stream::{standard_normal, stream, subseed};
use wherenext::survey_models::{FayHerriot, Scale, Survey};

const COUNTIES: usize = 50;
const MEAN_RATE: f64 = 0.18;
const RATE_SD: f64 = 0.05;
/// Standard errors are log-uniform, from this to a multiple of it.
const SMALLEST_ERROR: f64 = 0.01;
const LARGEST_ERROR_MULTIPLE: f64 = 12.0;

#[derive(Serialize)]
pub struct Shrinkage {
    pub rmse: RootMeanSquareErrors,
    /// The number of counties whose blend is closer to the truth than their survey.
    blend_is_closer_for: usize,
    pub counties: SimulatedCounties,
}

#[derive(Serialize)]
pub struct RootMeanSquareErrors {
    pub survey: f64,
    pub blend: f64,
}

#[derive(Default, Serialize)]
pub struct SimulatedCounties {
    pub truth: Vec<f64>,
    pub survey: Vec<f64>,
    standard_error: Vec<f64>,
    pub blend: Vec<f64>,
    survey_weight: Vec<f64>,
}

impl Shrinkage {
    pub fn of(seed: u64) -> Result<Self> {
        let counties = SimulatedCounties::new(seed)?;
        let survey_errors = counties.squared_errors(&counties.survey);
        let blend_errors = counties.squared_errors(&counties.blend);
        let pairs = blend_errors.iter().zip(&survey_errors);
        Ok(Self {
            rmse: RootMeanSquareErrors {
                survey: mean(&survey_errors).sqrt(),
                blend: mean(&blend_errors).sqrt(),
            },
            blend_is_closer_for: pairs.filter(|(blend, survey)| blend < survey).count(),
            counties,
        })
    }
}

impl SimulatedCounties {
    fn new(seed: u64) -> Result<Self> {
        let rng = &mut stream(subseed(seed, "shrinkage"), 0);
        let mut counties = Self::default();
        for _ in 0..COUNTIES {
            let truth = MEAN_RATE + RATE_SD * standard_normal(rng);
            let standard_error = SMALLEST_ERROR * LARGEST_ERROR_MULTIPLE.powf(rng.random());
            counties.truth.push(truth);
            counties.standard_error.push(standard_error);
        }
        for (truth, standard_error) in counties.truth.iter().zip(&counties.standard_error) {
            let error = standard_error * standard_normal(rng);
            counties.survey.push(truth + error);
        }

        let survey = Survey::new(&counties.survey, &counties.standard_error)?;
        for area in FayHerriot::new(Scale::Identity, &survey)
            .classic()
            .fit()?
            .areas()
        {
            counties.blend.push(area.estimate);
            counties.survey_weight.push(area.survey_weight);
        }
        Ok(counties)
    }

    fn squared_errors(&self, estimates: &[f64]) -> Vec<f64> {
        let pairs = estimates.iter().zip(&self.truth);
        let squares = pairs.map(|(estimate, truth)| (estimate - truth).powi(2));
        squares.collect()
    }
}
