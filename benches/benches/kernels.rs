//! The slice kernels, on 2,048 values.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use wherenext::numerics::{Real, slice};

const LEN: usize = 2048;

fn time<T: Real>(criterion: &mut Criterion, name: &str, kernel: fn(&mut [T])) {
    let input: Vec<T> = (0..LEN).map(|i| T::of((i as f64 + 0.5) / LEN as f64)).collect();
    let mut values = input.clone();
    criterion.benchmark_group("kernels").throughput(Throughput::Elements(LEN as u64)).bench_function(name, |bencher| {
        bencher.iter(|| {
            values.copy_from_slice(&input);
            kernel(black_box(&mut values));
        });
    });
}

fn main() {
    let criterion = &mut Criterion::default().configure_from_args();
    time::<f32>(criterion, "exp f32", slice::exp);
    time::<f64>(criterion, "exp", slice::exp);
    time(criterion, "ln", slice::ln);
    time(criterion, "atan", slice::atan);
    time(criterion, "ln_gamma", slice::ln_gamma);
    time::<f32>(criterion, "normal_cdf f32", slice::normal_cdf);
    time::<f64>(criterion, "normal_cdf", slice::normal_cdf);
    time(criterion, "student_log_density", |values| slice::student_log_density(values, 4.0));
}
