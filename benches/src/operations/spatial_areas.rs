//! Finding neighbours, and borrowing from them, on a simulated map.

use anyhow::Result;
use wherenext::geo::{Area, Contiguity, neighbours};
use wherenext::survey_models::{Aim, FayHerriot, Fieldwork, Scale, Survey, Totals};

use super::{Suite, Timer};
use crate::inputs::normals;

pub const SUITES: &[Suite] = &[Suite {
    library: "survey-models",
    unit: "areas on a map",
    usual: 1000,
    run: on_a_board,
}];

/// A sparse factor's cost grows as the power 1.5, which is rounded up.
const POWER: u8 = 2;

fn on_a_board(count: usize, timer: &mut Timer<'_>) -> Result<()> {
    let side = count.isqrt();
    let corner = |at: usize| [(at % side) as f64, (at / side) as f64];
    let square = |[x, y]: [f64; 2]| {
        Area::new(vec![vec![vec![
            [x, y],
            [x + 1.0, y],
            [x + 1.0, y + 1.0],
            [x, y + 1.0],
        ]]])
    };
    let areas = (0..count)
        .map(corner)
        .map(square)
        .collect::<Result<Vec<_>, _>>()?;
    let queen = || neighbours(&areas, Contiguity::Queen, 0.0);
    timer.time("neighbours, by a shared point", 1, queen)?;

    let [covariate, noise] = [0, 1].map(|index| normals(count, index));
    let estimate = |at: usize| {
        let [x, y] = corner(at);
        20.0 + covariate[at] + (x / 3.0).sin() * (y / 4.0).cos() + 0.7 * noise[at]
    };
    let estimates: Vec<f64> = (0..count).map(estimate).collect();
    let survey = Survey::new(&estimates, &vec![0.5; count])?;
    let model = FayHerriot::new(Scale::Identity, &survey)
        .covariate("x", &covariate)
        .neighbours(&queen()?);
    let independent = FayHerriot::new(Scale::Identity, &survey.clone().sizes(&vec![20.0; count])?);
    let fit = independent.fit()?;
    let fieldwork = Fieldwork::new(Aim::Line(20.0))
        .budget(10.0 * count as f64)
        .at_most(500.0);
    let totals = Totals::of_all(&vec![1.0; count], 20.1 * count as f64);
    timer.time("FayHerriot::cross_validate, 10 folds", 1, || {
        independent.cross_validate(10)
    })?;
    timer.time("FayHerriotFit::ranking, 200 draws", 1, || {
        fit.ranking(200, 0)
    })?;
    timer.time("FayHerriotFit::benchmarked", 1, || fit.benchmarked(&totals))?;
    timer.time("FayHerriotFit::plan", 1, || fit.plan(&fieldwork))?;

    let classic = model.clone().classic();
    timer.time("FayHerriot::fit, spatial", POWER, || model.fit())?;
    timer.time("FayHerriot::fit, spatial and classic", POWER, || {
        classic.fit()
    })
}
