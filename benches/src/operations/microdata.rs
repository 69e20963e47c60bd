//! Direct estimates and the unit-level model, on simulated records.

use anyhow::Result;
use wherenext::survey_models::{Error, SampleDesign, Term, UnitLevelModel};

use super::{Suite, Timer};
use crate::inputs::normals;

pub const SUITES: &[Suite] = &[Suite {
    library: "survey-models",
    unit: "sampled units, 50 to an area",
    usual: 100_000,
    run: by_area,
}];

const UNITS_PER_CLUSTER: usize = 10;
const STRATA: usize = 20;

/// A simulated sample, with an entry in each list for every unit.
pub struct Records {
    /// The areas' labels, from 0.
    pub all_areas: Vec<usize>,
    /// Areas cut across the clusters.
    pub areas: Vec<usize>,
    /// Strata hold whole clusters.
    pub strata: Vec<usize>,
    /// No two strata share a cluster's label.
    pub clusters: Vec<usize>,
    /// The sampling weights.
    pub weights: Vec<f64>,
    /// A covariate, whose population mean is 0 in every area.
    pub covariate: Vec<f64>,
    /// What is measured.
    pub values: Vec<f64>,
}

impl Records {
    /// So many `units`, spread over so many `areas`.
    pub fn simulate(units: usize, areas: usize) -> Self {
        let [covariate, noise, spread, places] = [0, 1, 2, 3].map(|index| normals(units, index));
        let effects = normals(areas, 4);
        let area_of: Vec<usize> = places
            .iter()
            .map(|z| (1e9 * z.abs()) as usize % areas)
            .collect();
        let clusters: Vec<usize> = (0..units).map(|unit| unit / UNITS_PER_CLUSTER).collect();
        let value =
            |unit: usize| 20.0 + covariate[unit] + 0.5 * effects[area_of[unit]] + noise[unit];
        Self {
            all_areas: (0..areas).collect(),
            values: (0..units).map(value).collect(),
            areas: area_of,
            strata: clusters.iter().map(|cluster| cluster % STRATA).collect(),
            clusters,
            weights: spread.iter().map(|z| 100.0 * (0.5 * z).exp()).collect(),
            covariate,
        }
    }

    /// Their design.
    pub fn design(&self) -> SampleDesign {
        SampleDesign::new(&self.areas)
            .weights(&self.weights)
            .strata(&self.strata)
            .clusters(&self.clusters)
    }

    /// Their unit-level model, without the weights.
    pub fn model(&self) -> Result<UnitLevelModel, Error> {
        let model = UnitLevelModel::new(&self.all_areas, &self.areas, &self.values)
            .trend(Term::covariate("x", &self.covariate))?;
        Ok(model.population_means("x", &vec![0.0; self.all_areas.len()]))
    }
}

fn by_area(units: usize, timer: &mut Timer<'_>) -> Result<()> {
    let records = Records::simulate(units, units / 50);
    timer.time_plain("SampleDesign, with strata and clusters", 1, || {
        records.design()
    })?;
    let design = records.design();
    timer.time("SampleDesign::means", 1, || design.means(&records.values))?;
    timer.time("SampleDesign::totals", 1, || design.totals(&records.values))?;
    let direct = design.means(&records.values)?;
    timer.time("DirectEstimates::survey", 1, || {
        direct.survey(&records.all_areas)
    })?;

    timer.time("UnitLevelModel::fit", 1, || records.model()?.fit())?;
    timer.time("UnitLevelModel::fit, with weights", 1, || {
        records.model()?.weights(&records.weights).fit()
    })?;
    let fit = records.model()?.fit()?;
    timer.time("UnitLevelFit::intervals", 1, || fit.intervals(0.9))?;
    timer.time("UnitLevelFit::probabilities_above", 1, || {
        fit.probabilities_above(20.0)
    })
}
