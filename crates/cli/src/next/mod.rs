//! `wherenext next`: the next stop of a live survey.
//!
//! It keeps no state. Each run fits all the readings so far afresh, so the table of stops is the
//! survey's whole record, and a slip in it can be mended.

mod advice;
mod ground;
mod show;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ArgGroup;
use clap::builder::RangedU64ValueParser;
use wherenext::io::Row;
use wherenext::traits::check::{NON_NEGATIVE, POSITIVE};
use wherenext::voi::survey::Budget;

use crate::field::{
    CoordinateOptions, FIT_FILE, Figures, Fitted, LineOptions, MAP_FILES, ModelOptions,
    PlaceOptions, Readings, Surface,
};
use crate::run::Run;
use crate::words::meeting;
use advice::Progress;
use ground::Ground;

const NEXT_FILES: [&str; 2] = ["next.csv", "next.geojson"];
/// With fewer readings, an even spread teaches more than a map made from them would.
const LEAST_READINGS: usize = 8;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("ground").args(["roads", "at", "outline"]).required(true).multiple(true))]
#[command(after_help = "\
Start the table with the place that you set out from, with or without a reading. After each stop, add its
row and run the command again. The first stops spread out evenly. From eight readings on, they seek the
peak and, if there is a --line, the places beyond it.

Examples:
  wherenext next --demo
  wherenext next stops.csv --value cpm --scale log --roads roads.geojson --line 1200 --stops 40 --hop 4
  wherenext next dives.csv --value oxygen --outline lake.shp --line 4 --below

Results:
  report.html  the next stop, and the map so far
  next.csv     that stop's coordinates and distance. Also as next.geojson
  map.csv      the map so far, as `wherenext map` writes it")]
pub struct Options {
    /// The table of stops so far, in order. A row with no value is a stop whose reading failed
    #[arg(value_name = "STOPS", requires = "value")]
    table: PathBuf,

    /// A table of readings from before this survey, with the same columns
    #[arg(long, value_name = "READINGS")]
    earlier: Option<PathBuf>,

    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    coordinates: CoordinateOptions,
    #[command(flatten)]
    question: LineOptions,

    /// How many times worse it is to miss a place beyond the --line than to flag one wrongly
    #[arg(long, value_name = "RATIO", default_value_t = 1.0, requires = "line")]
    #[arg(value_parser = meeting(POSITIVE))]
    miss_cost: f64,

    #[command(flatten)]
    travel: TravelOptions,
    #[command(
        flatten,
        next_help_heading = "Where to stop (along the --roads, at a table's places, or anywhere in an \
             outline)"
    )]
    places: PlaceOptions,
}

#[derive(clap::Args)]
#[command(
    next_help_heading = "Travel (distances are km for degrees, or else in the coordinates' unit)"
)]
struct TravelOptions {
    /// The roads, as a GeoJSON file or shapefile of lines that share a vertex where they join. Without
    /// them, travel is in straight lines
    #[arg(long, value_name = "FILE", conflicts_with_all = ["outline", "cell"])]
    roads: Option<PathBuf>,

    /// The number of stops in the whole survey
    #[arg(long, value_name = "N", default_value_t = 50)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=Budget::MOST_STOPS as u64))]
    stops: usize,

    /// A budget in hours, money or any other unit, in place of --stops
    #[arg(
        long,
        value_name = "AMOUNT",
        conflicts_with = "stops",
        requires = "per_stop"
    )]
    #[arg(value_parser = meeting(POSITIVE))]
    budget: Option<f64>,

    /// What a stop takes of the --budget
    #[arg(long, value_name = "AMOUNT", requires = "budget", value_parser = meeting(POSITIVE))]
    per_stop: Option<f64>,

    /// What a unit of distance takes of it
    #[arg(long, value_name = "AMOUNT", requires = "budget", value_parser = meeting(NON_NEGATIVE))]
    per_distance: Option<f64>,

    /// The longest distance from one stop to the next
    #[arg(long, value_name = "DISTANCE", value_parser = meeting(POSITIVE))]
    hop: Option<f64>,

    /// Keep enough of the --budget to get back to the first row's place
    #[arg(long = "return")]
    returning: bool,
}

