//! The loss of choosing among several actions at each place.

use wherenext_numerics::slice::{add_scaled, dot};
use wherenext_numerics::{map_over, vectorized};
use wherenext_traits::check;

use super::integral::{Point, normal_means};
use super::menu::Menu;
use super::{Action, Goal, Normals, Prospect, Valuation, check_weights};
use crate::Error;
use crate::field::{Field, Marginals};

/// A place is settled if knowing it would save less than this share of its loss, which is rounding.
const ROUNDING: f64 = 1e-13;

/// Places are integrated together this many at a time, which fills SIMD registers and fits the cache.
const PLACES_AT_ONCE: usize = 16;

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

    /// The unweighted values of the places at some `positions` among the `normals`.
    fn values_at(&self, positions: &[usize], normals: &Normals, shares: &[f64]) -> Vec<f64> {
        let sd_of = |at: usize, share: f64| (normals.variances[at] * share.max(0.0)).sqrt();
        let moved: Vec<f64> = positions.iter().map(|&at| sd_of(at, shares[at])).collect();
        let left: Vec<f64> = positions
            .iter()
            .map(|&at| sd_of(at, 1.0 - shares[at]))
            .collect();
        let savings = |points: &[Point]| -> Vec<f64> {
            let moments = |&(own, shift): &Point| {
                (
                    normals.means[positions[own]] + moved[own] * shift,
                    left[own],
                )
            };
            let (means, sds): (Vec<f64>, Vec<f64>) = points.iter().map(moments).unzip();
            let losses = self.menu.expected_losses(&means, &sds);
            let saving = |(at, &(own, _)): (usize, &Point)| {
                let today = self.best[normals.places[positions[own]]];
                let each = losses[at..].iter().step_by(points.len()).copied();
                losses[today * points.len() + at] - each.fold(f64::INFINITY, f64::min)
            };
            points.iter().enumerate().map(saving).collect()
        };

        if moved.iter().all(|&sd| sd == 0.0) {
            return savings(&Vec::from_iter((0..positions.len()).map(|own| (own, 0.0))));
        }
        let rounding = |&at: &usize| ROUNDING * self.losses[normals.places[at]].abs();
        normal_means(&Vec::from_iter(positions.iter().map(rounding)), savings)
    }
}

impl Valuation for Choices {
    fn stakes(&self) -> &[f64] {
        &self.stakes
    }

    fn values(&self, normals: &Normals, shares: &[f64]) -> Vec<f64> {
        let positions: Vec<usize> = (0..normals.places.len()).collect();
        let batches = positions.chunks(PLACES_AT_ONCE);
        let values = batches.flat_map(|some| self.values_at(some, normals, shares));
        values
            .zip(&normals.places)
            .map(|(value, &place)| self.weights[place] * value)
            .collect()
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
