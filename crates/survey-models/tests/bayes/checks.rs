//! What is read from a fit, against simulated truth and exact integrals.

use wherenext_numerics::stats::{mean, population_standard_deviation};
use wherenext_numerics::{normal, quadrature, student};
use wherenext_survey_models::*;
use wherenext_traits::{Estimate, FieldEnsemble};

use crate::world::{sample, world};

#[test]
fn intervals_checks_and_the_field_are_calibrated_on_simulated_data() {
    const AREAS: usize = 3000;
    let world = world(AREAS, 4);
    let (density, draws) = sample(&world.two_surveys(), 250);
    let posterior = density.posterior(&draws).unwrap();
    let inside = |(area, &truth): (&AreaSummary, &f64)| {
        f64::from((area.interval[0]..area.interval[1]).contains(&Scale::Logit.back(truth)))
    };
    let coverage = mean(
        &posterior
            .summaries(0.9)
            .unwrap()
            .iter()
            .zip(&world.truths)
            .map(inside)
            .collect::<Vec<_>>(),
    );
    println!("90% intervals cover {coverage:.4}");
    assert!((0.88..=0.92).contains(&coverage), "{coverage}");
    let mixed: Vec<f64> = posterior
        .mixed_coverage(0.8, 1)
        .unwrap()
        .into_iter()
        .flatten()
        .map(f64::from)
        .collect();
    assert!(Estimate::mean_of(&mixed).agrees_with(0.8, 4.0));

    let test = Disagreement::between(
        &world.surveys[0],
        &world.surveys[1],
        Scale::Arcsine,
        |area| area % 2 == 0,
    )
    .unwrap();
    let share = |replicate: &Replicate| {
        test.replicated(&replicate.surveys[0], &replicate.surveys[1])
            .unwrap()
            .share_beyond(2.0)
    };
    let replicated: Vec<f64> = posterior
        .replicate(100, 1)
        .unwrap()
        .iter()
        .map(share)
        .collect();
    assert!(
        (test.share_beyond(2.0) - mean(&replicated)).abs()
            < 4.0 * population_standard_deviation(&replicated)
    );

    let (field, [mut means, mut variances]) =
        (posterior.field(1), [0; 2].map(|_| vec![0.0; AREAS]));
    let mut field_below = |values: &[f64]| {
        let mut below = vec![0.0; AREAS];
        for member in 0..field.members() {
            field.marginals(member, &mut means, &mut variances);
            (0..AREAS).for_each(|area| {
                below[area] +=
                    normal::cdf((values[area] - means[area]) / variances[area].sqrt()) / 1000.0
            });
        }
        below
    };
    // The field's probability that an area is below its truth should be uniform.
    let below = field_below(&world.truths);
    for limit in [0.05, 0.5, 0.95] {
        let share = mean(
            &below
                .iter()
                .map(|&p| f64::from(p < limit))
                .collect::<Vec<_>>(),
        );
        assert!(
            (share - limit).abs() < 4.0 * (limit * (1.0 - limit) / AREAS as f64).sqrt(),
            "{limit}: {share}"
        );
    }
    // The draws' own quantiles show the error of linearising alone, without the luck of one data set.
    let summaries = posterior.summaries(0.9).unwrap();
    for (side, level) in [0.05, 0.95].into_iter().enumerate() {
        let limits: Vec<f64> = summaries
            .iter()
            .map(|area| Scale::Logit.forward(area.interval[side]))
            .collect();
        let share = mean(&field_below(&limits));
        println!("the field has {share:.4} below the draws' {level} quantile");
        assert!((share - level).abs() < 0.01, "{level}: {share}");
    }
}

