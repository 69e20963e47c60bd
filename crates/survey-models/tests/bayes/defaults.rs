//! Honest answers under the defaults, on simulated surveys.

use rand::RngExt;
use wherenext_numerics::stats::{mean, standard_deviation};
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_numerics::{normal, quadrature};
use wherenext_survey_models::*;
use wherenext_traits::FieldEnsemble;

use crate::common::{assert_gradient_is_right, coverage, quick_fit};
use crate::world::sample;

/// True rates about a `typical` one, and a survey with the textbook errors, which are 0 without a case.
fn proportions(typical: f64, size: u64, areas: usize, seed: u64) -> (Vec<f64>, Survey) {
    let rng = &mut stream(seed, 0);
    let centre = Scale::Logit.forward(typical);
    let rates: Vec<f64> = (0..areas)
        .map(|_| Scale::Logit.back(centre + 0.5 * standard_normal(rng)))
        .collect();
    let count = size as f64;
    let share =
        |&rate: &f64| rng.sample(rand_distr::Binomial::new(size, rate).unwrap()) as f64 / count;
    let shares: Vec<f64> = rates.iter().map(share).collect();
    let errors: Vec<f64> = shares
        .iter()
        .map(|own| (own * (1.0 - own) / count).sqrt())
        .collect();
    let survey = Survey::new(&shares, &errors).unwrap();
    (rates, survey.sizes(&vec![count; areas]).unwrap())
}

#[test]
fn published_proportions_give_the_right_mean_and_cover() {
    // One world's areas share the error of its fitted spread, so coverage is over many worlds.
    for (typical, size) in [(0.01, 200), (0.1, 30), (0.5, 5)] {
        let [mut rates, mut means, mut covered] = [const { Vec::new() }; 3];
        for seed in 0..30 {
            let (truths, survey) = proportions(typical, size, 200, seed);
            let found = quick_fit(&SmallAreaModel::new(Scale::Logit, &survey))
                .summaries(0.9)
                .unwrap();
            covered.push(coverage(&found, &truths));
            means.extend(found.iter().map(|area| area.mean));
            rates.extend(truths);
        }
        let ratio = mean(&means) / mean(&rates);
        let covered = mean(&covered);
        assert!((ratio - 1.0).abs() < 0.05, "{typical} in {size}: {ratio}");
        assert!(
            (0.85..0.95).contains(&covered),
            "{typical} in {size}: {covered}"
        );
    }
}

#[test]
fn counts_on_the_natural_scale_are_fitted_on_the_logit_one_unless_priors_are_given() {
    let model = SmallAreaModel::new(Scale::Identity, &proportions(0.02, 50, 40, 50).1);
    assert_eq!(model.build().unwrap().scale(), Scale::Logit);
    let line = quick_fit(&model).field(1).latent_value(0.5);
    assert_eq!(line, 0.0);

    let model = model.priors(Priors::weak(0.02, 0.02));
    assert_eq!(model.build().unwrap().scale(), Scale::Identity);
    assert!(
        quick_fit(&model)
            .summaries(0.99)
            .unwrap()
            .iter()
            .all(|area| area.interval[0] >= 0.0)
    );
}

#[test]
fn heavy_tailed_errors_discount_a_wild_count_without_bias() {
    let (rates, survey) = proportions(0.05, 100, 600, 100);
    let mut readings = survey.readings().to_vec();
    readings[0].as_mut().unwrap().estimate = 0.9;
    let survey = Survey::try_from(readings).unwrap();
    let model = SmallAreaModel::new(Scale::Logit, &survey).survey_errors(Tails::StudentT);
    let found = quick_fit(&model).summaries(0.9).unwrap();
    assert!(found[0].median < 0.3, "{:?}", found[0]);
    let means: Vec<f64> = found.iter().map(|area| area.mean).collect();
    assert!((mean(&means) / mean(&rates) - 1.0).abs() < 0.05);
}

#[test]
fn gradients_are_right_under_every_law() {
    let events =
        Survey::from_events(&[0.0, 3.5, 40.0, 0.0, 7.0], &[2.0, 2.5, 30.0, 0.0, 9.0]).unwrap();
    let counts =
        Survey::from_counts(&[0.0, 3.5, 40.0, 0.0, 7.2], &[2.5, 20.0, 40.0, 0.0, 9.9]).unwrap();
    for (scale, survey) in [
        (Scale::Log, &events),
        (Scale::Logit, &counts),
        (Scale::Log, &counts),
    ] {
        for tails in [Tails::Normal, Tails::StudentT] {
            let model = SmallAreaModel::new(scale, survey)
                .survey_errors(tails)
                .area_effects(tails);
            assert_gradient_is_right(&model);
            let model = model
                .neighbours(&[(0, 1), (1, 2), (3, 2)])
                .other_survey("old", survey);
            assert_gradient_is_right(&model);
            assert_gradient_is_right(&model.other_survey("older", survey));
        }
    }
}

