//! Newton's step towards the extreme of a prediction over a confidence region (after Venzon and Moolgavkar 1988).

use itertools::Itertools;

use super::goal::{Goal, Iterate};
use crate::numeric::{Arrow, add_scaled, difference, dot};
use crate::optimise::{Coordinate, Evaluation, Subproblem, bfgs_update, secant};
use crate::work::rule;

/// Of the iterates nearby, the latest so many correct the curvature.
const MEMORY: usize = 12;
/// They are sought among the latest so many of all.
const HORIZON: usize = 500;
/// Secants from further away than this, in radii of the region or in sizes, describe the curvature somewhere else.
const NEAR: f64 = 0.3;
/// A secant that is shorter than this, in radii, shows only the solver's error.
const SHORTEST: f64 = 5e-4;

/// Where the quadratic model at an iterate puts an end.
pub struct Step {
    pub x: Vec<f64>,
    pub value: f64,
    /// Its length in radii of the region; infinite if the step does not reach its boundary.
    pub in_radii: f64,
    /// Its length in the parameters' own sizes.
    pub in_sizes: f64,
    /// `μ`; only the last that was tried, if the step does not reach the boundary.
    pub multiplier: f64,
}

/// Maximises a linear prediction over the region of a quadratic deviance.
pub struct Newton {
    pub coordinates: Vec<Coordinate>,
    subproblem: Subproblem,
}

impl Newton {
    pub fn new(coordinates: Vec<Coordinate>) -> Self {
        Newton { coordinates, subproblem: Subproblem::default() }
    }

    /// Of the parameters, where the latest step began.
    pub fn sizes(&self) -> &[f64] {
        &self.subproblem.size
    }

    /// The length of a step in those sizes.
    pub fn size_of(&self, step: &[f64]) -> f64 {
        let moving = self.coordinates.iter().positions(|c| c.moves);
        moving.map(|i| (step[i] / self.sizes()[i]).powi(2)).sum::<f64>().sqrt()
    }

    /// On the Fisher information, with BFGS updates for the `visited` iterates nearby.
    ///
    /// The information knows nothing of how the model or the prediction bends, which the secants of the Lagrangian
    /// `cost - μ side prediction` do. Every iterate has the gradients of all rows, so those of one row serve the next.
    pub fn step(&mut self, from: &Iterate, goal: Goal, visited: &[Iterate]) -> Step {
        let information = &from.at.curvature;
        let plain = self.step_on(information, from, goal);
        if !(information.takes_secants() && plain.multiplier.is_normal()) {
            return plain;
        }
        let change = |from: &[f64], to: &[f64]| secant(from, to, &self.coordinates).collect_vec();
        let is_near = |other: &&Iterate| {
            let step = difference(&other.at.x, &from.at.x);
            self.size_of(&step) < NEAR && information.quadratic(&step) < NEAR * NEAR * goal.threshold
        };
        let (nearby, mut corrected) =
            (visited.iter().rev().take(HORIZON).filter(is_near).take(MEMORY).collect_vec(), None);
        for (a, b) in nearby.into_iter().rev().tuple_windows() {
            let (s, mut y) = (change(&a.at.x, &b.at.x), change(&a.at.gradient, &b.at.gradient));
            add_scaled(&mut y, -goal.side * plain.multiplier, &change(&a.rows[goal.row].1, &b.rows[goal.row].1));
            let seen = dot(&s, &y);
            if seen.is_finite() && seen.max(information.quadratic(&s)) > SHORTEST * SHORTEST * goal.threshold {
                bfgs_update(corrected.get_or_insert_with(|| information.clone()), &s, &y, &mut Vec::new());
            }
        }
        corrected.filter(|_| rule("secants-along-the-band")).map_or(plain, |h| self.step_on(&h, from, goal))
    }

    /// The multiplier that takes the quadratic to the threshold is found by the secant method.
    fn step_on(&mut self, curvature: &Arrow, from: &Iterate, goal: Goal) -> Step {
        let (Evaluation { x, gradient, .. }, (value, slopes)) = (&from.at, &from.rows[goal.row]);
        let (room, mut pulled) = (0.5 * (goal.threshold - from.deviance), Vec::new());
        self.subproblem.measure(&from.at, &self.coordinates);
        let steepness: f64 = slopes.iter().zip(&self.subproblem.size).map(|(slope, size)| (slope * size).abs()).sum();
        let mut rise_at = |multiplier: f64| {
            pulled.clone_from(gradient);
            add_scaled(&mut pulled, -goal.side * multiplier, slopes);
            let size =
                self.subproblem.solve(x, &pulled, curvature, &self.coordinates, 3.0 * goal.threshold.sqrt()).length;
            (dot(gradient, &self.subproblem.step) + 0.5 * curvature.quadratic(&self.subproblem.step), size)
        };
        // Until a bound or the radius is met, the cost rises from its least as the square of the multiplier.
        let (least, mut multiplier) = (rise_at(0.0).0, steepness.recip());
        let (mut rise, mut size, mut before) = (least, 0.0, (0.0, 0.0));
        let is_reached = |rise: f64| (rise - room).abs() < 1e-4 * goal.threshold;
        for _ in 0..if multiplier.is_normal() && room > least { 12 } else { 0 } {
            (rise, size) = rise_at(multiplier);
            let [now, wanted] = [rise, room].map(|rise| (rise - least).max(0.0).sqrt());
            // A bound or the radius holds the step, so that doubling the multiplier no longer raises the cost.
            let is_stalled = now < wanted && now > 0.0 && now < 1.001 * before.1 && multiplier > 2.0 * before.0;
            if is_reached(rise) || is_stalled {
                break;
            }
            let secant = multiplier + (wanted - now) * (multiplier - before.0) / (now - before.1);
            let next = if secant > 0.0 { secant } else { multiplier * wanted / now };
            (before, multiplier) = ((multiplier, now), next.min(1e4 * multiplier));
        }
        let step = &self.subproblem.step;
        let moved = |(i, c): (usize, &Coordinate)| c.clamp(x[i] + step[i]);
        // The multiplier is the slope of the cost by the end, which takes that the rest of the way.
        let (rest, in_radii) = match is_reached(rise) {
            true => (goal.side * (room - rise) / multiplier, (curvature.quadratic(step) / goal.threshold).sqrt()),
            false => (0.0, f64::INFINITY),
        };
        let x = self.coordinates.iter().enumerate().map(moved).collect();
        Step { x, value: value + dot(slopes, step) + rest, in_radii, in_sizes: size, multiplier }
    }
}
