//! Starts in the valleys of rugged parameters. The extreme of a prediction often lies in a narrow one, or on a cusp,
//! from which a free Newton step would leap.

use super::extremes::Extremes;
use super::goal::{End, Goal};
use super::newton::Newton;
use crate::infer::profile::{Lattice, Node};

/// A start may fall short of the known end by this share of its distance from the estimate, and still lead past it.
const SHORTFALL: f64 = 0.1;

/// The predictions over one lattice.
pub struct Valleys<'a> {
    lattice: &'a Lattice,
    /// With the lattice's coordinates held.
    newton: Newton,
    /// At each node, each row's prediction and its standard error there; none if they cannot be solved.
    predictions: Vec<Vec<[f64; 2]>>,
}

impl<'a> Valleys<'a> {
    pub fn new(extremes: &mut Extremes, lattice: &'a Lattice) -> Self {
        let mut coordinates = extremes.newton.coordinates.clone();
        lattice.held.iter().for_each(|&i| coordinates[i].moves = false);
        let predict = |node: &Node| {
            let rows = extremes.forecast.slopes(&extremes.fit.problem, &node.x).unwrap_or_default();
            rows.iter().map(|(value, gradient)| [*value, node.information.reach(gradient)]).collect()
        };
        Valleys { lattice, newton: Newton::new(coordinates), predictions: lattice.nodes.iter().map(predict).collect() }
    }

    /// Where Newton's step leads from the nodes whose Wald intervals come closest to passing an end.
    pub fn starts(&mut self, extremes: &mut Extremes, goal: Goal, end: &End) -> Vec<Vec<f64>> {
        let is_promising = |value: f64| goal.passes(value, end, -SHORTFALL);
        let scores = self.lattice.nodes.iter().zip(&self.predictions).map(|(node, rows)| {
            let room = (goal.threshold - node.deviance).sqrt();
            let extreme = rows.get(goal.row).map(|[value, error]| value + goal.side * room * error);
            extreme.filter(|&value| is_promising(value)).map_or(f64::INFINITY, |value| -goal.side * value)
        });
        let floors = self.lattice.valleys(scores).into_iter().filter_map(|node| extremes.evaluate(&node.x).ok());
        floors
            .map(|from| self.newton.step(&from, goal, &[]))
            .filter(|step| is_promising(step.value))
            .map(|step| step.x)
            .collect()
    }
}
