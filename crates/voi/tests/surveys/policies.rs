//! What the policies choose, and the baselines.

use wherenext_numerics::normal;
use wherenext_traits::FieldEnsemble;

use crate::*;

#[test]
fn below_a_line_mirrors_above_it() {
    let road = road();
    for policy in [
        &UpperBound::anywhere(2.0) as &dyn Policy,
        &Straddle::Anywhere,
        &Lookahead::within_members(7),
        &Balanced::new(10.0),
    ] {
        let [above, below] = [(Threshold::above(1.5), 1.0), (Threshold::below(-1.5), -1.0)].map(
            |(threshold, sign)| {
                let rules = Rules::new(&road, threshold.loss(COSTS), Budget::stops(12)).unwrap();
                let mut survey = Survey::new(mixture(), &rules, 0).unwrap();
                survey.tell(17, sign * 0.8).unwrap();
                follow(&mut survey, policy, sign);
                let findings = survey.findings(1).unwrap();
                (
                    sites(survey.logbook()),
                    findings.flagged_sites,
                    findings.hotspots.by_mean,
                    findings.hotspots.by_reading,
                )
            },
        );
        assert_eq!(above, below);
    }
}

#[test]
fn the_lookaheads_pick_the_site_that_what_if_readings_show_to_be_best() {
    let road = road();
    let rules = rules(&road, Budget::stops(10));
    for (prior, policy) in [
        (mixture(), Lookahead::exact()),
        (belief(1.0), Lookahead::within_members(200)),
    ] {
        let mut survey = Survey::new(prior, &rules, 15).unwrap();
        tell_all(&mut survey, &[(12, 0.1), (22, 2.2), (16, 0.4)]);
        let belief = survey.belief();
        let loss_after = |site: usize| {
            let density = |value: f64, member: usize| {
                let mut means = [0.0; SITES];
                let mut variances = [0.0; SITES];
                belief.marginals(member, &mut means, &mut variances);
                let sd = (variances[site] + belief.noise_variance()).sqrt();
                belief.weights().unwrap()[member] * normal::density((value - means[site]) / sd) / sd
            };
            let term = |value: f64| {
                let risk = Outlook::of(&belief.what_if(site, value).unwrap(), rules.threshold())
                    .unwrap()
                    .total_risk();
                risk * (0..belief.members())
                    .map(|member| density(value, member))
                    .sum::<f64>()
            };
            (-400..600)
                .map(|step| 0.01 * term(0.01 * f64::from(step)))
                .sum::<f64>()
        };
        let best = (12..=20)
            .min_by(|&a, &b| loss_after(a).total_cmp(&loss_after(b)))
            .unwrap();
        assert!(
            matches!(survey.ask(&policy), Ok(Next::Go { site, .. }) if site == best),
            "{policy:?}: {best}"
        );
    }
}

#[test]
fn the_baselines_follow_their_definitions() {
    let road = road();
    let rules = rules(&road, Budget::stops(10));
    let mut survey = Survey::new(mixture(), &rules, 0).unwrap();
    tell_all(&mut survey, &[(0, 0.5), (10, 5.5), (29, 1.0)]);
    let flagged = |baseline| {
        survey
            .baseline(baseline)
            .unwrap()
            .into_iter()
            .zip(0..)
            .filter_map(|(flag, site)| flag.then_some(site))
            .collect::<Vec<usize>>()
    };
    assert_eq!(
        (
            flagged(Baseline::ReadingsAlone),
            flagged(Baseline::Buffer(2.0))
        ),
        (vec![10], vec![8, 9, 10, 11, 12])
    );
    let interpolated = |site: &usize| {
        let weights = [0, 10, 29].map(|read: usize| (read.abs_diff(*site) as f64 + 0.1).powi(-2));
        (0.5 * weights[0] + 5.5 * weights[1] + weights[2]) / weights.iter().sum::<f64>() > 1.5
    };
    assert_eq!(
        flagged(Baseline::InverseDistance { offset: 0.1 }),
        (0..SITES).filter(interpolated).collect::<Vec<_>>()
    );
}
