use serde::{Deserialize, Serialize};
use wherenext_numerics::{bivariate, map_over, normal, vectorized};
use wherenext_traits::{FieldEnsemble, InvalidInput, check};

use super::check_weights;
use crate::Error;

/// What a wrong call costs, and when a place is flagged as beyond the line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Loss {
    /// Either mistake costs 1, and a place is flagged from probability ½.
    #[default]
    WrongCall,
    /// The mistakes cost these positive amounts, and calls follow the matching Bayes rule: a place
    /// is flagged from probability `false_alarm / (miss + false_alarm)`.
    Costs {
        /// The cost of not flagging a place that is beyond the line.
        miss: f64,
        /// The cost of flagging one that is not.
        false_alarm: f64,
    },
    /// Calls are as for `WrongCall`, but only misses are counted. The calls are not the best ones
    /// for this count, so a reading can be worth less than nothing.
    MissedOnly,
    /// Likewise, counting only false alarms.
    FalseOnly,
}

/// How some calls fare against the truth.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Mistakes {
    /// The places beyond the line that are not flagged.
    pub missed: usize,
    /// The flagged places that are not beyond it.
    pub false_alarms: usize,
    /// What those cost, with their weights.
    pub loss: f64,
}

/// A loss in numbers.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rule {
    pub miss: f64,
    pub false_alarm: f64,
    pub cutoff: f64,
}

impl Rule {
    #[inline(always)]
    pub fn flags(self, probability: f64) -> bool {
        probability >= self.cutoff
    }

    #[inline(always)]
    pub fn loss(self, probability: f64) -> f64 {
        if self.flags(probability) {
            self.false_alarm * (1.0 - probability)
        } else {
            self.miss * probability
        }
    }

    /// What flagging saves over some event, given the chance of the event, and of the event with
    /// the place beyond the line.
    #[inline(always)]
    pub fn advantage(self, event: f64, event_and_beyond: f64) -> f64 {
        self.miss * event_and_beyond - self.false_alarm * (event - event_and_beyond)
    }

    /// A place whose chance of a wrong call is below this is treated as settled. All the
    /// information in the world is worth no more to it than 2·10⁻⁷ of its weight times the lesser cost.
    pub fn negligible(self) -> f64 {
        2e-7 * self.cutoff.min(1.0 - self.cutoff)
    }

    /// The same rule with the sides of the line exchanged.
    pub fn mirrored(self) -> Self {
        Self {
            miss: self.false_alarm,
            false_alarm: self.miss,
            cutoff: 1.0 - self.cutoff,
        }
    }

    /// What the chance to flag is expected to save at Gaussian places, `scores` standard deviations
    /// beyond the line, once readings have `explained` these shares of their variances.
    ///
    /// A place is flagged if its mean moves far enough. That move and the truth are jointly normal.
    pub fn flagging_values(self, scores: &[f64], explained: &[f64]) -> Vec<f64> {
        let cutoff_score = normal::quantile(self.cutoff);
        let [mut flips, mut lines, mut correlations, mut values] =
            [(); 4].map(|()| vec![0.0; scores.len()]);
        let limits = move |[score, share]: [f64; 2], _: [f64; 3]| {
            let moved = share.min(1.0).sqrt();
            let left = (1.0 - share.min(1.0)).sqrt();
            [
                (cutoff_score * left - score) / moved.max(1e-100),
                -score,
                moved,
            ]
        };
        vectorized(
            #[inline(always)]
            || {
                map_over(
                    [scores, explained],
                    [&mut flips, &mut lines, &mut correlations],
                    limits,
                )
            },
        );

        bivariate::upper_orthant(&flips, &lines, &correlations, &mut values);
        vectorized(
            #[inline(always)]
            || {
                map_over(
                    [&flips],
                    [&mut values],
                    #[inline(always)]
                    move |[flip], [both]| [self.advantage(normal::cdf(-flip), both)],
                )
            },
        );
        values
    }

    /// The loss that is expected to be left at such places.
    pub fn losses_after(self, scores: &[f64], explained: &[f64]) -> Vec<f64> {
        let mut losses = scores.to_vec();
        wherenext_numerics::slice::normal_cdf(&mut losses);
        for (loss, saved) in losses
            .iter_mut()
            .zip(self.flagging_values(scores, explained))
        {
            *loss = self.miss * *loss - saved;
        }
        losses
    }
}

