//! The key `figure`, which any cell takes. It acts on a finished result, so changing it computes nothing.

mod apply;
mod logs;
mod names;
mod settings;

pub use apply::Styling;
pub use logs::{set_logs, warning_of_logs};
pub use names::is_named;
pub use settings::{FIGURE, FIGURE_HELP, FigureSettings};
