//! Maps too large to look at whole.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use wherenext_numerics::stats::descending_order;
use wherenext_voi::*;

use crate::Outcome;

/// A square grid with a wavy mean. Each member has its own range, in cells. It counts the covariances
/// that it is asked for.
struct Grid {
    side: usize,
    ranges: Vec<f64>,
    asked: AtomicUsize,
}

impl Grid {
    fn new(side: usize, ranges: &[f64]) -> Self {
        Self {
            side,
            ranges: ranges.to_vec(),
            asked: AtomicUsize::new(0),
        }
    }

    fn point(&self, place: usize) -> [f64; 2] {
        [place % self.side, place / self.side].map(|step| step as f64)
    }
}

impl FieldEnsemble for Grid {
    fn members(&self) -> usize {
        self.ranges.len()
    }

    fn places(&self) -> usize {
        self.side * self.side
    }

    fn marginals(&self, _: usize, means: &mut [f64], variances: &mut [f64]) {
        for (place, mean) in means.iter_mut().enumerate() {
            let [x, y] = self.point(place).map(|step| step / self.side as f64);
            *mean = 2.0 * (9.0 * x).sin() * (7.0 * y).cos() + 1.5 * x - y;
        }
        variances.fill(1.0);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.asked.fetch_add(out.len(), Relaxed);
        let points: Vec<[f64; 2]> = columns.iter().map(|&place| self.point(place)).collect();
        for (out, &row) in out.chunks_mut(columns.len()).zip(rows) {
            let [x, y] = self.point(row);
            for (out, point) in out.iter_mut().zip(&points) {
                let squared = (point[0] - x).powi(2) + (point[1] - y).powi(2);
                *out = (1.0 + squared / self.ranges[member].powi(2)).powi(-2);
            }
        }
    }
}

#[test]
fn a_shortlist_is_worth_as_much_as_greedy_search_over_every_place() -> Outcome {
    for range in [1.5, 8.0] {
        let grid = Grid::new(70, &[range]);
        let problem = Placement::new(&grid, Threshold::above(1.0), 0.1)?;
        let greedy = problem.search(8, Search::MovingMeans, Rescoring::Lazy)?;
        let share = problem.choose(8)?.worth().value / problem.joint_value(greedy.sites())?.value;
        assert!(share > 0.99, "{range}: {share}");
    }
    Ok(())
}

#[test]
fn the_covariances_asked_for_grow_no_faster_than_the_places() -> Outcome {
    let mut asked = Vec::new();
    for side in [100, 300] {
        let grid = Grid::new(side, &[0.05 * side as f64]);
        Placement::new(&grid, Threshold::above(1.0), 0.1)?.choose(5)?;
        asked.push(grid.asked.into_inner());
    }
    assert!(
        asked[1] < 9 * asked[0] && asked[1] < 500 * 300 * 300,
        "{asked:?}"
    );
    Ok(())
}

#[test]
fn among_many_independent_places_the_best_are_found() -> Outcome {
    let grid = Grid::new(200, &[1e-3]);
    let weights: Vec<f64> = (0..grid.places())
        .map(|at| 1.0 + (at * 7919 % 10_007) as f64)
        .collect();
    let problem = Placement::new(&grid, Threshold::above(1.0).weights(&weights), 0.0)?;
    let risks = &problem.outlook().risks;
    let optimum: f64 = descending_order(risks)[..30]
        .iter()
        .map(|&at| risks[at])
        .sum();
    assert!(problem.choose(30)?.worth().value > 0.999 * optimum);
    Ok(())
}

#[test]
fn a_sample_of_places_gives_a_mixtures_value_within_its_error() -> Outcome {
    // Members that are alike have the closed form of one, and only the sample's error is left.
    let sites = [1010, 5100, 9060, 15_020, 20_090];
    let value = |ranges: &[f64], seed| {
        let grid = Grid::new(150, ranges);
        Placement::new(&grid, Threshold::above(1.0), 0.1)?
            .seed(seed)
            .simulations(200)?
            .joint_value(&sites)
    };
    let truth = value(&[40.0], 0)?.value;
    for seed in 0..5 {
        let worth = value(&[40.0; 2], seed)?;
        assert!(
            worth.value != truth && worth.estimate().agrees_with(truth, 3.0),
            "{worth} {truth}"
        );
        assert!(worth.simulation_error < 0.01 * truth);
    }
    Ok(())
}

