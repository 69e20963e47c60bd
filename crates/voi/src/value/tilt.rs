//! Importance sampling for rare, costly events.
//!
//! A tilt draws the readings from one member, as if one place's mean were moved some way. The density
//! of readings under it, over their true one, has a closed form for any set of them. Half of the
//! simulations are not tilted, so no weight is above 2
//! ([Hesterberg 1995](https://doi.org/10.1080/00401706.1995.10484303)).

use rand::RngExt;
use wherenext_numerics::normal;
use wherenext_numerics::stream::{Stream, categorical};

use super::Sample;
use crate::loss::Normals;
use crate::placement::Problem;

/// The number of tilts.
pub(super) const TILTS: usize = 32;

/// A mean's move is tried at these steps, in its own standard deviations.
const STEP: f64 = 0.5;
const STEPS: i32 = 14;

/// A smaller share would call for a tilt that overshoots wildly in members with a larger one.
const LEAST_SHARE: f64 = 1e-4;

/// A place to tilt at, by its position in the sample, and about the share that readings explain there.
#[derive(Clone, Copy)]
pub(super) struct TiltedPlace {
    pub position: usize,
    pub share: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Tilt {
    pub member: usize,
    pub position: usize,
    /// How far the place's mean is moved, in its standard deviations.
    pub shift: f64,
}

/// A tilt for each place: a member and a move, drawn by their chance times what they would save.
pub(super) fn tilts(
    problem: &Problem<'_>,
    sample: &Sample,
    tilted: &[TiltedPlace],
    rng: &mut Stream,
) -> Vec<Tilt> {
    if tilted.is_empty() {
        return Vec::new();
    }
    let weights = &problem.field.marginals.weights;
    let places: Vec<usize> = tilted.iter().map(|at| sample.places[at.position]).collect();
    let shares: Vec<f64> = tilted.iter().map(|at| at.share.max(LEAST_SHARE)).collect();
    let untilted = |place: &TiltedPlace| Tilt {
        member: categorical(rng, weights),
        position: place.position,
        shift: 0.0,
    };
    let mut tilts: Vec<Tilt> = tilted.iter().map(untilted).collect();

    // Each option takes over with its share of all that has been seen, so one pass draws among them.
    let mut seen = vec![0.0; places.len()];
    let mut savings = vec![0.0; places.len()];
    for (member, weight) in weights.iter().enumerate() {
        let normals = Normals::of(&problem.field.member(member), &places);
        let prospect = problem.loss.prospect(&normals, &shares);
        let mut summaries = vec![0.0; prospect.summaries_per_place() * places.len()];
        for score in (-STEPS..=STEPS).map(|step| STEP * f64::from(step)) {
            let shifts: Vec<f32> = shares.iter().map(|s| (score * s.sqrt()) as f32).collect();
            prospect.summarise(&shifts, &mut summaries);
            prospect.save(&summaries, 1.0, &mut savings);

            let chance = weight * normal::density(score);
            for (at, tilt) in tilts.iter_mut().enumerate() {
                let appeal = chance * f64::from(savings[at].abs());
                seen[at] += appeal;
                if appeal > 0.0 && rng.random::<f64>() * seen[at] < appeal {
                    tilt.member = member;
                    tilt.shift = score / shares[at].sqrt();
                }
            }
        }
    }
    tilts
}
