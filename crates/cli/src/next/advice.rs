//! Asking the library where to stop next.

use anyhow::Result;
use wherenext::geo::{nearest, spread_sites};
use wherenext::gp_core::{FieldBelief, FieldPrior, Guess, OnlineBelief};
use wherenext::numerics::stats::standard_deviation;
use wherenext::traits::{Belief, FieldEnsemble};
use wherenext::voi::survey::{Balanced, Next, Policy, Rules, Survey, Tour, UpperBound};
use wherenext::voi::{Loss, Threshold};

use super::ground::Ground;
use super::{LEAST_READINGS, Options};
use crate::field::{Fitted, picked};
use crate::run::Run;

/// To fall short of the peak by one standard deviation of the readings is taken to be as bad as to call
/// this share of the places wrongly.
const PEAK_SHARE: f64 = 0.025;
/// With no line, a site is judged by its mean plus this many standard deviations.
const HOPEFUL_SDS: f64 = 2.0;

/// The survey so far.
pub struct Progress {
    /// Where each stop was.
    pub stops: Vec<[f64; 2]>,
    /// The site nearest to each.
    pub visited: Vec<usize>,
    /// How many of the readings are this survey's. They come first.
    pub own_readings: usize,
}

impl Progress {
    /// Whether the last stop has a reading, which the fit set aside.
    fn ends_on_a_wild_reading(&self, fitted: &Fitted) -> bool {
        let Some(latest) = self.own_readings.checked_sub(1) else {
            return false;
        };
        let is_of_last_stop = fitted.readings.sites.points.get(latest) == self.stops.last();
        is_of_last_stop
            && fitted
                .fit
                .wild_readings()
                .iter()
                .any(|wild| wild.index == latest)
    }
}

pub struct Advice {
    pub next: Next,
    /// Why, as a sentence.
    pub reason: &'static str,
    pub travelled: f64,
    pub spent: f64,
    pub budget: f64,
}

/// The next stop of an even spread, for when there is no map yet.
pub fn spread_out(
    run: &Run,
    options: &Options,
    ground: &Ground,
    progress: &Progress,
) -> Result<Advice> {
    let points = &ground.points;
    let count = (progress.visited.len() + 1)
        .next_multiple_of(LEAST_READINGS)
        .min(points.len());
    let spread = spread_sites(points, count, run.seed)?;
    let covered = nearest(&picked(points, &progress.visited), &picked(points, &spread))?;
    let is_due = |at: &usize| covered.iter().all(|own| own.index != *at);
    let due = Vec::from_iter((0..spread.len()).filter(is_due).map(|at| spread[at]));

    // A tour looks at neither the belief nor the line, so any will do.
    let guess = Guess {
        amplitude: 1.0,
        lengthscale: 1.0,
        level: 0.0,
        level_sd: 1.0,
    };
    let belief = OnlineBelief::new(FieldPrior::guessing(points, guess), 1.0)?;
    let reason = "It helps to cover the ground evenly, until there are enough readings for a map.";
    ask(
        run,
        options,
        ground,
        progress,
        Question {
            belief,
            threshold: Threshold::above(0.0),
            policy: &Tour::of(&due),
            reason,
        },
    )
}

/// The stop that is worth most, going by the readings so far.
pub fn follow_the_map(
    run: &Run,
    options: &Options,
    ground: &Ground,
    progress: &Progress,
    fitted: &Fitted,
) -> Result<Advice> {
    let belief = FieldBelief::from_fit(&fitted.fit, &ground.targets.sites.to_places())?;
    let rates = fitted.readings.rates();
    let balanced = Balanced::new(peak_worth(&belief, &rates));
    let hopeful = UpperBound::anywhere(HOPEFUL_SDS);
    let question = match options.question.line() {
        Some(line) => Question {
            belief,
            threshold: line.threshold().loss(Loss::Costs {
                miss: options.miss_cost,
                false_alarm: 1.0,
            }),
            policy: &balanced,
            reason: "A reading there does most to settle the line and to find the peak.",
        },
        None => Question {
            belief,
            threshold: Threshold::above(rates.iter().copied().fold(f64::NEG_INFINITY, f64::max)),
            policy: &hopeful,
            reason: "That is where the peak could most plausibly be.",
        },
    };
    let mut advice = run.console.stage("Choosing the next stop", || {
        ask(run, options, ground, progress, question)
    })?;

    // The fit sets a lone wild reading aside, and that may be just what the survey is looking for.
    if let (Next::Go { .. }, Some(&here)) = (&advice.next, progress.visited.last())
        && progress.ends_on_a_wild_reading(fitted)
    {
        advice.next = Next::Go {
            site: here,
            cost: 0.0,
            goal: here,
        };
        advice.reason = "Stay, and read again: the last reading is far from all the others, and \
                         is believed only if another agrees.";
    }
    Ok(advice)
}

/// The loss of falling short of the peak by one unit of the belief's scale.
fn peak_worth(belief: &FieldBelief, rates: &[f64]) -> f64 {
    let mut latent = Vec::from_iter(rates.iter().map(|&rate| belief.latent_value(rate)));
    latent.retain(|value| value.is_finite());
    // Presences have no finite log odds, whose own unit serves.
    let spread = Some(standard_deviation(&latent)).filter(|&spread| spread > 0.0);
    PEAK_SHARE * belief.places() as f64 / spread.unwrap_or(1.0)
}

struct Question<'a, B> {
    belief: B,
    threshold: Threshold,
    policy: &'a dyn Policy,
    reason: &'static str,
}

fn ask(
    run: &Run,
    options: &Options,
    ground: &Ground,
    progress: &Progress,
    question: Question<'_, impl Belief>,
) -> Result<Advice> {
    let budget = options.travel.budget();
    let mut rules = Rules::new(&*ground.travel, question.threshold, budget)?;
    if let Some(hop) = options.travel.hop {
        rules = rules.longest_hop(hop)?;
    }
    let mut survey = Survey::new(question.belief, &rules, progress.visited[0])?.seed(run.seed);
    for &site in &progress.visited {
        // The belief holds the readings already, so only the stops are told.
        survey.tell(site, None)?;
    }
    Ok(Advice {
        next: survey.ask(question.policy)?,
        reason: question.reason,
        travelled: survey.travelled(),
        spent: survey.spent(),
        budget: budget.total(),
    })
}
