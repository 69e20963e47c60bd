//! A simulated country with two surveys, and its model written plainly.

use rand::RngExt;
use wherenext_mcmc::{Draws, Nuts};
use wherenext_model::{Distribution, Gamma, HalfNormal, Model, Normal, StudentT, ZeroSumNormal};
use wherenext_numerics::stats::{mean, population_standard_deviation};
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_survey_models::*;

const PRIORS: Priors = Priors {
    intercept: [-1.5, 1.0],
    area_spread: 0.5,
    shift: 0.5,
    change_spread: 0.3,
    design_level: [3.0, 1.0],
};

/// Data simulated from the two-survey model. Each survey misses some areas.
pub struct World {
    pub covariate: Vec<f64>,
    pub region: Vec<usize>,
    pub truths: Vec<f64>,
    pub surveys: [Survey; 2],
}

pub fn world(areas: usize, seed: u64) -> World {
    let rng = &mut stream(seed, 0);
    let [effects, errors] = [7.0, 3.5].map(|freedom| rand_distr::StudentT::new(freedom).unwrap());
    let (covariate, sizes): (Vec<f64>, Vec<f64>) = (0..areas)
        .map(|_| {
            (
                standard_normal(rng),
                (7.5 + 1.5 * standard_normal(rng)).exp(),
            )
        })
        .unzip();
    let region: Vec<usize> = (0..areas).map(|area| area % 5).collect();
    let truths: Vec<f64> = (0..areas)
        .map(|area| {
            -1.6 + 0.2 * covariate[area]
                + 0.15 * (region[area] as f64 - 2.0)
                + 0.35 * rng.sample(effects)
        })
        .collect();
    let surveys = [(0.0, 0.0, 17), (0.2, 0.13, 11)].map(|(shift, change, missed)| {
        let read = |area: usize| {
            let truth = Scale::Logit.back(truths[area] + shift + change * standard_normal(rng));
            let estimate = Scale::Arcsine.back(
                Scale::Arcsine.forward(truth)
                    + (25.0 / 4.0 / sizes[area]).sqrt() * rng.sample(errors),
            );
            let published = 25.0 * rng.sample(rand_distr::ChiSquared::new(9.0).unwrap()) / 9.0;
            (
                (area % missed != 3).then_some(estimate),
                (published * (estimate * (1.0 - estimate)).max(1e-9) / sizes[area]).sqrt(),
            )
        };
        let (estimates, standard_errors): (Vec<_>, Vec<_>) = (0..areas).map(read).unzip();
        Survey::new(&estimates, &standard_errors)
            .unwrap()
            .sizes(&sizes)
            .unwrap()
    });
    World {
        covariate,
        region,
        truths,
        surveys,
    }
}

impl World {
    pub fn one_survey(&self) -> SmallAreaModel {
        SmallAreaModel::new(Scale::Logit, &self.surveys[0])
            .covariate("slope", &self.covariate, 0.5)
            .groups("region", &self.region, GroupSpread::Learned(0.5))
            .variances(Variances::Published)
            .priors(PRIORS)
    }

    pub fn two_surveys(&self) -> SmallAreaModel {
        self.one_survey()
            .other_survey("old", &self.surveys[1])
            .variances(Variances::Smoothed)
            .survey_errors(Tails::StudentT)
            .area_effects(Tails::StudentT)
    }

    /// The same model with no change of coordinates, in the model language alone.
    pub fn plainly(&self, full: bool) -> Draws {
        let (m, areas) = (Model::new(), self.truths.len());
        let regions = m.vector(
            "region",
            5,
            ZeroSumNormal::new(m.param("region_spread", HalfNormal::new(0.5))),
        );
        let regression = m.param("intercept", Normal::new(-1.5, 1.0))
            + m.param("slope", Normal::new(0.0, 0.5)) * &self.covariate
            + regions.gather(&self.region);
        let freedom = |name| m.param(name, Gamma::new(2.0, 0.1));
        let effects = if full {
            m.vector("z", areas, StudentT::new(freedom("area_freedom"), 0.0, 1.0))
        } else {
            m.vector("z", areas, Normal::new(0.0, 1.0))
        };
        let truth = m.derived(
            "area",
            regression + m.param("area_spread", HalfNormal::new(0.5)) * effects,
        );
        let change = m.param("change_spread_old", HalfNormal::new(0.3))
            * m.vector("change_old", areas, Normal::new(0.0, 1.0));
        let (earlier, error_freedom) = (
            truth + m.param("shift_old", Normal::new(0.0, 0.5)) + change,
            full.then(|| freedom("error_freedom")),
        );
        let logs: Vec<f64> = self.surveys[0]
            .readings()
            .iter()
            .flatten()
            .map(|reading| reading.size.unwrap().ln())
            .collect();
        for ((survey, truth), suffix) in self.surveys.iter().zip([truth, earlier]).zip(["", "_old"])
        {
            let (rows, readings): (Vec<usize>, Vec<Reading>) = survey
                .readings()
                .iter()
                .enumerate()
                .filter_map(|(row, reading)| Some((row, (*reading)?)))
                .unzip();
            let column =
                |part: &dyn Fn(&Reading) -> f64| readings.iter().map(part).collect::<Vec<_>>();
            let name = |stem: &str| format!("{stem}{suffix}");
            let Some(error_freedom) = error_freedom else {
                let inside = |r: &Reading| {
                    if r.design_effect().is_some() {
                        r.estimate
                    } else {
                        (r.estimate * r.size.unwrap() + 0.5) / (r.size.unwrap() + 1.0)
                    }
                };
                let errors = column(&|r| r.standard_error / (inside(r) * (1.0 - inside(r))));
                m.observe(
                    &name("y"),
                    &column(&|r| Scale::Logit.forward(inside(r))),
                    Normal::new(truth.gather(&rows), &errors),
                );
                continue;
            };
            let sizes = column(&|r| {
                (r.size.unwrap().ln() - mean(&logs)) / population_standard_deviation(&logs)
            });
            let design = (m.param(&name("design_level"), Normal::new(3.0, 1.0))
                + m.param(&name("design_slope"), Normal::new(0.0, 0.5)) * &sizes)
                .exp();
            let half = 0.5 * m.param(&name("design_freedom"), Gamma::new(2.0, 0.05));
            let (inner, published): (Vec<usize>, Vec<f64>) = readings
                .iter()
                .enumerate()
                .filter_map(|(at, r)| Some((at, r.design_effect()?)))
                .unzip();
            m.observe(
                &name("published"),
                &published,
                Gamma::new(half, half / design.gather(&inner)),
            );
            let errors = StudentT::new(
                error_freedom,
                truth.gather(&rows).logistic().sqrt().asin(),
                (design / &column(&|r| 4.0 * r.size.unwrap())).sqrt(),
            );
            m.observe(
                &name("y"),
                &column(&|r| Scale::Arcsine.forward(r.estimate)),
                errors.censored(0.0, std::f64::consts::FRAC_PI_2),
            );
        }
        Nuts::new()
            .draws(2000)
            .target_acceptance(0.9)
            .sample(&m.build().unwrap())
            .unwrap()
            .into_draws()
    }
}

pub fn sample(model: &SmallAreaModel, draws: usize) -> (SmallAreaDensity, Draws) {
    let density = model.build().unwrap();
    let fit = Nuts::new().draws(draws).sample(&density).unwrap();
    (density, fit.into_draws())
}
