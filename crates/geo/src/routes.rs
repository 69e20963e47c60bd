//! Shortest paths. petgraph's Dijkstra keeps its costs in a hash map and returns no edges, so this
//! one runs on flat arrays.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wherenext_traits::check;

use crate::{Error, Roads, TravelTable};

/// The cheapest way from one node to another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Route {
    /// The nodes passed, both ends included.
    pub nodes: Vec<usize>,
    /// The edges driven, as positions in [`Roads::edges`].
    pub edges: Vec<usize>,
    /// The sum of their costs.
    pub cost: f64,
}

impl Roads {
    /// Dijkstra's search. Shows `improved` each node, and the edge by which it was last reached more
    /// cheaply. Ends once `finished` says so of a node whose cost is final.
    fn search(
        &self,
        start: usize,
        mut improved: impl FnMut(usize, usize),
        mut finished: impl FnMut(usize) -> bool,
    ) -> Vec<f64> {
        let mut costs = vec![f64::INFINITY; self.points().len()];
        costs[start] = 0.0;
        // The bits of floats that are not negative sort as the floats do.
        let entry = |cost: f64, node: usize| Reverse(u128::from(cost.to_bits()) << 64 | node as u128);
        let mut frontier = BinaryHeap::from([entry(0.0, start)]);
        while let Some(Reverse(bits)) = frontier.pop() {
            let (cost, node) = (f64::from_bits((bits >> 64) as u64), bits as u64 as usize);
            if cost > costs[node] {
                continue;
            }
            if finished(node) {
                break;
            }
            for exit in self.exits(node) {
                let (to, through) = (exit.to as usize, cost + exit.cost);
                if through < costs[to] {
                    costs[to] = through;
                    improved(to, exit.edge as usize);
                    frontier.push(entry(through, to));
                }
            }
        }
        costs
    }

    /// The cost of getting to each node, or `None` where there is no route.
    pub fn costs_from(&self, start: usize) -> Result<Vec<Option<f64>>, Error> {
        check::count("start", start, 0..=self.points().len() - 1)?;
        Ok(self.search(start, |_, _| {}, |_| false).into_iter().map(|cost| cost.is_finite().then_some(cost)).collect())
    }

    /// The cheapest route, or `None` if there is none. Fails only on a node that does not exist.
    pub fn route(&self, from: usize, to: usize) -> Result<Option<Route>, Error> {
        check::indices("the route's ends", &[from, to], self.points().len())?;
        let mut arrivals = vec![0; self.points().len()];
        let cost = self.search(from, |node, edge| arrivals[node] = edge, |node| node == to)[to];
        if cost.is_infinite() {
            return Ok(None);
        }
        let (mut route, mut here) = (Route { nodes: vec![to], edges: Vec::new(), cost }, to);
        while here != from {
            let edge = self.edges()[arrivals[here]];
            route.edges.push(arrivals[here]);
            here = if edge.to == here { edge.from } else { edge.to };
            route.nodes.push(here);
        }
        route.nodes.reverse();
        route.edges.reverse();
        Ok(Some(route))
    }

    /// The travel costs among some `nodes`, which become sites 0, 1 and so on. It takes one search
    /// for each, on the current rayon pool.
    pub fn between(&self, nodes: &[usize]) -> Result<TravelTable, Error> {
        check::count("the number of nodes", nodes.len(), 1..=TravelTable::MOST_SITES)?;
        check::indices("nodes", nodes, self.points().len())?;
        let mut wanted = vec![false; self.points().len()];
        nodes.iter().for_each(|&node| wanted[node] = true);
        let distinct = wanted.iter().filter(|&&wanted| wanted).count();
        let mut costs = vec![0.0; nodes.len() * nodes.len()];
        costs.par_chunks_mut(nodes.len()).zip(nodes).for_each(|(row, &start)| {
            let mut left = distinct;
            let all_found = |node: usize| {
                left -= usize::from(wanted[node]);
                left == 0
            };
            let all = self.search(start, |_, _| {}, all_found);
            row.iter_mut().zip(nodes).for_each(|(cost, &node)| *cost = all[node]);
        });
        Ok(TravelTable { sites: nodes.len(), costs })
    }
}
