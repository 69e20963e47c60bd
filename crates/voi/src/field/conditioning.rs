//! What readings will do to one Gaussian, whatever values they turn out to have.
//!
//! Everything is standardised, so that each reading and each place starts with a variance of 1. A
//! reading's *innovation* is the part of it that the earlier ones do not predict, scaled to a variance
//! of 1. A place's *loading* on it is how many standard deviations one unit of it moves the place's
//! mean. This is a Cholesky factorisation that grows and shrinks a row at a time.

use faer::traits::RealField;
use faer::{Mat, MatMut, MatRef};
use wherenext_numerics::linalg::{add_product, multiply};
use wherenext_numerics::slice::{add_scaled, dot};
use wherenext_numerics::{Real, map_over, vectorized};

/// Readings are added this many at a time, so that most of the work is in matrix products.
const BLOCK: usize = 32;

/// Covariances are trusted to this share of the variances, or to this many roundings if that is more.
/// No reading is taken as more predictable, because dividing by what is left of it would magnify
/// their errors.
const LEAST_UNPREDICTED: f64 = 1e-8;
const ROUNDINGS: f64 = 100.0;

/// One reading, given the earlier ones.
#[derive(Debug, Clone)]
pub(crate) struct Innovation {
    /// The reading's loadings on the earlier innovations.
    pub on_earlier: Vec<f64>,
    /// The standard deviation of what they leave of it.
    pub sd: f64,
}

/// Some readings, and their effect on some places. `T` is the precision of the places' loadings.
#[derive(Debug, Clone)]
pub(crate) struct Conditioning<T> {
    readings: Vec<Innovation>,
    /// Every place's loading on one reading after another.
    loadings: Vec<T>,
    /// The share of each place's variance that the readings explain.
    explained: Vec<T>,
}

impl<T: Real + RealField> Conditioning<T> {
    /// No readings yet.
    pub fn new(places: usize) -> Self {
        Self {
            readings: Vec::new(),
            loadings: Vec::new(),
            explained: vec![T::of(0.0); places],
        }
    }

    pub fn readings(&self) -> &[Innovation] {
        &self.readings
    }

    pub fn explained(&self) -> &[T] {
        &self.explained
    }

