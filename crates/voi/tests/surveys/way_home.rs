//! Budgets that keep back the way home.

use wherenext_geo::{Edge, Roads};

use crate::*;

const TOTAL: f64 = 12.0;
const PER_KM: f64 = 0.25;

#[test]
fn every_policy_can_always_get_home_and_stops_only_when_it_must() {
    let road = road();
    let day = Budget::new(TOTAL, 1.0, PER_KM);
    for (budget, home) in [(day.returning(), 10), (day.returning_to(2), 2)] {
        let rules = rules(&road, budget);
        for policy in every_policy() {
            let mut survey = Survey::new(mixture(), &rules, 10).unwrap();
            let mut spent = 0.0;
            let mut spent_at_home = 0.0;
            let end = loop {
                let site = match survey.ask(&policy).unwrap() {
                    Next::Go { site, .. } => site,
                    Next::Done(end) => break end,
                };
                spent += 1.0 + PER_KM * site.abs_diff(survey.logbook().here()) as f64;
                survey.tell(site, world().0[site]).unwrap();
                let km_home = site.abs_diff(home) as f64;
                assert_eq!(survey.way_home(), Some(km_home));
                spent_at_home = spent + PER_KM * km_home;
                assert!(spent_at_home <= TOTAL);
            };
            assert!(end == End::PolicyFinished || spent_at_home + 1.0 > TOTAL);
        }
    }
}

#[test]
fn no_policy_goes_down_a_street_that_has_no_way_back() {
    let edge = |from: usize| match from {
        15 => Edge::one_way(from, from + 1, 1.0),
        _ => Edge::two_way(from, from + 1, 1.0),
    };
    let edges: Vec<Edge> = (0..SITES - 1).map(edge).collect();
    let roads = Roads::new(&points(), &edges).unwrap();
    let rules = rules(&roads, Budget::stops(12).returning());
    for policy in every_policy() {
        let mut survey = Survey::new(mixture(), &rules, 14).unwrap();
        follow(&mut survey, &policy, 1.0);
        let route = sites(survey.logbook());
        assert!(
            !route.is_empty() && route.iter().all(|&site| site <= 15),
            "{route:?}"
        );

        survey.tell(16, 1.0).unwrap();
        assert_eq!(survey.way_home(), None);
        assert!(matches!(survey.ask(&policy), Ok(Next::Done(_))));
    }
}

#[test]
fn a_depot_that_is_missing_or_out_of_reach_is_refused() {
    let road = road();
    let day = Budget::new(2.0, 1.0, PER_KM);
    assert!(Rules::new(&road, Threshold::above(0.0), day.returning_to(SITES)).is_err());

    let rules = rules(&road, day.returning_to(0));
    assert!(Survey::new(mixture(), &rules, 8).is_ok());
    let refusal = Survey::new(mixture(), &rules, 9).unwrap_err();
    assert_eq!(refusal, Error::NoWayHome { start: 9, home: 0 });
}

#[test]
fn a_budget_saved_without_a_home_keeps_nothing_back() {
    let saved = r#"{"total":8.0,"per_stop":0.25,"per_travel":0.05}"#;
    let budget: Budget = serde_json::from_str(saved).unwrap();
    assert_eq!(budget, Budget::new(8.0, 0.25, 0.05));
}
