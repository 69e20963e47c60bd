//! What the readings are: the options that say so, and reading one value by them.

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use wherenext::gp_core::Transform;
use wherenext::io::Row;
use wherenext::traits::check::{MODERATE, NON_NEGATIVE, POSITIVE, Requirement};

use crate::words::meeting;

const COUNT: Requirement = Requirement::new("a whole number, 0 or more", |count| {
    count >= 0.0 && count.fract() == 0.0
});
const POWER: Requirement = Requirement::new("from 0 to 2", |power| (0.0..=2.0).contains(&power));

#[derive(clap::Args)]
#[command(next_help_heading = "What the readings are")]
pub struct ModelOptions {
    /// The column of values. An empty cell or NA is left out, and <0.5 is below a detection limit
    #[arg(long, value_name = "COLUMN")]
    pub value: Option<String>,

    /// The scale on which the values are about normal: log for skewed ones such as concentrations, or sqrt
    /// for rainfall. Zeros are allowed, and results stay in the values' own unit
    #[arg(long, value_enum, group = "kind")]
    scale: Option<Scale>,

    /// A Box-Cox scale with this power, in place of --scale
    #[arg(long, value_name = "POWER", group = "kind", value_parser = meeting(POWER))]
    box_cox: Option<f64>,

    /// The values are 1 and 0, or yes and no. The map is of the chance of a yes
    #[arg(long, group = "kind")]
    presence: bool,

    /// The values are cases among the numbers tested in this column. The map is of the share
    #[arg(long, value_name = "COLUMN", group = "kind")]
    out_of: Option<String>,

    /// The values are counts of events. The map is of their rate
    #[arg(long, group = "kind")]
    counts: bool,

    /// The column of hours, people or ground over which each of the --counts was made
    #[arg(long, value_name = "COLUMN", requires = "counts")]
    exposure: Option<String>,

    /// A column that says yes where the value is only a limit of detection, which the truth is below
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["presence", "out_of", "counts"])]
    below_limit: Option<String>,

    /// The column of each value's own standard error, if that is known
    #[arg(long, value_name = "COLUMN", conflicts_with = "kind")]
    se: Option<String>,

    /// The column of times: numbers in any unit, or dates with the year first
    #[arg(long, value_name = "COLUMN")]
    pub time: Option<String>,

    /// How other dates are written, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT", requires = "time")]
    pub date_format: Option<String>,

    /// The column that names each reading's station or instrument, which gets an effect of its own
    #[arg(long, value_name = "COLUMN")]
    pub station: Option<String>,

    /// A related column, such as height or soil type, which the --at table has too. May be repeated
    #[arg(long, value_name = "COLUMN")]
    pub covariate: Vec<String>,

    /// Likewise, for categories that are written as numbers
    #[arg(long, value_name = "COLUMN")]
    pub category: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Scale {
    Plain,
    Log,
    Sqrt,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Measurements(Transform),
    Presences,
    Cases,
    Counts,
}

impl ModelOptions {
    pub fn kind(&self) -> Kind {
        match self {
            Self { presence: true, .. } => Kind::Presences,
            Self {
                out_of: Some(_), ..
            } => Kind::Cases,
            Self { counts: true, .. } => Kind::Counts,
            Self {
                box_cox: Some(power),
                ..
            } => Kind::Measurements(Transform::BoxCox(*power)),
            Self {
                scale: Some(Scale::Log),
                ..
            } => Kind::Measurements(Transform::Log),
            Self {
                scale: Some(Scale::Sqrt),
                ..
            } => Kind::Measurements(Transform::Sqrt),
            _ => Kind::Measurements(Transform::Identity),
        }
    }

    /// The columns without which a row cannot be used.
    pub fn needed_columns(&self) -> Vec<&str> {
        let single = [
            &self.value,
            &self.out_of,
            &self.exposure,
            &self.se,
            &self.time,
            &self.station,
        ];
        let all = single
            .into_iter()
            .flatten()
            .chain(&self.covariate)
            .chain(&self.category);
        all.map(String::as_str).collect()
    }

    /// The columns of measurements, as against counts, codes and times.
    pub fn measured_columns(&self) -> impl Iterator<Item = &str> {
        let value = self
            .value
            .iter()
            .filter(|_| matches!(self.kind(), Kind::Measurements(_)));
        value.chain(&self.covariate).map(String::as_str)
    }

    /// The columns that the table must have.
    pub fn columns(&self) -> Vec<&str> {
        let mut columns = self.needed_columns();
        columns.extend(self.below_limit.as_deref());
        columns
    }

    pub fn read_value(&self, row: Row<'_>, column: &str) -> Result<Value> {
        let requirement = match self.kind() {
            Kind::Measurements(Transform::Identity) => MODERATE,
            Kind::Measurements(_) => NON_NEGATIVE,
            _ => COUNT,
        };
        let limit = match self.kind() {
            Kind::Measurements(_) => row.detection_limit(column, requirement)?,
            _ => None,
        };
        let value = match limit {
            Some(limit) => limit,
            None if self.presence => f64::from(row.flag(column)?),
            None => row.number(column, requirement)?,
        };
        let is_flagged = match &self.below_limit {
            Some(flags) => !row.is_missing(flags) && row.flag(flags)?,
            None => false,
        };

        let mut exposure = 1.0;
        if let Some(tested) = &self.out_of {
            exposure = row.number(tested, COUNT)?;
            ensure!(
                exposure >= value.max(1.0),
                row.unexpected(tested, format!("at least 1, and at least {column}"))
            );
        } else if let Some(exposures) = &self.exposure {
            exposure = row.number(exposures, POSITIVE)?;
        }
        let standard_error = self
            .se
            .as_ref()
            .map(|errors| row.number(errors, NON_NEGATIVE));
        Ok(Value {
            row: row.position(),
            value,
            is_below_limit: limit.is_some() || is_flagged,
            exposure,
            standard_error: standard_error.transpose()?,
        })
    }
}

/// What one row measured.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Value {
    /// As a spreadsheet numbers it.
    pub row: usize,
    pub value: f64,
    pub is_below_limit: bool,
    /// The number tested, or what a count was made over; otherwise 1.
    pub exposure: f64,
    pub standard_error: Option<f64>,
}
