//! The defaults, scored against the truth in simulated surveys.

use rand::RngExt;
use rand_distr::{Binomial, Poisson};
use rayon::prelude::*;
use wherenext_numerics::stats::{mean, variance};
use wherenext_numerics::stream::{Stream, standard_normal, stream};
use wherenext_survey_models::*;

use crate::{Outcome, coverage};

/// Over some repeats of a `trial`: the mean estimate over the mean truth, and the intervals' coverage.
fn score(repeats: usize, trial: impl Fn(&mut Stream) -> (FayHerriot, Vec<f64>) + Sync) -> [f64; 2] {
    let one = |repeat: usize| {
        let (model, truths) = trial(&mut stream(7, repeat));
        let fit = model.fit().unwrap();
        let estimates: Vec<f64> = fit.areas().iter().map(|area| area.estimate).collect();
        [
            mean(&estimates),
            mean(&truths),
            coverage(&fit.intervals(0.9).unwrap(), &truths),
        ]
    };
    let each: Vec<[f64; 3]> = (0..repeats).into_par_iter().map(one).collect();
    let [estimate, truth, covered] =
        [0, 1, 2].map(|at| each.iter().map(|own| own[at]).sum::<f64>());
    [estimate / truth, covered / repeats as f64]
}

fn assert_honest(case: &str, [ratio, covered]: [f64; 2]) {
    println!("{case}: mean {ratio:.3} of the truth, coverage {covered:.3}");
    assert!(
        (ratio - 1.0).abs() <= 0.05 && (0.85..=0.95).contains(&covered),
        "{case}"
    );
}

#[test]
fn rates_are_right_however_rare_and_however_small_the_samples() {
    const AREAS: usize = 200;
    for (scale, fewest_repeats) in [(Scale::Logit, 60.0), (Scale::Identity, 40.0)] {
        for (rate, size) in [
            (0.01, 5),
            (0.01, 200),
            (0.02, 50),
            (0.1, 20),
            (0.5, 5),
            (0.5, 200),
        ] {
            let trial = |rng: &mut Stream| {
                let centre = Scale::Logit.forward(rate);
                let truths: Vec<f64> = (0..AREAS)
                    .map(|_| Scale::Logit.back(centre + 0.5 * standard_normal(rng)))
                    .collect();
                let share = |&truth: &f64| {
                    rng.sample(Binomial::new(size, truth).unwrap()) as f64 / size as f64
                };
                let shares: Vec<f64> = truths.iter().map(share).collect();
                let errors: Vec<f64> = shares
                    .iter()
                    .map(|p| (p * (1.0 - p) / size as f64).sqrt())
                    .collect();
                let survey = Survey::new(&shares, &errors)
                    .unwrap()
                    .sizes(&[size as f64; AREAS])
                    .unwrap();
                (FayHerriot::new(scale, &survey), truths)
            };
            // Enough cases in all to know their mean to 1.5%.
            let repeats =
                (4400.0 / (rate * (AREAS as u64 * size) as f64)).max(fewest_repeats) as usize;
            assert_honest(
                &format!("{scale:?}, {rate} of {size}"),
                score(repeats, trial),
            );
        }
    }
}

#[test]
fn errors_that_divide_by_one_less_give_the_answer_of_plain_counts() -> Outcome {
    let cases: Vec<f64> = (0..300)
        .map(|area| f64::from(area * area % 7 % 6))
        .collect();
    let shares: Vec<f64> = cases.iter().map(|found| found / 5.0).collect();
    let errors: Vec<f64> = shares
        .iter()
        .map(|p| (p * (1.0 - p) / 4.0).sqrt())
        .collect();
    let surveys = [
        Survey::new(&shares, &errors)?.sizes(&[5.0; 300])?,
        Survey::from_counts(&cases, &[5; 300])?,
    ];
    let [published, counted] =
        surveys.map(|survey| FayHerriot::new(Scale::Logit, &survey).fit().unwrap());
    approx::assert_relative_eq!(
        published.area_variance(),
        counted.area_variance(),
        max_relative = 0.02
    );
    Ok(())
}

#[test]
fn rare_events_are_right() {
    let trial = |rng: &mut Stream| {
        let expected: Vec<f64> = (0..80).map(|area| 0.2 * 1.06_f64.powi(area)).collect();
        let risks: Vec<f64> = expected
            .iter()
            .map(|_| (0.4 * standard_normal(rng)).exp())
            .collect();
        let count =
            |(expected, risk): (&f64, &f64)| rng.sample(Poisson::new(expected * risk).unwrap());
        let events: Vec<f64> = expected.iter().zip(&risks).map(count).collect();
        (
            FayHerriot::new(
                Scale::Log,
                &Survey::from_events(&events, &expected).unwrap(),
            ),
            risks,
        )
    };
    assert_honest("events", score(60, trial));
}

/// Samples from areas whose units are all simulated, in clusters that share half of their variance.
struct Country {
    areas: usize,
    between_sd: f64,
    clusters_sampled: fn(usize) -> usize,
    cluster_size: usize,
    clusters: usize,
}

