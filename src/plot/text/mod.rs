//! Figures as a grid of characters.

mod canvas;
mod drawing;
mod glyphs;
mod layout;
mod legend;
mod marks;
mod panel;
mod sheet;

pub use drawing::{Drawing, Frame, Ink, Paint};
pub use glyphs::Glyphs;
pub use sheet::Sheet;
