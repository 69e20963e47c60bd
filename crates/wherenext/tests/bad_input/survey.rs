//! Surveys that start from a field, must get home, and meet readings that agree.

use wherenext::geo::Roads;
use wherenext::gp_core::{FieldBelief, FieldPrior, Kernel, OnlineBelief};
use wherenext::survey_models::StudentNoise;
use wherenext::voi::Threshold;
use wherenext::voi::survey::{Balanced, Budget, Rules, Survey, Thompson};

use crate::SITES;
use crate::source::withstands;

#[test]
fn a_round_trip_from_an_earlier_field() {
    withstands(|s| {
        let sites = s.points(&SITES);
        let prior = FieldPrior::new(
            Kernel::Matern52,
            &sites,
            s.number(0.3),
            s.number(4.0),
            [0.0, 0.1],
        );
        let noise = StudentNoise::new(s.number(6.0), s.number(0.2))?;
        let belief = FieldBelief::new(OnlineBelief::new(prior, 1.0)?, noise)?;

        let roads = Roads::linking(&sites, s.number(1.3))?;
        let budget = Budget::new(s.number(12.0), 1.0, s.number(0.5)).returning_to(s.count(2));
        let rules = Rules::new(&roads, Threshold::above(s.number(1.0)), s.stored(&budget)?)?;
        let mut survey = Survey::new(belief.clone(), &rules, s.count(0))?;
        let spike = s.number(9.0);
        for (site, value) in [(0, 0.1), (3, 0.0), (4, spike), (4, spike), (1, 0.2)] {
            s.sound(survey.tell(site, value));
        }

        let survey = Survey::resume(belief, &rules, &s.stored(survey.logbook())?)?;
        s.plain(survey.way_home());
        s.sound(survey.ask(&Balanced::new(5.0)));
        s.sound(survey.ask(&Thompson));
        s.sound(survey.findings(5));
        Ok(())
    });
}
