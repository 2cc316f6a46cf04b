//! One side of the band along neighbouring rows. Each search is local, so several starts get their chance at each row.

use std::cell::OnceCell;

use itertools::Itertools;

use super::band::Band;
use super::extremes::Extremes;
use super::goal::{End, Goal, Iterate, SAME};
use super::landmarks::Landmark;
use super::newton::Step;
use super::valleys::Valleys;
use crate::infer::fit::Information;
use crate::optimise::Coordinate;
use crate::work::rule;

/// In radii of the region: the longest Newton step by which a row goes on from its neighbour's end.
const FOLLOWING: f64 = 0.5;
/// A parameter has faded if the information on it is less by this factor.
const FADED: f64 = 100.0;
/// Starts in other arms of the region.
const ARMS: usize = 4;

/// Where searches begin, other than at a neighbour's end.
pub struct Starts<'a> {
    pub origin: &'a Iterate,
    /// For each row, the landmark at which the prediction goes furthest.
    pub outermost: Vec<Option<&'a Iterate>>,
    /// All landmarks. Each has its predictions, once they are solved.
    pub landmarks: &'a [(&'a Landmark, OnceCell<Option<Vec<Band>>>)],
    /// A search from another arm follows only where a [scout](Extremes::scout) has passed the end.
    pub scouts: bool,
    /// At the estimate.
    pub information: &'a Information,
}

pub struct Sweep {
    /// For each row; the estimate where no search has led beyond it.
    pub ends: Vec<End>,
    goals: Vec<Goal>,
}

impl Sweep {
    /// Follows the end from row to row.
    pub fn new(extremes: &mut Extremes, goals: Vec<Goal>, starts: &Starts, valleys: &mut [Valleys]) -> Sweep {
        let (rows, ends) =
            (goals.len(), goals.iter().map(|goal| End::new(goal.estimate, starts.origin.clone())).collect());
        let mut sweep = Sweep { ends, goals };
        let mut follows = Vec::new();
        for row in 0..rows {
            let before = sweep.ends[..row].last().map(|end| &end.iterate);
            let before = before.filter(|before| extremes.step(before, sweep.goals[row]).in_radii < FOLLOWING);
            follows.push(before.is_some());
            sweep.search(extremes, row, before.unwrap_or(starts.origin).clone());
        }
        // A run of rows began at the estimate, and may have kept to an arm that is no longer the outermost. So its last
        // row tries other starts, and what any row finds is passed on both ways.
        for row in (0..rows).rev() {
            sweep.pass_on(extremes, starts.information, row + 1, row);
            let is_last = follows.get(row + 1) != Some(&true);
            let is_wanted = |landmark: &&Iterate| {
                is_last || has_faded(&extremes.coordinates_for_row(row), &sweep.ends[row].iterate, landmark)
            };
            if let Some(landmark) = starts.outermost[row].filter(is_wanted).filter(|_| rule("end-from-a-landmark")) {
                sweep.search(extremes, row, landmark.clone());
            }
            for valleys in valleys.iter_mut().filter(|_| rule("end-on-a-lattice")) {
                for x in valleys.starts(extremes, sweep.goals[row], &sweep.ends[row]) {
                    sweep.search_at(extremes, row, &x);
                }
            }
            if is_last {
                sweep.search_other_arms(extremes, row, starts);
            }
        }
        (1..rows).for_each(|row| sweep.pass_on(extremes, starts.information, row - 1, row));
        sweep
    }

