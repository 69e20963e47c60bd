//! The online belief and the changing Cholesky factor, against dense refits.

use approx::assert_abs_diff_eq;
use faer::Mat;
use faer::linalg::solvers::Solve;
use rand::RngExt;
use wherenext_gp_core::*;
use wherenext_numerics::quadrature::integrate;
use wherenext_numerics::slice::softmax;
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_survey_models::StudentNoise;
use wherenext_traits::{Belief, Estimate, FieldEnsemble, NoiseModel};

const PLACES: usize = 60;
const LEVEL: f64 = 2.0;

fn places(shift: f64) -> Vec<[f64; 2]> {
    let mut rng = stream(1, 0);
    let mut places: Vec<[f64; 2]> = (0..PLACES)
        .map(|_| [(); 2].map(|()| shift + f64::from(rng.random_range(0..640)) / 64.0))
        .collect();
    places[1] = places[0];
    places
}

fn prior(shift: f64) -> FieldPrior {
    let lengthscales = ScaleGrid::new(&[1.5, 4.0], &[3.0, 1.0]);
    FieldPrior::new(
        Kernel::Matern52,
        &places(shift),
        ScaleGrid::log_spaced(0.5, 2.0, 2),
        lengthscales,
        [LEVEL, 1.5],
    )
    .tilt(0.2)
    .detail(0.3, 0.8)
    .scatter(0.1)
}

fn prior_covariance([amplitude, lengthscale]: [f64; 2]) -> Mat<f64> {
    let places = places(0.0);
    let middle =
        [0, 1].map(|axis| places.iter().map(|place| place[axis]).sum::<f64>() / PLACES as f64);
    Mat::from_fn(PLACES, PLACES, |a, b| {
        let matern = |amplitude: f64, lengthscale: f64| {
            let r = 5.0_f64.sqrt()
                * (places[a][0] - places[b][0]).hypot(places[a][1] - places[b][1])
                / lengthscale;
            amplitude * amplitude * (1.0 + r + r * r / 3.0) * (-r).exp()
        };
        let tilt: f64 = (0..2)
            .map(|axis| (places[a][axis] - middle[axis]) * (places[b][axis] - middle[axis]))
            .sum();
        matern(amplitude, lengthscale)
            + matern(0.3, 0.8)
            + 2.25
            + 0.04 * tilt
            + 0.01 * f64::from(a == b)
    })
}

fn moments(field: &dyn FieldEnsemble, member: usize) -> [Vec<f64>; 3] {
    let all: Vec<usize> = (0..field.places()).collect();
    let [mut means, mut variances, mut covariances] =
        [1, 1, all.len()].map(|rows| vec![0.0; rows * all.len()]);
    field.marginals(member, &mut means, &mut variances);
    field.covariances(member, &all, &all, &mut covariances);
    [means, variances, covariances]
}

fn assert_same(left: &dyn FieldEnsemble, right: &dyn FieldEnsemble, epsilon: f64) {
    assert_abs_diff_eq!(
        left.weights().unwrap(),
        right.weights().unwrap(),
        epsilon = epsilon
    );
    (0..left.members()).for_each(|m| {
        assert_abs_diff_eq!(
            moments(left, m).concat()[..],
            moments(right, m).concat()[..],
            epsilon = epsilon
        )
    });
}

