use serde::{Deserialize, Serialize};
use wherenext_traits::{Estimate, check};

use super::{End, Logbook};
use crate::Error;

/// A survey's answers at one moment, against the truth.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The stops made.
    pub stops: usize,
    /// The travel cost.
    pub travelled: f64,
    /// Whether the site with the highest mean is near the true peak.
    pub found: bool,
    /// Whether the highest reading was.
    pub found_by_reading: bool,
    /// How far the truth at the site with the highest mean is from the true peak's value.
    pub shortfall: f64,
    /// The sites beyond the line that are not flagged.
    pub missed: usize,
    /// The flagged sites that are not beyond it.
    pub false_alarms: usize,
    /// What those cost, under the threshold's costs and weights.
    pub loss: f64,
    /// The share of sites whose truth is within 1.645 standard deviations of their mean: 0.9, ideally.
    pub coverage: f64,
    /// How far the mean over all sites is from the truth's, on the belief's latent scale.
    pub level_error: f64,
}

/// One replayed survey.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    /// Where it went, and what it read.
    pub logbook: Logbook,
    /// Why it ended.
    pub end: End,
    /// Its final score.
    pub score: Score,
    /// Its score after each stop, if [`Replays::curves`](super::Replays::curves) asked for them.
    pub curve: Vec<Score>,
    /// Whether the site that is most often the peak in draws is near the true peak.
    pub found_by_draws: bool,
    /// Its 90% interval for the peak's value.
    pub peak_interval: [f64; 2],
    /// Whether that holds the true peak's value.
    pub peak_covered: bool,
    /// The final weights of the belief's members, if they have any.
    pub weights: Vec<f64>,
}

/// The replays of one policy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replayed {
    /// In order of their numbers.
    pub replays: Vec<Replay>,
}

impl Replayed {
    /// The mean of any `measure` of a replay, with its standard error.
    pub fn mean<T: Into<f64>>(&self, measure: impl Fn(&Replay) -> T) -> Estimate {
        let measured = self.replays.iter().map(|replay| measure(replay).into());
        Estimate::mean_of(&measured.collect::<Vec<f64>>())
    }

    /// By how much `measure` is higher here than in `other`, replay by replay. Fails unless the two
    /// had the same starts and seeds, which is what makes the pairing worth having.
    pub fn minus<T: Into<f64>>(
        &self,
        other: &Self,
        measure: impl Fn(&Replay) -> T,
    ) -> Result<Estimate, Error> {
        check::length("the other replays", other.replays.len(), self.replays.len())?;
        let mut differences = Vec::with_capacity(self.replays.len());
        for (replay, (ours, theirs)) in self.replays.iter().zip(&other.replays).enumerate() {
            let same_start = ours.logbook.start == theirs.logbook.start;
            let same_seed = ours.logbook.seed == theirs.logbook.seed;
            if !(same_start && same_seed) {
                return Err(Error::NotPaired { replay });
            }
            differences.push(measure(ours).into() - measure(theirs).into());
        }
        Ok(Estimate::mean_of(&differences))
    }

    /// The mean of `measure` after one stop, two stops and so on. A replay that ended early keeps its
    /// last score. Empty unless curves were asked for.
    pub fn curve<T: Into<f64>>(&self, measure: impl Fn(&Score) -> T) -> Vec<Estimate> {
        let lengths = self.replays.iter().map(|replay| replay.curve.len());
        let longest = lengths.max().unwrap_or(0);
        let mean_after = |stop: usize| {
            self.mean(|replay| measure(replay.curve.get(stop).unwrap_or(&replay.score)))
        };
        (0..longest).map(mean_after).collect()
    }
}