#[test]
fn the_average_of_a_large_map_has_its_variance_and_a_good_plan() -> Outcome {
    let grid = Grid::new(150, &[30.0]);
    let plan = Placement::new(&grid, Total::average(), 0.1)?.choose(4)?;

    // A coarser grid over the same square is small enough to be exact.
    let coarse = Grid::new(30, &[6.0]);
    let exact = Placement::new(&coarse, Total::average(), 0.1)?.choose(4)?;
    assert!((plan.ceiling() / exact.ceiling() - 1.0).abs() < 0.02);
    assert!((plan.worth().value / exact.worth().value - 1.0).abs() < 0.02);
    Ok(())
}

#[test]
fn a_large_plan_keeps_to_its_terms_on_any_number_of_threads() -> Outcome {
    let grid = Grid::new(80, &[5.0, 7.0]);
    let points: Vec<[f64; 2]> = (0..grid.places()).map(|at| grid.point(at)).collect();
    let costs: Vec<f64> = points.iter().map(|[x, _]| 1.0 + x / 40.0).collect();
    let terms = Terms::new()
        .budget(12.0)
        .site_costs(&costs)
        .spacing(15.0, &points);
    let terms = terms.require(&[3]).pending(&[3000]).effort(0.25);
    let on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| Placement::new(&grid, Threshold::above(1.0), 0.1)?.recommend(&terms))
    };

    let plan = on_threads(1)?;
    assert_eq!(plan, on_threads(3)?);
    assert!(plan.sites()[0] == 3 && plan.cost() <= 12.0 && plan.cost() > 11.0);
    let sites = [plan.sites(), &[3000]].concat();
    for (at, &one) in sites.iter().enumerate() {
        let [x, y] = points[one];
        assert!(
            sites[..at]
                .iter()
                .all(|&other| (points[other][0] - x).hypot(points[other][1] - y) >= 15.0)
        );
    }
    Ok(())
}

#[test]
fn the_average_of_a_short_range_field_is_not_flattered_by_sampling_its_terms() -> Outcome {
    let grid = Grid::new(300, &[1.5]);
    let places = Vec::from_iter(0..grid.places());
    let problem = Placement::new(&grid, Total::average(), 0.1)?;
    let plan = problem.choose(1)?;

    let mut covariances = vec![0.0; places.len()];
    grid.covariances(0, plan.sites(), &places, &mut covariances);
    let truth = wherenext_numerics::stats::mean(&covariances).powi(2) / 1.1;
    assert!(
        plan.worth().estimate().agrees_with(truth, 2.0),
        "{} {truth}",
        plan.worth()
    );

    // No site inland is better than another, so none pays a higher price.
    let dear = problem.recommend(&Terms::new().count(3).price(1.2 * truth))?;
    assert_eq!(dear.stop(), Stop::NotWorthTheCost);
    assert!(dear.sites().is_empty());
    Ok(())
}

#[test]
fn a_small_region_of_a_large_map_is_found_for_its_average() -> Outcome {
    let region: Vec<usize> = (0..16)
        .map(|at| (300 + at / 4) * 500 + 200 + at % 4)
        .collect();
    for range in [1e-3, 1.0] {
        let grid = Grid::new(500, &[range]);
        let problem = Placement::new(&grid, Total::average_over(&region), 0.1)?;
        let anywhere = problem.choose(3)?.worth().value;
        let within = problem.candidates(&region)?.choose(3)?.worth().value;
        assert!(anywhere > 0.99 * within, "{range}: {anywhere} {within}");
    }
    Ok(())
}

/// Weights that are heavy at a few scattered places.
fn uneven_weights(places: usize) -> Vec<f64> {
    let weight = |at: usize| ((at * 7919 % 10_007) as f64 / 1e4).powi(8);
    (0..places).map(weight).collect()
}

#[test]
fn free_sites_do_not_crowd_out_better_ones_that_can_be_afforded() -> Outcome {
    let grid = Grid::new(200, &[3.0]);
    let goal = Threshold::above(1.0).weights(&uneven_weights(grid.places()));
    let problem = Placement::new(&grid, goal, 0.1)?;
    let plain = problem.choose(8)?.worth().value;

    let costs: Vec<f64> = (0..grid.places())
        .map(|at| f64::from(at % 200 >= 40))
        .collect();
    let terms = Terms::new().count(8).site_costs(&costs);
    for terms in [terms.clone(), terms.budget(8.0)] {
        let share = problem.recommend(&terms)?.worth().value / plain;
        assert!(share > 0.98, "{share}");
    }
    Ok(())
}

