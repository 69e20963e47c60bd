//! Travel costs that search for their answers, against a table of every pair.

use rand::RngExt;
use wherenext_geo::{Edge, Roads, StraightLines, TravelCost, TravelTable, distance};
use wherenext_numerics::stream::stream;

const SITES: usize = 150;

fn points() -> Vec<[f64; 2]> {
    let mut rng = stream(1, 0);
    let mut coordinate = || f64::from(rng.random_range(0..25));
    (0..SITES).map(|_| [coordinate(), coordinate()]).collect()
}

fn assert_same(travel: &dyn TravelCost, table: &TravelTable) {
    let can_stop: Vec<bool> = (0..SITES).map(|site| site % 4 != 0).collect();
    for site in (0..SITES).step_by(7) {
        assert_eq!(travel.cost(site, 3), table.cost(site, 3));
        assert_eq!(travel.costs_from(site), table.costs_from(site));
        assert_eq!(travel.costs_to(site), table.costs_to(site));
        assert_eq!(
            travel.step_toward(site, &[9, 2, 77]),
            table.step_toward(site, &[9, 2, 77])
        );
        for limit in [0.0, 2.0, 3.0, 5.0, 12.0, f64::INFINITY] {
            assert_eq!(
                travel.within_reach(site, limit),
                table.within_reach(site, limit)
            );
            assert_eq!(
                travel.hops_from(site, limit, &can_stop),
                table.hops_from(site, limit, &can_stop)
            );
            assert_eq!(
                travel.hops_to(site, limit, &can_stop),
                table.hops_to(site, limit, &can_stop)
            );
        }
    }
}

#[test]
fn straight_lines_agree_with_their_table() {
    let lines = StraightLines::between(&points()).unwrap();
    let rows: Vec<_> = (0..SITES).map(|site| lines.costs_from(site)).collect();
    assert_same(&lines, &TravelTable::new(&rows).unwrap());
}

#[test]
fn a_network_with_one_way_streets_agrees_with_its_table() {
    let points = points();
    let mut edges = Vec::new();
    for from in 0..SITES {
        for to in 0..from {
            // Multiples of a power of two add up exactly, in either direction.
            let cost = (4096.0 * distance(points[from], points[to])).round() / 4096.0;
            if cost <= 3.0 {
                edges.push(match edges.len() % 3 {
                    0 => Edge::one_way(from, to, cost),
                    _ => Edge::two_way(from, to, cost),
                });
            }
        }
    }
    let roads = Roads::new(&points, &edges).unwrap();
    let table = roads.between(&Vec::from_iter(0..SITES)).unwrap();
    assert_same(&roads, &table);
    let stops = [140, 5, 61, 5, 33, 98];
    assert_eq!(roads.tour(10, &stops), table.tour(10, &stops));
}
