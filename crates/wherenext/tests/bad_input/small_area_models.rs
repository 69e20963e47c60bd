//! Bayesian small-area models with terms, neighbours, times and finite populations.

use wherenext::mcmc::Nuts;
use wherenext::survey_models::*;

use crate::gp_core::look_at;
use crate::source::{Outcome, Source, withstands};
use crate::{GROUPS, VALUES};

const CASES: [f64; 8] = [0.0, 3.5, 9.0, 1.0, 4.0, 12.0, 0.0, 6.0];
const SIZES: [f64; 8] = [10.0, 25.0, 18.0, 40.0, 15.0, 30.0, 3.0, 50.0];

/// Takes a few draws, and reads all that can be read from them.
#[track_caller]
fn fit(s: &Source, model: &SmallAreaModel) -> Outcome<Posterior> {
    let model = s.stored(model)?.build()?;
    s.sound(model.prior_values(2, 1));
    let sampler = Nuts::new().chains(1).warmup(20).draws(3).max_depth(3);
    let posterior = model.posterior(&s.stored(sampler.sample(&model)?.draws())?)?;
    s.sound(posterior.summaries(0.9));
    s.sound(posterior.probabilities_above(s.number(0.3)));
    s.sound(posterior.ranking());
    s.sound(posterior.replicate(2, 1));
    s.sound(posterior.marginal_log_likelihood(&[1]));
    s.sound(posterior.conditional_log_likelihood(&[1]));
    look_at(s, &posterior.field(1));
    Ok(posterior)
}

#[test]
fn terms_and_populations() {
    withstands(|s| {
        let survey = Survey::from_counts(&s.list(&CASES), &s.list(&SIZES))?
            .populations(&s.list(&[50.0; 8]))?;
        let model = SmallAreaModel::new(Scale::Logit, &survey)
            .trend(Term::covariate("x", &s.list(&VALUES)))?
            .trend(Term::categories("kind", &s.items(&GROUPS)))?
            .trend(Term::slope("size", &SIZES, s.number(0.0), s.number(0.01)))?;
        fit(s, &model.without_intercept())?;
        Ok(())
    });
}

#[test]
fn events_among_neighbours() {
    withstands(|s| {
        let survey = Survey::from_events(&s.list(&CASES), &s.list(&SIZES))?;
        let ones = s.indices(&[0, 1, 2, 3, 5]);
        let pairs: Vec<(usize, usize)> = ones.into_iter().zip([1, 2, 3, 4, 6]).collect();
        let model = SmallAreaModel::new(Scale::Log, &survey).neighbours(&pairs);
        fit(s, &model)?;
        Ok(())
    });
}

#[test]
fn change_over_time() {
    withstands(|s| {
        let survey = Survey::from_counts(&CASES, &SIZES)?;
        let model = SmallAreaModel::new(Scale::Logit, &survey)
            .other_survey("before", &Survey::from_counts(&s.list(&CASES), &[20.0; 8])?)
            .other_survey("after", &survey);
        let times = s.list(&[2020.0, 2015.0, 2021.0]);
        for change in [
            Change::Correlated,
            Change::RandomWalk {
                times: times.clone(),
            },
            Change::Ar1 { times },
        ] {
            let posterior = fit(s, &model.clone().change(change))?;
            s.sound(posterior.summaries_at("before", s.number(0.9)));
            s.sound(posterior.values_at("after", s.count(0)));
            assert!(posterior.values_at("never", 0).is_err());
        }
        Ok(())
    });
}
