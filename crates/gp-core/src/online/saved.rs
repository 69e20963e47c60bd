//! The saved form of a belief: its prior, its readings and EM's state. Factors are rebuilt.

use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wherenext_traits::{NoiseModel, check};

use super::anomaly::Anomaly;
use super::{FieldPrior, OnlineBelief, Reading, Weighting};
use crate::Error;

const FORMAT: usize = 2;
const FIELDS: &[&str] = &[
    "format",
    "prior",
    "noise",
    "em_steps",
    "weighting",
    "readings",
    "misfits",
    "anomalies",
];

#[derive(Serialize, Deserialize)]
struct Saved<N> {
    format: usize,
    prior: FieldPrior,
    noise: N,
    em_steps: usize,
    weighting: Weighting,
    readings: Vec<Reading>,
    /// For each member and reading, the expected squared residual that sets its variance.
    misfits: Vec<Vec<Option<f64>>>,
    /// Format 1 has none.
    #[serde(default)]
    anomalies: Vec<Anomaly>,
}

impl<N: NoiseModel> Saved<N> {
    fn open(self) -> Result<OnlineBelief<N>, Error> {
        check::count(
            "the saved belief's format, in this version of wherenext,",
            self.format,
            1..=FORMAT,
        )?;
        let mut belief = OnlineBelief::new(self.prior, self.noise)?.em_steps(self.em_steps)?;
        let mut initial_variances = Vec::with_capacity(self.readings.len());
        for &reading in &self.readings {
            initial_variances.push(belief.admit(reading)?);
            belief.evidence.push(reading);
        }
        for anomaly in self.anomalies {
            belief.prior.add(anomaly)?;
        }

        let members = belief.members.len();
        check::length("the members' misfits", self.misfits.len(), members)?;
        for (member, misfits) in belief.members.iter_mut().zip(self.misfits) {
            check::length("a member's misfits", misfits.len(), self.readings.len())?;
            member.variances.clone_from(&initial_variances);
            for (variance, &misfit) in member.variances.iter_mut().zip(&misfits) {
                if let Some(misfit) = misfit {
                    let misfit = check::NON_NEGATIVE.one("a member's misfit", misfit)?;
                    *variance = belief.noise.variance(misfit);
                }
            }
            member.misfits = misfits;
        }
        belief.regroup(&[])?;
        belief.weighting = self.weighting;
        if self.format == 1 && !belief.noise.is_normal() {
            // This format records no anomalies, so any that its readings call for are found now.
            belief.settle();
            belief.believe_agreement()?;
        }
        belief.settle();
        Ok(belief)
    }
}

impl<N: Serialize> Serialize for OnlineBelief<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(grid) = self.prior.source.grid() else {
            return Err(S::Error::custom("only a `FieldPrior` can be saved"));
        };
        let members = self.members.iter();
        let anomalies = self.prior.anomalies.iter();
        let saved = Saved {
            format: FORMAT,
            prior: grid.prior.clone(),
            noise: &self.noise,
            em_steps: self.em_steps,
            weighting: self.weighting,
            readings: self.evidence.readings.clone(),
            misfits: members.map(|member| member.misfits.clone()).collect(),
            anomalies: anomalies.map(|(anomaly, _)| *anomaly).collect(),
        };
        saved.serialize(serializer)
    }
}

/// Reads any format, also where fields have no names and only the format says how many follow.
struct AnyFormat<N>(PhantomData<N>);

impl<'de, N: Deserialize<'de>> Visitor<'de> for AnyFormat<N> {
    type Value = Saved<N>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a saved belief")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Saved<N>, A::Error> {
        Saved::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Saved<N>, A::Error> {
        let cut_short = || A::Error::custom("the saved belief is cut short");
        let mut saved = Saved {
            format: fields.next_element()?.ok_or_else(cut_short)?,
            prior: fields.next_element()?.ok_or_else(cut_short)?,
            noise: fields.next_element()?.ok_or_else(cut_short)?,
            em_steps: fields.next_element()?.ok_or_else(cut_short)?,
            weighting: fields.next_element()?.ok_or_else(cut_short)?,
            readings: fields.next_element()?.ok_or_else(cut_short)?,
            misfits: fields.next_element()?.ok_or_else(cut_short)?,
            anomalies: Vec::new(),
        };
        if saved.format > 1 {
            saved.anomalies = fields.next_element()?.ok_or_else(cut_short)?;
        }
        Ok(saved)
    }
}

impl<'de, N: NoiseModel + Deserialize<'de>> Deserialize<'de> for OnlineBelief<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = deserializer.deserialize_struct("Saved", FIELDS, AnyFormat(PhantomData))?;
        saved.open().map_err(D::Error::custom)
    }
}
