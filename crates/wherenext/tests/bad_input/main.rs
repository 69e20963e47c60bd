//! Every public entry point, and deserialisation, on empty, mismatched, NaN, infinite, huge and tiny
//! values. `numerics` is left out: it follows IEEE rules, and has tests of those.

mod geo;
mod gp_core;
mod limits;
mod mcmc;
mod microdata;
mod model;
mod plot;
mod sampled;
mod small_area_models;
mod source;
mod spatial_areas;
mod survey;
mod survey_models;
mod voi;

/// Simulated readings at eight sites.
const SITES: [[f64; 2]; 8] = [
    [0.3, 0.1],
    [1.0, 0.2],
    [2.1, 0.9],
    [0.2, 1.1],
    [1.2, 1.3],
    [2.0, 2.2],
    [0.4, 2.5],
    [1.1, 2.0],
];
const VALUES: [f64; 8] = [0.3, 0.9, 1.8, 0.1, 1.2, 2.4, -0.4, 0.7];
const WEIGHTS: [f64; 8] = [1.0, 2.0, 0.5, 1.5, 3.0, 0.7, 1.1, 2.2];
const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
const GROUPS: [usize; 8] = [0, 1, 0, 1, 0, 1, 0, 1];
