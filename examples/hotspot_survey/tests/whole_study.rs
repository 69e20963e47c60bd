//! The program from its input to its result files.

use serde_json::Value;
use wherenext::io::Inputs;

use super::fixtures::{as_csv, assert_says, drives_in, saved, simulated_drives};
use crate::drives::Drives;
use crate::testing::{assert_passes_check, file, json, reference, run};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn the_simulated_run_is_labelled_and_only_the_trip_model_passes_its_checks() {
    let (account, out) = run(None, "--replays 4").unwrap();
    assert!(account.starts_with("SIMULATED DATA"), "{account}");
    assert!(!account.contains("Warning"), "{account}");

    let checks = &json(&out, "study.json")["checks"]["replicated"];
    assert_eq!(checks[0]["passes"], false, "{account}");
    assert_eq!(checks[1]["passes"], true, "{account}");

    let summary = json(&out, "summary.json");
    for (parameter, truth) in [("tau", 0.2), ("nu", 3.5)] {
        let fitted = &summary["fit"]["parameters"][parameter];
        let error = number(&fitted["mean"]) - truth;
        assert!(error.abs() < 4.0 * number(&fitted["sd"]), "{fitted}");
    }
    assert_eq!(summary["policies"].as_object().unwrap().len(), 10);

    let report = file(&out, "report.html");
    assert!(report.find("Simulated data").unwrap() < report.find("<h1>").unwrap());
    let stops = json(&out, "plan.geojson");
    assert_eq!(stops["features"].as_array().unwrap().len(), 40);
    let curves = file(&out, "curves.csv");
    let grids = curves.lines().filter(|line| line.starts_with("grid,"));
    assert_eq!(grids.count(), 4);
}

#[test]
fn a_later_year_with_nothing_to_close_is_reported_as_of_its_own_date() {
    let data = saved(&as_csv(&drives_in(2024)), ".csv");
    let (_, out) = run(Some(data.path()), "--replays 2 --threshold 1000").unwrap();

    let report = file(&out, "report.html");
    let (page, _) = report.split_once("What the program printed").unwrap();
    let outside = &json(&out, "study.json")["season"]["readings_outside"];
    assert_says(page, "1 April 2024 to 30 November 2024");
    assert_says(page, "as of 1 August 2024");
    assert_says(page, &format!("{outside} fall outside"));
    assert_says(page, "No cell needs closing");
    assert!(!report.contains(" 2012"));
}

#[test]
fn the_exercises_run_on_a_packed_file_in_any_order_and_on_any_threads() {
    let options = "--stages published --replays 2 --hours 8 --tilt 0.2 --threshold 0.6 \
                   --season 2012-06-01..2012-12-01 --district 12.. --neighbour ..11,-20..20";
    let mut drives = simulated_drives("");
    let packed = saved(&as_csv(&drives), ".gz");
    drives.reverse();
    let reversed = saved(&as_csv(&drives), ".csv");

    let (account, one) = run(Some(reversed.path()), &format!("{options} --threads 1")).unwrap();
    let (_, two) = run(Some(packed.path()), &format!("{options} --threads 2")).unwrap();
    let policies = &json(&one, "summary.json")["policies"];
    assert_eq!(policies, &json(&two, "summary.json")["policies"]);
    assert_eq!(file(&one, "cells.csv"), file(&two, "cells.csv"));

    let stops = number(&policies["thompson"]["stops"]["mean"]);
    let km = number(&policies["thompson"]["km"]["mean"]);
    let minutes = 10.0 * stops + 2.0 * km;
    assert!((470.0..=480.0).contains(&minutes), "{account}");
}

#[test]
#[ignore = "needs the reference folder"]
fn the_real_drive_and_cell_means_load_but_are_too_little() {
    for (name, readings) in [
        ("minamisoma_2012_drive.csv", 1035),
        ("iitate_2011_cell_means.csv", 1404),
    ] {
        let path = reference().join("data/radiation").join(name);
        let drives = Drives::read(&mut Inputs::default(), &path).unwrap();
        assert_eq!(drives.logged.len(), readings);

        let error = run(Some(&path), "").err().unwrap().to_string();
        assert!(error.starts_with("too little data"), "{error}");
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn the_reference_drives_pass_the_check_and_the_recommended_policy_does_both_jobs() {
    let drives = reference().join("data/radiation/simulated_drives.csv.gz");
    let (_, out) = run(Some(&drives), "--stages policies --replays 200").unwrap();
    assert_passes_check("hotspot-survey", &out);

    let published = reference().join("reference/hotspot-survey/summary.json");
    let published: Value = Inputs::default().json(&published).unwrap();
    let policies = published["policies"].as_object().unwrap().values();
    let losses = policies.filter_map(|policy| policy["loss"]["mean"].as_f64());
    let lowest_loss = losses.fold(f64::MAX, f64::min);

    let ours = &json(&out, "summary.json")["policies"]["recommended"];
    let mean = |measure: &str| number(&ours[measure]["mean"]);
    assert!(mean("loss") < lowest_loss, "{ours}");
    assert!(mean("share_of_max") >= 0.9, "{ours}");
    assert!((0.86..=0.94).contains(&mean("cover90")), "{ours}");
}
