//! Partial differential equations.

mod nodes;

pub use nodes::{Nodes, discrepancy};
