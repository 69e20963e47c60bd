//! What one more monitor is worth in each candidate county, and how that differs from uncertainty.

use anyhow::Result;
use serde::{Serialize, Serializer};
use wherenext::numerics::stats::{descending_order, median, rank_correlation};
use wherenext::voi::{BruteForce, Placement, overlap};
use wherenext_examples::Results;

use crate::context::Study;
use crate::options::DEFAULT_LINE;
use crate::words::people;

/// How many of the most valuable candidates are compared with as many of the most uncertain.
const LEADERS: usize = 20;
/// The study counts a monitor worth fewer people than this as of little use.
const LITTLE_USE: f64 = 1000.0;
/// Enough simulated worlds for the check to tell the formula from a wrong one.
const BRUTE_FORCE_SIMULATIONS: usize = 8000;

// Possible readings run from 2.5 to 16 µg/m³ at the default line, and scale with the line.
const LOWEST_READING: f64 = 2.5;
const READING_STEP: f64 = 0.05;
const READING_STEPS: u32 = 270;

#[derive(Serialize)]
pub struct SingleSites {
    best: Candidate,
    median_evsi: f64,
    share_under_1000: f64,
    brute_force: FormulaCheck,
    pub most_valuable: Leaders,
    pub most_uncertain: Leaders,
    pub in_common: usize,
    rank_correlation: Option<f64>,
    pub reading_strips: Strips,
    /// A monitor's worth in each county that is a candidate.
    #[serde(skip)]
    pub evsi: Vec<Option<f64>>,
}

/// Where no monitor is worth anything, the section only says that none is best.
pub fn serialize<S: Serializer>(section: &Option<SingleSites>, to: S) -> Result<S::Ok, S::Error> {
    match section {
        Some(section) => section.serialize(to),
        None => serde_json::json!({ "best": null }).serialize(to),
    }
}

#[derive(Serialize)]
pub struct Candidate {
    #[serde(skip)]
    pub index: usize,
    pub county: String,
    people: f64,
    /// The expected value of sample information: the people whose call a monitor would put right.
    pub evsi: f64,
    /// In µg/m³.
    pub sd: f64,
    p_above: f64,
    rank_by_value: usize,
    rank_by_sd: usize,
}

#[derive(Serialize)]
pub struct Leaders {
    median_sd: f64,
    pub counties: Vec<Candidate>,
}

#[derive(Serialize)]
struct FormulaCheck {
    figures: BruteForce,
    agrees: bool,
    control_fails: bool,
}

/// What each possible reading would change, at three candidates.
#[derive(Serialize)]
pub struct Strips {
    /// In µg/m³.
    pub readings: Vec<f64>,
    pub best: Strip,
    pub most_uncertain: Strip,
    pub most_populous: Strip,
}

#[derive(Serialize)]
pub struct Strip {
    pub site: Candidate,
    pub flip_chance: f64,
    most_flipped: f64,
    /// Each reading's probability density, per µg/m³.
    pub densities: Vec<f64>,
    pub people_flipped: Vec<f64>,
}

/// The candidates in two orders. Here a candidate goes by its position in the study's list of them.
struct Ranking<'a> {
    study: &'a Study<'a>,
    problem: &'a Placement<'a>,
    values: Vec<f64>,
    sds: Vec<f64>,
    by_value: Vec<usize>,
    by_sd: Vec<usize>,
}

