//! Samples the 3,000-group hierarchical regression and prints the smallest bulk ESS per second, as
//! the median of five seeds. Given a path, it first writes the data there, for `peers/hierarchy.py`.

use std::time::Instant;

use wherenext::mcmc::Nuts;
use wherenext::numerics::stats::median;
use wherenext_benches::hierarchy::Hierarchy;

fn main() -> anyhow::Result<()> {
    let data = Hierarchy::simulate(3000, 9);
    if let Some(path) = std::env::args().nth(1) {
        std::fs::write(path, serde_json::json!({ "group": data.group, "x": data.x, "y": data.y }).to_string())?;
    }
    let mut rates = Vec::new();
    for seed in 1..=5 {
        let began = Instant::now();
        let fit = Nuts::new().seed(seed).sample(&data.model()?)?;
        let seconds = began.elapsed().as_secs_f64();
        let ess = fit.summary().min_ess_bulk().unwrap_or(0.0);
        println!("seed {seed}: {seconds:.2} s, smallest bulk ESS {ess:.0}");
        rates.push(ess / seconds);
    }
    println!("median ESS per second: {:.0}", median(&rates));
    Ok(())
}
