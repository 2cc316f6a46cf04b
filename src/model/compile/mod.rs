//! Expressions made ready to run: one value at a time, over columns, over intervals, or as machine code.

mod columns;
mod curve;
mod digits;
mod enclosure;
mod extended;
mod machine;
mod tape;

pub use columns::{Lanes, Sheet, wide};
pub use curve::{Curve, Curves};
pub use enclosure::Interval;
pub use extended::Extended;
pub use machine::{Kernel, take_fallback_notice};
pub use tape::{Layout, Tape};
