//! Loops that compile to SIMD instructions, chosen at run time.
//!
//! They index fixed-size arrays, which the compiler unrolls and keeps in registers.

use crate::real::Real;

/// The partial sums kept side by side: one AVX-512 register of `f32`. It is the same on every
/// processor, so the order of additions is too.
const LANES: usize = 16;

/// Runs `work` compiled for the widest SIMD instructions that this processor has: AVX-512, AVX2
/// or NEON, chosen at run time.
///
/// The special functions of this crate have no branches and are always inlined, so the compiler
/// vectorises a plain loop over them. Only inlined code benefits: mark the closure, and any
/// function that it calls, `#[inline(always)]`. Results have the same bits at every width, because
/// no operation is reordered.
///
/// ```
/// use wherenext_numerics::{elementary::exp, vectorized};
///
/// let mut distances = vec![0.0_f64, 1.0, 2.0];
/// vectorized(
///     #[inline(always)]
///     || {
///         for distance in &mut distances {
///             *distance = (1.0 + *distance) * exp(-*distance);
///         }
///     },
/// );
/// assert_eq!(distances[0], 1.0);
/// assert!((distances[1] - 0.735_758_882_342_885).abs() < 1e-15);
/// ```
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Sums `term` of the matching entries of some slices, in an order that vectorises inside
/// [`vectorized`]. Panics if a slice is shorter than the first.
///
/// ```
/// use wherenext_numerics::sum_over;
///
/// let squared_distance = sum_over([&[1.0, 5.0], &[4.0, 1.0]], |[a, b]| (a - b) * (a - b));
/// assert_eq!(squared_distance, 25.0);
/// ```
#[inline(always)]
pub fn sum_over<T: Real, const N: usize>(slices: [&[T]; N], term: impl Fn([T; N]) -> T) -> T {
    let [sum] = sums_over(
        slices,
        #[inline(always)]
        |entries| [term(entries)],
    );
    sum
}

/// Like [`sum_over`], for several sums in one pass.
#[inline(always)]
pub fn sums_over<T: Real, const N: usize, const M: usize>(
    slices: [&[T]; N],
    terms: impl Fn([T; N]) -> [T; M],
) -> [T; M] {
    let len = slices[0].len();
    let blocks = len / LANES;

    let mut totals = [T::zero(); M];
    if blocks > 0 {
        // Hides the additions below from the optimiser, which would shape the loop after them.
        let partial_sums = std::hint::black_box(sums_by_lane(slices, blocks, &terms));
        for (total, lanes) in totals.iter_mut().zip(partial_sums) {
            *total = add_lanes(lanes);
        }
    }

    for i in blocks * LANES..len {
        for (total, term) in totals.iter_mut().zip(terms(entries_at(slices, i))) {
            *total += term;
        }
    }
    totals
}

/// The partial sums over the first `blocks` blocks, where each lane takes one entry of a block.
#[inline(always)]
fn sums_by_lane<T: Real, const N: usize, const M: usize>(
    slices: [&[T]; N],
    blocks: usize,
    terms: &impl Fn([T; N]) -> [T; M],
) -> [[T; LANES]; M] {
    let mut partial_sums = [[T::zero(); LANES]; M];
    for block in 0..blocks {
        let mut entries = [[T::zero(); N]; LANES];
        for (input, slice) in slices.iter().enumerate() {
            let (chunks, _) = slice.as_chunks::<LANES>();
            let chunk = &chunks[block];
            for lane in 0..LANES {
                entries[lane][input] = chunk[lane];
            }
        }

        for (lane, entries) in entries.into_iter().enumerate() {
            let terms = terms(entries);
            for sum in 0..M {
                partial_sums[sum][lane] += terms[sum];
            }
        }
    }
    partial_sums
}

/// Adds the lanes pairwise, as folding a register in half again and again does.
#[inline(always)]
fn add_lanes<T: Real>(lanes: [T; LANES]) -> T {
    let quarter = |i: usize| (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]);
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
}

/// Entry `index` of each slice.
#[inline(always)]
fn entries_at<T: Real, const N: usize>(slices: [&[T]; N], index: usize) -> [T; N] {
    let mut entries = [T::zero(); N];
    for (entry, slice) in entries.iter_mut().zip(slices) {
        *entry = slice[index];
    }
    entries
}

/// Replaces the matching entries of the `outputs` with `update` of those of the `inputs` and of
/// their own, in one loop that vectorises inside [`vectorized`]. Panics if a slice is shorter than
/// the first output.
///
/// ```
/// let mut sums = [0.0; 2];
/// let mut products = [1.0; 2];
/// wherenext_numerics::map_over(
///     [&[1.0, 2.0], &[3.0, 4.0]],
///     [&mut sums, &mut products],
///     |[a, b], [_, product]| [a + b, product * a * b],
/// );
/// assert_eq!(sums, [4.0, 6.0]);
/// assert_eq!(products, [3.0, 8.0]);
/// ```
#[inline(always)]
pub fn map_over<T: Real, const N: usize, const M: usize>(
    inputs: [&[T]; N],
    outputs: [&mut [T]; M],
    update: impl Fn([T; N], [T; M]) -> [T; M],
) {
    let len = outputs[0].len();
    for input in &inputs {
        assert!(input.len() >= len);
    }
    for output in &outputs {
        assert!(output.len() >= len);
    }

    // Slicing to `len` at each use is what lets the compiler drop every bounds check. If one is left,
    // the last whole vector is worked out an entry at a time, which can double the time of a short loop.
    for i in 0..len {
        let mut given = [T::zero(); N];
        for k in 0..N {
            given[k] = inputs[k][..len][i];
        }
        let mut old = [T::zero(); M];
        for k in 0..M {
            old[k] = outputs[k][..len][i];
        }

        let new = update(given, old);
        for k in 0..M {
            outputs[k][..len][i] = new[k];
        }
    }
}
