//! Closing and moving stations, and the curve of worth against number, against enumeration.

use approx::assert_relative_eq;
use wherenext_voi::*;

use crate::Outcome;
use crate::common::{Mixture, PLACES};
use crate::enumeration::{best, exact, plain, problem, subsets};

const STATIONS: [usize; 6] = [11, 0, 1, 2, 6, 7];

fn stations_in(set: &[usize]) -> usize {
    set.iter().filter(|site| STATIONS.contains(site)).count()
}

#[test]
fn closing_and_moving_reach_the_optimum() -> Outcome {
    for (seed, count) in (0..9).zip([1, 2, 3].into_iter().cycle()) {
        let field = Mixture::new(1, seed, 1.0);
        let value = |set: &[usize]| exact(&field, &plain(set));
        let left = STATIONS.len() - count;

        let fewer = problem(&field).close(&STATIONS, count)?;
        let options = subsets(PLACES, |set| set.len() == left && stations_in(set) == left);
        assert!(value(&fewer.kept) > 0.999 * best(&options, value));
        assert_eq!([fewer.closed.len(), fewer.opened.len()], [count, 0]);
        let loss = value(&STATIONS) - value(&fewer.kept);
        assert_relative_eq!(fewer.change.value, -loss, max_relative = 1e-5);

        let moved = problem(&field).relocate(&STATIONS, count)?;
        let options = subsets(PLACES, |set| {
            set.len() == STATIONS.len() && stations_in(set) >= left
        });
        let after = value(&[&moved.kept[..], &moved.opened].concat());
        assert!(after > 0.999 * best(&options, value) && moved.opened.len() <= count);
        assert_relative_eq!(moved.after.value, after, max_relative = 1e-5);
    }
    Ok(())
}

#[test]
fn a_smaller_budget_keeps_the_required_stations_and_the_best_of_the_rest() -> Outcome {
    let costs: Vec<f64> = (0..PLACES).map(|site| 1.0 + (site % 3) as f64).collect();
    let terms = Terms::new()
        .budget(7.0)
        .site_costs(&costs)
        .require(&[1])
        .most_new(0);
    let is_allowed = |set: &[usize]| {
        let cost: f64 = set.iter().map(|&site| costs[site]).sum();
        stations_in(set) == set.len() && set.contains(&1) && cost <= 7.0
    };
    for seed in 0..4 {
        let field = Mixture::new(1, seed, 1.0);
        let value = |set: &[usize]| exact(&field, &plain(set));
        let kept = problem(&field).revise(&STATIONS, &terms)?.kept;
        assert!(
            is_allowed(&kept) && value(&kept) > 0.999 * best(&subsets(PLACES, is_allowed), value)
        );
    }
    Ok(())
}

#[test]
fn a_station_that_tells_nothing_is_not_closed_unless_asked() -> Outcome {
    let field = GaussianField::new(&[0.0, 0.0, 90.0, 90.0, 90.0], |a, b| f64::from(a == b))?;
    let problem = Placement::new(&field, Threshold::above(0.0), 0.1)?;
    let fewer = problem.close(&[0, 2, 3, 4], 1)?;
    assert!(fewer.closed.len() == 1 && fewer.kept.contains(&0));
    let moved = problem.relocate(&[0, 2, 3, 4], 3)?;
    assert_eq!((moved.closed.len(), &moved.opened[..]), (1, &[1][..]));
    Ok(())
}

#[test]
fn a_search_never_falls_behind_the_plan_that_it_starts_from() -> Outcome {
    for seed in 0..4 {
        let field = Mixture::new(4, seed, 1.0);
        let good = problem(&field).recommend(&Terms::new().count(3).effort(4.0))?;
        let terms = Terms::new()
            .count(3)
            .effort(0.01)
            .starting_from(good.sites());
        let again = problem(&field).recommend(&terms)?;
        let both = problem(&field)
            .seed(9)
            .joint_values(&[again.sites(), good.sites()])?;
        let lead = both.difference(0, 1)?;
        assert!(lead.value >= -3.0 * lead.simulation_error);
    }
    Ok(())
}

#[test]
fn a_curve_has_the_value_of_each_start_of_its_list() -> Outcome {
    let field = Mixture::new(1, 5, 1.0);
    let curve = problem(&field).worth_curve(6)?;
    let values: Vec<f64> = (0..=6)
        .map(|count| exact(&field, &plain(&curve.sites[..count])))
        .collect();
    for (worth, value) in curve.worths.iter().zip(&values[1..]) {
        assert_relative_eq!(worth.value, value, max_relative = 1e-5);
    }
    assert_eq!(curve.enough_for(0.5 * (values[2] + values[3])), Some(3));
    assert_eq!(curve.enough_for(curve.ceiling), None);
    assert_eq!(curve.best_at_price(0.5 * (values[5] - values[3])), 4);
    assert_eq!(curve.best_at_price(1e6), 0);
    Ok(())
}
