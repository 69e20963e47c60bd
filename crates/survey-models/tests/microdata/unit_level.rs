use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_survey_models::{Term, UnitLevelFit, UnitLevelModel};

use crate::{assert_close, from_r};

fn numbers(path: &str) -> Vec<f64> {
    from_r(path)
}

/// The model of R's simulated records, with the covariate moved by `offset`.
fn model(offset: f64) -> UnitLevelModel {
    let moved = |path: &str| Vec::from_iter(numbers(path).iter().map(|x| x + offset));
    let all_areas: Vec<String> = from_r("/areas/label");
    let areas: Vec<String> = from_r("/units/area");
    UnitLevelModel::new(&all_areas, &areas, &from_r::<Vec<Option<f64>>>("/units/y"))
        .trend(Term::covariate("x", &moved("/units/x")))
        .unwrap()
        .trend(Term::categories(
            "kind",
            &from_r::<Vec<String>>("/units/kind"),
        ))
        .unwrap()
        .population_means("x", &moved("/areas/x"))
        .population_means("kind[q]", &numbers("/areas/q"))
        .population_means("kind[r]", &numbers("/areas/r"))
}

fn estimates(fit: &UnitLevelFit) -> Vec<f64> {
    fit.areas().iter().map(|own| own.estimate).collect()
}

#[test]
fn the_fit_matches_lme4() {
    let fit = model(0.0).fit().unwrap();
    let coefficients = fit.coefficients().iter().map(|own| own.estimate);
    assert_close(
        coefficients.clone().map(|own| own.value),
        &numbers("/lme4/coefficients"),
        1e-6,
    );
    assert_close(
        coefficients.map(|own| own.standard_error),
        &numbers("/lme4/errors"),
        1e-6,
    );
    assert_close(
        [fit.area_variance(), fit.unit_variance()],
        &numbers("/lme4/variances"),
        1e-6,
    );
    assert_close(estimates(&fit), &numbers("/lme4/estimates"), 1e-6);
    assert_close(
        estimates(&model(1e7).fit().unwrap()),
        &estimates(&fit),
        1e-7,
    );
}

#[test]
fn errors_and_chances_match_dense_algebra() {
    let finite = model(0.0).populations(&numbers("/areas/population"));
    for (name, model) in [("infinite", model(0.0)), ("finite", finite)] {
        let fit = model.fit().unwrap();
        let expected = |part: &str| numbers(&format!("/{name}/{part}"));
        assert_close(estimates(&fit), &expected("estimates"), 1e-6);
        assert_close(
            fit.areas().iter().map(|own| own.mse),
            &expected("mse"),
            1e-6,
        );
        let chances = fit.probabilities_above(from_r(&format!("/{name}/line")));
        assert_close(chances.unwrap(), &expected("above"), 1e-4);

        for (area, ends) in fit.intervals(0.9).unwrap().into_iter().enumerate() {
            let above = ends.map(|end| fit.probabilities_above(end).unwrap()[area]);
            assert_close(above, &[0.95, 0.05], 1e-7);
        }
        let saved = serde_json::to_string(&fit).unwrap();
        assert_eq!(serde_json::from_str::<UnitLevelFit>(&saved).unwrap(), fit);
    }
}

#[test]
fn the_weighted_predictor_matches_dense_algebra() {
    let finite = || model(0.0).populations(&numbers("/areas/population"));
    let weights = numbers("/units/weight");
    let fit = finite().weights(&weights).fit().unwrap();
    assert_close(estimates(&fit), &numbers("/weighted/estimates"), 1e-6);
    assert_close(
        fit.areas().iter().map(|own| own.mse),
        &numbers("/weighted/mse"),
        1e-6,
    );
    let coefficients = fit.coefficients().iter().map(|own| own.estimate);
    assert_close(
        coefficients.clone().map(|own| own.value),
        &numbers("/weighted/coefficients"),
        1e-6,
    );
    assert_close(
        coefficients.map(|own| own.standard_error),
        &numbers("/weighted/coefficient_errors"),
        1e-6,
    );

    let equal = finite().weights(&vec![7.0; weights.len()]);
    let [equal, plain] = [equal, finite()].map(|own| own.fit().unwrap().intervals(0.9).unwrap());
    assert_close(equal.concat(), &plain.concat(), 1e-8);
}

#[test]
fn a_balanced_sample_gives_the_analysis_of_variance() {
    // The mean square within areas is 2, and that between them is twice the squared gap.
    for gap in [0.5, 3.0, 1e6] {
        let values = [-gap - 1.0, -gap + 1.0, -1.0, 1.0, gap - 1.0, gap + 1.0];
        let model = UnitLevelModel::new(&[0, 1, 2], &[0, 0, 1, 1, 2, 2], &values);
        let fit = model.populations(&[2.0, 50.0, 50.0]).fit().unwrap();
        assert_close(
            [fit.area_variance()],
            &[f64::max(gap * gap - 1.0, 0.0)],
            1e-9,
        );

        let intervals = fit.intervals(0.9).unwrap();
        assert_eq!(intervals[0], [-gap; 2], "it was sampled whole");
        assert!(intervals[1][0] < -1.0 && intervals[1][1] > 1.0);
    }
}

