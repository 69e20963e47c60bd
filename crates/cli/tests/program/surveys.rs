//! `wherenext next`.

use wherenext::geo::distance;

use crate::*;

const LEAK: [f64; 2] = [650.0, 350.0];

fn leak(point: [f64; 2]) -> f64 {
    20.0 * (4.0 * (-(distance(point, LEAK) / 250.0).powi(2)).exp()
        + 0.05 * (point[0] * point[1]).sin())
    .exp()
}

/// Follows the advice from a corner until the survey is over, and returns the stops.
fn follow(desk: &Desk, options: &str) -> Vec<[f64; 2]> {
    let mut stops = vec![[50.0, 50.0]];
    loop {
        let rows = table("x,y,ppm", &stops, |[x, y]| {
            format!("{x},{y},{}", leak([x, y]))
        });
        std::fs::write(desk.path("stops.csv"), rows).unwrap();
        desk.run(&format!("next stops.csv --value ppm --scale log {options}"));
        if desk.json("summary.json")["is_over"] == true {
            return stops;
        }
        stops.push(["x", "y"].map(|axis| desk.numbers("next.csv", axis)[0]));
    }
}

#[test]
fn a_survey_in_the_open_finds_a_leak() {
    let stops = follow(&usual_desk(), "--at places.csv --stops 15");
    assert_eq!(stops.len(), 15);
    assert!(stops.contains(&LEAK), "{stops:?}");
}

#[test]
fn a_survey_by_road_keeps_to_the_roads_and_its_hops() {
    let steps = [50.0, 350.0, 650.0, 950.0];
    let lines = [
        steps.map(|y| steps.map(|x| [x, y])),
        steps.map(|x| steps.map(|y| [x, y])),
    ]
    .concat();
    let roads = serde_json::json!({ "type": "MultiLineString", "coordinates": lines });
    let desk = Desk::new().with("roads.geojson", roads.to_string());
    let stops = follow(
        &desk,
        "--roads roads.geojson --line 200 --stops 16 --hop 400",
    );

    assert!(
        stops
            .iter()
            .all(|[x, y]| steps.contains(x) || steps.contains(y))
    );
    assert!(
        stops.windows(2).all(|pair| (pair[0][0] - pair[1][0]).abs()
            + (pair[0][1] - pair[1][1]).abs()
            <= 400.001)
    );
    assert!(
        stops.iter().any(|&stop| distance(stop, LEAK) < 100.0),
        "{stops:?}"
    );
}

#[test]
fn a_lone_wild_reading_is_repeated_and_earlier_ones_count() {
    let desk = usual_desk().with("stops.csv", "x,y,lead\n50,50,\n450,550,5000\n");
    let line = "next stops.csv --value lead --at places.csv --earlier readings.csv --line 60";
    assert!(desk.run(line).contains("read again"));
    assert_eq!(desk.text("next.csv"), "x,y,distance\n450.0,550.0,0.0\n");

    let desk = desk.with("stops.csv", "x,y,lead\n50,50,\n9000,50,40\n");
    desk.assert_refused(line, &["stops.csv, row 3", "from anywhere in the survey"]);
}
