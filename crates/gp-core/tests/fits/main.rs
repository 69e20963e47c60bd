//! Fits of every kind of data, against gstat, NUTS, closed forms and simulated truths.

mod cokriging;
mod defaults;
mod fields;
mod geometry;
mod gstat;
mod kernels;
mod mistakes;
mod neighbours;
mod outcomes;
mod proportional;
mod saving;
mod transforms;
mod world;

type Outcome = Result<(), Box<dyn std::error::Error>>;
