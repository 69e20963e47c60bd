//! Estimates that add up to known totals.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use wherenext_numerics::slice::dot;
use wherenext_survey_models::*;

use crate::Outcome;

#[test]
fn bare_estimates_meet_the_total_and_rates_stay_in_range() -> Outcome {
    for rule in [
        Benchmarking::Ratio,
        Benchmarking::Difference,
        Benchmarking::ByError(vec![0.0, 2.0]),
    ] {
        let adjusted = benchmark(&[0.1, 0.3], &[10.0, 20.0], 8.0, &rule)?;
        assert_abs_diff_eq!(dot(&adjusted, &[10.0, 20.0]), 8.0, epsilon = 1e-12);
        assert_eq!(adjusted[0] == 0.1, matches!(rule, Benchmarking::ByError(_)));
    }
    let rates = benchmark(&[0.99, 0.8], &[100.0; 2], 190.0, &Benchmarking::Ratio)?;
    assert_abs_diff_eq!(rates[..], [1.0, 0.9], epsilon = 1e-12);
    Ok(())
}

#[test]
fn each_region_meets_its_total_and_intervals_move_along() -> Outcome {
    let populations = [400.0, 900.0, 50.0, 700.0, 300.0, 800.0];
    let survey =
        Survey::from_counts(&[50, 47, 45, 41, 44, 48], &[50; 6])?.populations(&populations)?;
    let regions = ["north", "north", "north", "south", "south", "west"];
    let totals = Totals::of_regions(
        &populations,
        &regions,
        &[("north", 1335.0), ("south", 820.0)],
    )?;

    for scale in [Scale::Logit, Scale::Identity] {
        let fit = FayHerriot::new(scale, &survey).fit()?;
        let adjusted = fit.benchmarked(&totals)?;
        let estimates = adjusted.estimates();
        assert_relative_eq!(
            dot(&estimates[..3], &populations[..3]),
            1335.0,
            max_relative = 1e-10
        );
        assert_relative_eq!(
            dot(&estimates[3..5], &populations[3..5]),
            820.0,
            max_relative = 1e-10
        );
        assert_eq!([estimates[2], estimates[5]], [0.9, fit.areas()[5].estimate]);

        let [before, after] = [fit.intervals(0.9)?, adjusted.intervals(0.9)?];
        assert!(after[1][0] > before[1][0] && after[3][1] < before[3][1]);
        assert!(
            after
                .as_flattened()
                .iter()
                .all(|end| (0.0..=1.0).contains(end))
        );

        let too_many = fit.benchmarked(&Totals::of_all(&populations, 3200.0));
        assert!(
            too_many
                .unwrap_err()
                .to_string()
                .contains("no values in range")
        );
    }
    Ok(())
}

#[test]
fn normal_estimates_move_by_weight_times_error() -> Outcome {
    let weights = [1.0, 5.0, 2.0, 3.0];
    let fit = FayHerriot::new(
        Scale::Identity,
        &Survey::new(&[3.0, 5.0, 4.0, 9.0], &[1.0, 2.0, 1.5, 0.5])?,
    )
    .fit()?;
    let (estimates, errors): (Vec<f64>, _) = fit
        .areas()
        .iter()
        .map(|own| (own.estimate, own.mse))
        .unzip();
    let by_formula = benchmark(&estimates, &weights, 80.0, &Benchmarking::ByError(errors))?;
    let adjusted = fit.benchmarked(&Totals::of_all(&weights, 80.0))?;
    assert_relative_eq!(adjusted.estimates(), &by_formula[..], max_relative = 1e-10);
    Ok(())
}
