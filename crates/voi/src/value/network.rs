//! Each member of a field against a line, for valuing one reading at a time. Some readings may have
//! been ordered already, but not seen: variances shrink, but the means stay where they are.

use std::sync::Arc;

use rayon::prelude::*;
use wherenext_numerics::slice::{add_scaled, normal_cdf};
use wherenext_numerics::{map_over, vectorized};

use super::forecast::Forecast;
use crate::error::in_order;
use crate::field::{Conditioning, Field, Gaussian, Innovation, Pick};
use crate::loss::sharpening;
use crate::{Error, Sensor, Threshold};

/// A site's correlation with each area, member after member.
pub(crate) type Row = Arc<Vec<f32>>;

/// Sites are taken enough at a time for fast matrix products, unless their rows would pass this size.
const SITES_AT_ONCE: usize = 640;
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
    /// The place of each reading ordered so far, and its area if it has one.
    picks: Vec<(usize, Option<usize>)>,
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

    /// A further reading at one `place`, which has this `row`.
    pub fn site(&self, place: usize, row: &Row) -> Result<Site, Error> {
        Ok(self.sites(&[place], std::slice::from_ref(row))?.remove(0))
    }

    /// Further readings at some `places`, which have these `rows`.
    fn sites(&self, places: &[usize], rows: &[Row]) -> Result<Vec<Site>, Error> {
        // A site's row has its correlations with the picks that are areas. The field gives the rest.
        let outside = self.picks.iter().filter(|(_, area)| area.is_none());
        let outside: Vec<usize> = outside.map(|&(place, _)| place).collect();
        let of_member = |member: &Member<'_>| {
            let signal = |&(place, _): &(usize, _)| member.gaussian.signal(self.pick_at(place));
            let signals: Vec<f64> = self.picks.iter().map(signal).collect();
            Ok((signals, member.gaussian.correlations(places, &outside)?))
        };
        let of_members = in_order(self.members.par_iter().map(of_member))?;

        let site = |(at, (&place, row)): (usize, (&usize, &Row))| {
            let pick = self.pick_at(place);
            let mut means = Vec::with_capacity(self.members.len());
            let mut sds = Vec::with_capacity(self.members.len());
            let mut members = Vec::with_capacity(self.members.len());
            for (number, member) in self.members.iter().enumerate() {
                let (signals, with_outside) = &of_members[number];
                let mut with_outside = with_outside[at * outside.len()..].iter();
                let signal = member.gaussian.signal(pick);
                let with_pick = |(&(_, area), other_signal): (&(usize, Option<usize>), &f64)| {
                    let correlation = match area {
                        Some(area) => f64::from(row[number * self.places.len() + area]),
                        None => with_outside.next().copied().unwrap_or(0.0),
                    };
                    signal * other_signal * correlation
                };
                let with_picks = self.picks.iter().zip(signals).map(with_pick).collect();
                let innovation = member.conditioning.innovation(with_picks);
                means.push(member.gaussian.means[place]);
                sds.push(member.gaussian.reading_sd(pick) * innovation.sd);
                members.push((signal, innovation));
            }
            Site {
                place,
                forecast: Forecast::new(&self.weights, means, sds),
                members,
            }
        };
        Ok(places.par_iter().zip(rows).enumerate().map(site).collect())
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
            let each = self.sites(batch, &rows)?.into_par_iter().zip(&rows);
            let done = each.map_init(S::default, |scratch, (site, row)| work(scratch, &site, row));
            results.par_extend(done);
        }
        Ok(results)
    }

    /// Writes how far a surprise of one standard deviation at `site` moves each area, in one member.
    pub fn loadings(&self, site: &Site, row: &[f32], member: usize, out: &mut [f32]) {
        let (signal, innovation) = &site.members[member];
        write_scaled(self.side * signal, &row[member * out.len()..], out);
        let conditioning = &self.members[member].conditioning;
        conditioning.load(std::slice::from_ref(innovation), out);
    }

    /// Orders the reading at `site`, which has this `row`.
    pub fn pick(&mut self, site: Site, row: &[f32]) {
        let width = self.places.len();
        let each = self.members.par_iter_mut().zip(site.members).enumerate();
        each.for_each(|(number, (member, (signal, innovation)))| {
            let mut correlations = vec![0.0; width];
            write_scaled(
                self.side * signal,
                &row[number * width..],
                &mut correlations,
            );
            member.conditioning.push(innovation, &correlations);
        });
        let area = self.places.iter().position(|&place| place == site.place);
        self.picks.push((site.place, area));
    }
}

/// Fills `out` with `factor` times the first of some `correlations`.
fn write_scaled(factor: f64, correlations: &[f32], out: &mut [f32]) {
    let factor = factor as f32;
    vectorized(
        #[inline(always)]
        || map_over([correlations], [out], move |[entry], _| [factor * entry]),
    );
}
