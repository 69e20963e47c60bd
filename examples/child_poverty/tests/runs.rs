//! Whole runs, and what they find.

use serde_json::Value;
use wherenext::io::{Inputs, Table};
use wherenext::traits::check::FINITE;

use super::sheet::{Sheet, assert_contains};
use crate::testing::{assert_passes_check, file, json, reference, run};

#[test]
fn the_simulated_run_is_labelled_and_finds_a_planted_county() {
    let (account, out) = run(None, "").unwrap();
    assert!(account.starts_with("SIMULATED DATA"), "{account}");

    // With one survey, either heavy tail can explain the planted counties, so that model's
    // posterior has two peaks.
    let warnings = account.matches("Warning").count();
    let expected_warnings = account.matches("Warning, one_t_t:").count();
    assert_eq!(warnings, expected_warnings, "{account}");

    let study = json(&out, "study.json");
    assert_contains(study["plain_words"]["found"].as_str().unwrap(), "Sim 7, S");
}

#[test]
fn a_table_keeps_its_codes_reports_its_gaps_and_takes_the_earlier_survey_as_a_covariate() {
    let data = Sheet::of(150).file();
    let run_on = |threads: usize| {
        let arguments = format!("--covariate p_acs_18 --threads {threads}");
        run(Some(data.path()), &arguments).unwrap()
    };
    let (account, one_thread) = run_on(1);
    let (_, two_threads) = run_on(2);

    assert_contains(
        &account,
        "In 3 rows, n_children_18 is `-9223372036854775808` (a statistics program's code for a \
         missing value), so the earlier survey is taken as missing: Sim, S1 (01920); ",
    );
    assert_contains(&file(&one_thread, "areas.csv"), "\n01900,");
    for name in ["areas.csv", "study.json"] {
        assert!(
            file(&one_thread, name) == file(&two_threads, name),
            "{name}"
        );
    }

    let fits = json(&one_thread, "fits.json");
    let coefficient_in = |model: &str| &fits[model]["parameters"]["b_p_acs_18"];
    assert!(coefficient_in("one_t")["interval"][0].as_f64().unwrap() > 0.0);
    assert!(coefficient_in("two_surveys").is_null());
}

#[test]
#[ignore = "needs the reference folder, named by WHERENEXT_REFERENCE"]
fn the_census_table_gives_the_studys_answers() {
    let data = reference().join("data/poverty/e112_county_child_poverty.csv");
    let (account, out) = run(Some(&data), "").unwrap();
    assert_passes_check("child-poverty", &out);
    assert_contains(
        &account,
        "survey is taken as missing: Rio Arriba, NM (35039)",
    );
    for fit in json(&out, "fits.json").as_object().unwrap().values() {
        assert_eq!(fit["divergences"], 0);
    }

    let areas_path = out.path().join("areas.csv");
    let areas = Inputs::default().table(&areas_path, &["fips"]).unwrap();
    assert_estimates(&areas, "48319", [23.0, 6.0, 18.0, 18.0]);
    assert_estimates(&areas, "46031", [58.0, 50.0, 19.0, 53.0]);
    assert_published_figures(&json(&out, "study.json"));
}

/// Asserts that four models' estimates of a county are near these `percentages`.
fn assert_estimates(areas: &Table, fips: &str, percentages: [f64; 4]) {
    let row = areas.rows().find(|row| row.text("fips") == fips).unwrap();
    let models = ["classic", "one_normal", "one_t", "two_surveys"];
    for (model, expected) in models.into_iter().zip(percentages) {
        let ours = 100.0 * row.number(&format!("{model}_median"), FINITE).unwrap();
        assert!((ours - expected).abs() < 1.5, "{fips}, {model}: {ours}");
    }
}

fn assert_published_figures(study: &Value) {
    let assert_near = |pointer: &str, expected: f64, tolerance: f64| {
        let ours = study.pointer(pointer).unwrap().as_f64().unwrap();
        assert!((ours - expected).abs() <= tolerance, "{pointer}: {ours}");
    };
    assert_near("/disagreement/beyond_3/counties", 91.0, 0.0);
    assert_near("/failures/marginal_loo/t_minus_normal/value", 32.0, 3.0);
    assert_near("/against_official/two_surveys/all/mean_gap", 0.027, 0.0005);
    assert_near("/ranks/top_50_over_90_50_and_5_percent/0", 17.0, 1.0);
    assert_near("/surprise/stand_out", 8.0, 1.0);

    let listed = &study["surprise"]["standouts_and_the_next_eight"];
    let mut leaders = [0, 1].map(|rank| listed[rank]["county"].as_str().unwrap());
    leaders.sort_unstable();
    assert_eq!(leaders, ["Los Alamos, NM", "Sioux, ND"]);
}
