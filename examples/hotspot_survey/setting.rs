//! Everything that is read and checked before the long work starts.

use anyhow::{Result, ensure};
use wherenext::geo::Area;
use wherenext::io::{Console, Inputs};
use wherenext_examples::Outlines;

use crate::archive::Archive;
use crate::district::{District, Ground};
use crate::drives::Drives;
use crate::options::Options;
use crate::season::{Region, Season};
use crate::simulated;

/// What every part of the study works from.
pub struct Setting<'a> {
    pub options: &'a Options,
    pub console: &'a Console,
    pub archive: Archive,
    pub season: Season,
    /// The district to learn from.
    pub neighbour: District,
    /// The district to survey.
    pub district: District,
    /// The longitude and latitude of each of its cells.
    pub places: Vec<[f64; 2]>,
    /// If there are outlines, the label of the one that holds each cell.
    pub areas: Option<Vec<Option<String>>>,
}

impl<'a> Setting<'a> {
    pub fn read(options: &'a Options, console: &'a Console, inputs: &mut Inputs) -> Result<Self> {
        let outlines = options.common.outlines(inputs)?;
        let drives = console.stage("read", || match &options.data {
            Some(path) => Drives::read(inputs, path),
            None => simulated::drives(options).map(Drives::of),
        })?;
        let setting = console.stage("prepare", || {
            Self::prepare(options, console, drives, outlines.as_ref())
        })?;
        setting.describe()?;
        Ok(setting)
    }

    fn prepare(
        options: &'a Options,
        console: &'a Console,
        drives: Drives,
        outlines: Option<&Outlines>,
    ) -> Result<Self> {
        let archive = Archive::clean(drives, options.origin)?;
        let cleaning = archive.cleaning.words();
        ensure!(
            !archive.readings.is_empty(),
            "no reading can be used. {cleaning}"
        );
        if options.is_simulated() {
            let label = "SIMULATED DATA. No reading below is real.";
            console.say(format!("{label} Pass --data for logs of your own.\n"));
        }
        console.say(cleaning);

        let next_door = Ground::new(&archive, "--neighbour", options.neighbour);
        let surveyed = Ground::new(&archive, "--district", options.district);
        let region = match options.data {
            Some(_) => Region::around(surveyed.middle()?.unwrap_or(options.origin))?,
            // The simulator makes Fukushima's decay and winters wherever the origin is.
            None => Region::FUKUSHIMA,
        };
        let coverage = [&next_door.coverage, &surveyed.coverage];
        let season = Season::choose(&archive, options, region, coverage)?;
        let neighbour = next_door.district(&season, options)?;
        let district = surveyed.district(&season, options)?;

        let places = district.centres.iter();
        let places = places.map(|&centre| archive.plane.inverse(centre));
        let places = places.collect::<Result<Vec<_>, _>>()?;
        let areas = match outlines {
            Some(outlines) => Some(areas_holding(&places, outlines)?),
            None => None,
        };
        Ok(Self {
            options,
            console,
            archive,
            season,
            neighbour,
            district,
            places,
            areas,
        })
    }

    fn describe(&self) -> Result<()> {
        self.console.say(format!("\n{}", self.season.words()?));
        if let Some(overlap) = self.overlap() {
            self.console.say(overlap);
        }
        if let Some(areas) = &self.areas {
            let held = areas.iter().flatten().count();
            let cells = areas.len();
            let words = format!("The outlines hold {held} of the district's {cells} cells.");
            self.console.say(words);
        }
        Ok(())
    }

    /// A warning, if the survey learns from some of the very cells that it is scored on.
    pub fn overlap(&self) -> Option<String> {
        let is_next_door = |cell: &&_| self.neighbour.cells.binary_search(cell).is_ok();
        let shared = self.district.cells.iter().filter(is_next_door).count();
        if shared == 0 {
            return None;
        }
        Some(format!(
            "{shared} cells are in both the district and its neighbour, so the surveys start out \
             knowing more than a real one would."
        ))
    }
}

/// For each place, the label of the first outline that holds it. Fails if none holds any.
fn areas_holding(places: &[[f64; 2]], outlines: &Outlines) -> Result<Vec<Option<String>>> {
    let areas = outlines.areas();
    let mut labels = Vec::new();
    for &place in places {
        let holder = areas.iter().position(|area| area.contains(place));
        labels.push(holder.map(|index| label(&areas[index], index)));
    }

    let [longitude, latitude] = places[0];
    ensure!(
        labels.iter().any(Option::is_some),
        "{}: the outlines hold none of the district's {} cells, such as the one at longitude \
         {longitude:.4}, latitude {latitude:.4}. They must be in degrees, with the longitude first",
        outlines.path().display(),
        places.len()
    );
    Ok(labels)
}

/// An outline's id, or else its name, or else its position in the file.
fn label(area: &Area, index: usize) -> String {
    if let Some(id) = &area.id {
        return id.clone();
    }
    let mut properties = area.properties.iter();
    match properties.find(|(key, _)| key.eq_ignore_ascii_case("name")) {
        Some((_, name)) => name.clone(),
        None => format!("feature {}", index + 1),
    }
}
