//! Terms of the trend, against the fit that takes no sampling.

use wherenext_mcmc::Summary;
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_survey_models::*;

use crate::world::sample;

const AREAS: usize = 200;

/// Simulated incomes, their areas' years of building, and their kinds.
fn world() -> (Survey, Vec<f64>, Vec<usize>) {
    let rng = &mut stream(1, 0);
    let years: Vec<f64> = (0..AREAS)
        .map(|_| 1980.0 + 3.0 * standard_normal(rng))
        .collect();
    let kinds: Vec<usize> = (0..AREAS).map(|area| area % 3).collect();
    let income = |area: usize| {
        let expected = 50_000.0 + 900.0 * (years[area] - 1980.0) + 2000.0 * kinds[area] as f64;
        expected + 1500.0 * standard_normal(rng)
    };
    let incomes: Vec<f64> = (0..AREAS).map(income).collect();
    (
        Survey::new(&incomes, &[1000.0; AREAS]).unwrap(),
        years,
        kinds,
    )
}

#[test]
fn terms_in_natural_units_agree_with_the_fit_that_has_flat_priors() {
    let (survey, years, kinds) = world();
    let year = Term::covariate("year", &years);
    let kind = Term::categories("kind", &kinds);
    let ages = Term::covariate(
        "year",
        &years.iter().map(|own| own - 1978.0).collect::<Vec<_>>(),
    );
    for (terms, has_intercept) in [
        (vec![&year], true),
        (vec![&year, &kind], true),
        (vec![&year], false),
        (vec![&ages, &kind], false),
    ] {
        let mut flat = FayHerriot::new(Scale::Identity, &survey);
        let mut model = SmallAreaModel::new(Scale::Identity, &survey);
        for &term in &terms {
            flat = flat.trend(term.clone()).unwrap();
            model = model.trend(term.clone()).unwrap();
        }
        if !has_intercept {
            flat = flat.without_intercept();
            model = model.without_intercept();
        }
        let (density, draws) = sample(&model, 1000);
        assert_eq!(draws.column("intercept").is_ok(), has_intercept);
        let summary = Summary::of(&draws);
        let flat = flat.fit().unwrap();
        // With categories the two intercepts are of different things.
        let is_shared =
            |own: &&Coefficient| own.name == "year" || own.name == "intercept" && terms.len() == 1;
        for theirs in flat.coefficients().iter().filter(is_shared) {
            let own = summary.column(&theirs.name).unwrap();
            assert!(
                (own.mean - theirs.estimate.value).abs() < 4.5 * own.mcse_mean.unwrap(),
                "{own:?} {theirs:?}"
            );
        }
        let found = density.posterior(&draws).unwrap().summaries(0.9).unwrap();
        for (area, theirs) in flat.areas().iter().enumerate() {
            let error = summary
                .column(&format!("area[{area}]"))
                .unwrap()
                .mcse_mean
                .unwrap();
            assert!(
                (found[area].mean - theirs.estimate).abs() < 4.5 * error,
                "{theirs:?}"
            );
        }
    }
}

#[test]
fn a_slope_keeps_its_prior() {
    let (survey, years, _) = world();
    let ages: Vec<f64> = years.iter().map(|own| own - 1980.0).collect();
    let model = SmallAreaModel::new(Scale::Identity, &survey);
    let (_, draws) = sample(
        &model.trend(Term::slope("age", &ages, 300.0, 0.01)).unwrap(),
        500,
    );
    let summary = Summary::of(&draws);
    let slope = summary.column("age").unwrap();
    assert!((slope.mean - 300.0).abs() < 4.5 * slope.mcse_mean.unwrap());
    assert!((slope.sd - 0.01).abs() < 4.5 * slope.mcse_sd.unwrap());
}

#[test]
fn useless_terms_are_refused() {
    let model = SmallAreaModel::new(Scale::Identity, &world().0);
    assert!(matches!(
        model.clone().trend(Term::level()),
        Err(Error::Term(_))
    ));
    let constant = model
        .clone()
        .trend(Term::covariate("same", &[0.1; AREAS]))
        .unwrap();
    assert_eq!(
        constant.build().unwrap_err(),
        Error::Collinear("same".into())
    );
    assert!(model.without_intercept().build().is_err());
}
