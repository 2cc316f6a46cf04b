//! Expressions of position, such as a region's test or an initial value, integrated up to their true edges.

mod edges;
mod gauss;
mod search;

pub use gauss::GaussLegendre;
pub use search::{Region, find_excess};

use super::engine::{Failure, Job};
use super::ingredients::Ingredients;
use crate::model::compile::{Curves, Lanes, Sheet, Tape};
use crate::model::{Binary, Coefficient, Graph, Node, NodeId, Reads, Unary, Variable};

const POINTS_IN_A_CELL: usize = 6;

/// An expression of the coordinates, parameters, columns and inputs.
pub struct Shape {
    /// It is given the two coordinates, then the slots and the columns of the plan's conditions.
    value: Tape,
    /// These stay the same wherever the value is smooth.
    switches: Tape,
}

/// A shape under the settings of one solve.
pub struct Placed<'a> {
    shape: &'a Shape,
    job: &'a Job<'a>,
    given: Vec<f64>,
    sheet: Sheet,
    scratch: Vec<f64>,
    /// Whether each line is searched for chords that its scan would miss.
    searches_lines: bool,
}

/// A line along the first coordinate, with its weight in an integral along the second.
pub struct Line {
    pub y: f64,
    pub weight: f64,
    /// Where the shape jumps or bends, ascending.
    pub edges: Vec<f64>,
}

/// What is constant on either side of a node's jump or bend, if it has one.
fn switches(graph: &mut Graph, id: NodeId) -> Vec<NodeId> {
    match graph.node(id) {
        Node::Binary(Binary::Less | Binary::LessOrEqual | Binary::Greater | Binary::GreaterOrEqual, ..)
        | Node::Unary(Unary::Floor, _) => vec![id],
        Node::Binary(Binary::Min | Binary::Max, a, b) => vec![graph.binary(Binary::Less, a, b)],
        Node::Unary(Unary::Abs, a) => {
            let zero = graph.number(0.0);
            vec![graph.binary(Binary::Less, a, zero)]
        }
        Node::Piece(input, Coefficient::Level, at) => [Coefficient::Knot, Coefficient::Level, Coefficient::Slope]
            .map(|c| graph.add(Node::Piece(input, c, at)))
            .into(),
        _ => Vec::new(),
    }
}

impl Shape {
    pub fn new(graph: &mut Graph, conditions: &Ingredients, node: NodeId) -> Shape {
        let layout = conditions.layout(graph, &[0, 1].map(Variable::Coordinate));
        let value = graph.with_pieces(&[node]);
        let mut parts = graph.reachable(&value, &|_| false);
        parts.retain(|&id| graph.reads(id).any(Reads::COORDINATE));
        let switches: Vec<NodeId> = parts.into_iter().flat_map(|id| switches(graph, id)).collect();
        Shape { value: Tape::new(graph, &layout, &value), switches: Tape::new(graph, &layout, &switches) }
    }

    pub fn is_smooth(&self) -> bool {
        self.switches.outputs() == 0
    }

    pub fn at<'a>(&'a self, job: &'a Job<'a>) -> Placed<'a> {
        let given = [0.0; 2].into_iter().chain(job.condition.given(job.values)).collect();
        Placed { shape: self, job, given, sheet: Sheet::default(), scratch: Vec::new(), searches_lines: true }
    }
}

impl<'a> Placed<'a> {
    fn curves(&self) -> &'a Curves {
        &self.job.condition.curves
    }

    fn run(&mut self, tape: &Tape, xs: &[f64], y: f64) {
        self.given[1] = y;
        let (given, curves) = (&self.given, self.curves());
        let lanes = |index| if index == 0 { Lanes::Each(xs) } else { Lanes::Same(given[index]) };
        self.sheet.run(tape, xs.len(), &lanes, curves);
    }

    /// At points of a line.
    pub fn values(&mut self, xs: &[f64], y: f64) -> &[f64] {
        self.run(&self.shape.value, xs, y);
        self.sheet.output(0)
    }

    /// The mean over each cell, the first coordinate changing fastest. `faces` ascend along each axis.
    pub fn cell_means(&mut self, faces: &[Vec<f64>]) -> Result<Vec<f64>, Failure> {
        let rule = GaussLegendre::new(POINTS_IN_A_CELL);
        let (across, up) = (&faces[0][..], faces.get(1).map_or(&[-0.5, 0.5][..], Vec::as_slice));
        let cell = |faces: &[f64], at: f64| faces[1..faces.len() - 1].partition_point(|&face| face <= at);
        let mut means = vec![0.0; (across.len() - 1) * (up.len() - 1)];
        for line in self.lines(faces, &rule)? {
            let (row, (xs, weights)) = (cell(up, line.y), rule.between(across, &line.edges));
            let (means, share) = (&mut means[row * (across.len() - 1)..], line.weight / (up[row + 1] - up[row]));
            let values = self.values(&xs, line.y).chunks(POINTS_IN_A_CELL);
            for ((xs, weights), values) in xs.chunks(POINTS_IN_A_CELL).zip(weights.chunks(POINTS_IN_A_CELL)).zip(values)
            {
                let column = cell(across, xs[POINTS_IN_A_CELL / 2]);
                let integral: f64 = weights.iter().zip(values).map(|(weight, value)| weight * value).sum();
                means[column] += share * integral / (across[column + 1] - across[column]);
            }
        }
        Ok(means)
    }
}
