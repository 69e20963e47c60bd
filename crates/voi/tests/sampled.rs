//! Plans on simulated draws of a field, against the field that they were drawn from.

use faer::Mat;
use wherenext_numerics::linalg::{Cholesky, symmetric_eigen};
use wherenext_numerics::normal;
use wherenext_numerics::stream::stream;
use wherenext_traits::{Draws, Estimate, Variable};
use wherenext_voi::*;

const NOISE: f64 = 0.1;

type Transform = fn(f64) -> f64;

/// A field of variance 1 on a square grid, with a Matérn 3/2 correlation.
struct Truth {
    means: Vec<f64>,
    field: GaussianField,
    factor: Cholesky,
}

impl Truth {
    /// `range` is in cells, and the means swing by `relief` about 0.
    fn new(places: usize, range: f64, relief: f64) -> Self {
        let side = (places as f64).sqrt().ceil() as usize;
        let point = |place: usize| [(place % side) as f64, (place / side) as f64];
        let covariance = |a: usize, b: usize| {
            let [a, b] = [a, b].map(point);
            let distance = 3_f64.sqrt() * (a[0] - b[0]).hypot(a[1] - b[1]) / range;
            (1.0 + distance) * (-distance).exp()
        };
        let mean = |[x, y]: [f64; 2]| {
            relief * (7.0 * x / side as f64).sin() * (5.0 * y / side as f64).cos()
        };
        let means: Vec<f64> = (0..places).map(point).map(mean).collect();
        Self {
            field: GaussianField::new(&means, covariance).unwrap(),
            factor: Cholesky::of(Mat::from_fn(places, places, covariance).as_ref()).unwrap(),
            means,
        }
    }

    fn draws(&self, count: usize, seed: u64) -> Vec<Vec<f64>> {
        let draw = |index| {
            let departures = self.factor.draw(&mut stream(seed, index));
            departures
                .iter()
                .zip(&self.means)
                .map(|(departure, mean)| mean + departure)
                .collect()
        };
        (0..count).map(draw).collect()
    }

    /// The promised worth of five sites chosen on `field`, and what they are really worth.
    fn promised_and_real(&self, field: &dyn FieldEnsemble, line: f64, noise: f64) -> [f64; 2] {
        let plan = Placement::new(field, Threshold::above(line), noise)
            .unwrap()
            .choose(5)
            .unwrap();
        let real = Placement::new(&self.field, Threshold::above(0.0), NOISE).unwrap();
        [
            plan.worth().value,
            real.joint_value(plan.sites()).unwrap().value,
        ]
    }
}

fn mapped(draws: &[Vec<f64>], function: Transform) -> Vec<Vec<f64>> {
    draws
        .iter()
        .map(|draw| draw.iter().copied().map(function).collect())
        .collect()
}

fn sample_covariance(draws: &[Vec<f64>]) -> (Vec<f64>, Mat<f64>) {
    let count = draws.len() as f64;
    let mean = |place: usize| draws.iter().map(|draw| draw[place]).sum::<f64>() / count;
    let means: Vec<f64> = (0..draws[0].len()).map(mean).collect();
    let centred = Mat::from_fn(draws.len(), means.len(), |draw, place| {
        (draws[draw][place] - means[place]) / (count - 1.0).sqrt()
    });
    (
        means,
        wherenext_numerics::linalg::product(centred.transpose(), centred.as_ref()),
    )
}

fn untapered(draws: &[Vec<f64>]) -> GaussianField {
    let (means, covariance) = sample_covariance(draws);
    GaussianField::new(&means, |a, b| covariance[(a, b)]).unwrap()
}

fn chances(field: &SampledField, line: f64) -> Vec<f64> {
    Outlook::of(field, &Threshold::above(line))
        .unwrap()
        .probabilities
}

/// Requires each of `chances` to be within four binomial standard errors.
fn assert_chances(chances: &[f64], exact: impl Fn(usize) -> f64, draws: usize) {
    for (place, chance) in chances.iter().enumerate() {
        let exact = exact(place);
        let error = (exact * (1.0 - exact) / draws as f64).sqrt();
        assert!(
            (chance - exact).abs() <= 4.0 * error,
            "{place}: {chance}, not {exact}"
        );
    }
}

