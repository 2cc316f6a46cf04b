//! A linear periodic model, as couplings between fields, patterns that they start from and windows to read them by.

use super::lattice::{Coupling, Lattice, Order};
use super::pattern::Pattern;
use crate::solve::driver::Formula;
use crate::solve::step::{JacobianEntry, terms_grow};

/// Every `number` is an index into the outputs of `numbers`.
pub struct Fourier {
    pub(super) lattice: Lattice,
    /// The model's, then one that never changes for each rate that has a source.
    pub(super) fields: usize,
    /// What is the same everywhere and at all times, from the slots and the columns.
    pub(super) numbers: Formula,
    pub(super) couplings: Vec<Coupling>,
    /// What the initial values and the sources are made of.
    pub(super) patterns: Vec<Pattern>,
    pub(super) starts: Vec<Start>,
    pub(super) windows: Vec<Window>,
    /// For each of the plan's quantities, the terms of its sum.
    pub(super) readings: Vec<Vec<Probe>>,
}

impl Fourier {
    /// Whether any mode of the grid would grow if it were there. Fields that are zero everywhere stay so, and do not count.
    pub(super) fn is_unstable(&self, number: impl Fn(usize) -> f64) -> bool {
        let mut is_present = vec![false; self.fields];
        for start in self.starts.iter().filter(|start| start.by.is_none() && number(start.number) != 0.0) {
            is_present[start.field] = true;
        }
        for coupling in self.couplings.iter().cycle().take(self.fields * self.couplings.len()) {
            is_present[coupling.row] |= is_present[coupling.column] && number(coupling.number) != 0.0;
        }
        self.lattice.symbols.iter().any(|symbols| {
            let mut terms = Vec::new();
            for (coupling, symbol) in self.couplings.iter().zip(symbols).filter(|pair| is_present[pair.0.column]) {
                // A mode's real and imaginary parts are two states.
                let factor = symbol * number(coupling.number);
                let block = [(0, 0, factor.re), (0, 1, -factor.im), (1, 0, factor.im), (1, 1, factor.re)];
                for (row, column, entry) in block {
                    let (row, column) = (2 * coupling.row + row, 2 * coupling.column + column);
                    terms.extend((entry != 0.0).then_some(JacobianEntry { row, column, entry, delay: 0.0 }));
                }
            }
            terms_grow(2 * self.fields, terms, 0.0) == Some(true)
        })
    }
}

/// A field starts with a number times a pattern.
pub struct Start {
    pub(super) field: usize,
    pub(super) number: usize,
    pub(super) pattern: usize,
    /// The pattern is the derivative of another by this slot, and adds only to that sensitivity.
    pub(super) by: Option<usize>,
}

/// A way of looking at the fields.
pub enum Window {
    /// At each request's own place.
    Point,
    /// The integral of a derivative against a weight.
    Region {
        weight: Box<Pattern>,
        order: Order,
        /// The weight times each of the patterns, where the modes may miss a part of its integral.
        overlaps: Vec<Option<Pattern>>,
    },
}

/// A number times a derivative of a field, seen through a window. With no field it is the window's size.
pub struct Probe {
    pub(super) number: usize,
    pub(super) window: usize,
    pub(super) field: Option<usize>,
    pub(super) order: Order,
}