impl TravelOptions {
    fn budget(&self) -> Budget {
        let budget = match self.budget {
            Some(total) => Budget::new(
                total,
                self.per_stop.unwrap_or(0.0),
                self.per_distance.unwrap_or(0.0),
            ),
            None => Budget::stops(self.stops),
        };
        if self.returning {
            budget.returning()
        } else {
            budget
        }
    }
}

pub fn run(options: &Options, mut run: Run) -> Result<()> {
    let Options {
        model, coordinates, ..
    } = options;
    let located = coordinates.read_first(&mut run.inputs, &options.table, &model.columns())?;
    let mut readings = Readings::read(&mut run, &located, model, coordinates)?;
    let own_readings = readings.values.len();
    if let Some(path) = &options.earlier {
        let earlier = coordinates.read_further(
            &mut run.inputs,
            path,
            &model.columns(),
            readings.frame.crs.as_ref(),
        )?;
        readings.append(&mut run, &earlier, model)?;
    }
    let mut rows: Vec<Row<'_>> = Vec::new();
    for row in located.table.rows() {
        if located.has_point(row)? {
            rows.push(row);
        }
    }
    ensure!(
        !rows.is_empty(),
        "{}: no row has coordinates, so there is nowhere to start from",
        options.table.display()
    );
    let stops = readings.frame.adopt(
        &located.points(&rows)?,
        located.crs.as_ref(),
        &options.table,
    )?;
    let ground = Ground::read(&mut run, options, &readings, &stops)?;
    let progress = Progress {
        visited: ground.sites_of(&stops, &rows)?,
        stops,
        own_readings,
    };
    let folder = run.prepare_folder(&[&MAP_FILES[..], &NEXT_FILES, &[FIT_FILE]].concat())?;

    let rates = readings.rates();
    if rates.len() < LEAST_READINGS || rates.iter().all(|&rate| rate == rates[0]) {
        let advice = advice::spread_out(&run, options, &ground, &progress)?;
        let figures = Figures::new(&readings, &ground.targets)?;
        show::advice(&mut run, &readings, &ground, &progress, &advice)?;
        show::route(
            &mut run,
            figures.blank().title("The survey so far"),
            &figures,
            &ground,
            &progress,
            &advice,
        )?;
        run.report.diagnostics.text(format!(
            "There is no map yet. That takes {LEAST_READINGS} readings, not all alike."
        ));
        run.report
            .limits
            .push("This stop is chosen to cover the ground, not by what has been read.".into());
        return run.finish(&folder);
    }

    let fitted = Fitted::of(&run, readings)?;
    let advice = advice::follow_the_map(&run, options, &ground, &progress, &fitted)?;
    let surface = Surface::of(&run, &fitted, &ground.targets, &options.question)?;
    let figures = Figures::new(&fitted.readings, &ground.targets)?;
    show::advice(&mut run, &fitted.readings, &ground, &progress, &advice)?;
    surface.describe(&mut run, &fitted, &ground.targets);
    fitted.diagnose(&mut run, &figures)?;

    let stakes = figures.stakes(&surface, 1.0 / (1.0 + options.miss_cost));
    show::route(&mut run, stakes, &figures, &ground, &progress, &advice)?;
    figures.add_means(&mut run.report.decision, &surface)?;
    run.report.evidence.heading("What that rests on");
    figures.add_sds(&mut run.report.evidence, &surface)?;
    figures.add_readings(&mut run.report.evidence)?;
    run.report
        .limits
        .push("A peak that is narrower than the gaps between stops can be missed.".into());

    surface.save(&mut run, &fitted, &ground.targets)?;
    fitted.save(&mut run)?;
    run.finish(&folder)
}
