//! The spatial Fay-Herriot model, on simulated maps unless a test says otherwise.

mod spatial {
    pub mod dense;
    pub mod maps;
    mod reference;
    mod sampled;
}

use approx::assert_relative_eq;
use spatial::dense::Dense;
use spatial::maps::{EXACT, KINDS, Kind, Map, is_unsampled};
use wherenext_numerics::slice::softmax;
use wherenext_numerics::stats::standard_deviation;
use wherenext_numerics::stream::stream;
use wherenext_survey_models::VarianceMethod::{
    AdjustedReml, Integrated, MaximumLikelihood, Moments, Reml,
};
use wherenext_survey_models::{FayHerriot, Scale, Survey};

fn simulated(map: &Map, kind: Kind, [sd, rho]: [f64; 2], seed: usize) -> (Survey, Vec<f64>) {
    let mut rng = stream(18, seed);
    kind.survey(&map.truths(sd, rho, &mut rng), &mut rng)
}

#[test]
fn estimates_and_errors_are_those_of_dense_algebra() {
    let map = Map::new(8, 3);
    for (seed, rho) in [0.8, 0.3, -0.6].into_iter().enumerate() {
        let (survey, _) = simulated(&map, Kind::Normal, [1.0, rho], seed);
        for method in [Reml, MaximumLikelihood, AdjustedReml] {
            let model = map.model(Scale::Identity, &survey).classic();
            let fit = model.method(method).fit().unwrap();
            let variance = fit.area_variance();
            let rho = fit.spatial_correlation().unwrap();

            // The gradient of the method's objective is 0, which leaves that of its adjustment.
            let step = 1e-5;
            let score = [[step, 0.0], [0.0, step]].map(|[in_variance, in_rho]| {
                let [ahead, behind] = [1.0, -1.0].map(|sign| {
                    let variance = variance + sign * in_variance;
                    let dense = Dense::new(&map, &survey, variance, rho + sign * in_rho);
                    let objective = match method {
                        MaximumLikelihood => dense.log_likelihood,
                        AdjustedReml => dense.restricted + variance.ln(),
                        _ => dense.restricted,
                    };
                    [objective, objective - dense.restricted].map(|own| own / (2.0 * step))
                });
                assert_relative_eq!(ahead[0] - behind[0], 0.0, epsilon = 1e-3);
                ahead[1] - behind[1]
            });

            let dense = Dense::new(&map, &survey, variance, rho);
            assert_relative_eq!(fit.log_likelihood(), dense.log_likelihood, epsilon = 1e-6);
            for (found, &expected) in fit.coefficients().iter().zip(&dense.coefficients) {
                assert_relative_eq!(found.estimate.value, expected, epsilon = 1e-6);
            }
            let errors = dense.mean_squared_errors(score);
            for (at, area) in fit.areas().iter().enumerate() {
                assert_relative_eq!(area.estimate, dense.means[at], epsilon = 1e-6);
                assert_relative_eq!(area.mse, errors[at], epsilon = 1e-9, max_relative = 1e-4);
                let direct = survey.readings()[at].map_or(0.0, |own| own.estimate);
                let blend = area.synthetic + area.survey_weight * (direct - area.synthetic);
                assert_relative_eq!(area.estimate, blend, epsilon = 1e-9);
            }
        }
    }
}

