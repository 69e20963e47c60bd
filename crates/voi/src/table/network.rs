//! A small neural network, for shapes that are not sums of products, such as a kink along a
//! diagonal.

use faer::{Mat, MatRef};
use rand::RngExt;
use wherenext_numerics::linalg::{multiply, product};
use wherenext_numerics::stream::{Stream, standard_normal};

/// The units in each of the two hidden layers. The last is a constant.
const UNITS: usize = 32;
/// The squared width of the rounded corner in each unit's ramp.
const CORNER: f32 = 0.25;
const BATCH: usize = 64;
/// Adam's step size and its memories of the gradient and its square.
const STEP_SIZE: f32 = 0.01;
const GRADIENT_MEMORY: f32 = 0.9;
const SQUARE_MEMORY: f32 = 0.99;
/// Keeps a step finite where the gradient vanishes.
const LEAST_SQUARE: f32 = 1e-12;
/// The held-out error is checked after each round, at the round's average weights.
const STEPS_IN_A_ROUND: usize = 100;
const MOST_ROUNDS: usize = 60;
/// Training ends after this many rounds in which that error has not fallen by `LEAST_PROGRESS`.
const PATIENCE: usize = 10;
const LEAST_PROGRESS: f64 = 0.002;
/// Enough held-out draws to tell one round from another.
const MOST_CHECKED: usize = 4096;

#[derive(Clone)]
pub(super) struct Network {
    layers: [Mat<f32>; 3],
}

/// Each layer's outputs for some draws, a column for each draw.
type Outputs = [Mat<f32>; 3];

impl Network {
    /// `features` has a column for each draw, and a row of ones. It and `response` are
    /// standardised. Training stops when the error on the `held_out` draws no longer falls.
    pub fn train(
        features: MatRef<'_, f32>,
        response: &[f64],
        training: &[usize],
        held_out: &[usize],
        rng: &mut Stream,
    ) -> Self {
        let checked = &held_out[..held_out.len().min(MOST_CHECKED)];
        let checked_features = gather(features, checked);
        let error_of = |network: &Self| -> f64 {
            let predictions = network.predict(checked_features.as_ref());
            let pairs = checked.iter().zip(predictions);
            pairs
                .map(|(&draw, prediction)| (response[draw] - prediction).powi(2))
                .sum()
        };

        let mut trainer = Trainer::new(Self::random(features.nrows(), rng));
        let mut best = trainer.network.clone();
        let mut least_error = error_of(&best);
        let mut last_progress = 0;
        for round in 0..MOST_ROUNDS {
            let mut average = trainer.network.zeroed();
            for _ in 0..STEPS_IN_A_ROUND {
                let batch = [(); BATCH].map(|()| training[rng.random_range(0..training.len())]);
                trainer.step(
                    gather(features, &batch).as_ref(),
                    batch.map(|draw| response[draw]),
                );
                average.add(1.0 / STEPS_IN_A_ROUND as f32, &trainer.network);
            }
            let error = error_of(&average);
            if error < (1.0 - LEAST_PROGRESS) * least_error {
                last_progress = round;
            }
            if error < least_error {
                least_error = error;
                best = average;
            }
            if round >= last_progress + PATIENCE {
                break;
            }
        }
        best
    }

    /// The last layer starts at 0, and so do the predictions.
    fn random(features: usize, rng: &mut Stream) -> Self {
        let mut layer = |inputs: usize| {
            let sd = (inputs as f64).sqrt().recip();
            Mat::from_fn(UNITS, inputs, |_, _| (sd * standard_normal(rng)) as f32)
        };
        Self {
            layers: [layer(features), layer(UNITS), Mat::zeros(1, UNITS)],
        }
    }

    fn zeroed(&self) -> Self {
        let zeros = |layer: &Mat<f32>| Mat::zeros(layer.nrows(), layer.ncols());
        Self {
            layers: self.layers.each_ref().map(zeros),
        }
    }