    /// A row for each place, and a column for each reading.
    pub fn loadings(&self) -> MatRef<'_, T> {
        MatRef::from_column_major_slice(&self.loadings, self.explained.len(), self.readings.len())
    }

    /// A further reading, which has these `correlations` with those so far.
    pub fn innovation(&self, mut correlations: Vec<f64>) -> Innovation {
        for (at, earlier) in self.readings.iter().enumerate() {
            let predicted = dot(&correlations[..at], &earlier.on_earlier);
            correlations[at] = (correlations[at] - predicted) / earlier.sd;
        }

        let predicted = dot(&correlations, &correlations);
        if predicted > 1.0 {
            for loading in &mut correlations {
                *loading /= predicted.sqrt();
            }
        }
        let least = LEAST_UNPREDICTED.max(ROUNDINGS * T::epsilon().widen());
        Innovation {
            on_earlier: correlations,
            sd: (1.0 - predicted).max(least).sqrt(),
        }
    }

    /// Turns `rows`, the correlations of each of some `further` readings with the places, into the
    /// loadings that it would have if it came next.
    pub fn load(&self, further: &[Innovation], rows: &mut [T]) {
        take_out(&self.loadings, further, rows);
        for (row, reading) in rows.chunks_mut(self.explained.len().max(1)).zip(further) {
            let scale = T::of(reading.sd.recip());
            wherenext_numerics::slice::map(row, move |entry| entry * scale);
        }
    }

    /// Adds `count` readings. `correlations_with_earlier` gives one's with all before it, from its
    /// position among the new ones. `rows` has each one's with the places.
    pub fn extend(
        &mut self,
        count: usize,
        correlations_with_earlier: impl Fn(usize) -> Vec<f64>,
        rows: &[T],
    ) {
        let first = self.readings.len();
        for at in 0..count {
            let innovation = self.innovation(correlations_with_earlier(at));
            self.readings.push(innovation);
        }
        self.add_loadings(first, rows);
    }

    /// Adds one reading, from its [`innovation`](Self::innovation) and its correlations with the places.
    pub fn push(&mut self, innovation: Innovation, row: &[T]) {
        self.readings.push(innovation);
        self.add_loadings(self.readings.len() - 1, row);
    }

    /// Works out the loadings of the readings from `first` on, which have these `rows`.
    fn add_loadings(&mut self, first: usize, rows: &[T]) {
        self.loadings.extend_from_slice(rows);
        let width = self.explained.len();
        for start in (first..self.readings.len()).step_by(BLOCK) {
            let block = &self.readings[start..self.readings.len().min(start + BLOCK)];
            let (earlier, rest) = self.loadings.split_at_mut(start * width);

            take_out(earlier, block, &mut rest[..block.len() * width]);

            for (at, reading) in block.iter().enumerate() {
                let (done, own) = rest[..(at + 1) * width].split_at_mut(at * width);
                for (row, &share) in done.chunks(width.max(1)).zip(&reading.on_earlier[start..]) {
                    add_scaled(own, T::of(-share), row);
                }
                settle(own, T::of(reading.sd.recip()), &mut self.explained);
            }
        }
    }

    /// Forgets the reading at one `position`. Givens rotations carry it to the end, where it drops off.
    pub fn remove(&mut self, position: usize) {
        self.readings.remove(position);
        let width = self.explained.len();
        for at in position..self.readings.len() {
            let own = &mut self.readings[at];
            let spare = own.on_earlier.pop().unwrap_or(0.0);
            let length = spare.hypot(own.sd);
            let turn = [spare / length, own.sd / length];
            own.sd = length;

            for later in &mut self.readings[at + 1..] {
                let pair = [later.on_earlier[at], later.on_earlier[at + 1]];
                later.on_earlier[at..at + 2].copy_from_slice(&rotated(pair, turn));
            }
            let (one, other) = self.loadings[at * width..].split_at_mut(width);
            let turn = turn.map(T::of);
            vectorized(
                #[inline(always)]
                || map_over([], [one, other], move |[], pair| rotated(pair, turn)),
            );
        }

        let kept = self.readings.len() * width;
        for (explained, &lost) in self.explained.iter_mut().zip(&self.loadings[kept..]) {
            *explained = (*explained - lost * lost).max(T::of(0.0));
        }
        self.loadings.truncate(kept);
    }

    /// For each of the readings at some `positions`, a row of the loadings that it would have if it
    /// came last. Their squares are what removing it would cost each place.
    pub fn last_loadings(&self, positions: &[usize]) -> Vec<T> {
        let mut directions = Mat::zeros(self.readings.len(), positions.len());
        for (column, &position) in positions.iter().enumerate() {
            let direction = self.response_to(position);
            let length = dot(&direction, &direction).sqrt();
            for (row, entry) in direction.into_iter().enumerate() {
                directions[(row, column)] = T::of(entry / length);
            }
        }
        let width = self.explained.len();
        let mut rows = vec![T::of(0.0); positions.len() * width];
        let out = MatMut::from_column_major_slice_mut(&mut rows, width, positions.len());
        multiply(out, self.loadings(), directions.as_ref());
        rows
    }

    /// How each innovation changes as the reading at `position` rises by 1, with the others held.
    pub fn response_to(&self, position: usize) -> Vec<f64> {
        let mut response = vec![0.0; self.readings.len()];
        response[position] = 1.0;
        for (at, reading) in self.readings.iter().enumerate().skip(position) {
            let predicted = dot(&response[position..at], &reading.on_earlier[position..]);
            response[at] = (response[at] - predicted) / reading.sd;
        }
        response
    }
}

