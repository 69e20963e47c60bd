//! The options of `wherenext plan`.

use clap::ArgGroup;
use clap::builder::RangedU64ValueParser;
use wherenext::traits::check::{POSITIVE, PROBABILITY};
use wherenext::voi::Terms;

use crate::field::{LineOptions, PlaceOptions, SourceOptions};
use crate::words::meeting;

fn site_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=Terms::MOST_SITES as u64)
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("size").args(["count", "budget", "close", "relocate"]).required(true).multiple(true))]
#[command(after_help = "\
With a --line, the plan is the one that settles the most places. Without, it makes the map most precise.

Examples:
  wherenext plan --demo
  wherenext plan wells.csv --value nitrate --line 50 --count 10
  wherenext plan --fit results/map/fit.json --at farms.csv --line 50 --budget 4000 --cost price
  wherenext plan gauges.csv --value rain --close 5

Results:
  report.html   the plan, what it is worth, and how sure that is
  plan.csv      for each pick: rank, place (its row in map.csv) and coordinates. Also as plan.geojson
  map.csv       today's map, as `wherenext map` writes it
  summary.json  expected_wrong, worth, worth_error and more")]
pub struct Options {
    #[command(flatten)]
    pub source: SourceOptions,
    #[command(flatten)]
    pub question: LineOptions,

    /// How many times worse it is to miss a place beyond the --line than to flag one wrongly [default: 1]
    #[arg(long, value_name = "RATIO", requires = "line", value_parser = meeting(POSITIVE))]
    pub miss_cost: Option<f64>,

    /// Pin down the average over all the places, not each of them
    #[arg(long, conflicts_with = "line")]
    pub average: bool,

    /// The column of --at that says how much each place matters, such as its people
    #[arg(long, value_name = "COLUMN", requires = "at")]
    pub weight: Option<String>,

    #[command(flatten)]
    pub terms: TermOptions,
    #[command(flatten)]
    pub places: PlaceOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The plan")]
pub struct TermOptions {
    /// The number of new readings
    #[arg(long, value_name = "N", value_parser = site_count())]
    pub count: Option<usize>,

    /// The most that they may cost together
    #[arg(long, value_name = "AMOUNT", requires = "cost", value_parser = meeting(POSITIVE))]
    pub budget: Option<f64>,

    /// What a reading costs: a column of --at, or one number for all
    #[arg(long, value_name = "COLUMN|AMOUNT")]
    pub cost: Option<String>,

    /// The least distance between new readings: in km for degrees, or else in the coordinates' unit
    #[arg(long, value_name = "DISTANCE", value_parser = meeting(POSITIVE))]
    pub spacing: Option<f64>,

    /// The column of --at that says yes where a reading can be taken
    #[arg(long, value_name = "COLUMN", requires = "at")]
    pub allowed: Option<String>,

    /// The column of --at that says yes where a reading must be taken
    #[arg(long, value_name = "COLUMN", requires = "at")]
    pub required: Option<String>,

    /// Take the readings' sites as a network of stations, and find this many that can close with least loss
    #[arg(long, value_name = "N", value_parser = site_count(), group = "revision")]
    #[arg(conflicts_with_all = ["count", "budget", "cost", "spacing", "required", "allowed"])]
    pub close: Option<usize>,

    /// Likewise, find the best move of up to this many stations
    #[arg(long = "move", value_name = "N", value_parser = site_count(), group = "revision")]
    #[arg(conflicts_with_all = ["count", "budget", "cost", "spacing", "required"])]
    pub relocate: Option<usize>,

    /// For those two, if the readings have no --time: the correlation, from 0 to 1, between their pattern
    /// and that of the period which the stations are kept for
    #[arg(
        long,
        value_name = "CORRELATION",
        default_value_t = 0.5,
        requires = "revision"
    )]
    #[arg(value_parser = meeting(PROBABILITY))]
    pub persistence: f64,
}

impl TermOptions {
    pub fn revises_a_network(&self) -> bool {
        self.close.or(self.relocate).is_some()
    }

    /// The cost of every reading, if `--cost` is a number.
    pub fn flat_cost(&self) -> Option<f64> {
        self.cost.as_ref()?.parse().ok()
    }

    pub fn cost_column(&self) -> Option<&String> {
        self.cost.as_ref().filter(|_| self.flat_cost().is_none())
    }
}

impl Options {
    /// The columns that the table of places must have.
    pub fn place_columns(&self) -> Vec<&str> {
        let terms = &self.terms;
        let named = [
            self.weight.as_ref(),
            terms.cost_column(),
            terms.allowed.as_ref(),
            terms.required.as_ref(),
        ];
        named.into_iter().flatten().map(String::as_str).collect()
    }

    /// The chance from which a place is flagged as beyond the line.
    pub fn cutoff(&self) -> f64 {
        1.0 / (1.0 + self.miss_cost.unwrap_or(1.0))
    }
}