#[test]
fn the_integral_is_that_of_a_fine_grid() {
    let map = Map::new(5, 2);
    for (seed, truth) in [[0.6, 0.9], [0.6, 0.0], [0.02, 0.0]]
        .into_iter()
        .enumerate()
    {
        let (survey, _) = simulated(&map, Kind::Normal, truth, seed);
        let fit = map.model(Scale::Identity, &survey).fit().unwrap();
        let estimates: Vec<f64> = survey
            .readings()
            .iter()
            .flatten()
            .map(|own| own.estimate)
            .collect();
        let scale = standard_deviation(&estimates);

        let mut weights = Vec::new();
        let mut grid = Vec::new();
        for at in 0..80 * 50 {
            let sd = (f64::from(at / 50) + 0.5) * 0.02;
            let share = (f64::from(at % 50) + 0.5) / 25.0 - 1.0;
            let dense = Dense::new(&map, &survey, sd * sd, 0.999 * share);
            weights
                .push(dense.restricted - 0.5 * (sd / scale).powi(2) + (1.0 - share * share).ln());
            grid.push((0.999 * share, dense.means, dense.variances));
        }
        softmax(&mut weights);
        let average = |part: &dyn Fn(usize) -> f64| -> f64 {
            (0..grid.len()).map(|at| weights[at] * part(at)).sum()
        };

        let rho = average(&|at| grid[at].0);
        assert_relative_eq!(fit.spatial_correlation().unwrap(), rho, epsilon = 0.01);
        for (area, found) in fit.areas().iter().enumerate() {
            let mean = average(&|at| grid[at].1[area]);
            let mse = average(&|at| grid[at].2[area] + (grid[at].1[area] - mean).powi(2));
            assert_relative_eq!(
                found.estimate,
                mean,
                epsilon = 0.01 * found.mse.sqrt() + 1e-9
            );
            assert_relative_eq!(found.mse, mse, epsilon = 1e-9, max_relative = 0.02);
        }
    }
}

/// The shares that 90% intervals cover: of all areas, of islands, and of areas without a survey.
fn coverage(kind: Kind, truth: [f64; 2]) -> [f64; 3] {
    const SURVEYS: usize = 40;
    let map = Map::new(7, 8);
    let mut tallies = [[0.0; 2]; 3];
    for seed in 0..SURVEYS {
        let (survey, targets) = simulated(&map, kind, truth, seed);
        let fit = map.model(kind.scale(), &survey).fit().unwrap();
        for (area, [low, high]) in fit.intervals(0.9).unwrap().into_iter().enumerate() {
            if kind == Kind::Normal && EXACT.contains(&area) {
                assert_relative_eq!([low, high][..], [targets[area]; 2][..], epsilon = 1e-9);
                continue;
            }
            let groups = [true, map.lists[area].is_empty(), is_unsampled(area)];
            for ([covered, count], is_in) in tallies.iter_mut().zip(groups) {
                *covered += f64::from(is_in && (low..=high).contains(&targets[area]));
                *count += f64::from(is_in);
            }
        }
    }
    let shares = tallies.map(|[covered, count]| covered / count);
    println!("{kind:?} {truth:?}: {shares:.3?}");
    shares
}

#[test]
fn intervals_cover_spatial_and_independent_truths() {
    for kind in KINDS {
        for truth in [[0.4, 0.85], [0.5, 0.0]] {
            let shares = coverage(kind, truth);
            assert!(shares.iter().all(|share| (0.85..=0.95).contains(share)));
        }
    }
}

/// The surveys cannot tell such a variance from one many times larger. Intervals that hold for the
/// larger one must cover more than their share here, so there is no upper limit.
#[test]
fn intervals_are_wide_enough_where_the_variance_is_near_zero() {
    for kind in KINDS {
        let shares = coverage(kind, [0.03, 0.0]);
        assert!(shares.iter().all(|&share| share >= 0.85));
    }
}

#[test]
fn readings_on_their_regression_leave_no_effects() {
    let map = Map::new(5, 1);
    let survey = Survey::new(&map.covariate(), &vec![1.0; map.areas]).unwrap();
    let model = map.model(Scale::Identity, &survey);
    let classic = model.clone().classic().fit().unwrap();
    assert!(classic.is_at_boundary());
    assert_eq!(classic.spatial_correlation(), Some(0.0));
    assert!(model.fit().unwrap().area_variance() > 0.0);
}

#[test]
fn the_bootstrap_agrees_with_the_formula() {
    let map = Map::new(8, 3);
    let (survey, _) = simulated(&map, Kind::Normal, [0.5, 0.9], 0);
    let fit = map.model(Scale::Identity, &survey).classic().fit().unwrap();
    let simulated: f64 = fit
        .bootstrap_mse(100, 1)
        .unwrap()
        .iter()
        .map(|own| own.value)
        .sum();
    let by_formula: f64 = fit.areas().iter().map(|own| own.mse).sum();
    assert_relative_eq!(simulated, by_formula, max_relative = 0.1);
}

