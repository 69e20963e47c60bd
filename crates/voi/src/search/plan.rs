use serde::{Deserialize, Serialize};
use wherenext_traits::{InvalidInput, check};

/// The sites that a search picked, in the order picked, and why it ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Plan {
    pub(crate) sites: Vec<usize>,
    pub(crate) gains: Vec<f64>,
    pub(crate) stop: Stop,
    pub(crate) audit: Option<Audit>,
    pub(crate) guarantee: Option<f64>,
}

#[derive(Deserialize)]
struct Unchecked {
    sites: Vec<usize>,
    gains: Vec<f64>,
    stop: Stop,
    audit: Option<Audit>,
    guarantee: Option<f64>,
}

impl TryFrom<Unchecked> for Plan {
    type Error = InvalidInput;

    fn try_from(saved: Unchecked) -> Result<Self, InvalidInput> {
        check::distinct("sites", &saved.sites)?;
        check::length("gains", saved.gains.len(), saved.sites.len())?;
        check::FINITE.all("gains", &saved.gains)?;
        check::FRACTION.all("guarantee", saved.guarantee.as_slice())?;
        Ok(Self {
            sites: saved.sites,
            gains: saved.gains,
            stop: saved.stop,
            audit: saved.audit,
            guarantee: saved.guarantee,
        })
    }
}

/// Why a search ended. Printed, it says so in plain words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// It picked as many sites as were asked for.
    Complete,
    /// It picked every candidate.
    NoCandidatesLeft,
    /// Nothing is at stake: for a line, no place that matters is near it.
    NothingUndecided,
    /// No remaining candidate gains anything.
    NothingToGain,
    /// What is left of the budget buys no candidate.
    BudgetSpent,
    /// No remaining candidate gains as much as it costs.
    NotWorthTheCost,
    /// It reached [`Terms::MOST_SITES`](crate::Terms::MOST_SITES).
    TooManySites,
    /// The progress callback cancelled it.
    Cancelled,
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Complete => "the plan has as many sites as were asked for",
            Self::NoCandidatesLeft => "every candidate has been picked",
            Self::NothingUndecided => {
                "no place that matters is near the line, so no reading could change a call"
            }
            Self::NothingToGain => {
                "no reading at a remaining candidate is expected to improve a call"
            }
            Self::BudgetSpent => "what is left of the budget buys no candidate",
            Self::NotWorthTheCost => "no further site would pay for itself",
            Self::TooManySites => "the plan has as many sites as this search can handle",
            Self::Cancelled => "the search was cancelled",
        })
    }
}

/// How the last pick of a partial rescoring fares when every candidate is scored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Audit {
    /// The pick's rank, from 1.
    pub rank: usize,
    /// The best candidate.
    pub best: usize,
    /// How many were scored.
    pub rescored: usize,
}

impl Plan {
    pub(crate) fn empty(stop: Stop) -> Self {
        Self {
            sites: Vec::new(),
            gains: Vec::new(),
            stop,
            audit: None,
            guarantee: None,
        }
    }

    /// The sites, in the order picked. That is not an order of merit: each depends on those before it.
    pub fn sites(&self) -> &[usize] {
        &self.sites
    }

    /// The score with which each site won its round. Their sum is not the plan's value, and can be
    /// twice it: use [`Placement::joint_value`](crate::Placement::joint_value).
    pub fn gains(&self) -> &[f64] {
        &self.gains
    }

    /// Why the search ended.
    pub fn stop(&self) -> Stop {
        self.stop
    }

    /// The share of the best possible value that the plan is proved to reach, if any proof applies.
    ///
    /// One does only for an objective that is [monotone and submodular](crate::Objective::is_submodular),
    /// which the value of information is not. It is 1 − 1/e for a count (Nemhauser, Wolsey and Fisher
    /// 1978), and half that for a budget (Khuller, Moss and Naor 1999). For a stochastic search it
    /// is less by the shortfall, and holds only on average.
    pub fn guarantee(&self) -> Option<f64> {
        self.guarantee
    }

    /// The last round's audit, if one was asked for and that round was reached.
    pub fn audit(&self) -> Option<Audit> {
        self.audit
    }
}
