//! Reads and checks every input, before any of the long work.

pub mod background;
mod coordinates;
mod counties;
mod draws;
mod records;
mod refits;
mod sites;
mod states;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use wherenext::io::Inputs;
use wherenext::traits::Draws;
use wherenext_examples::Atlas;

use crate::model::AirModel;
use crate::options::{Extent, Options, Stages};
use crate::region::{County, Coverage, Region, Site};
use crate::{simulated, words};
use background::Background;
use refits::ChecksFile;

/// Everything that the study starts from.
pub struct Input {
    pub region: Region,
    /// The counties that could get a monitor. There is at least one.
    pub candidates: Vec<usize>,
    pub atlas: Atlas,
    pub model: AirModel,
    /// Posterior draws from elsewhere, to use in place of a fit.
    pub draws: Option<Draws>,
    /// The checks on the raw files, in a full run on tables.
    pub background: Option<Background>,
}

impl Input {
    pub fn read(options: &Options, files: &mut Inputs) -> Result<Self> {
        let mut background = None;
        let region = match &options.data {
            None => simulated::region()?,
            Some(folder) => {
                let checks = ChecksFile::read(files, folder)?;
                let region = read_region(files, folder, options.region, &checks)?;
                if options.stages == Stages::All {
                    background = Some(Background::read(files, folder, checks)?);
                }
                region
            }
        };
        let candidates = candidates(&region, options.min_population)?;

        let outlines = options.common.outlines(files)?;
        let atlas = Atlas::new(region.listed(), outlines.as_ref())?;

        let model = AirModel::new(&region, options, &region.sites, None)?;
        let draws = match &options.draws {
            Some(path) => Some(draws::read(files, path, &model, options.lengthscale)?),
            None => None,
        };
        Ok(Self {
            region,
            candidates,
            atlas,
            model,
            draws,
            background,
        })
    }
}

/// The rows of the two tables that are within `extent`.
fn read_region(
    files: &mut Inputs,
    folder: &Path,
    extent: Extent,
    checks: &ChecksFile,
) -> Result<Region> {
    let site_table = sites::table(files, folder, extent)?;
    let county_table = counties::table(files, folder, extent)?;

    let columns = sites::Columns::of(&site_table)?;
    let mainland_rows = sites::mainland_rows(&site_table)?;
    let sites = sites::read(&site_table, &mainland_rows, &columns, extent)?;
    let all_counties = counties::read(&county_table)?;
    coordinates::check(&sites, &all_counties)?;

    let sites = sites.items;
    let counties = counties::within(&all_counties, extent)?;
    let whole_input = Coverage::new(mainland_rows.len(), &all_counties.items);

    let mut notes = Vec::new();
    let not_mainland = site_table.rows().count() - mainland_rows.len();
    if not_mainland > 0 {
        notes.push(format!(
            "Left out because conus is false: {}.",
            words::sites(not_mainland)
        ));
    }
    notes.extend(note_on_crop(&whole_input, &sites, &counties));
    notes.extend(notes_on_join(&sites, &counties));

    Ok(Region {
        source: county_table.path().display().to_string(),
        simulated: false,
        whole_input,
        sites_not_excluded: checks.sites_not_excluded(&site_table, &sites, &mut notes)?,
        paired_offsets: checks.paired_offsets(&site_table, &columns.methods, &mut notes)?,
        sites,
        counties,
        methods: columns.methods,
        years: columns.years,
        notes,
    })
}

fn note_on_crop(whole_input: &Coverage, sites: &[Site], counties: &[County]) -> Option<String> {
    let sites_left_out = whole_input.sites - sites.len();
    let counties_left_out = whole_input.counties - counties.len();
    if sites_left_out + counties_left_out == 0 {
        return None;
    }
    Some(format!(
        "Left out because small_crop is false: {} and {}. `--region all` takes them in.",
        words::sites(sites_left_out),
        words::counties(counties_left_out)
    ))
}

/// Where the two tables differ on which counties have sites. Neither case need be a mistake.
fn notes_on_join(sites: &[Site], counties: &[County]) -> Vec<String> {
    let listed: HashSet<&str> = counties.iter().map(|county| &*county.fips).collect();
    let with_sites: HashSet<&str> = sites.iter().map(|site| &*site.fips).collect();
    let outside = sites
        .iter()
        .filter(|site| !listed.contains(&*site.fips))
        .count();
    let contradicted = counties
        .iter()
        .filter(|county| !county.monitored && with_sites.contains(&*county.fips))
        .count();

    let mut notes = Vec::new();
    if outside > 0 {
        notes.push(format!(
            "Used in the fit, though in none of the region's counties: {}.",
            words::sites(outside)
        ));
    }
    if contradicted > 0 {
        notes.push(format!(
            "Taken to have no monitor because monitored is false, despite having a site: {}.",
            words::counties(contradicted)
        ));
    }
    notes
}

fn candidates(region: &Region, min_population: u64) -> Result<Vec<usize>> {
    let mut candidates = Vec::new();
    for (index, county) in region.counties.iter().enumerate() {
        let has_monitor = county.monitored || county.registered_only;
        if !has_monitor && county.population >= min_population as f64 {
            candidates.push(index);
        }
    }
    ensure!(
        !candidates.is_empty(),
        "{}: no candidates, because none of its {} rows in the region has monitored false, \
         registered_only false and at least {min_population} people",
        region.source,
        region.counties.len()
    );
    Ok(candidates)
}
