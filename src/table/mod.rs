//! Reading, reshaping and writing tables.

mod column;
mod frame;
mod groups;
mod image;
mod lines;
mod notation;
mod read;
mod stack;
mod write;

pub use column::{Censoring, Column, Values};
pub use frame::Table;
pub use groups::Group;
use image::Geometry;
pub use lines::Lines;
pub use read::{ReadOptions, Reading, read};
