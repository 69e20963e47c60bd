//! `wherenext plan`.

use wherenext::geo::distance;
use wherenext::gp_core::{MarginalGp, Places};
use wherenext::voi::{Placement, Threshold};

use crate::*;

const PLAN: &str = "plan readings.csv --value lead --at places.csv";

fn picks(desk: &Desk) -> Vec<usize> {
    desk.numbers("plan.csv", "place")
        .iter()
        .map(|&place| place as usize - 1)
        .collect()
}

#[test]
fn the_plan_is_the_librarys() -> anyhow::Result<()> {
    let desk = usual_desk();
    desk.run(&format!("{PLAN} --line 50 --count 4"));

    let values = Vec::from_iter(sites().into_iter().map(level));
    let field = MarginalGp::kriging(&sites(), &values)?
        .fit()?
        .field(&Places::new(&places()))?;
    let plan = Placement::for_real_values(&field, Threshold::above(50.0))?.choose(4)?;
    assert_eq!(picks(&desk), plan.sites());
    assert_eq!(
        desk.numbers("plan.csv", "y")[2],
        places()[plan.sites()[2]][1]
    );

    let summary = desk.json("summary.json");
    let figure = |name: &str| summary[name].as_f64().unwrap();
    assert!(
        (figure("worth") / plan.worth().value - 1.0).abs() < 1e-9 && figure("worth_error") > 0.0
    );
    assert!((figure("expected_wrong") / plan.ceiling() - 1.0).abs() < 1e-6);
    Ok(())
}

#[test]
fn a_plan_keeps_to_its_terms() {
    let at = table("x,y,price,open,must,people", &places(), |[x, y]| {
        let (price, open) = if x < 700.0 {
            ((1.0 + x / 100.0).to_string(), "yes")
        } else {
            (String::new(), "")
        };
        format!(
            "{x},{y},{price},{open},{},{y}",
            u8::from([x, y] == [50.0, 50.0])
        )
    });
    let desk = usual_desk().with("places.csv", at);
    desk.run(&format!(
        "{PLAN} --budget 20 --cost price --allowed open --required must --weight people \
         --spacing 250"
    ));

    let points = Vec::from_iter(picks(&desk).into_iter().map(|place| places()[place]));
    assert!(points.len() >= 3 && points[0] == [50.0, 50.0]);
    assert!(points.iter().map(|[x, _]| 1.0 + x / 100.0).sum::<f64>() <= 20.0);
    for (index, &point) in points.iter().enumerate() {
        assert!(
            point[0] < 700.0
                && points[..index]
                    .iter()
                    .all(|&other| distance(point, other) >= 250.0)
        );
    }
    assert!(desk.json("summary.json")["expected_wrong"].is_null());

    desk.run(&format!("{PLAN} --average --budget 100 --cost 30"));
    assert_eq!(picks(&desk).len(), 3);
}

#[test]
fn a_line_that_nothing_is_near_needs_no_readings() {
    let desk = usual_desk();
    assert!(
        desk.run(&format!("{PLAN} --line 5000 --count 3"))
            .contains("No new reading is advised")
    );
    assert_eq!(desk.text("plan.csv"), "rank,place,x,y\n");
}

#[test]
fn one_of_two_stations_side_by_side_is_the_one_to_close_or_move() {
    let mut stations =
        Vec::from_iter((0..25).map(|i| [i % 5, i / 5].map(|step| f64::from(200 * step + 100))));
    stations.push([stations[7][0] + 1.0, stations[7][1]]);
    let rows = table("x,y,lead", &stations, |[x, y]| {
        format!("{x},{y},{}", level([x, y]))
    });
    let desk = usual_desk().with("readings.csv", rows);

    desk.run(&format!("{PLAN} --close 1"));
    assert!((desk.numbers("plan.csv", "x")[0] - stations[7][0]).abs() <= 1.0);
    assert!(desk.json("summary.json")["worth"].as_f64() < Some(0.0));

    desk.run(&format!("{PLAN} --move 1"));
    assert!(
        desk.text("plan.csv").contains(",close,row ") && desk.text("plan.csv").contains(",open,")
    );
    assert!(desk.json("summary.json")["worth"].as_f64() > Some(0.0));
    desk.assert_refused(&format!("{PLAN} --close 26"), &["only 26 sites"]);
}
