//! The greedy rules, and the searches built on them.

use std::ops::ControlFlow;

use rand::RngExt;
use wherenext_numerics::stream::stream;
use wherenext_voi::*;

use crate::common::{Mixture, PLACES, people};
use crate::enumeration::problem;

/// Covers bits: a submodular objective full of ties.
struct Cover {
    sets: Vec<u64>,
    covered: u64,
    scored: usize,
}

impl Objective for Cover {
    fn gains(&mut self, items: &[usize]) -> Result<Vec<f64>, Error> {
        self.scored += items.len();
        Ok(items
            .iter()
            .map(|&item| (self.sets[item] & !self.covered).count_ones().into())
            .collect())
    }

    fn add(&mut self, item: usize) -> Result<(), Error> {
        self.covered |= self.sets[item];
        Ok(())
    }
}

fn cover(seed: u64, rescoring: Rescoring) -> (Plan, usize) {
    let mut rng = stream(seed, 0);
    let sets = (0..200)
        .map(|_| {
            rng.random::<u64>() & rng.random::<u64>() & rng.random::<u64>() & rng.random::<u64>()
        })
        .collect();
    let mut objective = Cover {
        sets,
        covered: 0,
        scored: 0,
    };
    (
        greedy(&mut objective, &(0..200).collect::<Vec<_>>(), 8, rescoring).unwrap(),
        objective.scored,
    )
}

#[test]
fn lazy_greedy_equals_plain_greedy_on_a_submodular_objective_with_less_work() {
    for seed in 0..50 {
        let ((plain, plain_work), (lazy, lazy_work)) =
            (cover(seed, Rescoring::All), cover(seed, Rescoring::Lazy));
        assert_eq!(plain, lazy);
        assert!(lazy_work < plain_work);
    }
}

#[test]
fn the_audit_catches_what_rescoring_a_few_misses() {
    let rank = |seed, count| {
        cover(seed, Rescoring::Best { count, audit: true })
            .0
            .audit()
            .unwrap()
            .rank
    };
    assert!((0..20).all(|seed| rank(seed, 200) == 1));
    assert!((0..20).any(|seed| rank(seed, 2) > 1));
}

#[test]
fn moving_means_gains_add_up_to_the_joint_value_of_one_gaussian() {
    let field = Mixture::new(1, 1, 1.0);
    for loss in [
        Loss::WrongCall,
        Loss::Costs {
            miss: 1.0,
            false_alarm: 4.0,
        },
    ] {
        let problem = problem(&field)
            .threshold(Threshold::above(0.0).weights(&people()).loss(loss))
            .unwrap()
            .simulations(50_000)
            .unwrap();
        let plan = problem
            .search(5, Search::MovingMeans, Rescoring::All)
            .unwrap();
        assert!(
            problem
                .joint_value(plan.sites())
                .unwrap()
                .estimate()
                .agrees_with(plan.gains().iter().sum(), 4.0)
        );
    }
}

#[test]
fn a_fixed_means_gain_is_the_site_value_of_the_shrunken_field() {
    let field = Mixture::new(1, 2, 1.0);
    let plan = problem(&field)
        .search(2, Search::FixedMeans, Rescoring::All)
        .unwrap();
    let (all, first, [mut means, mut variances]) = (
        (0..PLACES).collect::<Vec<_>>(),
        plan.sites()[0],
        [[0.0; PLACES]; 2],
    );
    let mut matrix = [0.0; PLACES * PLACES];
    field.marginals(0, &mut means, &mut variances);
    field.covariances(0, &all, &all, &mut matrix);
    let shrunken = GaussianField::new(&means, |a, b| {
        matrix[a * PLACES + b]
            - matrix[first * PLACES + a] * matrix[first * PLACES + b] / (variances[first] + 0.3)
    })
    .unwrap();
    assert!(
        (plan.gains()[1] - problem(&shrunken).site_values().unwrap()[plan.sites()[1]]).abs() < 1e-6
    );
    let (mut rest, mut left) = (means, variances);
    shrunken.marginals(0, &mut rest, &mut left);
    let removed = problem(&field).variance_removed(&[first]).unwrap();
    assert!(
        (0..PLACES)
            .all(|place| (removed[place] - (1.0 - left[place] / variances[place])).abs() < 1e-12)
    );
}

#[test]
fn the_default_search_sees_uncertainty_that_lies_between_members() {
    let member = |index: usize| {
        GaussianField::new(
            &(0..PLACES)
                .map(|place| if place == 4 { index as f64 - 4.3 } else { 5.0 })
                .collect::<Vec<_>>(),
            |_, _| 0.0,
        )
        .unwrap()
    };
    let field = Mixture {
        members: (0..10).map(member).collect(),
        weights: None,
    };
    assert_eq!(problem(&field).choose(3).unwrap().sites(), [4]);
}

