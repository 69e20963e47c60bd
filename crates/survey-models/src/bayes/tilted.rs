//! Quadrature over one area's true value.
//!
//! The prior and a survey can differ a hundredfold in width, and under heavy tails their product can
//! have two peaks. So the line is cut at landmarks of each, with a small Gauss rule between them.

use std::sync::LazyLock;

use wherenext_numerics::quadrature::Rule;
use wherenext_numerics::slice;

use super::survey_model::{Entry, Errors, SurveyModel, log_densities};

static PANEL: LazyLock<Rule> = LazyLock::new(|| Rule::gauss_legendre(6));

/// A normal or Student-t prior.
#[derive(Debug, Clone, Copy)]
pub(super) struct Prior {
    pub centre: f64,
    pub scale: f64,
    pub degrees_of_freedom: f64,
}

/// A survey that bears on the true value, `shift` away from it and blurred by `blur`.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub survey: &'a SurveyModel,
    pub entry: &'a Entry,
    pub errors: Errors,
    pub shift: f64,
    pub blur: f64,
}

fn steps(degrees_of_freedom: f64) -> impl Iterator<Item = f64> {
    let steps: &[f64] = if degrees_of_freedom.is_finite() {
        &[1.5, 4.0, 10.0, 30.0, 100.0]
    } else {
        &[2.5, 5.0, 9.0]
    };
    steps.iter().flat_map(|&step| [-step, step]).chain([0.0])
}

impl Prior {
    /// Nodes, and the log of each one's weight times the prior and the likelihood there.
    pub fn tilt(self, evidence: &[Evidence<'_>]) -> (Vec<f64>, Vec<f64>) {
        let mut cuts: Vec<f64> = steps(self.degrees_of_freedom)
            .map(|step| self.centre + step * self.scale)
            .collect();
        let mut centre = self.centre;
        let mut precision = self.scale.powi(-2);
        for &Evidence {
            survey,
            entry,
            errors,
            shift,
            blur,
        } in evidence
        {
            let scale = errors.scale_of(entry);
            cuts.extend(steps(errors.degrees_of_freedom).map(|step| {
                survey.law.truth_at(entry.value + step * scale) - shift
                    + step.clamp(-6.0, 6.0) * blur
            }));
            // Between two normal factors that disagree, the mass lies at neither's landmarks.
            let before = centre;
            let prior_precision = precision;
            for _ in 0..if errors.degrees_of_freedom.is_finite() {
                0
            } else {
                4
            } {
                let (expected, derivative) = survey.law.expected(centre + shift);
                let weight = 1.0 / (scale * scale + (derivative * blur).powi(2));
                precision = prior_precision + derivative * derivative * weight;
                let gradient = derivative * weight * (entry.value - expected)
                    + prior_precision * (before - centre);
                centre += survey.law.bounded_step(gradient / precision);
            }
        }
        if centre != self.centre {
            cuts.extend(steps(f64::INFINITY).map(|step| centre + step / precision.sqrt()));
        }
        let reach = (if self.degrees_of_freedom.is_finite() {
            1000.0
        } else {
            12.0
        }) * self.scale
            + (centre - self.centre).abs();
        cuts.retain(|cut| (cut - self.centre).abs() <= reach);
        cuts.sort_unstable_by(f64::total_cmp);

        let panels = cuts
            .windows(2)
            .map(|ends| (ends[0], 0.5 * (ends[1] - ends[0])));
        let (nodes, mut logs): (Vec<f64>, Vec<f64>) = panels
            .flat_map(|(from, half)| {
                PANEL.points().map(move |(node, weight)| {
                    (from + half * (1.0 + node), half * weight / self.scale)
                })
            })
            .unzip();
        slice::ln(&mut logs);
        let mut part: Vec<f64> = nodes
            .iter()
            .map(|node| (node - self.centre) / self.scale)
            .collect();
        log_densities(&mut part, self.degrees_of_freedom);
        slice::add_scaled(&mut logs, 1.0, &part);
        for &evidence in evidence {
            part.iter_mut()
                .zip(&nodes)
                .for_each(|(truth, node)| *truth = node + evidence.shift);
            if evidence.blur == 0.0 {
                evidence
                    .survey
                    .log_likelihoods(evidence.entry, evidence.errors, &mut part);
            } else {
                let unblurred = [Evidence {
                    shift: 0.0,
                    blur: 0.0,
                    ..evidence
                }];
                part.iter_mut().for_each(|truth| {
                    *truth = Self {
                        centre: *truth,
                        scale: evidence.blur,
                        degrees_of_freedom: f64::INFINITY,
                    }
                    .log_evidence(&unblurred)
                });
            }
            slice::add_scaled(&mut logs, 1.0, &part);
        }
        (nodes, logs)
    }

    /// The log density of the evidence, with the true value integrated out.
    pub fn log_evidence(self, evidence: &[Evidence<'_>]) -> f64 {
        slice::softmax(&mut self.tilt(evidence).1)
    }

    /// The true value's mean and variance, given the evidence.
    pub fn moments(self, evidence: &[Evidence<'_>]) -> (f64, f64) {
        let (nodes, mut weights) = self.tilt(evidence);
        slice::softmax(&mut weights);
        let mean = slice::dot(&nodes, &weights);
        (
            mean,
            nodes
                .iter()
                .zip(weights)
                .map(|(node, weight)| weight * (node - mean).powi(2))
                .sum(),
        )
    }
}
