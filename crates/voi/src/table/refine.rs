//! Adds to a spline fit what it cannot express: interactions of any order, and then any shape that
//! a neural network can predict in draws that it has not seen.

use faer::{Mat, MatRef};
use rand::seq::SliceRandom;
use wherenext_numerics::normal;
use wherenext_numerics::slice::{add_scaled, dot};
use wherenext_numerics::stats::{mean, ranks, sorted};
use wherenext_numerics::stream::stream;

use super::interaction::Interaction;
use super::lack_of_fit::{self, Products};
use super::network::Network;
use super::regression::{Fit, Standardised, difference, mean_square};
use super::screen::{Screen, Split};
use super::smoother::Smoother;
use super::spline::Input;

/// Residuals with less than this share of the response's variance are not worth a search.
const NEGLIGIBLE_VARIANCE: f64 = 1e-5;
/// A shape that needs more products than this is better left to the network.
const MOST_INTERACTIONS: usize = 10;
/// The candidates of each kind to fit before giving up.
const MOST_TRIALS: usize = 3;
/// The sweeps of alternating least squares that a new interaction gets.
const FIRST_SWEEPS: usize = 4;
/// Backfitting ends after this many passes, or once one removes less than this share of the error.
const MOST_PASSES: usize = 6;
const LEAST_PROGRESS: f64 = 0.02;
/// An interaction must pay for itself without the draws that it helps most, which may be outliers.
const DISCOUNTED_DRAWS: usize = 5;
/// Each fold of the draws is predicted by a network that was trained on the others.
const FOLDS: usize = 4;
/// The networks share most of their draws and all of their bias, so they differ from one another
/// by less than they do from the truth. With this multiple, the error covers simulated shapes.
const ERROR_PER_DISAGREEMENT: f64 = 3.0;
/// An input that reaches this many standard deviations goes to the network as its normal scores.
const HEAVY_TAIL: f64 = 6.0;

pub(super) struct Refinement<'a> {
    inputs: &'a [Input<'a>],
    /// Standardised.
    response: &'a [f64],
    /// Each input's normal scores.
    scores: Vec<Vec<f64>>,
}

