//! Times the regressions behind EVPPI and EVSI on the chemotherapy draws, as `peers/evppi.R` does.

use std::time::Instant;

use anyhow::{Context, Result};
use rand::RngExt;
use rand_distr::Binomial;
use wherenext::voi::table::NetBenefits;

fn main() -> Result<()> {
    let text = std::fs::read_to_string(std::env::args().nth(1).context("give the path of chemotherapy.csv")?)?;
    let rows: Vec<Vec<f64>> =
        text.lines().skip(1).map(|line| line.split(',').map(str::parse).collect()).collect::<Result<_, _>>()?;
    let [standard, novel, first, second, ratio] =
        [0, 1, 2, 3, 4].map(|at| rows.iter().map(|row| row[at]).collect::<Vec<_>>());
    for _ in 0..3 {
        let (began, table) = (Instant::now(), NetBenefits::new(&[&standard, &novel])?);
        let mut values = vec![
            table.evppi(&[&first])?,
            table.evppi(&[&second])?,
            table.evppi(&[&ratio])?,
            table.evppi(&[&first, &second])?,
        ];
        for patients in [100, 1000] {
            values.push(table.evsi(1, |draw, rng| {
                [Binomial::new(patients, second[draw]).map_or(f64::NAN, |count| rng.sample(count) as f64)]
            })?);
        }
        println!("{:.2?}: {:.1?}", began.elapsed(), values.iter().map(|estimate| estimate.value).collect::<Vec<_>>());
    }
    Ok(())
}
