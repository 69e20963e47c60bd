//! The replay harness.

use std::ops::ControlFlow;

use wherenext_traits::{Estimate, Rng};

use crate::*;

#[test]
fn on_fields_from_its_own_prior_the_intervals_are_calibrated() {
    let road = road();
    let mut rng = stream(2, 0);
    let rules = rules(&road, Budget::stops(12));
    let replay = |truth: &Vec<f64>| {
        let readings: Vec<Vec<f64>> = truth
            .iter()
            .map(|truth| {
                (0..12)
                    .map(|_| truth + 0.2 * standard_normal(&mut rng))
                    .collect()
            })
            .collect();
        let replays = Replays::new(&rules, truth, &readings)
            .unwrap()
            .numbers(0..1)
            .unwrap()
            .seed(rng.next_u64());
        replays
            .run(&belief(1.0), &UpperBound::anywhere(2.0))
            .unwrap()
            .replays
            .remove(0)
    };
    let replayed = Replayed {
        replays: belief(1.0)
            .draw(600, &mut stream(3, 0))
            .unwrap()
            .iter()
            .map(replay)
            .collect(),
    };
    assert!(
        replayed
            .mean(|replay| replay.score.coverage)
            .agrees_with(0.9, 4.0)
    );
    assert!(
        replayed
            .mean(|replay| replay.peak_covered)
            .agrees_with(0.9, 4.0)
    );
}

#[test]
fn replays_share_their_luck_use_up_sites_and_can_be_split() {
    let road = road();
    let (truth, mut readings) = world();
    readings[20].clear();
    let rules = rules(&road, Budget::stops(25));
    let replays = Replays::new(&rules, &truth, &readings)
        .unwrap()
        .seed(4)
        .curves(true)
        .found_within(1.0)
        .unwrap();
    let [climbing, wandering] = [&UpperBound::anywhere(2.0) as &(dyn Policy + Sync), &Random]
        .map(|policy| replays.run(&mixture(), &policy).unwrap());
    for (ours, theirs) in climbing.replays.iter().zip(&wandering.replays) {
        for (site, pool) in readings.iter().enumerate() {
            let [ours_here, theirs_here] = [ours, theirs].map(|replay| {
                replay
                    .logbook
                    .readings()
                    .filter(|read| read.0 == site)
                    .collect::<Vec<_>>()
            });
            assert!(ours_here.iter().zip(&theirs_here).all(|(a, b)| a == b));
            assert!(
                pool.iter()
                    .all(|value| ours_here.iter().filter(|read| read.1 == *value).count() <= 1)
            );
            assert_eq!(
                ours.logbook.excluded.contains(&site),
                ours_here.len() == pool.len()
            );
        }
    }
    assert!(
        climbing
            .replays
            .iter()
            .any(|replay| replay.logbook.excluded.len() > 1)
    );
    let gain = wandering
        .minus(&climbing, |replay| replay.score.shortfall)
        .unwrap();
    assert!(gain.value > 3.0 * gain.standard_error);
    let curve: Vec<Estimate> = climbing.curve(|score| score.found);
    assert_eq!(
        (curve.len(), curve[24]),
        (25, climbing.mean(|replay| replay.score.found))
    );

    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let part = pool.install(|| {
        replays
            .clone()
            .numbers(30..40)
            .unwrap()
            .run(&mixture(), &Random)
            .unwrap()
    });
    assert_eq!(part.replays, wandering.replays[30..]);
    let strangers = replays.clone().seed(5).run(&mixture(), &Random).unwrap();
    assert_eq!(
        strangers.minus(&wandering, |replay| replay.score.loss),
        Err(Error::NotPaired { replay: 0 })
    );
    assert_eq!(
        replays
            .on_progress(&|_| ControlFlow::Break(()))
            .run(&mixture(), &Random),
        Err(Error::Cancelled)
    );
}

#[test]
fn a_replay_that_runs_out_of_readings_ends_early_and_is_scored() {
    let road = road();
    let (truth, _) = world();
    let readings: Vec<Vec<f64>> = (0..SITES)
        .map(|site| vec![truth[site]; usize::from((20..23).contains(&site))])
        .collect();
    let rules = rules(&road, Budget::stops(25));
    let replay = Replays::new(&rules, &truth, &readings)
        .unwrap()
        .start(19)
        .run(&mixture(), &Thompson)
        .unwrap()
        .replays
        .remove(0);
    assert_eq!(
        (
            replay.end,
            replay.score.stops,
            replay.score.found,
            replay.score.missed
        ),
        (End::Stranded, 3, true, 0)
    );
    assert_eq!(replay.score.loss, replay.score.false_alarms as f64);
}
