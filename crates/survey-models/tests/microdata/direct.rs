use wherenext_survey_models::{DirectEstimates, Error, SampleDesign, SingleCluster};

use crate::{assert_close, from_r};

fn numbers(name: &str) -> Vec<f64> {
    from_r(&format!("/units/{name}"))
}

fn plain() -> SampleDesign {
    SampleDesign::new(&from_r::<Vec<String>>("/units/area"))
}

fn stratified() -> SampleDesign {
    plain().strata(&from_r::<Vec<u8>>("/units/stratum"))
}

fn clustered() -> SampleDesign {
    stratified().clusters(&from_r::<Vec<u8>>("/units/cluster"))
}

fn values() -> Vec<Option<f64>> {
    from_r("/units/y")
}

fn message<T: std::fmt::Debug>(result: Result<T, Error>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn means_and_totals_match_r_survey() {
    let weights = numbers("weight");
    let populations = numbers("stratum_population");
    let corrected = clustered().stratum_populations(&populations);
    for (name, design) in [
        ("weighted", plain().weights(&weights)),
        ("stratified", stratified().stratum_populations(&populations)),
        ("clustered", clustered().weights(&weights)),
        (
            "certain",
            clustered()
                .weights(&weights)
                .single_cluster(SingleCluster::Certainty),
        ),
        ("corrected", corrected.clone().weights(&weights)),
        (
            "two_stage",
            corrected.cluster_populations(&numbers("cluster_population")),
        ),
    ] {
        for (statistic, found) in [
            ("means", design.means(&values())),
            ("totals", design.totals(&values())),
        ] {
            println!("{name} {statistic}");
            let found = found.unwrap();
            let expected =
                |part: &str| from_r::<Vec<f64>>(&format!("/designs/{name}/{statistic}/{part}"));
            let areas = found.areas().iter();
            assert_close(
                areas.clone().map(|own| own.estimate),
                &expected("estimates"),
                1e-10,
            );
            assert_close(
                areas.map(|own| own.standard_error),
                &expected("errors"),
                1e-10,
            );
        }
    }
}

#[test]
fn a_proportion_has_the_textbook_error() {
    let design = SampleDesign::new(&[7; 5]).stratum_populations(&[20.0; 5]);
    let direct = design
        .proportions(&[true, false, false, true, false])
        .unwrap();
    let area = &direct.areas()[0];
    let variance: f64 = (1.0 - 5.0 / 20.0) * 0.4 * 0.6 / 4.0;
    assert_close(
        [area.estimate, area.standard_error],
        &[0.4, variance.sqrt()],
        1e-14,
    );
    assert_eq!((area.label.as_str(), area.size, area.clusters), ("7", 5, 5));
}

#[test]
fn a_single_cluster_is_listed_or_refused() {
    assert_eq!(
        clustered()
            .means(&values())
            .unwrap()
            .single_cluster_strata(),
        ["4"]
    );
    let strict = clustered().single_cluster(SingleCluster::Refuse);
    assert!(message(strict.means(&values())).contains("`4`, which has one sampled cluster"));

    // A stratum that has only one cluster to sample has no variance to miss.
    let census = SampleDesign::new(&[0]).stratum_populations(&[1.0]);
    let direct = census
        .single_cluster(SingleCluster::Refuse)
        .totals(&[3.0])
        .unwrap();
    assert_eq!(direct.areas()[0].standard_error, 0.0);
}

#[test]
fn a_survey_follows_the_list_of_all_areas() {
    let design = SampleDesign::new(&[10, 2, 10, 2, 5, 2]).weights(&[1.0, 1.0, 3.0, 1.0, 1.0, 0.0]);
    let values = [Some(1.0), Some(2.0), Some(5.0), Some(4.0), None, Some(9.0)];
    let direct = design.means(&values).unwrap();
    let survey = direct.survey(&[10, 5, 2]).unwrap();
    let readings = survey.readings().iter();
    let found: Vec<_> = readings
        .map(|own| own.map(|own| (own.estimate, own.size)))
        .collect();
    assert_eq!(
        found,
        [Some((4.0, Some(2.0))), None, Some((3.0, Some(2.0)))]
    );

    assert!(message(direct.survey(&[2, 5])).contains("`10`, which is not in `all_areas`"));
    assert_eq!(
        message(direct.survey(&[2, 10, 2])),
        "all_areas[2] is `2`, which is listed twice"
    );

    let saved = serde_json::to_string(&(&design, &direct)).unwrap();
    let opened: (SampleDesign, DirectEstimates) = serde_json::from_str(&saved).unwrap();
    assert_eq!(opened, (design, direct));
}

#[test]
fn errors_name_the_entry() {
    let design = || SampleDesign::new(&["a", "a", "b"]);
    for (design, expected) in [
        (design().weights(&[1.0, -2.0, 1.0]), "weights[1]"),
        (design().weights(&[0.0; 3]), "a value and a weight"),
        (design().strata(&[1, 2]), "strata has 2 entries"),
        (
            design().stratum_populations(&[9.0, 9.0, 8.0]),
            "stratum_populations[2]",
        ),
        (
            design().stratum_populations(&[0.1; 3]),
            "at least the 3 sampled",
        ),
        (design().cluster_populations(&[9.0; 3]), "needs `clusters`"),
    ] {
        let found = message(design.means(&[1.0, 2.0, 3.0]));
        assert!(found.contains(expected), "{found}");
    }
    assert!(message(design().means(&[1.0, 2.0, f64::NAN])).contains("values[2]"));
}
