//! The density against the same model written plainly.

use wherenext_mcmc::{LogDensity, Nuts, Summary, check_gradient};
use wherenext_numerics::stream::{fill_standard_normal, stream};
use wherenext_survey_models::*;

use crate::world::{sample, world};

#[test]
fn gradients_match_finite_differences_in_every_setting() {
    let world = world(70, 1);
    for setting in 0..16 {
        let tails = |bit: u32| {
            if setting & bit > 0 {
                Tails::StudentT
            } else {
                Tails::Normal
            }
        };
        let model = world
            .one_survey()
            .area_effects(tails(1))
            .survey_errors(tails(2))
            .variances(if setting & 4 > 0 {
                Variances::Smoothed
            } else {
                Variances::Published
            });
        let model = if setting & 8 > 0 {
            model
                .other_survey("old", &world.surveys[1])
                .other_survey("older", &world.surveys[0])
        } else {
            model
        };
        let density = model.build().unwrap();
        let mut position = vec![0.0; density.dimension()];
        fill_standard_normal(&mut stream(2, 0), &mut position);
        let check = check_gradient(&density, &position).unwrap();
        assert!(check.passes(), "{setting}: {check:?}");
    }
}

#[test]
fn the_posterior_is_that_of_the_plain_model() {
    let mut world = world(60, 3);
    let mut readings = world.surveys[0].readings().to_vec();
    (readings[0], readings[1]) = (
        Some(Reading {
            counted: false,
            estimate: 0.0,
            standard_error: 0.05,
            size: Some(90.0),
        }),
        Some(Reading {
            counted: false,
            estimate: 1.0,
            standard_error: 0.3,
            size: Some(8.0),
        }),
    );
    world.surveys[0] = readings.try_into().unwrap();
    // The published error of a zero would otherwise pin its area, which the plain model cannot sample.
    let widen = |reading: &Option<Reading>| {
        reading.map(|r| Reading {
            standard_error: r.standard_error.max(0.015),
            ..r
        })
    };
    world.surveys = world.surveys.map(|survey| {
        survey
            .readings()
            .iter()
            .map(widen)
            .collect::<Vec<_>>()
            .try_into()
            .unwrap()
    });
    for (model, full) in [
        (world.two_surveys(), true),
        (
            world.one_survey().other_survey("old", &world.surveys[1]),
            false,
        ),
    ] {
        let (ours, plain) = (
            Summary::of(&sample(&model, 2000).1),
            Summary::of(&world.plainly(full)),
        );
        for a in &ours.columns {
            let b = plain.column(&a.name).unwrap();
            assert!(
                (a.mean - b.mean).abs() < 4.5 * a.mcse_mean.unwrap().hypot(b.mcse_mean.unwrap()),
                "{a:?}\n{b:?}"
            );
            assert!(
                (a.sd - b.sd).abs() < 4.5 * a.mcse_sd.unwrap().hypot(b.mcse_sd.unwrap()),
                "{a:?}\n{b:?}"
            );
        }
    }
}

#[test]
fn areas_that_barely_differ_leave_no_funnel() {
    let survey = Survey::new(
        &[28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0],
        &[15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0],
    )
    .unwrap();
    let summary = Nuts::new()
        .sample(
            &SmallAreaModel::new(Scale::Identity, &survey)
                .area_effects(Tails::StudentT)
                .build()
                .unwrap(),
        )
        .unwrap()
        .summary();
    // A funnel would keep the chains from small spreads, and make a percent or so of trajectories diverge.
    let spread = summary.column("area_spread").unwrap();
    assert!(
        spread.ess_tail > Some(1000.0) && summary.max_r_hat() < Some(1.01),
        "{summary}"
    );
    assert!(
        summary.sampler.as_ref().unwrap().divergences < 4,
        "{summary}"
    );
}

#[test]
fn bad_input_is_named() {
    let world = world(10, 6);
    let bare = Survey::new(&[0.2, 0.0], &[0.1; 2]).unwrap();
    let cases = [
        (
            Survey::new(&[0.1, f64::NAN], &[0.1; 2]).unwrap_err(),
            "estimates[1] is NaN",
        ),
        (
            Survey::new(&[0.1], &[-0.1]).unwrap_err(),
            "standard_errors[0] is -0.1",
        ),
        (
            SmallAreaModel::new(Scale::Logit, &bare)
                .build()
                .unwrap_err(),
            "area 1: the estimate is 0, but a proportion of 0 or 1 needs the survey's `sizes`",
        ),
        (
            world
                .one_survey()
                .covariate("short", &[1.0], 1.0)
                .build()
                .unwrap_err(),
            "`short`: the column has 1 entries",
        ),
        (
            world
                .one_survey()
                .covariate("slope", &world.covariate, 1.0)
                .build()
                .unwrap_err(),
            "`slope` is declared twice",
        ),
        (
            world
                .one_survey()
                .other_survey("old", &bare)
                .build()
                .unwrap_err(),
            "another survey has 2 entries",
        ),
    ];
    for (error, expected) in cases {
        assert!(error.to_string().starts_with(expected), "{error}");
    }
}
