use wherenext::mcmc::Nuts;
use wherenext::survey_models::*;

use crate::gp_core::look_at;
use crate::source::{Outcome, Source, withstands};
use crate::{GROUPS, VALUES, WEIGHTS};

const RATES: [f64; 8] = [0.12, 0.25, 0.31, 0.08, 0.22, 0.45, 0.05, 0.18];
const SIZES: [f64; 8] = [100.0, 250.0, 80.0, 400.0, 150.0, 60.0, 300.0, 500.0];

#[track_caller]
fn survey(s: &Source) -> Outcome<Survey> {
    s.stored(
        &Survey::new(
            &s.list(&RATES),
            &s.list(&WEIGHTS.map(|weight| 0.02 * weight)),
        )?
        .sizes(&s.list(&SIZES))?,
    )
}

fn earlier() -> Outcome<Survey> {
    Ok(Survey::new(&RATES.map(|rate| 0.1 + 0.6 * rate), &[0.04; 8])?.sizes(&SIZES)?)
}

#[test]
fn without_sampling() {
    withstands(|s| {
        let (survey, covariate, groups) = (survey(s)?, s.list(&VALUES), s.items(&GROUPS));
        for (scale, method) in [
            (Scale::Identity, VarianceMethod::Reml),
            (Scale::Log, VarianceMethod::MaximumLikelihood),
            (Scale::Logit, VarianceMethod::Moments),
            (Scale::Arcsine, VarianceMethod::AdjustedReml),
        ] {
            let fit = s
                .stored(
                    &FayHerriot::new(scale, &survey)
                        .covariate("x", &covariate)
                        .factor("group", &groups)
                        .method(method),
                )?
                .fit()?;
            s.plain((
                fit.areas(),
                fit.coefficients(),
                fit.area_variance(),
                fit.log_likelihood(),
            ));
            s.sound(fit.intervals(s.number(0.9)));
            s.sound(fit.bootstrap_mse(s.count(2), 1));
        }
        Ok(())
    });
}

#[test]
fn comparisons() {
    withstands(|s| {
        let (survey, earlier) = (survey(s)?, earlier()?);
        s.plain(survey.typical_design_effect());
        s.sound(survey.size_classes(s.count(2)));
        s.sound(Agreement::between(&survey, &earlier, s.number(0.9), |_| {
            true
        }));
        let gaps = Disagreement::between(&survey, &earlier, Scale::Arcsine, |_| true)?
            .with_churn(s.number(0.1))?;
        s.plain((
            gaps.shift(),
            gaps.real_change(),
            gaps.scores(),
            gaps.share_beyond(s.number(2.0)),
        ));
        let replicate: Vec<_> = s.list(&RATES).into_iter().map(Some).collect();
        s.sound(
            gaps.replicated(&replicate, &s.items(&RATES.map(Some)))
                .map(|again| again.scores()),
        );
        Ok(())
    });
}

#[test]
fn pooled_fits_benchmarks_and_plans() {
    withstands(|s| {
        let survey = Survey::new(&s.list(&RATES), &s.list(&[0.03; 8]))?
            .sizes(&s.list(&SIZES))?
            .populations(&s.list(&[5000.0; 8]))?
            .known_exactly(&s.indices(&[2]))?;
        let model = FayHerriot::new(Scale::Identity, &s.stored(&survey)?);
        let fit = model
            .trend(Term::covariate("x", &s.list(&WEIGHTS)))?
            .fit()?;
        s.sound(fit.intervals(s.number(0.9)));
        s.sound(fit.probabilities_above(s.number(0.2)));

        let totals = s.stored(&Totals::of_all(&s.list(&[1.0; 8]), s.number(2.0)))?;
        s.sound(
            fit.benchmarked(&totals)
                .and_then(|adjusted| adjusted.intervals(0.9)),
        );
        for aim in [Aim::Line(s.number(0.2)), Aim::RelativeError(s.number(0.05))] {
            let fieldwork = Fieldwork::new(aim)
                .budget(s.number(30.0))
                .cost_per_area(&s.list(&WEIGHTS));
            s.sound(fit.plan(&s.stored(&fieldwork)?));
        }
        Ok(())
    });
}

