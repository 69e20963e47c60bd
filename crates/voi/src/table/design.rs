//! The basis functions of a spline regression on several inputs, and their penalty.

use std::ops::Range;

use faer::Mat;
use wherenext_numerics::stats::{mean, population_standard_deviation};

use super::spline::{Input, Spline};

/// The functions for each input of an additive model.
const ADDITIVE_SIZE: usize = 12;
/// Makes the product of two standardised inputs about as large as a B-spline, so that one
/// smoothing parameter suits both.
const PAIR_SCALE: f64 = 0.3;

pub(super) struct Design<'a> {
    splines: Vec<(&'a [f64], Spline)>,
    form: Form,
}

enum Form {
    /// Every product of one function of each input.
    Tensor,
    /// A curve for each input, and the product of each pair of standardised inputs.
    Additive { means: Vec<f64>, sds: Vec<f64> },
}

impl<'a> Design<'a> {
    /// A tensor product with `size` functions for each input.
    pub fn tensor(inputs: &[Input<'a>], size: usize) -> Self {
        Self::new(inputs, size, Form::Tensor)
    }

    pub fn additive(inputs: &[Input<'a>]) -> Self {
        let columns = || inputs.iter().map(|input| input.values);
        let form = Form::Additive {
            means: columns().map(mean).collect(),
            sds: columns()
                .map(population_standard_deviation)
                .map(|sd| sd.max(f64::MIN_POSITIVE.sqrt()))
                .collect(),
        };
        Self::new(inputs, ADDITIVE_SIZE, form)
    }

    fn new(inputs: &[Input<'a>], size: usize, form: Form) -> Self {
        let splines = inputs
            .iter()
            .map(|input| (input.values, input.spline(size)))
            .collect();
        Self { splines, form }
    }

    /// The number of functions.
    pub fn width(&self) -> usize {
        let sizes = self.splines.iter().map(|(_, spline)| spline.size());
        let inputs = self.splines.len();
        match self.form {
            Form::Tensor => sizes.product(),
            Form::Additive { .. } => sizes.sum::<usize>() + inputs * (inputs - 1) / 2,
        }
    }

    /// The functions at some draws, a column for each draw.
    pub fn block(&self, draws: Range<usize>) -> Mat<f64> {
        let mut block = Mat::zeros(self.width(), draws.len());
        let mut entries = Vec::new();
        let mut scores = Vec::new();
        for (column, draw) in draws.enumerate() {
            let out = block.col_as_slice_mut(column);
            match &self.form {
                Form::Tensor => self.write_tensor(draw, &mut entries, out),
                Form::Additive { means, sds } => {
                    let score = |at: usize| (self.splines[at].0[draw] - means[at]) / sds[at];
                    scores.clear();
                    scores.extend((0..means.len()).map(score));
                    self.write_additive(draw, &scores, out);
                }
            }
        }
        block
    }

    /// `entries` is scratch space for the positions and values of the functions that are not 0.
    fn write_tensor(&self, draw: usize, entries: &mut Vec<(usize, f64)>, out: &mut [f64]) {
        let Some(((last_values, last_spline), others)) = self.splines.split_last() else {
            return out.fill(1.0);
        };
        entries.clear();
        entries.push((0, 1.0));
        let mut stride = 1;
        for (values, spline) in others {
            let (first, four) = spline.at(values[draw]);
            for entry in 0..entries.len() {
                let (index, value) = entries[entry];
                let times = |at: usize| (index + (first + at) * stride, value * four[at]);
                let [replacement, extra @ ..] = [0, 1, 2, 3].map(times);
                entries[entry] = replacement;
                entries.extend(extra);
            }
            stride *= spline.size();
        }
        let (first, four) = last_spline.at(last_values[draw]);
        for &(index, value) in entries.iter() {
            for (at, factor) in four.into_iter().enumerate() {
                out[index + (first + at) * stride] = value * factor;
            }
        }
    }

    fn write_additive(&self, draw: usize, scores: &[f64], out: &mut [f64]) {
        let mut offset = 0;
        for (values, spline) in &self.splines {
            let (first, four) = spline.at(values[draw]);
            out[offset + first..][..4].copy_from_slice(&four);
            offset += spline.size();
        }
        for (input, score) in scores.iter().enumerate() {
            for (out, earlier) in out[offset..].iter_mut().zip(&scores[..input]) {
                *out = PAIR_SCALE * score * earlier;
            }
            offset += input;
        }
    }

    /// Curvature along any one input is penalised, and so are an additive model's products.
    pub fn penalty(&self) -> Mat<f64> {
        let width = self.width();
        let mut penalty = Mat::identity(width, width);
        let splines = self.splines.iter().map(|(_, spline)| spline);
        if let Form::Additive { .. } = self.form {
            let mut offset = 0;
            for spline in splines {
                let size = spline.size();
                let mut own = penalty.submatrix_mut(offset, offset, size, size);
                own.copy_from(spline.roughness());
                offset += size;
            }
            return penalty;
        }

        penalty.fill(0.0);
        let mut stride = 1;
        for spline in splines {
            let roughness = spline.roughness();
            for index in 0..width {
                let own = index / stride % spline.size();
                let start = index - own * stride;
                for other in 0..spline.size() {
                    penalty[(index, start + other * stride)] += roughness[(own, other)];
                }
            }
            stride *= spline.size();
        }
        penalty
    }
}
