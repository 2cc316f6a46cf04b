//! Starts in the valleys along a rugged parameter. The extreme of a prediction often lies in a narrow one, or on a cusp,
//! from which a free Newton step would leap.

use itertools::Itertools;

use super::extremes::Extremes;
use super::goal::{End, Goal, Iterate};
use super::newton::{Newton, Step};
use crate::infer::fit::Information;
use crate::infer::profile::{Line, lines, lowest_valleys};
use crate::work::Cancel;

/// A start may fall short of the known end by this share of its distance from the estimate, and still lead past it.
const SHORTFALL: f64 = 0.1;

/// For each [`Line`] that some row reads: Newton's method with its coordinates held, and the iterates along it.
pub struct Valleys(Vec<(Newton, Vec<Iterate>)>);

impl Valleys {
    pub fn new(extremes: &mut Extremes, information: &Information, landmarks: &[&[f64]], cancel: &Cancel) -> Self {
        let mut rugged = extremes.fit.problem.rugged();
        let rows = (0..extremes.forecast.rows.len()).filter(|_| !rugged.is_empty());
        let of_rows = rows.map(|row| extremes.coordinates_for_row(row)).collect_vec();
        rugged.retain(|&i| of_rows.iter().any(|coordinates| coordinates[i].moves));
        let lines = lines(extremes.fit, information, &rugged, landmarks, cancel);
        let evaluate = |Line { held, points }: Line| {
            let mut coordinates = extremes.newton.coordinates.clone();
            held.iter().for_each(|&i| coordinates[i].moves = false);
            (Newton::new(coordinates), points.iter().filter_map(|x| extremes.evaluate(x).ok()).collect())
        };
        Valleys(lines.into_iter().map(evaluate).collect())
    }

    /// Where those Newton steps come closest to passing an end.
    pub fn starts(&mut self, goal: Goal, end: &End) -> Vec<Vec<f64>> {
        let mut starts = Vec::new();
        for (newton, line) in &mut self.0 {
            let scored = |from: &Iterate| {
                let step = newton.step(from, goal, &[]);
                (step.in_radii.is_finite() || from.deviance <= goal.threshold)
                    .then_some((-goal.side * step.value, step))
            };
            let is_promising = |step: &Step| goal.passes(step.value, end, -SHORTFALL);
            starts.extend(
                lowest_valleys(line.iter().filter_map(scored).collect()).filter(is_promising).map(|step| step.x),
            );
        }
        starts
    }
}