/// Refits by LU with a row for every reading, and compares.
fn assert_equals_dense_refit(belief: &OnlineBelief<impl NoiseModel>) {
    let (readings, mut log_weights) = (belief.readings(), Vec::new());
    for (member, (scales, noise)) in belief
        .scales()
        .into_iter()
        .zip(belief.noise_variances())
        .enumerate()
    {
        let prior = prior_covariance(scales);
        let across = Mat::from_fn(readings.len(), PLACES, |i, place| {
            prior[(readings[i].place, place)]
        });
        let among = Mat::from_fn(readings.len(), readings.len(), |i, j| {
            across[(i, readings[j].place)] + noise[i] * f64::from(i == j)
        });
        let (lu, gaps) = (
            among.partial_piv_lu(),
            Mat::from_fn(readings.len(), 1, |i, _| readings[i].value - LEVEL),
        );
        let (shifts, left) = (
            across.transpose() * lu.solve(&gaps),
            &prior - across.transpose() * lu.solve(&across),
        );
        let [means, variances, covariances] = moments(belief, member);
        for place in 0..PLACES {
            assert_abs_diff_eq!(means[place], LEVEL + shifts[(place, 0)], epsilon = 1e-8);
            assert_abs_diff_eq!(variances[place], left[(place, place)], epsilon = 1e-8);
            assert_abs_diff_eq!(
                covariances[place * PLACES..][..PLACES],
                left.col_as_slice(place),
                epsilon = 1e-8
            );
            assert!((0.0..=prior[(place, place)]).contains(&variances[place]));
        }
        let log_determinant: f64 = (0..readings.len()).map(|i| lu.U()[(i, i)].abs().ln()).sum();
        let log_prior = if scales[1] == 1.5 { 3.0_f64.ln() } else { 0.0 };
        log_weights.push(
            log_prior - 0.5 * ((gaps.transpose() * lu.solve(&gaps))[(0, 0)] + log_determinant),
        );
    }
    softmax(&mut log_weights);
    assert_abs_diff_eq!(belief.weights().unwrap(), &log_weights[..], epsilon = 1e-8);
}

/// New and repeated places, outliers, known variances and retractions, with looks at the field between.
fn after_mixed_updates<N: NoiseModel>(noise: N, count: usize, shift: f64) -> OnlineBelief<N> {
    let (mut belief, mut rng) = (
        OnlineBelief::new(prior(shift), noise)
            .unwrap()
            .weighting(Weighting::PlugIn),
        stream(2, 0),
    );
    let places = places(0.0);
    for _ in 0..count {
        let place = (rng.random::<f64>().powi(3) * PLACES as f64) as usize;
        let value = LEVEL + (places[place][0] / 2.0).sin() + 0.3 * standard_normal(&mut rng);
        match rng.random_range(0..10) {
            0..=2 if !belief.readings().is_empty() => belief
                .retract(rng.random_range(0..belief.readings().len()))
                .unwrap(),
            3 | 4 => belief
                .observe_with_variance(place, value, 10.0_f64.powf(rng.random_range(-2.0..3.0)))
                .unwrap(),
            5 => belief
                .observe(place, value + 3.0 * standard_normal(&mut rng))
                .unwrap(),
            _ => belief.observe(place, value).unwrap(),
        }
        if rng.random_bool(0.4) {
            belief.prediction();
        }
    }
    belief
}

fn student() -> StudentNoise {
    StudentNoise::new(4.0, 0.3).unwrap()
}

#[test]
fn after_thousands_of_mixed_updates_it_equals_a_dense_refit() {
    [30, 1000, 2500]
        .into_iter()
        .for_each(|count| assert_equals_dense_refit(&after_mixed_updates(0.09, count, 0.0)));
    [30, 1000]
        .into_iter()
        .for_each(|count| assert_equals_dense_refit(&after_mixed_updates(student(), count, 0.0)));
}

#[test]
fn moving_every_place_by_a_million_changes_nothing() {
    assert_same(
        &after_mixed_updates(student(), 50, 0.0),
        &after_mixed_updates(student(), 50, 1e6),
        1e-8,
    );
}

#[test]
fn a_what_if_reading_equals_a_real_one_under_normal_noise() {
    let belief = after_mixed_updates(0.09, 20, 0.0);
    for place in [0, 59] {
        let mut real = belief.clone();
        real.observe(place, 3.1).unwrap();
        assert_same(&belief.what_if(place, 3.1).unwrap(), &real, 1e-10);
    }
}

