//! Reading the readings, and saying to the library what they are.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use wherenext::geo::Bounds;
use wherenext::gp_core::{MarginalGp, Transform};
use wherenext::io::{MissingCode, Row};

use super::checks::strays;
use super::coordinates::{CoordinateOptions, Located};
use super::frame::Frame;
use super::model::{Kind, ModelOptions, Value};
use super::sites::{Clock, Sites};
use crate::covariates::Covariate;
use crate::run::Run;
use crate::words::{counted, file_name, listed};

#[derive(Serialize, Deserialize)]
pub struct Readings {
    /// The header of the values.
    pub name: String,
    pub kind: Kind,
    pub frame: Frame,
    pub clock: Option<Clock>,
    pub station_column: Option<String>,
    pub sites: Sites,
    pub values: Vec<Value>,
    /// The name of each file, and how many readings came from it.
    files: Vec<(String, usize)>,
    /// The rows that had no value, or lacked something else.
    pub left_out: usize,
}

impl Readings {
    /// The readings in a table that has the `model`'s columns. There may be none.
    pub fn read(
        run: &mut Run,
        located: &Located,
        model: &ModelOptions,
        coordinates: &CoordinateOptions,
    ) -> Result<Self> {
        let rows = usable_rows(run, located, model)?;
        let column = model.value.as_deref().unwrap_or_default();
        let crs = coordinates.crs.clone().or_else(|| located.crs.clone());
        let names = if crs == located.crs {
            located.names.clone()
        } else {
            ["x", "y"].map(String::from)
        };
        let mut readings = Self {
            name: located.table.spelling(column).unwrap_or(column).into(),
            kind: model.kind(),
            frame: Frame { crs, names },
            clock: model
                .time
                .as_ref()
                .map(|times| Clock::of(&rows, times, model.date_format.as_deref())),
            station_column: model.station.clone(),
            sites: Sites::default(),
            values: Vec::new(),
            files: Vec::new(),
            left_out: 0,
        };
        readings.sites.covariates = Covariate::read_all(&rows, &model.covariate, &model.category)?;
        readings.sites = readings.sites_in(located, &rows)?;
        readings.add_values(located, &rows, model)?;
        if !rows.is_empty() {
            coordinates.check_planar(located, &located.points(&rows)?)?;
        }
        Ok(readings)
    }

    /// Adds the readings in a second table with the same columns.
    pub fn append(&mut self, run: &mut Run, located: &Located, model: &ModelOptions) -> Result<()> {
        let rows = usable_rows(run, located, model)?;
        let sites = self.sites_in(located, &rows)?;
        self.sites
            .extend_from(&sites, &Vec::from_iter(0..rows.len()));
        self.add_values(located, &rows, model)
    }