#[derive(Default)]
struct Tally {
    covered: f64,
    tried: f64,
}

impl Tally {
    fn add(&mut self, is_covered: bool) {
        self.covered += f64::from(is_covered);
        self.tried += 1.0;
    }

    fn share(&self) -> f64 {
        self.covered / self.tried
    }
}

/// The share of 90% intervals that cover simulated populations' means. Those of fits whose area variance
/// is estimated as 0 also go to `at_zero`. Samples have 0 to 8 units of 25, whose own sd is 1.
fn coverage(count: usize, area_sd: f64, at_zero: &mut Tally) -> f64 {
    const POPULATION: usize = 25;
    let all_areas: Vec<usize> = (0..count).collect();
    let mut overall = Tally::default();
    for replicate in 0..4000 / count {
        let mut rng = stream(count as u64, replicate);
        let [mut xs, mut ys, mut means, mut truths] = [const { Vec::new() }; 4];
        let mut areas = Vec::new();
        for area in 0..count {
            let effect = area_sd * standard_normal(&mut rng);
            let x = [(); POPULATION].map(|()| standard_normal(&mut rng));
            let y = x.map(|x| 2.0 * x + effect + standard_normal(&mut rng));
            let size = [5, 2, 8, 3, 1, 0][area % 6];
            areas.extend(vec![area; size]);
            xs.extend(&x[..size]);
            ys.extend(&y[..size]);
            means.push(x.iter().sum::<f64>() / POPULATION as f64);
            truths.push(y.iter().sum::<f64>() / POPULATION as f64);
        }
        let fit = UnitLevelModel::new(&all_areas, &areas, &ys)
            .trend(Term::covariate("x", &xs))
            .unwrap()
            .population_means("x", &means)
            .populations(&vec![POPULATION as f64; count])
            .fit()
            .unwrap();
        for ([low, high], truth) in fit.intervals(0.9).unwrap().into_iter().zip(truths) {
            let is_covered = (low..=high).contains(&truth);
            overall.add(is_covered);
            if fit.area_variance() == 0.0 {
                at_zero.add(is_covered);
            }
        }
    }
    overall.share()
}

#[test]
fn intervals_cover_with_few_areas_and_at_the_boundary() {
    for count in [6, 12, 48] {
        // An estimate of 0 is judged over all the true values that give one. At any one true value
        // above 0, it picks out just the samples that mislead.
        let mut at_zero = Tally::default();
        for area_sd in [0.0, 0.3, 0.6, 1.0, 3.0] {
            let share = coverage(count, area_sd, &mut at_zero);
            // Areas that do not differ cannot be told from those that differ a little.
            let most = if area_sd == 0.0 { 0.97 } else { 0.95 };
            assert!(
                (0.85..=most).contains(&share),
                "{count} areas, sd {area_sd}: {share}"
            );
        }
        let share = at_zero.share();
        println!("{count} areas, at a variance of 0: {share:.3}");
        assert!((0.85..=0.95).contains(&share));
    }
}

#[test]
fn errors_say_what_to_supply() {
    let areas = ["a", "a", "a", "b", "b", "b"];
    let values = [1.0, 2.0, 4.0, 3.0, 7.0, 5.0];
    let plain = || UnitLevelModel::new(&["a", "b"], &areas, &values);
    let with = |x: &[f64]| plain().trend(Term::covariate("x", x)).unwrap();
    let of_areas = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0];
    for (model, expected) in [
        (
            UnitLevelModel::new(&["a"], &areas, &values),
            "areas[3] is `b`",
        ),
        (with(&values), "give the `population_means` of `x`"),
        (
            plain().population_means("x", &[1.0, 2.0]),
            "not in the trend",
        ),
        (
            with(&values).population_means("x", &[1.0, 2.0]),
            "do not vary within areas",
        ),
        (
            with(&of_areas).population_means("x", &[0.0, 1.0]),
            "the number of sampled areas",
        ),
        (
            UnitLevelModel::new(&[0, 1, 2], &[0, 1, 2], &values[..3]),
            "the number of units",
        ),
        (plain().weights(&of_areas), "weights[0]"),
        (plain().populations(&[9.0, 2.0]), "populations[1]"),
        (
            model(0.0).population_means("kind[q]", &[30.0; 7]),
            "between 0 and 1",
        ),
    ] {
        let found = model.fit().unwrap_err().to_string();
        assert!(found.contains(expected), "{found}");
    }
}
