//! Each member of a field against a line, for valuing one reading at a time. Some readings may have
//! been ordered already, but not seen: variances shrink, but the means stay where they are.

use std::sync::Arc;

use rayon::prelude::*;
use wherenext_numerics::slice::{add_scaled, normal_cdf};

use super::forecast::Forecast;
use crate::error::in_order;
use crate::field::{Conditioning, Field, Gaussian, Innovation, Pick};
use crate::loss::sharpening;
use crate::{Error, Sensor, Threshold};

/// A site's correlation with each area, member after member.
pub(crate) type Row = Arc<Vec<f32>>;

/// Sites are taken enough at a time for fast matrix products, unless their rows would pass this size.
const SITES_AT_ONCE: usize = 256;
const BYTES_AT_ONCE: usize = 192 << 20;

pub(crate) struct Network<'a> {
    /// The places whose calls are in play. An *area* is a position in this list.
    pub places: Vec<usize>,
    pub weights: Vec<f64>,
    pub members: Vec<Member<'a>>,
    /// The instrument of every reading.
    pub sensor: Sensor,
    /// 1 if beyond the line is above it, and −1 if below.
    side: f64,
    picks: Vec<usize>,
}

pub(crate) struct Member<'a> {
    pub gaussian: Gaussian<'a>,
    /// How many standard deviations beyond the line each area is.
    pub scores: Vec<f32>,
    pub conditioning: Conditioning<f32>,
}

/// A further reading.
pub(crate) struct Site {
    pub place: usize,
    pub forecast: Forecast,
    /// In each member, its correlation with the field there, and what the picks leave of it.
    members: Vec<(f64, Innovation)>,
}

impl<'a> Network<'a> {
    /// Every member of a field, with the threshold's line on its latent scale.
    pub fn new(field: &'a Field<'a>, threshold: &Threshold, places: Vec<usize>) -> Self {
        let weights = field.marginals.weights.iter().enumerate();
        let members = weights.map(|(member, &weight)| (weight, field.member(member)));
        Self::of(members.collect(), threshold, places)
    }