#[test]
fn covariances_are_definite_and_keep_the_variances() {
    for range in [0.3, 2.0, 20.0] {
        let mut draws = Truth::new(300, range, 1.0).draws(40, 1);
        draws.iter_mut().for_each(|draw| draw[7] = 0.1);
        let field = SampledField::new(&draws).unwrap();
        let places: Vec<usize> = (0..300).collect();
        let mut entries = vec![0.0; 300 * 300];
        field.covariances(0, &places, &places, &mut entries);
        let matrix = Mat::from_fn(300, 300, |a, b| entries[a * 300 + b]);

        let (_, sample) = sample_covariance(&draws);
        assert!((0..300).all(|a| (matrix[(a, a)] - sample[(a, a)]).abs() < 1e-12));
        assert!((&matrix - matrix.transpose()).norm_max() < 1e-12);
        assert!(symmetric_eigen(matrix.as_ref()).unwrap().0[0] > -1e-10);

        let mut block = [0.0; 4];
        field.covariances(0, &[299, 3], &[3, 298], &mut block);
        let whole = [(299, 3), (299, 298), (3, 3), (3, 298)].map(|pair| matrix[pair]);
        approx::assert_abs_diff_eq!(block[..], whole, epsilon = 1e-12);
    }
}

#[test]
fn few_draws_do_not_flatter_a_plan() {
    let truth = Truth::new(400, 1.5, 2.0);
    let mut ratios = Vec::new();
    for seed in 0..6 {
        let field = SampledField::new(&truth.draws(50, seed)).unwrap();
        let [promised, real] = truth.promised_and_real(&field, 0.0, NOISE);
        ratios.push(promised / real);
    }
    let ratio = Estimate::mean_of(&ratios);
    assert!((ratio.value - 1.0).abs() < 0.25, "{ratio}");

    let [promised, real] = truth.promised_and_real(&untapered(&truth.draws(50, 0)), 0.0, NOISE);
    assert!(promised > 1.5 * real, "{promised} against {real}");
}

#[test]
fn repeated_draws_count_as_fewer() {
    let draws = Truth::new(200, 0.05, 0.0).draws(100, 2);
    let sticky: Vec<_> = draws.iter().flat_map(|draw| [draw; 5]).collect();
    let field = SampledField::new(&sticky).unwrap();
    let others: Vec<usize> = (1..200).collect();
    let mut covariances = vec![0.0; 199];
    field.covariances(0, &[0], &others, &mut covariances);
    // The places are independent. Untapered, the sum would be about 199 / 100.
    assert!(covariances.iter().map(|value| value * value).sum::<f64>() < 0.5);
}

#[test]
fn skewed_draws_are_refused_as_normal_and_right_otherwise() {
    let truth = Truth::new(36, 2.0, 1.0);
    let normal_draws = truth.draws(2000, 3);
    let functions: [(Transform, _); 3] = [
        (f64::exp, Some(Scale::Log)),
        (|x| 1.0 / (1.0 + (3.0 - x).exp()), Some(Scale::Logit)),
        (|x| x.max(0.0).powi(2), None),
    ];
    for (function, scale) in functions {
        let draws = mapped(&normal_draws, function);
        assert!(matches!(
            SampledField::new(&draws),
            Err(Error::NotNormal { .. })
        ));

        let line = function(0.5);
        let exact = |place: usize| normal::cdf(truth.means[place] - 0.5);
        assert_chances(
            &chances(&SampledField::near_line(&draws, line).unwrap(), line),
            exact,
            2000,
        );
        if let Some(scale) = scale {
            let field = SampledField::on_scale(&draws, scale).unwrap();
            assert_chances(&chances(&field, line), exact, 2000);
            assert_chances(&chances(&field, -1.0), |_| 1.0, 2000);
        }
    }
}

