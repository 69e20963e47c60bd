//! The samplers against known distributions, and on awkward ones.

use wherenext_mcmc::*;
use wherenext_model::{Distribution, Flat, Model, Normal, Uniform};

fn standard_normal(dimension: usize) -> impl LogDensity {
    Density::new(dimension, |x, gradient| {
        for (derivative, x) in gradient.iter_mut().zip(x) {
            *derivative = -x;
        }
        -0.5 * x.iter().map(|x| x * x).sum::<f64>()
    })
}

/// A unit normal at each step, with this correlation between neighbours.
fn autoregression(dimension: usize, correlation: f64) -> impl LogDensity {
    Density::new(dimension, move |x, gradient| {
        gradient[0] = -x[0];
        for i in 1..x.len() {
            gradient[i] = (correlation * x[i - 1] - x[i]) / (1.0 - correlation * correlation);
            gradient[i - 1] -= correlation * gradient[i];
        }
        0.5 * x
            .iter()
            .zip(gradient)
            .map(|(x, derivative)| x * *derivative)
            .sum::<f64>()
    })
}

#[track_caller]
fn assert_moments(fit: &Fit, mean: f64, sd: f64) -> Summary {
    let summary = fit.summary();
    for column in &summary.columns {
        let errors = [
            (column.mean - mean) / column.mcse_mean.unwrap(),
            (column.sd - sd) / column.mcse_sd.unwrap(),
        ];
        assert!(
            errors.iter().all(|error| error.abs() < 4.5),
            "{}: {errors:?}\n{summary}",
            column.name
        );
    }
    summary
}

fn gradients_per_draw(fit: &Fit) -> f64 {
    fit.summary().sampler.unwrap().gradients as f64 / fit.draws().len() as f64
}

#[test]
fn steps_stay_long_in_many_normal_dimensions() {
    // A plain leapfrog would need 15 steps a draw here.
    let fit = Nuts::new().sample(&standard_normal(1000)).unwrap();
    assert!(gradients_per_draw(&fit) < 4.0);
    let squares: Vec<f64> = fit
        .draws()
        .rows()
        .map(|row| row.iter().map(|x| x * x).sum())
        .collect();
    let chains = squares.chunks(1000).map(<[f64]>::to_vec).collect();
    assert_moments(
        &Draws::from_columns(&["chi_squared"], chains)
            .unwrap()
            .into(),
        1000.0,
        2000_f64.sqrt(),
    );
}

#[test]
fn a_long_run_matches_a_skewed_density_closely() {
    // The log of a gamma variable with shape 2 has mean 1 − γ and variance π²/6 − 1.
    let density = Density::new(2, |x, gradient| {
        for (derivative, x) in gradient.iter_mut().zip(x) {
            *derivative = 2.0 - x.exp();
        }
        x.iter().map(|x| 2.0 * x - x.exp()).sum()
    });
    for fit in [
        Nuts::new().draws(100_000).sample(&density),
        Independence::new().draws(100_000).sample(&density),
    ] {
        assert_moments(&fit.unwrap(), 0.422_784_335_098_467, 0.803_077_870_974_058);
    }
}

#[test]
fn every_metric_is_exact_and_the_default_removes_correlation() {
    let density = autoregression(20, 0.98);
    let [auto, diagonal, low_rank, dense] = [
        Metric::Auto,
        Metric::Diagonal,
        Metric::LowRank(3),
        Metric::Dense,
    ]
    .map(|metric| {
        let fit = Nuts::new().metric(metric).sample(&density).unwrap();
        assert_moments(&fit, 0.0, 1.0);
        gradients_per_draw(&fit)
    });
    assert!(
        auto < 10.0 && dense < 10.0 && low_rank < 0.6 * diagonal && auto < 0.4 * diagonal,
        "{auto} {diagonal} {low_rank} {dense}"
    );
}

