//! Outlines from a file, and finding which county each one is.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use wherenext::geo::Area;
use wherenext::io::{Inputs, padded_code};

const CODE_DIGITS: usize = 5;
/// The former and present codes of Oglala Lakota and Kusilvak. Older files have the former.
const RENUMBERED: [(&str, &str); 2] = [("46113", "46102"), ("02270", "02158")];

/// The areas of a GIS file, in degrees.
#[derive(Debug)]
pub struct Outlines {
    path: PathBuf,
    areas: Vec<Area>,
}

impl Outlines {
    /// Reads outlines, which must be in degrees.
    pub fn read(inputs: &mut Inputs, path: &Path) -> Result<Self> {
        let name = || path.display().to_string();
        let areas = inputs.layer(path)?.areas()?;
        for area in &areas {
            area.check_degrees().with_context(name)?;
        }
        Ok(Self {
            path: path.into(),
            areas,
        })
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An area for each of the file's features.
    pub fn areas(&self) -> &[Area] {
        &self.areas
    }

    /// Each area's FIPS code, from whichever field's values best match the `counties`' codes.
    ///
    /// The feature's id is only one of the candidates: GeoPandas, for one, writes the row number
    /// there, and row 1001 is not Autauga County.
    pub(crate) fn county_codes(&self, counties: &HashSet<&str>) -> Result<Vec<Option<String>>> {
        let fields = self.fields(counties);
        let has_labelled_codes = fields.iter().any(|field| field.is_labelled_as_codes);
        let best = fields
            .into_iter()
            .filter(|field| field.is_credible(counties.len(), has_labelled_codes))
            .max_by_key(|field| (field.matches, field.is_labelled_as_codes));
        match best {
            Some(field) => Ok(field.codes),
            None => bail!(
                "{}: neither the features' ids nor any of their properties are the table's FIPS \
                 codes, such as {}",
                self.path.display(),
                counties.iter().min().unwrap_or(&"01001")
            ),
        }
    }

    fn fields(&self, counties: &HashSet<&str>) -> Vec<Field> {
        let names: BTreeSet<&String> = self
            .areas
            .iter()
            .flat_map(|area| area.properties.keys())
            .collect();
        let mut fields = Vec::new();
        for name in names {
            let values = self.areas.iter().map(|area| area.properties.get(name));
            fields.push(Field::new(Some(name), values.collect(), counties));
        }
        let ids = self.areas.iter().map(|area| area.id.as_ref());
        fields.push(Field::new(None, ids.collect(), counties));
        fields
    }
}

/// The features' ids or one of their properties, read as county codes.
struct Field {
    codes: Vec<Option<String>>,
    /// How many of the table's counties it has.
    matches: usize,
    /// Whether it is a property with a name such as `GEOID` or `FIPS`, and values to suit.
    is_labelled_as_codes: bool,
    /// Whether it is the ids, with all their five digits.
    is_full_ids: bool,
}

impl Field {
    fn new(property: Option<&str>, values: Vec<Option<&String>>, counties: &HashSet<&str>) -> Self {
        let codes: Vec<_> = values
            .iter()
            .map(|value| county_code(value.as_ref()?, counties))
            .collect();
        let distinct: HashSet<&str> = codes.iter().flatten().map(String::as_str).collect();

        let name = property.unwrap_or("").to_lowercase().replace('_', "");
        let has_label = name.contains("geoid") || name.contains("fips");
        // A state's code, or a county's within its state, has at most three digits.
        let has_whole_codes = distinct.iter().any(|code| !code.starts_with("00"));
        let has_all_digits = values.iter().flatten().all(|id| id.len() == CODE_DIGITS);
        Self {
            matches: distinct.intersection(counties).count(),
            is_labelled_as_codes: has_label && has_whole_codes,
            is_full_ids: property.is_none() && has_all_digits,
            codes,
        }
    }

    /// Whether its matches are more than chance, among a table of this many `counties`.
    fn is_credible(&self, counties: usize, file_has_labelled_codes: bool) -> bool {
        if self.matches == 0 {
            return false;
        }
        if self.is_labelled_as_codes || self.is_full_ids {
            return true;
        }
        let features = self.codes.len();
        if file_has_labelled_codes || self.counts_rows() {
            let is_one_to_one = self.matches == features && self.matches == counties;
            return is_one_to_one;
        }
        2 * self.matches > features.min(counties)
    }

    /// Whether most values follow on from another. County codes nearly always go up in twos.
    fn counts_rows(&self) -> bool {
        let codes = self.codes.iter().flatten();
        let numbers: HashSet<u32> = codes.filter_map(|code| code.parse().ok()).collect();
        let followed = numbers
            .iter()
            .filter(|&number| numbers.contains(&(number + 1)))
            .count();
        4 * followed > numbers.len()
    }
}

/// A value as a five-digit code, in the numbering that the table's `counties` use.
fn county_code(value: &str, counties: &HashSet<&str>) -> Option<String> {
    // The Census Bureau's long form is 0500000US01001.
    let digits = value.rsplit("US").next()?;
    let code = padded_code(digits.trim(), CODE_DIGITS)?;
    match RENUMBERED.iter().find(|(former, _)| *former == code) {
        Some((former, present)) if !counties.contains(former) => Some(present.to_string()),
        _ => Some(code),
    }
}
