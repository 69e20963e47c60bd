//! Single jobs against the libraries that people use for them. Both sides get the same simulated
//! numbers, and must reach the same answer.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand_distr::Binomial;
use wherenext::geo::Albers;
use wherenext::gp_core::{Estimator, Kernel, MarginalGp, Places};
use wherenext::mcmc::{Draws, Loo, Nuts, Summary};
use wherenext::numerics::slice;
use wherenext::numerics::stats::{mean, median};
use wherenext::numerics::stream::stream;
use wherenext::voi::table::NetBenefits;
use wherenext_benches::hierarchy::Hierarchy;
use wherenext_benches::inputs;

use crate::{output_of, own_script, print_rates, print_seconds, python, reference, timed};

/// The two numbers that a peer prints last: its speed, and its answer.
pub fn report_of(peer: &mut Command) -> Result<(f64, f64)> {
    let output = output_of(peer)?;
    let (speed, answer) = output
        .lines()
        .last()
        .and_then(|line| line.trim().split_once(' '))
        .context("no report")?;
    Ok((speed.parse()?, answer.parse()?))
}

/// Runs one function of `peers/libraries.py` on these arrays.
fn in_python(function: &str, arrays: &[&[f64]]) -> Result<(f64, f64)> {
    let (folder, mut peer) = (tempfile::tempdir()?, python(&own_script("libraries.py")));
    peer.arg(function);
    for (number, array) in arrays.iter().enumerate() {
        let path = folder.path().join(number.to_string());
        std::fs::write(
            &path,
            array
                .iter()
                .flat_map(|value| value.to_ne_bytes())
                .collect::<Vec<_>>(),
        )?;
        peer.arg(path);
    }
    report_of(&mut peer)
}

fn agree(theirs: f64, ours: f64, tolerance: f64) -> Result<()> {
    ensure!(
        (ours / theirs - 1.0).abs() <= tolerance,
        "the peer's answer is {theirs}, and ours is {ours}"
    );
    Ok(())
}

pub fn race(job: &str, peer: &str, theirs: (f64, f64), ours: (f64, f64)) -> Result<()> {
    print_seconds(job, peer, theirs.0, ours.0);
    agree(theirs.1, ours.1, 1e-6)
}

pub fn pymc() -> Result<()> {
    let (data, mut rates, mut spread) = (Hierarchy::simulate(3000, 9), Vec::new(), 0.0);
    for seed in 1..=5 {
        let began = Instant::now();
        let fit = Nuts::new().seed(seed).sample(&data.model()?)?;
        let seconds = began.elapsed().as_secs_f64();
        rates.push(fit.summary().min_ess_bulk().unwrap_or(0.0) / seconds);
        spread = mean(&fit.draws().column("tau")?);
    }
    let groups: Vec<f64> = data.group.iter().map(|&group| group as f64).collect();
    let (rate, their_spread) = in_python("hierarchy", &[&groups, &data.x, &data.y])?;
    print_rates(
        "A regression with 3,000 groups",
        "PyMC with nutpie",
        rate,
        median(&rates),
    );
    agree(their_spread, spread, 0.01)
}

pub fn arviz() -> Result<()> {
    let flat = |draws: &Draws| draws.clone().into_parts().1.concat();
    let draws = inputs::draws(1000, 6000)?;
    let summary = timed(|| Summary::of(&draws).min_ess_bulk().context("no ESS"))?;
    race(
        "A summary of 6,000 parameters",
        "ArviZ",
        in_python("summary", &[&flat(&draws)])?,
        summary,
    )?;

    let (variables, mut chains) = inputs::draws(1000, 3000)?.into_parts();
    chains
        .iter_mut()
        .flatten()
        .for_each(|value| *value = -0.5 * (1.0 + 0.3 * *value).powi(2));
    let likelihoods = Draws::new(variables, chains)?;
    let loo = timed(|| Loo::with_relative_efficiency(&likelihoods, 1.0).map(|loo| loo.elpd.value))?;
    race(
        "PSIS-LOO of 3,000 observations",
        "ArviZ",
        in_python("loo", &[&flat(&likelihoods)])?,
        loo,
    )
}

