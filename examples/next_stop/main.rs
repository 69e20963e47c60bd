//! A live survey by car: reads the stops made so far, and names the next.
//!
//! ```sh
//! cargo run --release --example next_stop -- \
//!     examples/next_stop/simulated_road.csv examples/next_stop/simulated_stops.csv
//! ```
//!
//! After each stop, add a row to the second file and run it again.

mod files;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use wherenext::geo::{Roads, TravelCost};
use wherenext::gp_core::{FieldPrior, OnlineBelief};
use wherenext::io::{TableOptions, exit_code};
use wherenext::survey_models::StudentNoise;
use wherenext::traits::check::POSITIVE;
use wherenext::voi::survey::{Balanced, Budget, Next, Rules, Survey};
use wherenext::voi::{Loss, Threshold};

use files::{LINK_KM, Sites, Stop};

/// A hot point left open costs as much as nine safe ones closed.
const COSTS: Loss = Loss::Costs {
    miss: 9.0,
    false_alarm: 1.0,
};
/// A declared hotspot 10% short of the real one is about as bad as five safe points closed.
const PEAK_WORTH: f64 = 50.0;
/// Draws of the whole field behind the findings.
const FIELD_DRAWS: usize = 400;
/// A survey tube counts more than this in a minute from the natural background alone.
const BACKGROUND_CPM: f64 = 10.0;

/// Names the next stop of a radiation survey, from the readings so far.
#[derive(Parser)]
struct Options {
    /// Points along the roads, about 250 m apart, with columns latitude and longitude.
    road: PathBuf,

    /// The stops so far, in order and at least one, with columns latitude, longitude and cpm. An
    /// empty or zero count is a failed reading.
    stops: PathBuf,

    /// The counts per minute above which a road should be closed.
    #[arg(long, default_value_t = 1269.0)]
    line: f64,

    /// The stops in the whole day.
    #[arg(long, default_value_t = 40)]
    budget: usize,

    /// The most kilometres between two stops.
    #[arg(long, default_value_t = 4.0)]
    hop: f64,

    #[command(flatten)]
    tables: TableOptions,
}

fn main() -> ExitCode {
    let advice = advise(&Options::parse());
    if let Ok(advice) = &advice {
        println!("{advice}");
    }
    exit_code(advice)
}

fn advise(options: &Options) -> Result<String> {
    let line = POSITIVE.one("--line", options.line)?;
    let mut inputs = options.tables.inputs();
    let sites = Sites::read(&mut inputs, &options.road)?;
    let stops = sites.read_stops(&mut inputs, &options.stops)?;

    let road_km = Roads::linking(&sites.points, LINK_KM)?;
    let threshold = Threshold::above(line.ln()).loss(COSTS);
    let budget = Budget::stops(options.budget);
    let rules = Rules::new(&road_km, threshold, budget)?.longest_hop(options.hop)?;

    let mut survey = Survey::new(prior_belief(&sites.points)?, &rules, stops[0].site)?;
    for stop in &stops {
        survey.tell(stop.site, stop.cpm.map(f64::ln))?;
    }

    let findings = survey.findings(FIELD_DRAWS)?;
    let mut lines = doubts(&stops, &road_km, survey.logbook().here());
    lines.push(format!(
        "After {} stops ({} without a count), {} of {} points would be closed, and the hottest \
         looks to be {}.",
        stops.len(),
        stops.iter().filter(|stop| stop.cpm.is_none()).count(),
        findings.flagged_sites.len(),
        sites.points.len(),
        sites.name(findings.hotspots.by_mean),
    ));
    lines.push(match survey.ask(&Balanced::new(PEAK_WORTH))? {
        Next::Go { site, cost, .. } => {
            let name = sites.name(site);
            format!("Next stop: {name}, {cost:.1} km away by road.")
        }
        Next::Done(end) => format!("The survey is over: {end}."),
    });
    Ok(lines.join("\n"))
}

/// The belief about log counts before the first stop.
///
/// It starts from the scales that study E100 of `pymc-challenges` found in Minamisoma, and learns
/// its own from there.
fn prior_belief(points: &[[f64; 2]]) -> Result<OnlineBelief<StudentNoise>> {
    const AMPLITUDE: f64 = 0.72;
    const LENGTHSCALE_KM: f64 = 5.3;
    const LEVEL: f64 = 5.0;
    const LEVEL_SD: f64 = 1.0;
    const SCATTER_SD: f64 = 0.094;
    const NOISE_DEGREES_OF_FREEDOM: f64 = 9.5;
    const NOISE_SCALE: f64 = 0.282;

    let field = FieldPrior::around(points, AMPLITUDE, LENGTHSCALE_KM, [LEVEL, LEVEL_SD]);
    let noise = StudentNoise::new(NOISE_DEGREES_OF_FREEDOM, NOISE_SCALE)?;
    Ok(OnlineBelief::new(field.scatter(SCATTER_SD), noise)?)
}

/// A line for each thing in the files that is possible, but more likely a slip.
fn doubts(stops: &[Stop], road_km: &Roads, here: usize) -> Vec<String> {
    let mut doubts = Vec::new();

    let counts = stops.iter().filter_map(|stop| stop.cpm);
    let too_low = counts.filter(|&cpm| cpm < BACKGROUND_CPM).count();
    if too_low > 0 {
        doubts.push(format!(
            "Check the stops: the count is under {BACKGROUND_CPM} a minute at {too_low} of them, \
             which is less than the natural background. The cpm column is not for dose rates."
        ));
    }

    let cut_off = road_km.sites() - road_km.within_reach(here, f64::INFINITY).len();
    if cut_off > 0 {
        doubts.push(format!(
            "Check the road: {cut_off} of its points cannot be reached from the last stop. \
             Only points within {LINK_KM} km of each other are joined."
        ));
    }
    doubts
}
