//! Poisson counts by expectation propagation, against a long run of Metropolis's sampler.

use faer::Mat;
use rand::RngExt;
use wherenext_numerics::linalg::{Cholesky, product};
use wherenext_numerics::stats::{mean, standard_deviation};
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_survey_models::Scale;

use super::maps::{Kind, Map};

const SWEEPS: usize = 150_000;
const CORRELATIONS: usize = 200;

fn correlation(at: usize) -> f64 {
    0.999 * ((2 * at + 1) as f64 / CORRELATIONS as f64 - 1.0)
}

/// The log of ρ's prior density times the determinant of I − ρW.
fn log_weight(map: &Map, rho: f64) -> f64 {
    let whitening = Mat::from_fn(map.areas, map.areas, |row, column| {
        let list = &map.lists[row];
        f64::from(row == column)
            - rho * f64::from(list.contains(&column)) / list.len().max(1) as f64
    });
    let precision = product(whitening.transpose(), whitening.as_ref());
    (1.0 - (rho / 0.999).powi(2)).ln()
        + 0.5 * Cholesky::of(precision.as_ref()).unwrap().log_determinant()
}

#[test]
fn risks_are_those_of_a_sampler() {
    let map = Map::new(5, 2);
    let mut rng = stream(18, 0);
    let (survey, _) = Kind::Poisson.survey(&map.truths(0.7, 0.7, &mut rng), &mut rng);
    let fit = map.model(Scale::Log, &survey).fit().unwrap();

    let covariate = map.covariate();
    let log_weights: Vec<f64> = (0..CORRELATIONS)
        .map(|at| log_weight(&map, correlation(at)))
        .collect();
    // The state is ln σ, ρ's share of its range, the two coefficients, and the log risks.
    let log_density = |state: &[f64]| {
        let (&[log_sd, share, level, slope], values) = state.split_first_chunk().unwrap();
        if !(0.0..1.0).contains(&share) {
            return f64::NEG_INFINITY;
        }
        let at = (share * CORRELATIONS as f64) as usize;
        let variance = (2.0 * log_sd).exp();
        let effect = |area: usize| values[area] - level - slope * covariate[area];
        let mut total = log_weights[at] + log_sd - 0.5 * variance;
        for (area, list) in map.lists.iter().enumerate() {
            let around =
                list.iter().map(|&other| effect(other)).sum::<f64>() / list.len().max(1) as f64;
            total -= log_sd + 0.5 * (effect(area) - correlation(at) * around).powi(2) / variance;
            if let Some(reading) = survey.readings()[area] {
                total +=
                    reading.size.unwrap() * (reading.estimate * values[area] - values[area].exp());
            }
        }
        total
    };

    let mut state = vec![0.1; 4 + map.areas];
    let mut current = log_density(&state);
    let mut draws = vec![Vec::new(); state.len()];
    for _ in 0..SWEEPS {
        for at in 0..state.len() {
            let before = state[at];
            state[at] += 0.6 * standard_normal(&mut rng);
            let proposed = log_density(&state);
            if rng.random::<f64>().ln() < proposed - current {
                current = proposed;
            } else {
                state[at] = before;
            }
            draws[at].push(state[at]);
        }
    }

    let rho = 0.999 * (2.0 * mean(&draws[1]) - 1.0);
    assert!(
        (fit.spatial_correlation().unwrap() - rho).abs() < 0.03,
        "{rho}"
    );
    for (area, draws) in fit.areas().iter().zip(&draws[4..]) {
        let sd = standard_deviation(draws);
        assert!(
            (area.scaled_estimate - mean(draws)).abs() < 0.05 * sd,
            "{area:?} {}",
            mean(draws)
        );
        assert!(
            (area.scaled_mse.sqrt() / sd - 1.0).abs() < 0.05,
            "{area:?} {sd}"
        );
    }
}
