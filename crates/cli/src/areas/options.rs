//! The options of `wherenext areas`.

use std::path::PathBuf;

use clap::ArgGroup;
use wherenext::survey_models::{Aim, Fieldwork};
use wherenext::traits::check::{MODERATE, NON_NEGATIVE, POSITIVE, Requirement};

use crate::words::meeting;

const CONFIDENCE: Requirement = Requirement::new("a percentage, such as 90 or 95", |percent| {
    (50.0..100.0).contains(&percent)
});

#[derive(clap::Args)]
#[command(group = ArgGroup::new("input").args(["estimate", "cases", "value"]).required(true))]
#[command(group = ArgGroup::new("error").args(["se", "margin"]))]
#[command(group = ArgGroup::new("base").args(["sampled", "expected", "population"]).multiple(true))]
#[command(after_help = "\
Each area's own survey is blended with what the other areas, its covariates and its neighbours suggest
(the Fay-Herriot model). The table holds one of three things: --estimate, --cases or --value.

Examples:
  wherenext areas --demo
  wherenext areas counties.csv --area county --estimate rate --se rate_se --sampled n --covariate income
  wherenext areas deaths.csv --area code --cases deaths --population births --outlines counties.shp
  wherenext areas interviews.csv --area district --value smokes --weight w --areas census.csv

Results:
  report.html  the estimates and ranks, and how sure they are
  areas.csv    for each area: estimate, low and high (90%), sd, rank, and its own survey's figures; with a
               line, p_above; with a next survey, interviews. With outlines, also as areas.geojson")]
pub struct Options {
    /// The table: CSV as a spreadsheet saves it, or .csv.gz
    #[arg(value_name = "TABLE")]
    pub table: PathBuf,

    /// The column of the areas' names or codes
    #[arg(long, value_name = "COLUMN")]
    pub area: String,

    #[command(flatten)]
    pub estimates: EstimateOptions,
    #[command(flatten)]
    pub counts: CountOptions,
    #[command(flatten)]
    pub records: RecordOptions,
    #[command(flatten)]
    pub known: KnownOptions,
    #[command(flatten)]
    pub next: NextSurveyOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "A table of estimates, with a row for each area")]
pub struct EstimateOptions {
    /// The column of the survey's own estimates. It is empty for an area that was not sampled
    #[arg(long, value_name = "COLUMN", requires = "error")]
    pub estimate: Option<String>,

    /// The column of their standard errors
    #[arg(long, value_name = "COLUMN", requires = "estimate")]
    pub se: Option<String>,

    /// Or the column of their margins of error
    #[arg(long, value_name = "COLUMN", requires_all = ["estimate", "confidence"])]
    pub margin: Option<String>,

    /// The confidence of those margins, such as 90 or 95
    #[arg(long, value_name = "PERCENT", requires = "margin", value_parser = meeting(CONFIDENCE))]
    pub confidence: Option<f64>,

    /// The column of the number of units sampled. Give it if you can: it mends errors that are noisy or 0
    #[arg(long, value_name = "COLUMN", conflicts_with = "value")]
    pub sampled: Option<String>,

    /// The estimates are proportions, from 0 to 1
    #[arg(long, group = "scale")]
    pub proportion: bool,

    /// The estimates are percentages, from 0 to 100
    #[arg(long, group = "scale", requires = "estimate")]
    pub percent: bool,

    /// The estimates are positive and skewed, as incomes are, so areas differ by ratios
    #[arg(long, group = "scale")]
    pub log: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Or a table of counts, with a row for each area")]
pub struct CountOptions {
    /// The column of cases: among those --sampled, or against the number --expected, or else in the whole
    /// --population
    #[arg(long, value_name = "COLUMN", requires = "base")]
    pub cases: Option<String>,

    /// The column of expected cases. The estimates are then relative risks
    #[arg(long, value_name = "COLUMN", requires = "cases")]
    #[arg(conflicts_with_all = ["sampled", "population"])]
    pub expected: Option<String>,
}

#[derive(clap::Args)]
#[command(
    next_help_heading = "Or a table of records (microdata), with a row for each person or unit"
)]
pub struct RecordOptions {
    /// The column of values: numbers, or yes and no
    #[arg(long, value_name = "COLUMN")]
    pub value: Option<String>,

