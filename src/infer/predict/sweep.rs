//! One side of the band along neighbouring rows. Each search is local, so several starts get their chance at each row.

use super::extremes::{End, Extremes};
use super::goal::{Goal, Iterate};
use crate::work::rule;

/// As a share of the band's half-width: ends closer than this are the same.
pub const SAME: f64 = 2e-3;
/// In radii of the region: the longest Newton step by which a row goes on from its neighbour's end.
const FOLLOWING: f64 = 0.5;
/// A parameter has faded if the information on it is less by this factor.
const FADED: f64 = 100.0;

pub struct Sweep {
    /// For each row; the estimate where no search has led beyond it.
    pub ends: Vec<End>,
    goals: Vec<Goal>,
}

impl Sweep {
    /// Follows the end from row to row. `landmarks` has each row's outermost.
    pub fn new(extremes: &mut Extremes, origin: &Iterate, goals: Vec<Goal>, landmarks: &[Option<&Iterate>]) -> Sweep {
        let (rows, ends) = (goals.len(), goals.iter().map(|goal| (goal.estimate, origin.clone())).collect());
        let mut sweep = Sweep { ends, goals };
        let mut follows = vec![false; rows + 1];
        for row in 0..rows {
            follows[row] = row > 0 && extremes.step(&sweep.ends[row - 1].1, sweep.goals[row]).length < FOLLOWING;
            let start = if follows[row] { &sweep.ends[row - 1].1 } else { origin };
            sweep.search(extremes, row, start.clone());
        }
        // A run of rows began at the estimate, and may have kept to an arm that is no longer the outermost. So its last
        // row tries another start, and what any row finds is passed on both ways.
        for row in (0..rows).rev() {
            sweep.pass_on(extremes, row + 1, row);
            let is_wanted = |landmark: &&Iterate| !follows[row + 1] || has_faded(&sweep.ends[row].1, landmark);
            if let Some(landmark) = landmarks[row].filter(is_wanted).filter(|_| rule("end-from-a-landmark")) {
                sweep.search(extremes, row, landmark.clone());
            }
        }
        (1..rows).for_each(|row| sweep.pass_on(extremes, row - 1, row));
        sweep
    }

    /// Goes on from any point of the region that the searches have met, and that lies beyond a row's end.
    pub fn cover(&mut self, extremes: &mut Extremes) {
        let precision = 100.0 * extremes.fit.problem.precision();
        for row in 0..self.ends.len() {
            let (goal, end) = (self.goals[row], self.ends[row].0);
            let inside = extremes.trail.visited.iter().filter(|each| each.deviance <= (1.0 + SAME) * goal.threshold);
            let outermost = inside.reduce(|best, other| if goal.is_further(other, best) { other } else { best });
            let allowed = SAME * (end - goal.estimate).abs() + precision * end.abs();
            let beyond = outermost.filter(|outermost| goal.side * (outermost.rows[row].0 - end) > allowed);
            // A coarse solver may have found it.
            if let Some(exact) = beyond.map(|beyond| beyond.at.x.clone()).and_then(|x| extremes.evaluate(&x).ok()) {
                self.search(extremes, row, exact);
            }
        }
    }

    /// Searches from a neighbour's end, if Newton's step from there passes the row's own.
    fn pass_on(&mut self, extremes: &mut Extremes, neighbour: usize, row: usize) {
        let ((end, own), goal) = (&self.ends[row], self.goals[row]);
        let Some((_, start)) = self.ends.get(neighbour).filter(|other| other.1.at.x != own.at.x) else { return };
        let step = extremes.step(start, goal);
        let is_beyond = goal.side * (step.value - end) > SAME * (end - goal.estimate).abs();
        if is_beyond && step.length.is_finite() && rule("end-from-a-neighbour") {
            self.search(extremes, row, start.clone());
        }
    }

    fn search(&mut self, extremes: &mut Extremes, row: usize, start: Iterate) {
        let goal = self.goals[row];
        if goal.estimate.is_finite() && extremes.trail.better().is_none() {
            let found = extremes.search(&start, goal);
            if goal.side * (found.0 - self.ends[row].0) > 0.0 {
                self.ends[row] = found;
            }
        }
    }
}

/// Whether a parameter that matters at the landmark has run off at the end, where no gradient can call it back.
fn has_faded(end: &Iterate, landmark: &Iterate) -> bool {
    (0..end.at.x.len()).any(|i| FADED * end.at.curvature.diagonal(i) < landmark.at.curvature.diagonal(i))
}
