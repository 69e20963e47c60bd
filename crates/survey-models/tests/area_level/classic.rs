//! The textbook estimators, against closed forms and repeated sampling.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use rand::RngExt;
use wherenext_numerics::stats::{mean, variance};
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_survey_models::VarianceMethod::{AdjustedReml, MaximumLikelihood, Moments, Reml};
use wherenext_survey_models::*;
use wherenext_traits::Estimate;

struct World {
    covariate: Vec<f64>,
    truths: Vec<f64>,
    estimates: Vec<f64>,
    errors: Vec<f64>,
}

fn world(areas: usize, seed: u64) -> World {
    let (mut fixed, mut rng) = (stream(0, 1), stream(seed, 0));
    let (covariate, errors): (Vec<f64>, Vec<f64>) = (0..areas)
        .map(|_| (standard_normal(&mut fixed), fixed.random_range(0.2..0.8)))
        .unzip();
    let truths: Vec<f64> = covariate
        .iter()
        .map(|x| 1.0 + 0.3 * x + 0.5 * standard_normal(&mut rng))
        .collect();
    let estimates = truths
        .iter()
        .zip(&errors)
        .map(|(truth, error)| truth + error * standard_normal(&mut rng))
        .collect();
    World {
        covariate,
        truths,
        estimates,
        errors,
    }
}

impl World {
    fn model(&self) -> FayHerriot {
        FayHerriot::new(
            Scale::Identity,
            &Survey::new(&self.estimates, &self.errors).unwrap(),
        )
        .covariate("x", &self.covariate)
        .classic()
    }
}

fn estimates(fit: &FayHerriotFit) -> Vec<f64> {
    fit.areas().iter().map(|area| area.estimate).collect()
}

#[test]
fn equal_variances_give_the_closed_forms() {
    let values = world(30, 1).estimates;
    let (survey, total) = (Survey::new(&values, &[0.4; 30]).unwrap(), variance(&values));
    for (method, expected) in [
        (Reml, total - 0.16),
        (Moments, total - 0.16),
        (MaximumLikelihood, total * 29.0 / 30.0 - 0.16),
    ] {
        assert_relative_eq!(
            FayHerriot::new(Scale::Identity, &survey)
                .method(method)
                .fit()
                .unwrap()
                .area_variance(),
            expected,
            max_relative = 1e-9
        );
    }
    let (area, shrinkage) = (
        FayHerriot::new(Scale::Identity, &survey)
            .classic()
            .fit()
            .unwrap()
            .areas()[3],
        0.16 / total,
    );
    assert_relative_eq!(
        area.estimate,
        values[3] - shrinkage * (values[3] - mean(&values)),
        max_relative = 1e-9
    );
    assert_relative_eq!(
        area.mse,
        0.16 * (1.0 - shrinkage + 5.0 * shrinkage / 30.0),
        max_relative = 1e-9
    );
}

#[test]
fn both_errors_and_the_intervals_match_repeated_sampling() {
    for method in [Reml, MaximumLikelihood, Moments, AdjustedReml] {
        let (mut excess, mut covered) = (Vec::new(), Vec::new());
        for world in (0..400).map(|seed| world(100, seed)) {
            let fit = world.model().method(method).fit().unwrap();
            excess.push(mean(
                &fit.areas()
                    .iter()
                    .zip(&world.truths)
                    .map(|(area, truth)| (area.estimate - truth).powi(2) - area.mse)
                    .collect::<Vec<_>>(),
            ));
            covered.push(mean(
                &fit.intervals(0.9)
                    .unwrap()
                    .iter()
                    .zip(&world.truths)
                    .map(|(ends, truth)| f64::from((ends[0]..ends[1]).contains(truth)))
                    .collect::<Vec<_>>(),
            ));
        }
        assert!(
            Estimate::mean_of(&excess).agrees_with(0.0, 4.0)
                && Estimate::mean_of(&covered).agrees_with(0.9, 4.0),
            "{method:?}"
        );
    }
    let fit = world(300, 1).model().fit().unwrap();
    assert!(
        fit.bootstrap_mse(500, 1)
            .unwrap()
            .iter()
            .zip(fit.areas())
            .all(|(boot, area)| boot.agrees_with(area.mse, 5.0))
    );
}

#[test]
fn the_way_back_from_a_curved_scale_is_unbiased() {
    let world = world(20_000, 2);
    for (scale, unit) in [
        (Scale::Log, 1.0),
        (Scale::Logit, 1.0),
        (Scale::Arcsine, 0.1),
    ] {
        let natural =
            |x: f64| scale.back(if scale == Scale::Arcsine { 0.4 } else { 0.0 } + unit * x);
        let errors: Vec<f64> = world
            .estimates
            .iter()
            .zip(&world.errors)
            .map(|(&x, error)| error * (natural(x + 1e-6) - natural(x - 1e-6)) / 2e-6)
            .collect();
        let survey = Survey::new(
            &world
                .estimates
                .iter()
                .map(|&x| natural(x))
                .collect::<Vec<_>>(),
            &errors,
        )
        .unwrap();
        let fit = FayHerriot::new(scale, &survey)
            .classic()
            .covariate("x", &world.covariate)
            .fit()
            .unwrap();
        let gaps = || {
            fit.areas()
                .iter()
                .zip(&world.truths)
                .map(|(area, &truth)| (area.estimate - natural(truth), area.mse))
        };
        assert!(
            Estimate::mean_of(&gaps().map(|(gap, _)| gap).collect::<Vec<_>>())
                .agrees_with(0.0, 4.0),
            "{scale:?}"
        );
        assert!(
            Estimate::mean_of(&gaps().map(|(gap, mse)| gap * gap - mse).collect::<Vec<_>>())
                .agrees_with(0.0, 4.0),
            "{scale:?}"
        );
    }
}

