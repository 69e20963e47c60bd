//! The ready objectives against determinants, and the greedy searches against their guarantees.

use approx::assert_abs_diff_eq;
use faer::Mat;
use faer::linalg::solvers::Solve;
use wherenext_voi::*;

const PLACES: usize = 14;
const NOISE: f64 = 0.2;

fn covariance(a: usize, b: usize) -> f64 {
    let (sd, at) = (
        |place: usize| 1.0 + 0.1 * (place * 3 % 5) as f64,
        |place: usize| (place as f64).powf(1.2),
    );
    sd(a) * sd(b) * (-(at(a) - at(b)).abs() / 4.0).exp()
}

fn field() -> GaussianField {
    GaussianField::new(&[0.0; PLACES], covariance).unwrap()
}

fn readings(set: &[usize]) -> Mat<f64> {
    Mat::from_fn(set.len(), set.len(), |i, j| {
        covariance(set[i], set[j]) + NOISE * f64::from(i == j)
    })
}

fn entropy(set: &[usize]) -> f64 {
    if set.is_empty() {
        0.0
    } else {
        0.5 * (readings(set).determinant() / NOISE.powi(set.len() as i32)).ln()
    }
}

fn all() -> Vec<usize> {
    (0..PLACES).collect()
}

fn optimum(allowed: impl Fn(&[usize]) -> bool) -> f64 {
    let sets = (0..1_usize << PLACES).map(|bits| {
        (0..PLACES)
            .filter(|site| bits >> site & 1 == 1)
            .collect::<Vec<_>>()
    });
    sets.filter(|set| allowed(set))
        .map(|set| entropy(&set))
        .fold(0.0, f64::max)
}

fn assert_follows(
    mut objective: impl Objective,
    formula: impl Fn(&[usize]) -> f64,
    rescoring: Rescoring,
) -> Option<f64> {
    let [ours, theirs] = [
        greedy(&mut objective, &all(), 5, rescoring),
        greedy(&mut SetFunction::new(formula), &all(), 5, Rescoring::All),
    ]
    .map(Result::unwrap);
    assert_eq!((ours.sites(), theirs.guarantee()), (theirs.sites(), None));
    assert_abs_diff_eq!(ours.gains(), theirs.gains(), epsilon = 1e-10);
    ours.guarantee()
}

#[test]
fn each_objective_is_its_formula_and_only_entropy_has_a_guarantee() {
    let mutual = |set: &[usize]| {
        entropy(set)
            + entropy(
                &all()
                    .into_iter()
                    .filter(|site| !set.contains(site))
                    .collect::<Vec<_>>(),
            )
    };
    let weights: Vec<f64> = (0..PLACES).map(|place| (place % 4) as f64).collect();
    let removed = |set: &[usize]| {
        let across = Mat::from_fn(set.len(), PLACES, |i, place| covariance(set[i], place));
        let explained = across.transpose() * readings(set).partial_piv_lu().solve(&across);
        (0..PLACES)
            .map(|place| weights[place] * explained[(place, place)])
            .sum()
    };
    let guarantees = [
        assert_follows(
            Entropy::new(&field(), NOISE).unwrap(),
            entropy,
            Rescoring::Lazy,
        ),
        assert_follows(
            MutualInformation::new(&GaussianField::pooled(&field()).unwrap(), NOISE).unwrap(),
            mutual,
            Rescoring::Lazy,
        ),
        assert_follows(
            VarianceReduction::new(&field(), NOISE)
                .unwrap()
                .weights(&weights)
                .unwrap(),
            removed,
            Rescoring::All,
        ),
    ];
    assert_eq!(guarantees, [Some(1.0 - (-1.0_f64).exp()), None, None]);
    assert!(
        greedy(
            &mut Entropy::new(&field(), 0.0).unwrap(),
            &[PLACES],
            1,
            Rescoring::All
        )
        .is_err()
    );
}

#[test]
fn a_stochastic_search_keeps_its_guarantee_on_far_fewer_scores() {
    let best = optimum(|set| set.len() == 6);
    for seed in 0..10 {
        let mut scored = 0;
        let mut counted =
            SetFunction::new(|set: &[usize]| (scored += 1, entropy(set)).1).submodular();
        let plan = greedy(
            &mut counted,
            &all(),
            6,
            Rescoring::Stochastic {
                shortfall: 0.3,
                seed,
            },
        )
        .unwrap();
        assert!(
            entropy(plan.sites()) > plan.guarantee().unwrap() * best
                && plan.sites().len() == 6
                && scored <= 30,
            "{scored}"
        );
    }
}

#[test]
fn a_budget_buys_by_gain_for_cost_unless_one_dear_item_is_better() {
    let costs: Vec<f64> = (0..PLACES)
        .map(|site| 1.0 + (site * 5 % 7) as f64)
        .collect();
    let cost = |set: &[usize]| set.iter().map(|&site| costs[site]).sum::<f64>();
    let [plain, lazy] = [Rescoring::All, Rescoring::Lazy].map(|rescoring| {
        greedy_within_budget(
            &mut Entropy::new(&field(), NOISE).unwrap(),
            &all(),
            &costs,
            11.0,
            rescoring,
        )
        .unwrap()
    });
    assert_eq!((&plain, plain.stop()), (&lazy, Stop::BudgetSpent));
    assert!(
        cost(plain.sites()) <= 11.0
            && entropy(plain.sites())
                > plain.guarantee().unwrap() * optimum(|set| cost(set) <= 11.0)
    );

    let mut worths =
        SetFunction::new(|set: &[usize]| set.iter().map(|&item| [2.0, 90.0][item]).sum());
    assert_eq!(
        greedy_within_budget(&mut worths, &[0, 1], &[1.0, 100.0], 100.0, Rescoring::All)
            .unwrap()
            .sites(),
        [1]
    );
}