impl Country {
    fn survey(&self, rng: &mut Stream) -> (FayHerriot, Vec<f64>) {
        let [mut truths, mut estimates, mut errors, mut sizes] = [(); 4].map(|()| Vec::new());
        let cluster_sd = 100.0 * (0.5 + 0.5 / self.cluster_size as f64).sqrt();
        for area in 0..self.areas {
            let level = 700.0 + self.between_sd * standard_normal(rng);
            let means: Vec<f64> = (0..self.clusters)
                .map(|_| level + cluster_sd * standard_normal(rng))
                .collect();
            let sampled = &means[..(self.clusters_sampled)(area)];
            let unsampled = 1.0 - sampled.len() as f64 / self.clusters as f64;
            truths.push(mean(&means));
            estimates.push(mean(sampled));
            // A lone cluster's error comes as a rounded 0.
            errors.push(
                (unsampled * variance(sampled) / sampled.len() as f64)
                    .sqrt()
                    .max(3e-17),
            );
            sizes.push((sampled.len() * self.cluster_size) as f64);
        }
        let populations = vec![(self.clusters * self.cluster_size) as f64; self.areas];
        let survey = Survey::new(&estimates, &errors)
            .and_then(|own| own.sizes(&sizes)?.populations(&populations));
        (FayHerriot::new(Scale::Identity, &survey.unwrap()), truths)
    }
}

#[test]
fn means_are_covered_with_few_units_few_areas_or_no_variance_between_them() {
    const USUAL: Country = Country {
        areas: 60,
        between_sd: 50.0,
        clusters_sampled: |area| 1 + area % 6,
        cluster_size: 1,
        clusters: 200,
    };
    let cases = [
        ("one to six units", USUAL),
        (
            "two units",
            Country {
                clusters_sampled: |_| 2,
                ..USUAL
            },
        ),
        (
            "clusters of ten",
            Country {
                cluster_size: 10,
                ..USUAL
            },
        ),
        ("eight areas", Country { areas: 8, ..USUAL }),
        (
            "small populations",
            Country {
                clusters: 8,
                ..USUAL
            },
        ),
        (
            "areas alike",
            Country {
                between_sd: 0.0,
                clusters: 20,
                ..USUAL
            },
        ),
    ];
    for (name, country) in cases {
        assert_honest(name, score(300, |rng| country.survey(rng)));
    }
}

#[test]
fn an_error_of_nothing_is_refused_unless_it_can_be_pooled_or_is_meant() -> Outcome {
    let survey = Survey::new(&[3.0, 5.0, 4.0, 9.0], &[1.0, 3e-17, 1.5, 1.0])?;
    let refusal = FayHerriot::new(Scale::Identity, &survey)
        .fit()
        .unwrap_err()
        .to_string();
    assert!(
        refusal.starts_with("area 1")
            && refusal.contains("`sizes`")
            && refusal.contains("`known_exactly`")
    );

    let pooled = FayHerriot::new(
        Scale::Identity,
        &survey.clone().sizes(&[9.0, 1.0, 4.0, 9.0])?,
    )
    .fit()?;
    assert!(pooled.areas()[1].mse > pooled.areas()[2].mse);
    let known = FayHerriot::new(Scale::Identity, &survey.known_exactly(&[1])?).fit()?;
    assert!(
        known.intervals(0.9)?[1]
            .iter()
            .all(|end| (end - 5.0).abs() < 1e-12)
    );
    Ok(())
}

#[test]
fn a_census_is_known_and_a_survey_survives_saving() -> Outcome {
    let survey = Survey::from_counts(&[1.5, 4.0, 0.0, 7.25], &[10.5, 10.0, 12.0, 30.0])?
        .populations(&[500.0, 10.0, 40.0, 900.0])?;
    let model = FayHerriot::new(Scale::Logit, &survey);
    assert_eq!(
        serde_json::from_str::<FayHerriot>(&serde_json::to_string(&model)?)?,
        model
    );

    let fit = model.fit()?;
    assert_eq!(
        (fit.intervals(0.9)?[1], fit.areas()[1].mse),
        ([0.4; 2], 0.0)
    );
    assert_eq!(
        [0.39, 0.4].map(|line| fit.probabilities_above(line).unwrap()[1]),
        [1.0, 0.0]
    );
    Ok(())
}

#[test]
fn a_category_without_a_case_stays_finite() -> Outcome {
    let survey = Survey::from_counts(&[0, 0, 3, 5, 2, 6], &[20; 6])?;
    let kinds = Term::categories("kind", &["a", "a", "b", "b", "b", "b"]);
    let fit = FayHerriot::new(Scale::Logit, &survey)
        .trend(kinds)?
        .without_intercept()
        .fit()?;
    assert_eq!(fit.coefficients()[0].name, "kind[a]");
    assert!((0.001..0.05).contains(&fit.areas()[0].estimate) && fit.intervals(0.9)?[0][1] < 0.15);
    Ok(())
}

#[test]
fn an_error_from_two_large_clusters_is_not_trusted_for_its_many_units() {
    const AREAS: usize = 60;
    const UNITS: usize = 200;
    let trial = |rng: &mut Stream| {
        let truths: Vec<f64> = (0..AREAS).map(|_| 50.0 + standard_normal(rng)).collect();
        let (mut areas, mut clusters, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for cluster in 0..2 * AREAS {
            let level = truths[cluster / 2] + standard_normal(rng);
            areas.extend([cluster / 2; UNITS]);
            clusters.extend([cluster; UNITS]);
            values.extend((0..UNITS).map(|_| level + 3.0 * standard_normal(rng)));
        }
        let direct = SampleDesign::new(&areas)
            .clusters(&clusters)
            .means(&values)
            .unwrap();
        let survey = direct.survey(&Vec::from_iter(0..AREAS)).unwrap();
        (FayHerriot::new(Scale::Identity, &survey), truths)
    };
    assert_honest("two clusters", score(100, trial));
}
