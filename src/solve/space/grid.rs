//! Evenly spaced nodes, each with the cell around it. A node on a wall has half a cell.

use super::Nodes;
use crate::model::Space;

/// Nodes are numbered with the first coordinate changing fastest.
#[derive(Debug, Clone)]
pub struct Grid {
    pub dimensions: usize,
    pub periodic: bool,
    /// A line has one node along the second axis.
    pub counts: [usize; 2],
    pub spacing: [f64; 2],
    origin: [f64; 2],
}

/// So many nodes along each axis.
pub type Offset = [isize; 2];

pub fn along(axis: usize, steps: isize) -> Offset {
    if axis == 0 { [steps, 0] } else { [0, steps] }
}

impl Grid {
    pub fn new(space: &Space, nodes: &Nodes) -> Grid {
        let (dimensions, periodic) = (space.axes.len(), space.periodic);
        let mut grid = Grid { dimensions, periodic, counts: [1; 2], spacing: [1.0; 2], origin: [0.0; 2] };
        for (index, (axis, &count)) in space.axes.iter().zip(&nodes.0).enumerate() {
            (grid.counts[index], grid.origin[index]) = (count, axis.from);
            grid.spacing[index] = (axis.to - axis.from) / grid.intervals(index) as f64;
        }
        grid
    }

    pub fn nodes(&self) -> usize {
        self.counts[0] * self.counts[1]
    }

    pub fn intervals(&self, axis: usize) -> usize {
        self.counts[axis] - usize::from(!self.periodic)
    }

    pub fn index(&self, node: usize, axis: usize) -> usize {
        if axis == 0 { node % self.counts[0] } else { node / self.counts[0] }
    }

    /// The coordinate so many spacings from the lower end.
    pub fn coordinate(&self, axis: usize, spacings: f64) -> f64 {
        self.origin[axis] + spacings * self.spacing[axis]
    }

    pub fn position(&self, node: usize, axis: usize) -> f64 {
        self.coordinate(axis, self.index(node, axis) as f64)
    }

    /// Goes round a periodic domain, and stops at a wall.
    pub fn shifted(&self, node: usize, offset: Offset) -> usize {
        let [column, row] = [0, 1].map(|axis| {
            let (index, count) = (self.index(node, axis) as isize + offset[axis], self.counts[axis] as isize);
            (if self.periodic { index.rem_euclid(count) } else { index.clamp(0, count - 1) }) as usize
        });
        row * self.counts[0] + column
    }

    /// The direction from a node on a wall into the domain, and 0 for any other node.
    pub fn inward(&self, node: usize, axis: usize) -> isize {
        let index = self.index(node, axis);
        if self.periodic { 0 } else { isize::from(index == 0) - isize::from(index + 1 == self.counts[axis]) }
    }

    pub fn is_on_wall(&self, node: usize, axis: usize, upper: bool) -> bool {
        self.inward(node, axis) == if upper { -1 } else { 1 }
    }

    pub fn wall(&self, axis: usize, upper: bool) -> Vec<usize> {
        (0..self.nodes()).filter(|&node| self.is_on_wall(node, axis, upper)).collect()
    }

    /// Of a node's cell.
    pub fn size(&self, node: usize, axis: usize) -> f64 {
        self.spacing[axis] * if self.inward(node, axis) == 0 { 1.0 } else { 0.5 }
    }

    pub fn volume(&self, node: usize) -> f64 {
        self.size(node, 0) * self.size(node, 1)
    }

    /// The nodes around a place, with their weights in linear interpolation. None of these is zero.
    pub fn around(&self, place: [f64; 2]) -> impl Iterator<Item = (usize, f64)> {
        let [across, up] = [0, 1].map(|axis| {
            if axis >= self.dimensions {
                return [(0, 1.0), (0, 0.0)];
            }
            let spacings = (place[axis] - self.origin[axis]) / self.spacing[axis];
            let spacings = spacings.clamp(0.0, self.intervals(axis) as f64);
            let below = (spacings as usize).min(self.intervals(axis) - 1);
            let share = spacings - below as f64;
            [(below, 1.0 - share), ((below + 1) % self.counts[axis], share)]
        });
        let columns = self.counts[0];
        let corners =
            up.into_iter().flat_map(move |(row, a)| across.map(|(column, b)| (row * columns + column, a * b)));
        corners.filter(|corner| corner.1 != 0.0)
    }
}
