//! Values that many rows share, such as a zero or a bound, in a column that is otherwise continuous.

use serde::{Deserialize, Serialize};

use crate::numeric::sorted;

/// Fewer ties than this, or than this share of the rows, may be the chance of rounding.
const FEWEST_ROWS: usize = 4;
const LEAST_SHARE: f64 = 0.05;

/// A point mass. The smooth distribution spreads it out, and its draws are gathered again by their ranks.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Atom {
    pub value: f64,
    /// The stretch of the smooth distribution that has the ranks of the tied rows.
    pub stretch: [f64; 2],
}

/// `quantile` is that of the smooth distribution that was fitted to the values.
pub fn atoms(values: &[f64], quantile: &dyn Fn(f64) -> f64) -> Vec<Atom> {
    let (mut atoms, mut below, rows) = (Vec::new(), 0, values.len());
    let at_rank = |rank: usize| match rank {
        0 => f64::NEG_INFINITY,
        _ if rank == rows => f64::INFINITY,
        _ => quantile(rank as f64 / rows as f64),
    };
    for ties in sorted(values.iter().copied()).chunk_by(|one, other| one == other) {
        if ties.len() >= FEWEST_ROWS && ties.len() as f64 > LEAST_SHARE * rows as f64 {
            atoms.push(Atom { value: ties[0], stretch: [below, below + ties.len()].map(at_rank) });
        }
        below += ties.len();
    }
    atoms
}
