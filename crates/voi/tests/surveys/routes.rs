//! Hops, exclusions and budgets.

use wherenext_geo::{Edge, Roads};
use wherenext_traits::Rng;

use crate::*;

#[test]
fn no_policy_breaks_a_hop_or_heads_for_a_site_without_a_road() {
    // Site 29 has no road. From 26 to 27 the only road is longer than a hop.
    let edges: Vec<Edge> = (0..28)
        .map(|from| Edge::two_way(from, from + 1, if from == 26 { 5.0 } else { 1.0 }))
        .collect();
    let travel = Roads::new(&points(), &edges)
        .unwrap()
        .between(&(0..SITES).collect::<Vec<_>>())
        .unwrap();
    let rules = rules(&travel, Budget::stops(14));
    for policy in every_policy() {
        let mut survey = Survey::new(mixture(), &rules, 3).unwrap();
        follow(&mut survey, &policy, 1.0);
        let route = [vec![3], sites(survey.logbook())].concat();
        assert!(
            route.len() > 4
                && route
                    .windows(2)
                    .all(|leg| leg[0].abs_diff(leg[1]) <= 4 && leg[1] <= 26),
            "{route:?}"
        );
        assert_eq!(
            survey.travelled(),
            route
                .windows(2)
                .map(|leg| leg[0].abs_diff(leg[1]) as f64)
                .sum::<f64>()
        );
        assert_eq!(survey.findings(10).unwrap().outlook.flagged.len(), SITES);
    }

    struct Stubborn;
    impl Policy for Stubborn {
        fn goal(&self, _: &Situation<'_>, _: &mut dyn Rng) -> Result<Option<usize>, Error> {
            Ok(Some(29))
        }
    }
    assert_eq!(
        Survey::new(mixture(), &rules, 3).unwrap().ask(&Stubborn),
        Err(Error::NoRoute { from: 3, to: 29 })
    );
    let mut marooned = Survey::new(mixture(), &rules, 29).unwrap();
    assert_eq!(
        marooned.ask(&Thompson),
        Ok(Next::Go {
            site: 29,
            cost: 0.0,
            goal: 29
        })
    );
    marooned.exclude(29).unwrap();
    assert_eq!(marooned.ask(&Thompson), Ok(Next::Done(End::Stranded)));
}

#[test]
fn a_tour_stops_on_the_way_and_hands_over_when_it_is_done_or_out_of_time() {
    let road = road();
    let route = |policy: &dyn Policy, stops: usize| {
        let rules = rules(&road, Budget::stops(stops));
        let mut survey = Survey::new(mixture(), &rules, 4).unwrap();
        (follow(&mut survey, policy, 1.0), sites(survey.logbook()))
    };
    assert_eq!(
        route(&Tour::of(&[12, 2]), 9),
        (End::PolicyFinished, vec![2, 6, 10, 12])
    );
    assert_eq!(
        route(&Tour::of(&[12, 2]).then(0.9, Tour::of(&[14])), 9),
        (End::PolicyFinished, vec![2, 6, 10, 12, 14])
    );
    assert_eq!(
        route(&Tour::of(&[29]).then(0.5, Tour::of(&[0])), 4),
        (End::BudgetSpent, vec![8, 12, 8, 4])
    );
    assert_eq!(route(&Random, 0), (End::BudgetSpent, vec![]));
}

#[test]
fn excluded_sites_are_gone_round_or_cut_a_goal_off() {
    // Two parallel roads, a kilometre apart.
    let ladder = StraightLines::between(
        &(0..SITES)
            .map(|site| [site % 15, site / 15].map(|km| km as f64))
            .collect::<Vec<_>>(),
    )
    .unwrap();
    let rules = Rules::new(&ladder, Threshold::above(1.5), Budget::stops(20))
        .unwrap()
        .longest_hop(1.0)
        .unwrap();
    for (excluded, route) in [(&[3][..], &[17, 18, 19, 4][..]), (&[3, 18], &[])] {
        let mut survey = Survey::new(mixture(), &rules, 2).unwrap();
        for &site in excluded {
            survey.exclude(site).unwrap();
        }
        assert_eq!(
            (
                follow(&mut survey, &Tour::of(&[4]), 1.0),
                &sites(survey.logbook())[..]
            ),
            (End::PolicyFinished, route)
        );
    }
}

#[test]
fn a_budget_in_hours_counts_travel_and_is_never_overspent() {
    let road = road();
    let rules = rules(&road, Budget::new(1.0, 1.0 / 6.0, 1.0 / 30.0));
    for policy in every_policy() {
        let mut survey = Survey::new(mixture(), &rules, 0).unwrap();
        assert_eq!(follow(&mut survey, &policy, 1.0), End::BudgetSpent);
        assert!(
            survey.spent() <= 1.0 + 1e-9 && survey.spent() > 5.0 / 6.0,
            "{}",
            survey.spent()
        );
    }
    let mut parked = Survey::new(mixture(), &rules, 0).unwrap();
    tell_all(&mut parked, &[(0, 0.1); 5]);
    assert_eq!(
        parked.ask(&Random),
        Ok(Next::Go {
            site: 0,
            cost: 0.0,
            goal: 0
        })
    );
    assert!(Rules::new(&road, Threshold::above(0.0), Budget::new(8.0, 0.0, 1.0)).is_err());
}

#[test]
fn a_failed_reading_uses_a_stop_and_a_bad_one_changes_nothing() {
    let road = road();
    let rules = rules(&road, Budget::stops(1));
    let mut survey = Survey::new(mixture(), &rules, 0).unwrap();
    let before = survey.findings(5).unwrap();
    assert!(survey.tell(2, 0.0_f64.ln()).is_err() && survey.tell(SITES, 1.0).is_err());
    assert_eq!(
        (survey.findings(5).unwrap(), survey.spent()),
        (before.clone(), 0.0)
    );
    survey.tell(2, None).unwrap();
    assert_eq!(
        (
            survey.outlook().unwrap(),
            survey.travelled(),
            before.hotspots.by_reading
        ),
        (before.outlook, 2.0, None)
    );
    assert_eq!(survey.ask(&Random), Ok(Next::Done(End::BudgetSpent)));
}
