//! Reading, reshaping and writing tables.

mod aligned;
mod column;
mod dates;
mod frame;
mod geometry;
mod groups;
mod image;
mod labels;
mod lines;
mod moment;
mod notation;
mod packed;
mod parquet;
mod read;
mod reading;
mod reshape;
mod size;
mod stack;
mod survey;
mod write;

pub use aligned::Aligned;
pub use column::{Column, Values};
pub use dates::{Clock, seconds_since};
pub use frame::{Table, without_unit};
use geometry::Geometry;
pub use groups::Group;
pub use labels::LetterCase;
pub use lines::Lines;
pub use moment::{DateOrder, is_moment};
pub use notation::{Censoring, composed};
pub use read::read;
pub use reading::{MOST_BYTES, ReadOptions, Reading};
pub use size::check_size;
pub use stack::clash_of_units;
pub use survey::{Replicates, Survey};
