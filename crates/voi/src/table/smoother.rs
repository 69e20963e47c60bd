//! Penalised spline regression on a few columns.

use faer::Mat;
use rayon::prelude::*;
use wherenext_numerics::linalg::{Cholesky, product, symmetric_eigen};
use wherenext_numerics::stats::{mean, population_standard_deviation};

use super::spline::Spline;
use crate::Error;

/// The functions for each column of a full tensor product of one to four, and for an additive model.
const TENSOR_SIZES: [usize; 4] = [12, 6, 5, 4];
const ADDITIVE_SIZE: usize = 6;
const BLOCK: usize = 512;

struct Design<'a> {
    columns: Vec<(&'a [f64], Spline)>,
    /// For an additive model, each column's mean and standard deviation.
    additive: Option<Vec<[f64; 2]>>,
}

impl<'a> Design<'a> {
    fn new(columns: &[&'a [f64]]) -> Self {
        let varying: Vec<&[f64]> = columns.iter().copied().filter(|column| Spline::over(column, 4).is_some()).collect();
        let size = TENSOR_SIZES.get(varying.len().saturating_sub(1)).copied();
        Self {
            additive: size
                .is_none()
                .then(|| varying.iter().map(|column| [mean(column), population_standard_deviation(column)]).collect()),
            columns: varying
                .into_iter()
                .filter_map(|column| Some((column, Spline::over(column, size.unwrap_or(ADDITIVE_SIZE))?)))
                .collect(),
        }
    }

    fn width(&self) -> usize {
        let (sizes, count) = (self.columns.iter().map(|(_, spline)| spline.size()), self.columns.len());
        if self.additive.is_some() { sizes.sum::<usize>() + count * (count - 1) / 2 } else { sizes.product() }
    }

    /// The functions at some draws, a column for each draw.
    fn block(&self, draws: std::ops::Range<usize>) -> Mat<f64> {
        let (mut block, mut entries) = (Mat::zeros(self.width(), draws.len()), Vec::new());
        for (at, draw) in draws.enumerate() {
            let (out, mut offset) = (block.col_as_slice_mut(at), usize::from(self.additive.is_none()));
            entries.clear();
            entries.extend(self.additive.is_none().then_some((0, 1.0)));
            for (values, spline) in &self.columns {
                let (first, four) = spline.at(values[draw]);
                if self.additive.is_some() {
                    out[offset + first..][..4].copy_from_slice(&four);
                    offset += spline.size();
                    continue;
                }
                let earlier = entries.len();
                for entry in 0..4 * earlier {
                    let (index, value): (usize, f64) = entries[entry / 4];
                    entries.push((index + (first + entry % 4) * offset, value * four[entry % 4]));
                }
                entries.drain(..earlier);
                offset *= spline.size();
            }
            entries.iter().for_each(|&(index, value)| out[index] = value);
            if let Some(moments) = &self.additive {
                let score = |column: usize| (self.columns[column].0[draw] - moments[column][0]) / moments[column][1];
                let pairs = (0..moments.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
                out[offset..].iter_mut().zip(pairs).for_each(|(out, (a, b))| *out = 0.3 * score(a) * score(b));
            }
        }
        block
    }

    /// Bends along any one column are penalised, and so are an additive model's products.
    fn penalty(&self) -> Mat<f64> {
        let (width, mut offset) = (self.width(), usize::from(self.additive.is_none()));
        let mut penalty = Mat::zeros(width, width);
        for (_, spline) in &self.columns {
            let (size, roughness) = (spline.size(), spline.roughness());
            if self.additive.is_some() {
                penalty.submatrix_mut(offset, offset, size, size).copy_from(&roughness);
                offset += size;
                continue;
            }
            for (index, other) in (0..width).flat_map(|index| (0..size).map(move |other| (index, other))) {
                let own = index / offset % size;
                penalty[(index, index - own * offset + other * offset)] += roughness[(own, other)];
            }
            offset *= size;
        }
        (offset..width).for_each(|index| penalty[(index, index)] = 1.0);
        penalty
    }
}

/// The fitted values of each of `targets`, with a smoothness of its own.
pub(super) fn fit(columns: &[&[f64]], targets: &[Vec<f64>]) -> Result<Vec<Vec<f64>>, Error> {
    let (design, count) = (Design::new(columns), targets[0].len());
    let (width, means): (_, Vec<f64>) = (design.width(), targets.iter().map(|target| mean(target)).collect());
    // A fixed number of partial sums keeps the rounding the same on any number of threads.
    let share = count.div_ceil(16);
    let blocks = |part: usize| {
        (part * share..count.min((part + 1) * share))
            .step_by(BLOCK)
            .map(move |first| first..(first + BLOCK).min((part + 1) * share).min(count))
    };
    let zeros = || (Mat::<f64>::zeros(width, width), Mat::<f64>::zeros(width, targets.len()));
    let add = |(gram, pulls): (Mat<f64>, Mat<f64>), (more_gram, more_pulls)| (gram + more_gram, pulls + more_pulls);
    let sums = |draws: std::ops::Range<usize>| {
        let centred =
            Mat::from_fn(draws.len(), targets.len(), |at, target| targets[target][draws.start + at] - means[target]);
        let block = design.block(draws);
        (product(block.as_ref(), block.transpose()), product(block.as_ref(), centred.as_ref()))
    };
    let parts: Vec<_> = (0..16).into_par_iter().map(|part| blocks(part).map(sums).fold(zeros(), add)).collect();
    let (gram, pulls) = parts.into_iter().fold(zeros(), add);

    // In the basis where both are diagonal, every penalty weight costs one pass (Demmler and Reinsch 1975).
    let size = gram.diagonal().column_vector().sum() / width as f64;
    let penalty = design.penalty();
    let both = Mat::from_fn(width, width, |i, j| gram[(i, j)] + size * (penalty[(i, j)] + 1e-9 * f64::from(i == j)));
    let factor = Cholesky::of(both.as_ref()).map_err(|_| Error::NoRegression)?;
    let mut white = gram;
    factor.whiten(white.as_mut());
    factor.whiten(white.as_mut().transpose_mut());
    let (shares, mut basis) = symmetric_eigen(white.as_ref()).ok_or(Error::NoRegression)?;
    factor.back_substitute(basis.as_mut());
    let mut coordinates = product(basis.transpose(), pulls.as_ref());
    for (target, values) in targets.iter().enumerate() {
        let (own, total) =
            (coordinates.col_as_slice_mut(target), population_standard_deviation(values).powi(2) * count as f64);
        let shrinkage =
            |share: f64, weight: f64| if share > 1e-7 { 1.0 / (share + weight * (1.0 - share).max(0.0)) } else { 0.0 };
        let criterion = |weight: f64| {
            let terms = shares.iter().zip(&*own).map(|(&share, pull)| (share, pull, shrinkage(share, weight)));
            let (freedom, explained) = terms.fold((0.0, 0.0), |(freedom, explained), (share, pull, by)| {
                (freedom + share * by, explained + pull * pull * by * (2.0 - share * by))
            });
            // Counting each degree of freedom 1.4 times guards against overfitting (Kim and Gu 2004).
            (total - explained).max(0.0) / (count as f64 - 1.4 * freedom).max(1e-3).powi(2)
        };
        let weights = (-24..=20).rev().map(|step| 10_f64.powf(f64::from(step) / 4.0));
        let weight = weights
            .map(|weight| (criterion(weight), weight))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(1.0, |best| best.1);
        own.iter_mut().zip(&shares).for_each(|(pull, &share)| *pull *= shrinkage(share, weight));
    }
    let coefficients = product(basis.as_ref(), coordinates.as_ref());
    let fitted: Vec<Mat<f64>> = (0..16)
        .into_par_iter()
        .flat_map_iter(blocks)
        .map(|draws| product(design.block(draws).transpose(), coefficients.as_ref()))
        .collect();
    Ok((0..targets.len())
        .map(|target| {
            fitted.iter().flat_map(|block| block.col_as_slice(target)).map(|gap| means[target] + gap).collect()
        })
        .collect())
}
