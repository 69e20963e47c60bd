//! The Gibbs steps between an area's two peaks.

use wherenext_mcmc::LogDensity;
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_survey_models::*;
use wherenext_traits::Estimate;

/// Forty simulated areas near 0, of which the first reads far higher.
fn survey(seed: usize, first: f64) -> Survey {
    let mut rng = stream(5, seed);
    let mut estimates: Vec<f64> = (0..40).map(|_| 0.7 * standard_normal(&mut rng)).collect();
    estimates[0] = first;
    Survey::new(&estimates, &[0.4; 40]).unwrap()
}

/// Repeated jumps must visit one coordinate as the density along it says, whatever the rest are.
#[test]
fn jumps_keep_to_the_density() {
    let one_survey = SmallAreaModel::new(Scale::Identity, &survey(0, 5.0))
        .survey_errors(Tails::StudentT)
        .area_effects(Tails::StudentT);
    for model in [
        one_survey.clone(),
        one_survey.other_survey("old", &survey(1, 0.0)),
    ] {
        let mut density = model.build().unwrap();
        let mut rng = stream(6, 0);
        let start: Vec<f64> = (0..density.dimension())
            .map(|_| 0.5 * standard_normal(&mut rng))
            .collect();
        let mut position = start.clone();
        let mut visited = Vec::new();
        for _ in 0..20_000 {
            position = density.jump(&position, &mut rng).unwrap();
            visited.push(position.clone());
        }
        let moved = (0..start.len())
            .find(|&at| position[at] != start[at])
            .unwrap();

        let grid: Vec<f64> = (-2000..=2000).map(|step| 0.01 * f64::from(step)).collect();
        let at_start = density.value(&start);
        let mut along = start.clone();
        let mut weight_at = |value: f64| {
            along[moved] = value;
            (density.value(&along) - at_start).exp()
        };
        let weights: Vec<f64> = grid.iter().map(|&value| weight_at(value)).collect();
        for power in [1, 2] {
            let weighted = grid
                .iter()
                .zip(&weights)
                .map(|(value, weight)| weight * value.powi(power));
            let exact = weighted.sum::<f64>() / weights.iter().sum::<f64>();
            // Every tenth jump is as good as independent of the last.
            let drawn: Vec<f64> = visited
                .iter()
                .step_by(10)
                .map(|own| own[moved].powi(power))
                .collect();
            let estimate = Estimate::mean_of(&drawn);
            assert!(
                estimate.agrees_with(exact, 4.0),
                "{estimate} against {exact}"
            );
        }
    }
}
