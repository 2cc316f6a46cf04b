//! Where an arrow matrix keeps its entries.

use std::borrow::Cow;
use std::sync::Arc;

/// Which entries can be nonzero: those within a block, and those in the row or column of a shared index.
#[derive(Debug, Default, PartialEq)]
pub struct Shape {
    /// The indices block after block, and then the shared ones.
    pub(super) order: Vec<usize>,
    /// For each index, its place in that order.
    pub(super) places: Vec<usize>,
    /// For each place, the first one that its row reaches, and where the entry in column 0 would be stored.
    pub(super) rows: Vec<(usize, usize)>,
    entries: usize,
    /// The place at which each block begins, and then that of the first shared index.
    limits: Vec<usize>,
}

impl Shape {
    /// The indices below `n` that are in no block are shared. Without blocks the matrix is dense.
    pub fn new(n: usize, blocks: &[Vec<usize>]) -> Arc<Shape> {
        let (mut order, mut places, mut rows, mut entries) = (Vec::new(), vec![usize::MAX; n], Vec::new(), 0);
        let mut push = |i: usize, first: usize, places: &mut [usize]| {
            places[i] = order.len();
            order.push(i);
            rows.push((first, entries - first));
            entries += order.len() - first;
        };
        let mut limits = vec![0];
        for (k, block) in blocks.iter().enumerate() {
            block.iter().for_each(|&i| push(i, limits[k], &mut places));
            limits.push(limits[k] + block.len());
        }
        for i in 0..n {
            if places[i] == usize::MAX {
                push(i, 0, &mut places);
            }
        }
        Arc::new(Shape { order, places, rows, entries, limits })
    }

    /// The order in which a factorisation fills nothing.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// In one triangle.
    pub fn entries(&self) -> usize {
        self.entries
    }

    pub fn is_dense(&self) -> bool {
        self.limits.len() < 2
    }

    pub fn blocks(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        self.limits.windows(2).map(|limits| &self.order[limits[0]..limits[1]])
    }

    pub fn shared(&self) -> &[usize] {
        &self.order[self.limits.last().copied().unwrap_or(0)..]
    }

    #[inline(always)]
    pub(super) fn index(&self, i: usize, j: usize) -> Option<usize> {
        let (a, b) = (self.places[i], self.places[j]);
        let (first, offset) = self.rows[a.max(b)];
        (a.min(b) >= first).then_some(offset + a.min(b))
    }

    #[inline(always)]
    pub(super) fn in_order<'a>(&self, v: &'a [f64]) -> Cow<'a, [f64]> {
        if self.is_dense() { v.into() } else { self.order.iter().map(|&i| v[i]).collect() }
    }
}
