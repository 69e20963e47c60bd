//! Surveys that start from a fit.

use approx::assert_relative_eq;
use wherenext_gp_core::{FieldBelief, GpFit, MarginalGp, Places, Transform};
use wherenext_traits::FieldEnsemble;

use crate::*;

/// A fit to the logarithms of simulated readings at every third site.
fn fit() -> GpFit {
    let sites: Vec<[f64; 2]> = points().into_iter().step_by(3).collect();
    let readings = world().1.into_iter().step_by(3);
    let values: Vec<f64> = readings.map(|of_site| 100.0 * of_site[0].exp()).collect();
    let gp = MarginalGp::kriging(&sites, &values).unwrap();
    gp.transform(Transform::Log).unwrap().fit().unwrap()
}

/// A field that has forgotten its transform.
struct Latent<F>(F);

impl<F: FieldEnsemble> FieldEnsemble for Latent<F> {
    fn members(&self) -> usize {
        self.0.members()
    }

    fn places(&self) -> usize {
        self.0.places()
    }

    fn weights(&self) -> Option<&[f64]> {
        self.0.weights()
    }

    fn marginals(&self, member: usize, means: &mut [f64], variances: &mut [f64]) {
        self.0.marginals(member, means, variances);
    }

    fn covariances(&self, member: usize, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.0.covariances(member, rows, columns, out);
    }
}

#[test]
fn a_survey_on_the_readings_own_scale_equals_one_on_their_logarithms() {
    let fit = fit();
    let places = Places::new(&points());
    let natural = FieldBelief::from_fit(&fit, &places).unwrap();
    let field = Latent(fit.field(&places).unwrap());
    let latent = FieldBelief::new(field, fit.noise_variance()).unwrap();

    let road = road();
    let [natural_rules, latent_rules] = [450.0, 450.0_f64.ln()]
        .map(|line| Rules::new(&road, Threshold::above(line), Budget::stops(5)).unwrap());
    for policy in [
        &Balanced::new(10.0) as &dyn Policy,
        &Straddle::Anywhere,
        &UpperBound::anywhere(2.0),
        &Thompson,
        &Lookahead::exact(),
    ] {
        let mut survey = Survey::new(natural.clone(), &natural_rules, 0).unwrap();
        let mut twin = Survey::new(latent.clone(), &latent_rules, 0).unwrap();
        while let Next::Go { site, .. } = survey.ask(policy).unwrap() {
            assert_eq!(survey.ask(policy), twin.ask(policy));
            let reading = 100.0 * world().0[site].exp();
            survey.tell(site, reading).unwrap();
            twin.tell(site, reading.ln()).unwrap();
        }

        let findings = survey.findings(50).unwrap();
        let of_twin = twin.findings(50).unwrap();
        assert!(findings.flagged_sites.contains(&21));
        assert_eq!(findings.outlook, of_twin.outlook);
        for (peak, latent_peak) in findings.peaks.iter().zip(&of_twin.peaks) {
            assert_relative_eq!(*peak, latent_peak.exp(), max_relative = 1e-12);
        }

        let resumed = Survey::resume(natural.clone(), &natural_rules, survey.logbook());
        assert_eq!(resumed.unwrap().findings(50).unwrap(), findings);
        let twice = Survey::resume(survey.belief().clone(), &natural_rules, survey.logbook());
        let held = Mismatch::ReadingsHeld { count: 5 };
        assert_eq!(twice.unwrap_err(), Error::NotResumable(held));
        assert!(survey.tell(3, -1.0).is_err());
    }
}