#[test]
fn noise_near_a_line_is_in_the_draws_own_units() {
    let truth = Truth::new(36, 2.0, 1.0);
    let mut ratios = Vec::new();
    for seed in 0..5 {
        let draws = mapped(&truth.draws(1000, seed), |x| 50.0 * (0.5 * x).exp());
        let field = SampledField::near_line(&draws, 50.0).unwrap();
        // At the line, the values rise by 25 for each unit of the true field.
        let [promised, real] = truth.promised_and_real(&field, 50.0, 625.0 * NOISE);
        ratios.push(promised / real);
    }
    let ratio = Estimate::mean_of(&ratios);
    assert!((ratio.value - 1.0).abs() < 0.05, "{ratio}");
}

#[test]
fn two_peaks_become_two_members() {
    let mut draws = Truth::new(25, 1.0, 0.0).draws(1000, 4);
    for draw in draws.iter_mut().step_by(4) {
        draw.iter_mut().for_each(|value| *value += 6.0);
    }
    let field = SampledField::new(&draws).unwrap();
    assert_eq!(field.members(), 2);
    for line in [0.0, 3.0, 6.5] {
        let exact = 0.75 * normal::cdf(-line) + 0.25 * normal::cdf(6.0 - line);
        assert_chances(&chances(&field, line), |_| exact, 1000);
    }
}

#[test]
fn normal_draws_are_seldom_refused_or_parted() {
    let truth = Truth::new(2, 50.0, 0.0);
    for count in [30, 100, 1000] {
        let is_plain = |&seed: &u64| {
            SampledField::new(&truth.draws(count, seed)).is_ok_and(|field| field.members() == 1)
        };
        let plain = (0..300).filter(is_plain).count();
        assert!(plain >= 297, "{plain} with {count} draws");
    }
}

#[test]
fn a_samplers_variable_is_read_and_mistakes_are_named() {
    let mut rows = Truth::new(4, 1.0, 1.0).draws(60, 5);
    let variables = vec![Variable::scalar("other"), Variable::vector("level", 3)];
    let draws = Draws::new(variables, vec![rows.concat()]).unwrap();
    let level: Vec<&[f64]> = rows.iter().map(|row| &row[1..]).collect();
    let field = SampledField::from_draws(&draws, "level").unwrap();
    assert_eq!(
        chances(&field, 0.0),
        chances(&SampledField::new(&level).unwrap(), 0.0)
    );

    let message = |result: Result<SampledField, Error>| result.unwrap_err().to_string();
    assert_eq!(
        message(SampledField::from_draws(&draws, "depth")),
        "the draws have no `depth`"
    );
    assert_eq!(
        message(SampledField::new(&rows[..5])),
        "the number of draws is 5, but must be at least 30"
    );
    rows[9][2] = f64::NAN;
    assert!(message(SampledField::new(&rows)).starts_with("in draw 9, its values[2] is NaN"));
}

/// Prints promised over real worth, and real over the best. `cargo test` shows it with `--nocapture`.
#[test]
#[ignore = "takes minutes"]
fn promised_worth_holds_over_sizes() {
    for (places, range, relief) in [
        (20, 1.5, 2.0),
        (200, 2.0, 2.0),
        (400, 2.0, 0.0),
        (2000, 1.5, 2.0),
        (2000, 6.0, 2.0),
    ] {
        let truth = Truth::new(places, range, relief);
        let [_, best] = truth.promised_and_real(&truth.field, 0.0, NOISE);
        let [promised, real] =
            truth.promised_and_real(&untapered(&truth.draws(50, 50)), 0.0, NOISE);
        println!(
            "{places} places, range {range}: {:.2} from 50 draws, untapered",
            promised / real
        );
        for count in [50, 200, 1000, 4000] {
            let field = SampledField::new(&truth.draws(count, count as u64)).unwrap();
            let [promised, real] = truth.promised_and_real(&field, 0.0, NOISE);
            println!(
                "  {count} draws: {:.2}, {:.2}",
                promised / real,
                real / best
            );
            // Four standard errors of a variance from this many draws.
            assert!((promised / real - 1.0).abs() < 4.0 * (2.0 / count as f64).sqrt());
        }
    }
}
