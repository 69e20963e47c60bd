//! Seeded plans, fits and draws, held to the numbers in `data/pinned`.
//!
//! These say that a result has not changed, not that it is right: each crate's own tests do that.
//! After a deliberate change, run them with `WHERENEXT_REPIN=1`, and say why in the changelog.

use std::collections::BTreeMap;
use std::path::Path;

use rand::RngExt;
use wherenext::geo::Roads;
use wherenext::gp_core::{FieldPrior, Hsgp, Kernel, MarginalGp, OnlineBelief, Parameters, Places};
use wherenext::mcmc::{Density, Draws, Independence, Nuts, Predictive, Start};
use wherenext::numerics::stream::{fill_standard_normal, stream, subseed};
use wherenext::survey_models::{FayHerriot, Scale, SmallAreaModel, StudentEm, Variances};
use wherenext::voi::survey::{Balanced, Budget, Next, Rules, Survey};
use wherenext::voi::table::NetBenefits;
use wherenext::voi::{Loss, Placement, Sensor, Terms, Threshold};

use crate::Outcome;
use crate::inputs::{self, LIMIT, plots, readings, sites};

// Another processor rounds differently. Each tolerance is a share of a list's largest number, and
// allows for how much its kind of computation magnifies that.

/// Choices, and the raw output of a random generator.
const EXACT: f64 = 0.0;
/// Direct computations, and chains too short for rounding to grow.
const ROUNDING: f64 = 1e-8;
/// An optimiser may stop a step sooner or later, and plans are summed in single precision.
const ITERATED: f64 = 1e-3;

/// The pinned lists of one test.
struct Pins {
    name: &'static str,
    found: BTreeMap<&'static str, Pin>,
}

struct Pin {
    values: Vec<f64>,
    tolerance: f64,
}

impl Pins {
    fn new(name: &'static str) -> Self {
        Self {
            name,
            found: BTreeMap::new(),
        }
    }

    fn numbers(&mut self, name: &'static str, values: &[f64], tolerance: f64) {
        let values = values.to_vec();
        self.found.insert(name, Pin { values, tolerance });
    }

    fn choices(&mut self, name: &'static str, indices: &[usize]) {
        let values: Vec<f64> = indices.iter().map(|&index| index as f64).collect();
        self.numbers(name, &values, EXACT);
    }

    fn last_draw(&mut self, name: &'static str, draws: &Draws, tolerance: f64) {
        self.numbers(name, draws.rows().last().unwrap(), tolerance);
    }

    fn check(self) -> Outcome {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/pinned");
        let path = folder.join(self.name).with_extension("json");
        if std::env::var_os("WHERENEXT_REPIN").is_some() {
            let lists: BTreeMap<_, _> = (self.found.iter())
                .map(|(name, pin)| (name, &pin.values))
                .collect();
            std::fs::write(&path, serde_json::to_string_pretty(&lists)? + "\n")?;
        }

        let pinned: BTreeMap<String, Vec<f64>> = serde_json::from_slice(&std::fs::read(path)?)?;
        assert!(pinned.keys().eq(self.found.keys()), "{:?}", pinned.keys());
        for ((name, expected), found) in pinned.iter().zip(self.found.values()) {
            let largest = expected.iter().map(|value| value.abs()).fold(0.0, f64::max);
            let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= found.tolerance * largest;
            assert!(
                expected.len() == found.values.len()
                    && expected.iter().zip(&found.values).all(is_close),
                "{name} changed from {expected:?} to {:?}",
                found.values
            );
        }
        Ok(())
    }
}

#[test]
fn random_streams() -> Outcome {
    let mut rng = stream(subseed(7, "pinned"), 3);
    let uniforms: [f64; 4] = rng.random();
    let mut normals = [0.0; 4];
    fill_standard_normal(&mut rng, &mut normals);

    let mut pins = Pins::new("random_streams");
    pins.numbers("uniforms", &uniforms, EXACT);
    pins.numbers("normals", &normals, ROUNDING);
    pins.check()
}

