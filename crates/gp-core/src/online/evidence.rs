//! The readings so far, grouped into visits.
//!
//! A *visit* is some readings at one place, and has one row in each member's factor. The latest
//! visits are *open*: they take further readings, and EM revises their variances. Earlier ones are
//! *closed*, and their rows never change. That is what keeps a reading's cost quadratic in the visits.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// The most visits that are open. Refactoring so many takes some tens of microseconds.
const MOST_OPEN: usize = 64;
/// Visits close this many at a time, so each has had at least as many rounds of EM.
pub(super) const CLOSED_TOGETHER: usize = 32;

/// One reading that a belief has taken in.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Where it was taken.
    pub place: usize,
    /// What it read.
    pub value: f64,
    /// Its noise variance, if that was given instead of left to the noise model.
    pub known_variance: Option<f64>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Evidence {
    pub readings: Vec<Reading>,
    /// Each reading's visit.
    pub visit_of: Vec<usize>,
    /// Each visit's place.
    pub visited: Vec<usize>,
    /// How many of the visits are closed.
    pub closed: usize,
}

impl Evidence {
    /// Adds a reading to the open visit at its place, or to a new one, and returns that visit.
    pub fn push(&mut self, reading: Reading) -> usize {
        let mut open = self.closed..self.visited.len();
        let visit = open.find(|&visit| self.visited[visit] == reading.place);
        let visit = visit.unwrap_or(self.visited.len());
        if visit == self.visited.len() {
            self.visited.push(reading.place);
        }
        self.readings.push(reading);
        self.visit_of.push(visit);
        visit
    }

    pub fn is_open(&self, reading: usize) -> bool {
        self.visit_of[reading] >= self.closed
    }

    /// Closes the earliest visits if too many are open.
    pub fn close_surplus(&mut self) {
        let surplus = (self.visited.len() - self.closed).saturating_sub(MOST_OPEN);
        self.closed += surplus.next_multiple_of(CLOSED_TOGETHER);
    }

    /// How many visits are to a place that an earlier one was to.
    pub fn repeated_visits(&self) -> usize {
        let mut places = self.visited.clone();
        places.sort_unstable();
        places.dedup();
        self.visited.len() - places.len()
    }

    /// Makes one visit of all the readings at each place. If some must close, those that stay open
    /// are at the `urgent` places, and then at the ones read most lately.
    pub fn regroup(&mut self, urgent: &[usize]) {
        let mut last_read = HashMap::new();
        self.visited.clear();
        for (index, reading) in self.readings.iter().enumerate() {
            if last_read.insert(reading.place, index).is_none() {
                self.visited.push(reading.place);
            }
        }
        if self.visited.len() > MOST_OPEN {
            let priority = |place: &usize| (urgent.contains(place), last_read[place]);
            self.visited.sort_by_key(priority);
        }

        let visit_at: HashMap<usize, usize> = self.visited.iter().copied().zip(0..).collect();
        let visit_of = |reading: &Reading| visit_at[&reading.place];
        self.visit_of = self.readings.iter().map(visit_of).collect();
        self.closed = 0;
        self.close_surplus();
    }
}
