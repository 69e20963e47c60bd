//! The proportional effect, on simulated fields with and without one.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use wherenext_gp_core::*;
use wherenext_numerics::normal;
use wherenext_numerics::stats::{descending_order, mean, variance};
use wherenext_numerics::stream::standard_normal;
use wherenext_traits::FieldEnsemble;

use crate::Outcome;
use crate::fields::{covariances, marginals};
use crate::world::{Recipe, USUAL, World, coverage};

/// A lognormal field, whose `truth` is a new reading at each place.
fn lognormal(sites: usize, places: usize, seed: usize) -> World {
    const LOG_SD: f64 = 0.7;
    let recipe = Recipe {
        sites,
        places,
        lengthscale: 0.15,
        ..USUAL
    };
    let mut world = recipe.world(seed);
    for truth in &mut world.truth {
        *truth += recipe.noise * standard_normal(&mut world.rng);
    }
    for value in world.values.iter_mut().chain(&mut world.truth) {
        *value = (LOG_SD * *value).exp();
    }
    world
}

fn has_effect(fit: &GpFit) -> bool {
    fit.to_string().contains("\nProportional effect: ")
}

/// The same fit, reopened with another `effect`.
fn with_effect(fit: &GpFit, effect: Value) -> serde_json::Result<GpFit> {
    let mut saved = serde_json::to_value(fit)?;
    saved["estimates"]["proportional_effect"] = effect;
    serde_json::from_value(saved)
}

/// The coverage of 90% intervals in the highest, middle and lowest third of the map.
fn coverage_by_thirds(fit: &GpFit, world: &World) -> Result<Vec<f64>, Error> {
    let predictive = fit.predictive(&world.places())?;
    let intervals = predictive.reading_intervals(0.9)?;
    let order = descending_order(&predictive.moments()?.means);
    let of_third = |third: &[usize]| {
        let pairs = third.iter().map(|&at| (intervals[at], world.truth[at]));
        let (intervals, truth): (Vec<_>, Vec<_>) = pairs.unzip();
        coverage(&intervals, &truth)
    };
    Ok(order.chunks(order.len() / 3).map(of_third).collect())
}

#[test]
fn intervals_are_honest_in_each_third_of_a_lognormal_map() -> Outcome {
    const WORLDS: usize = 6;
    let mut with = [0.0; 3];
    let mut without = [0.0; 3];
    for seed in 0..WORLDS {
        let world = lognormal(420, 600, seed);
        let fit = world.kriging().fit()?;
        let plain = with_effect(&fit, Value::Null)?;
        let places = world.places();
        assert_eq!(fit.predict(&places)?.means, plain.predict(&places)?.means);
        for (totals, fit) in [(&mut with, &fit), (&mut without, &plain)] {
            for (total, own) in totals.iter_mut().zip(coverage_by_thirds(fit, &world)?) {
                *total += own / WORLDS as f64;
            }
        }
    }
    println!("with {with:.3?}, without {without:.3?}");
    assert!(without[0] < 0.83 && without[2] > 0.98);
    assert!(with.iter().all(|share| (0.87..0.94).contains(share)));
    Ok(())
}

#[test]
fn stationary_fields_have_none() -> Outcome {
    for (sites, worlds) in [(20, 5), (60, 20), (150, 8), (420, 4)] {
        for seed in 0..worlds {
            let fit = Recipe { sites, ..USUAL }.world(seed).kriging().fit()?;
            assert!(!has_effect(&fit), "{fit}");
        }
    }
    Ok(())
}

/// Here the highest readings have the lowest leave-one-out means, only because they are left out.
#[test]
fn skewed_noise_on_a_flat_map_keeps_its_intervals() -> Outcome {
    for seed in 0..3 {
        let mut world = Recipe {
            sites: 420,
            ..USUAL
        }
        .world(seed);
        for value in &mut world.values {
            *value = standard_normal(&mut world.rng).exp();
        }
        let fit = world.kriging().fit()?;
        let plain = with_effect(&fit, Value::Null)?.predict(&world.places())?;
        let map = fit.predict(&world.places())?;
        for (own, plain) in map.latent_variances.iter().zip(plain.latent_variances) {
            assert!(*own > 0.8 * plain, "{fit}");
        }
    }
    Ok(())
}

#[test]
fn only_the_default_estimator_on_plain_readings_has_one() -> Outcome {
    let world = lognormal(150, 1, 0);
    let gp = world.kriging();
    let fit = gp.fit()?;
    assert!(has_effect(&fit));

    let is_below: Vec<bool> = (0..150).map(|reading| reading == 0).collect();
    for other in [
        gp.given(fit.parameters())?,
        gp.fit_by(&Estimator::RestrictedLikelihood)?,
        gp.clone().transform(Transform::BoxCox(1.0))?.fit()?,
        gp.detection_limits(&is_below)?.fit()?,
    ] {
        assert!(!has_effect(&other), "{other}");
    }
    Ok(())
}

