//! The published study's two searches on the main field, and `searches.json`.

use anyhow::Result;
use serde::Serialize;
use wherenext::voi::{JointValues, Placement, Plan, Published, Worth};
use wherenext_examples::Results;

use super::listing::{FIRST_FEW, prefixes, sizes_up_to};
use crate::context::Study;
use crate::region::Region;

/// The study values the fixed-means list at these lengths, to draw its diminishing returns.
const CURVE_SIZES: [usize; 7] = [1, 2, 3, 5, 8, 12, 16];
/// As in the study, whose standard errors these then compare with.
const SIMULATIONS: usize = 1500;

/// Both lists, valued on the same simulations.
pub struct Plans {
    pub fixed: ValuedPlan,
    pub moving: ValuedPlan,
    /// The fixed-means list at each of its sizes, and then the moving-means list at each of its.
    joint: JointValues,
}

/// A list, and what its first picks are worth together.
pub struct ValuedPlan {
    pub plan: Plan,
    /// The lengths at which it was valued. The last is the whole list's.
    pub sizes: Vec<usize>,
    pub worths: Vec<Worth>,
    /// Counting only the people in counties that have no monitor.
    pub worths_in_empty_counties: Vec<Worth>,
}

impl ValuedPlan {
    pub fn picks(&self) -> &[usize] {
        self.plan.sites()
    }

    pub fn is_empty(&self) -> bool {
        self.picks().is_empty()
    }

    fn record(&self, region: &Region) -> SearchRecord {
        SearchRecord::new(region, &self.plan, &self.sizes, &self.worths)
    }
}

#[derive(Serialize)]
struct SearchesFile<'a> {
    people_at_risk: f64,
    fixed_means: SearchRecord,
    moving_means: SearchRecord,
    #[serde(skip_serializing_if = "Option::is_none")]
    recommended: Option<&'a SearchRecord>,
}

/// A search as `searches.json` has it.
#[derive(Serialize)]
pub struct SearchRecord {
    picks: Vec<String>,
    gains: Vec<f64>,
    stopped_because: String,
    sizes: Vec<usize>,
    joint_value: Vec<f64>,
    #[serde(rename = "se")]
    simulation_errors: Vec<f64>,
    #[serde(rename = "draw_se")]
    draw_errors: Vec<Option<f64>>,
}

impl SearchRecord {
    pub fn new(region: &Region, plan: &Plan, sizes: &[usize], worths: &[Worth]) -> Self {
        Self {
            picks: region.fips(plan.sites()),
            gains: plan.gains().to_vec(),
            stopped_because: plan.stop().to_string(),
            sizes: sizes.to_vec(),
            joint_value: worths.iter().map(|worth| worth.value).collect(),
            simulation_errors: worths.iter().map(|worth| worth.simulation_error).collect(),
            draw_errors: worths.iter().map(|worth| worth.draw_error).collect(),
        }
    }
}

impl Plans {
    pub fn search(study: &Study, problem: &Published<'_>) -> Result<Self> {
        let console = study.console;
        let fixed = console.stage("lazy greedy, 200 draws", || {
            study.audited_fixed_means(problem)
        })?;
        let moving = console.stage("search with moving means", || study.moving_means(problem))?;
        console.stage("joint value", || Self::value(study, problem, fixed, moving))
    }

    fn value(study: &Study, problem: &Placement<'_>, fixed: Plan, moving: Plan) -> Result<Self> {
        let fixed_sizes = sizes_up_to(&CURVE_SIZES, fixed.sites());
        let moving_sizes = sizes_up_to(&[FIRST_FEW], moving.sites());
        let mut sets = prefixes(fixed.sites(), &fixed_sizes);
        sets.extend(prefixes(moving.sites(), &moving_sizes));

        let problem = problem.clone().simulations(SIMULATIONS)?;
        let joint = problem.joint_values(&sets)?;
        let worths = joint.values();
        let for_empty_counties = problem.threshold(study.threshold(&study.people_if_empty))?;
        let in_empty_counties = for_empty_counties.joint_values(&sets)?.values();

        let split = fixed_sizes.len();
        Ok(Self {
            fixed: ValuedPlan {
                plan: fixed,
                sizes: fixed_sizes,
                worths: worths[..split].to_vec(),
                worths_in_empty_counties: in_empty_counties[..split].to_vec(),
            },
            moving: ValuedPlan {
                plan: moving,
                sizes: moving_sizes,
                worths: worths[split..].to_vec(),
                worths_in_empty_counties: in_empty_counties[split..].to_vec(),
            },
            joint,
        })
    }

    /// What the fixed-means list gains from one of its sizes to a later one, both by position.
    pub fn fixed_means_growth(&self, from: usize, to: usize) -> Result<Worth> {
        Ok(self.joint.difference(to, from)?)
    }

    /// How far the whole moving-means list is ahead of the fixed-means one. Neither may be empty.
    pub fn lead_of_moving_means(&self) -> Result<Worth> {
        let whole_fixed = self.fixed.sizes.len() - 1;
        let whole_moving = whole_fixed + self.moving.sizes.len();
        Ok(self.joint.difference(whole_moving, whole_fixed)?)
    }

    pub fn write(
        &self,
        study: &Study,
        problem: &Placement<'_>,
        recommended: Option<&SearchRecord>,
        results: &mut Results,
    ) -> Result<()> {
        let file = SearchesFile {
            people_at_risk: problem.outlook().total_risk(),
            fixed_means: self.fixed.record(study.region),
            moving_means: self.moving.record(study.region),
            recommended,
        };
        results.files.json("searches.json", &file)?;
        Ok(())
    }
}
