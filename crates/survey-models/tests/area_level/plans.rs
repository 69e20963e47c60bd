//! Plans for the next survey, against carrying them out and against enumeration.

use rand::RngExt;
use rand_distr::Binomial;
use rayon::prelude::*;
use wherenext_numerics::stats::mean;
use wherenext_numerics::stream::{Stream, standard_normal, stream};
use wherenext_survey_models::*;
use wherenext_traits::Estimate;

use crate::Outcome;

const AREAS: usize = 150;
const FIRST_SAMPLE: u64 = 30;

fn population(area: usize) -> u64 {
    [60, 400, 20_000][area % 3]
}

fn fit(cases: &[f64], samples: &[f64]) -> FayHerriotFit {
    let populations: Vec<f64> = (0..AREAS).map(|area| population(area) as f64).collect();
    let survey = Survey::from_counts(cases, samples)
        .unwrap()
        .populations(&populations)
        .unwrap();
    FayHerriot::new(Scale::Logit, &survey).fit().unwrap()
}

/// Surveys simulated areas, plans, and surveys again. Gives the plan, the new fit and the truths.
fn carry_out(fieldwork: &Fieldwork, rng: &mut Stream) -> (SurveyPlan, FayHerriotFit, Vec<f64>) {
    let rates: Vec<f64> = (0..AREAS)
        .map(|_| Scale::Logit.back(-1.0 + 0.6 * standard_normal(rng)))
        .collect();
    let mut count =
        |area: usize, units: u64| rng.sample(Binomial::new(units, rates[area]).unwrap()) as f64;
    let mut cases: Vec<f64> = (0..AREAS).map(|area| count(area, FIRST_SAMPLE)).collect();
    let mut samples = vec![FIRST_SAMPLE as f64; AREAS];
    let plan = fit(&cases, &samples).plan(fieldwork).unwrap();

    let mut truths = Vec::new();
    for (area, &interviews) in plan.interviews.iter().enumerate() {
        cases[area] += count(area, interviews);
        samples[area] += interviews as f64;
        let never_seen = count(area, population(area) - FIRST_SAMPLE - interviews);
        truths.push((cases[area] + never_seen) / population(area) as f64);
    }
    (plan, fit(&cases, &samples), truths)
}

#[test]
fn a_plan_for_a_line_leaves_the_wrong_calls_that_it_promises() {
    const LINE: f64 = 0.305;
    let fieldwork = Fieldwork::new(Aim::Line(LINE))
        .budget(9000.0)
        .cost_per_area(40.0);
    let excess = |repeat: usize| {
        let (plan, after, truths) = carry_out(&fieldwork, &mut stream(1, repeat));
        assert!((8900.0..=9000.0).contains(&plan.cost) && plan.loss_after < 0.6 * plan.loss_before);
        let calls = after
            .probabilities_above(LINE)
            .unwrap()
            .into_iter()
            .zip(truths);
        calls
            .filter(|&(chance, truth)| (chance > 0.5) != (truth > LINE))
            .count() as f64
            - plan.loss_after
    };
    let excess = Estimate::mean_of(&(0..60).into_par_iter().map(excess).collect::<Vec<_>>());
    assert!(excess.agrees_with(0.0, 3.0), "{excess}");
}

#[test]
fn a_plan_for_a_precision_reaches_it() {
    let fieldwork = Fieldwork::new(Aim::StandardError(0.025));
    let squared_error = |repeat: usize| {
        let (plan, after, truths) = carry_out(&fieldwork, &mut stream(2, repeat));
        assert!(plan.loss_after == 0.0 && plan.standard_errors.iter().all(|&own| own <= 0.025));
        let each = after.areas().iter().zip(truths).zip(&plan.standard_errors);
        mean(
            &each
                .map(|((own, truth), error)| (own.estimate - truth).powi(2) - error * error)
                .collect::<Vec<_>>(),
        )
    };
    let excess = Estimate::mean_of(
        &(0..30)
            .into_par_iter()
            .map(squared_error)
            .collect::<Vec<_>>(),
    );
    assert!(excess.agrees_with(0.0, 3.0), "{excess}");
}

#[test]
fn a_small_plan_is_the_best_of_all() -> Outcome {
    const BUDGET: u64 = 70;
    const ENTRY: u64 = 15;
    let survey = Survey::from_counts(&[3, 6, 9], &[20; 3])?.populations(&[45.0, 300.0, 5000.0])?;
    let fit = FayHerriot::new(Scale::Logit, &survey).fit()?;
    for aim in [Aim::Line(0.31), Aim::RelativeError(0.1)] {
        // Free interviews are all taken, up to the limit.
        let loss = |counts: [u64; 3]| {
            let free = Fieldwork::new(aim)
                .budget(1e9)
                .at_most(&counts.map(|count| count as f64));
            fit.plan(&free).unwrap().loss_after
        };
        let saving = |area: usize, count: u64| {
            loss([0; 3]) - loss([0, 1, 2].map(|own| if own == area { count } else { 0 }))
        };
        let savings = [0, 1, 2].map(|area| {
            (0..=BUDGET)
                .map(|count| saving(area, count))
                .collect::<Vec<_>>()
        });

        let cost = |count: u64| if count > 0 { ENTRY + count } else { 0 };
        let mut best: f64 = 0.0;
        for code in 0..(BUDGET + 1).pow(3) {
            let counts = [0, 1, 2].map(|area| code / (BUDGET + 1).pow(area) % (BUDGET + 1));
            if counts.map(cost).iter().sum::<u64>() <= BUDGET {
                best = best.max(
                    (0..3)
                        .map(|area| savings[area][counts[area] as usize])
                        .sum(),
                );
            }
        }
        let plan = fit.plan(
            &Fieldwork::new(aim)
                .budget(BUDGET as f64)
                .cost_per_area(ENTRY as f64),
        )?;
        assert!(plan.loss_before - plan.loss_after > 0.99 * best && plan.interviews[0] <= 25);
    }
    Ok(())
}

#[test]
fn a_plan_says_what_it_lacks() -> Outcome {
    let survey = Survey::new(&[3.0, 5.0, 4.0], &[1.0; 3])?;
    let refusal = |survey: &Survey, fieldwork: Fieldwork| {
        FayHerriot::new(Scale::Identity, survey)
            .fit()
            .unwrap()
            .plan(&fieldwork)
            .unwrap_err()
            .to_string()
    };
    let line = Fieldwork::new(Aim::Line(4.0));
    assert!(refusal(&survey, line.clone().budget(9.0)).contains("`populations`"));
    assert!(refusal(&survey, line.clone().at_most(50.0)).contains("`budget`"));
    assert!(refusal(&survey, line.budget(9.0).at_most(50.0)).contains("`sizes`"));
    Ok(())
}
