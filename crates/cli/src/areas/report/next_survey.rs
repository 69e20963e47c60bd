//! The plan of the next survey.

use anyhow::Result;
use serde_json::json;
use wherenext::io::{Section, percent};
use wherenext::numerics::stats::descending_order;
use wherenext::survey_models::{Aim, SurveyPlan};

use super::{MOST_NAMED, Page};
use crate::run::Run;
use crate::words::{counted, exact, number};

impl Page<'_> {
    pub fn say_plan(&self, run: &mut Run, plan: &SurveyPlan, aim: Aim) {
        let interviews = plan.interviews.iter().sum::<u64>() as usize;
        let visited = plan.interviews.iter().filter(|&&count| count > 0).count();
        let effect = match aim {
            Aim::Line(_) => format!(
                "They should cut the areas that are called wrongly from {} to {}.",
                number(plan.loss_before),
                number(plan.loss_after)
            ),
            _ if plan.loss_after == 0.0 => "Every area then reaches the target.".into(),
            _ => format!(
                "They close {} of the gap to the target, and the limits allow no more.",
                percent(1.0 - plan.loss_after / plan.loss_before)
            ),
        };
        run.answer(
            &format!(
                "The next survey: {} in {}, for {}.",
                counted(interviews, "interview"),
                counted(visited, "area"),
                exact(plan.cost)
            ),
            &effect,
        );
        run.summary["next_survey"] = json!({
            "interviews": interviews,
            "cost": plan.cost,
            "loss_before": plan.loss_before,
            "loss_after": plan.loss_after,
        });
    }

    pub fn add_plan(&self, section: &mut Section, plan: &SurveyPlan) -> Result<()> {
        let interviews = Vec::from_iter(plan.interviews.iter().map(|&count| count as f64));
        let mut areas = descending_order(&interviews);
        areas.retain(|&area| interviews[area] > 0.0);
        if areas.is_empty() {
            return Ok(());
        }
        section.heading("The next survey");
        section.text("The areas with the most interviews. areas.csv has them all.");
        let rows = areas.iter().take(MOST_NAMED).map(|&area| {
            let error_after = self.options.unit() * plan.standard_errors[area];
            [
                self.name(area).into(),
                interviews[area].to_string(),
                self.with_interval(area),
                number(self.findings.sds[area]),
                number(error_after),
            ]
        });
        section.table(
            [
                "Area",
                "Interviews",
                "Estimate (90%)",
                "Standard error now",
                "And after",
            ],
            rows,
        );
        self.add_map(
            section,
            &interviews,
            "Interviews".into(),
            ["Where to interview", "The yellow areas get none."],
        )
    }
}