#[test]
fn the_worst_case_on_a_large_map_serves_each_of_two_fields_nearly_half_as_well_as_its_own_plan()
-> Outcome {
    let [rough, smooth] = [3.0, 12.0].map(|range| Grid::new(200, &[range]));
    let high = Threshold::above(1.0).weights(&uneven_weights(rough.places()));
    let high = Placement::new(&rough, high, 0.1)?;
    let low = Placement::new(&smooth, Threshold::above(-1.5), 0.1)?;

    let plan = high.recommend_across(&[&low], Across::WorstCase, &Terms::new().count(8))?;
    for (problem, worth) in [&high, &low].into_iter().zip(plan.worths()) {
        let share = worth.value / problem.choose(8)?.worth().value;
        assert!(share > 0.45, "{share}");
    }
    Ok(())
}

#[test]
fn a_large_network_is_thinned_without_simulating_rivals() -> Outcome {
    let stations: Vec<usize> = (0..150).map(|at| at * 37 % 400).collect();
    let grid = Grid::new(20, &[2.0, 3.0]);
    let furthest = AtomicUsize::new(0);
    let watch = |progress: wherenext_traits::Progress| {
        furthest.fetch_max(3 * progress.done / progress.total, Relaxed);
        std::ops::ControlFlow::Continue(())
    };
    let problem = Placement::new(&grid, Precision::everywhere(), 0.1)?.on_progress(&watch);
    assert_eq!(problem.close(&stations, 10)?.closed.len(), 10);

    // The race is the last third of the progress.
    assert!(furthest.load(Relaxed) < 2);
    Ok(())
}

#[test]
fn a_slow_loss_on_few_places_gives_a_mixtures_value_within_its_error() -> Outcome {
    let knots: Vec<f64> = (-10..=10).map(|at| 0.5 * f64::from(at)).collect();
    let actions = [
        Action::through(&knots, f64::exp)?,
        Action::linear(2.0, 0.0)?,
    ];
    let value = |ranges: &[f64], seed| {
        let grid = Grid::new(40, ranges);
        let problem = Decision::new(&grid, &actions, 0.1)?.seed(seed);
        problem.simulations(100)?.joint_value(&[130, 820, 1450])
    };
    let truth = value(&[8.0], 0)?.value;
    for seed in 0..3 {
        let worth = value(&[8.0; 2], seed)?;
        assert!(worth.estimate().agrees_with(truth, 3.0), "{worth} {truth}");
        assert!(worth.simulation_error < 0.03 * truth);
    }
    Ok(())
}

#[test]
fn a_plan_that_only_a_sample_of_places_makes_pay_is_not_recommended() -> Outcome {
    let grid = Grid::new(200, &[3.0]);
    let goal = Threshold::above(1.0).weights(&uneven_weights(grid.places()));
    let problem = Placement::new(&grid, goal, 0.1)?;
    let price = 1.03 * problem.choose(1)?.worth().value;
    let plan = problem.recommend(&Terms::new().count(3).price(price).effort(0.0))?;
    assert!(plan.worth().value >= price * plan.cost(), "{plan:?}");
    Ok(())
}

#[test]
fn a_spaced_plan_runs_out_of_candidates_only_when_the_map_is_full() -> Outcome {
    let grid = Grid::new(200, &[6.0]);
    let points: Vec<[f64; 2]> = (0..grid.places()).map(|at| grid.point(at)).collect();
    let terms = Terms::new().count(30).spacing(45.0, &points);
    let plan = Placement::new(&grid, Threshold::above(1.0), 0.1)?.recommend(&terms)?;

    let is_clear = |[x, y]: &&[f64; 2]| {
        let distance = |&site: &usize| (points[site][0] - x).hypot(points[site][1] - y);
        plan.sites().iter().all(|site| distance(site) >= 45.0)
    };
    let clear = points.iter().filter(is_clear).count();
    assert!(
        clear == 0 || plan.stop() != Stop::NoCandidatesLeft,
        "{clear}"
    );
    assert!(clear < 100, "{clear}");
    Ok(())
}
