//! Adaptive surveys: the rules of the road, each policy's choice, resuming, and the replay harness.

mod earlier_fits;
mod large_maps;
mod policies;
mod replays;
mod resuming;
mod routes;
mod way_home;

use wherenext_geo::{StraightLines, TravelCost};
use wherenext_gp_core::{FieldPrior, Kernel, OnlineBelief, ScaleGrid};
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_traits::Belief;
use wherenext_voi::survey::*;
use wherenext_voi::{Error, Loss, Outlook, Threshold};

const SITES: usize = 30;
const COSTS: Loss = Loss::Costs {
    miss: 9.0,
    false_alarm: 1.0,
};

fn points() -> Vec<[f64; 2]> {
    (0..SITES).map(|km| [km as f64, 0.0]).collect()
}

fn road() -> StraightLines {
    StraightLines::between(&points()).unwrap()
}

fn belief(amplitudes: impl Into<ScaleGrid>) -> OnlineBelief {
    OnlineBelief::new(
        FieldPrior::new(Kernel::Matern52, &points(), amplitudes, 4.0, [0.0, 0.5]),
        0.04,
    )
    .unwrap()
}

fn mixture() -> OnlineBelief {
    belief(ScaleGrid::log_spaced(0.5, 2.0, 3))
}

/// A simulated hill at site 21, and five readings at each site.
fn world() -> (Vec<f64>, Vec<Vec<f64>>) {
    let height = |km: usize| 2.5 * (-((km as f64 - 21.0) / 4.0).powi(2)).exp();
    let truth: Vec<f64> = (0..SITES).map(height).collect();
    let mut rng = stream(1, 0);
    let readings = truth
        .iter()
        .map(|truth| {
            (0..5)
                .map(|_| truth + 0.2 * standard_normal(&mut rng))
                .collect()
        })
        .collect();
    (truth, readings)
}

fn rules(travel: &dyn TravelCost, budget: Budget) -> Rules<'_> {
    Rules::new(travel, Threshold::above(1.5).loss(COSTS), budget)
        .unwrap()
        .longest_hop(4.0)
        .unwrap()
}

fn every_policy() -> Vec<Box<dyn Policy + Sync>> {
    vec![
        Box::new(Tour::of(&[2, 12, 27, 29])),
        Box::new(Random),
        Box::new(UpperBound::nearby(2.0)),
        Box::new(UpperBound::anywhere(2.0)),
        Box::new(Thompson),
        Box::new(Straddle::Nearby),
        Box::new(Straddle::Anywhere),
        Box::new(Lookahead::exact()),
        Box::new(Lookahead::within_members(7)),
        Box::new(Balanced::new(10.0)),
        Box::new(Tour::of(&[9]).then(0.5, Thompson)),
    ]
}

fn sites(logbook: &Logbook) -> Vec<usize> {
    logbook.visits.iter().map(|visit| visit.site).collect()
}

/// Follows `policy` to the end, on readings without noise.
fn follow(
    survey: &mut Survey<'_, OnlineBelief>,
    policy: &(impl Policy + ?Sized),
    sign: f64,
) -> End {
    loop {
        match survey.ask(policy).unwrap() {
            Next::Go { site, .. } => survey.tell(site, sign * world().0[site]).unwrap(),
            Next::Done(end) => return end,
        }
    }
}

fn tell_all(survey: &mut Survey<'_, impl Belief>, readings: &[(usize, f64)]) {
    for &(site, value) in readings {
        survey.tell(site, value).unwrap();
    }
}