#[test]
fn em_sets_an_outlier_aside_and_its_bound_is_close_to_the_true_evidence() {
    let (values, amplitudes) = ([2.1, 1.8, 2.3, 2.0, 1.9, 9.0], [0.4, 3.0]);
    let prior = FieldPrior::new(
        Kernel::Matern32,
        &[[0.0]],
        ScaleGrid::new(&amplitudes, &[1.0; 2]),
        1.0,
        [0.9, 0.0],
    );
    let mut belief = OnlineBelief::new(prior, student())
        .unwrap()
        .em_steps(50)
        .unwrap();
    values
        .into_iter()
        .for_each(|value| belief.observe(0, value).unwrap());
    let integral = |power: i32| {
        amplitudes.map(|sd| {
            let likelihood = |f: f64| {
                values
                    .iter()
                    .map(|y| (1.0 + (y - f).powi(2) / 0.36).powf(-2.5))
                    .product::<f64>()
            };
            let joint = |f: f64| {
                1e6 * f.powi(power) * likelihood(f) * (-0.5 * ((f - 0.9) / sd).powi(2)).exp() / sd
            };
            integrate(joint, -2.0, 6.0, 1e-9).unwrap()
        })
    };
    let ([narrow, wide], moments) = (integral(0), integral(1));
    assert_abs_diff_eq!(
        belief.prediction().means[0],
        (moments[0] + moments[1]) / (narrow + wide),
        epsilon = 0.02
    );
    assert_abs_diff_eq!(
        belief.weights().unwrap()[0],
        narrow / (narrow + wide),
        epsilon = 0.03
    );
    assert!(belief.noise_variances()[1][5] > 50.0 * belief.noise_variances()[1][0]);
}

#[test]
fn joint_draws_have_the_mixtures_moments_and_exceedance() {
    let belief = after_mixed_updates(student(), 8, 0.0);
    let (draws, above) = (
        belief.draw(20_000, &mut stream(3, 0)).unwrap(),
        belief.probabilities_above(2.5).unwrap(),
    );
    let average = |f: &dyn Fn(&[f64]) -> f64| {
        Estimate::mean_of(&draws.iter().map(|draw| f(draw)).collect::<Vec<_>>())
    };
    let (pooled, members) = (
        belief.prediction(),
        (0..4)
            .map(|member| moments(&belief, member))
            .collect::<Vec<_>>(),
    );
    for (a, b) in [(0, 1), (7, 7), (20, 41), (belief.readings()[0].place, 59)] {
        let product = |([means, _, covariances], weight): (&[Vec<f64>; 3], &f64)| {
            weight * (covariances[a * PLACES + b] + means[a] * means[b])
        };
        assert!(
            average(&|draw| draw[a] * draw[b]).agrees_with(
                members
                    .iter()
                    .zip(belief.weights().unwrap())
                    .map(product)
                    .sum(),
                4.0
            )
        );
        assert!(
            average(&|draw| (draw[a] - pooled.means[a]).powi(2))
                .agrees_with(pooled.latent_variances[a], 4.0)
        );
        let standard_error = (above[b] * (1.0 - above[b]) / 20_000.0).sqrt();
        assert!(
            Estimate {
                standard_error,
                ..average(&|draw| f64::from(draw[b] > 2.5))
            }
            .agrees_with(above[b], 4.0)
        );
    }
}

#[test]
fn a_saved_belief_comes_back_and_goes_on_the_same() {
    let mut belief = after_mixed_updates(student(), 12, 0.0).weighting(Weighting::Bound);
    let stored = include_str!("data/belief.v1.json");
    let opened = [&serde_json::to_string(&belief).unwrap(), stored]
        .map(|text| serde_json::from_str::<OnlineBelief<StudentNoise>>(text).unwrap());
    belief.observe(3, 1.0).unwrap();
    for mut opened in opened {
        opened.observe(3, 1.0).unwrap();
        assert_same(&belief, &opened, 1e-10);
    }
    for (good, bad) in [
        ("\"format\":1", "\"format\":3"),
        ("\"place\":", "\"place\":99"),
        ("\"misfits\":[[", "\"misfits\":[[1.0,"),
    ] {
        assert!(
            stored.contains(good)
                && serde_json::from_str::<OnlineBelief<StudentNoise>>(&stored.replace(good, bad))
                    .is_err()
        );
    }
}

