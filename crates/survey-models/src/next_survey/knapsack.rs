//! One choice for each area, for the least loss within a budget: a multiple-choice knapsack.
//!
//! A cost for entering an area, and a few interviews that change no call, both make the first ones worth
//! least. So steps are taken along each area's convex hull, best first. The areas nearest the margin
//! are then chosen again together, by dynamic programming.

use wherenext_numerics::stats::descending_order;

/// This many areas are chosen again, keeping the best partial plan in each of this many bands of cost.
const CORE: usize = 64;
const BANDS: usize = 2000;

/// A step that saves less than this share of today's largest loss is not worth its cost.
const NEGLIGIBLE: f64 = 1e-9;

#[derive(Debug, Clone, Copy)]
pub(super) struct Choice {
    pub count: f64,
    pub cost: f64,
    pub loss: f64,
}

impl Choice {
    fn saving_for_cost(self, next: Self) -> f64 {
        (self.loss - next.loss) / (next.cost - self.cost).max(1e-200)
    }
}

/// Each area's `choices` are in order of cost, and the first is free.
pub(super) fn best_within(choices: &[Vec<Choice>], budget: f64) -> Vec<Choice> {
    let negligible = NEGLIGIBLE * choices.iter().map(|own| own[0].loss).fold(0.0, f64::max);
    let least_saving = if budget.is_finite() { negligible } else { 0.0 };
    let mut steps = Vec::new();
    let mut merits = Vec::new();
    for (area, own) in choices.iter().enumerate() {
        for pair in convex_hull(own, least_saving).windows(2) {
            steps.push((area, pair[1]));
            merits.push(pair[0].saving_for_cost(pair[1]));
        }
    }

    let mut chosen: Vec<Choice> = choices.iter().map(|own| own[0]).collect();
    let mut left = budget * (1.0 + 1e-12);
    let mut margin = None;
    let order = descending_order(&merits);
    for (rank, &step) in order.iter().enumerate() {
        let (area, choice) = steps[step];
        if choice.cost - chosen[area].cost <= left {
            left -= choice.cost - chosen[area].cost;
            chosen[area] = choice;
        } else {
            margin.get_or_insert(rank);
        }
    }
    let Some(margin) = margin else { return chosen };

    let mut ranks: Vec<usize> = (0..order.len()).collect();
    ranks.sort_by_key(|rank| rank.abs_diff(margin));
    let mut core = Vec::new();
    for area in ranks.into_iter().map(|rank| steps[order[rank]].0) {
        if core.len() < CORE && !core.contains(&area) {
            core.push(area);
        }
    }
    let their_budget = left + core.iter().map(|&area| chosen[area].cost).sum::<f64>();
    let again = by_dynamic_programming(&core, choices, their_budget);
    let saved = core
        .iter()
        .zip(&again)
        .map(|(&area, own)| chosen[area].loss - own.loss);
    if saved.sum::<f64>() > negligible {
        for (area, choice) in core.into_iter().zip(again) {
            chosen[area] = choice;
        }
    }
    chosen
}

/// The choices that some price of a unit of cost would make the best, in order.
fn convex_hull(choices: &[Choice], least_saving: f64) -> Vec<Choice> {
    let mut hull = vec![choices[0]];
    for &next in &choices[1..] {
        if hull[hull.len() - 1].loss - next.loss <= least_saving {
            continue;
        }
        while let [.., before, last] = hull[..]
            && before.saving_for_cost(last) <= last.saving_for_cost(next)
        {
            hull.pop();
        }
        hull.push(next);
    }
    hull
}

/// The choices so far, for some of the areas.
#[derive(Clone, Copy)]
struct Partial {
    cost: f64,
    loss: f64,
    /// The position of the one that it extends, and of its last choice.
    earlier: usize,
    choice: usize,
}

fn by_dynamic_programming(areas: &[usize], choices: &[Vec<Choice>], budget: f64) -> Vec<Choice> {
    let mut stages = vec![vec![Partial {
        cost: 0.0,
        loss: 0.0,
        earlier: 0,
        choice: 0,
    }]];
    for &area in areas {
        let mut bands: Vec<Option<Partial>> = vec![None; BANDS + 1];
        for (earlier, partial) in stages[stages.len() - 1].iter().enumerate() {
            for (choice, own) in choices[area].iter().enumerate() {
                let cost = partial.cost + own.cost;
                if cost > budget {
                    break;
                }
                let loss = partial.loss + own.loss;
                let band = &mut bands[((cost / budget * BANDS as f64).ceil() as usize).min(BANDS)];
                if band.is_none_or(|best| loss < best.loss) {
                    *band = Some(Partial {
                        cost,
                        loss,
                        earlier,
                        choice,
                    });
                }
            }
        }

        // Only a plan that beats every cheaper one is worth extending.
        let mut kept: Vec<Partial> = Vec::new();
        for partial in bands.into_iter().flatten() {
            if kept
                .last()
                .is_none_or(|cheaper| partial.loss < cheaper.loss)
            {
                kept.push(partial);
            }
        }
        stages.push(kept);
    }

    let mut position = stages[areas.len()].len() - 1;
    let mut chosen = Vec::new();
    for (&area, stage) in areas.iter().zip(&stages[1..]).rev() {
        chosen.push(choices[area][stage[position].choice]);
        position = stage[position].earlier;
    }
    chosen.reverse();
    chosen
}
