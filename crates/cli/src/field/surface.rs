//! What the fit says at each place, and the files that hold it.

use anyhow::Result;
use serde_json::json;
use wherenext::io::Columns;
use wherenext::traits::check::MODERATE;
use wherenext::voi::Threshold;

use super::fitted::Fitted;
use super::places::Targets;
use crate::run::Run;
use crate::words::{counted, exact, meeting, number, whole};

pub const MAP_FILES: [&str; 3] = ["map.csv", "map.geojson", "map.tif"];
/// The probability of every interval.
const PROBABILITY: f64 = 0.9;
/// A call is sure from this chance up.
const SURE: f64 = 0.95;
/// A larger grid makes a GeoJSON file of over 40 MB, and is better opened from its GeoTIFF.
const MOST_CELLS_IN_GEOJSON: usize = 200_000;

#[derive(clap::Args)]
#[command(next_help_heading = "The question")]
pub struct LineOptions {
    /// A limit or threshold. Each place gets its chance of being above it
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    #[arg(value_parser = meeting(MODERATE))]
    line: Option<f64>,

    /// It is the places below the --line that matter
    #[arg(long, requires = "line")]
    below: bool,

    /// Ask about the smooth local level, not about what a new sample at one spot would read. Choose this if
    /// the readings' scatter is all measurement error
    #[arg(long)]
    smooth: bool,
}

#[derive(Clone, Copy)]
pub struct Line {
    pub value: f64,
    is_below: bool,
}

impl LineOptions {
    pub fn line(&self) -> Option<Line> {
        self.line.map(|value| Line {
            value,
            is_below: self.below,
        })
    }

    /// Counts and presences are mapped as rates and chances, which no one reading shows.
    pub fn is_about_smooth_field(&self, fitted: &Fitted) -> bool {
        self.smooth || !fitted.readings.is_measured()
    }
}

impl Line {
    pub fn threshold(self) -> Threshold {
        if self.is_below {
            Threshold::below(self.value)
        } else {
            Threshold::above(self.value)
        }
    }

    /// Such as "over 50".
    pub fn phrase(self) -> String {
        format!(
            "{} {}",
            if self.is_below { "under" } else { "over" },
            exact(self.value)
        )
    }
}

pub struct Surface {
    pub means: Vec<f64>,
    pub sds: Vec<f64>,
    pub intervals: Vec<[f64; 2]>,
    pub line: Option<Line>,
    /// Empty without a line.
    chances_above: Vec<f64>,
    pub is_smooth: bool,
}

impl Surface {
    pub fn of(
        run: &Run,
        fitted: &Fitted,
        targets: &Targets,
        question: &LineOptions,
    ) -> Result<Self> {
        run.console.stage(
            &format!("Mapping {}", counted(targets.count(), targets.noun)),
            || {
                let is_smooth = question.is_about_smooth_field(fitted);
                let predictive = fitted.fit.predictive(&targets.sites.to_places())?;
                let moments = predictive.moments()?;
                let (variances, intervals) = if is_smooth {
                    (moments.latent_variances, predictive.intervals(PROBABILITY)?)
                } else {
                    (
                        predictive.reading_variances()?,
                        predictive.reading_intervals(PROBABILITY)?,
                    )
                };
                let chances_above = match question.line {
                    Some(line) if is_smooth => predictive.probabilities_above(line)?,
                    Some(line) => predictive.reading_probabilities_above(line)?,
                    None => Vec::new(),
                };
                Ok(Self {
                    means: moments.means,
                    sds: variances.into_iter().map(f64::sqrt).collect(),
                    intervals,
                    line: question.line(),
                    chances_above,
                    is_smooth,
                })
            },
        )
    }

    /// Each place's chance of being on the side of the line that matters. Empty without a line.
    pub fn chances(&self) -> Vec<f64> {
        let is_below = self.line.is_some_and(|line| line.is_below);
        self.chances_above
            .iter()
            .map(|&above| if is_below { 1.0 - above } else { above })
            .collect()
    }

