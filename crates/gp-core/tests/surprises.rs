//! Readings that the prior did not expect: doubted alone, and believed when they agree.

use approx::assert_abs_diff_eq;
use wherenext_gp_core::{FieldPrior, Kernel, OnlineBelief};
use wherenext_numerics::stream::{standard_normal, stream};
use wherenext_survey_models::StudentNoise;
use wherenext_traits::{Belief, Estimate};

type Robust = OnlineBelief<StudentNoise>;

const SITE: usize = 101;
const NOISE_SD: f64 = 0.3;

/// A road with a place every 250 m, and a field far too smooth for a spike.
fn fresh(places: usize) -> Robust {
    let road: Vec<[f64; 1]> = (0..places).map(|step| [0.25 * step as f64]).collect();
    let prior = FieldPrior::around(&road, 0.7, 5.0, [0.0, 1.0]).scatter(0.05);
    OnlineBelief::new(prior, StudentNoise::new(8.0, NOISE_SD).unwrap()).unwrap()
}

/// Simulated readings of zero.
fn read_quiet(belief: &mut Robust, places: impl Iterator<Item = usize>) {
    let mut rng = stream(1, 0);
    for place in places {
        belief
            .observe(place, NOISE_SD * standard_normal(&mut rng))
            .unwrap();
    }
}

fn quiet() -> Robust {
    let mut belief = fresh(200);
    read_quiet(&mut belief, (0..200).step_by(8));
    belief
}

fn read(belief: &mut Robust, place: usize, values: &[f64]) {
    for &value in values {
        belief.observe(place, value).unwrap();
    }
}

#[track_caller]
fn assert_mean(belief: &Robust, place: usize, expected: f64) {
    assert_abs_diff_eq!(
        belief.prediction().means[place],
        expected,
        epsilon = 2.0 * NOISE_SD
    );
}

#[test]
fn readings_that_agree_are_believed_at_any_size_and_a_lone_one_is_not() {
    for height in [4.0, -6.0, 50.0, 1e4] {
        let mut belief = quiet();
        read(&mut belief, SITE, &[height]);
        assert_mean(&belief, SITE, 0.0);
        assert!(belief.anomalies().is_empty());

        read(&mut belief, SITE, &[height + 0.2, height - 0.2]);
        assert_mean(&belief, SITE, height);
        assert_eq!(belief.anomalies(), [SITE]);
        for read_quiet in [88, 96, 104, 112] {
            assert_mean(&belief, read_quiet, 0.0);
        }

        let sds: Vec<f64> = belief
            .prediction()
            .latent_variances
            .iter()
            .map(|v| v.sqrt())
            .collect();
        assert!(
            sds[SITE - 1] > 2.0 * sds[SITE - 40],
            "the next place is in doubt"
        );
    }
}

#[test]
fn wild_readings_that_disagree_or_are_outnumbered_or_far_apart_are_doubted() {
    let mut belief = quiet();
    read(&mut belief, SITE, &[6.0, -6.0, 15.0]);
    read(&mut belief, 40, &[0.1, -0.1, 6.0, 6.1]);
    read(&mut belief, 10, &[6.0]);
    read(&mut belief, 170, &[6.0]);
    assert!(belief.anomalies().is_empty());
    for place in [SITE, 40, 10, 170] {
        assert_mean(&belief, place, 0.0);
    }
}

#[test]
fn neighbouring_places_bear_one_another_out() {
    let mut belief = quiet();
    let spike = [(99, 7.6), (100, 8.3), (101, 8.0)];
    for (place, value) in spike {
        read(&mut belief, place, &[value]);
    }
    for (place, value) in spike {
        assert_mean(&belief, place, value);
    }
}

#[test]
fn the_order_of_the_readings_does_not_matter_however_long_the_survey() {
    let elsewhere = || (0..200).filter(|place: &usize| place.abs_diff(SITE) > 1);
    for before in 0..=4 {
        let mut belief = fresh(200);
        read(&mut belief, SITE, &vec![6.0; before]);
        read_quiet(&mut belief, elsewhere());
        read(&mut belief, SITE, &vec![6.0; 4 - before]);
        assert_mean(&belief, SITE, 6.0);
        assert_mean(&belief, SITE + 3, 0.0);
    }
}

