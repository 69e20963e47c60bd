//! The places to map: those of a table, or a grid.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use wherenext::geo::Bounds;
use wherenext::io::{Raster, Row};
use wherenext::numerics::stats::{median, sorted};
use wherenext::traits::check::POSITIVE;

use super::checks::{check_covariates, check_near};
use super::coordinates::{CoordinateOptions, Located};
use super::grid::{Cells, Fineness};
use super::readings::Readings;
use super::sites::Sites;
use crate::run::Run;
use crate::words::{counted, file_name, meeting, number};

#[derive(clap::Args)]
#[command(next_help_heading = "Where to map (a grid around the readings, unless you say)")]
pub struct PlaceOptions {
    /// A table of places, with coordinates and any covariates
    #[arg(long, value_name = "PLACES")]
    pub at: Option<PathBuf>,

    /// A GeoJSON file or shapefile of the area to fill with a grid
    #[arg(long, value_name = "FILE", conflicts_with = "at")]
    pub outline: Option<PathBuf>,

    /// The side of the grid's cells, in the unit of the coordinates: degrees, if they are degrees
    #[arg(long, value_name = "SIZE", conflicts_with = "at", value_parser = meeting(POSITIVE))]
    pub cell: Option<f64>,

    /// The time to map, for places with no --time column [default: that of the last reading for a map, and
    /// one step later for a plan]
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    when: Option<String>,

    /// Allow places, or covariates there, that are far outside those of the readings
    #[arg(long)]
    extrapolate: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Map,
    Plan,
    /// A survey in progress, whose readings cover little of the places as yet.
    Survey,
}

impl Purpose {
    /// The least number of cells in a grid, unless the user gives their size.
    fn cells(self) -> usize {
        match self {
            Self::Map => 10_000,
            Self::Plan | Self::Survey => 2500,
        }
    }
}

pub struct Targets {
    pub sites: Sites,
    /// The table that they came from, if any.
    pub located: Option<Located>,
    /// The grid that they lie on, if any.
    pub raster: Option<Raster>,
    /// What one is called.
    pub noun: &'static str,
    /// What they are, in a phrase.
    pub description: String,
}

impl PlaceOptions {
    /// Reads or lays out the places. A table of them must also have these `columns`.
    pub fn read(
        &self,
        run: &mut Run,
        readings: &Readings,
        bounds: &Bounds,
        coordinates: &CoordinateOptions,
        columns: &[&str],
        purpose: Purpose,
    ) -> Result<Targets> {
        let mut targets = match &self.at {
            Some(path) => Targets::in_table(run, readings, coordinates, path, columns)?,
            None => self.grid(run, readings, bounds, purpose)?,
        };
        if let Some(path) = self.at.as_ref().or(self.outline.as_ref())
            && purpose != Purpose::Survey
            && let Some(note) = check_near(
                &readings.frame,
                bounds,
                &targets.sites.points,
                path,
                self.extrapolate,
            )?
        {
            run.note(note);
        }
        if let Some(located) = &targets.located {
            let rows = Vec::from_iter(located.table.rows());
            check_covariates(&readings.sites, &targets.sites, &rows, self.extrapolate)?;
        }
        self.set_times(run, readings, &mut targets.sites, purpose)?;
        Ok(targets)
    }

    fn grid(
        &self,
        run: &mut Run,
        readings: &Readings,
        bounds: &Bounds,
        purpose: Purpose,
    ) -> Result<Targets> {
        let frame = &readings.frame;
        let fineness = self
            .cell
            .map_or(Fineness::LeastCells(purpose.cells()), Fineness::Side);
        let cells = match &self.outline {
            Some(path) => Cells::within(
                frame,
                &frame.adopt_areas(&run.inputs.layer(path)?)?,
                fineness,
            )?,
            None => Cells::around(frame, &readings.sites.points, bounds, fineness)?,
        };
        let description = format!("{} of {}", counted(cells.centres.len(), "cell"), cells.side);
        Ok(Targets {
            noun: "cell",
            description,
            ..Targets::at_points(readings, cells.centres)?
        })
    }

