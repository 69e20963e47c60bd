//! The report of `wherenext areas`.

mod diagnostics;
mod next_survey;

use anyhow::Result;
use serde_json::json;
use wherenext::io::Section;
use wherenext::plot::{Axis, Basemap, Chart, Colours};

use super::outlines::Outlines;
use super::survey::Surveyed;
use super::{Findings, Options};
use crate::field::picked;
use crate::run::Run;
use crate::words::{counted, exact, listed, number, whole};

/// The most areas in a table, or by name in a chart.
const MOST_NAMED: usize = 15;
/// A chart shows at most this many areas, taken evenly by rank.
const MOST_DOTS: usize = 1500;
/// A call is sure from this chance up.
const SURE: f64 = 0.95;

struct Page<'a> {
    options: &'a Options,
    surveyed: &'a Surveyed,
    findings: &'a Findings,
    /// The map, and the areas that are on it.
    atlas: Option<(Basemap, Vec<usize>)>,
}

pub fn write(
    run: &mut Run,
    options: &Options,
    surveyed: &Surveyed,
    findings: &Findings,
    outlines: Option<&Outlines>,
) -> Result<()> {
    let atlas = outlines
        .map(|outlines| outlines.basemap(&surveyed.listing))
        .transpose()?;
    let page = Page {
        options,
        surveyed,
        findings,
        atlas,
    };
    run.report.title = format!(
        "Estimates of {} in {}",
        surveyed.name,
        counted(surveyed.listing.count(), "area")
    );
    page.say_estimates(run);
    if let (Some(plan), Some(aim)) = (&findings.plan, options.aim()) {
        page.say_plan(run, plan, aim);
    }
    page.add_cross_validation(run)?;
    page.add_answer_figures(&mut run.report.decision)?;
    page.add_ranks(&mut run.report.evidence)?;
    if let Some(plan) = &findings.plan {
        page.add_plan(&mut run.report.evidence, plan)?;
    }
    page.add_model(&mut run.report.diagnostics);
    run.report.limits = vec![
        "An area with a small sample is drawn towards what the others suggest. One that \
             is truly unlike them, in a way that no covariate shows, is drawn in too far."
            .into(),
        "The errors are those of sampling. A bias that the whole survey shares, such as \
             who does not answer, stays in the estimates."
            .into(),
    ];
    Ok(())
}

