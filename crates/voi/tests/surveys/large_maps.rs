//! Maps that are too large to value every site on every place.

use wherenext_numerics::normal;
use wherenext_traits::{FieldEnsemble, Rng};

use crate::*;

const ACROSS: usize = 50;
const LINE: f64 = 0.5;

/// Stops at the first site of the shortlist.
struct FirstListed;

impl Policy for FirstListed {
    fn goal(&self, now: &Situation<'_>, _: &mut dyn Rng) -> Result<Option<usize>, Error> {
        let shortlist = now.shortlist()?;
        assert!(shortlist.len() == 4 && shortlist.iter().all(|site| now.nearby.contains(site)));
        Ok(Some(shortlist[0]))
    }
}

/// The wrong calls that one reading at each of `sites` is expected to save, by the midpoint rule.
fn savings(belief: &OnlineBelief, sites: &[usize]) -> Vec<f64> {
    const STEP: f64 = 0.25;
    let everywhere: Vec<usize> = (0..belief.places()).collect();
    let now = belief.prediction();
    let risk = |mean: f64, variance: f64| normal::cdf(-(mean - LINE).abs() / variance.sqrt());

    let saving = |&site: &usize| {
        let mut covariances = vec![0.0; everywhere.len()];
        belief.covariances(0, &[site], &everywhere, &mut covariances);
        let sd = (now.latent_variances[site] + belief.noise_variance()).sqrt();
        let mut saving = 0.0;
        for (place, covariance) in covariances.into_iter().enumerate() {
            let mean = now.means[place];
            let variance = now.latent_variances[place];
            let shift = covariance / sd;
            for node in -18..18 {
                let surprise = STEP * (f64::from(node) + 0.5);
                let after = risk(mean + shift * surprise, variance - shift * shift);
                saving += STEP * normal::density(surprise) * (risk(mean, variance) - after);
            }
        }
        saving
    };
    sites.iter().map(saving).collect()
}

#[test]
fn a_sampled_choice_is_nearly_as_good_as_the_best() {
    let cell = |index: usize| [index % ACROSS, index / ACROSS].map(|km| km as f64);
    let cells: Vec<[f64; 2]> = (0..ACROSS * ACROSS).map(cell).collect();
    let prior = FieldPrior::new(Kernel::Matern52, &cells, 1.0, 8.0, [0.0, 0.5]);
    let mut belief = OnlineBelief::new(prior, 0.04).unwrap();
    let truth = belief.draw(1, &mut stream(5, 0)).unwrap().remove(0);
    for site in (0..cells.len()).step_by(83) {
        belief.observe(site, truth[site]).unwrap();
    }
    let every_third: Vec<usize> = (0..cells.len()).step_by(3).collect();
    let most = savings(&belief, &every_third)
        .into_iter()
        .fold(0.0, f64::max);

    // With one stop and no worth on the peak, the best choice is the one that saves most.
    let travel = StraightLines::between(&cells).unwrap();
    let rules = Rules::new(&travel, Threshold::above(LINE), Budget::stops(1)).unwrap();
    let survey = Survey::new(belief.clone(), &rules, 0).unwrap();
    for (policy, share) in [
        (&Balanced::new(0.0) as &dyn Policy, 0.9),
        (&FirstListed, 0.8),
    ] {
        let Next::Go { site, .. } = survey.ask(policy).unwrap() else {
            panic!("the survey ended");
        };
        let saved = savings(&belief, &[site])[0];
        assert!(saved > share * most, "{saved} of {most}");
    }
}
