//! The optional `e89_checks.json`, which says what to refit the model without, and with.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use wherenext::io::{Inputs, Table, padded_code};

use super::records::{FIPS_DIGITS, optional_file};
use super::sites::{self, SITE_DIGITS};
use crate::region::{MIN_SITES, PairedOffset, Site};
use crate::words;

/// A log ratio of 2 is a factor of 7, which no working instrument is off by.
const MAX_LOG_RATIO: f64 = 2.0;

/// Unknown keys are refused, since a mistyped one would drop a refit without a word.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChecksFile {
    #[serde(skip)]
    path: PathBuf,
    /// The sites that EPA does not compare with the annual standard, as text or as numbers.
    excluded_sites: Vec<Value>,
    paired_method: BTreeMap<String, PairedOffset>,
    // These two are only copied to the results.
    pub epa_comparison: Value,
    pub schedule_error: Value,
}

impl ChecksFile {
    /// The folder's file, or an empty one if it has none.
    pub fn read(files: &mut Inputs, folder: &Path) -> Result<Self> {
        let Some(path) = optional_file(folder, "e89_checks.json") else {
            return Ok(Self::default());
        };
        let contents: Self = files.json(&path)?;
        Ok(Self { path, ..contents })
    }

    /// The region's `sites` less the excluded ones, if that calls for a refit and allows one.
    pub fn sites_not_excluded(
        &self,
        site_table: &Table,
        sites: &[Site],
        notes: &mut Vec<String>,
    ) -> Result<Option<Vec<Site>>> {
        let excluded = self.excluded_ids(site_table)?;
        let mut kept = sites.to_vec();
        kept.retain(|site| !excluded.contains(&site.id));

        let in_region = sites.len() - kept.len();
        if in_region < excluded.len() {
            notes.push(format!(
                "Listed in excluded_sites, but not in the region: {} of {}.",
                excluded.len() - in_region,
                words::sites(excluded.len())
            ));
        }
        if in_region == 0 {
            return Ok(None);
        }
        if kept.len() < MIN_SITES {
            notes.push(format!(
                "There is no refit without the excluded sites, because it would have {} and a fit \
                 needs {MIN_SITES}.",
                words::sites(kept.len())
            ));
            return Ok(None);
        }
        Ok(Some(kept))
    }

    /// Each must be in the table, unless it is EPA's code for a site in a county that the table
    /// does not cover: a national list can go with the tables of one state.
    fn excluded_ids(&self, site_table: &Table) -> Result<HashSet<String>> {
        let path = self.path.display();
        let known_ids: HashSet<String> = site_table
            .rows()
            .map(|row| sites::id(row.text("site")))
            .collect();
        let covered_counties: HashSet<&str> =
            known_ids.iter().filter_map(|id| county_of(id)).collect();

        let mut ids = HashSet::new();
        for entry in &self.excluded_sites {
            let id = match entry {
                Value::String(text) => sites::id(text.trim()),
                Value::Number(number) => sites::id(&number.to_string()),
                _ => bail!("{path}: excluded_sites has {entry}, but must list the ids of sites"),
            };
            let is_elsewhere = county_of(&id).is_some_and(|fips| !covered_counties.contains(fips));
            ensure!(
                known_ids.contains(&id) || is_elsewhere,
                "{path}: excluded_sites has {entry}, which is not in the `site` column of {}",
                site_table.path().display()
            );
            ids.insert(id);
        }
        Ok(ids)
    }

    /// An offset for each of the `methods`, if the file has them all.
    pub fn paired_offsets(
        &self,
        site_table: &Table,
        methods: &[String],
        notes: &mut Vec<String>,
    ) -> Result<Option<Vec<PairedOffset>>> {
        if self.paired_method.is_empty() {
            return Ok(None);
        }
        let path = self.path.display();
        let mut offsets = vec![None; methods.len()];
        for (name, &offset) in &self.paired_method {
            let Some(method) = methods
                .iter()
                .position(|known| known.eq_ignore_ascii_case(name))
            else {
                bail!(
                    "{path}: paired_method has `{name}`, but the instruments that {} has besides \
                     FRM are [{}]",
                    site_table.path().display(),
                    methods.join(", ")
                );
            };
            ensure!(
                offsets[method].is_none(),
                "{path}: paired_method has `{name}` twice"
            );
            self.check_offset(name, offset)?;
            offsets[method] = Some(offset);
        }

        if let Some(unpaired) = offsets.iter().position(Option::is_none) {
            notes.push(format!(
                "There is no refit with the instruments' measured bias, because paired_method has \
                 none for `{}`.",
                methods[unpaired]
            ));
            return Ok(None);
        }
        Ok(Some(offsets.into_iter().flatten().collect()))
    }

    fn check_offset(&self, method: &str, offset: PairedOffset) -> Result<()> {
        let path = self.path.display();
        ensure!(
            offset.mean.abs() <= MAX_LOG_RATIO,
            "{path}: the mean of `{method}` in paired_method is {}, but must be a log ratio \
             within ±{MAX_LOG_RATIO}",
            offset.mean
        );
        ensure!(
            (0.0..=MAX_LOG_RATIO).contains(&offset.standard_error),
            "{path}: the se of `{method}` in paired_method is {}, but must be between 0 and \
             {MAX_LOG_RATIO}",
            offset.standard_error
        );
        Ok(())
    }
}

/// The county in a site's id, if that is one of EPA's codes. No state's code is 00.
fn county_of(id: &str) -> Option<&str> {
    let is_epa_code = padded_code(id, SITE_DIGITS).as_deref() == Some(id) && !id.starts_with("00");
    if is_epa_code {
        id.get(..FIPS_DIGITS)
    } else {
        None
    }
}
