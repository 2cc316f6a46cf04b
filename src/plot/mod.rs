//! Figures as data, and their renderers.

mod figure;

pub use figure::{Axis, Figure, Layer, Mark, Panel};
