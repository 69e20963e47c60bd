use std::collections::VecDeque;

/// What it costs to travel between sites: kilometres of road, say, or minutes.
///
/// Sites are numbered from 0, and indices passed in are always in range. A cost is finite and not
/// negative, is 0 from a site to itself, and may differ by direction.
///
/// ```
/// use wherenext_traits::TravelCost;
///
/// /// Ten landings, 2 km apart, on a river too fast to go up.
/// struct River;
///
/// impl TravelCost for River {
///     fn sites(&self) -> usize { 10 }
///
///     fn cost(&self, from: usize, to: usize) -> Option<f64> {
///         to.checked_sub(from).map(|landings| 2.0 * landings as f64)
///     }
/// }
///
/// let near = River.within_reach(3, 5.0);
/// assert_eq!(near, [3, 4, 5]);
/// assert_eq!(River.step_toward(9, &near), Some(5));
/// assert_eq!(River.tour(3, &[8, 1, 6]), [6, 8]);
/// ```
#[doc(alias = "distance matrix")]
pub trait TravelCost: Sync {
    /// The number of sites.
    fn sites(&self) -> usize;

    /// The cost of the cheapest way from one site to another, or `None` if there is none.
    fn cost(&self, from: usize, to: usize) -> Option<f64>;

    /// The cost of getting from one site to each.
    fn costs_from(&self, from: usize) -> Vec<Option<f64>> {
        (0..self.sites()).map(|to| self.cost(from, to)).collect()
    }

    /// The cost of getting from each site to one.
    fn costs_to(&self, to: usize) -> Vec<Option<f64>> {
        (0..self.sites()).map(|from| self.cost(from, to)).collect()
    }

    /// The fewest hops from one site to each, or `None` where no chain of them leads. A hop costs at
    /// most `longest`, and a chain stops on its way only at sites for which `can_stop` is true.
    ///
    /// This may try every pair of sites. Costs that know which sites are near can do with less.
    fn hops_from(&self, from: usize, longest: f64, can_stop: &[bool]) -> Vec<Option<u32>> {
        fewest_hops(from, can_stop, |near, far| {
            self.cost(near, far).is_some_and(|cost| cost <= longest)
        })
    }

    /// Likewise, the fewest hops from each site to one.
    fn hops_to(&self, to: usize, longest: f64, can_stop: &[bool]) -> Vec<Option<u32>> {
        fewest_hops(to, can_stop, |near, far| {
            self.cost(far, near).is_some_and(|cost| cost <= longest)
        })
    }

    /// The sites that cost at most `limit` to get to, in increasing order of index.
    fn within_reach(&self, from: usize, limit: f64) -> Vec<usize> {
        (0..self.sites())
            .filter(|&to| self.cost(from, to).is_some_and(|cost| cost <= limit))
            .collect()
    }

    /// The one of `options` from which `goal` is cheapest to get to; the first of any that tie.
    fn step_toward(&self, goal: usize, options: &[usize]) -> Option<usize> {
        let best = position_of_cheapest(options, |option| self.cost(option, goal))?;
        Some(options[best])
    }

    /// An order in which to visit `stops`, going each time to the nearest that is left.
    ///
    /// The tour ends when none of those can be reached.
    fn tour(&self, start: usize, stops: &[usize]) -> Vec<usize> {
        let mut unvisited = stops.to_vec();
        let mut route = Vec::with_capacity(stops.len());
        let mut here = start;
        while let Some(nearest) = position_of_cheapest(&unvisited, |stop| self.cost(here, stop)) {
            here = unvisited.remove(nearest);
            route.push(here);
        }
        route
    }
}

/// A breadth-first search that tries only the sites not yet reached, and so stores no graph.
fn fewest_hops(
    origin: usize,
    can_stop: &[bool],
    is_hop: impl Fn(usize, usize) -> bool,
) -> Vec<Option<u32>> {
    let mut hops = vec![None; can_stop.len()];
    let mut unreached: Vec<usize> = (0..hops.len()).filter(|&site| site != origin).collect();
    let mut queue = VecDeque::from([(origin, 0)]);
    while let Some((near, count)) = queue.pop_front() {
        hops[near] = Some(count);
        if near == origin || can_stop[near] {
            let reached = unreached.extract_if(.., |far| is_hop(near, *far));
            queue.extend(reached.map(|far| (far, count + 1)));
        }
    }
    hops
}

/// The position in `sites` of the first with the least cost, or `None` if none has a cost.
fn position_of_cheapest(sites: &[usize], cost_of: impl Fn(usize) -> Option<f64>) -> Option<usize> {
    let mut cheapest = None;
    let mut least_cost = f64::INFINITY;
    for (position, &site) in sites.iter().enumerate() {
        let Some(cost) = cost_of(site) else {
            continue;
        };
        if cheapest.is_none() || cost.total_cmp(&least_cost).is_lt() {
            cheapest = Some(position);
            least_cost = cost;
        }
    }
    cheapest
}
