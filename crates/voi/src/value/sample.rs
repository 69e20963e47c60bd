//! A weighted sample of places, which stands in for a whole map.

use rand::RngExt;
use wherenext_numerics::stream::Stream;

/// Some places in increasing order, each with the number that it stands for.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sample {
    pub places: Vec<usize>,
    pub weights: Vec<f64>,
}

impl Sample {
    /// Places that stand for themselves.
    pub fn whole(places: Vec<usize>) -> Self {
        Self {
            weights: vec![1.0; places.len()],
            places,
        }
    }

    /// About `size` positions in a list, each with a chance in proportion to its `importance`. One that
    /// is important enough is certain, and so is every one above 0 if those are few enough.
    ///
    /// Neighbours in the list compete for one place in the sample, which spreads it evenly without a
    /// regular step that could line up with a grid: the ordered pivotal method of
    /// [Deville and Tillé (1998)](https://doi.org/10.1093/biomet/85.1.89).
    pub fn in_proportion(importance: &[f64], size: usize, rng: &mut Stream) -> Self {
        let chances = inclusion_chances(importance, size);
        let mut places = Vec::with_capacity(size + 1);
        // The one position that is still undecided, and the chance that it has gathered.
        let mut holder = 0;
        let mut held = 0.0;
        for (at, &chance) in chances.iter().enumerate() {
            if chance >= 1.0 {
                places.push(at);
            } else if held + chance < 1.0 {
                held += chance;
                if chance > 0.0 && rng.random::<f64>() * held < chance {
                    holder = at;
                }
            } else {
                if rng.random::<f64>() * (2.0 - held - chance) < 1.0 - chance {
                    places.push(std::mem::replace(&mut holder, at));
                } else {
                    places.push(at);
                }
                held += chance - 1.0;
            }
        }
        if rng.random::<f64>() < held {
            places.push(holder);
        }

        places.sort_unstable();
        Self {
            weights: places.iter().map(|&at| chances[at].recip()).collect(),
            places,
        }
    }

    /// A sample of this sample.
    pub fn thinned(&self, importance: &[f64], size: usize, rng: &mut Stream) -> Self {
        let mut sample = Self::in_proportion(importance, size, rng);
        for (place, weight) in sample.places.iter_mut().zip(&mut sample.weights) {
            *weight *= self.weights[*place];
            *place = self.places[*place];
        }
        sample
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether some places stand for others.
    pub fn is_partial(&self) -> bool {
        self.weights.iter().any(|&weight| weight > 1.0)
    }
}

/// Chances in proportion to `importance`, but at most 1, that add up to `size`.
fn inclusion_chances(importance: &[f64], size: usize) -> Vec<f64> {
    let mut descending: Vec<f64> = importance.iter().copied().filter(|&x| x > 0.0).collect();
    let mut certain_from = 0.0;
    if descending.len() > size {
        descending.select_nth_unstable_by(size, |a, b| b.total_cmp(a));
        descending[..size].sort_unstable_by(|a, b| b.total_cmp(a));

        // The fewest are made certain that leave every other chance under 1.
        let mut rest: f64 = descending[size..].iter().sum();
        certain_from = f64::INFINITY;
        for certain in (0..size).rev() {
            rest += descending[certain];
            let level = rest / (size - certain) as f64;
            if descending[certain] >= level {
                certain_from = certain_from.min(descending[certain]);
                break;
            }
            certain_from = level;
        }
    }
    let chance = |&own: &f64| match own {
        _ if own > 0.0 && own >= certain_from => 1.0,
        _ if own > 0.0 => own / certain_from,
        _ => 0.0,
    };
    importance.iter().map(chance).collect()
}

#[test]
fn a_weighted_sample_has_the_right_size_and_no_bias() {
    const REPEATS: usize = 4000;
    let importance = [0.0, 1.0, 50.0, 2.0, 0.5, f64::INFINITY, 3.0, 1.5, 2.0, 0.0];
    let mut totals = [0.0; 10];
    for repeat in 0..REPEATS {
        let mut rng = wherenext_numerics::stream::stream(1, repeat);
        let sample = Sample::in_proportion(&importance, 4, &mut rng);
        assert_eq!(sample.len(), 4);
        for (&place, weight) in sample.places.iter().zip(&sample.weights) {
            totals[place] += weight / REPEATS as f64;
        }
    }

    // Two are certain, and the others share the other two places.
    for (total, own) in totals.into_iter().zip(importance) {
        let chance = (own / 5.0).min(1.0);
        let error = ((1.0 - chance) / chance.max(1e-9) / REPEATS as f64).sqrt();
        let is_right = (total - 1.0).abs() <= 4.0 * error + 1e-9;
        assert!(if own > 0.0 { is_right } else { total == 0.0 });
    }
}
