//! A live survey by road, as the map and the logbook grow.

use anyhow::Result;
use wherenext::geo::Roads;
use wherenext::gp_core::{FieldPrior, OnlineBelief};
use wherenext::survey_models::StudentNoise;
use wherenext::voi::Threshold;
use wherenext::voi::survey::{
    Balanced, Budget, Lookahead, Policy, Rules, Straddle, Survey, Thompson, Tour, UpperBound,
};

use super::{Suite, Timer};
use crate::inputs::normals;

pub const SUITES: &[Suite] = &[
    Suite {
        library: "voi",
        unit: "road points to survey",
        usual: 20_000,
        run: |points, timer| by_road(points, 20, 1, timer),
    },
    Suite {
        library: "voi",
        unit: "readings of 20,000 road points",
        usual: 100,
        run: |readings, timer| by_road(20_000, readings, 2, timer),
    },
];

const SPACING_KM: f64 = 0.25;
const POINTS_PER_BLOCK: usize = 8;
const NOISE_SD: f64 = 0.3;
/// A prime, so that stops this many points apart cover the map.
const STRIDE: usize = 7919;

/// Points along a square grid of streets.
fn streets(count: usize) -> Vec<[f64; 2]> {
    let across = (count * POINTS_PER_BLOCK / 2).isqrt();
    let lattice = (0..).map(|index| [index % across, index / across]);
    let on_street = |steps: &[usize; 2]| steps.iter().any(|step| step % POINTS_PER_BLOCK == 0);
    let in_km = |steps: [usize; 2]| steps.map(|step| SPACING_KM * step as f64);
    lattice.filter(on_street).map(in_km).take(count).collect()
}

/// `power` is that of a reading's cost: 1 if the points grow, and 2 if the readings do.
fn by_road(count: usize, readings: usize, power: u8, timer: &mut Timer<'_>) -> Result<()> {
    let points = streets(count);
    let roads = Roads::linking(&points, 2.2 * SPACING_KM)?;
    let budget = Budget::stops(2 * readings).returning();
    let rules = Rules::new(&roads, Threshold::above(6.0), budget)?.longest_hop(4.0)?;

    let amplitude = 0.7;
    let lengthscale_km = 5.0;
    let prior = FieldPrior::around(&points, amplitude, lengthscale_km, [5.0, 1.0]).scatter(0.1);
    let belief = OnlineBelief::new(prior, StudentNoise::new(9.0, NOISE_SD)?)?;
    let mut survey = Survey::new(belief.clone(), &rules, 0)?;
    for (stop, noise) in normals(readings, 0).into_iter().enumerate() {
        let site = stop * STRIDE % count;
        let [x, y] = points[site];
        let truth = 5.5 + (x / 7.0).sin() * (y / 9.0).cos() + 0.3 * (x / 2.0 + y / 3.0).sin();
        survey.tell(site, truth + NOISE_SD * noise)?;
    }

    let resume = || Survey::resume(belief.clone(), &rules, survey.logbook());
    timer.time("Survey::resume", 2 * power - 1, resume)?;
    timer.time("Survey::resume, and a first ask", 2 * power - 1, || {
        resume()?.ask(&Balanced::new(50.0))
    })?;

    let design: Vec<usize> = (0..count).step_by(count / 100).collect();
    let policies: [(&str, &dyn Policy); 6] = [
        ("Balanced", &Balanced::new(50.0)),
        ("Lookahead::exact", &Lookahead::exact()),
        ("UpperBound", &UpperBound::anywhere(2.0)),
        ("Straddle", &Straddle::Anywhere),
        ("Thompson", &Thompson),
        ("Tour", &Tour::of(&design)),
    ];
    for (name, policy) in policies {
        timer.time(&format!("Survey::ask, {name}"), 1, || survey.ask(policy))?;
    }
    timer.time("Survey::findings", power, || survey.findings(200))
}