#[test]
fn a_covariates_units_do_not_matter_and_a_repeat_is_named() {
    let world = world(40, 3);
    let rescaled = World {
        covariate: world.covariate.iter().map(|x| 1e8 * (x + 100.0)).collect(),
        ..self::world(40, 3)
    };
    assert_abs_diff_eq!(
        estimates(&rescaled.model().fit().unwrap())[..],
        estimates(&world.model().fit().unwrap())[..],
        epsilon = 1e-10
    );
    assert_eq!(
        world
            .model()
            .covariate("twin", &rescaled.covariate)
            .fit()
            .unwrap_err(),
        Error::Collinear("twin".into())
    );
    assert!(
        world
            .model()
            .covariate("short", &[1.0])
            .fit()
            .unwrap_err()
            .to_string()
            .starts_with("`short`")
    );
}

#[test]
fn an_exact_survey_is_kept_and_a_missing_one_is_the_limit_of_a_useless_one() {
    for method in [Reml, MaximumLikelihood] {
        let mut world = world(40, 4);
        (world.errors[0], world.errors[1]) = (0.0, 1e7);
        let useless = world.model().method(method).fit().unwrap();
        assert_eq!(
            (useless.areas()[0].estimate, useless.areas()[0].mse),
            (world.estimates[0], 0.0)
        );
        let readings: Vec<_> = world
            .estimates
            .iter()
            .enumerate()
            .map(|(area, &value)| (area != 1).then_some(value))
            .collect();
        let missing = FayHerriot::new(
            Scale::Identity,
            &Survey::new(&readings, &world.errors).unwrap(),
        )
        .covariate("x", &world.covariate)
        .classic()
        .method(method)
        .fit()
        .unwrap()
        .areas()[1];
        assert_eq!(missing.estimate, missing.synthetic);
        assert_relative_eq!(
            [missing.estimate, missing.mse][..],
            [useless.areas()[1].estimate, useless.areas()[1].mse],
            max_relative = 1e-8
        );
    }
}

#[test]
fn the_boundary_is_flagged_and_adjusted_reml_avoids_it() {
    let survey = Survey::new(
        &[1.0, 1.1, 0.9, 1.0, 1.05, 0.95],
        &[0.1, 1.0, 1.0, 3.0, 3.0, 9.0],
    )
    .unwrap();
    for method in [Reml, MaximumLikelihood, Moments, AdjustedReml] {
        let fit = FayHerriot::new(Scale::Identity, &survey)
            .method(method)
            .fit()
            .unwrap();
        assert_eq!(fit.is_at_boundary(), method != AdjustedReml);
        assert!(fit.areas().iter().all(|area| area.mse > 0.0), "{method:?}");
    }
    let all_exact = FayHerriot::new(Scale::Identity, &Survey::new(&[2.0; 4], &[0.0; 4]).unwrap())
        .classic()
        .fit()
        .unwrap();
    assert_eq!(estimates(&all_exact), [2.0; 4]);
}

#[test]
fn honest_margins_give_standard_normal_disagreement() {
    let (world, mut rng) = (world(20_000, 5), stream(6, 0));
    let later: Vec<f64> = world
        .truths
        .iter()
        .map(|truth| {
            truth - 0.7 + 0.3 * standard_normal(&mut rng) + 0.4 * standard_normal(&mut rng)
        })
        .collect();
    let (first, second) = (
        Survey::new(&world.estimates, &world.errors).unwrap(),
        Survey::new(&later, &vec![0.4; 20_000]).unwrap(),
    );
    let test =
        Disagreement::between(&first, &second, Scale::Identity, |area| area % 2 == 0).unwrap();
    assert!((test.shift() - 0.7).abs() < 0.04 && (test.real_change() - 0.3).abs() < 0.05);
    assert!((test.share_beyond(1.96) - 0.05).abs() < 4.0 * (0.05 * 0.95 / 10_000_f64).sqrt());
    let truth = Survey::new(&world.truths, &vec![0.0; 20_000]).unwrap();
    assert!(
        (Agreement::between(&first, &truth, 0.8, |_| true)
            .unwrap()
            .unwrap()
            .share_agreeing
            - 0.8)
            .abs()
            < 4.0 * (0.16 / 20_000_f64).sqrt()
    );
}
