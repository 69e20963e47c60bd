//! Plans made on Gaussian processes' fits.

use wherenext::gp_core::{MarginalGp, Parameters, Places, Solver, Transform};
use wherenext::voi::{Observed, Outlook, Placement, Threshold};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Simulated readings of a field that passes 50 here and there.
fn readings() -> (Vec<[f64; 2]>, Vec<f64>) {
    let sites: Vec<[f64; 2]> = (0..40)
        .map(f64::from)
        .map(|i| [i * 61.8 % 100.0, i * 2.5])
        .collect();
    let read = |[x, y]: &[f64; 2]| 47.0 + 9.0 * (x / 20.0).sin() * (y / 30.0).cos() + (x * y).sin();
    let values = sites.iter().map(read).collect();
    (sites, values)
}

fn plots() -> Places {
    let plot = |index: i32| [index % 12, index / 12].map(|step| 9.0 * f64::from(step));
    Places::new(&(0..144).map(plot).collect::<Vec<_>>())
}

#[test]
fn a_line_and_new_readings_stay_on_the_readings_scale() -> Outcome {
    let (sites, values) = readings();
    let logs: Vec<f64> = values.iter().map(|value| value.ln()).collect();
    let parameters = Parameters::new(0.1, 30.0, 0.02);
    let by_hand = MarginalGp::kriging(&sites, &logs)?
        .given(&parameters)?
        .field(&plots())?;
    let gp = MarginalGp::kriging(&sites, &values)?.transform(Transform::Log)?;
    let field = gp.given(&parameters)?.field(&plots())?;

    let [line, log_line] = [50.0, 50.0_f64.ln()].map(Threshold::above);
    let plan = Placement::new(&field, line.clone(), 4e-4)?.choose(3)?;
    assert!(plan.worth().value > 0.5);
    assert_eq!(
        plan.sites(),
        Placement::new(&by_hand, log_line.clone(), 4e-4)?
            .choose(3)?
            .sites()
    );

    let after = Outlook::of(&Observed::new(&field, &[5], &[53.0], 4e-4)?, &line)?;
    assert_eq!(
        after,
        Outlook::of(
            &Observed::new(&by_hand, &[5], &[53.0_f64.ln()], 4e-4)?,
            &log_line
        )?
    );
    assert!(
        Outlook::of(&field, &Threshold::above(-1.0))?
            .probabilities
            .iter()
            .all(|&chance| chance == 1.0)
    );
    Ok(())
}

#[test]
fn a_plan_by_nearest_neighbours_is_worth_what_the_exact_one_is() -> Outcome {
    let (sites, values) = readings();
    let (gp, parameters) = (
        MarginalGp::kriging(&sites, &values)?,
        Parameters::new(5.0, 25.0, 1.0),
    );
    let exact = gp.given(&parameters)?.field(&plots())?;
    let sparse = gp
        .solver(Solver::Neighbours(30))?
        .given(&parameters)?
        .field(&plots())?;

    let problem = Placement::new(&exact, Threshold::above(50.0), 1.0)?;
    let plan = Placement::new(&sparse, Threshold::above(50.0), 1.0)?.choose(5)?;
    let best = problem.choose(5)?;
    let shortfall = problem
        .joint_values(&[best.sites(), plan.sites()])?
        .difference(0, 1)?;
    assert!(shortfall.value < 0.01 * best.worth().value + 3.0 * shortfall.simulation_error);
    Ok(())
}

#[test]
fn a_count_or_a_presence_is_not_taken_for_an_exact_reading() -> Outcome {
    let (sites, values) = readings();
    let present: Vec<f64> = values
        .iter()
        .map(|&value| f64::from(value > 47.0))
        .collect();
    let field = MarginalGp::kriging(&sites, &present)?
        .presences()?
        .fit()?
        .field(&plots())?;
    let problem = Placement::for_real_values(&field, Threshold::above(0.5))?;
    let plan = problem.choose(3)?;
    let if_exact = problem.noise(0.0)?.joint_value(plan.sites())?;
    assert!(0.0 < plan.worth().value && plan.worth().value < 0.8 * if_exact.value);
    Ok(())
}

#[test]
fn many_draws_and_many_sites_on_a_fine_grid_give_a_plan() -> Outcome {
    let (sites, values) = readings();
    let gp = MarginalGp::kriging(&sites, &values)?;
    let grid = |side: i32| {
        let plot =
            |at: i32| [at % side, at / side].map(|step| f64::from(100 * step) / f64::from(side));
        Places::new(&(0..side * side).map(plot).collect::<Vec<_>>())
    };
    let draw =
        |at: i32| Parameters::new(5.0 + 0.02 * f64::from(at), 30.0 + 0.2 * f64::from(at), 0.7);
    let draws: Vec<Parameters> = (0..200).map(draw).collect();

    for (settings, side, count) in [(&draws[..], 30, 6), (&draws[199..], 40, 100)] {
        let field = gp.condition_on(settings, &grid(side))?;
        let plan = Placement::for_smooth_field(&field, Threshold::above(50.0))?.choose(count)?;
        assert!(plan.sites().len() == count && plan.worth().value < plan.ceiling());
    }
    Ok(())
}
