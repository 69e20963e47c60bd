//! REML with its mean squared errors, on simulated areas with 10 covariates.

use criterion::Criterion;
use wherenext::numerics::stream::{standard_normal, stream};
use wherenext::survey_models::{FayHerriot, Survey};

fn main() -> anyhow::Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for areas in [1000, 100_000] {
        let normals = |index| {
            let mut rng = stream(1, index);
            (0..areas).map(|_| standard_normal(&mut rng)).collect::<Vec<_>>()
        };
        let errors: Vec<f64> = normals(10).iter().map(|z| (0.5 * z).exp()).collect();
        let estimates: Vec<f64> =
            normals(11).iter().zip(&errors).zip(normals(0)).map(|((z, error), x)| x + z * error.hypot(0.7)).collect();
        let model = (0..10).fold(FayHerriot::new(&Survey::new(&estimates, &errors)?), |model, k| {
            model.covariate(&format!("x{k}"), &normals(k))
        });
        criterion.bench_function(&format!("REML, {areas} areas"), |bencher| bencher.iter(|| model.fit()));
    }
    Ok(())
}
