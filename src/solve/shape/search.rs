//! Searches a cell for what its corners give no sign of, by branch and bound (Moore 1966).

use crate::model::compile::Interval;

/// Boxes that are halved in the search of one cell.
const MOST_BOXES: usize = 200;

/// A range of each coordinate.
pub type Region = [Interval; 2];

/// A point of the cell with a positive and finite excess, if one is found. `excess` gives an upper bound over a region.
/// The cell is halved along its first so many `dimensions`.
pub fn find_excess(cell: Region, dimensions: usize, excess: &mut dyn FnMut(Region) -> f64) -> Option<[f64; 2]> {
    let mut pending = vec![(excess(cell), cell, 0)];
    for _ in 0..MOST_BOXES {
        let (_, region, depth) = pending.pop().filter(|worst| worst.0 > 0.0)?;
        let middle = region.map(|[from, to]| 0.5 * (from + to));
        if (f64::MIN_POSITIVE..f64::INFINITY).contains(&excess(middle.map(|at| [at; 2]))) {
            return Some(middle);
        }
        let axis = depth % dimensions;
        for end in 0..2 {
            let mut half = region;
            half[axis][end] = middle[axis];
            let bound = excess(half);
            pending.insert(pending.partition_point(|other| other.0 <= bound), (bound, half, depth + 1));
        }
    }
    None
}
