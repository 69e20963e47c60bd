//! Beliefs with many readings, many places, or an earlier fit behind them, against exact regression.

use approx::assert_abs_diff_eq;
use faer::Mat;
use faer::linalg::solvers::Solve;
use rand::RngExt;
use wherenext_gp_core::{
    FieldBelief, FieldPrior, Kernel, MarginalGp, OnlineBelief, Parameters, Places,
};
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_survey_models::StudentNoise;
use wherenext_traits::{Belief, Estimate, FieldEnsemble, NoiseModel};

fn scattered(count: usize) -> Vec<[f64; 2]> {
    let mut rng = stream(1, 0);
    (0..count)
        .map(|_| [(); 2].map(|()| rng.random_range(0.0..30.0)))
        .collect()
}

fn prior(places: &[[f64; 2]]) -> FieldPrior {
    let smooth = FieldPrior::new(Kernel::Matern52, places, 1.0, 8.0, [2.0, 0.5]);
    smooth.detail(0.3, 2.0).scatter(0.1)
}

fn covariance(one: [f64; 2], other: [f64; 2]) -> f64 {
    let matern = |lengthscale: f64| {
        let r = 5.0_f64.sqrt() * (one[0] - other[0]).hypot(one[1] - other[1]) / lengthscale;
        (1.0 + r + r * r / 3.0) * (-r).exp()
    };
    matern(8.0) + 0.09 * matern(2.0) + 0.25 + 0.01 * f64::from(one == other)
}

/// Simulated readings, with many repeated places and some outliers, and looks at the field between.
fn after_readings<N: NoiseModel>(places: &[[f64; 2]], noise: N, looks: bool) -> OnlineBelief<N> {
    let mut belief = OnlineBelief::new(prior(places), noise).unwrap();
    let mut rng = stream(2, 0);
    for number in 0..400 {
        let place = rng.random_range(0..250);
        let sd = if number % 40 == 0 { 3.0 } else { 0.3 };
        let value = 2.0 + (places[place][0] / 5.0).sin() + sd * standard_normal(&mut rng);
        belief.observe(place, value).unwrap();
        if looks && number % 23 == 0 {
            belief.prediction();
        }
    }
    belief
}

/// The exact means and variances at the first 300 places, for these noise variances.
fn regression(
    belief: &OnlineBelief<impl NoiseModel>,
    places: &[[f64; 2]],
    noise: &[f64],
) -> [Vec<f64>; 2] {
    let readings = belief.readings();
    let count = readings.len();
    let across = Mat::from_fn(count, 300, |row, place| {
        covariance(places[readings[row].place], places[place])
    });
    let among = Mat::from_fn(count, count, |row, column| {
        across[(row, readings[column].place)] + noise[row] * f64::from(row == column)
    });
    let weights = among.partial_piv_lu().solve(&across);

    let mut means = vec![2.0; 300];
    let mut variances = vec![covariance(places[0], places[0]); 300];
    for place in 0..300 {
        for (row, reading) in readings.iter().enumerate() {
            means[place] += weights[(row, place)] * (reading.value - 2.0);
            variances[place] -= weights[(row, place)] * across[(row, place)];
        }
    }
    [means, variances]
}

fn assert_exact<N: NoiseModel + Clone>(places: &[[f64; 2]], noise: N) {
    let belief = after_readings(places, noise.clone(), true);
    let [means, variances] = regression(&belief, places, belief.noise_variances()[0]);
    let found = belief.prediction();
    assert_abs_diff_eq!(found.means[..300], means[..], epsilon = 1e-8);
    assert_abs_diff_eq!(found.latent_variances[..300], variances[..], epsilon = 1e-8);
    assert_eq!(after_readings(places, noise, false).prediction(), found);
}

#[test]
fn hundreds_of_readings_give_the_exact_regression_however_often_one_looks() {
    for count in [300, 4500] {
        assert_exact(&scattered(count), 0.09);
        assert_exact(&scattered(count), StudentNoise::new(4.0, 0.3).unwrap());
    }
}

#[test]
fn revising_only_recent_readings_is_close_to_revising_all() {
    let places = scattered(300);
    let noise = StudentNoise::new(4.0, 0.3).unwrap();
    let belief = after_readings(&places, noise, false);
    let mut noises = vec![noise.initial_variance(); belief.readings().len()];
    for _ in 0..20 {
        let [means, variances] = regression(&belief, &places, &noises);
        for (variance, reading) in noises.iter_mut().zip(belief.readings()) {
            let residual = reading.value - means[reading.place];
            *variance = noise.variance(residual * residual + variances[reading.place]);
        }
    }

    // The difference adds under 5% to the map's squared error.
    let [means, variances] = regression(&belief, &places, &noises);
    let found = belief.prediction().means;
    let squared_score = |place: usize| (found[place] - means[place]).powi(2) / variances[place];
    let mean_square = (0..300).map(squared_score).sum::<f64>() / 300.0;
    assert!(mean_square < 0.05, "{mean_square}");
}

