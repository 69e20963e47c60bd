//! `wherenext plan`: where to measure next, or what to close.

mod constraints;
mod new_sites;
mod options;
mod revision;

use anyhow::Result;
use serde_json::json;
use wherenext::gp_core::GpField;
use wherenext::io::{Columns, percent};
use wherenext::traits::ProgressCallback;
use wherenext::voi::{Goal, Loss, Placement, Precision, Total, Worth};

use crate::field::{FIT_FILE, Figures, Fitted, MAP_FILES, Purpose, Surface, Targets};
use crate::run::Run;
use crate::words::{counted, number};
use constraints::Constraints;
pub use options::Options;
use revision::Network;

const PLAN_FILES: [&str; 2] = ["plan.csv", "plan.geojson"];

/// All that is known before the search.
struct Setting<'a> {
    options: &'a Options,
    fitted: &'a Fitted,
    targets: &'a Targets,
    constraints: &'a Constraints,
    surface: &'a Surface,
    figures: &'a Figures<'a>,
}

pub fn run(options: &Options, mut run: Run) -> Result<()> {
    let source = options.source.read(&mut run)?;
    let coordinates = &options.source.coordinates;
    let columns = options.place_columns();
    let targets = options.places.read(
        &mut run,
        &source.readings,
        &source.bounds,
        coordinates,
        &columns,
        Purpose::Plan,
    )?;
    let constraints = Constraints::read(options, &source.readings, &targets)?;
    let network = Network::of(options, &source.readings, &targets)?;
    let folder = run.prepare_folder(&[&MAP_FILES[..], &PLAN_FILES, &[FIT_FILE]].concat())?;

    let fitted = source.fit(&mut run)?;
    let surface = Surface::of(&run, &fitted, &targets, &options.question)?;
    let figures = Figures::new(&fitted.readings, &targets)?;
    let setting = Setting {
        options,
        fitted: &fitted,
        targets: &targets,
        constraints: &constraints,
        surface: &surface,
        figures: &figures,
    };

    // Stations follow the places in the field, and nothing is decided at them.
    let mut weights = constraints.weights.clone();
    weights.resize(
        targets.count() + network.as_ref().map_or(0, Network::size),
        0.0,
    );
    let network = network.as_ref();
    if let Some(line) = surface.line {
        let loss = options
            .miss_cost
            .map_or(Loss::WrongCall, |miss| Loss::Costs {
                miss,
                false_alarm: 1.0,
            });
        setting.solve(
            &mut run,
            line.threshold().loss(loss).weights(&weights),
            network,
        )?;
    } else if options.average {
        let total: f64 = weights.iter().sum();
        let shares = Vec::from_iter(weights.iter().map(|weight| weight / total));
        setting.solve(&mut run, Total::weighted(&shares), network)?;
    } else {
        setting.solve(&mut run, Precision::weighted(&weights), network)?;
    }

    surface.describe(&mut run, &fitted, &targets);
    fitted.diagnose(&mut run, &figures)?;
    let evidence = &mut run.report.evidence;
    evidence.heading("What is known today");
    figures.add_means(evidence, &surface)?;
    figures.add_sds(evidence, &surface)?;
    figures.add_readings(evidence)?;
    run.report
        .limits
        .push("The search is a local one. Other sets of sites can be about as good.".into());

    surface.save(&mut run, &fitted, &targets)?;
    fitted.save(&mut run)?;
    run.finish(&folder)
}

impl Setting<'_> {
    fn solve(&self, run: &mut Run, goal: impl Goal, network: Option<&Network>) -> Result<()> {
        run.summary["expected_wrong"] = json!(self.expected_wrong());
        match network {
            Some(network) => network.revise(run, self, goal),
            None => new_sites::choose(run, self, goal),
        }
    }

    fn problem<'a, G: Goal>(
        &self,
        field: &'a GpField,
        goal: G,
        seed: u64,
        progress: ProgressCallback<'a>,
    ) -> Result<Placement<'a, G::Loss>> {
        let problem = if self.surface.is_smooth {
            Placement::for_smooth_field(field, goal)?
        } else {
            Placement::for_real_values(field, goal)?
        };
        Ok(problem
            .candidates(&self.constraints.allowed)?
            .seed(seed)
            .on_progress(progress))
    }

    /// How many of today's calls are expected to be wrong, if there is a line.
    fn expected_wrong(&self) -> Option<f64> {
        let cutoff = self.options.cutoff();
        let chance_of_wrong = |chance: f64| {
            if chance >= cutoff {
                1.0 - chance
            } else {
                chance
            }
        };
        self.surface.line.map(|_| {
            self.surface
                .chances()
                .into_iter()
                .map(chance_of_wrong)
                .sum()
        })
    }

    /// The loss that a plan cuts, in which its worth is measured.
    fn loss(&self) -> String {
        match (
            self.surface.line,
            &self.options.weight,
            self.options.miss_cost,
        ) {
            (None, ..) if self.options.average => "the variance of the average".into(),
            (None, ..) => "the map's total variance".into(),
            (_, None, None) => format!("wrongly called {}s", self.targets.noun),
            (_, Some(weight), None) => format!("wrongly called {weight}"),
            (_, weight, Some(ratio)) => {
                let counted = weight
                    .clone()
                    .unwrap_or_else(|| format!("{}s", self.targets.noun));
                format!("wrongly called {counted} (a miss counts {ratio} times)")
            }
        }
    }

    /// A sentence on what some readings are worth, beside the `ceiling` that none can pass.
    fn describe_worth(&self, worth: Worth, ceiling: f64) -> String {
        let share = percent(worth.value / ceiling);
        match self.surface.line {
            Some(_) => format!(
                "Today's map is expected to have {} {}. The plan should put right about \
                     {} of those, or {share}.",
                number(ceiling),
                self.loss(),
                number(worth.value)
            ),
            None => format!("The plan should make a cut of {share} in {}.", self.loss()),
        }
    }

    /// Adds the plan's table, which has a row for each of `points`, and its worth.
    fn save(
        &self,
        run: &mut Run,
        table: &Columns,
        points: &[[f64; 2]],
        worth: Worth,
        ceiling: f64,
    ) -> Result<()> {
        let [csv, geojson] = PLAN_FILES;
        run.output.add(csv, table.to_csv()?);
        run.output.add(
            geojson,
            self.fitted
                .readings
                .frame
                .geojson_of_points(table, points)?,
        );
        run.report.limits.push(format!(
            "The worth of {} is worked out to within ± {}. It is an average over what the \
             readings might show, and takes the model as right: one real round can do far better \
             or far worse.",
            number(worth.value),
            number(worth.estimate().standard_error)
        ));
        run.summary["worth"] = json!(worth.value);
        run.summary["worth_error"] = json!(worth.estimate().standard_error);
        run.summary["worth_of_knowing_all"] = json!(ceiling);
        run.summary["worth_unit"] = json!(self.loss());
        Ok(())
    }

    fn purpose(&self) -> String {
        let name = &self.fitted.readings.name;
        match self.surface.line {
            Some(line) => format!("to settle where {name} is {}", line.phrase()),
            None if self.options.average => format!(
                "to pin down the average of {name} over {}",
                counted(self.targets.count(), self.targets.noun)
            ),
            None => format!("for the most precise map of {name}"),
        }
    }
}
