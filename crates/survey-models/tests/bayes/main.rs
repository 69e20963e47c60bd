//! The Bayesian family against the same models written plainly, and against simulated truth.

mod checks;
mod common;
mod counts;
mod defaults;
mod jumps;
mod posterior;
mod reference;
mod spatial;
mod terms;
mod time;
mod world;
