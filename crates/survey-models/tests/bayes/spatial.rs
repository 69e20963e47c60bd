//! BYM2 against the same model written plainly.

use wherenext_model::{Beta, HalfNormal, Icar, Model, Normal, Poisson};
use wherenext_numerics::stats::mean;
use wherenext_survey_models::*;
use wherenext_traits::Estimate;

use crate::common::assert_same_posterior;

/// A mainland of seven areas, a pair of islands, and a lone one. One pair is listed twice.
const PAIRS: [(usize, usize); 10] = [
    (0, 1),
    (1, 2),
    (2, 3),
    (3, 4),
    (4, 5),
    (5, 6),
    (0, 2),
    (3, 5),
    (7, 8),
    (1, 0),
];
const EVENTS: [u32; 10] = [21, 16, 12, 5, 0, 2, 1, 9, 3, 7];
const EXPECTED: [f64; 10] = [9.0, 8.0, 7.5, 6.0, 3.0, 7.0, 5.0, 5.0, 6.0, 4.0];
const COVARIATE: [f64; 10] = [0.9, 0.2, 0.5, -0.3, 0.1, -1.0, -0.4, 0.3, -0.6, 0.3];

fn priors() -> Priors {
    Priors {
        intercept: [0.0, 1.0],
        ..Priors::weak(0.0, 1.0)
    }
}

#[test]
fn the_posterior_is_that_of_the_plain_model() {
    let logs = std::array::from_fn::<_, 10, _>(|area| {
        ((f64::from(EVENTS[area]) + 0.5) / EXPECTED[area]).ln()
    });
    for is_of_events in [true, false] {
        let m = Model::new();
        let spread = m.param("area_spread", HalfNormal::new(1.0));
        let share = m.param("spatial_share", Beta::new(0.5, 0.5));
        let field = m.vector("z_field", 10, Icar::new(10, &PAIRS).unwrap());
        let spatial = m.derived("spatial", spread * share.sqrt() * field);
        let local = spread * (1.0 - share).sqrt() * m.vector("z", 10, Normal::new(0.0, 1.0));
        let regression = m.param("intercept", Normal::new(0.0, 1.0))
            + m.param("x", Normal::new(0.0, 0.5)) * &COVARIATE;
        let truths = m.derived("area", regression + spatial + local);

        let model = if is_of_events {
            m.observe("events", &EVENTS, Poisson::new(truths.exp() * &EXPECTED));
            SmallAreaModel::new(
                Scale::Log,
                &Survey::from_events(&EVENTS, &EXPECTED).unwrap(),
            )
        } else {
            m.observe("estimates", &logs, Normal::new(truths, 0.5));
            SmallAreaModel::new(Scale::Identity, &Survey::new(&logs, &[0.5; 10]).unwrap())
        };
        assert_same_posterior(
            &model
                .covariate("x", &COVARIATE, 0.5)
                .neighbours(&PAIRS)
                .priors(priors()),
            &m,
        );
    }
}

#[test]
fn prior_draws_have_the_variance_of_the_scaled_icar() {
    // On a ring every area has the same variance, which the scaling makes that of an island.
    let survey = Survey::new(&[0.0, 1.0, 2.0, 3.0, 4.0], &[1.0; 5]).unwrap();
    let model = SmallAreaModel::new(Scale::Identity, &survey)
        .neighbours(&[(0, 1), (1, 2), (2, 3), (3, 0)])
        .priors(Priors {
            intercept: [0.0, 1e-6],
            ..priors()
        });
    let draws = model.build().unwrap().prior_values(20_000, 1).unwrap();
    // Across the ring the ICAR's correlation is −3/5, and half the variance is spatial on average.
    for (one, other, expected) in [(0, 0, 1.0), (4, 4, 1.0), (0, 2, -0.3), (0, 4, 0.0)] {
        let products: Vec<f64> = draws.iter().map(|draw| draw[one] * draw[other]).collect();
        assert!(
            Estimate::mean_of(&products).agrees_with(expected, 4.0),
            "{}",
            mean(&products)
        );
    }
}

#[test]
fn bad_neighbours_are_named() {
    let model = SmallAreaModel::new(
        Scale::Log,
        &Survey::from_events(&EVENTS, &EXPECTED).unwrap(),
    );
    for (pairs, expected) in [
        (&[(0, 10)][..], "(0, 10)"),
        (&[(3, 3)], "its own neighbour"),
        (&[], "no pair"),
    ] {
        let error = model
            .clone()
            .neighbours(pairs)
            .build()
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected), "{error}");
    }
}
