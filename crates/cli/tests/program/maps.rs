//! `wherenext map`.

use wherenext::gp_core::{MarginalGp, Places};
use wherenext::io::Crs;

use crate::*;

const MAP: &str = "map readings.csv --value lead --at places.csv";

#[test]
fn the_map_is_the_librarys() -> anyhow::Result<()> {
    let desk = usual_desk();
    desk.run(&format!("{MAP} --line 55"));

    let values = Vec::from_iter(sites().into_iter().map(level));
    let predictive = MarginalGp::kriging(&sites(), &values)?
        .fit()?
        .predictive(&Places::new(&places()))?;
    assert!(
        desk.text("map.csv")
            .starts_with("x,y,mean,sd,low,high,p_above\n50.0,50.0,")
    );
    assert_eq!(desk.numbers("map.csv", "mean"), predictive.moments()?.means);
    assert_eq!(
        desk.numbers("map.csv", "p_above"),
        predictive.reading_probabilities_above(55.0)?
    );
    let [low, high] = predictive.reading_intervals(0.9)?[7];
    assert_eq!(desk.numbers("map.csv", "high")[7], high);
    let sds_wide = (high - low) / desk.numbers("map.csv", "sd")[7];
    assert!((sds_wide - 2.0 * 1.645).abs() < 0.1, "{sds_wide}");
    assert!(desk.path("out/map.tif").exists());
    Ok(())
}

#[test]
fn an_untidy_sheet_gives_the_same_map_and_counts_what_it_left_out() {
    let clean = usual_desk();
    clean.run(MAP);

    let rows = table("Site;LEAD;Northing (m);Easting (m)", &sites(), |[x, y]| {
        format!("a;{},0;{y};{x}", level([x, y]))
    });
    let desk = usual_desk().with(
        "readings.csv",
        format!("\u{feff}Spring survey\r\n\r\n{rows}b;NA;5;5\n;;;\nMean;50,2;;\nc;-99;7;7\n"),
    );
    let said = desk.run(MAP);
    assert_eq!(desk.text("map.csv"), clean.text("map.csv"));
    assert!(
        said.contains("with no `lead`: 64.") && said.contains("with no coordinates: 66."),
        "{said}"
    );
    assert_eq!(desk.json("summary.json")["rows_left_out"], 3);
}

#[test]
fn a_saved_fit_gives_the_same_map() {
    let desk = usual_desk();
    desk.run(&format!("{MAP} --scale log"));
    let first = desk.text("map.csv");
    desk.assert_refused(
        "map --fit out/fit.json --at places.csv",
        &["would replace the input"],
    );

    let saved = desk.text("fit.json");
    let desk = desk.with("saved.json", &saved);
    desk.run("map --fit saved.json --at places.csv");
    assert_eq!(desk.text("map.csv"), first);

    let desk = desk.with(
        "later.json",
        saved.replace("fit_format\":1", "fit_format\":2"),
    );
    desk.assert_refused("map --fit later.json", &["later version"]);
    desk.assert_refused("map --fit out/summary.json", &["not a fit.json"]);
}

#[test]
fn a_wild_reading_is_named_by_its_row_and_its_text_stays_text() {
    let desk = usual_desk().with(
        "readings.csv",
        readings().replace("lead", "<b>lead") + "500,505,5100\n",
    );
    let said = desk.run("map readings.csv --value <b>lead --at places.csv");
    assert!(said.contains("5100 (readings.csv, row 62)"), "{said}");
    assert!(
        desk.numbers("map.csv", "mean")
            .iter()
            .all(|mean| (20.0..80.0).contains(mean))
    );
    assert!(!desk.text("report.html").contains("<b>"));
}

#[test]
fn degrees_are_converted_to_a_named_grid_and_back() -> anyhow::Result<()> {
    let british = Crs::from_epsg(27700)?;
    let in_degrees = |[x, y]: [f64; 2]| {
        british
            .convert([400_000.0 + x, 300_000.0 + y], &Crs::wgs84())
            .unwrap()
    };
    let rows = table("Latitude,Longitude,lead", &sites(), |site| {
        let [lon, lat] = in_degrees(site);
        format!("{lat},{lon},{}", level(site))
    });
    let corners = [
        [0.0, 0.0],
        [1000.0, 0.0],
        [1000.0, 1000.0],
        [0.0, 1000.0],
        [0.0, 0.0],
    ]
    .map(in_degrees);
    let outline = serde_json::json!({ "type": "Polygon", "coordinates": [corners] });
    let desk = Desk::new()
        .with("readings.csv", rows)
        .with("site.geojson", outline.to_string());
    desk.run("map readings.csv --value lead --crs 27700 --outline site.geojson --cell 100");

    assert_eq!(desk.numbers("map.csv", "x")[..2], [400_050.0, 400_150.0]);
    assert!(
        root_mean_square_gap(
            &desk.numbers("map.csv", "mean"),
            places().into_iter().map(level)
        ) < 2.0
    );
    let first: [f64; 2] = serde_json::from_value(
        desk.json("map.geojson")["features"][0]["geometry"]["coordinates"].clone(),
    )?;
    assert_eq!(first, in_degrees([50.0, 50.0]));
    Ok(())
}

