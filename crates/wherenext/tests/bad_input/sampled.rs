use wherenext::numerics::normal;
use wherenext::voi::{Outlook, Placement, SampledField, Scale, Threshold};

use crate::source::{Outcome, Source, withstands};

const DRAWS: usize = 70;

/// Simulated rates at three places. One draw, one place or the whole table may be spoiled.
fn draws(s: &Source) -> Vec<Vec<f64>> {
    let rate =
        |rank: usize| 0.5 + 0.05 * normal::quantile(((rank % DRAWS) as f64 + 0.5) / DRAWS as f64);
    let first_place = s.list(&(0..DRAWS).map(|draw| rate(29 * draw)).collect::<Vec<_>>());
    let unit = s.number(1.0);
    let mut rows = Vec::new();
    for (draw, first) in first_place.into_iter().enumerate() {
        rows.push(vec![
            first,
            unit * rate(29 * draw + 3),
            unit * rate(11 * draw),
        ]);
    }
    let last = s.list(&[0.5; 3]);
    rows.push(last);
    s.items(&rows)
}

fn plan_on(s: &Source, field: &SampledField, line: f64) -> Outcome {
    s.sound(Outlook::of(field, &Threshold::above(line)));
    let problem = Placement::new(field, Threshold::above(line), s.number(0.001))?;
    s.sound(problem.site_values());
    s.sound(problem.simulations(20)?.joint_value(&[0, 2]));
    Ok(())
}

#[test]
fn draws_on_each_scale() {
    withstands(|s| {
        let draws = draws(s);
        let line = s.number(0.52);
        for scale in [Scale::Natural, Scale::Log, Scale::Logit] {
            plan_on(s, &SampledField::on_scale(&draws, scale)?, line)?;
        }
        Ok(())
    });
}

#[test]
fn draws_near_a_line() {
    withstands(|s| {
        let line = s.number(0.52);
        plan_on(s, &SampledField::near_line(&draws(s), line)?, line)
    });
}
