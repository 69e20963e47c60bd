//! Surveys of a few cases each, where a normal approximation fails.

use rand::RngExt;
use wherenext_mcmc::{Nuts, check_gradient};
use wherenext_model::{Binomial, HalfNormal, Model, Normal};
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_numerics::{normal, quadrature, stats};
use wherenext_survey_models::*;
use wherenext_traits::{FieldEnsemble, LogDensity};

const PRIORS: Priors = Priors {
    intercept: [-3.0, 1.0],
    area_spread: 0.7,
    shift: 0.5,
    change_spread: 0.3,
    design_level: [0.0, 1.0],
};

/// Simulated rates near 5%, with the cases in samples of up to 100, some of which are empty.
fn world(areas: usize, seed: u64) -> (Vec<f64>, Vec<u32>, Vec<u32>) {
    let rng = &mut stream(seed, 0);
    let area = |area: usize| {
        let (rate, sample) = (
            Scale::Logit.back(-3.0 + 0.6 * standard_normal(rng)),
            if area % 9 == 8 {
                0
            } else {
                rng.random_range(5..100)
            },
        );
        (
            rate,
            (0..sample).filter(|_| rng.random_bool(rate)).count() as u32,
            sample,
        )
    };
    (0..areas).map(area).collect()
}

fn model(cases: &[u32], samples: &[u32]) -> SmallAreaModel {
    SmallAreaModel::new(Scale::Logit, &Survey::from_counts(cases, samples).unwrap()).priors(PRIORS)
}

#[test]
fn the_posterior_is_that_of_a_binomial_model_written_plainly() {
    let (_, cases, samples) = world(30, 4);
    let m = Model::new();
    let (intercept, spread) = (
        m.param("intercept", Normal::new(-3.0, 1.0)),
        m.param("area_spread", HalfNormal::new(0.7)),
    );
    let logits = m.derived(
        "area",
        intercept + spread * m.vector("z", 30, Normal::new(0.0, 1.0)),
    );
    m.observe("cases", &cases, Binomial::new(&samples, logits.logistic()));
    let (sampler, density) = (
        Nuts::new().draws(4000),
        model(&cases, &samples).build().unwrap(),
    );
    let (plain, own) = (
        sampler.sample(&m.build().unwrap()).unwrap().summary(),
        sampler.sample(&density).unwrap(),
    );
    for column in &own.summary().columns {
        let other = plain.column(&column.name).unwrap();
        assert!(
            (column.mean - other.mean).abs()
                < 4.0 * column.mcse_mean.unwrap().hypot(other.mcse_mean.unwrap()),
            "{column:?}"
        );
        assert!(
            (column.sd - other.sd).abs()
                < 4.0 * column.mcse_sd.unwrap().hypot(other.mcse_sd.unwrap()),
            "{column:?}"
        );
    }

    // The field is a normal approximation within each draw. It is good to a tenth of a standard deviation.
    let field = density.posterior(own.draws()).unwrap().field(1);
    let (mut means, mut variances, mut pooled) = ([0.0; 30], [0.0; 30], [0.0; 30]);
    for member in 0..field.members() {
        field.marginals(member, &mut means, &mut variances);
        pooled
            .iter_mut()
            .zip(means)
            .for_each(|(sum, mean)| *sum += mean / field.members() as f64);
    }
    for (area, mean) in pooled.iter().enumerate() {
        let column = plain.column(&format!("area[{area}]")).unwrap();
        assert!(
            (mean - column.mean).abs() < 0.1 * column.sd,
            "{mean} against {column:?}"
        );
    }

    let again = Survey::from_counts(
        &cases,
        &samples.iter().map(|sample| 2 * sample).collect::<Vec<_>>(),
    )
    .unwrap();
    let twice = model(&cases, &samples)
        .other_survey("again", &again)
        .area_effects(Tails::StudentT)
        .build()
        .unwrap();
    assert!(
        check_gradient(&twice, &vec![0.3; twice.dimension()])
            .unwrap()
            .passes()
    );
}