    /// Gives the `sites` a time, if the readings have times and they have none.
    pub fn set_times(
        &self,
        run: &mut Run,
        readings: &Readings,
        sites: &mut Sites,
        purpose: Purpose,
    ) -> Result<()> {
        let (Some(clock), Some(times)) = (&readings.clock, &readings.sites.times) else {
            ensure!(self.when.is_none(), "--when needs readings with a --time");
            return Ok(());
        };
        let mut distinct = sorted(times);
        distinct.dedup();
        let latest = distinct.last().copied().unwrap_or(0.0);
        let time = match &self.when {
            Some(_) if sites.times.is_some() => bail!(
                "the places have their own `{}`, so leave out --when",
                clock.column
            ),
            Some(text) => clock.read_typed(text)?,
            None if sites.times.is_some() => return Ok(()),
            None if purpose == Purpose::Plan && distinct.len() > 1 => {
                let step = median(&Vec::from_iter(
                    distinct.windows(2).map(|pair| pair[1] - pair[0]),
                ));
                run.note(format!(
                    "The plan is for a round of readings {} {} after the last. --when \
                         sets another time.",
                    number(step),
                    clock.unit()
                ));
                latest + step
            }
            None => {
                run.note(
                    "The map is for the time of the last reading. --when sets another.".into(),
                );
                latest
            }
        };
        sites.times = Some(vec![time; sites.points.len()]);
        Ok(())
    }
}

impl Targets {
    /// Places that are only points, which will do if the `readings` have no covariates.
    pub fn at_points(readings: &Readings, points: Vec<[f64; 2]>) -> Result<Self> {
        if let Some(covariate) = readings.sites.covariates.first() {
            bail!(
                "`{}` must be known at every place to map: list the places with it in a \
                     table, and pass that as --at",
                covariate.name
            );
        }
        Ok(Self {
            raster: Raster::of_centres(&points),
            noun: "place",
            description: counted(points.len(), "place"),
            sites: Sites {
                points,
                ..Sites::default()
            },
            located: None,
        })
    }

    fn in_table(
        run: &mut Run,
        readings: &Readings,
        coordinates: &CoordinateOptions,
        path: &Path,
        columns: &[&str],
    ) -> Result<Self> {
        let mut columns = columns.to_vec();
        columns.extend(
            readings
                .sites
                .covariates
                .iter()
                .map(|own| own.name.as_str()),
        );
        let located = coordinates.read_further(
            &mut run.inputs,
            path,
            &columns,
            readings.frame.crs.as_ref(),
        )?;
        let rows = Vec::from_iter(located.table.rows());
        let sites = readings.sites_in(&located, &rows)?;
        Ok(Self {
            raster: Raster::of_centres(&sites.points),
            noun: "place",
            description: format!(
                "the {} of {}",
                counted(rows.len(), "place"),
                file_name(path)
            ),
            sites,
            located: Some(located),
        })
    }

    pub fn count(&self) -> usize {
        self.sites.points.len()
    }

    /// What `read` finds in each row of the table's `column`, if one is named.
    pub fn column<T>(
        &self,
        column: Option<&String>,
        read: impl Fn(Row<'_>, &str) -> Result<T, wherenext::io::Error>,
    ) -> Result<Option<Vec<T>>> {
        let (Some(located), Some(column)) = (&self.located, column) else {
            return Ok(None);
        };
        Ok(Some(
            located
                .table
                .rows()
                .map(|row| read(row, column))
                .collect::<Result<_, _>>()?,
        ))
    }

    /// The headers of the coordinates and each place's own, as the user's table has them.
    pub fn as_given<'a>(
        &'a self,
        readings: &'a Readings,
    ) -> Result<(&'a [String; 2], Vec<[f64; 2]>)> {
        Ok(match &self.located {
            Some(located) => (
                &located.names,
                located.points(&Vec::from_iter(located.table.rows()))?,
            ),
            None => (&readings.frame.names, self.sites.points.clone()),
        })
    }
}