#[test]
fn a_grid_goes_the_short_way_across_the_antimeridian() {
    let rows = table("lon,lat,lead", &sites(), |[x, y]| {
        let east = 179.5 + x / 1000.0;
        format!(
            "{},{},{}",
            if east > 180.0 { east - 360.0 } else { east },
            y / 1000.0 - 17.0,
            level([x, y])
        )
    });
    let desk = Desk::new().with("readings.csv", rows);
    desk.run("map readings.csv --value lead --cell 0.1");
    assert!((90..150).contains(&desk.numbers("map.csv", "mean").len()));
}

#[test]
fn dates_are_read_in_any_usual_form() {
    let map_with = |date: fn(usize) -> String, options: &str| {
        let mut text = String::from("x,y,day,lead\n");
        for (index, [x, y]) in sites().into_iter().enumerate() {
            text += &format!(
                "{x},{y},{},{}\n",
                date(index % 3),
                level([x, y]) + 4.0 * (index % 3) as f64
            );
        }
        let desk = usual_desk().with("readings.csv", text);
        desk.attempt(&format!("{MAP} --time day {options}"))
            .map(|_| desk.numbers("map.csv", "mean"))
    };
    let by_number = map_with(|step| (19753 + step).to_string(), "").unwrap();
    assert_eq!(
        map_with(
            |step| ["2024-01-31", "2024-02-01", "2024-02-02"][step].into(),
            ""
        )
        .unwrap(),
        by_number
    );
    assert_eq!(
        map_with(
            |step| ["20240131", "20240201", "20240202"][step].into(),
            "--when 20240202"
        )
        .unwrap(),
        by_number
    );

    let american = |step: usize| ["1/31/2024", "2/1/2024", "2/2/2024"][step].into();
    assert!(
        map_with(american, "")
            .unwrap_err()
            .contains("--date-format")
    );
    assert_eq!(
        map_with(american, "--date-format %m/%d/%Y").unwrap(),
        by_number
    );
}

#[test]
fn limits_presences_counts_and_categories_reach_the_model() {
    let soil = |x: f64| {
        if (x / 100.0).floor() % 2.0 == 0.0 {
            "Clay"
        } else {
            "sand"
        }
    };
    let rows = table("x,y,soil,lead,seen,found,tested", &sites(), |[x, y]| {
        let value = level([x, y]);
        let lead = value + if soil(x) == "Clay" { 30.0 } else { 0.0 };
        let lead = if lead < 40.0 {
            "<40".into()
        } else {
            lead.to_string()
        };
        format!(
            "{x},{y},{},{lead},{},{value},100",
            soil(x),
            if value > 50.0 { "yes" } else { "no" }
        )
    });
    let at = table("x,y,soil", &places(), |[x, y]| {
        format!("{x},{y},{}", soil(x).to_lowercase())
    });
    let desk = Desk::new()
        .with("readings.csv", rows)
        .with("places.csv", at);
    let gap = |options: &str, expected: &dyn Fn([f64; 2]) -> f64| {
        desk.run(&format!("map readings.csv --at places.csv {options}"));
        root_mean_square_gap(
            &desk.numbers("map.csv", "mean"),
            places().into_iter().map(expected),
        )
    };

    assert!(
        gap("--value lead --covariate soil", &|at| level(at)
            + if soil(at[0]) == "Clay" { 30.0 } else { 0.0 })
            < 2.5
    );
    assert!(gap("--value seen --presence", &|at| f64::from(level(at) > 50.0)) < 0.35);
    assert!(gap("--value found --out-of tested", &|at| level(at) / 100.0) < 0.05);
    assert!(
        gap("--value found --counts --exposure tested", &|at| level(at)
            / 100.0)
            < 0.05
    );
}

#[test]
fn the_grid_keeps_near_the_readings_and_a_log_mean_stays_in_its_interval_far_away() {
    let river = Vec::from_iter(sites().into_iter().map(|[x, y]| [y + 0.15 * x, y]));
    let rows = table("x,y,zinc", &river, |[x, y]| {
        format!(
            "{x},{y},{}",
            (7.0 - (x - y) / 120.0 + 0.3 * (x * y).sin()).exp()
        )
    });
    let desk = usual_desk().with("readings.csv", rows);
    desk.run("map readings.csv --value zinc --scale log");
    let [x, y] = ["x", "y"].map(|axis| desk.numbers("map.csv", axis));
    assert!(
        x.iter()
            .zip(&y)
            .all(|(x, y)| (-65.0..215.0).contains(&(x - y)))
    );

    desk.run("map readings.csv --value zinc --scale log --at places.csv");
    let [means, highs] = ["mean", "high"].map(|name| desk.numbers("map.csv", name));
    assert!(means.iter().zip(&highs).all(|(mean, high)| mean < high));
}

/// The file is of simulated readings. Never write it again: add another for a new format.
#[test]
fn a_fit_of_format_1_opens_and_gives_its_map() {
    let desk = Desk::new()
        .with("saved.json", include_str!("../data/fit.v1.json"))
        .with("places.csv", "x,y,soil\n30,40,clay\n");
    desk.run("map --fit saved.json --at places.csv");
    assert!((desk.numbers("map.csv", "mean")[0] - 44.879).abs() < 0.01);
}
