//! Resuming from a logbook, and what is refused.

use serde_json::{Value, json};

use crate::*;

const FORMAT_1: &str = include_str!("../data/logbook.v1.json");
const FORMAT_2: &str = include_str!("../data/logbook.v2.json");

/// The survey that wrote the stored logbooks.
fn begun<'a>(rules: &'a Rules<'a>) -> Survey<'a, OnlineBelief> {
    let mut survey = Survey::new(mixture(), rules, 5).unwrap().seed(7);
    survey.tell(8, 0.25).unwrap();
    survey.tell(12, None).unwrap();
    survey.tell(16, 0.5).unwrap();
    survey.exclude(20).unwrap();
    survey
}

fn open(text: &str) -> Logbook {
    serde_json::from_str(text).unwrap()
}

fn belief_at(points: &[[f64; 2]]) -> OnlineBelief {
    let amplitudes = ScaleGrid::log_spaced(0.5, 2.0, 3);
    let prior = FieldPrior::new(Kernel::Matern52, points, amplitudes, 4.0, [0.0, 0.5]);
    OnlineBelief::new(prior, 0.04).unwrap()
}

fn mismatch(belief: OnlineBelief, sites: &[[f64; 2]], logbook: &Logbook) -> Option<Mismatch> {
    let travel = StraightLines::between(sites).unwrap();
    match Survey::resume(belief, &rules(&travel, Budget::stops(99)), logbook) {
        Ok(_) => None,
        Err(Error::NotResumable(mismatch)) => Some(mismatch),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_resumed_survey_goes_on_exactly_as_it_would_have() {
    let road = road();
    let rules = rules(&road, Budget::stops(10));
    let mut survey = begun(&rules);
    let saved = serde_json::to_string(survey.logbook()).unwrap();
    follow(&mut survey, &Thompson, 1.0);

    for text in [&saved, FORMAT_1, FORMAT_2] {
        // Some formats of `serde` list the fields without their names.
        let named: Value = serde_json::from_str(text).unwrap();
        let fields = [
            "format",
            "start",
            "seed",
            "visits",
            "excluded",
            "fingerprint",
        ];
        let unnamed: Vec<&Value> = fields.iter().filter_map(|name| named.get(name)).collect();
        assert_eq!(open(&json!(unnamed).to_string()), open(text));

        let mut copy = Survey::resume(mixture(), &rules, &open(text)).unwrap();
        follow(&mut copy, &Thompson, 1.0);
        assert_eq!(copy.logbook(), survey.logbook());
        assert_eq!(copy.findings(20), survey.findings(20));
    }
}

#[test]
fn a_damaged_logbook_or_a_later_format_is_refused() {
    let road = road();
    let rules = rules(&road, Budget::stops(10));
    for (good, bad) in [
        ("\"format\":1", "\"format\":2"),
        ("\"format\":1", "\"format\":3"),
        ("16", "99"),
    ] {
        let logbook = open(&FORMAT_1.replace(good, bad));
        let outcome = Survey::resume(mixture(), &rules, &logbook);
        assert!(matches!(outcome, Err(Error::Input(_))), "{bad}");
    }
}

#[test]
fn any_other_list_of_sites_is_refused() {
    let logbook = open(FORMAT_2);
    let refusal = |sites: &[[f64; 2]]| mismatch(belief_at(sites), sites, &logbook);
    assert_eq!(refusal(&points()), None);

    for one in 0..SITES {
        for other in 0..one {
            let mut swapped = points();
            swapped.swap(one, other);
            assert_eq!(refusal(&swapped), Some(Mismatch::Sites));
            let travel_alone = mismatch(mixture(), &swapped, &logbook);
            assert_eq!(travel_alone, Some(Mismatch::TravelCosts));
        }
    }

    // The mirror image has the same distances and covariances.
    let mut reversed = points();
    reversed.reverse();
    assert_eq!(refusal(&reversed), Some(Mismatch::Sites));

    let fewer = Mismatch::SiteCount {
        logged: SITES,
        given: 25,
    };
    assert_eq!(refusal(&points()[..25]), Some(fewer));

    let rounded: Vec<[f64; 2]> = points()
        .iter()
        .map(|&[x, y]| [x * (1.0 + 1e-14), y])
        .collect();
    assert_eq!(refusal(&rounded), None);
}

#[test]
fn a_belief_that_holds_the_readings_is_refused_in_either_format() {
    for logbook in [FORMAT_1, FORMAT_2].map(open) {
        let mut updated = mixture();
        for (count, (site, value)) in (1..).zip(logbook.readings()) {
            updated.observe(site, value).unwrap();
            let refusal = mismatch(updated.clone(), &points(), &logbook);
            assert_eq!(refusal, Some(Mismatch::ReadingsHeld { count }));
        }
    }
}

#[test]
fn another_prior_is_refused_but_readings_from_before_the_start_are_not() {
    let refusal = mismatch(belief(1.0), &points(), &open(FORMAT_2));
    assert_eq!(refusal, Some(Mismatch::Belief));

    let mut yesterday = mixture();
    yesterday.observe(8, 0.25).unwrap();
    let road = road();
    let rules = rules(&road, Budget::stops(10));
    let mut survey = Survey::new(yesterday.clone(), &rules, 5).unwrap();
    survey.tell(8, 0.25).unwrap();
    assert_eq!(mismatch(yesterday, &points(), survey.logbook()), None);
    let refusal = mismatch(mixture(), &points(), survey.logbook());
    assert_eq!(refusal, Some(Mismatch::Belief));
}

#[test]
fn a_logbook_can_be_retold_to_another_belief() {
    let road = road();
    let rules = rules(&road, Budget::stops(10));
    let logbook = open(FORMAT_2);
    let retold = Survey::retell(belief(1.0), &rules, &logbook).unwrap();

    let mut expected = belief(1.0);
    for (site, value) in logbook.readings() {
        expected.observe(site, value).unwrap();
    }
    assert_eq!(retold.belief().prediction(), expected.prediction());
    assert_eq!(retold.logbook().excluded, logbook.excluded);
    assert!(Survey::resume(belief(1.0), &rules, retold.logbook()).is_ok());
}
