//! One NUTS chain: its position, its metric and step size, and what is left of its warm-up.

use serde::{Deserialize, Serialize};
use wherenext_numerics::stream::Stream;
use wherenext_traits::LogDensity;

use super::leapfrog::Leapfrog;
use super::options::NutsOptions;
use super::retry::transition_with_retry;
use super::tree::{Transition, Workspace, transition};
use super::warmup::{SHORTEST_USEFUL_WARMUP, Warmup};
use super::whitening::Whitening;
use super::{directions, speed, step_size};
use crate::error::Error;
use crate::kernel::{Kernel, Record};
use crate::point::{Evaluate, Point, evaluator};
use crate::settings::Settings;
use crate::start::{Peak, Shape, Start, find_peaks};
use crate::statistic;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct NutsKernel {
    options: NutsOptions,
    point: Point,
    whitening: Whitening,
    step_size: f64,
    warmup: Option<Warmup>,
    /// The length of the momentum at the last draw, if the next is to reflect it.
    #[serde(default)]
    speed: Option<f64>,
}

impl NutsKernel {
    /// Checks the options, and returns a function from a chain's number and stream to its state.
    pub fn starter<'a>(
        options: NutsOptions,
        settings: &'a Settings,
        density: &'a impl LogDensity,
    ) -> Result<impl Fn(usize, &mut Stream) -> Result<Self, Error> + Sync + 'a, Error> {
        options.check()?;
        let mut peaks: Vec<(Peak, Whitening)> = Vec::new();
        if settings.start == Start::Optimized {
            for peak in find_peaks(density, &settings.start, settings.seed, Shape::AsAffordable)? {
                let whitening = directions::of_peak(&peak, options.metric);
                peaks.push((peak, whitening));
            }
        }

        Ok(move |chain: usize, rng: &mut Stream| {
            let mut density = density.clone();
            if peaks.is_empty() {
                let point = settings.start.point(&mut density, chain, rng)?;
                let identity = Whitening::identity(point.position.len());
                let evaluate = &mut evaluator(&mut density);
                return Ok(Self::new(options, point, identity, evaluate, rng));
            }
            let (peak, whitening) = &peaks[chain % peaks.len()];
            let evaluate = &mut evaluator(&mut density);
            let point = peak.draw(evaluate, rng);
            Ok(Self::new(options, point, whitening.clone(), evaluate, rng))
        })
    }

    fn new(
        options: NutsOptions,
        point: Point,
        mut whitening: Whitening,
        evaluate: Evaluate<'_>,
        rng: &mut Stream,
    ) -> Self {
        let mut warmup = None;
        if options.warmup > 0 {
            warmup = Some(Warmup::new(options.warmup, &whitening));
        } else if options.step_size.is_some() {
            // With nothing adapted, a given step size is in the parameters' own units.
            whitening = Whitening::identity(point.position.len());
        }
        let mut kernel = Self {
            options,
            point,
            whitening,
            step_size: 1.0,
            warmup,
            speed: None,
        };
        kernel.guess_step_size(evaluate, &mut Workspace::default(), rng);
        kernel
    }

    /// The length of the warm-up, if that is too short to help.
    pub fn too_short_warmup(&self) -> Option<usize> {
        Some(self.options.warmup).filter(|&length| length < SHORTEST_USEFUL_WARMUP)
    }

    fn guess_step_size(&mut self, evaluate: Evaluate<'_>, workspace: &mut Workspace, rng: &Stream) {
        if let Some(fixed) = self.options.step_size {
            self.step_size = fixed;
            return;
        }
        let acceptance_of_one_step = |step_size| {
            let mut leapfrog = Leapfrog::new(&self.whitening, evaluate, step_size);
            let mut point = self.point.clone();
            let rng = &mut rng.clone();
            transition(&mut leapfrog, &mut point, None, 1, workspace, rng).acceptance
        };
        let guess = step_size::guess(self.step_size, acceptance_of_one_step);
        self.step_size = guess.min(self.whitening.longest_step());
    }

    fn adapt(&mut self, evaluate: Evaluate<'_>, workspace: &mut Workspace, rng: &mut Stream) {
        let Some(warmup) = &mut self.warmup else {
            return;
        };
        let depth = warmup.depth_limit().min(self.options.max_depth);
        let mut leapfrog = Leapfrog::new(&self.whitening, evaluate, self.step_size);
        let is_step_tuned = self.options.step_size.is_none();
        let advance = if is_step_tuned && warmup.has_settled() {
            transition_with_retry
        } else {
            transition
        };
        // Fresh speeds shed the energy that a chain gains as it falls towards the bulk.
        let outcome = advance(&mut leapfrog, &mut self.point, None, depth, workspace, rng);

        if is_step_tuned {
            self.step_size = warmup.next_step_size(
                self.step_size,
                &outcome,
                self.options.target_acceptance,
                self.whitening.longest_step(),
            );
        }
        let relearned = warmup.record(&self.point, &outcome, &self.whitening, self.options.metric);
        if warmup.left() == 0 {
            self.warmup = None;
        } else if let Some(whitening) = relearned {
            self.whitening = if is_step_tuned {
                whitening
            } else {
                whitening.balanced(false)
            };
            self.guess_step_size(evaluate, workspace, rng);
        }
    }

    /// Makes any move that the density has of its own.
    fn jump(&mut self, density: &mut impl LogDensity, rng: &mut Stream) {
        let position = density.jump(&self.point.position, rng);
        if let Some(position) = position.filter(|own| own.len() == self.point.position.len())
            && let Some(point) = Point::at(position, &mut evaluator(density))
        {
            self.point = point;
        }
    }

    fn transition(
        &mut self,
        evaluate: Evaluate<'_>,
        workspace: &mut Workspace,
        rng: &mut Stream,
    ) -> Transition {
        let mut leapfrog = Leapfrog::new(&self.whitening, evaluate, self.step_size);
        let depth = self.options.max_depth;
        let dimension = self.point.position.len();
        let is_step_tuned = self.options.step_size.is_none();
        let advance = if is_step_tuned {
            transition_with_retry
        } else {
            transition
        };
        let keeps_speed = is_step_tuned && speed::is_worth_reflecting(dimension, self.step_size);
        let speed = self
            .speed
            .and_then(|last| speed::reflect(last, dimension, rng));
        let outcome = advance(&mut leapfrog, &mut self.point, speed, depth, workspace, rng);
        self.speed = keeps_speed.then_some(outcome.speed);
        outcome
    }
}

