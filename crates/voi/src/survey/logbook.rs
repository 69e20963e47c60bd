use std::collections::BTreeSet;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use wherenext_traits::{InvalidInput, check};

use super::fingerprint::Fingerprint;

/// One stop of a survey.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    /// Where the team stopped.
    pub site: usize,
    /// What it read, or `None` if the reading failed.
    pub value: Option<f64>,
}

/// All that a survey has been told. Save it in any `serde` format, and hand it to
/// [`Survey::resume`](super::Survey::resume), which checks it.
///
/// It carries a format version, and every later version of this crate opens it. It also has a
/// fingerprint, some twenty numbers, of the sites and the belief that the survey began with.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Logbook {
    pub(super) format: usize,
    /// Where the team set out from.
    pub start: usize,
    /// The seed of the policies' random choices and of the findings' draws.
    pub seed: u64,
    /// The stops, in order.
    pub visits: Vec<Visit>,
    /// The sites at which it may no longer stop.
    pub excluded: BTreeSet<usize>,
    /// Format 1 has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) fingerprint: Option<Fingerprint>,
}

impl Logbook {
    pub(super) const FORMAT: usize = 2;

    pub(super) fn check_format(&self) -> Result<(), InvalidInput> {
        let argument = "the logbook's format, in this version of wherenext,";
        check::count(argument, self.format, 1..=Self::FORMAT)?;
        Ok(())
    }

    /// The site where the team is.
    pub fn here(&self) -> usize {
        self.visits.last().map_or(self.start, |visit| visit.site)
    }

    /// Each reading that did not fail, with its site.
    pub fn readings(&self) -> impl Iterator<Item = (usize, f64)> {
        self.visits
            .iter()
            .filter_map(|visit| Some((visit.site, visit.value?)))
    }
}

/// A logbook whose fields are saved with their names.
#[derive(Deserialize)]
#[serde(remote = "Logbook")]
struct Named {
    format: usize,
    start: usize,
    seed: u64,
    visits: Vec<Visit>,
    excluded: BTreeSet<usize>,
    fingerprint: Option<Fingerprint>,
}

/// Reads any format, also where fields have no names and only the format says how many follow.
struct AnyFormat;

impl<'de> Visitor<'de> for AnyFormat {
    type Value = Logbook;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a logbook")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Logbook, A::Error> {
        Named::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Logbook, A::Error> {
        let cut_short = || A::Error::custom("the logbook is cut short");
        let mut logbook = Logbook {
            format: fields.next_element()?.ok_or_else(cut_short)?,
            start: fields.next_element()?.ok_or_else(cut_short)?,
            seed: fields.next_element()?.ok_or_else(cut_short)?,
            visits: fields.next_element()?.ok_or_else(cut_short)?,
            excluded: fields.next_element()?.ok_or_else(cut_short)?,
            fingerprint: None,
        };
        if logbook.format > 1 {
            logbook.fingerprint = fields.next_element()?.ok_or_else(cut_short)?;
        }
        Ok(logbook)
    }
}

impl<'de> Deserialize<'de> for Logbook {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const FIELDS: &[&str] = &[
            "format",
            "start",
            "seed",
            "visits",
            "excluded",
            "fingerprint",
        ];
        deserializer.deserialize_struct("Logbook", FIELDS, AnyFormat)
    }
}