#[test]
fn small_tools() {
    withstands(|s| {
        s.sound(margins::from_standard_error(s.number(1.0), s.number(0.9)));
        s.sound(margins::to_standard_error(s.number(1.0), s.number(0.9)));
        s.sound(margins::of_sum(&s.list(&WEIGHTS)));
        s.sound(margins::of_cells(&s.list(&RATES), &s.list(&WEIGHTS)));
        s.sound(margins::of_ratio(
            s.number(5.0),
            s.number(1.0),
            s.number(20.0),
            s.number(2.0),
        ));
        s.sound(margins::of_proportion(
            s.number(5.0),
            s.number(1.0),
            s.number(20.0),
            s.number(2.0),
        ));
        for rule in [
            Benchmarking::Ratio,
            Benchmarking::Difference,
            Benchmarking::ByError(s.list(&WEIGHTS)),
        ] {
            s.sound(benchmark(
                &s.list(&RATES),
                &s.list(&SIZES),
                s.number(400.0),
                &rule,
            ));
        }
        s.sound(MedianPolish::of(
            &s.list(&VALUES),
            &s.indices(&[0, 0, 1, 1, 2, 2, 3, 3]),
            &s.indices(&GROUPS),
            s.count(5),
        ));
        let ranking = Ranking::of(&s.items(&[s.list(&VALUES), WEIGHTS.to_vec()]))?;
        s.plain(ranking.top_probabilities(s.count(2)));
        s.sound(ranking.intervals(s.number(0.9)));
        let robust = StudentEm::new(&s.list(&VALUES)).covariate("x", &s.list(&WEIGHTS));
        s.sound(robust.fit());
        let fit = robust.freedom(s.number(4.0)).fit()?;
        s.plain(&fit);
        s.sound(s.stored(&fit)?.noise());
        Ok(())
    });
}

#[test]
fn counts() {
    withstands(|s| {
        let survey = s.stored(&Survey::from_counts(
            &s.list(&[0.0, 3.0, 9.0, 0.0]),
            &s.list(&[10.0, 20.0, 9.0, 0.0]),
        )?)?;
        let model = SmallAreaModel::new(Scale::Logit, &survey).build()?;
        let draws = Nuts::new()
            .chains(1)
            .warmup(20)
            .draws(3)
            .max_depth(3)
            .sample(&model)?
            .into_draws();
        let posterior = model.posterior(&s.stored(&draws)?)?;
        s.sound(posterior.replicate(2, 1));
        s.sound(posterior.marginal_log_likelihood(&[0, 1]));
        s.sound(posterior.sampling_variances(s.number(100.0)));
        look_at(s, &posterior.field(1));
        Ok(())
    });
}

#[test]
fn by_sampling() {
    withstands(|s| {
        let plain =
            SmallAreaModel::new(Scale::Logit, &survey(s)?).covariate("x", &s.list(&VALUES), 1.0);
        let plain = plain
            .groups("group", &s.items(&GROUPS), GroupSpread::Learned(0.5))
            .priors(Priors::weak(-1.0, 1.0));
        let full = plain
            .other_survey("before", &earlier()?)
            .variances(Variances::Smoothed)
            .area_effects(Tails::StudentT);
        let model = s.stored(&full)?.build()?;
        s.sound(model.prior_values(s.count(2), 1));
        let draws = Nuts::new()
            .chains(1)
            .warmup(20)
            .draws(3)
            .max_depth(3)
            .sample(&model)?
            .into_draws();
        let posterior = model.posterior(&s.stored(&draws)?)?;
        s.sound(posterior.values(s.count(0)));
        s.sound(posterior.summaries(s.number(0.9)));
        s.sound(
            posterior
                .ranking()
                .and_then(|ranking| ranking.intervals(0.9)),
        );
        s.sound(posterior.replicate(s.count(2), 1));
        s.sound(posterior.mixed_coverage(s.number(0.9), 1));
        s.sound(posterior.marginal_log_likelihood(&s.indices(&[1])));
        s.sound(posterior.conditional_log_likelihood(&s.indices(&[1])));
        look_at(s, &posterior.field(1));
        let expectations = [
            s.stored(&posterior.expectation(&s.list(&RATES))?)?,
            posterior.expectation(&[0.2; 8])?,
        ];
        let surprise = posterior.surprise(&s.items(&expectations))?;
        s.plain(&surprise);
        let other = s.stored(&surprise)?;
        s.plain((
            other.order(),
            other.standouts(),
            surprise.sensitivity(&other),
        ));
        Ok(())
    });
}
