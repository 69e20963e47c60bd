//! Replaces draws of any shape with normal ones that agree with them near a line.

use faer::Mat;
use wherenext_numerics::normal;
use wherenext_numerics::stats::{quantile_of_sorted, ranks, sorted};

use super::member::normalise;

/// The spread near the line is measured over this many normal scores to either side of it.
const HALF_WINDOW: f64 = 0.75;

/// `table` has a column of draws for each place. Their ranks are kept.
pub(super) fn make_normal(table: &mut Mat<f64>, line: f64) {
    let count = table.nrows() as f64;
    for place in 0..table.ncols() {
        let draws = table.col_as_slice_mut(place);
        let (_, overall_sd) = normalise(&mut draws.to_vec());
        if overall_sd == 0.0 {
            continue;
        }
        let (mean, sd) = normal_near(&sorted(draws), line, overall_sd);

        let score = |rank: f64| normal::quantile((rank - 0.5) / count);
        let mut scores: Vec<f64> = ranks(draws).into_iter().map(score).collect();
        normalise(&mut scores);
        for (draw, score) in draws.iter_mut().zip(scores) {
            *draw = mean + sd * (count - 1.0).sqrt() * score;
        }
    }
}

/// The mean and standard deviation of the tangent, at `line`, to the draws' normal quantile plot.
fn normal_near(in_order: &[f64], line: f64, overall_sd: f64) -> (f64, f64) {
    let count = in_order.len() as f64;
    let extreme_score = -normal::quantile(0.5 / count);
    let share_not_above = in_order.partition_point(|&draw| draw <= line) as f64 / count;
    let score = normal::quantile(share_not_above.clamp(0.5 / count, 1.0 - 0.5 / count));

    let reach = extreme_score - HALF_WINDOW;
    let centre = score.clamp(-reach, reach);
    let value_at = |score: f64| quantile_of_sorted(in_order, normal::cdf(score));
    let rise = value_at(centre + HALF_WINDOW) - value_at(centre - HALF_WINDOW);
    let sd = if rise > 0.0 {
        rise / (2.0 * HALF_WINDOW)
    } else {
        overall_sd
    };

    // Beyond all the draws, the tangent is that at the last of them.
    let touches_at = line.clamp(in_order[0], in_order[in_order.len() - 1]);
    (touches_at - sd * score, sd)
}
