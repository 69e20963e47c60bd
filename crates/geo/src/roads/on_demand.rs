//! A network as travel costs between its own nodes, each found by a search when it is asked for.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wherenext_traits::TravelCost;

use super::edge::Edge;
use super::exits::Exits;
use super::network::Roads;
use crate::travel::if_reachable;

/// Dijkstra's search, as an iterator over the nodes in order of their cost. It can stop at a limit,
/// and go on from further starts.
struct Sweep<'a> {
    exits: &'a Exits,
    limit: f64,
    /// The least cost so far from any start.
    costs: Vec<f64>,
    /// The bits of a cost that is not negative sort as the cost does.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
}

impl<'a> Sweep<'a> {
    fn new(roads: &Roads, exits: &'a Exits, start: usize, limit: f64) -> Self {
        let mut sweep = Self {
            exits,
            limit,
            costs: vec![f64::INFINITY; roads.points().len()],
            queue: BinaryHeap::new(),
        };
        sweep.offer(start, 0.0);
        sweep
    }

    fn offer(&mut self, node: usize, cost: f64) {
        if cost < self.costs[node] && cost <= self.limit {
            self.costs[node] = cost;
            self.queue.push(Reverse((cost.to_bits(), node)));
        }
    }

    fn all_costs(mut self) -> Vec<Option<f64>> {
        while self.next().is_some() {}
        self.costs.into_iter().map(if_reachable).collect()
    }

    /// Each round starts again from every stop that the last one reached. It passes only through
    /// nodes that are nearer to those than to any earlier stop, so the rounds take about one search.
    fn fewest_hops(mut self, origin: usize, can_stop: &[bool]) -> Vec<Option<u32>> {
        let mut hops = vec![None; self.costs.len()];
        hops[origin] = Some(0);
        let mut count = 0;
        while !self.queue.is_empty() {
            count += 1;
            let mut reached: Vec<usize> = self.by_ref().collect();
            reached.retain(|&node| hops[node].is_none());
            for node in reached {
                hops[node] = Some(count);
                if can_stop[node] {
                    self.offer(node, 0.0);
                }
            }
        }
        hops
    }
}

impl Iterator for Sweep<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        loop {
            let Reverse((bits, node)) = self.queue.pop()?;
            let cost = f64::from_bits(bits);
            if cost == self.costs[node] {
                for exit in self.exits.of(node) {
                    self.offer(exit.to as usize, cost + exit.cost);
                }
                return Some(node);
            }
        }
    }
}

impl Roads {
    fn outward(&self, from: usize, limit: f64) -> Sweep<'_> {
        Sweep::new(self, &self.exits, from, limit)
    }

    fn inward(&self, to: usize, limit: f64) -> Sweep<'_> {
        let entrances = self.entrances.get_or_init(|| {
            let mut reversed: Vec<Edge> = self.edges().to_vec();
            for edge in &mut reversed {
                std::mem::swap(&mut edge.from, &mut edge.to);
            }
            Exits::new(self.points().len(), &reversed)
        });
        Sweep::new(self, entrances, to, limit)
    }
}

impl TravelCost for Roads {
    fn sites(&self) -> usize {
        self.points().len()
    }

    fn cost(&self, from: usize, to: usize) -> Option<f64> {
        let mut sweep = self.outward(from, f64::INFINITY);
        sweep.find(|&node| node == to)?;
        Some(sweep.costs[to])
    }

    fn costs_from(&self, from: usize) -> Vec<Option<f64>> {
        self.outward(from, f64::INFINITY).all_costs()
    }

    fn costs_to(&self, to: usize) -> Vec<Option<f64>> {
        self.inward(to, f64::INFINITY).all_costs()
    }

    fn hops_from(&self, from: usize, longest: f64, can_stop: &[bool]) -> Vec<Option<u32>> {
        self.outward(from, longest).fewest_hops(from, can_stop)
    }

    fn hops_to(&self, to: usize, longest: f64, can_stop: &[bool]) -> Vec<Option<u32>> {
        self.inward(to, longest).fewest_hops(to, can_stop)
    }

    fn within_reach(&self, from: usize, limit: f64) -> Vec<usize> {
        let mut nodes: Vec<usize> = self.outward(from, limit).collect();
        nodes.sort_unstable();
        nodes
    }

    fn step_toward(&self, goal: usize, options: &[usize]) -> Option<usize> {
        let costs = self.costs_to(goal);
        let routes = options
            .iter()
            .filter_map(|&node| Some((node, costs[node]?)));
        let (node, _) = routes.min_by(|one, other| one.1.total_cmp(&other.1))?;
        Some(node)
    }

    fn tour(&self, start: usize, stops: &[usize]) -> Vec<usize> {
        let mut unvisited = stops.to_vec();
        let mut is_due = vec![false; self.sites()];
        for &stop in stops {
            is_due[stop] = true;
        }
        let mut route = Vec::with_capacity(stops.len());
        let mut here = start;
        while !unvisited.is_empty() {
            let mut sweep = self.outward(here, f64::INFINITY);
            let Some(nearest) = sweep.find(|&node| is_due[node]) else {
                break;
            };
            // Of stops that are equally near, the first in the list is taken.
            sweep.limit = sweep.costs[nearest];
            while sweep.next().is_some() {}
            let is_nearest = |&stop: &usize| sweep.costs[stop] == sweep.limit;
            here = unvisited.remove(unvisited.iter().position(is_nearest).unwrap_or(0));
            is_due[here] = unvisited.contains(&here);
            route.push(here);
        }
        route
    }
}
