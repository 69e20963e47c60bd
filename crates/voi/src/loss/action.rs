use serde::{Deserialize, Serialize};
use wherenext_traits::{FieldEnsemble, InvalidInput, check};

use crate::Error;
use crate::field::ScaleTable;

/// On a curved scale, a sloping loss is followed through this many knots.
const KNOTS: usize = 64;

/// One thing that could be done at a place, as its loss against the field's true value there.
///
/// Values are on the readings' own scale. The loss is made of straight pieces, which may jump, so its
/// mean over a Gaussian has a closed form. Time grows with the number of distinct breaks among all
/// the actions. On a field of logarithms or the like, a sloping loss adds 64 of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Action {
    breaks: Vec<f64>,
    /// An intercept and a slope for below the first break, and for above each.
    pieces: Vec<[f64; 2]>,
}

#[derive(Deserialize)]
struct Unchecked {
    breaks: Vec<f64>,
    pieces: Vec<[f64; 2]>,
}

impl TryFrom<Unchecked> for Action {
    type Error = Error;

    fn try_from(Unchecked { breaks, pieces }: Unchecked) -> Result<Self, Error> {
        check::count("the number of breaks", breaks.len(), 0..=1000)?;
        check::BOUNDED.all("the breaks", &breaks)?;
        check_increasing("the gaps between breaks", &breaks)?;
        check::length("the list of losses", pieces.len(), breaks.len() + 1)?;
        check::BOUNDED.rows("the losses", pieces.as_flattened(), 2)?;
        Ok(Self { breaks, pieces })
    }
}

impl Action {
    /// A loss for each band between increasing `lines`: one more loss than lines.
    pub fn steps(lines: &[f64], losses: &[f64]) -> Result<Self, Error> {
        Unchecked {
            breaks: lines.to_vec(),
            pieces: losses.iter().map(|&loss| [loss, 0.0]).collect(),
        }
        .try_into()
    }

    /// A loss of `intercept + slope · value`. A payoff is a negative loss.
    pub fn linear(intercept: f64, slope: f64) -> Result<Self, Error> {
        Unchecked {
            breaks: Vec::new(),
            pieces: vec![[intercept, slope]],
        }
        .try_into()
    }

    /// Any `loss`, as straight lines through it at two or more increasing `values`. The first and
    /// last lines go on for ever.
    pub fn through(values: &[f64], loss: impl Fn(f64) -> f64) -> Result<Self, Error> {
        let count = check::count("the number of values", values.len(), 2..=1002)?;
        check_increasing("the gaps between values", values)?;
        let piece = |pair: &[f64]| line_through([pair[0], pair[1]], [loss(pair[0]), loss(pair[1])]);
        Unchecked {
            breaks: values[1..count - 1].to_vec(),
            pieces: values.windows(2).map(piece).collect(),
        }
        .try_into()
    }

    /// The piece that holds just above `value`.
    pub(super) fn piece_above(&self, value: f64) -> [f64; 2] {
        self.pieces[self.breaks.partition_point(|&at| at <= value)]
    }

    /// The same loss against the latent value of a `field` that has this `scale`.
    pub(super) fn on_latent_scale(&self, field: &dyn FieldEnsemble, scale: &ScaleTable) -> Self {
        // Each knot is a latent value and the quantity there.
        let [lowest, highest] = scale.range();
        let is_flat = self.pieces.iter().all(|[_, slope]| *slope == 0.0);
        let steps = if is_flat { 1 } else { KNOTS };
        let even = (0..=steps).map(|at| lowest + (highest - lowest) * at as f64 / steps as f64);
        let mut knots: Vec<[f64; 2]> = even.map(|latent| [latent, scale.value(latent)]).collect();
        for &value in &self.breaks {
            let latent = field.latent_value(value);
            if lowest < latent && latent < highest {
                knots.push([latent, value]);
            }
        }
        knots.sort_by(|one, other| one[0].total_cmp(&other[0]));
        knots.dedup_by_key(|knot| knot[0]);
        if knots.len() == 1 {
            knots.push([lowest + 1.0 + lowest.abs(), knots[0][1]]);
        }

        let piece = |pair: &[[f64; 2]]| {
            let values = [pair[0][1], pair[1][1]];
            let [intercept, slope] = self.piece_above(0.5 * (values[0] + values[1]));
            line_through(
                [pair[0][0], pair[1][0]],
                values.map(|x| intercept + slope * x),
            )
        };
        Self {
            breaks: knots[1..knots.len() - 1]
                .iter()
                .map(|knot| knot[0])
                .collect(),
            pieces: knots.windows(2).map(piece).collect(),
        }
    }

    /// The loss of whoever knows the true value: the least of the actions' at each.
    pub(super) fn lower_envelope(actions: &[Self]) -> Self {
        let mut envelope = Self {
            breaks: Vec::new(),
            pieces: Vec::new(),
        };
        let edges = [
            &[f64::NEG_INFINITY],
            &shared_breaks(actions)[..],
            &[f64::INFINITY],
        ]
        .concat();
        for band in edges.windows(2) {
            let lines: Vec<[f64; 2]> = actions.iter().map(|one| one.piece_above(band[0])).collect();
            let mut next = lowest_line(&lines, band[0]).map(|line| (band[0], line));
            while let Some((start, line)) = next
                && start < band[1]
            {
                if start.is_finite() {
                    envelope.breaks.push(start);
                }
                envelope.pieces.truncate(envelope.breaks.len());
                envelope.pieces.push(line);

                let crossing = |&other: &[f64; 2]| {
                    let at = (other[0] - line[0]) / (line[1] - other[1]);
                    (at.max(start), other)
                };
                let flatter = lines.iter().filter(|other| other[1] < line[1]);
                next = flatter.map(crossing).min_by(|a, b| a.0.total_cmp(&b.0));
            }
        }
        envelope
    }
}

fn check_increasing(argument: &'static str, values: &[f64]) -> Result<(), InvalidInput> {
    let gaps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    check::POSITIVE.all(argument, &gaps)
}

/// The intercept and slope of the line that has these `losses` at these `values`.
fn line_through(values: [f64; 2], losses: [f64; 2]) -> [f64; 2] {
    let slope = (losses[1] - losses[0]) / (values[1] - values[0]);
    [losses[0] - slope * values[0], slope]
}

/// The line that is lowest just above `value`. Far to the left that is the steepest, and elsewhere a
/// tie goes to the flattest.
fn lowest_line(lines: &[[f64; 2]], value: f64) -> Option<[f64; 2]> {
    let rank = |[intercept, slope]: [f64; 2]| {
        if value.is_finite() {
            (intercept + slope * value, slope)
        } else {
            (-slope, intercept)
        }
    };
    let lower = |best, line| if rank(line) < rank(best) { line } else { best };
    lines.iter().copied().reduce(lower)
}

pub(super) fn shared_breaks(actions: &[Action]) -> Vec<f64> {
    let all = actions.iter().flat_map(|action| &action.breaks);
    let mut breaks: Vec<f64> = all.copied().collect();
    breaks.sort_by(f64::total_cmp);
    breaks.dedup();
    breaks
}
