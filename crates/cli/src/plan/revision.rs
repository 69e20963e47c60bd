//! Closing or moving some of a network's stations.

use anyhow::{Result, ensure};
use wherenext::io::{Columns, significant};
use wherenext::voi::{Goal, Placement, Revision};

use super::{Options, Setting};
use crate::field::{Readings, Sites, Targets, picked};
use crate::run::Run;
use crate::words::{counted, exact, listed, number};

/// The sites of the readings, taken as stations that will be read again.
pub struct Network {
    /// The places, and then the stations.
    sites: Sites,
    places: usize,
    /// For each station, its latest reading.
    readings: Vec<usize>,
}

impl Network {
    /// `None` unless the options ask to close or move stations.
    pub fn of(options: &Options, readings: &Readings, targets: &Targets) -> Result<Option<Self>> {
        if !options.terms.revises_a_network() {
            return Ok(None);
        }
        let stations = readings.sites.latest_at_each_point();
        let count = stations.len();
        ensure!(
            count <= Placement::MOST_SITES,
            "the readings have {}, and a network can have at most {}",
            counted(count, "site"),
            Placement::MOST_SITES
        );
        ensure!(
            options.terms.close.or(options.terms.relocate) < Some(count),
            "the readings have only {}, so fewer must close or move",
            counted(count, "site")
        );

        let mut sites = targets.sites.clone();
        sites.extend_from(&readings.sites, &stations);
        if let Some(times) = &mut sites.times {
            // The stations are read again at the time that the plan is for.
            let (of_places, of_stations) = times.split_at_mut(targets.count());
            of_stations.fill(of_places.iter().copied().fold(f64::NEG_INFINITY, f64::max));
        }
        Ok(Some(Self {
            sites,
            places: targets.count(),
            readings: stations,
        }))
    }

    pub fn size(&self) -> usize {
        self.readings.len()
    }

    pub fn revise(&self, run: &mut Run, setting: &Setting<'_>, goal: impl Goal) -> Result<()> {
        let terms = &setting.options.terms;
        let fit = &setting.fitted.fit;
        let progress = |progress| run.console.progress(progress);
        let (revision, ceiling) = run.console.stage("Revising the network", || {
            let places = self.sites.to_places();
            let field = match self.sites.times {
                Some(_) => fit.field(&places)?,
                None => fit.later_field(&places, terms.persistence)?,
            };
            let problem = setting.problem(&field, goal, run.seed, &progress)?;
            let stations = Vec::from_iter(self.places..self.sites.points.len());
            let revision = match terms.close {
                Some(count) => problem.close(&stations, count)?,
                None => problem.relocate(&stations, terms.relocate.unwrap_or(0))?,
            };
            anyhow::Ok((revision, problem.evpi()))
        })?;

        if self.sites.times.is_none() {
            run.note(format!(
                "The stations are valued for a later period, whose pattern has a \
                     correlation of {} with this one's. --persistence sets that.",
                terms.persistence
            ));
        }
        self.describe(run, setting, &revision);
        self.add_map(run, setting, &revision)?;
        self.add_tables(run, setting, &revision, ceiling)
    }

    /// What to call the station at a `site` of the field.
    fn name(&self, readings: &Readings, site: usize) -> Option<String> {
        let reading = self.readings[site.checked_sub(self.places)?];
        Some(match &readings.sites.stations {
            Some(stations) => stations[reading].clone(),
            None => format!("row {}", readings.values[reading].row),
        })
    }

    fn describe(&self, run: &mut Run, setting: &Setting<'_>, revision: &Revision) {
        let is_closing = setting.options.terms.close.is_some();
        run.report.title = format!(
            "Which stations to {}, {}",
            if is_closing { "close" } else { "move" },
            setting.purpose()
        );
        if revision.closed.is_empty() {
            return run.answer("Move no station.", "No move that was tried does better.");
        }
        let names = revision
            .closed
            .iter()
            .filter_map(|&site| self.name(&setting.fitted.readings, site));
        run.answer(
            &format!(
                "{} {} of {}: {}.",
                if is_closing { "Close" } else { "Move" },
                revision.closed.len(),
                counted(self.size(), "station"),
                listed(names)
            ),
            &format!(
                "A round of readings then tells {}% {} than it does today, when it is \
                     worth a cut of {} in {}.",
                significant(
                    100.0 * (revision.change.value / revision.before.value).abs(),
                    2
                ),
                if revision.change.value < 0.0 {
                    "less"
                } else {
                    "more"
                },
                number(revision.before.value),
                setting.loss()
            ),
        );
    }

    fn add_map(&self, run: &mut Run, setting: &Setting<'_>, revision: &Revision) -> Result<()> {
        let drawn = |sites: &[usize]| {
            setting
                .figures
                .screen
                .place_all(&picked(&self.sites.points, sites))
        };
        let mut map = setting
            .figures
            .blank()
            .title("The network")
            .points("Kept", &drawn(&revision.kept)?);
        for (name, sites) in [("Closed", &revision.closed), ("Opened", &revision.opened)] {
            if !sites.is_empty() {
                map = map.rings(name, &drawn(sites)?);
            }
        }
        let caption = "The stations that go are those whose neighbours can best speak for them.";
        run.report.decision.figure(map.render(), caption)?;
        let today = setting
            .figures
            .stakes(setting.surface, setting.options.cutoff());
        Ok(run
            .report
            .decision
            .figure(today.render(), "What the readings so far say.")?)
    }

    fn add_tables(
        &self,
        run: &mut Run,
        setting: &Setting<'_>,
        revision: &Revision,
        ceiling: f64,
    ) -> Result<()> {
        let readings = &setting.fitted.readings;
        let sites = [revision.closed.as_slice(), &revision.opened].concat();
        let points = picked(&self.sites.points, &sites);
        let names = Vec::from_iter(sites.iter().map(|&site| self.name(readings, site)));
        let action = |name: &Option<String>| if name.is_some() { "close" } else { "open" };
        let [east, north] = &readings.frame.names;

        let rows = names.iter().zip(&points).map(|(name, &[x, y])| {
            [
                action(name).into(),
                name.clone().unwrap_or_default(),
                exact(x),
                exact(y),
            ]
        });
        run.report.evidence.heading("The changes");
        run.report
            .evidence
            .text("They are chosen together, and their order means nothing.");
        run.report
            .evidence
            .table(["Action", "Station", east, north], rows);

        let table = Columns::new()
            .with("rank", 1..=sites.len())
            .with(
                "place",
                sites
                    .iter()
                    .map(|&site| (site < self.places).then_some(site + 1)),
            )
            .with(east, points.iter().map(|point| point[0]))
            .with(north, points.iter().map(|point| point[1]))
            .with("action", names.iter().map(action))
            .with("station", names.iter().map(Option::as_deref));
        setting.save(run, &table, &points, revision.change, ceiling)
    }
}
