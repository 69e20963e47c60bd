//! Which districts are worth surveying again? A simulated health survey of 200 districts, a tenth of
//! them never sampled, must call each above or below a prevalence of 20%.

use rand::RngExt;
use wherenext::mcmc::Nuts;
use wherenext::numerics::stream::{standard_normal, stream};
use wherenext::survey_models::{Scale, SmallAreaModel, Survey};
use wherenext::voi::{Placement, Threshold};

fn main() -> anyhow::Result<()> {
    let rng = &mut stream(1, 0);
    let (mut deprivation, mut people, mut estimates, mut errors) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for district in 0..200 {
        let (score, error) = (standard_normal(rng), rng.random_range(0.1..0.6));
        let estimate =
            Scale::Logit.back(-1.6 + 0.3 * score + 0.3 * standard_normal(rng) + error * standard_normal(rng));
        deprivation.push(score);
        people.push(rng.random_range(5_000.0..100_000.0));
        estimates.push((district % 10 > 0).then_some(estimate));
        errors.push(error * estimate * (1.0 - estimate));
    }

    let model = SmallAreaModel::new(Scale::Logit, &Survey::new(&estimates, &errors)?)
        .covariate("deprivation", &deprivation, 1.0)
        .build()?;
    let posterior = model.posterior(&Nuts::new().sample(&model)?.draws().thin_to(200)?)?;

    // The field, the line and a new survey's variance are all on the logit scale.
    let field = posterior.field(1);
    let problem =
        Placement::new(&field, Threshold::above(Scale::Logit.forward(0.2)).weights(&people), 0.15_f64.powi(2))?;
    let (plan, areas) = (problem.choose(8)?, posterior.summaries(0.9)?);

    println!(
        "SIMULATED DATA. About {:.0} people live in districts that are called wrongly.",
        problem.outlook().total_risk()
    );
    for &district in plan.sites() {
        let ([low, high], sampled) =
            (areas[district].interval, if estimates[district].is_some() { "" } else { ", never sampled" });
        println!(
            "Survey district {district}: {:.0} people, prevalence {:.0} to {:.0}%{sampled}",
            people[district],
            100.0 * low,
            100.0 * high
        );
    }
    println!("That would put the calls right for {:.0} people.", plan.worth());
    Ok(())
}