#[test]
fn a_bad_reading_or_noise_model_leaves_the_belief_as_it_was() {
    #[derive(Clone)]
    struct Fragile;
    impl NoiseModel for Fragile {
        fn initial_variance(&self) -> f64 {
            0.1
        }
        fn variance(&self, squared_residual: f64) -> f64 {
            if squared_residual > 100.0 {
                f64::NAN
            } else {
                0.1
            }
        }
    }
    let mut belief = after_mixed_updates(Fragile, 6, 0.0);
    let before = belief.clone();
    assert_eq!(
        belief.observe(0, 0.0_f64.ln()).unwrap_err().to_string(),
        "value is -inf, but must be a number within ±10^50"
    );
    assert!(
        belief.observe(PLACES, 1.0).is_err()
            && belief.observe(5, 1e9).is_err()
            && belief.retract(9).is_err()
    );
    assert!(belief.observe_with_variance(0, 1.0, 0.0).is_err());
    assert_same(&belief, &before, 0.0);
    assert!(
        OnlineBelief::new(prior(0.0), 0.0).is_err()
            && OnlineBelief::new(prior(0.0).tilt(-1.0), 1.0).is_err()
    );
}

#[test]
fn a_factor_follows_every_kind_of_change_and_refuses_to_lose_definiteness() {
    let (mut factor, mut matrix, mut rng) = (
        CholeskyFactor::default(),
        Vec::<Vec<f64>>::new(),
        stream(4, 0),
    );
    let mut refused = 0;
    for _ in 0..1000 {
        let (size, mut changed, before) = (matrix.len(), matrix.clone(), factor.rows());
        let vector: Vec<f64> = (0..size).map(|_| 0.4 * standard_normal(&mut rng)).collect();
        let (index, amount) = (
            rng.random_range(0..size.max(1)),
            2.0 * standard_normal(&mut rng),
        );
        let mut add_outer = |sign: f64| {
            (0..size * size).for_each(|n| {
                changed[n / size][n % size] += sign * vector[n / size] * vector[n % size]
            })
        };
        let outcome = match if size < 2 {
            0
        } else {
            rng.random_range(usize::from(size > 20)..5)
        } {
            0 => {
                changed
                    .iter_mut()
                    .zip(&vector)
                    .for_each(|(row, &entry)| row.push(entry));
                changed.push([&vector[..], &[4.0 + amount]].concat());
                factor.append(&vector, 4.0 + amount)
            }
            1 => {
                changed.remove(index);
                changed.iter_mut().for_each(|row| _ = row.remove(index));
                factor.remove(index)
            }
            2 => {
                add_outer(1.0);
                factor.update(&vector)
            }
            3 => {
                add_outer(-1.0);
                factor.downdate(&vector)
            }
            _ => {
                changed[index][index] += amount;
                factor.add_to_diagonal(index, amount)
            }
        };
        match (outcome, CholeskyFactor::of(&changed)) {
            (Ok(()), Ok(fresh)) => {
                assert_abs_diff_eq!(
                    factor.rows().concat()[..],
                    fresh.rows().concat()[..],
                    epsilon = 1e-9
                );
                matrix = changed;
            }
            (outcome, fresh) => {
                assert_eq!((outcome.err(), factor.rows()), (fresh.err(), before));
                refused += 1;
            }
        }
    }
    assert!(refused > 20);
    let back: CholeskyFactor =
        serde_json::from_str(&serde_json::to_string(&factor).unwrap()).unwrap();
    let first = back.solve(&matrix[0]).unwrap();
    assert_abs_diff_eq!(
        first[0] + first.iter().map(|x| x.abs()).sum::<f64>(),
        2.0,
        epsilon = 1e-8
    );
    assert!(serde_json::from_str::<CholeskyFactor>("[[1.0], [2.0, 0.0]]").is_err());
}