    fn add(&mut self, factor: f32, other: &Self) {
        for (own, other) in self.layers.iter_mut().zip(&other.layers) {
            for at in 0..own.ncols() {
                let pairs = own
                    .col_as_slice_mut(at)
                    .iter_mut()
                    .zip(other.col_as_slice(at));
                pairs.for_each(|(own, other)| *own += factor * other);
            }
        }
    }

    fn forward(&self, features: MatRef<'_, f32>) -> Outputs {
        let first = activate(product(self.layers[0].as_ref(), features));
        let second = activate(product(self.layers[1].as_ref(), first.as_ref()));
        let last = product(self.layers[2].as_ref(), second.as_ref());
        [first, second, last]
    }

    pub fn predict(&self, features: MatRef<'_, f32>) -> Vec<f64> {
        let mut predictions = Vec::with_capacity(features.ncols());
        for start in (0..features.ncols()).step_by(BATCH) {
            let batch = features.subcols(start, BATCH.min(features.ncols() - start));
            let [_, _, last] = self.forward(batch);
            predictions.extend(last.row(0).iter().map(|&value| f64::from(value)));
        }
        predictions
    }
}

struct Trainer {
    network: Network,
    gradient: Network,
    mean_gradient: Network,
    mean_square: Network,
}

impl Trainer {
    fn new(network: Network) -> Self {
        Self {
            gradient: network.zeroed(),
            mean_gradient: network.zeroed(),
            mean_square: network.zeroed(),
            network,
        }
    }

    /// One step down the gradient of a batch's squared error.
    fn step(&mut self, features: MatRef<'_, f32>, response: [f64; BATCH]) {
        let [first, second, last] = self.network.forward(features);
        let mut errors = Mat::from_fn(1, BATCH, |_, at| last[(0, at)] - response[at] as f32);
        for (layer, inputs) in [(2, &second), (1, &first)] {
            multiply(
                self.gradient.layers[layer].as_mut(),
                errors.as_ref(),
                inputs.transpose(),
            );
            errors = product(self.network.layers[layer].transpose(), errors.as_ref());
            scale_by_derivative(&mut errors, inputs);
        }
        multiply(
            self.gradient.layers[0].as_mut(),
            errors.as_ref(),
            features.transpose(),
        );

        for (layer, weights) in self.network.layers.iter_mut().enumerate() {
            for at in 0..weights.ncols() {
                let gradients = self.gradient.layers[layer].col_as_slice(at);
                let means = self.mean_gradient.layers[layer].col_as_slice_mut(at);
                let squares = self.mean_square.layers[layer].col_as_slice_mut(at);
                let entries = weights.col_as_slice_mut(at).iter_mut().zip(gradients);
                for ((weight, gradient), (mean, square)) in
                    entries.zip(means.iter_mut().zip(squares))
                {
                    *mean += (1.0 - GRADIENT_MEMORY) * (gradient - *mean);
                    *square += (1.0 - SQUARE_MEMORY) * (gradient * gradient - *square);
                    *weight -= STEP_SIZE * *mean / (*square + LEAST_SQUARE).sqrt();
                }
            }
        }
    }
}

fn gather(features: MatRef<'_, f32>, draws: &[usize]) -> Mat<f32> {
    Mat::from_fn(features.nrows(), draws.len(), |row, at| {
        features[(row, draws[at])]
    })
}

/// Applies the ramp (x + √(x² + `CORNER`)) / 2.
fn activate(mut sums: Mat<f32>) -> Mat<f32> {
    for draw in 0..sums.ncols() {
        let units = sums.col_as_slice_mut(draw);
        units
            .iter_mut()
            .for_each(|x| *x = 0.5 * (*x + (*x * *x + CORNER).sqrt()));
        units[UNITS - 1] = 1.0;
    }
    sums
}

/// Where the ramp's output is y, its derivative is y² / (y² + `CORNER` / 4).
fn scale_by_derivative(errors: &mut Mat<f32>, outputs: &Mat<f32>) {
    for draw in 0..errors.ncols() {
        let errors = errors.col_as_slice_mut(draw);
        for (error, y) in errors.iter_mut().zip(outputs.col_as_slice(draw)) {
            *error *= y * y / (y * y + 0.25 * CORNER);
        }
        errors[UNITS - 1] = 0.0;
    }
}
