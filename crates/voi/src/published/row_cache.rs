//! Keeps the rows that are asked for most. A search scores every site once and the best few again and
//! again, and a row made alone costs a pass over the whole field.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};

use crate::Error;
use crate::value::{Network, Row};

#[derive(Default)]
pub(super) struct RowCache {
    requests: HashMap<usize, usize>,
    /// By the number of requests, and then by site.
    rows: BTreeMap<(usize, usize), Row>,
}

impl RowCache {
    /// The rows of some distinct `sites`. Up to `budget` bytes of them are kept for later. The cache is
    /// never locked during parallel work, in which this thread might take up another search.
    pub fn rows(
        cache: &Mutex<Self>,
        network: &Network<'_>,
        sites: &[usize],
        budget: usize,
    ) -> Result<Vec<Row>, Error> {
        let locked = || cache.lock().unwrap_or_else(PoisonError::into_inner);
        let mut rows: Vec<Option<Row>> = sites.iter().map(|&site| locked().request(site)).collect();
        let missing: Vec<usize> = (0..sites.len()).filter(|&at| rows[at].is_none()).collect();
        let fresh = network.rows(&missing.iter().map(|&at| sites[at]).collect::<Vec<_>>())?;
        for (at, row) in missing.into_iter().zip(fresh) {
            locked().offer(sites[at], &row, budget / network.row_bytes());
            rows[at] = Some(row);
        }
        Ok(rows.into_iter().flatten().collect())
    }

    fn request(&mut self, site: usize) -> Option<Row> {
        let requests = self.requests.entry(site).or_default();
        *requests += 1;
        let row = self.rows.remove(&(*requests - 1, site))?;
        self.rows.insert((*requests, site), row.clone());
        Some(row)
    }

    /// Keeps a row if fewer than `capacity` are kept, or else in place of one that is wanted less.
    fn offer(&mut self, site: usize, row: &Row, capacity: usize) {
        let requests = self.requests.get(&site).copied().unwrap_or(0);
        if self.rows.len() >= capacity {
            let Some(least) = self
                .rows
                .first_entry()
                .filter(|least| least.key().0 < requests)
            else {
                return;
            };
            least.remove();
        }
        self.rows.insert((requests, site), row.clone());
    }
}

#[test]
fn a_sweep_evicts_nothing_and_a_favourite_gets_in() {
    let mut cache = RowCache::default();
    let mut held = |site: usize| {
        cache
            .request(site)
            .or_else(|| {
                cache.offer(site, &Row::new(vec![site as f32]), 2);
                None
            })
            .map(|row| row[0])
    };
    assert_eq!(
        [0, 1, 2, 0, 1, 2].map(&mut held),
        [None, None, None, Some(0.0), Some(1.0), None]
    );
    assert_eq!(
        [2, 2, 1, 0].map(&mut held),
        [None, Some(2.0), Some(1.0), None]
    );
}