    /// The column of sampling weights
    #[arg(long, value_name = "COLUMN", requires = "value")]
    pub weight: Option<String>,

    /// The column of strata
    #[arg(long, value_name = "COLUMN", requires = "value")]
    pub stratum: Option<String>,

    /// The column of first-stage clusters
    #[arg(long, value_name = "COLUMN", requires = "value")]
    pub cluster: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What is known of every area")]
pub struct KnownOptions {
    /// A second table that lists every area, sampled or not, and has the three columns below
    #[arg(long, value_name = "TABLE")]
    pub areas: Option<PathBuf>,

    /// The column of the number of units in each area
    #[arg(long, value_name = "COLUMN")]
    pub population: Option<String>,

    /// A related column, such as a census figure or a region. May be repeated
    #[arg(long, value_name = "COLUMN")]
    pub covariate: Vec<String>,

    /// Likewise, for categories that are written as numbers
    #[arg(long, value_name = "COLUMN")]
    pub category: Vec<String>,

    /// The areas' outlines, as GeoJSON or a shapefile. Areas that touch borrow from one another
    #[arg(long, value_name = "FILE")]
    pub outlines: Option<PathBuf>,

    /// The outlines' field that holds the names or codes [default: the one that matches]
    #[arg(long, value_name = "FIELD", requires = "outlines")]
    pub outline_key: Option<String>,

    /// Use the outlines only for drawing
    #[arg(long, requires = "outlines")]
    pub no_neighbours: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The question, and the next survey")]
#[command(group = ArgGroup::new("aim").args(["line", "target_se", "target_cv"]).multiple(true))]
pub struct NextSurveyOptions {
    /// A threshold. Each area gets its chance of being above it, and a --budget goes to settling that
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    #[arg(value_parser = meeting(MODERATE))]
    pub line: Option<f64>,

    /// Plan a survey that brings every area's standard error down to this
    #[arg(long, value_name = "VALUE", value_parser = meeting(POSITIVE))]
    target_se: Option<f64>,

    /// Or down to this share of its estimate, such as 0.2
    #[arg(long, value_name = "SHARE", conflicts_with = "target_se")]
    #[arg(value_parser = meeting(POSITIVE))]
    target_cv: Option<f64>,

    /// The most that the next survey may cost
    #[arg(long, value_name = "AMOUNT", requires = "aim", value_parser = meeting(POSITIVE))]
    budget: Option<f64>,

    /// What each interview costs
    #[arg(long, value_name = "AMOUNT", default_value_t = 1.0, value_parser = meeting(POSITIVE))]
    per_interview: f64,

    /// What it costs to work in an area at all
    #[arg(long, value_name = "AMOUNT", default_value_t = 0.0, value_parser = meeting(NON_NEGATIVE))]
    per_area: f64,

    /// The most interviews in one area. This is needed without a --population
    #[arg(long, value_name = "N", value_parser = meeting(POSITIVE))]
    pub most_interviews: Option<f64>,
}

impl Options {
    /// What the model's values are multiplied by to be in the table's unit.
    pub fn unit(&self) -> f64 {
        if self.estimates.percent { 100.0 } else { 1.0 }
    }

    /// The aim of the next survey, if one is asked for.
    pub fn aim(&self) -> Option<Aim> {
        let next = &self.next;
        let for_precision = next
            .target_se
            .map(|error| Aim::StandardError(error / self.unit()));
        let for_line = next
            .budget
            .and(next.line)
            .map(|line| Aim::Line(line / self.unit()));
        for_precision
            .or(next.target_cv.map(Aim::RelativeError))
            .or(for_line)
    }

    pub fn fieldwork(&self, aim: Aim) -> Fieldwork {
        let next = &self.next;
        let mut fieldwork = Fieldwork::new(aim)
            .cost_per_interview(next.per_interview)
            .cost_per_area(next.per_area);
        if let Some(budget) = next.budget {
            fieldwork = fieldwork.budget(budget);
        }
        if let Some(most) = next.most_interviews {
            fieldwork = fieldwork.at_most(most);
        }
        fieldwork
    }
}

impl KnownOptions {
    /// The columns of the table that lists the areas.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.population
            .iter()
            .chain(&self.covariate)
            .chain(&self.category)
            .map(String::as_str)
    }
}
