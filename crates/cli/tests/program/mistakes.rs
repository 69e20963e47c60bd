//! Slips that must stop a run before its work, with a message that names the cause.

use crate::*;

const MAP: &str = "map readings.csv --value lead --at places.csv";

fn in_degrees(header: &str, row: impl Fn([f64; 2]) -> [f64; 2]) -> String {
    table(header, &sites(), |[x, y]| {
        let [first, second] = row([x / 1000.0 + 8.0, y / 1000.0 + 47.0]);
        format!("{first},{second},{}", level([x, y]))
    })
}

#[test]
fn columns_and_cells_are_named() {
    let desk = usual_desk();
    desk.assert_refused(
        "map readings.csv --value leed",
        &["readings.csv, row 1", "Did you mean `lead`?"],
    );
    desk.assert_refused(
        "map readings.csv --value lead --x east --y north",
        &["no column `east`, `north`"],
    );

    let desk = desk.with("readings.csv", readings() + "1,2,ND\n");
    desk.assert_refused(MAP, &["readings.csv, row 62", "lead is `ND`"]);
    let desk = desk.with("readings.csv", readings() + "1,2,-1\n");
    desk.assert_refused(&format!("{MAP} --scale log"), &["row 62", "lead is `-1`"]);
    let desk = desk.with("readings.csv", readings().replace("x,y", "E,N"));
    desk.assert_refused(MAP, &["--lon and --lat", "`E`, `N`"]);
    desk.run(&format!("{MAP} --x E --y N"));
}

#[test]
fn degrees_do_not_pass_for_a_plane_nor_metres_for_degrees() {
    let desk = Desk::new().with("readings.csv", in_degrees("x,y,lead", |place| place));
    desk.assert_refused(
        "map readings.csv --value lead",
        &["look like degrees", "--lon"],
    );
    desk.assert_refused(
        "map readings.csv --value lead --crs 32632",
        &["look like degrees"],
    );
    for remedy in ["--planar", "--lon x --lat y", "--crs 4326"] {
        desk.run(&format!(
            "map readings.csv --value lead --cell 0.2 {remedy}"
        ));
    }
    let desk = desk.with("readings.csv", readings().replace("x,y", "lon,lat"));
    desk.assert_refused("map readings.csv --value lead", &["row 3", "--crs"]);
}

#[test]
fn swapped_axes_are_caught() {
    let desk = Desk::new()
        .with("readings.csv", in_degrees("lon,lat,lead", |place| place))
        .with(
            "places.csv",
            in_degrees("lon,lat,lead", |[lon, lat]| [lat, lon]),
        );
    desk.assert_refused(MAP, &["places.csv", "swapped"]);

    let desk = desk.with(
        "readings.csv",
        in_degrees("lon,lat,lead", |place| place) + "47.5,8.5,50\n",
    );
    desk.assert_refused(MAP, &["readings.csv, row 62", "swapped"]);
    let desk = desk.with(
        "readings.csv",
        in_degrees("lon,lat,lead", |[lon, lat]| [lat, lon + 100.0]),
    );
    desk.assert_refused(MAP, &["row 2", "swapped"]);
}

#[test]
fn places_far_outside_the_readings_need_consent() {
    let desk = usual_desk().with("places.csv", "x,y\n400050,300050\n400150,300050\n");
    desk.assert_refused(MAP, &["far outside the readings", "--extrapolate"]);
    assert!(
        desk.run(&format!("{MAP} --extrapolate"))
            .contains("2 places are far outside")
    );
    assert!(!desk.path("out/map.tif").exists());

    let desk = desk.with("places.csv", "lon,lat\n8,47\n");
    desk.assert_refused(MAP, &["in degrees", "--crs"]);
}

#[test]
fn too_little_or_too_much_is_refused() {
    let desk = usual_desk();
    desk.assert_refused(
        "map readings.csv --value lead --cell 0.001",
        &["larger --cell"],
    );
    desk.assert_refused(
        "map readings.csv --value lead --cell 5000",
        &["smaller --cell"],
    );
    desk.assert_refused("map readings.csv --value lead --covariate x", &["--at"]);
    desk.assert_refused("map book.xlsx --value lead", &["CSV"]);
    let desk = desk.with("readings.csv", "x,y,lead\n1,1,3\n2,2,\n");
    desk.assert_refused(MAP, &["1 reading", "at least 4"]);
    let desk = desk.with("readings.csv", b"x,y,lead,site\n1,1,3,Z\xfcrich\n");
    desk.assert_refused(MAP, &["--encoding windows-1252"]);
}

#[test]
fn a_covariate_in_another_unit_or_with_a_missing_code_is_caught() {
    let rows = table("x,y,height,lead", &sites(), |[x, y]| {
        format!("{x},{y},{},{}", 1000.0 + x, level([x, y]))
    });
    let heights = |unit: f64| {
        table("x,y,height", &places(), |[x, y]| {
            format!("{x},{y},{}", unit * (1000.0 + x))
        })
    };
    let line = format!("{MAP} --covariate height");
    let mut desk = Desk::new().with("readings.csv", rows);
    for unit in [3.28, 0.001] {
        desk = desk.with("places.csv", heights(unit));
        desk.assert_refused(&line, &["places.csv, row", "in their unit"]);
    }
    desk.run(&format!("{line} --extrapolate"));
    desk.with("places.csv", heights(1.0) + "5,5,-9999\n")
        .assert_refused(&line, &["row 102", "missing value"]);
}
