//! A survey's saved form.

use serde::{Deserialize, Serialize};

use super::{Clusters, Reading, Survey};
use crate::Error;

/// A survey with nothing but readings is saved as their list.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Saved {
    Readings(Vec<Option<Reading>>),
    Whole {
        readings: Vec<Option<Reading>>,
        populations: Option<Vec<f64>>,
        exact: Vec<usize>,
        is_of_events: bool,
        #[serde(default)]
        clusters: Option<Vec<Clusters>>,
    },
}

impl From<Survey> for Saved {
    fn from(survey: Survey) -> Self {
        if survey.populations.is_none()
            && survey.exact.is_empty()
            && !survey.is_of_events
            && survey.clusters.is_none()
        {
            return Self::Readings(survey.readings);
        }
        Self::Whole {
            readings: survey.readings,
            populations: survey.populations,
            exact: survey.exact,
            is_of_events: survey.is_of_events,
            clusters: survey.clusters,
        }
    }
}

impl TryFrom<Saved> for Survey {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self, Error> {
        match saved {
            Saved::Readings(readings) => readings.try_into(),
            Saved::Whole {
                readings,
                populations,
                exact,
                is_of_events,
                clusters,
            } => Self {
                readings,
                populations,
                exact,
                is_of_events,
                clusters,
            }
            .checked(),
        }
    }
}