/// The decision: which places are beyond a line, and how much each matters.
///
/// The line is on the readings' own scale, even where the field is of their logarithms, so long as
/// the field [knows that](FieldEnsemble::latent_value). A threshold is checked when it is used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Threshold {
    pub(crate) line: f64,
    above: bool,
    weights: Option<Vec<f64>>,
    loss: Loss,
}

impl Threshold {
    /// Flags places where the field is above `line`.
    pub fn above(line: f64) -> Self {
        Self {
            line,
            above: true,
            weights: None,
            loss: Loss::WrongCall,
        }
    }

    /// Flags places where the field is below `line`.
    pub fn below(line: f64) -> Self {
        Self {
            above: false,
            ..Self::above(line)
        }
    }

    /// Multiplies each place's loss by a weight, such as its population. Values are then in those
    /// units. Every place counts once by default.
    pub fn weights(self, weights: &[f64]) -> Self {
        Self {
            weights: Some(weights.to_vec()),
            ..self
        }
    }

    /// Sets the costs of the two mistakes.
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    /// Each place's weighted expected loss, given its probability of being beyond the line.
    pub fn risks(&self, probabilities: &[f64]) -> Result<Vec<f64>, Error> {
        self.check(probabilities.len())?;
        check::PROBABILITY.all("probabilities", probabilities)?;
        Ok(probabilities
            .iter()
            .enumerate()
            .map(|(place, &p)| self.weight(place) * self.rule().loss(p))
            .collect())
    }

    /// Scores the calls `flagged` against the field's true value at each place.
    pub fn mistakes(&self, flagged: &[bool], truth: &[f64]) -> Result<Mistakes, Error> {
        self.check(truth.len())?;
        check::length("flagged", flagged.len(), truth.len())?;
        check::FINITE.all("truth", truth)?;
        let mut mistakes = Mistakes::default();
        for (place, (&flagged, truth)) in flagged.iter().zip(truth).enumerate() {
            let (count, cost) = match (flagged, self.side() * (truth - self.line) > 0.0) {
                (false, true) => (&mut mistakes.missed, self.rule().miss),
                (true, false) => (&mut mistakes.false_alarms, self.rule().false_alarm),
                _ => continue,
            };
            *count += 1;
            mistakes.loss += cost * self.weight(place);
        }
        Ok(mistakes)
    }

    pub(crate) fn check(&self, places: usize) -> Result<(), InvalidInput> {
        check::FINITE.one("line", self.line)?;
        if let Loss::Costs { miss, false_alarm } = self.loss {
            let ratio =
                check::SCALE.one("miss", miss)? / check::SCALE.one("false_alarm", false_alarm)?;
            check::Requirement::new("between 10^-4 and 10^4", |ratio| {
                (1e-4..=1e4).contains(&ratio)
            })
            .one("miss / false_alarm", ratio)?;
        }
        match &self.weights {
            Some(weights) => check_weights(weights, places),
            None => Ok(()),
        }
    }

    /// This decision, with its line moved to the scale on which `field` is Gaussian.
    pub(crate) fn on_scale_of(&self, field: &dyn FieldEnsemble) -> Result<Self, InvalidInput> {
        let line = field.latent_value(check::FINITE.one("line", self.line)?);
        Ok(Self {
            line: line.clamp(f64::MIN, f64::MAX),
            ..self.clone()
        })
    }

    pub(crate) fn weight(&self, place: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[place])
    }

    /// 1 if flags are for high values, and −1 if for low ones.
    pub(crate) fn side(&self) -> f64 {
        if self.above { 1.0 } else { -1.0 }
    }

    /// How many standard deviations beyond the line a mean is. Past 40 it makes no difference.
    pub(crate) fn score(&self, mean: f64, variance: f64) -> f64 {
        let gap = self.side() * (mean - self.line);
        if gap == 0.0 && variance == 0.0 {
            -40.0
        } else {
            (gap / variance.sqrt()).clamp(-40.0, 40.0)
        }
    }

    pub(crate) fn rule(&self) -> Rule {
        match self.loss {
            Loss::WrongCall => Rule {
                miss: 1.0,
                false_alarm: 1.0,
                cutoff: 0.5,
            },
            Loss::Costs { miss, false_alarm } => Rule {
                miss,
                false_alarm,
                cutoff: false_alarm / (miss + false_alarm),
            },
            Loss::MissedOnly => Rule {
                miss: 1.0,
                false_alarm: 0.0,
                cutoff: 0.5,
            },
            Loss::FalseOnly => Rule {
                miss: 0.0,
                false_alarm: 1.0,
                cutoff: 0.5,
            },
        }
    }
}
