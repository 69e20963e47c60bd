//! A grid prior's covariances: from kept rows on a small map, and from the kernels on a large one.

use wherenext_numerics::slice::add_scaled;
use wherenext_numerics::vectorized;

use super::{Prepared, Setting};

/// Covariances are worked out for this many places at a time, which stay in the processor's cache.
const BATCH: usize = 512;

/// One place's prior covariances with every place.
#[derive(Debug)]
pub(super) struct Row {
    /// The smooth part's correlations, for each lengthscale.
    smooth: Vec<Vec<f64>>,
    /// What the parts that all members share add.
    common: Vec<f64>,
}

impl Prepared {
    /// Writes the covariances between `rows` and `columns`, row by row.
    pub(super) fn fill_block(
        &self,
        setting: &Setting,
        rows: &[usize],
        columns: &[usize],
        out: &mut [f64],
    ) {
        if self.rows.is_empty() {
            return self.work_out_block(setting, rows, columns, out);
        }
        let variance = setting.amplitude.powi(2);
        for (out, &place) in out.chunks_mut(columns.len()).zip(rows) {
            let row = self.row(place);
            let smooth = &row.smooth[setting.shape][..];
            let common = &row.common[..smooth.len()];
            for (covariance, &other) in out.iter_mut().zip(columns) {
                *covariance = variance * smooth[other] + common[other];
            }
        }
    }

    /// Appends the covariances of each of `rows` with every place.
    pub(super) fn append_whole_rows(&self, setting: &Setting, rows: &[usize], out: &mut Vec<f64>) {
        if self.rows.is_empty() {
            let everywhere: Vec<usize> = (0..self.points.len()).collect();
            let start = out.len();
            out.resize(start + rows.len() * everywhere.len(), 0.0);
            return self.work_out_block(setting, rows, &everywhere, &mut out[start..]);
        }
        let variance = setting.amplitude.powi(2);
        for &place in rows {
            let row = self.row(place);
            let parts = row.smooth[setting.shape].iter().zip(&row.common);
            vectorized(
                #[inline(always)]
                || out.extend(parts.map(move |(smooth, common)| variance * smooth + common)),
            );
        }
    }

    fn row(&self, place: usize) -> &Row {
        self.rows[place].get_or_init(|| self.work_out_row(place))
    }

    fn work_out_row(&self, place: usize) -> Row {
        let prior = &self.prior;
        let shapes = prior.lengthscales.values().len();
        let correlations = |shape: usize| match self.table(shape) {
            Some(table) => table.row(place),
            None => self.kernels[shape].row(&self.points, place, &self.points),
        };

        let mut common = vec![prior.level_sd.powi(2); self.points.len()];
        for tilt in &self.tilts {
            add_scaled(&mut common, tilt[place], tilt);
        }
        common[place] += prior.scatter_sd.powi(2);
        if let Some([amplitude, _]) = prior.detail {
            add_scaled(&mut common, amplitude.powi(2), &correlations(shapes));
        }
        Row {
            smooth: (0..shapes).map(correlations).collect(),
            common,
        }
    }

    fn work_out_block(
        &self,
        setting: &Setting,
        rows: &[usize],
        columns: &[usize],
        out: &mut [f64],
    ) {
        let prior = &self.prior;
        let mut parts = vec![(setting.shape, setting.amplitude)];
        if let Some([amplitude, _]) = prior.detail {
            parts.push((self.kernels.len() - 1, amplitude));
        }
        let tilts = if prior.tilt_sd > 0.0 {
            &self.tilts[..]
        } else {
            &[]
        };
        let mut pairs = self.kernels[0].pairs();

        for (number, batch) in columns.chunks(BATCH).enumerate() {
            let points = self.points.select(batch);
            let mut correlations = vec![0.0; batch.len()];
            for (out, &place) in out.chunks_mut(columns.len()).zip(rows) {
                let out = &mut out[number * BATCH..][..batch.len()];
                out.fill(prior.level_sd.powi(2));
                for &(shape, amplitude) in &parts {
                    if let Some(table) = self.table(shape) {
                        for (correlation, &other) in correlations.iter_mut().zip(batch) {
                            *correlation = table.between(place, other);
                        }
                    } else {
                        pairs.set_fan(&self.points, place, &points, 0..batch.len());
                        self.kernels[shape].covariances(&mut pairs, &mut correlations);
                    }
                    add_scaled(out, amplitude.powi(2), &correlations);
                }
                for (covariance, &other) in out.iter_mut().zip(batch) {
                    if other == place {
                        *covariance += prior.scatter_sd.powi(2);
                    }
                }
                for tilt in tilts {
                    for (covariance, &other) in out.iter_mut().zip(batch) {
                        *covariance += tilt[place] * tilt[other];
                    }
                }
            }
        }
    }
}