#[test]
fn units_and_signs_do_not_matter() -> Outcome {
    let mut world = lognormal(420, 20, 0);
    let map = world.kriging().fit()?.predict(&world.places())?;
    for value in &mut world.values {
        *value = 7.0 - 1000.0 * *value;
    }
    let flipped = world.kriging().fit()?.predict(&world.places())?;
    for (own, flipped) in map.latent_variances.iter().zip(flipped.latent_variances) {
        assert_relative_eq!(1e6 * own, flipped, max_relative = 0.02);
    }
    Ok(())
}

#[test]
fn every_answer_about_places_agrees() -> Outcome {
    let mut world = lognormal(420, 12, 1);
    let places = world.places();
    let all: Vec<usize> = (0..12).collect();
    for solver in [Solver::Exact, Solver::Neighbours(30)] {
        let fit = world.kriging().solver(solver)?.fit()?;
        assert!(has_effect(&fit));
        let map = fit.predict(&places)?;
        let chances = fit.predictive(&places)?.reading_probabilities_above(1.0)?;
        let field = fit.field(&places)?;
        let variances = marginals(&field, 0).1;
        let matrix = covariances(&field, 0, &all, &all);
        let draws = fit.draw(&places, 4000, &mut world.rng)?;
        for (place, &own) in map.latent_variances.iter().enumerate() {
            assert_relative_eq!(variances[place], own, max_relative = 1e-3);
            assert_relative_eq!(matrix[place * all.len() + place], own, max_relative = 0.02);

            let drawn: Vec<f64> = draws.iter().map(|draw| draw[place]).collect();
            assert_abs_diff_eq!(mean(&drawn), map.means[place], epsilon = 0.1 * own.sqrt());
            assert_relative_eq!(variance(&drawn), own, max_relative = 0.1);

            let nugget = field.scatter(0, place).ok_or("no scatter")?.nugget;
            let chance = normal::cdf((map.means[place] - 1.0) / (own + nugget).sqrt());
            assert_abs_diff_eq!(chances[place], chance, epsilon = 1e-3);
        }

        let average = fit.averages(&places, &[0; 12])?.moments()?.latent_variances[0];
        assert_relative_eq!(average, mean(&matrix), max_relative = 1e-6);
        let drawn: Vec<f64> = draws.iter().map(|draw| mean(draw)).collect();
        assert_relative_eq!(variance(&drawn), average, max_relative = 0.1);

        let later = covariances(&fit.later_field(&places, 1.0)?, 0, &all, &all);
        assert_relative_eq!(later[..], matrix[..], max_relative = 1e-9);
    }
    Ok(())
}

#[test]
fn readings_left_out_and_the_noise_variance_agree_with_the_map() -> Outcome {
    let world = lognormal(420, 1, 2);
    let fit = world.kriging().fit()?;
    let plain = with_effect(&fit, Value::Null)?;
    let held_out = fit.leave_one_out()?;
    assert_eq!(held_out.errors, plain.leave_one_out()?.errors);
    let labels: Vec<usize> = (0..420).collect();
    assert_eq!(held_out, fit.leave_groups_out(&labels)?);

    let ratios = held_out.sds.iter().zip(plain.leave_one_out()?.sds);
    let squares: Vec<f64> = ratios.map(|(own, plain)| (own / plain).powi(2)).collect();
    let errors = held_out.errors.iter().zip(&held_out.sds);
    let standardised: Vec<f64> = errors.map(|(error, sd)| (error / sd).powi(2)).collect();
    assert!(wherenext_traits::Estimate::mean_of(&standardised).agrees_with(1.0, 3.0));
    assert!(squares.iter().any(|&square| square > 2.0));

    let field = fit.field(&Places::new(&world.sites))?;
    let scatters = (0..420).filter_map(|site| field.scatter(0, site));
    let nuggets: Vec<f64> = scatters.map(|scatter| scatter.nugget).collect();
    assert_relative_eq!(
        mean(&nuggets),
        mean(&squares) * fit.noise_variance(),
        max_relative = 0.1
    );
    Ok(())
}

#[test]
fn it_is_saved_and_checked_on_opening() -> Outcome {
    let world = lognormal(150, 20, 0);
    let fit = world.kriging().fit()?;
    let again: GpFit = serde_json::from_str(&serde_json::to_string(&fit)?)?;
    assert!(has_effect(&again));
    assert_eq!(
        again.predict(&world.places())?,
        fit.predict(&world.places())?
    );
    assert_eq!(again.leave_one_out()?, fit.leave_one_out()?);

    let effect = |mean: f64, factor: f64| {
        let first = json!({"mean": 1.0, "factor": 1.0});
        json!({"knots": [first, {"mean": mean, "factor": factor}]})
    };
    assert!(with_effect(&fit, effect(2.0, 2.0)).is_ok());
    for bad in [json!({"knots": []}), effect(1.0, 2.0), effect(2.0, 0.0)] {
        assert!(with_effect(&fit, bad).is_err());
    }
    let logged = world.kriging().transform(Transform::Log)?.fit()?;
    assert!(with_effect(&logged, effect(2.0, 2.0)).is_err());
    Ok(())
}