#[test]
fn nuts() -> Outcome {
    let mut pins = Pins::new("nuts");
    let untuned = Nuts::new().seed(1).warmup(0).step_size(0.1).draws(10);
    let fit = untuned
        .start(Start::At(vec![vec![0.5; 5]]))
        .sample(&inputs::farm_model()?)?;
    pins.last_draw("without warm-up", fit.draws(), ROUNDING);

    // Trajectories on most targets are chaotic, so that a whole warm-up would magnify rounding
    // until the draws had nothing in common. On a normal target they are not.
    let normal = Density::new(2, |x, gradient| {
        let along = (x[0] + x[1] - 3.0) / 4.0;
        let across = x[0] - x[1];
        gradient[0] = -along / 4.0 - across;
        gradient[1] = -along / 4.0 + across;
        -0.5 * (along * along + across * across)
    });
    let fit = Nuts::new().seed(1).draws(10).sample(&normal)?;
    pins.last_draw("with the default warm-up", fit.draws(), ITERATED);
    pins.check()
}

#[test]
fn independence_sampler_and_its_checks() -> Outcome {
    let model = inputs::farm_model()?;
    let fit = Independence::new().seed(1).draws(100).sample(&model)?;
    let summary = fit.summary();
    let means: Vec<f64> = summary.columns.iter().map(|column| column.mean).collect();

    let mut pins = Pins::new("independence");
    pins.last_draw("last draw", fit.draws(), ITERATED);
    pins.numbers("means", &means, ITERATED);
    pins.numbers("leave-one-out", &fit.loo(&model)?.pointwise, ITERATED);
    pins.last_draw("replicate", &fit.posterior_predictive(&model)?, EXACT);
    let imagined = Predictive::new().seed(2).prior(&model, 3)?;
    pins.last_draw("prior draw", &imagined, ROUNDING);
    pins.check()
}

#[test]
fn kriging() -> Outcome {
    let places = Places::new(&plots()[..6]);
    let gp = MarginalGp::kriging(&sites(), &readings())?;
    let fit = gp.fit()?;
    let map = fit.predict(&places)?;

    let mut pins = Pins::new("kriging");
    pins.numbers("default means", &map.means, ITERATED);
    pins.numbers("default variances", &map.latent_variances, ITERATED);
    pins.numbers("default noise", &[fit.noise_variance()], ITERATED);
    pins.numbers("leave-one-out", &fit.leave_one_out()?.errors[..6], ITERATED);

    let given = gp.given(&Parameters::new(5.0, 30.0, 1.5))?;
    pins.numbers("given means", &given.predict(&places)?.means, ROUNDING);
    pins.numbers("given likelihood", &[given.log_likelihood()], ROUNDING);
    let conditional = given.draw(&places, 1, &mut stream(1, 0))?;
    pins.numbers("conditional draw", &conditional[0], ITERATED);
    let prior = Kernel::Matern52.draw(&plots()[..6], 2.0, 30.0, &mut stream(1, 1))?;
    pins.numbers("prior draw", &prior, ROUNDING);
    pins.check()
}

#[test]
fn hsgp() -> Outcome {
    let basis = Hsgp::new(Kernel::Matern52, &sites(), [8, 8], 2.0)?;
    let fit = basis.regression(&sites(), &readings())?.fit()?;
    let places = &plots()[..6];
    let map = fit.predict(places)?;

    let mut pins = Pins::new("hsgp");
    pins.numbers("means", &map.means, ITERATED);
    pins.numbers("variances", &map.latent_variances, ITERATED);
    pins.numbers(
        "draw",
        &fit.draw(places, 1, &mut stream(1, 0))?[0],
        ITERATED,
    );
    let recommended = Hsgp::recommended(Kernel::Matern52, &sites(), [20.0, 60.0])?;
    pins.choices("recommended basis", &recommended.basis());
    pins.check()
}

#[test]
fn plans() -> Outcome {
    let gp = MarginalGp::kriging(&sites(), &readings())?;
    let given = gp.given(&Parameters::new(5.0, 30.0, 1.5))?;
    let field = given.field(&Places::new(&plots()))?;
    let costly_misses = Threshold::above(LIMIT).loss(Loss::Costs {
        miss: 4.0,
        false_alarm: 1.0,
    });
    let problem = Placement::new(&field, costly_misses, given.noise_variance())?;

    let mut pins = Pins::new("plans");
    pins.numbers("site values", &problem.site_values()?, ITERATED);
    let plan = problem.choose(3)?;
    pins.choices("three sites", plan.sites());
    pins.numbers("their worth", &[plan.worth().value], ITERATED);
    pins.numbers("ceiling", &[plan.ceiling()], ITERATED);

    let sensors = [Sensor::new(16.0), Sensor::new(1.0).cost(2.0)];
    let plan = problem.recommend(&Terms::new().budget(7.0).sensors(&sensors))?;
    pins.choices("sites within a budget", plan.sites());
    pins.numbers("worth within it", &[plan.worth().value], ITERATED);
    pins.check()
}

