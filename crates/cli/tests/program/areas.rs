//! `wherenext areas`.

use serde_json::json;
use wherenext::survey_models::{FayHerriot, SampleDesign, Scale, Survey};

use crate::*;

const AREAS: usize = 20;
const ESTIMATES: &str = "areas table.csv --area code --estimate rate --se se --sampled n";

/// The cases among 40 people in an area. Every seventh area has no survey.
fn cases(area: usize) -> Option<f64> {
    (area % 7 != 3).then(|| (10.0 + 8.0 * (area as f64 / 3.0).sin()).round())
}

fn share_and_error(area: usize) -> Option<[f64; 2]> {
    cases(area)
        .map(|cases| cases / 40.0)
        .map(|share| [share, (share * (1.0 - share) / 40.0).sqrt()])
}

fn estimates(unit: f64) -> String {
    let mut text = String::from("code,rate,se,n,cases,adults\n");
    for area in 0..AREAS {
        text += &match (share_and_error(area), cases(area)) {
            (Some([share, error]), Some(cases)) => format!(
                "{:03},{},{},40,{cases},900\n",
                2 * area + 1,
                unit * share,
                unit * error
            ),
            _ => format!("{:03},NA,NA,0,,900\n", 2 * area + 1),
        };
    }
    text
}

fn assert_estimates(desk: &Desk, model: FayHerriot, unit: f64) {
    let fit = model.fit().unwrap();
    let found = desk.numbers("areas.csv", "estimate");
    assert_eq!(found.len(), AREAS);
    assert!(
        root_mean_square_gap(&found, fit.areas().iter().map(|area| unit * area.estimate))
            < 1e-6 * unit
    );
    let highs = fit
        .intervals(0.9)
        .unwrap()
        .into_iter()
        .map(|[_, high]| unit * high);
    assert!(root_mean_square_gap(&desk.numbers("areas.csv", "high"), highs) < 1e-6 * unit);
}

fn counted_survey() -> Survey {
    let sizes = Vec::from_iter((0..AREAS).map(|area| cases(area).map_or(0.0, |_| 40.0)));
    Survey::from_counts(
        &Vec::from_iter((0..AREAS).map(|area| cases(area).unwrap_or(0.0))),
        &sizes,
    )
    .unwrap()
}

#[test]
fn estimates_percentages_and_counts_are_the_librarys() -> anyhow::Result<()> {
    let shares = Vec::from_iter((0..AREAS).map(|area| share_and_error(area).map(|own| own[0])));
    let errors =
        Vec::from_iter((0..AREAS).map(|area| share_and_error(area).map_or(0.0, |own| own[1])));
    let model = FayHerriot::new(
        Scale::Logit,
        &Survey::new(&shares, &errors)?.sizes(&[40.0; AREAS])?,
    );

    let desk = Desk::new().with(
        "table.csv",
        estimates(1.0) + "Nation,0.25,0.01,680,170,18000\nSource: simulated\n",
    );
    assert!(
        desk.run(ESTIMATES)
            .contains("a footnote or a total: 23, 22")
    );
    assert!(
        desk.text("areas.csv")
            .starts_with("area,estimate,low,high,sd,rank,")
    );
    assert_estimates(&desk, model.clone(), 1.0);
    desk.run("areas table.csv --area code --cases cases --sampled n");
    assert_estimates(&desk, FayHerriot::new(Scale::Logit, &counted_survey()), 1.0);

    let desk = desk.with("table.csv", estimates(100.0));
    desk.assert_refused(
        &format!("{ESTIMATES} --proportion"),
        &["row 2", "--percent"],
    );
    desk.run(&format!("{ESTIMATES} --percent"));
    assert_estimates(&desk, model, 100.0);
    Ok(())
}