#[test]
fn the_marginal_likelihood_matches_adaptive_quadrature() {
    let (cases, samples) = ([0, 3, 40, 900, 0], [50, 20, 40, 10_000, 5000]);
    let density = model(&cases, &samples).build().unwrap();
    let draws = Nuts::new()
        .chains(1)
        .draws(5)
        .sample(&density)
        .unwrap()
        .into_draws();
    let table = density
        .posterior(&draws)
        .unwrap()
        .marginal_log_likelihood(&[0, 1, 2, 3, 4])
        .unwrap();
    let [centres, spreads] = ["intercept", "area_spread"].map(|name| draws.column(name).unwrap());
    for (row, (centre, spread)) in table.rows().zip(centres.iter().zip(spreads)) {
        for (found, (&cases, sample)) in row.iter().zip(cases.iter().zip(samples)) {
            let ways: f64 = (0..cases)
                .map(|k| (f64::from(sample - k) / f64::from(k + 1)).ln())
                .sum();
            let height = |z: f64| {
                let logit = centre + spread * z;
                normal::density(z)
                    * (ways
                        - f64::from(cases) * (-logit).exp().ln_1p()
                        - f64::from(sample - cases) * logit.exp().ln_1p()
                        - found)
                        .exp()
            };
            let ratio: f64 = (-100..100)
                .map(|k| {
                    quadrature::integrate(height, 0.1 * f64::from(k), 0.1 * f64::from(k + 1), 1e-8)
                        .unwrap()
                })
                .sum();
            assert!((ratio - 1.0).abs() < 1e-3, "{cases} of {sample}: {ratio}");
        }
    }
}

#[test]
fn rates_are_unbiased_and_intervals_cover() {
    // One world's areas share the error of its fitted spread, so standard errors come from many worlds.
    let score = |seed| {
        let (rates, cases, samples) = world(1000, seed);
        let density = model(&cases, &samples).build().unwrap();
        let areas = density
            .posterior(Nuts::new().sample(&density).unwrap().draws())
            .unwrap()
            .summaries(0.9)
            .unwrap();
        let errors: Vec<f64> = areas
            .iter()
            .zip(&rates)
            .map(|(area, rate)| area.mean - rate)
            .collect();
        let inside = |area: usize| {
            f64::from((areas[area].interval[0]..areas[area].interval[1]).contains(&rates[area]))
        };
        let (all, empty): (Vec<f64>, Vec<f64>) = (
            (0..1000).map(inside).collect(),
            (0..1000)
                .filter(|&area| cases[area] == 0)
                .map(inside)
                .collect(),
        );
        [errors, all, empty].map(|values| stats::mean(&values))
    };
    let worlds: Vec<[f64; 3]> = (0..16).map(score).collect();
    for (at, expected) in [0.0, 0.9, 0.9].into_iter().enumerate() {
        let found: Vec<f64> = worlds.iter().map(|world| world[at]).collect();
        assert!(
            (stats::mean(&found) - expected).abs() < 3.0 * stats::standard_deviation(&found) / 4.0,
            "{found:?}"
        );
    }
}

#[test]
fn checks_and_replicates_are_of_counts() {
    let (_, cases, samples) = world(2000, 4);
    let density = model(&cases, &samples).build().unwrap();
    let posterior = density
        .posterior(Nuts::new().sample(&density).unwrap().draws())
        .unwrap();
    let areas = posterior.summaries(0.9).unwrap();
    let checked: Vec<f64> = posterior
        .mixed_coverage(0.9, 1)
        .unwrap()
        .into_iter()
        .flatten()
        .map(f64::from)
        .collect();
    assert!(stats::mean(&checked) > 0.9 - 3.0 * (0.09 / checked.len() as f64).sqrt());
    let replicated =
        posterior.replicate(1, 1).unwrap()[0].surveys[0][0].unwrap() * f64::from(samples[0]);
    assert!((replicated - replicated.round()).abs() < 1e-9);
    assert!(
        (posterior.sampling_variances(100.0).unwrap()[0]
            * 100.0
            * areas[0].mean
            * (1.0 - areas[0].mean)
            - 1.0)
            .abs()
            < 1e-9
    );
}

#[test]
fn no_cases_is_never_taken_for_certainty() {
    // The textbook error of a proportion, which is 0 where there are no cases.
    let rates = [0.0, 0.1, 0.2, 0.06, 0.3, 0.16];
    let survey = Survey::new(
        &rates,
        &rates.map(|rate: f64| (rate * (1.0 - rate) / 50.0).sqrt()),
    )
    .unwrap();
    assert!(
        FayHerriot::new(Scale::Identity, &survey)
            .fit()
            .unwrap_err()
            .to_string()
            .starts_with("area 0")
    );
    for scale in [Scale::Identity, Scale::Logit, Scale::Arcsine] {
        let [low, high] = FayHerriot::new(scale, &survey.clone().sizes(&[50.0; 6]).unwrap())
            .fit()
            .unwrap()
            .intervals(0.9)
            .unwrap()[0];
        assert!(high - low > 0.02, "{scale:?}");
    }
    assert!(
        Survey::from_counts(&[3, 11], &[10, 10])
            .unwrap_err()
            .to_string()
            .contains("area 1")
    );
}
