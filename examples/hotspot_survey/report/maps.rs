//! The report's maps of the district.

use anyhow::Result;
use wherenext::io::Section;
use wherenext::numerics::stats::quantile;
use wherenext::plot::{Axis, Basemap, Colours, Map};
use wherenext::voi::survey::Logbook;

use crate::archive::CELL_KM;
use crate::decision::{ClosureRule, Day, GridSurvey};
use crate::radiation::dose;
use crate::strategies::CLOSING_CHANCE;
use crate::trial::Trial;

/// Dots wider than their cells run together into roads.
const DOT_KM: f64 = 1.5 * CELL_KM;
/// Keeps the colour scale's ends apart even if every cell is alike.
const HEADROOM: f64 = 1.001;
const RULES_SHOWN: [ClosureRule; 3] = [
    ClosureRule::ReadingsAlone,
    ClosureRule::Buffer,
    ClosureRule::FusedBelief,
];

pub struct Maps<'a> {
    trial: &'a Trial<'a>,
    basemap: Basemap,
}

impl<'a> Maps<'a> {
    pub fn of(trial: &'a Trial<'a>) -> Result<Self> {
        let mut names = Vec::new();
        for [longitude, latitude] in &trial.setting.places {
            names.push(format!("Latitude {latitude:.4}, longitude {longitude:.4}"));
        }
        let basemap = Basemap::of_points(&trial.world.centres)?
            .dot_width(DOT_KM)?
            .names(&names)?;
        Ok(Self { trial, basemap })
    }

    /// Adds one day's closures and stops.
    pub fn day(&self, day: &Day, section: &mut Section) -> Result<()> {
        let centres = &self.trial.world.centres;
        let outlook = &day.findings.outlook;
        let threshold = self.trial.setting.options.threshold;

        let legend = format!("Chance of being above {threshold} µSv/h");
        let colours = Colours::close_call(&legend, CLOSING_CHANCE);
        let closures = self
            .basemap
            .choropleth(&outlook.probabilities, colours)
            .title("Close the orange cells")
            .label(centres[day.hotspot()], "Hotspot")
            .scale_bar("km");
        section.figure(
            closures.render(),
            "Each dot is 250 m of road, and north is up. The darkest are surely over the line.",
        )?;

        let start = centres[day.logbook.start];
        let stops = self.stops(&day.logbook);
        let route = [&[start], stops.as_slice()].concat();
        let journey = self
            .doses(&outlook.means)
            .route("Order of stops", &route)
            .points("Stop", &stops)
            .label(start, "Start")
            .title("The day's stops, and the estimated dose rate");
        section.figure(
            journey.render(),
            "Lines join the stops. The car itself keeps to the roads.",
        )?;
        Ok(())
    }

    pub fn truth(&self, section: &mut Section) -> Result<()> {
        let world = self.trial.world;
        let map = self
            .doses(&world.truth)
            .points("Hot cell", &self.centres(&world.hot_cells))
            .title("The hidden truth");
        section.figure(
            map.render(),
            "Each cell's median over all its readings, allowing for trips that read high or low. \
             No survey sees it.",
        )?;
        Ok(())
    }

    /// Adds what a few rules close from the same readings.
    pub fn closures(&self, survey: &GridSurvey, section: &mut Section) -> Result<()> {
        let stops = self.stops(&survey.logbook);
        for list in &survey.closure_lists {
            if !RULES_SHOWN.contains(&list.rule) {
                continue;
            }
            let mut left_open = self.trial.world.hot_cells.clone();
            left_open.retain(|cell| !list.closed.contains(cell));

            let map = self
                .basemap
                .blank()
                .rings("Hot, left open", &self.centres(&left_open))
                .rings("Closed", &self.centres(&list.closed))
                .points("Stop", &stops)
                .title(&format!("One grid survey: {}", list.rule.label()));
            let caption = format!(
                "Hot cells left open: {}. Safe cells closed: {}.",
                list.mistakes.missed, list.mistakes.false_alarms
            );
            section.figure(map.render(), &caption)?;
        }
        Ok(())
    }

    fn centres(&self, cells: &[usize]) -> Vec<[f64; 2]> {
        let centres = &self.trial.world.centres;
        cells.iter().map(|&cell| centres[cell]).collect()
    }

    fn stops(&self, logbook: &Logbook) -> Vec<[f64; 2]> {
        let cells: Vec<usize> = logbook.visits.iter().map(|visit| visit.site).collect();
        self.centres(&cells)
    }

    /// A map of dose rates, always on the truth's colour scale.
    fn doses(&self, log_counts: &[f64]) -> Map<'_> {
        let world = self.trial.world;
        let lowest = dose(quantile(&world.truth, 0.0));
        let highest = world.highest_dose() * HEADROOM;
        let scale = Axis::new("Dose rate (µSv/h)").log().range(lowest, highest);

        let doses: Vec<f64> = log_counts.iter().copied().map(dose).collect();
        self.basemap.choropleth(&doses, scale).scale_bar("km")
    }
}