#[test]
fn marginal_likelihoods_match_adaptive_integration() {
    let world = world(40, 5);
    let areas: Vec<usize> = (0..40).filter(|area| area % 17 != 3).collect();
    let logs: Vec<f64> = areas
        .iter()
        .map(|&area| {
            world.surveys[0].readings()[area]
                .unwrap()
                .size
                .unwrap()
                .ln()
        })
        .collect();
    for tails in [Tails::Normal, Tails::StudentT] {
        let (density, draws) = sample(
            &world
                .one_survey()
                .variances(Variances::Smoothed)
                .survey_errors(tails)
                .area_effects(tails),
            10,
        );
        let (draw, get) = (draws.thin_to(1).unwrap(), |name: &str| {
            draws.column(name).map_or(1e30, |column| column[0])
        });
        let table = density
            .posterior(&draw)
            .unwrap()
            .marginal_log_likelihood(&areas)
            .unwrap();
        for (&area, ours) in areas.iter().zip(table.rows().flatten()) {
            let Reading { estimate, size, .. } = world.surveys[0].readings()[area].unwrap();
            let standardised =
                (size.unwrap().ln() - mean(&logs)) / population_standard_deviation(&logs);
            let scale = ((get("design_level") + get("design_slope") * standardised).exp()
                / 4.0
                / size.unwrap())
            .sqrt();
            let centre = get("intercept")
                + get("slope") * world.covariate[area]
                + get(&format!("region[{}]", area % 5));
            let (spread, of_areas, of_errors) = (
                get("area_spread"),
                get("area_freedom"),
                get("error_freedom"),
            );
            let joint = |z: f64| {
                let gap = (Scale::Arcsine.forward(estimate)
                    - Scale::Arcsine.forward(Scale::Logit.back(centre + spread * z)))
                    / scale;
                let survey = if estimate == 0.0 {
                    student::log_cdf(gap, of_errors).value
                } else {
                    student::log_density(gap, of_errors) - scale.ln()
                };
                (student::log_density(z, of_areas) + survey).exp()
            };
            let exact: f64 = (-100..100)
                .map(|from| {
                    quadrature::integrate(joint, f64::from(from), f64::from(from + 1), 1e-10)
                        .unwrap()
                })
                .sum();
            assert!(
                (ours - exact.ln()).abs() < 2e-4,
                "{tails:?} {area}: {ours}, not {}",
                exact.ln()
            );
        }
    }
}

#[test]
fn two_normal_surveys_have_their_closed_form_likelihood_and_surprise() {
    let surveys = [[0.3, 2.9, -1.0, 0.4], [0.8, 3.1, -0.2, 1.5]]
        .map(|values| Survey::new(&values, &[0.5; 4]).unwrap());
    let (density, draws) = sample(
        &SmallAreaModel::new(Scale::Identity, &surveys[0]).other_survey("old", &surveys[1]),
        5000,
    );
    let get = |name: &str| draws.column(name).unwrap()[0];
    let (shared, first, second) = (
        get("area_spread").powi(2),
        2.9 - get("intercept"),
        3.1 - get("intercept") - get("shift_old"),
    );
    let (gain, log_normal) = (shared / (shared + 0.25), |gap: f64, variance: f64| {
        -0.5 * (gap * gap / variance + (std::f64::consts::TAU * variance).ln())
    });
    let exact = log_normal(first, shared + 0.25)
        + log_normal(
            second - gain * first,
            0.25 * gain + 0.25 + get("change_spread_old").powi(2),
        );
    let ours = density
        .posterior(&draws.thin_to(1).unwrap())
        .unwrap()
        .marginal_log_likelihood(&[1])
        .unwrap();
    assert!((ours.column("surveys[1]").unwrap()[0] - exact).abs() < 1e-4);

    let posterior = density.posterior(&draws).unwrap();
    let expect = |value: f64| Expectation {
        values: vec![value; 4],
        spread: 0.5,
    };
    assert!(
        posterior
            .surprise(&[expect(1.0), expect(1.0)])
            .unwrap()
            .scores
            .iter()
            .all(|score| score.abs() < 1e-12)
    );
    let surprise = posterior.surprise(&[expect(-1.0), expect(2.5)]).unwrap();
    assert!(
        (surprise.scores[1] - 2.0_f64.ln()).abs() < 0.01
            && (surprise.scores[2] + 2.0_f64.ln()).abs() < 0.01,
        "{surprise:?}"
    );
    assert_eq!(
        surprise.sensitivity(&surprise).standouts_kept,
        surprise.standouts().len()
    );
}