    /// Any Gaussians, each with its weight.
    pub fn of(
        members: Vec<(f64, Gaussian<'a>)>,
        threshold: &Threshold,
        places: Vec<usize>,
    ) -> Self {
        let member = |(weight, gaussian): (f64, Gaussian<'a>)| {
            let score = |&at: &usize| threshold.score(gaussian.means[at], gaussian.variances[at]);
            let member = Member {
                scores: places.iter().map(|place| score(place) as f32).collect(),
                conditioning: Conditioning::new(places.len()),
                gaussian,
            };
            (weight, member)
        };
        let (weights, members) = members.into_iter().map(member).unzip();
        Self {
            places,
            weights,
            members,
            sensor: Sensor::default(),
            side: threshold.side(),
            picks: Vec::new(),
        }
    }

    /// Each area's probability of being beyond the line.
    pub fn probabilities(&self) -> Vec<f64> {
        let mut probabilities = vec![0.0; self.places.len()];
        for (member, &weight) in self.members.iter().zip(&self.weights) {
            let each = member.scores.iter().zip(member.conditioning.explained());
            let sharpened = each.map(|(score, &share)| f64::from(score * sharpening(share)));
            let mut chances: Vec<f64> = sharpened.collect();
            normal_cdf(&mut chances);
            add_scaled(&mut probabilities, weight, &chances);
        }
        probabilities
    }

    pub fn row_bytes(&self) -> usize {
        (self.members.len() * self.places.len() * size_of::<f32>()).max(1)
    }

    pub fn rows(&self, sites: &[usize]) -> Result<Vec<Row>, Error> {
        let width = self.places.len();
        let mut rows = vec![vec![0.0; self.members.len() * width]; sites.len()];
        let mut by_member: Vec<Vec<&mut [f32]>> = self.members.iter().map(|_| Vec::new()).collect();
        for row in &mut rows {
            for (parts, part) in by_member.iter_mut().zip(row.chunks_mut(width.max(1))) {
                parts.push(part);
            }
        }

        let fill = |(parts, member): (Vec<&mut [f32]>, &Member<'_>)| {
            let block = member.gaussian.correlations(sites, &self.places)?;
            for (part, correlations) in parts.into_iter().zip(block.chunks(width.max(1))) {
                for (single, &double) in part.iter_mut().zip(correlations) {
                    *single = double as f32;
                }
            }
            Ok(())
        };
        in_order(by_member.into_par_iter().zip(&self.members).map(fill))?;
        Ok(rows.into_iter().map(Arc::new).collect())
    }

    fn pick_at(&self, site: usize) -> Pick {
        let sensor = self.sensor;
        Pick { site, sensor }
    }

    /// One member's correlations between a reading at each of `places` and those at the picks.
    fn with_picks(&self, member: &Member<'_>, places: &[usize]) -> Result<Vec<Vec<f64>>, Error> {
        let signal = |&site: &usize| member.gaussian.signal(self.pick_at(site));
        let of_picks: Vec<f64> = self.picks.iter().map(signal).collect();
        let block = member.gaussian.correlations(&self.picks, places)?;
        let of_place = |(at, place): (usize, &usize)| {
            let own = signal(place);
            let each = of_picks.iter().enumerate();
            each.map(|(pick, other)| own * other * block[pick * places.len() + at])
                .collect()
        };
        Ok(places.iter().enumerate().map(of_place).collect())
    }

    pub fn sites(&self, places: &[usize]) -> Result<Vec<Site>, Error> {
        let with_picks = self
            .members
            .par_iter()
            .map(|member| self.with_picks(member, places));
        let with_picks = in_order(with_picks)?;

        let site = |(at, &place): (usize, &usize)| {
            let pick = self.pick_at(place);
            let [mut means, mut sds] = [Vec::new(), Vec::new()];
            let mut members = Vec::with_capacity(self.members.len());
            for (member, with_picks) in self.members.iter().zip(&with_picks) {
                let innovation = member.conditioning.innovation(with_picks[at].clone());
                means.push(member.gaussian.means[place]);
                sds.push(member.gaussian.reading_sd(pick) * innovation.sd);
                members.push((member.gaussian.signal(pick), innovation));
            }
            Site {
                place,
                forecast: Forecast::new(&self.weights, means, sds),
                members,
            }
        };
        Ok(places.par_iter().enumerate().map(site).collect())
    }

    /// Applies `work` to each of `places` in parallel, a batch at a time. `rows` is asked for each
    /// batch's rows, with the number of places already done.
    pub fn map_sites<S: Default, R: Send>(
        &self,
        places: &[usize],
        mut rows: impl FnMut(&[usize], usize) -> Result<Vec<Row>, Error>,
        work: impl Fn(&mut S, &Site, &Row) -> R + Sync,
    ) -> Result<Vec<R>, Error> {
        let mut results = Vec::with_capacity(places.len());
        for batch in places.chunks((BYTES_AT_ONCE / self.row_bytes()).clamp(1, SITES_AT_ONCE)) {
            let rows = rows(batch, results.len())?;
            let each = self.sites(batch)?.into_par_iter().zip(&rows);
            let done = each.map_init(S::default, |scratch, (site, row)| work(scratch, &site, row));
            results.par_extend(done);
        }
        Ok(results)
    }

    /// Writes the correlations of a reading with being beyond the line, in one member.
    fn signed(&self, signal: f64, row: &[f32], member: usize, out: &mut [f32]) {
        out.fill(0.0);
        add_scaled(
            out,
            (self.side * signal) as f32,
            &row[member * out.len()..][..out.len()],
        );
    }

    /// Writes how far a surprise of one standard deviation at `site` moves each area, in one member.
    pub fn loadings(&self, site: &Site, row: &[f32], member: usize, out: &mut [f32]) {
        let (signal, innovation) = &site.members[member];
        self.signed(*signal, row, member, out);
        let conditioning = &self.members[member].conditioning;
        conditioning.load(std::slice::from_ref(innovation), out);
    }

    /// Orders a reading at `place`, which has this `row`.
    pub fn pick(&mut self, place: usize, row: &[f32]) -> Result<(), Error> {
        let with_picks = self
            .members
            .par_iter()
            .map(|member| self.with_picks(member, &[place]));
        let mut correlations = vec![0.0; self.places.len()];
        for (number, with_picks) in in_order(with_picks)?.into_iter().enumerate() {
            let signal = self.members[number].gaussian.signal(self.pick_at(place));
            self.signed(signal, row, number, &mut correlations);
            let conditioning = &mut self.members[number].conditioning;
            conditioning.extend(1, |_| with_picks[0].clone(), &correlations);
        }
        self.picks.push(place);
        Ok(())
    }
}
