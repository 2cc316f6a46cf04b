//! Figures as data, and their renderers.

mod distribution;
mod figure;
mod heat;
mod legend;
mod reading;
mod shapes;
mod svg;
mod text;
mod thin;
mod ticks;
mod view;

pub use distribution::{histogram, scatter_matrix};
pub use figure::{Axis, Figure, Layer, Mark, Panel};
pub use heat::heat_colour;
pub use reading::Reading;
pub use svg::escaped;
pub use text::{Drawing, Frame, Glyphs, Ink, Sheet};
pub use view::{Scale, View};
