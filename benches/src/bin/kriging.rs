//! Fits a Gaussian process to 2,000 simulated points and predicts at 10,000 more, and then fits an
//! HSGP to a million. With a path, saves the first data there for `peers/kriging.py`.

use std::time::Instant;

use anyhow::Result;
use rand::RngExt;
use serde_json::json;
use wherenext::gp_core::{Hsgp, Kernel, MarginalGp, Places};
use wherenext::numerics::stream::{standard_normal, stream};

fn main() -> Result<()> {
    let mut rng = stream(1, 0);
    let mut points =
        |count: usize| (0..count).map(|_| [(); 2].map(|()| rng.random_range(0.0..10.0))).collect::<Vec<[f64; 2]>>();
    let (sites, places, million, mut rng) = (points(2000), points(10_000), points(1_000_000), stream(1, 1));

    let field = Kernel::Matern52.draw(&sites, 1.0, 0.8, &mut rng)?;
    let values: Vec<f64> = field.iter().map(|field| field + 0.3 * standard_normal(&mut rng)).collect();
    if let Some(path) = std::env::args().nth(1) {
        std::fs::write(path, json!({ "sites": sites, "values": values, "places": places }).to_string())?;
    }
    let began = Instant::now();
    let gp = MarginalGp::new(Kernel::Matern52, &sites, &values)?;
    let (fit, fitted) = (gp.fit()?, began.elapsed());
    fit.predict(&Places::new(&places))?;
    println!(
        "exact: {:.2?}, of which the fit {fitted:.2?}; log likelihood {:.7}",
        began.elapsed(),
        fit.log_likelihood()
    );

    let truth = |[x, y]: [f64; 2]| (1.3 * x).sin() * (0.9 * y).cos() + 0.1 * x;
    let values: Vec<f64> = million.iter().map(|&point| truth(point) + 0.3 * standard_normal(&mut rng)).collect();
    let began = Instant::now();
    let fit = Hsgp::new(Kernel::Matern52, &million, [32, 32], 1.5)?.regression(&million, &values)?.fit()?;
    let map = fit.predict(&million)?;
    let squares: f64 = map.means.iter().zip(&million).map(|(mean, &point)| (mean - truth(point)).powi(2)).sum();
    println!("HSGP: {:.2?} to fit and to predict at every point; error {:.4}", began.elapsed(), (squares / 1e6).sqrt());
    Ok(())
}