pub fn scipy() -> Result<()> {
    let scores = inputs::normals(1_000_000, 0);
    let shares: Vec<f64> = inputs::points::<1>(1_000_000, 0)
        .iter()
        .map(|[x]| 0.1 * x)
        .collect();
    let sizes: Vec<f64> = scores.iter().map(|score| (2.0 * score).exp()).collect();
    let kernel = |name: &str, function: &str, kernel: fn(&mut [f64]), input: &[f64]| {
        let mut values = input.to_vec();
        let (seconds, ()) = timed(|| {
            values.copy_from_slice(input);
            kernel(&mut values);
            anyhow::Ok(())
        })?;
        race(
            &format!("{name} of a million values"),
            "SciPy",
            in_python(function, &[input])?,
            (seconds, slice::sum(&values)),
        )
    };
    kernel("The normal CDF", "ndtr", slice::normal_cdf, &scores)?;
    kernel(
        "The normal log CDF",
        "log_ndtr",
        slice::normal_log_cdf,
        &scores,
    )?;
    kernel(
        "The normal quantile",
        "ndtri",
        slice::normal_quantile,
        &shares,
    )?;
    kernel("Log-gamma", "gammaln", slice::ln_gamma, &sizes)?;

    for (nodes, neighbours, starts, job) in [
        (
            200_000,
            7.0,
            1,
            "Dijkstra from one of 200,000 nodes, 7 roads each",
        ),
        (
            20_000,
            100.0,
            1,
            "Dijkstra from one of 20,000 nodes, 100 roads each",
        ),
        (20_000, 7.0, 200, "Costs between 200 of 20,000 nodes"),
    ] {
        let roads = inputs::roads(nodes, neighbours)?;
        let sites = roads.components().swap_remove(0)[..starts].to_vec();
        let ours = timed(|| match sites[..] {
            [start] => roads
                .costs_from(start)
                .map(|costs| costs.into_iter().flatten().sum()),
            _ => roads.between(&sites).map(|table| {
                (0..starts)
                    .filter_map(|to| wherenext::geo::TravelCost::cost(&table, 0, to))
                    .sum()
            }),
        })?;
        let edges: Vec<f64> = roads
            .edges()
            .iter()
            .flat_map(|edge| [edge.from as f64, edge.to as f64, edge.cost])
            .collect();
        let sites: Vec<f64> = sites.iter().map(|&site| site as f64).collect();
        race(
            job,
            "SciPy",
            in_python("dijkstra", &[&edges, &sites, &[nodes as f64]])?,
            ours,
        )?;
    }
    Ok(())
}

pub fn pyproj() -> Result<()> {
    let (map, places) = (Albers::epsg_5070(), inputs::places(1_000_000));
    let total =
        |(seconds, points): &(f64, Vec<[f64; 2]>)| (*seconds, slice::sum(points.as_flattened()));
    let forward = timed(|| map.forward_all(&places))?;
    let inverse = timed(|| map.inverse_all(&forward.1))?;
    race(
        "A million points to EPSG:5070",
        "pyproj",
        in_python("forward", &[places.as_flattened()])?,
        total(&forward),
    )?;
    race(
        "And back",
        "pyproj",
        in_python("inverse", &[forward.1.as_flattened()])?,
        total(&inverse),
    )
}

pub fn scikit_learn() -> Result<()> {
    let (sites, places) = (inputs::points::<2>(2000, 0), inputs::points::<2>(10_000, 1));
    let field = Kernel::Matern52.draw(&sites, 1.0, 0.8, &mut stream(1, 1))?;
    let values: Vec<f64> = field
        .iter()
        .zip(inputs::normals(2000, 0))
        .map(|(field, noise)| field + 0.3 * noise)
        .collect();
    let ours = timed(|| {
        let gp = MarginalGp::new(Kernel::Matern52, &sites, &values)?;
        let fit = gp.fit_by(&Estimator::RestrictedLikelihood)?;
        fit.predict(&Places::new(&places))
            .map(|_| fit.log_likelihood())
    })?;
    let theirs = in_python(
        "kriging",
        &[sites.as_flattened(), &values, places.as_flattened()],
    )?;
    race(
        "A GP fitted to 2,000 points, predicting 10,000",
        "scikit-learn",
        theirs,
        ours,
    )
}

pub fn mgcv() -> Result<()> {
    let path = reference()?.join("reference/decision-value/chemotherapy.csv");
    let rows: Vec<Vec<f64>> = csv::Reader::from_path(&path)?
        .deserialize()
        .collect::<Result<_, _>>()?;
    let [standard, novel, first, second, ratio] =
        [0, 1, 2, 3, 4].map(|at| rows.iter().map(|row| row[at]).collect::<Vec<_>>());
    let (seconds, total) = timed(|| {
        let (table, mut total) = (NetBenefits::new(&[&standard, &novel])?, 0.0);
        for parameters in [&[&first][..], &[&second], &[&ratio], &[&first, &second]] {
            total += table.evppi(parameters)?.value;
        }
        for patients in [100, 1000] {
            let trial = |draw: usize| Binomial::new(patients, second[draw]);
            total += table
                .evsi(1, |draw, rng| {
                    [trial(draw).map_or(f64::NAN, |count| rng.sample(count) as f64)]
                })?
                .value;
        }
        anyhow::Ok(total)
    })?;
    let theirs = report_of(Command::new("Rscript").arg(own_script("evppi.R")).arg(path))?;
    print_seconds("Four EVPPIs and two EVSIs", "R's mgcv", theirs.0, seconds);
    agree(theirs.1, total, 0.03)
}
