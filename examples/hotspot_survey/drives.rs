//! Reading the logged drives, from the study's table or from Safecast's export.
//!
//! The export's columns and units are those of `cron/dump_measurements.sql` and
//! `cron/dump_measurements_ios.sql` in <https://github.com/Safecast/safecastapi>.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use jiff::civil::{Date, DateTime};
use serde::Serialize;
use wherenext::io::{Inputs, Row};
use wherenext::traits::check::Requirement;

use crate::radiation::CPM_PER_USVH;

/// What the study's table has for a reading that came from no log.
const NO_LOG: f64 = -1.0;
const LOG_NUMBER: Requirement = Requirement::new("a whole number, or -1 for no log", |number| {
    number.fract() == 0.0 && (NO_LOG..1e15).contains(&number)
});
/// A tube saturates long before the upper end.
const MEASUREMENT: Requirement =
    Requirement::new("between 0 and 10^9", |value| (0.0..=1e9).contains(&value));

/// What one kind of file calls its columns.
struct Layout {
    required: [&'static str; 5],
    time: &'static str,
    value: &'static str,
    log: &'static str,
    /// The column that numbers instruments other than Safecast's bGeigie.
    other_instrument: Option<&'static str>,
    /// The unit of a row that names none.
    implied_unit: Option<Unit>,
}

const STUDY: Layout = Layout {
    required: ["captured_at", "latitude", "longitude", "cpm", "import_id"],
    time: "captured_at",
    value: "cpm",
    log: "import_id",
    other_instrument: None,
    implied_unit: Some(Unit::Cpm),
};
/// Safecast's filtered export has no `Loader ID`, so that is not required.
const EXPORT: Layout = Layout {
    required: ["Captured Time", "Latitude", "Longitude", "Value", "Unit"],
    time: "captured_time",
    value: "value",
    log: "loader_id",
    other_instrument: Some("device_id"),
    implied_unit: None,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Unit {
    Cpm,
    MicrosievertsPerHour,
}

impl Unit {
    fn named(name: &str) -> Option<Self> {
        // The micro sign and the Greek letter look alike, but are two characters.
        let name = name.to_lowercase().replace(['\u{b5}', '\u{3bc}'], "u");
        match name.as_str() {
            "cpm" => Some(Self::Cpm),
            // Safecast itself reads the first two as rates.
            "usv" | "microsievert" | "usv/h" | "usv/hr" => Some(Self::MicrosievertsPerHour),
            _ => None,
        }
    }
}

/// One device on one trip. Of two logs in one car, the one that sorts first is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Log {
    /// With nothing better to go on, a day's readings without a number are one log.
    Unnumbered(Reverse<Date>),
    Numbered(i64),
}

/// A reading as it was logged.
#[derive(Debug, Clone, Copy)]
pub struct Logged {
    pub time: DateTime,
    /// Longitude and latitude.
    pub place: [f64; 2],
    /// 0 if there is no count.
    pub cpm: f64,
    pub log: Log,
}

/// The rows that could not be read as they stood.
#[derive(Debug, Default, Serialize)]
pub struct Irregular {
    /// Left out: not a count or a dose rate.
    pub other_unit: usize,
    /// The names of those units.
    #[serde(skip)]
    pub other_units: BTreeSet<String>,
    /// Left out: counted by a tube of unknown sensitivity.
    pub other_instrument: usize,
    /// Left out.
    pub no_time: usize,
    /// Left out.
    pub no_gps_fix: usize,
    /// Kept, and turned from a dose rate into a count.
    pub from_dose_rate: usize,
}

#[derive(Debug, Default)]
pub struct Drives {
    /// How many rows there were, those left out included.
    pub rows: usize,
    pub logged: Vec<Logged>,
    pub irregular: Irregular,
}

impl Drives {
    pub fn of(logged: Vec<Logged>) -> Self {
        Self {
            rows: logged.len(),
            logged,
            irregular: Irregular::default(),
        }
    }

    pub fn read(inputs: &mut Inputs, path: &Path) -> Result<Self> {
        let table = inputs.table_in_any_layout(path, &[&STUDY.required, &EXPORT.required])?;
        let layout = &[STUDY, EXPORT][table.layout()];

        let mut drives = Self::default();
        for row in table.rows() {
            drives.rows += 1;
            drives.add(row, layout)?;
        }
        Ok(drives)
    }

    /// Keeps a row's reading, or counts the reason for leaving it out.
    fn add(&mut self, row: Row<'_>, layout: &Layout) -> Result<()> {
        let irregular = &mut self.irregular;
        let unit = match row.text("unit") {
            "" => layout.implied_unit,
            name => Unit::named(name),
        };
        let Some(unit) = unit else {
            irregular.other_unit += 1;
            irregular.other_units.insert(row.text("unit").into());
            return Ok(());
        };

        // Logs come from Safecast's bGeigie, which is what the calibration is for. The instruments
        // that have a device number instead give from 100 to 11,000 cpm for 1 µSv/h.
        let log_number = row.optional_number(layout.log, LOG_NUMBER)?;
        let log_number = log_number.filter(|&number| number != NO_LOG);
        let has_device_number = layout
            .other_instrument
            .is_some_and(|column| !row.is_missing(column));
        if unit == Unit::Cpm && log_number.is_none() && has_device_number {
            irregular.other_instrument += 1;
            return Ok(());
        }

        if row.is_missing(layout.time) {
            irregular.no_time += 1;
            return Ok(());
        }
        let time = row.time(layout.time)?;
        let Some(place) = row.gps_fix()? else {
            irregular.no_gps_fix += 1;
            return Ok(());
        };

        let value = row.optional_number(layout.value, MEASUREMENT)?;
        let mut cpm = value.unwrap_or(0.0);
        if unit == Unit::MicrosievertsPerHour {
            irregular.from_dose_rate += 1;
            cpm *= CPM_PER_USVH;
        }
        let log = match log_number {
            Some(number) => Log::Numbered(number as i64),
            None => Log::Unnumbered(Reverse(time.date())),
        };
        self.logged.push(Logged {
            time,
            place,
            cpm,
            log,
        });
        Ok(())
    }
}
