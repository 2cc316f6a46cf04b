//! Sets of directions that keep the shape of an arrow matrix.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::arrow::Arrow;
use super::shape::Shape;

/// The columns of a matrix `A`: first those that stay within one block of indices, and then those that may move all.
#[derive(Debug, Clone, Default)]
pub struct Directions {
    blocks: Vec<Block>,
    /// For each index in a block, that block and its place there. Empty without blocks.
    homes: Vec<Option<(usize, usize)>>,
    shared: DMatrix<f64>,
}

#[derive(Debug, Clone)]
struct Block {
    indices: Vec<usize>,
    /// The number of its first column among all.
    first: usize,
    columns: DMatrix<f64>,
}

impl Directions {
    /// Each block is some indices, which no other block has, and columns over them.
    pub fn new(own: Vec<(Vec<usize>, DMatrix<f64>)>, shared: DMatrix<f64>) -> Self {
        let (mut blocks, mut homes, mut first) = (Vec::new(), Vec::new(), 0);
        for (indices, columns) in own.into_iter().filter(|(_, columns)| !columns.is_empty()) {
            homes.resize(shared.nrows(), None);
            indices.iter().enumerate().for_each(|(place, &i)| homes[i] = Some((blocks.len(), place)));
            let next = first + columns.ncols();
            blocks.push(Block { indices, first, columns });
            first = next;
        }
        Directions { blocks, homes, shared }
    }

    fn own(&self) -> usize {
        self.blocks.last().map_or(0, |last| last.first + last.columns.ncols())
    }

    pub fn count(&self) -> usize {
        self.own() + self.shared.ncols()
    }

    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    pub fn is_in_block(&self, i: usize) -> bool {
        self.homes.get(i).is_some_and(Option::is_some)
    }

    /// The entries of row `i` in its block's columns, each with its column.
    fn own_row(&self, i: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        self.homes.get(i).copied().flatten().into_iter().flat_map(|(block, place)| {
            let Block { first, columns, .. } = &self.blocks[block];
            (0..columns.ncols()).map(move |k| (first + k, columns[(place, k)]))
        })
    }

    /// `A' g`: how much the quantity with this gradient changes along each direction.
    pub fn changes(&self, gradient: &[f64]) -> DVector<f64> {
        let (own, mut changes) = (self.own(), DVector::zeros(self.count()));
        for (i, slope) in nonzero(gradient) {
            self.own_row(i).for_each(|(k, entry)| changes[k] += slope * entry);
            self.shared.row(i).iter().enumerate().for_each(|(k, entry)| changes[own + k] += slope * entry);
        }
        changes
    }

    /// `|A' g|`, at a cost that grows only with the [`nonzero`] entries of `g`.
    pub fn change(&self, gradient: &[(usize, f64)]) -> f64 {
        let mut own = BTreeMap::<usize, f64>::new();
        for &(i, slope) in gradient.iter().filter(|_| !self.blocks.is_empty()) {
            self.own_row(i).for_each(|(k, entry)| *own.entry(k).or_default() += slope * entry);
        }
        let shared = self.shared.column_iter().map(|column| gradient.iter().map(|&(i, slope)| slope * column[i]).sum());
        own.into_values().chain(shared).map(|change| change * change).sum::<f64>().sqrt()
    }

    /// `A w`.
    pub fn combine(&self, weights: &DVector<f64>) -> DVector<f64> {
        let mut sum = &self.shared * weights.rows(self.own(), self.shared.ncols());
        for i in 0..self.homes.len() {
            sum[i] += self.own_row(i).map(|(k, entry)| weights[k] * entry).sum::<f64>();
        }
        sum
    }

    pub fn column(&self, k: usize) -> DVector<f64> {
        match k.checked_sub(self.own()) {
            Some(k) => self.shared.column(k).into_owned(),
            None => self.combine(&DVector::from_fn(self.count(), |j, _| f64::from(j == k))),
        }
    }

    /// All the columns if there are at most that many. Otherwise the shared ones, and evenly spaced others.
    pub fn some(&self, most: usize) -> impl Iterator<Item = DVector<f64>> + '_ {
        let spacing = self.own().div_ceil(most.saturating_sub(self.shared.ncols()).max(1)).max(1);
        (0..self.own()).step_by(spacing).chain(self.own()..self.count()).map(|k| self.column(k))
    }

    pub fn to_dense(&self) -> DMatrix<f64> {
        let mut dense = self.shared.clone().insert_columns(0, self.own(), 0.0);
        (0..self.homes.len()).for_each(|i| self.own_row(i).for_each(|(k, entry)| dense[(i, k)] = entry));
        dense
    }

    pub fn scale_row(&mut self, i: usize, factor: f64) {
        self.shared.row_mut(i).scale_mut(factor);
        if let Some((block, place)) = self.homes.get(i).copied().flatten() {
            self.blocks[block].columns.row_mut(place).scale_mut(factor);
        }
    }

    /// `A' M A`, for a matrix whose blocks are those of the directions.
    pub fn congruent(&self, matrix: &Arrow) -> Arrow {
        if self.blocks.is_empty() {
            return Arrow::from_dense(&matrix.congruent(&self.shared));
        }
        let ranges = self.blocks.iter().map(|block| Vec::from_iter(block.first..block.first + block.columns.ncols()));
        let (mut product, mut image) = (Arrow::default(), Vec::new());
        product.reset(&Shape::new(self.count(), &Vec::from_iter(ranges)));
        for Block { indices, first, columns } in &self.blocks {
            let own = columns.tr_mul(&(matrix.select(indices, indices) * columns));
            (0..own.nrows()).for_each(|j| (0..=j).for_each(|k| product.add(first + j, first + k, own[(j, k)])));
        }
        for j in self.own()..self.count() {
            matrix.multiply(self.column(j).as_slice(), &mut image);
            self.changes(&image).iter().take(j + 1).enumerate().for_each(|(k, entry)| product.add(j, k, *entry));
        }
        product
    }
}

/// The entries of a gradient that are not zero, each with its index. Most gradients have only one.
pub fn nonzero(gradient: &[f64]) -> Vec<(usize, f64)> {
    gradient.iter().copied().enumerate().filter(|entry| entry.1 != 0.0).collect()
}
