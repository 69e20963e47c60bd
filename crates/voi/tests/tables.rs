//! Values from a table of draws, against closed forms and R's voi.

use approx::assert_relative_eq;
use rand::RngExt;
use rand_distr::Binomial;
use wherenext_numerics::normal;
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_voi::table::*;

#[path = "tables/shapes.rs"]
mod shapes;

const DRAWS: usize = 20_000;

fn columns<const N: usize>(seed: u64) -> [Vec<f64>; N] {
    let mut rng = stream(seed, 0);
    [(); N].map(|()| (0..DRAWS).map(|_| standard_normal(&mut rng)).collect())
}

fn against_nothing(gain: impl Fn(usize) -> f64) -> NetBenefits {
    NetBenefits::new(&[
        vec![1e5; DRAWS],
        (0..DRAWS).map(|draw| 1e5 + gain(draw)).collect(),
    ])
    .unwrap()
}

#[test]
fn the_closed_form_has_growing_gains_and_ranks_hopeless_cases() {
    let unlikely = NormalPayoff::new(-2.0, 1.0).unwrap();
    assert_relative_eq!(
        [1, 2, 3].map(|count| unlikely.evsi(4.0, count).unwrap())[..],
        [3.557e-7, 3.892e-5, 2.057e-4],
        max_relative = 3e-4
    );
    let logs = [10.0, 20.0, 30.0, 70.7, 70.72, 1e6].map(|gap| {
        NormalPayoff::new(gap, 1.0)
            .unwrap()
            .log_evsi(1.0, 1)
            .unwrap()
    });
    assert!(logs.windows(2).all(|pair| pair[0] > pair[1]) && logs[5].is_finite());
    // Either side of where the series takes over, the slope in the gap is −2·gap − 2/gap.
    assert_relative_eq!(
        (logs[4] - logs[3]) / 0.02,
        -2.0 * 70.71 - 2.0 / 70.71,
        max_relative = 1e-6
    );
    assert_eq!(
        (
            unlikely.evsi(4.0, 0),
            unlikely.evsi(0.0, 1),
            NormalPayoff::new(0.0, 0.0).unwrap().evpi()
        ),
        (Ok(0.0), Ok(unlikely.evpi()), 0.0)
    );
}

#[test]
fn evppi_of_one_to_six_parameters_matches_the_normal_closed_form() {
    let x = columns::<7>(1);
    let table = against_nothing(|draw| 0.5 + x.iter().map(|column| column[draw]).sum::<f64>());
    assert!(
        table
            .evpi()
            .agrees_with(NormalPayoff::new(0.5, 7.0_f64.sqrt()).unwrap().evpi(), 4.0)
    );
    for count in 1..=6 {
        // Skewed and rescaled, which must make no difference.
        let known: Vec<Vec<f64>> = x[..count]
            .iter()
            .map(|column| column.iter().map(|x| 1e6 + 1e3 * (0.4 * x).exp()).collect())
            .collect();
        let evppi = table.evppi(&known).unwrap();
        assert!(
            evppi.agrees_with(
                NormalPayoff::new(0.5, (count as f64).sqrt())
                    .unwrap()
                    .evpi(),
                4.0
            ),
            "{count}: {evppi}"
        );
    }
}

#[test]
fn curves_interactions_and_third_options_are_found_and_noise_is_not() {
    let [a, b, noise, unrelated] = columns::<4>(2);
    let curved = against_nothing(|draw| a[draw].powi(2) - 1.0 + noise[draw]);
    assert!(
        curved
            .evppi(&[&a])
            .unwrap()
            .agrees_with(2.0 * normal::density(1.0), 4.0)
    );
    let wavy = against_nothing(|draw| (2.0 * a[draw]).sin());
    assert!(
        wavy.evppi(&[&a, &b, &noise, &unrelated])
            .unwrap()
            .agrees_with(wavy.evpi().value, 4.0)
    );
    let product = against_nothing(|draw| a[draw] * b[draw] + noise[draw]);
    assert!(
        product
            .evppi(&[&a, &b])
            .unwrap()
            .agrees_with(std::f64::consts::FRAC_1_PI, 4.0)
    );
    assert!(product.evppi(&[&unrelated]).unwrap().agrees_with(0.0, 4.0));
    assert!(product.evppi(&[vec![3.0; DRAWS]]).unwrap().value < 1e-9);
    assert!(
        product
            .evppi(&[&a, &a, &b])
            .unwrap()
            .agrees_with(std::f64::consts::FRAC_1_PI, 4.0)
    );

    let option = |sign: f64| {
        (0..DRAWS)
            .map(|draw| sign * a[draw] + noise[draw] - sign.abs())
            .collect::<Vec<_>>()
    };
    let three = NetBenefits::new(&[option(1.0), option(0.0), option(-1.0)]).unwrap();
    let signs: Vec<f64> = a.iter().map(|a| f64::from(*a > 1.0)).collect();
    let one_side = NormalPayoff::new(-1.0, 1.0).unwrap().evpi();
    assert!(
        three.best_option() == 1 && three.evppi(&[&a]).unwrap().agrees_with(2.0 * one_side, 4.0)
    );
    assert!(three.evppi(&[signs]).unwrap().agrees_with(one_side, 4.0));
}

