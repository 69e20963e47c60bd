use crate::Real;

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
/// let mut gaps = vec![0.0_f64, 1.0, 2.0];
/// vectorized(
///     #[inline(always)]
///     || gaps.iter_mut().for_each(|gap| *gap = (1.0 + *gap) * exp(-*gap)),
/// );
/// assert_eq!(gaps[0], 1.0);
/// ```
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Sums `term` of the matching entries of some slices, in an order that vectorises inside
/// [`vectorized`]. Panics if a slice is shorter than the first.
///
/// ```
/// let squared_gap = wherenext_numerics::sum_over([&[1.0, 5.0], &[4.0, 1.0]], |[a, b]| (a - b) * (a - b));
/// assert_eq!(squared_gap, 25.0);
/// ```
#[inline(always)]
pub fn sum_over<T: Real, const N: usize>(slices: [&[T]; N], term: impl Fn([T; N]) -> T) -> T {
    sums_over(
        slices,
        #[inline(always)]
        |entries| [term(entries)],
    )[0]
}

/// Like [`sum_over`], for several sums in one pass.
#[inline(always)]
pub fn sums_over<T: Real, const N: usize, const M: usize>(
    slices: [&[T]; N],
    terms: impl Fn([T; N]) -> [T; M],
) -> [T; M] {
    const LANES: usize = 16;
    let len = slices[0].len();
    let blocks = len / LANES;
    let mut totals = [T::zero(); M];
    if blocks > 0 {
        let mut lanes = [[T::zero(); LANES]; M];
        for block in 0..blocks {
            let mut entries = [[T::zero(); N]; LANES];
            for (which, slice) in slices.iter().enumerate() {
                let chunk = &slice.as_chunks::<LANES>().0[block];
                for lane in 0..LANES {
                    entries[lane][which] = chunk[lane];
                }
            }
            for (lane, entries) in entries.into_iter().enumerate() {
                let terms = terms(entries);
                for sum in 0..M {
                    lanes[sum][lane] += terms[sum];
                }
            }
        }
        // Hides the sums below from the optimiser, which would otherwise shape the loop after them.
        for (total, lanes) in totals.iter_mut().zip(std::hint::black_box(lanes)) {
            let quarter = |i: usize| (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]);
            *total = (quarter(0) + quarter(2)) + (quarter(1) + quarter(3));
        }
    }
    for i in blocks * LANES..len {
        let mut entries = [T::zero(); N];
        for (entry, slice) in entries.iter_mut().zip(slices) {
            *entry = slice[i];
        }
        for (total, term) in totals.iter_mut().zip(terms(entries)) {
            *total += term;
        }
    }
    totals
}

/// Replaces the matching entries of the `outputs` with `update` of those of the `inputs` and of
/// their own, in one loop that vectorises inside [`vectorized`]. Panics if a slice is shorter than
/// the first output.
///
/// ```
/// let (mut sums, mut products) = ([0.0; 2], [1.0; 2]);
/// wherenext_numerics::map_over([&[1.0, 2.0], &[3.0, 4.0]], [&mut sums, &mut products], |[a, b], [_, old]| [a + b, old * a * b]);
/// assert_eq!((sums, products), ([4.0, 6.0], [3.0, 8.0]));
/// ```
#[inline(always)]
pub fn map_over<T: Real, const N: usize, const M: usize>(
    mut inputs: [&[T]; N],
    mut outputs: [&mut [T]; M],
    update: impl Fn([T; N], [T; M]) -> [T; M],
) {
    let len = outputs[0].len();
    for input in &mut inputs {
        *input = &input[..len];
    }
    for output in &mut outputs {
        *output = &mut std::mem::take(output)[..len];
    }
    for i in 0..len {
        let (mut given, mut old) = ([T::zero(); N], [T::zero(); M]);
        for k in 0..N {
            given[k] = inputs[k][i];
        }
        for k in 0..M {
            old[k] = outputs[k][i];
        }
        let new = update(given, old);
        for k in 0..M {
            outputs[k][i] = new[k];
        }
    }
}