    /// Goes on from any point of the region that the searches have met, and that lies beyond a row's end.
    pub fn cover(&mut self, extremes: &mut Extremes) {
        let precision = 100.0 * extremes.fit.problem.precision();
        for row in 0..self.ends.len() {
            let (goal, end) = (self.goals[row], self.ends[row].value);
            let inside = extremes.trail.visited.iter().filter(|each| each.deviance <= (1.0 + SAME) * goal.threshold);
            let outermost = inside.reduce(|best, other| if goal.is_further(other, best) { other } else { best });
            let allowed = SAME * (end - goal.estimate).abs() + precision * end.abs();
            let beyond = outermost.filter(|outermost| goal.side * (outermost.rows[row].0 - end) > allowed);
            // A coarse solver may have found it, so it is evaluated again.
            if let Some(x) = beyond.map(|beyond| beyond.at.x.clone()) {
                self.search_at(extremes, row, &x);
            }
        }
    }

    /// Searches from a neighbour's end, if that lies apart from the row's own, or Newton's step from there passes it.
    fn pass_on(&mut self, extremes: &mut Extremes, information: &Information, neighbour: usize, row: usize) {
        let (end, goal) = (&self.ends[row], self.goals[row]);
        let start = self.ends.get(neighbour).map(|other| &other.iterate);
        let Some(start) = start.filter(|start| start.at.x != end.iterate.at.x) else { return };
        let is_apart = information.are_apart(&extremes.coordinates_for_row(row), &end.iterate.at.x, &start.at.x);
        let is_beyond = |step: Step| goal.passes(step.value, end, SAME) && step.in_radii.is_finite();
        if (is_apart || is_beyond(extremes.step(start, goal))) && rule("end-from-a-neighbour") {
            self.search(extremes, row, start.clone());
        }
    }

    /// Searches from the landmarks with the lowest Lagrangian that lie apart from the end and from each other.
    fn search_other_arms(&mut self, extremes: &mut Extremes, row: usize, starts: &Starts) {
        let (end, goal, coordinates) =
            (self.ends[row].iterate.clone(), self.goals[row], extremes.coordinates_for_row(row));
        let (multiplier, problem) = (extremes.step(&end, goal).multiplier, &extremes.fit.problem);
        let lagrangian = |k: usize| {
            let (Landmark { x, deviance }, rows) =
                Some(&starts.landmarks[k]).filter(|each| each.0.deviance <= goal.threshold)?;
            let rows = rows.get_or_init(|| extremes.forecast.bands(&problem.values(x), None).ok()).as_ref()?;
            Some(0.5 * deviance - multiplier * goal.distance(rows[row].mean[0]))
        };
        let points = starts.landmarks.iter().map(|each| &each.0.x[..]);
        let lowest = starts.information.lowest_apart(&coordinates, &end.at.x, points, lagrangian, ARMS);
        for x in lowest.into_iter().filter(|_| rule("end-in-another-arm")) {
            if !starts.scouts {
                self.search_at(extremes, row, x);
            } else if let Some(x) = extremes.scout(x, goal, &self.ends[row], multiplier) {
                self.search_at(extremes, row, &x);
            }
        }
    }

    fn search_at(&mut self, extremes: &mut Extremes, row: usize, x: &[f64]) {
        if let Ok(start) = extremes.evaluate(x) {
            self.search(extremes, row, start);
        }
    }

    fn search(&mut self, extremes: &mut Extremes, row: usize, start: Iterate) {
        let goal = self.goals[row];
        if goal.estimate.is_finite() && extremes.trail.better().is_none() {
            // On a tie the earlier end stays, since the later may lie on a bound that does not limit it.
            let (found, end) = (extremes.search(&start, goal), &mut self.ends[row]);
            if goal.passes(found.value, end, 0.1 * SAME) {
                *end = found;
            } else if end.value == goal.estimate {
                end.is_unfinished |= found.is_unfinished;
            }
        }
    }
}

/// Whether a parameter that matters at the landmark has run off at the end, where no gradient can call it back.
fn has_faded(coordinates: &[Coordinate], end: &Iterate, landmark: &Iterate) -> bool {
    let mut moving = coordinates.iter().positions(|c| c.moves);
    moving.any(|i| FADED * end.at.curvature.diagonal(i) < landmark.at.curvature.diagonal(i))
}