impl<'a> Refinement<'a> {
    pub fn new(inputs: &'a [Input<'a>], response: &'a [f64]) -> Self {
        let score = |rank: f64| normal::quantile((rank - 0.5) / response.len() as f64);
        let scores_of = |input: &Input<'_>| ranks(input.values).into_iter().map(score).collect();
        Self {
            inputs,
            response,
            scores: inputs.iter().map(scores_of).collect(),
        }
    }

    /// Improves on the `fit` that `smoother` made.
    pub fn improve(&self, smoother: &Smoother<'_>, fit: Fit) -> Fit {
        let mut fit = self.add_interactions(smoother, fit);
        let residual_variance = mean_square(&difference(self.response, &fit.fitted));
        if residual_variance < NEGLIGIBLE_VARIANCE {
            fit.missed_variance = residual_variance;
            return fit;
        }

        let features = self.features(&fit.fitted);
        let network_error = self.add_networks(features.as_ref(), &mut fit.fitted);
        let residuals = difference(self.response, &fit.fitted);
        let between_neighbours = lack_of_fit::between_neighbours(features.as_ref(), &residuals);
        let within_cells =
            lack_of_fit::patterns(self.inputs, &residuals).map(|(_, variance)| variance);
        fit.missed_variance = within_cells.fold(network_error.max(between_neighbours), f64::max);
        fit
    }

    fn add_interactions(&self, smoother: &Smoother<'_>, mut splines: Fit) -> Fit {
        let screen = Screen::new(&self.scores);
        let mut interactions = Vec::new();
        let mut residuals = difference(self.response, &splines.fitted);
        while interactions.len() < MOST_INTERACTIONS
            && mean_square(&residuals) > NEGLIGIBLE_VARIANCE
        {
            let Some(interaction) = self.next_interaction(&screen, &residuals) else {
                break;
            };
            add_scaled(&mut residuals, -1.0, &interaction.fitted());
            interactions.push(interaction);
            self.backfit(smoother, &mut splines, &mut interactions, &mut residuals);
        }

        let added: f64 = interactions
            .iter()
            .map(Interaction::degrees_of_freedom)
            .sum();
        Fit {
            fitted: difference(self.response, &residuals),
            degrees_of_freedom: splines.degrees_of_freedom + added,
            missed_variance: 0.0,
            is_refined: true,
        }
    }

    /// The first candidate that passes the Bayesian information criterion.
    fn next_interaction(&self, screen: &Screen, residuals: &[f64]) -> Option<Interaction> {
        let screened = screen.candidates(residuals).into_iter().take(MOST_TRIALS);
        // One or two inputs may have detail that is too fine for the screen's halves.
        let patterns = lack_of_fit::patterns(self.inputs, residuals).take(MOST_TRIALS);
        let detailed = patterns.map(|(set, _)| set.into_iter().map(Split::at_median).collect());
        screened.chain(detailed).find_map(|splits| {
            let mut interaction = Interaction::starting_from(&splits, &self.scores);
            for _ in 0..FIRST_SWEEPS {
                interaction.sweep(self.inputs, residuals);
            }
            let left = difference(residuals, &interaction.fitted());
            let pairs = residuals.iter().zip(&left);
            let gains: Vec<f64> = pairs.map(|(old, new)| old * old - new * new).collect();
            let gain: f64 = sorted(&gains).iter().rev().skip(DISCOUNTED_DRAWS).sum();
            let parameters = interaction.degrees_of_freedom() + splits.len() as f64;
            let price = parameters * (left.len() as f64).ln() * mean_square(&left);
            (gain > price).then_some(interaction)
        })
    }

    /// Refits the splines and each interaction in turn to what the others leave.
    fn backfit(
        &self,
        smoother: &Smoother<'_>,
        splines: &mut Fit,
        interactions: &mut [Interaction],
        residuals: &mut [f64],
    ) {
        for _ in 0..MOST_PASSES {
            let before = mean_square(residuals);
            add_scaled(residuals, 1.0, &splines.fitted);
            let centre = mean(residuals);
            residuals
                .iter_mut()
                .for_each(|residual| *residual -= centre);
            *splines = Fit::of(smoother, &smoother.solve(residuals));
            add_scaled(residuals, -1.0, &splines.fitted);
            splines
                .fitted
                .iter_mut()
                .for_each(|fitted| *fitted += centre);

            for interaction in interactions.iter_mut() {
                add_scaled(residuals, 1.0, &interaction.fitted());
                interaction.sweep(self.inputs, residuals);
                add_scaled(residuals, -1.0, &interaction.fitted());
            }
            let after = mean_square(residuals);
            if after > (1.0 - LEAST_PROGRESS) * before || after < NEGLIGIBLE_VARIANCE {
                break;
            }
        }
    }

    /// For each draw, a column of its inputs, its fitted value so far, and 1.
    fn features(&self, fitted: &[f64]) -> Mat<f32> {
        let mut rows = Vec::new();
        for (input, scores) in self.inputs.iter().zip(&self.scores) {
            let plain = Standardised::new(input.values).values;
            let is_heavy_tailed = plain.iter().any(|value| value.abs() > HEAVY_TAIL);
            rows.push(if is_heavy_tailed {
                scores.clone()
            } else {
                plain
            });
        }
        rows.push(Standardised::new(fitted).values);
        rows.push(vec![1.0; fitted.len()]);
        Mat::from_fn(rows.len(), fitted.len(), |row, draw| rows[row][draw] as f32)
    }

    /// Adds the networks' out-of-fold predictions of the residuals to `fitted`, if they beat
    /// chance. Returns the likely variance of their error.
    fn add_networks(&self, features: MatRef<'_, f32>, fitted: &mut [f64]) -> f64 {
        let residuals = Standardised::new(&difference(self.response, fitted));
        let mut rng = stream(0, 0);
        let mut order: Vec<usize> = (0..fitted.len()).collect();
        order.shuffle(&mut rng);

        let mut out_of_fold = vec![0.0; fitted.len()];
        let mut predictions = Vec::new();
        let fold_size = fitted.len().div_ceil(FOLDS);
        for (fold, held_out) in order.chunks(fold_size).enumerate() {
            let seen = fold * fold_size + held_out.len();
            let training = [&order[..fold * fold_size], &order[seen..]].concat();
            let network =
                Network::train(features, &residuals.values, &training, held_out, &mut rng);
            let predicted = network.predict(features);
            held_out
                .iter()
                .for_each(|&draw| out_of_fold[draw] = predicted[draw]);
            predictions.push(predicted);

            // Half of the folds are enough to see that there is nothing to find.
            let agreement = order[..seen]
                .iter()
                .map(|&draw| out_of_fold[draw] * residuals.values[draw]);
            if 2 * (fold + 1) >= FOLDS && Products::of(agreement).mean_if_significant() == 0.0 {
                return 0.0;
            }
        }

        let calibration = dot(&out_of_fold, &residuals.values) / dot(&out_of_fold, &out_of_fold);
        add_scaled(fitted, calibration * residuals.sd, &out_of_fold);
        let gaps = predictions
            .windows(2)
            .map(|pair| mean_square(&difference(&pair[0], &pair[1])));
        let disagreement = 0.5 * gaps.sum::<f64>() / (FOLDS - 1) as f64;
        ERROR_PER_DISAGREEMENT * disagreement * residuals.sd.powi(2)
    }
}
