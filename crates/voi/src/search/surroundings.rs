//! One pass over the whole map, to find what lies around some sites.

use rayon::prelude::*;
use wherenext_numerics::stats::descending_order;

use crate::Error;
use crate::error::in_order;
use crate::placement::Problem;

/// The map is taken in parts with about this many correlations, this many parts at a time.
const CORRELATIONS_AT_ONCE: usize = 4_000_000;
const PARTS_AT_ONCE: usize = 8;

/// What some anchors are correlated with, under a field's most probable member.
pub(super) struct Surroundings {
    /// For each place, its largest correlation in size with any anchor.
    pub closeness: Vec<f64>,
    /// For each anchor, the open candidates most like it, in order, each after its correlation's size.
    pub nearest: Vec<Vec<(f64, usize)>>,
}

impl Surroundings {
    /// It keeps `depth` candidates for each anchor.
    pub fn of(
        problem: &Problem<'_>,
        anchors: &[usize],
        is_open: &[bool],
        depth: usize,
    ) -> Result<Self, Error> {
        let field = &problem.field;
        let gaussian = field.member(descending_order(&field.marginals.weights)[0]);
        let keep_nearest = |nearest: &mut Vec<(f64, usize)>| {
            if nearest.len() > depth {
                nearest.select_nth_unstable_by(depth, |a, b| b.0.total_cmp(&a.0));
                nearest.truncate(depth);
                nearest.shrink_to_fit();
            }
        };
        let of_part = |places: &[usize]| {
            let mut part = Self {
                closeness: vec![0.0; places.len()],
                nearest: Vec::new(),
            };
            for (row, &anchor) in gaussian
                .correlations(anchors, places)?
                .chunks(places.len())
                .zip(anchors)
            {
                let mut nearest = Vec::new();
                for ((closeness, correlation), &place) in
                    part.closeness.iter_mut().zip(row).zip(places)
                {
                    *closeness = closeness.max(correlation.abs());
                    if is_open[place] && place != anchor {
                        nearest.push((correlation.abs(), place));
                    }
                }
                keep_nearest(&mut nearest);
                part.nearest.push(nearest);
            }
            Ok(part)
        };

        let places: Vec<usize> = (0..field.places()).collect();
        let size = CORRELATIONS_AT_ONCE / anchors.len().max(1);
        let size = size.min(places.len().div_ceil(PARTS_AT_ONCE));
        let mut whole = Self {
            closeness: Vec::new(),
            nearest: vec![Vec::new(); anchors.len()],
        };
        for some in places.chunks(size * PARTS_AT_ONCE) {
            for part in in_order(some.par_chunks(size).map(of_part))? {
                whole.closeness.extend(part.closeness);
                for (nearest, more) in whole.nearest.iter_mut().zip(part.nearest) {
                    nearest.extend(more);
                    keep_nearest(nearest);
                }
            }
        }
        for nearest in &mut whole.nearest {
            nearest.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        }
        Ok(whole)
    }
}