/// Checks the spread of draws at single places, and of their differences, for a belief of one member.
fn assert_draws_agree(belief: &dyn Belief, pairs: &[[usize; 2]]) {
    let draws = belief.draw(2000, &mut stream(3, 0)).unwrap();
    let mut means = vec![0.0; belief.places()];
    let mut variances = means.clone();
    belief.marginals(0, &mut means, &mut variances);
    for &[one, other] in pairs {
        let mut between = [0.0];
        belief.covariances(0, &[one], &[other], &mut between);
        for share in [0.0, 1.0] {
            let square = |draw: &Vec<f64>| {
                (draw[one] - means[one] - share * (draw[other] - means[other])).powi(2)
            };
            let found = Estimate::mean_of(&draws.iter().map(square).collect::<Vec<_>>());
            let expected = variances[one] + share * (variances[other] - 2.0 * between[0]);
            assert!(found.agrees_with(expected, 4.0), "{found} for {expected}");
        }
    }
}

#[test]
fn draws_by_nearest_neighbours_have_the_beliefs_covariances() {
    let mut places = scattered(2200);
    places[1] = [places[0][0] + 0.2, places[0][1]];
    let pairs = [[0, 1], [2, 3], [900, 2100], [1500, 40]];
    assert_draws_agree(&OnlineBelief::new(prior(&places), 0.09).unwrap(), &pairs);
    assert_draws_agree(&after_readings(&places, 0.09, false), &pairs);
}

#[test]
fn a_belief_from_a_fit_equals_a_fit_to_all_the_readings() {
    let sites = scattered(120);
    let mut rng = stream(4, 0);
    let reading = |&[x, y]: &[f64; 2]| (x / 5.0).sin() + 0.02 * y + 0.2 * standard_normal(&mut rng);
    let values: Vec<f64> = sites.iter().map(reading).collect();
    let earlier = MarginalGp::kriging(&sites[..30], &values[..30]).unwrap();
    let parameters = earlier.fit().unwrap().parameters().clone();

    let places = Places::new(&sites);
    let mut belief = FieldBelief::from_fit(&earlier.given(&parameters).unwrap(), &places).unwrap();
    for (site, &value) in values.iter().enumerate().take(110).skip(30) {
        belief.observe(site, value).unwrap();
    }
    let all = MarginalGp::kriging(&sites[..110], &values[..110]).unwrap();
    let expected = all.given(&parameters).unwrap().predict(&places).unwrap();

    // The fit's field keeps its covariances in single precision.
    let mut means = vec![0.0; sites.len()];
    let mut variances = means.clone();
    belief.marginals(0, &mut means, &mut variances);
    assert_abs_diff_eq!(means[..], expected.means[..], epsilon = 1e-4);
    assert_abs_diff_eq!(variances[..], expected.latent_variances[..], epsilon = 1e-4);
    assert_draws_agree(&belief, &[[0, 1], [50, 115], [112, 119]]);
}

#[test]
fn a_rough_field_from_a_fit_peaks_as_high_as_the_fits_own_draws() {
    let sites = scattered(40);
    let mut rng = stream(5, 0);
    let values = Vec::from_iter(sites.iter().map(|_| standard_normal(&mut rng)));
    let gp = MarginalGp::new(Kernel::Matern12, &sites, &values).unwrap();
    let fit = gp.given(&Parameters::new(1.0, 3.0, 0.3)).unwrap();

    let cell = |at: u32| [at % 100, at / 100].map(|step| 0.3 * f64::from(step));
    let places = Places::new(&Vec::from_iter((0..10_000).map(cell)));
    let belief = FieldBelief::from_fit(&fit, &places).unwrap();
    let [ours, own] = [
        belief.draw(400, &mut rng).unwrap(),
        fit.draw(&places, 400, &mut rng).unwrap(),
    ]
    .map(|fields| {
        let peak = |field: &Vec<f64>| field.iter().copied().fold(f64::MIN, f64::max);
        Estimate::mean_of(&Vec::from_iter(fields.iter().map(peak)))
    });
    let error = ours.standard_error.hypot(own.standard_error);
    assert!(
        (ours.value - own.value).abs() < 3.0 * error,
        "{ours} for {own}"
    );
}
