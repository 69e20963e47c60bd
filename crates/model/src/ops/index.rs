/// Which entry of a source each entry of a gathered array comes from.
pub(crate) struct Index {
    sources: Vec<u32>,
    /// For each source entry, the places that it went to; empty unless each goes to many. Adding
    /// into the same few entries in turn would make every addition wait for the one before.
    destinations: Vec<Vec<u32>>,
}

impl Index {
    pub fn new(indices: &[usize], source_len: usize) -> Self {
        let mut destinations = vec![Vec::new(); if indices.len() >= 24 * source_len { source_len } else { 0 }];
        if !destinations.is_empty() {
            indices.iter().zip(0..).for_each(|(&source, place)| destinations[source].push(place));
        }
        Self { sources: indices.iter().map(|&index| index as u32).collect(), destinations }
    }

    #[inline(always)]
    pub fn sources(&self) -> &[u32] {
        &self.sources
    }

    /// Writes, for each source entry, the sum of `values` at the places that it went to.
    pub fn sum_by_source(&self, values: &[f64], sums: &mut [f64]) {
        if self.destinations.is_empty() {
            sums.fill(0.0);
            self.sources.iter().zip(values).for_each(|(&source, value)| sums[source as usize] += value);
        }
        for (sum, places) in sums.iter_mut().zip(&self.destinations) {
            let (fours, rest) = places.as_chunks::<4>();
            let lanes =
                fours.iter().fold([0.0; 4], |lanes, four| [0, 1, 2, 3].map(|k| lanes[k] + values[four[k] as usize]));
            *sum = rest
                .iter()
                .fold((lanes[0] + lanes[1]) + (lanes[2] + lanes[3]), |sum, &place| sum + values[place as usize]);
        }
    }
}
