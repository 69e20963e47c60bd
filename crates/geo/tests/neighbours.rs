//! Neighbours by a shared point and by a shared edge.

use wherenext_geo::Contiguity::{Queen, Rook};
use wherenext_geo::{Area, neighbours};

/// An outline that is turned and moved far off, so that no coordinate is round.
fn outline(corners: &[[f64; 2]]) -> Area {
    let far_off = |&[x, y]: &[f64; 2]| [1e6 + 0.6 * x - 0.8 * y, 1e6 + 0.8 * x + 0.6 * y];
    Area::new(vec![vec![corners.iter().map(far_off).collect()]]).unwrap()
}

fn square(x: f64, y: f64) -> Area {
    outline(&[[x, y], [x + 1.0, y], [x + 1.0, y + 1.0], [x, y + 1.0]])
}

#[test]
fn a_chessboard_has_the_pairs_of_its_pieces() {
    let side = 100;
    let cell = |at: usize| square((at % side) as f64, (at / side) as f64);
    let board: Vec<Area> = (0..side * side).map(cell).collect();
    let straight = 2 * side * (side - 1);
    let diagonal = 2 * (side - 1) * (side - 1);

    assert_eq!(neighbours(&board, Rook, 0.0).unwrap().len(), straight);
    let pairs = neighbours(&board, Queen, 0.0).unwrap();
    assert_eq!(pairs.len(), straight + diagonal);
    assert_eq!(pairs[..3], [(0, 1), (0, side), (0, side + 1)]);
}

#[test]
fn a_corner_on_the_middle_of_a_side_is_a_shared_point() {
    let wedge = outline(&[[0.3, 1.0], [1.0, 2.0], [0.0, 2.0]]);
    let mut areas = [square(0.0, 0.0), wedge];
    for _ in 0..2 {
        assert_eq!(neighbours(&areas, Queen, 0.0).unwrap(), [(0, 1)]);
        assert_eq!(neighbours(&areas, Rook, 0.0).unwrap(), []);
        areas.reverse();
    }
}

#[test]
fn the_tolerance_is_a_distance() {
    let areas = [square(0.0, 0.0), square(1.03, 1.04)];
    assert_eq!(neighbours(&areas, Queen, 0.049).unwrap(), []);
    assert_eq!(neighbours(&areas, Queen, 0.051).unwrap(), [(0, 1)]);
    let message = neighbours(&areas, Queen, -1.0).unwrap_err().to_string();
    assert!(message.contains("tolerance"), "{message}");
}

#[test]
fn crossing_outlines_touch_and_islands_do_not() {
    let areas = [square(0.0, 0.0), square(5.0, 0.0), square(0.9, 0.9)];
    assert_eq!(neighbours(&areas, Queen, 0.0).unwrap(), [(0, 2)]);
    assert_eq!(neighbours(&[], Queen, 0.0).unwrap(), []);
}

#[cfg(feature = "geojson")]
#[test]
#[ignore = "needs the data in the folder that WHERENEXT_REFERENCE names"]
fn north_carolina_has_the_neighbours_of_spdep() {
    let folder = std::env::var("WHERENEXT_REFERENCE").expect("WHERENEXT_REFERENCE must be set");
    let read = |path: &str| std::fs::read_to_string(format!("{folder}/{path}")).unwrap();
    let areas = Area::from_geojson(&read("data/areas/infant_deaths.geojson")).unwrap();
    let position = |code: &str| {
        let has_code = |area: &Area| area.properties["FIPS"] == code.trim_matches('"');
        areas.iter().position(has_code).unwrap()
    };
    let pair = |line: &str| {
        let (one, other) = line.split_once(',').unwrap();
        let [one, other] = [one, other].map(position);
        (one.min(other), one.max(other))
    };
    let listed = read("reference/small-areas/infant_deaths_neighbours.csv");
    let mut expected: Vec<_> = listed.lines().skip(1).map(pair).collect();
    expected.sort_unstable();

    assert_eq!(expected.len(), 245);
    assert_eq!(neighbours(&areas, Queen, 0.0).unwrap(), expected);
}
