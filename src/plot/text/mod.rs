//! Figures as a grid of characters.

mod canvas;
mod drawing;
mod glyphs;
mod layout;
mod marks;
mod panel;

pub use drawing::{Drawing, Frame, Ink};
pub use glyphs::Glyphs;
pub use layout::Sheet;
