//! The loss of choosing among several actions at each place.

use wherenext_numerics::slice::{add_scaled, dot};
use wherenext_numerics::{map_over, normal, vectorized};
use wherenext_traits::check;

use super::menu::Menu;
use super::{Action, Goal, Normals, Prospect, Valuation, check_weights};
use crate::Error;
use crate::field::{Field, Marginals};

/// A place is settled if knowing it would save less than this share of its loss, which is rounding.
const ROUNDING: f64 = 1e-13;

/// A mean's shift is integrated over this many panels, of one standard deviation each.
const PANELS: i32 = 16;
/// A panel is halved until that changes its integral by less than this share of the whole.
const TOLERANCE: f64 = 1e-4;
const MOST_HALVINGS: usize = 16;

/// A list of [`Action`]s set against a field: the best one at each place today.
#[derive(Debug, Clone)]
pub struct Choices {
    menu: Menu,
    pub(crate) best: Vec<usize>,
    /// At each place, unweighted: the expected loss of its best action, and how much of that knowing
    /// the truth would avoid.
    losses: Vec<f64>,
    regrets: Vec<f64>,
    weights: Vec<f64>,
    stakes: Vec<f64>,
}

impl<T: AsRef<[Action]> + ?Sized> Goal for &T {
    type Loss = Choices;

    fn assess(&self, field: &mut Field<'_>) -> Result<Choices, Error> {
        let mut actions = self.as_ref().to_vec();
        check::count("the number of actions", actions.len(), 1..=100)?;
        if let Some(scale) = field.scale() {
            for action in &mut actions {
                *action = action.on_latent_scale(field.source(), &scale);
            }
        }

        let menu = Menu::of(&actions);
        let of_each = mixed_losses(&menu, &field.marginals)?;
        let envelope = Menu::of(&[Action::lower_envelope(&actions)]);
        let unavoidable = mixed_losses(&envelope, &field.marginals)?;

        let places = field.places();
        let [mut losses, mut regrets] = [(); 2].map(|()| vec![0.0; places]);
        let mut best = vec![0; places];
        for place in 0..places {
            let loss = |action: usize| of_each[action * places + place];
            let least = (0..actions.len()).min_by(|&a, &b| loss(a).total_cmp(&loss(b)));
            best[place] = least.unwrap_or(0);
            losses[place] = loss(best[place]);
            let regret = losses[place] - unavoidable[place];
            if regret > (ROUNDING * losses[place].abs()).max(1e-200) {
                regrets[place] = regret;
            }
        }
        Ok(Choices {
            menu,
            best,
            losses,
            weights: vec![1.0; places],
            stakes: regrets.clone(),
            regrets,
        })
    }
}

/// Each action's expected loss over the mixture, a row for each.
fn mixed_losses(menu: &Menu, marginals: &Marginals) -> Result<Vec<f64>, Error> {
    let mut totals = vec![0.0; menu.actions() * marginals.places()];
    for (member, &weight) in marginals.weights.iter().enumerate() {
        let sds: Vec<f64> = marginals.variances[member]
            .iter()
            .map(|v| v.sqrt())
            .collect();
        let losses = menu.expected_losses(&marginals.means[member], &sds);
        add_scaled(&mut totals, weight, &losses);
    }
    check::FINITE.all("the expected losses", &totals)?;
    Ok(totals)
}

/// Part of an integral: its ends, and the integrand there and half way.
struct Panel {
    start: f64,
    width: f64,
    heights: [f64; 3],
}

impl Panel {
    fn simpson(&self) -> f64 {
        self.width * dot(&self.heights, &[1.0, 4.0, 1.0]) / 6.0
    }

    fn halves(&self, quarter_heights: &[f64]) -> [Self; 2] {
        let [first, middle, last] = self.heights;
        let width = 0.5 * self.width;
        let half = |start, heights| Self {
            start,
            width,
            heights,
        };
        [
            half(self.start, [first, quarter_heights[0], middle]),
            half(self.start + width, [middle, quarter_heights[1], last]),
        ]
    }
}

