//! The value of choosing an option by its expected gain, and that value's error.

use wherenext_numerics::stats::mean;
use wherenext_traits::Estimate;

use super::regression::Expectation;

/// `increments` has what each option really gains over today's best, draw by draw.
pub(super) fn of_choosing(increments: &[Vec<f64>], expectations: &[Expectation]) -> Estimate {
    let expected_gains = best_gains(expectations.iter().map(|option| &option.fitted));
    let real_gain = |(draw, &expected): (usize, &f64)| {
        let mut gain = 0.0;
        for (option, increments) in expectations.iter().zip(increments) {
            let is_chosen = option.fitted[draw] == expected;
            gain = std::hint::select_unpredictable(is_chosen, increments[draw], gain);
        }
        gain
    };
    let real_gains: Vec<f64> = expected_gains.iter().enumerate().map(real_gain).collect();
    // The real gains' scatter allows for the error in the regression's coefficients too.
    let real = Estimate::mean_of(&real_gains);
    let expected = mean(&expected_gains);

    // Where smoothing shrinks the fit, its own expectation is too low by some factor. What its
    // choices gain in the draws that it was fitted to is too high by about the same factor.
    let mut value = expected;
    if expectations.iter().any(|option| option.is_refined) {
        value = expected.sqrt() * real.value.max(0.0).sqrt();
    }

    let evpi = mean(&best_gains(increments.iter()));
    let with_missed = mean(&best_gains(
        expectations.iter().map(|option| &option.with_missed),
    ));
    let missed = with_missed.min(evpi) - expected.min(evpi);
    Estimate {
        value: value.min(evpi),
        standard_error: real.standard_error.hypot(missed).hypot(value - expected),
    }
}

/// In each draw, the greatest of the options' `increments`, or 0 if none is positive.
pub(super) fn best_gains<'a>(increments: impl Iterator<Item = &'a Vec<f64>>) -> Vec<f64> {
    let mut gains: Vec<f64> = Vec::new();
    for option in increments {
        gains.resize(option.len(), 0.0);
        for (gain, &increment) in gains.iter_mut().zip(option) {
            *gain = gain.max(increment);
        }
    }
    gains
}
