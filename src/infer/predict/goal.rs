//! An end of a band that is sought, and the points on the way to it.

use crate::optimise::Evaluation;

/// As a share of the band's half-width: ends closer than this are the same.
pub const SAME: f64 = 2e-3;

/// A point, with the prediction and its gradient at every row of a forecast.
#[derive(Clone)]
pub struct Iterate {
    pub at: Evaluation,
    pub deviance: f64,
    pub rows: Vec<(f64, Vec<f64>)>,
}

/// Where a search has put an end.
pub struct End {
    pub value: f64,
    /// The last on the way, from which the end is at most a short step.
    pub iterate: Iterate,
    /// The search was still gaining when its rounds ran out.
    pub is_unfinished: bool,
}

impl End {
    pub fn new(value: f64, iterate: Iterate) -> End {
        End { value, iterate, is_unfinished: false }
    }
}

/// Which end of which row, at which threshold.
#[derive(Clone, Copy)]
pub struct Goal {
    pub row: usize,
    /// -1 for the lower end, and 1 for the upper.
    pub side: f64,
    pub threshold: f64,
    pub estimate: f64,
    /// The distance from the estimate beyond which the prediction is far from linear in the parameters. It may be infinite.
    pub knee: f64,
}

impl Goal {
    /// From the estimate, towards the end.
    pub fn distance(&self, value: f64) -> f64 {
        self.side * (value - self.estimate)
    }

    /// The distance up to the knee, and from there on its logarithm. That has the same extremes, and they are minima of a
    /// Lagrangian even where the prediction grows exponentially.
    pub fn gain(&self, value: f64) -> f64 {
        let distance = self.distance(value);
        if distance > self.knee { self.knee * (1.0 + (distance / self.knee).ln()) } else { distance }
    }

    /// Of the gain, by the distance.
    pub fn slope(&self, value: f64) -> f64 {
        if self.distance(value) > self.knee { self.knee / self.distance(value) } else { 1.0 }
    }

    /// Whether a value passes an end by more than a share of that end's distance from the estimate.
    pub fn passes(&self, value: f64, end: &End, share: f64) -> bool {
        self.side * (value - end.value) > share * (end.value - self.estimate).abs()
    }

    pub fn is_further(&self, iterate: &Iterate, than: &Iterate) -> bool {
        self.side * (iterate.rows[self.row].0 - than.rows[self.row].0) > 0.0
    }
}
