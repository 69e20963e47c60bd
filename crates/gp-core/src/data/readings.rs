//! The data as the user gave them.

use serde::{Deserialize, Serialize};
use wherenext_traits::check::{self, Requirement};

use super::{Places, Term, Transform};
use crate::Error;

const COUNT: Requirement = Requirement::new("a count between 0 and 10^15", |count| {
    (0.0..=1e15).contains(&count)
});

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Readings {
    pub sites: Places,
    pub lon_lat: bool,
    pub values: Vec<f64>,
    pub transform: Transform,
    pub observation: Observation,
    pub known_variances: Option<Vec<f64>>,
    /// The labels of the groups that have a nugget each, and each reading's group.
    pub nugget_groups: Option<(Vec<String>, Vec<usize>)>,
    pub terms: Vec<Term>,
    /// The other quantities of co-kriging.
    pub others: Vec<Quantity>,
}

/// How a reading comes from the field.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Observation {
    Normal,
    /// Normal, but a flagged reading is only known to be below its value.
    Censored(Vec<bool>),
    /// Cases out of this many tested.
    Binomial(Vec<f64>),
    /// Counts over these exposures.
    Poisson(Vec<f64>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Quantity {
    pub name: String,
    pub sites: Places,
    pub values: Vec<f64>,
}

impl Observation {
    pub fn is_below_limit(&self, reading: usize) -> bool {
        matches!(self, Self::Censored(is_below) if is_below[reading])
    }

    /// The numbers tested, or the exposures, if the readings are counts.
    pub fn exposures(&self) -> Option<&[f64]> {
        match self {
            Self::Binomial(exposures) | Self::Poisson(exposures) => Some(exposures),
            Self::Normal | Self::Censored(_) => None,
        }
    }
}

impl Readings {
    pub fn new(sites: Places, values: &[f64]) -> Self {
        Self {
            sites,
            lon_lat: false,
            values: values.to_vec(),
            transform: Transform::default(),
            observation: Observation::Normal,
            known_variances: None,
            nugget_groups: None,
            terms: Vec::new(),
            others: Vec::new(),
        }
    }

    /// Checks each part alone. How the parts fit together is checked as they are prepared.
    pub fn check(&self) -> Result<(), Error> {
        let count = check_quantity(&self.sites, &self.values)?;
        if let Some(variances) = &self.known_variances {
            check::length("variances", variances.len(), count)?;
            check::NON_NEGATIVE.all("variances", variances)?;
        }
        if let Some((labels, groups)) = &self.nugget_groups {
            check::length("group_of_site", groups.len(), count)?;
            check::indices("group_of_site", groups, labels.len())?;
        }
        self.check_observation()?;

        for (position, term) in self.terms.iter().enumerate() {
            term.check_prior()?;
            if self.terms[..position]
                .iter()
                .any(|earlier| earlier.name() == term.name())
            {
                return Err(Error::term(
                    term.name(),
                    "the trend already has a term of this name",
                ));
            }
        }
        for other in &self.others {
            check_quantity(&other.sites, &other.values)
                .map_err(|error| error.in_quantity(&other.name))?;
        }
        Ok(())
    }

    fn check_observation(&self) -> Result<(), Error> {
        let count = self.values.len();
        if let Observation::Censored(flags) = &self.observation {
            check::length("is_below", flags.len(), count)?;
        }
        let Some(exposures) = self.observation.exposures() else {
            return Ok(());
        };

        COUNT.all("values", &self.values)?;
        if self.transform != Transform::Identity {
            return Err(Error::Readings(
                "counts and presences take no `transform`".into(),
            ));
        }
        let is_binomial = matches!(self.observation, Observation::Binomial(_));
        let argument = if is_binomial { "tested" } else { "exposures" };
        check::length(argument, exposures.len(), count)?;
        check::SCALE.all(argument, exposures)?;

        let too_many = |&index: &usize| is_binomial && self.values[index] > exposures[index];
        match (0..count).find(too_many) {
            Some(index) => Err(Error::Readings(format!(
                "reading {index} has {} cases out of {} tested",
                self.values[index], exposures[index]
            ))),
            None => Ok(()),
        }
    }

    /// The nuggets' labels: one for each group of the main quantity, then one for each other quantity.
    /// A lone group has none.
    pub fn nugget_labels(&self) -> Vec<Option<&str>> {
        let mut labels = match &self.nugget_groups {
            Some((labels, _)) => labels.iter().map(|label| Some(&**label)).collect(),
            None => vec![None],
        };
        labels.extend(self.others.iter().map(|other| Some(&*other.name)));
        labels
    }
}

/// Returns the number of readings.
fn check_quantity(sites: &Places, values: &[f64]) -> Result<usize, Error> {
    sites.check("sites")?;
    let count = check::count("the number of sites", sites.len(), 1..=1_000_000_000)?;
    check::length("values", values.len(), count)?;
    check::BOUNDED.all("values", values)?;
    Ok(count)
}
