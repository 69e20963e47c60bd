//! Finding the evenly spaced lines that coordinates lie on.

/// How far a coordinate may be from its line, in cells. Cells of 30 arc seconds, written to three
/// decimals of a degree, are off by 0.06.
const TOLERANCE: f64 = 0.1;
/// Coordinates are on one line if they differ by less than this share of the widest gap. The first
/// allows for arithmetic, and the second for a line that was rounded in more than one way.
const SAME_LINE_SHARES: [f64; 2] = [1e-7, 0.02];

/// The centres of a grid's columns, or of its rows.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Axis {
    /// The lowest centre.
    pub first: f64,
    pub step: f64,
    pub count: usize,
}

impl Axis {
    /// The axis of at least two and at most `most_lines` lines that all `coordinates` are on.
    pub fn fit(coordinates: impl Iterator<Item = f64>, most_lines: usize) -> Option<Self> {
        let mut values: Vec<f64> = coordinates.collect();
        if !values.iter().all(|value| value.is_finite()) {
            return None;
        }
        let point_count = values.len();
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let widest_gap = gaps(&values).reduce(f64::max)?;

        SAME_LINE_SHARES.iter().find_map(|share| {
            let mut lines = values.clone();
            lines.dedup_by(|next, kept| *next - *kept < share * widest_gap);
            // A few scattered points can be evenly spaced by chance, but do not share lines.
            if lines.len() == point_count {
                return None;
            }
            let axis = Self::through(&lines, most_lines)?;
            let fits = values.iter().all(|&value| axis.index_of(value).is_some());
            fits.then_some(axis)
        })
    }

    /// The least-squares fit to some of an axis's lines, in order.
    fn through(lines: &[f64], most_lines: usize) -> Option<Self> {
        let rough_step = rough_step(lines)?;
        let mut indices = vec![0.0];
        let mut last_index = 0.0;
        for gap in gaps(lines) {
            last_index += (gap / rough_step).round();
            indices.push(last_index);
        }
        if !(1.0..most_lines as f64).contains(&last_index) {
            return None;
        }

        // Offsets from the first line keep the digits that large coordinates would cancel.
        let offsets: Vec<f64> = lines.iter().map(|line| line - lines[0]).collect();
        let mean_index = mean(&indices);
        let mean_offset = mean(&offsets);
        let mut covariance = 0.0;
        let mut variance = 0.0;
        for (index, offset) in indices.iter().zip(&offsets) {
            covariance += (index - mean_index) * (offset - mean_offset);
            variance += (index - mean_index).powi(2);
        }
        let step = covariance / variance;
        Some(Self {
            first: lines[0] + (mean_offset - step * mean_index),
            step,
            count: last_index as usize + 1,
        })
    }

    /// The line that `coordinate` is on, counted from the lowest.
    pub fn index_of(&self, coordinate: f64) -> Option<usize> {
        let position = (coordinate - self.first) / self.step;
        let index = position.round();
        let is_on_line = (position - index).abs() <= TOLERANCE;
        (is_on_line && (0.0..self.count as f64).contains(&index)).then_some(index as usize)
    }
}

/// The step, well enough to count the cells in each gap.
///
/// The narrowest gap is one cell, but rounding blurs it. So each gap is counted in the mean step of
/// all narrower ones, and then refines that.
fn rough_step(lines: &[f64]) -> Option<f64> {
    let mut gaps: Vec<f64> = gaps(lines).collect();
    gaps.sort_unstable_by(f64::total_cmp);
    let mut step = *gaps.first()?;
    let mut length = 0.0;
    let mut cells = 0.0;
    for gap in gaps {
        length += gap;
        cells += (gap / step).round();
        step = length / cells;
    }
    Some(step)
}

fn gaps(sorted: &[f64]) -> impl Iterator<Item = f64> {
    sorted.windows(2).map(|pair| pair[1] - pair[0])
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
