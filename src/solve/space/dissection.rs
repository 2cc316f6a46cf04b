//! An order of elimination that makes little fill on a grid: nested dissection (George 1973).

use super::grid::Grid;

/// A part this small is eliminated as it stands.
const SMALLEST: usize = 4;

pub struct Dissection<'a> {
    grid: &'a Grid,
    fields: usize,
    neighbours: Vec<Vec<usize>>,
    /// The number of the part that each unknown was last seen in.
    marks: Vec<usize>,
    parts: usize,
    pub order: Vec<usize>,
    /// At most so many entries in the factors.
    pub fill: usize,
}

impl<'a> Dissection<'a> {
    /// Any rows after those of the unknowns come last.
    pub fn new(grid: &'a Grid, fields: usize, rows: &[Vec<usize>]) -> Dissection<'a> {
        let unknowns = fields * grid.nodes();
        let mut neighbours = rows.to_vec();
        for (row, columns) in rows.iter().enumerate() {
            columns.iter().for_each(|&column| neighbours[column].push(row));
        }
        let marks = vec![0; rows.len()];
        let mut dissection = Dissection { grid, fields, neighbours, marks, parts: 0, order: Vec::new(), fill: 0 };
        dissection.split((0..unknowns).collect());
        dissection.order.extend(unknowns..rows.len());
        dissection
    }

    fn mark(&mut self, part: &[usize]) -> usize {
        self.parts += 1;
        part.iter().for_each(|&unknown| self.marks[unknown] = self.parts);
        self.parts
    }

    /// Cuts a part across its longer side, and orders both halves before what separates them.
    fn split(&mut self, part: Vec<usize>) {
        let own = self.mark(&part);
        let mut border = 0;
        for &other in part.iter().flat_map(|&unknown| &self.neighbours[unknown]) {
            border += usize::from(std::mem::replace(&mut self.marks[other], own) != own);
        }
        let (grid, fields) = (self.grid, self.fields);
        let index = |unknown: usize, axis: usize| grid.index(unknown / fields, axis);
        let ends = [0, 1].map(|axis| {
            let indices = part.iter().map(|&unknown| index(unknown, axis));
            indices.fold([usize::MAX, 0], |[low, high], index| [low.min(index), high.max(index)])
        });
        let extent = |axis: usize| ends[axis][1].saturating_sub(ends[axis][0]);
        let axis = usize::from(extent(1) > extent(0));
        let mut separator = part;
        if separator.len() > SMALLEST && extent(axis) > 0 {
            let middle = ends[axis][0] + extent(axis) / 2;
            let upper: Vec<usize> = separator.extract_if(.., |unknown| index(*unknown, axis) > middle).collect();
            let beyond = self.mark(&upper);
            let is_apart =
                |unknown: &mut usize| self.neighbours[*unknown].iter().all(|&other| self.marks[other] != beyond);
            let lower = separator.extract_if(.., is_apart).collect();
            self.split(lower);
            self.split(upper);
        }
        self.fill += separator.len() * (separator.len() + 2 * border);
        self.order.extend(separator);
    }
}