#[test]
fn results_depend_on_neither_threads_nor_how_pairs_are_listed() {
    let map = Map::new(6, 2);
    let reversed: Vec<_> = map.pairs.iter().map(|&(one, other)| (other, one)).collect();
    let (survey, _) = simulated(&map, Kind::Poisson, [0.5, 0.8], 0);
    for method in [Integrated, Reml] {
        let model = map.model(Scale::Log, &survey).method(method);
        let twice = model
            .clone()
            .neighbours(&[&reversed[..], &map.pairs].concat());
        let saved = serde_json::to_string(&twice).unwrap();
        let [one, three] = [(1, model), (3, twice)].map(|(threads, model)| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            pool.unwrap().install(|| model.fit().unwrap())
        });
        assert_eq!(one.areas(), three.areas());
        let opened: FayHerriot = serde_json::from_str(&saved).unwrap();
        assert!(opened.fit().unwrap().spatial_correlation().is_some());
    }
}

#[test]
fn bad_neighbours_are_named() {
    let survey = Survey::new(&[1.0, 2.0, 4.0, 3.0], &[1.0; 4]).unwrap();
    let model = FayHerriot::new(Scale::Identity, &survey);
    assert_eq!(model.fit().unwrap().spatial_correlation(), None);
    for (model, words) in [
        (
            model.clone().neighbours(&[(0, 1), (7, 2)]),
            ["neighbours[1]", "7"],
        ),
        (
            model.clone().neighbours(&[(0, 1), (2, 2)]),
            ["neighbours[1]", "area 2"],
        ),
        (model.clone().neighbours(&[]), ["neighbours", "empty"]),
        (
            model.neighbours(&[(0, 1)]).method(Moments),
            ["neighbours", "Moments"],
        ),
    ] {
        let message = model.fit().unwrap_err().to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn a_linked_group_without_a_survey_has_no_mean_risk() {
    let survey = Survey::from_events(&[3, 9, 4, 0, 0], &[5.0, 5.0, 5.0, 0.0, 0.0]).unwrap();
    let model = FayHerriot::new(Scale::Log, &survey);
    let message = model
        .clone()
        .neighbours(&[(0, 1), (3, 4)])
        .fit()
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("area 3") && message.contains("neighbours"),
        "{message}"
    );
    assert!(model.clone().neighbours(&[(0, 1)]).fit().is_ok());
    assert!(model.neighbours(&[(0, 4), (3, 4)]).fit().is_ok());
}

#[test]
fn classic_errors_stay_in_scale_where_the_correlation_is_barely_known() {
    let map = Map::new(7, 8);
    let mut worst: f64 = 0.0;
    for seed in 0..200 {
        let (survey, _) = simulated(&map, Kind::Normal, [0.1, 0.0], seed);
        let fit = map.model(Scale::Identity, &survey).classic().fit().unwrap();
        let most = fit.areas().iter().map(|own| own.mse).fold(0.0, f64::max);
        worst = worst.max(most);
    }
    // The noisiest survey has a variance of 1, and the effects one of 0.01.
    assert!(worst < 2.0, "{worst}");
}

#[test]
#[ignore = "slow"]
fn ten_thousand_areas_recover_their_parameters() {
    let map = Map::new(100, 10);
    for (kind, method) in [
        (Kind::Normal, Reml),
        (Kind::Normal, Integrated),
        (Kind::Binomial, Integrated),
    ] {
        for [sd, rho] in [[0.5, 0.8], [0.0, 0.0]] {
            let (survey, _) = simulated(&map, kind, [sd, rho], 0);
            let start = std::time::Instant::now();
            let fit = map
                .model(kind.scale(), &survey)
                .method(method)
                .fit()
                .unwrap();
            println!("{kind:?} {method:?} {sd}: {:.1?}", start.elapsed());
            assert_relative_eq!(fit.area_variance(), sd * sd, epsilon = 0.04);
            if sd > 0.2 {
                assert_relative_eq!(fit.spatial_correlation().unwrap(), rho, epsilon = 0.04);
            }
        }
    }
}