impl Page<'_> {
    fn name(&self, area: usize) -> &str {
        &self.surveyed.listing.names[area]
    }

    fn names(&self, areas: &[usize]) -> Vec<&str> {
        areas.iter().map(|&area| self.name(area)).collect()
    }

    fn with_interval(&self, area: usize) -> String {
        let [low, high] = self.findings.intervals[area].map(number);
        format!(
            "{} ({low} to {high})",
            number(self.findings.estimates[area])
        )
    }

    fn own_survey(&self, area: usize) -> String {
        self.findings.direct[area].map_or("none".into(), |reading| number(reading.estimate))
    }

    fn axis(&self) -> Axis {
        Axis::new(&self.surveyed.name)
    }

    fn highest(&self) -> &[usize] {
        &self.findings.order[..self.findings.order.len().min(MOST_NAMED)]
    }

    fn say_estimates(&self, run: &mut Run) {
        let Findings {
            order,
            direct,
            rank_intervals,
            ..
        } = self.findings;
        let [highest, lowest] = [order[0], order[order.len() - 1]];
        let unsampled = direct.iter().filter(|reading| reading.is_none()).count();
        let mut text = format!(
            "Its estimate and 90% interval are {}, and its true rank could be from {} \
                 to {}. The lowest is {}, at {}.",
            self.with_interval(highest),
            rank_intervals[highest][0],
            rank_intervals[highest][1],
            self.name(lowest),
            self.with_interval(lowest)
        );
        if unsampled > 0 {
            text += &format!(
                " Estimated from the others alone: {} with no survey.",
                counted(unsampled, "area")
            );
        }
        run.answer(&format!("The highest is {}.", self.name(highest)), &text);
        run.summary["areas"] = json!(order.len());
        run.summary["areas_without_survey"] = json!(unsampled);

        if let (Some(chances), Some(line)) = (&self.findings.chances_above, self.options.next.line)
        {
            run.note_on_line(line, &self.findings.intervals);
            let sure = Vec::from_iter(
                order
                    .iter()
                    .filter(|&&area| chances[area] >= SURE)
                    .map(|&area| self.name(area)),
            );
            let surely_not = chances
                .iter()
                .filter(|&&chance| chance <= 1.0 - SURE)
                .count();
            let which = if sure.is_empty() {
                String::new()
            } else {
                format!(": {}", listed(&sure))
            };
            run.answer(
                &format!(
                    "At least 95% sure to be over {}: {}{which}.",
                    exact(line),
                    counted(sure.len(), "area")
                ),
                &format!(
                    "As surely, {} are not. The other {} could go either way.",
                    whole(surely_not),
                    whole(order.len() - sure.len() - surely_not)
                ),
            );
        }
    }

    fn add_map(
        &self,
        section: &mut Section,
        values: &[f64],
        colours: Colours,
        [title, caption]: [&str; 2],
    ) -> Result<()> {
        if let Some((basemap, drawn)) = &self.atlas {
            section.figure(
                basemap
                    .choropleth(&picked(values, drawn), colours)
                    .title(title)
                    .render(),
                caption,
            )?;
        }
        Ok(())
    }

    /// Evenly spaced areas by rank, few enough to draw.
    fn sample(&self) -> Vec<usize> {
        let order = &self.findings.order;
        order
            .iter()
            .copied()
            .step_by(order.len().div_ceil(MOST_DOTS))
            .collect()
    }

    fn add_answer_figures(&self, section: &mut Section) -> Result<()> {
        let Findings {
            estimates,
            intervals,
            chances_above,
            ..
        } = self.findings;
        self.add_map(
            section,
            estimates,
            self.axis().into(),
            ["The estimates", "Hover over an area for its number."],
        )?;
        if let (Some(chances), Some(line)) = (chances_above, self.options.next.line) {
            let colours =
                Colours::close_call(&format!("Chance of being over {}", exact(line)), 0.5);
            let caption =
                "The darkest areas are surely over. The close calls lie where blue meets orange.";
            self.add_map(
                section,
                chances,
                colours,
                ["Which are over the line", caption],
            )?;
        }

        let highest = self.highest();
        let mut top = Chart::point_range(
            &self.names(highest),
            &picked(estimates, highest),
            &picked(intervals, highest),
        );
        let sample = self.sample();
        let mut all = Chart::caterpillar(&picked(estimates, &sample), &picked(intervals, &sample));
        if let Some(line) = self.options.next.line {
            top = top.at_x(line);
            all = all.at_y(line);
        }
        section.figure(
            top.title("The highest").x(self.axis()).render(),
            "Each bar is a 90% interval.",
        )?;
        let caption = "Areas whose intervals overlap widely cannot be told apart.";
        Ok(section.figure(
            all.title("From the lowest to the highest")
                .y(self.axis())
                .render(),
            caption,
        )?)
    }

    fn add_ranks(&self, section: &mut Section) -> Result<()> {
        let Findings {
            rank_intervals,
            direct,
            estimates,
            ..
        } = self.findings;
        let highest = self.highest();
        section.heading("Ranks, and what the model changed");
        let rows = (1..).zip(highest).map(|(rank, &area): (usize, _)| {
            let [best, worst] = rank_intervals[area];
            [
                self.name(area).into(),
                format!("{rank} ({best} to {worst})"),
                self.with_interval(area),
                self.own_survey(area),
            ]
        });
        section.table(
            ["Area", "Rank (90%)", "Estimate (90%)", "Its own survey"],
            rows,
        );

        let ranks = Vec::from_iter((1..=highest.len()).map(|rank| rank as f64));
        let ladder = Chart::rank_ladder(
            &self.names(highest),
            &ranks,
            &picked(rank_intervals, highest),
        );
        section.figure(
            ladder.title("The ranks that they could have").render(),
            "Ranks are far less sure than they look in a list.",
        )?;

        let mut sample = self.sample();
        sample.retain(|&area| direct[area].is_some());
        let own = Vec::from_iter(
            sample
                .iter()
                .filter_map(|&area| Some(direct[area]?.estimate)),
        );
        let chart = Chart::scatter(&own, &picked(estimates, &sample))
            .tips(&self.names(&sample))
            .diagonal();
        let chart = chart
            .title("Each estimate, against the area's own survey")
            .x("Its own survey")
            .y("The estimate");
        Ok(section.figure(
            chart.render(),
            "An area on the diagonal keeps its own figure. Small samples are drawn in most.",
        )?)
    }
}
