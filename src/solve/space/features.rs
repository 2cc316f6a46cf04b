//! Whether a grid sees all that the model's initial values and coefficients do.
//!
//! Refinement stops when two grids agree, which they also do if both miss a narrow bolus. So interval arithmetic
//! searches each cell for a value that the nodes around it give no sign of.

use itertools::Itertools;

use super::Nodes;
use super::grid::Grid;
use crate::model::compile::{Curves, Interval, Tape};
use crate::model::{Model, Node, NodeId, Reads, Variable};
use crate::numeric::min_max;
use crate::solve::ingredients::Ingredients;
use crate::solve::shape::{Region, find_excess};

/// A value may lie outside those of the nodes around it by this share of their range, as a smooth crest does.
const OVERSHOOT: f64 = 0.5;
/// And by this share of the range over the whole grid.
const FAINTEST: f64 = 1e-3;

/// The parts of a model that vary with position but not with the fields.
#[derive(Default)]
pub struct Features {
    /// Each is given the two coordinates, the time, and then the slots and the columns of the plan's conditions.
    tapes: Vec<Tape>,
}

impl Features {
    /// Of the `roots`: the model's dynamics, and what is read off the solution.
    pub fn new(model: &mut Model, conditions: &Ingredients, roots: &[NodeId]) -> Features {
        let graph = &mut model.graph;
        let layout = conditions.layout(graph, &[Variable::Coordinate(0), Variable::Coordinate(1), Variable::Time]);
        // A region is integrated up to its true edge on any grid.
        let one = graph.number(1.0);
        let roots = graph.rewrite(roots, &mut |graph, node| match node {
            Node::Integral { of, .. } => graph.add(Node::Integral { of, region: one }),
            node => graph.add(node),
        });
        let roots = graph.with_pieces(&roots);
        // A factor in time may be zero at the start, so the parts without the time are taken on their own too.
        let unknown = Reads::STATE | Reads::GRADIENT | Reads::INTEGRAL | Reads::EVENT_COLUMN | Reads::SETTLING;
        let is_part = |id, unknown| graph.reads(id).any(Reads::COORDINATE) && !graph.reads(id).any(unknown);
        let parts = [unknown, unknown | Reads::TIME].map(|unknown| graph.frontier(&roots, &|id| is_part(id, unknown)));
        let parts = parts.into_iter().flatten().sorted_unstable().dedup();
        Features { tapes: parts.map(|part| Tape::new(graph, &layout, &[part])).collect() }
    }

    /// The first grid from `nodes` on that hides nothing, if one that is tried unasked does.
    pub fn resolving(&self, model: &Model, mut nodes: Nodes, given: &[f64], curves: &Curves) -> Option<Nodes> {
        let (space, mut scratch) = (model.space.as_ref()?, Vec::new());
        for tape in &self.tapes {
            let mut enclose = |region: Region| {
                let given = |index: usize| match index {
                    0 | 1 => region[index],
                    2 => [model.start_time; 2],
                    _ => [given[index - 3]; 2],
                };
                tape.enclose_all(&given, curves, &mut scratch)[0]
            };
            while hides(&Grid::new(space, &nodes), &mut enclose) {
                nodes = nodes.next_first_try(model)?;
            }
        }
        Some(nodes)
    }
}

fn hides(grid: &Grid, enclose: &mut dyn FnMut(Region) -> Interval) -> bool {
    let values: Vec<f64> =
        (0..grid.nodes()).map(|node| enclose([0, 1].map(|axis| [grid.position(node, axis); 2]))[0]).collect();
    let [lowest, highest] = min_max(values.iter().copied().filter(|value| value.is_finite()));
    let faintest = FAINTEST * (highest - lowest) + 1e-9 * lowest.abs().max(highest.abs());
    let mut cells =
        (0..grid.nodes()).filter(|&node| (0..grid.dimensions).all(|axis| !grid.is_on_wall(node, axis, true)));
    cells.any(|node| {
        let rows = if grid.dimensions == 1 { 0..=0 } else { -1..=2 };
        let around = rows.flat_map(|row| (-1..=2).map(move |column| [column, row]));
        let [low, high] = min_max(around.map(|offset| values[grid.shifted(node, offset)]));
        let slack = OVERSHOOT * (high - low) + faintest;
        let side = |axis| {
            [0.0, f64::from(axis < grid.dimensions)].map(|end| grid.position(node, axis) + end * grid.spacing[axis])
        };
        let mut excess = |region: Region| {
            let [least, most] = enclose(region);
            (most - (high + slack)).max(low - slack - least)
        };
        slack.is_finite() && find_excess([0, 1].map(side), grid.dimensions, &mut excess).is_some()
    })
}