#[test]
fn a_stiff_direction_is_found_with_fewer_draws_than_dimensions() {
    let m = Model::new();
    m.observe(
        "total",
        0.0,
        Normal::new(m.vector("x", 400, Normal::new(0.0, 1.0)).sum(), 0.2),
    );
    let fit = Nuts::new().sample(&m.build().unwrap()).unwrap();
    assert_moments(&fit, 0.0, (1.0 - 1.0 / 400.04_f64).sqrt());
    assert!(
        gradients_per_draw(&fit) < 32.0,
        "{}",
        gradients_per_draw(&fit)
    );
}

#[test]
fn a_start_with_zero_gradient_samples() {
    assert_moments(
        &Nuts::new()
            .start(Start::At(vec![vec![0.0; 100]]))
            .sample(&standard_normal(100))
            .unwrap(),
        0.0,
        1.0,
    );
}

#[test]
fn a_posterior_far_from_the_origin_is_reached_from_any_kind_of_start() {
    let m = Model::new();
    m.vector("x", 2, Normal::new(1e5, 0.01));
    let model = m.build().unwrap();
    for start in [
        Start::Random,
        Start::Optimized,
        Start::At(vec![model.position_of(&[("x", &[1e5, 1e5])]).unwrap()]),
    ] {
        assert_moments(
            &Nuts::new().start(start.clone()).sample(&model).unwrap(),
            1e5,
            0.01,
        );
        assert_moments(
            &Independence::new().start(start).sample(&model).unwrap(),
            1e5,
            0.01,
        );
    }
}

#[test]
fn a_density_that_is_impossible_almost_everywhere_says_why_and_takes_a_start() {
    let m = Model::new();
    m.observe(
        "y",
        &[1e5, 1e5 + 0.5],
        Uniform::new(m.param("low", Flat), 1e5 + 1.0).above(-1e9),
    );
    m.observe("z", 1e5 - 1.0, Uniform::new(m.param("other", Flat), 1e5));
    m.term("fence", -(m.param("third", Flat) - 1e8).sqrt());
    let model = m.build().unwrap();
    let error = Nuts::new().sample(&model).unwrap_err().to_string();
    assert!(
        error.starts_with("no usable start in 200 tries: the log density of `fence` is NaN"),
        "{error}"
    );
    let fit = Nuts::new()
        .draws(10)
        .warmup(20)
        .start(Start::At(vec![vec![99_999.0, 99_998.0, 1e8 + 1.0]]))
        .sample(&model);
    assert_eq!(fit.unwrap().draws().len(), 40);

    let broken = Density::new(2, |_, gradient| {
        gradient.copy_from_slice(&[0.0, f64::NAN]);
        0.0
    });
    assert!(
        Nuts::new()
            .sample(&broken)
            .unwrap_err()
            .to_string()
            .contains("coordinate 1 of the gradient is NaN")
    );
}

#[test]
fn turns_are_found_at_every_fixed_step_size() {
    for step in 5..=60 {
        let step_size = 0.01 * f64::from(step);
        let fit = Nuts::new()
            .chains(1)
            .warmup(0)
            .draws(100)
            .step_size(step_size)
            .sample(&standard_normal(100))
            .unwrap();
        let steps = fit
            .statistics()
            .unwrap()
            .column("gradients")
            .unwrap()
            .into_iter()
            .fold(0.0, f64::max);
        // Half an orbit takes time π, and doubling can overshoot that twice over.
        assert!(
            steps * step_size < 4.5 * std::f64::consts::PI,
            "{steps} steps of {step_size}"
        );
    }
}

#[test]
fn any_length_of_warmup_gives_a_usable_step_size() {
    for warmup in [0, 1, 2, 10, 19, 50, 149] {
        let fit = Nuts::new()
            .warmup(warmup)
            .sample(&standard_normal(5))
            .unwrap();
        assert!(
            assert_moments(&fit, 0.0, 1.0).min_ess_bulk() > Some(400.0),
            "{warmup}"
        );
    }
}

