//! Neighbours, and the small-area model that borrows from them.

use wherenext::geo::{Area, Contiguity, neighbours};
use wherenext::survey_models::{FayHerriot, Scale, Survey, VarianceMethod};

use crate::source::{Outcome, Source, withstands};
use crate::{VALUES, WEIGHTS};

/// Simulated counts in eight areas.
const CASES: [f64; 8] = [3.0, 0.0, 7.0, 1.0, 4.0, 9.0, 0.0, 2.0];

/// The last area is an island.
fn pairs(s: &Source) -> Vec<(usize, usize)> {
    let ones = s.indices(&[0, 1, 0, 3, 4, 3, 6]);
    let others = s.indices(&[1, 2, 3, 4, 5, 6, 4]);
    ones.into_iter().zip(others).collect()
}

fn fit_and_read(s: &Source, model: FayHerriot) -> Outcome {
    let model = model
        .covariate("x", &s.list(&WEIGHTS))
        .neighbours(&pairs(s));
    let line = s.number(0.5);
    for method in [
        VarianceMethod::Integrated,
        VarianceMethod::Reml,
        VarianceMethod::MaximumLikelihood,
    ] {
        let fit = s.stored(&model.clone().method(method))?.fit()?;
        s.plain((fit.areas(), fit.coefficients(), fit.log_likelihood()));
        s.plain((fit.area_variance(), fit.spatial_correlation()));
        s.sound(fit.intervals(0.9));
        s.sound(fit.probabilities_above(line));
        s.sound(fit.bootstrap_mse(2, 1));
    }
    Ok(())
}

#[test]
fn estimates_with_neighbours() {
    withstands(|s| {
        let errors = s.list(&WEIGHTS.map(|weight| 0.2 * weight));
        let survey = Survey::new(&s.list(&VALUES), &errors)?.known_exactly(&s.indices(&[4]))?;
        fit_and_read(s, FayHerriot::new(Scale::Identity, &survey))
    });
}

#[test]
fn events_with_neighbours() {
    withstands(|s| {
        let survey = Survey::from_events(&s.list(&CASES), &s.list(&[3.0; 8]))?;
        fit_and_read(s, FayHerriot::new(Scale::Log, &survey))
    });
}

#[test]
fn touching_outlines() {
    withstands(|s| {
        let lower = s.points(&[[0.0, 0.0], [2.0, 0.0], [2.0, 1.0], [0.0, 1.0]]);
        let upper = s.points(&[[1.0, 1.0], [2.0, 2.0], [0.0, 2.0]]);
        let areas = s.items(&[Area::new(vec![vec![lower]])?, Area::new(vec![vec![upper]])?]);
        let tolerance = s.number(1e-6);
        for contiguity in [Contiguity::Queen, Contiguity::Rook] {
            s.sound(neighbours(&areas, s.stored(&contiguity)?, tolerance));
        }
        Ok(())
    });
}