#[test]
fn records_are_joined_to_their_areas_though_zeros_were_dropped() -> anyhow::Result<()> {
    let mut text = String::from("code,smokes,weight\n");
    let (mut areas, mut answers, mut weights) = (Vec::new(), Vec::new(), Vec::new());
    for area in 0..AREAS {
        for person in (0..40).filter(|_| cases(area).is_some()) {
            let smokes = Some(f64::from(person)) < cases(area);
            text += &format!(
                "{},{},{}\n",
                2 * area + 1,
                if smokes { "Yes" } else { "No" },
                1 + person % 3
            );
            areas.push(area);
            answers.push(smokes);
            weights.push(f64::from(1 + person % 3));
        }
    }
    let desk = Desk::new()
        .with("people.csv", &text)
        .with("table.csv", estimates(1.0));
    let line = "areas people.csv --area code --value smokes --weight weight --areas table.csv \
         --population adults";
    desk.run(line);

    let direct = SampleDesign::new(&areas)
        .weights(&weights)
        .proportions(&answers)?;
    let survey = direct
        .survey(&Vec::from_iter(0..AREAS))?
        .populations(&[900.0; AREAS])?;
    assert_estimates(&desk, FayHerriot::new(Scale::Logit, &survey), 1.0);

    desk.assert_refused(
        "areas people.csv --area code --value smokes --covariate weight",
        &["row 3", "--areas"],
    );
    desk.with("people.csv", text + "2,No,1\n")
        .assert_refused(line, &["code is `2`", "table.csv"]);
    Ok(())
}

#[test]
fn outlines_are_joined_on_their_codes_and_give_neighbours() {
    // The features are numbered too, and those numbers match half of the codes.
    let feature = |(id, area): (usize, usize)| {
        let x = area as f64;
        let ring = [[x, 0.0], [x + 1.0, 0.0], [x + 1.0, 1.0], [x, 1.0], [x, 0.0]];
        json!({ "type": "Feature", "id": id, "properties": { "GEO": 2 * area + 1 }, "geometry": { "type": "Polygon", "coordinates": [ring] } })
    };
    let features = Vec::from_iter((0..AREAS).rev().enumerate().map(feature));
    let outlines = json!({ "type": "FeatureCollection", "features": features });
    let desk = Desk::new()
        .with("table.csv", estimates(1.0))
        .with("areas.json", outlines.to_string());
    let line = "areas table.csv --area code --cases cases --sampled n --outlines areas.json";
    desk.run(line);

    let pairs = Vec::from_iter((1..AREAS).map(|area| (area - 1, area)));
    assert_estimates(
        &desk,
        FayHerriot::new(Scale::Logit, &counted_survey()).neighbours(&pairs),
        1.0,
    );
    let third = &desk.json("areas.geojson")["features"][2];
    assert_eq!(
        (&third["id"], &third["geometry"]["coordinates"][0][0][0]),
        (&json!("005"), &json!([2.0, 0.0]))
    );
    desk.assert_refused(&format!("{line} --outline-key NAME"), &["`GEO`, `id`"]);
}

#[test]
fn the_next_survey_keeps_to_its_budget() {
    let desk = Desk::new().with("table.csv", estimates(1.0));
    desk.assert_refused(
        &format!("{ESTIMATES} --line 0.25 --budget 900"),
        &["--population"],
    );
    desk.run(&format!(
        "{ESTIMATES} --line 0.25 --budget 900 --per-interview 3 --population adults"
    ));
    let interviews: f64 = desk.numbers("areas.csv", "interviews").iter().sum();
    assert!((250.0..=300.0).contains(&interviews), "{interviews}");
}

#[test]
fn a_doubled_area_and_an_error_of_nothing_are_refused_and_names_stay_text() {
    let desk = Desk::new().with("table.csv", estimates(1.0) + "1,0.2,0.1,40,8,900\n");
    desk.assert_refused(ESTIMATES, &["row 22", "in row 2 too"]);

    let desk = desk.with("table.csv", estimates(1.0) + "=<i>x,1,0,1,1,900\n");
    desk.assert_refused(
        "areas table.csv --area code --estimate rate --se se",
        &["row 22", "--sampled"],
    );
    desk.run(ESTIMATES);
    assert!(
        desk.text("areas.csv").contains("\n'=<i>x,") && !desk.text("report.html").contains("<i>")
    );
}

#[test]
fn a_code_for_no_answer_is_left_out_of_the_records() {
    let records = |missing: &str| {
        let mut text = String::from("school,score\n");
        for pupil in 0..200 {
            let score = (pupil * 7 % 25 + pupil % 10).to_string();
            text += &format!(
                "{},{}\n",
                pupil % 10,
                if pupil % 23 == 0 { missing } else { &score }
            );
        }
        let desk = Desk::new().with("pupils.csv", text);
        (
            desk.run("areas pupils.csv --area school --value score"),
            desk.text("areas.csv"),
        )
    };
    let (said, estimates) = records("999");
    assert!(
        said.contains("9 records with no `score`, or with 999"),
        "{said}"
    );
    assert_eq!(estimates, records("").1);
}
