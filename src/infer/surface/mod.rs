//! Confidence regions of two quantities.

mod continuation;
mod contours;
mod direction;
mod grid;
mod pair;
mod polygon;
mod section;

pub use contours::{Outline, Surface, reference_of};
pub use pair::Pair;
pub use polygon::{Contour, extent};
