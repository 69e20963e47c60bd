use anyhow::Result;
use clap::Parser;

use crate::{Options, advise};

/// Four points 222 m apart, at a place whose latitude and longitude are both under 90.
const ROAD: &str = "latitude,longitude\n51.300,30.1\n51.302,30.1\n51.304,30.1\n51.306,30.1\n";
const STOPS_HEADER: &str = "latitude,longitude,cpm,note\n";

fn advice_on_samples(options: &[&str]) -> String {
    let command = [
        "next_stop",
        "next_stop/simulated_road.csv",
        "next_stop/simulated_stops.csv",
    ];
    advise(&Options::parse_from([&command, options].concat())).unwrap()
}

fn advice(road: &str, stop_rows: impl AsRef<[u8]>, options: &[&str]) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let road_path = folder.path().join("road.csv");
    let stops_path = folder.path().join("stops.csv");
    let stops = [STOPS_HEADER.as_bytes(), stop_rows.as_ref()].concat();
    std::fs::write(&road_path, road)?;
    std::fs::write(&stops_path, stops)?;

    let paths = [&road_path, &stops_path].map(|path| path.to_str().unwrap());
    let command = [&["next_stop"], &paths[..], options].concat();
    advise(&Options::parse_from(command))
}

#[track_caller]
fn assert_refused(outcome: Result<String>, cause: &str) {
    let error = format!("{:#}", outcome.unwrap_err());
    assert!(error.contains(cause), "{error}");
}

#[test]
fn it_names_a_stop_within_the_hop_until_the_budget_is_spent() {
    let near = advice_on_samples(&["--hop", "1"]);
    assert!(
        near.starts_with("After 5 stops (1 without a count)"),
        "{near}"
    );
    let (before_unit, _) = near.split_once(" km away").unwrap();
    let (_, km) = before_unit.rsplit_once(' ').unwrap();
    assert!(km.parse::<f64>().unwrap() <= 1.0, "{near}");

    let spent = advice_on_samples(&["--budget", "5"]);
    assert!(spent.ends_with("The survey is over: the budget does not cover another stop."));
}

#[test]
fn counts_that_agree_close_a_point_and_a_lone_one_does_not() {
    let quiet = "51.300,30.1,150,\n51.302,30.1,160,\n51.306,30.1,140,\n".repeat(3);
    let spike = "51.304,30.1,60000,\n";

    let lone = advice(ROAD, format!("{quiet}{spike}"), &[]).unwrap();
    assert!(lone.contains("0 of 4 points would be closed"), "{lone}");

    let repeated = advice(ROAD, quiet + &spike.repeat(4), &[]).unwrap();
    let closure = "1 of 4 points would be closed, and the hottest looks to be 51.30400";
    assert!(repeated.contains(closure), "{repeated}");
}

#[test]
fn an_open_quote_is_refused_at_its_row() {
    let stops = "51.300,30.1,90,\n51.302,30.1,95,\"at the gate\n51.304,30.1,4000,\n";
    assert_refused(advice(ROAD, stops, &[]), "stops.csv, row 3: a quote");
}

#[test]
fn a_bad_row_is_numbered_as_a_spreadsheet_does() {
    for ending in ["\n", "\r\n", "\r"] {
        let stops = ["51.300,30.1,90,", "", "", "51.302,30.1,high,", ""].join(ending);
        assert_refused(advice(ROAD, stops, &[]), "row 5: cpm is `high`");
    }
}

#[test]
fn a_place_that_cannot_be_meant_is_refused_with_the_cause() {
    for (stops, cause) in [
        ("0,0,90,\n", "row 2: the place is missing or about 0, 0"),
        (",,90,\n", "row 2: the place is missing"),
        (
            "30.1,51.3,90,\n",
            "road. Are latitude and longitude swapped?",
        ),
        (
            "140.6,37.6,90,\n",
            "90. Are latitude and longitude swapped?",
        ),
        (
            "51.4,30.1,90,\n",
            "row 2: this stop is 10.5 km from any road",
        ),
    ] {
        assert_refused(advice(ROAD, stops, &[]), cause);
    }

    let road = format!("{ROAD}0,0\n");
    let outcome = advice(&road, "51.3,30.1,90,\n", &[]);
    assert_refused(outcome, "road.csv, row 6: the place is missing");
}

#[test]
fn likely_slips_are_counted() {
    let road = format!("{ROAD}51.803,30.1\n");
    let advice = advice(&road, "51.3,30.1,90,\n51.302,30.1,4.2,\n", &[]).unwrap();
    assert!(advice.contains("under 10 a minute at 1 of"), "{advice}");
    assert!(advice.contains("1 of its points cannot be"), "{advice}");
}

#[test]
fn another_encoding_is_read_once_it_is_named() {
    let stops = b"51.3,30.1,90,caf\xe9\n";
    assert_refused(advice(ROAD, stops, &[]), "name its encoding");

    let advice = advice(ROAD, stops, &["--encoding", "windows-1252"]).unwrap();
    assert!(advice.contains("Next stop"), "{advice}");
}
