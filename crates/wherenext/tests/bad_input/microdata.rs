use wherenext::survey_models::{SampleDesign, SingleCluster, Term, UnitLevelModel};

use crate::source::withstands;
use crate::{GROUPS, VALUES, WEIGHTS};

const AREAS: [usize; 8] = [0, 0, 0, 1, 1, 1, 2, 2];
const ALL_AREAS: [usize; 4] = [0, 1, 2, 3];
const CLUSTERS: [usize; 8] = [0, 0, 0, 0, 1, 1, 1, 1];

#[test]
fn direct_estimates() {
    withstands(|s| {
        let design = SampleDesign::new(&s.indices(&AREAS))
            .strata(&s.indices(&GROUPS))
            .clusters(&s.indices(&CLUSTERS))
            .stratum_populations(&s.list(&[9.0; 8]))
            .cluster_populations(&s.list(&[5.0; 8]));
        s.sound(design.totals(&s.list(&VALUES)));

        let design = s.stored(&design.weights(&s.list(&WEIGHTS)))?;
        s.sound(design.proportions(&s.items(&VALUES.map(|value| value > 0.5))));
        let direct = s.stored(&design.means(&s.list(&VALUES))?)?;
        s.sound(direct.survey(&s.indices(&ALL_AREAS)));
        s.sound(design.single_cluster(SingleCluster::Refuse).totals(&VALUES));
        Ok(())
    });
}

#[test]
fn the_unit_level_model() {
    withstands(|s| {
        let model =
            UnitLevelModel::new(&s.indices(&ALL_AREAS), &s.indices(&AREAS), &s.list(&VALUES))
                .trend(Term::covariate("x", &s.list(&WEIGHTS)))?
                .trend(Term::categories("group", &s.indices(&GROUPS)))?
                .population_means("x", &s.list(&[1.2, 1.6, 1.5, 2.0]))
                .population_means("group[1]", &s.list(&[0.4, 0.6, 0.5, 0.3]))
                .populations(&s.list(&[30.0, 3.0, 12.0, 8.0]));
        s.sound(model.clone().weights(&s.list(&WEIGHTS)).fit());
        let fit = s.stored(&model)?.fit()?;
        s.plain(&fit);

        let fit = s.stored(&fit)?;
        s.sound(fit.intervals(s.number(0.9)));
        s.sound(fit.probabilities_above(s.number(1.0)));
        Ok(())
    });
}