#[test]
fn the_marginal_likelihood_of_events_matches_adaptive_quadrature() {
    let events = [0_u32, 3, 40, 900, 0];
    let expected = [5.0, 2.0, 1.5, 1000.0, 60.0];
    let survey = Survey::from_events(&events, &expected).unwrap();
    let (density, draws) = sample(&SmallAreaModel::new(Scale::Log, &survey), 2);
    let table = density
        .posterior(&draws)
        .unwrap()
        .marginal_log_likelihood(&[0, 1, 2, 3, 4])
        .unwrap();
    let [centres, spreads] = ["intercept", "area_spread"].map(|name| draws.column(name).unwrap());
    for (draw, row) in table.rows().enumerate() {
        for (area, found) in row.iter().enumerate() {
            let log_factorial: f64 = (1..=events[area]).map(|k| f64::from(k).ln()).sum();
            let height = |z: f64| {
                let mean = expected[area] * (centres[draw] + spreads[draw] * z).exp();
                let log_chance = f64::from(events[area]) * mean.ln() - mean - log_factorial;
                normal::density(z) * (log_chance - found).exp()
            };
            let panel = |k: i32| {
                quadrature::integrate(height, 0.1 * f64::from(k), 0.1 * f64::from(k + 1), 1e-8)
            };
            let ratio: f64 = (-100..100).map(|k| panel(k).unwrap()).sum();
            assert!((ratio - 1.0).abs() < 1e-3, "area {area}: {ratio}");
        }
    }
}

#[test]
fn an_error_of_zero_needs_sizes() {
    let survey = Survey::new(&[3.0, 5.0, 4.0], &[1.0, 0.0, 1.0]).unwrap();
    let model = SmallAreaModel::new(Scale::Identity, &survey);
    let error = model.build().unwrap_err().to_string();
    assert!(
        error.starts_with("area 1") && error.contains("`sizes`"),
        "{error}"
    );
    let known = quick_fit(&model.variances(Variances::Published))
        .summaries(0.9)
        .unwrap();
    assert!(known[1].sd < 1e-4);
}

#[test]
fn populations_give_the_mean_of_the_actual_units() {
    const AREAS: usize = 1500;
    let rng = &mut stream(5, 0);
    let [mut actual, mut estimates, mut errors, mut sizes] = [const { Vec::new() }; 4];
    for area in 0..AREAS {
        let level = 10.0 + standard_normal(rng);
        let units: Vec<f64> = (0..8).map(|_| level + 2.0 * standard_normal(rng)).collect();
        let sampled = &units[..1 + area % 8];
        let size = sampled.len() as f64;
        actual.push(mean(&units));
        estimates.push(mean(sampled));
        errors.push(standard_deviation(sampled).max(0.0) * (1.0 / size - 1.0 / 8.0).sqrt());
        sizes.push(size);
    }
    let survey = Survey::new(&estimates, &errors)
        .unwrap()
        .sizes(&sizes)
        .unwrap();
    let survey = survey.populations(&[8.0; AREAS]).unwrap();
    let posterior = quick_fit(&SmallAreaModel::new(Scale::Identity, &survey));
    let found = posterior.summaries(0.9).unwrap();

    // An eighth of the areas were sampled whole, and are known.
    assert_eq!(found[7].interval, [actual[7]; 2]);
    let error = (0.09 / AREAS as f64).sqrt();
    let covered = coverage(&found, &actual);
    assert!(
        (covered - (1.0 + 7.0 * 0.9) / 8.0).abs() < 4.0 * error,
        "{covered}"
    );

    let values = posterior.values(0).unwrap();
    assert!((mean(&values) - found[0].mean).abs() < 1e-9);
    let above: Vec<f64> = values
        .iter()
        .map(|&value| f64::from(value > 10.0))
        .collect();
    assert!((posterior.probabilities_above(10.0).unwrap()[0] - mean(&above)).abs() < 1e-9);
}

#[test]
fn a_finite_population_has_whole_cases_and_is_ranked_by_them() {
    let survey = Survey::from_counts(&[1, 2, 30, 3], &[1, 5, 60, 4]).unwrap();
    let survey = survey.populations(&[1.0, 5.0, 500.0, 10.0]).unwrap();
    let posterior = quick_fit(&SmallAreaModel::new(Scale::Logit, &survey));
    for cases in posterior
        .values(3)
        .unwrap()
        .iter()
        .map(|share| 10.0 * share)
    {
        assert!((cases - cases.round()).abs() < 1e-9 && (2.9..9.1).contains(&cases));
    }
    assert_eq!(posterior.probabilities_above(0.4).unwrap()[..2], [1.0, 0.0]);
    assert_eq!(posterior.ranking().unwrap().top_probabilities(1)[0], 1.0);
}