/// Takes out of each reading's row what the first innovations, with these `loadings`, account for.
fn take_out<T: Real + RealField>(loadings: &[T], readings: &[Innovation], rows: &mut [T]) {
    if loadings.is_empty() || rows.is_empty() {
        return;
    }
    if let [reading] = readings {
        return take_out_of_one(loadings, &reading.on_earlier, rows);
    }
    let width = rows.len() / readings.len();
    let loadings = MatRef::from_column_major_slice(loadings, width, loadings.len() / width);
    let shares = Mat::from_fn(loadings.ncols(), readings.len(), |earlier, at| {
        T::of(readings[at].on_earlier[earlier])
    });
    let rows = MatMut::from_column_major_slice_mut(rows, width, readings.len());
    add_product(rows, T::of(-1.0), loadings, shares.as_ref());
}

/// For one row a matrix product would spend its time packing. Four columns a pass keep four streams of
/// memory on their way at once.
fn take_out_of_one<T: Real>(loadings: &[T], shares: &[f64], row: &mut [T]) {
    let width = row.len();
    for (columns, shares) in loadings.chunks(4 * width).zip(shares.chunks(4)) {
        // A last pass of fewer columns repeats its last, with no share.
        let count = columns.len() / width;
        let columns = [0, 1, 2, 3].map(|at| &columns[at.min(count - 1) * width..][..width]);
        let shares = [0, 1, 2, 3].map(|at| T::of(if at < count { -shares[at] } else { 0.0 }));
        let less = move |entries: [T; 4], [entry]: [T; 1]| {
            [(0..4).fold(entry, |entry, at| entries[at].mul_add(shares[at], entry))]
        };
        vectorized(
            #[inline(always)]
            || map_over(columns, [&mut *row], less),
        );
    }
}

/// Scales a row into loadings, and adds them to what is `explained`. None may explain more than is
/// left, which keeps slightly inconsistent covariances from compounding.
fn settle<T: Real>(row: &mut [T], scale: T, explained: &mut [T]) {
    let step = move |[]: [T; 0], [entry, explained]: [T; 2]| {
        let most = (T::of(1.0) - explained).sqrt();
        let loading = (entry * scale).min(most).max(-most);
        [loading, loading.mul_add(loading, explained).min(T::of(1.0))]
    };
    vectorized(
        #[inline(always)]
        || map_over([], [row, explained], step),
    );
}

#[inline(always)]
fn rotated<T: Real>([one, other]: [T; 2], [cosine, sine]: [T; 2]) -> [T; 2] {
    [cosine * one + sine * other, cosine * other - sine * one]
}

#[test]
fn removing_a_reading_is_never_having_added_it() {
    // Seventy readings span three blocks. Each is 90% signal, and lies on a place.
    let correlation = |one: usize, other: usize| 0.8_f64.powi(one.abs_diff(other) as i32);
    let given = |sites: &[usize]| {
        let with_earlier = |at: usize| {
            let earlier = sites[..at].iter();
            earlier
                .map(|&site| 0.81 * correlation(site, sites[at]))
                .collect()
        };
        let row = |&site: &usize| (0..101).map(move |place| 0.9 * correlation(site, place));
        let rows: Vec<f64> = sites.iter().flat_map(row).collect();
        let mut conditioning = Conditioning::new(101);
        conditioning.extend(sites.len(), with_earlier, &rows);
        conditioning
    };

    let mut sites: Vec<usize> = (0..70).map(|at| at * 37 % 101).collect();
    let all = given(&sites);
    let mut removed = all.clone();
    removed.remove(3);
    sites.remove(3);
    let without = given(&sites);

    approx::assert_abs_diff_eq!(removed.loadings[..], without.loadings, epsilon = 1e-12);
    for (place, last) in all.last_loadings(&[3]).into_iter().enumerate() {
        let lost = all.explained[place] - without.explained[place];
        approx::assert_abs_diff_eq!(last * last, lost, epsilon = 1e-12);
    }
}