#[test]
fn adaptive_survey() -> Outcome {
    // On an even grid the first stops would tie, and rounding would choose between them.
    let sites = sites();
    let every_site = Vec::from_iter(0..sites.len());
    let distances = Roads::linking(&sites, 30.0)?.between(&every_site)?;
    let rules = Rules::new(&distances, Threshold::above(LIMIT), Budget::stops(8))?;
    let prior = FieldPrior::around(&sites, 5.0, 30.0, [47.0, 5.0]);
    let mut survey = Survey::new(OnlineBelief::new(prior, 1.0)?, &rules, 0)?;

    let mut stops = Vec::new();
    while let Next::Go { site, .. } = survey.ask(&Balanced::new(5.0))? {
        survey.tell(site, inputs::surface(sites[site]))?;
        stops.push(site);
    }
    let findings = survey.findings(100)?;

    let mut pins = Pins::new("adaptive_survey");
    pins.choices("stops", &stops);
    pins.choices("flagged", &findings.flagged_sites);
    pins.numbers("means", &findings.outlook.means[..6], ITERATED);
    pins.numbers("peak", &findings.peak_interval(0.9)?, ITERATED);
    pins.check()
}

#[test]
fn value_from_a_table() -> Outcome {
    let mut effects = [0.0; 500];
    let mut costs = [0.0; 500];
    fill_standard_normal(&mut stream(1, 0), &mut effects);
    fill_standard_normal(&mut stream(1, 1), &mut costs);
    let treated: Vec<f64> = (effects.iter().zip(costs))
        .map(|(effect, cost)| 0.3 + effect - 0.5 * cost)
        .collect();
    let table = NetBenefits::new(&[vec![0.0; 500], treated])?;
    let study = table.evsi(2, |draw, rng| [effects[draw] + rng.random::<f64>()])?;

    let mut pins = Pins::new("value_from_a_table");
    pins.numbers("perfect", &[table.evpi().value], ROUNDING);
    pins.numbers("partial", &[table.evppi(&[effects])?.value], ITERATED);
    pins.numbers("study", &[study.value], ITERATED);
    pins.check()
}

#[test]
fn small_areas() -> Outcome {
    let survey = inputs::survey()?;
    let deprivation = inputs::deprivation();
    let classic = FayHerriot::new(Scale::Logit, &survey)
        .covariate("deprivation", &deprivation)
        .classic()
        .fit()?;
    let estimates: Vec<f64> = classic.areas().iter().map(|area| area.estimate).collect();
    let intervals = classic.intervals(0.9)?;
    let bootstrap = classic.bootstrap_mse(50, 1)?;

    let mut pins = Pins::new("small_areas");
    pins.numbers("classic estimates", &estimates[..6], ITERATED);
    pins.numbers("classic intervals", intervals[..3].as_flattened(), ITERATED);
    pins.numbers("bootstrap error", &[bootstrap[1].value], ITERATED);

    let model = SmallAreaModel::new(Scale::Logit, &survey)
        .covariate("deprivation", &deprivation, 1.0)
        .variances(Variances::Published)
        .build()?;
    let untuned = Nuts::new().seed(1).warmup(0).step_size(0.1).draws(5);
    let fit = untuned.sample(&model)?;
    let areas = model.posterior(fit.draws())?.summaries(0.9)?;
    let means: Vec<f64> = areas.iter().map(|area| area.mean).collect();
    pins.numbers("means of short chains", &means[..6], ITERATED);

    let robust = StudentEm::new(&readings()).freedom(4.0).fit()?;
    pins.numbers("robust level", &robust.coefficients, ITERATED);
    pins.numbers("robust scale", &[robust.scale], ITERATED);
    pins.check()
}
