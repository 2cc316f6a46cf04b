//! Minimising a cost inside bounds. Nothing here knows of models or data.

mod bfgs;
mod bounds;
mod cusps;
mod derivative_free;
mod lagrangian;
mod minimiser;
mod objective;
mod options;
mod plateaus;
mod progress;
mod solver;
mod subproblem;
mod trust_region;
mod workspace;

pub use bfgs::{bfgs_update, secant};
pub use bounds::Coordinate;
pub use derivative_free::{nelder_mead, particle_swarm};
pub use lagrangian::{AugmentedLagrangian, Constraint, Function};
pub use minimiser::Minimiser;
pub use objective::{Accuracy, Defined, Evaluation, Objective, Order, Undefined};
pub use options::{Stop, TrustRegionOptions};
pub use subproblem::Subproblem;
