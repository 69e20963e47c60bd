//! Cross-validation and ranks, scored in simulated surveys.

use rand::RngExt;
use rand_distr::{Binomial, Poisson};
use wherenext_numerics::normal;
use wherenext_numerics::stats::{mean, ranks};
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_survey_models::*;

use crate::{Outcome, coverage};

const AREAS: usize = 1000;

fn effects() -> Vec<f64> {
    let mut rng = stream(3, 0);
    (0..AREAS)
        .map(|_| 0.5 * standard_normal(&mut rng))
        .collect()
}

fn noisy_means() -> Result<Survey, Error> {
    let mut rng = stream(3, 1);
    let errors: Vec<f64> = (0..AREAS)
        .map(|area| 0.1 + 0.1 * (area % 8) as f64)
        .collect();
    let read = |(effect, error): (&f64, &f64)| effect + error * standard_normal(&mut rng);
    Survey::new(
        &Vec::from_iter(effects().iter().zip(&errors).map(read)),
        &errors,
    )
}

#[test]
fn a_sound_models_held_out_chances_are_even() -> Outcome {
    let mut rng = stream(3, 2);
    let sizes: Vec<f64> = (0..AREAS).map(|area| (40 << (area % 5)) as f64).collect();
    let mut cases = Vec::new();
    let mut events = Vec::new();
    for (effect, &size) in effects().iter().zip(&sizes) {
        cases.push(rng.sample(Binomial::new(size as u64, Scale::Logit.back(effect - 1.5))?) as f64);
        events.push(rng.sample(Poisson::new(0.2 * size * effect.exp())?));
    }

    for (scale, survey) in [
        (Scale::Identity, noisy_means()?),
        (Scale::Logit, Survey::from_counts(&cases, &sizes)?),
        (Scale::Log, Survey::from_events(&events, &sizes)?),
    ] {
        let chances = FayHerriot::new(scale, &survey).cross_validate(5)?;
        for level in [0.05, 0.25, 0.5, 0.75, 0.95] {
            let below = mean(&Vec::from_iter(
                chances
                    .iter()
                    .map(|chance| f64::from(chance.unwrap() < level)),
            ));
            let error = (level * (1.0 - level) / AREAS as f64).sqrt();
            assert!(
                (below - level).abs() < 3.0 * error,
                "{scale:?}: {below} under {level}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_held_out_chance_is_that_of_a_fit_without_the_area() -> Outcome {
    let mut estimates = [4.1, 5.2, 4.6, 6.0, 5.5, 4.9, 5.1].map(Some);
    let model = |estimates: &[Option<f64>]| {
        Ok::<_, Error>(FayHerriot::new(
            Scale::Identity,
            &Survey::new(estimates, &[0.3; 7])?,
        ))
    };
    let chance = model(&estimates)?.classic().cross_validate(7)?[3].unwrap();

    estimates[3] = None;
    let without = model(&estimates)?.classic().fit()?.areas()[3];
    let expected = normal::cdf((6.0 - without.estimate) / (without.mse + 0.09).sqrt());
    assert!(
        (chance - expected).abs() < 1e-9,
        "{chance} against {expected}"
    );
    assert_eq!(model(&estimates)?.cross_validate(3)?[3], None);
    Ok(())
}

#[test]
fn intervals_of_ranks_hold_the_true_ones() -> Outcome {
    let fit = FayHerriot::new(Scale::Identity, &noisy_means()?).fit()?;
    let from_the_top = ranks(&Vec::from_iter(effects().iter().map(|effect| -effect)));
    let covered = coverage(&fit.ranking(200, 0)?.intervals(0.9)?, &from_the_top);
    assert!(
        (covered - 0.9).abs() < 3.0 * (0.09 / AREAS as f64).sqrt(),
        "{covered}"
    );
    Ok(())
}
