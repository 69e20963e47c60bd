//! Laying out and drawing a map of 3,142 simulated counties, with 28 vertices each.

use criterion::{Criterion, criterion_group, criterion_main};
use wherenext::plot::{Basemap, Polygon};

fn county(number: usize) -> Vec<Polygon> {
    let corner = [number % 70, number / 70].map(|index| index as f64);
    let vertex = |step: usize| {
        let along = (step % 7) as f64 / 7.0;
        let [x, y] = [[along, 0.0], [1.0, along], [1.0 - along, 1.0], [0.0, 1.0 - along]][step / 7];
        let [x, y] = [corner[0] + x, corner[1] + y];
        [x + 0.1 * (9.0 * y).sin(), y + 0.1 * (7.0 * x).sin()]
    };
    vec![vec![(0..28).map(vertex).collect()]]
}

fn maps(criterion: &mut Criterion) {
    let outlines: Vec<_> = (0..3142).map(county).collect();
    let (names, states): (Vec<String>, Vec<usize>) =
        (0..3142).map(|number| (format!("County {number}"), number % 70 / 8 + number / 560 * 9)).unzip();
    let values: Vec<f64> = (0..3142).map(|number| f64::from(number).sin()).collect();
    criterion.bench_function("choropleth of 3,142 counties", |bencher| {
        bencher.iter(|| {
            Basemap::of_outlines(&outlines)?.names(&names)?.borders(&states)?.choropleth(&values, "Value").render()
        });
    });
}

criterion_group!(benches, maps);
criterion_main!(benches);
