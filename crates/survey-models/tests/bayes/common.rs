//! Fitting, and comparing fits.

use wherenext_mcmc::{LogDensity, Nuts, Summary, check_gradient};
use wherenext_model::Model;
use wherenext_numerics::stats::mean;
use wherenext_numerics::stream::{fill_standard_normal, stream};
use wherenext_survey_models::{AreaSummary, Posterior, SmallAreaModel};

/// A fit that is just long enough for 90% intervals.
pub fn quick_fit(model: &SmallAreaModel) -> Posterior {
    let density = model.build().unwrap();
    let fit = Nuts::new()
        .chains(1)
        .warmup(200)
        .draws(600)
        .sample(&density)
        .unwrap();
    density.posterior(fit.draws()).unwrap()
}

pub fn covers(area: &AreaSummary, truth: f64) -> f64 {
    f64::from((area.interval[0]..=area.interval[1]).contains(&truth))
}

pub fn coverage(areas: &[AreaSummary], truths: &[f64]) -> f64 {
    let each = areas.iter().zip(truths);
    mean(
        &each
            .map(|(area, &truth)| covers(area, truth))
            .collect::<Vec<_>>(),
    )
}

pub fn assert_gradient_is_right(model: &SmallAreaModel) {
    let density = model.build().unwrap();
    let mut position = vec![0.0; density.dimension()];
    fill_standard_normal(&mut stream(2, 0), &mut position);
    let check = check_gradient(&density, &position).unwrap();
    assert!(check.passes(), "{check:?}");
}

/// Requires the same means and standard deviations of all that the `plain` model records, but for
/// variables whose names start with `z`.
pub fn assert_same_posterior(model: &SmallAreaModel, plain: &Model) -> Posterior {
    let sampler = Nuts::new().draws(2000).target_acceptance(0.9);
    let density = model.build().unwrap();
    let draws = sampler.sample(&density).unwrap().into_draws();
    let ours = Summary::of(&draws);
    let theirs = sampler.sample(&plain.build().unwrap()).unwrap().summary();
    for other in theirs
        .columns
        .iter()
        .filter(|own| !own.name.starts_with('z'))
    {
        let own = ours.column(&other.name).unwrap();
        let of_mean = own.mcse_mean.unwrap().hypot(other.mcse_mean.unwrap());
        let of_sd = own.mcse_sd.unwrap().hypot(other.mcse_sd.unwrap());
        assert!(
            (own.mean - other.mean).abs() < 4.5 * of_mean,
            "{own:?}\n{other:?}"
        );
        assert!(
            (own.sd - other.sd).abs() < 4.5 * of_sd,
            "{own:?}\n{other:?}"
        );
    }
    density.posterior(&draws).unwrap()
}
