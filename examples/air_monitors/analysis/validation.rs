//! Whether the fitted model reproduces the network, and predicts sites that it has not seen.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value};
use wherenext::geo::nearest;
use wherenext::gp_core::{HeldOut, Parameters, Scorecard};
use wherenext::io::percent;
use wherenext::mcmc::Predictive;
use wherenext::numerics::normal;
use wherenext::traits::Draws;

use super::statistics::{self, Check, NETWORKS, Statistic, is_near_standard};
use crate::context::Study;
use crate::model::AirModel;
use crate::region::{SCALES, Site};

/// Hiding a whole square of this side tests prediction across a gap, such as an empty county's.
const BLOCK_KM: f64 = 200.0;
/// A new site this far from every older one is not just a neighbour in the same city.
const FAR_KM: f64 = 25.0;

/// Each score is for sites that were hidden from the model, and is absent if there were none.
#[derive(Serialize)]
pub struct Validation {
    pub replicated: Vec<Check>,
    pub one_site: Option<Scorecard>,
    pub blocks_of_200_km: Option<Scorecard>,
    /// The sites that opened during the window, predicted from the older ones.
    pub new_sites: Option<Scorecard>,
    new_sites_over_25_km: Option<Scorecard>,
    of_those_from_8_to_10: usize,
    one_site_by_scale: Map<String, Value>,
    pub each_new_site: Vec<NewSite>,
}

/// A new site's mean and its 90% prediction interval, in µg/m³.
#[derive(Serialize)]
pub struct NewSite {
    pub site: String,
    km_to_older_site: Option<f64>,
    pub observed: f64,
    pub low: f64,
    pub high: f64,
}

/// A score's root mean square error of logs, as a share of the concentration.
pub fn typical_error(score: &Scorecard) -> f64 {
    score.rmse.exp_m1()
}

pub fn check(study: &Study, model: &AirModel, draws: &Draws) -> Result<Validation> {
    let region = study.region;
    let sites = &region.sites;
    let replicated = replicate(study, model, draws)?;

    let typical_fit = model
        .gp
        .given(&Parameters::median(&model.parameters(draws)?)?)?;
    let by_site = typical_fit.leave_one_out()?;
    let blocks = region.of_sites(|site| site.km.map(|km| (km / BLOCK_KM).floor() as i64));
    let by_block = typical_fit.leave_groups_out(&blocks)?;
    let one_site = by_site.score(|_| true);
    let blocks_of_200_km = by_block.score(|_| true);
    if let (Some(one_site), Some(blocks)) = (&one_site, &blocks_of_200_km) {
        say_scores(study, one_site, blocks);
    }

    let window_start = f64::from(region.years[0]);
    let is_new = region.of_sites(|site| site.first_year >= window_start);
    let by_age = typical_fit.leave_groups_out(&is_new)?;
    let km_to_older = km_to_older_site(sites, &is_new)?;
    let is_far = |site: usize| is_new[site] && km_to_older[site].is_none_or(|km| km > FAR_KM);

    let mut each_new_site = Vec::new();
    let mut far_and_near_standard = 0;
    for (index, site) in sites.iter().enumerate() {
        if is_new[index] {
            each_new_site.push(new_site(site, index, &by_age, km_to_older[index]));
        }
        if is_far(index) && is_near_standard(site.log_mean) {
            far_and_near_standard += 1;
        }
    }

    Ok(Validation {
        replicated,
        one_site,
        blocks_of_200_km,
        new_sites: by_age.score(|site| is_new[site]),
        new_sites_over_25_km: by_age.score(is_far),
        of_those_from_8_to_10: far_and_near_standard,
        one_site_by_scale: scores_by_scale(sites, &by_site)?,
        each_new_site,
    })
}

fn replicate(study: &Study, model: &AirModel, draws: &Draws) -> Result<Vec<Check>> {
    let thinned = draws.thin_to(draws.len().min(NETWORKS))?;
    let networks = Predictive::new()
        .seed(study.options.seed)
        .posterior(&model.compiled, &thinned)?;
    let checked = [
        Statistic::Spread,
        Statistic::ShareNearStandard,
        Statistic::Largest,
    ];
    statistics::compare(study, &networks, &checked, "the fitted model")
}

fn say_scores(study: &Study, one_site: &Scorecard, blocks: &Scorecard) {
    study.say(format!(
        "When one site is hidden, the model predicts it with a typical error of {}, and its 90% \
         intervals hold {} of the sites.",
        percent(typical_error(one_site)),
        percent(one_site.coverage_90)
    ));
    study.say(format!(
        "When every site in a {BLOCK_KM} km square is hidden, the typical error is {}, and the \
         intervals hold {}.",
        percent(typical_error(blocks)),
        percent(blocks.coverage_90)
    ));
}

/// Each site's distance to the nearest that is not new, if there is one.
fn km_to_older_site(sites: &[Site], is_new: &[bool]) -> Result<Vec<Option<f64>>> {
    let points: Vec<[f64; 2]> = sites.iter().map(|site| site.km).collect();
    let older: Vec<[f64; 2]> = (0..sites.len())
        .filter(|&site| !is_new[site])
        .map(|site| points[site])
        .collect();
    if older.is_empty() {
        return Ok(vec![None; sites.len()]);
    }
    let neighbours = nearest(&points, &older)?;
    Ok(neighbours
        .iter()
        .map(|neighbour| Some(neighbour.distance))
        .collect())
}

fn new_site(site: &Site, index: usize, held_out: &HeldOut, km_to_older: Option<f64>) -> NewSite {
    let predicted = site.log_mean - held_out.errors[index];
    let half_width = normal::quantile(0.95) * held_out.sds[index];
    NewSite {
        site: site.id.clone(),
        km_to_older_site: km_to_older,
        observed: site.log_mean.exp(),
        low: (predicted - half_width).exp(),
        high: (predicted + half_width).exp(),
    }
}

fn scores_by_scale(sites: &[Site], held_out: &HeldOut) -> Result<Map<String, Value>> {
    let mut scores = Map::new();
    for (scale, name) in SCALES.into_iter().enumerate() {
        let score = held_out.score(|site| sites[site].scale == scale);
        scores.insert(name.into(), serde_json::to_value(score)?);
    }
    Ok(scores)
}