/// Returns nothing if no monitor is worth a person. `sds_in_ug_m3` has one for each county.
pub fn describe(
    study: &Study,
    problem: &Placement<'_>,
    sds_in_ug_m3: &[f64],
    results: &mut Results,
) -> Result<Option<SingleSites>> {
    let console = study.console;
    let values = console.stage("first round, every candidate", || {
        anyhow::Ok(problem.site_values()?)
    })?;
    let mut evsi = vec![None; study.region.counties.len()];
    for (&county, &value) in study.candidates.iter().zip(&values) {
        evsi[county] = Some(value);
    }
    results.area_column("evsi", evsi.iter().copied());
    results.area_column("sd_ug_m3", sds_in_ug_m3.iter().copied());

    let sds = study.of_candidates(sds_in_ug_m3);
    let ranking = Ranking {
        study,
        problem,
        by_value: descending_order(&values),
        by_sd: descending_order(&sds),
        values,
        sds,
    };
    let best = ranking.candidate(ranking.by_value[0]);
    if best.evsi < 1.0 {
        study.say("No single monitor is expected to put the call right for even one person.");
        return Ok(None);
    }

    let reading_strips = console.stage("reading strips", || ranking.strips())?;
    let check = console.stage("brute-force check", || {
        let problem = problem.clone().simulations(BRUTE_FORCE_SIMULATIONS)?;
        anyhow::Ok(problem.brute_force(best.index)?)
    })?;
    say_best(study, &best, &check);

    let leaders = study.candidates.len().min(LEADERS);
    let most_valuable = &ranking.by_value[..leaders];
    let most_uncertain = &ranking.by_sd[..leaders];
    let in_common = overlap(most_valuable, most_uncertain);
    study.say(format!(
        "The {leaders} candidates whose air is most uncertain include {in_common} of the \
         {leaders} where a monitor is worth most."
    ));

    let values = &ranking.values;
    let of_little_use = values.iter().filter(|&&value| value < LITTLE_USE).count();
    Ok(Some(SingleSites {
        best,
        median_evsi: median(values),
        share_under_1000: of_little_use as f64 / values.len() as f64,
        brute_force: FormulaCheck {
            figures: check,
            agrees: check.agrees(),
            control_fails: check.control_fails(),
        },
        most_valuable: ranking.leaders(most_valuable),
        most_uncertain: ranking.leaders(most_uncertain),
        in_common,
        rank_correlation: rank_correlation(values, &ranking.sds),
        reading_strips,
        evsi,
    }))
}

fn say_best(study: &Study, best: &Candidate, check: &BruteForce) {
    study.say(format!(
        "\nA monitor's worth is the number of people whose county's call it is expected to put \
         right. The best place for just one is {}, where it is worth {} people.",
        best.county,
        people(best.evsi)
    ));
    study.say(format!(
        "As a check, counting the calls put right in simulated worlds gives {} people (standard \
         error: {}), which {}.",
        people(check.simulated.value),
        people(check.simulated.standard_error),
        if check.agrees() {
            "agrees"
        } else {
            "DISAGREES"
        }
    ));
    let verdict = if check.control_fails() {
        "so it fails as it should"
    } else {
        "which is too close to tell apart, so the check proves little"
    };
    study.say(format!(
        "The same check on a deliberate mistake, trusting the reading too much, gives {} people, \
         {verdict}.",
        people(check.overtrusting_control.value)
    ));
}

impl Ranking<'_> {
    fn candidate(&self, position: usize) -> Candidate {
        let index = self.study.candidates[position];
        let county = &self.study.region.counties[index];
        let rank_in = |order: &[usize]| {
            let ahead = order.iter().take_while(|&&other| other != position);
            ahead.count() + 1
        };
        Candidate {
            index,
            county: county.name.clone(),
            people: county.population,
            evsi: self.values[position],
            sd: self.sds[position],
            p_above: self.problem.outlook().probabilities[index],
            rank_by_value: rank_in(&self.by_value),
            rank_by_sd: rank_in(&self.by_sd),
        }
    }

    fn leaders(&self, positions: &[usize]) -> Leaders {
        let sds: Vec<f64> = positions
            .iter()
            .map(|&position| self.sds[position])
            .collect();
        Leaders {
            median_sd: median(&sds),
            counties: positions
                .iter()
                .map(|&position| self.candidate(position))
                .collect(),
        }
    }

    fn strips(&self) -> Result<Strips> {
        let scale = self.study.options.line / DEFAULT_LINE;
        let readings: Vec<f64> = (0..=READING_STEPS)
            .map(|step| scale * (LOWEST_READING + READING_STEP * f64::from(step)))
            .collect();
        let by_people = descending_order(&self.study.of_candidates(&self.study.people));
        Ok(Strips {
            best: self.strip(self.by_value[0], &readings)?,
            most_uncertain: self.strip(self.by_sd[0], &readings)?,
            most_populous: self.strip(by_people[0], &readings)?,
            readings,
        })
    }

    fn strip(&self, position: usize, readings: &[f64]) -> Result<Strip> {
        let site = self.candidate(position);
        let log_readings: Vec<f64> = readings.iter().map(|reading| reading.ln()).collect();
        let of_logs = self.problem.reading_strip(site.index, &log_readings)?;

        // Dividing by the reading turns the density of its log into its own.
        let densities = of_logs.densities.iter().zip(readings);
        Ok(Strip {
            site,
            flip_chance: of_logs.flip_chance,
            most_flipped: of_logs.flipped.iter().copied().fold(0.0, f64::max),
            densities: densities
                .map(|(density, reading)| density / reading)
                .collect(),
            people_flipped: of_logs.flipped,
        })
    }
}
