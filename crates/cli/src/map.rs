//! `wherenext map`: readings to a map.

use anyhow::Result;

use crate::field::{
    FIT_FILE, Figures, LineOptions, MAP_FILES, PlaceOptions, Purpose, SourceOptions, Surface,
};
use crate::run::Run;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wherenext map --demo
  wherenext map wells.csv --value nitrate --line 50
  wherenext map soil.csv --value lead --scale log --crs 27700 --outline estate.shp --cell 10
  wherenext map gauges.csv --value rain --time date --covariate height --at towns.csv

Results:
  report.html  the answer, and how sure it is
  map.csv      for each place: mean, sd, and low and high, a 90% interval for a new reading there; with a
               line, p_above. Also as map.geojson, and a grid as map.tif
  fit.json     the fit, for --fit")]
pub struct Options {
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    question: LineOptions,
    #[command(flatten)]
    places: PlaceOptions,
}

pub fn run(options: &Options, mut run: Run) -> Result<()> {
    let source = options.source.read(&mut run)?;
    let coordinates = &options.source.coordinates;
    let targets = options.places.read(
        &mut run,
        &source.readings,
        &source.bounds,
        coordinates,
        &[],
        Purpose::Map,
    )?;
    let folder = run.prepare_folder(&[&MAP_FILES[..], &[FIT_FILE]].concat())?;

    let fitted = source.fit(&mut run)?;
    let surface = Surface::of(&run, &fitted, &targets, &options.question)?;
    let figures = Figures::new(&fitted.readings, &targets)?;
    surface.describe(&mut run, &fitted, &targets);
    fitted.diagnose(&mut run, &figures)?;

    let report = &mut run.report;
    let name = &fitted.readings.name;
    report.title = format!("A map of {name}");
    if let Some(line) = surface.line {
        report.title = format!("Where is {name} {}?", line.phrase());
        let caption =
            "The darkest places are surely so. The close calls lie where blue meets orange.";
        report
            .decision
            .figure(figures.stakes(&surface, 0.5).render(), caption)?;
    }
    figures.add_means(&mut report.decision, &surface)?;
    if surface.line.is_some() {
        report.evidence.heading("What that rests on");
        figures.add_sds(&mut report.evidence, &surface)?;
    } else {
        figures.add_sds(&mut report.decision, &surface)?;
        report.evidence.heading("What that rests on");
    }
    figures.add_readings(&mut report.evidence)?;

    surface.save(&mut run, &fitted, &targets)?;
    fitted.save(&mut run)?;
    run.finish(&folder)
}