#[test]
fn a_funnel_is_reported() {
    let m = Model::new();
    m.vector(
        "x",
        9,
        Normal::new(0.0, m.param("log_scale", Normal::new(0.0, 3.0)).exp()),
    );
    assert!(
        !Nuts::new()
            .sample(&m.build().unwrap())
            .unwrap()
            .summary()
            .warnings
            .is_empty()
    );
}

#[test]
fn the_independence_sampler_weighs_two_peaks() {
    let two_peaks = Density::without_gradient(1, |x| {
        (0.75 * (-8.0 * (x[0] - 1.5).powi(2)).exp() + 0.25 * (-8.0 * (x[0] + 1.5).powi(2)).exp())
            .ln()
    });
    let fit = Independence::new()
        .start(Start::At(vec![vec![-1.0], vec![1.0]]))
        .sample(&two_peaks)
        .unwrap();
    assert!(
        assert_moments(&fit, 0.75, 1.75_f64.sqrt())
            .warnings
            .is_empty()
    );
}

#[test]
fn the_independence_sampler_says_when_its_proposal_is_poor() {
    let banana = Density::without_gradient(12, |x| {
        x.chunks(2)
            .map(|pair| -0.5 * pair[0] * pair[0] - 50.0 * (pair[1] - pair[0] * pair[0]).powi(2))
            .sum()
    });
    let summary = Independence::new().sample(&banana).unwrap().summary();
    assert!(
        summary
            .warnings
            .iter()
            .any(|warning| matches!(warning, Warning::PoorProposal { .. })),
        "{summary}"
    );
    assert!(matches!(
        Independence::new().sample(&Density::without_gradient(1, |_| 0.0)),
        Err(Error::NoProposal)
    ));
}

#[test]
fn bad_settings_are_errors() {
    let settings = [
        Nuts::new().chains(0),
        Nuts::new().draws(0),
        Nuts::new().draws(usize::MAX),
        Nuts::new().thin(0),
        Nuts::new().max_depth(99),
        Nuts::new().target_acceptance(1.0),
        Nuts::new().step_size(f64::NAN),
        Nuts::new().keep(&["y"]),
        Nuts::new().start(Start::At(vec![vec![0.0]])),
    ];
    for nuts in settings {
        assert!(
            matches!(
                nuts.sample(&standard_normal(2)),
                Err(Error::Input(_) | Error::Draws(_))
            ),
            "{nuts:?}"
        );
    }
    assert!(Nuts::new().sample(&standard_normal(0)).is_err());
}

/// Peaks at −20 and 20 that hold a quarter and three quarters of the mass, and a Metropolis move between them.
#[derive(Clone)]
struct FarPeaks;

impl wherenext_mcmc::LogDensity for FarPeaks {
    fn dimension(&self) -> usize {
        1
    }

    fn value_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> f64 {
        let offset = position[0] - 20.0_f64.copysign(position[0]);
        gradient[0] = -offset;
        -0.5 * offset * offset + if position[0] > 0.0 { 3.0_f64.ln() } else { 0.0 }
    }

    fn jump(&mut self, position: &[f64], rng: &mut dyn wherenext_traits::Rng) -> Option<Vec<f64>> {
        let is_accepted = position[0] < 0.0 || rng.next_u32() < u32::MAX / 3;
        is_accepted.then(|| vec![-position[0]])
    }
}

#[test]
fn a_densitys_own_jumps_carry_chains_between_far_peaks() {
    let fit = wherenext_mcmc::Nuts::new()
        .seed(1)
        .sample(&FarPeaks)
        .unwrap();
    let values = fit.draws().column("x[0]").unwrap();
    for chain in values.chunks(fit.draws().draws_per_chain()) {
        let share = chain.iter().filter(|&&value| value > 0.0).count() as f64 / chain.len() as f64;
        assert!(
            (share - 0.75).abs() < 4.0 * (0.75 * 0.25 / chain.len() as f64).sqrt(),
            "{share}"
        );
    }
}