#[test]
fn the_standard_error_matches_the_scatter() {
    let truth = NormalPayoff::new(0.3, 1.0).unwrap().evpi();
    let squared_score = |seed: u64| {
        let [a, noise] = columns::<2>(seed);
        let evppi = against_nothing(|draw| 0.3 + a[draw] + 3.0 * noise[draw])
            .evppi(&[&a])
            .unwrap();
        ((evppi.value - truth) / evppi.standard_error).powi(2)
    };
    assert!(
        wherenext_traits::Estimate::mean_of(&(10..110).map(squared_score).collect::<Vec<_>>())
            .agrees_with(1.0, 3.0)
    );
}

#[test]
fn the_best_sample_size_is_that_of_the_closed_form() {
    let ([effect], sizes, cost) = (columns::<1>(3), [1, 10, 100, 1000], |size: usize| {
        20.0 + 0.5 * size as f64
    });
    let table = against_nothing(|draw| effect[draw] - 0.2);
    let simulated = table
        .study_sizes(&sizes, 1000.0, cost, 4, |size, draw, rng| {
            [effect[draw] + 5.0 * standard_normal(rng) / (size as f64).sqrt()]
        })
        .unwrap();
    let closed = NormalPayoff::new(-0.2, 1.0)
        .unwrap()
        .study_sizes(&sizes, 1000.0, cost, 25.0)
        .unwrap();
    assert!(
        simulated
            .sizes
            .iter()
            .zip(&closed.sizes)
            .all(|(ours, exact)| ours.net_benefit.agrees_with(exact.net_benefit.value, 4.0))
    );
    assert_eq!(
        [&simulated, &closed].map(|sizes| sizes.best().unwrap().size),
        [100; 2]
    );
    assert_eq!(
        NormalPayoff::new(-0.2, 1.0)
            .unwrap()
            .study_sizes(&sizes, 1.0, cost, 25.0)
            .unwrap()
            .best(),
        None
    );
    assert!(
        table.evsi(0, |_, _| [f64::NAN]).is_err()
            && table.evppi(&[[1.0; 5]]).is_err()
            && NetBenefits::new(&[[1.0; 5]]).is_err()
    );
}

#[test]
#[ignore = "needs the reference folder, named by WHERENEXT_REFERENCE"]
fn the_chemotherapy_model_matches_r() {
    let folder = std::path::PathBuf::from(std::env::var_os("WHERENEXT_REFERENCE").unwrap())
        .join("reference/decision-value");
    let [text, answers] = ["chemotherapy.csv", "chemotherapy.json"]
        .map(|name| std::fs::read_to_string(folder.join(name)).unwrap());
    let answers: serde_json::Value = serde_json::from_str(&answers).unwrap();
    let column = |name: &str| -> Vec<f64> {
        let at = text
            .lines()
            .next()
            .unwrap()
            .split(',')
            .position(|cell| cell.trim_matches('"') == name)
            .unwrap();
        text.lines()
            .skip(1)
            .map(|line| line.split(',').nth(at).unwrap().parse().unwrap())
            .collect()
    };
    let table =
        NetBenefits::new(&[column("net_benefit_standard"), column("net_benefit_novel")]).unwrap();
    assert!((table.evpi().value - answers["evpi"].as_f64().unwrap()).abs() < 1e-4);
    let assert_close = |ours: wherenext_traits::Estimate, theirs: &serde_json::Value| {
        let theirs = theirs.as_f64().unwrap();
        println!("{ours:.2} against {theirs}");
        assert!((ours.value / theirs - 1.0).abs() < 0.03 || ours.agrees_with(theirs, 2.0));
    };
    for (names, theirs) in answers["evppi"].as_object().unwrap() {
        assert_close(
            table
                .evppi(&names.split('+').map(column).collect::<Vec<_>>())
                .unwrap(),
            theirs,
        );
    }
    let risks = column("p_side_effects_t2");
    for study in answers["evsi_binomial_study_of_p_side_effects_t2"]
        .as_array()
        .unwrap()
    {
        let patients = study["n"].as_u64().unwrap();
        assert_close(
            table
                .evsi(1, |draw, rng| {
                    [rng.sample(Binomial::new(patients, risks[draw]).unwrap()) as f64]
                })
                .unwrap(),
            &study["mean"],
        );
    }
}
