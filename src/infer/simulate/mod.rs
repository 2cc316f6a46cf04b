//! Data as a model would give them.

mod simulation;
mod subjects;
mod values;

pub use simulation::{Series, Simulation, Solved};
pub use subjects::{EXPERIMENT, draw_scores, of_one_subject};
pub use values::Values;
