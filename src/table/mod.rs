//! Reading, reshaping and writing tables.

mod column;
mod frame;

pub use column::{Censoring, Column, Values};
pub use frame::{Group, Table};
