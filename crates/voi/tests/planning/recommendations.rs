//! The default search against enumeration, under every kind of term.

use approx::assert_abs_diff_eq;
use wherenext_voi::*;

use crate::common::{Mixture, PLACES};
use crate::enumeration::{best, exact, plain, problem, subsets};

#[test]
fn on_one_gaussian_it_reaches_the_optimum_where_greedy_search_does_not() {
    let mut greedy_shortfalls = 0;
    for (seed, count) in (0..12).zip([2, 3, 4].into_iter().cycle()) {
        let field = Mixture::new(1, seed, 1.0);
        let (plan, value) = (
            problem(&field).choose(count).unwrap(),
            |sites: &[usize]| exact(&field, &plain(sites)),
        );
        let optimum = best(&subsets(PLACES, |set| set.len() == count), value);
        assert!(
            value(plan.sites()) > 0.999 * optimum
                && plan.worth().estimate().agrees_with(optimum, 4.0),
            "{seed}"
        );
        assert_abs_diff_eq!(
            plan.plan().gains().iter().sum::<f64>(),
            value(plan.sites()),
            epsilon = 1e-3 * optimum
        );
        greedy_shortfalls += usize::from(
            value(
                problem(&field)
                    .recommend(&Terms::new().count(count).effort(0.0))
                    .unwrap()
                    .sites(),
            ) < 0.999 * optimum,
        );
    }
    assert!(greedy_shortfalls > 0);
}

#[test]
fn on_a_mixture_it_reaches_99_percent_of_the_optimum() {
    for seed in 0..6 {
        let field = Mixture::new(4, seed, 1.0);
        let (plan, mut sets) = (
            problem(&field).choose(3).unwrap(),
            subsets(PLACES, |set| set.len() == 3),
        );
        // Every set is tried, and then the leaders again, to a third of a per cent.
        let rough = problem(&field)
            .seed(1)
            .simulations(3000)
            .unwrap()
            .joint_values(&sets)
            .unwrap()
            .values();
        let bar = rough.iter().map(|worth| worth.value).fold(0.0, f64::max)
            - 4.0 * rough[0].simulation_error;
        sets = sets
            .into_iter()
            .zip(rough)
            .filter_map(|(set, worth)| (worth.value > bar).then_some(set))
            .chain([plan.sites().to_vec()])
            .collect();
        let fine = problem(&field)
            .seed(2)
            .simulations(100_000)
            .unwrap()
            .joint_values(&sets)
            .unwrap()
            .values();
        assert!(
            fine.iter()
                .all(|other| fine[sets.len() - 1].value > 0.99 * other.value),
            "{seed}"
        );
    }
}

#[test]
fn each_place_may_have_its_own_noise() {
    let noises: Vec<f64> = (0..PLACES)
        .map(|site| 0.02 * 3_f64.powi((site * 3 % 5) as i32))
        .collect();
    for seed in 0..4 {
        let field = Mixture::new(1, seed, 1.0);
        let problem = problem(&field)
            .noise(Noise::PerPlace(noises.clone()))
            .unwrap();
        let value = |sites: &[usize]| {
            exact(
                &field,
                &sites
                    .iter()
                    .map(|&site| (site, noises[site]))
                    .collect::<Vec<_>>(),
            )
        };
        let (plan, optimum) = (
            problem.choose(3).unwrap(),
            best(&subsets(PLACES, |set| set.len() == 3), value),
        );
        assert!(
            value(plan.sites()) > 0.99 * optimum
                && plan.worth().estimate().agrees_with(optimum, 4.0),
            "{seed}"
        );
    }
}

#[test]
fn costs_sensors_and_a_budget_reach_the_optimum() {
    let (costs, sensors): (Vec<f64>, _) = (
        (0..PLACES)
            .map(|site| 1.0 + (site * 5 % 7) as f64 / 2.0)
            .collect(),
        [Sensor::new(1.0), Sensor::new(0.05).cost(1.5)],
    );
    for seed in 0..4 {
        let field = Mixture::new(1, seed, 1.0);
        let plan = problem(&field)
            .recommend(
                &Terms::new()
                    .budget(7.0)
                    .site_costs(&costs)
                    .sensors(&sensors)
                    .require(&[5]),
            )
            .unwrap();
        let mut optimum: f64 = 0.0;
        for set in subsets(PLACES, |set| {
            set.contains(&5) && set.iter().map(|&site| costs[site]).sum::<f64>() <= 7.0
        }) {
            for precise in subsets(set.len(), |precise| {
                set.iter().map(|&site| costs[site]).sum::<f64>() + 1.5 * precise.len() as f64 <= 7.0
            }) {
                let readings: Vec<_> = set
                    .iter()
                    .enumerate()
                    .map(|(at, &site)| (site, if precise.contains(&at) { 0.05 } else { 1.0 }))
                    .collect();
                optimum = optimum.max(exact(&field, &readings));
            }
        }
        let ours = exact(
            &field,
            &plan
                .sites()
                .iter()
                .zip(plan.sensors())
                .map(|(&site, sensor)| (site, sensor.added_variance))
                .collect::<Vec<_>>(),
        );
        assert!(
            plan.cost() <= 7.0
                && plan.sites()[0] == 5
                && ours > 0.99 * optimum
                && plan.worth().estimate().agrees_with(ours, 4.0),
            "{seed}"
        );
    }
}

