//! Reading the county table. Every row is used, refused, or counted in a note.

mod cells;
mod checks;
mod codes;
mod covariates;
mod notes;
mod readings;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use wherenext::io::{Inputs, Row};
use wherenext::traits::check::{POSITIVE, Requirement};

use crate::country::{Country, County};
use covariates::Column;
use notes::Notes;
use readings::{EARLIER, RECENT};

/// A FIPS code has two digits for the state, and then three for the county.
const FIPS_DIGITS: usize = 5;
const STATE_DIGITS: usize = 2;

const RURALITY: Requirement = Requirement::new("a whole number from 1 to 9", |code| {
    (1.0..=9.0).contains(&code) && code.fract() == 0.0
});

/// What is dropped from the end of a county's name. The first that fits is taken.
const NAME_ENDINGS: [&str; 7] = [
    " County",
    " Parish",
    " City and Borough",
    " Borough",
    " Census Area",
    " Municipality",
    " Planning Region",
];

/// Reads and checks the table at `path`, with the further columns in `covariate_names`.
pub fn read(inputs: &mut Inputs, path: &Path, covariate_names: &[String]) -> Result<Country> {
    let mut required = vec!["fips", "state", "county", "rucc", "pop2020"];
    required.extend(RECENT.all());
    required.extend(EARLIER.all());
    required.extend(covariate_names.iter().map(String::as_str));
    let table = inputs.table(path, &required)?;
    let file_name = || path.display().to_string();

    let mut reader = Reader {
        has_official: checks::has_official_columns(&table).with_context(file_name)?,
        ..Reader::default()
    };
    let mut counties = Vec::new();
    let mut rows = Vec::new();
    for row in table.rows() {
        if let Some(county) = reader.county(row)? {
            counties.push(county);
            rows.push(row);
        }
    }
    checks::check_counties(&counties).with_context(file_name)?;

    let mut columns = Vec::new();
    for name in covariate_names {
        columns.push(Column::read(name, &rows, &counties, &mut reader.notes)?);
    }
    Ok(Country {
        covariates: covariates::checked(&columns, &counties).with_context(file_name)?,
        notes: reader.notes.sentences(),
        ..Country::new(counties)?
    })
}

/// What is known of the table from the rows so far.
#[derive(Default)]
struct Reader {
    has_official: bool,
    codes: HashSet<String>,
    /// The name of each state, by its code.
    states: HashMap<String, String>,
    notes: Notes,
}

impl Reader {
    /// A row's county, unless the row is left out.
    fn county(&mut self, row: Row<'_>) -> Result<Option<County>> {
        let fips = row.code("fips", FIPS_DIGITS)?;
        let name = short_name(row);
        let place = format!("{name} ({fips})");
        if fips.ends_with("000") {
            let reason = "fips ends in 000, as that of a state's or the nation's total does";
            self.notes.add(&place, reason.into(), "the row is left out");
            return Ok(None);
        }
        self.check_identity(row, &fips)?;

        let notes = &mut self.notes;
        let left_out = "there is no recent survey and the county is left out";
        let Some(recent) = notes.value_of(readings::recent(row)?, &place, left_out) else {
            return Ok(None);
        };
        let no_earlier = "the earlier survey is taken as missing";
        let earlier = notes.value_of(readings::earlier(row)?, &place, no_earlier);
        let official = if self.has_official {
            let no_official = "the official estimate is taken as missing";
            notes.value_of(readings::official(row)?, &place, no_official)
        } else {
            None
        };

        Ok(Some(County {
            fips,
            name,
            state: row.text("state").into(),
            rurality: cells::number(row, "rucc", RURALITY)? as u8,
            population: cells::number(row, "pop2020", POSITIVE)?,
            children: cells::number(row, RECENT.children, POSITIVE)?,
            recent,
            earlier,
            official,
        }))
    }

    /// Checks that a row is of a new county, and spells its state as the rows before it did.
    fn check_identity(&mut self, row: Row<'_>, fips: &str) -> Result<()> {
        if !self.codes.insert(fips.into()) {
            return Err(row.error(format!("fips {fips} is listed twice")).into());
        }
        for column in ["state", "county"] {
            if row.is_missing(column) {
                return Err(row.unexpected(column, "a name").into());
            }
        }

        // Areas that are simply numbered from 1 have no state in their code.
        let state_code = &fips[..STATE_DIGITS];
        if state_code == "00" {
            return Ok(());
        }
        // A second spelling would make a state of its own, with an effect of its own.
        let state = row.text("state");
        let known_state = self.states.entry(state_code.into()).or_insert(state.into());
        if known_state != state {
            let expected = format!("`{known_state}`, as above where fips starts with {state_code}");
            return Err(row.unexpected("state", expected).into());
        }
        Ok(())
    }
}

/// A name such as "Autauga, AL".
fn short_name(row: Row<'_>) -> String {
    let name = row.text("county");
    let stem = NAME_ENDINGS.iter().find_map(|end| name.strip_suffix(end));
    format!("{}, {}", stem.unwrap_or(name), row.text("state"))
}