impl Kernel for NutsKernel {
    type Workspace = Workspace;

    fn statistic_names(&self) -> &'static [&'static str] {
        &[
            statistic::LOG_DENSITY,
            statistic::ACCEPTANCE,
            statistic::STEP_SIZE,
            statistic::TREE_DEPTH,
            statistic::GRADIENTS,
            statistic::DIVERGENT,
            statistic::ENERGY,
            statistic::TRUNCATED,
        ]
    }

    fn position(&self) -> &[f64] {
        &self.point.position
    }

    fn log_density(&self) -> f64 {
        self.point.log_density
    }

    fn is_consistent(&self) -> bool {
        let dimension = self.point.position.len();
        self.options.check().is_ok()
            && self.step_size > 0.0
            && self
                .speed
                .is_none_or(|speed| speed >= 0.0 && speed.is_finite())
            && self.point.gradient.len() == dimension
            && self.whitening.is_consistent(dimension)
            && self
                .warmup
                .as_ref()
                .is_none_or(|warmup| warmup.is_consistent(dimension))
    }

    fn warmup_left(&self) -> usize {
        self.warmup.as_ref().map_or(0, Warmup::left)
    }

    fn warm_up(
        &mut self,
        density: &mut impl LogDensity,
        workspace: &mut Workspace,
        rng: &mut Stream,
    ) {
        self.jump(density, rng);
        self.adapt(&mut evaluator(density), workspace, rng);
    }

    fn draw(
        &mut self,
        density: &mut impl LogDensity,
        workspace: &mut Workspace,
        rng: &mut Stream,
        thin: usize,
        record: Record<'_>,
    ) {
        // A draw is the last of its transitions, with the cost and the faults of them all.
        let mut outcome = Transition::default();
        for _ in 0..thin {
            self.jump(density, rng);
            let next = self.transition(&mut evaluator(density), workspace, rng);
            outcome = Transition {
                steps: outcome.steps + next.steps,
                divergent: outcome.divergent || next.divergent,
                truncated: outcome.truncated || next.truncated,
                ..next
            };
        }
        record.statistics.extend([
            self.point.log_density,
            outcome.acceptance,
            self.step_size,
            outcome.depth as f64,
            outcome.steps as f64,
            outcome.divergent.into(),
            outcome.energy,
            outcome.truncated.into(),
        ]);
        density.write_outputs(&self.point.position, record.output_rng, record.outputs);
    }
}