#[test]
fn pending_forbidden_and_spaced_sites_are_respected() {
    let (field, line): (_, Vec<[f64; 1]>) = (
        Mixture::new(1, 3, 1.0),
        (0..PLACES).map(|site| [site as f64]).collect(),
    );
    let first = problem(&field).choose(1).unwrap();
    let (pending, unconstrained) = (
        first.sites()[0],
        problem(&field)
            .recommend(&Terms::new().count(2).after(&first))
            .unwrap(),
    );
    let forbidden = unconstrained.sites()[0];
    let plan = problem(&field)
        .recommend(
            &Terms::new()
                .count(2)
                .pending(&[pending])
                .forbid(&[forbidden])
                .spacing(3.0, &line),
        )
        .unwrap();
    let allowed = |set: &[usize]| {
        let all = [set, &[pending]].concat();
        set.len() == 2
            && !set.contains(&forbidden)
            && (0..3).all(|a| (0..a).all(|b| all[a].abs_diff(all[b]) >= 3))
    };
    let added = |set: &[usize]| {
        exact(&field, &plain(&[set, &[pending]].concat())) - exact(&field, &plain(&[pending]))
    };
    assert!(
        allowed(plan.sites())
            && added(plan.sites()) > 0.999 * best(&subsets(PLACES, allowed), added)
    );
    assert!(
        plan.worth()
            .estimate()
            .agrees_with(added(plan.sites()), 4.0)
    );
    assert_eq!(
        problem(&field)
            .recommend(&Terms::new().spacing(50.0, &line))
            .unwrap()
            .stop(),
        Stop::NoCandidatesLeft
    );
    assert_eq!(
        serde_json::from_str::<Recommendation>(&serde_json::to_string(&plan).unwrap()).unwrap(),
        plan
    );
}

#[test]
fn a_price_stops_the_plan_at_the_best_net_value() {
    let field = Mixture::new(1, 4, 1.0);
    for price in [0.35, 0.6, 50.0] {
        let (plan, net) = (
            problem(&field)
                .recommend(&Terms::new().price(price))
                .unwrap(),
            |set: &[usize]| exact(&field, &plain(set)) - price * set.len() as f64,
        );
        assert!(
            net(plan.sites()) >= 0.99 * best(&subsets(PLACES, |set| set.len() <= 6), net)
                && plan.stop() == Stop::NotWorthTheCost,
            "{price}"
        );
    }
}

#[test]
fn one_plan_can_serve_several_fields() {
    let fields = [5, 6, 7].map(|seed| Mixture::new(1, seed, 1.0));
    let (problems, sets) = (
        fields.each_ref().map(|field| problem(field)),
        subsets(PLACES, |set| set.len() == 2),
    );
    let own = problems.each_ref().map(|problem| {
        problem
            .search(2, Search::MovingMeans, Rescoring::All)
            .unwrap()
            .gains()
            .iter()
            .sum::<f64>()
    });
    for across in [Across::Average, Across::WorstCase] {
        let plan = problems[0]
            .recommend_across(
                &[&problems[1], &problems[2]],
                across,
                &Terms::new().count(2),
            )
            .unwrap();
        let merit = |set: &[usize]| {
            let values = fields.each_ref().map(|field| exact(field, &plain(set)));
            if across == Across::Average {
                values.iter().sum()
            } else {
                (0..3)
                    .map(|at| values[at] / own[at])
                    .fold(f64::MAX, f64::min)
            }
        };
        assert!(merit(plan.sites()) > 0.995 * best(&sets, merit));
        assert!(
            plan.worths()[2]
                .estimate()
                .agrees_with(exact(&fields[2], &plain(plan.sites())), 4.0)
        );
    }
}

#[test]
fn a_required_site_gets_the_dear_sensor_when_that_is_best() {
    let field = GaussianField::new(&[0.0; 4], |a, b| f64::from(a == b)).unwrap();
    let (problem, sensors) = (
        Placement::new(&field, Threshold::above(0.0), 1.0).unwrap(),
        [Sensor::new(100.0), Sensor::new(0.01).cost(2.0)],
    );
    assert_eq!(
        problem
            .recommend(&Terms::new().budget(3.0).require(&[0]).sensors(&sensors))
            .unwrap()
            .sensors(),
        &sensors[1..]
    );
}

#[test]
fn impossible_terms_are_named() {
    let field = Mixture::new(1, 1, 1.0);
    for (terms, words) in [
        (
            Terms::new().require(&[1, 2]).budget(1.5),
            "budget is 1.5, but must be at least 2, which the required sites cost",
        ),
        (
            Terms::new().require(&[1, 2]).count(1),
            "the number of required sites is 2",
        ),
        (
            Terms::new().require(&[1]).forbid(&[1]),
            "the required and then the forbidden sites[1] is 1",
        ),
        (
            Terms::new().pending(&[PLACES]),
            "the pending sites[0] is 12",
        ),
        (
            Terms::new().sensors(&[Sensor::new(-1.0)]),
            "added variance[2] is -1",
        ),
        (Terms::new().site_costs(&[1.0]), "site_costs has 1 entries"),
    ] {
        let error = problem(&field).recommend(&terms).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn rounding_does_not_take_a_cost_over_the_budget() -> Result<(), Error> {
    let field = GaussianField::new(&[0.0; 4], |a, b| f64::from(a == b))?;
    let terms = Terms::new().budget(0.3).site_costs(&[0.1; 4]);
    let plan = Placement::new(&field, Threshold::above(0.0), 0.1)?.recommend(&terms)?;
    assert_eq!((plan.sites().len(), plan.cost()), (3, 0.3));
    Ok(())
}