    fn add_values(
        &mut self,
        located: &Located,
        rows: &[Row<'_>],
        model: &ModelOptions,
    ) -> Result<()> {
        for &row in rows {
            self.values.push(model.read_value(row, &self.name)?);
        }
        self.files
            .push((file_name(located.table.path()), rows.len()));
        self.left_out += located.table.rows().count() - rows.len();
        Ok(())
    }

    /// Some `rows` of any table, described as the readings are. Times and stations are read if it has them.
    pub fn sites_in(&self, located: &Located, rows: &[Row<'_>]) -> Result<Sites> {
        let table = &located.table;
        let clock = self
            .clock
            .as_ref()
            .filter(|clock| table.has_column(&clock.column));
        let stations = self
            .station_column
            .as_ref()
            .filter(|column| table.has_column(column));
        Ok(Sites {
            points: self
                .frame
                .adopt(&located.points(rows)?, located.crs.as_ref(), table.path())?,
            times: clock.map(|clock| clock.read(rows)).transpose()?,
            stations: stations
                .map(|column| rows.iter().map(|row| row.text(column).into()).collect()),
            covariates: self
                .sites
                .covariates
                .iter()
                .map(|own| own.read_again(rows))
                .collect::<Result<_>>()?,
        })
    }

    /// Where a reading is to be found, such as "wells.csv, row 12".
    pub fn origin(&self, index: usize) -> String {
        let mut end = 0;
        let file = self.files.iter().find(|(_, count)| {
            end += count;
            index < end
        });
        format!(
            "{}, row {}",
            file.map_or("", |(name, _)| name),
            self.values[index].row
        )
    }

    /// The box around the readings, but for any strays. Fails on a stray that an obvious slip explains.
    pub fn checked_bounds(&self, run: &mut Run) -> Result<Bounds> {
        let points = &self.sites.points;
        let strays = strays(&self.frame, points)?;
        let mut is_stray = vec![false; points.len()];
        for stray in &strays {
            if let Some(question) = stray.likely_slip {
                bail!(
                    "{}: this reading is far from all the others. {question}",
                    self.origin(stray.index)
                );
            }
            is_stray[stray.index] = true;
        }
        if !strays.is_empty() {
            run.note(format!(
                "Check the coordinates of {}, far from nearly all the others: {}.",
                counted(strays.len(), "reading"),
                listed(strays.iter().map(|stray| self.origin(stray.index)))
            ));
        }
        self.say_where(run)?;
        let kept = points
            .iter()
            .zip(is_stray)
            .filter(|(_, is_stray)| !is_stray);
        self.frame
            .bounds(&Vec::from_iter(kept.map(|(&point, _)| point)))
    }

    /// Says where on the globe a named grid puts the readings, since a wrong code shows in nothing else.
    fn say_where(&self, run: &mut Run) -> Result<()> {
        let Some(crs) = self.frame.crs.as_ref().filter(|crs| !crs.is_degrees()) else {
            return Ok(());
        };
        match self.frame.for_geojson(&self.sites.points[..1]) {
            Ok(places) => {
                let [longitude, latitude] = places[0];
                run.note(format!(
                    "In {crs}, the first reading is at latitude {latitude:.3}, longitude \
                     {longitude:.3}."
                ));
                Ok(())
            }
            Err(error) => bail!(
                "the readings cannot be placed on the globe: {error}. Leave out --crs \
                     to map them even so"
            ),
        }
    }

    /// Whether every list has an entry for each reading.
    pub fn is_whole(&self) -> bool {
        self.sites
            .lengths()
            .all(|length| length == self.values.len())
    }

    pub fn is_measured(&self) -> bool {
        matches!(self.kind, Kind::Measurements(_))
    }

    /// Each reading in the unit of the map, which for counts is a rate.
    pub fn rates(&self) -> Vec<f64> {
        self.column(|own| own.value / own.exposure)
    }

    fn column<T>(&self, entry: impl Fn(&Value) -> T) -> Vec<T> {
        self.values.iter().map(entry).collect()
    }

    /// The library's default model, told what the readings are.
    pub fn model(&self) -> Result<MarginalGp> {
        let Sites {
            points,
            times,
            stations,
            covariates,
        } = &self.sites;
        let mut gp = MarginalGp::kriging(points, &self.column(|own| own.value))?;
        if self.frame.is_in_degrees() {
            gp = gp.lon_lat()?;
        }
        gp = match self.kind {
            Kind::Measurements(Transform::Identity) => gp,
            Kind::Measurements(transform) => gp.transform(transform)?,
            Kind::Presences => gp.presences()?,
            Kind::Cases => gp.cases_out_of(&self.column(|own| own.exposure))?,
            Kind::Counts => gp.counts(&self.column(|own| own.exposure))?,
        };
        if self.values.iter().any(|own| own.is_below_limit) {
            gp = gp.detection_limits(&self.column(|own| own.is_below_limit))?;
        }
        if self.values.iter().any(|own| own.standard_error.is_some()) {
            gp =
                gp.known_variances(&self.column(|own| own.standard_error.unwrap_or(0.0).powi(2)))?;
        }
        if let Some(times) = times {
            gp = gp.times(times)?;
        }
        if let Some(stations) = stations {
            gp = gp.stations(stations)?;
        }
        for covariate in covariates {
            gp = gp.trend(covariate.term())?;
        }
        Ok(gp)
    }
}

/// The rows that have all that the `model` needs. The others are counted in a note for each cause.
fn usable_rows<'a>(
    run: &mut Run,
    located: &'a Located,
    model: &ModelOptions,
) -> Result<Vec<Row<'a>>> {
    let mut rows = Vec::from_iter(located.table.rows());
    let mut note = |lacking: Vec<Row<'_>>, what: &str| {
        if !lacking.is_empty() {
            run.note(format!(
                "Left out {} of {} with no {what}: {}.",
                counted(lacking.len(), "row"),
                file_name(located.table.path()),
                listed(lacking.iter().map(|row| row.position()))
            ));
        }
    };
    for column in model.needed_columns() {
        note(
            rows.extract_if(.., |row| row.is_missing(column)).collect(),
            &format!("`{column}`"),
        );
    }
    for column in model.measured_columns() {
        if let Some(code) = MissingCode::find(&rows, column) {
            let what = format!(
                "`{column}` but {}, which was taken as a code for a missing value",
                code.value
            );
            note(
                rows.extract_if(.., |&mut row| code.is_in(row)).collect(),
                &what,
            );
        }
    }
    let mut placed = Vec::with_capacity(rows.len());
    let mut unplaced = Vec::new();
    for row in rows {
        if located.has_point(row)? {
            placed.push(row)
        } else {
            unplaced.push(row)
        }
    }
    note(unplaced, "coordinates");
    Ok(placed)
}