/// The mean of a function of a standard normal, by adaptive Simpson's rule. The function has kinks,
/// and is asked for many points at a time.
fn normal_mean(function: impl Fn(&[f64]) -> Vec<f64>) -> f64 {
    let heights = |points: &[f64]| {
        let mut heights = function(points);
        for (height, &point) in heights.iter_mut().zip(points) {
            *height *= normal::density(point);
        }
        heights
    };
    let points: Vec<f64> = (-PANELS..=PANELS).map(|at| 0.5 * f64::from(at)).collect();
    let first = heights(&points);
    let panel = |at: usize| Panel {
        start: points[at],
        width: 1.0,
        heights: [first[at], first[at + 1], first[at + 2]],
    };
    let mut open: Vec<Panel> = (0..points.len() - 1).step_by(2).map(panel).collect();

    let mut settled = 0.0;
    for _ in 0..MOST_HALVINGS {
        let whole = settled + open.iter().map(Panel::simpson).sum::<f64>();
        let quarters = |panel: &Panel| [0.25, 0.75].map(|part| panel.start + part * panel.width);
        let points: Vec<f64> = open.iter().flat_map(quarters).collect();
        let mut next = Vec::new();
        for (panel, quarter_heights) in open.iter().zip(heights(&points).chunks(2)) {
            let halves = panel.halves(quarter_heights);
            let finer = halves[0].simpson() + halves[1].simpson();
            if (finer - panel.simpson()).abs() > TOLERANCE * whole {
                next.extend(halves);
            } else {
                settled += finer;
            }
        }
        open = next;
        if open.is_empty() {
            break;
        }
    }
    settled + open.iter().map(Panel::simpson).sum::<f64>()
}

impl Choices {
    pub(crate) fn weighted(&self, weights: &[f64]) -> Result<Self, Error> {
        check_weights(weights, self.best.len())?;
        let each = weights.iter().zip(&self.regrets);
        Ok(Self {
            stakes: each.map(|(weight, regret)| weight * regret).collect(),
            weights: weights.to_vec(),
            ..self.clone()
        })
    }

    pub(crate) fn expected_loss(&self) -> f64 {
        dot(&self.weights, &self.losses)
    }
}

impl Valuation for Choices {
    fn stakes(&self) -> &[f64] {
        &self.stakes
    }

    fn values(&self, normals: &Normals, shares: &[f64]) -> Vec<f64> {
        let value = |(at, &place): (usize, &usize)| {
            let moved = (normals.variances[at] * shares[at]).sqrt();
            let left = (normals.variances[at] * (1.0 - shares[at]).max(0.0)).sqrt();
            let savings = |shifts: &[f64]| {
                let count = shifts.len();
                let means: Vec<f64> = shifts
                    .iter()
                    .map(|z| normals.means[at] + moved * z)
                    .collect();
                let losses = self.menu.expected_losses(&means, &vec![left; count]);
                let saving = |at: usize| {
                    let each = losses[at..].iter().step_by(count).copied();
                    losses[self.best[place] * count + at] - each.fold(f64::INFINITY, f64::min)
                };
                (0..count).map(saving).collect()
            };
            self.weights[place] * normal_mean(savings)
        };
        normals.places.iter().enumerate().map(value).collect()
    }

    fn prospect(&self, normals: &Normals, shares: &[f64]) -> Box<dyn Prospect + '_> {
        let sds: Vec<f64> = normals.variances.iter().map(|v| v.sqrt()).collect();
        let left = |(sd, share): (&f64, &f64)| sd * (1.0 - share).max(0.0).sqrt();
        Box::new(Advantages {
            choices: self,
            places: normals.places.clone(),
            means: normals.means.clone(),
            sds_after: sds.iter().zip(shares).map(left).collect(),
            sds,
        })
    }

    fn relative_work(&self) -> usize {
        self.menu.bands() * (8 + self.menu.actions() / 2)
    }
}

/// A place's summaries are what each action is expected to save over today's.
struct Advantages<'a> {
    choices: &'a Choices,
    places: Vec<usize>,
    means: Vec<f64>,
    sds: Vec<f64>,
    sds_after: Vec<f64>,
}

impl Prospect for Advantages<'_> {
    fn summaries_per_place(&self) -> usize {
        self.choices.menu.actions()
    }

    fn summarise(&self, shifts: &[f32], summaries: &mut [f32]) {
        let count = self.places.len();
        let moved = |at: usize| self.means[at] + self.sds[at] * f64::from(shifts[at]);
        let means: Vec<f64> = (0..count).map(moved).collect();
        let losses = self.choices.menu.expected_losses(&means, &self.sds_after);

        for (at, &place) in self.places.iter().enumerate() {
            let today = losses[self.choices.best[place] * count + at];
            let unit = self.choices.regrets[place].recip();
            for entry in (at..losses.len()).step_by(count) {
                summaries[entry] = (((today - losses[entry]) * unit) as f32).clamp(-1e30, 1e30);
            }
        }
    }

    fn save(&self, summaries: &[f32], _: f32, savings: &mut [f32]) {
        savings.fill(0.0);
        for row in summaries.chunks(savings.len()) {
            vectorized(
                #[inline(always)]
                || {
                    map_over([row], [&mut *savings], |[advantage], [best]| {
                        [advantage.max(best)]
                    })
                },
            );
        }
    }
}