    /// What the intervals are for.
    pub fn subject(&self) -> &'static str {
        if self.is_smooth {
            "the local level"
        } else {
            "a new reading"
        }
    }

    /// Says what the map shows.
    pub fn describe(&self, run: &mut Run, fitted: &Fitted, targets: &Targets) {
        let name = &fitted.readings.name;
        if let Some(line) = self.line {
            let chances = self.chances();
            let count =
                |test: fn(f64) -> bool| chances.iter().filter(|&&chance| test(chance)).count();
            let surely_beyond = count(|chance| chance >= SURE);
            let surely_not = count(|chance| chance <= 1.0 - SURE);
            let expected: f64 = chances.iter().sum();
            run.answer(
                &format!(
                    "Expect {name} to be {} at about {} of {}.",
                    line.phrase(),
                    whole(expected.round() as usize),
                    counted(chances.len(), targets.noun)
                ),
                &format!(
                    "With 95% confidence or more, {} are and {} are not. The other {} \
                         could go either way.",
                    whole(surely_beyond),
                    whole(surely_not),
                    whole(chances.len() - surely_beyond - surely_not)
                ),
            );
            run.summary["expected_beyond_line"] = json!(expected);
            run.note_on_line(line.value, &self.intervals);
        }

        let by_mean = |&one: &usize, &other: &usize| self.means[one].total_cmp(&self.means[other]);
        let lowest = (0..targets.count()).min_by(by_mean).unwrap_or(0);
        let highest = (0..targets.count()).max_by(by_mean).unwrap_or(0);
        let [x, y] = targets.sites.points[highest].map(exact);
        let [east, north] = &fitted.readings.frame.names;
        let [low, high] = self.intervals[highest].map(number);
        run.answer(
            &format!(
                "The map of {name} runs from {} to {}.",
                number(self.means[lowest]),
                number(self.means[highest])
            ),
            &format!(
                "It covers {}, from {}. It is highest at {east} {x}, {north} {y}, where \
                     {} has a 90% chance of being from {low} to {high}.",
                targets.description,
                counted(fitted.readings.values.len(), "reading"),
                self.subject()
            ),
        );
        run.summary["places"] = json!(targets.count());
    }

    /// Adds the map as CSV and GeoJSON, and a grid also as GeoTIFF.
    pub fn save(&self, run: &mut Run, fitted: &Fitted, targets: &Targets) -> Result<()> {
        let [lows, highs] =
            [0, 1].map(|end| Vec::from_iter(self.intervals.iter().map(|own| own[end])));
        let mut bands: Vec<(&str, &[f64])> = vec![
            ("mean", &self.means),
            ("sd", &self.sds),
            ("low", &lows),
            ("high", &highs),
        ];
        if self.line.is_some() {
            bands.push(("p_above", &self.chances_above));
        }

        let (names, coordinates) = targets.as_given(&fitted.readings)?;
        let mut table = Columns::new();
        for (axis, name) in names.iter().enumerate() {
            table = table.with(name, coordinates.iter().map(|point| point[axis]));
        }
        if let (Some(clock), Some(located)) = (&fitted.readings.clock, &targets.located)
            && located.table.has_column(&clock.column)
        {
            table = table.with(&clock.column, clock.as_written(located.table.rows()));
        }
        for (name, values) in &bands {
            table = table.with(name, values.iter().copied());
        }

        let frame = &fitted.readings.frame;
        let wants_geojson = targets.raster.is_none() || targets.count() <= MOST_CELLS_IN_GEOJSON;
        let geojson =
            || wants_geojson.then(|| frame.geojson_of_points(&table, &targets.sites.points));
        let geotiff = || {
            targets
                .raster
                .as_ref()
                .map(|raster| raster.to_geotiff(frame.crs.as_ref(), &bands))
        };
        let (csv, (geojson, geotiff)) = run.console.stage("Writing the map", || {
            rayon::join(|| table.to_csv(), || (geojson(), geotiff()))
        });

        let files = [Some(csv?), geojson.transpose()?, geotiff.transpose()?];
        for (name, bytes) in MAP_FILES.into_iter().zip(files) {
            if let Some(bytes) = bytes {
                run.output.add(name, bytes);
            }
        }
        Ok(())
    }
}
