//! From what each simulation saved to an estimate of the value.

use wherenext_numerics::slice::add_scaled;
use wherenext_numerics::stats::mean;

use super::worth::SetValue;

/// Each simulation's savings, times its importance weight.
pub(super) struct Tally {
    saved: Vec<f64>,
    /// The size of what would have been saved if the member were known.
    if_known: Vec<f64>,
    /// For each group of members, what was saved without it.
    left_out: Vec<Vec<f64>>,
    /// Summed over the simulations.
    pub by_place: Vec<f32>,
}

impl Tally {
    pub fn new(places: usize, groups: usize) -> Self {
        Self {
            saved: Vec::new(),
            if_known: Vec::new(),
            left_out: vec![Vec::new(); groups],
            by_place: vec![0.0; places],
        }
    }

    /// `saved` has the saving under all members, and then that without each group.
    pub fn record(&mut self, weight: f64, saved: &[f64], if_known: f64, by_place: &[f32]) {
        self.saved.push(weight * saved[0]);
        self.if_known.push(weight * if_known);
        for (list, saved) in self.left_out.iter_mut().zip(&saved[1..]) {
            list.push(weight * saved);
        }
        add_scaled(&mut self.by_place, weight as f32, by_place);
    }

    pub fn merged(parts: Vec<Self>) -> Self {
        let mut whole = Self::new(parts[0].by_place.len(), parts[0].left_out.len());
        for part in parts {
            whole.saved.extend(part.saved);
            whole.if_known.extend(part.if_known);
            for (list, more) in whole.left_out.iter_mut().zip(part.left_out) {
                list.extend(more);
            }
            add_scaled(&mut whole.by_place, 1.0, &part.by_place);
        }
        whole
    }

    /// Takes off what each group's absence saves with no readings at all.
    pub fn count_from(&mut self, baselines: &[f64]) {
        for (list, baseline) in self.left_out.iter_mut().zip(baselines) {
            for saved in list {
                *saved -= baseline;
            }
        }
    }

    /// The ratio estimate, given the savings' `unit` and the true mean of what is saved `if_known`.
    pub fn value(self, unit: f64, if_known: f64, roughly: f64) -> SetValue {
        let simulated = mean(&self.if_known);
        let scale = if simulated > 0.0 {
            if_known / simulated
        } else {
            0.0
        };
        let ratio = if simulated > 0.0 {
            mean(&self.saved) / simulated
        } else {
            0.0
        };
        let each = self.saved.iter().zip(&self.if_known);
        let in_units = |list: Vec<f64>| list.into_iter().map(|saved| unit * saved).collect();

        let mut value = SetValue::exact(ratio * if_known);
        // An event that no simulation met can still hold about one simulation's part of the value.
        value.hidden_error += roughly / self.saved.len() as f64;
        value.residuals = each
            .map(|(saved, known)| scale * (saved - ratio * known))
            .collect();
        value.left_out = self.left_out.into_iter().map(in_units).collect();
        value
    }
}