#[test]
fn a_rare_or_narrow_member_is_not_overlooked() {
    // Place 0 is the site and place 1 the call; the others are far from the line.
    let member = |site: (f64, f64), call: (f64, f64)| {
        let places = [vec![site, call], vec![(-99.0, 1.0); PLACES - 2]].concat();
        GaussianField::new(
            &places.iter().map(|place| place.0).collect::<Vec<_>>(),
            |a, b| {
                if a == b {
                    places[a].1 * places[a].1
                } else {
                    0.0
                }
            },
        )
        .unwrap()
    };
    let only_the_call = Threshold::above(0.0).weights(
        &(0..PLACES)
            .map(|place| f64::from(place == 1))
            .collect::<Vec<_>>(),
    );
    let rare = Mixture {
        members: vec![
            member((0.0, 1.0), (-10.0, 0.1)),
            member((0.0, 1.0), (1.0, 0.1)),
        ],
        weights: Some(vec![0.99, 0.01]),
    };
    assert_eq!(
        Placement::new(&rare, only_the_call.clone(), 0.01)
            .unwrap()
            .choose(1)
            .unwrap()
            .sites(),
        [1]
    );

    let narrow = Mixture {
        members: vec![
            member((0.0, 1.0), (-5.0, 1.0)),
            member((0.25, 0.01), (5.0, 1.0)),
        ],
        weights: Some(vec![0.9, 0.1]),
    };
    let problem = Placement::new(&narrow, only_the_call, 0.0)
        .unwrap()
        .simulations(50_000)
        .unwrap();
    assert!(
        problem
            .joint_value(&[0])
            .unwrap()
            .estimate()
            .agrees_with(problem.site_values().unwrap()[0], 4.0)
    );
}

#[test]
fn a_search_scores_everything_before_it_gives_up() {
    let mut objective = Cover {
        sets: vec![0b00111, 0b00110, 0b11000],
        covered: 0,
        scored: 0,
    };
    assert_eq!(
        greedy(
            &mut objective,
            &[0, 1, 2],
            3,
            Rescoring::Best {
                count: 1,
                audit: false
            }
        )
        .unwrap()
        .sites(),
        [0, 2]
    );
}

#[test]
fn many_midpoints_approach_the_converged_searches() {
    let field = Mixture::new(1, 3, 1.0);
    let rough = problem(&field)
        .shortcuts(
            Shortcuts::none()
                .reading_midpoints(4000)
                .shift_midpoints(4000)
                .member_stride(1),
        )
        .unwrap();
    for search in [Search::FixedMeans, Search::MovingMeans] {
        let [exact, rough] = [
            problem(&field).shortcuts(Shortcuts::none()).unwrap(),
            rough.clone(),
        ]
        .map(|problem| problem.search(4, search, Rescoring::All).unwrap());
        assert_eq!(exact.sites(), rough.sites());
        assert!(
            exact
                .gains()
                .iter()
                .zip(rough.gains())
                .all(|(a, b)| (a / b - 1.0).abs() < 1e-3),
            "{exact:?} {rough:?}"
        );
    }
}

#[test]
fn ties_go_to_the_first_candidate_and_a_short_plan_says_why() {
    let field = GaussianField::new(&[0.1; PLACES], |a, b| f64::from(a == b)).unwrap();
    let problem = Placement::new(&field, Threshold::above(0.0), 1.0)
        .unwrap()
        .candidates(&[7, 2, 5])
        .unwrap();
    for search in [Search::FixedMeans, Search::MovingMeans] {
        let plan = problem.search(10, search, Rescoring::Lazy).unwrap();
        assert_eq!(
            (plan.sites(), plan.stop()),
            (&[7, 2, 5][..], Stop::NoCandidatesLeft)
        );
    }
    assert_eq!(
        problem.most_uncertain(2, &people()).unwrap().sites(),
        [7, 2]
    );
    let far = problem.threshold(Threshold::above(50.0)).unwrap();
    assert_eq!(
        (
            far.choose(3).unwrap().sites(),
            far.choose(3).unwrap().stop()
        ),
        (&[][..], Stop::NothingUndecided)
    );
    assert_eq!(
        (
            far.site_values().unwrap(),
            far.joint_value(&[7]).unwrap().value
        ),
        (vec![0.0; 3], 0.0)
    );
}

#[test]
fn cancelling_keeps_the_picks_so_far() {
    let field = Mixture::new(5, 4, 1.0);
    let stop_at_two = |progress: wherenext_traits::Progress| {
        if progress.done >= 2 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let watched = problem(&field).on_progress(&stop_at_two);
    let [plan, two] = [(&watched, 5), (&problem(&field), 2)].map(|(problem, count)| {
        problem
            .search(count, Search::MovingMeans, Rescoring::All)
            .unwrap()
    });
    assert_eq!((plan.sites(), plan.stop()), (two.sites(), Stop::Cancelled));
    let early = watched.choose(5).unwrap();
    assert_eq!((early.sites().len(), early.stop()), (5, Stop::Cancelled));
    assert_eq!(watched.joint_value(&[1]), Err(Error::Cancelled));
    assert_eq!(
        serde_json::from_str::<Plan>(&serde_json::to_string(&plan).unwrap()).unwrap(),
        plan
    );
}

#[test]
fn neither_threads_nor_memory_change_a_bit() {
    let field = Mixture::new(50, 5, 1.0);
    let [one, other] = [(1, 0), (3, 1 << 20)].map(|(threads, bytes)| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| {
                let problem = problem(&field)
                    .shortcuts(Shortcuts::none())
                    .unwrap()
                    .memory_budget(bytes);
                let plans = [Search::FixedMeans, Search::MovingMeans]
                    .map(|search| problem.search(4, search, Rescoring::All).unwrap());
                (
                    problem.joint_value(plans[1].sites()).unwrap(),
                    problem.brute_force(3).unwrap(),
                    plans,
                    problem.choose(3).unwrap(),
                )
            })
    });
    assert_eq!(one, other);
}
