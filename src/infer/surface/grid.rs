//! The deviance on a grid, on the scales of the search.

use itertools::Itertools;

use crate::numeric::ordered;

pub struct Grid {
    pub(super) values: [Vec<f64>; 2],
    /// The second quantity changes fastest. `NaN` where the model is undefined.
    pub deviances: Vec<f64>,
}

impl Grid {
    /// Each point, with its deviance.
    pub(super) fn nodes(&self) -> impl Iterator<Item = ([f64; 2], f64)> {
        let points = self.values[0].iter().cartesian_product(&self.values[1]).map(|(&x, &y)| [x, y]);
        points.zip(self.deviances.iter().copied())
    }

    /// The points that have no lower neighbour, the lowest first.
    pub(super) fn minima(&self) -> Vec<[f64; 2]> {
        let [columns, rows] = self.values.each_ref().map(Vec::len);
        let around = |index: usize, count: usize| index.saturating_sub(1)..count.min(index + 2);
        let is_lowest = |&(index, (_, deviance)): &(usize, ([f64; 2], f64))| {
            let mut neighbours = around(index / rows, columns).cartesian_product(around(index % rows, rows));
            deviance.is_finite() && !neighbours.any(|(i, j)| self.deviances[i * rows + j] < deviance)
        };
        let minima = self.nodes().enumerate().filter(is_lowest).map(|(_, node)| node);
        minima.sorted_by_cached_key(|node| ordered(node.1)).map(|node| node.0).collect()
    }
}
