//! A robot maps a simulated pollutant and gets back to its dock on one charge, with a kernel and a
//! policy of its own.

use anyhow::Context;
use wherenext::geo::StraightLines;
use wherenext::gp_core::{Covariance, FieldPrior, OnlineBelief, ScaleGrid};
use wherenext::numerics::stream::{standard_normal, stream};
use wherenext::traits::Rng;
use wherenext::voi::survey::{Budget, Next, Policy, Random, Rules, Situation, Survey};
use wherenext::voi::{Error, Threshold};

const CELLS_ACROSS: i32 = 20;
const CELL_METRES: f64 = 5.0;
/// The wind blows along x, and stretches the plume this many times.
const STRETCH: f64 = 3.0;
const LIMIT: f64 = 2.0;
const NOISE_SD: f64 = 0.1;

const BATTERY_WH: f64 = 60.0;
const WH_PER_READING: f64 = 1.0;
const WH_PER_METRE: f64 = 0.08;

/// Goes where the call is most in doubt, for the charge that it takes.
struct Thrifty;

impl Policy for Thrifty {
    fn goal(&self, now: &Situation<'_>, _: &mut dyn Rng) -> Result<Option<usize>, Error> {
        let outlook = now.outlook()?;
        let merit = |site: usize| outlook.risks[site] * outlook.sds[site] / now.cost_of(site);
        let nearby = now.nearby.iter().copied();
        Ok(nearby.max_by(|&a, &b| merit(a).total_cmp(&merit(b))))
    }
}

/// Falls from 1 to a half at `reach` metres along the wind, and sooner across it.
fn fading(from: &[f64], to: &[f64], reach: f64) -> f64 {
    let distance = (from[0] - to[0]).hypot(STRETCH * (from[1] - to[1]));
    1.0 / (1.0 + (distance / reach).powi(2))
}

/// A belief that knows the wind's direction, and learns the plume's strength and reach.
fn belief_about(cells: &[[f64; 2]]) -> anyhow::Result<OnlineBelief<f64>> {
    let windy = Covariance::custom(&[("reach", 40.0)], |reach, from, to| {
        fading(from, to, reach[0])
    });
    let amplitudes = ScaleGrid::log_spaced(0.5, 3.0, 4);
    let reaches = ScaleGrid::log_spaced(20.0, 120.0, 4);
    let level_and_its_sd = [1.0, 2.0];
    let prior = FieldPrior::new(windy, cells, amplitudes, reaches, level_and_its_sd);
    Ok(OnlineBelief::new(prior, NOISE_SD * NOISE_SD)?)
}

fn main() -> anyhow::Result<()> {
    // A square yard, with one leak.
    let metres = |step: i32| CELL_METRES * f64::from(step);
    let cells: Vec<[f64; 2]> = (0..CELLS_ACROSS * CELLS_ACROSS)
        .map(|index| [index % CELLS_ACROSS, index / CELLS_ACROSS].map(metres))
        .collect();
    let leak = [60.0, 40.0];
    let truth: Vec<f64> = cells
        .iter()
        .map(|cell| 4.0 * fading(cell, &leak, 45.0))
        .collect();
    let over = truth.iter().filter(|&&level| level > LIMIT).count();
    println!(
        "SIMULATED DATA. {over} of {} cells are over the limit.",
        cells.len()
    );

    // The robot goes in straight lines, and keeps back the charge that takes it home.
    let travel = StraightLines::between(&cells)?;
    let limit = Threshold::above(LIMIT);
    let battery = Budget::new(BATTERY_WH, WH_PER_READING, WH_PER_METRE).returning();
    let rules = Rules::new(&travel, limit.clone(), battery)?;
    let belief = belief_about(&cells)?;

    for (name, policy) in [("Thrifty", &Thrifty as &dyn Policy), ("Random", &Random)] {
        let mut survey = Survey::new(belief.clone(), &rules, 0)?;
        let mut rng = stream(1, 0);
        while let Next::Go { site, .. } = survey.ask(policy)? {
            survey.tell(site, truth[site] + NOISE_SD * standard_normal(&mut rng))?;
        }

        let stops = survey.logbook().visits.len();
        let mistakes = limit.mistakes(&survey.outlook()?.flagged, &truth)?;
        let metres_home = survey.way_home().context("no way leads to the dock")?;
        let spare = BATTERY_WH - survey.spent() - WH_PER_METRE * metres_home;
        println!(
            "{name} takes {stops} readings, misses {} cells, flags {} wrongly, and docks with \
             {spare:.1} Wh left.",
            mistakes.missed, mistakes.false_alarms
        );
    }
    Ok(())
}