#[test]
fn a_wild_reading_that_was_accepted_long_ago_can_be_overruled() {
    let road: Vec<[f64; 1]> = (0..100).map(|km| [f64::from(km)]).collect();
    let prior = FieldPrior::new(Kernel::Matern52, &road, 3.0, 0.3, [0.0, 0.1]);
    let mut belief = OnlineBelief::new(prior, StudentNoise::new(4.0, NOISE_SD).unwrap()).unwrap();
    read(&mut belief, 0, &[6.0]);
    read_quiet(&mut belief, 1..100);
    assert_mean(&belief, 0, 6.0);
    read(&mut belief, 0, &[0.1, -0.1, 0.0]);
    assert_mean(&belief, 0, 0.0);
}

#[test]
fn a_lone_reading_that_was_accepted_long_ago_is_doubted_once_its_neighbours_are_read() {
    let road: Vec<[f64; 1]> = (0..200).map(|km| [f64::from(km)]).collect();
    let prior = FieldPrior::new(Kernel::Matern52, &road, 3.0, 20.0, [0.0, 0.1]);
    let mut belief = OnlineBelief::new(prior, StudentNoise::new(8.0, NOISE_SD).unwrap()).unwrap();
    read(&mut belief, 5, &[5.0]);
    read_quiet(&mut belief, 100..200);
    assert_mean(&belief, 5, 5.0);
    read_quiet(&mut belief, [3, 7, 4, 6, 2, 8, 1, 9].into_iter());
    assert_mean(&belief, 5, 0.0);
    assert!(belief.noise_variances()[0][0] > 10.0 * NOISE_SD * NOISE_SD);
}

#[test]
fn heavy_tailed_noise_alone_makes_no_anomaly() {
    let mut belief = fresh(200);
    let mut rng = stream(2, 0);
    for reading in 0..600 {
        let chi_square: f64 = (0..8).map(|_| standard_normal(&mut rng).powi(2)).sum();
        let noise = NOISE_SD * standard_normal(&mut rng) / (chi_square / 8.0).sqrt();
        belief.observe(reading * 37 % 200, noise).unwrap();
    }
    assert!(belief.anomalies().is_empty());
}

fn spiked() -> Robust {
    let road: Vec<[f64; 1]> = (0..12).map(|km| [f64::from(km)]).collect();
    let prior = FieldPrior::new(Kernel::Matern52, &road, 0.5, 8.0, [0.0, 1.0]);
    let mut belief = OnlineBelief::new(prior, StudentNoise::new(8.0, NOISE_SD).unwrap()).unwrap();
    for place in [0, 2, 8, 10] {
        read(&mut belief, place, &[0.1]);
    }
    read(&mut belief, 5, &[7.0, 7.2]);
    belief
}

#[test]
fn an_anomaly_is_drawn_saved_and_taken_back() {
    let mut belief = spiked();
    let expected = belief.prediction();
    let draws = belief.draw(20_000, &mut stream(3, 0)).unwrap();
    for place in 0..12 {
        let square = |draw: &Vec<f64>| (draw[place] - expected.means[place]).powi(2);
        let squares: Vec<f64> = draws.iter().map(square).collect();
        assert!(Estimate::mean_of(&squares).agrees_with(expected.latent_variances[place], 4.0));
    }

    let saved = serde_json::to_string(&belief).unwrap();
    for text in [&saved, include_str!("data/belief.v2.json")] {
        let opened: Robust = serde_json::from_str(text).unwrap();
        assert_eq!(opened.anomalies(), [5]);
        assert_abs_diff_eq!(
            opened.prediction().means[..],
            expected.means[..],
            epsilon = 1e-9
        );
    }

    belief.retract(5).unwrap();
    assert!(belief.anomalies().is_empty());
}
